"""Prometheus's rule file: the rules in `data/`, for one rubric and one choice of windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby

import yaml

from classifier.model.bucket import Bucket
from classifier.model.reasons import SKIPPED
from classifier.model.record import SEVERITIES
from classifier.monitoring.generated import Entry, duration, expand, load, promql
from classifier.monitoring.generated.links import Links
from classifier.monitoring.generated.windows import Windows
from classifier.stats import alerting
from classifier.tally.names import OVERFLOW

_HEADER = "# Written by `trace-classifier generate alerts`. Change the rubric, not this file.\n"
_KEYS = ("record", "alert", "expr", "for", "keep_firing_for", "labels", "annotations")
_BEHIND_SECONDS = 300


@dataclass(frozen=True, slots=True)
class _Route:
    """Buckets that are routed alike, and so share a rule."""

    name: str
    severity: str
    team: str
    buckets: list[Bucket]
    graver: list[Bucket]
    """The team's more urgent ones."""

    @property
    def matcher(self) -> str:
        return promql.one_of("bucket", [bucket.id for bucket in self.buckets])

    def texts(self, field: str) -> str:
        return promql.text_by_label("bucket", {bucket.id: getattr(bucket, field) for bucket in self.buckets})

    def least(self, series: str) -> str:
        """Each agent's least value for these buckets, unless a graver one has the series too."""
        least, graver = f"min by ({promql.AGENT}) ({series}{{{self.matcher}}})", replace(self, buckets=self.graver)
        return f"{least}\nunless on ({promql.AGENT}) {series}{{{graver.matcher}}}" if self.graver else least


def _routes(buckets: Iterable[Bucket]) -> Iterator[_Route]:
    """The most urgent come first."""
    ordered = sorted(buckets, key=lambda one: (one.route != "page", SEVERITIES.index(one.severity), one.team or ""))
    earlier: list[Bucket] = []
    for (name, severity, team), group in groupby(ordered, lambda one: (one.route, one.severity, one.team or "")):
        alike = list(group)
        yield _Route(name, severity, team, alike, [one for one in earlier if (one.team or "") == team])
        earlier += alike


def rule_file(buckets: Sequence[Bucket], windows: Windows, links: Links, *, as_resource: bool = False) -> str:
    """The rules, plain or as the Prometheus Operator's resource."""
    values, sets = _values(buckets, windows), _sets(buckets, windows)

    def group(name: str, interval: timedelta, *files: str, labels: tuple[str, ...] = ()) -> Entry:
        rules = [{key: rule[key] for key in _KEYS if key in rule} for rule in expand(map(load, files), values, sets)]
        for alert in (rule for rule in rules if "alert" in rule):
            own = (*labels, "bucket") if "description" in alert["annotations"] else labels
            alert["annotations"] |= links.annotations(alert["alert"], own)
        return {"name": f"trace-classifier.{name}", "interval": duration(interval), "rules": rules}

    # Recording rules share a group with their alerts, because its rules run in order and each reads the ones before it.
    groups = [
        group("agents", windows.interval, "counting", "rises", "agent_alerts", labels=promql.AGENT_LABELS),
        group("baselines", windows.short, "baselines"),
        group("worker", min(windows.interval, timedelta(minutes=1)), "worker_alerts"),
    ]
    document: Entry = {"groups": groups}
    if as_resource:
        kind = {"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule"}
        document = {**kind, "metadata": {"name": "trace-classifier"}, "spec": document}
    return _HEADER + yaml.dump(document, Dumper=_ReadableDumper, sort_keys=False, width=1_000_000)


def _values(buckets: Sequence[Bucket], windows: Windows) -> Entry:
    """What the rules can name: the test's constants, the lengths of time, and the functions that write PromQL."""
    cures = {code: f"{why.meaning}. {why.cure}." for code, why in SKIPPED.items() if why.cure}
    return {
        **vars(alerting),
        **vars(promql),
        **{name: getattr(windows, name) for name in dir(windows) if not name.startswith("_")},
        "agent": promql.AGENT,
        "OVERFLOW": OVERFLOW,
        "BEHIND_SECONDS": _BEHIND_SECONDS,
        "live_buckets": [bucket.id for bucket in buckets if not bucket.shadow],
        "cures_by_reason": promql.text_by_label("reason", cures),
    }


def _sets(buckets: Sequence[Bucket], windows: Windows) -> dict[str, list[Entry]]:
    """What a rule can be repeated for."""
    routed = [bucket for bucket in buckets if bucket.route != "none" and not bucket.shadow]
    tickets = [replace(bucket, route="ticket") for bucket in routed]
    unbounded = [bucket for bucket in tickets if bucket.severity == "critical" and bucket.ceiling is None]
    bounded = [bucket for bucket in routed if bucket.ceiling is not None]
    return {
        "window": [{"window": window} for window in windows.all],
        "route": [{"route": route} for route in _routes(routed)],
        "ticket": [{"route": route} for route in _routes(tickets)],
        "critical_ticket": [{"route": route} for route in _routes(unbounded)],
        "ceiling": [{"route": next(_routes([bucket])), "ceiling": bucket.ceiling} for bucket in bounded],
    }


class _ReadableDumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # PyYAML leaves some words plain that Go's parsers read as booleans or numbers, such as `y` and `1e3`.
        ambiguous = text.lower() in ("y", "n") or text[:1] in tuple("0123456789+-.")
        style = "|" if "\n" in text else "'" if ambiguous else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_ReadableDumper.add_representer(str, _ReadableDumper.represent_text)
