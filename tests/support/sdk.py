"""Spans from the real SDK, and our exporter round them."""

from contextlib import contextmanager

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from classifier.exporter import KafkaSpanExporter

SUCCESS, FAILURE = SpanExportResult.SUCCESS, SpanExportResult.FAILURE


def finished_spans(traces=1, children=2, attributes=None, child_name="step"):
    memory, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(memory))
    tracer = provider.get_tracer("test")
    for _ in range(traces):
        with tracer.start_as_current_span("root"):
            for _ in range(children):
                tracer.start_span(child_name, attributes=attributes).end()
    return list(memory.get_finished_spans())


def spans_in(message):
    request = ExportTraceServiceRequest.FromString(message.value)
    return [span for resource in request.resource_spans for scope in resource.scope_spans for span in scope.spans]


@contextmanager
def exporting(*arguments, **options):
    exporter = KafkaSpanExporter(*arguments, **{"timeout_seconds": 60, **options})
    try:
        yield exporter
    finally:
        exporter.shutdown()
