"""The coverage audit. Runs that one arm hides and the other shows can make, or mask, a change."""

from classifier.analysis.arm import Counts
from classifier.analysis.stats import ALPHA, TwoSamples

_NEGLIGIBLE_GAP = 0.01
_PLAIN_GAP = 0.25


def coverage_gap(before: Counts, after: Counts) -> float:
    """The candidate's coverage less the baseline's, or 0 where chance explains the difference."""
    if before.coverage is None or after.coverage is None:
        return 0.0
    gap = after.coverage - before.coverage
    if abs(gap) < _NEGLIGIBLE_GAP:
        return 0.0
    table = TwoSamples(before.hidden, before.hidden + before.observed, after.hidden, after.hidden + after.observed)
    return gap if abs(gap) >= _PLAIN_GAP or table.exact_p() < ALPHA else 0.0


def hidden_shift(before: Counts, after: Counts) -> tuple[float, float]:
    """How far down and up the change could move if the blinder arm saw as much as the other. Both observed runs."""
    gap = coverage_gap(before, after)
    blinder = after if gap < 0 else before
    share = abs(gap) / (blinder.observed / (blinder.observed + blinder.hidden) + abs(gap))
    rate = blinder.failures / blinder.observed
    if_none_failed, if_all_failed = -rate * share, (1 - rate) * share
    return (if_none_failed, if_all_failed) if gap < 0 else (-if_all_failed, -if_none_failed)
