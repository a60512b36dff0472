"""`report`: one arm's distribution. These classes are its JSON, so fields are only ever added."""

from collections.abc import Mapping

from msgspec import Struct, structs

from classifier.analysis.arm import Arm, BucketCounts, JudgeCounts
from classifier.analysis.stats import SMALL_SAMPLE, wilson
from classifier.model.bucket import Bucket
from classifier.model.rates import Counts
from classifier.model.record import SEVERITIES

Interval = tuple[float, float]


class Rate(Struct):
    """Rates run from 0 to 1, and are null where nothing was observed."""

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


class BucketRate(Rate):
    bucket: str
    severity: str | None
    shadow: bool
    primary: int


class Fix(Struct):
    bucket: str
    severity: str | None
    failures: int
    fix: str | None
    team: str | None
    examples: list[str]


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


def describe(arm: Arm, labels: dict[str, str | None], rubric: Mapping[str, Bucket]) -> Distribution:
    buckets = [_bucket_rate(name, counts, rubric.get(name)) for name, counts in arm.buckets.items()]
    buckets.sort(key=lambda row: (-row.failures, row.observed == 0, row.coverage is None, row.bucket))
    failing = [row for row in buckets if row.failures and not row.shadow]
    failing.sort(key=lambda row: severity_rank(row.severity))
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
        fixes=[_fix(row, rubric.get(row.bucket), arm.buckets[row.bucket].examples) for row in failing],
    )


def rate_of(counts: Counts) -> Rate:
    applicable = counts.applicable
    return Rate(
        status="observed" if counts.observed else "unavailable" if counts.hidden else "not_applicable",
        failures=counts.failures,
        observed=counts.observed,
        unavailable=counts.hidden,
        not_applicable=sum(counts.not_applicable.values()),
        unavailable_reasons=_largest_first(counts.unavailable),
        not_applicable_reasons=_largest_first(counts.not_applicable),
        rate=counts.rate,
        interval=wilson(counts.failures, counts.observed) if counts.observed else None,
        coverage=counts.coverage,
        bounds=(counts.failures / applicable, (counts.failures + counts.hidden) / applicable) if applicable else None,
        small_sample=0 < counts.observed < SMALL_SAMPLE,
    )


def summarise_judge(judge: JudgeCounts) -> JudgeSummary:
    without_pass = rate_of(judge.without_pass())
    settled = without_pass.observed
    return JudgeSummary(
        passed=judge.passed,
        failed=judge.failed,
        not_reached=judge.not_reached,
        unavailable=without_pass.unavailable,
        not_expected=judge.not_expected,
        unavailable_reasons=without_pass.unavailable_reasons,
        reached=judge.passed + judge.failed,
        without_pass=without_pass.failures,
        pass_rate=judge.passed / settled if settled else None,
        interval=wilson(judge.passed, settled) if settled else None,
        coverage=without_pass.coverage,
        small_sample=without_pass.small_sample,
        scored=judge.scored,
        mean_partial_score=judge.score_sum / judge.scored if judge.scored else None,
        unexplained=judge.unexplained,
        unexplained_share=judge.unexplained / judge.failed if judge.failed else None,
        unexplained_with_blind_spots=judge.unexplained_with_blind_spots,
    )


def severity_rank(severity: str | None) -> int:
    return SEVERITIES.index(severity) if severity in SEVERITIES else len(SEVERITIES)


def _bucket_rate(name: str, counts: BucketCounts, bucket: Bucket | None) -> BucketRate:
    return BucketRate(
        **structs.asdict(rate_of(counts)),
        bucket=name,
        severity=counts.severity or (bucket.severity if bucket else None),
        shadow=counts.shadow,
        primary=counts.primary,
    )


def _fix(row: BucketRate, bucket: Bucket | None, examples: list[str]) -> Fix:
    fix, team = (bucket.fix, bucket.team) if bucket else (None, None)
    return Fix(row.bucket, row.severity, row.failures, fix, team, examples)


def _largest_first(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
