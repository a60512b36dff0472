"""A distribution, for people."""

import math
from collections.abc import Sequence

from classifier.analysis import phrases
from classifier.analysis.distribution import BucketRate, Distribution, JudgeSummary
from classifier.analysis.phrases import percent, percents
from classifier.analysis.render.document import Line, Mark, Report, Row, RowChart, Section, Table, Tone
from classifier.analysis.stats import SMALL_SAMPLE
from classifier.model.prose import plural


def report_document(source: str, groups: Sequence[Distribution], notes: Sequence[str]) -> Report:
    runs = sum(group.runs for group in groups)
    document = Report(f"Failure report: {plural(runs, 'run')}", [Line(f"From {source}", "muted")])
    document.lines += [Line(note, "warn") for note in notes]
    if not runs:
        document.lines.append(Line("No records, so nothing was measured.", "warn"))
    if len(groups) > 1:
        document.sections.append(_overview(groups))
    for group in groups:
        if group.labels:
            document.sections.append(
                Section(f"{_title(group)}: {plural(group.runs, 'run')}", _about(group), major=True)
            )
        else:
            document.lines += _about(group)
        document.sections += filter(None, [_judge(group), _buckets(group), _mix(group), _fixes(group), _blind(group)])
    return document


def _title(group: Distribution) -> str:
    return ", ".join(f"{name}={'(none)' if value is None else value}" for name, value in group.labels.items())


def _overview(groups: Sequence[Distribution]) -> Section:
    rows = [
        Row(
            [
                _title(group),
                f"{group.runs:,}",
                *(f"{group.outcomes[outcome]:,}" for outcome in ("flagged", "inconclusive")),
                _pass_rate(group.judge),
                next(iter(group.primary_mix), "-"),
            ]
        )
        for group in groups
    ]
    columns = ["group", "runs", "flagged", "inconclusive", "pass rate", "commonest primary bucket"]
    return Section("Groups", table=Table(columns, "wrrrrl", rows))


def _about(group: Distribution) -> list[Line]:
    outcomes = ", ".join(f"{runs:,} {outcome}" for outcome, runs in group.outcomes.items())
    lines = [Line(outcomes + (f"; {group.incomplete:,} incomplete" if group.incomplete else ""))]
    if len(group.rubrics) > 1:
        lines.append(Line(f"Several rubric versions are mixed here: {', '.join(group.rubrics)}", "warn"))
    elif group.rubrics:
        lines.append(Line(f"Rubric {next(iter(group.rubrics))}", "muted"))
    if group.small_sample:
        lines.append(Line(f"The sample is too small: with under {SMALL_SAMPLE} runs, every rate is rough.", "warn"))
    return lines


def _pass_rate(judge: JudgeSummary) -> str:
    if judge.pass_rate is None:
        return "unavailable" if judge.unavailable else "not applicable"
    return percent(judge.pass_rate)


def _judge(group: Distribution) -> Section:
    judge = group.judge
    if judge.not_expected == group.runs:
        return Section("Judge", [Line("No run expects a judge, so there is no pass rate.", "muted")])
    reached = f"{judge.reached:,} of {plural(group.runs - judge.not_expected, 'run')} reached the judge"
    lines = [Line(f"{reached}: {judge.passed:,} passed, {judge.failed:,} failed.")]
    if judge.not_reached:
        lines.append(Line(f"{plural(judge.not_reached, 'run')} ended before a required judge, so without a pass."))
    if judge.unavailable:
        why = phrases.reasons(judge.unavailable_reasons)
        lines.append(Line(f"The verdict is unavailable for {plural(judge.unavailable, 'run')}: {why}.", "warn"))
    if judge.not_expected:
        lines.append(Line(f"No judge is expected for {plural(judge.not_expected, 'other run')}.", "muted"))
    summary = f"Pass rate {_pass_rate(judge)}"
    if judge.interval and judge.coverage is not None:
        summary += (
            f" ({judge.passed:,} of {judge.passed + judge.without_pass:,}, 95% interval {percents(judge.interval)}, "
            f"coverage {percent(judge.coverage)}{', sample too small' * judge.small_sample})"
        )
    if judge.mean_partial_score is not None:
        summary += f"; mean partial score {judge.mean_partial_score:.1f}% over {plural(judge.scored, 'run')}"
    lines.append(Line(f"{summary}."))
    if judge.unexplained_share is not None:
        text = (
            f"Unexplained by any cause: {judge.unexplained:,} of {plural(judge.failed, 'judge failure')} "
            f"({percent(judge.unexplained_share)})"
        )
        if judge.unexplained_with_blind_spots:
            text += f"; in {judge.unexplained_with_blind_spots:,} of those a bucket was unavailable"
        lines.append(Line(f"{text}."))
    return Section("Judge", lines)


def _buckets(group: Distribution) -> Section | None:
    if not group.buckets:
        return None
    top = axis_end(max((row.interval[1] for row in group.buckets if row.interval), default=1))
    legend = "Bar: the rate. Line: its interval. Hatched: the bounds, had every unavailable run gone one way."
    chart = RowChart("bars", 0, top, ("0", f"{top:.0%}"), legend)
    lines = [Line("Bounds are the rate if none, and if all, of the unavailable runs had failed.", "muted")]
    columns = ["bucket", "rate", "95% interval", "failures", "observed", "unavailable", "n/a", "coverage", "bounds"]
    table = Table([*columns, "note"], "lrrrrrrrrl", [_bucket(row) for row in group.buckets], chart)
    return Section("Buckets", lines if any(row.unavailable for row in group.buckets) else [], table)


def axis_end(largest: float) -> float:
    return min(1.0, max(1, math.ceil(largest * 20)) / 20) if largest > 0.01 else 0.01


def _bucket(row: BucketRate) -> Row:
    bounds = row.bounds if row.unavailable and row.observed else None
    cells = [
        row.bucket,
        phrases.rate(row),
        percents(row.interval) if row.interval else "-",
        f"{row.failures:,}" if row.observed else "-",
        *(f"{runs:,}" for runs in (row.observed, row.unavailable, row.not_applicable)),
        percent(row.coverage) if row.coverage else "-" if row.coverage is None else "none",
        percents(bounds) if bounds else "-",
        ", ".join(["shadow"] * row.shadow + ["sample too small"] * row.small_sample),
    ]
    tone: Tone = "plain" if row.observed else "warn" if row.unavailable else "muted"
    return Row(cells, tone, None if row.rate is None else Mark(row.rate, row.interval, bounds))


def _mix(group: Distribution) -> Section | None:
    total = sum(group.primary_mix.values())
    if not total:
        return None
    rows = [
        Row([bucket, f"{runs:,}", percent(runs / total), percent(runs / group.runs)], mark=Mark(runs / total))
        for bucket, runs in group.primary_mix.items()
    ]
    chart = RowChart("bars", 0, 1, ("0", "100%"))
    return Section(
        "Primary bucket mix", table=Table(["bucket", "runs", "of the mix", "of all runs"], "lrrr", rows, chart)
    )


def _fixes(group: Distribution) -> Section | None:
    lines = []
    for rank, fix in enumerate(group.fixes, 1):
        facts = ", ".join(filter(None, [fix.severity, plural(fix.failures, "run"), fix.team and f"team {fix.team}"]))
        remedy = " ".join(fix.fix.split()) if fix.fix else "not in this rubric; give --rubric to see its fix"
        lines.append(
            Line(f"{rank}. {fix.bucket} ({facts}): {remedy}", "bad" if fix.severity == "critical" else "plain")
        )
        if fix.examples:
            lines.append(Line(f"   Example traces: {', '.join(fix.examples)}", "muted"))
    return Section("What to fix first", lines) if lines else None


def _blind(group: Distribution) -> Section | None:
    rows = [Row([row.bucket, phrases.reasons(row.unavailable_reasons)]) for row in group.buckets if row.unavailable]
    return Section("Unavailable, by reason", table=Table(["bucket", "runs by reason"], "lw", rows)) if rows else None
