"""A message's spans, read a column at a time.

Reading one field of one protobuf object costs several times as much as one item of a repeated field. So each field
is gathered for the whole message (see `wire`), and is read span by span only where some spans lack it.
"""

from collections.abc import Sequence
from itertools import count, islice, repeat
from operator import attrgetter
from typing import Any, Literal

from google.protobuf.message import DecodeError
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.attributes import EncodedAttributes
from classifier.decode.otlp.protobuf import NO_SPAN, PARENT_IS_REMOTE
from classifier.decode.otlp.values import read_attributes
from classifier.decode.otlp.wire import SpanColumns
from classifier.model.spans import Attributes, Event, Span

_STATUSES: dict[int, Literal["ok", "error"]] = {1: "ok", 2: "error"}
_ATTRIBUTES = attrgetter("attributes")
_TIME = attrgetter("time_ns")


def read_spans(exports: Sequence[TracesData], payload: bytes) -> list[Span]:
    """`payload` is the exports' serialised forms end to end, which protobuf reads as one message."""
    try:
        gathered = SpanColumns.FromString(payload).resources
    except DecodeError:
        # A number with the wrong wire type is an unknown field to the export, and a broken list to the columns.
        for export in exports:
            export.DiscardUnknownFields()
        gathered = SpanColumns.FromString(b"".join(export.SerializeToString() for export in exports)).resources
    columns = gathered.scopes.records
    batches = [batch for export in exports for batch in export.resource_spans[:]]
    sources: list[Any] = []
    resources: list[Attributes] = []
    scopes: list[str] = []
    own_attributes = _attributes(gathered.resource.attributes, [batch.resource for batch in batches])
    for batch, resource in zip(batches, own_attributes, strict=True):
        for group in batch.scope_spans[:]:
            sources += (own := group.spans[:])
            resources += [resource] * len(own)
            scopes += [group.scope.name] * len(own)

    ids = list(map(bytes.hex, _column(columns.span_id, sources, "span_id")))
    parents = [
        None if not parent or parent == NO_SPAN or (parent_id := parent.hex()) == own_id else parent_id
        for parent, own_id in zip(_column(columns.parent_span_id, sources, "parent_span_id", b""), ids, strict=True)
    ]
    status = columns.status
    spans = list(
        map(
            Span,
            ids,
            parents,
            _column(columns.name, sources, "name", ""),
            _column(columns.start_time, sources, "start_time_unix_nano", 0),
            _column(columns.end_time, sources, "end_time_unix_nano", 0),
            map(_STATUSES.get, _column(status.code, sources, "status.code", 0), repeat("unset")),
            _column(status.message, sources, "status.message", ""),
            _attributes(columns.attributes, sources),
            resources,
            scopes,
            _events(columns.events, sources, ids),
            _column(columns.dropped_attributes, sources, "dropped_attributes_count", 0),
            _column(columns.dropped_events, sources, "dropped_events_count", 0),
        )
    )
    if any(flags & PARENT_IS_REMOTE for flags in set(columns.flags[:])):
        for span, source in zip(spans, sources, strict=True):
            if source.flags & PARENT_IS_REMOTE:
                span.parent_id, span.remote_parent_id = None, span.parent_id
    return spans


def _column(gathered: Any, sources: list[Any], field: str, default: object = None) -> list[Any]:
    """The field of each source. Protobuf leaves out a default, so a column lines up only when full or empty."""
    values: list[Any] = gathered[:]
    if len(values) == len(sources):
        return values
    return list(map(attrgetter(field), sources)) if values or default is None else [default] * len(sources)


def _events(columns: Any, spans: list[Any], span_ids: list[str]) -> Sequence[Sequence[Event]]:
    if not (columns.name or columns.time or columns.attributes.keys):
        return [()] * len(spans)
    lists = [span.events[:] for span in spans]
    sources = [event for own in lists for event in own]
    events = map(
        Event,
        _column(columns.name, sources, "name", ""),
        _column(columns.time, sources, "time_unix_nano", 0),
        _attributes(columns.attributes, sources),
        repeat(None),
        [span_id for span_id, own in zip(span_ids, lists, strict=True) for _ in own],
        _column(columns.dropped_attributes, sources, "dropped_attributes_count", 0),
    )
    return [sorted(islice(events, len(own)), key=_TIME) if own else () for own in lists]


def _attributes(columns: Any, sources: list[Any]) -> Sequence[Attributes]:
    counts = list(map(len, map(_ATTRIBUTES, sources)))
    keys, encoded = columns.keys[:], columns.values
    if not len(keys) == len(encoded) == sum(counts):
        # Some pair lacks its key or its value, so the columns do not line up.
        return [read_attributes(source.attributes) for source in sources]
    found = list(map(EncodedAttributes, map(islice, repeat(zip(keys, count(), strict=False)), counts)))
    for attributes in found:
        attributes.encoded = encoded
    return found
