"""Every patch of kafka-python, and every use of its internals. Check this file when upgrading the client.

Importing it changes nothing. `apply_patches` changes the client's classes for the whole process, so only our own
programs call it, never the exporter, which runs inside an agent. The rest affects only the client that it is given.
"""

import ssl
from collections.abc import Callable
from typing import Any

from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaConnectionError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.record.default_records import DefaultRecordBatch

_RECEIVE_BYTES = 120 * 1024


def apply_patches() -> None:
    """Replace three faulty methods of the client. Calling it again changes nothing."""
    DefaultRecordBatch._read_msg = _read_message
    Fetcher.PartitionRecords._contains_abort_marker = _is_abort_marker
    KafkaTCPTransport._sock_recv = KafkaSSLTransport._sock_recv = _receive


class _LenientBuffer(bytearray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _LenientBuffer(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _read_message(batch: Any, read: Any = DefaultRecordBatch._read_msg) -> Any:
    """Read a message even if a header's name is not UTF-8. Brokers accept that, and the client fails on it."""
    try:
        return read(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBuffer(batch._buffer)
        return read(batch)


def _is_abort_marker(_: Any, batch: Any) -> bool:
    """Whether a batch aborts a transaction. The client's own check fails on a batch that compaction emptied."""
    return bool(batch.is_control_batch and any(record.abort for record in batch))


def _receive(transport: Any) -> tuple[bytes, Exception | None]:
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
    return b"".join(chunks), None if chunks else problem


class ConnectionManager(KafkaConnectionManager):  # type: ignore[misc]
    """Keeps the reason why a connection failed, and stops at one that `is_final`. The client itself retries a wrong
    password until its time is up, and then reports only a timeout."""

    def __init__(self, is_final: Callable[[Exception], bool], **options: Any) -> None:
        super().__init__(network := NetworkSelector(**options), **options)
        self.client = KafkaNetClient(network, self)
        self.failure: Exception | None = None
        self._is_final = is_final

    def get_connection(self, node_id: Any, *arguments: Any, **options: Any) -> Any:
        if self.bootstrapped:
            return super().get_connection(node_id, *arguments, **options)
        if self.failure is not None and self._is_final(self.failure):
            raise self.failure
        connection = super().get_connection(node_id, *arguments, **options)
        connection.init_future.add_errback(self._note)
        return connection

    def _note(self, error: Exception) -> None:
        # The last attempt is cut short by the deadline, which says less than the one before it.
        if self.failure is None or "timed out" not in str(error).lower():
            self.failure = error


def cancel_close_at_exit(producer: Any) -> None:
    """Remove the exit handler with which a producer closes itself."""
    producer._unregister_cleanup()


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
