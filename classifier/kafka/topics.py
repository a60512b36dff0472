"""Checking the topics, and creating those that are ours."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog
from kafka import errors as kafka_errors
from kafka.admin import ConfigResource

from classifier.config.settings.kafka import KafkaSettings
from classifier.model.errors import UsageError

STATE_TOPIC_CONFIG = {
    "cleanup.policy": "compact",
    # A new owner reads the whole partition, so deleted entries must not linger.
    "segment.ms": str(10 * 60 * 1000),
    "delete.retention.ms": str(10 * 60 * 1000),
    "min.cleanable.dirty.ratio": "0.2",
}

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Topics:
    input_partitions: int
    size_limits: dict[str, int]
    """`max.message.bytes` of the topics that we write, where we may read it."""


def transactional_id(settings: KafkaSettings, partition: int) -> str:
    """A worker writes under the id of its lowest partition, so a successor knows which ids to fence."""
    return f"{settings.group_id}-{partition}"


def ensure_topics(admin: Any, settings: KafkaSettings) -> Topics:
    """Raises UsageError, which says what to ask the broker's owners for."""
    partitions = partition_count(admin, settings.input_topic)
    if partitions is None:
        raise UsageError(
            f"the input topic {settings.input_topic!r} does not exist at {settings.bootstrap_servers}. "
            "Create it, or set kafka.input_topic (CLASSIFIER_KAFKA__INPUT_TOPIC) to the topic that holds the traces."
        )
    ensure_topic(admin, settings.output_topic, partitions, {})
    ensure_topic(admin, settings.dead_letter_topic, 1, {})
    if (found := ensure_topic(admin, settings.state_topic, partitions, STATE_TOPIC_CONFIG)) < partitions:
        try:
            admin.create_partitions({settings.state_topic: partitions})
        except kafka_errors.BrokerResponseError as error:
            if not isinstance(error, kafka_errors.InvalidPartitionsError):  # Another worker was quicker.
                raise UsageError(
                    f"the state topic {settings.state_topic!r} has {found} partition(s) and cannot be widened "
                    f"({type(error).__name__}). Ask for {partitions}, as many as the input topic has."
                ) from None

    configs = topic_configs(admin, [settings.output_topic, settings.dead_letter_topic, settings.state_topic])
    if configs.get(settings.state_topic, {}).get("cleanup.policy", "compact") != "compact":
        log.warning(
            "the state topic may lose entries, which would repeat records: set its cleanup.policy to compact",
            topic=settings.state_topic,
        )
    limits = {
        topic: int(config["max.message.bytes"]) for topic, config in configs.items() if "max.message.bytes" in config
    }
    return Topics(partitions, limits)


def partition_count(admin: Any, topic: str) -> int | None:
    """None when the topic does not exist."""
    (described,) = admin.describe_topics([topic])
    error = kafka_errors.for_code(described["error_code"])
    if error is kafka_errors.UnknownTopicOrPartitionError:
        return None
    if error is kafka_errors.TopicAuthorizationFailedError:
        raise UsageError(f"this user may not describe the topic {topic!r}. Ask for the ACLs in docs/kafka.md.")
    if error is not kafka_errors.NoError:
        raise error(topic)
    return len(described["partitions"])


def ensure_topic(admin: Any, topic: str, partitions: int, config: dict[str, str]) -> int:
    """The number of partitions that the topic has."""
    if found := partition_count(admin, topic):
        return found
    try:
        admin.create_topics({topic: {"num_partitions": partitions, "configs": config}})
        log.info("topic created", topic=topic, partitions=partitions)
    except kafka_errors.TopicAlreadyExistsError:
        pass
    except kafka_errors.BrokerResponseError as error:
        wanted = f"{partitions} partition(s)" + (" and cleanup.policy=compact" if config else "")
        raise UsageError(
            f"the topic {topic!r} does not exist and cannot be created ({type(error).__name__}). "
            f"Ask for it, with {wanted}."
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
