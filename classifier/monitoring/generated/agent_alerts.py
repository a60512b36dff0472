"""The alerts about agents and their buckets. Buckets that are routed alike share a rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from classifier.model.bucket import Bucket
from classifier.model.record import SEVERITIES
from classifier.monitoring.generated import promql
from classifier.monitoring.generated.counting import latest
from classifier.monitoring.generated.links import bucket_commands
from classifier.monitoring.generated.promql import AGENT, RuleEntry, alert, for_each, listing, routing
from classifier.monitoring.generated.windows import Windows, duration
from classifier.monitoring.generated.worker_alerts import BEHIND_SECONDS
from classifier.monitoring.metrics import catalogue
from classifier.stats.alerting import CEILING_Z, MIN_FAILURES, MIN_RUNS

_WHO = '{{ or $labels.agent "an unnamed agent" }} in {{ or $labels.service_name "an unnamed service" }}'
_BUCKET = "{{ $labels.bucket }}"
_RATE, _SHARE = "{{ $value | humanizePercentage }}", "{{ .Value | humanizePercentage }}"
_RESTORE = "Run `trace-classifier doctor`: it says what evidence this agent's traces lack and how to turn it on."


def agent_alerts(buckets: Sequence[Bucket], windows: Windows) -> list[RuleEntry]:
    alerting = [bucket for bucket in buckets if bucket.route != "none" and not bucket.shadow]
    unbounded = [replace(b, route="ticket") for b in alerting if b.severity == "critical" and b.ceiling is None]
    return [
        _agent_failing(windows),
        _tool_failing(windows),
        *(_rising(alike, windows) for alike in _routed_alike(alerting)),
        *(_over_ceiling(bucket, bucket.ceiling, windows) for bucket in alerting if bucket.ceiling is not None),
        *(_persistent(alike, windows) for alike in _routed_alike(unbounded)),
        *_coverage_alerts(alerting, windows),
        _silent(windows),
        _failing_feedback(windows),
    ]


def _rose(signal: str, matchers: str = "") -> str:
    return f'max without (signal) (agent:rising{{signal="{signal}"{matchers and ","}{matchers}}})'


def _sub_agent(matchers: str) -> str:
    """A clause that names the worker that stands out, if one does."""
    culprit = f"topk(1, agent:culprit{{$own,sub_agent!=$agent}}{matchers})"
    return for_each(culprit, ", mostly in its sub-agent {{ .Labels.sub_agent }}")


def _agent_failing(windows: Windows) -> RuleEntry:
    """It fires first and ends last, so that Alertmanager can fold the outage's other alerts into it."""
    tools, buckets = (f'agent:suspect{{$own,signal="{signal}"}}' for signal in ("tool", "bucket"))
    commands = bucket_commands(windows, ".Labels.bucket")
    return alert(
        "AgentFailing",
        _rose("runs"),
        routing("failures", "critical", "page"),
        {
            "summary": f"{_RATE} of runs are failing for {_WHO}"
            + _sub_agent(f" and on (bucket) {buckets}")
            + for_each(f"topk(3, {tools})", f"; {{{{ .Labels.tool }}}} fails on {_SHARE} of its calls"),
            "buckets": listing(buckets, "bucket", f"{{{{ .Labels.bucket }}}} {_SHARE}", "none stands out"),
            "fix": "If the summary names a tool, restore it. If not, run `breakdown`, and undo what it points to.",
            **{name: for_each(f"topk(1, {buckets})", command) for name, command in commands.items()},
        },
        lasting=2 * windows.quick,
    )


def _tool_failing(windows: Windows) -> RuleEntry:
    always = f'agent:rate{{signal="tool"}} == 1 and agent:failures >= {MIN_RUNS} unless agent:set_aside'
    return alert(
        "AgentToolFailing",
        f"{_rose('tool')}\nor max without (signal, window) ({always})",
        routing("failures", "major", "ticket"),
        {
            "summary": f"{{{{ $labels.tool }}}} fails on {_RATE} of its calls for {_WHO}",
            "fix": "See to the service behind the tool, or to the arguments that the agent gives it.",
        },
        windows.step,
        windows.quick,
    )


def _rising(buckets: Sequence[Bucket], windows: Windows) -> RuleEntry:
    # The wait lets AgentFailing come first, if this is an outage.
    pending = windows.step if buckets[0].severity == "critical" else 2 * windows.step
    summary = f"{_BUCKET} rose to {_RATE} for {_WHO}"
    return _about(buckets, "AgentBucketRising", _rose("bucket", _among(buckets)), summary, windows, pending)


def _over_ceiling(bucket: Bucket, ceiling: float, windows: Windows) -> RuleEntry:
    if ceiling == 0:
        once = promql.moved(f"{catalogue.FAILURES.name}{{{_among([bucket])}}}", f"{AGENT}, bucket")
        summary = f"{_BUCKET} fired for {_WHO}, which it never should"
        rule = _about([bucket], "AgentBucketOverCeiling", once, summary, windows)
        # The label lets Alertmanager send it at once, and keeps it from being folded into an outage.
        return rule | {"keep_firing_for": duration(promql.EVENT_SECONDS), "labels": rule["labels"] | {"ceiling": "0"}}
    # The shorter windows must be sure. The long one has had time to even out, so its plain rate decides.
    error = f"sqrt({ceiling * (1 - ceiling):.10g} * agent:burst / agent:trials)"
    over = (
        "max without (signal, window) (\n"
        f'  agent:weighted_rate{{signal="bucket",{_among([bucket])}}} > {ceiling:.10g}\n'
        f"  and agent:failures >= {MIN_FAILURES} and agent:trials >= {MIN_RUNS}\n"
        f"  and (agent:weighted_rate > {ceiling:.10g} + {CEILING_Z} * {error}\n"
        f'    or agent:trials{{window="{duration(windows.long)}"}})\n'
        "  unless agent:set_aside\n"
        '  unless ignoring (signal, window) (agent:rise{signal="coverage"}\n'
        '    unless ignoring (signal, window) agent:raised{signal="bucket"}))'
    )
    summary = f"{_BUCKET} is at {_RATE} for {_WHO}, over its ceiling of {ceiling * 100:.10g}%"
    return _about([bucket], "AgentBucketOverCeiling", over, summary, windows, windows.step)


def _persistent(buckets: Sequence[Bucket], windows: Windows) -> RuleEntry:
    """A critical bucket that fired often in one window, or lately and on earlier days too, with no rise to show it."""
    own = f'signal="bucket",{_among(buckets)}'
    earlier = latest(f'agent:count:baseline{{count="failures",{own}}}', windows, windows.long)
    expr = (
        "max without (signal, window) (\n"
        f"  agent:failures{{{own}}}\n"
        f"  and (agent:failures >= {MIN_FAILURES} or agent:failures and ignoring (window, count)\n"
        f"    {earlier} >= {MIN_FAILURES - 1})\n"
        "  unless agent:set_aside\n"
        "  unless ignoring (window) agent:rise)"
    )
    summary = f"{_BUCKET} is critical and keeps firing for {_WHO}: {{{{ $value }}}} runs in {duration(windows.long)}"
    return _about(buckets, "AgentBucketPersistent", expr, summary, windows, windows.quick)


def _about(
    buckets: Sequence[Bucket], name: str, expr: str, summary: str, windows: Windows, pending: int = 0
) -> RuleEntry:
    def by_window(series: str) -> str:
        return listing(series, "window", f"{_SHARE} ({{{{ .Labels.window }}}})")

    own = '{$own,bucket=$bucket,signal="bucket"}'
    observed, applicable = (
        f'agent:count{{$own,bucket=$bucket,signal="{signal}",count="trials"}}' for signal in ("bucket", "coverage")
    )
    annotations = {
        "summary": summary + _sub_agent(" and agent:culprit{bucket=$bucket}"),
        "description": promql.text_by_label("bucket", {bucket.id: bucket.description for bucket in buckets}),
        "rate": by_window(f"agent:weighted_rate{own} > 0"),
        "coverage": by_window(f"{observed} / ignoring (signal) {applicable}"),
        "baseline": by_window(f"agent:weighted_rate:baseline{own}"),
        "fix": promql.text_by_label("bucket", {bucket.id: bucket.fix for bucket in buckets}),
        **bucket_commands(windows),
    }
    labels = routing("failures", buckets[0].severity, buckets[0].route, buckets[0].team)
    return alert(name, expr, labels, annotations, pending, windows.step)


def _coverage_alerts(buckets: Sequence[Bucket], windows: Windows) -> Iterator[RuleEntry]:
    """One alert for each team and agent, routed as its most urgent bucket is, because one cause hides many buckets."""
    tickets = [replace(bucket, route="ticket") for bucket in buckets]
    unavailable = f'rate({catalogue.MEASUREMENTS.name}{{$own,status="unavailable"}}[{duration(windows.short)}])'
    rates = f'agent:weighted_rate{{$own,signal="bucket",window="{duration(windows.short)}"}}'
    share = f"{{{{ .Labels.bucket }}}} {_SHARE}"
    for name, state, summary, routed, pending in (
        ("AgentBucketBlind", "agent:blind", "Coverage fell", buckets, windows.step),
        ("AgentBucketUnmeasured", "agent:unmeasured", "Some buckets cannot be measured", tickets, windows.short),
    ):
        annotations = {
            "summary": f"{summary} for {_WHO}",
            "coverage": listing(f"{state}{{$own}}", "bucket", share),
            "rate": listing(f"{rates} and on (bucket) {state}{{$own}}", "bucket", share),
            "reasons": listing(f"sum by (reason) ({unavailable}) > 0", "reason", "{{ .Labels.reason }}"),
            "fix": _RESTORE,
        }
        graver: list[Bucket] = []
        for alike in _routed_alike(routed):
            expr = f"min by ({AGENT}) ({state}{{{_among(alike)}}})"
            if own_team := [bucket for bucket in graver if bucket.team == alike[0].team]:
                expr += f"\nunless on ({AGENT}) {state}{{{_among(own_team)}}}"
            labels = routing("coverage", alike[0].severity, alike[0].route, alike[0].team)
            yield alert(name, expr, labels, annotations, pending, windows.quick)
            graver += alike


def _silent(windows: Windows) -> RuleEntry:
    short = duration(windows.short)
    own = f'signal="runs",count="trials",agent!="{catalogue.OVERFLOW}"'
    runs = f'agent:count{{{own},window!="{duration(windows.quick)}"}}'
    expr = (
        f"group by ({AGENT}) (max_over_time({runs}[{duration(2 * windows.long)}]) >= {MIN_RUNS}\n"
        # An agent that sleeps at night or at the weekend was as quiet a day or a week ago.
        f"  unless {runs} > 0\n"
        f"  unless {runs} offset 1d < {MIN_FAILURES}\n  unless {runs} offset 7d < {MIN_FAILURES})\n"
        f"unless on ({AGENT}) max_over_time(agent:runs_read[{short}]) > 0\n"
        # When the workers are down or behind every agent looks silent, and they have alerts of their own.
        f"and on () {catalogue.READY.name} == 1\n"
        f"unless on () ({catalogue.DELAY.name} > {BEHIND_SECONDS} or last_over_time(classifier:left_out[{short}]))"
    )
    annotations = {
        "summary": f"No run has come from {_WHO} for {short} or more",
        "fix": "See that the agent is up and exporting. `trace-classifier doctor` says if traces give no run.",
    }
    labels = routing("coverage", "major", "ticket")
    return alert("AgentStoppedSending", expr, labels, annotations, windows.step)


def _failing_feedback(windows: Windows) -> RuleEntry:
    # With a thumbs-down button alone every verdict fails, so its failures are taken as a share of the runs.
    passes = 'agent:rate{signal="verdicts"} < 1 or agent:rate:baseline{signal="verdicts"} < 1'
    expr = f"{_rose('verdicts')}\nor ({_rose('complaints')}\n  unless ignoring (signal, window) ({passes}))"
    annotations = {
        "summary": f"Failing feedback from {{{{ $labels.evaluator }}}} rose to {_RATE} for {_WHO}",
        "fix": "Read the runs that it failed. If they are clean, the rubric lacks a bucket for what went wrong.",
    }
    labels = routing("feedback", "major", "ticket")
    return alert("AgentFailingFeedbackRising", expr, labels, annotations, windows.step, windows.quick)


def _routed_alike(buckets: Sequence[Bucket]) -> list[list[Bucket]]:
    """The most urgent come first."""

    def urgency(bucket: Bucket) -> tuple[bool, int, str]:
        return bucket.route != "page", SEVERITIES.index(bucket.severity), bucket.team or ""

    return [list(alike) for _, alike in groupby(sorted(buckets, key=urgency), urgency)]


def _among(buckets: Sequence[Bucket]) -> str:
    return promql.one_of("bucket", [bucket.id for bucket in buckets])
