"""Fragments and time in; closed traces and safe offsets out, under one memory cap. No I/O and no clock."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from classifier.assemble.partition import Partition
from classifier.assemble.plain import EndedSpans, Triage
from classifier.assemble.state import Closed, Marker, Opened
from classifier.assemble.waits import Clock
from classifier.config.settings import AssemblySettings, LimitSettings
from classifier.model.spans import Fragment

__all__ = ["Arrival", "Assembler", "Clock", "Closed", "Marker", "Opened", "Partition"]

Arrival = tuple[int, float | None, list[Fragment]]
"""A message's offset, timestamp and fragments."""

_MEMORY = attrgetter("memory")
_PLAIN_MEMORY = attrgetter("plain.memory")

# Parts of the cap, as divisors.
_PLAIN_SHARE = 8
_ENDED_SHARE = 16
_UNCOMPRESSED_SHARE = 4
_SHED_SHARE = 4
_CHECK_SHARE = 1024


class Assembler:
    """Times are seconds since the epoch. Pass each closed trace's marker to `remember` before taking the next."""

    def __init__(self, settings: AssemblySettings, limits: LimitSettings, triage: Triage) -> None:
        self.partitions: dict[int, Partition] = {}
        self.ended = EndedSpans(settings.max_buffered_bytes // _ENDED_SHARE)
        self._settings, self._limits, self._triage = settings, limits, triage
        self._compress = False
        self._unchecked = 0
        """Bytes taken in since the partitions were last added up, which is too slow to do for every message."""

    def partition(self, number: int) -> Partition:
        if number not in self.partitions:
            self.partitions[number] = Partition(number, self._settings, self._limits, self._triage, self.ended)
        return self.partitions[number]

    @property
    def open_traces(self) -> int:
        return sum(len(partition.open) for partition in self.partitions.values())

    @property
    def buffered_bytes(self) -> int:
        return sum(map(_MEMORY, self.partitions.values())) + sum(map(_PLAIN_MEMORY, self.partitions.values()))

    def add(self, number: int, messages: Iterable[Arrival], now: float) -> Iterator[Closed]:
        """Take a partition's messages, each only when the one before is in. The iterator must be run to its end."""
        partition, check_at = self.partition(number), self._settings.max_buffered_bytes // _CHECK_SHARE
        for offset, timestamp, fragments in messages:
            before = partition.memory + partition.plain.memory
            yield from partition.add(offset, timestamp, now, fragments, self._compress)
            if (grown := partition.memory + partition.plain.memory - before) > 0:
                self._unchecked += grown
            if self._unchecked > check_at:
                self._unchecked = 0
                yield from self._make_room()

    def _make_room(self) -> Iterator[Closed]:
        """Bring memory under the cap, giving up the traces with no sign of an agent first.

        Partitions' times do not compare, so the fullest one gives way.
        """
        partitions = self.partitions.values()
        cap = self._settings.max_buffered_bytes - self._settings.max_buffered_bytes // _CHECK_SHARE
        held = sum(map(_MEMORY, partitions))
        # Payloads shrink severalfold. It costs time, which is spent only under pressure.
        self._compress = held > cap // _UNCOMPRESSED_SHARE
        while (excess := sum(map(_PLAIN_MEMORY, partitions)) - max(0, min(cap // _PLAIN_SHARE, cap - held))) > 0:
            yield from max(partitions, key=_PLAIN_MEMORY).drop_plain(excess)
        while self.buffered_bytes > cap:
            fullest = max(partitions, key=_MEMORY)
            may_shed = sum(partition.shed_memory for partition in partitions) < cap // _SHED_SHARE
            if closed := next(fullest.due(), None) or fullest.give_way(may_shed=may_shed):
                yield closed

    def close_all(self) -> Iterator[Closed]:
        """Close every open trace, at the end of an input that no other worker will read on."""
        for partition in self.partitions.values():
            yield from partition.drop_plain(partition.plain.memory, "shutdown")
            while partition.open:
                yield partition.close(next(iter(partition.open.values())), "shutdown")

    def remember(self, number: int, marker: Marker) -> None:
        self.partition(number).remember(marker, max(1, self._settings.max_remembered_traces // len(self.partitions)))
