"""What evaluators reported: `gen_ai.evaluation.result` events, and OpenInference's EVALUATOR spans and lists."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from classifier.dialects.content.values import hide_scrubbed, label, read_value
from classifier.dialects.conventions import absent
from classifier.dialects.conventions.flat import listed_under
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.nodes import Node, failed
from classifier.model.missing import ATTRIBUTES_DROPPED, Maybe
from classifier.model.run import Evaluation
from classifier.model.spans import Event, Span

EVENT: Final = "gen_ai.evaluation.result"
_NAME: Final = "gen_ai.evaluation.name"
_RESULT_KEYS: Final = {"label": "gen_ai.evaluation.score.label", "score": "gen_ai.evaluation.score.value"}
_LISTS: Final = ("evaluations", "trace.evaluations")
_FIRST_LISTED: Final = tuple(f"{prefix}.0.evaluation.name" for prefix in _LISTS)


def is_evaluation(event: Event) -> bool:
    return event.name == EVENT or _NAME in event.attributes


def evaluations_of(node: Node) -> Iterator[tuple[int, Evaluation]]:
    """Each with its time."""
    span = node.span
    events = [event for event in span.events if is_evaluation(event)]
    for event in events:
        yield event.time_ns or span.end_ns, from_event(event)
    listed = list(_listed(span)) if any(key in span.attributes for key in _FIRST_LISTED) else []
    for evaluation in listed:
        yield span.end_ns, evaluation
    if not (events or listed) and (node.kind == "evaluator" or _NAME in span.attributes):
        yield span.end_ns, _from_span(span)


def _listed(span: Span) -> Iterator[Evaluation]:
    """OpenInference's flattened lists of evaluations."""
    for prefix in _LISTS:
        for entry in listed_under(span, prefix + ".{}.evaluation.", ("name", *_RESULT_KEYS)):
            name = label(entry.pop("name", None))
            shown = ATTRIBUTES_DROPPED if span.dropped_attributes else hide_scrubbed(entry)[0]
            yield Evaluation(name=name, result=shown, span_id=span.span_id)


def from_event(event: Event) -> Evaluation:
    body = read_value(event.body)
    fields = {**body, **event.attributes} if type(body) is dict else event.attributes
    result: Maybe[Any] = _score(fields)
    if event.dropped_attributes and "label" not in _score(fields):
        result = ATTRIBUTES_DROPPED
    elif not _score(fields) and body is not None:
        result = body
    name, broke = label(fields.get(_NAME)), bool(fields.get("error.type"))
    return Evaluation(name=name, result=hide_scrubbed(result)[0], failed=broke, span_id=event.span_id)


def _from_span(span: Span) -> Evaluation:
    result = _score(span.attributes) or read_value(read(span, "output"))
    return Evaluation(
        name=label(span.attributes.get(_NAME)) or span.name,
        result=absent([span]) if result is None else hide_scrubbed(result)[0],
        failed=failed(span),
        span_id=span.span_id,
    )


def _score(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {ours: fields[key] for ours, key in _RESULT_KEYS.items() if fields.get(key) is not None}


class Addressees:
    """Finds the run that an event outside every run is about: by the response that it names, else by its time."""

    def __init__(self, starts: Sequence[int], nodes: Sequence[Sequence[Node]]) -> None:
        self._starts = starts
        self._by_response = {
            response: index
            for index, own in enumerate(nodes)
            for node in own
            if (response := label(node.span.attributes.get("gen_ai.response.id")))
        }

    def index_of(self, event: Event) -> int:
        by_time = max(bisect_right(self._starts, event.time_ns) - 1, 0)
        return self._by_response.get(label(event.attributes.get("gen_ai.response.id")) or "", by_time)
