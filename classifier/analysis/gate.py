"""`gate`: a release decision. These classes are its JSON, so fields are only ever added.

A failure needs evidence of harm, corrected for the number of measures. A pass needs harm to be ruled out on every
measure, which takes no correction: each one more can only make a pass harder.
"""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from classifier.analysis import phrases
from classifier.analysis.changes import Change
from classifier.analysis.comparison import Comparison
from classifier.analysis.stats import ALPHA, SMALL_SAMPLE, wilson
from classifier.model.bucket import Bucket
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural

GateResult = Literal["fail", "undecided", "pass", "not_checked"]
_CheckFields = tuple[GateResult, str, str]
EXIT_CODES: dict[GateResult, int] = {"pass": 0, "fail": 1, "undecided": 3}
_RARE = 0.25
"""A measure observed on no more than this share of the runs will seldom have a sample of its own."""


class Check(Struct):
    bucket: str | None
    """Null for the pass rate, and for the input as a whole."""
    result: GateResult
    reason: str
    detail: str


class Decision(Struct):
    result: GateResult
    exit_code: int
    tolerance: float
    checks: list[Check]
    comparison: Comparison


def decide(
    comparison: Comparison,
    rubric: Mapping[str, Bucket],
    tolerance: float,
    ignored: Collection[str] = (),
    rejected: int = 0,
) -> Decision:
    known = {*rubric, *(row.bucket for row in comparison.buckets if row.bucket)}
    for name in ignored:
        if name not in known:
            raise UsageError(f"--ignore {name!r}: there is no such bucket{did_you_mean(name, known)}.")
    checks = []
    if rejected:
        detail = f"{plural(rejected, 'piece')} of input could not be read; stderr names them."
        checks.append(Check(None, "fail", "input_rejected", detail))
    rules = _Checker(comparison, tolerance)
    for row in (comparison.without_pass, *comparison.buckets):
        bucket = rubric.get(row.bucket) if row.bucket else None
        if row.shadow or row.bucket in ignored:
            shown = phrases.movement(row) if row.change is not None else f"{phrases.name(row)}: {_rates(row)}"
            checks.append(Check(row.bucket, "not_checked", "shadow" if row.shadow else "ignored", f"{shown}."))
        else:
            checks += rules.checks(row, bucket.ceiling if bucket else None)
    if all(check.result == "not_checked" for check in checks):
        checks.append(Check(None, "undecided", "nothing_measured", _nothing_measured(comparison)))
    order: tuple[GateResult, ...] = ("fail", "undecided", "pass", "not_checked")
    checks.sort(key=lambda check: order.index(check.result))
    return Decision(checks[0].result, EXIT_CODES[checks[0].result], tolerance, checks, comparison)


def _rates(row: Change) -> str:
    return f"baseline {phrases.share_of_runs(row.baseline)}, candidate {phrases.share_of_runs(row.candidate)}"


def _nothing_measured(comparison: Comparison) -> str:
    for role, side in (("candidate", comparison.candidate), ("baseline", comparison.baseline)):
        if not side.runs:
            return f"The {role} has no runs."
    return "No bucket and no verdict was observed on enough runs of both arms."


class _Checker:
    def __init__(self, comparison: Comparison, tolerance: float) -> None:
        self._comparison = comparison
        self._tolerance = tolerance

    def checks(self, row: Change, ceiling: float | None) -> list[Check]:
        failures = []
        if row.finding == "worse":
            detail = f"{phrases.movement(row)}: {phrases.significance(row, self._comparison.tests)}."
            if row.bucket is None:
                detail = f"The pass rate is significantly worse. {detail}"
            failures.append(Check(row.bucket, "fail", "significantly_worse", detail))
        if ceiling is not None and row.candidate.rate is not None and row.candidate.rate > ceiling:
            over = f"{phrases.share_of_runs(row.candidate)}, over its ceiling of {ceiling * 100:g}%"
            failures.append(Check(row.bucket, "fail", "over_ceiling", f"{row.bucket} is at {over}."))
        if failures or not (self._comparison.baseline.runs and self._comparison.candidate.runs):
            return failures
        return [Check(row.bucket, *self._rule_out_harm(row))]

    def _rule_out_harm(self, row: Change) -> _CheckFields:
        name, sight = phrases.name(row), phrases.blind_spots(row)
        if row.finding == "not_applicable":
            return "not_checked", "not_applicable", f"{name} applies to no run."
        if row.finding == "unavailable":
            return "not_checked", "unavailable", f"{name} is unavailable: {sight}."
        if not row.candidate.observed:
            rare = row.coverage_gap == 0 and max(self._shares(row)) <= self._tolerance
            return _few_runs(row) if rare else _coverage_lost(row, sight)
        if row.harm_bounds is None:
            return self._without_baseline(row)
        most, (before, after) = row.harm_bounds[1], self._shares(row)
        if most <= self._tolerance and not row.small_sample:
            return "pass", "harm_ruled_out", f"{phrases.movement(row)}: at worst {phrases.points(most)} points."
        if row.finding == "not_comparable" and row.coverage_gap < 0:
            return _coverage_lost(row, sight)
        if row.finding == "not_comparable":
            return "undecided", "not_comparable", f"{name} is not comparable: {sight}."
        if before > _RARE and after < before * _RARE:
            return _coverage_lost(row, f"observed on {phrases.percent(before)} of runs, now {phrases.percent(after)}")
        if self._is_rare(row, most) and not phrases.leans_worse(row):
            return _few_runs(row)
        doubt = f"harm of up to {most * 100:.1f} points is not ruled out"
        if most <= self._tolerance:
            doubt = f"fewer than {SMALL_SAMPLE} independent runs or tasks"
        return "undecided", "too_few_samples", f"{phrases.movement(row)}. Too few samples: {doubt}."

    def _without_baseline(self, row: Change) -> _CheckFields:
        """Checks a measure that the baseline never observed, taking the candidate's whole rate as possible harm."""
        name, figures = phrases.name(row), row.candidate
        most = wilson(figures.failures, figures.observed, ALPHA)[1]
        if most <= self._tolerance and not figures.small_sample:
            return "pass", "harm_ruled_out", f"{name} has no baseline, but fails at most {phrases.percent(most)}."
        as_blind_as_before = bool(row.baseline.unavailable) and row.coverage_gap == 0
        if self._is_rare(row, most) and (as_blind_as_before or not figures.failures):
            return _few_runs(row)
        detail = f"{name} is not comparable: {phrases.blind_spots(row)}. It fails {phrases.share_of_runs(figures)}."
        return "undecided", "not_comparable", detail

    def _shares(self, row: Change) -> tuple[float, float]:
        """Of each arm's runs, those on which the measure was observed."""
        return (
            row.baseline.observed / self._comparison.baseline.runs,
            row.candidate.observed / self._comparison.candidate.runs,
        )

    def _is_rare(self, row: Change, harm: float) -> bool:
        """Whether it touches so few runs that even this harm, spread over all of them, is within the tolerance."""
        share = max(self._shares(row))
        return share <= _RARE and harm * share <= self._tolerance


def _few_runs(row: Change) -> _CheckFields:
    return "not_checked", "few_runs", f"{phrases.name(row)} was observed on too few runs to check: {_rates(row)}."


def _coverage_lost(row: Change, how: str) -> _CheckFields:
    return "undecided", "coverage_lost", f"{phrases.name(row)} is not comparable, having lost its coverage: {how}."
