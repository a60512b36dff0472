"""The newest messages of the input topic, read with no group and put through the worker's own stages."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.commands.doctor.sampling import SamplingSigns
from classifier.config.settings import KafkaSettings
from classifier.decode.otlp.pieces import pieces
from classifier.decode.otlp.wire import groups
from classifier.dialects.stacks import Stack, identify_stack
from classifier.kafka.keys import is_keyed
from classifier.kafka.scan import open_scan
from classifier.model.errors import Rejected
from classifier.model.reasons import SkippedTraces
from classifier.model.record import Record
from classifier.model.spans import Fragment
from classifier.model.time_range import TimeRange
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
    before_others: bool = False
    """Some partition's sample begins later, so an unkeyed trace may have a part there that was not read."""


def read_tail(settings: KafkaSettings, size: int) -> Iterator[SampledMessage]:
    """At most `size` messages in order of time, and what can be read in READ_SECONDS."""
    with open_scan(settings, settings.input_topic, TimeRange()) as scan:
        kept, deadline = scan.keep_newest(size), time.monotonic() + READ_SECONDS
        unbegun = {number for number, offsets in kept.items() if offsets and offsets.start}
        for each in scan.read_merged(scan.partitions):
            unbegun.discard(each.partition)
            offsets, seconds, value = kept[each.partition], each.timestamp / 1000, each.value or b""
            near_start = bool(offsets.start) and each.offset < offsets.start + len(offsets) // 10
            yield SampledMessage(each.partition, each.offset, seconds, each.key, value, near_start, bool(unbegun))
            if time.monotonic() > deadline:
                return


@dataclass(slots=True)
class AgentSample:
    stack: Stack
    records: list[Record] = field(default_factory=list)


@dataclass(slots=True)
class KeyCounts:
    """Counts of OTLP messages. A transcript is whole, so its key does not matter."""

    messages: int = 0
    unkeyed: int = 0
    """With no key, or with another than their trace id."""
    partitions: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By trace, where each of its messages was."""


class Sample:
    def __init__(self, pipeline: Pipeline) -> None:
        self.messages = self.late_spans = self.unfinished = 0
        self.newest = 0.0
        self.keys = KeyCounts()
        self.rejected: Counter[str] = Counter()
        self.first_rejections: dict[str, str] = {}
        self.skipped = SkippedTraces()
        self.sampling: defaultdict[str, SamplingSigns] = defaultdict(SamplingSigns)
        """By service."""
        self.agents: dict[tuple[str, str, str], AgentSample] = {}
        """By service, agent and stack, since each stack has its own blind spots."""
        self._pipeline, self._stream = pipeline, Stream(pipeline)
        self._weight_attribute = pipeline.settings.runs.sampling_weight_attribute
        self._began_earlier: set[str] = set()

    def read(self, messages: Iterable[SampledMessage], now: float) -> None:
        for message in messages:
            self._take(self._add(message, now))
        self._take(self._stream.due(drained_at=now))
        self._take(self._stream.finish())

    def _add(self, message: SampledMessage, now: float) -> Iterator[TraceResult]:
        self.messages += 1
        self.newest = max(self.newest, message.timestamp)
        fragments, rejected = self._stream.decode(message.value)
        if rejected:
            self._reject(rejected, f"partition {message.partition}, offset {message.offset}")
        elif not fragments:
            self.skipped.add("no_spans")
        if traces := [fragment.trace_id for fragment in fragments if fragment.kind != "transcript"]:
            keyed = is_keyed(message.key, fragments, self._pipeline.settings.assembly)
            if message.near_start or (message.before_others and not keyed):
                self._began_earlier.update(traces)
            self.keys.messages += 1
            self.keys.unkeyed += not keyed
            for trace_id in traces:
                self.keys.partitions[trace_id].append(message.partition)
        return self._stream.add(fragments, now, timestamp=message.timestamp)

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
                self.skipped.add(outcome.skipped, outcome.scopes)
            if outcome.records:
                trace = self._pipeline.trace(closed.fragments)
                stack = identify_stack(trace, self._pipeline.conventions)
                service = outcome.records[0]["labels"]["service_name"] or ""
                self.sampling[service].add(trace, outcome.records, self._weight_attribute, _of_scopes(closed.fragments))
                for record in outcome.records:
                    name = (record["labels"]["service_name"] or "", record["labels"]["agent"] or "", stack.name)
                    self.agents.setdefault(name, AgentSample(stack)).records.append(record)

    def _reject(self, rejected: Rejected, where: str) -> None:
        self.rejected[rejected.reason] += 1
        self.first_rejections.setdefault(rejected.reason, f"{where}: {rejected.detail}")


def _of_scopes(fragments: Iterable[Fragment]) -> dict[str, str]:
    """The attributes of the spans' instrumentation scopes, which a Trace does not keep."""
    payloads = (piece for each in fragments if each.kind == "spans" for piece in pieces(each.payload))
    scopes = (scope for payload in payloads for _, scope, _ in groups(TracesData.FromString(payload)))
    return {pair.key: pair.value.string_value for scope in scopes for pair in scope.attributes}
