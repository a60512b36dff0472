"""One trace that is waiting for more spans.

A short trace is held as its messages' bytes. A long one is read as it arrives, so that its repeats are held once.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import lz4.block
from msgspec import Struct

from classifier.assemble.outline import TraceOutline
from classifier.assemble.state import Marker
from classifier.assemble.waits import Waits
from classifier.decode.reading import SHORT_TRACE_BYTES, SHORT_TRACE_SPANS, ReadFragment, TraceReader
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment, FragmentKind

# What Python spends on top of the payloads, in bytes.
_TRACE_OVERHEAD = 600
_FRAGMENT_OVERHEAD = 300
_OUTLINED_SPAN_OVERHEAD = 250
_SHED_TRACE_BYTES = 32 * 1024
"""Room for about eight spans, which is enough to show that there was a run."""


class StoredFragment(Struct):
    """What is kept of a fragment while its trace waits."""

    offset: int
    kind: FragmentKind
    payload: bytes
    compressed: bool
    span_count: int
    has_root: bool
    read: ReadFragment | None = None

    def fragment(self, trace_id: str) -> Fragment:
        payload = lz4.block.decompress(self.payload) if self.compressed else self.payload
        return Fragment(trace_id, self.kind, payload, self.span_count, self.has_root, None, False, self.read)


@dataclass(slots=True)
class OpenTrace:
    trace_id: str
    first_offset: int
    opened_at: float
    earlier: Marker | None
    """What was already recorded under this trace id."""
    saved: bool = False
    """Whether a successor would know that it is open."""
    ended: Collection[str] = ()
    """The spans that came earlier under this trace id, with a root and no run."""
    last_seen: float = 0
    scheduled: float = float("inf")
    waits: Waits | None = None
    has_root: bool = False
    judge_required: bool = False
    awaits_parent: bool = False
    """Its grace is over, but some span's parent has not come."""
    incomplete_reason: str | None = None
    limit_reached: str | None = None
    """`max_size` or `memory`, once it has given up content. It then waits only for the spans that name its agent."""
    span_count: int = 0
    payload_bytes: int = 0
    """Of the fragments that are held unread."""
    memory: int = 0
    outline: TraceOutline | None = None
    reader: TraceReader | None = None
    stored: list[StoredFragment] = field(default_factory=list)

    def add(self, offset: int, fragment: Fragment, waits: Waits, time: float, *, compress: bool) -> None:
        self.memory += _FRAGMENT_OVERHEAD + (0 if self.stored else _TRACE_OVERHEAD)
        self.stored.append(stored := StoredFragment(offset, fragment.kind, b"", False, 0, fragment.has_root))
        stored.span_count = fragment.span_count
        if not (self.reader and self._read(self.reader, stored, fragment)):
            stored.payload = lz4.block.compress(fragment.payload) if compress else fragment.payload
            stored.compressed = compress
            self.memory += len(stored.payload)
            self.payload_bytes += len(fragment.payload)
        self.span_count += 1 if fragment.kind == "logs" else fragment.span_count
        self.has_root |= fragment.has_root
        self.judge_required |= fragment.judge_required
        self.waits = self.waits.longest(waits) if self.waits else waits
        self.last_seen = max(self.last_seen, time)
        self.awaits_parent = False

    def grows_long(self, fragment: Fragment, room: int, *, under_pressure: bool) -> bool:
        """Looking for repeats costs time and saves memory, so it starts sooner when memory is short."""
        most = min(SHORT_TRACE_BYTES // 4 if under_pressure else SHORT_TRACE_BYTES, room)
        size, spans = self.payload_bytes + len(fragment.payload), self.span_count + fragment.span_count
        return not self.reader and (size > most or spans > SHORT_TRACE_SPANS)

    def read_with(self, reader: TraceReader) -> None:
        """Hold it as this reader reads it, from its first fragment on."""
        self.memory -= self.reader.size if self.reader else 0
        self.reader = reader
        for stored in self.stored:
            fragment, held = stored.fragment(self.trace_id), len(stored.payload)
            if self._read(reader, stored, fragment):
                self.memory -= held
                self.payload_bytes -= len(fragment.payload)

    def shed(self) -> None:
        """Give up nearly all of its memory."""
        self.limit_reached = self.limit_reached or "memory"
        self.outline = None
        self.read_with(TraceReader(_SHED_TRACE_BYTES, room=0))

    def _read(self, reader: TraceReader, stored: StoredFragment, fragment: Fragment) -> bool:
        if fragment.kind == "transcript":
            return False
        self.memory -= reader.size
        try:
            stored.read = reader.read(fragment).parsed
        except Rejected:
            return False  # It is rejected again, with its trace, when that closes.
        finally:
            self.memory += reader.size
        stored.payload, stored.compressed = b"", False
        if reader.lost_content:
            self.limit_reached = self.limit_reached or "max_size"
        return True

    @property
    def in_grace(self) -> bool:
        """Whether the short wait applies: the root has come, now or before the trace last closed."""
        return not self.awaits_parent and bool(self.has_root or self.ended or (self.earlier and self.earlier.run_ids))

    @property
    def quiet_at(self) -> float:
        """When the present wait ends."""
        if self.waits is None:
            return float("inf")
        grace, judge_grace, idle = self.waits
        if self.judge_required and (self.has_root or self.ended or (self.earlier and self.earlier.outside)):
            grace = max(grace, judge_grace)
        return self.last_seen + (grace if self.in_grace else max(grace, idle) if self.has_root else idle)

    def fragments(self, start: int = 0) -> list[Fragment]:
        """Build the fragments anew, so that what is parsed into them does not stay in memory."""
        return [each.fragment(self.trace_id) for each in self.stored[start:]]

    def update_outline(self) -> tuple[TraceOutline, list[Fragment]]:
        """Add the new fragments to the outline. Returns it, and those fragments."""
        outline = self.outline = self.outline or TraceOutline(self.earlier, self.ended)
        fresh, known = self.fragments(outline.fragments), len(outline.parents)
        for fragment in fresh:
            if not (self.reader and fragment.payload):  # Those are transcripts, or cannot be read.
                outline.add(fragment, follow_logs=not self.has_root)
        outline.fragments = len(self.stored)
        self.memory += (len(outline.parents) - known) * _OUTLINED_SPAN_OVERHEAD
        return outline, fresh
