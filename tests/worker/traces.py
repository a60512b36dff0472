"""Small agent traces in the standard GenAI convention, span by span."""

import gzip
import json
from itertools import groupby
from operator import itemgetter

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status, TracesData

from tests.support.paths import CAPTURES

EPOCH = 1_750_000_000
SECOND = 10**9
REMOTE_PARENT = 0x300


def trace_id(number):
    return f"{(number + 1) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}"


def pairs(attributes):
    kinds = {bool: "bool_value", int: "int_value", str: "string_value"}
    return [KeyValue(key=key, value=AnyValue(**{kinds[type(value)]: value})) for key, value in attributes.items()]


def span(trace, number, parent, name, start, end, attributes=None, **fields):
    return Span(
        trace_id=bytes.fromhex(trace),
        span_id=number.to_bytes(8),
        parent_span_id=parent.to_bytes(8) if parent else b"",
        name=name,
        start_time_unix_nano=int((EPOCH + start) * SECOND),
        end_time_unix_nano=int((EPOCH + end) * SECOND),
        attributes=pairs(attributes or {}),
        **fields,
    )


def run_spans(
    trace,
    *,
    tools=1,
    top=1,
    parent=0,
    start=0,
    agent="helper",
    fails=False,
    loops=False,
    answer="Done.",
    root=None,
    **fields,
):
    """A model call and a tool call for each of `tools`, a last model call, and then the top span."""
    spans = []

    def add(name, attributes, **more):
        at = start + len(spans)
        spans.append(span(trace, top + 1 + len(spans), top, name, at, at + 0.5, attributes, **more))

    def chat(part, finish):
        output = [{"role": "assistant", "parts": [part], "finish_reason": finish}]
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "small",
            "gen_ai.usage.input_tokens": 10 + len(spans),
            "gen_ai.usage.output_tokens": 5,
            "gen_ai.output.messages": json.dumps(output),
        }
        add("chat small", attributes)

    for step in range(tools):
        call = {
            "type": "tool_call",
            "id": f"call-{step}",
            "name": "lookup",
            "arguments": {"page": 0 if loops else step},
        }
        chat(call, "tool_call")
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "lookup",
            "gen_ai.tool.call.id": call["id"],
            "gen_ai.tool.call.arguments": json.dumps(call["arguments"]),
            "gen_ai.tool.call.result": f"page {0 if loops else step}",
        }
        add("execute_tool lookup", attributes, status=Status(code=Status.STATUS_CODE_ERROR if fails else 0))
    chat({"type": "text", "content": answer}, "stop")
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, **(root or {})}
    return [*spans, span(trace, top, parent, "invoke_agent", start, start + len(spans), attributes, **fields)]


def message(*spans, service="shop"):
    export = TracesData()
    resource = export.resource_spans.add(resource={"attributes": pairs({"service.name": service})})
    resource.scope_spans.add(spans=spans)
    return export.SerializeToString()


def evaluation(name="tests", *, passed=True):
    return {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.label": "pass" if passed else "fail"}


def verdict(trace, top=1, *, passed=True, name="tests", service=None):
    """A judge's verdict, as an OTLP log event. With no `top`, it names only the trace."""
    export, attributes = LogsData(), evaluation(name, passed=passed)
    resource = service and {"attributes": pairs({"service.name": service})}
    export.resource_logs.add(resource=resource).scope_logs.add().log_records.add(
        time_unix_nano=(EPOCH + 60) * SECOND,
        event_name="gen_ai.evaluation.result",
        trace_id=bytes.fromhex(trace),
        span_id=top.to_bytes(8) if top else b"",
        attributes=pairs(attributes),
    )
    return export.SerializeToString()


def vote(trace, second, *, up):
    """One user's thumb, under the same `agent.feedback.id` each time."""
    export = LogsData.FromString(verdict(trace, None, passed=up, name="thumbs"))
    (record,) = export.resource_logs[0].scope_logs[0].log_records
    record.time_unix_nano += second * SECOND
    record.attributes.extend(pairs({"agent.feedback.id": "user-1"}))
    return export.SerializeToString()


def response_verdict(response_id):
    """A verdict that names no trace, only a model's response."""
    export = LogsData.FromString(verdict("", None))
    export.resource_logs[0].scope_logs[0].log_records[0].attributes.extend(pairs({"gen_ai.response.id": response_id}))
    return export.SerializeToString()


def verdict_span(trace, parent=1, *, number=900, passed=True, name="tests", **fields):
    """A span that carries a verdict as an event."""
    event = Span.Event(name="gen_ai.evaluation.result", time_unix_nano=(EPOCH + 60) * SECOND)
    event.attributes.extend(pairs(evaluation(name, passed=passed)))
    return span(trace, number, parent, "review", 60, 61, events=[event], **fields)


def linked_verdict(own_trace, trace, top=1, **verdict):
    """A verdict in a trace of its own, which links to the span that it judges."""
    link = Span.Link(trace_id=bytes.fromhex(trace), span_id=top.to_bytes(8))
    return message(verdict_span(own_trace, 0, links=[link], **verdict), service="judge")


def capture_files(pattern):
    return sorted(CAPTURES.glob(pattern))


def cut_capture(path, spans_a_message):
    """The capture's messages by trace id, with spans in the order of their ends, as an SDK exports them."""
    spans = [
        (each, resource.resource, scope.scope)
        for resource in TracesData.FromString(gzip.decompress(path.read_bytes())).resource_spans
        for scope in resource.scope_spans
        for each in scope.spans
    ]
    by_trace = {}
    for entry in sorted(spans, key=lambda entry: entry[0].end_time_unix_nano):
        by_trace.setdefault(entry[0].trace_id.hex(), []).append(entry)
    messages = {}
    for trace, entries in by_trace.items():
        for start in range(0, len(entries), spans_a_message):
            export = TracesData()
            for (resource, scope), group in groupby(entries[start : start + spans_a_message], itemgetter(1, 2)):
                export.resource_spans.add(resource=resource).scope_spans.add(scope=scope, spans=[e[0] for e in group])
            messages.setdefault(trace, []).append(export.SerializeToString())
    return messages
