"""`trace-classifier local`: the pipeline with no broker."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import structlog

from classifier.cli.options import FeedbackOutputOption, Shared, option, shared_options, stop_on_signals
from classifier.commands.local import LocalService, record_writer
from classifier.commands.local.receiver import serve_grpc, serve_receiver
from classifier.files.output import check_feedback_output
from classifier.model.errors import UsageError
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import otlp_source, serve_status
from classifier.pipeline import Pipeline
from classifier.worker.reload import RubricReloader

_HTTP_PORT, _GRPC_PORT = 4318, 4317
_GRACE_SECONDS = 10
"""Unless it is set, the grace is short: someone is watching, and no broker is there to cause retries."""
_GRPC_HELP = f"The OTLP/gRPC port, which needs the grpc extra. By default {_GRPC_PORT}, if it is free."


@shared_options("rubric")
def local(
    shared: Shared,
    output: Annotated[
        Path | None, option("FILE", "Append records here instead of to stdout.", "--output", "-o")
    ] = None,
    feedback_output: FeedbackOutputOption = None,
    host: Annotated[str, option("ADDRESS", "The address that receives OTLP.")] = "127.0.0.1",
    port: Annotated[int, option("NUMBER", "The OTLP/HTTP port; 0 takes a free one.", min=0, max=65535)] = _HTTP_PORT,
    grpc_port: Annotated[int | None, option("NUMBER", _GRPC_HELP, min=0, max=65535)] = None,
) -> None:
    """Receive OTLP from your agent, and classify its runs with no broker."""
    settings = shared.start(defaults={"assembly.grace_seconds": _GRACE_SECONDS})
    reloader = RubricReloader(settings, drafts=True)
    reloader.listen_for_sighup()
    pipeline = Pipeline(settings, reloader.load())
    metrics = Metrics(pipeline.rubric, settings.metrics)
    check_feedback_output(feedback_output, [output])
    with record_writer(output) as write, ExitStack() as stack:
        write_feedback = (
            stack.enter_context(record_writer(feedback_output, "--feedback-output")) if feedback_output else None
        )
        service = LocalService(pipeline, metrics, write, reloader, write_feedback)
        stop_on_signals(service.stop)
        host = host or "127.0.0.1"
        receiver = stack.enter_context(serve_receiver(service, settings.limits, host, port))
        try:
            wanted = grpc_port if grpc_port is not None else _GRPC_PORT if port else 0
            grpc = {"grpc_endpoint": stack.enter_context(serve_grpc(service, settings.limits, host, wanted)).url}
        except UsageError as error:
            if grpc_port is not None:
                raise
            grpc = {"no_grpc": str(error)}  # OTLP/HTTP is enough, and a Collector may have the usual port
        records = str(output.resolve()) if output and str(output) != "-" else None
        source = otlp_source(receiver.url, grpc.get("grpc_endpoint"), records)
        status = stack.enter_context(
            serve_status(metrics, settings.http, ready=service.ready, source=source, conventions=pipeline.conventions)
        )
        structlog.get_logger().info(
            "listening: set OTEL_EXPORTER_OTLP_ENDPOINT to the endpoint, with protocol http/protobuf",
            endpoint=receiver.url,
            **grpc,
            page=status.url,
            grace_seconds=settings.assembly.grace_seconds,
        )
        service.run()
