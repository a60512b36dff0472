"""A time range of the input topic, classified as the worker would.

A trace belongs to the range that holds its first message, so ranges that meet give every run once. To know which
those are, reading starts before the range. To have them whole, it goes on past the range until they have closed.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from classifier.config.settings import AssemblySettings
from classifier.files.reading import OnRejected
from classifier.kafka.keys import HASHERS, hashers_that_fit, is_keyed
from classifier.kafka.scan import Scan, TopicMessage
from classifier.model.feedback import FeedbackRecord, encode_feedback
from classifier.model.reasons import SkippedTraces
from classifier.model.time_range import TimeRange
from classifier.pipeline import Pipeline
from classifier.pipeline.matching import Matcher
from classifier.pipeline.stream import FEEDBACK_ONLY, Stream, TraceResult


@dataclass(slots=True)
class Totals:
    messages: int = 0
    records: int = 0
    feedback: int = 0
    incomplete: int = 0
    skipped: SkippedTraces = field(default_factory=SkippedTraces)
    late_spans: int = 0
    began_before: int = 0
    """Traces with messages in the range that belong to an earlier one."""
    ended_after: int = 0
    """Traces that were completed from messages past the range."""
    still_open: int = 0
    """Traces that the worker would still be waiting on."""


def lead_in_ms(assembly: AssemblySettings) -> int:
    """How long after a message its trace may still be open, or remembered."""
    waits = [assembly.grace_seconds, assembly.judge_grace_seconds, assembly.idle_seconds]
    waits += [wait for own in assembly.services.values() for _, wait in own if wait]
    return int((max(waits) + assembly.late_window_seconds) * 1000)


def with_lead_in(window: TimeRange, assembly: AssemblySettings) -> TimeRange:
    """Extends the range back to where any trace that is open, or remembered, at the range's start has a message."""
    return TimeRange(window.since and max(0, window.since - lead_in_ms(assembly)), window.until)


class Replay:
    def __init__(
        self,
        pipeline: Pipeline,
        scan: Scan,
        window: TimeRange,
        now: float,
        on_rejected: OnRejected,
        on_feedback: Callable[[str, bytes], object] | None = None,
    ) -> None:
        """`scan` covers `window` with its lead-in. `on_feedback` takes a trace id and an encoded feedback record."""
        self.totals = Totals()
        self._pipeline, self._scan, self._window, self._now = pipeline, scan, window, now
        self._on_rejected, self._on_feedback = on_rejected, on_feedback
        self._waiting_since: dict[str, float] = {}
        """By id, the feedback of earlier partitions whose run may be on a later one."""
        self._inside: dict[tuple[int, str], str] = {}
        """Where each buffered fragment that lies in the range is, by its message's serial number and its trace id."""

    def records(self, on_message: Callable[[], None]) -> Iterator[tuple[str, bytes]]:
        """Each encoded record, with its trace id.

        Keyed input is read one partition at a time, so that each has all the memory for open traces. Otherwise any
        partition may hold a part of a trace, and they are read together.
        """
        matcher = Matcher(self._pipeline.settings.assembly)
        every = self._scan.partitions
        for partitions in [[number] for number in every] if self._is_keyed() else [every]:
            stream, cut = Stream(self._pipeline, matcher), set(filter(self._scan.begins_with_a_gap, partitions))
            for serial, message in enumerate(self._scan.read_merged(partitions, lambda: bool(self._inside))):
                if message.partition in cut:
                    cut.remove(message.partition)
                    stream.assembler.partition(0).lost_before = message.timestamp / 1000
                yield from self._keep(self._add(stream, serial, message))
                yield from self._keep(stream.due())
                if not self._window.is_past(message.timestamp):
                    on_message()
            if self._inside:
                yield from self._keep(stream.due(drained_at=self._now))
                yield from self._keep(stream.finish())
            elif self._on_feedback:  # feedback on another partition may judge a run from just before the range
                read_to = self._now if self._window.until is None else min(self._now, self._window.until / 1000)
                yield from self._keep(stream.due(drained_at=read_to))
            self._waiting_since = {one.feedback["id"]: one.since for one in matcher.partition(0).waiting.values()}
        self._write_feedback(one for one, time in matcher.finish() if self._came_inside(time))

    def _is_keyed(self) -> bool:
        """Whether each trace is on one partition: keyed by its id, under one hasher. Reads until that is in doubt."""
        scan, decode, settings = self._scan, Stream(self._pipeline).decode, self._pipeline.settings.assembly
        hashers, count = HASHERS, len(scan.partitions)
        if count == 1 or settings.whole_traces:
            return True
        for message in (message for number in scan.partitions for message in scan.read(number)):
            fragments = decode(message.value or b"")[0]
            if any(each.kind == "spans" for each in fragments):
                hashers = hashers_that_fit(hashers, message.key or b"", message.partition, count)
            if not hashers or not is_keyed(message.key, fragments, settings):
                return False
        return True

    def _came_inside(self, grace_ended: float) -> bool:
        return round((grace_ended - self._pipeline.settings.assembly.grace_seconds) * 1000) in self._window

    def _keep_feedback(self, outcome: TraceResult, inside: bool) -> None:
        since = self._waiting_since
        self._write_feedback(
            one for one in outcome.feedback if (self._came_inside(since[one["id"]]) if one["id"] in since else inside)
        )

    def _write_feedback(self, feedback: Iterable[FeedbackRecord]) -> None:
        if self._on_feedback:
            for one in feedback:
                self.totals.feedback += 1
                self._on_feedback(one["trace_id"], encode_feedback(one))

    def _add(self, stream: Stream, serial: int, message: TopicMessage) -> Iterator[TraceResult]:
        fragments, rejected = stream.decode(message.value or b"")
        if message.timestamp in self._window:
            self.totals.messages += 1
            place = self._scan.place(message.partition, message.offset)
            self._inside |= {(serial, fragment.trace_id): place for fragment in fragments}
            if rejected:
                self._on_rejected(place, rejected)
        return stream.add(fragments, self._now, offset=serial, timestamp=message.timestamp / 1000)

    def _keep(self, outcomes: Iterable[TraceResult]) -> Iterator[tuple[str, bytes]]:
        totals = self.totals
        for outcome in outcomes:
            closed = outcome.closed
            if closed.reason == FEEDBACK_ONLY:
                self._keep_feedback(outcome, self._came_inside(closed.closed_at))
                continue
            inside = [self._inside.pop((serial, closed.trace_id), "") for serial in dict.fromkeys(closed.offsets)]
            self._keep_feedback(outcome, bool(inside[0]))
            if not inside[0]:
                totals.began_before += any(inside)
                continue
            totals.ended_after += not all(inside)
            totals.still_open += closed.reason == "shutdown"
            totals.late_spans += outcome.late_spans
            totals.records += len(outcome.records)
            totals.incomplete += sum(not record["complete"] for record in outcome.records)
            if outcome.skipped:
                totals.skipped.add(outcome.skipped)
            if outcome.rejected:
                self._on_rejected(inside[0], outcome.rejected)
            yield from ((closed.trace_id, record) for record in outcome.encoded)
