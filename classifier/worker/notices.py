"""What the worker tells its operator: its health, and its log. What can repeat is logged at most once a minute."""

from typing import Any

import structlog

from classifier.config.settings import KafkaSettings
from classifier.worker.clock import WallClock
from classifier.worker.commit_log import Batch
from classifier.worker.intake import origin

_REPEAT_SECONDS = 60
_SILENCE_SECONDS = 10
_SLOW_JOIN_SECONDS = 30
_EARLY_CLOSES = {"memory": "max_buffered_bytes", "max_size": "max_trace_bytes", "max_age": "max_age_seconds"}

log = structlog.get_logger()


class Health:
    """What `/healthz` and `/readyz` say. The poll loop writes; the web server's threads read."""

    def __init__(self, stall_seconds: float, clock: WallClock) -> None:
        self.problem: str | None = "starting"
        self._stall_seconds, self._clock = stall_seconds, clock
        self._ran_at = self._heard_at = self._clock.monotonic()

    def note_loop_ran(self) -> None:
        self._ran_at = self._clock.monotonic()

    def heard_from_broker(self) -> None:
        self._heard_at = self._clock.monotonic()

    def healthy(self) -> str | None:
        still = self._clock.monotonic() - self._ran_at
        return f"the poll loop has not turned for {still:.0f} s" if still > self._stall_seconds else None

    def ready(self) -> str | None:
        silent = self._clock.monotonic() - self._heard_at
        return self.problem or (f"no answer from Kafka for {silent:.0f} s" if silent > _SILENCE_SECONDS else None)


class Notices:
    def __init__(self, clock: WallClock) -> None:
        self._clock = clock
        self._logged_at: dict[str, float] = {}
        self._waiting_since: float | None = None
        self._generation: int | None = None
        self._failing = self._told_of_keys = False

    def waiting_for_group(self, settings: KafkaSettings) -> None:
        self._waiting_since = self._waiting_since or self._clock.monotonic()
        if self._clock.monotonic() - self._waiting_since > _SLOW_JOIN_SECONDS:
            self.warn(
                "group",
                "still waiting to join the group: a member is slow to rejoin, the broker is away, "
                "or it has fewer nodes than its offsets.topic.replication.factor",
                group=settings.group_id,
            )

    def joined(self) -> None:
        self._waiting_since = None

    def assigned(self, partitions: list[int], generation: int) -> None:
        if self._failing:
            log.info("recovered")
            self._logged_at = {
                subject: at for subject, at in self._logged_at.items() if not subject.startswith("failure")
            }
        if generation != self._generation:
            log.info("partitions assigned", partitions=partitions, generation=generation)
        self._generation, self._failing = generation, False

    def kafka_failed(self, cause: str) -> None:
        self._failing = True
        self.warn(f"failure {cause[:40]}", "Kafka failed; nothing is lost, and the worker will try again", cause=cause)

    def committed(self, batch: Batch) -> None:
        counts = batch.counts
        for letter in batch.dead_letters:
            self.warn(
                letter.reason,
                "dead letter",
                reason=letter.reason,
                detail=letter.detail,
                partition=letter.partition,
                offset=origin(letter.offset)[1],
            )
        if counts.unkeyed_messages and not self._told_of_keys:
            self._told_of_keys = True
            log.info(
                "input that is not keyed by trace id goes through the repartition topic. "
                "partition_traces_by_id: true on the Collector's kafka exporter would save that work"
            )
        for setting in sorted(counts.outwaited):
            self.warn(setting, "spans came after their run was recorded", setting=setting)
        for reason in sorted(_EARLY_CLOSES.keys() & counts.closed):
            self.warn(reason, "traces closed early, as incomplete", limit=f"assembly.{_EARLY_CLOSES[reason]}")

    def warn(self, subject: str, message: str, **details: Any) -> None:
        now = self._clock.monotonic()
        if subject not in self._logged_at or now - self._logged_at[subject] >= _REPEAT_SECONDS:
            self._logged_at[subject] = now
            log.warning(message, **details)
