"""OTLP/JSON as it is found: hex or base64 ids, named enums, snake_case keys, and Tempo's older field names."""

import base64
import re
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.fields import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    WrongShape,
    id_from_text,
    section,
    sections,
    text,
    whole_number,
)
from classifier.decode.otlp.values import write_attributes, write_value
from classifier.decode.rejections import MAX_VALUE_DEPTH, value_too_deep

SPAN_KEYS = ("resourceSpans", "resource_spans", "batches")
LOG_KEYS = ("resourceLogs", "resource_logs")

_KINDS = {"INTERNAL": 1, "SERVER": 2, "CLIENT": 3, "PRODUCER": 4, "CONSUMER": 5}
_STATUS_CODES = {"OK": 1, "ERROR": 2}
_UNDERSCORED = re.compile(r"_([a-z])")
_INTEGER = re.compile(r"-?[0-9]{1,19}")


def read_traces(document: dict[str, Any]) -> TracesData:
    export = TracesData()
    for key in SPAN_KEYS:
        for source in map(_camel_case, sections(document, key)):
            resource_spans = export.resource_spans.add()
            write_pairs(resource_spans.resource.attributes, section(source, "resource"))
            for group in sections(source, "scopeSpans") or sections(source, "instrumentationLibrarySpans"):
                scope_spans = resource_spans.scope_spans.add()
                _write_scope(scope_spans.scope, _camel_case(group))
                for span in sections(group, "spans"):
                    _write_span(scope_spans.spans.add(), _camel_case(span))
    return export


def read_logs(document: dict[str, Any]) -> LogsData:
    export = LogsData()
    for key in LOG_KEYS:
        for source in map(_camel_case, sections(document, key)):
            resource_logs = export.resource_logs.add()
            write_pairs(resource_logs.resource.attributes, section(source, "resource"))
            for group in map(_camel_case, sections(source, "scopeLogs")):
                scope_logs = resource_logs.scope_logs.add()
                _write_scope(scope_logs.scope, group)
                for record in sections(group, "logRecords"):
                    _write_log(scope_logs.log_records.add(), _camel_case(record))
    return export


def span_kind(written: object) -> Any:
    return _enum(written, _KINDS)


def status_code(written: object) -> Any:
    return _enum(written, _STATUS_CODES)


def _enum(written: object, numbers: dict[str, int]) -> int:
    """From a number, or a name such as `ERROR`, `STATUS_CODE_ERROR` or `StatusCode.ERROR`."""
    name = str(written).replace(".", "_").rpartition("_")[2].upper()
    return int(name) if name in ("1", "2", "3", "4", "5") else numbers.get(name, 0)


def _camel_case(source: dict[str, Any]) -> dict[str, Any]:
    if "_" not in "".join(source):
        return source
    return {_UNDERSCORED.sub(lambda letter: letter[1].upper(), key): value for key, value in source.items()}


def _write_scope(scope: Any, group: dict[str, Any]) -> None:
    source = section(group, "scope") or section(group, "instrumentationLibrary")
    scope.name, scope.version = text(source, "name"), text(source, "version")


def _write_span(span: Any, source: dict[str, Any]) -> None:
    span.trace_id = id_from_text(source.get("traceId"), TRACE_ID_BYTES)
    span.span_id = id_from_text(source.get("spanId"), SPAN_ID_BYTES)
    span.parent_span_id = id_from_text(source.get("parentSpanId"), SPAN_ID_BYTES)
    span.name = text(source, "name")
    span.kind = span_kind(source.get("kind"))
    span.trace_state = text(source, "traceState")
    span.flags = whole_number(source, "flags", 32)
    span.start_time_unix_nano = whole_number(source, "startTimeUnixNano")
    span.end_time_unix_nano = whole_number(source, "endTimeUnixNano")
    span.dropped_attributes_count = whole_number(source, "droppedAttributesCount", 32)
    span.dropped_events_count = whole_number(source, "droppedEventsCount", 32)
    status = section(source, "status")
    span.status.code, span.status.message = status_code(status.get("code")), text(status, "message")
    write_pairs(span.attributes, source)
    for event in map(_camel_case, sections(source, "events")):
        target = span.events.add(
            name=text(event, "name"),
            time_unix_nano=whole_number(event, "timeUnixNano"),
            dropped_attributes_count=whole_number(event, "droppedAttributesCount", 32),
        )
        write_pairs(target.attributes, event)
    for link in map(_camel_case, sections(source, "links")):
        target = span.links.add(
            trace_id=id_from_text(link.get("traceId"), TRACE_ID_BYTES),
            span_id=id_from_text(link.get("spanId"), SPAN_ID_BYTES),
        )
        write_pairs(target.attributes, link)


def _write_log(record: Any, source: dict[str, Any]) -> None:
    record.trace_id = id_from_text(source.get("traceId"), TRACE_ID_BYTES)
    record.span_id = id_from_text(source.get("spanId"), SPAN_ID_BYTES)
    record.event_name = text(source, "eventName")
    record.time_unix_nano = whole_number(source, "timeUnixNano")
    record.observed_time_unix_nano = whole_number(source, "observedTimeUnixNano")
    record.dropped_attributes_count = whole_number(source, "droppedAttributesCount", 32)
    write_pairs(record.attributes, source)
    _write_any(record.body, source.get("body"), 0)


def write_pairs(target: Any, holder: dict[str, Any], key: str = "attributes", depth: int = 0) -> None:
    if isinstance(holder.get(key), dict):
        write_attributes(target, holder[key], depth)
        return
    for pair in sections(holder, key):
        name = pair.get("key")
        _write_any(target.add(key=name if type(name) is str else text(pair, "key")).value, pair.get("value"), depth)


def _write_any(target: AnyValue, source: Any, depth: int) -> None:
    if type(source) is not dict:
        write_value(target, source, depth)
        return
    if type(string := source.get("stringValue")) is str:
        target.string_value = string
        return
    # Some writers spell out the unset alternatives as null.
    given = [(kind, value) for kind, value in _camel_case(source).items() if value is not None]
    kind, value = given[0] if given else ("", None)
    if kind in ("arrayValue", "kvlistValue"):
        if depth >= MAX_VALUE_DEPTH:
            raise value_too_deep()
        holder = value if isinstance(value, dict) else {"values": value}
        if kind == "kvlistValue":
            target.kvlist_value.SetInParent()
            write_pairs(target.kvlist_value.values, holder, "values", depth + 1)
        elif isinstance(items := holder.get("values") or [], list):
            target.array_value.SetInParent()
            for item in items:
                _write_any(target.array_value.values.add(), item, depth + 1)
        else:
            raise WrongShape("`arrayValue` must hold a list of `values`")
    elif kind in ("stringValue", "intValue", "doubleValue", "boolValue", "bytesValue", ""):
        write_scalar(target, kind.removesuffix("Value"), value, depth)
    else:
        write_value(target, source, depth)


def write_scalar(target: AnyValue, kind: str, value: Any, depth: int = 0) -> None:
    """A value that may be written as a string. One that is not of its declared kind is kept as it was written."""
    try:
        if kind == "double" and type(value) in (str, int):
            value = float(value)
        elif isinstance(value, str):
            if kind == "bytes":
                target.bytes_value = base64.b64decode(value + "==", altchars=b"-_")
                return
            if kind == "int" and _INTEGER.fullmatch(value):
                value = int(value)
            elif kind == "bool":
                value = {"true": True, "false": False}.get(value.lower(), value)
    except (ValueError, OverflowError):
        pass
    write_value(target, value, depth)
