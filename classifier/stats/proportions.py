"""Intervals and tests for proportions. Counts may be fractional, because trials.py scales them by a design effect.

Two arms make a table: TwoSamples for independent runs, Pairs for runs matched by task. A table gives the variance that
its estimate would have if the true change were any given value. Difference bisects for the values that lie within z
standard errors, which is the interval. Its p-value is the larger of the exact test's and the score test's.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

Interval = tuple[float, float]
ALPHA = 0.05
SMALL_SAMPLE = 30
"""Fewer runs, or tasks, than this are called too few."""
_NORMAL_ABOVE = 400
"""Degrees of freedom from which Student's t is taken as normal."""


def upper_tail(z: float, freedom: int | None = None) -> float:
    """P(Z > z), for the normal distribution or for Student's t with whole degrees of freedom."""
    if freedom is None or freedom > _NORMAL_ABOVE:
        return math.erfc(z / math.sqrt(2)) / 2
    angle = math.atan(z / math.sqrt(freedom))
    odd = freedom % 2
    series, term = 0.0, math.cos(angle) if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    central = (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
    return max(0.0, (1 - central) / 2)


@cache
def critical_value(tail: float, freedom: int | None = None) -> float:
    """The z that leaves `tail` above it."""
    if freedom is None or freedom > _NORMAL_ABOVE:
        return NormalDist().inv_cdf(1 - tail)
    return _edge(lambda z: upper_tail(z, freedom) >= tail, 0, 1e6)


def log_likelihood(failed: float, quiet: float) -> float:
    """Of these counts, at their own rate."""
    if failed <= 1e-9 or quiet <= 1e-9:
        return 0.0
    return failed * math.log(failed / (failed + quiet)) + quiet * math.log(quiet / (failed + quiet))


def wilson(failures: float, runs: float, tail: float = ALPHA / 2) -> tuple[float, float]:
    """Wilson's score interval, leaving `tail` on each side."""
    z = critical_value(tail)
    centre = (failures + z * z / 2) / (runs + z * z)
    half = z * math.sqrt(failures * (runs - failures) / runs + z * z / 4) / (runs + z * z)
    return 0.0 if failures == 0 else centre - half, 1.0 if failures == runs else centre + half


@dataclass(frozen=True, slots=True)
class TwoSamples:
    """Failures in two independent samples."""

    before: float
    before_runs: float
    after: float
    after_runs: float

    @property
    def change(self) -> float:
        return self.after / self.after_runs - self.before / self.before_runs

    def variance_if(self, change: float) -> float:
        """The estimate's variance at the likeliest rates that differ by `change` (Farrington and Manning)."""
        # The baseline's likeliest rate is the middle root of x**3 + a * x**2 + b * x + c.
        runs, failures = self.before_runs + self.after_runs, self.before + self.after
        a = ((runs + self.before_runs) * change - runs - failures) / runs
        b = ((self.before_runs * change - runs - 2 * self.before) * change + failures) / runs
        c = self.before * change * (1 - change) / runs
        radius = math.sqrt(max(1e-30, a * a / 9 - b / 3))
        cosine = max(-1.0, min(1.0, (a**3 / 27 - a * b / 6 + c / 2) / radius**3))
        root = 2 * radius * math.cos((math.pi + math.acos(cosine)) / 3) - a / 3
        rate = max(0.0, -change, min(root, 1.0, 1 - change))
        return rate * (1 - rate) / self.before_runs + (rate + change) * (1 - rate - change) / self.after_runs

    def exact_p(self) -> float:
        """Fisher's exact test: twice the smaller tail."""
        arms = [(self.before, self.before_runs), (self.after, self.after_runs)]
        (other, other_runs), (seen, runs) = ((round(y), round(n)) for y, n in (arms if self.change > 0 else arms[::-1]))
        total = seen + other
        ways = _log_choose(runs + other_runs, total)
        return _twice_the_tail(
            lambda count: _log_choose(runs, count) + _log_choose(other_runs, total - count) - ways,
            range(seen, min(runs, total) + 1),
        )


@dataclass(frozen=True, slots=True)
class Pairs:
    """Matched runs: in how many pairs only the later one failed, and in how many only the earlier."""

    worsened: float
    improved: float
    pairs: float

    @property
    def change(self) -> float:
        return (self.worsened - self.improved) / self.pairs

    def variance_if(self, change: float) -> float:
        """The estimate's variance at the likeliest table with this `change` (Tango)."""
        linear = (2 * self.pairs - self.worsened + self.improved) * change - self.worsened - self.improved
        root = math.sqrt(max(0.0, linear * linear + 8 * self.pairs * self.improved * change * (1 - change)))
        improved = (root - linear) / (4 * self.pairs)
        return (2 * improved + change * (1 - change)) / self.pairs

    def exact_p(self) -> float:
        """McNemar's exact test."""
        fewer, more = sorted((round(self.worsened), round(self.improved)))
        total = fewer + more
        return _twice_the_tail(lambda count: _log_choose(total, count) - total * math.log(2), range(more, total + 1))


@dataclass(frozen=True, slots=True)
class Difference:
    """What a table says about the change in a rate."""

    table: TwoSamples | Pairs
    freedom: int | None = None
    """Set when the variance was estimated from tasks, so that a handful of them proves little."""

    def interval(self, tail: float) -> tuple[float, float]:
        """The changes that a score test does not reject, leaving `tail` on each side."""
        z, change = critical_value(tail, self.freedom), self.table.change

        def plausible(value: float) -> bool:
            return (change - value) ** 2 <= z * z * self.table.variance_if(value)

        return _edge(plausible, change, -1), _edge(plausible, change, 1)

    def p_value(self) -> float:
        """The two-sided p-value. The exact test guards small counts, and the score test's t guards few tasks."""
        if abs(self.table.change) < 1e-12:
            return 1.0
        z = abs(self.table.change) / math.sqrt(self.table.variance_if(0))
        return max(self.table.exact_p(), 2 * upper_tail(z, self.freedom))


def _edge(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where a condition that holds at `inside` stops holding, by bisection."""
    while abs(outside - inside) > 1e-10 * max(1.0, abs(inside)):
        middle = (inside + outside) / 2
        if holds(middle):
            inside = middle
        else:
            outside = middle
    return (inside + outside) / 2


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _twice_the_tail(log_chance: Callable[[int], float], counts: range) -> float:
    tail = 0.0
    for count in counts:
        chance = math.exp(log_chance(count))
        tail += chance
        if chance <= tail * 1e-14:
            break
    return min(1.0, 2 * tail)
