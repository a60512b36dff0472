"""When each of an agent's buckets rose and fell back, and where "earlier" ends and "recent" begins.

A fixed window would dilute a rise that began a minute ago, and hold nothing of an agent that runs twice a day. So each
bucket has its own change points, and unless the reader picks a window, "recent" begins at the gravest one. Where there
is none it begins an hour ago, moved so that both periods have runs to compare.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from classifier.stats.alerting import least_rise
from classifier.stats.changes import compared_counts
from classifier.stats.episodes import RISE_Z, RunningTotals
from classifier.tally.tally import Share, Totals
from classifier.tally.timeline import Series, Timeline, period_totals

RECENT_SECONDS = 3600
MIN_RECENT_RUNS, MIN_FAILURES = 30, 5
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
        """The sum of periods that have one boundary. It takes half as long as counting them anew."""
        earlier, recent = [each.earlier.counts for each in parts], [each.recent.counts for each in parts]
        return cls(parts[0].boundary, Totals(*earlier), Totals(*recent))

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


def excess(rate: Share, other: Share) -> float:
    """By how many standard errors a rate is above another. 0 unless that is by the alerts' margin and beyond chance."""
    if other.value is None or rate.part < MIN_FAILURES or (rate.value or 0) - other.value < least_rise(other.value):
        return 0
    z = compared_counts(rate.part, rate.whole, other.part, other.whole).z()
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


def _latest(series: Series, bucket: str) -> list[float] | None:
    """When the period before the bucket's latest episode begins, and when the episode starts and ends."""
    failures = series(("fired", bucket))
    if failures[-1] - failures[0] < MIN_FAILURES:
        return None
    places = RunningTotals(failures, series(("measured", bucket, "observed", ""))).latest_episode()
    return [series.times[place] for place in places] if places else None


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
