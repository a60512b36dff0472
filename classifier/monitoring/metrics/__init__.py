"""The process's metrics. A command counts into them after each commit; the web server reads them from its threads."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder

from classifier import __version__
from classifier.config.settings import MetricsSettings
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record, encode_record
from classifier.monitoring.metrics.catalogue import MAX_SCOPES, WORKER_METRICS
from classifier.monitoring.metrics.counts import CountsByLabelSet, agent_metrics_text
from classifier.tally.codes import CODES
from classifier.tally.entries import decode_entry
from classifier.tally.history import History
from classifier.tally.ledger import Step
from classifier.tally.names import CappedNames
from classifier.tally.stored import StoredFeedback
from classifier.tally.verdicts import Settler

if TYPE_CHECKING:
    from classifier.rubric import Rubric

_RECORD_DELAY_BOUNDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_LEDGER_BYTES = 24_000_000
"""The page can list, replace and settle about the last 100,000 runs."""


class Metrics:
    """Records go to `count_records` and lag to `set_lag`. The other health metrics are prometheus-client objects:
    `metrics.messages.inc(n)`, `metrics.dead_letters.labels(reason).inc()`, `metrics.open_traces.set(n)`."""

    def __init__(self, rubric: "Rubric", settings: MetricsSettings, clock: Callable[[], float] = time.time) -> None:
        self.started_at = clock()
        self._clock = clock
        self._lock = threading.Lock()
        self._counts = CountsByLabelSet(settings)
        self.history = History(settings, Settler(), partial_view=True, ledger_bytes=_LEDGER_BYTES, clock=clock)
        self._scope = CappedNames(MAX_SCOPES)
        self._lag: Mapping[int, int] = {}
        self._health = CollectorRegistry()

        self.messages = self._counter("messages_total")
        self.dead_letters = self._counter("dead_letters_total")
        self.unkeyed_messages = self._counter("unkeyed_messages_total")
        self.lost_messages = self._counter("lost_messages_total")
        self.late_spans = self._counter("late_spans_total")
        self.duplicate_spans = self._counter("duplicate_spans_total")
        self.skipped_traces = self._counter("skipped_traces_total")
        self._skipped_agent_traces = self._counter("skipped_agent_traces_total")
        self.traces_closed = self._counter("traces_closed_total")
        self.commits = self._counter("commits_total")
        self.commit_failures = self._counter("commit_failures_total")
        self.rubric_reloads = self._counter("rubric_reloads_total")
        for result in ("loaded", "failed"):  # there from the start, so that `increase()` sees the first one
            self.rubric_reloads.labels(result)
        self.open_traces = self._gauge("open_traces")
        self.buffered_bytes = self._gauge("buffered_bytes")
        self.delay = self._gauge("delay_seconds")
        delay = _described("record_delay_seconds")
        self.record_delay = Histogram(*delay, buckets=_RECORD_DELAY_BOUNDS, registry=self._health)
        self._rule_failures = self._counter("rule_failures_total")
        self._healthy = self._gauge("healthy")
        self._ready = self._gauge("ready")
        self._rubric_stale = self._gauge("rubric_stale")
        self._rubric_info = self._gauge("rubric_info")
        self.use_rubric(rubric)
        self._gauge("build_info").labels(__version__).set(1)
        ProcessCollector(registry=self._health)

    def use_rubric(self, rubric: "Rubric") -> None:
        """Export this rubric's buckets from now on. A kept bucket's counters go on, an added one's start at 0, and a
        dropped one's series end."""
        self.rubric = rubric
        self.history.use_settler(Settler(judge_name=rubric.parameters.judge_name))
        self._rubric_stale.set(0)
        self._rubric_info.clear()
        self._rubric_info.labels(rubric.name, rubric.version).set(1)

    def count_failed_reload(self) -> None:
        self.rubric_reloads.labels("failed").inc()
        self._rubric_stale.set(1)

    def count_records(
        self, records: Iterable[Record | bytes], outlines: Mapping[str, Sequence[Step]] | None = None
    ) -> None:
        """`outlines` has the steps of runs that may become examples, by record id."""
        texts = (record if isinstance(record, bytes) else encode_record(record) for record in records)
        runs = self.history.add(map(decode_entry, texts), outlines)
        with self._lock:
            self._counts.add(runs, self._clock())
        for code in (code for run in runs for code in CODES.rule_failures.intersection(run.codes)):
            bucket, result = CODES.results[code]
            self._rule_failures.labels(bucket, result.reason).inc()

    def count_unmeasured(self, record: Record) -> None:
        """Lower an agent's coverage by a run that was counted before its last spans told whose it was."""
        for run in self.history.add([decode_entry(encode_record(record))]):
            with self._lock:
                self._counts.add_unmeasured(run, self._clock())

    def count_feedback(self, records: Iterable[FeedbackRecord]) -> None:
        evaluations = [msgspec.convert(each, StoredFeedback) for each in records]
        self.history.add(evaluations)
        now = self._clock()
        with self._lock:
            for evaluation in evaluations:
                self._counts.add_feedback(evaluation, now)

    def count_skipped_agent_traces(self, reason: str, scope: str, traces: int) -> None:
        with self._lock:
            self._skipped_agent_traces.labels(reason, self._scope(scope)).inc(traces)

    def set_lag(self, messages_by_partition: Mapping[int, int]) -> None:
        """Replaces the last call's partitions, so that one that was given up leaves no stale figure."""
        self._lag = dict(messages_by_partition)

    def watch(self, healthy: Callable[[], bool], ready: Callable[[], bool]) -> None:
        """Export the probes' answers, so that alerts see what the orchestrator sees."""
        self._healthy.set_function(healthy)
        self._ready.set_function(ready)

    def scrape(self, accept: str = "") -> tuple[bytes, str]:
        """Every metric, in the format that the Accept header asks for, and that format's content type."""
        encode, content_type = choose_encoder(accept)
        with self._lock:
            sets = self._counts.copy(self._clock())
        text = agent_metrics_text(sets, self._counts.label_names, self.rubric.buckets, "openmetrics" in content_type)
        return text.encode() + encode(self), content_type

    def collect(self) -> Iterator[Metric]:
        """The process's own metrics, without the `agent_*` ones, as prometheus-client's encoders take them."""
        for family in self._health.collect():
            # Prometheus would store each `_created` sample as a series of its own.
            family.samples = [sample for sample in family.samples if not sample.name.endswith("_created")]
            yield family
        lag = GaugeMetricFamily(*_described("lag_messages")[:2], labels=["partition"])
        for partition, messages in sorted(self._lag.items()):
            lag.add_metric([str(partition)], messages)
        yield lag
        yield GaugeMetricFamily(*_described("label_sets")[:2], len(self._counts.by_labels))
        yield CounterMetricFamily(*_described("overflow_runs_total")[:2], self._counts.overflow_runs)

    def _counter(self, name: str) -> Counter:
        return Counter(*_described(name), registry=self._health)

    def _gauge(self, name: str) -> Gauge:
        return Gauge(*_described(name), registry=self._health)


def _described(name: str) -> tuple[str, str, tuple[str, ...]]:
    """A worker metric's full name, help and labels."""
    return next((one.name, one.help, one.labels) for one in WORKER_METRICS if one.name == f"classifier_{name}")
