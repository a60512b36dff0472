"""The worker's stored formats: commit metadata and the state topic's messages, in JSON, and a piece's header."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec

from classifier.assemble import Marker, Opened
from classifier.model.errors import UsageError
from classifier.pipeline.matching import Waiting
from classifier.pipeline.run_memory import Block

VERSION = 1
REPARTITIONED_VERSION = 2
"""Of a commit whose group has repartitioned, which a release that knows only the input topic must not take over."""
INPUT_ID_KEY = b"input-topic-id"
"""The state message that names the input topic. Kafka deletes the committed offsets, which do too, with the topic."""
PIECE_TIME = "classifier.time"
"""The header with the time of a piece's original. As its timestamp, that would let retention take a backlog at once."""
_MAX_ENTRY_BYTES = 100_000
_Stored = TypeVar("_Stored")


class NewerFormat(UsageError):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"the group's state is in format {version}, and this release reads format {REPARTITIONED_VERSION}. "
            "Upgrade, or use another kafka.group_id."
        )


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True):
    """Committed with a partition's offset, as its metadata."""

    trace_classifier: int = VERSION
    handled: int
    """Messages before this offset have had their effects."""
    time: float
    """The partition's clock."""
    first: int
    next: int
    """The state entries from `first` up to `next` are in force."""
    began_with: int
    """How many partitions the input had at this partition's first commit."""
    commit: str
    """Random, so that a worker can tell whether the last commit was its own."""
    state_offset: int = 0
    """No state entry that still matters lies before this offset of the state partition."""
    postponed: tuple[float, float] = (0, 0)
    """After an outage: waits that would end between these times end at the second."""
    topic_ids: tuple[str, str] = ("", "")
    """Of the input and repartition topics."""
    lost_before: float | None = 0
    """Input from before this time may be missing. None until the time of a gap is known."""
    forwarding_from: int | None = None
    """Set while the group repartitions: the input's offset at which that began."""
    first_piece: int = 0
    """The committed offset of the repartition topic."""
    watermark: float = 0
    """Input up to this time has been forwarded."""
    leader_epoch: int = -1
    """Of the input partition. By another, the next owner learns of an outage that it did not see."""


class StateEntry(msgspec.Struct, frozen=True, kw_only=True):
    """What one commit changed in one partition, keyed by a serial number. `closed` applies before `opened`."""

    trace_classifier: int = VERSION
    handled: int
    time: float
    closed: list[Marker]
    opened: list[Opened]


class _BlockHead(msgspec.Struct, frozen=True, kw_only=True):
    """The first line of a block of the run memory. The rest is its compressed lines."""

    trace_classifier: int = VERSION
    serial: int
    time: float


class _StoredWaiting(msgspec.Struct, frozen=True, kw_only=True):
    trace_classifier: int = VERSION
    waiting: Waiting


class _Versioned(msgspec.Struct):
    trace_classifier: int


def encode_checkpoint(checkpoint: Checkpoint) -> str:
    return msgspec.json.encode(checkpoint).decode()


def decode_checkpoint(metadata: str | None) -> Checkpoint | None:
    """None when something else committed the offset, as a reset by an operator does."""
    try:
        _check_version(metadata or "")
        return msgspec.json.decode(metadata or "", type=Checkpoint)
    except msgspec.DecodeError:
        return None


def encode_entries(handled: int, time: float, closed: Sequence[Marker], opened: Sequence[Opened]) -> Iterator[bytes]:
    """As many entries as it takes to keep each far below a broker's size limit."""
    if not closed and not opened:
        return
    encoded = msgspec.json.encode(StateEntry(handled=handled, time=time, closed=list(closed), opened=list(opened)))
    half = (len(closed) + len(opened)) // 2
    if len(encoded) <= _MAX_ENTRY_BYTES or not half:
        yield encoded
        return
    cut = max(0, half - len(closed))
    yield from encode_entries(handled, time, closed[:half], opened[:cut])
    yield from encode_entries(handled, time, closed[half:], opened[cut:])


def decode_entry(value: bytes) -> StateEntry | None:
    return _decode(value, StateEntry)


def encode_block(block: Block) -> bytes:
    return msgspec.json.encode(_BlockHead(serial=block.serial, time=block.time)) + b"\n" + block.data


def decode_block(value: bytes) -> Block | None:
    first_line, _, data = value.partition(b"\n")
    head = _decode(first_line, _BlockHead)
    return Block(head.serial, head.time, data) if head else None


def encode_waiting(waiting: Waiting) -> bytes:
    return msgspec.json.encode(_StoredWaiting(waiting=waiting))


def decode_waiting(value: bytes) -> Waiting | None:
    stored = _decode(value, _StoredWaiting)
    return stored.waiting if stored else None


def piece_time(message: Any) -> float:
    header = dict(message.headers).get(PIECE_TIME) or b""
    return int(header if header.isdigit() and len(header) < 20 else message.timestamp) / 1000


def _decode(value: bytes, kind: type[_Stored]) -> _Stored | None:
    try:
        _check_version(value)
        return msgspec.json.decode(value, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _check_version(text: str | bytes) -> None:
    version = msgspec.json.decode(text, type=_Versioned).trace_classifier
    if version > REPARTITIONED_VERSION:
        raise NewerFormat(version)
