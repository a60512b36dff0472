"""What the page says of the process that serves it: where its input comes from, its figures, and what went wrong."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from classifier.config.settings import KafkaSettings
from classifier.model.prose import plural
from classifier.model.reasons import SKIPPED
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.metrics.catalogue import FIGURES
from classifier.rubric import Rubric

_NOT_AGENTS = {
    "no_agent_span": "Instrument the agent's framework or its model client (docs/stacks.md)",
    "service_excluded": "Change that setting if these are your agents",
}


@dataclass(frozen=True, slots=True)
class TraceSource:
    """Lets the page say whose runs it has and how to get some, and offer commands that run as they stand."""

    scope: str
    ways_to_fill: dict[str, str]
    """Each instruction, with the lines to copy into a shell or a config file."""
    records: Sequence[str] = ()
    """The SOURCE arguments with which `breakdown` reads the same records, if there are any."""
    traces: Sequence[str] = ()
    """The same for `explain` and `rubric suggest`, which read traces."""
    flags: Sequence[str] = ()
    """What those commands need in order to have the same settings."""

    def command(self, *words: str) -> str:
        return shlex.join(["trace-classifier", *words, *self.flags])


def kafka_source(kafka: KafkaSettings) -> TraceSource:
    topic = kafka.input_topic
    variable = f"CLASSIFIER_KAFKA__INPUT_TOPIC={topic} " * (topic != KafkaSettings().input_topic)
    servers = shlex.quote(kafka.bootstrap_servers)
    ways = {
        f"Send your agents' OpenTelemetry traces to the Kafka topic {topic}. In a Collector, that is this exporter:": (
            f"exporters:\n  kafka:\n    traces: {{topic: {topic}}}\n    partition_traces_by_id: true"
        ),
        "Or put saved traces there:": f"{variable}trace-classifier publish TRACE_FILES --bootstrap-servers {servers}",
    }
    scope = "Only this worker's share of the runs, since it started. `trace-classifier serve kafka:` shows the fleet's."
    return TraceSource(scope, ways, records=["kafka:"], traces=["kafka:"])


def otlp_source(http_endpoint: str, grpc_endpoint: str | None = None, records: str | None = None) -> TraceSource:
    grpc = f" (OTLP/gRPC is taken at {grpc_endpoint})" if grpc_endpoint else ""
    ways = {
        f"Start your agent with these variables set{grpc}:": (
            f"export OTEL_EXPORTER_OTLP_ENDPOINT={http_endpoint}\nexport OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
        ),
        "Or have scripted agents fill this page:": f"trace-classifier demo --send-to {shlex.quote(http_endpoint)}",
    }
    return TraceSource("The runs that this process has received since it started.", ways, [records] if records else ())


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    headline: str
    cause: str
    cure: str = ""
    scopes: tuple[str, ...] = ()
    only_while_empty: bool = False


@dataclass(frozen=True, slots=True)
class Status:
    rubric: Rubric
    started_at: float
    problem: str | None
    notices: list[Notice]
    figures: dict[str, dict[str, float]]
    """Each by its reason, or under "" when it has none."""
    catching_up: bool = False
    progress: float | None = None


def worker_status(metrics: Metrics, problem: str | None) -> Status:
    by_reason: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    scopes: dict[str, list[str]] = defaultdict(list)
    for family in metrics.collect():
        for sample in family.samples:
            by_reason[sample.name][sample.labels.get("reason", "")] += sample.value
            if sample.name == "classifier_skipped_agent_traces_total":
                scopes[sample.labels["reason"]].append(sample.labels["scope"] or "(unnamed)")
    # With no partition there is no lag to know, which is not a lag of 0.
    unknown = () if by_reason["classifier_lag_messages"] else ("classifier_lag_messages", "classifier_delay_seconds")
    figures = {title: by_reason[name] for title, name in FIGURES.items() if name not in unknown}
    return Status(metrics.rubric, metrics.started_at, problem, _notices(by_reason, scopes), figures)


def _notices(by_reason: dict[str, dict[str, float]], scopes: dict[str, list[str]]) -> list[Notice]:
    notices = []
    for code, count in by_reason["classifier_skipped_traces_total"].items():
        traces = plural(int(count), "trace")
        if code in SKIPPED and SKIPPED[code].cure:
            headline = f"{traces} looked like an agent's, but gave no run"
            notices.append(Notice(code, headline, *SKIPPED[code], tuple(sorted(scopes[code]))))
        elif code in _NOT_AGENTS:  # such traffic is normal beside agents
            cause, cure = SKIPPED[code].meaning, _NOT_AGENTS[code]
            notices.append(Notice(code, f"{traces} gave no run", cause, cure, only_while_empty=True))
    if unreadable := by_reason["classifier_dead_letters_total"]:
        cause = "The reasons: " + ", ".join(f"{code} ({count:,.0f})" for code, count in unreadable.items())
        cure = "Send OTLP traces, as protobuf or JSON. The log says what was wrong with each"
        headline = f"{plural(int(sum(unreadable.values())), 'message')} could not be read"
        notices.append(Notice("unreadable", headline, cause, cure))
    if by_reason["classifier_rubric_stale"][""]:
        cause, cure = "The one before it is still in force", "The log gives the file and line to mend"
        notices.append(Notice("rubric", "The changed rubric could not be loaded", cause, cure))
    return notices
