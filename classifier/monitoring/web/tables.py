"""The page's tables, added up from a snapshot of the counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from classifier.model.bucket import Bucket
from classifier.model.rates import Counts
from classifier.model.record import SEVERITIES
from classifier.monitoring.metrics.counts import LabelSet, LabelSetCounts

MAX_AGENTS = 25
MAX_COHORTS = 6


class Total:
    """The counts of several label sets, added together."""

    def __init__(self, sets: Iterable[LabelSetCounts]) -> None:
        self.outcomes: Counter[str] = Counter()
        self.primaries: Counter[str] = Counter()
        self.verdicts: Counter[bool] = Counter()
        self.buckets: dict[str, Counts] = defaultdict(Counts)
        for counts in sets:
            self.outcomes.update(counts.outcomes)
            self.primaries.update(counts.primaries)
            self.verdicts.update(counts.verdicts)
            for bucket, failures in counts.failures.items():
                self.buckets[bucket].failures += failures
            for (bucket, status, reason), count in counts.measurements.items():
                self.buckets[bucket].add(status, reason or "", count)

    @property
    def runs(self) -> int:
        return self.outcomes.total()

    @property
    def reasons(self) -> Counter[str]:
        return sum((Counter(measured.unavailable) for measured in self.buckets.values()), Counter())

    @property
    def coverage(self) -> float | None:
        observed = sum(measured.observed for measured in self.buckets.values())
        return Counts(observed=observed, unavailable=self.reasons).coverage


@dataclass(frozen=True, slots=True)
class AgentRow:
    environment: str
    service_name: str
    name: str
    total: Total
    cohorts: dict[str, Total]
    """The busiest few, by cohort, and by model and version where those are labels."""


def worst_first(buckets: Sequence[Bucket], total: Total) -> list[Bucket]:
    """The buckets that applied to any run: those that fired, by severity and count, then the least covered."""

    def order(bucket: Bucket) -> tuple[float, ...]:
        measured = total.buckets[bucket.id]
        if measured.failures:
            return (0, bucket.shadow, SEVERITIES.index(bucket.severity), -measured.failures)
        return (1, measured.coverage or 0)

    return sorted((bucket for bucket in buckets if total.buckets[bucket.id].applicable), key=order)


def busiest_agents(sets: Mapping[LabelSet, LabelSetCounts]) -> tuple[list[AgentRow], int]:
    """The agents to show, and how many more there are."""

    def runs(counts: LabelSetCounts) -> int:
        return sum(counts.outcomes.values())

    by_agent: dict[LabelSet, dict[LabelSet, LabelSetCounts]] = defaultdict(dict)
    for labels, counts in sets.items():
        by_agent[labels[:3]][labels[3:]] = counts
    agents = []
    for key in sorted(by_agent, key=lambda key: -sum(map(runs, by_agent[key].values())))[:MAX_AGENTS]:
        arms = by_agent[key]
        busiest = sorted(arms, key=lambda arm: -runs(arms[arm]))[:MAX_COHORTS]
        cohorts = {" · ".join(filter(None, arm)) or "no cohort": Total([arms[arm]]) for arm in sorted(busiest)}
        agents.append(AgentRow(key[0], key[1], key[2], Total(arms.values()), cohorts))
    return agents, len(by_agent) - len(agents)
