"""The alerts about the worker itself."""

from collections.abc import Sequence

from classifier.model.bucket import Bucket
from classifier.model.reasons import SKIPPED
from classifier.monitoring.generated.promql import RuleEntry, counted, literal, one_of
from classifier.monitoring.metrics import catalogue

BACKLOG_SECONDS = 300


def worker_alerts(buckets: Sequence[Bucket]) -> list[RuleEntry]:
    behind = f"max by (job) ({catalogue.DELAY.name}) > {BACKLOG_SECONDS}"
    stalled = (
        "group by (job, instance) (\n"
        f"  {catalogue.HEALTHY.name} == 0 or {catalogue.READY.name} == 0\n"
        f"  or ({catalogue.LAG.name} > 0 and on (job, instance) increase({catalogue.MESSAGES.name}[5m]) == 0)\n"
        ")"
    )
    alerts = [
        _alert(
            "ClassifierAbsent",
            f"absent({catalogue.BUILD_INFO.name})",
            "page",
            "No worker is being scraped, so no bucket can alert",
            "Start a worker, or repair its scrape target.",
            pending="5m",
        ),
        _alert(
            "ClassifierStalled",
            stalled,
            "page",
            "Worker {{ $labels.instance }} is making no progress",
            "Read its /readyz, its /healthz and its log.",
            pending="5m",
        ),
        _alert(
            "ClassifierLagging",
            behind,
            "page",
            "Classification is {{ $value | humanizeDuration }} behind",
            "Add workers, up to one for each partition.",
            pending="15m",
        ),
        _alert(
            "ClassifierCatchingUp",
            behind,
            "none",
            "The worker is reading a backlog, so rising alerts are held back",
            "Nothing: it ends when the backlog does.",
        )
        | {"keep_firing_for": "5m"},
        _alert(
            "ClassifierInputLost",
            _any_lately(catalogue.LOST.name),
            "page",
            "Retention deleted input before it was classified",
            "Lengthen the input topic's retention, and find why the workers fell behind.",
        ),
        _alert(
            "ClassifierDeadLetters",
            _any_lately(catalogue.DEAD_LETTERS.name, by="job, reason"),
            "ticket",
            "Input is being dead-lettered: {{ $labels.reason }}",
            "List it with `trace-classifier dead-letters`, and repair the producer or raise the limit.",
        ),
        _alert(
            "ClassifierUnkeyedInput",
            _any_lately(catalogue.UNKEYED.name),
            "ticket",
            "Input has no key, or a key that is not its trace id, so traces scatter over partitions",
            "Set partition_traces_by_id: true on the Collector's kafka exporter.",
        ),
        *(
            _alert(
                "ClassifierSkippingAgentTraces",
                _any_lately(f'{catalogue.SKIPPED_AGENT_TRACES.name}{{reason="{code}"}}', by="job, reason, scope"),
                "ticket",
                'Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent\'s, but give no run',
                literal(f"{reason.meaning}. {reason.cure}."),
                reason=code,
            )
            for code, reason in SKIPPED.items()
            if reason.cure
        ),
        _alert(
            "ClassifierLateSpans",
            _any_lately(catalogue.LATE_SPANS.name),
            "ticket",
            "Spans came after their run was recorded, so those records may be wrong",
            "Raise assembly.grace_seconds, or after an outage, shorten the Collector's retries. Then replay that time.",
        ),
        _alert(
            "ClassifierRubricReloadFailed",
            f"max by (job) ({catalogue.RUBRIC_STALE.name}) > 0",
            "ticket",
            "The changed rubric could not be loaded, and the old one is still in force",
            "Mend the file and line that the worker's log names. Until then, a worker that restarts will not start.",
            pending="5m",
        ),
        _alert(
            "ClassifierLabelOverflow",
            _any_lately(catalogue.OVERFLOW_RUNS.name),
            "ticket",
            f"New agents are being counted together under {catalogue.OVERFLOW}",
            "Take ids out of agent and cohort names, or raise metrics.max_label_sets.",
        ),
    ]
    if live := [bucket.id for bucket in buckets if not bucket.shadow]:
        alerts.append(
            _alert(
                "ClassifierRuleFailing",
                _any_lately(f"{catalogue.RULE_FAILURES.name}{{{one_of('bucket', live)}}}", by="job, bucket, reason"),
                "ticket",
                "The rule of {{ $labels.bucket }} is failing: {{ $labels.reason }}",
                "Run `trace-classifier classify` on an affected trace, and repair the rule.",
            )
        )
    return alerts


def _any_lately(selector: str, by: str = "job") -> str:
    return f"{counted(selector, '1h', by)} > 0"


def _alert(
    name: str, expr: str, route: str, summary: str, fix: str, pending: str | None = None, **labels: str
) -> RuleEntry:
    return {
        "alert": name,
        "expr": expr,
        **({"for": pending} if pending else {}),
        "labels": {"category": "worker", "severity": "critical" if route == "page" else "minor", "route": route}
        | labels,
        "annotations": {"summary": summary, "fix": fix},
    }
