"""A distribution, for people."""

import math
from collections.abc import Sequence

from classifier.analysis.render import phrases
from classifier.analysis.render.document import Line, Mark, Report, Row, RowChart, Section, Table, Tone
from classifier.analysis.render.phrases import percent, percents
from classifier.analysis.report.distribution import BucketRate, Distribution, JudgeSummary
from classifier.analysis.report.findings import blind_spot, costs, feedback, fixes, in_shadow
from classifier.model.prose import plural
from classifier.stats.proportions import SMALL_SAMPLE
from classifier.tally.arm import Per


def report_document(source: str, groups: Sequence[Distribution], notes: Sequence[str], runs: int, per: Per) -> Report:
    document = Report(f"Failure report: {plural(runs, per)}", [Line(f"From {source}", "muted")])
    document.lines += [Line(note, "warn") for note in notes]
    if not runs:
        document.lines.append(Line("No records, so nothing was measured.", "warn"))
    if sum(group.runs for group in groups) > runs:
        document.lines.append(Line(f"Some {per}s belong to several groups, and count in each.", "muted"))
    if len(groups) > 1:
        document.sections.append(_overview(groups))
    for group in groups:
        if group.labels:
            document.sections.append(Section(f"{_title(group)}: {plural(group.runs, per)}", _about(group), major=True))
        else:
            document.lines += _about(group)
        document.sections += filter(
            None,
            [view(group) for view in (fixes, _judge, feedback, blind_spot, _buckets, in_shadow, _mix, costs, _blind)],
        )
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
                next(iter(group.primary_shares), "-"),
            ]
        )
        for group in groups
    ]
    columns = ["group", f"{groups[0].per}s", "flagged", "inconclusive", "pass rate", "commonest primary bucket"]
    return Section("Groups", table=Table(columns, "wrrrrl", rows))


def _about(group: Distribution) -> list[Line]:
    outcomes = ", ".join(f"{runs:,} {outcome}" for outcome, runs in group.outcomes.items())
    lines = [Line(outcomes + (f"; {group.incomplete:,} incomplete" if group.incomplete else ""))]
    lines += _sole_reasons(group)
    if group.weighted_runs is not None:
        stand_for = f"These were sampled, and stand for about {plural(round(group.weighted_runs), group.per)}"
        lines.append(Line(f"{stand_for}. Rates and their intervals are weighted; counts are of those seen.", "warn"))
    if group.conversations:
        turns = f"The runs are turns of {plural(group.conversations, 'conversation')}"
        lines.append(Line(f"{turns}, which the intervals allow for. --per conversation counts those.", "muted"))
    if len(group.rubrics) > 1:
        lines.append(Line(f"Several rubric versions are mixed here: {', '.join(group.rubrics)}", "warn"))
    elif group.rubrics:
        lines.append(Line(f"Rubric {next(iter(group.rubrics))}", "muted"))
    if group.small_sample:
        lines.append(
            Line(f"The sample is too small: with under {SMALL_SAMPLE} {group.per}s, every rate is rough.", "warn")
        )
    return lines


def _sole_reasons(group: Distribution) -> list[Line]:
    lines = []
    for each in group.inconclusive_for_one_reason[:3]:
        runs = f"{each.runs:,} of the {group.outcomes['inconclusive']:,} inconclusive {group.per}s"
        words = "".join([f" {each.meaning}." if each.meaning else "", f" Cure: {each.cure}." if each.cure else ""])
        lines.append(Line(f"{runs} would be clean but for one reason, {each.reason}.{words}", "warn"))
    return lines


def _pass_rate(judge: JudgeSummary) -> str:
    if judge.pass_rate is None:
        return "unavailable" if judge.unavailable else "not applicable"
    return percent(judge.pass_rate)


def _judge(group: Distribution) -> Section:
    judge = group.judge
    if judge.not_expected == group.runs:
        return Section("Judge", [Line("No run expects a judge, so there is no pass rate.", "muted")])
    reached = f"{judge.reached:,} of {plural(group.runs - judge.not_expected, group.per)} reached the judge"
    lines = [Line(f"{reached}: {judge.passed:,} passed, {judge.failed:,} failed.")]
    if judge.not_reached:
        lines.append(Line(f"{plural(judge.not_reached, group.per)} ended before a required judge, so without a pass."))
    if judge.unavailable:
        why = phrases.reasons(judge.unavailable_reasons)
        lines.append(Line(f"The verdict is unavailable for {plural(judge.unavailable, group.per)}: {why}.", "warn"))
    if judge.not_expected:
        lines.append(Line(f"No judge is expected for {plural(judge.not_expected, 'other ' + group.per)}.", "muted"))
    summary = f"Pass rate {_pass_rate(judge)}" + " weighted" * bool(group.weighted_runs and judge.interval)
    if judge.interval and judge.coverage is not None:
        summary += (
            f" ({judge.passed:,} of {judge.passed + judge.without_pass:,}, 95% interval {percents(judge.interval)}, "
            f"coverage {percent(judge.coverage)}{', sample too small' * judge.small_sample})"
        )
    if judge.mean_partial_score is not None:
        summary += f"; mean partial score {judge.mean_partial_score:.1f}% over {plural(judge.scored, group.per)}"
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
    shown = [row for row in group.buckets if row.status != "not_applicable"]
    lines = []
    if any(row.unavailable for row in shown):
        lines.append(Line("Bounds are the rate if none, and if all, of the unavailable runs had failed.", "muted"))
    if idle := [row.bucket for row in group.buckets if row.status == "not_applicable"]:
        lines.append(Line(f"Not applicable to any run: {', '.join(idle)}.", "muted"))
    columns = ["bucket", "rate", "95% interval", "failures", "observed", "unavailable", "n/a", "coverage", "bounds"]
    table = Table([*columns, "note"], "lrrrrrrrrl", [_bucket(row) for row in shown], chart)
    return Section("Buckets", lines, table if shown else None)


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
    return Row(cells, tone, None if row.rate is None else Mark(row.rate, row.interval, bounds), row.title)


def _mix(group: Distribution) -> Section | None:
    total = sum(group.primary_shares.values())
    if not total:
        return None
    rows = [
        Row([name, f"{group.primary_mix[name]:,}", percent(share / total), percent(share)], mark=Mark(share / total))
        for name, share in group.primary_shares.items()
    ]
    chart = RowChart("bars", 0, 1, ("0", "100%"))
    return Section(
        "Primary bucket mix", table=Table(["bucket", f"{group.per}s", "of the mix", "of all"], "lrrr", rows, chart)
    )


def _blind(group: Distribution) -> Section | None:
    rows = [Row([row.bucket, phrases.reasons(row.unavailable_reasons)]) for row in group.buckets if row.unavailable]
    return Section("Unavailable, by reason", table=Table(["bucket", "runs by reason"], "lw", rows)) if rows else None
