"""Traces onto the input topic, keyed and partitioned as the Collector does it. Every send is checked."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from kafka import errors as kafka_errors

from classifier.config.settings import KafkaSettings
from classifier.kafka.clients import make_admin, make_producer
from classifier.kafka.keys import partition_for, trace_key
from classifier.kafka.splitting import messages_within
from classifier.kafka.topics import read_configs
from classifier.model.errors import UsageError
from classifier.model.spans import Fragment

_USUAL_MESSAGE_LIMIT = 1_000_000
_FRAMING_BYTES = 512
_MAX_IN_FLIGHT_BYTES = 16 << 20
_MAX_IN_FLIGHT_MESSAGES = 2000


@contextmanager
def open_publisher(settings: KafkaSettings, max_message_bytes: int) -> Iterator["Publisher"]:
    """On a normal exit the broker has acknowledged everything. Raises UsageError where it has not."""
    config: dict[str, str] = {}
    with make_admin(settings) as admin, suppress(kafka_errors.KafkaError):
        config = read_configs(admin, "topic", settings.input_topic)
    topic_limit = int(config.get("max.message.bytes", _USUAL_MESSAGE_LIMIT))
    limit = min(topic_limit, max_message_bytes, settings.client_options.get("max_request_size", 2**31))
    producer = make_producer(
        settings,
        # The Collector, too, lets the broker create the topic where that is switched on.
        allow_auto_create_topics=True,
        max_block_ms=int(settings.connect_timeout_seconds * 1000),
        max_request_size=limit,
        batch_size=min(limit - _FRAMING_BYTES, 256 * 1024),
    )
    try:
        publisher = Publisher(producer, settings, limit - _FRAMING_BYTES)
        yield publisher
        publisher.wait_for_all()
    finally:
        producer.close(timeout=settings.connect_timeout_seconds)


class Publisher:
    def __init__(self, producer: Any, settings: KafkaSettings, room: int) -> None:
        self.acknowledged = 0
        self._producer = producer
        self._topic = settings.input_topic
        self._room = room
        self._in_flight: deque[tuple[Any, int]] = deque()
        self._in_flight_bytes = 0
        try:
            self._partitions = len(producer.partitions_for(self._topic))
        except kafka_errors.KafkaTimeoutError:
            raise UsageError(
                f"topic {self._topic!r} does not exist at {settings.bootstrap_servers}. "
                "Create it, or set kafka.input_topic (CLASSIFIER_KAFKA__INPUT_TOPIC)."
            ) from None
        except kafka_errors.KafkaError as error:
            raise self._failure(error) from None

    def publish(self, trace: Sequence[Fragment]) -> None:
        """Raises Rejected, having sent none of the trace, when some part of it cannot be made to fit."""
        # The root goes last, because its arrival starts the worker's short wait.
        ordered = sorted(trace, key=lambda fragment: fragment.has_root)
        messages = [message for fragment in ordered for message in messages_within(fragment, self._room)]
        for message in messages:
            self.send(message, trace_key(trace[0].trace_id))

    def send(self, value: bytes, key: bytes | None, headers: list[tuple[str, bytes]] | None = None) -> None:
        partition = partition_for(key, self._partitions) if key else None
        try:
            sent = self._producer.send(self._topic, value, key, headers=headers, partition=partition)
        except kafka_errors.KafkaError as error:
            raise self._failure(error) from None
        self._in_flight.append((sent, len(value)))
        self._in_flight_bytes += len(value)
        while self._in_flight_bytes > _MAX_IN_FLIGHT_BYTES or len(self._in_flight) > _MAX_IN_FLIGHT_MESSAGES:
            self._wait_for_oldest()

    def wait_for_all(self) -> None:
        while self._in_flight:
            self._wait_for_oldest()

    def _wait_for_oldest(self) -> None:
        send, size = self._in_flight.popleft()
        try:
            send.get(timeout=self._producer.config["delivery_timeout_ms"] / 1000 + 5)
        except kafka_errors.KafkaError as error:
            raise self._failure(error) from None
        self._in_flight_bytes -= size
        self.acknowledged += 1

    def _failure(self, error: Exception) -> UsageError:
        if isinstance(error, kafka_errors.AuthorizationError):
            remedy = "Grant this user Write and Describe on the topic."
        elif isinstance(error, kafka_errors.MessageSizeTooLargeError | kafka_errors.RecordListTooLargeError):
            remedy = "Set kafka.client_options.max_request_size to the topic's max.message.bytes."
        else:
            remedy = "Check the broker, then publish again."
        return UsageError(
            f"publishing to {self._topic!r} failed after {self.acknowledged:,} acknowledged messages: "
            f"{type(error).__name__}. {remedy}"
        )
