"""When a bucket's rate rose, and whether it fell again."""

import math
from collections.abc import Callable, Iterable

from msgspec import Struct

from classifier.analysis.breakdown.observations import Observation
from classifier.stats.changes import Sums, compared
from classifier.stats.proportions import ALPHA

Timeline = Callable[[], Iterable[Observation]]
"""Gives the same runs, in order of time, each time that it is called."""


class Step(Struct):
    time: float
    before: Sums
    after: Sums
    p_corrected: float


def find_step(timeline: Timeline, design_effect: float, rising: bool = True, since: float = -math.inf) -> Step | None:
    """The time that best divides the runs into a lower rate and a higher one, unless chance explains it.

    A rise is dated by its first failure, and a fall by its first quiet run. The test is corrected for the number of
    such times that were tried.
    """

    def runs() -> Iterable[tuple[float, bool, float]]:
        timed = ((each.run.time, each) for each in timeline())
        return ((time, each.fired, each.run.weight) for time, each in timed if time is not None and time >= since)

    every = Sums()
    for _, fired, weight in runs():
        every.add(fired, weight)
    before, earlier, is_open = Sums(), Sums(), False
    best, best_fit, tried, last_time, was_fired = None, -math.inf, 0, None, not rising
    for time, fired, weight in runs():
        if time != last_time:  # runs of one instant cannot be divided
            earlier, last_time, is_open = before.plus(Sums()), time, before.runs > 0
        if is_open and fired == rising and was_fired != rising:
            after, tried, is_open = every.plus(earlier, -1), tried + 1, False
            fit = _log_likelihood(earlier) + _log_likelihood(after)
            if (after.rate > earlier.rate) == rising and fit > best_fit:
                best, best_fit = (time, earlier, after), fit
        before.add(fired, weight)
        was_fired = fired
    if best is None:
        return None
    time, earlier, after = best
    p_corrected = 2 * tried * compared(after if rising else earlier, every).p_value(design_effect)
    return Step(time, earlier, after, p_corrected) if p_corrected < ALPHA else None


def find_episode(timeline: Timeline, design_effect: float) -> tuple[Step | None, Step | None]:
    """The rise, and the fall after it. A short episode early in the range shows only once its end is known."""
    rise = find_step(timeline, design_effect)
    fall = find_step(timeline, design_effect, rising=False, since=rise.time if rise else -math.inf)
    if fall:
        end = fall.time
        rise = find_step(lambda: (each for each in timeline() if (each.run.time or 0) < end), design_effect) or rise
    return rise, fall


def _log_likelihood(sums: Sums) -> float:
    return sum(part * math.log(part / sums.weight) for part in (sums.failed[0], sums.quiet[0]) if part > 1e-9)
