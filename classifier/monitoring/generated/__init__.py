"""What `generate` writes: Prometheus's rule file, here, and Grafana's dashboard."""

from collections.abc import Sequence
from typing import Any

import yaml

from classifier.model.bucket import Bucket
from classifier.monitoring.generated.agent_alerts import agent_alerts
from classifier.monitoring.generated.counting import counting_rules, slow_rules
from classifier.monitoring.generated.links import Links
from classifier.monitoring.generated.promql import AGENT_LABELS, RuleEntry
from classifier.monitoring.generated.rises import rise_rules
from classifier.monitoring.generated.windows import Windows, duration
from classifier.monitoring.generated.worker_alerts import RESTARTED, worker_alerts

_HEADER = "# Written by `trace-classifier generate alerts`. Change the rubric, not this file.\n"


def rule_file(buckets: Sequence[Bucket], windows: Windows, links: Links, *, as_resource: bool = False) -> str:
    """The rules, plain or as the Prometheus Operator's resource."""

    def linked(alerts: list[RuleEntry], labels: tuple[str, ...] = ()) -> list[RuleEntry]:
        for alert in alerts:
            own = (*labels, "bucket") if "description" in alert["annotations"] else labels
            alert["annotations"] = alert["annotations"] | links.annotations(alert["alert"], own)
        return alerts

    def group(name: str, interval: int, *rules: RuleEntry) -> dict[str, Any]:
        return {"name": f"trace-classifier.{name}", "interval": duration(interval), "rules": list(rules)}

    # Recording rules share a group with their alerts, because its rules run in order and each reads the ones before it.
    agents = [*counting_rules(windows), *rise_rules(windows), *linked(agent_alerts(buckets, windows), AGENT_LABELS)]
    document: dict[str, Any] = {
        "groups": [
            group("agents", windows.interval, *agents),
            group("baselines", windows.short, *slow_rules(windows)),
            group("worker", min(windows.interval, 60), RESTARTED, *linked(list(worker_alerts(buckets)))),
        ]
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
