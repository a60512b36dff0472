"""One trace that is waiting for more spans.

A short trace is held as its messages' bytes. A long one is read as it arrives, so that its repeats are held once.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import lz4.block
from msgspec import Struct
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from classifier.assemble.state import Closed, Marker
from classifier.assemble.waits import Waits
from classifier.decode.otlp.wire import groups
from classifier.decode.reading import SHORT_TRACE_BYTES, SHORT_TRACE_SPANS, ReadFragment, TraceReader, read_short
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment, FragmentKind

# What Python spends on top of the payloads, in bytes.
_TRACE_OVERHEAD = 600
_FRAGMENT_OVERHEAD = 300
_OUTLINED_SPAN_OVERHEAD = 250
_SHED_TRACE_BYTES = 32 * 1024
"""Room for about eight spans, which is enough to show that there was a run."""
_INCOMPLETE_REASONS = {"max_age": "trace_too_old", "max_size": "trace_too_large", "memory": "memory_limit"}


class StoredFragment(Struct, gc=False):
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
        return Fragment(trace_id, self.kind, payload, self.span_count, self.has_root, None, parsed=self.read)


class TraceOutline:
    """Tells whether spans are plainly still to come. It leaves each fragment read, for `build_trace` to reuse."""

    __slots__ = ("_awaited", "_earlier_end_ns", "_may_overlap", "_present", "fragments", "parents", "stale_spans")

    def __init__(self, earlier: Marker | None, ended: Collection[str]) -> None:
        self.fragments = 0
        self.stale_spans = 0
        """Those that had ended when the trace's recorded runs did, and so belong to no later turn."""
        self.parents: dict[str, str | None] = {}
        self._earlier_end_ns = (earlier.ended_ms + 1) * 1_000_000 if earlier else -1
        self._present = {None, *ended, *((*earlier.run_ids, *earlier.outside) if earlier else ())}
        self._may_overlap = bool(earlier and earlier.outside)
        """Under a request, another agent may have been running beside those that were recorded."""
        self._awaited: set[str | None] = set()

    @property
    def awaits_spans(self) -> bool:
        return bool(self._awaited)

    def add(self, fragment: Fragment, *, follow_logs: bool) -> None:
        """With `follow_logs`, a span that a log event names is awaited like a parent."""
        present, awaited = self._present, self._awaited
        if fragment.kind == "spans":
            for span in read_short(fragment):
                present.add(span_id := span.span_id)
                awaited.discard(span_id)
                self.parents[span_id] = span.parent_id or span.remote_parent_id
                self.stale_spans += (is_stale := span.end_ns < self._earlier_end_ns)
                if span.parent_id not in present and (self._may_overlap or not is_stale):
                    awaited.add(span.parent_id)
        elif fragment.kind == "logs" and follow_logs:
            awaited |= _named_spans(fragment) - present


def _named_spans(fragment: Fragment) -> set[str | None]:
    if type(fragment.parsed) is ReadFragment:
        return {logs.events.span_id for logs in fragment.parsed.logs}
    records = (record for _, _, own in groups(LogsData.FromString(fragment.payload)) for record in own)
    return {record.span_id.hex() for record in records if any(record.span_id)}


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
    is_watched: bool = False
    only_feedback: bool = False
    """What it holds so far was found to be feedback, and no run."""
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
        stored = StoredFragment(offset, fragment.kind, b"", False, fragment.span_count, fragment.has_root)
        self.stored.append(stored)
        if not (self.reader and self._read(self.reader, stored, fragment)):
            stored.payload = lz4.block.compress(fragment.payload) if compress else fragment.payload
            stored.compressed = compress
            self.memory += len(stored.payload)
            self.payload_bytes += len(fragment.payload)
        self.span_count += 1 if fragment.kind == "logs" else fragment.span_count
        self.has_root |= fragment.has_root
        self.waits = self.waits.longest(waits) if self.waits else waits
        self.last_seen = max(self.last_seen, time)
        self.awaits_parent = self.only_feedback = False

    def grows_long(self, fragment: Fragment, room: int) -> bool:
        """Whether to start looking for repeats, which costs time and saves memory."""
        size, spans = self.payload_bytes + len(fragment.payload), self.span_count + fragment.span_count
        return not self.reader and (size > min(SHORT_TRACE_BYTES, room) or spans > SHORT_TRACE_SPANS)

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

    @property
    def grace_ends(self) -> float:
        return self.last_seen + (self.waits.grace_seconds if self.waits else 0)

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

    def closed(self, partition: int, reason: str, time: float, read: list[Fragment] | None) -> Closed:
        """`read` are the fragments that its outline has just read."""
        outline, fresh = self.update_outline()
        fresh, reason = fresh or read or [], self.limit_reached or reason
        closed = Closed(partition, self.trace_id, reason, time, [each.offset for each in self.stored], self.has_root)
        closed.skipped = None if self.stored else "input_lost"
        closed.fragments = self.fragments() if len(fresh) < len(self.stored) else fresh
        closed.incomplete_reason = self.incomplete_reason or _INCOMPLETE_REASONS.get(reason)
        closed.opened_at, closed.earlier, closed.saved = self.opened_at, self.earlier, self.saved
        closed.parents, closed.stale_spans = outline.parents, outline.stale_spans
        closed.size = max(self.memory, self.payload_bytes)
        return closed
