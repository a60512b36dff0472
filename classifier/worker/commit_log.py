"""What one input partition has committed to Kafka, and what it will commit next. No I/O.

Results gather in the `pending` batch. `prepare` makes that the `attempt`, adding state entries (which traces opened
and closed) and the offset to commit; `mark_committed` ends the attempt. The next owner reads the entries in `restore`.

Invariants:
- The state entries in force, applied in order, give exactly the traces that were open at the last commit.
- An entry is deleted, oldest first, only when every trace that it opened is closed and the late window is past.
- A batch that was attempted is repeated until the committed offset shows that it went through. It only loses the
  handovers to partitions that have no leader by then, which go with a later one.
"""

import secrets
from collections import Counter, deque
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from classifier.assemble import Closed, Marker, Opened
from classifier.kafka.dead_letters import DeadLetter
from classifier.model.spans import Fragment
from classifier.monitoring.metrics.pending import PendingCounts
from classifier.pipeline.stream import Stream, TraceResult
from classifier.worker.feedback_store import FeedbackStore, Handover
from classifier.worker.formats import (
    INPUT_ID_KEY,
    REPARTITIONED_VERSION,
    VERSION,
    Checkpoint,
    decode_checkpoint,
    decode_entry,
    encode_checkpoint,
    encode_entries,
)
from classifier.worker.intake import INPUT, PIECES, Intake, offsets_at, origin, position_of

_MAX_DELETIONS = 2000
_FEEDBACK_BYTES = 600
_GROUPS_IN_WINDOW = 32

StateMessage = tuple[int, bytes | None, bytes | None]
"""An offset, a key and a value."""


class Committed(NamedTuple):
    offset: int
    metadata: str


class Piece(NamedTuple):
    """One trace's share of the message at `position`, on its way to the trace's `home` partition."""

    home: int
    position: int
    time: float
    fragment: Fragment


@dataclass(slots=True)
class Batch:
    """One partition's share of a transaction."""

    partition: int
    counts: PendingCounts = field(default_factory=PendingCounts)
    records: list[tuple[bytes, int]] = field(default_factory=list)
    """For each of `counts.records`: its bytes, and the offset of its trace's first message."""
    repeats: set[str] = field(default_factory=set)
    """The ids of records that are written, in case they never were, but were already counted."""
    dead_letters: list[DeadLetter] = field(default_factory=list)
    closed: list[Marker] = field(default_factory=list)
    close_times: list[float] = field(default_factory=list)
    state: list[tuple[bytes, bytes | None]] = field(default_factory=list)
    handovers: list[Handover] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    commit: Committed = field(default=Committed(-1, ""))
    piece_offset: int | None = None
    """The offset to commit for the repartition topic, once that has been read."""
    size: int = 0

    def add_dead_letter(self, letter: DeadLetter) -> None:
        self.dead_letters.append(letter)
        self.counts.dead_letters[letter.reason] += 1
        self.size += len(letter.value) + 1000

    def add(self, outcome: TraceResult, now: float) -> None:
        closed = outcome.closed
        self.counts.add(outcome)
        for encoded in outcome.encoded:
            self.records.append((encoded, closed.offsets[0]))
            self.size += len(encoded)
        if outcome.records:
            self.close_times.append(now)
        if problem := outcome.rejected:
            key = closed.trace_id.encode()
            for offset, part in zip(closed.offsets, closed.fragments, strict=True):
                self.add_dead_letter(
                    DeadLetter(problem.reason, problem.detail, self.partition, offset, key, part.payload)
                )
        if outcome.marker or closed.saved:
            self.closed.append(outcome.marker or Marker(closed.trace_id, closed.closed_at, (), 0, True))
        self.size += 200 + _FEEDBACK_BYTES * len(outcome.feedback)

    def refuse_records_over(self, limit: int) -> None:
        """Turn the records that the output topic would refuse into dead letters."""
        for index in reversed([index for index, (encoded, _) in enumerate(self.records) if len(encoded) > limit]):
            (encoded, offset), (record, _) = self.records.pop(index), self.counts.records.pop(index)
            detail = f"record {record['id']} is {len(encoded)} bytes: raise the output topic's max.message.bytes"
            key = record["trace_id"].encode()
            self.add_dead_letter(DeadLetter("record_too_large", detail, self.partition, offset, key, encoded))


class _EntryGroup(NamedTuple):
    """Consecutive state entries that expire together."""

    began: float
    end: int
    handled: int
    time: float
    offset: int
    """They lie at or after this offset of the state partition."""


class CommitLog:
    def __init__(self, stream: Stream, number: int, late_window: float, input_partitions: int) -> None:
        self.partition = stream.assembler.partition(number)
        self._dropped = self.partition.dropped = Counter()  # No record comes of these, so they are only counted.
        self.intake = Intake(self.partition)
        self._held = stream.matcher.partition(number)
        self.feedback = FeedbackStore(self._held)
        self.topic_ids = ["", ""]
        """Of the topics that the offsets belong to. Empty where that is not known."""
        self.pending = Batch(number)
        self.attempt: Batch | None = None
        self.committed: Committed | None = None
        self.leader_epoch = -1
        self.state_end = 0
        """Where the state partition was last seen to end. New entries lie at or after it."""
        self._state_offset = 0
        self._assembler = stream.assembler
        self._late_window = late_window
        self._began_with = input_partitions
        self._groups: deque[_EntryGroup] = deque()
        self._handled = -1
        self._forwarding: tuple[int | None, float] = (None, 0)
        self._stored_input_id = ""
        self._state_is_gone = False
        self.repeated_until = (0, 0)
        """After the state was lost: messages before these offsets are assembled again, but had their other effects."""
        self._counted_until = 0.0
        self._kept = self._first = self._next = 0

    def restore(
        self, committed: Committed | None, start: int, state: Iterable[StateMessage], now: float, state_offset: int
    ) -> bool:
        """Take over from the state partition's messages. `start` is the position of the committed offsets, if any.

        The messages are those from `state_offset` on.
        False when the state does not match the commit. Then everything from `start` is assembled again.
        Stored times after `now` came from a clock that was fast. They are set back, or nothing would close until then.
        """
        self.committed = committed
        self._state_offset = self.state_end = state_offset
        checkpoint = decode_checkpoint(committed.metadata) if committed else None
        expected, handled = (checkpoint.first, checkpoint.handled) if checkpoint else (-1, 0)
        opened: dict[str, Opened] = {}
        if checkpoint:
            self._load(checkpoint, now)
        oldest, deleted, position, last = None, 0, state_offset, b""
        for at, key, value in state:
            self.state_end, position = at, at + 1
            if key == INPUT_ID_KEY and not committed:
                self.topic_ids[INPUT] = (value or b"").decode(errors="replace")
            if not key or not key.isdigit() or len(key) > 19:
                self.feedback.load(at, key or b"", value, now)
                continue
            serial = int(key)
            self._next = max(self._next, serial + 1)
            if value is None:
                deleted = max(deleted, serial + 1)
                continue
            oldest, last = serial if oldest is None else oldest, value
            if serial == expected and (entry := decode_entry(value)):
                expected += 1
                self._extend(expected, min(entry.handled, handled), min(entry.time, now))
                for marker in entry.closed:
                    opened.pop(marker.trace_id, None)
                    if marker.run_ids or not marker.whole:
                        self._assembler.remember(self.partition.number, _marker_by(now, marker))
                opened.update((trace.trace_id, _opened_by(now, trace)) for trace in entry.opened)

        self.feedback.restore(position, afresh=checkpoint is None)
        consistent = checkpoint is not None and expected == checkpoint.next >= self._next
        if checkpoint and consistent:
            self._first, self._next, self._handled = checkpoint.first, checkpoint.next, checkpoint.handled
            self.partition.resume(start, checkpoint.handled, opened.values())
        else:
            self._first = self._next = max(self._next, checkpoint.next if checkpoint else 0)
            self._groups.clear()
            self.partition.resume(start, start, ())
            self.repeated_until = offsets_at(handled)
            self._stored_input_id = ""
            self._counted_until = stored.time if (stored := checkpoint or decode_entry(last)) else 0
            self.partition.clock.time = 0  # So that what is read again closes when it did before.
            if start:
                self.intake.note_gap()
        self.intake.resume()
        self._kept = self._first if oldest is None else min(self._first, max(oldest, deleted))
        return consistent or checkpoint is None

    def was_counted(self, closed: Closed) -> bool:
        """Whether a trace was closed before, by an owner whose state was lost or whose offsets were reset.

        After a reset, runs are meant to count again, but not the tails of those that it cut.
        """
        if closed.closed_at > self._counted_until:
            return False
        source, offset = origin(closed.offsets[-1])
        return closed.incomplete_reason == "input_lost" or offset < self.repeated_until[source]

    def rewind(self, source: int, offset: int) -> Iterator[Closed]:
        """Give up the open traces, and go on at this offset of one of the logs. Run it to its end."""
        offsets = list(offsets_at(self.partition.handled))
        offsets[source] = offset
        yield from self.partition.rewind(position_of(*offsets))
        self._groups = deque(group._replace(handled=0) for group in self._groups)
        self.repeated_until, self._counted_until = (0, 0), 0
        self.intake.resume()
        self.intake.note_gap()
        if self.intake.forwarding_from is not None:
            self.intake.forwarding_from = offsets[INPUT]

    def note_state_is_gone(self) -> None:
        """The state topic was made anew. All that it held is in memory, so the next batch writes it again."""
        self._state_is_gone, self.state_end, self.feedback.position = True, 0, 0
        if self.attempt:
            self.attempt.state = []

    def has_changes(self, reachable: Container[int]) -> bool:
        return bool(
            self.attempt
            or self.pending.size
            or self._dropped
            or self.partition.handled != self._handled
            or self._state_is_gone
            or self.topic_ids[INPUT] != self._stored_input_id
            or (self.intake.forwarding_from, self.intake.watermark) != self._forwarding
            or self._kept < self._first
            or self._oldest_has_expired()
            or self.feedback.has_changes(reachable)
        )

    def prepare(self, reachable: Container[int]) -> Batch:
        """Return the next batch to commit: the unconfirmed attempt if there is one, else what is pending.

        `reachable` are the partitions, of any worker, whose state can be written now.
        """
        if self.attempt:
            self.attempt.handovers = [each for each in self.attempt.handovers if each.target in reachable]
            return self.attempt
        partition, intake, batch = self.partition, self.intake, self.pending
        self.attempt, self.pending = batch, Batch(partition.number)
        self._handled, self._forwarding = partition.handled, (intake.forwarding_from, intake.watermark)
        for (reason, skipped), traces in self._dropped.items():
            batch.counts.closed[reason] += traces
            batch.counts.skipped.by_reason[skipped] += traces
        self._dropped.clear()
        if self._state_is_gone:
            self._forget_what_is_stored(batch)
        while self._oldest_has_expired():
            self._first = self._groups.popleft().end
        deletions = range(self._kept, min(self._first, self._kept + _MAX_DELETIONS))
        batch.state = [(b"%d" % serial, None) for serial in deletions]
        self._kept = deletions.stop
        if self._kept == self._first:
            self._state_offset = self._groups[0].offset if self._groups else self.state_end
        time = max([partition.clock.time, *(marker.closed_at for marker in batch.closed)])
        for entry in encode_entries(partition.handled, time, batch.closed, partition.save()):
            batch.state.append((b"%d" % self._next, entry))
            self._next += 1
            self._extend(self._next, partition.handled, time)
        batch.state += self.feedback.changes(self.state_end, self._state_offset)
        batch.handovers = self.feedback.handovers(reachable)
        if self._stored_input_id != self.topic_ids[INPUT]:
            self._stored_input_id = self.topic_ids[INPUT]
            batch.state.append((INPUT_ID_KEY, self._stored_input_id.encode()))
        has_repartitioned = intake.forwarding_from is not None or offsets_at(partition.handled)[PIECES]
        offset, piece_offset = offsets_at(partition.safe_offset)
        checkpoint = Checkpoint(
            trace_classifier=REPARTITIONED_VERSION if has_repartitioned else VERSION,
            handled=partition.handled,
            time=partition.clock.time,
            first=self._first,
            next=self._next,
            began_with=self._began_with,
            commit=secrets.token_hex(8),
            state_offset=min(self._state_offset, self.feedback.first_offset),
            postponed=partition.postponed,
            topic_ids=(self.topic_ids[INPUT], self.topic_ids[PIECES]),
            lost_before=None if intake.lost_before == inf else intake.lost_before,
            forwarding_from=intake.forwarding_from,
            first_piece=piece_offset,
            watermark=intake.watermark,
            leader_epoch=self.leader_epoch,
        )
        batch.piece_offset = piece_offset if offsets_at(partition.handled)[PIECES] else None
        batch.commit = Committed(offset, encode_checkpoint(checkpoint))
        return batch

    def mark_committed(self) -> Batch:
        """Note that the attempted batch is committed, and return it."""
        assert self.attempt
        batch, self.attempt = self.attempt, None
        self.committed = batch.commit
        batch.counts.records = [pair for pair in batch.counts.records if pair[0]["id"] not in batch.repeats]
        self.feedback.note_handed_over(batch.handovers)
        return batch

    def _load(self, checkpoint: Checkpoint, now: float) -> None:
        intake = self.intake
        self.partition.clock.advance(min(checkpoint.time, now))
        if checkpoint.postponed[0] <= now:
            self.partition.postpone(*checkpoint.postponed)
        self._began_with, self.topic_ids = checkpoint.began_with, list(checkpoint.topic_ids)
        self._stored_input_id = self.topic_ids[INPUT]
        intake.note_gap(inf if checkpoint.lost_before is None else min(checkpoint.lost_before, now))
        if checkpoint.forwarding_from is not None:
            intake.repartition(checkpoint.forwarding_from)
            intake.watermark = min(checkpoint.watermark, now)
            intake.clock.advance(intake.watermark)

    def _forget_what_is_stored(self, batch: Batch) -> None:
        self._state_is_gone, self._stored_input_id = False, ""
        self._groups.clear()
        self._kept = self._first = self._next
        batch.closed = list(self.partition.markers.values())
        for trace in self.partition.open.values():
            trace.saved = False
        position, self.feedback = self.feedback.position, FeedbackStore(self._held)
        self.feedback.position = position

    def _extend(self, end: int, handled: int, time: float) -> None:
        began, offset = time, self.state_end
        if self._groups and time - self._groups[-1].began <= self._late_window / _GROUPS_IN_WINDOW:
            last = self._groups.pop()
            began, time, offset = last.began, max(time, last.time), last.offset
        self._groups.append(_EntryGroup(began, end, handled, time, offset))

    def _oldest_has_expired(self) -> bool:
        if not self._groups:
            return False
        oldest, partition = self._groups[0], self.partition
        return oldest.handled <= partition.safe_offset and oldest.time + self._late_window < partition.clock.time


def _marker_by(now: float, marker: Marker) -> Marker:
    return marker if marker.closed_at <= now else replace(marker, closed_at=now)


def _opened_by(now: float, trace: Opened) -> Opened:
    return replace(trace, opened_at=min(trace.opened_at, now), earlier=trace.earlier and _marker_by(now, trace.earlier))
