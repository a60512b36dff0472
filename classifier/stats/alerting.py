"""When a rate counts as having risen. The alerts' PromQL is generated from these constants and tested against `rose`.

The test is a likelihood ratio, which stays sharp on small counts where a normal interval does not. Runs that come in
bursts, as a conversation's do, may fail together, so the evidence is divided by how many runs a burst seems to hold.
The constants were chosen with `python -m tests.monitoring.alerts.simulation`; run it after changing one.
"""

import math

from classifier.stats.proportions import log_likelihood

MIN_FAILURES = 5
"""Fewer independent failures than this are never a rise."""
ENOUGH_FAILURES = 30
"""However large the bursts, no more are asked for, or a quiet agent could never have enough."""
MIN_FAILED_CALLS = 10
"""The fewest for a tool, since one run may retry a call several times."""
MIN_RUNS = 20
"""For what is not a count of harm: a fall in coverage, feedback, a silence, a ceiling."""
EVIDENCE = 13
"""The log likelihood ratio that a rise needs in the short window."""
SMALLEST_RISE, LARGEST_MARGIN = 0.005, 0.1
LARGE_RISE = 0.2
"""What the share of failing runs, failing calls or unavailable measurements must rise by."""
CEILING_Z = 3
"""The standard errors by which any window but the long one must be over a ceiling."""
RECOVERY_Z = 4
"""A rise is over once a shorter window is this many standard errors under its peak."""
PEAK_CLEAN_RUNS = 4
"""Added to a peak's runs, so that a lucky one among few does not make the rest of the rise look like its end."""

# A burst's size comes from the dispersion of the run counts, which is 1 for independent runs. It is the larger of
#   1 + BRIEF_SLOPE * ln(dispersion of the quick window + doubt), which sees that a few runs come in pairs, and
#   LONG_SLOPE * dispersion of the short window - LONG_OFFSET, which sees conversations that outlast the quick one.
BRIEF_SLOPE, LONG_SLOPE, LONG_OFFSET = 4, 3, 3.1
DOUBT_READINGS, LARGEST_DOUBT = 16, 0.65
"""The doubt is the first over the number of quick windows seen, since a few say little."""
UNKNOWN_BURST, LARGEST_BURST = 3, 20
LARGEST_DISPERSION = 30
"""The most that one window adds, so that a single surge is not taken for the agent's habit."""


def least_rise(baseline: float) -> float:
    """Half as much again, but half a point at least and ten points at most: a rate of 70% cannot rise by half."""
    return min(max(baseline / 2, SMALLEST_RISE), LARGEST_MARGIN)


def evidence_needed(length: float) -> float:
    """For a window of `length` short windows. A longer one has fewer chances to be wrong, so it needs less."""
    return round(EVIDENCE - math.log(length), 1)


def evidence(failures: float, runs: float, earlier_failures: float, earlier_runs: float) -> float:
    """The log of how much better two rates explain the counts than one does."""
    quiet, earlier_quiet = runs - failures, earlier_runs - earlier_failures
    apart = log_likelihood(failures, quiet) + log_likelihood(earlier_failures, earlier_quiet)
    return apart - log_likelihood(failures + earlier_failures, quiet + earlier_quiet)


def rose(
    failures: float, runs: float, earlier_failures: float, earlier_runs: float, length: float = 1, burst: float = 1
) -> bool:
    """Whether a window of `length` short windows has a rate that is surely, and by enough, above its baseline."""
    if failures < min(MIN_FAILURES * burst, ENOUGH_FAILURES) or not earlier_runs:
        return False
    rate, baseline = failures / runs, earlier_failures / earlier_runs
    enough = rate - baseline >= least_rise(baseline) or rate == 1
    return enough and evidence(failures, runs, earlier_failures, earlier_runs) / burst >= evidence_needed(length)
