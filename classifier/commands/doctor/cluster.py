"""Facts about a cluster, learned with requests that change nothing.

No coordinator is looked up, since on a new cluster that creates Kafka's internal topics. Each broker is asked.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from kafka import errors
from kafka.admin import ACLOperation, ConfigResource, ConfigResourceType
from kafka.protocol.admin import DescribeGroupsRequest, DescribeTransactionsRequest

from classifier.kafka.patches import known_brokers, send_to_broker

Operations = frozenset[str]
"""What the principal may do, such as READ."""


@dataclass(frozen=True, slots=True)
class BrokerNode:
    id: int
    address: str
    reachable: bool


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    visible: bool = True
    """False when the principal may not even learn whether it exists."""
    partitions: int = 0
    """0 when it does not exist."""
    leaderless: tuple[int, ...] = ()
    """The partitions that have no leader."""
    replicas: int = 0
    operations: Operations | None = None
    """None when the broker does not say."""
    configs: Mapping[str, str] = field(default_factory=dict)
    """Empty when they may not be read."""


@dataclass(frozen=True, slots=True)
class ConsumerGroup:
    visible: bool = True
    operations: Operations | None = None
    members: int | None = None


class Cluster:
    def __init__(self, admin: Any) -> None:
        self._admin = admin
        # From the first connection's metadata: a request of our own would already go to an advertised address.
        self.nodes = [
            BrokerNode(broker.node_id, f"{broker.host}:{broker.port}", self._answers(broker.node_id))
            for broker in sorted(known_brokers(admin), key=lambda broker: broker.node_id)
        ]

    def topic(self, name: str) -> Topic:
        [found] = self._admin.describe_topics([name])
        if found["error_code"] == errors.TopicAuthorizationFailedError.errno:
            return Topic(name, visible=False)
        partitions, operations = found["partitions"], found.get("authorized_operations")
        return Topic(
            name,
            partitions=len(partitions),
            leaderless=tuple(sorted(each["partition_index"] for each in partitions if each["leader_id"] < 0)),
            replicas=min((len(partition["replica_nodes"]) for partition in partitions), default=0),
            operations=frozenset(operations) if operations else None,
            configs=self._configs(ConfigResourceType.TOPIC, name) if partitions else {},
        )

    def broker_configs(self) -> Mapping[str, str]:
        return self._configs(ConfigResourceType.BROKER, str(next(node.id for node in self.nodes if node.reachable)))

    def why_not_creatable(self, name: str, partitions: int, configs: Mapping[str, str]) -> str | None:
        """The broker's answer to a dry run."""
        wanted = {name: {"num_partitions": partitions, "configs": dict(configs)}}
        [answer] = self._admin.create_topics(wanted, validate_only=True, raise_errors=False)["topics"]
        error = errors.for_code(answer["error_code"])
        if error is errors.NoError:
            return None
        if issubclass(error, errors.AuthorizationError):
            return "the Create permission is missing"
        return str(answer.get("error_message") or error.__name__)

    def group(self, name: str) -> ConsumerGroup:
        # From version 6 on, a group that does not exist yet is an error, which lists no permissions.
        request = DescribeGroupsRequest(groups=[name], include_authorized_operations=True, max_version=5)
        for response in self._ask_each(request):
            [found] = response.groups
            if found.error_code == errors.GroupAuthorizationFailedError.errno:
                return ConsumerGroup(visible=False)
            if not found.error_code:
                operations = frozenset(ACLOperation(code).name for code in found.authorized_operations or ())
                return ConsumerGroup(operations=operations or None, members=len(found.members))
        return ConsumerGroup()

    def transactional_id_visible(self, name: str) -> bool | None:
        """None when the brokers cannot be asked."""
        for response in self._ask_each(DescribeTransactionsRequest(transactional_ids=[name])):
            [found] = response.transaction_states
            return bool(found.error_code != errors.TransactionalIdAuthorizationFailedError.errno)
        return None

    def _answers(self, node: int) -> bool:
        try:
            self._admin.get_broker_version_data(node)
        except errors.KafkaError:
            return False
        return True

    def _configs(self, kind: Any, name: str) -> Mapping[str, str]:
        described = self._admin.describe_configs([ConfigResource(kind, name)], config_filter="all")
        entries = described.get(kind.name.lower(), {}).get(name, {})
        return {key: entry["value"] for key, entry in entries.items() if entry["value"] is not None}

    def _ask_each(self, request: Any) -> Iterator[Any]:
        for node in self.nodes:
            if node.reachable:
                with suppress(errors.IncompatibleBrokerVersion):
                    yield send_to_broker(self._admin, request, node.id)
