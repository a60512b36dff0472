"""An audit's findings in words."""

from classifier.analysis.render.document import Line, Report, Row, Section, Table
from classifier.analysis.render.phrases import percent
from classifier.commands.audit.findings import ENOUGH_EXAMPLES, Findings, Instrumentation
from classifier.commands.audit.flips import HIDDEN_IN_TURN
from classifier.model.prose import plural
from classifier.model.reasons import CURED_BY_CONTENT, REASONS
from classifier.rubric import Rubric


def describe(findings: Findings, rubric: Rubric) -> Report:
    sections = [
        _flips(findings),
        _section("Rules that broke", _breaks(findings)),
        _section("Never observed, or on under half of the runs", _blind_spots(findings)),
        _section("Nearly always fire together", _pairs(findings)),
        _thin(findings),
        _section("Never applied", [Line(", ".join(names))] if (names := findings.never_applicable()) else []),
        Section("Judge failures", [Line(_unexplained(findings))]),
    ]
    title = f"Audit of rubric {rubric.name} ({rubric.version}) on {plural(findings.runs, 'run')}"
    return Report(title, [Line(f"Hidden in turn: {', '.join(HIDDEN_IN_TURN)}", "muted")], sections)


def _section(title: str, lines: list[Line]) -> Section:
    return Section(title, lines or [Line("None.", "muted")])


def _flips(findings: Findings) -> Section:
    if not findings.flips:
        return Section("Flips", [Line("No verdict flipped.", "good")])
    rows = [
        Row([flip.bucket, flip.hidden, f"{flip.before} -> {flip.after}", f"{runs:,}", findings.examples[flip]], "bad")
        for flip, runs in findings.flips.most_common()
    ]
    advice = Line("These verdicts flipped instead of becoming unavailable: the rule reads missing evidence as a value.")
    return Section("Flips", [advice], Table(["bucket", "hidden", "flip", "runs", "example"], "lllrl", rows))


def _breaks(findings: Findings) -> list[Line]:
    return [
        Line(f"{bucket}: {reason} on {plural(runs, 'run')}, such as {findings.examples[bucket, reason]}", "bad")
        for (bucket, reason), runs in findings.breaks.most_common()
    ]


def _blind_spots(findings: Findings) -> list[Line]:
    lines = []
    for (source, reason), buckets in findings.blind_spots().items():
        names = (f"{name} ({percent(coverage) if coverage else 'never'})" for name, coverage in buckets.items())
        lines.append(Line(f"{source.service} ({source.stack}), {reason}: {', '.join(names)}", "warn"))
        lines.append(Line(f"  Cure: {_cure(source, reason)}"))
    return lines


def _cure(source: Instrumentation, reason: str) -> str:
    cure = REASONS[reason].cure if reason in REASONS else "see the detector that gives this reason"
    return f"{cure}: {source.content_switch}" if reason in CURED_BY_CONTENT else cure


def _pairs(findings: Findings) -> list[Line]:
    return [
        Line(f"{first} and {second}: both on {both:,} of the {either:,} runs on which either fired", "warn")
        for first, second, both, either in findings.nearly_always_together()
    ]


def _thin(findings: Findings) -> Section:
    title = f"Too few examples (fewer than {ENOUGH_EXAMPLES} firings)"
    rows = [
        Row([bucket, f"{counts['fires']:,}", f"{counts['fires'] + counts['quiet']:,}"])
        for bucket, counts in findings.too_few_examples().items()
    ]
    return Section(title, table=Table(["bucket", "fired", "observed"], "lrr", rows)) if rows else _section(title, [])


def _unexplained(findings: Findings) -> str:
    if not findings.judge_failures:
        return "The judge failed no run, or there is no judge."
    share = percent(findings.unexplained / findings.judge_failures)
    failures = plural(findings.judge_failures, "judge failure")
    return f"Unexplained by any cause: {findings.unexplained:,} of {failures} ({share})."
