"""`trace-classifier breakdown`: where a bucket concentrates, and when it began."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from classifier.analysis.breakdown import Breakdown
from classifier.analysis.breakdown.search import break_down
from classifier.analysis.breakdown.view import breakdown_document
from classifier.cli.options import FormatOption, Shared, shared_options
from classifier.cli.reporting import SOURCE_HELP, Input, write_document
from classifier.tally.selection import Selection

_LEADING_SHARE = 0.5


@shared_options("where", "time", "rubric", "kafka")
def command(
    shared: Shared,
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    bucket: Annotated[str, typer.Option("--bucket", metavar="BUCKET", help="The bucket to look into.")],
    style: FormatOption = "text",
) -> None:
    """Say where a bucket's failures concentrate, and when they began."""
    settings = shared.start()
    given = Input(settings, shared)
    with given.reader.runs(sources, Selection(where=shared.where or (), bucket=bucket)) as store:
        given.check_bucket(bucket, store)
        result = break_down(store, bucket, given.rubric, given.reader.options)
    if style == "json":
        given.write_json("breakdown", asdict(result))
    else:
        narrowed = {"--bucket": bucket, "--where": _narrowed(shared.where or [], result), "--since": shared.since}
        commands = [f"List the runs: {shared.command_line(['runs', *sources], narrowed)}"]
        examples = result.findings[0].examples if result.findings else result.examples
        if trace_id := next((example.trace_id for example in examples if example.trace_id), None):
            commands.insert(0, f"Read a run: {given.explain_command(trace_id, sources, bucket)}")
        write_document(breakdown_document(result, given.describe(sources), given.notes, commands), style)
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
