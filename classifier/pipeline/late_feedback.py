"""Between the assembler and the matcher: what a trace's feedback is, and which of its runs are only part of that.

Late feedback has no root, or names a span that will not come again, so its trace would wait `idle_seconds`. Each trace
that is still open when it has been quiet for its grace is therefore looked at.
"""

from collections.abc import Iterator

from classifier.assemble import Closed, Partition
from classifier.assemble.open_trace import OpenTrace
from classifier.model.feedback import FeedbackRecord, response_trace_id
from classifier.model.record import Record
from classifier.pipeline import Classified, Pipeline
from classifier.pipeline.matching import Matcher
from classifier.pipeline.triage import may_hold_feedback


class LateFeedback:
    def __init__(self, pipeline: Pipeline, matcher: Matcher) -> None:
        self._pipeline, self._matcher = pipeline, matcher

    def due(self, partition: Partition) -> Iterator[Closed | tuple[list[FeedbackRecord], float]]:
        """Take the feedback of quiet traces that hold nothing else. It is safe to stop part of the way through.

        Gives each such trace closed, or else its settled feedback with the time at which its grace ended.
        """
        for trace in partition.quiet():
            # One that is held as read is too long to be only feedback.
            if trace.reader or not any(map(may_hold_feedback, trace.fragments())):
                continue
            tops, time = self._tops(partition.number, trace.trace_id), trace.grace_ends
            if not (feedback := self._only_feedback(trace, tops)):
                continue
            if tops and all(one["trace_id"] == trace.trace_id and one["span_id"] in (None, *tops) for one in feedback):
                yield partition.close(trace, "grace", time)
            else:
                # It may be the beginning of a run, whose record needs it. So the trace stays open.
                trace.only_feedback = True
                if settled := self._matcher.offer(partition.number, feedback, time):
                    yield settled, time

    def match(self, closed: Closed, records: list[Record], feedback: list[FeedbackRecord]) -> list[FeedbackRecord]:
        """The feedback that is settled by a closed trace: its own, and what waited for its new records."""
        matcher, number, time = self._matcher, closed.partition, closed.closed_at
        if feedback:
            written = {record["id"] for record in records}
            offered = [one if one["run_id"] in written else _unmatched(one) for one in feedback]
            feedback = matcher.offer(number, offered, time)
        responses = [response_trace_id(named) for record in records if (named := record.get("response_id"))]
        return feedback + matcher.wake(number, [closed.trace_id, *responses], time)

    def _only_feedback(self, trace: OpenTrace, tops: set[str]) -> list[FeedbackRecord]:
        """Nothing if the trace also has a run of its own."""
        pipeline = self._pipeline
        try:
            if not tops and pipeline.runs(pipeline.trace(trace.fragments()))[0]:
                return []
            classified = pipeline.classify(trace.fragments())
        except Exception:
            return []  # It is rejected when it closes.
        return [] if unrecorded(classified, tops) else list(map(_unmatched, classified.feedback))

    def _tops(self, number: int, trace_id: str) -> set[str]:
        return {run.span_id for run in self._matcher.partition(number).memory.runs_of(trace_id)}


def unrecorded(classified: Classified, tops: set[str]) -> list[Record]:
    """The records, without what only came with feedback on `tops`: a top span sent again, or a judge's model calls."""
    is_late = any(one["span_id"] in tops for one in classified.feedback)
    return [each for each in classified.records if each["span_id"] not in tops and (each["complete"] or not is_late)]


def _unmatched(feedback: FeedbackRecord) -> FeedbackRecord:
    return {**feedback, "run_id": None, "labels": None, "outcome": None, "fired": None}
