"""The routes: the page at `/`, an example's `/steps`, `/healthz`, `/readyz` and a worker's `/metrics`."""

import gzip
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from flask import Flask, Response, request

from classifier.config.settings import HttpSettings
from classifier.dialects.conventions.lookup import Conventions
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web.page import Page
from classifier.monitoring.web.server import Listener, serve
from classifier.monitoring.web.status import TraceSource, kafka_source, otlp_source, worker_status
from classifier.monitoring.web.view import View

__all__ = ["Listener", "Probe", "TraceSource", "create_app", "kafka_source", "otlp_source", "serve", "serve_status"]

Probe = Callable[[], str | None]
"""Returns None when all is well, or else one line that says what is wrong. Called from the server's threads."""

_MAX_REQUEST_BYTES = 4096


def serve_status(metrics: Metrics, settings: HttpSettings, **options: Any) -> AbstractContextManager[Listener]:
    """Serve a worker's routes, with `create_app`'s options. Raises UsageError when the address cannot be had."""
    app = create_app(metrics, settings, **options)
    return listen(app, settings, "CLASSIFIER_HTTP__HOST and CLASSIFIER_HTTP__PORT", threads=2)


def listen(app: Flask, settings: HttpSettings, setting: str, threads: int) -> AbstractContextManager[Listener]:
    limits = {"threads": threads, "max_request_body_size": _MAX_REQUEST_BYTES}
    return serve(app, settings.host, settings.port, setting=setting, probes=("/healthz", "/readyz"), **limits)


def create_app(
    metrics: Metrics,
    settings: HttpSettings,
    *,
    healthy: Probe = lambda: None,
    ready: Probe = lambda: None,
    source: TraceSource | None = None,
    conventions: Conventions | None = None,
) -> Flask:
    page = Page(metrics.history, lambda: worker_status(metrics, healthy() or ready()), settings, source, conventions)
    app = page_app(page, healthy, ready)
    metrics.watch(lambda: healthy() is None, lambda: ready() is None)

    @app.get("/metrics")
    def scrape() -> Response:
        body, content_type = metrics.scrape(request.headers.get("Accept", ""))
        return _compressed(Response(body, content_type=content_type))

    return app


def page_app(page: Page, healthy: Probe, ready: Probe) -> Flask:
    app = Flask(__name__, static_folder=None)
    views: dict[str, Callable[[], Response]] = {
        "/": lambda: _compressed(page.render(View.parse(request.args))),
        "/steps": lambda: page.render_steps(request.args.get("run", ""), request.args.get("bucket")),
        "/healthz": lambda: _answer(healthy()),
        "/readyz": lambda: _answer(ready()),
    }
    for path, view in views.items():
        app.add_url_rule(path, path, view)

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
