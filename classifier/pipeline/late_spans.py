"""Spans under a trace id that already has records: whether they are another run, or only more of those."""

from collections.abc import Iterable, Mapping, Sequence

from classifier.assemble import Closed, Marker
from classifier.model.record import Record
from classifier.pipeline import Classified
from classifier.pipeline.feedback import milliseconds
from classifier.pipeline.run_memory import RememberedRun
from classifier.pipeline.triage import may_hold_feedback

_MAX_REMEMBERED_RUNS = 1000
_MAX_OUTSIDE = 32


def _ran_beside(record: Record, earlier: Marker, closed: Closed) -> bool:
    """Whether it hangs from a span outside the recorded runs, as a request's second background agent does."""
    above = set(ancestors(record["span_id"], closed.parents))
    is_outside = above.isdisjoint(earlier.run_ids) and not above.isdisjoint(earlier.outside)
    return is_outside and milliseconds(record["started_at"]) < earlier.ended_ms


def is_new(record: Record, earlier: Marker, closed: Closed) -> bool:
    """Whether a run under a trace id that already has records is another run, or only more of those."""
    if record["span_id"] in earlier.run_ids:
        return False
    if _ran_beside(record, earlier, closed) or (earlier.whole and encloses(record, closed, ())):
        return True
    later = milliseconds(record["started_at"]) >= earlier.ended_ms
    return (later or (closed.has_root and record["complete"])) if earlier.whole else (later and record["complete"])


def marker_of(closed: Closed, records: Sequence[Record], *, is_rejected: bool) -> Marker | None:
    """None when later spans of the trace lose nothing by starting afresh."""
    before = closed.earlier or Marker(closed.trace_id, 0, (), 0, True)
    if records:
        whole = all(record["complete"] for record in records)
    else:
        whole = before.whole and (bool(before.run_ids) or not (closed.incomplete_reason or is_rejected))
    run_ids = (*before.run_ids, *(record["span_id"] for record in records))[-_MAX_REMEMBERED_RUNS:]
    ended_ms = max([before.ended_ms, *(milliseconds(record["ended_at"]) for record in records)])
    if not run_ids:
        return None if whole else Marker(closed.trace_id, closed.closed_at, (), 0, False)
    outside = outside_runs(run_ids, closed.parents, before.outside)
    return Marker(closed.trace_id, closed.closed_at, run_ids, ended_ms, whole, outside)


def is_part_of(record: Record, remembered: Sequence[RememberedRun]) -> bool:
    """Past the late window: whether it is a recorded run again, or the rest of one that was cut short."""
    return any(run.span_id == record["span_id"] or (not run.complete and _began_in(run, record)) for run in remembered)


def encloses(record: Record, closed: Closed, remembered: Sequence[RememberedRun]) -> bool:
    """Whether it holds spans that came before, as when its sub-agent was recorded alone."""
    top, earlier = record["span_id"], closed.earlier
    if not earlier:
        return any(run.span_id != top and _began_in(run, record) for run in remembered)
    is_another = top in closed.parents and top not in earlier.run_ids
    return is_another and any(top in (each, *ancestors(each, closed.parents)) for each in earlier.outside)


def _began_in(run: RememberedRun, record: Record) -> bool:
    return milliseconds(record["started_at"]) <= (run.time or -1) < milliseconds(record["ended_at"])


def count_late(new: Sequence[Record], closed: Closed, classified: Classified) -> int:
    """How many of the spans belong to runs that were recorded before. `new` are the records of the others."""
    spans = sum(fragment.span_count for fragment in closed.fragments)
    if new:
        ran_beside = closed.earlier and any(_ran_beside(record, closed.earlier, closed) for record in new)
        return 0 if ran_beside or closed.stale_spans >= spans else closed.stale_spans
    if not classified.feedback:
        return spans
    has_work = classified.records or classified.skipped
    return sum(each.span_count for each in closed.fragments if has_work and not may_hold_feedback(each))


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
