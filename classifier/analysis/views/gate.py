"""A release decision, for people. It names only the buckets that hold it up, so that a log shows the cause."""

from collections.abc import Sequence

from classifier.analysis.gate import Decision, GateResult
from classifier.analysis.render.document import Line, Report, Section, Tone
from classifier.analysis.views.compare import changes, describe_arms, warnings
from classifier.model.prose import plural

_HEADLINES: dict[GateResult, str] = {
    "pass": "Gate: PASS. Harm beyond {} is ruled out.",
    "fail": "Gate: FAIL",
    "undecided": "Gate: UNDECIDED. Harm beyond {} is not ruled out.",
}
_SECTIONS: tuple[tuple[GateResult, str, Tone], ...] = (
    ("fail", "Failed", "bad"),
    ("undecided", "Undecided", "warn"),
    ("not_checked", "Not checked", "muted"),
)


def gate_document(decision: Decision, notes: Sequence[str], with_table: bool) -> Report:
    comparison = decision.comparison
    tolerance = f"{decision.tolerance * 100:g} point{'s' * (decision.tolerance != 0.01)}"
    document = Report(_HEADLINES[decision.result].format(tolerance), describe_arms(comparison))
    if passed := sum(check.result == "pass" for check in decision.checks):
        document.lines.append(Line(f"Within the tolerance of {tolerance}: {plural(passed, 'measure')}.", "muted"))
    document.lines += warnings(comparison, notes)
    checks = [check for check in decision.checks if check.reason != "not_applicable"]
    for result, title, tone in _SECTIONS:
        if lines := [Line(check.detail, tone) for check in checks if check.result == result]:
            document.sections.append(Section(title, lines))
    if with_table and (table := changes(comparison)):
        table.folded = True
        document.sections.append(table)
    return document
