"""The pipeline over messages that arrive in time: what the worker, `local` and `replay` share. No I/O and no clock."""

import traceback
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from classifier.assemble import Assembler, Closed, Marker
from classifier.assemble.outline import ancestors, outside_runs
from classifier.decode import PartlyRejected
from classifier.decode.otlp.skim import skim
from classifier.decode.unread import cut_rejected
from classifier.model.errors import Rejected
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record, encode_record
from classifier.model.run import Run
from classifier.model.spans import Fragment
from classifier.pipeline import Pipeline
from classifier.pipeline.gaps import may_reach_back, shows_every_step
from classifier.pipeline.late_feedback import LateFeedback
from classifier.pipeline.matching import Matcher
from classifier.pipeline.triage import NameTriage, may_hold_feedback

FEEDBACK_ONLY = "feedback"
"""The `closed.reason` of a result that brings feedback and closes no trace."""
_MAX_REMEMBERED_RUNS = 1000


@dataclass(slots=True)
class TraceResult:
    """What came of one closed trace: records, or one of a skip, late spans and a rejection; and any feedback."""

    closed: Closed
    records: list[Record] = field(default_factory=list)
    encoded: list[bytes] = field(default_factory=list)
    """The records as they are written."""
    skipped: str | None = None
    rejected: Rejected | None = None
    late_spans: int = 0
    duplicate_spans: int = 0
    marker: Marker | None = None
    scopes: tuple[str, ...] = ()
    """For a skipped trace that looks like an agent's, its instrumentation scopes."""
    runs: dict[str, Run] = field(default_factory=dict)
    """By span id. They hold the trace's content, so they are not to be kept."""
    feedback: list[FeedbackRecord] = field(default_factory=list)
    """Each evaluation comes out once, matched if its run is known. It need not be of this trace."""


class Stream:
    """Times are seconds since the epoch. A source with no partitions or offsets leaves those at their defaults."""

    def __init__(self, pipeline: Pipeline, matcher: Matcher | None = None) -> None:
        """Streams that run one after another can share a `matcher`. Feedback then waits until the caller's `finish`."""
        self.pipeline = pipeline
        self.matcher, self._shares_matcher = matcher or Matcher(pipeline.settings.assembly), matcher is not None
        triage = NameTriage(
            pipeline,
            lambda: self.pipeline.rubric.parameters.judge_required,
            lambda: self.pipeline.rubric.parameters.judge_later,
        )
        self.assembler = Assembler(pipeline.settings.assembly, pipeline.settings.limits, triage)
        self._late = LateFeedback(pipeline, self.assembler, self.matcher)
        self._max_bytes = pipeline.settings.limits.max_message_bytes
        self._max_spans = pipeline.settings.limits.max_spans_per_trace

    def decode(self, message: bytes) -> tuple[list[Fragment], Rejected | None]:
        """What could be read of a message, and what was wrong with the rest. It never raises."""
        try:
            if len(message) <= self._max_bytes and (skimmed := skim(message, self._max_spans)):
                return [skimmed], None
            return self.pipeline.decode(message), None
        except Rejected as error:
            rejected = cut_rejected(message, error, self.pipeline.settings.limits)
            return rejected.fragments if isinstance(rejected, PartlyRejected) else [], rejected
        except Exception as error:
            return [], _as_rejection(error)

    def add(
        self,
        fragments: list[Fragment],
        now: float,
        *,
        partition: int = 0,
        offset: int | None = None,
        timestamp: float | None = None,
    ) -> Iterator[TraceResult]:
        """Take one message's fragments. Gives the traces that had to close to make way; run it to its end."""
        offset = self.assembler.partition(partition).handled if offset is None else offset
        yield from self.conclude(self.assembler.add(partition, offset, timestamp, now, fragments))
        quiet = self._late.quiet(partition)
        for fragment in fragments:
            quiet.watch(fragment.trace_id)

    def due(self, partition: int = 0, *, drained_at: float | None = None) -> Iterator[TraceResult]:
        """The traces whose wait is over: by message time, or by `drained_at`, a time when nothing was left to read."""
        source = self.assembler.partition(partition)
        if drained_at is not None:
            source.clock.advance(drained_at)
        return self._due(partition)

    def finish(self) -> Iterator[TraceResult]:
        """Every open trace, as it stands, and the feedback that still waits."""
        yield from self.conclude(self.assembler.close_all())
        if not self._shares_matcher:
            yield from (_feedback_result(0, [one], time) for one, time in self.matcher.finish())

    def drop(self, partition: int) -> None:
        """Forget a partition, as a crash would."""
        del self.assembler.partitions[partition]
        self._late.drop(partition)

    def conclude(self, traces: Iterable[Closed]) -> Iterator[TraceResult]:
        for closed in traces:
            if closed.skipped and closed.offsets:
                yield TraceResult(closed, skipped=closed.skipped)
                continue
            outcome = TraceResult(closed)
            try:
                self._classify(outcome)
                outcome.encoded = [encode_record(record) for record in outcome.records]
            except Exception as error:
                outcome = TraceResult(closed, rejected=_as_rejection(error))
            outcome.marker = _marker(outcome)
            if outcome.marker:
                self.assembler.remember(closed.partition, outcome.marker)
            elif closed.has_root:
                self.assembler.ended.add(closed.trace_id, bytes.fromhex("".join(closed.parents)))
            outcome.feedback = self._late.match(closed, outcome.records, outcome.feedback)
            yield outcome

    def _due(self, number: int) -> Iterator[TraceResult]:
        source = self.assembler.partition(number)
        yield from self.conclude(source.due())
        if source.position < source.handled or source.postponed[0] <= source.clock.time < source.postponed[1]:
            return
        for due in self._late.due(number):
            yield from self.conclude([due]) if isinstance(due, Closed) else [_feedback_result(number, *due)]
        if not self._shares_matcher:
            for one, time in self.matcher.due(number, self._late.sources):
                yield _feedback_result(number, [one], time)

    def _classify(self, outcome: TraceResult) -> None:
        closed, earlier = outcome.closed, outcome.closed.earlier
        if closed.skipped:
            outcome.skipped = closed.skipped
            return
        classified = self.pipeline.classify(closed.fragments, closed.incomplete_reason)
        if self._may_have_lost_spans(closed, classified.runs):
            closed.incomplete_reason = "input_lost"
            classified = self.pipeline.classify(closed.fragments, closed.incomplete_reason)
        outcome.duplicate_spans, outcome.feedback = classified.duplicate_spans, classified.feedback
        outcome.runs = {run.span_id: run for run in classified.runs}
        records = classified.records
        if classified.feedback and closed.fragments[0].kind != "transcript":
            records = self._late.unrecorded(closed.partition, closed.trace_id, classified)
        if earlier and earlier.run_ids:
            outcome.records = [record for record in records if _is_new(record, earlier, closed)]
            if not outcome.records and classified.feedback:
                has_work = classified.records or classified.skipped
                late = [each for each in closed.fragments if has_work and not may_hold_feedback(each)]
                outcome.late_spans = sum(fragment.span_count for fragment in late)
            elif not outcome.records:
                outcome.late_spans = sum(fragment.span_count for fragment in closed.fragments)
            elif closed.stale_spans < sum(fragment.span_count for fragment in closed.fragments) and not any(
                _ran_beside(record, earlier, closed) for record in outcome.records
            ):
                outcome.late_spans = closed.stale_spans
        else:
            outcome.records, outcome.skipped = records, classified.skipped
            outcome.scopes = classified.scopes

    def _may_have_lost_spans(self, closed: Closed, runs: Sequence[Run]) -> bool:
        source = self.assembler.partition(closed.partition)
        if not source.lost_before or closed.incomplete_reason or closed.reason == "whole_message":
            return False
        runs = [run for run in runs if may_reach_back(run, closed.opened_at, source.lost_before)]
        if not runs or closed.fragments[0].kind == "transcript":
            return False
        trace = self.pipeline.trace(closed.fragments)
        return not all(shows_every_step(run, trace, in_order=source.in_order) for run in runs)


def _feedback_result(partition: int, feedback: list[FeedbackRecord], time: float) -> TraceResult:
    """`time` is when the feedback's own wait ended."""
    return TraceResult(Closed(partition, feedback[0]["trace_id"], FEEDBACK_ONLY, time, [-1], False), feedback=feedback)


def _ran_beside(record: Record, earlier: Marker, closed: Closed) -> bool:
    """Whether it hangs from a span outside the recorded runs, as a request's second background agent does."""
    above = set(ancestors(record["span_id"], closed.parents))
    is_outside = above.isdisjoint(earlier.run_ids) and not above.isdisjoint(earlier.outside)
    return is_outside and _milliseconds(record["started_at"]) < earlier.ended_ms


def _is_new(record: Record, earlier: Marker, closed: Closed) -> bool:
    """Whether a run under a trace id that already has records is another run, or only more of those."""
    if record["span_id"] in earlier.run_ids:
        return False
    if _ran_beside(record, earlier, closed):
        return True
    later = _milliseconds(record["started_at"]) >= earlier.ended_ms
    return (later or (closed.has_root and record["complete"])) if earlier.whole else (later and record["complete"])


def _marker(outcome: TraceResult) -> Marker | None:
    """None when later spans of the trace lose nothing by starting afresh."""
    closed, records = outcome.closed, outcome.records
    before = closed.earlier or Marker(closed.trace_id, 0, (), 0, True)
    if records:
        whole = all(record["complete"] for record in records)
    else:
        whole = before.whole and (bool(before.run_ids) or not (closed.incomplete_reason or outcome.rejected))
    run_ids = (*before.run_ids, *(record["span_id"] for record in records))[-_MAX_REMEMBERED_RUNS:]
    ended_ms = max([before.ended_ms, *(_milliseconds(record["ended_at"]) for record in records)])
    if not run_ids:
        return None if whole else Marker(closed.trace_id, closed.closed_at, (), 0, False)
    outside = outside_runs(run_ids, closed.parents, before.outside)
    return Marker(closed.trace_id, closed.closed_at, run_ids, ended_ms, whole, outside)


def _milliseconds(time: str | None) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1000) if time else 0


def _as_rejection(error: Exception) -> Rejected:
    if isinstance(error, Rejected):
        return error
    # The place and the type only: an exception's text may quote the trace.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Rejected("internal_error", f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}")
