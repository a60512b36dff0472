"""A span's whole `input` and `output`: a request and a response as a provider serialises them, or an agent's own."""

import re
from typing import Any, Final

from classifier.dialects.content.messages import as_reply, holds_items, is_tool_definition, read_messages, role_in_key
from classifier.dialects.content.printed import is_printed, read_printed
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import as_text, read_value
from classifier.dialects.conventions.listed import messages_at
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.spans import Span

_OBJECT_REPR = re.compile(r"<[\w.]+ object|[A-Za-z_]\w*\(\s*\w+=")
_ANSWER_KEYS = ("structured_response", "final_output", "final_answer", "answer", "output", "raw", "result", "response")
_TASK_KEYS = ("task", "input", "prompt", "user_prompt", "user_msg", "query", "question", "request")
_ALTERNATIVES: Final = ("choices", "candidates", "generations")
_FINISH_KEYS: Final = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_REPLY_KEYS: Final = frozenset({"role", "tool_calls", "toolCalls", "parts"})


def reply(span: Span) -> Maybe[Said] | None:
    value = _opened(read(span, "output"))
    if value is None or isinstance(value, Missing):
        return value
    if type(value) is not str:
        found = _reply_in(value)
        return CONTENT_UNREADABLE if found is None and value else found
    # Bare text is the reply's words, and says nothing of the tools that it asked for.
    plain = value and not span.dropped_attributes and "llm.output_messages.0.message.role" not in span.attributes
    return Said("assistant", value) if plain and not _OBJECT_REPR.match(value) else None


def history(span: Span) -> Maybe[list[Said]] | None:
    value = _opened(read(span, "input"))
    if isinstance(value, Missing):
        return value
    messages = _messages_in(value)
    return None if messages is None else read_messages(messages, "user")


def tools(span: Span) -> Any:
    raw = read(span, "input")
    if type(raw) is str and not any(word in raw for word in ("tools", "functions", '"parameters"', "input_schema")):
        return None
    return _tools_in(_opened(raw))


def exchange_reply(span: Span) -> Maybe[Said] | None:
    messages = messages_at(span, "exchange", "user")
    if messages is None or isinstance(messages, Missing):
        return messages
    own = messages[_reply_start(messages) :]
    return as_reply(own) if own else None


def exchange_history(span: Span) -> Maybe[list[Said]] | None:
    messages = messages_at(span, "exchange", "user")
    return messages if messages is None or isinstance(messages, Missing) else messages[: _reply_start(messages)]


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
    if type(value) is dict and value.keys() == {"args", "kwargs"} and type(value["args"]) is list:
        value = next(iter(value["args"]), value["kwargs"])
    if type(value) is dict:
        value = value.get("inputs") or value.get("input_args") or value
    if (messages := _messages_in(value)) is not None:
        return read_messages(messages, "user")
    if type(value) is list and len(value) == 1 and type(value[0]) is str:
        value = value[0]
    if type(value) is dict:
        task = next((value[key] for key in _TASK_KEYS if value.get(key)), None)
        value = task or (value if any(value.values()) else "")
    return [Said("user", as_text(value or ""))]


def _opened(value: Any) -> Any:
    """Out of its JSON or, for a printed object, out of Python's notation."""
    value = read_value(value)
    if type(value) is str and is_printed(value):
        printed = read_printed(value)
        return CONTENT_UNREADABLE if printed is None else printed
    return value


def _messages_in(value: Any) -> list[Any] | None:
    """The list of messages that a request or a graph's state holds, if it has one."""
    if type(value) is dict:
        if type(inner := value.get("kwargs") or value.get("request") or _opened(value.get("prompt"))) is dict:
            value = inner
        value = value.get("messages") or value.get("contents") or value.get("input") or value.get("prompt")
    if type(value) is list and len(value) == 1 and type(value[0]) is list:
        value = value[0]
    first = read_value(value[0]) if type(value) is list and value else None
    is_message = type(first) is dict and ("role" in first or "type" in first or "parts" in first or role_in_key(first))
    return value if is_message else None


def _tools_in(request: Any) -> Any:
    """The definitions of the tools that a request offers, or None."""
    if type(request) is list:
        return [message["content"] for message in request if is_tool_definition(message)] or None
    if type(request) is not dict:
        return None
    holder = request.get("config") or request.get("toolConfig") or request.get("kwargs")
    holder = holder or _opened(request.get("prompt"))
    return request.get("tools") or request.get("functions") or (holder.get("tools") if type(holder) is dict else None)


def _reply_in(response: Any) -> Maybe[Said] | None:
    """The reply in a parsed response; None when it is in no shape that we know. Of several choices, the first."""
    if type(response) is list:
        first = read_value(response[0]) if response else None
        if type(first) is not dict:
            return None
        if "index" in first and "message" in first:
            return _reply_in({"choices": response})
        return as_reply(read_messages(response, "assistant"))
    if type(response) is not dict:
        return None
    if "call_id" in response and holds_items(response):
        return as_reply(read_messages([response], "assistant"))
    holder: Any = next((response[key] for key in _ALTERNATIVES if response.get(key)), [response])
    while type(holder) is list and holder:
        holder = holder[0]
    reply = _reply_of(holder) if type(holder) is dict else None
    if reply is not None and not isinstance(reply, Missing):
        if not reply.asks_for_approval:
            reply.finish = _finish(holder) or _finish(response) or reply.finish
        reply.source = {**response, **reply.source}
    return reply


def _reply_of(holder: dict[str, Any]) -> Maybe[Said] | None:
    output = holder.get("output")
    if type(output) is list and (output or "status" in holder):
        return as_reply(read_messages(output, "assistant")) if all(type(item) is dict for item in output) else None
    nested = output.get("message") if type(output) is dict else None
    for inner in (holder.get("message"), holder.get("content"), nested):
        if type(inner) is dict:
            known = "role" in inner or "type" in inner
            return as_reply(read_messages([inner if known else {"role": "assistant", **inner}], "assistant"))
    if role_in_key(holder) or holder.get("type") in ("ai", "constructor"):
        return as_reply(read_messages([holder], "assistant"))
    if not _REPLY_KEYS.isdisjoint(holder) or (_finish(holder) and "usage" not in holder) or "stop_reason" in holder:
        content = holder.get("content", holder.get("text"))
        return as_reply(read_messages([{"role": "assistant", **holder, "content": content}], "assistant"))
    return None


def _finish(holder: dict[str, Any]) -> Any:
    if type(details := holder.get("incomplete_details")) is dict:
        return details.get("reason")
    if "output" in holder and holder.get("status") in ("failed", "completed", "cancelled", "queued", "in_progress"):
        return None if holder["status"] == "completed" and _asks(holder["output"]) else holder["status"]
    if type(info := holder.get("generation_info") or holder.get("generationInfo")) is dict:
        holder = info
    return next(filter(None, map(holder.get, _FINISH_KEYS)), None)


def _asks(output: Any) -> bool:
    return type(output) is list and any(type(item) is dict and "call_id" in item for item in output)
