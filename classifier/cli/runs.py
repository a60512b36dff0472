"""`trace-classifier runs`: the runs where a bucket fired."""

from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.report.listing import list_runs, listing_document
from classifier.cli.options import BootstrapOption, ConfigOption, RubricOption, SetOption, start
from classifier.cli.reporting import SOURCE_HELP, Input, SinceOption, UntilOption, WhereOption, write_document
from classifier.tally.selection import Selection


def command(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=SOURCE_HELP)],
    bucket: Annotated[
        str | None, typer.Option("--bucket", metavar="BUCKET", help="Only the runs where this bucket fired.")
    ] = None,
    where: WhereOption = None,
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, help="How many to list, newest first.")] = 20,
    style: Annotated[Literal["text", "json", "markdown", "html"], typer.Option("--format")] = "text",
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    rubric: RubricOption = None,
    assignments: SetOption = None,
    bootstrap_servers: BootstrapOption = None,
) -> None:
    """List the runs where a bucket fired, with their evidence and links."""
    settings = start(config, rubric, assignments, {"kafka.bootstrap_servers": bootstrap_servers})
    given = Input(settings, since, until)
    with given.reader.runs(sources, Selection(where=where or (), bucket=bucket)) as store:
        if bucket is not None:
            given.check_bucket(bucket, store)
        listing = list_runs(store, bucket, limit, given.reader.options.link)
    if style == "json":
        given.write_json("runs", asdict(listing))
    else:
        title = given.rubric[bucket].title if bucket in given.rubric else None
        flags = {"--bucket": bucket, "--until": until, "--set": assignments, "--config": config, "--rubric": rubric}
        flags["--bootstrap-servers"] = bootstrap_servers
        first = next((run.trace_id for run in listing.runs if run.trace_id), None)
        explain = first and given.explain_command(first, sources, flags)
        write_document(listing_document(listing, title, given.describe(sources, where), given.notes, explain), style)
    given.finish()
