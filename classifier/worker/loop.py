"""The poll loop.

Each step polls the input, hands the messages to `WorkerState`, closes the traces whose wait is over and, when it is
time, commits records, state and offsets in one transaction. After a rebalance or any failure the worker first
reloads what Kafka says is committed. docs/delivery.md says what happens when each step fails.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import structlog
from kafka import errors as kafka_errors

from classifier.config.settings import KafkaSettings
from classifier.kafka.clients import Unreachable, client_faults, describe, is_misconfiguration, make_admin
from classifier.kafka.topics import Topics, ensure_topics
from classifier.model.errors import UsageError
from classifier.monitoring.metrics import Metrics
from classifier.pipeline import Pipeline
from classifier.worker.assignment import Assignment
from classifier.worker.clock import CheckedClock, WallClock
from classifier.worker.commit_log import Batch
from classifier.worker.formats import NewerFormat
from classifier.worker.notices import Health, Notices
from classifier.worker.reader import InputReader, payload_bytes, request_timeout
from classifier.worker.reload import RubricReloader
from classifier.worker.state import WorkerState
from classifier.worker.writer import CommitFailed, Writer, fence

_POLL_SECONDS = 0.1
_JOIN_POLL_SECONDS = 1
_PROBE_SECONDS = 1
_SAME_TOPIC_SECONDS = 0.25
"""No topic is deleted, created and filled in less than this."""
_BEHIND_SECONDS = 60
"""This far behind, a record's delay hardly depends on the commits, so fewer are made."""
_BACKLOG_BYTES = 8 * 1024 * 1024
"""It then also reads this much before it closes traces, which are quicker to classify together."""
_MAX_BACKOFF_SECONDS = 2
_CONNECT_ATTEMPTS = 3
_NO_LEADER = "no answer from Kafka: none of this worker's partitions has a leader that answers"

log = structlog.get_logger()


class KafkaClients:
    """The worker's ways to Kafka. A test can give it a log in memory instead."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._spare_id = False

    @client_faults()
    def prepare(self, partitions: Sequence[int] = ()) -> Topics:
        """Check and create the topics, and abort what these input partitions' earlier owners left open."""
        with self._admin() as admin:
            topics = ensure_topics(admin, self._settings)
            if partitions:
                fence(self._settings, admin, partitions)
        return topics

    def open_reader(self) -> InputReader:
        return InputReader(self._settings)

    def open_writer(self, partitions: list[int], size_limits: dict[str, int], feedback_topic: str | None) -> Writer:
        try:
            return Writer(self._settings, partitions[0], size_limits, feedback_topic, spare=self._spare_id)
        except CommitFailed:
            self._spare_id = not self._spare_id
            raise

    def broker_time(self, writer: Writer) -> float | None:
        """When the writer's last transaction began, by the broker's clock. None if the broker does not say."""
        with suppress(kafka_errors.KafkaError, Unreachable), client_faults(), self._admin() as admin:
            (transaction,) = admin.describe_transactions([writer.transactional_id]).values()
            if transaction.transaction_start_time_ms > 0:
                return float(transaction.transaction_start_time_ms / 1000)
        return None

    def _admin(self) -> Any:
        return make_admin(self._settings, **request_timeout(self._settings))


class _Stopped(BaseException):
    """Ends a long takeover. It is no Exception, so that it is not taken for a fault of the client."""


class Worker:
    def __init__(
        self,
        pipeline: Pipeline,
        metrics: Metrics,
        clients: KafkaClients,
        clock: WallClock,
        reloader: RubricReloader | None = None,
    ) -> None:
        self._pipeline, self._clients, self._reloader = pipeline, clients, reloader
        self._clock = CheckedClock(clock)
        self._settings = pipeline.settings.kafka
        self._grace = pipeline.settings.assembly.grace_seconds
        self._metrics = metrics
        self._state = WorkerState(pipeline)
        self._health = Health(self._settings.stall_seconds, clock)
        self.healthy, self.ready = self._health.healthy, self._health.ready
        self._notices = Notices(clock)
        self._assignment = Assignment(pipeline.settings, self._state, self._notices, self._clock, self._keep_alive)
        self._reader: InputReader | None = None
        self._writer: Writer | None = None
        self._membership: Any = None
        """The group generation of the last resync. None when another resync is needed."""
        self._size_limits: dict[str, int] = {}
        self._stopping = self._has_joined = self._had_pieces = self._is_behind = False
        self._failures = self._read_bytes = 0
        self._commit_at = self._probed_at = self._checked_ids_at = self._trust_wall_clock_at = 0.0

    def stop(self) -> None:
        """Commit what is finished and leave the rest to a successor. Safe in a signal handler or another thread."""
        self._stopping = True

    def connect(self) -> None:
        """Check the broker and the topics, and create ours. Raises UsageError."""
        deadline = self._clock.monotonic() + self._settings.connect_timeout_seconds
        attempts = 0
        while self._reader is None:
            attempts += 1
            try:
                self._clients.prepare()
                self._reader = self._clients.open_reader()
            except kafka_errors.KafkaError as error:
                # One frozen broker can use up the time, and the next attempt avoids it.
                if self._clock.monotonic() >= deadline and attempts >= _CONNECT_ATTEMPTS:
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
        state, assignment = self._state, self._assignment
        # A join that completes between polls is thrown away, so nothing else is done until the group is stable.
        busy = self._membership and (self._had_pieces or state.has_due(assignment.available))
        try:
            polled = reader.poll(_JOIN_POLL_SECONDS if not reader.membership else 0 if busy else _POLL_SECONDS)
            membership = reader.membership
            if membership is None:
                self._membership = None
                self._notices.waiting_for_group(self._settings)
            elif membership != self._membership or (polled and self._topic_was_replaced(reader, next(iter(polled)))):
                self._resync(reader, membership)
            elif state.is_ahead_of(self._clock.time()):
                self._start_over()
            else:
                self._work(reader, polled)
        except (kafka_errors.OffsetOutOfRangeError, kafka_errors.LogTruncationError) as error:
            self._checked_ids_at = -_SAME_TOPIC_SECONDS
            if not (membership := reader.membership):
                self._membership = None
            elif membership != self._membership or self._topic_was_replaced(
                reader, min(assignment.available, default=0)
            ):
                self._resync(reader, membership)
            else:
                assignment.seek_after_lost_input(reader, error)

    def _work(self, reader: InputReader, polled: dict[int, list[Any]]) -> None:
        self._had_pieces = self._assignment.read(reader, polled)
        if self._probe_is_due():
            if reader.topic_ids(known := self._state.topics.ids) != known:
                self._membership = None
                return
            self._probe(reader)
        reloader = self._reloader if self._reloader and self._reloader.due() else None
        must_commit = reloader or not self._clock.checked or self._clock.monotonic() >= self._commit_at
        self._read_bytes += payload_bytes(polled)
        if must_commit or not (self._is_behind and polled and self._read_bytes < _BACKLOG_BYTES):
            for number in self._assignment.available:
                self._state.expire(number, self._clock.time())
            self._read_bytes = _BACKLOG_BYTES if self._state.full else 0
        if must_commit or self._state.full:
            self._commit()
        if reloader:
            reloader.reload(self._pipeline, self._metrics)
        self._update_gauges()

    def _topic_was_replaced(self, reader: InputReader, partition: int) -> bool:
        """Asks a partition's leader. The client fetches by name, so it would read a new topic from the old offset."""
        asked_at, known = self._clock.monotonic(), self._state.topics.ids
        if asked_at - self._checked_ids_at < _SAME_TOPIC_SECONDS:
            return False
        self._checked_ids_at = asked_at
        return reader.topic_ids(known, partition) != known

    def _resync(self, reader: InputReader, membership: Any) -> None:
        """Fence earlier writers, reload committed offsets, and restore partitions that another worker advanced."""
        self._membership = None
        self._notices.joined()
        state, assigned = self._state, reader.assigned
        self._assignment.reset(reader, assigned)
        self._drop_writer()
        topics = self._clients.prepare(assigned)
        self._health.heard_from_broker()
        self._use_topics(reader, topics)
        self._size_limits |= topics.size_limits
        if assigned:
            self._writer = self._clients.open_writer(assigned, self._size_limits, topics.feedback_topic)
        self._count(state.reconcile(reader.committed(assigned), topics.ids.get(self._settings.input_topic, "")))
        answered = self._assignment.probe(reader, moves_clock=False)
        self._update_gauges()
        self._membership, self._has_joined = membership, True
        self._commit()
        self._notices.assigned(assigned, membership.generation_id)
        if self._failures:
            # If the broker was away, producers need a moment to deliver what they held back.
            self._trust_wall_clock_at = self._clock.monotonic() + self._grace
        self._health.problem, self._failures = None if answered else _NO_LEADER, 0

    def _use_topics(self, reader: InputReader, topics: Topics) -> None:
        state, known = self._state, self._state.topics.ids
        if topics.repartition_problem and (state.needs_repartition_topic or state.repartitions):
            raise UsageError(topics.repartition_problem)
        reader.watch(topics.ids)
        if known and topics.ids != known:
            reader.close_followers()
            if topics.ids[self._settings.state_topic] != known[self._settings.state_topic]:
                log.error(
                    "the state topic was deleted, and is written again from memory", topic=self._settings.state_topic
                )
                for commit_log in state.commit_logs.values():
                    commit_log.note_state_is_gone()
            if self._settings.repartition_topic not in known:
                reader.rejoin()  # So that the other workers learn of it.
        state.set_topics(topics)

    def _keep_alive(self) -> None:
        self._health.note_loop_ran()
        self._health.heard_from_broker()
        if self._stopping:
            raise _Stopped

    def _probe_is_due(self) -> bool:
        """Once a second, and sooner when a trace waits on the answer."""
        now, since = self._clock.time(), self._clock.monotonic() - self._probed_at
        intakes = (self._state.commit_logs[number].intake for number in self._assignment.available)
        return since >= _PROBE_SECONDS or (
            since >= _POLL_SECONDS and any(each.partition.has_due(now) and not each.lag for each in intakes)
        )

    def _probe(self, reader: InputReader) -> None:
        trusted = self._clock.checked and self._clock.monotonic() >= self._trust_wall_clock_at
        if self._assignment.probe(reader, moves_clock=trusted):
            self._health.heard_from_broker()
            self._health.problem = None
        else:
            self._health.problem = _NO_LEADER
        self._assignment.receive_handovers(reader)
        self._had_pieces |= self._assignment.read(reader, {})
        self._probed_at = self._clock.monotonic()

    def _commit(self) -> None:
        # The broker tells its time only as the start of a transaction, so checking the clock takes one.
        checking, began = not self._clock.checked, self._clock.monotonic()
        if self._writer and (batches := self._state.prepare(self._assignment.available, even_unchanged=checking)):
            self._commit_at = began + self._settings.commit_interval_seconds * (4 if self._is_behind else 1)
            self._writer.commit(batches, self._membership)
            self._metrics.commits.inc()
            self._count(self._state.mark_committed(batches))
            if checking and self._clock.compare(self._clients.broker_time(self._writer), began):
                self._start_over()

    def _start_over(self) -> None:
        """Read the open traces again, because their times came from a clock that was wrong."""
        self._membership = None
        self._assignment.available.clear()
        for number in list(self._state.commit_logs):
            self._state.drop(number)

    def _count(self, batches: Iterable[Batch]) -> None:
        now = self._clock.time()
        for batch in batches:
            batch.counts.count_into(self._metrics)
            for closed_at in batch.close_times:
                self._metrics.record_delay.observe(now - closed_at)
            self._notices.committed(batch)

    def _update_gauges(self) -> None:
        assembler, now = self._state.stream.assembler, self._clock.time()
        intakes = {number: each.intake for number, each in self._state.commit_logs.items()}
        self._metrics.open_traces.set(assembler.open_traces)
        self._metrics.buffered_bytes.set(assembler.buffered_bytes)
        self._metrics.set_lag({number: each.lag for number, each in intakes.items()})
        delays = [each.delay(now) for each in intakes.values()]
        self._is_behind = max(delays, default=0) > _BEHIND_SECONDS
        self._metrics.delay.set(max([0, *delays, *self._assignment.paused_seconds().values()]))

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
