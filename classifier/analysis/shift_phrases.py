"""Shifts in words, the same in every format."""

from collections.abc import Sequence

from classifier.analysis.phrases import amount, p_value, percent
from classifier.analysis.shifts import NEW_ERROR_TYPES, SHARES, TOOL_MIX, Shift
from classifier.model.prose import plural

_SUBJECTS = {
    "input_tokens": "Input tokens a {per}",
    "output_tokens": "Output tokens a {per}",
    "duration": "Seconds a {per}",
    "tool_calls": "Tool calls a {per}",
    "answers_without_call": "Answers with no tool call",
    "refusals": "Refusals",
}


def figure(shift: Shift, value: float | None) -> str:
    if value is None:
        return "-"
    return percent(value) if shift.name in SHARES else amount(value)


def shift_sentence(shift: Shift, per: str) -> str:
    """For a shift that is clear."""
    if shift.name == NEW_ERROR_TYPES:
        return f"The error type {shift.value} is new, in {plural(round(shift.candidate or 0), per)}."
    subject = (
        f"The share of calls to {shift.value}" if shift.name == TOOL_MIX else _SUBJECTS[shift.name].format(per=per)
    )
    facts = p_value(shift.p_corrected or 0)
    if shift.name not in SHARES and shift.baseline:
        facts = f"{(shift.candidate or 0) / shift.baseline - 1:+.0%}, {facts}"
    return (
        f"{subject} {shift.finding} from {figure(shift, shift.baseline)} to {figure(shift, shift.candidate)} ({facts})."
    )


def why_unmeasured(shift: Shift) -> str:
    shown = f"{shift.baseline_runs:,} of the baseline's runs show it, and {shift.candidate_runs:,} of the candidate's"
    return f"{shift.finding.replace('_', ' ')}: {shown}"


def shift_conclusions(shifts: Sequence[Shift], per: str) -> list[str]:
    """One sentence for each kind of shift. Of several tools or error types, it names the first."""
    first: dict[str, Shift] = {}
    for shift in shifts:
        if shift.is_clear:
            first.setdefault(shift.name, shift)
    return [shift_sentence(shift, per) for shift in first.values()]
