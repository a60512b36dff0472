"""Splitting OTLP into messages that fit a topic. The exporter imports this, so it must stay light."""

import gzip
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

_SPAN_LISTS = ("resource_spans", "scope_spans", "spans")
_LOG_LISTS = ("resource_logs", "scope_logs", "log_records")


def messages_within(fragment: Fragment, max_bytes: int) -> list[bytes]:
    """A fragment as messages of at most `max_bytes`. What cannot be split is gzipped, or raises Rejected."""
    if fragment.kind == "transcript" or len(fragment.payload) <= max_bytes:
        return [_fitted(fragment.payload, max_bytes, f"transcript {fragment.trace_id}")]
    export = (TracesData if fragment.kind == "spans" else LogsData).FromString(fragment.payload)
    what = f"a span or log event of trace {fragment.trace_id}"
    return [_fitted(part.SerializeToString(), max_bytes, what) for part in split_export(export, max_bytes)]


def split_export(export: Any, max_bytes: int) -> Iterator[Any]:
    """Halve an export, which is used up, until each part fits or holds a single span or log record."""
    items = _list_to_halve(export)
    if len(items) > 1 and export.ByteSize() > max_bytes:
        rest, half = deepcopy(export), len(items) // 2
        del items[half:], _list_to_halve(rest)[:half]
        yield from split_export(export, max_bytes)
        yield from split_export(rest, max_bytes)
    elif items:
        yield export


def _list_to_halve(export: Any) -> Any:
    """The export's resources; if it has just one, that one's scopes; if just one again, its spans or log records."""
    items = [export]
    for name in _LOG_LISTS if isinstance(export, LogsData) else _SPAN_LISTS:
        items = getattr(items[0], name) if len(items) == 1 else items
    return items


def _fitted(payload: bytes, max_bytes: int, what: str) -> bytes:
    message = payload if len(payload) <= max_bytes else gzip.compress(payload, mtime=0)
    if len(message) > max_bytes:
        raise Rejected(
            "too_large",
            f"{what} is {len(message):,} bytes even gzipped, and the topic takes {max_bytes:,}. "
            "Raise the topic's max.message.bytes.",
        )
    return message
