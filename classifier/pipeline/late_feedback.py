"""Between the assembler and the matcher: what a trace's feedback is, and which of its runs are only part of that."""

from collections.abc import Iterator

from classifier.assemble import Assembler, Closed
from classifier.assemble.open_trace import OpenTrace
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record
from classifier.pipeline import Classified, Pipeline
from classifier.pipeline.matching import Matcher, Sources
from classifier.pipeline.quiet import QuietTraces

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
