"""What a stretch of input adds to the metrics, kept until its results are safely written."""

from collections import Counter
from dataclasses import dataclass, field

from classifier.model.feedback import FeedbackRecord
from classifier.model.reasons import SkippedTraces
from classifier.model.record import Record
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.metrics.examples import outline
from classifier.pipeline.stream import FEEDBACK_ONLY, TraceResult
from classifier.tally.ledger import Step


@dataclass(slots=True)
class PendingCounts:
    records: list[tuple[Record, bytes]] = field(default_factory=list)
    """Each with its JSON, which is what is counted."""
    outlines: dict[str, list[Step]] = field(default_factory=dict)
    """By record id. Any run may become an example, since failing feedback can follow."""
    feedback: list[FeedbackRecord] = field(default_factory=list)
    messages: int = 0
    unkeyed_messages: int = 0
    lost_messages: int = 0
    late_spans: int = 0
    outwaited: set[str] = field(default_factory=set)
    """The settings that made those spans late."""
    unmeasured: list[Record] = field(default_factory=list)
    duplicate_spans: int = 0
    closed: Counter[str] = field(default_factory=Counter)
    skipped: SkippedTraces = field(default_factory=SkippedTraces)
    dead_letters: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: TraceResult) -> None:
        """Everything but a rejection, which the caller counts in `dead_letters` as it disposes of it."""
        self.feedback += outcome.feedback
        if outcome.closed.reason == FEEDBACK_ONLY:
            return
        self.records += zip(outcome.records, outcome.encoded, strict=True)
        for record in outcome.records:
            if run := outcome.runs.get(record["span_id"]):
                self.outlines[record["id"]] = outline(run, record)
        if outcome.late_spans:
            self.late_spans += outcome.late_spans
            self.outwaited.add(outcome.outwaited)
            self.unmeasured += outcome.unmeasured
        self.duplicate_spans += outcome.duplicate_spans
        self.closed[outcome.closed.reason] += 1
        if outcome.skipped:
            self.skipped.add(outcome.skipped, outcome.scopes)

    def count_into(self, metrics: Metrics) -> None:
        metrics.count_records([encoded for _, encoded in self.records], self.outlines)
        metrics.count_feedback(self.feedback)
        for record in self.unmeasured:
            metrics.count_unmeasured(record)
        for (reason, scope), traces in self.skipped.by_scope.items():
            metrics.count_skipped_agent_traces(reason, scope, traces)
        metrics.messages.inc(self.messages)
        metrics.unkeyed_messages.inc(self.unkeyed_messages)
        metrics.lost_messages.inc(self.lost_messages)
        metrics.late_spans.inc(self.late_spans)
        metrics.duplicate_spans.inc(self.duplicate_spans)
        for counter, counts in (
            (metrics.traces_closed, self.closed),
            (metrics.skipped_traces, self.skipped.by_reason),
            (metrics.dead_letters, self.dead_letters),
        ):
            for reason, count in counts.items():
                counter.labels(reason).inc(count)
