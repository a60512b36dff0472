"""`trace-classifier explain`: one run, step by step, and the clause that decided each bucket."""

import time
from typing import Annotated

import typer
from msgspec.structs import asdict

from classifier.analysis.sources.reader import TOPIC_PREFIX
from classifier.cli.options import FormatOption, Shared, shared_options
from classifier.cli.reading import progress
from classifier.cli.reporting import write_document, write_json
from classifier.cli.searching import TraceFiles
from classifier.commands.explain.runs import Found, Piece, TraceExplainer
from classifier.commands.explain.view import explanation_document
from classifier.commands.finding import Wanted, not_found
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.time_range import TimeRange
from classifier.pipeline import Pipeline

_LENGTHS = {"json": 2000, "text": 180, "markdown": 180, "html": 600}
_SOURCE_HELP = "Traces: files, folders, quoted patterns, - for standard input, or kafka: for the input topic."


@shared_options("time", "rubric", "kafka")
def command(
    shared: Shared,
    trace_id: Annotated[
        str, typer.Argument(metavar="TRACE_ID", help="A trace id or the start of one, a record's id, or a task id.")
    ],
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE", help=_SOURCE_HELP)],
    buckets: Annotated[
        list[str] | None, typer.Option("--bucket", metavar="BUCKET", help="Explain only this bucket. Repeatable.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Show every step, and shorten no content.")] = False,
    style: FormatOption = "text",
) -> None:
    """Show one run step by step, and the clause that decided each bucket. The output holds the trace's content."""
    settings = shared.start()
    window = shared.window()
    explainer = TraceExplainer(settings, None if full else _LENGTHS[style])
    known = [bucket.id for bucket in explainer.pipeline.rubric.buckets]
    for name in buckets or ():
        if name not in known:
            raise UsageError(f"--bucket {name!r}: the rubric has no such bucket{did_you_mean(name, known)}.")
    wanted = Wanted(trace_id, explainer.pipeline)
    explanation = explainer.explain(_find(wanted, sources, window, explainer.pipeline), wanted)
    for run in explanation.runs if buckets else ():
        run.buckets = {name: run.buckets[name] for name in buckets or ()}
    if style == "json":
        write_json("explain", asdict(explanation))
    else:
        write_document(explanation_document(explanation, every_step=full), style)


def _find(wanted: Wanted, sources: list[str], window: TimeRange, pipeline: Pipeline) -> Found:
    """Files are searched first, and then each topic."""
    kafka = pipeline.settings.kafka
    paths = [name for name in sources if not name.startswith(TOPIC_PREFIX)]
    topics = [name.removeprefix(TOPIC_PREFIX) or kafka.input_topic for name in sources if name not in paths]
    if paths:
        files = TraceFiles(paths, pipeline.settings.limits)
        if trace := files.find(wanted):
            return Found(trace.where, [Piece(trace.fragments)], files.notes())
        if not topics:
            raise files.not_found(wanted, f", or {TOPIC_PREFIX} for the input topic")

    from classifier.commands.explain.topic import TopicSearch  # files have no use for the Kafka client

    for topic in topics:
        if topic in (kafka.output_topic, kafka.effective_feedback_topic):
            raise UsageError(f"{topic} holds records, which have no steps. Give {TOPIC_PREFIX} for the input topic.")
        if found := TopicSearch(pipeline, topic, time.time(), progress).find(wanted, window):
            return found
    hint = "Widen --since and --until." if window != TimeRange() else "Retention may have removed it."
    raise not_found(wanted, f"the topic {', '.join(topics)} {window}".strip(), hint)
