"""How far behind the worker is, and up to what wall-clock time each partition is known to be drained."""

from collections.abc import Mapping

from classifier.assemble import Partition


class PartitionProgress:
    """Moves a partition's clock to a wall-clock time once we have read up to the end offset that it had then.
    So a frozen worker or an absent broker never makes a trace look quiet."""

    def __init__(self) -> None:
        self.ends: dict[int, int] = {}
        self._targets: dict[int, tuple[float, int]] = {}
        self._read_until: dict[int, float] = {}

    def note_ends(self, ends: Mapping[int, int], asked_at: float, *, moves_clock: bool) -> None:
        self.ends |= ends
        # An end that is not reached yet stays, or a partition that is never quite drained would never advance.
        self._targets = {
            number: self._targets.get(number, (asked_at, end)) for number, end in ends.items() if moves_clock
        }

    def note_message(self, number: int, timestamp: float) -> None:
        self._read_until[number] = timestamp

    def advance(self, partition: Partition) -> None:
        time, end = self._targets.get(partition.number, (0, 0))
        if time and partition.position >= end:
            partition.clock.advance(time)
            del self._targets[partition.number]

    def lag(self, partition: Partition) -> int:
        return max(0, self.ends.get(partition.number, 0) - partition.position)

    def delay(self, partition: Partition, now: float) -> float:
        read_until = max(partition.clock.time, self._read_until.get(partition.number, 0))
        return max(0, now - read_until) if read_until and self.lag(partition) else 0
