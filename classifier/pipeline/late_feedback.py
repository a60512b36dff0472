"""Between the assembler and the matcher: what a trace's feedback is, and which of its runs are only part of that.

Late feedback has no root, or names a span that will not come again, so its trace would wait `idle_seconds`. Each trace
that is still open when it has been quiet for its grace is therefore looked at.
"""

import heapq
from collections.abc import Iterator

from classifier.assemble import Assembler, Closed, Partition
from classifier.assemble.open_trace import OpenTrace
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record
from classifier.pipeline import Classified, Pipeline
from classifier.pipeline.matching import Matcher, Sources
from classifier.pipeline.triage import may_hold_feedback


class QuietTraces:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._watched: set[str] = set()
        self._deadlines: list[tuple[float, str]] = []
        self._only_feedback: dict[str, int] = {}
        """For each trace that was found to hold no run, how many fragments it had."""

    def watch(self, trace_id: str) -> None:
        if trace_id not in self._watched and (trace := self._partition.open.get(trace_id)):
            self._watched.add(trace_id)
            heapq.heappush(self._deadlines, (_grace_ends(trace), trace_id))

    def due(self) -> Iterator[tuple[OpenTrace, float]]:
        """The traces to look at, each with when its grace ended. One that is held as read is too long to be one."""
        while self._deadlines and self._deadlines[0][0] <= self._partition.clock.time:
            trace_id = heapq.heappop(self._deadlines)[1]
            self._watched.remove(trace_id)
            if not (trace := self._partition.open.get(trace_id)) or trace.reader:
                continue
            if (ends := _grace_ends(trace)) > self._partition.clock.time:
                self.watch(trace_id)
            elif any(map(may_hold_feedback, trace.fragments())):
                yield trace, ends

    def note_only_feedback(self, trace: OpenTrace) -> None:
        self._only_feedback[trace.trace_id] = len(trace.stored)

    def note_closed(self, trace_id: str) -> None:
        self._only_feedback.pop(trace_id, None)

    def is_running(self, trace_id: str) -> bool:
        trace = self._partition.open.get(trace_id)
        return trace is not None and self._only_feedback.get(trace_id) != len(trace.stored)


def _grace_ends(trace: OpenTrace) -> float:
    return trace.last_seen + (trace.waits.grace if trace.waits else 0)


Settled = tuple[list[FeedbackRecord], float]
"""With the time at which its trace's grace ended."""


class LateFeedback:
    def __init__(self, pipeline: Pipeline, assembler: Assembler, matcher: Matcher) -> None:
        self._pipeline, self._assembler, self._matcher = pipeline, assembler, matcher
        self._quiet: dict[int, QuietTraces] = {}
        self.sources = Sources(
            time=lambda number: assembler.partition(number).clock.time,
            is_running=lambda number, trace_id: self.quiet(number).is_running(trace_id),
        )

    def quiet(self, number: int) -> QuietTraces:
        if number not in self._quiet:
            self._quiet[number] = QuietTraces(self._assembler.partition(number))
        return self._quiet[number]

    def drop(self, number: int) -> None:
        self._quiet.pop(number, None)
        self._matcher.partitions.pop(number, None)

    def due(self, number: int) -> Iterator[Closed | Settled]:
        """Take the feedback of quiet traces that hold nothing else. It is safe to stop part of the way through."""
        quiet = self.quiet(number)
        for trace, time in quiet.due():
            if not (feedback := self._only_feedback(number, trace)):
                continue
            tops = self._tops(number, trace.trace_id)
            if tops and all(one["trace_id"] == trace.trace_id and one["span_id"] in (None, *tops) for one in feedback):
                yield self._assembler.partition(number).close(trace, "grace", time)
            else:
                # It may be the beginning of a run, whose record needs it. So the trace stays open.
                quiet.note_only_feedback(trace)
                if settled := self._matcher.offer(number, feedback, time, self.sources):
                    yield settled, time

    def unrecorded(self, number: int, trace_id: str, classified: Classified) -> list[Record]:
        """The records, without what only came with late feedback: a top span sent again, or a judge's model calls."""
        tops = self._tops(number, trace_id) if classified.feedback else ()
        is_late = any(one["span_id"] in tops for one in classified.feedback)
        return [
            each for each in classified.records if each["span_id"] not in tops and (each["complete"] or not is_late)
        ]

    def match(self, closed: Closed, records: list[Record], feedback: list[FeedbackRecord]) -> list[FeedbackRecord]:
        """Remember a closed trace's new records. Gives the feedback that is settled by that, or by the trace's own."""
        matcher, number, time = self._matcher, closed.partition, closed.closed_at
        self.quiet(number).note_closed(closed.trace_id)
        if records:
            is_one_of_several = len(records) > 1 or bool(closed.earlier and closed.earlier.run_ids)
            matcher.remember(number, records, closed.parents if is_one_of_several else {}, time)
        if feedback:
            written = {record["id"] for record in records}
            offered = [one if one["run_id"] in written else _unmatched(one) for one in feedback]
            feedback = matcher.offer(number, offered, time, self.sources)
        return feedback + matcher.wake(number, closed.trace_id, time, self.sources)

    def _only_feedback(self, number: int, trace: OpenTrace) -> list[FeedbackRecord]:
        """Nothing if the trace also has a run of its own."""
        pipeline = self._pipeline
        try:
            if not self._tops(number, trace.trace_id) and pipeline.runs(pipeline.trace(trace.fragments()))[0]:
                return []
            classified = pipeline.classify(trace.fragments())
        except Exception:
            return []  # It is rejected when it closes.
        return [] if self.unrecorded(number, trace.trace_id, classified) else list(map(_unmatched, classified.feedback))

    def _tops(self, number: int, trace_id: str) -> set[str]:
        return {run.span_id for run in self._matcher.partition(number).memory.runs_of(trace_id)}


def _unmatched(feedback: FeedbackRecord) -> FeedbackRecord:
    return {**feedback, "run_id": None, "labels": None, "outcome": None, "fired": None}
