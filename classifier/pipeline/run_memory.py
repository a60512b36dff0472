"""One partition's recorded runs and feedback ids, at 50 to 100 bytes a run, so that a day's fit in the worker.

Each is a line: a 64-bit digest of its key in hex, then a run as a JSON array, or a note as a JSON object. Lines
gather in an open block, which is compressed when it is full. An index says which blocks may have a digest. Blocks are
forgotten whole, oldest first.
"""

import zlib
from binascii import unhexlify
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

import msgspec

from classifier.model.record import Labels

BLOCK_LINES = 256
_KEY = 16
"""The characters of a line's digest."""
_ENTRY = 8
"""The bytes of an index entry: four of the digest, then the block's serial number."""
_BLOCK_OVERHEAD = 500
_BLOCK_BYTES = 100_000
"""A block is stored as one message, so it stays far below a broker's limit."""


class RememberedRun(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What feedback takes from a run. It is stored as an array: add fields only at the end."""

    span_id: str
    labels: Labels
    outcome: Literal["flagged", "clean", "inconclusive"]
    fired: list[str]
    inner: tuple[str, ...] = ()
    """The ids of its other spans, where its trace has several runs to tell apart."""
    time: int | None = None
    """When it started, in milliseconds."""
    complete: bool = True


class Block(NamedTuple):
    serial: int
    time: float
    """Of its newest line."""
    data: bytes

    @classmethod
    def of(cls, serial: int, time: float, lines: Iterable[bytes]) -> "Block":
        return cls(serial, time, zlib.compress(b"\n".join(lines)))

    def lines(self) -> list[bytes]:
        return zlib.decompress(self.data).split(b"\n")


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(RememberedRun).decode


class RunMemory:
    def __init__(self, block_lines: int = BLOCK_LINES) -> None:
        self.blocks: OrderedDict[int, Block] = OrderedDict()
        self.open: list[bytes] = []
        self.serial = 0
        """Of the open block."""
        self.opened_at = self.time = 0.0
        """Of the open block's first and last line."""
        self.runs = self.size = 0
        self._block_lines, self._open_bytes = block_lines, 0
        self._index = [bytearray() for _ in range(256)]

    def add_run(self, trace_id: str, run: RememberedRun, time: float) -> None:
        self._add(_digest(trace_id) + _encode(run), time)

    def add_id(self, name: str, time: float) -> None:
        self._add(_digest(name), time)

    def add_note(self, name: str, note: Mapping[str, Any], time: float) -> None:
        self._add(_digest(name) + _encode(note), time)

    def note(self, name: str) -> Any:
        """The latest under this name, or None."""
        return next((msgspec.json.decode(line[_KEY:]) for line in self._find(name)), None)

    def runs_of(self, trace_id: str) -> list[RememberedRun]:
        """Oldest first."""
        return [_decode(line[_KEY:]) for line in self._find(trace_id) if line.startswith(b"[", _KEY)][::-1]

    def __contains__(self, name: str) -> bool:
        """For a trace id, or the name of an id or a note."""
        return any(self._find(name))

    def seal(self) -> None:
        """Compress the open block, and begin the next."""
        if self.open:
            self._keep(Block.of(self.serial, self.time, self.open))
            self.open, self._open_bytes = [], 0

    def restore(self, blocks: Iterable[Block], open_parts: Iterable[Block]) -> None:
        """Fill an empty memory. Both are in order, and the parts are of the block that follows the others."""
        for block in blocks:
            self.serial = block.serial
            self._enter(block.lines())
            self._keep(block)
        for part in open_parts:
            self.serial, self.time = part.serial, part.time
            self.opened_at = self.opened_at if self.open else part.time
            self._enter(lines := part.lines())
            self.open += lines
            self._open_bytes += sum(map(len, lines))

    @property
    def oldest(self) -> Block | None:
        return next(iter(self.blocks.values()), None)

    def forget_oldest(self) -> None:
        _, block = self.blocks.popitem(last=False)
        lines = block.lines()
        for line in lines:
            del self._index[int(line[:2], 16)][:_ENTRY]
        self.runs -= _count_runs(lines)
        self.size -= len(block.data) + _BLOCK_OVERHEAD + _ENTRY * len(lines)

    def _add(self, line: bytes, time: float) -> None:
        self.opened_at, self.time = (self.opened_at, max(self.time, time)) if self.open else (time, time)
        self._enter([line])
        self.open.append(line)
        self._open_bytes += len(line)
        if len(self.open) >= self._block_lines or self._open_bytes >= _BLOCK_BYTES:
            self.seal()

    def _enter(self, lines: list[bytes]) -> None:
        serial = self.serial.to_bytes(4)
        for line in lines:
            digest = unhexlify(line[:10])
            self._index[digest[0]] += digest[1:] + serial
        self.runs += _count_runs(lines)
        self.size += _ENTRY * len(lines)

    def _keep(self, block: Block) -> None:
        self.blocks[block.serial] = block
        self.size += len(block.data) + _BLOCK_OVERHEAD
        self.serial += 1

    def _find(self, name: str) -> Iterator[bytes]:
        """Newest first."""
        key = _digest(name)
        digest = unhexlify(key)
        shard, last = self._index[digest[0]], None
        at = len(shard)
        while (at := shard.rfind(digest[1:5], 0, at + 3)) >= 0:
            if at % _ENTRY == 0 and (serial := int.from_bytes(shard[at + 4 : at + _ENTRY])) != last:
                last = serial
                lines = self.open if serial == self.serial else self.blocks[serial].lines()
                yield from (line for line in reversed(lines) if line.startswith(key))


def _digest(name: str) -> bytes:
    return blake2b(name.encode(), digest_size=_KEY // 2).hexdigest().encode()


def _count_runs(lines: list[bytes]) -> int:
    return sum(line.startswith(b"[", _KEY) for line in lines)
