"""OTLP/JSON as it is found: hex or base64 ids, named enums, snake_case keys, and Tempo's older field names."""

import base64
import re
from functools import cache
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from classifier.decode.fields import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Row,
    WrongShape,
    id_from_text,
    section,
    sections,
    spellings,
    text,
    whole_number,
)
from classifier.decode.otlp.values import write_attributes, write_value
from classifier.decode.rejections import MAX_VALUE_DEPTH, value_too_deep

SPAN_KEYS = ("resourceSpans", "resource_spans", "batches")
LOG_KEYS = ("resourceLogs", "resource_logs")

_OLDER_KEYS = {
    "batches": "resource_spans",
    "instrumentation_library_spans": "scope_spans",
    "instrumentation_library": "scope",
}
_LISTS = ("resource_spans", "scope_spans", "spans", "events", "links", "resource_logs", "scope_logs", "log_records")
_ID_SIZES = {"trace_id": TRACE_ID_BYTES, "span_id": SPAN_ID_BYTES, "parent_span_id": SPAN_ID_BYTES}
_UNREAD = ("schema_url", "entity_refs", "severity_number", "severity_text", "dropped_links_count")
_ENUMS = {
    "kind": {"INTERNAL": 1, "SERVER": 2, "CLIENT": 3, "PRODUCER": 4, "CONSUMER": 5},
    "code": {"OK": 1, "ERROR": 2},
}
_VALUE_KINDS = {
    key: kind
    for kind in ("string", "int", "double", "bool", "bytes", "array", "kvlist")
    for key in spellings(f"{kind}_value")
}
_INTEGER = re.compile(r"-?[0-9]{1,19}")


def read_message(target: Any, source: Row) -> Any:
    """Fills an export, or any part of one, from its JSON, and gives it back. Raises Rejected."""
    fields = _fields(target.DESCRIPTOR)
    for key in filter(fields.__contains__, source):
        name = (field := fields[key]).name
        if name in _ID_SIZES:
            setattr(target, name, id_from_text(source[key], _ID_SIZES[name]))
        elif name == "attributes":
            _write_pairs(target.attributes, source)
        elif name == "body":
            _write_any(target.body, source[key], 0)
        elif name in _ENUMS:
            setattr(target, name, _enum(name, source[key]))
        elif name in _LISTS:
            for item in sections(source, key):
                read_message(getattr(target, name).add(), item)
        elif field.message_type:
            read_message(getattr(target, name), section(source, key))
        elif field.type == field.TYPE_STRING:
            setattr(target, name, text(source, key))
        else:
            setattr(target, name, whole_number(source, key, 64 if field.type == field.TYPE_FIXED64 else 32))
    return target


@cache
def _fields(descriptor: Any) -> dict[str, Any]:
    """A message's fields that are read, under each key that they may have."""
    fields = {field.name: field for field in descriptor.fields if field.name not in _UNREAD}
    fields |= {older: fields[name] for older, name in _OLDER_KEYS.items() if name in fields}
    return {key: field for name, field in fields.items() for key in spellings(name)}


def _enum(field: str, written: object) -> Any:
    """A span's `kind` or a status's `code`, from a number or a name such as `ERROR` or `StatusCode.ERROR`."""
    name = str(written).replace(".", "_").rpartition("_")[2].upper()
    return int(name) if name in ("1", "2", "3", "4", "5") else _ENUMS[field].get(name, 0)


def _write_pairs(target: Any, holder: Row, key: str = "attributes", depth: int = 0) -> None:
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
    key = next((key for key, value in source.items() if value is not None), None)
    kind, value = (_VALUE_KINDS.get(key), source[key]) if key else ("", None)
    if kind in ("array", "kvlist"):
        if depth >= MAX_VALUE_DEPTH:
            raise value_too_deep()
        holder = value if isinstance(value, dict) else {"values": value}
        if kind == "kvlist":
            target.kvlist_value.SetInParent()
            _write_pairs(target.kvlist_value.values, holder, "values", depth + 1)
        elif isinstance(items := holder.get("values") or [], list):
            target.array_value.SetInParent()
            for item in items:
                _write_any(target.array_value.values.add(), item, depth + 1)
        else:
            raise WrongShape("`arrayValue` must hold a list of `values`")
    elif kind is None:
        write_value(target, source, depth)
    else:
        _write_scalar(target, kind, value, depth)


def _write_scalar(target: AnyValue, kind: str, value: Any, depth: int) -> None:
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
