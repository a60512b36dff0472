"""`trace-classifier replay`: a past time range of the input topic, classified again."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from classifier.cli.options import FeedbackOutputOption, Shared, shared_options
from classifier.cli.reading import Reading, by_reason, progress
from classifier.commands.replay import destinations
from classifier.commands.replay.traces import Replay, Totals, with_lead_in
from classifier.files.output import check_feedback_output, write
from classifier.kafka.scan import open_scan
from classifier.model.errors import UsageError
from classifier.model.prose import plural
from classifier.pipeline import Pipeline

_SECONDS_BETWEEN_LINES = 10


@shared_options("time", "rubric", "kafka")
def command(
    shared: Shared,
    output: Annotated[
        Path | None, typer.Option("--output", metavar="FILE", help="Write the records here, not to stdout.")
    ] = None,
    to_topic: Annotated[
        str | None, typer.Option("--to-topic", metavar="TOPIC", help="Write the records to this topic, not to stdout.")
    ] = None,
    feedback_output: FeedbackOutputOption = None,
    feedback_topic: Annotated[
        str | None, typer.Option("--feedback-topic", metavar="TOPIC", help="Write feedback records to this topic.")
    ] = None,
) -> None:
    """Classify a time range of the input topic again. The live group, topics and counters are not touched."""
    settings = shared.start()
    window = shared.window()
    if to_topic is not None:
        if output:
            raise UsageError("--output and --to-topic are both given. Choose one.")
        destinations.check_topic(to_topic, settings.kafka, "--to-topic")
    if feedback_topic is not None:
        if feedback_output or feedback_topic == to_topic:
            raise UsageError("give --feedback-topic a topic of its own, and no --feedback-output.")
        destinations.check_topic(feedback_topic, settings.kafka, "--feedback-topic")
    check_feedback_output(feedback_output, [output])
    pipeline, reading = Pipeline(settings), Reading([], settings.limits)
    with open_scan(settings.kafka, settings.kafka.input_topic, with_lead_in(window, settings.assembly)) as scan:
        if scan.trimmed:
            print("warning: retention may have cut the traces at the start of this range", file=sys.stderr)
        destination: AbstractContextManager[destinations.Write]
        if to_topic is not None:
            destination = destinations.to_topic(to_topic, len(scan.partitions), settings)
        elif output and str(output) != "-":
            destination = destinations.to_file(output, "--output")
        else:
            destination = nullcontext(lambda _, record: write(record + b"\n"))
        beside: AbstractContextManager[destinations.Write | None] = nullcontext()
        if feedback_topic is not None:
            beside = destinations.to_topic(feedback_topic, len(scan.partitions), settings)
        elif feedback_output:
            beside = destinations.to_file(feedback_output, "--feedback-output")
        with destination as send, beside as send_feedback:
            replay = Replay(pipeline, scan, window, time.time(), reading.reject, send_feedback)
            with _progress(scan.size, replay.totals, bar=bool(to_topic or output)) as advance:
                for trace_id, record in replay.records(advance):
                    send(trace_id, record)
    reading.finish(_summary(replay.totals, f"{scan.topic} {window}".strip()))


@contextmanager
def _progress(total: int, totals: Totals, bar: bool) -> Iterator[Callable[[], None]]:
    """A bar on a terminal that shows no records; elsewhere a line now and then."""
    if sys.stderr.isatty():
        with progress("Replaying" if bar or not sys.stdout.isatty() else None, total) as advance:
            yield lambda: advance(1)
        return
    read, due = 0, time.monotonic() + _SECONDS_BETWEEN_LINES

    def note() -> None:
        nonlocal read, due
        read += 1
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(f"read {read:,} of about {total:,} messages; {plural(totals.records, 'record')}", file=sys.stderr)

    print(f"replaying about {plural(total, 'message')}", file=sys.stderr)
    yield note


def _summary(totals: Totals, source: str) -> str:
    parts = [f"{plural(totals.records, 'record')} from {plural(totals.messages, 'message')} of {source}"]
    details = (
        (totals.feedback, "feedback record", "written"),
        (totals.incomplete, "record", "incomplete"),
        (totals.began_before, "trace", "left out for beginning before the range"),
        (totals.ended_after, "trace", "followed past its end"),
        (totals.still_open, "trace", "may still get spans"),
        (totals.late_spans, "span", "came late"),
    )
    parts += [f"{plural(number, noun)} {what}" for number, noun, what in details if number]
    if totals.skipped.by_reason:
        parts.append(f"skipped {by_reason(totals.skipped.by_reason, 'trace')}")
    return "; ".join(parts)
