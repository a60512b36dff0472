"""`gate`: a release decision. These classes are its JSON, so fields are only ever added.

A failure needs evidence of harm, corrected for the number of measures. A pass needs harm to be ruled out on every
measure, which takes no correction: each one more can only make a pass harder.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from classifier.analysis.compare import phrases
from classifier.analysis.compare.changes import Change
from classifier.analysis.compare.comparison import Comparison
from classifier.analysis.compare.phrases import shift_sentence, why_unmeasured
from classifier.analysis.compare.shifts import NEW_ERROR_TYPES, SHIFTS, TOOL_MIX
from classifier.analysis.render.phrases import percent, points, share_of_runs
from classifier.model.bucket import Bucket
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural
from classifier.stats.proportions import ALPHA, SMALL_SAMPLE, wilson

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
    shift: str | None = None
    """Set on the checks that --fail-on-shift asks for."""


class Decision(Struct):
    result: GateResult
    exit_code: int
    tolerance: float
    checks: list[Check]
    comparison: Comparison
    harm_ruled_out: list[str]
    """The buckets, and `pass rate`, on which harm beyond the tolerance is ruled out."""


def decide(
    comparison: Comparison,
    rubric: Mapping[str, Bucket],
    tolerance: float,
    ignored: Collection[str] = (),
    rejected: int = 0,
    shift_limits: Mapping[str, float] | None = None,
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
    ruled_out = [check.bucket or "pass rate" for check in checks if check.reason == "harm_ruled_out"]
    checks += [_shift_check(comparison, name, limit) for name, limit in (shift_limits or {}).items()]
    order: tuple[GateResult, ...] = ("fail", "undecided", "pass", "not_checked")
    checks.sort(key=lambda check: order.index(check.result))
    return Decision(checks[0].result, EXIT_CODES[checks[0].result], tolerance, checks, comparison, ruled_out)


def parse_shift_limits(flags: Sequence[str]) -> dict[str, float]:
    """Reads `--fail-on-shift NAME` and `NAME=PERCENT` into the size of shift that each name is allowed."""
    limits = {}
    for flag in ",".join(flags).split(",") if flags else ():
        name, _, size = (part.strip() for part in flag.partition("="))
        if name not in (*SHIFTS, "tokens"):
            choices = ", ".join(("tokens", *SHIFTS))
            raise UsageError(
                f"--fail-on-shift {name!r}: no such shift{did_you_mean(name, SHIFTS)}. Choose from: {choices}."
            )
        if size and (name == NEW_ERROR_TYPES or not re.fullmatch(r"\d+(\.\d+)?%?", size)):
            raise UsageError(f"--fail-on-shift {flag!r}: write NAME or, for a shift that has a size, NAME=PERCENT.")
        for each in ("input_tokens", "output_tokens") if name == "tokens" else (name,):
            limits[each] = float(size.rstrip("%") or 0) / 100
    return limits


def _shift_check(comparison: Comparison, name: str, limit: float) -> Check:
    """A fall in tokens, time, refusals or answers with no call is no harm. Tool use may not move either way."""
    rows = [row for row in comparison.shifts if row.name == name]
    harmful = ("rose", "new", "fell") if name in ("tool_calls", TOOL_MIX) else ("rose", "new")
    if found := [row for row in rows if row.finding in harmful and row.size > limit]:
        return Check(None, "fail", "shifted", " ".join(shift_sentence(row, comparison.per) for row in found[:5]), name)
    if rows[0].finding in ("unavailable", "not_comparable"):
        return Check(None, "undecided", "shift_not_measured", f"{name} is {why_unmeasured(rows[0])}.", name)
    return Check(None, "pass", "no_shift", f"{name} shows no shift that fails the gate.", name)


def _rates(row: Change) -> str:
    return f"baseline {share_of_runs(row.baseline)}, candidate {share_of_runs(row.candidate)}"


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
        own = row.among_failures or row.candidate  # the rate that alerts hold against the ceiling
        if ceiling is not None and own.rate is not None and own.rate > ceiling:
            over = f"{share_of_runs(own)}, over its ceiling of {ceiling * 100:g}%"
            failures.append(Check(row.bucket, "fail", "over_ceiling", f"{row.bucket} is at {over}."))
        if failures or not (self._comparison.baseline.runs and self._comparison.candidate.runs):
            return failures
        return [Check(row.bucket, *self._rule_out_harm(row))]

    def _rule_out_harm(self, row: Change) -> _CheckFields:
        name, sight = phrases.name(row), phrases.blind_spots(row)
        if not row.in_baseline:
            now = share_of_runs(row.candidate)
            return "not_checked", "not_in_baseline", f"{name} is not in the baseline. In the candidate: {now}."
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
            return "pass", "harm_ruled_out", f"{phrases.movement(row)}: at worst {points(most)} points."
        if row.finding == "not_comparable" and row.coverage_gap < 0:
            return _coverage_lost(row, sight)
        if row.finding == "not_comparable":
            return "undecided", "not_comparable", f"{name} is not comparable: {sight}."
        if before > _RARE and after < before * _RARE:
            return _coverage_lost(row, f"observed on {percent(before)} of runs, now {percent(after)}")
        if self._is_rare(row, most) and not phrases.leans_worse(row):
            return _few_runs(row)
        doubt = f"harm of up to {most * 100:.1f} points is not ruled out"
        if most <= self._tolerance:
            doubt = f"fewer than {SMALL_SAMPLE} independent runs, conversations or tasks"
        return "undecided", "too_few_samples", f"{phrases.movement(row)}. Too few samples: {doubt}."

    def _without_baseline(self, row: Change) -> _CheckFields:
        """Checks a measure that the baseline never observed, taking the candidate's whole rate as possible harm."""
        name, figures = phrases.name(row), row.candidate
        most = wilson((figures.rate or 0) * figures.effective_runs, figures.effective_runs, ALPHA)[1]
        if most <= self._tolerance and not figures.small_sample:
            return "pass", "harm_ruled_out", f"{name} has no baseline, but fails at most {percent(most)}."
        as_blind_as_before = bool(row.baseline.unavailable) and row.coverage_gap == 0
        if self._is_rare(row, most) and (as_blind_as_before or not figures.failures):
            return _few_runs(row)
        detail = f"{name} is not comparable: {phrases.blind_spots(row)}. It fails {share_of_runs(figures)}."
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
