"""Reading the fragments of one trace into spans and log events, in memory that does not grow with repeats."""

import re
from array import array
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import Any, Literal

import msgspec
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.pieces import pieces
from classifier.decode.otlp.values import read_attributes
from classifier.decode.otlp.wire import NO_SPAN, PARENT_IS_REMOTE, ShallowLogs, ShallowTraces, groups
from classifier.decode.repeats import Repeats, SharedEvents
from classifier.model.errors import Rejected
from classifier.model.spans import Attributes, Event, Fragment, Span

SHORT_TRACE_BYTES, SHORT_TRACE_SPANS = 2 * 1024 * 1024, 10_000
"""Up to here a trace is read plainly, which is quicker than looking for repeats."""
_SPAN_BYTES = 500
_MEASURING_BYTES = 3000
"""What reading runs and measuring them add to the memory of each span."""
_SPARE_ANCESTORS = 1000
_LABELS = 64
_LONGEST_LABEL = 256
_LONGEST_PAIR = 5 * _LONGEST_LABEL
_NUMBERED = re.compile(r"\.[0-9]+\.")
_TIME = attrgetter("time_unix_nano")
_CLIENT = OtlpSpan.SPAN_KIND_CLIENT
_STATUSES: dict[int, Literal["ok", "error"]] = {1: "ok", 2: "error"}


class SpanLogs(msgspec.Struct):
    """One fragment's log events that name one span, or none."""

    events: SharedEvents
    observed: "array[int]"


class ReadFragment(msgspec.Struct):
    """What a fragment's `parsed` is once it has been read."""

    spans: list[Span] = []
    logs: list[SpanLogs] = []


def read_short(fragment: Fragment) -> list[Span]:
    """The spans of a fragment of a short trace. They are left on the fragment, for the next to ask."""
    if type(fragment.parsed) is not ReadFragment:
        fragment.parsed = ReadFragment(list(_plain_spans(fragment)))
    spans: list[Span] = fragment.parsed.spans
    return spans


class TraceReader:
    """Keeps a trace within `limit` bytes, counting what it will take to measure it, by giving way in two steps.

    Past `room`, or half the limit, spans are read without their content and log events are left out. At the limit,
    only the spans above those already read are taken, since they name the run and its agent.
    """

    def __init__(self, limit: int, room: int | None = None) -> None:
        self._limit, self._room = limit, limit // 2 if room is None else min(room, limit // 2)
        self._parents: set[str | None] = set()
        self._count, self._spare = 0, _SPARE_ANCESTORS
        self.lost_content = False
        self._repeats = Repeats()
        self._spans_size = 0

    @property
    def size(self) -> int:
        """An estimate of the memory that all that was read takes."""
        return self._repeats.size + self._spans_size

    def read(self, fragment: Fragment) -> Fragment:
        """The fragment, read and without its payload. Raises Rejected."""
        if type(earlier := fragment.parsed) is ReadFragment and not fragment.payload:
            taken = (span for span in earlier.spans if self._takes(span.span_id, span.parent_id))
            spans = [span if self._has_room() else self._without_content(span) for span in taken]
            read = ReadFragment(spans, earlier.logs if self._has_room() else [])
        elif fragment.kind == "logs":
            read = ReadFragment(logs=self._logs(fragment))
        else:
            read = ReadFragment(list(self._spans(fragment)))
        return msgspec.structs.replace(fragment, payload=b"", parsed=read)

    def _has_room(self) -> bool:
        self.lost_content |= self.size >= self._room or self._is_full()
        return not self.lost_content

    def _is_full(self) -> bool:
        return self.size + _MEASURING_BYTES * self._count > self._limit

    def _takes(self, span_id: str, parent_id: str | None) -> bool:
        if self._is_full():
            self.lost_content = True
            if not self._spare or (parent_id and span_id not in self._parents):
                return False
            self._spare -= 1
        self._count += 1
        self._parents.add(parent_id)
        return True

    def _spans(self, fragment: Fragment) -> Iterator[Span]:
        last = None
        for described, scope, sources in _groups(ShallowTraces, fragment):
            if described is not last:
                last, has_room = described, self._has_room()
                resource = self._repeats.resource(last) if has_room else self._labels(read_attributes(last.attributes))
            for source in sources:
                if not self._takes(source.span_id.hex(), source.parent_span_id.hex()):
                    continue
                if self._has_room():
                    span = _span(source, resource, scope.name, self._repeats.attributes(source.attributes))
                    span.events = self._events(source) if source.events else ()
                    self._spans_size += _SPAN_BYTES + len(span.name) + len(span.status_message) + 200 * len(span.links)
                    yield span
                else:
                    short = [KeyValue.FromString(pair) for pair in source.attributes if len(pair) < _LONGEST_PAIR]
                    yield self._without_content(_span(source, resource, scope.name, read_attributes(short)))

    def _events(self, span: Any) -> SharedEvents:
        events = sorted(span.events, key=_TIME)
        contents = (self._repeats.event(event.name, event, b"") for event in events)
        return SharedEvents(span.span_id.hex(), map(_TIME, events), contents)

    def _logs(self, fragment: Fragment) -> list[SpanLogs]:
        by_span: dict[bytes, SpanLogs] = {}
        for _, _, records in _groups(ShallowLogs, fragment):
            for record in records if self._has_room() else ():
                if (own := by_span.get(span_id := record.span_id)) is None:
                    named = span_id.hex() if any(span_id) else None
                    own = by_span[span_id] = SpanLogs(SharedEvents(named, (), ()), array("Q"))
                    self._spans_size += _SPAN_BYTES
                own.observed.append(observed := record.observed_time_unix_nano)
                own.events.times.append(record.time_unix_nano or observed)
                own.events.contents.append(self._repeats.event(record.event_name, record, record.body))
        return list(by_span.values())

    def _without_content(self, span: Span) -> Span:
        """Enough to say what the span is and whose. The rest is counted as dropped, as an SDK would."""
        self._spans_size += _SPAN_BYTES
        return msgspec.structs.replace(
            span,
            name=span.name[:_LONGEST_LABEL],
            status_message=span.status_message[:_LONGEST_LABEL],
            attributes=self._labels(span.attributes),
            resource=self._labels(span.resource),
            events=(),
            links=(),
            dropped_attributes=1,
            dropped_events=1,
        )

    def _labels(self, attributes: Attributes) -> Attributes:
        values = ((key, attributes[key]) for key in attributes if not _NUMBERED.search(key))
        return self._repeats.labels(islice(filter(_is_label, values), _LABELS))


def _is_label(pair: tuple[str, Any]) -> bool:
    key, value = pair
    return type(value) in (str, bool, int, float) and len(key) + len(str(value)) <= _LONGEST_LABEL


def _groups(schema: Any, fragment: Fragment) -> Iterator[tuple[Any, Any, Any]]:
    try:
        for piece in pieces(fragment.payload):
            yield from groups(schema.FromString(piece))
    except DecodeError:
        raise Rejected("invalid_protobuf", f"a part of trace {fragment.trace_id} is damaged") from None


def _plain_spans(fragment: Fragment) -> Iterator[Span]:
    last = None
    for described, scope, sources in _groups(TracesData, fragment):
        if described is not last:
            last, resource = described, read_attributes(described.attributes)
        name = scope.name
        for source in sources[:]:
            span = _span(source, resource, name, read_attributes(source.attributes))
            if events := source.events:
                span.events = [_event(event, span.span_id) for event in sorted(events, key=_TIME)]
            yield span


def _event(source: Any, span_id: str) -> Event:
    attributes = read_attributes(source.attributes)
    return Event(source.name, source.time_unix_nano, attributes, None, span_id, source.dropped_attributes_count)


def _span(source: OtlpSpan, resource: Attributes, scope: str, attributes: Attributes) -> Span:
    """Without its events. A span whose parent is remote, all zeros or itself is a root."""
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
        (),
        source.dropped_attributes_count,
        source.dropped_events_count,
    )
    span.trace_state, span.is_client = source.trace_state, source.kind == _CLIENT
    if source.links:
        span.links = [(link.trace_id.hex(), link.span_id.hex()) for link in source.links]
    if source.flags & PARENT_IS_REMOTE:
        span.parent_id, span.remote_parent_id = None, span.parent_id
    return span
