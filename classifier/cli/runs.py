"""`trace-classifier runs`: the runs where a bucket fired."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from classifier.analysis.report.listing import list_runs, listing_document
from classifier.cli.options import FormatOption, Shared, shared_options
from classifier.cli.reporting import SOURCE_HELP, Input, write_document
from classifier.tally.selection import Selection


@shared_options("where", "time", "rubric", "kafka")
def command(
    shared: Shared,
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    bucket: Annotated[
        str | None, typer.Option("--bucket", metavar="BUCKET", help="Only the runs where this bucket fired.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, help="How many to list, newest first.")] = 20,
    style: FormatOption = "text",
) -> None:
    """List the runs where a bucket fired, with their evidence and links."""
    settings = shared.start()
    given = Input(settings, shared)
    with given.reader.runs(sources, Selection(where=shared.where or (), bucket=bucket)) as store:
        if bucket is not None:
            given.check_bucket(bucket, store)
        listing = list_runs(store, bucket, limit, given.reader.options.link)
    if style == "json":
        given.write_json("runs", asdict(listing))
    else:
        title = given.rubric[bucket].title if bucket in given.rubric else None
        first = next((run.trace_id for run in listing.runs if run.trace_id), None)
        explain = first and given.explain_command(first, sources, bucket)
        write_document(listing_document(listing, title, given.describe(sources), given.notes, explain), style)
    given.finish()
