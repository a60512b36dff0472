"""Reading part of a topic once, up to where it ended when the scan began. No group is joined, nothing is committed."""

import heapq
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

from kafka import TopicPartition
from kafka import errors as kafka_errors

from classifier.config.settings import KafkaSettings
from classifier.kafka.clients import make_consumer
from classifier.kafka.patches import TopicMessage
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.time_range import TimeRange

__all__ = ["Scan", "TopicMessage", "open_scan", "read_range"]

_PAST_THE_END_MESSAGES = 1000
"""Producers' clocks differ, so a partition is past a time only after this many later messages in a row."""
_STALL_TIMEOUTS = 3
"""How many connect timeouts a partition may stand still."""


class Scan:
    def __init__(self, consumer: Any, topic: str, window: TimeRange, stall_seconds: float) -> None:
        self.topic, self.window = topic, window
        self._consumer, self._stall_seconds = consumer, stall_seconds
        self._timeout_ms = int(stall_seconds * 1000)
        self.partitions: list[int] = sorted(consumer.partitions_for_topic(topic))
        if not self.partitions:
            raise UsageError(
                f"there is no topic {topic!r}{did_you_mean(topic, consumer.topics())}, or this user may not see it. "
                "Check the name and the ACLs."
            )
        places = [TopicPartition(topic, number) for number in self.partitions]
        self._first = _by_number(consumer.beginning_offsets(places, self._timeout_ms))
        self._end = _by_number(consumer.end_offsets(places, self._timeout_ms))
        self._start = dict(self._offsets_at(window.since, self._first))
        self._stop = self._offsets_at(window.until, self._end)

    @property
    def size(self) -> int:
        """About how many messages the window holds: transactions take up offsets too."""
        return sum(max(0, self._stop[number] - self._start[number]) for number in self.partitions)

    @property
    def trimmed(self) -> bool:
        """Whether retention may have removed messages from the start of the window."""
        return self.window.since is not None and any(map(self.begins_with_a_gap, self.partitions))

    def keep_newest(self, size: int) -> dict[int, range]:
        """Narrow the scan to about this many messages, shared among the partitions. Gives each one's offsets."""
        # The emptiest first, so that what they leave of their share goes to the others.
        for index, number in enumerate(sorted(self.partitions, key=lambda each: self._end[each] - self._start[each])):
            self._start[number] = max(self._start[number], self._end[number] - size // (len(self.partitions) - index))
            size -= self._end[number] - self._start[number]
        return {number: range(self._start[number], self._end[number]) for number in self.partitions}

    def begins_with_a_gap(self, partition: int) -> bool:
        """Whether reading begins at the first message that retention has left."""
        return 0 < self._first[partition] == self._start[partition]

    def place(self, partition: int, offset: int) -> str:
        """Where a message is, in the form of `file:line`."""
        return f"{self.topic}[{partition}]:{offset}"

    def __iter__(self) -> Iterator[TopicMessage]:
        for number in self.partitions:
            yield from (message for message in self.read(number) if message.timestamp in self.window)

    def read(self, partition: int, go_on: Callable[[], bool] = lambda: False) -> Iterator[TopicMessage]:
        """From the window's start to beyond its end, and further while `go_on()`. Some messages are outside it."""
        past = 0
        for message in self._between(partition, self._start[partition], self._end[partition]):
            yield message
            past = past + 1 if self.window.is_past(message.timestamp) else 0
            if past >= _PAST_THE_END_MESSAGES and not go_on():
                return

    def read_merged(
        self, partitions: Sequence[int], go_on: Callable[[], bool] = lambda: False
    ) -> Iterator[TopicMessage]:
        """As `read`, from several partitions in order of time."""

        def timed(partition: int) -> Iterator[tuple[int, TopicMessage]]:
            # By the next message's time too, so that one stray timestamp does not hold its partition back.
            for message, following in pairwise(chain(self.read(partition, go_on), [None])):
                if message:
                    yield min(message.timestamp, (following or message).timestamp), message

        if len(partitions) == 1:
            return self.read(partitions[0], go_on)
        return (message for _, message in heapq.merge(*map(timed, partitions), key=lambda each: each[0]))

    def fetch(self, partition: int, offset: int) -> TopicMessage | None:
        """The message at an offset, if the topic still has it."""
        if partition not in self._first or not self._first[partition] <= offset < self._end[partition]:
            return None
        return next(self._between(partition, offset, offset + 1), None)

    def _between(self, partition: int, position: int, end: int) -> Iterator[TopicMessage]:
        place = TopicPartition(self.topic, partition)
        for messages in read_range(self._consumer, place, position, end, self._stall_seconds):
            yield from (message for message in messages if message.offset < end)

    def _offsets_at(self, timestamp: int | None, otherwise: dict[int, int]) -> dict[int, int]:
        if timestamp is None:
            return otherwise
        asked = {TopicPartition(self.topic, number): timestamp for number in self.partitions}
        found = self._consumer.offsets_for_times(asked, self._timeout_ms)
        return self._end | {place.partition: entry.offset for place, entry in found.items() if entry}


def read_range(consumer: Any, source: Any, position: int, end: int, stall_seconds: float) -> Iterator[Sequence[Any]]:
    """Each poll's messages, perhaps none, from `position` to at least `end`. Raises KafkaTimeoutError on a stall."""
    waited = 0.0
    while position < end:
        # The consumer may have been used for another range since the last poll.
        if consumer.assignment() != {source} or consumer.position(source, timeout_ms=0) != position:
            consumer.assign([source])
            consumer.seek(source, position)
        began = time.monotonic()
        messages = consumer.poll(timeout_ms=50).get(source, ())
        reached = consumer.position(source, timeout_ms=0) or 0
        position, waited = (reached, 0) if reached > position else (position, waited + time.monotonic() - began)
        yield messages
        if waited > stall_seconds:
            raise kafka_errors.KafkaTimeoutError(
                f"partition {source.partition} of {source.topic} gave nothing for {stall_seconds:g} s, "
                f"at offset {position} of {end}"
            )


@contextmanager
def open_scan(settings: KafkaSettings, topic: str, window: TimeRange) -> Iterator[Scan]:
    """Open a scan of a topic's time window. Kafka's errors come out as UsageError."""
    # With a reset policy, messages that retention removes during the scan would be skipped without a word.
    consumer = make_consumer(settings, auto_offset_reset="none", fetch_max_wait_ms=50)
    try:
        yield Scan(consumer, topic, window, settings.connect_timeout_seconds * _STALL_TIMEOUTS)
    except kafka_errors.TopicAuthorizationFailedError:
        raise UsageError(f"this user may not read {topic}. Ask for Read and Describe on that topic.") from None
    except kafka_errors.OffsetOutOfRangeError:
        raise UsageError(f"retention removed messages of {topic} before they were read. Use a later --since.") from None
    except kafka_errors.KafkaError as error:
        raise UsageError(f"cannot read {topic}: {error}. Check the broker, then run this again.") from None
    finally:
        consumer.close()


def _by_number(offsets: dict[Any, int]) -> dict[int, int]:
    return {place.partition: offset for place, offset in offsets.items()}
