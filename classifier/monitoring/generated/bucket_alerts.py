"""The alerts about buckets: rising, over a ceiling, blind, and never measured."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from classifier.model.bucket import Bucket
from classifier.model.record import SEVERITIES
from classifier.monitoring.generated.links import bucket_commands
from classifier.monitoring.generated.promql import RuleEntry, literal, one_of
from classifier.monitoring.generated.recording import AGENT, WHO
from classifier.monitoring.generated.windows import Windows
from classifier.monitoring.metrics import catalogue

_RATE = "{{ $value | humanizePercentage }}"
_RESTORE_EVIDENCE = (
    "Run `trace-classifier doctor`: it says what evidence this agent's traces lack and how to turn it on."
)


def bucket_alerts(buckets: Sequence[Bucket], windows: Windows) -> list[RuleEntry]:
    alerting = [bucket for bucket in buckets if bucket.route != "none" and not bucket.shadow]
    return [
        *(_rising(bucket, windows) for bucket in alerting),
        *(_over_ceiling(bucket, bucket.ceiling, windows) for bucket in alerting if bucket.ceiling is not None),
        *_coverage_alerts(alerting, windows),
    ]


def _rising(bucket: Bucket, windows: Windows) -> RuleEntry:
    rising = f"agent_bucket:rate:rising{{{one_of('bucket', [bucket.id])}}}"
    summary = f"{{{{ $labels.bucket }}}} rose to {_RATE} for {WHO}"
    return _failure_alert("AgentBucketRising", rising, summary, bucket, windows)


def _over_ceiling(bucket: Bucket, ceiling: float, windows: Windows) -> RuleEntry:
    # The short window must be sure. The long one has had time to even out, so its plain rate decides.
    over = (
        f"agent_bucket:rate:credible{{{one_of('bucket', [bucket.id])}}} > {ceiling:.10g}\n"
        f"and (agent_bucket:weighted_rate_lower:recent > {ceiling:.10g}\n"
        f'  or agent_bucket:rate:recent{{window="{windows.long}"}})'
    )
    summary = f"{{{{ $labels.bucket }}}} is at {_RATE} for {WHO}, over its ceiling of {ceiling * 100:.10g}%"
    return _failure_alert("AgentBucketOverCeiling", over, summary, bucket, windows)


def _failure_alert(name: str, rates: str, summary: str, bucket: Bucket, windows: Windows) -> RuleEntry:
    def by_window(series: str) -> str:
        return _listing(
            f"agent_bucket:{series}{{%s}}",
            "window",
            "{{ .Value | humanizePercentage }} ({{ .Labels.window }})",
            bucket_too=True,
        )

    return {
        "alert": name,
        "expr": f"max without (window) ({rates})",
        "for": windows.pending,
        "keep_firing_for": windows.keep_firing,
        "labels": {"bucket": literal(bucket.id)} | _labels("failures", bucket),
        "annotations": {
            "summary": summary,
            "description": literal(bucket.description),
            "rate": by_window("weighted_rate:recent"),
            "coverage": by_window("coverage:recent"),
            "baseline": by_window("weighted_rate:baseline"),
            "fix": literal(bucket.fix),
            **bucket_commands(windows),
        },
    }


def _coverage_alerts(buckets: Sequence[Bucket], windows: Windows) -> Iterator[RuleEntry]:
    for rule in _one_alert_an_agent("AgentBucketBlind", "blind", f"Coverage fell for {WHO}", buckets, windows):
        yield rule | {"for": windows.pending, "keep_firing_for": windows.keep_firing}
    tickets = [replace(bucket, route="ticket") for bucket in buckets]
    summary = f"Some buckets cannot be measured for {WHO}"
    for rule in _one_alert_an_agent("AgentBucketUnmeasured", "unmeasured", summary, tickets, windows):
        yield rule | {"for": windows.short, "keep_firing_for": windows.keep_firing}


def _one_alert_an_agent(
    name: str, state: str, summary: str, buckets: Sequence[Bucket], windows: Windows
) -> Iterator[RuleEntry]:
    """One alert for each team and agent, routed as its most urgent bucket is, because one cause hides many buckets."""

    def urgency(bucket: Bucket) -> tuple[bool, int]:
        return bucket.route != "page", SEVERITIES.index(bucket.severity)

    def affected(some: Sequence[Bucket]) -> str:
        return f"agent_bucket:coverage:{state}{{{one_of('bucket', [bucket.id for bucket in some])}}}"

    in_state = f"agent_bucket:coverage:{state}{{%s}}"
    share = "{{ .Labels.bucket }} {{ .Value | humanizePercentage }}"
    unavailable = f'{catalogue.MEASUREMENTS.name}{{%s,status=\\"unavailable\\"}}'
    annotations = {
        "summary": summary,
        "coverage": _listing(f"min by (bucket) ({in_state})", "bucket", share),
        "rate": _listing(f"max by (bucket) (agent_bucket:weighted_rate:recent and {in_state})", "bucket", share),
        "reasons": _listing(
            f"sum by (reason) (rate({unavailable}[{windows.short}])) > 0", "reason", "{{ .Labels.reason }}"
        ),
        "fix": _RESTORE_EVIDENCE,
    }
    for team in dict.fromkeys(bucket.team for bucket in buckets):
        graver: list[Bucket] = []
        for _, group in groupby(sorted((bucket for bucket in buckets if bucket.team == team), key=urgency), urgency):
            alike = list(group)
            expr = f"min by ({AGENT}) ({affected(alike)})"
            if graver:
                expr += f"\nunless on ({AGENT}) {affected(graver)}"
            yield {"alert": name, "expr": expr, "labels": _labels("coverage", alike[0]), "annotations": annotations}
            graver += alike


def _labels(category: str, bucket: Bucket) -> dict[str, str]:
    team = {"team": literal(bucket.team)} if bucket.team else {}
    return {"category": category, "severity": bucket.severity, "route": bucket.route, **team}


def _listing(query: str, order: str, item: str, bucket_too: bool = False) -> str:
    """A template that lists a query's results. `%s` in the query stands for the matchers of the alert's own agent."""
    names = [*AGENT.split(", "), *(["bucket"] if bucket_too else [])]
    # %q quotes a label's value as PromQL does, so that an agent's name cannot change the query.
    query = query.replace("%s", ",".join(f"{name}=%q" for name in names))
    values = " ".join(f"$labels.{name}" for name in names)
    return (
        f'{{{{ range $i, $_ := printf "{query}" {values} | query | sortByLabel "{order}" }}}}'
        f"{{{{ if $i }}}}, {{{{ end }}}}{item}{{{{ else }}}}no data{{{{ end }}}}"
    )
