"""The rows of the page's tables, each in the order in which someone on call needs them."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from classifier.model.bucket import Bucket
from classifier.model.rates import Counts
from classifier.model.reasons import REASONS, Reason
from classifier.model.record import SEVERITIES
from classifier.monitoring.web.periods import Periods, split
from classifier.tally.ledger import KeptRun
from classifier.tally.tally import Share, Totals
from classifier.tally.timeline import Origin, Timeline, totals

MAX_EXAMPLES_SHOWN = 12
RELEASE_LABELS = ("version", "cohort", "model")


@dataclass(frozen=True, slots=True)
class AgentRow:
    labels: dict[str, str]
    """Its agent, service and environment."""
    timelines: list[Timeline]
    periods: Periods
    last_run: float

    def shares(self, bucket: str | None) -> tuple[Share, Share]:
        """The bucket's recent and earlier rate, or with no bucket, the share of flagged runs."""
        recent, earlier = self.periods.recent, self.periods.earlier
        if bucket:
            return recent.rate(bucket), earlier.rate(bucket)
        return recent.outcome("flagged"), earlier.outcome("flagged")

    def rises(self, bucket: str | None) -> list[str]:
        return [name for name in self.periods.rises if bucket in (None, name)]


@dataclass(frozen=True, slots=True)
class BucketRow:
    bucket: Bucket
    recent: Share
    earlier: Share
    measured: Counts
    """In the recent period."""
    rising: bool


@dataclass(slots=True)
class ReasonRow:
    code: str
    reason: Reason
    runs_by_bucket: Counter[str] = field(default_factory=Counter)


def agent_rows(
    timelines: Sequence[Timeline], buckets: Mapping[str, Bucket], shown: str | None, now: float, boundary: float | None
) -> list[AgentRow]:
    """Every agent: those with a rise first, and then by recent rate."""
    by_agent: dict[tuple[str, ...], list[Timeline]] = defaultdict(list)
    for timeline in timelines:
        by_agent[timeline.origin[:3]].append(timeline)
    rows = [
        AgentRow(
            dict(zip(Origin._fields, agent, strict=False)),
            own,
            split(own, buckets, now, boundary),
            max(timeline.last_run for timeline in own),
        )
        for agent, own in sorted(by_agent.items())
    ]

    def order(row: AgentRow) -> tuple[float, ...]:
        rises = [(rank(buckets[name]), -row.periods.rises[name]) for name in row.rises(shown)]
        recent = row.shares(shown)[0]
        # The added runs keep 1 failure of 1 below 8 of 8.
        return *min(rises, default=(math.inf, 0)), -(recent.value or 0) * recent.whole / (recent.whole + 2)

    return sorted(rows, key=order)


def rank(bucket: Bucket) -> int:
    return len(SEVERITIES) if bucket.shadow else SEVERITIES.index(bucket.severity)


def bucket_rows(buckets: Mapping[str, Bucket], periods: Periods) -> list[BucketRow]:
    """Rising buckets, then those that fired lately by severity and rate, then the least covered."""
    measured = periods.recent.measurements
    rows = [
        BucketRow(bucket, periods.recent.rate(name), periods.earlier.rate(name), measured[name], name in periods.rises)
        for name, bucket in buckets.items()
    ]

    def order(row: BucketRow) -> tuple[float, ...]:
        if row.recent.part:
            return not row.rising, rank(row.bucket), -(row.recent.value or 0)
        return 2, not row.earlier.part, row.measured.coverage or 0

    return sorted(rows, key=order)


def reason_rows(rows: Sequence[BucketRow]) -> list[ReasonRow]:
    """Why recent measurements were unavailable, commonest first."""
    found: dict[str, ReasonRow] = {}
    for row in rows:
        for code, runs in row.measured.unavailable.items():
            reason = REASONS.get(code, Reason("A reason that your rubric gives"))
            found.setdefault(code, ReasonRow(code, reason)).runs_by_bucket[row.bucket.id] += runs
    return sorted(found.values(), key=lambda row: -row.runs_by_bucket.total())


def release_rows(timelines: Sequence[Timeline], label: str, boundary: float) -> list[tuple[str, Totals, Totals]]:
    """Each value of the label with its recent and earlier totals, newest first. A single value gives no rows."""
    by_value: dict[str, list[Timeline]] = defaultdict(list)
    for timeline in sorted(timelines, key=lambda timeline: (-timeline.times[0], timeline.origin)):
        by_value[getattr(timeline.origin, label)].append(timeline)
    rows = [(value, totals(own, boundary, math.inf), totals(own, 0, boundary)) for value, own in by_value.items()]
    return sorted(rows, key=lambda row: not row[1].runs) if len(rows) > 1 else []


def examples(agents: Sequence[AgentRow], bucket: str, since: float) -> list[tuple[Origin, KeptRun]]:
    """Each agent's latest example, then each one's second, and so on, so that a busy agent hides no other's."""
    by_agent = [
        sorted(
            (
                (timeline.origin, example)
                for timeline in agent.timelines
                for example in reversed(timeline.examples.get(bucket, ()))
                if (example.run.ended or 0) >= since
            ),
            key=lambda pair: -(pair[1].run.ended or 0),
        )
        for agent in agents
    ]
    return [pair for pair in chain(*zip_longest(*by_agent)) if pair][:MAX_EXAMPLES_SHOWN]
