"""`trace-classifier local`: the pipeline with no broker."""

import signal
from pathlib import Path
from typing import Annotated

import structlog
import typer

from classifier.cli.options import ConfigOption, RubricOption, SetOption, start
from classifier.commands.local import LocalService, serve_receiver
from classifier.commands.local.output import record_writer
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import serve_status
from classifier.pipeline import Pipeline

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def command(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Append records here instead of to stdout.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address that receives OTLP/HTTP.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="Its port; 0 takes a free one.")] = 4318,
    config: ConfigOption = None,
    rubric: RubricOption = None,
    assignments: SetOption = None,
) -> None:
    """Receive OTLP/HTTP from your agent, and classify its runs with no broker."""
    settings = start(config, rubric, assignments)
    pipeline = Pipeline(settings)
    metrics = Metrics(pipeline.rubric, settings.metrics)
    with record_writer(output) as write:
        service = LocalService(pipeline, metrics, write)

        def stop(*_: object) -> None:
            service.stop()
            for number in _STOP_SIGNALS:  # a second signal does not wait for the open traces
                signal.signal(number, signal.SIG_DFL)

        for number in _STOP_SIGNALS:
            signal.signal(number, stop)
        with (
            serve_receiver(service, settings.limits, host or "127.0.0.1", port) as receiver,
            serve_status(metrics, settings.http, ready=service.ready) as status,
        ):
            structlog.get_logger().info(
                "listening: set OTEL_EXPORTER_OTLP_ENDPOINT to the endpoint, with protocol http/protobuf",
                endpoint=receiver.url,
                page=status.url,
                grace_seconds=settings.assembly.grace_seconds,
            )
            service.run()
