"""The OpenTelemetry GenAI convention: messages as one attribute, on the span or on a details event."""

import re
from typing import Any

from classifier.dialects.content.messages import Said, as_reply, read_message, read_messages
from classifier.dialects.content.values import as_text, read_value
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.spans import Span

_PROVIDER_OBJECT = re.compile(r"(?=[A-Z])\w{0,40}(?:Response|Message|ToolCall|Completion|Block)\w{0,40}\(\w+=")


def attribute(span: Span, key: str) -> Any:
    value = span.attributes.get(key)
    if value is None:
        for event in span.events:
            value = event.attributes.get(key)
            if value is None and type(event.body) is dict:
                value = event.body.get(key)
            if value is not None:
                break
    return value


def reply(span: Span) -> Maybe[Said] | None:
    messages = _output_messages(span)
    return None if messages is None else as_reply(messages)


def output(span: Span) -> Maybe[list[Said]] | None:
    result = span.attributes.get("final_result")
    if result is None:
        return _output_messages(span)
    parsed = read_value(result)
    return parsed if isinstance(parsed, Missing) else [Said("assistant", as_text(result))]


def _output_messages(span: Span) -> Maybe[list[Said]] | None:
    value = attribute(span, "gen_ai.output.messages")
    if value is None:
        value = attribute(span, "gen_ai.completion")
    if value is None:
        return None
    messages = read_messages(value, "assistant")
    # An empty reply is a message with no parts. No message at all is what a switched-off recorder leaves.
    if value == "" or messages == []:
        return [Said("assistant")] if _recorded_a_finished_call(span) else CONTENT_NOT_CAPTURED
    if not isinstance(messages, Missing) and type(text := messages[-1].text) is str and text.endswith((")", "}")):
        return _without_repr(messages, text)
    return messages


def _recorded_a_finished_call(span: Span) -> bool:
    asked = history(span) if "gen_ai.response.finish_reasons" in span.attributes else None
    return isinstance(asked, list) and any(type(said.text) is str and said.text for said in asked)


def _without_repr(messages: list[Said], text: str) -> Maybe[list[Said]]:
    """Some instrumentations record a provider's object, printed, as the text of a reply that has none."""
    if _PROVIDER_OBJECT.match(text):
        return CONTENT_UNREADABLE
    if not text.startswith("{'") or "'role': 'assistant'" not in text:
        return messages
    said = read_message(text, "assistant")
    return said if isinstance(said, Missing) else [*messages[:-1], said]


def history(span: Span) -> Maybe[list[Said]] | None:
    value = attribute(span, "gen_ai.input.messages")
    if value is None:
        value = attribute(span, "gen_ai.prompt")
    return None if value is None else read_messages(value, "user")


def instructions(span: Span) -> Maybe[list[Said]] | None:
    value = attribute(span, "gen_ai.system_instructions")
    return None if value is None else read_messages(value, "system")


def tools(span: Span) -> Any:
    return attribute(span, "gen_ai.tool.definitions")
