"""The agents that a run started."""

from collections.abc import Mapping, Sequence

from classifier.dialects import conventions
from classifier.dialects.content.answers import End
from classifier.dialects.content.calls import set_outcome
from classifier.dialects.content.errors import Error
from classifier.dialects.content.said import Response, Said
from classifier.dialects.content.values import as_text, is_marker, label
from classifier.dialects.conventions import executions
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.nodes import Node, raised
from classifier.model.missing import (
    ATTRIBUTES_DROPPED,
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    CONTENT_TRUNCATED,
    SPANS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.names import plain_span_name
from classifier.model.run import Outcome, SubAgent, ToolCall
from classifier.model.spans import Span


def read_sub_agent(activity: Activity, end: End, role_key: str) -> SubAgent:
    agent = activity.agent
    span = agent.spans[0] if agent.tops else agent.via.spans[0] if agent.via else None
    name = agent.name if agent.tops or span is None else executions.name(span)
    outcome = _outcome(activity, end)
    return SubAgent(
        number=agent.number,
        name=CONTENT_NOT_CAPTURED if name is None else name,
        task=_task(activity),
        answer=end.answer,
        outcome=outcome,
        role=_role([*agent.spans, *(agent.via.spans[:1] if agent.via else ())], role_key),
        error_type=end.error.type if end.error else None,
        error_message=_message(end.error) if outcome == "failed" else "",
        agent=agent.parent.number if agent.parent else 0,
        span_id=span.span_id if span else None,
        attributes=span.attributes if span else {},
    )


def _role(spans: Sequence[Span], role_key: str) -> Maybe[str | None]:
    stated = next(filter(None, (label(span.attributes.get(role_key)) for span in spans)), None)
    if stated is not None:
        return CONTENT_REDACTED if is_marker(stated) else stated
    return ATTRIBUTES_DROPPED if any(span.dropped_attributes for span in spans) else None


def _outcome(activity: Activity, end: End) -> Maybe[Outcome]:
    if end.ending in ("paused", "handoff", "cancelled"):
        return end.ending
    if end.error:
        return "failed"
    if isinstance(end.ending, Missing):
        return end.ending if activity.turns else "ok"
    return "ok" if end.ending == "answered" else "failed"


def _message(error: Error | None) -> Maybe[str]:
    if error is None:
        return ""
    return error.message if error.message and "redacted" not in error.message.lower() else CONTENT_NOT_CAPTURED


def _task(activity: Activity) -> Maybe[str]:
    """What its first model call was sent is the fullest account, since context may be added to the input."""
    given = _text_of(activity.turns[0].history() if activity.turns else CONTENT_NOT_CAPTURED)
    if isinstance(given, Missing) or not given:
        own = _text_of(conventions.read_agent_input(activity.agent.spans))
        given = own if isinstance(given, Missing) or isinstance(own, str) else given
    if not activity.whole:
        return SPANS_MISSING
    if isinstance(given, str) and any(map(activity.truncation.is_cut, (given, given.rpartition("\n")[2]))):
        return CONTENT_TRUNCATED
    return given


def _text_of(messages: Maybe[list[Said]]) -> Maybe[str]:
    if isinstance(messages, Missing):
        return messages
    pieces = []
    for said in messages:
        for piece in () if said.role == "system" else (said.text, *(response.value for response in said.responses)):
            if isinstance(piece, Missing):
                return piece
            pieces.append(as_text(piece).strip())
    return "\n".join(filter(None, pieces))


def failed_creation(node: Node, number: int, parent: int, role_key: str) -> SubAgent:
    attributes: Mapping[str, object] = node.span.attributes
    error = raised(node.span)
    return SubAgent(
        number=number,
        name=label(attributes.get("gen_ai.agent.name"))
        or plain_span_name(node.span.name.removeprefix("create_agent").strip())
        or CONTENT_NOT_CAPTURED,
        task=CONTENT_NOT_CAPTURED,
        answer=None,
        outcome="failed",
        role=_role([node.span], role_key),
        error_type=error.type if error else None,
        error_message=_message(error),
        agent=parent,
        span_id=node.span.span_id,
        attributes=attributes,
    )


def settle_delegation(call: ToolCall, activity: Activity, end: End) -> None:
    """Some frameworks run a sub-agent for a request with no tool span between, so its end is the call's."""
    if end.error or isinstance(end.answer, str):
        result = None if end.error else Response(None, end.answer)
        set_outcome(call, result, end.error, activity.truncation, recorded=False)
