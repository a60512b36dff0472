"""A span's whole `input` and `output`, read as a model call's or as an agent's."""

import re
from typing import Any

from classifier.dialects.content.messages import as_reply, read_messages
from classifier.dialects.content.payloads import messages_in, opened, reply_in, tools_in
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import as_text, read_value
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.spans import Span

_OBJECT_REPR = re.compile(r"<[\w.]+ object|[A-Za-z_]\w*\(\s*\w+=")
_ANSWER_KEYS = (
    "structured_response",
    "final_output",
    "final_answer",
    "answer",
    "output",
    "raw",
    "result",
    "response",
)
_TASK_KEYS = ("task", "input", "prompt", "user_prompt", "user_msg", "query", "question", "request")


def reply(span: Span) -> Maybe[Said] | None:
    value = opened(read(span, "output"))
    if value is None or isinstance(value, Missing):
        return value
    if type(value) is not str:
        found = reply_in(value)
        return CONTENT_UNREADABLE if found is None and value else found
    # Bare text is the reply's words, and says nothing of the tools that it asked for.
    plain = value and not span.dropped_attributes and "llm.output_messages.0.message.role" not in span.attributes
    return Said("assistant", value) if plain and not _OBJECT_REPR.match(value) else None


def history(span: Span) -> Maybe[list[Said]] | None:
    value = opened(read(span, "input"))
    if isinstance(value, Missing):
        return value
    messages = messages_in(value)
    return None if messages is None else read_messages(messages, "user")


def tools(span: Span) -> Any:
    raw = read(span, "input")
    if type(raw) is str and not any(word in raw for word in ("tools", "functions", '"parameters"', "input_schema")):
        return None
    return tools_in(opened(raw))


def exchange_reply(span: Span) -> Maybe[Said] | None:
    messages = _exchange(span)
    if messages is None or isinstance(messages, Missing):
        return messages
    own = messages[_reply_start(messages) :]
    return as_reply(own) if own else None


def exchange_history(span: Span) -> Maybe[list[Said]] | None:
    messages = _exchange(span)
    return messages if messages is None or isinstance(messages, Missing) else messages[: _reply_start(messages)]


def _exchange(span: Span) -> Maybe[list[Said]] | None:
    value = read(span, "exchange")
    return None if value is None else read_messages(value, "user")


def _reply_start(messages: list[Said]) -> int:
    return max((index + 1 for index, said in enumerate(messages) if said.role != "assistant"), default=0)


def output(span: Span) -> Maybe[list[Said]] | None:
    raw = read(span, "output")
    value = read_value(raw)
    if value is None or isinstance(value, Missing):
        return value
    if raw in ("null", "None"):
        return None  # the function returned nothing
    if type(value) is dict and value.keys() == {"outputs", "kwargs"}:
        value = value["outputs"]
    for key in ("result", "response"):  # a message may be inside either, or both
        inner = value.get(key) if type(value) is dict else None
        value = inner if type(inner) is dict and ("role" in inner or type(inner.get("response")) is dict) else value
    if type(value) is dict:
        for key in _ANSWER_KEYS:
            if type(value.get(key)) is str or (key == "structured_response" and value.get(key)):
                return [Said("assistant", as_text(value[key]))]
        if "role" in value:
            return read_messages([value], "assistant")
    if (messages := messages_in(value)) is not None:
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
    if type(value) is dict and value.keys() == {"args", "kwargs"} and type(value["args"]) is list:
        value = next(iter(value["args"]), value["kwargs"])
    if type(value) is dict:
        value = value.get("inputs") or value.get("input_args") or value
    if (messages := messages_in(value)) is not None:
        return read_messages(messages, "user")
    if type(value) is list and len(value) == 1 and type(value[0]) is str:
        value = value[0]
    if type(value) is dict:
        task = next((value[key] for key in _TASK_KEYS if value.get(key)), None)
        value = task or (value if any(value.values()) else "")
    return [Said("user", as_text(value or ""))]
