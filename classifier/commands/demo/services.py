"""The two ways in which the demo runs the product: the Kafka worker, or `local`."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kafka import TopicPartition
from kafka.errors import KafkaError
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from classifier.broker import Broker
from classifier.broker.jar_broker import LOOPBACK
from classifier.commands.local import LocalService
from classifier.commands.local.receiver import serve_receiver
from classifier.commands.serve import Server
from classifier.commands.serve.steps import StepFinder
from classifier.config.settings import HttpSettings, KafkaSettings, Settings
from classifier.exporter import KafkaSpanExporter
from classifier.kafka.clients import make_admin, make_consumer
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import Listener, kafka_source, otlp_source, serve_status
from classifier.pipeline import Pipeline
from classifier.rubric import Rubric
from classifier.sending import feedback
from classifier.worker.loop import KafkaClients, Worker

PARTITIONS = 4
POLL_SECONDS = 0.2
_MAX_SAVED_BATCHES = 1000
_SUGGEST = "trace-classifier rubric suggest {} --where agent=pricing --output suggested.yaml"
# The scripted agents and their judge finish at once, so nothing needs the usual waits.
SETTINGS = Settings.model_validate(
    {
        "assembly": {"grace_seconds": 1, "judge_grace_seconds": 1},
        "metrics": {"model_and_version_labels": True},
        "runs": {"record_attributes": ["tenant"]},
    }
)
ServePage = Callable[[HttpSettings], AbstractContextManager[Listener]]


@dataclass(frozen=True, slots=True)
class Service:
    exporter: SpanExporter
    send_feedback: Callable[[str, str], None]
    """Takes a trace id and a verdict."""
    poll: Callable[[], list[bytes]]
    """The records and feedback records that have come out since the last call, after a short wait for some."""
    running: Future[None]
    rubric: Rubric
    source: str
    """Where the records are read from, in words."""
    hints: Sequence[str]
    """Commands to try while it stays up."""
    serve_own: ServePage
    """Starts the page and the metrics of the worker, or of `local`."""
    serve_fleet: ServePage | None = None
    """Starts the page of `serve`, which needs the topics."""


@contextmanager
def kafka_service(broker: Broker) -> Iterator[Service]:
    kafka = _kafka_settings(broker)
    pipeline = Pipeline(SETTINGS.model_copy(update={"kafka": kafka}))
    metrics = Metrics(pipeline.rubric, SETTINGS.metrics)
    with ExitStack() as stack:
        admin = stack.enter_context(closing(make_admin(kafka)))
        if not broker.throwaway:
            stack.callback(_remove_topics_and_group, admin, kafka)
        outputs = [kafka.output_topic, kafka.effective_feedback_topic]
        topics = {kafka.input_topic: {"num_partitions": PARTITIONS}} | {name: {"num_partitions": 1} for name in outputs}
        admin.create_topics(topics, wait_for_metadata=True)
        worker = Worker(pipeline, metrics, KafkaClients(kafka), time)
        worker.connect()
        running = stack.enter_context(_in_background(worker.run, worker.stop))
        server = Server(pipeline, ["kafka:"], None, lambda where, error: None)
        stack.enter_context(_in_background(server.run, server.stop))
        steps = StepFinder(Pipeline(pipeline.settings, pipeline.rubric), ["kafka:"])
        reader = stack.enter_context(closing(make_consumer(kafka)))
        reader.assign([TopicPartition(name, 0) for name in outputs])

        def poll() -> list[bytes]:
            return [message.value for batch in reader.poll(POLL_SECONDS * 1000).values() for message in batch]

        names = {"BOOTSTRAP_SERVERS": kafka.bootstrap_servers}
        if not broker.throwaway:
            names |= {"INPUT_TOPIC": kafka.input_topic, "OUTPUT_TOPIC": kafka.output_topic, "GROUP_ID": kafka.group_id}
        variables = " ".join(f"CLASSIFIER_KAFKA__{name}={value}" for name, value in names.items())
        yield Service(
            KafkaSpanExporter(kafka.bootstrap_servers, kafka.input_topic, timeout_seconds=30),
            partial(feedback, bootstrap_servers=kafka.bootstrap_servers, topic=kafka.input_topic, timeout_seconds=30),
            poll,
            running,
            pipeline.rubric,
            source=f"the topic {kafka.output_topic}",
            hints=[
                f"export {variables}",
                "trace-classifier breakdown kafka: --bucket tool_loop --where agent=orders",
                _SUGGEST.format("kafka:"),
                "trace-classifier doctor",
            ],
            serve_own=partial(serve_status, metrics, ready=worker.ready, source=kafka_source(kafka)),
            serve_fleet=partial(server.listen, steps=steps, flags=["--bootstrap-servers", kafka.bootstrap_servers]),
        )


class _SavingExporter(OTLPSpanExporter):
    """Also saves the first batches in a folder, since `local` keeps no trace that a command could read."""

    def __init__(self, endpoint: str, folder: str) -> None:
        super().__init__(endpoint)
        self._files = (Path(folder, f"{number:04}.pb") for number in range(_MAX_SAVED_BATCHES))

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if file := next(self._files, None):
            file.write_bytes(encode_spans(spans).SerializeToString())
        return super().export(spans)


@contextmanager
def local_service() -> Iterator[Service]:
    pipeline = Pipeline(SETTINGS)
    metrics = Metrics(pipeline.rubric, SETTINGS.metrics)
    written: deque[bytes] = deque()

    def poll() -> list[bytes]:
        time.sleep(0 if written else POLL_SECONDS)
        return [written.popleft() for _ in range(len(written))]

    local = LocalService(pipeline, metrics, written.extend, write_feedback=written.extend)
    with (
        TemporaryDirectory(prefix="demo-traces-") as folder,
        serve_receiver(local, SETTINGS.limits, LOOPBACK, 0) as receiver,
        _in_background(local.run, local.stop) as running,
    ):
        yield Service(
            _SavingExporter(f"{receiver.url}/v1/traces", folder),
            partial(feedback, endpoint=receiver.url),
            poll,
            running,
            pipeline.rubric,
            source="the output of `local`",
            hints=[f"OTEL_EXPORTER_OTLP_ENDPOINT={receiver.url} python your_agent.py", _SUGGEST.format(folder)],
            serve_own=partial(serve_status, metrics, ready=local.ready, source=otlp_source(receiver.url)),
        )


def _kafka_settings(broker: Broker) -> KafkaSettings:
    if broker.throwaway:
        return KafkaSettings(bootstrap_servers=broker.bootstrap_servers)
    name = f"trace-classifier-demo-{uuid.uuid4().hex[:8]}"
    return KafkaSettings(
        bootstrap_servers=broker.bootstrap_servers,
        input_topic=f"{name}-spans",
        output_topic=f"{name}-records",
        dead_letter_topic=f"{name}-dead-letters",
        group_id=name,
    )


def _remove_topics_and_group(admin: Any, kafka: KafkaSettings) -> None:
    with suppress(KafkaError):
        admin.delete_topics(kafka.topics, raise_errors=False)
        admin.delete_groups([kafka.group_id])


@contextmanager
def _in_background(run: Callable[[], None], stop: Callable[[], None]) -> Iterator[Future[None]]:
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(run)
        finally:
            stop()
