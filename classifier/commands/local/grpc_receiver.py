"""OTLP over gRPC, which is many SDKs' default. It needs the `grpc` extra."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from classifier.commands.local import LocalService, Stopping
from classifier.commands.local.receiver import answer
from classifier.config.settings import LimitSettings
from classifier.model.errors import Rejected, UsageError
from classifier.monitoring.web import Listener
from classifier.monitoring.web.server import bind

_SETTING = "--host and --grpc-port"
_LARGEST_LIMIT = 2**31 - 1
_SERVICES = {"traces": "trace.v1.TraceService", "logs": "logs.v1.LogsService", "metrics": "metrics.v1.MetricsService"}


@contextmanager
def serve_grpc(service: LocalService, limits: LimitSettings, host: str, port: int) -> Iterator[Listener]:
    """Listen until the block ends. Raises UsageError when the extra is missing or the address cannot be had."""
    if find_spec("grpc") is None:
        raise UsageError("OTLP/gRPC needs the grpc extra: pip install 'trace-classifier[grpc]'.")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own lines would break the JSON log
    import grpc

    bind(host, port, _SETTING).close()  # gRPC does not say why it cannot listen
    options = {
        "grpc.so_reuseport": 0,  # or a second process would silently take half of the traces
        "grpc.max_receive_message_length": min(2 * limits.max_message_bytes + 65536, _LARGEST_LIMIT),
    }
    # One export at a time, as over HTTP. Flow control keeps the others with their senders.
    server = grpc.server(ThreadPoolExecutor(1), options=list(options.items()))
    for signal, name in _SERVICES.items():
        # With no deserializer the request stays bytes, which the pipeline reads as it does any message.
        methods = {"Export": grpc.unary_unary_rpc_method_handler(partial(_export, service, signal))}
        handler = grpc.method_handlers_generic_handler(f"opentelemetry.proto.collector.{name}", methods)
        server.add_generic_rpc_handlers([handler])
    try:
        bound = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError:
        raise UsageError(f"cannot listen on {host}:{port}. Choose another address ({_SETTING}).") from None
    server.start()
    try:
        yield Listener(host, bound)
    finally:
        server.stop(grace=5).wait()


def _export(service: LocalService, signal: str, body: bytes, context: Any) -> bytes:
    from grpc import StatusCode

    try:
        partly = service.receive(body) if body and signal != "metrics" else None
    except Stopping:
        context.abort(StatusCode.UNAVAILABLE, "the receiver is stopping")
    except Rejected as error:
        # Not RESOURCE_EXHAUSTED for a large one, since some SDKs would send it again.
        context.abort(StatusCode.INVALID_ARGUMENT, str(error))
    return answer(signal, partly).SerializeToString()
