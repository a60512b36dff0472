"""What evaluators reported, and what each judges: a run of this trace, or a span that is somewhere else.

They report in `gen_ai.evaluation.result` events, and in OpenInference's EVALUATOR spans and lists.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Final, NamedTuple

from classifier.dialects.content.values import as_text, hide_scrubbed, label, read_value
from classifier.dialects.conventions import absent
from classifier.dialects.conventions.flat import listed_under
from classifier.dialects.conventions.lookup import read
from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, failed, kind_of
from classifier.dialects.spans.span_tree import RunSpans, descend
from classifier.dialects.spans.unrecognised import why_no_run
from classifier.model.feedback import (
    EVALUATION_COMMENT,
    EVALUATION_LABEL,
    EVALUATION_NAME,
    EVALUATION_SCORE,
    FEEDBACK_ID,
    RESPONSE_ID,
    SPAN_EVALUATIONS,
    TRACE_EVALUATIONS,
    response_trace_id,
)
from classifier.model.missing import ATTRIBUTES_DROPPED, Maybe
from classifier.model.run import Evaluation, Run
from classifier.model.spans import Event, Span, Trace

_RESULT_KEYS: Final = {"label": EVALUATION_LABEL, "score": EVALUATION_SCORE}
_LISTS: Final = (*SPAN_EVALUATIONS, *TRACE_EVALUATIONS)
_NAMES_JUDGING: Final = re.compile("judg|eval(?<!retrieval)|grad(?<!upgrad)|scor|feedback|annotat", re.IGNORECASE)
_WORK = ("agent", "workflow", "model", "tool", "retrieval")
"""An evaluation on a span of such a kind is about that span. Any other span may only carry it."""


def judging(nodes: Iterable[Node]) -> list[Node]:
    """Those that judge the run."""
    return [n for n in nodes if n.kind == "evaluator" or (n.span.holds_evaluations and not _judges_only_itself(n))]


def _judges_only_itself(node: Node) -> bool:
    """Whether it is a step with a list of evaluations, which is about that step unless it is marked as the trace's."""
    is_step = node.kind not in ("other", "agent", "workflow") and node.parent is not None
    return is_step and not node.span.events and not _has_a_list(node.span, TRACE_EVALUATIONS)


def _has_a_list(span: Span, prefixes: Sequence[str]) -> bool:
    return any(f"{prefix.format(0)}name" in span.attributes for prefix in prefixes)


def evaluations_on(span: Span, kind: SpanKind) -> Iterator[tuple[int, Evaluation]]:
    """Each with its time."""
    events = [event for event in span.events if event.is_evaluation]
    for event in events:
        yield event.time_ns or span.end_ns, from_event(event)
    listed = list(_listed(span)) if _has_a_list(span, _LISTS) else []
    for evaluation in listed:
        yield span.end_ns, evaluation
    if not (events or listed) and (kind == "evaluator" or EVALUATION_NAME in span.attributes):
        yield span.end_ns, _from_span(span)


def _listed(span: Span) -> Iterator[Evaluation]:
    """OpenInference's flattened lists of evaluations."""
    for prefix in _LISTS:
        for index, entry in enumerate(listed_under(span, prefix, ("name", "explanation", *_RESULT_KEYS))):
            comment = label(entry.pop("explanation", None))
            key = _key(entry, span.span_id, prefix, index)
            name = label(entry.pop("name", None))
            shown = ATTRIBUTES_DROPPED if span.dropped_attributes else hide_scrubbed(entry)[0]
            yield Evaluation(name=name, result=shown, span_id=span.span_id, key=key, comment=comment)


def from_event(event: Event) -> Evaluation:
    body = read_value(event.body)
    fields = {**body, **event.attributes} if type(body) is dict else event.attributes
    score = _score(fields)
    result = ATTRIBUTES_DROPPED if event.dropped_attributes and "label" not in score else score or body
    evaluation = _evaluation(fields, {} if result is None else result, bool(fields.get("error.type")), event.span_id)
    evaluation.key = _key(fields, event.span_id, event.time_ns, None if type(body) is dict else body)
    return evaluation


def _from_span(span: Span) -> Evaluation:
    result = _score(span.attributes) or read_value(read(span, "output"))
    evaluation = _evaluation(span.attributes, absent([span]) if result is None else result, failed(span), span.span_id)
    evaluation.name, evaluation.named_by_span = evaluation.name or span.name, EVALUATION_NAME not in span.attributes
    evaluation.key = _key(span.attributes, span.span_id)
    return evaluation


def _evaluation(fields: Mapping[str, Any], result: Maybe[Any], broke: bool, span_id: str | None) -> Evaluation:
    return Evaluation(
        name=label(fields.get(EVALUATION_NAME)),
        result=hide_scrubbed(result)[0],
        failed=broke,
        span_id=span_id,
        comment=label(fields.get(EVALUATION_COMMENT)),
        response_id=label(fields.get(RESPONSE_ID)),
    )


def _key(fields: Mapping[str, Any], *place: object) -> str:
    """Where and when it was recorded tell it from a like one, unless its sender gave it an id.

    Then the key starts with its series and a slash. The series is the same when the sender changes its verdict.
    """
    series = ""
    if fields.get(FEEDBACK_ID) not in (None, ""):
        series = _key({}, fields[FEEDBACK_ID], fields.get(EVALUATION_NAME)) + "/"
        place, fields = (), {name: fields.get(name) for name in (FEEDBACK_ID, EVALUATION_NAME, *_RESULT_KEYS.values())}
    return series + hashlib.sha256(as_text([place, sorted(fields.items())]).encode(errors="replace")).hexdigest()


def _score(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {ours: fields[key] for ours, key in _RESULT_KEYS.items() if fields.get(key) is not None}


def addressed_evaluations(
    trace: Trace, nodes: Sequence[Node], runs: Sequence[RunSpans]
) -> list[list[tuple[int, Evaluation]]]:
    """For each run, the evaluations that name it from outside: by a link, by a response's id, or only by their time."""
    shares: list[list[tuple[int, Evaluation]]] = [[] for _ in runs]
    linking = [node for node in nodes if node.span.links]
    events = [event for event in trace.loose_events if event.is_evaluation]
    if not runs or not (linking or events):
        return shares
    owners: dict[object, int] = {}
    for index, run in enumerate(runs):
        for node in (*run.beside, *descend([run.top, *run.orphans] if run.top else run.orphans)):
            owners[node.span.span_id] = owners[label(node.span.attributes.get(RESPONSE_ID))] = index
    owners.pop(None, None)
    for node in judging(linking):
        targets = [span_id for trace_id, span_id in node.span.links if trace_id == trace.trace_id]
        if known := [one for one in (targets if _is_carrier(node) else [node.span.span_id]) if one in owners]:
            shares[owners[known[0]]] += evaluations_on(node.span, node.kind)
    starts = [run.start_ns for run in runs]
    for event in events:
        by_time = max(bisect_right(starts, event.time_ns) - 1, 0)
        evaluation = from_event(event)
        shares[owners.get(evaluation.response_id, by_time)].append((event.time_ns, evaluation))
    return shares


def _is_carrier(node: Node) -> bool:
    """Whether its link names what it judges. A span that does an agent's work links to its cause instead."""
    if node.kind not in ("other", "chain"):
        return node.kind == "evaluator"
    asks_only_a_model = all(child.kind in ("model", "other") for child in node.children)
    return not node.children or (asks_only_a_model and _NAMES_JUDGING.search(node.span.name) is not None)


class FoundFeedback(NamedTuple):
    evaluation: Evaluation
    time_ns: int | None
    trace_id: str
    span_id: str | None
    """With `trace_id`, what is judged."""
    run: Run | None


def find_feedback(trace: Trace, runs: Sequence[Run]) -> list[FoundFeedback]:
    """`runs` are those that were read from the trace."""
    holders = [span for span in trace.spans if span.holds_evaluations or span.stated_kind == "evaluator"]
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
    others = [span for span in trace.spans if not span.holds_evaluations or kind_of(span) in _WORK]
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
        for time_ns, evaluation in evaluations_on(span, kind):
            run = owners.get((evaluation.key, span.span_id))
            if run is None and linked and not (kind in _WORK and top in tops):
                yield FoundFeedback(evaluation, time_ns, *linked, None)
            elif evaluation.response_id and kind not in _WORK and not runs and top in spans:
                # The trace is the evaluator's own, so only the response says what is judged.
                yield FoundFeedback(evaluation, time_ns, response_trace_id(evaluation.response_id), None, None)
            else:
                judged = span.span_id if kind in _WORK else run.span_id if run else top
                yield FoundFeedback(evaluation, time_ns, trace.trace_id, judged, run or tops.get(top))
    for event in (event for event in trace.loose_events if event.is_evaluation):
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
