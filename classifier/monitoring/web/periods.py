"""Where "earlier" ends and "recent" begins, and which buckets rose between the two.

A fixed window would dilute a rise that began a minute ago, and hold nothing of an agent that runs twice a day. So
unless the reader picks a window, the boundary is the moment at which one of the agent's buckets most clearly rose.
Where none did, it is an hour ago, moved so that both periods have runs to compare.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from classifier.monitoring.generated.recording import MIN_FAILURES, least_rise
from classifier.stats.changes import Sums, compared, steps_in_counts
from classifier.tally.tally import OUTCOMES, Totals
from classifier.tally.timeline import Series, Timeline, totals

RECENT_SECONDS = 3600
MIN_RECENT_RUNS = 30
QUIET_AGENT_RUNS = 200
"""A rise is looked for in the last hour, or in this many runs if that is further back."""
MIN_EVIDENCE = 4
"""The standard errors of a rise. It is high because many buckets and boundaries are tried."""
_MAX_BOUNDARIES = 40


@dataclass(frozen=True, slots=True)
class Periods:
    boundary: float
    earlier: Totals
    recent: Totals
    rises: dict[str, float]
    """The strength of the evidence for each bucket that rose, strongest first."""


def split(timelines: Sequence[Timeline], buckets: Collection[str], now: float, boundary: float | None) -> Periods:
    """One agent's periods. `boundary` is the reader's choice, if any."""
    if boundary is not None:
        return _periods(timelines, buckets, boundary)
    times = _boundaries(timelines)
    runs_since = _runs_since(timelines, times)
    in_reach = [
        time
        for time, runs in zip(times, [*runs_since[1:], 0], strict=True)
        if time >= now - RECENT_SECONDS or runs < QUIET_AGENT_RUNS
    ]
    edges = [0, *in_reach, math.inf]
    before, steps = Series(timelines, edges), []
    for bucket in buckets:
        failures = before(("fired", bucket))
        if failures[-1] - failures[1] >= MIN_FAILURES:
            observed = before(("measured", bucket, "observed", ""))
            steps.append(steps_in_counts(edges, failures, observed)(True, 0, math.inf))
    for step in sorted(filter(None, steps), key=lambda step: step.p_corrected):
        if (periods := _periods(timelines, buckets, step.time)).rises:
            return periods
    return _periods(timelines, buckets, usual_boundary(timelines, now))


def usual_boundary(timelines: Sequence[Timeline], now: float) -> float:
    """An hour ago, or later if that leaves most runs recent, or earlier if it leaves too few."""
    times = _boundaries(timelines)
    runs_since = _runs_since(timelines, times)
    boundary, half = times[0], runs_since[0] / 2
    for time, runs in zip(times, runs_since, strict=True):
        if runs < MIN_RECENT_RUNS or (boundary >= now - RECENT_SECONDS and runs < half):
            break
        boundary = time
    return boundary


def _periods(timelines: Sequence[Timeline], buckets: Collection[str], boundary: float) -> Periods:
    earlier, recent = totals(timelines, 0, boundary), totals(timelines, boundary, math.inf)
    rises = {}
    for bucket in recent.fired():
        old, new = earlier.rate(bucket), recent.rate(bucket)
        if bucket in buckets and old.value is not None and (new.value or 0) - old.value >= least_rise(old.value):
            every = Sums.of(old.part + new.part, old.whole + new.whole)
            evidence = compared(Sums.of(new.part, new.whole), every).z()
            if evidence >= MIN_EVIDENCE and new.part >= MIN_FAILURES:
                rises[bucket] = evidence
    return Periods(boundary, earlier, recent, dict(sorted(rises.items(), key=lambda item: -item[1])))


def _boundaries(timelines: Sequence[Timeline]) -> list[int]:
    """The slices' starts. Where there are too many in all, an even selection of them."""
    times = sorted({time for timeline in timelines for time in timeline.times})
    return times[:: math.ceil(len(times) / max(_MAX_BOUNDARIES, 400 // len(timelines)))]


def _runs_since(timelines: Sequence[Timeline], times: Sequence[float]) -> list[float]:
    *before, now = Series(timelines, [*times, math.inf])(*(("outcome", outcome) for outcome in OUTCOMES))
    return [now - runs for runs in before]
