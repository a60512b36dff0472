"""Figures, evidence and examples in words, the same in every report and format."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from classifier.analysis.render.document import Line, Tone
from classifier.analysis.report.distribution import Rate
from classifier.model.time_range import format_time
from classifier.stats.proportions import Interval
from classifier.tally.details import EvidenceSummary, Example


def percent(share: float) -> str:
    """A share as a percentage. It is never rounded to 0% or 100%, which would claim "none" or "all"."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def percents(interval: Interval) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def moment(seconds: float) -> str:
    """A time in the form that `--since` takes."""
    return format_time(int(seconds) * 1000).replace(".000", "")


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def points(change: float) -> str:
    return f"{change * 100:+.1f}" if abs(change) > 1e-9 else "0.0"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason} {runs:,}" for reason, runs in counts.items())


def rate(figures: Rate) -> str:
    return figures.status.replace("_", " ") if figures.rate is None else percent(figures.rate)


def share_of_runs(figures: Rate) -> str:
    if figures.rate is None:
        return rate(figures)
    weighted = " weighted" * (abs(figures.rate - figures.failures / figures.observed) > 1e-9)
    return f"{figures.failures:,} of {figures.observed:,} ({rate(figures)}{weighted})"


def titled(name: str, title: str | None) -> str:
    return f"{name}: {title}" if title else name


def naming(lead: str, names: Iterable[str], tone: Tone = "muted") -> list[Line]:
    """A line that lists the names, or none if there are none."""
    listed = ", ".join(names)
    return [Line(f"{lead}: {listed}.", tone)] if listed else []


def source_lines(source: str, notes: Sequence[str]) -> list[Line]:
    return [Line(f"From {source}", "muted"), *(Line(note, "warn") for note in notes)]


def example_line(example: Example, with_detail: bool = False) -> Line:
    parts = [
        example.task_id and f"task {example.task_id}",
        example.conversation_id and f"conversation {example.conversation_id}",
        example.source and f"in {example.source}",
        f"trace {example.trace_id}" if example.trace_id else example.run_id and f"run {example.run_id}",
        example.detail if with_detail else None,
    ]
    return Line(f"Example: {', '.join(filter(None, parts))}", "muted", example.link, indented=True)


def evidence_line(evidence: EvidenceSummary | None) -> list[Line]:
    """Names the agents, tools and error types that the evidence names most often, and what it says most often."""
    if evidence is None:
        return []
    said = {f'"{detail}"': runs for detail, runs in evidence.details.items()}
    kinds = ("agent ", evidence.sub_agents, 2), ("tool ", evidence.tools, 2), ("error ", evidence.error_types, 1)
    parts = [
        noun + ", ".join(f"{name} ({runs:,} of {evidence.runs:,})" for name, runs in islice(counts.items(), limit))
        for noun, counts, limit in (*kinds, ("", said, 1))
        if counts
    ]
    return [Line(f"Most often: {'; '.join(parts)}", indented=True)] if parts else []


def advice(fix: str | None, evidence: EvidenceSummary | None, examples: Sequence[Example]) -> list[Line]:
    remedy = " ".join(fix.split()) if fix else "not in this rubric; give --rubric to see its fix"
    return [Line(f"Fix: {remedy}", indented=True), *evidence_line(evidence), *map(example_line, examples)]
