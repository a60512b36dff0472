"""Keeping one partition's run memory and waiting feedback in its state partition. No I/O.

Each block of the memory is a message, and so is each commit's addition to the open block, and each waiting feedback.
Feedback is handed to another partition by writing it to that one's state, which its owner follows.

A takeover reads from the oldest message that is in force. Blocks live for a day, so old ones are written again, to keep
that from being a day of commits.
"""

import secrets
from collections import OrderedDict, deque
from collections.abc import Container
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from classifier.pipeline.matching import PartitionFeedback
from classifier.pipeline.run_memory import Block
from classifier.worker.formats import decode_block, decode_waiting, encode_block, encode_waiting

_BLOCK, _PART, _WAITING, _HANDOVER = b"runs-", b"open-runs-", b"waiting-", b"handover-"
_SLACK_OFFSETS, _SLACK_OFFSETS_A_BLOCK = 20, 4
"""How much further back than the state entries a block may lie. Writing all blocks again must fit well within that."""
_MAX_REWRITES = 32


class Handover(NamedTuple):
    """Written under `key` to the `target` partition, and deleted under `own_key` here, in one transaction."""

    target: int
    key: bytes
    value: bytes
    own_key: bytes


class FeedbackStore:
    def __init__(self, held: PartitionFeedback) -> None:
        self.position = 0
        """The state partition has been searched for handovers up to here."""
        self._held = held
        self._stored: OrderedDict[bytes, tuple[int, Block]] = OrderedDict()
        """The blocks and parts in force, oldest first, each with an offset at or before its own."""
        self._serials: deque[int] = deque()
        self._parts: list[bytes] = []
        self._open_serial = self._open_lines = 0
        self._waiting: dict[str, int] = {}
        """The stored ones, likewise with offsets."""

    def load(self, offset: int, key: bytes, value: bytes | None, now: float) -> None:
        """Take one of the state partition's messages at a takeover. Call `restore` after the last."""
        if key.startswith((_BLOCK, _PART)):
            self._stored.pop(key, None)
            if value and (block := decode_block(value)):
                self._stored[key] = offset, block._replace(time=min(block.time, now))
        elif key.startswith((_WAITING, _HANDOVER)) and key.isascii():
            if self._waiting.pop(key.decode(), None) is not None:
                self._held.remove(key.decode())
            self._hold(offset, key, value, now)

    def restore(self, position: int, *, afresh: bool) -> None:
        """With `afresh` the input is being read anew, so the memory is left empty and what was stored gets deleted."""
        self.position, memory = position, self._held.memory
        blocks = sorted(block for key, (_, block) in self._stored.items() if key.startswith(_BLOCK))
        self._serials.extend(block.serial for block in blocks)
        self._parts = sorted((key for key in self._stored if key.startswith(_PART)), key=lambda key: (len(key), key))
        if afresh:
            memory.serial = max((block.serial + 1 for _, block in self._stored.values()), default=0)
            self._open_serial = -1 if self._stored else 0
        else:
            memory.restore(blocks, (self._stored[key][1] for key in self._parts))
            self._open_serial, self._open_lines = memory.serial, len(memory.open)

    def follow(self, offset: int, key: bytes | None, value: bytes | None, now: float) -> None:
        """Take a message that was written to the state partition after the takeover."""
        self.position = offset + 1
        if key and key.startswith(_HANDOVER) and key.isascii() and key.decode() not in self._waiting:
            self._hold(offset, key, value, now)

    @property
    def first_offset(self) -> int:
        """Nothing that a successor needs lies before this."""
        oldest = next(iter(self._stored.values()))[0] if self._stored else self.position
        return min(oldest, self.position, min(self._waiting.values(), default=oldest))

    def has_changes(self, reachable: Container[int]) -> bool:
        held, memory = self._held, self._held.memory
        stored = (self._open_serial, self._open_lines, len(self._serials))
        return (
            stored != (memory.serial, len(memory.open), len(memory.blocks))
            or self._waiting.keys() != held.waiting.keys()
            or any(target in reachable for target in held.leaving.values())
        )

    def changes(self, end: int, entries_from: int) -> list[tuple[bytes, bytes | None]]:
        """The messages that bring the state partition up to date. It ends at `end` or later."""
        memory, changed = self._held.memory, dict[bytes, Block | None]()
        slack = _SLACK_OFFSETS + _SLACK_OFFSETS_A_BLOCK * len(self._serials)
        for key, (offset, block) in self._stored.items():
            if offset >= entries_from - slack or len(changed) == _MAX_REWRITES:
                break
            changed[key] = block
        while self._serials and self._serials[0] not in memory.blocks:
            changed[b"%b%d" % (_BLOCK, self._serials.popleft())] = None
        last = self._serials[-1] if self._serials else -1
        for serial in sorted(takewhile(last.__lt__, reversed(memory.blocks))):
            self._serials.append(serial)
            changed[b"%b%d" % (_BLOCK, serial)] = memory.blocks[serial]
        if self._open_serial != memory.serial or not changed.keys().isdisjoint(self._parts):  # Old parts are joined.
            changed |= dict.fromkeys(self._parts)
            self._parts, self._open_serial, self._open_lines = [], memory.serial, 0
        if lines := memory.open[self._open_lines :]:
            self._parts.append(b"%b%d" % (_PART, self._open_lines))
            changed[self._parts[-1]] = Block.of(memory.serial, memory.time, lines)
            self._open_lines += len(lines)
        for key, new in changed.items():
            self._stored.pop(key, None)
            if new:
                self._stored[key] = end, new
        return [(key, new and encode_block(new)) for key, new in changed.items()] + self._waiting_changes(end)

    def handovers(self, reachable: Container[int]) -> list[Handover]:
        """Those that can go now. Writing to a partition with no leader would hold up the whole transaction."""
        waiting = self._held.waiting
        return [
            Handover(target, _HANDOVER + secrets.token_hex(12).encode(), encode_waiting(waiting[key]), key.encode())
            for key, target in self._held.leaving.items()
            if target in reachable
        ]

    def note_handed_over(self, handovers: list[Handover]) -> None:
        for handover in handovers:
            self._held.remove(key := handover.own_key.decode())
            del self._waiting[key]

    def _waiting_changes(self, end: int) -> list[tuple[bytes, bytes | None]]:
        waiting = self._held.waiting
        gone, new = self._waiting.keys() - waiting.keys(), waiting.keys() - self._waiting.keys()
        for key in gone:
            del self._waiting[key]
        self._waiting |= dict.fromkeys(new, end)
        return [(key.encode(), encode_waiting(waiting[key]) if key in new else None) for key in sorted(gone | new)]

    def _hold(self, offset: int, key: bytes, value: bytes | None, now: float) -> None:
        if value and (waiting := decode_waiting(value)):
            self._waiting[key.decode()] = offset
            self._held.add(key.decode(), replace(waiting, since=min(waiting.since, now)))
