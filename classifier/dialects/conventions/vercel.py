"""The `ai.*` attributes of the Vercel AI SDK's legacy spans."""

from typing import Any

from classifier.dialects.content.messages import Said, read_messages, read_request
from classifier.dialects.content.values import read_value
from classifier.model.missing import CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.spans import Span


def reply(span: Span) -> Maybe[Said] | None:
    if "ai.operationId" not in span.attributes:
        return None
    text, calls = _text(span), span.attributes.get("ai.response.toolCalls")
    if text is None and calls is None:
        return None
    calls = read_value(calls or [])
    if type(calls) is not list:
        return calls if isinstance(calls, Missing) else CONTENT_UNREADABLE
    if span.dropped_attributes and not calls:
        return None
    said = Said("assistant", requests=[read_request(call) for call in calls])
    said.add_text(text)
    return said


def output(span: Span) -> Maybe[list[Said]] | None:
    text = _text(span)
    if text is None:
        return None
    said = Said("assistant")
    said.add_text(text)
    return [said]


def _text(span: Span) -> Any:
    return span.attributes.get("ai.response.object", span.attributes.get("ai.response.text"))


def history(span: Span) -> Maybe[list[Said]] | None:
    value = span.attributes.get("ai.prompt.messages")
    if value is None:
        value = read_value(span.attributes.get("ai.prompt"))
        if type(value) is dict:
            value = value.get("messages", value.get("prompt"))
    return None if value is None else read_messages(value, "user")


def tools(span: Span) -> Any:
    return span.attributes.get("ai.prompt.tools")
