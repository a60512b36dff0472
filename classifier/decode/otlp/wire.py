"""OTLP's envelope, and other schemas for its bytes, which let protobuf do quickly what would be slow in Python."""

from collections.abc import Callable, Iterator
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

Export = trace_pb2.TracesData | logs_pb2.LogsData

PARENT_IS_REMOTE = 0x200
NO_SPAN, NO_TRACE = bytes(8), bytes(16)
_BYTES = FieldDescriptorProto.TYPE_BYTES


def list_names(export: Export) -> tuple[str, str, str]:
    """The names of an export's three nested lists, from the outside in."""
    is_logs = hasattr(export, "resource_logs")
    return ("resource_logs", "scope_logs", "log_records") if is_logs else ("resource_spans", "scope_spans", "spans")


def groups(export: Export) -> Iterator[tuple[Any, Any, Any]]:
    """The resource, the scope and the spans or log records of each group."""
    batches, scopes, records = list_names(export)
    for batch in getattr(export, batches)[:]:
        resource = batch.resource
        for group in getattr(batch, scopes)[:]:
            yield resource, group.scope, getattr(group, records)


def _variant(change: Callable[[str, FieldDescriptorProto], bool | None], *names: str) -> list[Any]:
    """Classes from OTLP's own schema, after `change` has seen each field. Where it returns False, the field goes."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, logs_pb2):
        file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        messages = list(file.message_type)
        for message in messages:
            messages.extend(message.nested_type)
            for field in list(message.field):
                if change(f"{message.name}.{field.name}", field) is False:
                    message.field.remove(field)
        pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(f"opentelemetry.proto.{n}")) for n in names]


def _as_bytes(field: FieldDescriptorProto) -> None:
    field.type = _BYTES
    field.ClearField("type_name")


def _without_text_checks(_: str, field: FieldDescriptorProto) -> None:
    if field.type == field.TYPE_STRING:
        field.type = _BYTES


def _head_only(name: str, field: FieldDescriptorProto) -> bool:
    _without_text_checks(name, field)
    return name not in ("Span.attributes", "Span.events", "Span.links", "LogRecord.attributes", "LogRecord.body")


def _shallow(name: str, field: FieldDescriptorProto) -> None:
    if name in ("Span.attributes", "Event.attributes", "LogRecord.attributes", "LogRecord.body"):
        _as_bytes(field)


def _columns(name: str, field: FieldDescriptorProto) -> None:
    if name in _MERGED:
        field.label = field.LABEL_OPTIONAL
    elif name in _GATHERED:
        field.label = field.LABEL_REPEATED
    if name == "ResourceSpans.resource":
        _as_bytes(field)


def _ids_only(name: str, field: FieldDescriptorProto) -> bool:
    _columns(name, field)
    return name in (*_MERGED[:3], "Span.trace_id", "Span.span_id") or field.HasField("oneof_index")


_MERGED = (
    *("TracesData.resource_spans", "ResourceSpans.scope_spans", "ScopeSpans.spans"),
    *("Span.attributes", "Span.events", "Event.attributes"),
)
_GATHERED = (
    *("ResourceSpans.resource", "Span.trace_id", "Span.span_id", "Span.parent_span_id", "Span.name", "Span.flags"),
    *("Span.end_time_unix_nano", "Event.name", "KeyValue.key", "InstrumentationScope.name"),
)
_EXPORTS = ("trace.v1.TracesData", "logs.v1.LogsData")

RawTraces, RawLogs = _variant(_without_text_checks, *_EXPORTS)
"""With bytes in place of strings, so that invalid UTF-8 parses."""

ShallowTraces, ShallowLogs = _variant(_shallow, *_EXPORTS)
"""With attributes and bodies left as bytes, so that a repeat is recognised without being read."""

SpanHead, LogHead = _variant(_head_only, "trace.v1.Span", "logs.v1.LogRecord")
"""A record without its lists and its body."""

(SpanColumns,) = _variant(_columns, "trace.v1.TracesData")
"""With all the spans merged into one, whose ids, names and attribute keys are lists."""

(SignalProbe,) = _variant(_ids_only, "trace.v1.TracesData")
"""The same with only the first two fields of each record, which parses for logs and metrics too."""
