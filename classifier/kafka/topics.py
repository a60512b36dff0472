"""Describing and checking the topics, and creating those that are ours."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import structlog
from kafka import TopicPartition
from kafka import errors as kafka_errors
from kafka.admin import ConfigResource, OffsetSpec

from classifier.config.settings import KafkaSettings
from classifier.kafka.clients import broker_reason
from classifier.model.errors import UsageError

_DAY_MS = 24 * 60 * 60 * 1000
MIN_DELETE_RETENTION_MS = _DAY_MS
"""Kafka's default. A replica that is away for longer than `delete.retention.ms` misses deletions and the markers that
end transactions, and may then serve aborted state as if it were committed."""
_OLD_DELETE_RETENTION_MS = 10 * 60 * 1000
"""What release 0.1.0 set, and told operators to set."""
STATE_TOPIC_CONFIG = {
    "cleanup.policy": "compact",
    "delete.retention.ms": str(7 * _DAY_MS),
    "segment.ms": str(10 * 60 * 1000),
    "min.cleanable.dirty.ratio": "0.2",
}
REPARTITION_TOPIC_CONFIG = {"cleanup.policy": "delete", "retention.ms": str(_DAY_MS), "segment.ms": str(_DAY_MS // 24)}
_SAFE_REPLICAS = 3

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    visible: bool = True
    """False when this user may not even learn whether it exists."""
    id: str = ""
    partitions: int = 0
    """0 when it does not exist."""
    leaderless: tuple[int, ...] = ()
    replicas: int = 0
    operations: frozenset[str] | None = None
    """What this user may do, such as READ. None when the broker does not say."""
    configs: Mapping[str, str] = field(default_factory=dict)

    def lacks(self, operations: Sequence[str]) -> list[str]:
        granted = self.operations if self.visible else frozenset()
        return [each for each in operations if granted is not None and each.upper() not in granted]


@dataclass(frozen=True, slots=True)
class Topics:
    input_partitions: int
    size_limits: dict[str, int]
    """`max.message.bytes` of the topics that we write, where we may read it."""
    feedback_topic: str | None = None
    """None when it cannot be written."""
    homes: int = 1
    """How many partitions of the repartition topic are used."""
    repartition_problem: str | None = None
    """Why that topic cannot be used. Keyed input does without it."""
    ids: dict[str, str] = field(default_factory=dict)
    """Of the topics that the worker reads, by name. A broker before Kafka 2.8 gives empty ones."""


def transactional_id(settings: KafkaSettings, partition: int, *, spare: bool = False) -> str:
    """A worker writes under the id of its lowest partition, so a successor knows which ids to fence.

    An id cannot be used while its last transaction waits for a partition that has no leader. Then the spare one is.
    """
    return f"{settings.group_id}-{partition}{'-spare' if spare else ''}"


def ensure_topics(admin: Any, settings: KafkaSettings) -> Topics:
    """Raises UsageError, which says what to ask the broker's owners for."""
    source = _require(describe_topic(admin, settings.input_topic))
    if not (partitions := source.partitions):
        raise UsageError(
            f"the input topic {settings.input_topic!r} does not exist at {settings.bootstrap_servers}. "
            "Create it, or set kafka.input_topic (CLASSIFIER_KAFKA__INPUT_TOPIC) to the topic that holds the traces."
        )
    # Many clusters default to one replica, and then our topics would fail where the input does not.
    replicas = source.replicas if source.replicas >= _SAFE_REPLICAS else -1
    output = ensure_topic(admin, settings.output_topic, partitions, {}, replicas)
    dead_letters = ensure_topic(admin, settings.dead_letter_topic, 1, {}, replicas)
    state = ensure_topic(admin, settings.state_topic, partitions, STATE_TOPIC_CONFIG, replicas)
    _check_state_topic(admin, state, partitions)

    # An upgraded deployment may have no rights to these two, and must go on without them.
    feedback, pieces, homes, problem = None, None, 1, None
    limit = source.configs.get("max.message.bytes", "0")
    config = REPARTITION_TOPIC_CONFIG | ({"max.message.bytes": limit} if int(limit) > 1 << 20 else {})
    taken = {source.name, output.name, dead_letters.name}
    try:
        name = _unused(settings.effective_feedback_topic, taken, "Set kafka.feedback_topic.")
        feedback = ensure_topic(admin, name, partitions, {}, replicas, needs=("Write",))
    except UsageError as error:
        warning = f"feedback is counted, but its records are not written: {error} Then restart the worker."
        _warn_once(warning, settings.effective_feedback_topic)
    try:
        name = _unused(settings.repartition_topic, {*taken, settings.feedback_topic}, "Choose another kafka.group_id.")
        pieces = ensure_topic(admin, name, partitions, config, replicas, needs=("Read", "Write"))
        homes = _widen_if_empty(admin, pieces, partitions)
    except UsageError as error:
        problem = f"input that is not keyed by trace id needs a repartition topic, and waits for one: {error}"
        _warn_once(problem, settings.repartition_topic)
    written = filter(None, (output, dead_letters, state, feedback, pieces))
    limits = {each.name: int(limit) for each in written if (limit := each.configs.get("max.message.bytes", ""))}
    ids = {each.name: each.id for each in (source, state, pieces) if each}
    return Topics(partitions, limits, feedback.name if feedback else None, homes, problem, ids)


def _unused(name: str, taken: Container[str | None], remedy: str) -> str:
    if name in taken:
        raise UsageError(f"the topic {name!r} has another use. {remedy}")
    return name


def _widen_if_empty(admin: Any, topic: Topic, partitions: int) -> int:
    """How many of the repartition topic's partitions to use. Adding some gives traces other homes."""
    if topic.partitions < partitions:
        places = [TopicPartition(topic.name, number) for number in range(topic.partitions)]
        with suppress(kafka_errors.KafkaError):
            first, last = (
                {place: at.offset for place, at in admin.list_partition_offsets(dict.fromkeys(places, spec)).items()}
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
            if first == last:
                _widen(admin, topic, partitions)
                return partitions
        _warn_once(
            f"the repartition topic has {topic.partitions} partition(s) and the input has {partitions}, so only that "
            "many workers classify unkeyed input: add partitions to it at a quiet time, and restart the workers",
            topic.name,
        )
    return min(topic.partitions, partitions)


def _widen(admin: Any, topic: Topic, partitions: int) -> None:
    if topic.partitions < partitions:
        with suppress(kafka_errors.InvalidPartitionsError):  # Another worker was quicker.
            admin.create_partitions({topic.name: partitions})


def _require(topic: Topic, operations: Sequence[str] = ()) -> Topic:
    """Raises UsageError, naming the ACLs that this user lacks."""
    if lacking := topic.lacks(operations):
        raise UsageError(
            f"this user may not {' or '.join(lacking).lower()} the topic {topic.name!r}. "
            f"Ask for an ACL with {' and '.join(lacking)} on it."
        )
    if not topic.visible:
        raise UsageError(
            f"this user may not describe the topic {topic.name!r}. Ask for the ACLs in docs/operations.md."
        )
    return topic


def _check_state_topic(admin: Any, topic: Topic, partitions: int) -> None:
    """Widen it, and raise the retention that we once set ourselves. What an operator chose is only warned of."""
    try:
        _widen(admin, topic, partitions)
    except kafka_errors.BrokerResponseError as error:
        raise UsageError(
            f"the state topic {topic.name!r} has {topic.partitions} partition(s) and cannot be widened "
            f"({broker_reason(error)}). Ask for {partitions}, as many as the input topic has."
        ) from None
    name = topic.name
    if topic.configs.get("cleanup.policy", "compact") != "compact":
        _warn_once(
            "the state topic may lose entries, which would repeat records: set its cleanup.policy to compact", name
        )
    retention = int(topic.configs.get("delete.retention.ms", MIN_DELETE_RETENTION_MS))
    wanted = {"delete.retention.ms": STATE_TOPIC_CONFIG["delete.retention.ms"]}
    if retention == _OLD_DELETE_RETENTION_MS:
        with suppress(kafka_errors.KafkaError):
            resources = [ConfigResource("topic", name, wanted)]
            if admin.alter_configs(resources, raise_on_unknown=False, incremental=True)["topic"][name] == "OK":
                log.info("the state topic's delete.retention.ms was raised to a week", topic=name)
                return
    if retention < MIN_DELETE_RETENTION_MS:
        _warn_once(
            f"the state topic's delete.retention.ms is {retention}, so a broker that is away for longer may come back "
            f"with wrong state: set it to {wanted['delete.retention.ms']}",
            name,
        )


@cache
def _warn_once(message: str, topic: str) -> None:
    log.warning(message, topic=topic)


def ensure_topic(
    admin: Any, name: str, partitions: int, config: dict[str, str], replicas: int = -1, needs: Sequence[str] = ()
) -> Topic:
    """Create the topic if it is missing. `replicas` of -1 is the broker's default. `needs` are operations of an ACL.

    Of `config`, only the cleanup policy is needed. Managed services refuse some settings: those that the broker names
    are left out, or else one after another, from the last.
    """
    if (topic := _require(describe_topic(admin, name), needs)).partitions:
        return topic
    try:
        admin.create_topics({name: {"num_partitions": partitions, "replication_factor": replicas, "configs": config}})
        log.info("topic created", topic=name, partitions=partitions)
    except kafka_errors.TopicAlreadyExistsError:
        pass
    except kafka_errors.BrokerResponseError as error:
        if isinstance(error, kafka_errors.RetriableError):
            raise
        reason, optional = broker_reason(error), [each for each in config if each != "cleanup.policy"]
        is_forbidden = isinstance(error, kafka_errors.AuthorizationError)
        if optional and not is_forbidden:
            refused = [each for each in optional if each in reason] or optional[-1:]
            rest = {each: value for each, value in config.items() if each not in refused}
            topic = ensure_topic(admin, name, partitions, rest, replicas, needs)
            log.warning("the topic was created without optional settings", topic=name, settings=refused, cause=reason)
            return topic
        wanted = f"{partitions} partition(s)" + (f" and cleanup.policy={config['cleanup.policy']}" if config else "")
        raise UsageError(
            f"the topic {name!r} does not exist and cannot be created ({reason}). "
            f"Ask for it, with {wanted}{', or for an ACL with Create on it' if is_forbidden else ''}."
        ) from None
    admin.wait_for_topics([name])
    if not (topic := describe_topic(admin, name)).partitions:  # This broker has not heard of it yet.
        raise kafka_errors.UnknownTopicOrPartitionError(name)
    return _require(topic, needs)


def describe_topic(admin: Any, name: str) -> Topic:
    (found,) = admin.describe_topics([name])
    error, partitions = kafka_errors.for_code(found["error_code"]), found["partitions"]
    if error is kafka_errors.TopicAuthorizationFailedError:
        return Topic(name, visible=False)
    if error not in (kafka_errors.NoError, kafka_errors.UnknownTopicOrPartitionError, kafka_errors.InvalidTopicError):
        raise error(name)
    return Topic(
        name,
        id=str(found.get("topic_id") or ""),
        partitions=len(partitions),
        leaderless=tuple(sorted(each["partition_index"] for each in partitions if each["leader_id"] < 0)),
        replicas=min((len(each["replica_nodes"]) for each in partitions), default=0),
        operations=frozenset(found.get("authorized_operations") or ()) or None,
        configs=read_configs(admin, "topic", name) if partitions else {},
    )


def read_configs(admin: Any, kind: Literal["topic", "broker"], name: str) -> dict[str, str]:
    """Empty where they cannot be read, as when this user may not."""
    with suppress(kafka_errors.BrokerResponseError):
        described = admin.describe_configs([ConfigResource(kind, name)], config_filter="all")
        entries = described.get(kind, {}).get(name, {})
        return {key: entry["value"] for key, entry in entries.items() if entry["value"] is not None}
    return {}
