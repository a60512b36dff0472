"""A breakdown, for someone who has just been paged."""

from collections.abc import Sequence

from classifier.analysis.breakdown import Breakdown, Concentration, RateChange, SetAside
from classifier.analysis.render import phrases
from classifier.analysis.render.document import Line, Report, Section
from classifier.analysis.render.phrases import advice, example_line, percent, titled
from classifier.model.prose import plural
from classifier.model.reasons import UNAVAILABLE

_SHOWN = 10


def breakdown_document(result: Breakdown, source: str, notes: Sequence[str], commands: Sequence[str]) -> Report:
    lines = [Line(f"From {source}", "muted"), *(Line(note, "warn") for note in notes), *_rate(result)]
    document = Report(f"Breakdown of {titled(result.bucket, result.title)}", lines)
    if result.rate.failures:
        examples = [] if result.findings else result.examples
        steps = [*advice(result.fix, result.evidence, examples), *map(Line, commands)]
        for line in steps:
            line.indented = False
        document.sections += [*finding_sections(result), Section("Next", steps)]
    return document


def finding_sections(result: Breakdown) -> list[Section]:
    return list(filter(None, [_where(result), Section("When it began", _when(result)), _set_aside(result)]))


def _rate(result: Breakdown) -> list[Line]:
    rate = result.rate
    if not result.runs:
        return [Line("No records, so nothing was measured.", "warn")]
    if rate.observed:
        span = f", from {result.first_run} to {result.last_run}" if result.first_run else ""
        nothing = " There is nothing to break down." * (not rate.failures)
        lines = [Line(f"It fired on {phrases.share_of_runs(rate)} observed runs{span}.{nothing}")]
    else:
        why = "" if rate.unavailable else f" It does not apply: {phrases.reasons(rate.not_applicable_reasons)}."
        lines = [Line(f"It was observed on none of {plural(result.runs, 'run')}.{why}", "warn")]
    if rate.unavailable:
        reason = UNAVAILABLE.get(next(iter(rate.unavailable_reasons)))
        cure = f" Cure: {reason.cure}." if reason and reason.cure else ""
        hidden = f"{plural(rate.unavailable, 'run')}, which are left out: {phrases.reasons(rate.unavailable_reasons)}"
        lines.append(Line(f"It could not be measured on {hidden}.{cure}", "warn"))
    return lines


def _name(row: Concentration) -> str:
    return f"{row.dimension} not set" if row.value is None else f"{row.dimension}={row.value}"


def _where(result: Breakdown) -> Section:
    lines = []
    for rank, row in enumerate(result.findings[:_SHOWN], 1):
        share = f"{row.failures:,} of the {result.rate.failures:,} failures"
        where = "is in the evidence of" if row.in_evidence else "has"
        lines.append(Line(f"{rank}. {_name(row)} {where} {share} ({phrases.p_value(row.p_corrected)}).", "bad"))
        if row.same_hours_rate is not None and row.others_same_hours_rate is not None:
            others = f"other {row.dimension.replace('_', '-')}s" if row.in_evidence else "other runs"
            rates = f"{percent(row.same_hours_rate)} of its runs, against {percent(row.others_same_hours_rate)}"
            lines.append(Line(f"It fails {rates} for {others} over the same hours.", indented=True))
        if row.began:
            lines.append(Line(f"Its rate rose {_step(row.began)}.", indented=True))
        if row.same_runs_as:
            lines.append(
                Line(f"These are nearly the runs of {row.same_runs_as}; either may be the cause.", indented=True)
            )
        lines += map(example_line, row.examples[:2] if rank == 1 else row.examples[:1])
    if len(result.findings) > _SHOWN:
        lines.append(Line(f"{len(result.findings) - _SHOWN:,} more, which the JSON lists.", "muted"))
    if not result.findings:
        lines.append(Line("Nothing stands out: no value fails clearly more than the others over the same hours."))
    if result.dimensions:
        tested = f"{plural(result.tests, 'value')} of {', '.join(result.dimensions)}"
        lines.append(Line(f"Compared {tested}, and corrected for their number.", "muted"))
    if not result.findings:
        lines.append(Line("runs.record_attributes adds your own dimensions, such as a tenant, to records.", "muted"))
    return Section("Where it concentrates", lines)


def _step(change: RateChange) -> str:
    return f"at {change.time}, from {percent(change.rate_before)} to {percent(change.rate_after)}"


def _when(result: Breakdown) -> list[Line]:
    if result.first_run is None:
        return [Line("The records hold no times, so there is no date, and all runs were compared as one period.")]
    if result.began:
        lines = [Line(f"The rate rose {_step(result.began)} ({phrases.p_value(result.began.p_corrected)}).")]
    else:
        lines = [Line("The overall rate shows no clear rise in this range. If it began earlier, widen --since.")]
    return lines + ([Line(f"It fell {_step(result.ended)}.")] if result.ended else [])


def _set_aside(result: Breakdown) -> Section | None:
    lines = [_why(row) for row in result.set_aside[:_SHOWN]]
    return Section("Worse over the whole range, but not shown to be a cause", lines) if lines else None


def _why(row: SetAside) -> Line:
    plain = f"{_name(row)} ({percent(row.rate or 0)} against {percent(row.others_rate or 0)})"
    if row.reason == "explained":
        return Line(f"{plain}: no clear difference once {row.explained_by} is allowed for.")
    if row.reason == "same_hours":
        rates = f"{percent(row.same_hours_rate or 0)} against {percent(row.others_same_hours_rate or 0)}"
        return Line(f"{plain}: no clear difference over the same hours ({rates}).")
    return Line(
        f"{plain}: it hardly ran in the same hours as the other values, so it cannot be told from anything else that "
        "changed then. It is not cleared.",
        "warn",
    )
