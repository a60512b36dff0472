"""The coverage audit. Runs that one arm hides and the other shows can make, or mask, a change."""

from classifier.analysis.stats import ALPHA, TwoSamples
from classifier.model.rates import Counts

_NEGLIGIBLE_GAP = 0.01
_PLAIN_GAP = 0.25


def coverage_gap(before: Counts, after: Counts) -> float:
    """The candidate's coverage less the baseline's, or 0 where chance explains the difference."""
    if before.coverage is None or after.coverage is None:
        return 0.0
    gap = after.coverage - before.coverage
    if abs(gap) < _NEGLIGIBLE_GAP:
        return 0.0
    table = TwoSamples(before.hidden, before.applicable, after.hidden, after.applicable)
    return gap if abs(gap) >= _PLAIN_GAP or table.exact_p() < ALPHA else 0.0


def hidden_shift(before: Counts, after: Counts) -> tuple[float, float]:
    """How far down and up the change could move if the arms had equal coverage. Both must have observed runs."""
    gap = coverage_gap(before, after)
    less_covered = after if gap < 0 else before
    share = abs(gap) / ((less_covered.coverage or 0) + abs(gap))
    rate = less_covered.rate or 0
    if_none_failed, if_all_failed = -rate * share, (1 - rate) * share
    return (if_none_failed, if_all_failed) if gap < 0 else (-if_all_failed, -if_none_failed)
