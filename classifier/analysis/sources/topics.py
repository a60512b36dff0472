"""Reads records and feedback from Kafka. The client is imported late, since files have no use for it."""

from collections.abc import Iterator
from contextlib import closing

from classifier.config.settings import KafkaSettings
from classifier.files.reading import OnRejected
from classifier.model.errors import Rejected, UsageError
from classifier.model.time_range import TimeRange
from classifier.tally.counted_run import CountedRun
from classifier.tally.entries import Entry, decode_entry

_EARLY_MS = 3_600_000
"""How long before a run's end its record or a verdict may be dated. Clocks differ, and a verdict can come first."""


def read_topic(
    settings: KafkaSettings, topic: str, window: TimeRange, notes: list[str], reject: OnRejected
) -> Iterator[Entry]:
    """Holds every run that ended in the window, and others. With the output topic comes the feedback topic, if any.

    Each is read to its end, since a backlog's records and a run's verdicts are written any time later.
    """
    beside = [name for name in topics_beside(settings, topic) if _exists(settings, name)]
    for name in (topic, *beside):
        yield from _scan(settings, name, written_in(window), notes, reject)


def topics_beside(settings: KafkaSettings, topic: str) -> list[str]:
    """Those that are read with this one, if they exist."""
    if topic == settings.input_topic:
        raise UsageError(f"{topic} holds traces, not records. Pipe `trace-classifier replay` into this command.")
    return [settings.effective_feedback_topic] if topic == settings.output_topic else []


def written_in(window: TimeRange) -> TimeRange:
    """The times of the messages about the runs that ended in the window."""
    return TimeRange(None if window.since is None else max(0, window.since - _EARLY_MS))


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
                    entry = decode_entry(message.value)
                    if isinstance(entry, CountedRun) and entry.ended is None:
                        entry.ended = message.timestamp / 1000
                    yield entry
            except Rejected as error:
                reject(scan.place(message.partition, message.offset), error)
