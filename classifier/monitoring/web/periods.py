"""Where "earlier" ends and "recent" begins, and which buckets rose between the two.

A fixed window would dilute a rise that began a minute ago, and hold nothing of an agent that runs twice a day. So
unless the reader picks a window, the boundary is the moment at which one of the agent's buckets most clearly rose.
Where none did, it is an hour ago, moved so that both periods have runs to compare.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from classifier.monitoring.generated.recording import MIN_FAILURES, least_rise
from classifier.monitoring.metrics.exposition import OUTCOMES
from classifier.monitoring.metrics.history import Timeline
from classifier.monitoring.metrics.keys import Key
from classifier.monitoring.web.totals import Totals

RECENT_SECONDS = 3600
MIN_RECENT_RUNS = 30
QUIET_AGENT_RUNS = 200
"""A rise is looked for in the last hour, or in this many runs if that is further back."""
MIN_EVIDENCE = 16
"""The G statistic of a rise: four standard errors, since many buckets and boundaries are tried."""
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
    fired = {key[1] for timeline in timelines for key in timeline.columns if key[0] == "fired" and key[1] in buckets}
    best = [_clearest_rise(timelines, bucket, in_reach) for bucket in sorted(fired)]
    for evidence, time in sorted(best, reverse=True):
        if evidence >= MIN_EVIDENCE and (periods := _periods(timelines, buckets, time)).rises:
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
    earlier, recent = Totals(timelines, 0, boundary), Totals(timelines, boundary, math.inf)
    rises = {}
    for bucket in recent.fired():
        old, new = earlier.rate(bucket), recent.rate(bucket)
        if bucket in buckets and old.value is not None and (new.value or 0) - old.value >= least_rise(old.value):
            evidence = _evidence_of_rise(old.part, old.whole, new.part, new.whole)
            if evidence >= MIN_EVIDENCE:
                rises[bucket] = evidence
    return Periods(boundary, earlier, recent, dict(sorted(rises.items(), key=lambda item: -item[1])))


def _boundaries(timelines: Sequence[Timeline]) -> list[int]:
    """The checkpoints' times. Where there are too many in all, an even selection of them."""
    times = sorted({time for timeline in timelines for time in timeline.times})
    return times[:: math.ceil(len(times) / max(_MAX_BOUNDARIES, 400 // len(timelines)))]


def _counts_before(timelines: Sequence[Timeline], key: Key, times: Sequence[float]) -> list[float]:
    counts = [0.0] * len(times)
    for timeline in timelines:
        if (column := timeline.columns.get(key)) is not None:
            for index, totals in enumerate(map(timeline.before, times)):
                if column < len(totals):
                    counts[index] += totals[column]
    return counts


def _runs_since(timelines: Sequence[Timeline], times: Sequence[float]) -> list[float]:
    by_outcome = [_counts_before(timelines, ("outcome", outcome), [*times, math.inf]) for outcome in OUTCOMES]
    *before, now = map(sum, zip(*by_outcome, strict=True))
    return [now - runs for runs in before]


def _clearest_rise(timelines: Sequence[Timeline], bucket: str, times: Sequence[float]) -> tuple[float, float]:
    """The strongest evidence of a rise at any of the times, and that time."""
    first, last = _counts_before(timelines, ("fired", bucket), [times[0], math.inf])
    if last - first < MIN_FAILURES:
        return 0, 0
    k0, *failures, k1 = _counts_before(timelines, ("fired", bucket), [0, *times, math.inf])
    n0, *observed, n1 = _counts_before(timelines, ("measured", bucket, "observed", None), [0, *times, math.inf])
    return max(
        (_evidence_of_rise(k - k0, n - n0, k1 - k, n1 - n), time)
        for k, n, time in zip(failures, observed, times, strict=True)
    )


def _evidence_of_rise(old_failures: float, old_runs: float, new_failures: float, new_runs: float) -> float:
    """The G statistic: twice the log of how much better two rates explain the counts than one does. 0 for no rise."""
    if new_failures < MIN_FAILURES or new_failures * old_runs <= old_failures * new_runs:
        return 0
    apart = _log_likelihood(old_failures, old_runs) + _log_likelihood(new_failures, new_runs)
    return 2 * (apart - _log_likelihood(old_failures + new_failures, old_runs + new_runs))


def _log_likelihood(failures: float, runs: float) -> float:
    if not 0 < failures < runs:
        return 0
    return failures * math.log(failures / runs) + (runs - failures) * math.log(1 - failures / runs)
