"""A breakdown, for someone who has just been paged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from classifier.analysis.breakdown import Breakdown, Concentration, RateChange, SetAside
from classifier.analysis.render import phrases
from classifier.analysis.render.document import Line, Parts, Report, Section, section
from classifier.analysis.render.phrases import advice, example_line, percent, titled
from classifier.model.prose import plural
from classifier.model.reasons import UNAVAILABLE

_SHOWN = 10


def breakdown_document(result: Breakdown, source: str, notes: Sequence[str], commands: Sequence[str]) -> Report:
    steps = [*advice(result.fix, result.evidence, [] if result.findings else result.examples), *map(Line, commands)]
    sections = [*finding_sections(result), Section("Next", [replace(line, indented=False) for line in steps])]
    lines = [*phrases.source_lines(source, notes), *_rate(result)]
    return Report(f"Breakdown of {titled(result.bucket, result.title)}", lines, sections * bool(result.rate.failures))


def finding_sections(result: Breakdown) -> list[Section]:
    sections = [section("Where it concentrates", _where(result)), section("When it began", _when(result))]
    if set_aside := [_why(row) for row in result.set_aside[:_SHOWN]]:
        sections.append(Section("Worse over the whole range, but not shown to be a cause", set_aside))
    return sections


def _rate(result: Breakdown) -> Iterator[Line]:
    rate = result.rate
    if not result.runs:
        yield Line("No records, so nothing was measured.", "warn")
    elif rate.observed:
        span = f", from {result.first_run} to {result.last_run}" if result.first_run else ""
        nothing = " There is nothing to break down." * (not rate.failures)
        yield Line(f"It fired on {phrases.share_of_runs(rate)} observed runs{span}.{nothing}")
    else:
        why = "" if rate.unavailable else f" It does not apply: {phrases.reasons(rate.not_applicable_reasons)}."
        yield Line(f"It was observed on none of {plural(result.runs, 'run')}.{why}", "warn")
    if rate.unavailable:
        reason = UNAVAILABLE.get(next(iter(rate.unavailable_reasons)))
        cure = f" Cure: {reason.cure}." if reason and reason.cure else ""
        hidden = f"{plural(rate.unavailable, 'run')}, which are left out: {phrases.reasons(rate.unavailable_reasons)}"
        yield Line(f"It could not be measured on {hidden}.{cure}", "warn")


def _name(row: Concentration) -> str:
    return f"{row.dimension} not set" if row.value is None else f"{row.dimension}={row.value}"


def _where(result: Breakdown) -> Parts:
    for rank, row in enumerate(result.findings[:_SHOWN], 1):
        share = f"{row.failures:,} of the {result.rate.failures:,} failures"
        where = "is in the evidence of" if row.in_evidence else "has"
        yield Line(f"{rank}. {_name(row)} {where} {share} ({phrases.p_value(row.p_corrected)}).", "bad")
        if row.same_hours_rate is not None and row.others_same_hours_rate is not None:
            others = f"other {row.dimension.replace('_', '-')}s" if row.in_evidence else "other runs"
            rates = f"{percent(row.same_hours_rate)} of its runs, against {percent(row.others_same_hours_rate)}"
            yield Line(f"It fails {rates} for {others} over the same hours.", indented=True)
        if row.began:
            yield Line(f"Its rate rose {_step(row.began)}.", indented=True)
        if row.same_runs_as:
            yield Line(f"These are nearly the runs of {row.same_runs_as}; either may be the cause.", indented=True)
        yield from map(example_line, row.examples[:2] if rank == 1 else row.examples[:1])
    if len(result.findings) > _SHOWN:
        yield Line(f"{len(result.findings) - _SHOWN:,} more, which the JSON lists.", "muted")
    if not result.findings:
        yield Line("Nothing stands out: no value fails clearly more than the others over the same hours.")
    if result.dimensions:
        tested = f"{plural(result.tests, 'value')} of {', '.join(result.dimensions)}"
        yield Line(f"Compared {tested}, and corrected for their number.", "muted")
    if not result.findings:
        yield Line("runs.record_attributes adds your own dimensions, such as a tenant, to records.", "muted")


def _step(change: RateChange) -> str:
    return f"at {change.time}, from {percent(change.rate_before)} to {percent(change.rate_after)}"


def _when(result: Breakdown) -> Parts:
    if result.first_run is None:
        yield Line("The records hold no times, so there is no date, and all runs were compared as one period.")
    elif result.began:
        yield Line(f"The rate rose {_step(result.began)} ({phrases.p_value(result.began.p_corrected)}).")
    else:
        yield Line("The overall rate shows no clear rise in this range. If it began earlier, widen --since.")
    if result.ended:
        yield Line(f"It fell {_step(result.ended)}.")


def _why(row: SetAside) -> Line:
    plain = f"{_name(row)} ({percent(row.rate or 0)} against {percent(row.others_rate or 0)})"
    if row.reason == "explained":
        return Line(f"{plain}: no clear difference once {row.explained_by} is allowed for.")
    if row.reason == "same_hours":
        rates = f"{percent(row.same_hours_rate or 0)} against {percent(row.others_same_hours_rate or 0)}"
        return Line(f"{plain}: no clear difference over the same hours ({rates}).")
    why = "it hardly ran in the same hours as the other values, so it cannot be told from anything else"
    return Line(f"{plain}: {why} that changed then. It is not cleared.", "warn")
