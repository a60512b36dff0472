"""The rule file, plain or wrapped for the Prometheus Operator."""

from collections.abc import Sequence
from typing import Any

import yaml

from classifier.model.bucket import Bucket
from classifier.monitoring.generated.agent_alerts import agent_alerts, agent_recording_rules
from classifier.monitoring.generated.bucket_alerts import bucket_alerts
from classifier.monitoring.generated.links import Links
from classifier.monitoring.generated.promql import RuleEntry
from classifier.monitoring.generated.recording import AGENT, recording_rules
from classifier.monitoring.generated.windows import Windows
from classifier.monitoring.generated.worker_alerts import worker_alerts

_HEADER = "# Written by `trace-classifier generate alerts`. Change the rubric, not this file.\n"


def rule_file(buckets: Sequence[Bucket], windows: Windows, links: Links, *, as_resource: bool = False) -> str:
    def linked(alerts: list[RuleEntry], labels: tuple[str, ...] = ()) -> list[RuleEntry]:
        for alert in alerts:
            own = (*labels, "bucket") if "bucket" in alert["labels"] else labels
            alert["annotations"] = alert["annotations"] | links.annotations(alert["alert"], own)
        return alerts

    # Recording rules share a group with their alerts, because its rules run in order and each reads the ones before it.
    agent = tuple(AGENT.split(", "))
    groups = {
        "trace-classifier.buckets": [*recording_rules(windows), *linked(bucket_alerts(buckets, windows), agent)],
        "trace-classifier.agents": [*agent_recording_rules(windows), *linked(agent_alerts(windows), agent)],
        "trace-classifier.worker": linked(worker_alerts(buckets)),
    }
    document: dict[str, Any] = {
        "groups": [{"name": name, "interval": windows.interval, "rules": rules} for name, rules in groups.items()]
    }
    if as_resource:
        document = {
            "apiVersion": "monitoring.coreos.com/v1",
            "kind": "PrometheusRule",
            "metadata": {"name": "trace-classifier"},
            "spec": document,
        }
    return _HEADER + yaml.dump(document, Dumper=_ReadableDumper, sort_keys=False, width=1_000_000)


class _ReadableDumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # PyYAML leaves some words plain that Go's parsers read as booleans or numbers, such as `y` and `1e3`.
        ambiguous = text.lower() in ("y", "n") or text[:1] in tuple("0123456789+-.")
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, style="|" if "\n" in text else "'" if ambiguous else None
        )


_ReadableDumper.add_representer(str, _ReadableDumper.represent_text)
