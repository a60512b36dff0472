"""One trace that is waiting for more spans."""

from dataclasses import dataclass, field

import lz4.block
from msgspec import Struct

from classifier.assemble.outline import TraceOutline
from classifier.assemble.state import Marker
from classifier.assemble.waits import Waits
from classifier.model.spans import Fragment, FragmentKind

# What Python spends on top of the payloads, in bytes.
_TRACE_OVERHEAD = 600
_FRAGMENT_OVERHEAD = 300
_OUTLINED_SPAN_OVERHEAD = 120


class StoredFragment(Struct):
    """What is kept of a fragment while its trace waits."""

    offset: int
    kind: FragmentKind
    payload: bytes
    compressed: bool
    span_count: int
    has_root: bool

    def fragment(self, trace_id: str) -> Fragment:
        payload = lz4.block.decompress(self.payload) if self.compressed else self.payload
        return Fragment(trace_id, self.kind, payload, self.span_count, self.has_root, None, False)


@dataclass(slots=True)
class OpenTrace:
    trace_id: str
    first_offset: int
    opened_at: float
    earlier: Marker | None
    """What was already recorded under this trace id."""
    saved: bool = False
    """Whether a successor would know that it is open."""
    last_seen: float = 0
    scheduled: float = float("inf")
    waits: Waits | None = None
    has_root: bool = False
    judge_required: bool = False
    awaits_parent: bool = False
    """Its grace is over, but some span's parent has not come."""
    incomplete_reason: str | None = None
    span_count: int = 0
    payload_bytes: int = 0
    memory: int = 0
    outline: TraceOutline | None = None
    stored: list[StoredFragment] = field(default_factory=list)

    def add(self, offset: int, fragment: Fragment, waits: Waits, time: float, *, compress: bool) -> None:
        payload = lz4.block.compress(fragment.payload) if compress else fragment.payload
        self.memory += len(payload) + _FRAGMENT_OVERHEAD + (0 if self.stored else _TRACE_OVERHEAD)
        self.stored.append(
            StoredFragment(offset, fragment.kind, payload, compress, fragment.span_count, fragment.has_root)
        )
        self.payload_bytes += len(fragment.payload)
        self.span_count += fragment.span_count
        self.has_root |= fragment.has_root
        self.judge_required |= fragment.judge_required
        self.waits = self.waits.longest(waits) if self.waits else waits
        self.last_seen = max(self.last_seen, time)
        self.awaits_parent = False

    @property
    def in_grace(self) -> bool:
        """Whether the short wait applies: the root has come, or runs were recorded before and no root may come."""
        return not self.awaits_parent and (self.has_root or bool(self.earlier and self.earlier.run_ids))

    @property
    def quiet_at(self) -> float:
        """When the present wait ends."""
        if self.waits is None:
            return float("inf")
        grace, judge_grace, idle = self.waits
        if self.judge_required and self.has_root:
            grace = max(grace, judge_grace)
        return self.last_seen + (grace if self.in_grace else max(grace, idle) if self.has_root else idle)

    def fragments(self, start: int = 0) -> list[Fragment]:
        """Build the fragments anew, so that what is parsed into them does not stay in memory."""
        return [each.fragment(self.trace_id) for each in self.stored[start:]]

    def update_outline(self) -> tuple[TraceOutline, list[Fragment]]:
        """Add the new fragments to the outline. Returns it, and those fragments."""
        outline = self.outline = self.outline or TraceOutline(self.earlier)
        fresh = self.fragments(outline.fragments)
        for fragment in fresh:
            outline.add(fragment, follow_logs=not self.has_root)
            self.memory += fragment.span_count * _OUTLINED_SPAN_OVERHEAD
        return outline, fresh
