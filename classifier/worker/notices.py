"""What the worker tells its operator. Anything that can repeat is said at most once a minute."""

from typing import Any

import structlog

from classifier.config.settings.kafka import KafkaSettings
from classifier.worker.clock import WallClock
from classifier.worker.commit_log import Batch

_REPEAT_SECONDS = 60
_SLOW_JOIN_SECONDS = 30
_EARLY_CLOSES = {"memory": "max_buffered_bytes", "max_size": "max_trace_bytes", "max_age": "max_age_seconds"}

log = structlog.get_logger()


class Notices:
    def __init__(self, clock: WallClock) -> None:
        self._clock = clock
        self._logged_at: dict[str, float] = {}
        self._waiting_since: float | None = None
        self._generation: int | None = None
        self._failing = False

    def waiting_for_group(self, settings: KafkaSettings) -> None:
        self._waiting_since = self._waiting_since or self._clock.monotonic()
        if self._clock.monotonic() - self._waiting_since > _SLOW_JOIN_SECONDS:
            self._warn(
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
        self._warn(f"failure {cause[:40]}", "Kafka failed; nothing is lost, and the worker will try again", cause=cause)

    def committed(self, batch: Batch) -> None:
        counts = batch.counts
        for letter in batch.dead_letters:
            self._warn(
                letter.reason,
                "dead letter",
                reason=letter.reason,
                detail=letter.detail,
                partition=letter.partition,
                offset=letter.offset,
            )
        if counts.unkeyed_messages:
            self._warn(
                "unkeyed",
                "messages are not keyed by their trace id, so their traces may be scattered and their runs are "
                "incomplete: set partition_traces_by_id: true on the Collector's kafka exporter, or "
                "assembly.whole_traces if each message holds whole traces, or assembly.trust_keys if all messages "
                "of a trace share a key",
                partition=batch.partition,
            )
        for reason in sorted(_EARLY_CLOSES.keys() & counts.closed):
            self._warn(reason, "traces closed early, as incomplete", limit=f"assembly.{_EARLY_CLOSES[reason]}")

    def no_leader(self, settings: KafkaSettings, partitions: list[int]) -> None:
        self._warn(
            "leader",
            "partitions have no leader that answers, in one of these topics. They wait, and the others go on",
            partitions=partitions,
            topics=[settings.input_topic, settings.state_topic],
        )

    def waiting_after_outage(self, outage: float, wait: float) -> None:
        self._warn(
            "outage",
            "Kafka was not heard from for a while, so traces wait longer for what producers held back",
            outage_seconds=round(outage),
            wait_seconds=round(wait),
        )

    def committed_time_is_ahead(self, partition: int, seconds: float) -> None:
        log.warning(
            "the partition's committed time is in the future, and is set back: the clock of its last worker was "
            "fast, or this one's is slow",
            partition=partition,
            seconds=round(seconds),
        )

    def state_lost(self, settings: KafkaSettings, partition: int) -> None:
        log.error(
            "the state topic lacks entries that the last commit names, so records after the committed offset may "
            "be repeated: keep the topic compacted, and do not delete it",
            topic=settings.state_topic,
            partition=partition,
        )

    def deleted_before_read(self, partition: int, wanted: int, found: int, lost: int) -> None:
        log.error(
            "input was lost: retention deleted messages before they were read. Lengthen the input topic's "
            "retention, or add workers",
            partition=partition,
            wanted_offset=wanted,
            earliest_offset=found,
            lost=lost,
        )

    def truncated(self, partition: int, was: int, now: int) -> None:
        log.error(
            "input was lost: the partition is shorter than what was read of it, as after an unclean leader election",
            partition=partition,
            wanted_offset=was,
            reading_from=now,
        )

    def _warn(self, subject: str, message: str, **details: Any) -> None:
        now = self._clock.monotonic()
        if subject not in self._logged_at or now - self._logged_at[subject] >= _REPEAT_SECONDS:
            self._logged_at[subject] = now
            log.warning(message, **details)
