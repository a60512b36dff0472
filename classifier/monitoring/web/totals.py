"""The counts of some timelines over one period, as the figures that the page shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from classifier.model.rates import Counts
from classifier.monitoring.metrics.exposition import OUTCOMES
from classifier.monitoring.metrics.history import Timeline
from classifier.monitoring.metrics.keys import Key


@dataclass(frozen=True, slots=True)
class Share:
    """`part` of `whole` counted runs. `value` allows for sampling weights, so it can differ from their ratio."""

    part: int
    whole: int
    value: float | None

    @classmethod
    def of(cls, part: int, whole: int) -> "Share":
        return cls(part, whole, part / whole if whole > 0 else None)


class Totals:
    def __init__(self, timelines: Iterable[Timeline], start: float, end: float) -> None:
        self._counts: dict[Key, float] = defaultdict(float)
        for timeline in timelines:
            for key, count in timeline.between(start, end).items():
                self._counts[key] += count
        self._by_kind: dict[str, list[Key]] = defaultdict(list)
        for key in self._counts:
            self._by_kind[key[0]].append(key)
        self._outcomes = [("outcome", outcome) for outcome in OUTCOMES]
        self.runs = self._count(self._outcomes)
        self.sampled = "unsampled" in self._by_kind

    def outcome(self, name: str) -> Share:
        return self._share([("outcome", name)], self._outcomes)

    def rate(self, bucket: str) -> Share:
        return self._share([("fired", bucket)], [("measured", bucket, "observed", None)])

    def primaries(self) -> dict[str, Share]:
        return {key[1]: self._share([key], self._outcomes) for key in self._by_kind["primary"]}

    def fired(self) -> Counter[str]:
        return Counter({key[1]: self._count([key]) for key in self._by_kind["fired"]})

    def pass_rate(self) -> Share:
        """As in `report`: a run that never reached a required judge has not passed."""
        return self._share([("judge", "pass")], self._by_kind["judge"])

    def measurements(self) -> dict[str, Counts]:
        by_bucket: dict[str, Counts] = defaultdict(Counts)
        for key in self._by_kind["measured"]:
            by_bucket[key[1]].add(key[2], key[3] or "", self._count([key]))
        return by_bucket

    def tools(self) -> dict[str, tuple[int, Share]]:
        """Each tool's calls, and its failures among the calls whose outcome is known."""
        tools = {}
        for _, tool in self._by_kind["tool_calls"]:
            calls, failures, unknown = (self._count([(f"tool_{n}", tool)]) for n in ("calls", "failures", "unknown"))
            tools[tool] = calls, Share.of(failures, calls - unknown)
        return tools

    def evaluators(self) -> list[str]:
        return sorted({key[1] for key in self._by_kind["feedback"]})

    def feedback(self, evaluator: str | None = None, outcome: str | None = None, verdict: str | None = None) -> int:
        return self._count(
            key
            for key in self._by_kind["feedback"]
            if all(
                wanted in (None, value) for wanted, value in zip((evaluator, outcome, verdict), key[1:], strict=True)
            )
        )

    def failing_feedback(self, evaluator: str | None = None, outcome: str | None = None) -> Share:
        failed = self.feedback(evaluator, outcome, "fail")
        return Share.of(failed, failed + self.feedback(evaluator, outcome, "pass"))

    def failing_feedback_by_bucket(self) -> dict[str, tuple[Share, Share]]:
        """For each bucket, failing feedback on the runs where it fired, and on all other runs."""
        everything, shares = self.failing_feedback(), {}
        for bucket in sorted({key[1] for key in self._by_kind["bucket_feedback"]}):
            failed, passed = (self._count([("bucket_feedback", bucket, verdict)]) for verdict in ("fail", "pass"))
            others = Share.of(everything.part - failed, everything.whole - failed - passed)
            if failed + passed:
                shares[bucket] = Share.of(failed, failed + passed), others
        return shares

    def _count(self, keys: Iterable[Key]) -> int:
        return round(sum([self._counts.get(key, 0) for key in keys]))

    def _share(self, part: list[Key], whole: list[Key]) -> Share:
        def weighted(keys: list[Key]) -> float:
            return sum([self._counts.get(key, 0) + self._counts.get(("unsampled", key), 0) for key in keys])

        share = Share.of(self._count(part), self._count(whole))
        if self.sampled and share.whole and weighted(whole) > 0:
            return Share(share.part, share.whole, round(weighted(part) / weighted(whole), 9))
        return share
