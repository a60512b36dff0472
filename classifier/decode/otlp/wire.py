"""OTLP's envelope, and other schemas for its bytes, which let protobuf do quickly what would be slow in Python."""

from collections.abc import Container, Iterator
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

Export = trace_pb2.TracesData | logs_pb2.LogsData

PARENT_IS_REMOTE = 0x200
NO_SPAN, NO_TRACE = bytes(8), bytes(16)
_TRACES, _LOGS = "trace.v1.TracesData", "logs.v1.LogsData"
_CONTENT = ("Span.attributes", "Event.attributes", "LogRecord.attributes", "LogRecord.body")
# Protobuf merges the occurrences of a field that is declared singular, and gathers those of one declared repeated.
_MERGED = (
    *("TracesData.resource_spans", "ResourceSpans.scope_spans", "ScopeSpans.spans"),
    *("Span.attributes", "Span.events", "Event.attributes"),
)
_GATHERED = (
    *("ResourceSpans.resource", "Span.trace_id", "Span.span_id", "Span.parent_span_id", "Span.name", "Span.flags"),
    *("Span.end_time_unix_nano", "Event.name", "KeyValue.key", "InstrumentationScope.name"),
)


def list_names(export: Export) -> tuple[str, str, str]:
    """The names of an export's three nested lists, from the outside in."""
    is_logs = type(export).__name__ == "LogsData"  # in any variant
    return ("resource_logs", "scope_logs", "log_records") if is_logs else ("resource_spans", "scope_spans", "spans")


def groups(export: Export) -> Iterator[tuple[Any, Any, Any]]:
    """The resource, the scope and the spans or log records of each group."""
    batches, scopes, records = list_names(export)
    for batch in getattr(export, batches)[:]:
        resource = batch.resource
        for group in getattr(batch, scopes)[:]:
            yield resource, group.scope, getattr(group, records)


def _variant(
    *names: str,
    left_out: Container[str] = (),
    as_bytes: Container[str] = (),
    checks_text: bool = True,
    in_columns: bool = False,
) -> list[Any]:
    """Classes from OTLP's own schema, with some of its fields changed."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, logs_pb2):
        file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        messages = list(file.message_type)
        for message in messages:
            messages.extend(message.nested_type)
            for field in list(message.field):
                name = f"{message.name}.{field.name}"
                if name in as_bytes or (field.type == field.TYPE_STRING and not checks_text):
                    field.type = field.TYPE_BYTES
                    field.ClearField("type_name")
                if in_columns and name in _MERGED + _GATHERED:
                    field.label = field.LABEL_OPTIONAL if name in _MERGED else field.LABEL_REPEATED
                if name in left_out:
                    message.field.remove(field)
        pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(f"opentelemetry.proto.{n}")) for n in names]


RawTraces, RawLogs = _variant(_TRACES, _LOGS, checks_text=False)
"""With bytes in place of strings, so that invalid UTF-8 parses."""

ShallowTraces, ShallowLogs = _variant(_TRACES, _LOGS, as_bytes=_CONTENT)
"""With attributes and bodies left as bytes, so that a repeat is recognised without being read."""

SpanHead, LogHead = _variant(
    "trace.v1.Span", "logs.v1.LogRecord", left_out=(*_CONTENT, "Span.events", "Span.links"), checks_text=False
)
"""A record without its lists and its body."""

(SpanColumns,) = _variant(_TRACES, as_bytes=["ResourceSpans.resource"], in_columns=True)
"""With all the spans merged into one, whose ids, names and attribute keys are lists."""

_AFTER_IDS = [f"Span.{field.name}" for field in trace_pb2.Span.DESCRIPTOR.fields if field.number > 2]
(SignalProbe,) = _variant(_TRACES, left_out=[*_AFTER_IDS, "ResourceSpans.resource"], checks_text=False, in_columns=True)
"""The same with only the first two fields of each record, which parses for logs and metrics too."""
