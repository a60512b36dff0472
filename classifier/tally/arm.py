"""The counts of an arm (one side of a comparison). Baselines save them, so only add fields, with defaults."""

from typing import Literal

from msgspec import Struct, field

from classifier.model.rates import Adjusted, Count, Counts
from classifier.tally.behaviour import Behaviour
from classifier.tally.details import Details

Per = Literal["run", "conversation"]
"""What counts as one."""
Trials = tuple[tuple[str, Count], ...]
"""Each kind of trial of a task, with how often it came. A kind is a verdict's mark, then one mark a bucket."""


class BucketCounts(Counts, kw_only=True, omit_defaults=True):
    primary: Count = 0
    severity: str | None = None
    shadow: bool = False
    adjusted_with_passes: Adjusted | None = None
    """For a bucket that applies only where the judge said no, with passed runs counted as quiet."""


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
    adjusted: Adjusted | None = None
    """For the runs without a pass."""
    weighted_score: float | None = None
    weighted_unexplained_share: float | None = None

    def without_pass(self) -> Counts:
        """Counts runs without a pass. Never reaching a required judge is a failure; a broken judge is unavailable."""
        return Counts(
            failures=self.failed + self.not_reached,
            observed=self.passed + self.failed + self.not_reached,
            unavailable=self.unavailable,
            not_applicable={"no_judge_expected": self.not_expected} if self.not_expected else {},
            adjusted=self.adjusted,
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
    fingerprinted: list[str] | None = None
    """The buckets that the fingerprint covers, where they are not `marked`."""
    per: Per = "run"
    weighted_runs: float | None = None
    """How many runs these stand for. None when none was sampled."""
    conversations: Count | None = None
    """How many conversations the runs make up, a run in none counting as one. None when each run stands alone."""
    turns_share_tasks: bool = True
    """Whether all the turns of each conversation name one task, so that allowing for tasks allows for them."""
    behaviour: Behaviour | None = None
    details: Details | None = None
    """Names runs, so a baseline does not save it."""
