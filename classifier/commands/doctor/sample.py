"""The newest messages of the input topic, read with no group and put through the worker's own stages."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from kafka import TopicPartition

from classifier.commands.doctor.sampling import SamplingSigns
from classifier.config.settings.kafka import KafkaSettings
from classifier.decode import build_trace
from classifier.dialects.stacks import Stack, identify_stack
from classifier.kafka.clients import make_consumer
from classifier.kafka.keys import partition_for, trace_key
from classifier.model.errors import Rejected
from classifier.model.record import Record
from classifier.model.spans import Fragment
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream, TraceResult

READ_SECONDS = 30


class SampledMessage(NamedTuple):
    partition: int
    offset: int
    timestamp: float
    key: bytes | None
    value: bytes
    near_start: bool
    """It is close to where the sample begins, so its trace may have begun before that."""


def read_tail(settings: KafkaSettings, partitions: int, size: int) -> Iterator[SampledMessage]:
    """At most `size` messages, and what can be read in READ_SECONDS."""
    with closing(make_consumer(settings)) as consumer:
        sources = [TopicPartition(settings.input_topic, number) for number in range(partitions)]
        consumer.assign(sources)
        beginnings, ends = consumer.beginning_offsets(sources), consumer.end_offsets(sources)
        starts = {}
        # The emptiest first, so that what they leave of their share goes to the others.
        for index, source in enumerate(sorted(sources, key=lambda each: ends[each] - beginnings[each])):
            starts[source] = max(beginnings[source], ends[source] - size // (partitions - index))
            size -= ends[source] - starts[source]
            consumer.seek(source, starts[source])

        deadline = time.monotonic() + READ_SECONDS
        while time.monotonic() < deadline:
            finished = [source for source in sources if consumer.position(source) >= ends[source]]
            if len(finished) == partitions:
                return
            consumer.pause(*finished)
            for source, batch in consumer.poll(200).items():
                start, end = starts[source], ends[source]
                margin = start + (end - start) // 10 if start else 0
                for each in batch:
                    if each.offset < end:
                        value, near_start = each.value or b"", each.offset < margin
                        yield SampledMessage(
                            source.partition, each.offset, each.timestamp / 1000, each.key, value, near_start
                        )


@dataclass(slots=True)
class AgentSample:
    stack: Stack
    records: list[Record] = field(default_factory=list)


@dataclass(slots=True)
class KeyCounts:
    """Counts of OTLP messages. A transcript is whole, so its key does not matter."""

    messages: int = 0
    unkeyed: int = 0
    foreign: int = 0
    """Keyed by something other than their trace id."""
    hashed_otherwise: int = 0
    """Keyed by trace id, but not on the partition that the Collector picks."""
    partitions: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    appearances: Counter[str] = field(default_factory=Counter)
    """How many messages each trace's spans came in."""


class Sample:
    def __init__(self, pipeline: Pipeline, partitions: int) -> None:
        self.messages = self.late_spans = self.unfinished = 0
        self.newest = 0.0
        self.keys = KeyCounts()
        self.rejected: Counter[str] = Counter()
        self.first_rejections: dict[str, str] = {}
        self.skipped: Counter[str] = Counter()
        self.scopes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """The instrumentation scopes of skipped traces, by reason."""
        self.sampling: defaultdict[str, SamplingSigns] = defaultdict(SamplingSigns)
        """By service."""
        self.agents: dict[tuple[str, str, str], AgentSample] = {}
        """By service, agent and stack, since each stack has its own blind spots."""
        self._stream = Stream(pipeline)
        self._limits, self._conventions = pipeline.settings.limits, pipeline.conventions
        self._weight_attribute = pipeline.settings.runs.sampling_weight_attribute
        self._partitions = partitions
        self._began_earlier: set[str] = set()

    def read(self, messages: Iterable[SampledMessage], now: float) -> None:
        for message in messages:
            self._take(self._add(message, now))
        for partition in range(self._partitions):
            self._take(self._stream.due(partition, drained_at=now))
        self._take(self._stream.finish())

    def _add(self, message: SampledMessage, now: float) -> Iterator[TraceResult]:
        self.messages += 1
        self.newest = max(self.newest, message.timestamp)
        fragments, rejected = self._stream.decode(message.value)
        if rejected:
            self._reject(rejected, f"partition {message.partition}, offset {message.offset}")
        elif not fragments:
            self.skipped["no_spans"] += 1
        if message.near_start:
            self._began_earlier.update(fragment.trace_id for fragment in fragments if fragment.kind != "transcript")
        if traced := [fragment for fragment in fragments if fragment.kind != "transcript"]:
            self._note_key(message, traced)
        # Taken as keyed: the keys have a check of their own, and should not hide what the traces hold.
        return self._stream.add(
            fragments, now, partition=message.partition, offset=message.offset, timestamp=message.timestamp
        )

    def _note_key(self, message: SampledMessage, fragments: list[Fragment]) -> None:
        keys = self.keys
        keys.messages += 1
        if not message.key:
            keys.unkeyed += 1
        elif any(message.key != trace_key(fragment.trace_id) for fragment in fragments):
            keys.foreign += 1
        elif partition_for(message.key, self._partitions) != message.partition:
            keys.hashed_otherwise += 1
        for fragment in fragments:
            keys.partitions[fragment.trace_id].add(message.partition)
            keys.appearances[fragment.trace_id] += 1

    def _take(self, outcomes: Iterable[TraceResult]) -> None:
        for outcome in outcomes:
            closed = outcome.closed
            if closed.trace_id in self._began_earlier or (closed.reason == "shutdown" and not closed.has_root):
                self.unfinished += 1
                continue
            self.late_spans += outcome.late_spans
            if outcome.rejected:
                self._reject(outcome.rejected, f"trace {closed.trace_id}")
            if outcome.skipped:
                self.skipped[outcome.skipped] += 1
                self.scopes[outcome.skipped].update(outcome.scopes)
            if outcome.records:
                trace = build_trace(closed.fragments, self._limits)
                stack = identify_stack(trace, self._conventions)
                service = outcome.records[0]["labels"]["service_name"] or ""
                self.sampling[service].add(trace, outcome.records, self._weight_attribute)
                for record in outcome.records:
                    name = (record["labels"]["service_name"] or "", record["labels"]["agent"] or "", stack.name)
                    self.agents.setdefault(name, AgentSample(stack)).records.append(record)

    def _reject(self, rejected: Rejected, where: str) -> None:
        self.rejected[rejected.reason] += 1
        self.first_rejections.setdefault(rejected.reason, f"{where}: {rejected.detail}")
