"""OTLP over gRPC, which is many SDKs' default. It needs the `grpc` extra."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from classifier.commands.local.receiver import logs_answer, metrics_answer, traces_answer
from classifier.commands.local.service import LocalService, Stopping
from classifier.config.settings import LimitSettings
from classifier.decode import PartlyRejected
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected, UsageError
from classifier.monitoring.web import Listener
from classifier.monitoring.web.server import bind

_SETTING = "--host and --grpc-port"
_LARGEST_LIMIT = 2**31 - 1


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
    exports: dict[str, Callable[..., bytes]] = {
        "trace.v1.TraceService": partial(_export, service, limits, traces_answer),
        "logs.v1.LogsService": partial(_export, service, limits, logs_answer),
        "metrics.v1.MetricsService": lambda *_: metrics_answer().SerializeToString(),
    }
    server.add_generic_rpc_handlers(
        [
            # With no deserializer the request stays bytes, which the pipeline reads as it does any message.
            grpc.method_handlers_generic_handler(
                f"opentelemetry.proto.collector.{name}", {"Export": grpc.unary_unary_rpc_method_handler(export)}
            )
            for name, export in exports.items()
        ]
    )
    try:
        bound = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError:
        raise UsageError(f"cannot listen on {host}:{port}. Choose another address ({_SETTING}).") from None
    server.start()
    try:
        yield Listener(host, bound)
    finally:
        server.stop(grace=5).wait()


def _export(
    service: LocalService, limits: LimitSettings, answer: Callable[[Any], Any], body: bytes, context: Any
) -> bytes:
    from grpc import StatusCode

    rejected: Rejected | None = None
    if len(body) > limits.max_message_bytes:
        service.refuse(rejected := too_large(limits))
    elif body:
        try:
            rejected = service.receive(body)
        except Stopping:
            context.abort(StatusCode.UNAVAILABLE, "the receiver is stopping")
    if rejected and not (isinstance(rejected, PartlyRejected) and rejected.fragments):
        # Not RESOURCE_EXHAUSTED for a large one, since some SDKs would send it again.
        context.abort(StatusCode.INVALID_ARGUMENT, str(rejected))
    return bytes(answer(rejected).SerializeToString())
