"""What a check says, and the checks of a cluster."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from kafka import errors
from kafka.admin import ACLOperation
from kafka.protocol.admin import DescribeGroupsRequest, DescribeTransactionsRequest

from classifier.config.settings import Settings
from classifier.kafka.patches import known_brokers, send_to_broker
from classifier.kafka.topics import MIN_DELETE_RETENTION_MS, Topic, describe_topic, read_configs, transactional_id
from classifier.model.prose import plural

REPARTITION_LACKING = "so input that is not keyed by trace id would wait"
_INTERNAL_TOPICS = {
    "__consumer_offsets": "offsets.topic.replication.factor",
    "__transaction_state": "transaction.state.log.replication.factor",
}


@dataclass(frozen=True, slots=True)
class CheckResult:
    level: Literal["ok", "note", "warn", "fail"]
    """`note` is for what could not be checked, or needs no action. Only `fail` sets the exit code."""
    subject: str
    text: str
    remedy: str | None = None


@dataclass(frozen=True, slots=True)
class CheckGroup:
    title: str
    detail: str = ""


class Cluster:
    """Changes nothing. Looking up a coordinator would create Kafka's own topics, so each broker is asked."""

    def __init__(self, admin: Any) -> None:
        self._admin = admin
        # From the first connection's metadata: a request of our own would already go to an advertised address.
        self.nodes = {broker.node_id: f"{broker.host}:{broker.port}" for broker in known_brokers(admin)}
        self.silent = [address for node, address in sorted(self.nodes.items()) if not self._answers(node)]

    def topic(self, name: str) -> Topic:
        return describe_topic(self._admin, name)

    def broker_configs(self) -> Mapping[str, str]:
        return read_configs(self._admin, "broker", str(min(self.nodes)))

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

    def check_group(self, name: str) -> CheckResult:
        # From version 6 on, a group that does not exist yet is an error, which lists no permissions.
        request = DescribeGroupsRequest(groups=[name], include_authorized_operations=True, max_version=5)
        for response in self._ask_each(request):
            [found] = response.groups
            granted = {ACLOperation(code).name for code in found.authorized_operations or () if not found.error_code}
            if "READ" in granted:
                text = f"{name} has {plural(len(found.members), 'member')}; this user may join"
                return CheckResult("ok", "group", text)
            if granted or found.error_code == errors.GroupAuthorizationFailedError.errno:
                remedy = f"Ask for Read on the group {name}."
                return CheckResult("fail", "group", f"this user may not join {name}", remedy)
        return CheckResult("note", "group", f"{name} is visible; the broker does not say whether this user may join it")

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
                yield send_to_broker(self._admin, request, node)


def check_brokers(cluster: Cluster, address: str) -> Iterator[CheckResult]:
    if cluster.silent:
        yield CheckResult(
            "fail",
            "broker",
            f"{address} answers, but sends clients on to {', '.join(cluster.silent)}, which does not",
            "Set the broker's advertised.listeners to an address that can be reached from here.",
        )
        return
    yield CheckResult("ok", "broker", f"{plural(len(cluster.nodes), 'broker')} reached through {address}")
    configs = cluster.broker_configs()
    for name, setting in _INTERNAL_TOPICS.items():
        wanted = int(configs.get(setting, 0))
        if wanted > len(cluster.nodes) and (topic := cluster.topic(name)).visible and not topic.partitions:
            yield CheckResult(
                "fail",
                "broker",
                f"Kafka cannot create {name}, because {setting} is {wanted}: the worker would wait for ever",
                f"Set {setting}={len(cluster.nodes)} on the broker"
                + (", and transaction.state.log.min.isr=1." if "transaction" in name else "."),
            )


def check_input(topic: Topic, settings: Settings) -> Iterator[CheckResult]:
    subject = "input topic"
    if topic.visible and not topic.partitions:
        remedy = "Create it, or set kafka.input_topic (CLASSIFIER_KAFKA__INPUT_TOPIC) to the topic that has the traces."
        yield CheckResult("fail", subject, f"{topic.name} does not exist", remedy)
        return
    problems = list(_access(subject, topic, ("Read",)))
    policy = topic.configs.get("cleanup.policy", "delete")
    if "compact" in policy:
        text = f"{topic.name} is compacted, which keeps only the last message of each trace"
        problems.append(CheckResult("fail", subject, text, "Set its cleanup.policy to delete."))
    retention, needed = int(topic.configs.get("retention.ms", -1)) / 1000, settings.assembly.max_age_seconds
    if 0 <= retention < needed:
        text = f"{topic.name} keeps messages for {retention:,.0f} s, and a restart may read {needed:,.0f} s back"
        problems.append(
            CheckResult("warn", subject, text, "Raise its retention.ms, or lower assembly.max_age_seconds.")
        )
    yield from problems or [_no_problem(subject, topic, "read")]


def check_our_topics(cluster: Cluster, source: Topic, settings: Settings) -> Iterator[CheckResult]:
    kafka, partitions = settings.kafka, source.partitions or 1
    yield from _our_topic(cluster, source, "output topic", kafka.output_topic, partitions)
    yield from _our_topic(cluster, source, "dead letters", kafka.dead_letter_topic, 1)
    yield from _our_topic(cluster, source, "state topic", kafka.state_topic, partitions, policy="compact")
    # The worker starts without these two.
    for subject, name, policy, effect in (
        ("feedback topic", kafka.effective_feedback_topic, None, "so feedback may be counted and not written"),
        ("repartition topic", kafka.repartition_topic, "delete", REPARTITION_LACKING),
    ):
        for each in _our_topic(cluster, source, subject, name, partitions, policy=policy):
            yield replace(each, level="warn", text=f"{each.text}, {effect}") if each.level == "fail" else each


def _our_topic(
    cluster: Cluster, source: Topic, subject: str, name: str, partitions: int, *, policy: str | None = None
) -> list[CheckResult]:
    """A topic with a cleanup `policy` is one that the worker reads too."""
    topic = cluster.topic(name)
    problems = list(_access(subject, topic, ("Read", "Write") if policy else ("Write",)))
    if topic.visible and not topic.partitions:
        if why := cluster.why_not_creatable(name, partitions, {"cleanup.policy": policy} if policy else {}):
            shape = plural(partitions, "partition") + (f" and cleanup.policy={policy}" if policy else "")
            text = f"{name} does not exist and cannot be created: {why}"
            problems.append(CheckResult("fail", subject, text, f"Ask for the topic {name}, with {shape}."))
        return problems or [CheckResult("ok", subject, f"{name} does not exist yet; the worker will create it")]
    if topic.visible:
        problems += _replication(subject, topic, source)
        problems += _state(subject, topic, partitions) if policy == "compact" else _keeps_every_message(subject, topic)
    return problems or [_no_problem(subject, topic, "read and write" if policy else "write")]


def check_identity(cluster: Cluster, source: Topic, settings: Settings) -> Iterator[CheckResult]:
    name = settings.kafka.group_id
    yield cluster.check_group(name)

    # One id is used for each partition, so the first and the last show up an ACL that is not a prefix.
    ids = [transactional_id(settings.kafka, number) for number in (0, max(0, source.partitions - 1))]
    visible = {each: cluster.transactional_id_visible(each) for each in ids}
    if refused := [each for each, answer in visible.items() if answer is False]:
        remedy = f"Ask for Write on transactional ids with the prefix {name}."
        yield CheckResult("fail", "transactions", f"this user may not use the transactional id {refused[0]}", remedy)
    elif None in visible.values():
        yield CheckResult("note", "transactions", "not checked: this broker cannot describe transactional ids")
    else:
        yield CheckResult("ok", "transactions", f"ids {name}-N are visible (Write itself shows only by writing)")


def _access(subject: str, topic: Topic, needed: tuple[str, ...]) -> Iterator[CheckResult]:
    if lacking := topic.lacks(needed):
        names = " and ".join(lacking)
        text = f"this user may not {' or '.join(lacking).lower() if topic.visible else 'see'} {topic.name}"
        yield CheckResult("fail", subject, text, f"Ask for {names} on the topic {topic.name}.")
    if topic.leaderless:
        text = f"{topic.name} has no leader for partition {', '.join(map(str, topic.leaderless))}"
        yield CheckResult("fail", subject, text, "Bring back the brokers that hold them.")


def _replication(subject: str, topic: Topic, source: Topic) -> Iterator[CheckResult]:
    if topic.replicas < source.replicas:
        text = f"{topic.name} has {plural(topic.replicas, 'replica')} and the input topic has {source.replicas}"
        yield CheckResult("warn", subject, f"{text}, so losing a broker may stop the worker", "Add replicas.")
    # Kafka 4 caps the minimum at the number of replicas; earlier brokers refuse every write.
    if (least := int(topic.configs.get("min.insync.replicas", 0))) > topic.replicas:
        text = f"{topic.name} has {plural(topic.replicas, 'replica')} but min.insync.replicas={least}"
        yield CheckResult("warn", subject, f"{text}, so writes may be refused", "Add replicas, or lower the minimum.")


def _state(subject: str, topic: Topic, partitions: int) -> Iterator[CheckResult]:
    if topic.partitions < partitions:
        text = f"{topic.name} has {plural(topic.partitions, 'partition')} and the input topic has {partitions}"
        if topic.operations is not None and "ALTER" in topic.operations:
            yield CheckResult("warn", subject, f"{text}; the worker will add the rest")
        else:
            yield CheckResult("fail", subject, text, f"Ask for {topic.name} to be given {partitions} partitions.")
    policy = topic.configs.get("cleanup.policy")
    if policy is None:
        text = f"the cleanup.policy of {topic.name} may not be read by this user"
        yield CheckResult("note", subject, text, "Make sure that it is compact.")
    elif policy != "compact":
        text = f"{topic.name} has cleanup.policy={policy}, so entries expire and records would be repeated"
        yield CheckResult("fail", subject, text, "Set its cleanup.policy to compact.")
    if (kept := int(topic.configs.get("delete.retention.ms", MIN_DELETE_RETENTION_MS))) < MIN_DELETE_RETENTION_MS:
        text = f"{topic.name} has delete.retention.ms={kept}, so a replica that is away longer brings old entries back"
        yield CheckResult("warn", subject, text, f"Raise its delete.retention.ms to {MIN_DELETE_RETENTION_MS} or more.")


def _keeps_every_message(subject: str, topic: Topic) -> Iterator[CheckResult]:
    if "compact" in topic.configs.get("cleanup.policy", ""):
        text = f"{topic.name} is compacted, which keeps only the last message for each trace id"
        yield CheckResult("warn", subject, text, "Set its cleanup.policy to delete.")


def _no_problem(subject: str, topic: Topic, use: str) -> CheckResult:
    shape = f"{topic.name} has {plural(topic.partitions, 'partition')}"
    if topic.operations is None:
        return CheckResult("note", subject, f"{shape}; the broker does not say whether this user may {use} it")
    return CheckResult("ok", subject, f"{shape}; this user may {use} it")
