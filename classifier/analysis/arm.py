"""An arm: a set of runs, counted. A saved baseline is this as JSON, so fields are only ever added, with defaults."""

from typing import Annotated

from msgspec import Meta, Struct, field

from classifier.analysis.entries import Verdict

Count = Annotated[int, Meta(ge=0, le=10**12)]

FIRED, CLEAR, UNOBSERVED = "1", "0", "-"
VERDICT_MARKS: dict[Verdict, str] = {
    "passed": "P",
    "failed": "F",
    "not_reached": "N",
    "unavailable": "U",
    "not_expected": "-",
}
Trials = tuple[tuple[str, Count], ...]
"""Each kind of trial of a task, with how often it came. A kind is a verdict's mark, then one mark a bucket."""


class Counts(Struct, kw_only=True, omit_defaults=True):
    """One measure over an arm's runs. The dictionaries count runs by reason."""

    failures: Count = 0
    observed: Count = 0
    unavailable: dict[str, Count] = field(default_factory=dict)
    not_applicable: dict[str, Count] = field(default_factory=dict)

    @property
    def hidden(self) -> int:
        return sum(self.unavailable.values())

    @property
    def rate(self) -> float | None:
        return self.failures / self.observed if self.observed else None

    @property
    def coverage(self) -> float | None:
        return self.observed / (self.observed + self.hidden) if self.observed + self.hidden else None


class BucketCounts(Counts, kw_only=True, omit_defaults=True):
    primary: Count = 0
    severity: str | None = None
    shadow: bool = False
    examples: list[str] = field(default_factory=list)


class JudgeCounts(Struct):
    passed: Count = 0
    failed: Count = 0
    not_reached: Count = 0
    not_expected: Count = 0
    unavailable: dict[str, Count] = field(default_factory=dict)
    scored: Count = 0
    score_sum: float = 0.0
    unexplained: Count = 0
    unexplained_with_blind_spots: Count = 0

    def without_pass(self) -> Counts:
        """A required judge that was never reached is the agent's failure. A broken one is nobody's."""
        return Counts(
            failures=self.failed + self.not_reached,
            observed=self.passed + self.failed + self.not_reached,
            unavailable=self.unavailable,
            not_applicable={"no_judge_expected": self.not_expected} if self.not_expected else {},
        )


class Task(Struct, array_like=True, gc=False):
    trials: Trials
    scored: Count = 0
    score_sum: float = 0.0


class Arm(Struct):
    runs: Count = 0
    incomplete: Count = 0
    outcomes: dict[str, Count] = field(default_factory=dict)
    rubrics: dict[str, Count] = field(default_factory=dict)
    judge: JudgeCounts = field(default_factory=JudgeCounts)
    buckets: dict[str, BucketCounts] = field(default_factory=dict)
    marked: list[str] = field(default_factory=list)
    """The bucket that each mark of a trial stands for."""
    tasks: dict[str, Task] = field(default_factory=dict)
    fingerprint: str | None = None
    """Equal for arms that hold the same runs with the same results."""
