"""A trace that looks like an agent's, in no known convention."""

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE_ID = "5a" * 16


def unrecognised_trace(scope):
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add(scope={"name": scope}).spans
    times = {"trace_id": bytes.fromhex(TRACE_ID), "start_time_unix_nano": 10**18, "end_time_unix_nano": 10**18 + 5}
    spans.add(span_id=b"rootspan", name="handle", **times)
    call = spans.add(span_id=b"callspan", parent_span_id=b"rootspan", name="llm call", **times)
    for key in ("acme.llm.model", "acme.llm.prompt", "acme.llm.completion", "acme.llm.input_tokens"):
        call.attributes.add(key=key).value.string_value = "1"
    return request.SerializeToString()
