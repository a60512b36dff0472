"""Other readings of OTLP's wire format, which let the C parser do work that would be slow in Python.

Protobuf merges the occurrences of a field that is declared singular. So a schema in which only the leaves
repeat gathers, in one list, a leaf from every span of a message.
"""

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

_BYTES = FieldDescriptorProto.TYPE_BYTES
_STRING = FieldDescriptorProto.TYPE_STRING
_TIME = FieldDescriptorProto.TYPE_FIXED64
_COUNT = FieldDescriptorProto.TYPE_UINT32

_Shape = Mapping[str, tuple[int, Any]]
"""A field's name, to its number and either a leaf's type or a nested shape."""


def _gathering(outermost: _Shape) -> Any:
    """A message class of the given shape."""
    file = FileDescriptorProto(name="gathering.proto", syntax="proto3")

    def declare(name: str, shape: _Shape) -> None:
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in shape.items():
            field = message.field.add(name=field_name, number=number)
            if isinstance(kind, Mapping):
                field.type, field.type_name = field.TYPE_MESSAGE, f".{name}_{field_name}"
                field.label = field.LABEL_OPTIONAL
                declare(f"{name}_{field_name}", kind)
            else:
                field.type, field.label = kind, field.LABEL_REPEATED

    declare("Export", outermost)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Export"))


def _without_text_checks() -> tuple[Any, Any]:
    """OTLP's own schema with bytes in place of strings, so that invalid UTF-8 parses."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, logs_pb2):
        file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        messages = list(file.message_type)
        for message in messages:
            messages.extend(message.nested_type)
            for field in message.field:
                if field.type == _STRING:
                    field.type = _BYTES
        pool.Add(file)
    traces, logs = (
        message_factory.GetMessageClass(pool.FindMessageTypeByName(kind.DESCRIPTOR.full_name))
        for kind in (trace_pb2.TracesData, logs_pb2.LogsData)
    )
    return traces, logs


_PAIRS: _Shape = {"keys": (1, _STRING), "values": (2, _BYTES)}
_EVENT: _Shape = {
    "time": (1, _TIME),
    "name": (2, _STRING),
    "attributes": (3, _PAIRS),
    "dropped_attributes": (4, _COUNT),
}
_SPAN: _Shape = {
    "span_id": (2, _BYTES),
    "parent_span_id": (4, _BYTES),
    "name": (5, _STRING),
    "start_time": (7, _TIME),
    "end_time": (8, _TIME),
    "attributes": (9, _PAIRS),
    "dropped_attributes": (10, _COUNT),
    "events": (11, _EVENT),
    "dropped_events": (12, _COUNT),
    "status": (15, {"message": (2, _STRING), "code": (3, FieldDescriptorProto.TYPE_INT32)}),
    "flags": (16, FieldDescriptorProto.TYPE_FIXED32),
}

SpanColumns = _gathering(
    {"resources": (1, {"resource": (1, {"attributes": (1, _PAIRS)}), "scopes": (2, {"records": (2, _SPAN)})})}
)
"""Each field of all spans and their events. Attributes' values stay encoded."""

SignalProbe = _gathering(
    {"resources": (1, {"scopes": (2, {"records": (2, {"first": (1, _BYTES), "second": (2, _BYTES)})})})}
)
"""Traces, logs and metrics share an envelope. The wire types of a record's fields tell them apart."""

RawTraces, RawLogs = _without_text_checks()
