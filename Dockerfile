FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.lock ./
RUN python -m venv /opt/venv && /opt/venv/bin/pip install --require-hashes -r requirements.lock
COPY pyproject.toml README.md ./
COPY classifier classifier
COPY configs configs
RUN /opt/venv/bin/pip install --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 CLASSIFIER_HTTP__HOST=0.0.0.0
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
EXPOSE 9464 9465
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:%s/healthz' % os.environ.get('CLASSIFIER_HTTP__PORT', 9464), timeout=5)"]
ENTRYPOINT ["trace-classifier"]
CMD ["run"]
