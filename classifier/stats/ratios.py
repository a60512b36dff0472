"""A weighted ratio, such as a rate or a mean, and how sure it is when runs come in groups that are alike.

A unit is a conversation, or a run that is in none. Each gives a weighted numerator and denominator. The variance is
taken from how the units scatter round the ratio, as in survey sampling, so only a few sums are kept.
"""

from dataclasses import dataclass

from classifier.stats.proportions import ALPHA, critical_value

_UNSEEN_FAILURES = 2
"""Failures among thinly sampled runs may be absent from the sample by luck. The variance allows for this many."""


@dataclass(slots=True)
class RatioSums:
    units: int = 0
    top: float = 0.0
    bottom: float = 0.0
    top_squares: float = 0.0
    products: float = 0.0
    bottom_squares: float = 0.0

    def add(self, top: float, bottom: float, times: int = 1) -> None:
        self.units += times
        self.top += top * times
        self.bottom += bottom * times
        self.top_squares += top * top * times
        self.products += top * bottom * times
        self.bottom_squares += bottom * bottom * times

    @property
    def ratio(self) -> float:
        return self.top / self.bottom

    @property
    def variance(self) -> float:
        scatter = self.top_squares - 2 * self.ratio * self.products + self.ratio**2 * self.bottom_squares
        return max(0.0, scatter) / self.bottom**2 * self.units / max(1, self.units - 1)


@dataclass(slots=True)
class RateSums(RatioSums):
    """A ratio of failures to observed runs."""

    runs: int = 0
    weight_squares: float = 0.0
    failing_units: int = 0
    quiet_units: int = 0

    def add_unit(self, observed: list[tuple[bool, float, int]], times: int = 1) -> None:
        """`observed` holds whether runs failed, their weight, and how many of the unit's runs were like that."""
        top = sum(weight * runs for failed, weight, runs in observed if failed)
        self.add(top, sum(weight * runs for _, weight, runs in observed), times)
        self.runs += times * sum(runs for _, _, runs in observed)
        self.weight_squares += times * sum(weight * weight * runs for _, weight, runs in observed)
        self.failing_units += times * (top > 0)
        self.quiet_units += times * any(not failed for failed, _, _ in observed)

    def effective_runs(self) -> float:
        """How many independent, unsampled runs would give a rate that is as sure (Korn and Graubard)."""
        spread, variance = self.ratio * (1 - self.ratio), self.variance
        independent = self.bottom**2 / self.weight_squares  # Kish's figure, from the weights alone
        if independent < self.runs - 1e-6:
            typical_weight = self.weight_squares / self.bottom
            independent = max(independent, spread / (variance + _UNSEEN_FAILURES * (typical_weight / self.bottom) ** 2))
        measured = min(independent, spread / variance) if spread > 0 and variance > 0 else independent
        if self.units == self.runs:
            return max(1.0, measured)
        # Few failures say little of how turns agree, so lean towards their always agreeing.
        events, if_turns_agree = min(self.failing_units, self.quiet_units), self.bottom**2 / self.bottom_squares
        effective = (events + 1) / (events / measured + 1 / if_turns_agree)
        few_units = (critical_value(ALPHA / 2) / critical_value(ALPHA / 2, max(1, self.units - 1))) ** 2
        return max(1.0, effective * few_units)
