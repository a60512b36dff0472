"""Checking the topics, and creating those that are ours."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import structlog
from kafka import TopicPartition
from kafka import errors as kafka_errors
from kafka.admin import ConfigResource, OffsetSpec

from classifier.config.settings import KafkaSettings
from classifier.kafka.errors import broker_reason
from classifier.model.errors import UsageError

_DAY_MS = 24 * 60 * 60 * 1000
MIN_DELETE_RETENTION_MS = _DAY_MS
"""Kafka's default. A replica that is away for longer than `delete.retention.ms` misses deletions and the markers that
end transactions, and may then serve aborted state as if it were committed."""
_OLD_DELETE_RETENTION_MS = 10 * 60 * 1000
"""What release 0.1.0 set, and told operators to set."""
STATE_TOPIC_CONFIG = {
    "cleanup.policy": "compact",
    "segment.ms": str(10 * 60 * 1000),
    "delete.retention.ms": str(7 * _DAY_MS),
    "min.cleanable.dirty.ratio": "0.2",
}
REPARTITION_TOPIC_CONFIG = {"cleanup.policy": "delete", "retention.ms": str(_DAY_MS), "segment.ms": str(_DAY_MS // 24)}
_SAFE_REPLICAS = 3

log = structlog.get_logger()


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
    partitions = partition_count(admin, settings.input_topic)
    if partitions is None:
        raise UsageError(
            f"the input topic {settings.input_topic!r} does not exist at {settings.bootstrap_servers}. "
            "Create it, or set kafka.input_topic (CLASSIFIER_KAFKA__INPUT_TOPIC) to the topic that holds the traces."
        )
    # Many clusters default to one replica, and then our topics would fail where the input does not.
    replicas = len(admin.describe_topics([settings.input_topic])[0]["partitions"][0]["replica_nodes"])
    replicas = replicas if replicas >= _SAFE_REPLICAS else -1
    ensure_topic(admin, settings.output_topic, partitions, {}, replicas)
    ensure_topic(admin, settings.dead_letter_topic, 1, {}, replicas)
    if (found := ensure_topic(admin, settings.state_topic, partitions, STATE_TOPIC_CONFIG, replicas)) < partitions:
        try:
            admin.create_partitions({settings.state_topic: partitions})
        except kafka_errors.BrokerResponseError as error:
            if not isinstance(error, kafka_errors.InvalidPartitionsError):  # Another worker was quicker.
                raise UsageError(
                    f"the state topic {settings.state_topic!r} has {found} partition(s) and cannot be widened "
                    f"({broker_reason(error)}). Ask for {partitions}, as many as the input topic has."
                ) from None

    feedback = _feedback_topic(admin, settings, partitions, replicas)
    read, homes, problem = [settings.input_topic, settings.state_topic], 1, None
    try:
        homes = _repartition_topic(admin, settings, partitions, replicas)
        read.append(settings.repartition_topic)
    except (UsageError, kafka_errors.InvalidTopicError) as error:
        problem = (
            f"input that is not keyed by trace id needs a repartition topic, and waits until there is one: {error}"
        )
        _warn_once(problem, settings.repartition_topic)
    configs = topic_configs(
        admin, [settings.output_topic, settings.dead_letter_topic, *read[1:], *filter(None, [feedback])]
    )
    _check_state_topic(admin, settings.state_topic, configs.get(settings.state_topic, {}))
    limits = {
        topic: int(config["max.message.bytes"]) for topic, config in configs.items() if "max.message.bytes" in config
    }
    ids = {each["name"]: str(each.get("topic_id") or "") for each in admin.describe_topics(read)}
    return Topics(partitions, limits, feedback, homes, problem, ids)


def _feedback_topic(admin: Any, settings: KafkaSettings, partitions: int, replicas: int) -> str | None:
    """A deployment that is upgraded may have no rights to this topic, and must go on without it."""
    topic = settings.effective_feedback_topic
    try:
        if topic in (settings.input_topic, settings.output_topic, settings.dead_letter_topic):
            raise UsageError(f"the topic {topic!r} has another use. Set kafka.feedback_topic.")
        ensure_topic(admin, topic, partitions, {}, replicas)
        _require(admin, topic, "Write")
    except (UsageError, kafka_errors.InvalidTopicError) as error:
        _warn_once(f"feedback is counted, but its records are not written: {error} Then restart the worker.", topic)
        return None
    return topic


def _repartition_topic(admin: Any, settings: KafkaSettings, partitions: int, replicas: int) -> int:
    """How many of its partitions to use. It is widened only while empty, since that gives traces other homes."""
    topic = settings.repartition_topic
    if topic in (settings.input_topic, settings.output_topic, settings.dead_letter_topic, settings.feedback_topic):
        raise UsageError(f"the topic {topic!r} has another use. Choose another kafka.group_id.")
    _require(admin, topic, "Read", "Write")
    limit = topic_configs(admin, [settings.input_topic]).get(settings.input_topic, {}).get("max.message.bytes")
    config = REPARTITION_TOPIC_CONFIG | ({"max.message.bytes": limit} if limit and int(limit) > 1 << 20 else {})
    found = ensure_topic(admin, topic, partitions, config, replicas)
    _require(admin, topic, "Read", "Write")
    if found < partitions:
        places = [TopicPartition(topic, number) for number in range(found)]
        with suppress(kafka_errors.KafkaError):
            first, last = (
                {place: at.offset for place, at in admin.list_partition_offsets(dict.fromkeys(places, spec)).items()}
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
            if first == last:
                with suppress(kafka_errors.InvalidPartitionsError):  # Another worker was quicker.
                    admin.create_partitions({topic: partitions})
                return partitions
        _warn_once(
            f"the repartition topic has {found} partition(s) and the input has {partitions}, so only that many workers "
            "classify unkeyed input: add partitions to it at a quiet time, and restart the workers",
            topic,
        )
    return min(found, partitions)


def _require(admin: Any, topic: str, *operations: str) -> None:
    """Raises UsageError, naming the ACLs that this user lacks. Those of a topic that does not exist are not told."""
    (described,) = admin.describe_topics([topic])
    is_hidden = described["error_code"] == kafka_errors.TopicAuthorizationFailedError.errno
    granted = described.get("authorized_operations")
    if lacking := [each for each in operations if is_hidden or (granted and each.upper() not in granted)]:
        raise UsageError(
            f"this user may not {' or '.join(lacking).lower()} the topic {topic!r}. "
            f"Ask for an ACL with {' and '.join(lacking)} on it."
        )


def _check_state_topic(admin: Any, topic: str, config: dict[str, str]) -> None:
    """Raise the retention that we once set ourselves. What an operator chose is only warned of."""
    if config.get("cleanup.policy", "compact") != "compact":
        _warn_once(
            "the state topic may lose entries, which would repeat records: set its cleanup.policy to compact", topic
        )
    retention = int(config.get("delete.retention.ms", MIN_DELETE_RETENTION_MS))
    wanted = {"delete.retention.ms": STATE_TOPIC_CONFIG["delete.retention.ms"]}
    if retention == _OLD_DELETE_RETENTION_MS:
        with suppress(kafka_errors.KafkaError):
            resources = [ConfigResource("topic", topic, wanted)]
            if admin.alter_configs(resources, raise_on_unknown=False, incremental=True)["topic"][topic] == "OK":
                log.info("the state topic's delete.retention.ms was raised to a week", topic=topic)
                return
    if retention < MIN_DELETE_RETENTION_MS:
        _warn_once(
            f"the state topic's delete.retention.ms is {retention}, so a broker that is away for longer may come back "
            f"with wrong state: set it to {wanted['delete.retention.ms']}",
            topic,
        )


@cache
def _warn_once(message: str, topic: str) -> None:
    log.warning(message, topic=topic)


def partition_count(admin: Any, topic: str) -> int | None:
    """None when the topic does not exist."""
    (described,) = admin.describe_topics([topic])
    error = kafka_errors.for_code(described["error_code"])
    if error is kafka_errors.UnknownTopicOrPartitionError:
        return None
    if error is kafka_errors.TopicAuthorizationFailedError:
        raise UsageError(f"this user may not describe the topic {topic!r}. Ask for the ACLs in docs/operations.md.")
    if error is not kafka_errors.NoError:
        raise error(topic)
    return len(described["partitions"])


def ensure_topic(admin: Any, topic: str, partitions: int, config: dict[str, str], replicas: int = -1) -> int:
    """The number of partitions that the topic has. `replicas` is for a new one; -1 is the broker's default.

    Of `config`, only the cleanup policy is needed. Managed services refuse some settings, and those are left out.
    """
    if found := partition_count(admin, topic):
        return found
    try:
        admin.create_topics({topic: {"num_partitions": partitions, "replication_factor": replicas, "configs": config}})
        log.info("topic created", topic=topic, partitions=partitions)
    except kafka_errors.TopicAlreadyExistsError:
        pass
    except kafka_errors.BrokerResponseError as error:
        if isinstance(error, kafka_errors.RetriableError):
            raise
        reason, optional = broker_reason(error), config.keys() - {"cleanup.policy"}
        is_forbidden = isinstance(error, kafka_errors.AuthorizationError)
        if optional and not is_forbidden:
            refused = {name for name in optional if name in reason} or optional
            log.warning(
                "the broker refused a new topic, so optional settings are left out",
                topic=topic,
                settings=sorted(refused),
                cause=reason,
            )
            rest = {name: value for name, value in config.items() if name not in refused}
            return ensure_topic(admin, topic, partitions, rest, replicas)
        wanted = f"{partitions} partition(s)" + (f" and cleanup.policy={config['cleanup.policy']}" if config else "")
        raise UsageError(
            f"the topic {topic!r} does not exist and cannot be created ({reason}). "
            f"Ask for it, with {wanted}{', or for an ACL with Create on it' if is_forbidden else ''}."
        ) from None
    admin.wait_for_topics([topic])
    return partition_count(admin, topic) or partitions


def topic_configs(admin: Any, topics: list[str]) -> dict[str, dict[str, str]]:
    """Each topic's configuration. Empty where it cannot be read, as when this user may not."""
    described = {}
    with suppress(kafka_errors.BrokerResponseError):
        described = admin.describe_configs([ConfigResource("topic", topic) for topic in topics], config_filter="all")
    return {
        topic: {name: setting["value"] for name, setting in config.items() if setting["value"] is not None}
        for topic, config in described.get("topic", {}).items()
    }
