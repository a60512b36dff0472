"""Whether some runs fail more than the others, and when a rate changed.

The test is one-sided, and is added up over periods (Mantel and Haenszel). The statistic is the weight of those runs'
failures, less what each period's own rate would give them. Its tail is that of a Poisson count with the same variance
and skew, because the normal tail makes too much of a rare value's few failures.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from classifier.stats.proportions import ALPHA, log_likelihood, upper_tail


@dataclass(slots=True)
class Sums:
    """Some runs' weights. Each tuple holds the sums of their first, second and third powers."""

    runs: int = 0
    failures: int = 0
    failed: tuple[float, float, float] = (0.0, 0.0, 0.0)
    quiet: tuple[float, float, float] = (0.0, 0.0, 0.0)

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


def compared_counts(failures: float, runs: float, other_failures: float, other_runs: float) -> Score:
    """The same for some runs against some others, all of weight 1."""

    def sums(failed: float, total: float) -> Sums:
        quiet = total - failed
        return Sums(round(total), round(failed), (failed, failed, failed), (quiet, quiet, quiet))

    return compared(sums(failures, runs), sums(failures + other_failures, runs + other_runs))


@dataclass(frozen=True, slots=True)
class Step:
    """A time at which a rate changed."""

    time: float
    before: Sums
    after: Sums
    p_corrected: float


StepFinder = Callable[[bool, float, float], Step | None]
"""Finds a rise, or else a fall, among the runs from one time up to another."""
_Run = tuple[float, bool, float]
"""Its time, whether it failed, and its weight."""


def find_episode(find_step: StepFinder) -> tuple[Step | None, Step | None]:
    """The rise, and the fall after it. A short episode early in the range shows only once its end is known."""
    rise = find_step(True, -math.inf, math.inf)
    fall = find_step(False, rise.time if rise else -math.inf, math.inf)
    return (fall and find_step(True, -math.inf, fall.time)) or rise, fall


def steps_in_runs(runs: Callable[[], Iterable[_Run]], design_effect: float) -> StepFinder:
    """Finds the cut that best divides the runs into a lower rate and a higher one, unless chance explains it.

    `runs` gives them in order of time, whenever it is called. The test is corrected for the number of cuts tried.
    """

    def find_step(rising: bool, since: float, until: float) -> Step | None:
        every = Sums()
        for time, fired, weight in runs():
            if since <= time < until:
                every.add(fired, weight)
        best, best_fit, tried, all_failed, all_quiet = None, -math.inf, 0, every.failed[0], every.quiet[0]
        for time, before in _cuts((run for run in runs() if since <= run[0] < until), rising):
            tried += 1
            failed, quiet = before.failed[0], before.quiet[0]
            if (all_failed * quiet > failed * all_quiet) == rising:
                fit = log_likelihood(failed, quiet) + log_likelihood(all_failed - failed, all_quiet - quiet)
                if fit > best_fit:
                    best, best_fit = (time, before), fit
        if best is None:
            return None
        after = every.plus(best[1], -1)
        p_corrected = 2 * tried * compared(after if rising else best[1], every).p_value(design_effect)
        return Step(*best, after, p_corrected) if p_corrected < ALPHA else None

    return find_step


def _cuts(runs: Iterable[_Run], rising: bool) -> Iterator[tuple[float, Sums]]:
    """Each time at which a step may be, with the runs before it. A rise is dated by its first failure, and a fall by
    its first quiet run."""
    before, earlier, is_open, last_time, was_fired = Sums(), Sums(), False, None, not rising
    for time, fired, weight in runs:
        if time != last_time:  # runs of one instant cannot be divided
            earlier, last_time, is_open = before.plus(Sums()), time, before.runs > 0
        if is_open and fired == rising and was_fired != rising:
            is_open = False
            yield time, earlier
        before.add(fired, weight)
        was_fired = fired
