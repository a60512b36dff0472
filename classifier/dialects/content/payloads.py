"""Whole requests and responses, as a provider's API or a framework serialises them."""

from typing import Any, Final

from classifier.dialects.content.messages import as_reply, is_tool_definition, read_messages, role_in_key
from classifier.dialects.content.parts import holds_items
from classifier.dialects.content.printed import is_printed, read_printed
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import read_value
from classifier.model.missing import CONTENT_UNREADABLE, Maybe, Missing

_ALTERNATIVES: Final = ("choices", "candidates", "generations")
_FINISH_KEYS: Final = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_REPLY_KEYS: Final = frozenset({"role", "tool_calls", "toolCalls", "parts"})


def opened(value: Any) -> Any:
    """Out of its JSON or, for a printed object, out of Python's notation."""
    value = read_value(value)
    if type(value) is str and is_printed(value):
        printed = read_printed(value)
        return CONTENT_UNREADABLE if printed is None else printed
    return value


def messages_in(value: Any) -> list[Any] | None:
    """The list of messages that a request or a graph's state holds, if it has one."""
    if type(value) is dict:
        if type(inner := value.get("kwargs") or value.get("request") or opened(value.get("prompt"))) is dict:
            value = inner
        value = value.get("messages") or value.get("contents") or value.get("input") or value.get("prompt")
    if type(value) is list and len(value) == 1 and type(value[0]) is list:
        value = value[0]
    first = read_value(value[0]) if type(value) is list and value else None
    is_message = type(first) is dict and ("role" in first or "type" in first or "parts" in first or role_in_key(first))
    return value if is_message else None


def tools_in(request: Any) -> Any:
    """The definitions of the tools that a request offers, or None."""
    if type(request) is list:
        return [message["content"] for message in request if is_tool_definition(message)] or None
    if type(request) is not dict:
        return None
    holder = (
        request.get("config") or request.get("toolConfig") or request.get("kwargs") or opened(request.get("prompt"))
    )
    return request.get("tools") or request.get("functions") or (holder.get("tools") if type(holder) is dict else None)


def reply_in(response: Any) -> Maybe[Said] | None:
    """The reply in a parsed response; None when it is in no shape that we know. Of several choices, the first."""
    if type(response) is list:
        first = read_value(response[0]) if response else None
        if type(first) is not dict:
            return None
        if "index" in first and "message" in first:
            return reply_in({"choices": response})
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
    for inner in (
        holder.get("message"),
        holder.get("content"),
        output.get("message") if type(output) is dict else None,
    ):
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
