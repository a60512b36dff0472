"""Rate and coverage, defined once so that the page, the reports and the commands agree."""

from typing import Annotated

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0, le=10**12)]
Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(gt=0, le=1e30)]


class Adjusted(Struct):
    """What plain counts leave out when runs were sampled, or are turns of one conversation."""

    rate: Share
    """With each run counted by its sampling weight."""
    effective_runs: Weight
    """How many independent, unsampled runs would give a rate that is as sure."""
    units: Count
    """The conversations, and the runs in none, that were observed."""
    hidden_weight: Weight = 1.0
    """The mean weight of an unavailable run, over that of an observed one."""


class Counts(Struct, kw_only=True, omit_defaults=True):
    """One measure over some runs. The dictionaries count runs by reason. Saved baselines hold these fields."""

    failures: Count = 0
    observed: Count = 0
    unavailable: dict[str, Count] = field(default_factory=dict)
    not_applicable: dict[str, Count] = field(default_factory=dict)
    adjusted: Adjusted | None = None

    def add(self, status: str, reason: str, runs: int) -> None:
        if status == "observed":
            self.observed += runs
        else:
            by_reason = self.unavailable if status == "unavailable" else self.not_applicable
            by_reason[reason] = by_reason.get(reason, 0) + runs

    @property
    def hidden(self) -> int:
        return sum(self.unavailable.values())

    @property
    def applicable(self) -> int:
        return self.observed + self.hidden

    @property
    def rate(self) -> float | None:
        """Failures over observed runs. None with nothing observed, because 0 would claim health."""
        if self.adjusted:
            return self.adjusted.rate
        return self.failures / self.observed if self.observed else None

    @property
    def effective_runs(self) -> float:
        return self.adjusted.effective_runs if self.adjusted else self.observed

    @property
    def coverage(self) -> float | None:
        hidden = self.hidden * (self.adjusted.hidden_weight if self.adjusted else 1)
        return self.observed / (self.observed + hidden) if self.applicable else None
