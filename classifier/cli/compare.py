"""`compare` and `gate`: two arms side by side, and the release decision that follows from them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.compare.choosing import from_label, from_sources
from classifier.analysis.compare.comparison import compare as compare_arms
from classifier.analysis.compare.gate import decide, parse_shift_limits
from classifier.analysis.compare.measures import LISTED
from classifier.analysis.compare.shifts import SHIFTS
from classifier.analysis.compare.view import comparison_document, gate_document
from classifier.analysis.render.text import as_markdown
from classifier.cli.options import FormatOption, Shared, argument, option, shared_options
from classifier.cli.reporting import SOURCE_HELP, FeedbackOption, Input, PerOption, write_document
from classifier.files.output import writing
from classifier.model.errors import UsageError

_TASKS_IN_TEXT = 10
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
    allowed = _as_share(tolerance)
    given = Input(shared, per, feedback)
    if by is None:
        arms = from_sources(given.reader, sources[:1], sources[1:], shared.where or ())
    else:
        arms = from_label(given.reader, sources, by, baseline or (), candidate or (), shared.where or ())
    decision = decide(compare_arms(*arms, given.rubric), given.rubric, allowed, rejected=given.reader.rejected)
    if style == "json":
        gate = asdict(decision)
        given.write_json("comparison", {**asdict(gate.pop("comparison")), "gate": gate})
    else:
        tasks = LISTED if style == "html" else _TASKS_IN_TEXT
        write_document(comparison_document(decision, given.notes, tasks), style)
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
        arms = from_sources(given.reader, baseline, sources, shared.where or ())
    else:
        arms = from_label(given.reader, sources, by, baseline, candidate or (), shared.where or ())
    decision = decide(
        compare_arms(*arms, given.rubric), given.rubric, allowed, ignore or (), given.reader.rejected, shift_limits
    )
    if style == "json":
        given.write_json("gate", asdict(decision))
    else:
        write_document(gate_document(decision, given.reader.notes, with_table=style == "markdown"), style)
    if summary:
        with writing(summary, "--summary"):
            summary.write_text(as_markdown(gate_document(decision, given.reader.notes, with_table=True)), "utf-8")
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
