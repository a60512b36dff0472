"""What doctor makes of topics that a single test broker cannot have."""

import re
from pathlib import Path
from types import SimpleNamespace

from classifier.commands import doctor
from classifier.commands.doctor.checks import check_input, check_our_topics
from classifier.config.settings import Settings
from classifier.config.yamlfile import read_yaml
from classifier.kafka.topics import Topic

SOURCE = Topic("spans", partitions=4, replicas=3)


def warnings(replicas, delete_retention_ms):
    configs = {"cleanup.policy": "compact", "delete.retention.ms": str(delete_retention_ms)}
    cluster = SimpleNamespace(
        topic=lambda name: Topic(name, partitions=4, replicas=replicas, configs=configs if "state" in name else {})
    )
    return [each.subject for each in check_our_topics(cluster, SOURCE, Settings()) if each.level == "warn"]


def test_fewer_replicas_than_the_input_and_short_lived_tombstones_are_warnings():
    assert warnings(3, 86_400_000) == []
    assert warnings(3, 600_000) == ["state topic"]
    assert {"output topic", "dead letters", "state topic"} <= set(warnings(1, 86_400_000))


def test_partitions_with_no_leader_are_named():
    [finding] = check_input(Topic("spans", partitions=4, leaderless=(0, 3)), Settings())
    assert (finding.level, finding.text) == ("fail", "spans has no leader for partition 0, 3")


def test_each_finding_is_given_by_a_check_that_has_its_values():
    folder = Path(doctor.__file__).parent
    source = "".join(path.read_text() for path in folder.glob("*.py"))
    findings = read_yaml(folder / "findings.yaml").data
    assert [key for key in findings if f'"{key}"' not in source] == []
    assert set(re.findall(r'\b(?:finding|say)\("(\w+)"', source)) <= findings.keys()
    values = {name for entry in findings.values() for text in entry.values() for name in re.findall(r"{(\w+)", text)}
    assert [name for name in values if f" {name}=" not in source] == []
