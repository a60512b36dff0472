"""Facts about a cluster, learned with requests that change nothing.

No coordinator is looked up, since on a new cluster that creates Kafka's internal topics. Each broker is asked.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kafka import errors
from kafka.admin import ACLOperation
from kafka.protocol.admin import DescribeGroupsRequest, DescribeTransactionsRequest

from classifier.kafka.patches import known_brokers, send_to_broker
from classifier.kafka.topics import Topic, describe_topic, read_configs


@dataclass(frozen=True, slots=True)
class BrokerNode:
    id: int
    address: str
    reachable: bool


@dataclass(frozen=True, slots=True)
class ConsumerGroup:
    visible: bool = True
    operations: frozenset[str] | None = None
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
        return describe_topic(self._admin, name)

    def broker_configs(self) -> Mapping[str, str]:
        return read_configs(self._admin, "broker", str(self.nodes[0].id))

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

    def _ask_each(self, request: Any) -> Iterator[Any]:
        for node in self.nodes:
            with suppress(errors.IncompatibleBrokerVersion):
                yield send_to_broker(self._admin, request, node.id)
