"""The spans of an OTLP export, as the model's Span."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Literal

from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.protobuf import NO_SPAN, PARENT_IS_REMOTE
from classifier.decode.otlp.values import read_attributes
from classifier.model.spans import Attributes, Event, Span

_CLIENT = OtlpSpan.SPAN_KIND_CLIENT
_STATUSES: dict[int, Literal["ok", "error"]] = {1: "ok", 2: "error"}


def read_spans(export: TracesData) -> Iterator[Span]:
    for batch in export.resource_spans[:]:
        resource = read_attributes(batch.resource.attributes)
        for group in batch.scope_spans[:]:
            scope = group.scope.name
            for source in group.spans[:]:
                events = _read_events(source) if source.events else ()
                yield read_span(source, resource, scope, read_attributes(source.attributes), events)


def _read_events(source: OtlpSpan) -> list[Event]:
    span_id = source.span_id.hex()
    events = [
        Event(e.name, e.time_unix_nano, read_attributes(e.attributes), None, span_id, e.dropped_attributes_count)
        for e in source.events[:]
    ]
    return sorted(events, key=attrgetter("time_ns"))


def read_span(
    source: OtlpSpan, resource: Attributes, scope: str, attributes: Attributes, events: Sequence[Event]
) -> Span:
    """A span whose parent is remote, all zeros or itself is a root."""
    span_id, parent, status = source.span_id, source.parent_span_id, source.status
    span = Span(
        span_id.hex(),
        None if parent in (b"", NO_SPAN, span_id) else parent.hex(),
        source.name,
        source.start_time_unix_nano,
        source.end_time_unix_nano,
        _STATUSES.get(status.code, "unset"),
        status.message,
        attributes,
        resource,
        scope,
        events,
        source.dropped_attributes_count,
        source.dropped_events_count,
    )
    span.trace_state, span.is_client = source.trace_state, source.kind == _CLIENT
    if source.links:
        span.links = [(link.trace_id.hex(), link.span_id.hex()) for link in source.links]
    if source.flags & PARENT_IS_REMOTE:
        span.parent_id, span.remote_parent_id = None, span.parent_id
    return span
