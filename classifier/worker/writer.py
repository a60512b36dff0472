"""Committing batches in one Kafka transaction.

A commit sends records, feedback, pieces, dead letters and state, checks every send, adds the offsets, and commits.
After any failure the Writer refuses further work. Making a new one aborts what the old one left open ("fences" it).
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka import errors as kafka_errors
from kafka.partitioner import DefaultPartitioner

from classifier.config.settings import KafkaSettings
from classifier.kafka import dead_letters
from classifier.kafka.clients import client_faults, describe, make_producer
from classifier.kafka.keys import trace_key
from classifier.kafka.patches import close_without_waiting
from classifier.kafka.splitting import messages_within
from classifier.kafka.topics import transactional_id
from classifier.model.errors import Rejected
from classifier.model.feedback import encode_feedback
from classifier.worker.commit_log import Batch
from classifier.worker.formats import PIECE_TIME
from classifier.worker.intake import origin
from classifier.worker.reader import request_timeout, source_topic

TRANSACTION_TIMEOUT_MS = 15_000
_BROKER_DEFAULT_LIMIT = 1024 * 1024
_FRAMING_BYTES = 512
ORDINARY_RECORD_BYTES = 16 * 1024
"""A topic that refuses a record this small is refusing them all. The commit is retried, with no dead letter."""


class CommitFailed(Exception):
    """The transaction may or may not have gone through."""


class _Message(NamedTuple):
    topic: str
    value: bytes | None
    key: bytes | None
    headers: list[tuple[str, bytes]] | None = None
    partition: int | None = None


class _AvailablePartitioner(DefaultPartitioner):  # type: ignore[misc]
    """Kafka's usual choice by key, unless that partition has no leader. One record would then hold up all."""

    def partition(self, topic: str, *message_and_cluster: Any) -> int:
        usual = int(super().partition(topic, *message_and_cluster))
        available = message_and_cluster[-1].available_partitions_for_topic(topic)
        return usual if usual in available or not available else sorted(available)[usual % len(available)]


class Writer:
    def __init__(
        self,
        settings: KafkaSettings,
        partition: int,
        size_limits: dict[str, int],
        feedback_topic: str | None = None,
        *,
        spare: bool = False,
    ) -> None:
        """Fences whoever wrote under this partition's id before. Lowers `size_limits` when the broker shows less."""
        self._unusable = False
        self._settings, self._feedback_topic = settings, feedback_topic
        self._limits = size_limits
        timeout_ms = settings.client_options.get("transaction_timeout_ms", TRANSACTION_TIMEOUT_MS)
        self._timeout = timeout_ms / 1000
        tuning = {
            "transaction_timeout_ms": timeout_ms,
            "max_block_ms": timeout_ms,
            "batch_size": min([256 * 1024, *size_limits.values()]),
            "linger_ms": 100,  # Until the flush, in effect.
            "retry_backoff_ms": 20,
            "partitioner": _AvailablePartitioner(),
            **request_timeout(settings),
        }
        self.transactional_id = transactional_id(settings, partition, spare=spare)
        self._producer = make_producer(
            settings,
            **{name: value for name, value in tuning.items() if name not in settings.client_options},
            transactional_id=self.transactional_id,
            max_request_size=max([_BROKER_DEFAULT_LIMIT, *size_limits.values()]),
        )
        try:
            with client_faults():
                self._producer.init_transactions()
        except kafka_errors.KafkaError as error:
            self.close()
            if isinstance(error, kafka_errors.KafkaTimeoutError):
                raise CommitFailed(
                    f"no transaction coordinator answered in {self._timeout:g} s. With fewer than three brokers, "
                    "lower their transaction.state.log.replication.factor and transaction.state.log.min.isr."
                ) from None
            raise

    def commit(self, batches: Sequence[Batch], membership: Any) -> None:
        """Write the batches and their offsets, all or none. Raises CommitFailed, at the latest at the timeout."""
        # Brokers do not check a generation of -1, which is what the client reports after an eviction.
        if membership.generation_id < 0 or not membership.member_id:
            raise CommitFailed("not a member of the group")
        # The client would add the offsets of a failed transaction to the next.
        if self._unusable:
            raise CommitFailed("an earlier transaction of this producer failed")
        self._unusable = True
        failures: list[Exception] = []

        def transact() -> None:
            try:
                self._transact(batches, membership)
            except Exception as error:
                failures.append(error)

        # The client's transactional calls have no timeout of their own.
        thread = threading.Thread(target=transact, name="commit", daemon=True)
        thread.start()
        thread.join(self._timeout)
        if thread.is_alive():
            raise CommitFailed(f"the broker did not finish the transaction in {self._timeout:g} s")
        if failures:
            raise CommitFailed(describe(failures[0]))
        self._unusable = False

    def close(self) -> None:
        with suppress(Exception):
            close_without_waiting(self._producer)

    def _transact(self, batches: Sequence[Batch], membership: Any) -> None:
        producer = self._producer
        producer.begin_transaction()
        deadline = time.monotonic() + self._timeout
        sent = []
        try:
            for message in self._messages(batches):
                sent.append((message, producer.send(*message)))
            producer.flush(self._timeout)
            # A send that failed or expired does not fail the flush, nor always the commit.
            for _, future in sent:
                future.get(max(0, deadline - time.monotonic()))
        except kafka_errors.KafkaError:
            self._raise_failed_send(sent)
            raise
        sent.clear()
        topic = self._settings.input_topic
        offsets = {TopicPartition(topic, batch.partition): OffsetAndMetadata(*batch.commit) for batch in batches}
        for batch in batches:
            if batch.piece_offset is not None:
                place = TopicPartition(self._settings.repartition_topic, batch.partition)
                offsets[place] = OffsetAndMetadata(batch.piece_offset, "")
        producer.send_offsets_to_transaction(offsets, membership)
        producer.commit_transaction()

    def _raise_failed_send(self, sent: list[tuple[_Message, Any]]) -> None:
        """Raise a failure that names its topic, and lower the size limit of a topic that refused a message."""
        failed = [(message, future.exception) for message, future in sent if future.failed()]
        for message, error in failed:
            if isinstance(error, kafka_errors.MessageSizeTooLargeError):
                size = len(message.value or b"") + len(message.key or b"")
                self._limits[message.topic] = min(self._limits.get(message.topic, size), size)
        for message, error in failed[:1]:
            raise CommitFailed(f"writing to {message.topic!r} failed: {describe(error)}")

    def _messages(self, batches: Sequence[Batch]) -> Iterator[_Message]:
        settings, stamps = self._settings, dead_letters.stamps()
        for batch in batches:
            batch.refuse_records_over(max(self._room(settings.output_topic), ORDINARY_RECORD_BYTES))
            for record, encoded in batch.counts.records:
                yield _Message(settings.output_topic, encoded, record["trace_id"].encode(), stamps)
            if topic := self._feedback_topic:
                for feedback in batch.counts.feedback:
                    yield _Message(topic, encode_feedback(feedback), feedback["trace_id"].encode(), stamps)
            yield from self._pieces(batch)
            for letter in batch.dead_letters:
                yield self._dead_letter(letter, stamps)
            for key, value in batch.state:
                yield _Message(settings.state_topic, value, key, None, batch.partition)
            for handover in batch.handovers:
                yield _Message(settings.state_topic, handover.value, handover.key, None, handover.target)
                yield _Message(settings.state_topic, None, handover.own_key, None, batch.partition)

    def _pieces(self, batch: Batch) -> Iterator[_Message]:
        """Each piece, split to fit. One with a span that is too large even gzipped becomes a dead letter."""
        topic = self._settings.repartition_topic
        for piece in list(batch.pieces):
            key, headers = trace_key(piece.fragment.trace_id), [(PIECE_TIME, b"%d" % (piece.time * 1000))]
            try:
                values = messages_within(piece.fragment, max(self._room(topic), ORDINARY_RECORD_BYTES))
            except Rejected as error:
                batch.pieces.remove(piece)
                detail, value = f"{topic}: {error.detail}", piece.fragment.payload
                batch.add_dead_letter(
                    dead_letters.DeadLetter(error.reason, detail, batch.partition, piece.position, key, value)
                )
            else:
                yield from (_Message(topic, value, key, headers, piece.home) for value in values)

    def _dead_letter(self, letter: dead_letters.DeadLetter, stamps: list[tuple[str, bytes]]) -> _Message:
        settings, key, value, payload = self._settings, letter.key, letter.value, "kept"
        room = self._room(settings.dead_letter_topic) - dead_letters.MAX_HEADER_BYTES
        if not settings.dead_letter_payloads:
            value, payload = b"", "withheld"
        elif not value or len(value) + len(key or b"") > room:  # A long trace is held without its bytes.
            value, payload = b"", "too_large"
        if key and len(key) > max(room, 64):
            key = None
        source, offset = origin(letter.offset)
        headers = replace(letter, offset=offset).headers(source_topic(settings, source), payload)
        return _Message(settings.dead_letter_topic, value, key, headers + stamps)

    def _room(self, topic: str) -> int:
        return self._limits.get(topic, _BROKER_DEFAULT_LIMIT) - _FRAMING_BYTES


def fence(settings: KafkaSettings, admin: Any, partitions: Sequence[int]) -> None:
    """Abort what these partitions' earlier owners left open. It only saves waiting for their transactions' timeout."""
    with suppress(kafka_errors.KafkaError, CommitFailed):
        listed = admin.list_transactions(state_filters=["Ongoing"])
        ongoing = {each.transactional_id for on_broker in listed.values() for each in on_broker}
        for partition, spare in product(partitions, (False, True)):
            if transactional_id(settings, partition, spare=spare) in ongoing:
                Writer(settings, partition, {}, spare=spare).close()
