"""What is kept of a record while it waits to be counted, and how a run is pointed to."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from classifier.model.feedback import FeedbackVerdict
from classifier.tally.codes import CodeTable
from classifier.tally.entries import StoredEvidence, StoredRecord, StoredUsage

TraceLink = Callable[[str, str], str | None]
"""From a trace id and a span id to the address of a trace viewer."""
_REFUSAL_BUCKETS = ("gave_up", "content_blocked")
_NO_USAGE = StoredUsage()


class CountedRun(Struct, array_like=True, gc=False):
    """A figure that the record does not hold is None, never 0."""

    codes: bytes
    id: str | None
    trace_id: str | None
    span_id: str | None
    task: str | None
    conversation: str | None
    source: str | None
    time: float | None
    weight: float
    score: float | None
    agent: str
    evidence: dict[str, tuple[StoredEvidence, ...]]
    """For each bucket that fired."""
    input_tokens: float | None
    output_tokens: float | None
    seconds: float | None
    tool_calls: float | None
    answered_without_call: bool | None
    refused: bool | None
    tools: dict[str, float] | None
    error_types: list[str]
    labels: dict[str, Any]
    attributes: dict[str, Any]
    clean_but_for_verdict: bool = False
    feedback: FeedbackVerdict | None = None
    """`fail` if any evaluator's latest verdict is. None with no feedback."""
    evaluator: str | None = None
    """One that gave that verdict."""


class Example(Struct):
    """Part of the JSON, so fields are only ever added."""

    trace_id: str | None
    run_id: str | None
    task_id: str | None
    conversation_id: str | None
    source: str | None
    """The file, and the place in it, where that is needed to find the run."""
    link: str | None
    detail: str | None = None


def counted_run(entry: StoredRecord, code_table: CodeTable) -> CountedRun:
    usage, labels, tools = entry.usage or _NO_USAGE, entry.labels or {}, entry.tools
    unknown_ending = usage.tool_calls is None or entry.ending in (None, "missing")
    return CountedRun(
        codes=code_table.encode(entry),
        id=id_text(entry.id),
        trace_id=entry.trace_id,
        span_id=entry.span_id,
        task=id_text(entry.task_id),
        conversation=id_text(entry.conversation_id),
        source=entry.source if isinstance(entry.source, str) else None,
        time=entry.time,
        weight=entry.sampling_weight or 1.0,
        score=entry.judge.pass_percentage if entry.judge else None,
        agent="/".join([str(labels[name]) for name in ("service_name", "agent") if labels.get(name)]),
        evidence={name: one.evidence or () for name, one in entry.buckets.items() if one.value and one.result().fired},
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        seconds=entry.duration_seconds,
        tool_calls=usage.tool_calls,
        answered_without_call=None if unknown_ending else entry.ending == "answered" and not usage.tool_calls,
        refused=_refused(entry),
        tools=None if tools is None else {name: use.calls or 0 for name, use in tools.items()},
        error_types=[kind for use in tools.values() for kind in use.error_types or ()] if tools else [],
        labels=labels,
        attributes=entry.attributes or {},
        clean_but_for_verdict=entry.clean_but_for_verdict is True,
    )


def _refused(entry: StoredRecord) -> bool | None:
    """Whether the run refused. Without the record's own field it is known only where both buckets were observed."""
    results = [entry.buckets[name].result() for name in _REFUSAL_BUCKETS if name in entry.buckets]
    observed = [result.fired for result in results if result.status == "observed"]
    if entry.refused is None and len(observed) < len(_REFUSAL_BUCKETS):
        return None
    return bool(entry.refused) or any(observed)


def id_text(value: str | int | None) -> str | None:
    return None if value is None or value == "" else str(value)


def example_of(
    run: CountedRun, link: TraceLink | None, bucket: str | None = None, detail: str | None = None
) -> Example:
    """With a bucket, the link opens the span of its evidence."""
    first = next(iter(run.evidence.get(bucket or "", ())), None)
    span_id = (first.span_id if first else None) or run.span_id or ""
    address = link(run.trace_id, span_id) if link and run.trace_id else None
    return Example(
        run.trace_id, run.id, run.task, run.conversation, run.source, address, first.detail if first else detail
    )
