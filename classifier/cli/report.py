"""`report`, `breakdown` and `runs`: what one set of records says."""

import sys
from functools import partial
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.breakdown import Breakdown, break_down
from classifier.analysis.breakdown.view import breakdown_document
from classifier.analysis.report.distribution import describe
from classifier.analysis.report.listing import list_runs, listing_document
from classifier.analysis.report.view import report_document
from classifier.analysis.sources.files import encode_baseline
from classifier.cli.options import FormatOption, Shared, option, shared_options
from classifier.cli.reporting import FeedbackOption, Input, PerOption, SourcesArgument
from classifier.files.output import write
from classifier.model.errors import UsageError
from classifier.tally.selection import Selection

Format = Literal["text", "json", "html", "markdown", "baseline"]
_FORMAT_HELP = "baseline saves the counts for a later gate or compare."
_LEADING_SHARE = 0.5


@shared_options("where", "time", "rubric", "kafka")
def report(
    shared: Shared,
    sources: SourcesArgument,
    by: Annotated[list[str] | None, option("LABEL", "One distribution for each value. Repeatable.")] = None,
    per: PerOption = "run",
    feedback: FeedbackOption = None,
    style: Annotated[Format, typer.Option("--format", help=_FORMAT_HELP)] = "text",
) -> None:
    """Show each bucket's rate and coverage, and what to fix first."""
    selection = Selection(by or (), shared.where or ())
    if style == "baseline" and selection.by:
        raise UsageError("a baseline is one arm. Pick it with --where, not --by.")
    given = Input(shared, per, feedback)
    counted = given.reader.count(sources, selection, for_comparing=style == "baseline")
    arms = counted.arms
    if style == "baseline":
        sys.stderr.writelines(f"{note}\n" for note in given.notes)
        if not arms:
            raise UsageError("there are no runs to save as a baseline. Check the sources.")
        write(encode_baseline(arms[()]))
    else:
        groups = [describe(arm, dict(zip(selection.by, key, strict=True)), given.rubric) for key, arm in arms.items()]
        document = partial(report_document, given.describe(sources), groups, given.notes, counted.runs, per)
        given.show(style, "report", {"runs": counted.runs, "per": per, "groups": groups}, document)
    given.finish()


@shared_options("where", "time", "rubric", "kafka")
def breakdown(
    shared: Shared,
    sources: SourcesArgument,
    bucket: Annotated[str, option("BUCKET", "The bucket to look into.", "--bucket")],
    style: FormatOption = "text",
) -> None:
    """Say where a bucket's failures concentrate, and when they began."""
    given = Input(shared)
    with given.runs(sources, bucket) as store:
        result = break_down(store, bucket, given.rubric)
    narrowed = {"--bucket": bucket, "--where": _narrowed(given.where, result), "--since": shared.since}
    commands = [f"List the runs: {shared.command_line(['runs', *sources], narrowed)}"]
    examples = result.findings[0].examples if result.findings else result.examples
    if explain := given.explain_command([example.trace_id for example in examples], sources, bucket):
        commands.insert(0, f"Read a run: {explain}")
    document = partial(breakdown_document, result, given.describe(sources), given.notes, commands)
    given.show(style, "breakdown", asdict(result), document)
    given.finish()


def _narrowed(where: list[str], result: Breakdown) -> list[str]:
    """The conditions that select the strongest finding's runs, and those of any other that holds most failures."""
    chosen = {
        row.dimension: row.value or ""
        for rank, row in reversed(list(enumerate(result.findings)))
        if rank == 0 or row.share_of_failures > _LEADING_SHARE
    }
    kept = [condition for condition in where if condition.partition("=")[0].strip() not in chosen]
    return kept + [f"{name}={value}" for name, value in sorted(chosen.items())]


@shared_options("where", "time", "rubric", "kafka")
def runs(
    shared: Shared,
    sources: SourcesArgument,
    bucket: Annotated[str | None, option("BUCKET", "Only the runs where this bucket fired.", "--bucket")] = None,
    limit: Annotated[int, option("N", "How many to list, newest first.", min=1)] = 20,
    style: FormatOption = "text",
) -> None:
    """List the runs where a bucket fired, with their evidence and links."""
    given = Input(shared)
    with given.runs(sources, bucket) as store:
        listing = list_runs(store, bucket, limit)
    title = given.rubric[bucket].title if bucket in given.rubric else None
    explain = given.explain_command([run.trace_id for run in listing.runs], sources, bucket)
    document = partial(listing_document, listing, title, given.describe(sources), given.notes, explain)
    given.show(style, "runs", asdict(listing), document)
    given.finish()
