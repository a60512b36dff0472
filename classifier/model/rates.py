"""Rate and coverage, defined once so that the page, the reports and the commands agree."""

from typing import Annotated

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0, le=10**12)]


class Counts(Struct, kw_only=True, omit_defaults=True):
    """One measure over some runs. The dictionaries count runs by reason. Saved baselines hold these fields."""

    failures: Count = 0
    observed: Count = 0
    unavailable: dict[str, Count] = field(default_factory=dict)
    not_applicable: dict[str, Count] = field(default_factory=dict)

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
        return self.failures / self.observed if self.observed else None

    @property
    def coverage(self) -> float | None:
        return self.observed / self.applicable if self.applicable else None
