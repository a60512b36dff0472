"""`trace-classifier replay`: a past time range of the input topic, classified again."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

from kafka import errors as kafka_errors

from classifier.cli.options import FeedbackOutputOption, Shared, option, shared_options
from classifier.cli.reading import Reading, by_reason, progress
from classifier.commands.replay import Replay, Totals, with_lead_in
from classifier.config.settings import KafkaSettings, Settings
from classifier.files.output import check_feedback_output, line_writer, write
from classifier.kafka import dead_letters
from classifier.kafka.clients import make_admin
from classifier.kafka.keys import trace_key
from classifier.kafka.publisher import open_publisher
from classifier.kafka.scan import open_scan
from classifier.kafka.topics import ensure_topic
from classifier.model.errors import UsageError
from classifier.model.prose import plural
from classifier.pipeline import Pipeline

_SECONDS_BETWEEN_LINES = 10

Write = Callable[[str, bytes], object]
"""Takes a trace id and an encoded record."""


@shared_options("time", "rubric", "kafka")
def replay(
    shared: Shared,
    output: Annotated[Path | None, option("FILE", "Write the records here, not to stdout.")] = None,
    to_topic: Annotated[str | None, option("TOPIC", "Write the records to this topic, not to stdout.")] = None,
    feedback_output: FeedbackOutputOption = None,
    feedback_topic: Annotated[str | None, option("TOPIC", "Write feedback records to this topic.")] = None,
) -> None:
    """Classify a time range of the input topic again. The live group, topics and counters are not touched."""
    settings = shared.start()
    window = shared.window()
    if to_topic is not None:
        if output:
            raise UsageError("--output and --to-topic are both given. Choose one.")
        _check_topic(to_topic, settings.kafka, "--to-topic")
    if feedback_topic is not None:
        if feedback_output or feedback_topic == to_topic:
            raise UsageError("give --feedback-topic a topic of its own, and no --feedback-output.")
        _check_topic(feedback_topic, settings.kafka, "--feedback-topic")
    check_feedback_output(feedback_output, [output])
    pipeline, reading = Pipeline(settings), Reading([], settings.limits)
    with open_scan(settings.kafka, settings.kafka.input_topic, with_lead_in(window, settings.assembly)) as scan:
        if scan.trimmed:
            print("warning: retention may have cut the traces at the start of this range", file=sys.stderr)
        to = partial(_destination, settings, len(scan.partitions))
        with (
            to(to_topic, output, "--output") as send,
            to(feedback_topic, feedback_output, "--feedback-output") as send_feedback,
        ):
            send = send or (lambda _, record: write(record + b"\n"))
            replay = Replay(pipeline, scan, window, time.time(), reading.reject, send_feedback)
            with _progress(scan.size, replay.totals, bar=bool(to_topic or output)) as advance:
                for trace_id, record in replay.records(advance):
                    send(trace_id, record)
    reading.finish(_summary(replay.totals, f"{scan.topic} {window}".strip()))


@contextmanager
def _progress(total: int, totals: Totals, bar: bool) -> Iterator[Callable[[], None]]:
    """Shows progress: as a bar on a terminal that shows no records, and off a terminal as a line now and then."""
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


def _check_topic(topic: str, settings: KafkaSettings, flag: str) -> None:
    if topic in settings.topics:
        raise UsageError(f"{flag} {topic} is one of the live topics, which a replay never writes. Name another.")
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic):
        raise UsageError(f"{flag} {topic!r} is no topic name. Use letters, digits, '.', '_' and '-'.")


@contextmanager
def _destination(
    settings: Settings, partitions: int, topic: str | None, path: Path | None, flag: str
) -> Iterator[Write | None]:
    """Writes to the topic, which is created where it is missing, or to the file. None if neither is named."""
    if topic is not None:
        try:
            with closing(make_admin(settings.kafka)) as admin:
                ensure_topic(admin, topic, partitions, {})
        except kafka_errors.KafkaError as error:
            raise UsageError(f"cannot prepare the topic {topic}: {type(error).__name__}. Check the broker.") from None
        elsewhere = settings.kafka.model_copy(update={"input_topic": topic})
        with open_publisher(elsewhere, settings.limits.max_message_bytes) as publisher:
            yield lambda trace_id, record: publisher.send(record, trace_key(trace_id), dead_letters.stamps())
    elif path and str(path) != "-":
        with line_writer(path, flag) as write_line:
            yield lambda _, record: write_line(record)
    else:
        yield None
