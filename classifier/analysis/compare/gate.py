"""`gate`: a release decision. These classes are its JSON, so fields are only ever added.

A failure needs evidence of harm, corrected for the number of measures. A pass needs harm to be ruled out on every
measure, which takes no correction: each one more can only make a pass harder.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from classifier.analysis.compare import phrases
from classifier.analysis.compare.changes import Change
from classifier.analysis.compare.comparison import Comparison
from classifier.analysis.compare.phrases import shift_sentence, why_unmeasured
from classifier.analysis.compare.shifts import NEW_ERROR_TYPES, SHIFTS, TOOL_MIX
from classifier.analysis.render.phrases import percent, points, share_of_runs
from classifier.model.bucket import Bucket
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural
from classifier.model.reasons import UNAVAILABLE
from classifier.stats.proportions import ALPHA, SMALL_SAMPLE, Difference, wilson

GateResult = Literal["fail", "undecided", "pass", "not_checked"]
"""Gravest first."""
EXIT_CODES: dict[GateResult, int] = {"pass": 0, "fail": 1, "undecided": 3}
PASS_RATE = "pass_rate"
"""Its name in --ignore."""
_GATED_SHIFTS = ("refusals", "answers_without_call")
"""An agent that does nothing fires no bucket, so these fail the gate unasked."""
_SHIFT_CURE = "Give both arms runs that show the figure, or drop --fail-on-shift"
_OWED_VERDICTS = ("verdict_pending", "evaluator_failed", "judge_")
"""How the reasons begin that show a judge, and no verdict. With others, such as lost spans, there may be no judge."""
_CRITICAL_SHARE = 0.2
"""Of the tolerance."""
_GROWTH = [1.05**power for power in range(1, 200)]
_RARE = 0.25
"""A measure observed on no more than this share of the runs will seldom have a sample of its own."""


class Check(Struct):
    bucket: str | None
    """Null for the pass rate, and for the input as a whole."""
    result: GateResult
    reason: str
    detail: str
    shift: str | None = None
    """Set on the check of a shift."""
    more_needed: int | None = None
    """About how many more tasks, or else runs, in each arm would settle it, if the rates hold."""


class Decision(Struct):
    result: GateResult
    exit_code: int
    tolerance: float
    checks: list[Check]
    comparison: Comparison
    harm_ruled_out: list[str]
    """The buckets, and `pass rate`, on which harm beyond the tolerance is ruled out."""
    next_steps: list[str]
    """What would settle the checks that are undecided."""


def decide(
    comparison: Comparison,
    rubric: Mapping[str, Bucket],
    tolerance: float,
    ignored: Collection[str] = (),
    rejected: int = 0,
    shift_limits: Mapping[str, float] | None = None,
) -> Decision:
    rows = {row.bucket: row for row in comparison.rows}
    known = {*rubric, *filter(None, rows), PASS_RATE, *_GATED_SHIFTS}
    for name in ignored:
        if name not in known:
            raise UsageError(f"--ignore {name!r}: there is no such bucket{did_you_mean(name, known)}.")
    checks = []
    if rejected:
        detail = f"{plural(rejected, 'piece')} of input could not be read; stderr names them."
        checks.append(Check(None, "fail", "input_rejected", detail))
    for row in rows.values():
        bucket = rubric.get(row.bucket) if row.bucket else None
        if row.shadow or (row.bucket or PASS_RATE) in ignored:
            shown = phrases.movement(row) if row.change is not None else f"{phrases.name(row)}: {_rates(row)}"
            checks.append(Check(row.bucket, "not_checked", "shadow" if row.shadow else "ignored", f"{shown}."))
        else:
            checks += _Checker(comparison, row, tolerance).checks(bucket.ceiling if bucket else None)
    if all(check.result == "not_checked" for check in checks):
        checks.append(Check(None, "undecided", "nothing_measured", _nothing_measured(comparison)))
    ruled_out = [check.bucket or "pass rate" for check in checks if check.reason == "harm_ruled_out"]
    asked = shift_limits or {}
    checks += [_shift_check(comparison, name, limit) for name, limit in asked.items()]
    for check in (_shift_check(comparison, name, tolerance) for name in _GATED_SHIFTS if name not in asked):
        if check.result == "fail":
            checks.append(replace(check, result="not_checked", reason="ignored") if check.shift in ignored else check)
    checks.sort(key=lambda check: get_args(GateResult).index(check.result))
    result, steps = checks[0].result, _next_steps(checks, rows, comparison)
    return Decision(result, EXIT_CODES[result], tolerance, checks, comparison, ruled_out, steps)


def _next_steps(checks: Sequence[Check], rows: Mapping[str | None, Change], comparison: Comparison) -> list[str]:
    """The evidence that is missing, a sentence for each cause, and then the sample that is."""
    names_by_cure: dict[str, list[str]] = {}
    for check in checks:
        if check.result == "undecided" and not check.more_needed:
            is_whole = check.reason == "nothing_measured"
            name = check.shift or check.bucket or ("the input" if is_whole else "the pass rate")
            cure = _cure(rows.values() if is_whole else [rows[check.bucket]])
            names_by_cure.setdefault(_SHIFT_CURE if check.shift else cure, []).append(name)
    steps = [f"{cure} (for {', '.join(names)})." for cure, names in names_by_cure.items()]
    if more := max(check.more_needed or 0 for check in checks):
        unit = "task" if comparison.candidate.tasks > 1 else comparison.per
        steps.append(f"About {plural(more, f'more {unit}')} in each arm would settle it, if the rates hold.")
    return steps


def _cure(rows: Iterable[Change]) -> str:
    """What to do about the commonest reason why these measures were unavailable."""
    reasons: Counter[str] = Counter()
    for row in rows:
        reasons.update((row.baseline if row.coverage_gap > 0 else row.candidate).unavailable_reasons)
    if reasons and (why := UNAVAILABLE.get(reasons.most_common(1)[0][0])):
        return f"{why.meaning}. {why.cure}"
    return "Run the same work under the same rubric in both arms, or --ignore what no longer applies"


def parse_shift_limits(flags: Sequence[str]) -> dict[str, float]:
    """Reads `--fail-on-shift NAME` and `NAME=PERCENT` into the size of shift that each name is allowed."""
    limits = {}
    for flag in ",".join(flags).split(",") if flags else ():
        name, _, size = (part.strip() for part in flag.partition("="))
        if name not in (*SHIFTS, "tokens"):
            hint, choices = did_you_mean(name, SHIFTS), ", ".join(("tokens", *SHIFTS))
            raise UsageError(f"--fail-on-shift {name!r}: no such shift{hint}. Choose from: {choices}.")
        if size and (name == NEW_ERROR_TYPES or not re.fullmatch(r"\d+(\.\d+)?%?", size)):
            raise UsageError(f"--fail-on-shift {flag!r}: write NAME or, for a shift that has a size, NAME=PERCENT.")
        for each in ("input_tokens", "output_tokens") if name == "tokens" else (name,):
            limits[each] = float(size.rstrip("%") or 0) / 100
    return limits


def _shift_check(comparison: Comparison, name: str, limit: float) -> Check:
    """Fails a rise beyond the limit, and for tool use a fall too. A fall in any other figure is no harm."""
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


def _tolerance_of(row: Change, tolerance: float) -> float:
    """The harm that this measure is allowed: a fifth of the tolerance for a critical bucket that rose. Unless the rise
    looks real its baseline's rate is added, since that many failures come and go by chance."""
    if not row.is_critical_rise:
        return tolerance
    return min(tolerance, tolerance * _CRITICAL_SHARE + (0 if row.leans_worse else row.baseline.rate or 0))


class _Checker:
    """The checks of one measure."""

    def __init__(self, comparison: Comparison, row: Change, tolerance: float) -> None:
        self._baseline, self._candidate, self._row = comparison.baseline, comparison.candidate, row
        self._tolerance = _tolerance_of(row, tolerance)

    def checks(self, ceiling: float | None) -> list[Check]:
        row, failures = self._row, []
        if row.finding == "worse":
            lead = "" if row.bucket else "The pass rate is significantly worse. "
            detail = f"{lead}{phrases.movement(row)}: {phrases.significance(row)}."
            failures.append(Check(row.bucket, "fail", "significantly_worse", detail))
        own = row.among_failures or row.candidate  # the rate that alerts hold against the ceiling
        if ceiling is not None and own.rate is not None and own.rate > ceiling:
            detail = f"{row.bucket} is at {share_of_runs(own)}, over its ceiling of {ceiling * 100:g}%."
            failures.append(Check(row.bucket, "fail", "over_ceiling", detail))
        if failures or not (self._baseline.runs and self._candidate.runs):
            return failures
        check = self._rule_out_harm()
        owed = sum(runs for why, runs in row.candidate.unavailable_reasons.items() if why.startswith(_OWED_VERDICTS))
        if check.result == "not_checked" and row.bucket is None and owed > self._tolerance * self._candidate.runs:
            return [self._check("undecided", "verdicts_missing", f"lacks verdicts: {phrases.blind_spots(row)}")]
        return [check]

    def _check(self, result: GateResult, reason: str, predicate: str) -> Check:
        return Check(self._row.bucket, result, reason, f"{phrases.name(self._row)} {predicate}.")

    def _rule_out_harm(self) -> Check:
        row, sight, (before, after) = self._row, phrases.blind_spots(self._row), self._shares()
        if not row.in_baseline:
            now = f"is not in the baseline. In the candidate: {share_of_runs(row.candidate)}"
            return self._check("not_checked", "not_in_baseline", now)
        if row.finding == "not_applicable":
            return self._check("not_checked", "not_applicable", "applies to no run")
        if row.finding == "unavailable":
            return self._check("not_checked", "unavailable", f"is unavailable: {sight}")
        if not row.candidate.observed:
            return self._few_runs() if row.coverage_gap == 0 and before <= self._tolerance else self._lost(sight)
        if row.harm_bounds is None:
            return self._without_baseline()
        most = row.harm_bounds[1]
        if most <= self._tolerance and not row.small_sample:
            detail = f"{phrases.movement(row)}: at worst {points(most)} points."
            return Check(row.bucket, "pass", "harm_ruled_out", detail)
        if row.finding == "not_comparable" and row.coverage_gap < 0:
            return self._lost(sight)
        if row.finding == "not_comparable":
            return self._check("undecided", "not_comparable", f"is not comparable: {sight}")
        if before > _RARE and after < before * _RARE:
            return self._lost(f"observed on {percent(before)} of runs, now {percent(after)}")
        if self._is_rare(most) and not row.leans_worse:
            return self._few_runs()
        doubt = f"harm of up to {most * 100:.1f} points is not ruled out"
        if most <= self._tolerance:
            doubt = f"fewer than {SMALL_SAMPLE} independent runs, conversations or tasks"
        elif row.is_critical_rise:
            doubt += f", and this critical bucket is held to {self._tolerance * 100:.1f}"
        detail = f"{phrases.movement(row)}. Too few samples: {doubt}."
        return Check(row.bucket, "undecided", "too_few_samples", detail, more_needed=self._more_needed())

    def _more_needed(self) -> int:
        """Grows the table that was tested until it would pass or fail. The answer has two significant digits."""
        row, table = self._row, self._row.table
        assert table is not None

        def settles(growth: float) -> bool:
            grown = Difference(type(table)(*(count * growth for count in astuple(table))))
            passes = grown.interval(ALPHA)[1] <= self._tolerance and row.units * growth >= SMALL_SAMPLE
            return passes or (table.change > 0 and grown.p_value() * row.tests < ALPHA)

        growth = _GROWTH[bisect_left(_GROWTH, True, hi=len(_GROWTH) - 1, key=settles)]
        more = math.ceil((growth - 1) * (self._candidate.tasks if self._candidate.tasks > 1 else self._candidate.runs))
        return int(float(f"{more:.2g}"))

    def _without_baseline(self) -> Check:
        """Checks a measure that the baseline never observed, taking the candidate's whole rate as possible harm."""
        row, figures = self._row, self._row.candidate
        most = wilson((figures.rate or 0) * figures.effective_runs, figures.effective_runs, ALPHA)[1]
        if most <= self._tolerance and not figures.small_sample:
            return self._check("pass", "harm_ruled_out", f"has no baseline, but fails at most {percent(most)}")
        as_blind_as_before = bool(row.baseline.unavailable) and row.coverage_gap == 0
        if self._is_rare(most) and (as_blind_as_before or not figures.failures):
            return self._few_runs()
        unlike = f"is not comparable: {phrases.blind_spots(row)}. It fails {share_of_runs(figures)}"
        return self._check("undecided", "not_comparable", unlike)

    def _shares(self) -> tuple[float, float]:
        """Of each arm's runs, those on which the measure was observed."""
        return self._row.baseline.observed / self._baseline.runs, self._row.candidate.observed / self._candidate.runs

    def _is_rare(self, harm: float) -> bool:
        """Whether it touches so few runs that even this harm, spread over all of them, is within the tolerance."""
        share = max(self._shares())
        return share <= _RARE and harm * share <= self._tolerance

    def _few_runs(self) -> Check:
        return self._check("not_checked", "few_runs", f"was observed on too few runs to check: {_rates(self._row)}")

    def _lost(self, how: str) -> Check:
        return self._check("undecided", "coverage_lost", f"is not comparable, having lost its coverage: {how}")
