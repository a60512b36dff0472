"""The worker without its sockets: messages and time in, batches to commit out.

Input that is not keyed by its trace is cut into one piece a trace, and each piece is forwarded to its trace's *home*:
the partition of the repartition topic where the Collector would have put that key. From then on the group
*repartitions*, until that topic is empty again. A keyed message that is not at home is then forwarded too, since the
rest of its trace may come unkeyed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from classifier.assemble import Arrival, Marker
from classifier.kafka.dead_letters import DeadLetter
from classifier.kafka.keys import HASHERS, hashers_that_fit, is_keyed, partition_for, trace_key
from classifier.kafka.topics import Topics
from classifier.model.errors import UsageError
from classifier.model.spans import Fragment
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream, TraceResult
from classifier.pipeline.triage import may_hold_feedback
from classifier.worker.clock import TOLERANCE_SECONDS
from classifier.worker.commit_log import Batch, CommitLog, Committed, Piece, StateMessage
from classifier.worker.formats import piece_time
from classifier.worker.intake import INPUT, PIECES, offsets_at

MAX_PENDING_BYTES = 4 * 1024 * 1024
_AHEAD_SHARE = 4
"""The part of the buffer that partitions may fill by being ahead of the group's slowest, as a divisor."""


class WorkerState:
    def __init__(self, pipeline: Pipeline) -> None:
        self.stream = Stream(pipeline)
        self.commit_logs: dict[int, CommitLog] = {}
        self.reachable: Collection[int] = ()
        """The partitions, of any worker, whose state was last seen to have a leader."""
        self.repartitions = self.needs_repartition_topic = False
        self.topics = Topics(1, {})
        self.set_topics(self.topics)
        self._assembly = pipeline.settings.assembly
        self._pending_bytes = 0
        self._hashers = list(HASHERS)

    def set_topics(self, topics: Topics) -> None:
        """Use these topics. Added partitions move keys, so traces that are open by the old count are repartitioned."""
        before, self.topics, count = self.topics.input_partitions, topics, topics.input_partitions
        if count > before and not topics.repartition_problem:
            places = [(number, key) for number, each in self.commit_logs.items() for key in each.partition.open]
            if places and all(partition_for(trace_key(key), before) == number for number, key in places):
                self.begin_repartitioning()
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
        return any(each.intake.clock.time > now + TOLERANCE_SECONDS for each in self.commit_logs.values())

    def must_wait(self, number: int) -> bool:
        """Whether to read no more of this input partition until slower ones have caught up."""
        room = self._assembly.max_buffered_bytes // _AHEAD_SHARE // len(self.commit_logs)
        return self.commit_logs[number].intake.bytes_ahead > room

    def reconcile(self, committed: Mapping[int, Committed | None], input_id: str = "") -> list[Batch]:
        """Drop the partitions that are no longer assigned, or that another worker has committed since we did.

        `committed` has Kafka's offset for each assigned partition. Returns the batches that went through
        although their commit seemed to fail.
        """
        confirmed = []
        for number, commit_log in list(self.commit_logs.items()):
            if commit_log.attempt and committed.get(number) == commit_log.attempt.commit:
                confirmed.append(commit_log.mark_committed())
            elif committed.get(number, ()) is None and commit_log.topic_ids[INPUT] != input_id:
                commit_log.committed = None  # Kafka deleted the offset with its topic.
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
        late_window, partitions = self._assembly.late_window_seconds, self.topics.input_partitions
        commit_log = self.commit_logs[number] = CommitLog(self.stream, number, late_window, partitions)
        try:
            is_consistent = commit_log.restore(committed, start, state, now, state_offset)
            if self.repartitions or commit_log.intake.forwarding_from is not None:
                self.begin_repartitioning()
        except BaseException:
            self.drop(number)
            raise
        self.stream.matcher.make_room()
        return is_consistent

    def begin_repartitioning(self) -> None:
        """Raises UsageError, which says what is lacking, if the repartition topic cannot be used."""
        if self.topics.repartition_problem:
            self.needs_repartition_topic = True
            raise UsageError(self.topics.repartition_problem)
        self.repartitions = True
        for each in self.commit_logs.values():
            if each.intake.forwarding_from is None:
                each.intake.repartition(max(offsets_at(each.partition.handled)[INPUT], each.repeated_until[INPUT]))
                each.partition.clock.time = 0  # Other partitions may be far behind.

    def end_repartitioning(self) -> None:
        """Stop repartitioning, now that its topic is empty, unless a piece is on its way or in use."""
        for each in self.commit_logs.values():
            uses_pieces = offsets_at(each.partition.safe_offset)[PIECES] < each.intake.logs[PIECES].end
            if uses_pieces or each.attempt or each.pending.pieces or not each.intake.has_moved:
                return
        self.repartitions = False
        for each in self.commit_logs.values():
            each.intake.repartition(None)

    def read(self, number: int, now: float) -> None:
        """Handle what has been fetched of a partition, and move its clocks."""
        commit_log = self.commit_logs[number]
        partition, intake = commit_log.partition, commit_log.intake
        closed = self.stream.assembler.add(number, self._arrivals(commit_log, now), now)
        self._add_to_batches(self.stream.conclude(closed), now)
        if self.repartitions and not intake.has_moved and partition.position >= partition.handled:
            intake.has_moved = self._move_traces(commit_log)
        intake.advance()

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
        if partition.postponed[1] > partition.clock.time and (
            self.stream.assembler.buffered_bytes > self._assembly.max_buffered_bytes // 2 or self.must_wait(number)
        ):
            partition.postpone(0, 0)
        self._add_to_batches(self.stream.due(number, is_full=lambda: self.full), now)

    def skip_to(self, number: int, source: int, beginning: int) -> int:
        """Pass over unread messages that retention deleted. Returns the least number of offsets that were lost."""
        commit_log = self.commit_logs[number]
        lost = commit_log.intake.skip_lost(source, beginning)
        commit_log.pending.counts.lost_messages += lost
        commit_log.pending.size += 1
        return lost

    def rewind(self, number: int, source: int, offset: int, lost: int, now: float) -> None:
        """Close the open traces and read a log again from `offset`, because it was cut back or made anew."""
        commit_log = self.commit_logs[number]
        commit_log.pending.counts.lost_messages += max(1, lost)
        commit_log.pending.size += 1
        self._add_to_batches(self.stream.conclude(commit_log.rewind(source, offset)), now)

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

    def drop(self, number: int) -> None:
        """Forget the partition, as a crash would."""
        del self.commit_logs[number]
        self.stream.drop(number)

    def _arrivals(self, commit_log: CommitLog, now: float) -> Iterator[Arrival]:
        """Decode what has been fetched, and forward the pieces that belong elsewhere. Gives the rest.

        Raises UsageError, before the message has any effect, for unkeyed input that cannot be forwarded.
        """
        intake, partition, batch = commit_log.intake, commit_log.partition, commit_log.pending
        for source, position, message in intake.take():
            fragments, rejected = self.stream.decode(value := message.value or b"")
            keyed = is_keyed(message.key, fragments, self._assembly) or self.topics.input_partitions == 1
            if not keyed and not self.repartitions:
                self.begin_repartitioning()
            is_unhandled = position >= partition.handled
            is_new = is_unhandled and message.offset >= commit_log.repeated_until[source]
            if is_new and rejected:
                batch.add_dead_letter(DeadLetter.of_message(rejected, batch.partition, position, message.key, value))
                self._pending_bytes += len(value) + 1000
            elif is_new and not fragments:
                batch.counts.skipped.add("no_spans")
            if source == PIECES:
                time = piece_time(message)
            else:
                batch.counts.messages += is_new
                time = message.timestamp / 1000
                if is_unhandled:
                    time = intake.note_message(time, fragments, now)
                if intake.forwarding_from is not None and message.offset >= intake.forwarding_from:
                    batch.counts.unkeyed_messages += is_new and not keyed
                    fragments = self._route(commit_log, position, time, fragments, keyed=keyed, is_new=is_new)
            was_open = len(partition.open)
            yield position, time, fragments
            if len(partition.open) > was_open and self._may_be_split(partition.number, fragments[0]):
                self.begin_repartitioning()
            fragments.clear()  # Or a large payload would be held while the next is decoded.

    def _route(
        self, commit_log: CommitLog, position: int, time: float, fragments: list[Fragment], *, keyed: bool, is_new: bool
    ) -> list[Fragment]:
        """The fragments that stay on this partition. The others are forwarded, unless that was done before."""
        staying = []
        for fragment in fragments:
            if fragment.kind == "transcript" or (keyed and self._stays(commit_log, fragment.trace_id)):
                staying.append(fragment)
            elif is_new:
                self._forward(commit_log, position, time, fragment)
        return staying

    def _may_be_split(self, number: int, first: Fragment) -> bool:
        """Whether a keyed trace that has just opened may have spans on another partition.

        Producers may hash differently, or partitions were added. Feedback does not count, since it finds its run.
        """
        if self.repartitions or self.topics.repartition_problem or first.kind != "spans":
            return False
        if len(self.commit_logs) == 1 and not self._assembly.trust_keys:  # No other partition is in sight.
            key, count = trace_key(first.trace_id), self.topics.input_partitions
            fitting = hashers_that_fit(self._hashers, key, number, count)
            if fitting != self._hashers and not may_hold_feedback(first) and not self._assembly.whole_traces:
                self._hashers = fitting or list(HASHERS)
                return not fitting
        others = (each.partition.open.get(first.trace_id) for at, each in self.commit_logs.items() if at != number)
        is_elsewhere = any(part.kind == "spans" for trace in filter(None, others) for part in trace.stored)
        return is_elsewhere and not may_hold_feedback(first)

    def _home(self, trace_id: str) -> int:
        return partition_for(trace_key(trace_id), self.topics.homes)

    def _stays(self, commit_log: CommitLog, trace_id: str) -> bool:
        """Whether a keyed message is at home, or its trace has begun here."""
        partition = commit_log.partition
        is_known = trace_id in partition.open or trace_id in partition.markers
        return is_known or self._assembly.whole_traces or self._home(trace_id) == partition.number

    def _forward(self, commit_log: CommitLog, position: int, time: float, fragment: Fragment) -> None:
        fragment.parsed = None
        commit_log.pending.pieces.append(Piece(self._home(fragment.trace_id), position, time, fragment))
        commit_log.pending.size += (size := len(fragment.payload) + 200)
        self._pending_bytes += size

    def _move_traces(self, commit_log: CommitLog) -> bool:
        """Send home the traces that opened before the group began to repartition. False if a commit must come first."""
        partition = commit_log.partition
        for plain in list(partition.plain.traces.values()):
            if self._home(plain.trace_id) != partition.number:
                partition.plain.remove(plain)
                for position, time, fragment in plain.parts:
                    self._forward(commit_log, position, time, fragment)
        for trace in list(partition.open.values()):
            if self.full:
                return False
            if (
                not trace.stored
                or trace.stored[0].kind == "transcript"
                or self._home(trace.trace_id) == partition.number
            ):
                continue
            if not all(each.payload for each in trace.stored):  # A long trace is held without its bytes.
                commit_log.intake.note_gap(max(commit_log.intake.lost_before, trace.last_seen))
            elif not (trace.earlier or trace.incomplete_reason):
                for fragment in trace.fragments():
                    self._forward(commit_log, trace.first_offset, trace.last_seen, fragment)
                partition.close(trace, "idle")
                commit_log.pending.closed.append(Marker(trace.trace_id, trace.last_seen, (), 0, True))
        return True

    def _add_to_batches(self, outcomes: Iterable[TraceResult], now: float) -> None:
        for outcome in outcomes:
            commit_log = self.commit_logs[outcome.closed.partition]
            batch = commit_log.pending
            if outcome.records and commit_log.was_counted(outcome.closed):
                batch.repeats.update(record["id"] for record in outcome.records)
            self._pending_bytes -= batch.size
            batch.add(outcome, now)
            self._pending_bytes += batch.size
