"""`trace-classifier gate`: a release decision."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.compare.choosing import from_label, from_sources
from classifier.analysis.compare.comparison import compare
from classifier.analysis.compare.gate import decide, parse_shift_limits
from classifier.analysis.compare.shifts import SHIFTS
from classifier.analysis.compare.view import gate_document
from classifier.analysis.render.text import as_markdown
from classifier.cli.options import Shared, shared_options
from classifier.cli.reporting import (
    SOURCE_HELP,
    ArmLabelOption,
    FeedbackOption,
    Input,
    PerOption,
    ToleranceOption,
    tolerance_share,
    write_document,
)
from classifier.model.errors import UsageError

Format = Literal["text", "json", "markdown"]


@shared_options("where", "time", "rubric", "kafka")
def command(
    shared: Shared,
    sources: Annotated[list[str], typer.Argument(metavar="CANDIDATE", help=SOURCE_HELP)],
    baseline: Annotated[
        list[str],
        typer.Option(
            "--baseline",
            metavar="SOURCE",
            help="Any source, or a file saved by report --format baseline. Repeatable. With --by, a value.",
        ),
    ],
    by: ArmLabelOption = None,
    candidate: Annotated[
        list[str] | None, typer.Option("--candidate", metavar="VALUE", help="With --by, the candidate's value.")
    ] = None,
    per: PerOption = "run",
    feedback: FeedbackOption = None,
    tolerance: ToleranceOption = 5,
    fail_on_shift: Annotated[
        list[str] | None,
        typer.Option(
            "--fail-on-shift",
            metavar="NAME[=PERCENT]",
            help=f"Also fail on this shift, or on one beyond PERCENT: tokens, {', '.join(SHIFTS)}. Repeatable.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            "--ignore",
            metavar="NAME",
            help="Do not gate on this bucket, or on refusals, answers_without_call or pass_rate. Repeatable.",
        ),
    ] = None,
    summary: Annotated[
        Path | None, typer.Option("--summary", metavar="FILE", help="Also write a Markdown summary to this file.")
    ] = None,
    style: Annotated[Format, typer.Option("--format")] = "text",
) -> None:
    """Decide on a release. Exits with 0 to pass, 1 for a regression, and 3 when the evidence is too thin."""
    settings = shared.start()
    allowed, shift_limits = tolerance_share(tolerance), parse_shift_limits(fail_on_shift or ())
    if by is None and candidate:
        raise UsageError("--candidate names a value of --by LABEL. For files: gate CANDIDATE --baseline BASELINE.")
    given = Input(settings, shared, per, feedback)
    if by is None:
        _refuse_expanded_baseline(sources, sys.argv)
        arms = from_sources(given.reader, baseline, sources, shared.where or ())
    else:
        arms = from_label(given.reader, sources, by, baseline, candidate or (), shared.where or ())
    decision = decide(
        compare(*arms, given.rubric), given.rubric, allowed, ignore or (), given.reader.rejected, shift_limits
    )
    if style == "json":
        given.write_json("gate", asdict(decision))
    else:
        write_document(gate_document(decision, given.reader.notes, with_table=style == "markdown"), style)
    if summary:
        try:
            summary.write_text(as_markdown(gate_document(decision, given.reader.notes, with_table=True)), "utf-8")
        except OSError as error:
            raise UsageError(f"--summary {summary}: cannot be written: {error.strerror}. Check the path.") from None
    raise typer.Exit(decision.exit_code)


def _refuse_expanded_baseline(candidates: Sequence[str], words: Sequence[str]) -> None:
    """Refuse an unquoted `--baseline old_*`, which a shell expands into one baseline and more candidates."""
    for flag, following in zip(words, words[2:], strict=False):
        if flag == "--baseline" and len(candidates) > 1 and following in candidates:
            raise UsageError(
                f"{following!r} follows the baseline, but would be read as a candidate. Put the candidate's "
                "files first, and quote a pattern: gate new_* --baseline 'old_*'."
            )
