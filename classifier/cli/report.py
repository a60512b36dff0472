"""`trace-classifier report`: one distribution."""

import sys
from typing import Annotated, Literal

import typer

from classifier.analysis.report.distribution import describe
from classifier.analysis.report.view import report_document
from classifier.analysis.sources.files import encode_baseline
from classifier.cli.options import Shared, shared_options
from classifier.cli.reporting import (
    SOURCE_HELP,
    FeedbackOption,
    Input,
    PerOption,
    write_document,
)
from classifier.files.output import write
from classifier.model.errors import UsageError
from classifier.tally.selection import Selection

Format = Literal["text", "json", "html", "markdown", "baseline"]


@shared_options("where", "time", "rubric", "kafka")
def command(
    shared: Shared,
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    by: Annotated[
        list[str] | None, typer.Option("--by", metavar="LABEL", help="One distribution for each value. Repeatable.")
    ] = None,
    per: PerOption = "run",
    feedback: FeedbackOption = None,
    style: Annotated[
        Format, typer.Option("--format", help="baseline saves the counts for a later gate or compare.")
    ] = "text",
) -> None:
    """Show each bucket's rate and coverage, and what to fix first."""
    settings = shared.start()
    selection = Selection(by or (), shared.where or ())
    if style == "baseline" and selection.by:
        raise UsageError("a baseline is one arm. Pick it with --where, not --by.")
    given = Input(settings, shared, per, feedback)
    counted = given.reader.count(sources, selection, for_comparing=style == "baseline")
    arms = counted.arms
    if style == "baseline":
        sys.stderr.writelines(f"{note}\n" for note in given.notes)
        if not arms:
            raise UsageError("there are no runs to save as a baseline. Check the sources.")
        write(encode_baseline(arms[()]))
    else:
        groups = [describe(arm, dict(zip(selection.by, key, strict=True)), given.rubric) for key, arm in arms.items()]
        if style == "json":
            given.write_json("report", {"runs": counted.runs, "per": per, "groups": groups})
        else:
            source = given.describe(sources)
            write_document(report_document(source, groups, given.notes, counted.runs, per), style)
    given.finish()
