"""One measure in two arms: its change, how sure that is, and whether the arms can be compared on it at all."""

from typing import Literal

from msgspec import Struct

from classifier.analysis.compare.trials import Estimate
from classifier.analysis.report.distribution import Rate, rate_of
from classifier.model.rates import Counts
from classifier.stats.proportions import ALPHA, SMALL_SAMPLE, Interval, Pairs, TwoSamples
from classifier.tally.details import EvidenceSummary, Example

ChangeKind = Literal["worse", "better", "no_clear_change", "not_comparable", "unavailable", "not_applicable"]
_MATERIAL_SHIFT = 0.05
_NEGLIGIBLE_GAP, _PLAIN_GAP = 0.01, 0.25


class Change(Struct):
    """Part of `compare`'s JSON, so fields are only ever added. A positive change is harm."""

    bucket: str | None
    """Null for the runs without a pass."""
    severity: str | None
    shadow: bool
    baseline: Rate
    candidate: Rate
    finding: ChangeKind
    coverage_gap: float
    change: float | None = None
    interval: Interval | None = None
    """Holds for all its `tests` together."""
    p_value: float | None = None
    p_corrected: float | None = None
    harm_bounds: Interval | None = None
    """One-sided 95% limits for this measure alone, widened by what a gap in coverage could hide."""
    paired: bool = False
    units: int = 0
    """Tasks, or runs that name no task, in the smaller arm."""
    small_sample: bool = False
    in_baseline: bool = True
    """False for a bucket that the baseline's rubric did not have."""
    among_failures: Rate | None = None
    """For a bucket that applies only where the judge said no: the candidate's rate as `report` gives it. The rest
    of this row counts passed runs as quiet."""
    title: str | None = None
    fix: str | None = None
    evidence: EvidenceSummary | None = None
    example_runs: list[Example] = []
    """The candidate's, as is `evidence`."""
    tests: int = 0
    """How many measures its interval and p-value are corrected for. Critical buckets are a family of their own."""
    table: TwoSamples | Pairs | None = None
    """The counts that were tested, scaled down for repeated trials, conversations and sampling."""
    new_in_tasks: list[str] = []
    """For a critical bucket, the first tasks on which it fired in the candidate and not in the baseline."""

    @property
    def is_critical_rise(self) -> bool:
        return self.severity == "critical" and (self.change or 0) > 0

    @property
    def leans_worse(self) -> bool:
        """Whether the rise would be significant if this were the only measure tested."""
        return self.harm_bounds is not None and self.harm_bounds[0] > 0


def unmeasured(bucket: str | None, before: Counts, after: Counts) -> Change:
    """A row with both rates and no test yet. `measure` completes it where both arms observed runs."""
    finding: ChangeKind = "not_applicable"
    if before.observed or after.observed:
        finding = "not_comparable"
    elif before.hidden or after.hidden:
        finding = "unavailable"
    return Change(bucket, None, False, rate_of(before), rate_of(after), finding, _coverage_gap(before, after))


def measure(row: Change, estimate: Estimate, tests: int) -> None:
    """Fill in a row on which both arms observed runs. `tests` is how many to correct for."""
    difference = estimate.difference
    row.change = (row.candidate.rate or 0.0) - (row.baseline.rate or 0.0)
    row.table, row.tests, row.units = difference.table, tests, estimate.tasks
    row.paired = isinstance(row.table, Pairs)
    row.small_sample = estimate.tasks < SMALL_SAMPLE
    row.p_value = difference.p_value()
    row.p_corrected = min(1.0, row.p_value * tests)
    low, high = difference.interval(ALPHA / 2 / tests)
    down, up = _hidden_shift(row)
    if row.p_corrected < ALPHA:
        row.finding = "worse" if row.change > 0 else "better"
        fragile = low + down <= 0 <= high + up
    else:
        row.finding = "no_clear_change"
        fragile = up - down > _MATERIAL_SHIFT or (up > down and (low + up > 0 or high + down < 0))
        # The exact test is the stricter, and the interval must not claim more than it does.
        low, high = min(low, 0.0), max(high, 0.0)
    row.interval = low, high
    if fragile:
        row.finding = "not_comparable"
    least, most = difference.interval(ALPHA)
    row.harm_bounds = max(-1.0, least + down), min(1.0, most + up)


def _coverage_gap(before: Counts, after: Counts) -> float:
    """The candidate's coverage less the baseline's, or 0 where chance explains the difference."""
    if before.coverage is None or after.coverage is None:
        return 0.0
    gap = after.coverage - before.coverage
    if abs(gap) < _NEGLIGIBLE_GAP:
        return 0.0
    table = TwoSamples(before.hidden, before.applicable, after.hidden, after.applicable)
    return gap if abs(gap) >= _PLAIN_GAP or table.exact_p() < ALPHA else 0.0


def _hidden_shift(row: Change) -> tuple[float, float]:
    """How far down and up the change could move if the arms had equal coverage. Both must have observed runs."""
    gap = row.coverage_gap
    less_covered = row.candidate if gap < 0 else row.baseline
    share = abs(gap) / ((less_covered.coverage or 0) + abs(gap))
    rate = less_covered.rate or 0
    if_none_failed, if_all_failed = -rate * share, (1 - rate) * share
    return (if_none_failed, if_all_failed) if gap < 0 else (-if_all_failed, -if_none_failed)
