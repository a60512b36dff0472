"""The alerts about the worker itself."""

from collections.abc import Iterator, Sequence

from classifier.model.bucket import Bucket
from classifier.model.reasons import SKIPPED
from classifier.monitoring.generated import promql
from classifier.monitoring.generated.promql import ON_WORKER, SCRAPED, RuleEntry, moved
from classifier.monitoring.metrics import catalogue

BEHIND_SECONDS = 300
RESTARTED = promql.record(
    "classifier:restarted",
    "group by (job, instance) (\n"
    "  process_start_time_seconds != last_over_time(process_start_time_seconds[1d] offset 5m)\n"
    f"    and {ON_WORKER} {SCRAPED}\n"
    f"  or {catalogue.MESSAGES.name} < last_over_time({catalogue.MESSAGES.name}[1d] offset 5m))",
)


def worker_alerts(buckets: Sequence[Bucket]) -> Iterator[RuleEntry]:
    behind = f"max by (job) ({catalogue.DELAY.name}) > {BEHIND_SECONDS}"
    stalled = (
        "group by (job, instance) (\n"
        f"  {catalogue.HEALTHY.name} == 0 or {catalogue.READY.name} == 0\n"
        f"  or ({catalogue.LAG.name} > 0 and {ON_WORKER} increase({catalogue.MESSAGES.name}[5m]) == 0))"
    )
    yield _state("ClassifierAbsent", f"absent({SCRAPED})", "page") | _says(
        "No worker is being scraped, so no bucket can alert", "Start a worker, or repair its scrape target."
    )
    yield _state("ClassifierStalled", stalled, "page") | _says(
        "Worker {{ $labels.instance }} is making no progress", "Read its /readyz, its /healthz and its log."
    )
    yield _state("ClassifierLagging", behind, "page", pending=900) | _says(
        "Classification is {{ $value | humanizeDuration }} behind", "Add workers, up to one for each partition."
    )
    yield _state("ClassifierCatchingUp", behind, "none", pending=0, lasting=300) | _says(
        "The worker is reading a backlog, so rising alerts are held back", "Nothing: it ends when the backlog does."
    )
    yield _state("ClassifierRubricReloadFailed", f"max by (job) ({catalogue.RUBRIC_STALE.name}) > 0") | _says(
        "The changed rubric could not be loaded, and the old one is still in force",
        "Mend the file and line that the worker's log names. Until then, a worker that restarts will not start.",
    )
    yield _event("ClassifierInputLost", catalogue.LOST.name, route="page") | _says(
        "Input was deleted before it was classified",
        "Unless the input topic was recreated, lengthen its retention, and find why the workers fell behind.",
    )
    yield _event("ClassifierDeadLetters", catalogue.DEAD_LETTERS.name, "job, reason") | _says(
        "Input is being dead-lettered: {{ $labels.reason }}",
        "List it with `trace-classifier dead-letters`, and repair the producer or raise the limit.",
    )
    cures = {code: f"{why.meaning}. {why.cure}." for code, why in SKIPPED.items() if why.cure}
    yield _event("ClassifierSkippingAgentTraces", catalogue.SKIPPED_AGENT_TRACES.name, "job, reason, scope") | _says(
        'Traces from {{ or $labels.scope "an unnamed scope" }} look like an agent\'s, but give no run',
        promql.text_by_label("reason", cures),
    )
    yield _event("ClassifierLateSpans", catalogue.LATE_SPANS.name) | _says(
        "Spans came after their run was recorded, so those records may be wrong",
        "Raise the setting that the worker's log names: assembly.grace_seconds for late batches, "
        "assembly.idle_seconds for steps of over an hour. Then replay that time.",
    )
    yield _event("ClassifierLabelOverflow", catalogue.OVERFLOW_RUNS.name) | _says(
        f"Some agents or cohorts are counted together under {catalogue.OVERFLOW}",
        "Take ids out of agent and cohort names, or raise metrics.max_label_sets.",
    )
    if live := [bucket.id for bucket in buckets if not bucket.shadow]:
        failures = f"{catalogue.RULE_FAILURES.name}{{{promql.one_of('bucket', live)}}}"
        yield _event("ClassifierRuleFailing", failures, "job, bucket, reason") | _says(
            "The rule of {{ $labels.bucket }} is failing: {{ $labels.reason }}",
            "Run `trace-classifier classify` on an affected trace, and repair the rule.",
        )


def _state(name: str, expr: str, route: str = "ticket", pending: int = 300, lasting: int = 0) -> RuleEntry:
    labels = promql.routing("worker", "critical" if route == "page" else "minor", route)
    return promql.alert(name, expr, labels, {}, pending, lasting)


def _event(name: str, counter: str, by: str = "job", route: str = "ticket") -> RuleEntry:
    """An alert on a counter that should never move."""
    return _state(name, moved(counter, by), route, pending=0, lasting=promql.EVENT_SECONDS)


def _says(summary: str, fix: str) -> RuleEntry:
    return {"annotations": {"summary": summary, "fix": fix}}
