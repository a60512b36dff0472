"""One span event or log event a message, as the GenAI convention had it before messages became attributes."""

from collections.abc import Mapping
from typing import Any

from classifier.dialects.content.messages import as_reply, read_message
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import read_value
from classifier.model.missing import ATTRIBUTES_DROPPED, CONTENT_NOT_CAPTURED, Maybe, Missing
from classifier.model.run import Role
from classifier.model.spans import Event, Span

CHOICE = "gen_ai.choice"
TOOL_MESSAGE = "gen_ai.tool.message"
_ROLES: dict[str, Role] = {
    "gen_ai.system.message": "system",
    "gen_ai.user.message": "user",
    "gen_ai.assistant.message": "assistant",
    TOOL_MESSAGE: "tool",
}


def fields(event: Event) -> Mapping[str, Any]:
    """A log event has its fields in the body, and a span event in its attributes."""
    body = event.body if event.body is not None else event.attributes.get("gen_ai.event.content")
    if body is None:
        return event.attributes
    parsed = read_value(body)
    if type(parsed) is dict:
        return {**event.attributes, **parsed}
    return {"content": parsed if isinstance(parsed, Missing) else body, **event.attributes}


def output(span: Span) -> Maybe[list[Said]] | None:
    messages = []
    for event in span.events:
        if event.name == CHOICE:
            choice = fields(event)
            said = _message(choice.get("message", choice.get("content", CONTENT_NOT_CAPTURED)), "assistant")
            if isinstance(said, Missing) or (said.text is CONTENT_NOT_CAPTURED and not said.requests):
                return said if isinstance(said, Missing) else CONTENT_NOT_CAPTURED
            said.finish = choice.get("finish_reason")
            messages.append(said)
    return messages or None


def reply(span: Span) -> Maybe[Said] | None:
    messages = output(span)
    if messages is None or isinstance(messages, Missing):
        return messages
    choices = len(messages) > 1 and any(fields(event).get("index") for event in span.events if event.name == CHOICE)
    return as_reply(messages, choices)


def history(span: Span) -> Maybe[list[Said]] | None:
    if span.dropped_events:
        return ATTRIBUTES_DROPPED
    messages = []
    for event in span.events:
        if role := _ROLES.get(event.name):
            message = fields(event)
            own_fields = type(message.get("content")) is not dict and (role == "tool" or "tool_calls" in message)
            if own_fields and not str(message.get("content", "")).startswith('[{"toolResult"'):
                said = read_message({**message, "role": role}, role)
            else:
                said = _message(message.get("content", CONTENT_NOT_CAPTURED), role)
            if isinstance(said, Missing):
                return said
            messages.append(said)
    return messages or None


def outline(span: Span) -> list[str]:
    """Each message of the history, printed."""
    return [f"{one.attributes}{one.body}" for one in span.events if one.name in _ROLES and not span.dropped_events]


def _message(value: Any, role: Role) -> Maybe[Said]:
    """From a whole message, a list of parts, or text."""
    parsed = read_value(value)
    if isinstance(parsed, Missing):
        return parsed
    if type(parsed) is dict and (type(value) is dict or "role" in parsed):
        return read_message({"role": role, **parsed}, role)
    return read_message({"role": role, "content": parsed if _is_parts(parsed) else value}, role)


def _is_parts(value: Any) -> bool:
    keys = ("text", "type", "toolUse", "toolResult", "reasoningContent", "image", "document", "cachePoint")
    return type(value) is list and all(type(part) is dict and any(key in part for key in keys) for part in value)


def finish_reason(span: Span) -> Any:
    return next((fields(event).get("finish_reason") for event in span.events if event.name == CHOICE), None)
