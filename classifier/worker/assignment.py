"""The partitions that the group gave this worker, and which of them can be worked on now.

A partition is *available* while the leaders of its input and of its state both answer. Any other is paused: nothing
is read, closed or committed for it, and the rest go on. It is taken over from its last owner when first available.
"""

from collections.abc import Callable
from typing import Any

from classifier.config.settings import Settings
from classifier.worker.clock import TOLERANCE_SECONDS, WallClock
from classifier.worker.formats import decode_checkpoint
from classifier.worker.notices import Notices
from classifier.worker.progress import PartitionProgress
from classifier.worker.reader import InputReader
from classifier.worker.state import WorkerState

_OUTAGE_SECONDS = 5
"""A partition that was not heard of for this long had an outage. It is also when a Collector's first attempt ends."""
_FIRST_RETRY_SECONDS = 10
"""A producer that backs off tries again within this, plus as long as the outage lasted."""


class Assignment:
    def __init__(
        self, settings: Settings, state: WorkerState, notices: Notices, clock: WallClock, keep_alive: Callable[[], None]
    ) -> None:
        self.numbers: list[int] = []
        self.available: set[int] = set()
        self.progress = PartitionProgress()
        self._settings, self._outage_grace = settings.kafka, settings.assembly.outage_grace_seconds
        self._state, self._notices, self._clock, self._keep_alive = state, notices, clock, keep_alive
        self._answered_at: dict[int, float] = {}
        self._last_answer_at: float | None = None
        """Of any partition. Like `_answered_at`, by the monotonic clock."""

    def reset(self, reader: InputReader, numbers: list[int]) -> None:
        """Begin again with these partitions, all paused until the next `probe`."""
        self.numbers, self.available = numbers, set()
        since = self._clock.monotonic() if self._last_answer_at is None else self._last_answer_at
        self._answered_at = {number: self._answered_at.get(number, since) for number in numbers}
        for number in numbers:
            reader.pause(number)

    def probe(self, reader: InputReader, *, moves_clock: bool) -> bool:
        """Ask where the partitions end, and pause or resume each by the answer. False if none answered."""
        asked_at = self._clock.time()
        # A worker with no partitions asks too, to know that the brokers are there.
        asked = set(self.numbers or range(self._state.input_partitions))
        self._state.reachable = answers = reader.ends(asked | self._state.handover_targets)
        ends = {number: end for number, end in answers.items() if number in asked}
        heard_at = self._clock.monotonic()
        for number in self.numbers:
            if number in ends:
                if number not in self.available:
                    self._resume(reader, number, ends[number])
                self._state.commit_logs[number].state_end = reader.state_end(number)
                self._postpone_after_outage(number, heard_at - self._answered_at[number])
            elif number in self.available:
                self.available.remove(number)
                reader.pause(number)
        if ends:
            self._last_answer_at = self._clock.monotonic()
            self._answered_at |= dict.fromkeys(self.available, self._last_answer_at)
        self.progress.note_ends(ends, asked_at, moves_clock=moves_clock)
        if away := [number for number, seconds in self.paused_seconds().items() if seconds >= _OUTAGE_SECONDS]:
            self._notices.no_leader(self._settings, away)
        return bool(ends)

    def receive_handovers(self, reader: InputReader) -> None:
        """Take the feedback that other partitions have passed to ours."""
        stores = {number: self._state.commit_logs[number].feedback for number in self.available}
        for number, message in reader.follow_state({number: store.position for number, store in stores.items()}):
            stores[number].follow(*message, self._clock.time())

    def paused_seconds(self) -> dict[int, float]:
        now = self._clock.monotonic()
        return {number: now - at for number, at in self._answered_at.items() if number not in self.available}

    def seek_after_lost_input(self, reader: InputReader, error: Any) -> None:
        """Count the lost input and seek to what is left, when the broker no longer has the offset that we asked for."""
        diverged = {each.partition: at for each, at in getattr(error, "divergent_offsets", {}).items()}
        for number, end in reader.ends(self.available).items():
            partition, beginning = self._state.commit_logs[number].partition, reader.beginning(number)
            position = partition.position
            if position < beginning:
                self._notices.deleted_before_read(number, position, beginning, self._state.skip_to(number, beginning))
            elif partition.handled > end or number in diverged:
                self._state.rewind(
                    number, diverged[number].offset if diverged.get(number) else beginning, self._clock.time()
                )
                self._notices.truncated(number, position, partition.position)
            reader.resume(number, partition.position)

    def _resume(self, reader: InputReader, number: int, end: int) -> None:
        if number not in self._state.commit_logs:
            self._take_over(reader, number, end)
        # The client keeps its position through a rebalance, whatever became of the messages before it.
        reader.resume(number, self._state.commit_logs[number].partition.position)
        self.available.add(number)

    def _take_over(self, reader: InputReader, number: int, end: int) -> None:
        committed, now = reader.committed([number])[number], self._clock.time()
        checkpoint = decode_checkpoint(committed.metadata) if committed else None
        if committed:
            start = committed.offset
        else:
            start = end if self._starts_at_end(reader, number) else reader.beginning(number)
        if checkpoint and checkpoint.time > now + TOLERANCE_SECONDS:
            self._notices.committed_time_is_ahead(number, checkpoint.time - now)

        def restore(state_offset: int) -> bool:
            entries = reader.state(number, self._keep_alive, state_offset)
            return self._state.restore(number, committed, start, entries, now, state_offset)

        # The offset is only a short cut, and is wrong if the state topic was copied or made again.
        short_cut = checkpoint.state_offset if checkpoint else 0
        if not (restore(short_cut) or (short_cut and restore(0))):
            self._notices.state_lost(self._settings, number)

    def _starts_at_end(self, reader: InputReader, number: int) -> bool:
        """Whether to skip what a partition holds. `latest` is for a new group, not for partitions added later."""
        if self._settings.start_from != "latest":
            return False
        first = reader.committed([0])[0]
        checkpoint = first and decode_checkpoint(first.metadata)
        return not checkpoint or number < checkpoint.began_with

    def _postpone_after_outage(self, number: int, outage: float) -> None:
        """Producers deliver what they held back in any order, so a root may come long before its spans."""
        if outage >= _OUTAGE_SECONDS and self._outage_grace:
            now, wait = self._clock.time(), min(self._outage_grace, _FIRST_RETRY_SECONDS + outage)
            self._state.postpone(number, now - outage, now + wait)
            self._notices.waiting_after_outage(outage, wait)
