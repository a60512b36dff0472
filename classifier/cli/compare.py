"""`compare` and `gate`: two arms side by side, and the release decision that follows from them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.compare.comparison import NamedArm
from classifier.analysis.compare.comparison import compare as compare_arms
from classifier.analysis.compare.gate import decide, parse_shift_limits
from classifier.analysis.compare.measures import LISTED
from classifier.analysis.compare.shifts import SHIFTS
from classifier.analysis.compare.view import comparison_document, gate_document
from classifier.analysis.render.text import as_markdown
from classifier.cli.options import FormatOption, Shared, argument, option, shared_options
from classifier.cli.reporting import SOURCE_HELP, FeedbackOption, Input, PerOption
from classifier.files.output import writing
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural
from classifier.tally.arm import Arm
from classifier.tally.selection import Selection

_TASKS_IN_TEXT = 10
_BASELINE_NAMES = ("baseline", "base", "control", "before", "old", "stable")
_BASELINE_HELP = "Any source, or a file saved by report --format baseline. Repeatable. With --by, a value."
_SHIFT_HELP = f"Also fail on this shift, or on one beyond PERCENT: tokens, {', '.join(SHIFTS)}. Repeatable."
_IGNORE_HELP = "Do not gate on this bucket, or on refusals, answers_without_call or pass_rate. Repeatable."

ArmLabelOption = Annotated[str | None, option("LABEL", "The arms are two values of this label, in one set of sources.")]
CandidateOption = Annotated[list[str] | None, option("VALUE", "With --by, the candidate's value.")]
ToleranceOption = Annotated[float, option("POINTS", "The harm that a pass must rule out, in points.")]


@shared_options("where", "time", "rubric", "kafka")
def compare(
    shared: Shared,
    sources: Annotated[list[str], argument("BASELINE CANDIDATE", SOURCE_HELP)],
    by: ArmLabelOption = None,
    baseline: Annotated[list[str] | None, option("VALUE", "With --by, the baseline's value.")] = None,
    candidate: CandidateOption = None,
    per: PerOption = "run",
    feedback: FeedbackOption = None,
    tolerance: ToleranceOption = 5,
    style: FormatOption = "text",
) -> None:
    """Show how each bucket changed between two arms, and how sure that is."""
    if by is None and (baseline or candidate):
        raise UsageError("--baseline and --candidate name values of --by LABEL. For files: compare BASELINE CANDIDATE.")
    if by is None and len(sources) != 2:
        raise UsageError(
            f"compare takes two sources, not {len(sources)}. For an arm of several files give a folder or a quoted "
            "pattern ('old_*' 'new_*'); for two values of a label, --by LABEL; for feedback, --feedback FILE."
        )
    allowed, given = _as_share(tolerance), Input(shared, per, feedback)
    if by is None:
        arms = _from_sources(given, sources[:1], sources[1:])
    else:
        arms = _from_label(given, sources, by, baseline or (), candidate or ())
    decision = decide(compare_arms(*arms, given.rubric), given.rubric, allowed, rejected=given.reader.rejected)
    gate = asdict(decision)
    body = {**asdict(gate.pop("comparison")), "gate": gate}
    tasks = LISTED if style == "html" else _TASKS_IN_TEXT
    given.show(style, "comparison", body, lambda: comparison_document(decision, given.notes, tasks))
    given.finish()


@shared_options("where", "time", "rubric", "kafka")
def gate(
    shared: Shared,
    sources: Annotated[list[str], argument("CANDIDATE", SOURCE_HELP)],
    baseline: Annotated[list[str], option("SOURCE", _BASELINE_HELP)],
    by: ArmLabelOption = None,
    candidate: CandidateOption = None,
    per: PerOption = "run",
    feedback: FeedbackOption = None,
    tolerance: ToleranceOption = 5,
    fail_on_shift: Annotated[list[str] | None, option("NAME[=PERCENT]", _SHIFT_HELP)] = None,
    ignore: Annotated[list[str] | None, option("NAME", _IGNORE_HELP)] = None,
    summary: Annotated[Path | None, option("FILE", "Also write a Markdown summary to this file.")] = None,
    style: Annotated[Literal["text", "json", "markdown"], typer.Option("--format")] = "text",
) -> None:
    """Decide on a release. Exits with 0 to pass, 1 for a regression, and 3 when the evidence is too thin."""
    allowed, shift_limits = _as_share(tolerance), parse_shift_limits(fail_on_shift or ())
    if by is None and candidate:
        raise UsageError("--candidate names a value of --by LABEL. For files: gate CANDIDATE --baseline BASELINE.")
    given = Input(shared, per, feedback)
    if by is None:
        _refuse_expanded_baseline(sources, sys.argv)
        arms = _from_sources(given, baseline, sources)
    else:
        arms = _from_label(given, sources, by, baseline, candidate or ())
    comparison, notes = compare_arms(*arms, given.rubric), given.reader.notes
    decision = decide(comparison, given.rubric, allowed, ignore or (), given.reader.rejected, shift_limits)
    given.show(style, "gate", asdict(decision), lambda: gate_document(decision, notes, with_tables=style == "markdown"))
    if summary:
        with writing(summary, "--summary"):
            summary.write_text(as_markdown(gate_document(decision, notes, with_tables=True)), "utf-8")
    raise typer.Exit(decision.exit_code)


def _as_share(tolerance: float) -> float:
    if not 0 < tolerance <= 100:
        raise UsageError(f"--tolerance {tolerance:g}: give percentage points, above 0 and up to 100.")
    return tolerance / 100


def _refuse_expanded_baseline(candidates: Sequence[str], words: Sequence[str]) -> None:
    """Refuse an unquoted `--baseline old_*`, which a shell expands into one baseline and more candidates."""
    for flag, following in zip(words, words[2:], strict=False):
        if flag == "--baseline" and len(candidates) > 1 and following in candidates:
            raise UsageError(
                f"{following!r} follows the baseline, but would be read as a candidate. Put the candidate's "
                "files first, and quote a pattern: gate new_* --baseline 'old_*'."
            )


def _from_sources(given: Input, baseline: Sequence[str], candidate: Sequence[str]) -> tuple[NamedArm, NamedArm]:
    if "-" in baseline and "-" in candidate:
        raise UsageError("standard input can be only one of the arms. Put the other in a file.")

    def read(names: Sequence[str], beside: Sequence[str], against: Arm | None = None) -> NamedArm:
        selection = Selection(where=given.where)
        arms = given.reader.count(names, selection, for_comparing=True, baseline=against, beside=beside).arms
        return NamedArm(given.reader.describe(names), arms.get((), Arm()))

    first = read(baseline, candidate)
    return first, read(candidate, baseline, first.arm)


def _from_label(
    given: Input, sources: Sequence[str], label: str, baseline: Sequence[str], candidate: Sequence[str]
) -> tuple[NamedArm, NamedArm]:
    """`baseline` and `candidate` each hold a value of the label, or none where it can be told from the data."""
    selection, notes = Selection([label], given.where), given.reader.notes
    if len(selection.by) > 1 or len(baseline) > 1 or len(candidate) > 1:
        raise UsageError("--by takes one label here, and --baseline and --candidate one of its values each.")
    if baseline and baseline == candidate:
        raise UsageError(f"--baseline and --candidate are both {baseline[0]!r}. Name two values of {label}.")
    counted = given.reader.count(sources, selection, for_comparing=True)
    if sum(arm.runs for arm in counted.arms.values()) > counted.runs:
        notes.append(f"Some runs have several values of {label}, and count for each.")
    if unlabelled := counted.arms.get((None,)):
        notes.append(f"{plural(unlabelled.runs, 'run')} with no {label} left out.")
    arms = {value: arm for (value,), arm in counted.arms.items() if value is not None}
    found = f"{label} has {', '.join(map(repr, list(arms)[:20])) or 'no value'}"
    for value in (*baseline, *candidate):
        if value not in arms:
            notes.append(f"No run has {label}={value}{did_you_mean(value, arms)}: {found}.")
    others = sorted(arms.keys() - {*baseline, *candidate}, key=lambda value: (value not in _BASELINE_NAMES, value))
    values = [*baseline, *([] if baseline and candidate else others), *candidate]
    if len(values) != 2:
        raise UsageError(f"{found}. Name two values, with --baseline VALUE and --candidate VALUE.")
    if not baseline and not candidate:
        notes.append(f"{label}={values[0]} is taken as the baseline. --baseline VALUE chooses.")
    first, second = (NamedArm(f"{label}={value}", arms.get(value, Arm())) for value in values)
    return first, second
