"""`trace-classifier breakdown`: where a bucket concentrates, and when it began."""

from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.breakdown.result import Breakdown
from classifier.analysis.breakdown.search import break_down
from classifier.analysis.breakdown.view import breakdown_document
from classifier.cli.options import BootstrapOption, ConfigOption, RubricOption, SetOption, start
from classifier.cli.reporting import (
    SOURCE_HELP,
    Input,
    SinceOption,
    UntilOption,
    WhereOption,
    command_line,
    write_document,
)
from classifier.tally.selection import Selection

_LEADING_SHARE = 0.5


def command(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=SOURCE_HELP)],
    bucket: Annotated[str, typer.Option("--bucket", metavar="BUCKET", help="The bucket to look into.")],
    where: WhereOption = None,
    style: Annotated[Literal["text", "json", "markdown", "html"], typer.Option("--format")] = "text",
    since: SinceOption = None,
    until: UntilOption = None,
    config: ConfigOption = None,
    rubric: RubricOption = None,
    assignments: SetOption = None,
    bootstrap_servers: BootstrapOption = None,
) -> None:
    """Say where a bucket's failures concentrate, and when they began."""
    settings = start(config, rubric, assignments, {"kafka.bootstrap_servers": bootstrap_servers})
    given = Input(settings, since, until)
    with given.reader.runs(sources, Selection(where=where or (), bucket=bucket)) as store:
        given.check_bucket(bucket, store)
        result = break_down(store, bucket, given.rubric, given.reader.options)
    if style == "json":
        given.write_json("breakdown", asdict(result))
    else:
        shared = {"--until": until, "--set": assignments, "--config": config, "--rubric": rubric}
        shared["--bootstrap-servers"] = bootstrap_servers
        narrowed = {"--bucket": bucket, "--where": _narrowed(where or [], result), "--since": since}
        commands = [f"List the runs: {command_line(['runs', *sources], narrowed | shared)}"]
        examples = result.findings[0].examples if result.findings else result.examples
        if trace_id := next((example.trace_id for example in examples if example.trace_id), None):
            commands.insert(0, f"Read a run: {given.explain_command(trace_id, sources, {'--bucket': bucket} | shared)}")
        write_document(breakdown_document(result, given.describe(sources, where), given.notes, commands), style)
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
