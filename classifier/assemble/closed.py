"""A trace whose wait is over."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from classifier.assemble.open_trace import OpenTrace
from classifier.assemble.plain import PlainTrace
from classifier.assemble.state import Marker
from classifier.assemble.triage import AGENT_LIKE
from classifier.model.spans import Fragment

_INCOMPLETE_REASONS = {"max_age": "trace_too_old", "max_size": "trace_too_large", "memory": "memory_limit"}


class Closed(Struct):
    partition: int
    trace_id: str
    reason: str
    """What ended the wait: grace, idle, whole_message, max_age, max_size, memory or shutdown."""
    closed_at: float
    offsets: list[int]
    has_root: bool
    skipped: str | None = None
    """Why it can hold no run. Such a trace comes without its fragments."""
    fragments: Sequence[Fragment] = ()
    incomplete_reason: str | None = None
    judge_required: bool = False
    opened_at: float = 0
    earlier: Marker | None = None
    parents: Mapping[str, str | None] = {}
    stale_spans: int = 0
    saved: bool = False


def close_plain(partition: int, trace: PlainTrace, reason: str | None = None) -> Closed:
    reason = reason or ("grace" if trace.has_root else "idle")
    skipped = "service_excluded" if trace.signs & AGENT_LIKE else "no_agent_span"
    offsets = [part[0] for part in trace.parts]
    return Closed(partition, trace.trace_id, reason, trace.deadline, offsets, trace.has_root, skipped)


def close_open(partition: int, trace: OpenTrace, reason: str, time: float, read: list[Fragment] | None) -> Closed:
    """`read` are the fragments that its outline has just read."""
    outline, fresh = trace.update_outline()
    fresh = fresh or read or []
    fragments = trace.fragments() if len(fresh) < len(trace.stored) else fresh
    reason = trace.limit_reached or reason
    return Closed(
        partition,
        trace.trace_id,
        reason,
        time,
        [each.offset for each in trace.stored],
        trace.has_root,
        None if trace.stored else "input_lost",
        fragments,
        trace.incomplete_reason or _INCOMPLETE_REASONS.get(reason),
        trace.judge_required,
        trace.opened_at,
        trace.earlier,
        outline.parents,
        outline.stale_spans,
        trace.saved,
    )
