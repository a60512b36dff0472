"""The worker without its sockets: messages and time in, batches to commit out."""

from collections.abc import Iterable, Mapping

from classifier.kafka.dead_letters import DeadLetter
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream, TraceResult
from classifier.worker.commit_log import Batch, CommitLog, Committed

MAX_PENDING_BYTES = 4 * 1024 * 1024


class WorkerState:
    def __init__(self, pipeline: Pipeline) -> None:
        self.stream = Stream(pipeline)
        self.ledgers: dict[int, CommitLog] = {}
        self.input_partitions = 1
        self._assembly = pipeline.settings.assembly
        self._pending_bytes = 0

    @property
    def full(self) -> bool:
        """Whether to commit before closing more traces."""
        return self._pending_bytes >= MAX_PENDING_BYTES

    @property
    def has_due(self) -> bool:
        return any(each.has_due(each.clock.time) for each in self.stream.assembler.partitions.values())

    def reconcile(self, committed: Mapping[int, Committed | None]) -> list[Batch]:
        """Square the books with what Kafka says is committed for the partitions now assigned.

        A partition is kept only if nobody else has committed it since we did. Gives the batches that went through
        although their commit seemed to fail.
        """
        settled = []
        for number, ledger in list(self.ledgers.items()):
            if ledger.attempt and committed.get(number) == ledger.attempt.commit:
                settled.append(ledger.settle())
            elif number not in committed or committed[number] != ledger.committed:
                self._drop(number)
        return settled

    def restore(
        self, number: int, committed: Committed | None, start: int, state: Iterable[tuple[bytes | None, bytes | None]]
    ) -> bool:
        late_window = self._assembly.late_window_seconds
        ledger = self.ledgers[number] = CommitLog(self.stream.assembler, number, late_window, self.input_partitions)
        try:
            return ledger.restore(committed, start, state)
        except BaseException:
            self._drop(number)
            raise

    def handle(
        self, number: int, offset: int, timestamp: float, key: bytes | None, value: bytes | None, now: float
    ) -> None:
        ledger = self.ledgers[number]
        batch, partition = ledger.pending, ledger.partition
        fragments, rejected = self.stream.decode(value or b"")
        keyed = bool(key) or self.input_partitions == 1  # On one partition nothing can scatter.
        if offset >= partition.handled:
            batch.tally.messages += 1
            if rejected:
                batch.add_dead_letter(DeadLetter(rejected.reason, rejected.detail, number, offset, key, value or b""))
                self._pending_bytes += len(value or b"") + 1000
            elif not fragments:
                batch.tally.skipped["no_spans"] += 1
            if not keyed and not self._assembly.whole_traces and any(part.kind != "transcript" for part in fragments):
                batch.tally.unkeyed_messages += 1
        for outcome in self.stream.add(
            fragments, now, partition=number, offset=offset, timestamp=timestamp, keyed=keyed
        ):
            self._enter(outcome, now)

    def expire(self, number: int, now: float) -> None:
        """Close the partition's traces whose wait is over, until the books are full."""
        outcomes = self.stream.due(number)
        while not self.full and (outcome := next(outcomes, None)):
            self._enter(outcome, now)

    def skip_to(self, number: int, beginning: int) -> int:
        """Retention deleted what we had yet to read. Gives the least number of offsets that were lost."""
        ledger = self.ledgers[number]
        lost = ledger.partition.lose(beginning)
        ledger.pending.tally.lost_messages += lost
        ledger.pending.size += 1
        return lost

    def rewind(self, number: int, offset: int, now: float) -> None:
        """The log was cut back behind us, so offsets from `offset` on name other messages now."""
        ledger = self.ledgers[number]
        ledger.pending.tally.lost_messages += max(1, ledger.partition.handled - offset)
        ledger.pending.size += 1
        for outcome in self.stream.conclude(ledger.partition.rewind(offset)):
            self._enter(outcome, now)

    def prepare(self) -> list[Batch]:
        batches = [ledger.prepare() for ledger in self.ledgers.values() if ledger.has_news]
        self._pending_bytes = sum(ledger.pending.size for ledger in self.ledgers.values())
        return batches

    def settle(self) -> list[Batch]:
        """Call when the prepared batches are committed."""
        return [ledger.settle() for ledger in self.ledgers.values() if ledger.attempt]

    def _enter(self, outcome: TraceResult, now: float) -> None:
        batch = self.ledgers[outcome.closed.partition].pending
        self._pending_bytes -= batch.size
        batch.add(outcome, now)
        self._pending_bytes += batch.size

    def _drop(self, number: int) -> None:
        del self.ledgers[number], self.stream.assembler.partitions[number]
