"""Changes and shifts in words, the same in every format."""

from collections.abc import Iterator, Sequence

from classifier.analysis.compare.changes import Change
from classifier.analysis.compare.shifts import NEW_ERROR_TYPES, SHARES, TOOL_MIX, Shift
from classifier.analysis.render.phrases import amount, p_value, percent, reasons, share_of_runs
from classifier.analysis.report.distribution import Rate
from classifier.model.prose import plural
from classifier.stats.proportions import ALPHA


def name(row: Change) -> str:
    return "pass rate" if row.bucket is None else row.bucket + (" (shadow)" if row.shadow else "")


def movement(row: Change) -> str:
    """Says how the rate moved. Both arms must have observed runs."""
    before, after = share_of_runs(row.baseline), share_of_runs(row.candidate)
    subject = "Runs without a pass" if row.bucket is None else name(row)
    if not row.change:
        return f"{subject} stayed level, {before} against {after}"
    return f"{subject} {'rose' if row.change > 0 else 'fell'} from {before} to {after}"


def significance(row: Change) -> str:
    alone, corrected = row.p_value or 0.0, row.p_corrected or 0.0
    correction = f"corrected for {plural(row.tests, 'measure')}"
    if corrected < ALPHA:
        return f"significant ({p_value(corrected)}, {correction})"
    small = "; the sample is too small to say much" if row.small_sample else ""
    return f"not significant ({p_value(alone)} alone, {p_value(corrected)} {correction}){small}"


def blind_spots(row: Change) -> str:
    """Why the arms cannot be compared on this row."""
    return f"baseline {_coverage_text(row.baseline)}; candidate {_coverage_text(row.candidate)}"


def _coverage_text(figures: Rate) -> str:
    if figures.coverage is None:
        excluded = reasons(figures.not_applicable_reasons)
        return f"not applicable ({excluded})" if figures.not_applicable else "has no runs"
    why = f" (unavailable: {reasons(figures.unavailable_reasons)})" if figures.unavailable else ""
    return f"coverage {percent(figures.coverage)}{why}"


def conclusions(without_pass: Change, buckets: Sequence[Change]) -> Iterator[str]:
    compared = [row for row in buckets if row.finding in ("worse", "better", "no_clear_change")]
    notable = [row for row in compared if row.finding != "no_clear_change" or row.leans_worse or _stands_out(row)]
    if without_pass.change is not None and without_pass.finding != "not_comparable":
        yield f"{movement(without_pass)}: {significance(without_pass)}."
        if without_pass.finding != "worse":
            yield from _hidden_shift(without_pass, compared)
    yield from (f"{movement(row)}: {significance(row)}." for row in notable)
    if not compared:
        yield "No bucket can be compared."
    elif not notable:
        small = " The sample is too small to show any but a very large change." * all(r.small_sample for r in compared)
        yield f"No bucket changed significantly.{small}"
    if unlike := [name(row) for row in (without_pass, *buckets) if row.finding == "not_comparable" and row.in_baseline]:
        yield f"Not comparable, because the arms differ in what could be seen: {', '.join(unlike)}."
    if new := [name(row) for row in buckets if not row.in_baseline]:
        yield f"Not comparable, because the baseline's rubric did not have them: {', '.join(new)}."


def _stands_out(row: Change) -> bool:
    return row.is_critical_rise or row.baseline.failures == 0 < row.candidate.failures


def _hidden_shift(without_pass: Change, compared: Sequence[Change]) -> Iterator[str]:
    """Says so if buckets rose while the pass rate held."""
    level = "it did not change significantly" if without_pass.change else "it is the same"
    shift = f"a shift in the failure mix: {'it improved' if without_pass.finding == 'better' else level}"
    if rose := ", ".join(name(row) for row in compared if row.finding == "worse"):
        fell = ", ".join(name(row) for row in compared if row.finding == "better")
        yield f"The pass rate hides {shift}, while {rose} rose{f' and {fell} fell' if fell else ''}."
    elif rose := ", ".join(name(row) for row in compared if row.leans_worse):
        yield f"The pass rate may hide {shift}, while {rose} rose, though in too few runs to be sure."


_SUBJECTS = {
    "input_tokens": "Input tokens a {per}",
    "output_tokens": "Output tokens a {per}",
    "duration": "Seconds a {per}",
    "tool_calls": "Tool calls a {per}",
    "answers_without_call": "Answers with no tool call",
    "refusals": "Refusals",
    TOOL_MIX: "The share of calls to {tool}",
}


def figure(shift: Shift, value: float) -> str:
    return percent(value) if shift.name in SHARES else amount(value)


def shift_sentence(shift: Shift, per: str) -> str:
    """Says how a figure moved. The shift must be clear."""
    if shift.name == NEW_ERROR_TYPES:
        return f"The error type {shift.value} is new, in {plural(round(shift.candidate or 0), per)}."
    before, after, facts = shift.baseline or 0, shift.candidate or 0, p_value(shift.p_corrected or 0)
    if shift.name not in SHARES and before:
        facts = f"{after / before - 1:+.0%}, {facts}"
    subject = _SUBJECTS[shift.name].format(per=per, tool=shift.value)
    return f"{subject} {shift.finding} from {figure(shift, before)} to {figure(shift, after)} ({facts})."


def why_unmeasured(shift: Shift) -> str:
    shown = f"{shift.baseline_runs:,} of the baseline's runs show it, and {shift.candidate_runs:,} of the candidate's"
    return f"{shift.finding.replace('_', ' ')}: {shift.obstacle or shown}"


def shift_conclusions(shifts: Sequence[Shift], per: str) -> list[str]:
    """One sentence for each kind of shift. Of several tools or error types, it names the first."""
    first: dict[str, Shift] = {}
    for shift in shifts:
        if shift.is_clear:
            first.setdefault(shift.name, shift)
    return [shift_sentence(shift, per) for shift in first.values()]
