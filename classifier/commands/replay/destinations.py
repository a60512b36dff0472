"""Where replayed records go: a file, or a topic that is none of the worker's."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from kafka import errors as kafka_errors

from classifier import __version__
from classifier.config.settings import KafkaSettings, Settings
from classifier.files.output import line_writer
from classifier.kafka import dead_letters
from classifier.kafka.clients import make_admin
from classifier.kafka.keys import trace_key
from classifier.kafka.publisher import open_publisher
from classifier.kafka.topics import ensure_topic
from classifier.model.errors import UsageError
from classifier.model.time_range import format_time

Write = Callable[[str, bytes], object]
"""Takes a trace id and an encoded record."""


def check_topic(topic: str, settings: KafkaSettings, flag: str) -> None:
    live = (settings.input_topic, settings.output_topic, settings.dead_letter_topic, settings.state_topic)
    if topic in (*live, settings.effective_feedback_topic, settings.repartition_topic):
        raise UsageError(f"{flag} {topic} is one of the live topics, which a replay never writes. Name another.")
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", topic):
        raise UsageError(f"{flag} {topic!r} is no topic name. Use letters, digits, '.', '_' and '-'.")


@contextmanager
def to_file(path: Path, flag: str) -> Iterator[Write]:
    with line_writer(path, flag) as write:
        yield lambda _, record: write(record)


@contextmanager
def to_topic(topic: str, partitions: int, settings: Settings) -> Iterator[Write]:
    """Creates the topic where it is missing. On a normal exit the broker has acknowledged every record."""
    try:
        with closing(make_admin(settings.kafka)) as admin:
            ensure_topic(admin, topic, partitions, {})
    except kafka_errors.KafkaError as error:
        raise UsageError(f"cannot prepare the topic {topic}: {type(error).__name__}. Check the broker.") from None
    elsewhere = settings.kafka.model_copy(update={"input_topic": topic})
    with open_publisher(elsewhere, settings.limits.max_message_bytes) as publisher:
        yield lambda trace_id, record: publisher.send(record, trace_key(trace_id), _stamps())


def _stamps() -> list[tuple[str, bytes]]:
    now = format_time(round(time.time() * 1000))
    return [(dead_letters.VERSION, __version__.encode()), (dead_letters.WRITTEN_AT, now.encode())]
