"""Every patch of kafka-python, and every use of its internals. Check this file when upgrading the client.

Importing it changes nothing. `apply_patches` changes the client's classes for the whole process, so only our own
programs call it, never the exporter, which runs inside an agent. The rest affects only the client that it is given.
"""

import random
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

from kafka.consumer.fetcher import Fetcher, IsolationLevel
from kafka.errors import CorruptRecordError, KafkaConnectionError, LeaderNotAvailableError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.protocol.frame import KafkaBytes
from kafka.record.util import decode_varint
from msgspec import Struct

_RECEIVE_BYTES = 120 * 1024
LATEST, EARLIEST = -1, -2
_FIRST_ATTEMPT_MS = 2000
_AVOID_SECONDS = 60

_failed_at: dict[tuple[str, int], float] = {}
"""When a connection to each host and port last failed. All our clients share it, so that only one has to find out."""


def apply_patches() -> None:
    """Replace the faulty and the wasteful methods of the client. Calling it again changes nothing."""
    Fetcher.beginning_or_end_offset = _beginning_or_end
    KafkaTCPTransport._sock_recv = KafkaSSLTransport._sock_recv = _receive
    KafkaBytes.read, KafkaBytes.write = _read_frame, _write_frame


class TopicMessage(Struct, gc=False):
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()


def give_topic_messages(consumer: Any) -> None:
    """Have `poll` give TopicMessages."""
    consumer._fetcher.PartitionRecords = _FetchedMessages


class _FetchedMessages(Fetcher.PartitionRecords):  # type: ignore[misc]
    """One partition's share of a fetch. The client's own makes two objects and thirty calls for each message."""

    next_fetch_offset: int

    def _unpack_records(self, place: Any, batches: Any, *_: Any) -> Iterator[TopicMessage]:
        for batch in batches:
            if not batch.validate_crc():
                raise CorruptRecordError(f"a batch of {place} from offset {self.next_fetch_offset} fails its checksum")
            if batch.magic < 2:  # From before Kafka 0.11, with neither transactions nor headers.
                for old in batch:
                    self.next_fetch_offset = old.offset + 1
                    yield TopicMessage(place.partition, old.offset, old.timestamp, old.key, old.value)
                continue
            self.leader_epoch = batch.leader_epoch
            if not self._is_aborted(batch) and not batch.is_control_batch:
                for message in _messages_in(batch, place.partition):
                    self.next_fetch_offset = message.offset + 1
                    yield message
            self.next_fetch_offset = batch.next_offset  # Compaction may have removed its last messages.
        self.drain()

    def _is_aborted(self, batch: Any) -> bool:
        """Whether to leave the batch out. It follows the transactions, so it must be asked of each batch in turn."""
        if self.isolation_level != IsolationLevel.READ_COMMITTED or not batch.has_producer_id():
            return False
        self._consume_aborted_transactions_up_to(batch.last_offset)
        # The client's own check fails on a marker that compaction emptied.
        if batch.is_control_batch and any(record.abort for record in batch):
            self.aborted_producer_ids.discard(batch.producer_id)
        return bool(self._is_batch_aborted(batch))


def _messages_in(batch: Any, partition: int) -> Iterator[TopicMessage]:
    """A batch's messages, even with a header's name that is not UTF-8. Brokers accept that, and the client fails."""
    batch._maybe_uncompress()
    data, at = memoryview(batch._buffer), batch._pos
    first_offset, first_time = batch.base_offset, batch.first_timestamp
    appended_at = batch.max_timestamp if batch.timestamp_type == batch.LOG_APPEND_TIME else None
    try:
        for _ in range(batch.records_count):
            size, start = decode_varint(data, at)
            time_delta, at = decode_varint(data, start + 1)  # The first byte is unused.
            offset_delta, at = decode_varint(data, at)
            key, at = _sized_bytes(data, at)
            value, at = _sized_bytes(data, at)
            header_count, at = decode_varint(data, at)
            headers: list[tuple[str, bytes | None]] = []
            while len(headers) < header_count:
                name, at = _sized_bytes(data, at)
                content, at = _sized_bytes(data, at)
                headers.append(((name or b"").decode(errors="replace"), content))
            if at != start + size:
                raise ValueError("a message is not of its stated size")
            timestamp = appended_at or first_time + time_delta
            yield TopicMessage(partition, first_offset + offset_delta, timestamp, key, value, headers)
        if at != len(data):
            raise ValueError("the batch does not end with its last message")
    except (ValueError, IndexError) as error:
        raise CorruptRecordError(f"the batch at offset {first_offset} is damaged: {error}") from None


def _sized_bytes(data: memoryview, at: int) -> tuple[bytes | None, int]:
    size, at = decode_varint(data, at)
    return (None, at) if size < 0 else (data[at : at + size].tobytes(), at + size)


def _beginning_or_end(fetcher: Any, *arguments: Any, ask: Any = Fetcher.beginning_or_end_offset) -> Any:
    """Name a partition that has no leader. The client raises KeyError."""
    try:
        return ask(fetcher, *arguments)
    except KeyError as error:
        topic, number = error.args[0]
        raise LeaderNotAvailableError(f"partition {number} of {topic} has no leader") from None


def _receive(transport: Any) -> tuple[memoryview, Exception | None]:
    """Read all that has arrived, in large pieces. The client reads 4 KB at a time and waits for the GIL after each."""
    chunks, problem = [], None
    try:
        while chunk := transport._sock.recv(_RECEIVE_BYTES):
            chunks.append(chunk)
        problem = KafkaConnectionError("socket disconnected")
    except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
        pass
    except Exception as error:
        problem = KafkaConnectionError(error)
    # The client drops bytes that come with an error, such as the refusal of a password. The next read meets it again.
    return memoryview(b"".join(chunks)), None if chunks else problem


def _read_frame(frame: Any, size: int | None = None) -> bytes | memoryview:
    """Give a fetch's response without a copy. The client copies it twice here, and twice more in writing it."""
    start = frame._idx
    frame._idx = len(frame) if size is None else min(start + size, len(frame))
    part = memoryview(frame)[start : frame._idx]
    return part if len(part) > _RECEIVE_BYTES else part.tobytes()


def _write_frame(frame: Any, data: bytes) -> None:
    start = frame._idx
    frame._idx += len(data)
    memoryview(frame)[start : frame._idx] = data


class ConnectionManager(KafkaConnectionManager):  # type: ignore[misc]
    """Mends three faults in how the client connects.

    It retries a wrong password until its time is up, and then reports only a timeout. This keeps the reason why a
    connection failed, and stops at one that `is_final`.

    It picks a broker at random, and gives a frozen one all of its time. This gives each attempt a short time, doubled
    when an address fails again, and prefers brokers that have not failed lately.

    It ignores `allow_auto_create_topics`, so a broker would make a misspelt or deleted topic with its own defaults.
    """

    def __init__(self, is_final: Callable[[Exception], bool], **options: Any) -> None:
        super().__init__(network := NetworkSelector(**options), **options)
        self.client = KafkaNetClient(network, self)
        self.failure: Exception | None = None
        self._is_final = is_final
        self.cluster.config["allow_auto_create_topics"] = False
        addresses = self.cluster.bootstrap_brokers()
        self.cluster.bootstrap_brokers = lambda: _most_promising(addresses)

    def least_loaded_node(self) -> Any:
        chosen = super().least_loaded_node()
        ready = [broker for broker in self.cluster.brokers() if not self.connection_delay(broker.node_id)]
        promising = [broker.node_id for broker in _most_promising(ready)]
        return chosen if chosen in promising or not promising else random.choice(promising)

    def get_connection(self, node_id: Any, timeout_ms: float | None = None, **options: Any) -> Any:
        if not self.bootstrapped:
            if self.failure is not None and self._is_final(self.failure):
                raise self.failure
            if timeout_ms is not None:
                failures = self._backoff.get(node_id, (0,))[0]
                timeout_ms = min(timeout_ms, _FIRST_ATTEMPT_MS * 2 ** min(failures, 10))
        is_new = node_id not in self._conns
        connection = super().get_connection(node_id, timeout_ms, **options)
        if is_new:
            broker = self.cluster.broker_metadata(node_id)
            address = (broker.host, broker.port)
            connection.init_future.add_callback(lambda _: _failed_at.pop(address, None))
            connection.close_future.add_errback(lambda _: self.closed or _failed_at.update({address: time.monotonic()}))
            if not self.bootstrapped:
                connection.init_future.add_errback(self._note)
        return connection

    def _note(self, error: Exception) -> None:
        # The last attempt is cut short by the deadline, which says less than the one before it.
        if self.failure is None or "timed out" not in str(error).lower():
            self.failure = error


def _most_promising(brokers: list[Any]) -> list[Any]:
    """Those that have not failed lately, or else the one that failed longest ago."""
    lately = time.monotonic() - _AVOID_SECONDS
    times = [max(lately, _failed_at.get((broker.host, broker.port), lately)) for broker in brokers]
    earliest = min(times, default=lately)
    return [broker for broker, failed_at in zip(brokers, times, strict=True) if failed_at == earliest]


def load_metadata(consumer: Any, topics: list[str], timeout_ms: int) -> None:
    """Have a consumer that reads nothing learn these topics' leaders, and keep track of them."""
    manager = consumer._manager
    manager.run(manager.wait_for, manager.cluster.set_topics(topics), timeout_ms)


def request_metadata(consumer: Any) -> None:
    """Ask for fresh metadata, without waiting. If the client's thread has died, this raises the cause."""
    if consumer._net._exception:
        raise consumer._net._exception
    consumer._manager.cluster.request_update()


def refresh_metadata(consumer: Any, node_id: int | None, timeout_ms: int) -> None:
    """Wait for one broker's metadata."""
    manager = consumer._manager
    answer = manager.run(
        manager.wait_for, manager.call_soon(manager.send, manager.cluster.metadata_request(), node_id), timeout_ms
    )
    manager.run(manager.cluster.update_metadata, answer)


def topic_id(consumer: Any, topic: str) -> str | None:
    """As far as the client knows: None if the topic does not exist, and empty if the broker has no ids."""
    cluster = consumer._manager.cluster
    return None if cluster.partitions_for_topic(topic) is None else str(cluster.topic_id(topic) or "")


def leader_of(consumer: Any, partition: Any) -> int | None:
    """As far as the client knows. No request is sent."""
    leader = consumer._manager.cluster.leader_for_partition(partition)
    return None if leader is None or leader < 0 else int(leader)


def leader_epoch(consumer: Any, partition: Any) -> int:
    """It grows with each change of leader. -1 if the client does not know it."""
    epoch = consumer._manager.cluster.leader_epoch_for_partition(partition)
    return -1 if epoch is None else int(epoch)


def ask_for_ends(consumer: Any, partitions: Iterable[Any], which: int) -> Future[dict[Any, int]]:
    """Ask once, without waiting. The answer lacks the partitions that the broker does not lead."""
    answer: Future[dict[Any, int]] = Future()
    sent = consumer._manager.call_soon(consumer._fetcher._send_list_offsets_requests, dict.fromkeys(partitions, which))
    sent.add_callback(lambda found: answer.set_result({each: end.offset for each, end in found[0].items()}))
    sent.add_errback(answer.set_exception)
    return answer


def cancel_close_at_exit(producer: Any) -> None:
    """Remove the exit handler with which a producer closes itself."""
    producer._unregister_cleanup()


def apply_auto_create_option(producer: Any) -> None:
    """The client takes `allow_auto_create_topics`, and never passes it to the part that asks for topics."""
    producer._metadata.config["allow_auto_create_topics"] = producer.config["allow_auto_create_topics"]


def close_without_waiting(producer: Any) -> None:
    """Stop a producer at once. Its own `close` waits for sends that may never finish."""
    producer._sender.force_close()
    producer._unregister_cleanup()
    producer._closed = True


def request_rejoin(consumer: Any) -> None:
    """Ask to join again. The client forgets a join that new partitions set off, if it completes between polls."""
    consumer._coordinator.request_rejoin()


def forget_offset_requests(consumer: Any) -> None:
    """Drop timed-out requests for committed offsets, whose old answers the client would give to the next request."""
    consumer._coordinator._offset_fetch_futures.clear()


def known_brokers(admin: Any) -> Any:
    """The brokers that the first connection named. No request is sent."""
    return admin._manager.cluster.brokers()


def send_to_broker(admin: Any, request: Any, node_id: int) -> Any:
    """One broker's answer to a protocol request."""
    return admin._manager.run(admin._manager.send, request, node_id)
