"""One partition's input as one stream: its messages on the input topic and its pieces on the repartition topic.

A *position* is a place in both logs, as one number that only grows: the input's offset plus 2**64 times the
repartition topic's. The assembler takes it for an offset. Where nothing was ever repartitioned, it is the input's.

While the group repartitions, any partition may hold the rest of a trace. So each commits a *watermark*, the time up to
which it has forwarded its input, and a partition's traces go by the lowest watermark of the group.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

from classifier.assemble import Clock, Partition
from classifier.model.spans import Fragment

INPUT, PIECES = SOURCES = (0, 1)
_IS_PIECE = 1 << 63
"""Set in a piece's own position, to tell it from the input's message at that place."""


def position_of(input_offset: int, piece_offset: int) -> int:
    return piece_offset << 64 | input_offset


def offsets_at(position: int) -> tuple[int, int]:
    return position & _IS_PIECE - 1, position >> 64


def origin(position: int) -> tuple[int, int]:
    """The source and the offset of the message that had this position."""
    source = PIECES if position & _IS_PIECE else INPUT
    return source, offsets_at(position)[source]


@dataclass(slots=True)
class Log:
    """How far one of the two logs has been read."""

    offset: int = 0
    """The next to be taken."""
    fetched: int = 0
    """The next to be asked for."""
    end: int = 0
    queue: deque[Any] = field(default_factory=deque)
    drained: tuple[float, int] | None = None
    """A time, and where the log ended after it. A clock moves to that time only when that end is reached, so a
    frozen worker or an absent broker never makes a trace look quiet."""

    def receive(self, messages: Sequence[Any]) -> None:
        self.queue.extend(messages)
        self.fetched = messages[-1].offset + 1

    def note_end(self, end: int, time: float | None) -> None:
        # An end that is not reached yet stays, or a log that is never quite drained would never advance.
        self.end, self.drained = end, self.drained or (time, end) if time else None

    def drained_time(self) -> float:
        """The time of `drained`, once, when its end is reached. Otherwise 0."""
        if not self.drained or self.offset < self.drained[1]:
            return 0
        (time, _), self.drained = self.drained, None
        return time


class Intake:
    def __init__(self, partition: Partition) -> None:
        self.partition = partition
        self.logs = (Log(), Log())
        self.clock = partition.clock
        """The input's time. It is the traces' own clock, unless the group repartitions."""
        self.forwarding_from: int | None = None
        """While the group repartitions: the input's messages before this offset were not forwarded when handled."""
        self.watermark = 0.0
        self.has_moved = False
        """Whether the traces that were open here, and belong elsewhere, have been forwarded."""
        self.lost_before = 0.0
        """Input from before this time may be missing. Infinite until the first message after the gap has told."""
        self._group_lost_before = self._read_until = 0.0
        self._stops: deque[tuple[int, int]] = deque()
        self._ahead: deque[tuple[float, int]] = deque()
        """For each message that the traces' clock has not reached: its time, and the bytes taken before it."""
        self._taken_bytes = 0

    def resume(self) -> None:
        """Begin where the partition was resumed.

        The two logs need not be merged as the last owner merged them. It is enough to pass through each position at
        which a trace opened, since a message then falls on the same side of it.
        """
        for log, offset in zip(self.logs, offsets_at(self.partition.position), strict=True):
            log.offset = log.fetched = offset
            log.queue.clear()
            log.drained = None
        opened = [trace.first_offset for trace in self.partition.open.values()]
        stops = {offsets_at(position) for position in (*opened, self.partition.handled)}
        stops |= {(at, piece + 1) for at, piece in (offsets_at(each) for each in opened if each & _IS_PIECE)}
        self._stops = deque(sorted(stops))

    def take(self) -> Iterator[tuple[int, int, Any]]:
        """The fetched messages whose turn it is, each after its source and position. One that fails comes again."""
        inputs, pieces = self.logs
        while True:
            limits = self._stops[0] if self._stops else (inf, inf)
            for source, log, limit in zip(SOURCES, self.logs, limits, strict=True):
                while log.queue and (message := log.queue[0]).offset < limit:
                    log.offset = message.offset
                    yield source, pieces.offset << 64 | source * _IS_PIECE | inputs.offset, message
                    log.queue.popleft()
                log.offset = int(min(limit, log.queue[0].offset if log.queue else log.fetched))
            self.partition.reach(position_of(inputs.offset, pieces.offset))
            if (inputs.offset, pieces.offset) != limits:
                return
            self._stops.popleft()

    def note_message(self, timestamp: float, fragments: Sequence[Fragment], now: float) -> float:
        """Note a new message of the input. Gives the time to assemble it by."""
        stamp = timestamp if 0 < timestamp <= now else None
        if (time := stamp or now) < self.clock.time:
            time = self.clock.time
        self._read_until = time
        if self.lost_before == inf:
            self.note_gap(time)
        if self.forwarding_from is None:
            return timestamp
        self._ahead.append((self.clock.time, self._taken_bytes))
        self._taken_bytes += (size := sum(len(each.payload) for each in fragments))
        if stamp:
            self.clock.observe(stamp, size)
        return time

    def repartition(self, forwarding_from: int | None) -> None:
        """Begin to repartition at this offset of the input, or end with None."""
        self.forwarding_from, self.has_moved = forwarding_from, False
        self.partition.in_order = forwarding_from is None
        self.clock = self.partition.clock if forwarding_from is None else Clock(self.clock.time)
        self._ahead.clear()

    def note_group(self, pieces_end: int, watermark: float, lost_before: float) -> None:
        """`pieces_end` must have been asked for after the group's watermarks."""
        self.logs[PIECES].note_end(pieces_end, watermark)
        self._group_lost_before = lost_before
        self.note_gap(self.lost_before)

    def note_gap(self, time: float = inf) -> None:
        self.lost_before = time
        self.partition.lost_before = max(time, self._group_lost_before)

    def advance(self) -> None:
        """Move the clocks as far as the logs are known to be drained."""
        partition = self.partition
        if time := self.logs[INPUT].drained_time():
            self.clock.advance(time)
            if self.lost_before == inf:
                self.note_gap(time)
        partition.clock.advance(self.logs[PIECES].drained_time())
        while self._ahead and self._ahead[0][0] <= partition.clock.time:
            self._ahead.popleft()
        if self.has_moved:
            start, until = partition.postponed  # What producers held back from this partition may be anyone's.
            self.watermark = max(self.watermark, start - 0.001 if start <= self.clock.time < until else self.clock.time)

    def skip_lost(self, source: int, beginning: int) -> int:
        """Pass over unread messages that are gone. Gives the least number of offsets that mattered."""
        lost = max(0, beginning - offsets_at(self.partition.handled)[source])
        if lost or source == PIECES:
            self.note_gap()
        for trace in self.partition.open.values():
            if offsets_at(trace.first_offset)[source] < beginning:
                trace.incomplete_reason = "input_lost"
                lost += not trace.stored
        self.logs[source].fetched = beginning
        return lost

    @property
    def bytes_ahead(self) -> int:
        """How much of the input was taken that must be held until slower partitions catch up."""
        return self._taken_bytes - self._ahead[0][1] if self._ahead else 0

    @property
    def lag(self) -> int:
        return sum(max(0, log.end - log.offset) for log in self.logs)

    def delay(self, now: float) -> float:
        if self.forwarding_from is not None and self.partition.clock.time:
            return max(0, now - self.partition.clock.time)
        read_until = max(self.clock.time, self._read_until)
        return max(0, now - read_until) if read_until and (self.lag or self.forwarding_from is not None) else 0
