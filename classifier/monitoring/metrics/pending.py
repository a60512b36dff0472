"""What a stretch of input adds to the metrics, kept until its results are safely written."""

from collections import Counter
from dataclasses import dataclass, field

from classifier.model.record import Record
from classifier.monitoring.metrics import Metrics
from classifier.pipeline.stream import TraceResult


@dataclass(slots=True)
class PendingCounts:
    records: list[Record] = field(default_factory=list)
    messages: int = 0
    unkeyed_messages: int = 0
    lost_messages: int = 0
    late_spans: int = 0
    duplicate_spans: int = 0
    closed: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    dead_letters: Counter[str] = field(default_factory=Counter)

    def add(self, outcome: TraceResult) -> None:
        """Everything but a rejection, which the caller counts in `dead_letters` as it disposes of it."""
        self.records += outcome.records
        self.late_spans += outcome.late_spans
        self.duplicate_spans += outcome.duplicate_spans
        self.closed[outcome.closed.reason] += 1
        if outcome.skipped:
            self.skipped[outcome.skipped] += 1

    def count_into(self, metrics: Metrics) -> None:
        metrics.count_records(self.records)
        metrics.messages.inc(self.messages)
        metrics.unkeyed_messages.inc(self.unkeyed_messages)
        metrics.lost_messages.inc(self.lost_messages)
        metrics.late_spans.inc(self.late_spans)
        metrics.duplicate_spans.inc(self.duplicate_spans)
        for counter, counts in (
            (metrics.traces_closed, self.closed),
            (metrics.skipped_traces, self.skipped),
            (metrics.dead_letters, self.dead_letters),
        ):
            for reason, count in counts.items():
                counter.labels(reason).inc(count)
