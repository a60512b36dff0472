"""`trace-classifier explain`: a run step by step, and the clause that decided each bucket."""

import glob
import os
from typing import Annotated

import typer
from msgspec.structs import asdict

from classifier.analysis.render.document import Report, Section
from classifier.analysis.sources.reader import TOPIC_PREFIX
from classifier.cli.options import FormatOption, Shared, TracesArgument, argument, option, shared_options
from classifier.cli.reporting import show
from classifier.cli.traces import Traces
from classifier.commands.explain import TraceExplainer
from classifier.commands.explain.view import explanation_document
from classifier.commands.finding import Wanted
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural

_LENGTHS = {"json": 2000, "text": 180, "markdown": 180, "html": 600}
_ID_HELP = "A trace id or the start of one, a record's id, or a task id. Several may come before the sources."


@shared_options("time", "rubric", "kafka")
def explain(
    shared: Shared,
    trace_id: Annotated[str, argument("TRACE_ID", _ID_HELP)],
    sources: TracesArgument,
    buckets: Annotated[list[str] | None, option("BUCKET", "Explain only this bucket. Repeatable.", "--bucket")] = None,
    full: Annotated[bool, typer.Option("--full", help="Show every step, and shorten no content.")] = False,
    style: FormatOption = "text",
) -> None:
    """Show runs step by step, and the clause that decided each bucket. The output holds the traces' content."""
    explainer = TraceExplainer(shared.start(), None if full else _LENGTHS[style])
    known = [bucket.id for bucket in explainer.pipeline.rubric.buckets]
    for name in buckets or ():
        if name not in known:
            raise UsageError(f"--bucket {name!r}: the rubric has no such bucket{did_you_mean(name, known)}.")
    first_source = next((place for place, word in enumerate(sources) if _is_source(word)), len(sources) - 1)
    wanted = [Wanted(text, explainer.pipeline) for text in dict.fromkeys([trace_id, *sources[:first_source]])]
    with Traces(sources[first_source:], explainer.pipeline, shared.window()) as traces:
        explanations = [explainer.explain(traces.find(one), one, traces.feedback_on) for one in wanted]
    for run in (run for one in explanations for run in one.runs) if buckets else ():
        run.buckets = {name: run.buckets[name] for name in buckets or ()}
    body = {"traces": explanations} if first_source else asdict(explanations[0])
    show(style, "explain", body, lambda: _joined([explanation_document(one, every_step=full) for one in explanations]))


def _joined(documents: list[Report]) -> Report:
    sections = [part for one in documents for part in (Section(one.title, one.lines, major=True), *one.sections)]
    return Report(plural(len(documents), "trace"), [], sections) if documents[1:] else documents[0]


def _is_source(word: str) -> bool:
    return word == "-" or word.startswith(TOPIC_PREFIX) or glob.has_magic(word) or os.path.lexists(word)
