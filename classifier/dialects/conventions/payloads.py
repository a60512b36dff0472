"""Whole inputs and outputs as a framework serialised them: `input.value`, `output.value` and their like."""

import re
from typing import Any

from classifier.dialects.content.messages import as_reply, read_messages
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import as_text, read_value
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.spans import Span

_OBJECT_REPR = re.compile(r"<[\w.]+ object|[A-Za-z_]\w*\(\w+=")
_ANSWER_KEYS = ("structured_response", "final_output", "final_answer", "answer", "output", "raw", "result", "response")
_TASK_KEYS = ("task", "input", "prompt", "query", "question", "request")


def _messages_in(value: Any) -> Any:
    """The list of messages that a request or a graph's state holds, if it has one."""
    if type(value) is dict:
        value = value.get("messages") or value.get("contents")
    if type(value) is list and len(value) == 1 and type(value[0]) is list:
        value = value[0]
    first = value[0] if type(value) is list and value else None
    return value if type(first) is dict and not first.keys().isdisjoint(("role", "type")) else None


def reply(span: Span) -> Maybe[Said] | None:
    value = read_value(read(span, "output"))
    if isinstance(value, Missing):
        return value
    if type(value) is str and "llm.output_messages.0.message.role" not in span.attributes:
        # Bare text is the reply's words, and says nothing of the tools that it asked for.
        plain = value and not span.dropped_attributes and not _OBJECT_REPR.match(value)
        return Said("assistant", value) if plain else None
    if type(value) is dict:
        if type(value.get("generations")) is list and value["generations"]:
            value = value["generations"][0]
        elif type(content := value.get("content")) is dict or ("finish_reason" in value and "role" not in value):
            parts = content.get("parts") if type(content) is dict else content
            value = [{"role": "assistant", "content": parts, "finish_reason": value.get("finish_reason")}]
        else:
            value = value.get("choices") or value.get("output") or ([value] if "role" in value else None)
    if type(value) is not list or not value or type(value[0]) is not dict:
        return None
    return as_reply(read_messages(value, "assistant"))


def history(span: Span) -> Maybe[list[Said]] | None:
    value = read_value(read(span, "input"))
    if isinstance(value, Missing):
        return value
    messages = _messages_in(value)
    return None if messages is None else read_messages(messages, "user")


def output(span: Span) -> Maybe[list[Said]] | None:
    raw = read(span, "output")
    value = read_value(raw)
    if value is None or isinstance(value, Missing):
        return value
    if type(value) is dict and value.keys() == {"outputs", "kwargs"}:
        value = value["outputs"]
    if type(value) is dict:
        for key in _ANSWER_KEYS:
            if type(value.get(key)) is str or (key == "structured_response" and value.get(key)):
                return [Said("assistant", as_text(value[key]))]
    if (messages := _messages_in(value)) is not None:
        return read_messages(messages, "assistant")
    if type(value) is str:
        return CONTENT_UNREADABLE if _OBJECT_REPR.match(value) else [Said("assistant", value)]
    # A graph's state is not an answer, but an agent's structured output is.
    if span.attributes.get("openinference.span.kind") == "AGENT" and "metadata" not in span.attributes:
        return [Said("assistant", as_text(raw))]
    return CONTENT_UNREADABLE


def agent_input(span: Span) -> Maybe[list[Said]] | None:
    value = read_value(read(span, "input"))
    if value is None or isinstance(value, Missing):
        return value
    if type(value) is dict:
        value = value.get("inputs", value)
    if (messages := _messages_in(value)) is not None:
        return read_messages(messages, "user")
    if type(value) is dict:
        task = next((value[key] for key in _TASK_KEYS if value.get(key)), None)
        value = task or (value if any(value.values()) else "")
    return [Said("user", as_text(value or ""))]
