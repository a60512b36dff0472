"""The worker's reading side: its place in the group, the input, the ends of the log and the state topic."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import Any

from kafka import TopicPartition
from kafka import errors as kafka_errors
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from kafka.structs import MemberState

from classifier.config.settings.kafka import KafkaSettings
from classifier.kafka.clients import make_consumer
from classifier.kafka.errors import client_faults
from classifier.kafka.offsets import EndOffsets
from classifier.kafka.patches import forget_offset_requests, load_metadata, request_rejoin
from classifier.kafka.scan import read_range
from classifier.worker.commit_log import Committed, StateMessage

_ASK_MS = 5000
_CLOSE_MS = 2000
_STATE_STALL_SECONDS = 40
_POLL_BYTES = 8 * 1024 * 1024
_POLL_MESSAGES = 500
_STATE_MESSAGES = 20_000
_REQUEST_MS = 10_000


def request_timeout(settings: KafkaSettings) -> dict[str, int]:
    """A client option that gives up on a frozen broker about when the cluster does. The client's own is 30 s."""
    options = settings.client_options
    return {"request_timeout_ms": options.get("request_timeout_ms", _REQUEST_MS + options.get("fetch_max_wait_ms", 0))}


class InputReader:
    """Whatever goes wrong in the client comes out as a KafkaError."""

    @client_faults()
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        session_ms = int(settings.session_timeout_seconds * 1000)
        tuning = {
            "heartbeat_interval_ms": min(1000, session_ms // 4),
            "max_poll_interval_ms": max(int(settings.stall_seconds * 1000), session_ms),
            "fetch_max_bytes": _POLL_BYTES,
            "metadata_max_age_ms": 10_000,  # How soon new partitions are noticed.
            **request_timeout(settings),
        }
        self._poll_messages = 10
        with ExitStack() as stack:
            # It reads uncommitted, so that its ends lie past any transaction that is still open.
            self._probe = make_consumer(settings, isolation_level="read_uncommitted", **request_timeout(settings))
            stack.callback(self._probe.close)
            load_metadata(self._probe, [settings.input_topic, settings.state_topic], _ASK_MS)
            self._consumer = make_consumer(
                settings,
                **{name: value for name, value in tuning.items() if name not in settings.client_options},
                group_id=settings.group_id,
                session_timeout_ms=session_ms,
                auto_offset_reset="none",  # Never skip ahead unasked.
                partition_assignment_strategy=[StickyPartitionAssignor],
            )
            stack.pop_all()
        self._ends = EndOffsets(self._probe)
        self._state_ends: dict[int, int] = {}
        self._follower: Any = None
        self._followed: dict[int, int] = {}
        self._consumer.subscribe([settings.input_topic])

    def close(self) -> None:
        for consumer in filter(None, (self._consumer, self._probe, self._follower)):
            with suppress(Exception):
                consumer.close(autocommit=False, timeout_ms=_CLOSE_MS)

    @property
    @client_faults()
    def membership(self) -> Any:
        """Our generation and member id, or None while the group is not stable."""
        membership = self._consumer.group_metadata()
        return membership if membership.state == MemberState.STABLE and membership.generation_id >= 0 else None

    @property
    @client_faults()
    def assigned(self) -> list[int]:
        return sorted(partition.partition for partition in self._consumer.assignment())

    @client_faults()
    def poll(self, seconds: float) -> dict[int, list[Any]]:
        limit = min(self._poll_messages, self._settings.client_options.get("max_poll_records") or _POLL_MESSAGES)
        if self._consumer.group_metadata().state == MemberState.REBALANCING:
            request_rejoin(self._consumer)
        try:
            polled = self._consumer.poll(int(seconds * 1000), limit)
        except kafka_errors.NoOffsetForPartitionError:
            return {}  # A new assignment: `pause` comes next.
        if polled:
            # Fetches are limited before decompression, so the count has to follow the sizes.
            size = sum([message.serialized_value_size for messages in polled.values() for message in messages])
            count = sum(map(len, polled.values()))
            self._poll_messages = max(1, min(2 * limit, _POLL_BYTES * count // max(size, 1)))
        return {partition.partition: messages for partition, messages in polled.items()}

    @client_faults()
    def pause(self, partition: int) -> None:
        # With no position for one partition, even a paused one, the client would fetch none.
        self._consumer.pause(self._input(partition))
        self._consumer.seek(self._input(partition), 0)

    @client_faults()
    def resume(self, partition: int, offset: int) -> None:
        self._consumer.seek(self._input(partition), offset)
        self._consumer.resume(self._input(partition))

    @client_faults()
    def position(self, partition: int) -> int:
        """The next offset to read, past any transaction markers and aborted batches."""
        return self._consumer.position(self._input(partition), timeout_ms=0) or 0

    @client_faults()
    def committed(self, partitions: Iterable[int]) -> dict[int, Committed | None]:
        """The group's committed offsets. It waits for those that are in an open transaction."""
        forget_offset_requests(self._consumer)
        return {partition: self._committed(partition) for partition in partitions}

    @client_faults()
    def ends(self, partitions: Iterable[int]) -> dict[int, int]:
        """Where the input partitions end. One is left out unless its leader answers, and its state's leader too."""
        pairs = {number: (self._input(number), self._state(number)) for number in partitions}
        found = self._ends.ask(each for pair in pairs.values() for each in pair)
        self._state_ends |= {number: found[state] for number, (_, state) in pairs.items() if state in found}
        return {
            number: found[source] for number, (source, state) in pairs.items() if source in found and state in found
        }

    def state_end(self, partition: int) -> int:
        """Where the state partition ended when `ends` last gave this partition."""
        return self._state_ends[partition]

    @client_faults()
    def beginning(self, partition: int) -> int:
        (offset,) = self._probe.beginning_offsets([self._input(partition)], timeout_ms=_ASK_MS).values()
        return int(offset)

    def state(self, partition: int, keep_alive: Callable[[], None], offset: int = 0) -> Iterator[StateMessage]:
        """A state partition's committed messages from `offset`. `keep_alive` is called now and then, and may raise."""
        source = self._state(partition)
        with client_faults():
            end = self._probe.end_offsets([source], timeout_ms=_ASK_MS)[source]
            start = max(offset, self._probe.beginning_offsets([source], timeout_ms=_ASK_MS)[source])
            if start >= end:
                return
            sizes = {"max_partition_fetch_bytes": _POLL_BYTES, "max_poll_records": _STATE_MESSAGES}
            consumer = make_consumer(self._settings, fetch_max_wait_ms=50, **sizes, **request_timeout(self._settings))
            try:
                for messages in read_range(consumer, source, start, end, _STATE_STALL_SECONDS):
                    keep_alive()
                    yield from ((message.offset, message.key, message.value) for message in messages)
            finally:
                consumer.close(autocommit=False, timeout_ms=_CLOSE_MS)

    @client_faults()
    def follow_state(self, positions: Mapping[int, int]) -> list[tuple[int, StateMessage]]:
        """What has been fetched of these state partitions' committed messages, from these offsets. It never waits."""
        if not positions:
            return []
        if self._follower is None:
            self._follower = make_consumer(
                self._settings, fetch_max_bytes=_POLL_BYTES, **request_timeout(self._settings)
            )
        if positions != self._followed:
            self._follower.assign(list(map(self._state, positions)))
            for number, offset in positions.items():
                self._follower.seek(self._state(number), offset)
            self._followed = dict(positions)
        polled = self._follower.poll(0, _STATE_MESSAGES)
        self._followed |= {source.partition: messages[-1].offset + 1 for source, messages in polled.items()}
        return [
            (each.partition, (each.offset, each.key, each.value)) for messages in polled.values() for each in messages
        ]

    def _committed(self, partition: int) -> Committed | None:
        try:
            found = self._consumer.committed(self._input(partition), metadata=True, timeout_ms=_ASK_MS)
        except kafka_errors.KafkaTimeoutError:
            raise kafka_errors.KafkaTimeoutError(
                f"no committed offset was given for partition {partition}: the group's coordinator is away, or an open "
                "transaction holds the offset. If this lasts, see 'A hanging transaction' in docs/delivery.md."
            ) from None
        return Committed(found.offset, found.metadata or "") if found else None

    def _input(self, partition: int) -> Any:
        return TopicPartition(self._settings.input_topic, partition)

    def _state(self, partition: int) -> Any:
        return TopicPartition(self._settings.state_topic, partition)
