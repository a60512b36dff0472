"""When each of an agent's buckets rose and fell back, and where "earlier" ends and "recent" begins.

A fixed window would dilute a rise that began a minute ago, and hold nothing of an agent that runs twice a day. So each
bucket has its own change points, and unless the reader picks a window, "recent" begins at the gravest one. Where there
is none it begins an hour ago, moved so that both periods have runs to compare.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from classifier.stats.alerting import least_rise
from classifier.stats.changes import Step, StepFinder, Sums, compared, steps_in_counts
from classifier.tally.tally import Share, Totals
from classifier.tally.timeline import Series, Timeline, period_totals

RECENT_SECONDS = 3600
MIN_RECENT_RUNS, MIN_FAILURES = 30, 5
RISE_Z, FALL_Z = 4, 2.5
"""In standard errors. A rise needs many because many buckets and times are tried. Its end is looked for only then."""
_MOST_TIMES, _LEAST_TIMES, _SHARED_TIMES = 40, 12, 320
"""How many times are tried for each agent. Many agents share a number, so that their view stays quick."""


@dataclass(frozen=True, slots=True)
class Periods:
    boundary: float
    earlier: Totals
    recent: Totals

    @classmethod
    def of(cls, timelines: Sequence[Timeline], boundary: float) -> "Periods":
        return cls(boundary, *period_totals(timelines, [-math.inf, boundary, math.inf]))

    @classmethod
    def joined(cls, parts: Sequence["Periods"]) -> "Periods":
        """The sum of periods that have one boundary."""
        earlier, recent = (
            Totals(*(each.earlier.counts for each in parts)),
            Totals(*(each.recent.counts for each in parts)),
        )
        return cls(parts[0].boundary, earlier, recent)

    def whole(self) -> Totals:
        return Totals(self.earlier.counts, self.recent.counts)


@dataclass(frozen=True, slots=True)
class Episode:
    """A time of more failures. `start` is None if it was so from the first run, and `end` while it goes on."""

    start: float | None
    end: float | None
    before: Totals
    during: Totals
    after: Totals
    evidence: float


class _Times(NamedTuple):
    since: float
    """Where the period before the episode begins."""
    start: float
    end: float


def excess(rate: Share, other: Share) -> float:
    """By how many standard errors a rate is above another. 0 unless that is by the alerts' margin and beyond chance."""
    if other.value is None or rate.part < MIN_FAILURES or (rate.value or 0) - other.value < least_rise(other.value):
        return 0
    z = _z(Sums.of(rate.part, rate.whole), Sums.of(other.part, other.whole))
    return z if z >= RISE_Z else 0


def times_to_try(timelines: Sequence[Timeline], agents: int = 1) -> list[float]:
    """An even selection of the slices' starts, with more of the latest, and with no limit at either end."""
    slices = _slices(timelines)
    step = math.ceil(len(slices) / min(max(_SHARED_TIMES // agents, _LEAST_TIMES), _MOST_TIMES))
    latest = (slices[-(1 << doublings)] for doublings in range(step.bit_length()))
    return sorted({-math.inf, *slices[::step], *latest, math.inf})


def find_episodes(timelines: Sequence[Timeline], series: Series, buckets: Iterable[str]) -> dict[str, Episode]:
    """The latest of each of one agent's buckets. It is found among the series' times, then dated to a slice near by."""
    tried, found = series.times, {}
    for bucket in buckets:
        if rough := _latest(series, bucket):
            slices = _slices(timelines)
            near = [(tried[at - 1], tried[at + 1]) for at in map(tried.index, rough) if 0 < at < len(tried) - 1]
            finer = {time for ends in near for time in slices[slice(*(bisect_left(slices, end) for end in ends))]}
            since, start, end = _latest(Series(timelines, sorted(finer.union(tried))), bucket) or rough
            before, during, after = period_totals(timelines, [since, start, end, math.inf])
            # The search goes by counts. This goes by weighted rates, so that a change of sampling is no rise.
            if evidence := excess(during.rate(bucket), (before if start > since else after).rate(bucket)):
                ends = start if start > since else None, end if end < math.inf else None
                found[bucket] = Episode(*ends, before, during, after, evidence)
    return found


def _latest(series: Series, bucket: str) -> _Times | None:
    failures = series(("fired", bucket))
    if failures[-1] - failures[0] < MIN_FAILURES:
        return None
    find = steps_in_counts(series.times, failures, series(("measured", bucket, "observed", "")))
    latest = _episode(find, -math.inf)
    while latest and (later := _episode(find, latest.end if latest.end < math.inf else latest.start)):
        # A further step is a new episode only after a level that lasted, or a ramp would be dated by its last step.
        step = find(True, latest.start, math.inf)
        if latest.end == math.inf and (later.end < math.inf or not step or step.before.runs < step.after.runs):
            break
        latest = later
    return latest


def _episode(find: StepFinder, since: float) -> _Times | None:
    """A rise with its end, or else one that goes on, or else failures that were there from the start and stopped."""
    rise, first_fall = find(True, since, math.inf), find(False, since, math.inf)
    for fall in (rise and find(False, rise.time, math.inf), first_fall):
        while fall and _is_above(fall.before, fall.after, FALL_Z):
            start = find(True, since, fall.time)
            if start and _is_above(start.after, start.before, RISE_Z) and _is_back(fall.after, start):
                return _Times(since, start.time, fall.time)
            fall = find(False, fall.time, math.inf)
    if rise and _is_above(rise.after, rise.before, RISE_Z):
        return _Times(since, rise.time, math.inf)
    if first_fall and first_fall.after.rate <= first_fall.before.rate / 4:
        return _Times(since, since, first_fall.time) if _is_above(first_fall.before, first_fall.after, RISE_Z) else None
    return None


def _is_back(after: Sums, rise: Step) -> bool:
    """Whether the rate may be at its old level again, or has lost nine tenths of its rise."""
    left = after.rate - rise.before.rate
    return left < (rise.after.rate - rise.before.rate) / 10 or not _is_above(after, rise.before, 2)


def _is_above(runs: Sums, others: Sums, z: float) -> bool:
    return runs.rate - others.rate >= least_rise(others.rate) and _z(runs, others) >= z


def _z(runs: Sums, others: Sums) -> float:
    return compared(runs, runs.plus(others)).z()


def usual_boundary(series: Series, now: float) -> float:
    """An hour ago, or later if that leaves most runs recent, or earlier if it leaves too few."""
    times, (_, *before, total) = series.times[1:], series.runs()
    boundary = times[0]
    for time, runs in zip(times, before, strict=False):
        if total - runs < MIN_RECENT_RUNS or (boundary >= now - RECENT_SECONDS and runs - before[0] > total - runs):
            break
        boundary = time
    return boundary


def _slices(timelines: Sequence[Timeline]) -> list[float]:
    return sorted(set().union(*(timeline.times for timeline in timelines)))
