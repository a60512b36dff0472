"""Other schemas for OTLP's bytes, which let protobuf do quickly what would be slow in Python."""

from collections.abc import Callable
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

_BYTES = FieldDescriptorProto.TYPE_BYTES


def _signal_probe() -> Any:
    """A message class whose `resources.scopes.records` has the first and second field of every record.

    Protobuf merges the occurrences of a field that is declared singular, so only the two leaves are lists.
    """
    file = FileDescriptorProto(name="probe.proto", syntax="proto3")
    message = file.message_type.add(name="Export")
    for name, number in (("resources", 1), ("scopes", 2), ("records", 2)):
        message.field.add(name=name, number=number, type="TYPE_MESSAGE", type_name=f".{name}", label="LABEL_OPTIONAL")
        message = file.message_type.add(name=name)
    for name, number in (("first", 1), ("second", 2)):
        message.field.add(name=name, number=number, type=_BYTES, label="LABEL_REPEATED")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Export"))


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


_MERGED = (
    *("TracesData.resource_spans", "ResourceSpans.scope_spans", "ScopeSpans.spans"),
    *("Span.attributes", "Span.events", "Event.attributes"),
)
_GATHERED = (
    *("ResourceSpans.resource", "Span.trace_id", "Span.span_id", "Span.parent_span_id", "Span.name", "Span.flags"),
    *("Span.end_time_unix_nano", "Event.name", "KeyValue.key", "InstrumentationScope.name"),
)
_EXPORTS = ("trace.v1.TracesData", "logs.v1.LogsData")

SignalProbe = _signal_probe()
"""Traces, logs and metrics share an envelope. The wire types of a record's fields tell them apart."""

RawTraces, RawLogs = _variant(_without_text_checks, *_EXPORTS)
"""With bytes in place of strings, so that invalid UTF-8 parses."""

ShallowTraces, ShallowLogs = _variant(_shallow, *_EXPORTS)
"""With attributes and bodies left as bytes, so that a repeat is recognised without being read."""

SpanHead, LogHead = _variant(_head_only, "trace.v1.Span", "logs.v1.LogRecord")
"""A record without its lists and its body."""

(SpanColumns,) = _variant(_columns, "trace.v1.TracesData")
"""With all the spans merged into one, whose ids, names and attribute keys are lists."""
