"""The checks of a cluster, and what any check gives. The words are in findings.yaml."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from string import Formatter
from typing import Any, Literal

from kafka import errors
from kafka.admin import ACLOperation
from kafka.protocol.admin import DescribeGroupsRequest, DescribeTransactionsRequest

from classifier.config.settings import Settings
from classifier.config.yamlfile import read_yaml
from classifier.kafka.patches import known_brokers, send_to_broker
from classifier.kafka.topics import MIN_DELETE_RETENTION_MS, Topic, describe_topic, read_configs, transactional_id
from classifier.model.prose import plural

REPARTITION_LACKING = "so input that is not keyed by trace id would wait"
_INTERNAL_TOPICS = {
    "__consumer_offsets": ("offsets.topic.replication.factor", "no_offsets_topic"),
    "__transaction_state": ("transaction.state.log.replication.factor", "no_transactions_topic"),
}
_FINDINGS = read_yaml(Path(__file__).with_name("findings.yaml")).data


@dataclass(frozen=True, slots=True)
class CheckResult:
    level: Literal["ok", "note", "warn", "fail"]
    """`note` is for what could not be checked, or needs no action. Only `fail` sets the exit code."""
    subject: str
    text: str
    remedy: str | None = None


_Say = Callable[..., CheckResult]
"""`finding`, with the subject and the topic given."""


@dataclass(frozen=True, slots=True)
class CheckGroup:
    title: str
    detail: str = ""


class _Formatter(Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        return plural(value, spec.removeprefix("plural ")) if spec.startswith("plural ") else format(value, spec)


def finding(key: str, /, **values: object) -> CheckResult:
    """An entry of findings.yaml, with these values in its texts."""
    entry = {"subject": "{subject}"} | _FINDINGS[key]
    filled: dict[str, Any] = {field: _Formatter().format(text, **values) for field, text in entry.items()}
    return CheckResult(**filled)


class Cluster:
    """Read-only questions to a cluster. Each broker is asked, since finding a coordinator would create topics."""

    def __init__(self, admin: Any) -> None:
        self._admin = admin
        # From the first connection's metadata: a request of our own would already go to an advertised address.
        self.nodes = {broker.node_id: f"{broker.host}:{broker.port}" for broker in known_brokers(admin)}
        self.silent = [address for node, address in sorted(self.nodes.items()) if not self._answers(node)]

    def topic(self, name: str) -> Topic:
        return describe_topic(self._admin, name)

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

    def check_brokers(self, address: str) -> Iterator[CheckResult]:
        if self.silent:
            yield finding("wrongly_advertised", address=address, silent=", ".join(self.silent))
            return
        brokers = len(self.nodes)
        yield finding("brokers_reached", brokers=brokers, address=address)
        configs = read_configs(self._admin, "broker", str(min(self.nodes)))
        for name, (setting, key) in _INTERNAL_TOPICS.items():
            wanted = int(configs.get(setting, 0))
            if wanted > brokers and (topic := self.topic(name)).visible and not topic.partitions:
                yield finding(key, name=name, setting=setting, wanted=wanted, brokers=brokers)

    def check_group(self, name: str) -> CheckResult:
        # From version 6 on, a group that does not exist yet is an error, which lists no permissions.
        request = DescribeGroupsRequest(groups=[name], include_authorized_operations=True, max_version=5)
        for response in self._ask_each(request):
            [found] = response.groups
            granted = {ACLOperation(code).name for code in found.authorized_operations or () if not found.error_code}
            if "READ" in granted:
                return finding("group_open", name=name, members=len(found.members))
            if granted or found.error_code == errors.GroupAuthorizationFailedError.errno:
                return finding("group_refused", name=name)
        return finding("group_unknown", name=name)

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


def check_input(topic: Topic, settings: Settings) -> list[CheckResult]:
    say = partial(finding, subject="input topic", topic=topic)
    if topic.visible and not topic.partitions:
        return [say("input_absent")]
    problems = list(_access(say, topic, ("Read",)))
    if "compact" in topic.configs.get("cleanup.policy", ""):
        problems.append(say("input_compacted"))
    retention, needed = int(topic.configs.get("retention.ms", -1)) / 1000, settings.assembly.max_age_seconds
    if 0 <= retention < needed:
        problems.append(say("short_retention", retention=retention, needed=needed))
    return problems or [_no_problem(say, topic, "read")]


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
    """Checks a topic that the worker writes. One with a cleanup `policy` is read by it too."""
    topic = cluster.topic(name)
    say = partial(finding, subject=subject, topic=topic)
    problems = list(_access(say, topic, ("Read", "Write") if policy else ("Write",)))
    if topic.visible and not topic.partitions:
        if why := cluster.why_not_creatable(name, partitions, {"cleanup.policy": policy} if policy else {}):
            shape = plural(partitions, "partition") + (f" and cleanup.policy={policy}" if policy else "")
            problems.append(say("not_creatable", why=why, shape=shape))
        return problems or [say("will_be_created")]
    if topic.visible:
        if topic.replicas < source.replicas:
            problems.append(say("fewer_replicas", source=source))
        # Kafka 4 caps the minimum at the number of replicas; earlier brokers refuse every write.
        if (least := int(topic.configs.get("min.insync.replicas", 0))) > topic.replicas:
            problems.append(say("under_min_insync", least=least))
        if policy == "compact":
            problems += _state(say, topic, partitions)
        elif "compact" in topic.configs.get("cleanup.policy", ""):
            problems.append(say("output_compacted"))
    return problems or [_no_problem(say, topic, "read and write" if policy else "write")]


def check_identity(cluster: Cluster, source: Topic, settings: Settings) -> Iterator[CheckResult]:
    name = settings.kafka.group_id
    yield cluster.check_group(name)

    # One id is used for each partition, so the first and the last show up an ACL that is not a prefix.
    ids = [transactional_id(settings.kafka, number) for number in (0, max(0, source.partitions - 1))]
    visible = {each: cluster.transactional_id_visible(each) for each in ids}
    if refused := [each for each, answer in visible.items() if answer is False]:
        yield finding("transactions_refused", refused=refused[0], group=name)
    else:
        yield finding("transactions_unknown" if None in visible.values() else "transactions_visible", group=name)


def _access(say: _Say, topic: Topic, needed: tuple[str, ...]) -> Iterator[CheckResult]:
    if lacking := topic.lacks(needed):
        use = " or ".join(lacking).lower() if topic.visible else "see"
        yield say("topic_refused", use=use, lacking=" and ".join(lacking))
    if topic.leaderless:
        yield say("leaderless", numbers=", ".join(map(str, topic.leaderless)))


def _state(say: _Say, topic: Topic, partitions: int) -> Iterator[CheckResult]:
    if topic.partitions < partitions:
        may_alter = "ALTER" in (topic.operations or ())
        yield say("state_will_grow" if may_alter else "state_cannot_grow", partitions=partitions)
    if (policy := topic.configs.get("cleanup.policy")) != "compact":
        yield say("state_policy_unknown" if policy is None else "state_not_compacted", policy=policy)
    if (kept := int(topic.configs.get("delete.retention.ms", MIN_DELETE_RETENTION_MS))) < MIN_DELETE_RETENTION_MS:
        yield say("state_forgets_deletions", kept=kept, least=MIN_DELETE_RETENTION_MS)


def _no_problem(say: _Say, topic: Topic, use: str) -> CheckResult:
    return say("topic_access_unknown" if topic.operations is None else "topic_usable", use=use)
