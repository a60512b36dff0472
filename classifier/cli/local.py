"""`trace-classifier local`: the pipeline with no broker."""

import signal
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import structlog
import typer

from classifier.cli.options import FeedbackOutputOption, Shared, shared_options
from classifier.commands.local import LocalService, record_writer, with_quick_grace
from classifier.commands.local.grpc_receiver import serve_grpc
from classifier.commands.local.receiver import serve_receiver
from classifier.files.output import check_feedback_output
from classifier.model.errors import UsageError
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import otlp_source, serve_status
from classifier.pipeline import Pipeline
from classifier.worker.reload import RubricReloader

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_HTTP_PORT, _GRPC_PORT = 4318, 4317


@shared_options("rubric")
def command(
    shared: Shared,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Append records here instead of to stdout.")
    ] = None,
    feedback_output: FeedbackOutputOption = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address that receives OTLP.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="NUMBER", min=0, max=65535, help="The OTLP/HTTP port; 0 takes a free one.")
    ] = _HTTP_PORT,
    grpc_port: Annotated[
        int | None,
        typer.Option(
            metavar="NUMBER",
            min=0,
            max=65535,
            help="The OTLP/gRPC port, which needs the grpc extra. By default 4317, if it is free.",
        ),
    ] = None,
) -> None:
    """Receive OTLP from your agent, and classify its runs with no broker."""
    settings = with_quick_grace(shared.start())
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

        def stop(*_: object) -> None:
            service.stop()
            for number in _STOP_SIGNALS:  # a second signal does not wait for the open traces
                signal.signal(number, signal.SIG_DFL)

        for number in _STOP_SIGNALS:
            signal.signal(number, stop)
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
