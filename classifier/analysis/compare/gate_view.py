"""A release decision, for people. What holds it up comes first, so that a log shows the cause."""

from collections.abc import Sequence

from classifier.analysis.compare.gate import Decision, GateResult
from classifier.analysis.compare.view import (
    changes,
    describe_arms,
    ruled_out,
    shifts,
    tolerance_of,
    warnings,
    worse_buckets,
)
from classifier.analysis.render.document import Line, Report, Section, Tone

_HEADLINES: dict[GateResult, str] = {
    "pass": "Gate: PASS. Harm beyond {} is ruled out.",
    "fail": "Gate: FAIL",
    "undecided": "Gate: UNDECIDED. Harm beyond {} is not ruled out.",
}
_SECTIONS: tuple[tuple[GateResult, str, Tone], ...] = (
    ("fail", "Failed", "bad"),
    ("undecided", "Undecided", "warn"),
    ("not_checked", "Not checked", "muted"),
    ("pass", "Passed", "muted"),
)


def gate_document(decision: Decision, notes: Sequence[str], with_table: bool) -> Report:
    comparison = decision.comparison
    document = Report(_HEADLINES[decision.result].format(tolerance_of(decision)), describe_arms(comparison))
    document.lines += warnings(comparison, notes)
    checks = [check for check in decision.checks if check.reason not in ("not_applicable", "not_in_baseline")]
    lines = {
        result: [Line(one.detail, tone) for one in checks if one.result == result] for result, _, tone in _SECTIONS
    }
    lines["not_checked"] += _new_buckets(decision)
    lines["pass"] = ruled_out(decision) * bool(decision.harm_ruled_out)
    lines["pass"] += [Line(check.detail, "muted") for check in checks if check.reason == "no_shift"]
    sections = [Section(title, lines[result]) if lines[result] else None for result, title, _ in _SECTIONS]
    sections[2:2] = [worse_buckets(comparison), shifts(comparison, with_table)]
    document.sections += filter(None, sections)
    if with_table and (table := changes(comparison)):
        table.folded = True
        document.sections.append(table)
    return document


def _new_buckets(decision: Decision) -> list[Line]:
    checks = {check.bucket: check for check in decision.checks if check.reason == "not_in_baseline"}
    if not checks:
        return []
    names = ", ".join(sorted(map(str, checks)))
    fired = [row.bucket for row in decision.comparison.buckets if row.bucket in checks and row.candidate.failures]
    return [
        Line(f"Not in the baseline, whose rubric did not have them: {names}. Save it again to gate on them.", "muted"),
        *(Line(checks[name].detail, "warn", indented=True) for name in fired),
    ]
