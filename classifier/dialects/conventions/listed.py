"""Messages that a span lists in one value, and replies whose words and calls are two values."""

import re

import msgspec

from classifier.dialects.content.messages import as_reply, read_message, read_messages, read_request
from classifier.dialects.content.said import Said
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.values import as_text, is_marker, read_value
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_REDACTED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.run import Role
from classifier.model.spans import Span

_SEVERAL = re.compile(r'"(?:n|candidate_count)": ?(?:[2-9]|\d\d)')
_PROVIDER_OBJECT = re.compile(r"(?=[A-Z])\w{0,40}(?:Response|Message|ToolCall|Completion|Block)\w{0,40}\(\w+=")
_LONGEST = 1_000_000
"""A longer history is left to the parser, which bounds the memory that it takes."""
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


def reply(span: Span) -> Maybe[Said] | None:
    return one_reply(_output_messages(span), span) if "reply" in span.locations else None


def one_reply(messages: Maybe[list[Said]] | None, span: Span) -> Maybe[Said] | None:
    """The reply that the span's output messages make."""
    if not isinstance(messages, list):
        return messages
    return as_reply(messages, len(messages) > 1 and _has_choices(span))


def _has_choices(span: Span) -> bool:
    """Whether the model was asked for several alternative replies."""
    count, finishes = span.attributes.get("gen_ai.request.choice.count"), read(span, "finish_reason")
    if type(count) is int:
        return count > 1
    if type(finishes) is list and len(finishes) > 1:
        return "tool_calls" not in map(read_finish_reason, finishes[1:])
    return "parameters" in span.locations and _SEVERAL.search(str(read(span, "parameters"))) is not None


def split_reply(span: Span) -> Maybe[Said] | None:
    text, calls = read(span, "reply_text"), read(span, "reply_calls")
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
    if (answer := read(span, "answer")) is not None:
        parsed = read_value(answer)
        return parsed if isinstance(parsed, Missing) else [Said("assistant", as_text(answer))]
    return _output_messages(span)


def split_output(span: Span) -> list[Said] | None:
    if (text := read(span, "reply_text")) is None:
        return None
    return [Said("assistant", CONTENT_REDACTED if type(text) is str and is_marker(text) else as_text(text))]


def _output_messages(span: Span) -> Maybe[list[Said]] | None:
    value = read(span, "reply")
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
    asked = history(span) if "finish_reason" in span.locations else None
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
    return messages_at(span, "messages", "user")


def messages_at(span: Span, field: str, default_role: Role) -> Maybe[list[Said]] | None:
    value = read(span, field)
    return None if value is None else read_messages(value, default_role)


def outline(span: Span) -> list[str]:
    """The JSON of each message of the history, unparsed."""
    value = read(span, "messages")
    try:
        return [str(one, "utf-8") for one in _split(value)] if type(value) is str and len(value) < _LONGEST else []
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return []
