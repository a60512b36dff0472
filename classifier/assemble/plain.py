"""Traces that show no sign of an agent, which on a shared topic are nearly all of them.

They are set aside unread, since an agent's spans may yet come under the same trace id. They leave nothing in the
state topic: a successor finds them again by reading on from the committed offset.
"""

import heapq
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Protocol

from msgspec import Struct

from classifier.decode.fields import SPAN_ID_BYTES
from classifier.decode.otlp.skim import columns
from classifier.model.spans import Fragment

_OVERHEAD = 700
_SHARDS = 256
_MAX_ENDED_SPANS = 255

AGENT_LIKE, WANTED = 1, 2
MAY_BE_A_RUN = AGENT_LIKE | WANTED
"""The two signs may be on different fragments, as when a model gateway that is left out serves a wanted service."""


class Triage(Protocol):
    """What the assembler asks about a message. The pipeline answers, since it knows the conventions."""

    def signs(self, fragment: Fragment) -> int:
        """AGENT_LIKE if a span or event may be an agent's, plus WANTED if one is from a service that is classified."""

    def needs_judge(self, fragment: Fragment) -> bool:
        """Whether its trace should wait for a verdict."""

    def scope_needs_judge(self, fragments: Callable[[], list[Fragment]]) -> bool:
        """The same by the rubric's scopes, which only a whole run can answer. It is asked when the grace is over."""


class PlainTrace(Struct, gc=False):
    trace_id: str
    opened_at: float
    parts: list[tuple[int, float, Fragment]] = []
    """Each fragment, after its message's offset and time."""
    signs: int = 0
    has_root: bool = False
    span_ids: bytes = b""
    deadline: float = 0
    memory: int = 0


class PlainTraces:
    def __init__(self) -> None:
        self.traces: OrderedDict[str, PlainTrace] = OrderedDict()
        """In order of first offset."""
        self.memory = 0
        self._deadlines: list[tuple[float, str]] = []

    def add(self, trace: PlainTrace, offset: int, time: float, fragment: Fragment) -> None:
        """Add a fragment to a trace, which may be new, and whose deadline has been set."""
        if fragment.kind == "spans" and len(trace.span_ids) < _MAX_ENDED_SPANS * SPAN_ID_BYTES:
            trace.span_ids += b"".join(columns(fragment).span_ids[:_MAX_ENDED_SPANS])
        fragment.parsed = None
        trace.parts.append((offset, time, fragment))
        trace.memory += (size := len(fragment.payload) + _OVERHEAD + SPAN_ID_BYTES * fragment.span_count)
        self.memory += size
        self.traces[trace.trace_id] = trace
        heapq.heappush(self._deadlines, (trace.deadline, trace.trace_id))
        if len(self._deadlines) > 2 * len(self.traces) + 1000:
            self._deadlines = sorted((each.deadline, each.trace_id) for each in self.traces.values())

    def remove(self, trace: PlainTrace) -> None:
        del self.traces[trace.trace_id]
        self.memory -= trace.memory

    def oldest(self, size: int) -> Iterator[PlainTrace]:
        """The oldest traces that take this many bytes. The caller removes each."""
        target = self.memory - size
        while self.traces and self.memory > target:
            yield next(iter(self.traces.values()))

    def has_due(self, time: float) -> bool:
        return bool(self._deadlines) and self._deadlines[0][0] <= time

    def due(self, time: float) -> Iterator[PlainTrace]:
        """The caller removes each."""
        while self._deadlines and self._deadlines[0][0] <= time:
            deadline, trace_id = heapq.heappop(self._deadlines)
            if (trace := self.traces.get(trace_id)) and trace.deadline == deadline:
                yield trace


class EndedSpans:
    """The span ids of the latest traces that ended with no run, so that a background agent need not wait for them.

    Each entry is a trace id, a count and that many span ids. Byte strings hold a trace in a tenth of a dict's room.
    """

    def __init__(self, room: int) -> None:
        self._shards = [bytearray() for _ in range(_SHARDS)]
        self._shard_room = room // _SHARDS

    def add(self, trace_id: str, span_ids: bytes) -> None:
        key, kept = bytes.fromhex(trace_id), span_ids[: _MAX_ENDED_SPANS * SPAN_ID_BYTES]
        shard = self._shards[sum(key) % _SHARDS]
        shard += b"%b%c%b" % (key, len(kept) // SPAN_ID_BYTES, kept)
        if len(shard) > self._shard_room:
            del shard[: len(shard) // 8]

    def of(self, trace_id: str) -> set[str]:
        key, found = bytes.fromhex(trace_id), set[str]()
        shard, start = self._shards[sum(key) % _SHARDS], 0
        while (start := shard.find(key, start) + len(key)) >= len(key) and start < len(shard):
            ids = shard[start + 1 : start + 1 + SPAN_ID_BYTES * shard[start]]
            found.update(ids.hex(" ", SPAN_ID_BYTES).split())
        return found
