"""A rate's latest episode, found in running totals: when it rose, and when it fell back.

Each view of a fleet searches every bucket of every agent, so this works on plain counts.
"""

from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

from msgspec import Struct

from classifier.stats.alerting import least_rise
from classifier.stats.changes import compared_counts

RISE_Z, FALL_Z = 4, 2.5
"""In standard errors. A rise needs many because many buckets and times are tried. Its end is looked for only then."""


class Places(NamedTuple):
    """An episode, as places in the totals. While it goes on, it ends at their last."""

    since: int
    """Where the period before it begins."""
    start: int
    end: int


class _Runs(Struct, gc=False):
    failures: float
    runs: float

    @property
    def rate(self) -> float:
        return self.failures / self.runs if self.runs else 0.0

    def is_above(self, others: "_Runs", z: float) -> bool:
        """Whether these fail more than the others, by the alerts' margin and by `z` standard errors."""
        rise = self.rate - others.rate
        if rise < least_rise(others.rate):
            return False
        # The plain normal test is quicker and never the stricter, so what it rejects needs no other.
        rate = (self.failures + others.failures) / (self.runs + others.runs)
        if rise**2 * self.runs * others.runs < z**2 * rate * (1 - rate) * (self.runs + others.runs):
            return False
        return compared_counts(self.failures, self.runs, others.failures, others.runs).z() >= z


class _Step(Struct, gc=False):
    place: int
    before: _Runs
    after: _Runs


class RunningTotals(NamedTuple):
    """The failures and the observed runs before each of some times. The first and the last bound the range."""

    failures: Sequence[float]
    observed: Sequence[float]

    def latest_episode(self) -> Places | None:
        latest, last = self._episode(0), len(self.failures) - 1
        while latest and (later := self._episode(latest.end if latest.end < last else latest.start)):
            # A further step is a new episode only after a level that lasted, or a ramp would be dated by its last step.
            step = self._step(True, latest.start, last)
            if latest.end == last and (later.end < last or not step or step.before.runs < step.after.runs):
                break
            latest = later
        return latest

    def _episode(self, since: int) -> Places | None:
        """A rise with its end, or else one that goes on, or else failures that were there at first and stopped."""
        last = len(self.failures) - 1
        rise, first_fall = self._step(True, since, last), self._step(False, since, last)
        for fall in (rise and self._step(False, rise.place, last), first_fall):
            while fall and fall.before.is_above(fall.after, FALL_Z):
                start = self._step(True, since, fall.place)
                if start and start.after.is_above(start.before, RISE_Z) and _is_back(fall.after, start):
                    return Places(since, start.place, fall.place)
                fall = self._step(False, fall.place, last)
        if rise and rise.after.is_above(rise.before, RISE_Z):
            return Places(since, rise.place, last)
        if first_fall and first_fall.after.rate <= first_fall.before.rate / 4:
            return (
                Places(since, since, first_fall.place) if first_fall.before.is_above(first_fall.after, RISE_Z) else None
            )
        return None

    def _step(self, rising: bool, first: int, last: int) -> _Step | None:
        """The likeliest rise, or else fall, between two places. It is not tested."""
        failures, observed = self
        first_failed, first_runs = failures[first], observed[first]
        all_failed, all_runs = failures[last] - first_failed, observed[last] - first_runs
        best, best_fit = None, -inf
        for place in range(first + 1, last) if all_failed else ():
            failed, runs = failures[place] - first_failed, observed[place] - first_runs
            # A cut comes where runs do, so that a quiet spell before them is not taken for the start.
            if (all_failed * runs > failed * all_runs) == rising and runs and observed[place] < observed[place + 1]:
                failed_after, after = all_failed - failed, all_runs - runs
                quiet, quiet_after = runs - failed, after - failed_after
                # `log_likelihood` of both sides, written out since the calls were a tenth of a view's time.
                fit = failed * log(failed / runs or 1) + quiet * log(quiet / runs or 1)
                fit += failed_after * log(failed_after / after or 1) + quiet_after * log(quiet_after / after or 1)
                if fit > best_fit:
                    best, best_fit = (place, failed, runs), fit
        if best is None:
            return None
        place, failed, runs = best
        return _Step(place, _Runs(failed, runs), _Runs(all_failed - failed, all_runs - runs))


def _is_back(after: _Runs, rise: _Step) -> bool:
    """Whether the rate may be at its old level again, or has lost nine tenths of its rise."""
    left = after.rate - rise.before.rate
    return left < (rise.after.rate - rise.before.rate) / 10 or not after.is_above(rise.before, 2)
