"""`/metrics`, `/healthz`, `/readyz` and the page at `/`."""

import gzip
from collections.abc import Callable
from contextlib import AbstractContextManager

from flask import Flask, Response, request

from classifier.config.settings import HttpSettings
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web.page import render_page
from classifier.monitoring.web.server import Listener, serve
from classifier.monitoring.web.source import TraceSource, kafka_source, otlp_source
from classifier.monitoring.web.view import BadAddress, View

__all__ = ["Listener", "Probe", "TraceSource", "create_app", "kafka_source", "otlp_source", "serve", "serve_status"]

Probe = Callable[[], str | None]
"""Returns None when all is well, or else one line that says what is wrong. Called from the server's threads."""

_MAX_REQUEST_BYTES = 4096


def serve_status(
    metrics: Metrics,
    settings: HttpSettings,
    *,
    healthy: Probe = lambda: None,
    ready: Probe = lambda: None,
    source: TraceSource | None = None,
) -> AbstractContextManager[Listener]:
    """Serve the four routes until the block ends. Raises UsageError when the address cannot be had."""
    app = create_app(metrics, settings, healthy=healthy, ready=ready, source=source)
    setting = "CLASSIFIER_HTTP__HOST and CLASSIFIER_HTTP__PORT"
    return serve(
        app,
        settings.host,
        settings.port,
        setting=setting,
        probes=("/healthz", "/readyz"),
        threads=2,
        max_request_body_size=_MAX_REQUEST_BYTES,
    )


def create_app(
    metrics: Metrics,
    settings: HttpSettings,
    *,
    healthy: Probe = lambda: None,
    ready: Probe = lambda: None,
    source: TraceSource | None = None,
) -> Flask:
    app = Flask(__name__, static_folder=None)
    metrics.watch(lambda: healthy() is None, lambda: ready() is None)

    @app.get("/")
    def page() -> Response:
        try:
            view = View.parse(request.args)
        except BadAddress as error:
            return Response(f"{error}\n", status=400, mimetype="text/plain")
        return _compressed(render_page(metrics, view, settings, source, healthy() or ready()))

    @app.get("/metrics")
    def scrape() -> Response:
        body, content_type = metrics.scrape(request.headers.get("Accept", ""))
        return _compressed(Response(body, content_type=content_type))

    @app.get("/healthz")
    def liveness() -> Response:
        return _answer(healthy())

    @app.get("/readyz")
    def readiness() -> Response:
        return _answer(ready())

    @app.after_request
    def never_cache_or_sniff(response: Response) -> Response:
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app


def _compressed(response: Response) -> Response:
    if request.accept_encodings["gzip"]:
        response.set_data(gzip.compress(response.get_data(), compresslevel=1))
        response.content_encoding = "gzip"
    return response


def _answer(problem: str | None) -> Response:
    return Response(f"{problem or 'ok'}\n", status=200 if problem is None else 503, mimetype="text/plain")
