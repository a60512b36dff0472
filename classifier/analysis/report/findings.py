"""The parts of a report that lead to runs: what to fix first, shadow buckets, feedback and costs."""

from collections.abc import Mapping, Sequence

from classifier.analysis.render.document import Line, Row, Section, Table, Tone
from classifier.analysis.render.phrases import amount, percent
from classifier.analysis.report.distribution import Distribution
from classifier.model.prose import plural
from classifier.tally.counted_run import Example
from classifier.tally.details import BucketFeedback, EvidenceSummary, Spending


def titled(name: str, title: str | None) -> str:
    return f"{name}: {title}" if title else name


def example_line(example: Example) -> Line:
    parts = [
        example.task_id and f"task {example.task_id}",
        example.conversation_id and f"conversation {example.conversation_id}",
        example.source and f"in {example.source}",
        f"trace {example.trace_id}" if example.trace_id else example.run_id and f"run {example.run_id}",
    ]
    return Line(f"Example: {', '.join(filter(None, parts))}", "muted", example.link, indented=True)


def evidence_line(evidence: EvidenceSummary) -> list[Line]:
    """Names the agents, tools and error types that the evidence names most often, and what it says most often."""

    def commonest(noun: str, counts: Mapping[str, int], limit: int) -> str:
        named = [f"{name} ({runs:,} of {evidence.runs:,})" for name, runs in counts.items()][:limit]
        return f"{noun}{', '.join(named)}" if named else ""

    said = {f'"{detail}"': runs for detail, runs in evidence.details.items()}
    parts = [
        commonest("agent ", evidence.sub_agents, 2),
        commonest("tool ", evidence.tools, 2),
        commonest("error ", evidence.error_types, 1),
        commonest("", said, 1),
    ]
    return [Line(f"Most often: {'; '.join(filter(None, parts))}", indented=True)] if any(parts) else []


def advice(fix: str | None, evidence: EvidenceSummary | None, examples: Sequence[Example]) -> list[Line]:
    remedy = " ".join(fix.split()) if fix else "not in this rubric; give --rubric to see its fix"
    named = evidence_line(evidence) if evidence else []
    return [Line(f"Fix: {remedy}", indented=True), *named, *map(example_line, examples)]


def fixes(group: Distribution) -> Section | None:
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


def in_shadow(group: Distribution) -> Section | None:
    lines = []
    for row in group.buckets:
        if row.shadow and row.failures:
            lines.append(Line(f"{titled(row.bucket, row.title)} ({plural(row.failures, group.per)})"))
            lines += [*(evidence_line(row.evidence) if row.evidence else []), *map(example_line, row.example_runs)]
    return Section("In shadow: counted, but flagging no run", lines) if lines else None


def feedback(group: Distribution) -> Section | None:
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


def blind_spot(group: Distribution) -> Section | None:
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


def costs(group: Distribution) -> Section | None:
    if not any(cost.bucket and (cost.tokens or cost.seconds) for cost in group.costs):
        return None

    def cells(spent: Spending | None, runs: int) -> list[str]:
        if spent is None:
            return ["unavailable", "-"]
        return [amount(spent.total) + (f" (in {spent.runs:,})" if spent.runs < runs else ""), amount(spent.mean)]

    rows = [
        Row(
            [
                cost.bucket or "(no bucket)",
                f"{cost.runs:,}",
                *cells(cost.tokens, cost.runs),
                *cells(cost.seconds, cost.runs),
            ],
            "plain" if cost.bucket else "muted",
        )
        for cost in group.costs
    ]
    columns = ["primary bucket", f"{group.per}s", "tokens", f"a {group.per}", "seconds", f"a {group.per}"]
    return Section("Tokens and time, by primary bucket", table=Table(columns, "lrrrrr", rows))
