"""Every evaluation in a trace, with what it judges: a run of this trace, or a span that is somewhere else."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.evaluations import evaluations_on, from_event, holds_evaluations, is_evaluation
from classifier.dialects.spans.nodes import kind_of
from classifier.dialects.spans.unrecognised import why_no_run
from classifier.model.feedback import response_trace_id
from classifier.model.run import Evaluation, Run
from classifier.model.spans import Span, Trace

_WORK = ("agent", "workflow", "model", "tool", "retrieval")
"""An evaluation on a span of such a kind is about that span. Any other span may only carry it."""


class FoundFeedback(NamedTuple):
    evaluation: Evaluation
    time_ns: int | None
    trace_id: str
    span_id: str | None
    """With `trace_id`, what is judged."""
    run: Run | None


def find_feedback(trace: Trace, runs: Sequence[Run]) -> list[FoundFeedback]:
    """`runs` are those that were read from the trace."""
    holders = [span for span in trace.spans if holds_evaluations(span) or read(span, "kind") == "evaluator"]
    found = list(_of_spans(trace, runs, holders)) if holders or trace.loose_events else []
    if trace.transcripts:
        found += (
            FoundFeedback(evaluation, run.end_ns, run.trace_id, run.span_id, run)
            for run in runs
            for evaluation in run.evaluations
            if not evaluation.key
        )
    return found


def only_carries_feedback(trace: Trace, skipped: str) -> bool:
    """For a trace with evaluations and no run: whether nothing else in it looks like an agent's work."""
    others = [span for span in trace.spans if not holds_evaluations(span) or kind_of(span) in _WORK]
    return skipped != "bare_model_call" and why_no_run(others, is_judging=True) == "no_agent_span"


def _of_spans(trace: Trace, runs: Sequence[Run], holders: Sequence[Span]) -> Iterator[FoundFeedback]:
    spans = {span.span_id: span for span in trace.spans}
    owners = {(one.key, one.span_id): run for run in runs for one in run.evaluations}
    tops = {run.span_id: run for run in runs}
    reached = {span_id: span_id for span_id in tops}
    for span in holders:
        kind = kind_of(span)
        top = _top(span.span_id, spans, reached)
        # The link may be on the request's span, with the evaluation on a span under it.
        links = span.links or (spans[top].links if top in spans and top not in tops else ())
        linked = next((link for link in links if link[0].strip("0")), None)
        for time_ns, evaluation in evaluations_on(span, kind == "evaluator"):
            run = owners.get((evaluation.key, span.span_id))
            if run is None and linked and not (kind in _WORK and top in tops):
                yield FoundFeedback(evaluation, time_ns, *linked, None)
            elif evaluation.response_id and kind not in _WORK and not runs and top in spans:
                # The trace is the evaluator's own, so only the response says what is judged.
                yield FoundFeedback(evaluation, time_ns, response_trace_id(evaluation.response_id), None, None)
            elif kind in _WORK:
                yield FoundFeedback(evaluation, time_ns, trace.trace_id, span.span_id, run or tops.get(top))
            else:
                yield FoundFeedback(
                    evaluation, time_ns, trace.trace_id, run.span_id if run else top, run or tops.get(top)
                )
    for event in filter(is_evaluation, trace.loose_events):
        evaluation = from_event(event)
        run = owners.get((evaluation.key, event.span_id))
        yield FoundFeedback(evaluation, event.time_ns, trace.trace_id, event.span_id, run)


def _top(span_id: str, spans: Mapping[str, Span], reached: dict[str, str]) -> str:
    """The run's top span above this one or, with none, the highest span that is named. `reached` keeps the answers."""
    path: dict[str, None] = {}
    while span_id not in reached and span_id not in path and (span := spans.get(span_id)):
        path[span_id] = None
        span_id = span.parent_id or span.remote_parent_id or span_id
    top = reached.get(span_id, span_id)
    reached.update(dict.fromkeys(path, top))
    return top
