"""`report`: one arm's distribution. These classes are its JSON, so fields are only ever added."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec import Struct, structs

from classifier.model.bucket import Bucket
from classifier.model.rates import Counts
from classifier.model.reasons import UNAVAILABLE
from classifier.model.record import SEVERITIES
from classifier.stats.proportions import SMALL_SAMPLE, Interval, wilson
from classifier.tally.arm import Arm, JudgeCounts, Per
from classifier.tally.details import BlindSpot, Cost, EvidenceSummary, Example, FeedbackSummary

_Number = TypeVar("_Number", int, float)
_RANKS: dict[str | None, int] = {severity: rank for rank, severity in enumerate(SEVERITIES)}


class Rate(Struct):
    """Rates run from 0 to 1, and are null where nothing was observed. They are weighted; counts are of runs seen."""

    status: str
    failures: int
    observed: int
    unavailable: int
    not_applicable: int
    unavailable_reasons: dict[str, int]
    not_applicable_reasons: dict[str, int]
    rate: float | None
    interval: Interval | None
    coverage: float | None
    bounds: Interval | None
    """The rate if no unavailable run had failed, and if all had."""
    small_sample: bool
    effective_runs: float
    """How many independent, unsampled runs would give a rate that is as sure."""


class BucketRate(Rate):
    bucket: str
    severity: str | None
    shadow: bool
    primary: int
    title: str | None
    evidence: EvidenceSummary | None
    example_runs: list[Example]
    """Like `evidence`, from the runs where the bucket is primary or, if it never is, from those where it fired."""


class Fix(Struct):
    bucket: str
    severity: str | None
    failures: int
    fix: str | None
    team: str | None
    examples: list[str]
    """The trace ids of `example_runs`."""
    title: str | None
    primary: int
    evidence: EvidenceSummary | None
    example_runs: list[Example]


class SoleReason(Struct):
    """Runs that would be `clean` but for one thing that could not be seen."""

    reason: str
    runs: int
    meaning: str | None
    cure: str | None


class JudgeSummary(Struct):
    passed: int
    failed: int
    not_reached: int
    unavailable: int
    not_expected: int
    unavailable_reasons: dict[str, int]
    reached: int
    without_pass: int
    pass_rate: float | None
    interval: Interval | None
    coverage: float | None
    small_sample: bool
    scored: int
    mean_partial_score: float | None
    unexplained: int
    unexplained_share: float | None
    unexplained_with_blind_spots: int


class Distribution(Struct):
    labels: dict[str, str | None]
    runs: int
    incomplete: int
    small_sample: bool
    rubrics: dict[str, int]
    outcomes: dict[str, int]
    judge: JudgeSummary
    buckets: list[BucketRate]
    primary_mix: dict[str, int]
    fixes: list[Fix]
    """Buckets that are primary on some run come first."""
    per: Per
    weighted_runs: float | None
    """How many runs these stand for. Null when none was sampled."""
    conversations: int | None
    """Null when no two runs share one."""
    primary_shares: dict[str, float]
    """Of all runs, weighted."""
    inconclusive_for_one_reason: list[SoleReason]
    costs: list[Cost]
    feedback: FeedbackSummary | None
    blind_spot: BlindSpot | None
    """Null when no run failed."""


def describe(arm: Arm, labels: dict[str, str | None], rubric: Mapping[str, Bucket]) -> Distribution:
    buckets = [_bucket_rate(name, arm, rubric.get(name)) for name in arm.buckets]
    buckets.sort(key=lambda row: (-row.failures, row.observed == 0, row.coverage is None, row.bucket))
    failing = [row for row in buckets if row.failures and not row.shadow]
    details = arm.details
    weights = details.primary_weights or {row.bucket: float(row.primary) for row in buckets if row.primary}
    failing.sort(key=lambda row: (not row.primary, _RANKS.get(row.severity, len(_RANKS)), -weights.get(row.bucket, 0)))
    return Distribution(
        labels=labels,
        runs=arm.runs,
        incomplete=arm.incomplete,
        small_sample=arm.runs < SMALL_SAMPLE,
        rubrics=_largest_first(arm.rubrics),
        outcomes={"flagged": 0, "clean": 0, "inconclusive": 0} | _largest_first(arm.outcomes),
        judge=summarise_judge(arm.judge),
        buckets=buckets,
        primary_mix=_largest_first({row.bucket: row.primary for row in buckets if row.primary}),
        fixes=[_fix(row, rubric.get(row.bucket)) for row in failing],
        per=arm.per,
        weighted_runs=arm.weighted_runs,
        conversations=arm.conversations,
        primary_shares={name: part / (arm.weighted_runs or arm.runs) for name, part in _largest_first(weights).items()},
        inconclusive_for_one_reason=[_sole_reason(*each) for each in details.sole_reasons.items()],
        costs=details.costs,
        feedback=details.feedback,
        blind_spot=details.blind_spot,
    )


def rate_of(counts: Counts) -> Rate:
    rate, runs, coverage = counts.rate, counts.effective_runs, counts.coverage
    if counts.adjusted:
        least = (rate or 0) * (coverage or 0)
        most = least + 1 - (coverage or 0)
    else:
        least, most = ((counts.failures + more) / (counts.applicable or 1) for more in (0, counts.hidden))
    return Rate(
        status="observed" if counts.observed else "unavailable" if counts.hidden else "not_applicable",
        failures=counts.failures,
        observed=counts.observed,
        unavailable=counts.hidden,
        not_applicable=sum(counts.not_applicable.values()),
        unavailable_reasons=_largest_first(counts.unavailable),
        not_applicable_reasons=_largest_first(counts.not_applicable),
        rate=counts.rate,
        interval=None if rate is None else wilson(rate * runs if counts.adjusted else counts.failures, runs),
        coverage=counts.coverage,
        bounds=(least, most) if counts.applicable else None,
        small_sample=0 < (counts.adjusted.units if counts.adjusted else counts.observed) < SMALL_SAMPLE,
        effective_runs=runs,
    )


def summarise_judge(judge: JudgeCounts) -> JudgeSummary:
    without_pass = rate_of(judge.without_pass())
    runs = without_pass.effective_runs
    passes = (1 - judge.adjusted.rate) * runs if judge.adjusted else judge.passed
    score = judge.score_sum / judge.scored if judge.scored else None
    unexplained = judge.unexplained / judge.failed if judge.failed else None
    return JudgeSummary(
        passed=judge.passed,
        failed=judge.failed,
        not_reached=judge.not_reached,
        unavailable=without_pass.unavailable,
        not_expected=judge.not_expected,
        unavailable_reasons=without_pass.unavailable_reasons,
        reached=judge.passed + judge.failed,
        without_pass=without_pass.failures,
        pass_rate=passes / runs if runs else None,
        interval=wilson(passes, runs) if runs else None,
        coverage=without_pass.coverage,
        small_sample=without_pass.small_sample,
        scored=judge.scored,
        mean_partial_score=score if judge.weighted_score is None else judge.weighted_score,
        unexplained=judge.unexplained,
        unexplained_share=unexplained if judge.weighted_unexplained_share is None else judge.weighted_unexplained_share,
        unexplained_with_blind_spots=judge.unexplained_with_blind_spots,
    )


def _bucket_rate(name: str, arm: Arm, bucket: Bucket | None) -> BucketRate:
    counts = arm.buckets[name]
    return BucketRate(
        **structs.asdict(rate_of(counts)),
        bucket=name,
        severity=counts.severity or (bucket.severity if bucket else None),
        shadow=counts.shadow,
        primary=counts.primary,
        title=(bucket.title if bucket else None) or None,
        evidence=arm.details.evidence.get(name),
        example_runs=arm.details.examples.get(name, []),
    )


def _fix(row: BucketRate, bucket: Bucket | None) -> Fix:
    fix, team = (bucket.fix, bucket.team) if bucket else (None, None)
    ids = [name for example in row.example_runs if (name := example.trace_id or example.run_id)]
    return Fix(
        row.bucket, row.severity, row.failures, fix, team, ids, row.title, row.primary, row.evidence, row.example_runs
    )


def _sole_reason(reason: str, runs: int) -> SoleReason:
    meaning, cure = UNAVAILABLE.get(reason, (None, None))
    return SoleReason(reason, runs, meaning, cure or None)


def _largest_first(counts: Mapping[str, _Number]) -> dict[str, _Number]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
