"""A trace's fragments into one Trace, the same whatever order they came in and however often."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter, itemgetter

import msgspec

from classifier.config.settings import LimitSettings
from classifier.decode.jsontext import parse_json, weight
from classifier.decode.reading import SHORT_TRACE_BYTES, SHORT_TRACE_SPANS, SpanLogs, TraceReader, read_short
from classifier.decode.rejections import too_many_spans
from classifier.decode.repeats import EventContent, SharedEvents
from classifier.model.errors import Rejected
from classifier.model.feedback import EVALUATION_EVENT, EVALUATION_NAME
from classifier.model.spans import Event, Fragment, Span, Trace

_RUN_BYTES = 16 * 1024


def build_trace(fragments: Sequence[Fragment], limits: LimitSettings) -> Trace:
    """Join one or more fragments of a trace, drop repeats and attach log events to their spans. Raises Rejected."""
    builder = _Builder(limits)
    for fragment in fragments:
        builder.add(fragment)
    return builder.finish()


class _Builder:
    def __init__(self, limits: LimitSettings) -> None:
        self._limits = limits
        self._trace = Trace("")
        self._spans: dict[str, Span] = {}
        self._logs: dict[str | None, list[SpanLogs]] = {}
        self._transcripts: set[bytes] = set()
        self._reader: TraceReader | None = None
        self._bytes = self._transcripts_weight = 0

    def add(self, fragment: Fragment) -> None:
        self._trace.trace_id = fragment.trace_id
        if fragment.kind == "transcript":
            self._add_transcript(fragment.payload)
            return
        self._bytes += len(fragment.payload) or SHORT_TRACE_BYTES + 1
        is_short = self._bytes <= SHORT_TRACE_BYTES and len(self._spans) + fragment.span_count <= SHORT_TRACE_SPANS
        if fragment.kind == "spans" and is_short:
            self._add_spans(read_short(fragment))
            return
        reader = self._reader = self._reader or TraceReader(self._limits.max_trace_memory_bytes)
        read = reader.read(fragment).parsed
        self._add_spans(read.spans)
        for logs in read.logs:
            self._logs.setdefault(logs.events.span_id, []).append(logs)
        if reader.lost_content:
            self._trace.incomplete_reason = "trace_too_large"

    def _add_transcript(self, payload: bytes) -> None:
        """One transcript is bounded when it is decoded. Several that share an id are bounded here."""
        if payload in self._transcripts:
            self._trace.duplicate_spans += 1
            return
        self._transcripts.add(payload)
        if len(self._transcripts) > 1:
            self._transcripts_weight += weight(payload) + _RUN_BYTES
            if self._transcripts_weight > self._limits.max_trace_memory_bytes // 2:
                detail = f"too many transcripts have the id {self._trace.trace_id}. Give each run its own."
                raise Rejected("too_large", detail)

    def _add_spans(self, spans: Iterable[Span]) -> None:
        known = self._spans
        for span in spans:
            earlier = known.get(span.span_id)
            if earlier is None:
                known[span.span_id] = span
            else:
                self._trace.duplicate_spans += 1
                known[span.span_id] = earlier if earlier == span else max(earlier, span, key=_fullness)
        if len(known) > self._limits.max_spans_per_trace:
            raise too_many_spans(self._limits, self._trace.trace_id)

    def finish(self) -> Trace:
        trace, spans = self._trace, self._spans
        contents, loose = set(), []
        for span_id in sorted(self._logs, key=str):
            events = _in_order(self._logs[span_id])
            contents.update(events.contents)
            if span_id in spans:
                spans[span_id] = msgspec.structs.replace(spans[span_id], events=self._after(spans[span_id], events))
            else:
                loose.append(events)
        if len(spans) + len(contents) > self._limits.max_spans_per_trace:
            raise too_many_spans(self._limits, trace.trace_id)
        listed = _once_each(loose, self._limits, trace.trace_id) if self._bytes > SHORT_TRACE_BYTES else chain(*loose)
        trace.loose_events = sorted(listed, key=attrgetter("time_ns"))
        trace.spans = sorted(spans.values(), key=attrgetter("start_ns", "span_id"))
        trace.transcripts = [parse_json(payload) for payload in sorted(self._transcripts)]
        return trace

    def _after(self, span: Span, logs: SharedEvents) -> Sequence[Event]:
        """The span's own events, and then these."""
        own = span.events
        if isinstance(own, SharedEvents):
            return SharedEvents(span.span_id, own.times + logs.times, own.contents + logs.contents)
        return logs if not own and self._bytes > SHORT_TRACE_BYTES else [*own, *logs]


def _fullness(span: Span) -> tuple[int, int, int, bool, str]:
    """Of two versions of a span, the later and fuller one stands. The text settles a tie."""
    return span.end_ns, len(span.attributes), len(span.events), span.status == "error", repr(span)


def _in_order(parts: list[SpanLogs]) -> SharedEvents:
    """One span's log events by time, without duplicates."""
    rows = (row for part in parts for row in zip(part.events.times, part.observed, part.events.contents, strict=True))
    ordered = sorted(dict.fromkeys(rows))
    return SharedEvents(parts[0].events.span_id, map(itemgetter(0), ordered), map(itemgetter(2), ordered))


def _once_each(loose: list[SharedEvents], limits: LimitSettings, trace_id: str) -> list[Event]:
    """A long trace's loose events, each content once. Every evaluation is kept, since two users may say the same."""
    latest: dict[object, tuple[EventContent, int, str | None]] = {}
    for events in loose:
        for content, time in zip(events.contents, events.times, strict=True):
            is_evaluation = content.name == EVALUATION_EVENT or EVALUATION_NAME in content.attributes
            latest[(content, time, events.span_id) if is_evaluation else content] = content, time, events.span_id
            if len(latest) > limits.max_spans_per_trace:
                raise too_many_spans(limits, trace_id)
    return [content.at(time, span_id) for content, time, span_id in latest.values()]
