"""Every metric and label that is exported. The collectors and docs/metrics.md are both built from this."""

from dataclasses import dataclass
from typing import Literal

OVERFLOW = "__overflow__"
MAX_LABEL_LENGTH = 128
MAX_REASONS = 100

RUN_LABELS = ("environment", "service_name", "agent", "cohort")
RELEASE_LABELS = ("model", "version")

LABEL_SOURCES = {
    "environment": "The resource's `deployment.environment.name`, or the older `deployment.environment`",
    "service_name": "The resource's `service.name`",
    "agent": "`gen_ai.agent.name` on the run's top span, or the name that its stack gives the agent",
    "cohort": "`agent.cohort` on the run's top span, then on the resource",
    "model": "The model that the run called. Only with `metrics.model_and_version_labels`.",
    "version": "`gen_ai.agent.version`, or else `service.version`. Only with `metrics.model_and_version_labels`.",
    "outcome": "The record's `outcome`: `flagged`, `clean` or `inconclusive`",
    "bucket": "The bucket's id in the rubric",
    "severity": "The bucket's severity in the rubric: `critical`, `major` or `minor`",
    "status": "The measurement's `measurement_status`: `observed`, `unavailable` or `not_applicable`",
    "reason": "A short code for the cause. Empty on an observed measurement.",
    "verdict": "The record's `judge.success`: `pass` or `fail`",
    "result": "`loaded`, or `failed` when the old rubric stayed in force",
    "partition": "The input topic's partition number",
    "rubric": "The rubric's name",
    "rubric_version": "The hash that records carry as `rubric.version`",
    "product_version": "What `trace-classifier --version` prints",
}


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    kind: Literal["counter", "gauge", "histogram"]
    help: str
    labels: tuple[str, ...] = ()


AGENT_METRICS: list[Metric] = []
"""These carry the run's labels ahead of their own."""
WORKER_METRICS: list[Metric] = []


def _agent(name: str, help: str, *labels: str) -> Metric:
    AGENT_METRICS.append(Metric(f"agent_{name}", "counter", help, labels))
    return AGENT_METRICS[-1]


def _worker(name: str, kind: Literal["counter", "gauge", "histogram"], help: str, *labels: str) -> Metric:
    WORKER_METRICS.append(Metric(f"classifier_{name}", kind, help, labels))
    return WORKER_METRICS[-1]


RUNS = _agent("runs_total", "Runs classified.", "outcome")
FAILURES = _agent("bucket_failures_total", "Runs on which the bucket fired.", "bucket", "severity")
MEASUREMENTS = _agent("bucket_measurements_total", "Measurements, one a run and bucket.", "bucket", "status", "reason")
PRIMARY = _agent("primary_bucket_total", "Flagged runs, each under its primary bucket alone.", "bucket")
VERDICTS = _agent("judge_verdicts_total", "Runs on which a judge gave a verdict.", "verdict")

MESSAGES = _worker("messages_total", "counter", "Input messages handled, dead letters included.")
DEAD_LETTERS = _worker("dead_letters_total", "counter", "Input that could not be read.", "reason")
UNKEYED = _worker("unkeyed_messages_total", "counter", "Messages with no trace id key, whose traces may scatter.")
LOST = _worker("lost_messages_total", "counter", "Input offsets that retention deleted before they were handled.")
LATE_SPANS = _worker("late_spans_total", "counter", "Spans that came after their run was recorded.")
DUPLICATE_SPANS = _worker("duplicate_spans_total", "counter", "Spans that were sent again and ignored.")
SKIPPED = _worker("skipped_traces_total", "counter", "Traces that gave no record.", "reason")
CLOSED = _worker("traces_closed_total", "counter", "Traces closed, by what ended the wait.", "reason")
COMMITS = _worker("commits_total", "counter", "Kafka transactions committed.")
COMMIT_FAILURES = _worker("commit_failures_total", "counter", "Kafka transactions that failed or went unconfirmed.")
RUBRIC_RELOADS = _worker("rubric_reloads_total", "counter", "Attempts to load a changed rubric.", "result")
RULE_FAILURES = _worker("rule_failures_total", "counter", "Rules that raised or ran out of time.", "bucket", "reason")
OVERFLOW_RUNS = _worker("overflow_runs_total", "counter", "Runs counted under the overflow label set.")
LABEL_SETS = _worker("label_sets", "gauge", "Label sets in use, the overflow set aside.")
OPEN_TRACES = _worker("open_traces", "gauge", "Traces that are waiting for more spans.")
BUFFERED_BYTES = _worker("buffered_bytes", "gauge", "The size of the open traces.")
LAG = _worker("lag_messages", "gauge", "Messages not yet read, on each partition that this worker holds.", "partition")
DELAY = _worker("delay_seconds", "gauge", "How far reading is behind, by message time; 0 when there is no lag.")
RECORD_DELAY = _worker("record_delay_seconds", "histogram", "Time from a trace closing to its records' commit.")
HEALTHY = _worker("healthy", "gauge", "1 while /healthz passes, else 0.")
READY = _worker("ready", "gauge", "1 while /readyz passes, else 0.")
RUBRIC_INFO = _worker("rubric_info", "gauge", "Always 1; names the rubric in force.", "rubric", "rubric_version")
BUILD_INFO = _worker("build_info", "gauge", "Always 1; names the release.", "product_version")
