"""Several partitions under one memory cap."""

from collections.abc import Iterator
from operator import attrgetter

from classifier.assemble.partition import Closed, Partition
from classifier.assemble.state import Marker
from classifier.config.settings.assembly import AssemblySettings
from classifier.config.settings.limits import LimitSettings
from classifier.model.spans import Fragment

_MEMORY = attrgetter("memory")


class Assembler:
    """Times are seconds since the epoch. Pass each closed trace's marker to `remember` before taking the next."""

    def __init__(self, settings: AssemblySettings, limits: LimitSettings) -> None:
        self.partitions: dict[int, Partition] = {}
        self._settings = settings
        self._limits = limits

    def partition(self, number: int) -> Partition:
        if number not in self.partitions:
            self.partitions[number] = Partition(number, self._settings, self._limits.max_spans_per_trace)
        return self.partitions[number]

    @property
    def open_traces(self) -> int:
        return sum(len(partition.open) for partition in self.partitions.values())

    @property
    def buffered_bytes(self) -> int:
        return sum(map(_MEMORY, self.partitions.values()))

    def add(
        self, number: int, offset: int, timestamp: float | None, now: float, fragments: list[Fragment], keyed: bool
    ) -> Iterator[Closed]:
        """Take one message. The iterator must be run to its end."""
        cap = self._settings.max_buffered_bytes
        # Histories repeat, so payloads shrink severalfold. It costs time, which is spent only under pressure.
        compress = self.buffered_bytes > cap // 4
        yield from self.partition(number).add(offset, timestamp, now, fragments, keyed, compress)
        while self.buffered_bytes > cap:
            # Partitions are read at different speeds, so their times do not compare. The fullest closes a trace.
            fullest = max(self.partitions.values(), key=_MEMORY)
            closed = next(fullest.due(), None)
            yield closed or fullest.close(next(trace for trace in fullest.open.values() if trace.stored), "memory")

    def close_all(self) -> Iterator[Closed]:
        """Close every open trace, at the end of an input that no other worker will read on."""
        for partition in self.partitions.values():
            while partition.open:
                yield partition.close(next(iter(partition.open.values())), "shutdown")

    def remember(self, number: int, marker: Marker) -> None:
        self.partition(number).remember(marker, max(1, self._settings.max_remembered_traces // len(self.partitions)))
