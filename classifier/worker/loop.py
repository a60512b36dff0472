"""The poll loop.

Each step polls the input, hands the messages to `WorkerState`, closes the traces whose wait is over and, when it is
time, commits records, state and offsets in one transaction. After a rebalance or any failure the worker first
reloads what Kafka says is committed. docs/delivery.md says what happens when each step fails.
"""

from collections.abc import Iterable
from typing import Any

import structlog
from kafka import errors as kafka_errors

from classifier.kafka.errors import describe, is_misconfiguration
from classifier.model.errors import UsageError
from classifier.monitoring.metrics import Metrics
from classifier.pipeline import Pipeline
from classifier.worker.clients import KafkaClients
from classifier.worker.commit_log import Batch
from classifier.worker.formats import NewerFormat, decode_checkpoint
from classifier.worker.health import Health, WallClock
from classifier.worker.notices import Notices
from classifier.worker.progress import PartitionProgress
from classifier.worker.reader import InputReader
from classifier.worker.state import WorkerState
from classifier.worker.writer import CommitFailed, Writer

_POLL_SECONDS = 0.1
_JOIN_POLL_SECONDS = 1
_PROBE_SECONDS = 1
_MAX_BACKOFF_SECONDS = 2

log = structlog.get_logger()


class _Stopped(Exception):
    pass


class Worker:
    def __init__(self, pipeline: Pipeline, metrics: Metrics, clients: KafkaClients, clock: WallClock) -> None:
        self._clients, self._clock = clients, clock
        self._settings = pipeline.settings.kafka
        self._grace = pipeline.settings.assembly.grace_seconds
        self._metrics = metrics
        self._state = WorkerState(pipeline)
        self._health = Health(self._settings.stall_seconds, clock)
        self.healthy, self.ready = self._health.healthy, self._health.ready
        self._progress = PartitionProgress()
        self._notices = Notices(clock)
        self._reader: InputReader | None = None
        self._writer: Writer | None = None
        self._membership: Any = None
        """The group generation of the last resync. None when another resync is needed."""
        self._size_limits: dict[str, int] = {}
        self._stopping = self._has_joined = False
        self._failures = 0
        self._commit_at = self._probed_at = self._trust_wall_clock_at = 0.0

    def stop(self) -> None:
        """Commit what is finished and leave the rest to a successor. Safe in a signal handler or another thread."""
        self._stopping = True

    def connect(self) -> None:
        """Check the broker and the topics, and create ours. Raises UsageError."""
        deadline = self._clock.monotonic() + self._settings.connect_timeout_seconds
        while self._reader is None:
            try:
                self._clients.ensure_topics()
                self._reader = self._clients.open_reader()
            except kafka_errors.KafkaError as error:
                if self._clock.monotonic() >= deadline:
                    raise UsageError(
                        f"Kafka at {self._settings.bootstrap_servers} answered, but the brokers that it names do not "
                        f"({describe(error)}). Check that its advertised.listeners can be reached from here."
                    ) from None
                self._clock.sleep(_POLL_SECONDS)  # A broker may be restarting.

    def run(self) -> None:
        """Work until `stop`. Raises UsageError for what is wrong at the start; later failures are retried."""
        try:
            self.connect()
            while not self._stopping:
                self._health.note_loop_ran()
                try:
                    self._reader = self._reader or self._clients.open_reader()
                    self._step(self._reader)
                except _Stopped:
                    break
                except (kafka_errors.KafkaError, CommitFailed, UsageError) as error:
                    self._recover(error)
            self._health.problem = "stopping"
            if self._membership:
                try:
                    self._commit()
                except CommitFailed as error:
                    log.warning("the last commit failed, so a successor will do that work again", cause=str(error))
        finally:
            self._drop_writer()
            self._drop_reader()

    def _step(self, reader: InputReader) -> None:
        # A join that completes between polls is thrown away, so nothing else is done until the group is stable.
        wait = _JOIN_POLL_SECONDS if not reader.membership else 0 if self._state.has_due else _POLL_SECONDS
        try:
            polled = reader.poll(wait)
        except (kafka_errors.OffsetOutOfRangeError, kafka_errors.LogTruncationError) as error:
            if self._membership and reader.membership == self._membership:
                self._seek_after_lost_input(reader, error)
                return
            polled = {}
        membership = reader.membership
        if membership is None:
            self._membership = None
            self._notices.waiting_for_group(self._settings)
        elif membership != self._membership:
            self._resync_after_rebalance(reader, membership)
        else:
            for number, messages in polled.items():
                self._handle(number, messages)
            self._probe(reader)
            self._expire(reader)
            if self._state.full or self._clock.monotonic() >= self._commit_at:
                self._commit()
            self._update_gauges()

    def _resync_after_rebalance(self, reader: InputReader, membership: Any) -> None:
        """Fence earlier writers, reload committed offsets, and restore partitions that another worker advanced."""
        self._membership = None
        self._notices.joined()
        state, assigned = self._state, reader.assigned
        self._drop_writer()
        topics = self._clients.ensure_topics()
        self._health.heard_from_broker()
        state.input_partitions = topics.input_partitions
        self._size_limits |= topics.size_limits
        if assigned:
            self._writer = self._clients.open_writer(assigned, self._size_limits)
        committed = reader.committed(assigned)
        self._count(state.reconcile(committed))
        ends = reader.ends(assigned)
        for number in assigned:
            if number not in state.commit_logs:
                from_end = not committed[number] and self._starts_at_end(reader, number)
                start = ends[number] if from_end else reader.beginning(number)
                if not state.restore(number, committed[number], start, reader.state(number, self._keep_alive)):
                    self._notices.state_lost(self._settings, number)
            # The client keeps its position through a rebalance, whatever became of the messages before it.
            reader.seek(number, state.commit_logs[number].partition.position)
        self._progress.note_ends(ends, self._clock.time(), moves_clock=False)
        self._update_gauges()
        self._membership, self._has_joined = membership, True
        self._commit()
        self._notices.assigned(assigned, membership.generation_id)
        if self._failures:
            # If the broker was away, producers need a moment to deliver what they held back.
            self._trust_wall_clock_at = self._clock.monotonic() + self._grace
        self._health.problem, self._failures = None, 0

    def _starts_at_end(self, reader: InputReader, number: int) -> bool:
        """Whether to skip what a partition holds. `latest` is for a new group, not for partitions added later."""
        if self._settings.start_from != "latest":
            return False
        first = reader.committed([0])[0]
        checkpoint = first and decode_checkpoint(first.metadata)
        return not checkpoint or number < checkpoint.began_with

    def _keep_alive(self) -> None:
        self._health.note_loop_ran()
        self._health.heard_from_broker()
        if self._stopping:
            raise _Stopped

    def _handle(self, number: int, messages: list[Any]) -> None:
        now = self._clock.time()
        for message in messages:
            self._state.handle(number, message.offset, message.timestamp / 1000, message.key, message.value, now)
        self._progress.note_message(number, min(now, messages[-1].timestamp / 1000))

    def _probe(self, reader: InputReader) -> None:
        """Ask where the partitions end: once a second, and sooner when a trace waits on the answer."""
        now, since = self._clock.time(), self._clock.monotonic() - self._probed_at
        partitions = [commit_log.partition for commit_log in self._state.commit_logs.values()]
        if since < _POLL_SECONDS or (
            since < _PROBE_SECONDS
            and not any(each.has_due(now) and not self._progress.lag(each) for each in partitions)
        ):
            return
        # A worker with no partitions asks too, to know that the broker is there.
        ends = reader.ends(self._state.commit_logs or [0])
        self._probed_at = self._clock.monotonic()
        self._health.heard_from_broker()
        self._progress.note_ends(ends, now, moves_clock=self._probed_at >= self._trust_wall_clock_at)

    def _expire(self, reader: InputReader) -> None:
        for number, commit_log in self._state.commit_logs.items():
            if self._progress.lag(commit_log.partition):
                commit_log.partition.reach(reader.position(number))
            self._progress.advance(commit_log.partition)
            self._state.expire(number, self._clock.time())

    def _commit(self) -> None:
        if self._writer and (batches := self._state.prepare()):
            self._commit_at = self._clock.monotonic() + self._settings.commit_interval_seconds
            self._writer.commit(batches, self._membership)
            self._metrics.commits.inc()
            self._count(self._state.mark_committed())

    def _count(self, batches: Iterable[Batch]) -> None:
        now = self._clock.time()
        for batch in batches:
            batch.counts.count_into(self._metrics)
            for closed_at in batch.close_times:
                self._metrics.record_delay.observe(now - closed_at)
            self._notices.committed(batch)

    def _update_gauges(self) -> None:
        assembler, now = self._state.stream.assembler, self._clock.time()
        partitions = assembler.partitions
        self._metrics.open_traces.set(assembler.open_traces)
        self._metrics.buffered_bytes.set(assembler.buffered_bytes)
        self._metrics.set_lag({number: self._progress.lag(each) for number, each in partitions.items()})
        self._metrics.delay.set(max([0, *(self._progress.delay(each, now) for each in partitions.values())]))

    def _seek_after_lost_input(self, reader: InputReader, error: Any) -> None:
        """Count the lost input and seek to what is left, when the broker no longer has the offset that we asked for."""
        diverged = {each.partition: at for each, at in getattr(error, "divergent_offsets", {}).items()}
        for number, end in reader.ends(self._state.commit_logs).items():
            partition, beginning = self._state.commit_logs[number].partition, reader.beginning(number)
            position = partition.position
            if position < beginning:
                self._notices.deleted_before_read(number, position, beginning, self._state.skip_to(number, beginning))
            elif partition.handled > end or number in diverged:
                self._state.rewind(
                    number, diverged[number].offset if diverged.get(number) else beginning, self._clock.time()
                )
                self._notices.truncated(number, position, partition.position)
            reader.seek(number, partition.position)

    def _recover(self, error: Exception) -> None:
        if isinstance(error, NewerFormat) or (not self._has_joined and is_misconfiguration(error)):
            raise UsageError(describe(error)) from None
        self._membership = None
        self._drop_writer()
        if isinstance(error, CommitFailed):
            self._metrics.commit_failures.inc()
        elif not isinstance(error, UsageError | kafka_errors.RetriableError):
            self._drop_reader()  # After some errors the client's fetcher spins for ever.
        self._failures += 1
        self._health.problem = describe(error)
        self._notices.kafka_failed(self._health.problem)
        backoff = min(_MAX_BACKOFF_SECONDS, 0.05 * 2 ** min(self._failures, 10))
        self._clock.sleep(0 if self._stopping else backoff)

    def _drop_writer(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None

    def _drop_reader(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None
