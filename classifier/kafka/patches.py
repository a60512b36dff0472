"""Three of kafka-python's internals, replaced for the whole process."""

import ssl
from typing import Any

from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaConnectionError
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.record.default_records import DefaultRecordBatch

_RECEIVE_BYTES = 120 * 1024


def mend_client() -> None:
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
    """Brokers accept a header name that is not UTF-8. The client then fails on that batch at every fetch."""
    try:
        return read(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBuffer(batch._buffer)
        return read(batch)


def _is_abort_marker(_: Any, batch: Any) -> bool:
    """Compaction can leave a transaction marker's batch empty. The client then fails on it at every fetch."""
    return bool(batch.is_control_batch and any(record.abort for record in batch))


def _receive(transport: Any) -> tuple[bytes, Exception | None]:
    """The client reads 4 KB at a time, and after each read waits for a busy poll loop to give up the GIL."""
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
