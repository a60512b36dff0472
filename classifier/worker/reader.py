"""The worker's reading side: its place in the group, the topics that it reads, and where they end."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from typing import Any

from kafka import TopicPartition
from kafka import errors as kafka_errors
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from kafka.structs import MemberState

from classifier.config.settings import KafkaSettings
from classifier.kafka import patches
from classifier.kafka.clients import Unreachable, client_faults, make_admin, make_consumer
from classifier.kafka.scan import read_range
from classifier.worker.commit_log import Committed, StateMessage
from classifier.worker.intake import INPUT, PIECES

_ANSWER_SECONDS = 2
_ASK_MS = 5000
_CLOSE_MS = 2000
_STATE_STALL_SECONDS = 40
_POLL_BYTES = 8 * 1024 * 1024
_POLL_MESSAGES = 2000
_STATE_MESSAGES = 20_000
_REQUEST_MS = 10_000


class EndOffsets:
    """Asks where partitions end. The client's own way gives all or nothing, and waits for its slowest broker."""

    def __init__(self, consumer: Any) -> None:
        self._consumer = consumer
        self._silent: dict[int, Future[dict[Any, int]]] = {}
        """The last request to each broker that failed to answer in time. It is not waited for until it answers one."""

    def ask(self, partitions: Iterable[Any], which: int = patches.LATEST) -> dict[Any, int]:
        """The end, or with EARLIEST the beginning, of each partition whose leader answers now."""
        wanted = list(partitions)
        by_leader = defaultdict(list)
        for partition in wanted:
            if (leader := patches.leader_of(self._consumer, partition)) is not None:
                by_leader[leader].append(partition)
        asked = {}
        for leader, led in by_leader.items():
            last = self._silent.get(leader)
            if last is None or (last.done() and not last.exception()):
                self._silent.pop(leader, None)
                asked[leader] = patches.ask_for_ends(self._consumer, led, which)
            elif last.done():
                if (error := last.exception()) and not isinstance(error, kafka_errors.RetriableError):
                    raise error
                self._silent[leader] = patches.ask_for_ends(self._consumer, led, which)
        wait(asked.values(), _ANSWER_SECONDS)
        ends: dict[Any, int] = {}
        for leader, answer in asked.items():
            if answer.done() and not answer.exception():
                ends |= answer.result()
            else:
                self._silent[leader] = answer
        if len(ends) < len(wanted):
            patches.request_metadata(self._consumer)  # Leaders may have moved, or partitions been added.
        return ends


def request_timeout(settings: KafkaSettings) -> dict[str, int]:
    """A client option that gives up on a frozen broker about when the cluster does. The client's own is 30 s."""
    options = settings.client_options
    return {"request_timeout_ms": options.get("request_timeout_ms", _REQUEST_MS + options.get("fetch_max_wait_ms", 0))}


def source_topic(settings: KafkaSettings, source: int) -> str:
    return settings.input_topic if source == INPUT else settings.repartition_topic


class _Follower:
    """Reads a topic's partitions beside the input's of the same numbers, so with no part in the group."""

    def __init__(self, settings: KafkaSettings, topic: str, if_gone: str) -> None:
        self.consumer: Any = None
        self._settings, self._topic, self._if_gone = settings, topic, if_gone
        self._next: dict[int, int] = {}
        self._limit = 10

    def poll(self, offsets: Mapping[int, int]) -> dict[int, list[Any]]:
        """What has been fetched of these partitions, from these offsets. It never waits."""
        if not offsets:
            return {}
        self.consumer = self.consumer or make_consumer(
            self._settings,
            fetch_max_bytes=_POLL_BYTES,
            auto_offset_reset=self._if_gone,
            **request_timeout(self._settings),
        )
        if offsets.keys() != self._next.keys():
            self.consumer.assign([TopicPartition(self._topic, number) for number in offsets])
            self._next = {}
        for number, offset in offsets.items() - self._next.items():
            self.consumer.seek(TopicPartition(self._topic, number), offset)
        self._next = {}  # In case the poll fails.
        polled = _by_number(self.consumer.poll(0, self._limit))
        self._limit = min(_STATE_MESSAGES, _next_limit(self._limit, polled))
        self._next = {**offsets, **{number: messages[-1].offset + 1 for number, messages in polled.items()}}
        return polled

    def position(self, number: int) -> int:
        """The next offset to read, past any transaction markers and aborted batches. 0 if it was not polled."""
        if number in self._next:
            found = self.consumer.position(TopicPartition(self._topic, number), timeout_ms=0)
            self._next[number] = found or self._next[number]
        return self._next.get(number, 0)

    def close(self) -> None:
        _close(self.consumer)
        self.consumer, self._next = None, {}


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
            patches.load_metadata(self._probe, [settings.input_topic, settings.state_topic], _ASK_MS)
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
        self._handovers = _Follower(settings, settings.state_topic, "earliest")
        self._pieces = _Follower(settings, settings.repartition_topic, "none")
        self._admin: Any = None
        self._consumer.subscribe([settings.input_topic])

    def close(self) -> None:
        for consumer in (self._consumer, self._probe):
            _close(consumer)
        self.close_followers()

    def close_followers(self) -> None:
        """Close the clients that are opened when needed, with what they have fetched ahead."""
        self._handovers.close()
        self._pieces.close()
        with suppress(Exception):
            self._admin.close()
        self._admin = None

    @client_faults()
    def rejoin(self) -> None:
        patches.request_rejoin(self._consumer)

    @client_faults()
    def watch(self, topics: Iterable[str]) -> None:
        """Keep track of these topics' leaders and ids."""
        patches.load_metadata(self._probe, list(topics), _ASK_MS)
        patches.request_metadata(self._probe)

    @client_faults()
    def topic_ids(self, topics: Iterable[str], asking_leader_of: int | None = None) -> dict[str, str | None]:
        """None for a topic that is gone. They may be a second old, unless an input partition's leader is asked."""
        if asking_leader_of is None:
            patches.request_metadata(self._probe)
        else:
            patches.refresh_metadata(
                self._probe, patches.leader_of(self._consumer, self._input(asking_leader_of)), _ASK_MS
            )
        return {topic: patches.topic_id(self._probe, topic) for topic in topics}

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
            patches.request_rejoin(self._consumer)
        try:
            polled = _by_number(self._consumer.poll(int(seconds * 1000), limit))
        except kafka_errors.NoOffsetForPartitionError:
            return {}  # A new assignment: `pause` comes next.
        self._poll_messages = _next_limit(limit, polled)
        return polled

    @client_faults()
    def poll_pieces(self, offsets: Mapping[int, int]) -> dict[int, list[Any]]:
        return self._pieces.poll(offsets)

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
    def hold(self, partition: int, *, held: bool) -> None:
        """Stop or go on fetching the input, keeping the position."""
        (self._consumer.pause if held else self._consumer.resume)(self._input(partition))

    @client_faults()
    def position(self, partition: int, source: int = INPUT) -> int:
        """The next offset to read, past any transaction markers and aborted batches."""
        if source == PIECES:
            return self._pieces.position(partition)
        return self._consumer.position(self._input(partition), timeout_ms=0) or 0

    @client_faults()
    def committed(self, partitions: Iterable[int], source: int = INPUT) -> dict[int, Committed | None]:
        """The group's committed offsets. It waits for those that are in an open transaction."""
        patches.forget_offset_requests(self._consumer)
        return {partition: self._committed(self._place(partition, source)) for partition in partitions}

    def commit_metadata(self) -> dict[int, str]:
        """Of all the input's partitions, not waiting for transactions. Nothing if the coordinator is away."""
        settings = self._settings
        with suppress(kafka_errors.KafkaError, Unreachable), client_faults():
            self._admin = self._admin or make_admin(settings, **request_timeout(settings))
            offsets = self._admin.list_group_offsets(settings.group_id)[settings.group_id]
            return {at.partition: each.metadata for at, each in offsets.items() if at.topic == settings.input_topic}
        self.close_followers()
        return {}

    @client_faults()
    def piece_ranges(self, homes: int) -> dict[int, range]:
        """The offsets that each partition of the repartition topic holds, if its leader answers."""
        ends = self._ends.ask(self._place(number, PIECES) for number in range(homes))
        beginnings = self._ends.ask(ends, patches.EARLIEST) if any(ends.values()) else ends
        return {place.partition: range(beginning, ends[place]) for place, beginning in beginnings.items()}

    @client_faults()
    def ends(self, partitions: Iterable[int]) -> dict[int, int]:
        """Where the input partitions end. One is left out unless its leader answers, and its state's leader too."""
        pairs = {number: (self._input(number), self._state(number)) for number in partitions}
        found = self._ends.ask(each for pair in pairs.values() for each in pair)
        self._state_ends |= {number: found[state] for number, (_, state) in pairs.items() if state in found}
        return {
            number: found[source] for number, (source, state) in pairs.items() if source in found and state in found
        }

    def leader_epoch(self, partition: int) -> int:
        return patches.leader_epoch(self._probe, self._input(partition))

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
                _close(consumer)

    @client_faults()
    def follow_state(self, positions: Mapping[int, int]) -> list[tuple[int, StateMessage]]:
        """What has been fetched of these state partitions' committed messages, from these offsets. It never waits."""
        polled = self._handovers.poll(positions).items()
        return [(number, (each.offset, each.key, each.value)) for number, messages in polled for each in messages]

    def _committed(self, place: Any) -> Committed | None:
        try:
            found = self._consumer.committed(place, metadata=True, timeout_ms=_ASK_MS)
        except kafka_errors.KafkaTimeoutError:
            raise kafka_errors.KafkaTimeoutError(
                f"no committed offset was given for partition {place.partition}: the group's coordinator is away, or "
                "an open transaction holds the offset. If this lasts, see 'A hanging transaction' in docs/delivery.md."
            ) from None
        return Committed(found.offset, found.metadata or "") if found else None

    def _place(self, partition: int, source: int) -> Any:
        return TopicPartition(source_topic(self._settings, source), partition)

    def _input(self, partition: int) -> Any:
        return TopicPartition(self._settings.input_topic, partition)

    def _state(self, partition: int) -> Any:
        return TopicPartition(self._settings.state_topic, partition)


def _by_number(polled: dict[Any, list[Any]]) -> dict[int, list[Any]]:
    return {place.partition: messages for place, messages in polled.items() if messages}


def payload_bytes(polled: dict[int, list[Any]]) -> int:
    return sum([len(message.value or b"") for messages in polled.values() for message in messages])


def _next_limit(limit: int, polled: dict[int, list[Any]]) -> int:
    """How many messages to take next. Fetches are limited before decompression, so this has to follow their sizes."""
    size = payload_bytes(polled)
    return max(1, min(2 * limit, _POLL_BYTES * sum(map(len, polled.values())) // max(size, 1))) if polled else limit


def _close(consumer: Any) -> None:
    with suppress(Exception):
        consumer.close(autocommit=False, timeout_ms=_CLOSE_MS)
