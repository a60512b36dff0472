"""`trace-classifier compare`: two distributions side by side."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from classifier.analysis.compare.choosing import from_label, from_sources
from classifier.analysis.compare.comparison import compare
from classifier.analysis.compare.gate import decide
from classifier.analysis.compare.measures import LISTED
from classifier.analysis.compare.view import comparison_document
from classifier.cli.options import FormatOption, Shared, shared_options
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

_TASKS_IN_TEXT = 10


@shared_options("where", "time", "rubric", "kafka")
def command(
    shared: Shared,
    sources: Annotated[list[str], typer.Argument(metavar="BASELINE CANDIDATE", help=SOURCE_HELP)],
    by: ArmLabelOption = None,
    baseline: Annotated[
        list[str] | None, typer.Option("--baseline", metavar="VALUE", help="With --by, the baseline's value.")
    ] = None,
    candidate: Annotated[
        list[str] | None, typer.Option("--candidate", metavar="VALUE", help="With --by, the candidate's value.")
    ] = None,
    per: PerOption = "run",
    feedback: FeedbackOption = None,
    tolerance: ToleranceOption = 5,
    style: FormatOption = "text",
) -> None:
    """Show how each bucket changed between two arms, and how sure that is."""
    settings = shared.start()
    if by is None and (baseline or candidate):
        raise UsageError("--baseline and --candidate name values of --by LABEL. For files: compare BASELINE CANDIDATE.")
    if by is None and len(sources) != 2:
        raise UsageError(
            f"compare takes two sources, not {len(sources)}. For an arm of several files give a folder or a quoted "
            "pattern ('old_*' 'new_*'); for two values of a label, --by LABEL; for feedback, --feedback FILE."
        )
    allowed = tolerance_share(tolerance)
    given = Input(settings, shared, per, feedback)
    if by is None:
        arms = from_sources(given.reader, sources[:1], sources[1:], shared.where or ())
    else:
        arms = from_label(given.reader, sources, by, baseline or (), candidate or (), shared.where or ())
    decision = decide(compare(*arms, given.rubric), given.rubric, allowed, rejected=given.reader.rejected)
    if style == "json":
        gate = asdict(decision)
        given.write_json("comparison", {**asdict(gate.pop("comparison")), "gate": gate})
    else:
        tasks = LISTED if style == "html" else _TASKS_IN_TEXT
        write_document(comparison_document(decision, given.notes, tasks), style)
    given.finish()
