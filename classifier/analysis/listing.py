"""`runs`: the runs themselves. These classes are its JSON, so fields are only ever added."""

from array import array
from typing import Any

from msgspec import Struct

from classifier.analysis.codes import CodeTable
from classifier.analysis.counted_run import CountedRun, TraceLink, example_of
from classifier.analysis.entries import StoredEvidence
from classifier.analysis.store import RunStore
from classifier.analysis.tally import NOT_IN_RECORD
from classifier.model.feedback import FeedbackVerdict
from classifier.model.rates import Counts
from classifier.model.time_range import format_time


class ListedRun(Struct):
    trace_id: str | None
    id: str | None
    span_id: str | None
    task_id: str | None
    conversation_id: str | None
    started_at: str | None
    source: str | None
    link: str | None
    labels: dict[str, Any]
    attributes: dict[str, Any]
    outcome: str | None
    primary_bucket: str | None
    fired: list[str]
    """Shadow buckets included."""
    evidence: tuple[StoredEvidence, ...]
    """Of the bucket that was asked for, or else of the primary one."""
    feedback: FeedbackVerdict | None
    sampling_weight: float


class Listing(Struct):
    bucket: str | None
    matched: int
    """How many runs there are to list, whatever the limit."""
    selected: int
    """How many passed `--where`, whether the bucket fired or not."""
    unavailable_reasons: dict[str, int]
    """Of those, the runs on which the bucket could not be measured."""
    runs: list[ListedRun]
    """Newest first."""


def list_runs(store: RunStore, bucket: str | None, limit: int, link: TraceLink | None) -> Listing:
    counts = Counts()
    listing = Listing(bucket, 0, 0, counts.unavailable, [])
    for run in store.runs(0, "time DESC, position"):
        listing.selected += 1
        if bucket is None or bucket in run.evidence:
            listing.matched += 1
            if len(listing.runs) < limit:
                listing.runs.append(_listed(run, store.code_table, bucket, link))
        else:
            result = store.code_table.by_bucket(array("I", run.codes)).get(bucket)
            counts.add(result.status if result else "unavailable", result.reason if result else NOT_IN_RECORD, 1)
    return listing


def _listed(run: CountedRun, code_table: CodeTable, bucket: str | None, link: TraceLink | None) -> ListedRun:
    summary = code_table.summaries[array("I", run.codes)[0]]
    primary = summary.primary or None
    return ListedRun(
        trace_id=run.trace_id,
        id=run.id,
        span_id=run.span_id,
        task_id=run.task,
        conversation_id=run.conversation,
        started_at=None if run.time is None else format_time(round(run.time * 1000)),
        source=run.source,
        link=example_of(run, link, bucket or primary).link,
        labels=run.labels,
        attributes=run.attributes,
        outcome=summary.outcome,
        primary_bucket=primary,
        fired=list(run.evidence),
        evidence=run.evidence.get(bucket or primary or "", ()),
        feedback=run.feedback,
        sampling_weight=run.weight,
    )
