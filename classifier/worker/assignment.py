"""The partitions that the group gave this worker, and which of them can be worked on now.

A partition is *available* while the leaders of its input, its state and any pieces answer. Any other is paused:
nothing is read, closed or committed for it, and the rest go on. It is taken over when first available.
"""

from collections.abc import Callable
from math import inf
from typing import Any

import structlog

from classifier.config.settings import Settings
from classifier.worker.clock import TOLERANCE_SECONDS, WallClock
from classifier.worker.formats import decode_checkpoint
from classifier.worker.intake import INPUT, PIECES, SOURCES, offsets_at, position_of
from classifier.worker.notices import Notices
from classifier.worker.reader import InputReader, source_topic
from classifier.worker.state import WorkerState

_OUTAGE_SECONDS = 5
"""A partition that was not heard of for this long had an outage. It is also when a Collector's first attempt ends."""
_SLOW_PARTITION_SECONDS = 90
_FIRST_RETRY_SECONDS = 10
"""A producer that backs off tries again within this, plus as long as the outage lasted."""

logger = structlog.get_logger()


class Assignment:
    def __init__(
        self, settings: Settings, state: WorkerState, notices: Notices, clock: WallClock, keep_alive: Callable[[], None]
    ) -> None:
        self.numbers: list[int] = []
        self.available: set[int] = set()
        self._settings, self._outage_grace = settings.kafka, settings.assembly.outage_grace_seconds
        self._state, self._notices, self._clock, self._keep_alive = state, notices, clock, keep_alive
        self._held: set[int] = set()
        self._watermark, self._watermark_moved_at = 0.0, clock.monotonic()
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
        state, asked_at = self._state, self._clock.time()
        watermark, lost_before = self._ask_group(reader) if state.repartitions else (0, 0)
        # A worker with no partitions asks too, to know that the brokers are there.
        asked = set(self.numbers or range(state.topics.input_partitions))
        state.reachable = answers = reader.ends(asked | state.handover_targets)
        pieces = {} if state.topics.repartition_problem else reader.piece_ranges(state.topics.homes)
        if any(pieces.values()):
            state.begin_repartitioning()
        silent = set(range(state.topics.homes)) - pieces.keys() if state.repartitions else set()
        ends = {number: end for number, end in answers.items() if number in asked - silent}
        heard_at = self._clock.monotonic()
        for number in self.numbers:
            if number in ends:
                if number not in self.available:
                    self._resume(reader, number, ends[number], pieces.get(number))
                commit_log = state.commit_logs[number]
                commit_log.state_end, commit_log.leader_epoch = reader.state_end(number), reader.leader_epoch(number)
                commit_log.intake.logs[INPUT].note_end(ends[number], asked_at if moves_clock else None)
                if state.repartitions:
                    end = pieces.get(number, range(0)).stop
                    commit_log.intake.note_group(end, watermark if moves_clock else 0, lost_before)
                self._postpone_after_outage(number, heard_at - self._answered_at[number])
            elif number in self.available:
                self.available.remove(number)
                reader.pause(number)
        if state.repartitions and len(pieces) == state.topics.homes and not any(pieces.values()):
            state.end_repartitioning()
        if ends:
            self._last_answer_at = self._clock.monotonic()
            self._answered_at |= dict.fromkeys(self.available, self._last_answer_at)
        if away := [number for number, seconds in self.paused_seconds().items() if seconds >= _OUTAGE_SECONDS]:
            self._notices.warn(
                "leader",
                "partitions have no leader that answers, in one of these topics. They wait, and the others go on",
                partitions=away,
                topics=[self._settings.input_topic, self._settings.state_topic],
            )
        return bool(ends)

    def read(self, reader: InputReader, polled: dict[int, list[Any]]) -> bool:
        """Hand the polled input, and the pieces that have come, to the state. True if there were pieces."""
        state, now = self._state, self._clock.time()
        logs = {number: state.commit_logs[number].intake.logs for number in self.available}
        for number, messages in polled.items():
            logs[number][INPUT].receive(messages)
        homes = [number for number in logs if number < state.topics.homes] if state.repartitions else []
        pieces = reader.poll_pieces({n: logs[n][PIECES].fetched for n in homes if not logs[n][PIECES].queue})
        for number, messages in pieces.items():
            logs[number][PIECES].receive(messages)
        for number, both in logs.items():
            for source, log in enumerate(both):
                if log.fetched < log.end and not log.queue:
                    log.fetched = max(log.fetched, reader.position(number, source))
            state.read(number, now)
            if (held := bool(both[INPUT].queue) or state.must_wait(number)) != (number in self._held):
                reader.hold(number, held=held)
                self._held ^= {number}
        return bool(pieces)

    def receive_handovers(self, reader: InputReader) -> None:
        """Take the feedback that other partitions have passed to ours."""
        stores = {number: self._state.commit_logs[number].feedback for number in self.available}
        for number, message in reader.follow_state({number: store.position for number, store in stores.items()}):
            stores[number].follow(*message, self._clock.time())

    def paused_seconds(self) -> dict[int, float]:
        now = self._clock.monotonic()
        return {number: now - at for number, at in self._answered_at.items() if number not in self.available}

    def seek_after_lost_input(self, reader: InputReader, error: Any) -> None:
        """Count the lost input and seek to what is left, when the broker no longer has an offset that we asked for."""
        state, diverged = self._state, getattr(error, "divergent_offsets", {})
        pieces = reader.piece_ranges(state.topics.homes) if state.repartitions else {}
        for number, end in reader.ends(self.available).items():
            commit_log = state.commit_logs[number]
            ranges = [range(reader.beginning(number), end), *([pieces[number]] if number in pieces else [])]
            for source, there in enumerate(ranges):
                topic, log = source_topic(self._settings, source), commit_log.intake.logs[source]
                handled = offsets_at(commit_log.partition.handled)[source]
                error_log = logger.bind(topic=topic, partition=number, wanted_offset=log.fetched).error
                if log.fetched < there.start:
                    lost = state.skip_to(number, source, there.start)
                    error_log(
                        "input was lost: retention deleted messages before they were read. Lengthen the topic's "
                        "retention, or add workers",
                        earliest_offset=there.start,
                        lost=lost,
                    )
                elif handled > there.stop or (topic, number) in diverged:
                    offset = at.offset if (at := diverged.get((topic, number))) else there.start
                    state.rewind(number, source, offset, handled - offset, self._clock.time())
                    error_log(
                        "input was lost: the partition is shorter than what was read of it, as after an unclean "
                        "leader election",
                        reading_from=offset,
                    )
            self._seek(reader, number)

    def _ask_group(self, reader: InputReader) -> tuple[float, float]:
        """The group's lowest watermark, and the time of its latest gap."""
        metadata = reader.commit_metadata()
        checkpoints = [decode_checkpoint(metadata.get(number)) for number in range(self._state.topics.input_partitions)]
        watermarks = [each.watermark if each and each.forwarding_from is not None else 0 for each in checkpoints]
        watermark, now = min(watermarks), self._clock.monotonic()
        if watermark != self._watermark:
            self._watermark, self._watermark_moved_at = watermark, now
        elif now - self._watermark_moved_at > _SLOW_PARTITION_SECONDS:
            self._notices.warn(
                "held back",
                "no run is recorded until these partitions are read on, since they may hold spans of any trace. "
                "See to the workers that have them",
                partitions=[number for number, each in enumerate(watermarks) if each == watermark],
            )
        gaps = [inf if each.lost_before is None else each.lost_before for each in checkpoints if each]
        return watermark, max(gaps, default=0)

    def _resume(self, reader: InputReader, number: int, end: int, pieces: range | None) -> None:
        state = self._state
        if number not in state.commit_logs:
            self._take_over(reader, number, end, pieces)
        commit_log = state.commit_logs[number]
        for source in SOURCES:
            topic, known = source_topic(self._settings, source), commit_log.topic_ids[source]
            current = state.topics.ids.get(topic, known)
            was_read = source == INPUT or offsets_at(commit_log.partition.handled)[source]
            if was_read and known and current and known != current:
                log = commit_log.intake.logs[source]
                state.rewind(number, source, 0, log.end - log.offset, self._clock.time())
                logger.bind(topic=topic, partition=number).error(
                    "the topic was recreated, and is read from its beginning. Unread messages of the old one are lost"
                )
            commit_log.topic_ids[source] = current
        self._seek(reader, number)
        self.available.add(number)

    def _seek(self, reader: InputReader, number: int) -> None:
        # The client keeps its position through a rebalance, whatever became of the messages before it.
        reader.resume(number, self._state.commit_logs[number].intake.logs[INPUT].fetched)
        self._held.discard(number)

    def _take_over(self, reader: InputReader, number: int, end: int, pieces: range | None) -> None:
        committed, now = reader.committed([number])[number], self._clock.time()
        checkpoint = decode_checkpoint(committed.metadata) if committed else None
        if committed:
            offset = committed.offset
        else:
            offset = end if self._starts_at_end(reader, number) else reader.beginning(number)
        first_piece = checkpoint.first_piece if checkpoint else pieces.start if pieces is not None else 0
        # After a reset of the input's offsets, what other partitions forwarded is still to be read, once.
        if not checkpoint and pieces and (read := reader.committed([number], PIECES)[number]):
            first_piece = read.offset
        start = position_of(offset, first_piece)
        if checkpoint and checkpoint.time > now + TOLERANCE_SECONDS:
            logger.bind(partition=number, seconds=round(checkpoint.time - now)).warning(
                "the partition's committed time is in the future, and is set back: the clock of its last worker was "
                "fast, or this one's is slow"
            )

        def restore(state_offset: int) -> bool:
            entries = reader.state(number, self._keep_alive, state_offset)
            return self._state.restore(number, committed, start, entries, now, state_offset)

        # The offset is only a short cut, and is wrong if the state topic was copied or made again.
        short_cut = checkpoint.state_offset if checkpoint else 0
        if not (restore(short_cut) or (short_cut and restore(0))):
            logger.bind(topic=self._settings.state_topic, partition=number).error(
                "the state topic lacks entries that the last commit names, so runs after the committed offset may "
                "be recorded again: keep the topic compacted, and do not delete it"
            )
        if checkpoint and 0 <= checkpoint.leader_epoch < reader.leader_epoch(number):
            self._postpone_after_outage(number, now - checkpoint.time)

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
            text = "Kafka was not heard from for a while, so traces wait longer for what producers held back"
            self._notices.warn("outage", text, outage_seconds=round(outage), wait_seconds=round(wait))
