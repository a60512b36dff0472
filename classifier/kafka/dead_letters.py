"""Dead letters: the original key and the unread bytes, with UTF-8 headers that give the reason and the origin."""

import time
from dataclasses import dataclass

from classifier import __version__
from classifier.decode import PartlyRejected
from classifier.model.errors import Rejected
from classifier.model.time_range import format_time

FORMAT_VERSION = 1

FORMAT = "classifier.format"
REASON = "classifier.reason"
DETAIL = "classifier.detail"
TOPIC = "classifier.topic"
PARTITION = "classifier.partition"
OFFSET = "classifier.offset"
SIZE = "classifier.size"
"""The original's length in bytes."""
PAYLOAD = "classifier.payload"
"""`kept`, or why the value is empty: `withheld` (by the setting) or `too_large`."""

MAX_HEADER_BYTES = 1024
_MAX_DETAIL = 300


def stamps() -> list[tuple[str, bytes]]:
    """The headers that dead letters share with records: the product's version, and the time in RFC 3339."""
    now = format_time(round(time.time() * 1000))
    return [("classifier.version", __version__.encode()), ("classifier.written_at", now.encode())]


@dataclass(slots=True)
class DeadLetter:
    reason: str
    detail: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes
    size: int = 0
    """Of the original, where `value` is only a part of it."""

    @classmethod
    def of_message(cls, why: Rejected, partition: int, offset: int, key: bytes | None, message: bytes) -> "DeadLetter":
        """It holds only what could not be read, where that could be cut out."""
        unread = why.unread if isinstance(why, PartlyRejected) else b""
        return cls(why.reason, why.detail, partition, offset, key, unread or message, len(message))

    def headers(self, topic: str, payload: str) -> list[tuple[str, bytes]]:
        values = {
            FORMAT: FORMAT_VERSION,
            REASON: self.reason,
            DETAIL: self.detail.encode(errors="replace")[:_MAX_DETAIL].decode(errors="ignore"),
            TOPIC: topic,
            PARTITION: self.partition,
            OFFSET: self.offset,
            SIZE: self.size or len(self.value),
            PAYLOAD: payload,
        }
        return [(name, str(value).encode()) for name, value in values.items()]
