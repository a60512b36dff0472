"""OTLP attribute values as plain Python, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from classifier.decode.rejections import MAX_VALUE_DEPTH, value_too_deep
from classifier.model.caching import by_name

_key = by_name(str, 20_000)
"""One object for each key. Spans repeat their keys, and each copy would cost time to search and to free."""


def read_value(value: AnyValue) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [item.string_value or read_value(item) for item in value.array_value.values[:]]
    if kind == "kvlist_value":
        return read_attributes(value.kvlist_value.values)
    return getattr(value, kind) if kind else None


def read_attributes(pairs: Sequence[KeyValue]) -> dict[str, Any]:
    # A slice is quicker to walk than protobuf's own container.
    return {
        _key(pair.key): (value := pair.value).string_value or value.int_value or read_value(value) for pair in pairs[:]
    }


def write_value(target: AnyValue, value: object, depth: int = 0) -> None:
    """Store a value parsed from JSON."""
    if isinstance(value, str):
        target.string_value = value
    elif isinstance(value, bool):
        target.bool_value = value
    elif isinstance(value, int):
        if -(2**63) <= value < 2**63:
            target.int_value = value
        else:
            target.string_value = str(value)
    elif isinstance(value, float):
        target.double_value = value
    elif value is None:
        target.SetInParent()
    elif depth >= MAX_VALUE_DEPTH:
        raise value_too_deep()
    elif isinstance(value, list):
        target.array_value.SetInParent()
        for item in value:
            write_value(target.array_value.values.add(), item, depth + 1)
    elif isinstance(value, dict):
        target.kvlist_value.SetInParent()
        write_attributes(target.kvlist_value.values, value, depth + 1)


def write_attributes(target: Any, attributes: Mapping[str, object], depth: int = 0) -> None:
    for key, value in attributes.items():
        write_value(target.add(key=key).value, value, depth)
