"""The pipeline over messages that arrive in time: what the worker, `local` and `replay` share. No I/O and no clock."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from classifier.assemble import Assembler, Closed, Marker, Partition
from classifier.decode import PartlyRejected
from classifier.decode.otlp.skim import skim
from classifier.decode.unread import cut_rejected
from classifier.model.errors import Rejected
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record, encode_record
from classifier.model.run import Run
from classifier.model.spans import Fragment
from classifier.pipeline import Classified, Pipeline
from classifier.pipeline.gaps import may_reach_back, shows_every_step
from classifier.pipeline.late_feedback import LateFeedback, unrecorded
from classifier.pipeline.late_spans import count_late, encloses, is_new, is_part_of, marker_of
from classifier.pipeline.matching import Matcher
from classifier.pipeline.run_memory import RememberedRun
from classifier.pipeline.triage import NameTriage

FEEDBACK_ONLY = "feedback"
"""The `closed.reason` of a result that brings feedback and closes no trace."""
_BATCH_BYTES, _LEAST_TRACE_BYTES = 1024 * 1024, 4096
"""Traces that are due are classified together, up to this size."""


class TraceResult(Struct):
    """What came of one closed trace: records, or one of a skip, late spans and a rejection; and any feedback."""

    closed: Closed
    records: list[Record] = []
    encoded: list[bytes] = []
    """The records as they are written."""
    skipped: str | None = None
    rejected: Rejected | None = None
    late_spans: int = 0
    outwaited: str = ""
    """With late spans, the setting that closed their trace too soon."""
    unmeasured: list[Record] = []
    """Late parts that name the agent of a run that was recorded without one. They only lower its coverage."""
    duplicate_spans: int = 0
    marker: Marker | None = None
    scopes: tuple[str, ...] = ()
    """For a skipped trace that looks like an agent's, its instrumentation scopes."""
    runs: dict[str, Run] = {}
    """By span id. They hold the trace's content, so they are not to be kept."""
    feedback: list[FeedbackRecord] = []
    """Each evaluation comes out once, matched if its run is known. It need not be of this trace."""


class Stream:
    """Times are seconds since the epoch. A source with no partitions or offsets leaves those at their defaults."""

    def __init__(self, pipeline: Pipeline, matcher: Matcher | None = None) -> None:
        """Streams that run one after another can share a `matcher`. Feedback then waits until the caller's `finish`."""
        self.pipeline = pipeline
        self.matcher, self._shares_matcher = matcher or Matcher(pipeline.settings.assembly), matcher is not None
        self.assembler = Assembler(pipeline.settings.assembly, pipeline.settings.limits, NameTriage(pipeline))
        self.matcher.assembler, self._late = self.assembler, LateFeedback(pipeline, self.matcher)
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
        return self.conclude(self.assembler.add(partition, [(offset, timestamp, fragments)], now))

    def due(
        self, partition: int = 0, *, drained_at: float | None = None, is_full: Callable[[], bool] = bool
    ) -> Iterator[TraceResult]:
        """The traces whose wait is over: by message time, or by `drained_at`, a time when nothing was left to read.

        Run it to its end. It ends early, leaving the rest for the next call, soon after `is_full` says so.
        """
        source = self.assembler.partition(partition)
        if drained_at is not None:
            source.clock.advance(drained_at)
        batches = self._due(source)
        while not is_full() and (batch := next(batches, None)):
            yield from batch

    def finish(self) -> Iterator[TraceResult]:
        """Every open trace, as it stands, and the feedback that still waits."""
        yield from self.conclude(self.assembler.close_all())
        if not self._shares_matcher:
            yield from (_feedback_result(0, [one], time) for one, time in self.matcher.finish())

    def drop(self, partition: int) -> None:
        """Forget a partition, as a crash would."""
        del self.assembler.partitions[partition]
        self.matcher.partitions.pop(partition, None)

    def conclude(self, traces: Iterable[Closed]) -> Iterator[TraceResult]:
        """Classify closed traces one at a time, since the assembler may need each one's marker before the next."""
        for closed in traces:
            yield from self._conclude([closed])

    def _due(self, source: Partition) -> Iterator[list[TraceResult]]:
        batch, size = [], 0
        for closed in source.due():
            batch.append(closed)
            if (size := size + closed.size + _LEAST_TRACE_BYTES) >= _BATCH_BYTES:
                yield self._conclude(batch)
                batch, size = [], 0
        if batch:
            yield self._conclude(batch)
        if source.position < source.handled or source.postponed[0] <= source.clock.time < source.postponed[1]:
            return
        for due in self._late.due(source):
            yield self._conclude([due]) if isinstance(due, Closed) else [_feedback_result(source.number, *due)]
        if not self._shares_matcher:
            for one, time in self.matcher.due(source.number):
                yield [_feedback_result(source.number, [one], time)]

    def _conclude(self, traces: list[Closed]) -> list[TraceResult]:
        outcomes = [TraceResult(closed, skipped=closed.skipped) for closed in traces]
        # Those that were set aside leave nothing behind.
        if not (opened := [each for each in outcomes if not (each.skipped and each.closed.offsets)]):
            return outcomes
        held = [each for each in opened if not each.skipped]
        results = self.pipeline.classify_many([(each.closed.fragments, each.closed.incomplete_reason) for each in held])
        for outcome, classified in zip(held, results, strict=True):
            try:
                if isinstance(classified, Exception):
                    raise classified
                self._keep_new(outcome, classified)
                outcome.encoded = [encode_record(record) for record in outcome.records]
            except Exception as error:
                outcome.rejected, outcome.records, outcome.feedback = _as_rejection(error), [], []
                outcome.skipped, outcome.late_spans = None, 0
        for outcome in opened:
            closed = outcome.closed
            outcome.marker = marker_of(closed, outcome.records, is_rejected=bool(outcome.rejected))
            if outcome.marker:
                self.assembler.remember(closed.partition, outcome.marker)
            elif closed.has_root:
                self.assembler.ended.add(closed.trace_id, bytes.fromhex("".join(closed.parents)))
            if outcome.records:
                is_one_of_several = len(outcome.records) > 1 or bool(closed.earlier and closed.earlier.run_ids)
                parents = closed.parents if is_one_of_several else {}
                self.matcher.remember(closed.partition, outcome.records, parents, closed.closed_at)
        for outcome in opened:  # Only now, since one trace's feedback may be for another's run.
            outcome.feedback = self._late.match(outcome.closed, outcome.records, outcome.feedback)
        return outcomes

    def _keep_new(self, outcome: TraceResult, classified: Classified) -> None:
        """Fill the outcome with the runs that were not recorded before, and count the rest as late."""
        closed, earlier = outcome.closed, outcome.closed.earlier
        # A transcript is whole, so one that comes again after the late window is recorded again.
        has_spans = classified.records and closed.fragments[0].kind != "transcript"
        remembered = self.matcher.partition(closed.partition).memory.runs_of(closed.trace_id) if has_spans else []
        if reason := self._lost_spans(closed, classified, remembered):
            closed.incomplete_reason = reason
            classified = self.pipeline.classify(closed.fragments, reason)
        outcome.duplicate_spans, outcome.feedback = classified.duplicate_spans, classified.feedback
        outcome.runs = {run.span_id: run for run in classified.runs}
        records = classified.records
        if classified.feedback:
            records = unrecorded(classified, {run.span_id for run in remembered})
        if earlier and earlier.run_ids:
            outcome.records = [record for record in records if is_new(record, earlier, closed)]
        else:
            outcome.records = [record for record in records if not is_part_of(record, remembered)]
            if outcome.records or not records:
                outcome.skipped, outcome.scopes = classified.skipped, classified.scopes
                return
        outcome.late_spans = count_late(outcome.records, closed, classified)
        if outcome.late_spans:
            outcome.outwaited = self._outwaited(closed)
        if not outcome.records and any(not run.complete for run in remembered):
            outcome.unmeasured = self._unmeasured(closed, classified.records, remembered)

    def _lost_spans(self, closed: Closed, classified: Classified, remembered: Sequence[RememberedRun]) -> str | None:
        """Why the runs are incomplete, where only the stream can know that."""
        if not closed.incomplete_reason and any(encloses(each, closed, remembered) for each in classified.records):
            return "spans_missing"
        return "input_lost" if self._may_have_lost_spans(closed, classified.runs) else None

    def _outwaited(self, closed: Closed) -> str:
        """The setting that was too short: the grace for spans held up on the way, or else the idle wait."""
        if self.pipeline.settings.assembly.whole_traces:
            return "assembly.whole_traces"
        was_held_up = closed.earlier and (closed.earlier.whole or closed.stale_spans == len(closed.parents))
        return "assembly.grace_seconds" if was_held_up else "assembly.idle_seconds"

    def _unmeasured(self, closed: Closed, late: list[Record], remembered: Sequence[RememberedRun]) -> list[Record]:
        """The late runs that name an agent which their record could not. Each is given once."""
        memory, agents = self.matcher.partition(closed.partition).memory, {run.labels["agent"] for run in remembered}
        tops = {run.span_id for run in remembered}
        named = {
            each["id"]
            for each in late
            if each["labels"]["agent"] not in {None, *agents}
            and (closed.has_root or each["span_id"] in tops)
            and f"named-{each['id']}" not in memory
        }
        for name in sorted(named):
            memory.add_id(f"named-{name}", closed.closed_at)
        records = self.pipeline.classify(closed.fragments, "spans_missing").records if named else []
        return [record for record in records if record["id"] in named]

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


def _as_rejection(error: Exception) -> Rejected:
    if isinstance(error, Rejected):
        return error
    # The place and the type only: an exception's text may quote the trace.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return Rejected("internal_error", f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}")
