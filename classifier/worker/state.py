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
        self.commit_logs: dict[int, CommitLog] = {}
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
        """Drop the partitions that are no longer assigned, or that another worker has committed since we did.

        `committed` has Kafka's offset for each assigned partition. Returns the batches that went through
        although their commit seemed to fail.
        """
        confirmed = []
        for number, commit_log in list(self.commit_logs.items()):
            if commit_log.attempt and committed.get(number) == commit_log.attempt.commit:
                confirmed.append(commit_log.mark_committed())
            elif number not in committed or committed[number] != commit_log.committed:
                self._drop(number)
        return confirmed

    def restore(
        self, number: int, committed: Committed | None, start: int, state: Iterable[tuple[bytes | None, bytes | None]]
    ) -> bool:
        late_window = self._assembly.late_window_seconds
        commit_log = self.commit_logs[number] = CommitLog(
            self.stream.assembler, number, late_window, self.input_partitions
        )
        try:
            return commit_log.restore(committed, start, state)
        except BaseException:
            self._drop(number)
            raise

    def handle(
        self, number: int, offset: int, timestamp: float, key: bytes | None, value: bytes | None, now: float
    ) -> None:
        commit_log = self.commit_logs[number]
        batch, partition = commit_log.pending, commit_log.partition
        fragments, rejected = self.stream.decode(value or b"")
        keyed = bool(key) or self.input_partitions == 1  # On one partition nothing can scatter.
        if offset >= partition.handled:
            batch.counts.messages += 1
            if rejected:
                batch.add_dead_letter(DeadLetter(rejected.reason, rejected.detail, number, offset, key, value or b""))
                self._pending_bytes += len(value or b"") + 1000
            elif not fragments:
                batch.counts.skipped["no_spans"] += 1
            if not keyed and not self._assembly.whole_traces and any(part.kind != "transcript" for part in fragments):
                batch.counts.unkeyed_messages += 1
        for outcome in self.stream.add(
            fragments, now, partition=number, offset=offset, timestamp=timestamp, keyed=keyed
        ):
            self._add_to_batch(outcome, now)

    def expire(self, number: int, now: float) -> None:
        """Close the partition's traces whose wait is over, until a commit is needed."""
        outcomes = self.stream.due(number)
        while not self.full and (outcome := next(outcomes, None)):
            self._add_to_batch(outcome, now)

    def skip_to(self, number: int, beginning: int) -> int:
        """Pass over unread input that retention deleted. Returns the least number of offsets that were lost."""
        commit_log = self.commit_logs[number]
        lost = commit_log.partition.skip_lost(beginning)
        commit_log.pending.counts.lost_messages += lost
        commit_log.pending.size += 1
        return lost

    def rewind(self, number: int, offset: int, now: float) -> None:
        """Close the open traces and read again from `offset`, because the log was truncated there."""
        commit_log = self.commit_logs[number]
        commit_log.pending.counts.lost_messages += max(1, commit_log.partition.handled - offset)
        commit_log.pending.size += 1
        for outcome in self.stream.conclude(commit_log.partition.rewind(offset)):
            self._add_to_batch(outcome, now)

    def prepare(self) -> list[Batch]:
        batches = [commit_log.prepare() for commit_log in self.commit_logs.values() if commit_log.has_changes]
        self._pending_bytes = sum(commit_log.pending.size for commit_log in self.commit_logs.values())
        return batches

    def mark_committed(self) -> list[Batch]:
        """Note that the prepared batches are committed, and return them."""
        return [commit_log.mark_committed() for commit_log in self.commit_logs.values() if commit_log.attempt]

    def _add_to_batch(self, outcome: TraceResult, now: float) -> None:
        batch = self.commit_logs[outcome.closed.partition].pending
        self._pending_bytes -= batch.size
        batch.add(outcome, now)
        self._pending_bytes += batch.size

    def _drop(self, number: int) -> None:
        del self.commit_logs[number], self.stream.assembler.partitions[number]
