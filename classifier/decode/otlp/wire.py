"""Two looser schemas for OTLP's bytes: one tells traces from logs and metrics, and one accepts invalid UTF-8."""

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


def _without_text_checks() -> tuple[Any, Any]:
    """OTLP's own schema with bytes in place of strings, so that invalid UTF-8 parses."""
    pool = descriptor_pool.DescriptorPool()
    for module in (common_pb2, resource_pb2, trace_pb2, logs_pb2):
        file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        messages = list(file.message_type)
        for message in messages:
            messages.extend(message.nested_type)
            for field in message.field:
                if field.type == field.TYPE_STRING:
                    field.type = _BYTES
        pool.Add(file)
    traces, logs = (
        message_factory.GetMessageClass(pool.FindMessageTypeByName(kind.DESCRIPTOR.full_name))
        for kind in (trace_pb2.TracesData, logs_pb2.LogsData)
    )
    return traces, logs


SignalProbe = _signal_probe()
"""Traces, logs and metrics share an envelope. The wire types of a record's fields tell them apart."""

RawTraces, RawLogs = _without_text_checks()
