"""A distribution, for people."""

import math
from collections.abc import Sequence

from classifier.analysis.render import phrases
from classifier.analysis.render.document import Line, Mark, Report, Row, RowChart, Section, Table, Tone
from classifier.analysis.render.phrases import advice, amount, evidence_line, example_line, percent, percents, titled
from classifier.analysis.report.distribution import BucketRate, Distribution, JudgeSummary
from classifier.model.prose import plural
from classifier.stats.proportions import SMALL_SAMPLE
from classifier.tally.arm import Per
from classifier.tally.details import BucketFeedback, Spending

SHARES_CHART = RowChart("bars", 0, 1, ("0", "100%"))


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
        views = (_fixes, _judge, _feedback, _blind_spot, _buckets, _in_shadow, _mix, _costs, _blind)
        document.sections += filter(None, [view(group) for view in views])
    return document


def _title(group: Distribution) -> str:
    return ", ".join(f"{name}={'(none)' if value is None else value}" for name, value in group.labels.items())


def _overview(groups: Sequence[Distribution]) -> Section:
    rows = []
    for group in groups:
        counts = (f"{runs:,}" for runs in (group.runs, group.outcomes["flagged"], group.outcomes["inconclusive"]))
        rows.append(Row([_title(group), *counts, _pass_rate(group.judge), next(iter(group.primary_shares), "-")]))
    columns = ["group", f"{groups[0].per}s", "flagged", "inconclusive", "pass rate", "commonest primary bucket"]
    return Section("Groups", table=Table(columns, "wrrrrl", rows))


def _about(group: Distribution) -> list[Line]:
    outcomes = ", ".join(f"{runs:,} {outcome}" for outcome, runs in group.outcomes.items())
    lines = [Line(outcomes + (f"; {group.incomplete:,} incomplete" if group.incomplete else ""))]
    for each in group.inconclusive_for_one_reason[:3]:
        runs = f"{each.runs:,} of the {group.outcomes['inconclusive']:,} inconclusive {group.per}s"
        words = "".join([f" {each.meaning}." if each.meaning else "", f" Cure: {each.cure}." if each.cure else ""])
        lines.append(Line(f"{runs} would be clean but for one reason, {each.reason}.{words}", "warn"))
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
        rough = f"with under {SMALL_SAMPLE} {group.per}s, every rate is rough"
        lines.append(Line(f"The sample is too small: {rough}.", "warn"))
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
    columns = ["bucket", f"{group.per}s", "of the mix", "of all"]
    return Section("Primary bucket mix", table=Table(columns, "lrrr", rows, SHARES_CHART))


def _blind(group: Distribution) -> Section | None:
    rows = [Row([row.bucket, phrases.reasons(row.unavailable_reasons)]) for row in group.buckets if row.unavailable]
    return Section("Unavailable, by reason", table=Table(["bucket", "runs by reason"], "lw", rows)) if rows else None


def _fixes(group: Distribution) -> Section | None:
    lines = []
    for rank, fix in enumerate([fix for fix in group.fixes if fix.primary], 1):
        runs = f"{plural(fix.primary, group.per)}, {percent(group.primary_shares[fix.bucket])} of all"
        if fix.failures > fix.primary:
            runs += f"; fired on {fix.failures - fix.primary:,} more"
        facts = "; ".join(filter(None, [fix.severity, runs, fix.team and f"team {fix.team}"]))
        tone: Tone = "bad" if fix.severity == "critical" else "plain"
        lines.append(Line(f"{rank}. {titled(fix.bucket, fix.title)} ({facts})", tone))
        lines += advice(fix.fix, fix.evidence, fix.example_runs)
    if others := [f"{fix.bucket} ({fix.failures:,})" for fix in group.fixes if not fix.primary]:
        lines.append(Line(f"Also fired, but never as the primary bucket: {', '.join(others)}.", "muted"))
    return Section("What to fix first", lines) if lines else None


def _in_shadow(group: Distribution) -> Section | None:
    lines = []
    for row in group.buckets:
        if row.shadow and row.failures:
            lines.append(Line(f"{titled(row.bucket, row.title)} ({plural(row.failures, group.per)})"))
            lines += [*evidence_line(row.evidence), *map(example_line, row.example_runs)]
    return Section("In shadow: counted, but flagging no run", lines) if lines else None


def _feedback(group: Distribution) -> Section | None:
    summary = group.feedback
    if summary is None:
        return None
    verdicts = f"{summary.failing:,} failing, {summary.passing:,} passing, {summary.unavailable:,} unavailable"
    lines = [Line(f"Feedback on {summary.runs:,} of {plural(group.runs, group.per)}: {verdicts}.")]
    clean = summary.clean
    if clean.share is not None:
        text = (
            f"Failing feedback on clean {group.per}s: {clean.failing:,} of {clean.clean_runs:,} ({percent(clean.share)}"
            f"{' weighted' * bool(group.weighted_runs)}; {clean.with_feedback:,} had feedback)."
        )
        lines.append(Line(text, "warn" if clean.failing else "plain"))
    columns = ["bucket", "failing feedback", "fired and failing", "when it fired", "when it did not"]
    rows = [_feedback_row(row) for row in summary.buckets]
    return Section("Feedback", lines, Table(columns, "lrrrr", rows) if rows else None)


def _blind_spot(group: Distribution) -> Section | None:
    spot = group.blind_spot
    if spot is None:
        return None
    text = f"{spot.unexplained:,} of the {plural(spot.failed, group.per)} that a judge or feedback failed have no cause"
    text += f" ({percent(spot.share)}{' weighted' * bool(group.weighted_runs)})"
    if spot.with_unavailable_buckets:
        text += f"; in {spot.with_unavailable_buckets:,} of those a bucket was unavailable"
    lines = [Line(f"{text}.", "warn" if spot.unexplained else "plain")]
    for example in spot.examples:
        lines.append(example_line(example))
        lines[-1].text += f", {example.detail}"
    if spot.unexplained:
        advice = "`runs --where unexplained=true` lists them, and `rubric suggest` looks for a rule in their traces."
        lines.append(Line(advice, "muted"))
    return Section("Blind spot", lines)


def _feedback_row(row: BucketFeedback) -> Row:
    more = "only when it fired" if row.failing and row.quiet_rate == 0 else "-"
    if row.ratio is not None:
        more = f"{row.ratio:.1f} times as often"
    quiet = "-" if row.quiet_rate is None else percent(row.quiet_rate)
    return Row([row.bucket, more, f"{row.failing:,} of {row.runs:,}", percent(row.rate), quiet])


def _costs(group: Distribution) -> Section | None:
    if not any(cost.bucket and (cost.tokens or cost.seconds) for cost in group.costs):
        return None

    def cells(spent: Spending | None, runs: int) -> list[str]:
        if spent is None:
            return ["unavailable", "-"]
        return [amount(spent.total) + (f" (in {spent.runs:,})" if spent.runs < runs else ""), amount(spent.mean)]

    rows = []
    for cost in group.costs:
        figures = [f"{cost.runs:,}", *cells(cost.tokens, cost.runs), *cells(cost.seconds, cost.runs)]
        rows.append(Row([cost.bucket or "(no bucket)", *figures], "plain" if cost.bucket else "muted"))
    columns = ["primary bucket", f"{group.per}s", "tokens", f"a {group.per}", "seconds", f"a {group.per}"]
    return Section("Tokens and time, by primary bucket", table=Table(columns, "lrrrrr", rows))
