"""Reading the input topic: a time range of it, or one trace, gathered as the worker did.

A topic can be far too long to read, so a search starts where the trace most likely is: in the partition of its key,
and in the last hour. Once a message of it is found, the time round that message is read again for the rest.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from classifier.commands.finding import Found, Piece, Wanted, find_trace
from classifier.commands.replay import lead_in_ms, with_lead_in
from classifier.files.reading import OnRejected
from classifier.kafka.keys import HASHERS, is_keyed, trace_key
from classifier.kafka.scan import Scan, TopicMessage, open_scan
from classifier.model.errors import UsageError
from classifier.model.prose import plural
from classifier.model.spans import Fragment
from classifier.model.time_range import TimeRange
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream, TraceResult
from classifier.pipeline.triage import may_hold_feedback

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]

_LOOK_BACK_MS = (3_600_000, 86_400_000)
_FEW_MESSAGES = 100_000
_ID_AS_KEY = re.compile(rb"[0-9a-f]{32}")


class _Message(NamedTuple):
    timestamp: int
    partition: int
    offset: int
    fragments: list[Fragment]
    """All that it holds, other traces' too."""


class TopicSearch:
    def __init__(self, pipeline: Pipeline, topic: str, now: float, progress: Progress) -> None:
        self._pipeline, self.name, self._now, self._progress = pipeline, topic, now, progress
        self._stream, self._assembly, self._partitions = Stream(pipeline), pipeline.settings.assembly, 0
        self._gaps: dict[int, float] = {}
        """By partition, the time of the first message that retention has left."""
        self._seems_keyed = True
        """Until a message is met that is not keyed by its trace."""

    def find(self, wanted: Wanted, window: TimeRange) -> Found | None:
        every = ((place, [fragment]) for place, _, fragment in self._every_fragment(window))
        named = None if wanted.trace_id else find_trace(wanted, every)
        if (trace_id := named[1][0].trace_id if named else wanted.trace_id) is None:
            return None
        messages: list[_Message] = []
        results: list[TraceResult] = []
        for first in self._first_messages(trace_id, window):
            places = {message[:3]: message for message in (*self._whole(trace_id, [first]), *messages)}
            messages = sorted(places.values(), key=lambda message: message[:3])
            results = list(self._results(trace_id, messages))
            # Feedback or a stray span can come hours after its run, and so be met first.
            if any(record["complete"] for result in results for record in result.records):
                break
            if any(result.skipped and result.closed.has_root and not result.feedback for result in results):
                break
        return self._assembled(trace_id, messages, results) if messages else None

    def fragments(self, window: TimeRange, reject: OnRejected) -> Iterator[tuple[str, Fragment]]:
        """All that a run which ended in the window may be made of, and the feedback that has come since."""
        spans = TimeRange(None, window.until and window.until + lead_in_ms(self._assembly))
        to_the_end = with_lead_in(TimeRange(window.since), self._assembly)
        for place, timestamp, fragment in self._every_fragment(to_the_end, reject):
            if timestamp in spans or may_hold_feedback(fragment):
                yield place, fragment

    def naming(self, trace_ids: Collection[str], since: int | None) -> Iterator[list[Fragment]]:
        """The later evaluations that are in, or name, one of the traces. Of a long topic, their partitions are read."""
        raw = [bytes.fromhex(one) for one in trace_ids]
        with self._open(with_lead_in(TimeRange(since), self._assembly)) as scan:
            likely = {number for one in trace_ids for number in _likely_partitions(one, len(scan.partitions))}
            narrow = self._seems_keyed and scan.size > _FEW_MESSAGES
            for message in self._read(scan, sorted(likely) if narrow else scan.partitions):
                for fragment in filter(may_hold_feedback, self._stream.decode(message.value or b"")[0]):
                    if fragment.trace_id in trace_ids or any(one in fragment.payload for one in raw):
                        yield [fragment]

    def _open(self, window: TimeRange) -> AbstractContextManager[Scan]:
        return open_scan(self._pipeline.settings.kafka, self.name, window)

    def _read(self, scan: Scan, partitions: Sequence[int]) -> Iterator[TopicMessage]:
        with self._progress(f"Reading {plural(len(partitions), 'partition')} of {self.name}", scan.size) as advance:
            for partition in partitions:
                for index, message in enumerate(scan.read(partition)):
                    advance(1)
                    if index == 0 and scan.begins_with_a_gap(partition):
                        self._gaps[partition] = message.timestamp / 1000
                    if message.timestamp in scan.window:
                        yield message

    def _every_fragment(
        self, window: TimeRange, reject: OnRejected | None = None
    ) -> Iterator[tuple[str, int, Fragment]]:
        with self._open(window) as scan:
            for message in self._read(scan, scan.partitions):
                place = scan.place(message.partition, message.offset)
                fragments, rejected = self._stream.decode(message.value or b"")
                if rejected and reject:
                    reject(place, rejected)
                yield from ((place, message.timestamp, fragment) for fragment in fragments)

    def _first_messages(self, trace_id: str, window: TimeRange) -> Iterator[_Message]:
        """The trace's first message in each stretch that has one, the likeliest stretch first."""
        end = window.until or int(self._now * 1000)
        starts = [end - back for back in _LOOK_BACK_MS if end - back > (window.since or 0)]
        for is_likely in (True, False):
            keyed = False
            for since, until in zip([*starts, window.since], [window.until, *starts], strict=True):
                with self._open(TimeRange(since, until)) as scan:
                    self._partitions = len(scan.partitions)
                    likely = _likely_partitions(trace_id, self._partitions)
                    partitions = likely if is_likely else [n for n in scan.partitions if n not in likely]
                    found = next(self._messages(scan, partitions, trace_id), None)
                if found:
                    keyed = self._seems_keyed
                    yield found
            if keyed or len(likely) == self._partitions:
                return

    def _whole(self, trace_id: str, messages: list[_Message]) -> list[_Message]:
        """Reads on both sides of the messages, as far as the worker would wait, until that finds no more."""
        while True:
            first, last = min(message.timestamp for message in messages), max(message.timestamp for message in messages)
            around = TimeRange(first, last + lead_in_ms(self._assembly) + 1)
            with self._open(with_lead_in(around, self._assembly)) as scan:
                narrow = self._seems_keyed and scan.size > _FEW_MESSAGES
                near = {messages[0].partition, *_likely_partitions(trace_id, self._partitions)}
                found = list(self._messages(scan, sorted(near) if narrow else scan.partitions, trace_id))
            if len(found) <= len(messages) and (self._seems_keyed or not narrow):
                return messages
            messages = found or messages

    def _messages(self, scan: Scan, partitions: Sequence[int], trace_id: str) -> Iterator[_Message]:
        key, raw = trace_key(trace_id), bytes.fromhex(trace_id)
        for message in self._read(scan, partitions):
            value = message.value or b""
            # A message under another trace's key is decoded only if it mentions ours, as a batch of several would.
            if message.key == key or not _ID_AS_KEY.fullmatch(message.key or b"") or raw in value or key in value:
                fragments = self._stream.decode(value)[0]
                self._seems_keyed &= is_keyed(message.key, fragments, self._assembly)
                if any(fragment.trace_id == trace_id for fragment in fragments):
                    yield _Message(message.timestamp, message.partition, message.offset, fragments)

    def _assembled(self, trace_id: str, messages: list[_Message], results: list[TraceResult]) -> Found:
        where = f"{self.name}[{messages[0].partition}]:{messages[0].offset}"
        recorded = [result for result in results if result.records]
        if not recorded and (rejected := next((result.rejected for result in results if result.rejected), None)):
            raise UsageError(f"the trace {trace_id} in {where} cannot be read: {rejected}")
        pieces = [
            Piece(one.closed.fragments, one.closed.incomplete_reason, [record["span_id"] for record in one.records])
            for one in recorded
        ]
        own = [fragment for message in messages for fragment in message.fragments if fragment.trace_id == trace_id]
        notes = []
        if late := sum(result.late_spans for result in results):
            notes.append(f"{plural(late, 'span')} came after the wait was over, too late for the record.")
        if any(result.closed.reason == "shutdown" for result in results):
            notes.append("The worker is still waiting for more of this trace, so its record may differ.")
        return Found(where, pieces or [Piece(own)], notes)

    def _results(self, trace_id: str, messages: list[_Message]) -> Iterator[TraceResult]:
        stream = Stream(self._pipeline)
        partitions = [messages[0].partition] if self._seems_keyed else self._gaps
        stream.assembler.partition(0).lost_before = max((self._gaps.get(each, 0) for each in partitions), default=0)
        for message in messages:
            time, own = message.timestamp / 1000, [each for each in message.fragments if each.trace_id == trace_id]
            yield from stream.due(drained_at=time)
            yield from stream.add(own, self._now, timestamp=time)
        yield from stream.due(drained_at=self._now)
        yield from stream.finish()


def _likely_partitions(trace_id: str, partitions: int) -> list[int]:
    """Where the Collector and our exporter put the key, and where Kafka's usual clients do."""
    return list(dict.fromkeys(hasher(trace_key(trace_id), partitions) for hasher in HASHERS))
