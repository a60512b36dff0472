"""A distribution, for people."""

import math
from collections.abc import Iterator, Sequence

from classifier.analysis.render import phrases
from classifier.analysis.render.document import Line, Mark, Parts, Report, Row, RowChart, Section, Table, Tone, section
from classifier.analysis.render.phrases import advice, amount, evidence_line, example_line, percent, percents, titled
from classifier.analysis.report.distribution import BucketRate, Distribution, JudgeSummary
from classifier.model.prose import plural
from classifier.stats.proportions import SMALL_SAMPLE
from classifier.tally.arm import Per
from classifier.tally.details import BucketFeedback, Spending

SHARES_CHART = RowChart("bars", 0, 1, ("0", "100%"))


def report_document(source: str, groups: Sequence[Distribution], notes: Sequence[str], runs: int, per: Per) -> Report:
    lines = phrases.source_lines(source, notes)
    if not runs:
        lines.append(Line("No records, so nothing was measured.", "warn"))
    if sum(group.runs for group in groups) > runs:
        lines.append(Line(f"Some {per}s belong to several groups, and count in each.", "muted"))
    sections = [_overview(groups)] if len(groups) > 1 else []
    for group in groups:
        if group.labels:
            sections.append(Section(f"{_title(group)}: {plural(group.runs, per)}", list(_about(group)), major=True))
        else:
            lines += _about(group)
        sections += [
            section("What to fix first", _fixes(group)),
            section("Judge", _judge(group)),
            section("Feedback", _feedback(group)),
            section("Blind spot", _blind_spot(group)),
            section("Buckets", _buckets(group)),
            section("In shadow: counted, but flagging no run", _in_shadow(group)),
            section("Primary bucket mix", _mix(group)),
            section("Tokens and time, by primary bucket", _costs(group)),
            section("Unavailable, by reason", _unavailable(group)),
        ]
    return Report(f"Failure report: {plural(runs, per)}", lines, sections)


def _title(group: Distribution) -> str:
    return ", ".join(f"{name}={'(none)' if value is None else value}" for name, value in group.labels.items())


def _overview(groups: Sequence[Distribution]) -> Section:
    rows = []
    for group in groups:
        counts = (f"{runs:,}" for runs in (group.runs, group.outcomes["flagged"], group.outcomes["inconclusive"]))
        rows.append(Row([_title(group), *counts, _pass_rate(group.judge), next(iter(group.primary_shares), "-")]))
    columns = ["group", f"{groups[0].per}s", "flagged", "inconclusive", "pass rate", "commonest primary bucket"]
    return Section("Groups", table=Table(columns, "wrrrrl", rows))


def _about(group: Distribution) -> Iterator[Line]:
    outcomes = ", ".join(f"{runs:,} {outcome}" for outcome, runs in group.outcomes.items())
    yield Line(outcomes + (f"; {group.incomplete:,} incomplete" if group.incomplete else ""))
    for each in group.inconclusive_for_one_reason[:3]:
        runs = f"{each.runs:,} of the {group.outcomes['inconclusive']:,} inconclusive {group.per}s"
        words = "".join([f" {each.meaning}." if each.meaning else "", f" Cure: {each.cure}." if each.cure else ""])
        yield Line(f"{runs} would be clean but for one reason, {each.reason}.{words}", "warn")
    if group.weighted_runs is not None:
        stand_for = f"These were sampled, and stand for about {plural(round(group.weighted_runs), group.per)}"
        yield Line(f"{stand_for}. Rates and their intervals are weighted; counts are of those seen.", "warn")
    if group.conversations:
        turns = f"The runs are turns of {plural(group.conversations, 'conversation')}"
        yield Line(f"{turns}, which the intervals allow for. --per conversation counts those.", "muted")
    if len(group.rubrics) > 1:
        yield Line(f"Several rubric versions are mixed here: {', '.join(group.rubrics)}", "warn")
    elif group.rubrics:
        yield Line(f"Rubric {next(iter(group.rubrics))}", "muted")
    if group.small_sample:
        yield Line(f"The sample is too small: with under {SMALL_SAMPLE} {group.per}s, every rate is rough.", "warn")


def _pass_rate(judge: JudgeSummary) -> str:
    if judge.pass_rate is None:
        return "unavailable" if judge.unavailable else "not applicable"
    return percent(judge.pass_rate)


def _judge(group: Distribution) -> Parts:
    judge = group.judge
    if judge.not_expected == group.runs:
        yield Line("No run expects a judge, so there is no pass rate.", "muted")
        return
    reached = f"{judge.reached:,} of {plural(group.runs - judge.not_expected, group.per)} reached the judge"
    yield Line(f"{reached}: {judge.passed:,} passed, {judge.failed:,} failed.")
    if judge.not_reached:
        yield Line(f"{plural(judge.not_reached, group.per)} ended before a required judge, so without a pass.")
    if judge.unavailable:
        why = phrases.reasons(judge.unavailable_reasons)
        yield Line(f"The verdict is unavailable for {plural(judge.unavailable, group.per)}: {why}.", "warn")
    if judge.not_expected:
        yield Line(f"No judge is expected for {plural(judge.not_expected, 'other ' + group.per)}.", "muted")
    summary = f"Pass rate {_pass_rate(judge)}" + " weighted" * bool(group.weighted_runs and judge.interval)
    if judge.interval and judge.coverage is not None:
        summary += (
            f" ({judge.passed:,} of {judge.passed + judge.without_pass:,}, 95% interval {percents(judge.interval)}, "
            f"coverage {percent(judge.coverage)}{', sample too small' * judge.small_sample})"
        )
    if judge.mean_partial_score is not None:
        summary += f"; mean partial score {judge.mean_partial_score:.1f}% over {plural(judge.scored, group.per)}"
    yield Line(f"{summary}.")
    if judge.unexplained_share is not None:
        failures = f"{judge.unexplained:,} of {plural(judge.failed, 'judge failure')}"
        unseen = _with_unavailable(judge.unexplained_with_blind_spots)
        yield Line(f"Unexplained by any cause: {failures} ({percent(judge.unexplained_share)}){unseen}.")


def _with_unavailable(runs: int) -> str:
    return f"; in {runs:,} of those a bucket was unavailable" if runs else ""


def _buckets(group: Distribution) -> Parts:
    shown = [row for row in group.buckets if row.status != "not_applicable"]
    if any(row.unavailable for row in shown):
        yield Line("Bounds are the rate if none, and if all, of the unavailable runs had failed.", "muted")
    idle = [row.bucket for row in group.buckets if row.status == "not_applicable"]
    yield from phrases.naming("Not applicable to any run", idle)
    top = axis_end(max((row.interval[1] for row in shown if row.interval), default=1))
    legend = "Bar: the rate. Line: its interval. Hatched: the bounds, had every unavailable run gone one way."
    chart = RowChart("bars", 0, top, ("0", f"{top:.0%}"), legend)
    columns = ["bucket", "rate", "95% interval", "failures", "observed", "unavailable", "n/a", "coverage", "bounds"]
    yield Table([*columns, "note"], "lrrrrrrrrl", [_bucket(row) for row in shown], chart)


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


def _mix(group: Distribution) -> Parts:
    total = sum(group.primary_shares.values())
    rows = [
        Row([name, f"{group.primary_mix[name]:,}", percent(share / total), percent(share)], mark=Mark(share / total))
        for name, share in group.primary_shares.items()
    ]
    yield Table(["bucket", f"{group.per}s", "of the mix", "of all"], "lrrr", rows, SHARES_CHART)


def _unavailable(group: Distribution) -> Parts:
    rows = [Row([row.bucket, phrases.reasons(row.unavailable_reasons)]) for row in group.buckets if row.unavailable]
    yield Table(["bucket", "runs by reason"], "lw", rows)


def _fixes(group: Distribution) -> Parts:
    for rank, fix in enumerate([fix for fix in group.fixes if fix.primary], 1):
        runs = f"{plural(fix.primary, group.per)}, {percent(group.primary_shares[fix.bucket])} of all"
        if fix.failures > fix.primary:
            runs += f"; fired on {fix.failures - fix.primary:,} more"
        facts = "; ".join(filter(None, [fix.severity, runs, fix.team and f"team {fix.team}"]))
        tone: Tone = "bad" if fix.severity == "critical" else "plain"
        yield Line(f"{rank}. {titled(fix.bucket, fix.title)} ({facts})", tone)
        yield from advice(fix.fix, fix.evidence, fix.example_runs)
    others = [f"{fix.bucket} ({fix.failures:,})" for fix in group.fixes if not fix.primary]
    yield from phrases.naming("Also fired, but never as the primary bucket", others)


def _in_shadow(group: Distribution) -> Parts:
    for row in group.buckets:
        if row.shadow and row.failures:
            yield Line(f"{titled(row.bucket, row.title)} ({plural(row.failures, group.per)})")
            yield from (*evidence_line(row.evidence), *map(example_line, row.example_runs))


def _feedback(group: Distribution) -> Parts:
    if summary := group.feedback:
        verdicts = f"{summary.failing:,} failing, {summary.passing:,} passing, {summary.unavailable:,} unavailable"
        yield Line(f"Feedback on {summary.runs:,} of {plural(group.runs, group.per)}: {verdicts}.")
        if (clean := summary.clean).share is not None:
            runs = f"Failing feedback on clean {group.per}s: {clean.failing:,} of {clean.clean_runs:,}"
            share = f"{_weighted(clean.share, group)}; {clean.with_feedback:,} had feedback"
            yield Line(f"{runs} ({share}).", "warn" if clean.failing else "plain")
        columns = ["bucket", "failing feedback", "fired and failing", "when it fired", "when it did not"]
        yield Table(columns, "lrrrr", [_feedback_row(row) for row in summary.buckets])


def _feedback_row(row: BucketFeedback) -> Row:
    more = "only when it fired" if row.failing and row.quiet_rate == 0 else "-"
    if row.ratio is not None:
        more = f"{row.ratio:.1f} times as often"
    quiet = "-" if row.quiet_rate is None else percent(row.quiet_rate)
    return Row([row.bucket, more, f"{row.failing:,} of {row.runs:,}", percent(row.rate), quiet])


def _blind_spot(group: Distribution) -> Parts:
    if spot := group.blind_spot:
        runs = f"{spot.unexplained:,} of the {plural(spot.failed, group.per)} that a judge or feedback failed"
        share = f"({_weighted(spot.share, group)}){_with_unavailable(spot.with_unavailable_buckets)}"
        yield Line(f"{runs} have no cause {share}.", "warn" if spot.unexplained else "plain")
        yield from (example_line(example, with_detail=True) for example in spot.examples)
        if spot.unexplained:
            hint = "`runs --where unexplained=true` lists them, and `rubric suggest` looks for a rule in their traces."
            yield Line(hint, "muted")


def _weighted(share: float, group: Distribution) -> str:
    return percent(share) + " weighted" * bool(group.weighted_runs)


def _costs(group: Distribution) -> Parts:
    if any(cost.bucket and (cost.tokens or cost.seconds) for cost in group.costs):
        rows = []
        for cost in group.costs:
            figures = [f"{cost.runs:,}", *_spent(cost.tokens, cost.runs), *_spent(cost.seconds, cost.runs)]
            rows.append(Row([cost.bucket or "(no bucket)", *figures], "plain" if cost.bucket else "muted"))
        columns = ["primary bucket", f"{group.per}s", "tokens", f"a {group.per}", "seconds", f"a {group.per}"]
        yield Table(columns, "lrrrrr", rows)


def _spent(spent: Spending | None, runs: int) -> list[str]:
    if spent is None:
        return ["unavailable", "-"]
    return [amount(spent.total) + (f" (in {spent.runs:,})" if spent.runs < runs else ""), amount(spent.mean)]
