"""Receiving OTLP over HTTP, and over gRPC, which is many SDKs' default and needs the `grpc` extra."""

import os
import re
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from flask import Flask, Response, abort, request
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from werkzeug.exceptions import HTTPException

from classifier.commands.local import LocalService, Stopping
from classifier.config.settings import LimitSettings
from classifier.decode import PartlyRejected
from classifier.decode.compression import decompressed, inflate, within_limit
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected, UsageError
from classifier.monitoring.web import Listener, serve
from classifier.monitoring.web.server import bind

JSON = "application/json"
PROTOBUF = ("application/x-protobuf", "application/protobuf")
ENCODINGS = ("identity", "gzip", "x-gzip", "zstd", "deflate")
_RESPONSES: dict[str, tuple[Callable[..., Message], str]] = {
    "traces": (ExportTraceServiceResponse, "rejected_spans"),
    "logs": (ExportLogsServiceResponse, "rejected_log_records"),
}
_GRPC_FLAGS = "--host and --grpc-port"
_GRPC_LIMIT = 2**31 - 1
_SERVICES = {"traces": "trace.v1.TraceService", "logs": "logs.v1.LogsService", "metrics": "metrics.v1.MetricsService"}


def serve_receiver(
    service: LocalService, limits: LimitSettings, host: str, port: int
) -> AbstractContextManager[Listener]:
    """Serves OTLP/HTTP, one request at a time, since one can take 180 MB. The others wait in temporary files."""
    app = create_app(service, limits)
    return serve(app, host, port, setting="--host and --port", max_request_body_size=_ceiling(limits), threads=1)


def _ceiling(limits: LimitSettings) -> int:
    """The most of a body that is read. Up to it, a sender gets a named refusal instead of a broken connection."""
    return 2 * limits.max_message_bytes + 65536


def create_app(service: LocalService, limits: LimitSettings) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def refuse_web_pages() -> None:
        # No page is served from here, so any origin is another's. Browsers send one with every POST.
        if "Origin" in request.headers:
            abort(403, "requests from web pages are not accepted")

    @app.post("/v1/<any(traces, logs, metrics):signal>")
    def export(signal: str) -> Response:
        return _respond(_answer(signal, None if signal == "metrics" else _take(service, limits)))

    @app.errorhandler(HTTPException)
    def as_status(error: HTTPException) -> Response:
        text = "POST OTLP to /v1/traces or /v1/logs" if error.code == 404 else error.description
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
        abort(415, detail)
    try:
        body = _body(service, encoding, limits)
        return None if _is_empty_export(body) else service.receive(body)
    except Stopping:
        abort(503, "the receiver is stopping", retry_after=1)
    except Rejected as error:
        abort(413 if error.reason == "too_large" else 400, str(error))


def _body(service: LocalService, encoding: str, limits: LimitSettings) -> bytes:
    try:
        if (request.content_length or 0) > limits.max_message_bytes:
            raise too_large(limits)
        body = iter([request.get_data(cache=False)])
        plain = inflate(body, encoding, zlib.decompressobj, 16384) if encoding == "deflate" else decompressed(body)[1]
        return within_limit(plain, limits)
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


def _answer(signal: str, partly: PartlyRejected | None) -> Message:
    """OTLP's response. Metrics are accepted, since an SDK sends all signals to one endpoint and logs each refusal."""
    if signal == "metrics":
        discarded = ExportMetricsServiceResponse()
        discarded.partial_success.error_message = "metrics are discarded: only traces and logs are read"
        return discarded
    response, lost = _RESPONSES[signal]
    return response(partial_success=partly and {lost: partly.lost, "error_message": str(partly)})


@contextmanager
def serve_grpc(service: LocalService, limits: LimitSettings, host: str, port: int) -> Iterator[Listener]:
    """Listen until the block ends. Raises UsageError when the extra is missing or the address cannot be had."""
    if find_spec("grpc") is None:
        raise UsageError("OTLP/gRPC needs the grpc extra: pip install 'trace-classifier[grpc]'.")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own lines would break the JSON log
    import grpc

    bind(host, port, _GRPC_FLAGS).close()  # gRPC does not say why it cannot listen
    options = {
        "grpc.so_reuseport": 0,  # or a second process would silently take half of the traces
        "grpc.max_receive_message_length": min(_ceiling(limits), _GRPC_LIMIT),
    }
    # One export at a time, as over HTTP. Flow control keeps the others with their senders.
    server = grpc.server(ThreadPoolExecutor(1), options=list(options.items()))
    for signal, name in _SERVICES.items():
        # With no deserializer the request stays bytes, which the pipeline reads as it does any message.
        methods = {"Export": grpc.unary_unary_rpc_method_handler(partial(_grpc_export, service, signal))}
        handler = grpc.method_handlers_generic_handler(f"opentelemetry.proto.collector.{name}", methods)
        server.add_generic_rpc_handlers([handler])
    try:
        bound = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError:
        raise UsageError(f"cannot listen on {host}:{port}. Choose another address ({_GRPC_FLAGS}).") from None
    server.start()
    try:
        yield Listener(host, bound)
    finally:
        server.stop(grace=5).wait()


def _grpc_export(service: LocalService, signal: str, body: bytes, context: Any) -> bytes:
    from grpc import StatusCode

    try:
        partly = service.receive(body) if body and signal != "metrics" else None
    except Stopping:
        context.abort(StatusCode.UNAVAILABLE, "the receiver is stopping")
    except Rejected as error:
        # Not RESOURCE_EXHAUSTED for a large one, since some SDKs would send it again.
        context.abort(StatusCode.INVALID_ARGUMENT, str(error))
    return _answer(signal, partly).SerializeToString()
