"""Whether some runs fail more than the others, and when a rate changed.

The test is one-sided, and is added up over periods (Mantel and Haenszel). The statistic is the weight of those runs'
failures, less what each period's own rate would give them. Its tail is that of a Poisson count with the same variance
and skew, because the normal tail makes too much of a rare value's few failures.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from classifier.stats.proportions import ALPHA, log_likelihood, upper_tail


@dataclass(slots=True)
class Sums:
    """Some runs' weights. Each tuple holds the sums of their first, second and third powers."""

    runs: int = 0
    failures: int = 0
    failed: tuple[float, float, float] = (0.0, 0.0, 0.0)
    quiet: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @classmethod
    def of(cls, failures: float, runs: float) -> "Sums":
        """Runs of weight 1."""
        quiet = runs - failures
        return cls(round(runs), round(failures), (failures, failures, failures), (quiet, quiet, quiet))

    def add(self, fired: bool, weight: float, times: int = 1) -> None:
        first, second, third = self.failed if fired else self.quiet
        powers = first + times * weight, second + times * weight**2, third + times * weight**3
        self.runs += times
        if fired:
            self.failures, self.failed = self.failures + times, powers
        else:
            self.quiet = powers

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        (a, b, c), (d, e, f) = other.failed, other.quiet
        failed = self.failed[0] + sign * a, self.failed[1] + sign * b, self.failed[2] + sign * c
        quiet = self.quiet[0] + sign * d, self.quiet[1] + sign * e, self.quiet[2] + sign * f
        return Sums(self.runs + sign * other.runs, self.failures + sign * other.failures, failed, quiet)

    @property
    def weight(self) -> float:
        return self.failed[0] + self.quiet[0]

    @property
    def rate(self) -> float:
        return min(1.0, max(0.0, self.failed[0] / self.weight)) if self.runs and self.weight > 0 else 0.0

    def scatter(self, rate: float, power: int = 2) -> float:
        return self.failed[power - 1] * (1 - rate) ** power + self.quiet[power - 1] * (-rate) ** power


@dataclass(slots=True)
class Score:
    excess: float = 0.0
    variance: float = 0.0
    sampled_variance: float = 0.0
    """From the runs' own weights. It guards against a value whose runs are sampled more thinly than the others'."""
    skew: float = 0.0
    compared_weight: float = 0.0
    """The weight of the value's runs in periods that hold other runs too. The next two are their failures, and
    what they would have been at those other runs' rate."""
    compared_failures: float = 0.0
    expected_failures: float = 0.0

    def add_period(self, own: Sums, every: Sums) -> None:
        if not 0 < own.runs < every.runs:
            return
        share, rate, others = own.weight / every.weight, every.rate, every.plus(own, -1)
        self.excess += own.failed[0] - rate * own.weight
        self.variance += share * (1 - share) * every.scatter(rate) * every.runs / (every.runs - 1)
        self.skew += max(0.0, share * (1 - share) * (1 - 2 * share) * every.scatter(rate, 3))
        if every.weight != every.runs:
            self.sampled_variance += (1 - share) ** 2 * own.scatter(rate) + share**2 * others.scatter(rate)
        self.compared_weight += own.weight
        self.compared_failures += own.failed[0]
        self.expected_failures += others.rate * own.weight

    def z(self, design_effect: float = 1.0) -> float:
        """How far the excess is beyond chance, as a normal deviate. 0 where there is none."""
        variance = max(self.variance, self.sampled_variance) * design_effect
        excess = self.excess - design_effect / 2  # counts are whole
        if variance < 1e-12 or excess <= 0:
            return 0.0
        step = self.skew / self.variance * design_effect if self.variance > 0 else 0.0
        if step * excess / variance < 1e-4:
            return excess / math.sqrt(variance)
        mean = variance / step**2
        count = mean + excess / step
        return math.sqrt(max(0.0, 2 * (count * math.log(count / mean) - count + mean)))

    def p_value(self, design_effect: float = 1.0) -> float:
        z = self.z(design_effect)
        return upper_tail(z) if z else 1.0


def compared(own: Sums, every: Sums) -> Score:
    """The score with all the runs taken as one period."""
    score = Score()
    score.add_period(own, every)
    return score


@dataclass(frozen=True, slots=True)
class Step:
    """A time at which a rate changed."""

    time: float
    before: Sums
    after: Sums
    p_corrected: float


StepFinder = Callable[[bool, float, float], Step | None]
"""Finds a rise, or else a fall, among the runs from one time up to another."""
_Cut = tuple[float, float, float, Sums | None]
"""A time, the weights of the failed and the quiet runs before it, and their sums unless each run weighs 1."""


def find_episode(find_step: StepFinder) -> tuple[Step | None, Step | None]:
    """The rise, and the fall after it. A short episode early in the range shows only once its end is known."""
    rise = find_step(True, -math.inf, math.inf)
    fall = find_step(False, rise.time if rise else -math.inf, math.inf)
    return (fall and find_step(True, -math.inf, fall.time)) or rise, fall


def steps_in_runs(runs: Callable[[], Iterable[tuple[float, bool, float]]], design_effect: float) -> StepFinder:
    """`runs` gives each run's time, whether it failed and its weight, in order of time, whenever it is called.

    A rise is dated by its first failure, and a fall by its first quiet run.
    """

    def find_step(rising: bool, since: float, until: float) -> Step | None:
        def cuts() -> Iterator[_Cut]:
            before, earlier, is_open, last_time, was_fired = Sums(), Sums(), False, None, not rising
            for time, fired, weight in (run for run in runs() if since <= run[0] < until):
                if time != last_time:  # runs of one instant cannot be divided
                    earlier, last_time, is_open = before.plus(Sums()), time, before.runs > 0
                if is_open and fired == rising and was_fired != rising:
                    is_open = False
                    yield time, earlier.failed[0], earlier.quiet[0], earlier
                before.add(fired, weight)
                was_fired = fired

        every = Sums()
        for time, fired, weight in runs():
            if since <= time < until:
                every.add(fired, weight)
        return _best_step(cuts(), every, rising, design_effect)

    return find_step


def steps_in_counts(times: Sequence[float], failures: Sequence[float], observed: Sequence[float]) -> StepFinder:
    """From running totals: the failures and the observed runs before each time. The first and last bound the range.

    It gives the likeliest step, untested.
    """

    def find_step(rising: bool, since: float, until: float) -> Step | None:
        first, last = bisect_left(times, since), bisect_right(times, until) - 1
        if last - first < 2 or failures[first] == failures[last]:
            return None
        failed, runs = failures[first], observed[first]
        # A cut comes where runs do, so that a quiet spell before them is not taken for the start.
        rows = zip(times[first:last], failures[first:last], observed[first:last], observed[first + 1 :], strict=False)
        cuts = [(time, f - failed, n - runs - f + failed, None) for time, f, n, later in rows if runs < n < later]
        return _best_step(cuts, Sums.of(failures[last] - failed, observed[last] - runs), rising, None)

    return find_step


def _best_step(cuts: Iterable[_Cut], every: Sums, rising: bool, design_effect: float | None) -> Step | None:
    """The cut that best divides the runs into a lower rate and a higher one, unless chance explains it.

    The test is corrected for the number of cuts that were tried. With no design effect there is no test.
    """
    best, best_fit, tried, all_failed, all_quiet = None, -math.inf, 0, every.failed[0], every.quiet[0]
    for cut in cuts:
        tried += 1
        _, failed, quiet, _ = cut
        if (all_failed * quiet > failed * all_quiet) == rising:
            fit = log_likelihood(failed, quiet) + log_likelihood(all_failed - failed, all_quiet - quiet)
            if fit > best_fit:
                best, best_fit = cut, fit
    if best is None:
        return None
    time, before = best[0], best[3] or Sums.of(best[1], best[1] + best[2])
    after = every.plus(before, -1)
    if design_effect is None:
        return Step(time, before, after, 1.0)
    p_corrected = 2 * tried * compared(after if rising else before, every).p_value(design_effect)
    return Step(time, before, after, p_corrected) if p_corrected < ALPHA else None
