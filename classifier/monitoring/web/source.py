"""Where this process gets its traces, so that the page can say where to send them and offer commands that run."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TraceSource:
    instruction: str
    setup: str
    """Lines to copy into a shell or a config file."""
    records: str | None = None
    """The SOURCE argument with which `breakdown` reads this process's records, if there is one."""
    traces: str | None = None
    """The same for `explain`, which reads traces."""


def kafka_source(topic: str) -> TraceSource:
    return TraceSource(
        f"Send your agents' OpenTelemetry traces to the Kafka topic {topic}, keyed by trace id. "
        "In a Collector, that is this exporter. `trace-classifier doctor` checks what has arrived.",
        f"exporters:\n  kafka:\n    traces: {{topic: {topic}}}\n    partition_traces_by_id: true",
        records="kafka:",
        traces="kafka:",
    )


def otlp_source(http_endpoint: str, grpc_endpoint: str | None = None, records: str | None = None) -> TraceSource:
    grpc = f" OTLP/gRPC is taken at {grpc_endpoint}." if grpc_endpoint else ""
    return TraceSource(
        f"Send your agent's OpenTelemetry traces here: start it with these variables set.{grpc}",
        f"export OTEL_EXPORTER_OTLP_ENDPOINT={http_endpoint}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
        records,
    )
