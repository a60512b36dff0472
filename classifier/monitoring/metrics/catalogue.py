"""Every metric and label that is exported. The collectors and docs/metrics.md are both built from this."""

from dataclasses import dataclass
from typing import Literal

from classifier.tally.names import OVERFLOW as OVERFLOW

MAX_RUN_AGE = 6 * 3600
MAX_SCOPES = 50

RUN_LABELS = ("environment", "service_name", "agent", "cohort")
RELEASE_LABELS = ("model", "version")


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
TOOL_CALLS = _agent("tool_calls_total", "Calls of a tool.", "tool")
TOOL_FAILURES = _agent("tool_failures_total", "Calls of a tool that failed.", "tool")
TOOL_UNKNOWN = _agent("tool_unknown_outcomes_total", "Calls of a tool whose outcome the trace does not show.", "tool")
SUB_AGENT_TURNS = _agent("sub_agent_turns_total", "Turns that one agent of a team took.", "sub_agent")
SUB_AGENT_FAILED_TURNS = _agent("sub_agent_failed_turns_total", "Turns of one agent that failed.", "sub_agent")
SUB_AGENT_FINDINGS = _agent(
    "sub_agent_findings_total", "Runs on which the bucket's evidence blames the agent.", "bucket", "sub_agent"
)
RUN_AGE = _agent("run_age_seconds_total", "Time from each complete run's end to its being counted, up to 6 hours.")
TOKENS = _agent("tokens_total", "Tokens of the runs that report them.", "direction", "primary_bucket")
SECONDS = _agent("run_seconds_total", "Duration of the runs that report it.", "primary_bucket")
FEEDBACK = _agent("feedback_total", "Evaluations, under the judged run's labels.", "evaluator", "verdict", "outcome")
BUCKET_FEEDBACK = _agent("bucket_feedback_total", "Evaluations of runs on which the bucket fired.", "bucket", "verdict")
WEIGHTED_RUNS = _agent("weighted_runs_total", "Runs, each counted by its sampling weight.", "outcome")
WEIGHTED_FAILURES = _agent("weighted_failures_total", "Runs on which the bucket fired, weighted.", "bucket")
WEIGHTED_MEASUREMENTS = _agent("weighted_measurements_total", "Measurements that apply, weighted.", "bucket", "status")
WEIGHTED_PRIMARY = _agent("weighted_primary_bucket_total", "Flagged runs by primary bucket, weighted.", "bucket")
WEIGHTED_VERDICTS = _agent(
    "weighted_verdicts_total", "Runs that a judge settled or never reached, weighted.", "verdict"
)

MESSAGES = _worker("messages_total", "counter", "Input messages handled, dead letters included.")
DEAD_LETTERS = _worker("dead_letters_total", "counter", "Input that could not be read.", "reason")
UNKEYED = _worker("unkeyed_messages_total", "counter", "Messages that were not keyed by trace, and were repartitioned.")
LOST = _worker(
    "lost_messages_total", "counter", "Input offsets that were deleted, or lost with their topic, unhandled."
)
LATE_SPANS = _worker("late_spans_total", "counter", "Spans that came after their run was recorded.")
DUPLICATE_SPANS = _worker("duplicate_spans_total", "counter", "Spans that were sent again and ignored.")
SKIPPED = _worker("skipped_traces_total", "counter", "Traces that gave no record.", "reason")
SKIPPED_AGENT_TRACES = _worker(
    "skipped_agent_traces_total",
    "counter",
    "Traces that look like an agent's and gave no record, once for each of their scopes.",
    "reason",
    "scope",
)
CLOSED = _worker("traces_closed_total", "counter", "Traces closed, by what ended the wait.", "reason")
COMMITS = _worker("commits_total", "counter", "Kafka transactions committed.")
COMMIT_FAILURES = _worker("commit_failures_total", "counter", "Kafka transactions that failed or went unconfirmed.")
RUBRIC_RELOADS = _worker("rubric_reloads_total", "counter", "Attempts to load a changed rubric.", "result")
RULE_FAILURES = _worker("rule_failures_total", "counter", "Rules that raised or ran out of time.", "bucket", "reason")
OVERFLOW_RUNS = _worker("overflow_runs_total", "counter", "Runs counted with `__overflow__` in a label.")
LABEL_SETS = _worker("label_sets", "gauge", "Label sets in use, the overflow set aside.")
OPEN_TRACES = _worker("open_traces", "gauge", "Traces that are waiting for more spans.")
BUFFERED_BYTES = _worker("buffered_bytes", "gauge", "The size of the open traces.")
LAG = _worker("lag_messages", "gauge", "Messages not yet read, on each partition that this worker holds.", "partition")
DELAY = _worker("delay_seconds", "gauge", "How far reading is behind, by message time; 0 when there is no lag.")
RECORD_DELAY = _worker("record_delay_seconds", "histogram", "Time from a trace closing to its records' commit.")
HEALTHY = _worker("healthy", "gauge", "1 while /healthz passes, else 0.")
READY = _worker("ready", "gauge", "1 while /readyz passes, else 0.")
RUBRIC_STALE = _worker("rubric_stale", "gauge", "1 from a failed reload until the next good one, else 0.")
RUBRIC_INFO = _worker("rubric_info", "gauge", "Always 1; names the rubric in force.", "rubric", "rubric_version")
BUILD_INFO = _worker("build_info", "gauge", "Always 1; names the release.", "product_version")
