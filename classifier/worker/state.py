"""The worker without its sockets: messages and time in, batches to commit out."""

from collections.abc import Collection, Iterable, Mapping

from classifier.kafka.dead_letters import DeadLetter
from classifier.kafka.keys import partition_for, trace_key
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream, TraceResult
from classifier.worker.clock import TOLERANCE_SECONDS
from classifier.worker.commit_log import Batch, CommitLog, Committed, StateMessage

MAX_PENDING_BYTES = 4 * 1024 * 1024


class WorkerState:
    def __init__(self, pipeline: Pipeline) -> None:
        self.stream = Stream(pipeline)
        self.commit_logs: dict[int, CommitLog] = {}
        self.reachable: Collection[int] = ()
        """The partitions, of any worker, whose state was last seen to have a leader."""
        self.set_input_partitions(1)
        self._assembly = pipeline.settings.assembly
        self._pending_bytes = 0

    def set_input_partitions(self, count: int) -> None:
        self.input_partitions = count
        self.stream.matcher.spread(count, lambda trace_id: partition_for(trace_key(trace_id), count))

    @property
    def handover_targets(self) -> set[int]:
        return {target for each in self.stream.matcher.partitions.values() for target in each.leaving.values()}

    @property
    def full(self) -> bool:
        """Whether to commit before closing more traces."""
        return self._pending_bytes >= MAX_PENDING_BYTES

    def has_due(self, numbers: Iterable[int]) -> bool:
        partitions = self.stream.assembler.partitions
        return any(partitions[number].has_due(partitions[number].clock.time) for number in numbers)

    def is_ahead_of(self, now: float) -> bool:
        """Whether a partition's time is in the future, because the worker's clock was set back."""
        return any(each.partition.clock.time > now + TOLERANCE_SECONDS for each in self.commit_logs.values())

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
                self.drop(number)
        return confirmed

    def restore(
        self,
        number: int,
        committed: Committed | None,
        start: int,
        state: Iterable[StateMessage],
        now: float,
        state_offset: int = 0,
    ) -> bool:
        if number in self.commit_logs:
            self.drop(number)
        late_window = self._assembly.late_window_seconds
        commit_log = self.commit_logs[number] = CommitLog(self.stream, number, late_window, self.input_partitions)
        try:
            is_consistent = commit_log.restore(committed, start, state, now, state_offset)
        except BaseException:
            self.drop(number)
            raise
        self.stream.matcher.make_room()
        return is_consistent

    def handle(
        self, number: int, offset: int, timestamp: float, key: bytes | None, value: bytes | None, now: float
    ) -> None:
        commit_log = self.commit_logs[number]
        batch, partition = commit_log.pending, commit_log.partition
        fragments, rejected = self.stream.decode(value or b"")
        # On one partition nothing can scatter.
        keying = "trace" if self.input_partitions == 1 else self.stream.keying(key, fragments, timestamp)
        if offset >= partition.handled:
            batch.counts.messages += 1
            if rejected:
                batch.add_dead_letter(DeadLetter.of_message(rejected, number, offset, key, value or b""))
                self._pending_bytes += len(value or b"") + 1000
            elif not fragments:
                batch.counts.skipped["no_spans"] += 1
            if keying != "trace":
                batch.counts.unkeyed_messages += 1
        for outcome in self.stream.add(
            fragments, now, partition=number, offset=offset, timestamp=timestamp, keying=keying
        ):
            self._add_to_batch(outcome, now)

    def postpone(self, number: int, start: float, until: float) -> None:
        """Have the waits that would end between these times end at `until`. A postponement still in force is joined."""
        commit_log = self.commit_logs[number]
        earlier_start, earlier_until = commit_log.partition.postponed
        if earlier_until > commit_log.partition.clock.time:
            start, until = min(start, earlier_start), max(until, earlier_until)
        commit_log.partition.postpone(start, until)
        commit_log.pending.size += 1

    def expire(self, number: int, now: float) -> None:
        """Close the partition's traces whose wait is over, until a commit is needed."""
        partition = self.commit_logs[number].partition
        # If it was the worker that was away, its whole backlog would be held, and overflow the buffer.
        postponing = partition.postponed[1] > partition.clock.time
        if postponing and self.stream.assembler.buffered_bytes > self._assembly.max_buffered_bytes // 2:
            partition.postpone(0, 0)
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

    def prepare(self, numbers: Collection[int], *, even_unchanged: bool = False) -> list[Batch]:
        """The batches of these partitions. The others keep what they have."""
        commit_logs = [self.commit_logs[number] for number in numbers]
        batches = [
            each.prepare(self.reachable) for each in commit_logs if even_unchanged or each.has_changes(self.reachable)
        ]
        self._pending_bytes = sum(each.pending.size for each in commit_logs)
        return batches

    def mark_committed(self, batches: Iterable[Batch]) -> list[Batch]:
        """Note that these prepared batches are committed, and return them."""
        return [self.commit_logs[batch.partition].mark_committed() for batch in batches]

    def _add_to_batch(self, outcome: TraceResult, now: float) -> None:
        batch = self.commit_logs[outcome.closed.partition].pending
        self._pending_bytes -= batch.size
        batch.add(outcome, now)
        self._pending_bytes += batch.size

    def drop(self, number: int) -> None:
        """Forget the partition, as a crash would."""
        del self.commit_logs[number]
        self.stream.drop(number)
