"""OTLP over HTTP: the routes, the content types, and the protocol's answers, which gRPC gives too."""

import re
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager

from flask import Flask, Response, request
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from werkzeug.exceptions import (
    BadRequest,
    Forbidden,
    HTTPException,
    NotFound,
    RequestEntityTooLarge,
    ServiceUnavailable,
    UnsupportedMediaType,
)

from classifier.commands.local import LocalService, Stopping
from classifier.config.settings import LimitSettings
from classifier.decode import PartlyRejected
from classifier.decode.compression import decompressed, inflate, within_limit
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected
from classifier.monitoring.web import Listener, serve

JSON = "application/json"
PROTOBUF = ("application/x-protobuf", "application/protobuf")
ENCODINGS = ("identity", "gzip", "x-gzip", "zstd", "deflate")
_RESPONSES: dict[str, tuple[Callable[..., Message], str]] = {
    "traces": (ExportTraceServiceResponse, "rejected_spans"),
    "logs": (ExportLogsServiceResponse, "rejected_log_records"),
}


def serve_receiver(
    service: LocalService, limits: LimitSettings, host: str, port: int
) -> AbstractContextManager[Listener]:
    """Requests are read one at a time, since one can take 180 MB. The others wait in temporary files."""
    # Up to twice the limit a body is read, so that its sender gets a named refusal instead of a broken connection.
    ceiling = 2 * limits.max_message_bytes + 65536
    app = create_app(service, limits)
    return serve(app, host, port, setting="--host and --port", max_request_body_size=ceiling, threads=1)


def create_app(service: LocalService, limits: LimitSettings) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def refuse_web_pages() -> None:
        # No page is served from here, so any origin is another's. Browsers send one with every POST.
        if "Origin" in request.headers:
            raise Forbidden("requests from web pages are not accepted")

    @app.post("/v1/<any(traces, logs, metrics):signal>")
    def export(signal: str) -> Response:
        return _respond(answer(signal, None if signal == "metrics" else _take(service, limits)))

    @app.errorhandler(HTTPException)
    def as_status(error: HTTPException) -> Response:
        text = "POST OTLP to /v1/traces or /v1/logs" if isinstance(error, NotFound) else error.description
        response = _respond(Status(message=text))
        response.status_code = error.code or 500
        response.headers.extend([header for header in error.get_headers() if header[0] != "Content-Type"])
        return response

    return app


def _take(service: LocalService, limits: LimitSettings) -> PartlyRejected | None:
    encoding = (request.content_encoding or "identity").strip().lower()
    if request.mimetype not in (JSON, *PROTOBUF) or encoding not in ENCODINGS:
        detail = f"send {PROTOBUF[0]} or {JSON}, plain or with Content-Encoding gzip, deflate or zstd"
        service.refuse(Rejected("unknown_format", detail))
        raise UnsupportedMediaType(detail)
    try:
        body = _body(service, encoding, limits)
        return None if _is_empty_export(body) else service.receive(body)
    except Stopping:
        raise ServiceUnavailable("the receiver is stopping", retry_after=1) from None
    except Rejected as error:
        raise (RequestEntityTooLarge if error.reason == "too_large" else BadRequest)(str(error)) from None


def _body(service: LocalService, encoding: str, limits: LimitSettings) -> bytes:
    try:
        if (request.content_length or 0) > limits.max_message_bytes:
            raise too_large(limits)
        body = iter([request.get_data(cache=False)])
        plain = inflate(body, encoding, zlib.decompressobj, 16384) if encoding == "deflate" else decompressed(body)[1]
        return b"".join(within_limit(plain, limits))
    except Rejected as error:
        service.refuse(error)
        raise


def _is_empty_export(body: bytes) -> bool:
    """Whether the export holds nothing. OTLP has a receiver accept that, though a topic or file would reject it."""
    return bool(re.fullmatch(rb"\s*{\s*}\s*", body)) if request.mimetype == JSON else not body


def _respond(message: Message) -> Response:
    """Encodes the answer as the request was encoded."""
    if request.mimetype in PROTOBUF:
        return Response(message.SerializeToString(), content_type=request.mimetype)
    return Response(MessageToJson(message, indent=None), content_type=JSON)


def answer(signal: str, partly: PartlyRejected | None) -> Message:
    """Metrics are accepted, since an SDK sends all its signals to one endpoint and would log each refusal."""
    if signal == "metrics":
        discarded = ExportMetricsServiceResponse()
        discarded.partial_success.error_message = "metrics are discarded: only traces and logs are read"
        return discarded
    response, lost = _RESPONSES[signal]
    return response(partial_success=partly and {lost: partly.lost, "error_message": str(partly)})
