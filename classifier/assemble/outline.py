"""The shape of a trace so far, from ids and times alone."""

from collections.abc import Collection, Iterable, Mapping

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from classifier.assemble.state import Marker
from classifier.decode.otlp.protobuf import groups
from classifier.decode.reading import ReadFragment, read_short
from classifier.model.spans import Fragment

_MAX_OUTSIDE = 32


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
        self.fragments += 1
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


def ancestors(span_id: str, parents: Mapping[str, str | None]) -> list[str]:
    """Nearest first. The last may be a span that never came."""
    found: dict[str, None] = {}
    while (parent := parents.get(span_id)) and parent not in found:
        found[span_id := parent] = None
    return list(found)


def outside_runs(tops: Iterable[str], parents: Mapping[str, str | None], known: Iterable[str]) -> tuple[str, ...]:
    """The spans above the runs with these tops, and those beside them. A later run may hang from any of these."""
    inside = set(tops)
    above = [span_id for top in sorted(inside)[:_MAX_OUTSIDE] for span_id in ancestors(top, parents)]
    outside = [span_id for span_id in dict.fromkeys([*known, *above]) if span_id not in inside]
    if outside:
        children: dict[str | None, list[str]] = {}
        for span_id in sorted(parents.keys() - inside - set(outside)):
            children.setdefault(parents[span_id], []).append(span_id)
        for span_id in outside:
            outside += children.pop(span_id, ())
    return tuple(outside[:_MAX_OUTSIDE])
