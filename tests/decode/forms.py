"""One trace in each of the forms that the decoders read, and shorthands for reading them."""

import base64
import gzip
import json

from google.protobuf.json_format import MessageToDict, ParseDict
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import LimitSettings
from classifier.decode import build_trace, decode_message
from classifier.files.reading import read_traces
from tests.support.paths import CAPTURES

LIMITS = LimitSettings()
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
START = 1_772_446_500_000_000_000
ID_KEYS = {"traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"}


def capture(name="pydantic_ai/recovered.on"):
    return gzip.decompress((CAPTURES / f"{name}.pb.gz").read_bytes())


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, bytes):
        return {"bytesValue": base64.b64encode(value).decode()}
    if isinstance(value, float):
        return {"doubleValue": json.dumps(value)}
    kinds = {str: "stringValue", bool: "boolValue", int: "intValue"}
    return {} if value is None else {kinds[type(value)]: value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(number, parent=None, attributes=None, trace_id=TRACE_ID, **fields):
    return {
        "trace_id": bytes.fromhex(trace_id),
        "span_id": number.to_bytes(8),
        "parent_span_id": parent.to_bytes(8) if parent else b"",
        "name": f"span {number}",
        "start_time_unix_nano": START + number * 1000,
        "end_time_unix_nano": START + 1_000_000,
        "attributes": _typed(attributes or {}),
        **fields,
    }


def export(*spans, resource=None):
    group = {"resource": {"attributes": _typed(resource or {})}, "scope_spans": [{"spans": spans}]}
    return TracesData(resource_spans=[group]).SerializeToString()


def log(span_number=None, body=None, attributes=None, trace_id=TRACE_ID, **fields):
    return {
        "trace_id": bytes.fromhex(trace_id),
        "span_id": span_number.to_bytes(8) if span_number else b"",
        "body": ParseDict(any_value(body), AnyValue()),
        "attributes": _typed(attributes or {}),
        **fields,
    }


def logs(*records):
    return LogsData(resource_logs=[{"scope_logs": [{"log_records": records}]}]).SerializeToString()


def _typed(attributes):
    return [{"key": key, "value": ParseDict(any_value(value), AnyValue())} for key, value in attributes.items()]


def as_json(data, spell_id=bytes.hex, kind=TracesData, **options):
    """Through protobuf's own JSON writer, which shares no code with the reader under test."""

    def respell(value):
        if isinstance(value, list):
            return [respell(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: spell_id(base64.b64decode(item)) if key in ID_KEYS else respell(item) for key, item in value.items()
        }

    return respell(MessageToDict(kind.FromString(data), **options))


def as_jaeger(trace):
    def tags(attributes):
        kinds = {str: "string", bool: "bool", int: "int64", float: "float64"}
        return [
            {
                "key": key,
                "type": kinds.get(type(value), "string"),
                "value": value if type(value) in kinds else json.dumps(value),
            }
            for key, value in attributes.items()
        ]

    def convert(source):
        status = {"otel.status_code": source.status.upper()} if source.status != "unset" else {}
        if source.status == "error":
            status |= {"error": True, "otel.status_description": source.status_message}
        parent = [{"refType": "CHILD_OF", "traceID": trace.trace_id, "spanID": source.parent_id}]
        return {
            "traceID": trace.trace_id,
            "spanID": source.span_id,
            "operationName": source.name,
            "references": parent if source.parent_id else [],
            "startTime": source.start_ns // 1000,
            "duration": source.end_ns // 1000 - source.start_ns // 1000,
            "tags": tags({**source.attributes, **status, "otel.scope.name": source.scope}),
            "logs": [
                {"timestamp": event.time_ns // 1000, "fields": tags({"event": event.name, **event.attributes})}
                for event in source.events
            ],
            "processID": "p1",
        }

    resource = dict(trace.spans[0].resource)
    process = {"serviceName": resource.pop("service.name"), "tags": tags(resource)}
    return {"traceID": trace.trace_id, "spans": [convert(each) for each in trace.spans], "processes": {"p1": process}}


def transcript(text="Hello", **fields):
    return {"messages": [{"role": "user", "content": text}, {"role": "assistant", "content": "Hi."}], **fields}


def dump(document):
    return document if isinstance(document, bytes) else json.dumps(document).encode()


def decode(message, limits=LIMITS):
    return decode_message(dump(message), limits)


def trace_of(*messages, limits=LIMITS):
    return build_trace([fragment for message in messages for fragment in decode(message, limits)], limits)


def read(*paths, limits=LIMITS):
    """The traces in the files, and the rejections as `where: reason: detail`."""
    rejections = []
    found = read_traces(paths, limits, lambda where, error: rejections.append(f"{where}: {error}"))
    return [build_trace(fragments, limits) for fragments in found], rejections


def saved(folder, content, name="in.json"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(dump(content))
    return path
