"""Reads records and feedback from Kafka. The client is imported late, since files have no use for it."""

from collections.abc import Iterator
from contextlib import closing

from classifier.config.settings.kafka import KafkaSettings
from classifier.files.reading import OnRejected
from classifier.model.errors import Rejected, UsageError
from classifier.model.time_range import TimeRange
from classifier.tally.entries import Entry, decode_entry

_EARLY_FEEDBACK_MS = 3_600_000
"""A verdict can be written before its run's record, while the worker still waits for the trace's last spans."""


def read_topic(
    settings: KafkaSettings, topic: str, window: TimeRange, notes: list[str], reject: OnRejected
) -> Iterator[Entry]:
    """With the output topic comes the feedback topic, if there is one, up to its end: verdicts come late."""
    if topic == settings.input_topic:
        raise UsageError(f"{topic} holds traces, not records. Pipe `trace-classifier replay` into this command.")
    feedback = settings.effective_feedback_topic
    if topic != feedback:
        yield from _scan(settings, topic, window, notes, reject)
    if topic == feedback or (topic == settings.output_topic and _exists(settings, feedback)):
        since = None if window.since is None else max(0, window.since - _EARLY_FEEDBACK_MS)
        yield from _scan(settings, feedback, TimeRange(since), notes, reject)


def _exists(settings: KafkaSettings, topic: str) -> bool:
    from kafka.errors import KafkaError

    from classifier.kafka.clients import make_consumer

    try:
        with closing(make_consumer(settings)) as consumer:
            return topic in consumer.topics()
    except KafkaError as error:
        raise UsageError(f"cannot list the topics: {error}. Check the broker, then run this again.") from None


def _scan(
    settings: KafkaSettings, topic: str, window: TimeRange, notes: list[str], reject: OnRejected
) -> Iterator[Entry]:
    from classifier.kafka.scan import open_scan

    with open_scan(settings, topic, window) as scan:
        if scan.trimmed:
            notes.append(f"Retention may have removed the start of this range from {topic}.")
        for message in scan:
            try:
                if message.value is not None:
                    yield decode_entry(message.value)
            except Rejected as error:
                reject(scan.place(message.partition, message.offset), error)
