"""`compare`: two arms side by side. These classes are its JSON, so fields are only ever added."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from classifier.analysis.compare.changes import Change, measure, unmeasured
from classifier.analysis.compare.measures import WITHOUT_PASS, Matching, Pairing, measures_against
from classifier.analysis.compare.phrases import conclusions, shift_conclusions
from classifier.analysis.compare.shifts import Shift, find_shifts
from classifier.analysis.compare.trials import Estimate, estimate
from classifier.analysis.render.phrases import moment, percent
from classifier.analysis.report.distribution import JudgeSummary, rate_of, summarise_judge
from classifier.model.bucket import Bucket
from classifier.model.prose import plural
from classifier.stats.proportions import ALPHA, Difference, Pairs, TwoSamples
from classifier.tally.arm import Arm, Behaviour, Per

_FEWEST_SIGNIFICANT = 6
_HOURS_GAP, _AGENT_GAP = 0.25, 0.10
"""The differences, as shares of an arm's runs, that are worth a warning."""
_UNTESTED = ("not_comparable", "unavailable", "not_applicable")


class NamedArm(NamedTuple):
    name: str
    arm: Arm


class ArmSummary(Struct):
    name: str
    runs: int
    tasks: int
    rubrics: dict[str, int]
    judge: JudgeSummary
    weighted_runs: float | None
    conversations: int | None


class Comparison(Struct):
    baseline: ArmSummary
    candidate: ArmSummary
    conclusions: list[str]
    warnings: list[str]
    tests: int
    """How many measures were tested."""
    without_pass: Change
    buckets: list[Change]
    """Largest harm first: those that are worse, then critical ones that rose, then the rest."""
    pairing: Pairing | None
    per: Per
    shifts: list[Shift]

    @property
    def rows(self) -> list[Change]:
        return [self.without_pass, *self.buckets]


def compare(baseline: NamedArm, candidate: NamedArm, rubric: Mapping[str, Bucket]) -> Comparison:
    old, new = baseline.arm, candidate.arm
    first, second = measures_against(old, new), measures_against(new, old)
    counts = {name: (first[name], second[name]) for name in first}
    rows = {name: unmeasured(name, *pair) for name, pair in counts.items()}
    for bucket in old.buckets | new.buckets:
        _describe(rows[bucket], bucket, old, new, rubric.get(bucket))
    testable = {name: pair for name, pair in counts.items() if all(side.observed for side in pair)}
    # The many lesser buckets must not hide a critical one, nor those that fired too seldom to be significant (Tarone).
    critical = {
        name
        for name, (before, after) in testable.items()
        if rows[name].severity == "critical" and before.failures + after.failures >= _FEWEST_SIGNIFICANT
    }
    matching, same_runs = Matching(old, new), _same_runs(old, new)
    tasks_suffice = _tasks_suffice(old, matching) and _tasks_suffice(new, matching)
    for name, (before, after) in testable.items():
        plain = tasks_suffice or not (before.adjusted or after.adjusted)
        found = estimate(matching.cells(name, before, after), None if plain else (before, after))
        if same_runs:
            found = Estimate(Difference(Pairs(0, 0, after.effective_runs)), found.tasks)
        is_critical = rows[name].severity == "critical"
        measure(rows[name], found, len(critical | {name} if is_critical else testable))
        if name and is_critical:
            rows[name].new_in_tasks = matching.newly_failing(name)
    without_pass = rows.pop(WITHOUT_PASS)
    buckets = sorted(rows.values(), key=_largest_harm_first)
    pairing, shifts = matching.pairing(), find_shifts(old, new)
    return Comparison(
        baseline=_side(*baseline),
        candidate=_side(*candidate),
        conclusions=[*conclusions(without_pass, buckets), *shift_conclusions(shifts, new.per)],
        warnings=_warnings(old, new, pairing, matching),
        tests=len(testable),
        without_pass=without_pass,
        buckets=buckets,
        pairing=pairing,
        per=new.per if new.runs else old.per,
        shifts=shifts,
    )


def _tasks_suffice(arm: Arm, matching: Matching) -> bool:
    """Whether allowing for tasks is all that the arm needs: nothing is sampled, and each conversation is in one."""
    in_tasks = arm.turns_share_tasks and not matching.single_task
    return arm.weighted_runs is None and (arm.conversations is None or in_tasks)


def _describe(row: Change, name: str, baseline: Arm, candidate: Arm, bucket: Bucket | None) -> None:
    recorded = [arm.buckets[name] for arm in (candidate, baseline) if name in arm.buckets]
    row.severity = recorded[0].severity or recorded[-1].severity or (bucket.severity if bucket else None)
    row.shadow = recorded[0].shadow or bool(bucket and bucket.shadow)
    row.in_baseline = name in baseline.buckets or not baseline.runs
    if name in candidate.buckets and candidate.buckets[name].observed != row.candidate.observed:
        row.among_failures = rate_of(candidate.buckets[name])
    if bucket:
        row.title, row.fix = bucket.title or None, bucket.fix
    row.evidence, row.example_runs = candidate.details.evidence.get(name), candidate.details.examples.get(name, [])


def _same_runs(baseline: Arm, candidate: Arm) -> bool:
    identified = baseline.fingerprint is not None
    same_buckets = baseline.marked == (candidate.fingerprinted or candidate.marked)
    return identified and baseline.fingerprint == candidate.fingerprint and same_buckets


def _largest_harm_first(row: Change) -> tuple[int, bool, bool, float, str]:
    if row.finding in _UNTESTED:
        return _UNTESTED.index(row.finding) + 1, False, False, 0, row.bucket or ""
    # In runs, since one failure among the few runs that a bucket applies to is many points.
    added = (row.change or 0) * row.candidate.observed
    return 0, row.finding != "worse", not row.is_critical_rise, -added, row.bucket or ""


def _side(name: str, arm: Arm) -> ArmSummary:
    judge = summarise_judge(arm.judge)
    return ArmSummary(name, arm.runs, len(arm.tasks), arm.rubrics, judge, arm.weighted_runs, arm.conversations)


def _warnings(baseline: Arm, candidate: Arm, pairing: Pairing | None, matching: Matching) -> list[str]:
    arms = {"baseline": baseline, "candidate": candidate}
    warnings = [f"The {role} has no runs." for role, arm in arms.items() if not arm.runs]
    same_runs = _same_runs(baseline, candidate)
    if len(baseline.rubrics.keys() | candidate.rubrics.keys()) > 1:
        versions = "; ".join(f"{role}: {', '.join(sorted(arm.rubrics)) or 'not given'}" for role, arm in arms.items())
        warnings.append(f"The rubric versions differ ({versions}), so a change may be the rubric's, not the agent's.")
        if same_runs:
            warnings.append("These are the same runs under two rubrics. `rubric diff OLD NEW TRACES` says which moved.")
    elif same_runs:
        warnings.append("Both arms hold the same run ids with the same results. Is the candidate the right file?")
    if matching.single_task:
        warnings.append("The runs name only one task, so the findings hold for that task alone.")
    elif pairing and (pairing.only_in_baseline or pairing.only_in_candidate):
        warnings.append(
            f"The arms ran different tasks: {plural(pairing.only_in_baseline, 'task')} only in the baseline, "
            f"{pairing.only_in_candidate:,} only in the candidate."
        )
    elif not pairing and baseline.tasks and candidate.tasks:
        warnings.append("The arms share no task, so a change may be the tasks', not the agent's.")
    before, after, runs = baseline.behaviour, candidate.behaviour, (baseline.runs, candidate.runs)
    if not (before and after and all(runs)):
        return warnings
    # Two runs of one task list, or of part of it, are always made at different times, and no traffic differs.
    one_list = pairing and pairing.shared_tasks > min(pairing.only_in_baseline, pairing.only_in_candidate)
    unlike = None if one_list else _hours(before, after, runs), _agents(before, after, runs)
    return [*warnings, *filter(None, unlike)]


def _beyond_chance(first: float, second: float, runs: tuple[int, int], tests: int) -> bool:
    return TwoSamples(first * runs[0], runs[0], second * runs[1], runs[1]).exact_p() * tests < ALPHA


def _hours(before: Behaviour, after: Behaviour, runs: tuple[int, int]) -> str | None:
    if not (before.times and after.times):
        return None
    shares = [
        (bisect_right(before.times, time) / len(before.times), bisect_right(after.times, time) / len(after.times))
        for time in (*before.times, *after.times)
    ]
    first, second = max(shares, key=lambda pair: abs(pair[0] - pair[1]))
    if abs(first - second) <= _HOURS_GAP or not _beyond_chance(first, second, runs, len(before.times)):
        return None
    spans = "; ".join(
        f"{role} {moment(times[0])} to {moment(times[-1])}, half of it by {moment(times[len(times) // 2])}"
        for role, times in (("baseline", before.times), ("candidate", after.times))
    )
    return (
        f"The arms cover different hours ({spans}), so a change may come from anything else that happened then. "
        "`breakdown` compares over the same hours."
    )


def _agents(before: Behaviour, after: Behaviour, runs: tuple[int, int]) -> str | None:
    totals = sum(before.agents.values()), sum(after.agents.values())
    if not all(totals):
        return None
    shares = {
        name: (before.agents.get(name, 0) / totals[0], after.agents.get(name, 0) / totals[1])
        for name in sorted(before.agents.keys() | after.agents.keys())
    }
    gaps = {name: abs(first - second) for name, (first, second) in shares.items()}
    name = max(gaps, key=gaps.__getitem__)
    if sum(gaps.values()) / 2 <= _AGENT_GAP or not _beyond_chance(*shares[name], runs, len(shares)):
        return None
    return (
        f"The arms differ in their mix of agents: {name or 'the unnamed agent'} has {percent(shares[name][0])} of the "
        f"baseline's runs and {percent(shares[name][1])} of the candidate's. Compare one at a time, with --where."
    )
