"""The parser of messages, in whichever provider's or framework's shape they were recorded.

A message becomes a `Said`: its role, its words, the calls that it asks for and the results that it carries.
Spans and transcripts share it. What a message means for the run is decided by their own readers.
"""

import re
from typing import Any, Final, get_args

from classifier.dialects.content.parts import add_content, add_part, holds_items, item_role, read_request, read_response
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import is_marker, label, read_value
from classifier.dialects.content.words import meaning
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_REDACTED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.run import Role

_SPEAKERS: Final = ("system", "user", "assistant")
_ROLES: Final[dict[str, Role]] = {role: role for role in get_args(Role)}
_BODY_KEYS: Final = frozenset({"content", "parts", "tool_calls"})
_PLAIN_KEYS: Final = frozenset({"role", "content", "finish_reason"})
_CALL_KEYS: Final = ("tool_calls", "function_call", "toolCalls", "function_calls")
_CALL_LIKE: Final = re.compile(
    r"^(?:(?:tool|function)_?(?:call|use|invocation|request)s?|calls?|actions?)$", re.IGNORECASE
)


def read_role(role: Any) -> Role | None:
    """Also from a printed enum, such as `MessageRole.USER`."""
    if type(role) is not str:
        return None
    return _ROLES.get(role) or meaning("roles", role) or meaning("roles", role.rpartition(".")[2].strip().lower())


def role_in_key(message: dict[str, Any]) -> Role | None:
    """The role of a message that is written as `{role: content}`."""
    return None if len(message) != 1 else "assistant" if "tools" in message else meaning("roles", str(*message))


def is_tool_definition(message: Any) -> bool:
    """Some instrumentations list the tools on offer among the messages, each under the role `tool`."""
    content = message.get("content") if type(message) is dict and len(message) == 2 else None
    if type(content) is not dict or message.get("role") != "tool":
        return False
    body = content["function"] if content.get("type") == "function" and "function" in content else content
    return type(body) is dict and "name" in body and ("parameters" in body or "input_schema" in body)


def _role_of_class(serialised: dict[str, Any]) -> str | None:
    """A serialised object may name its role only by its class, such as `AIMessage`."""
    path = serialised.get("id")
    return str(path[-1]).removesuffix("Chunk").removesuffix("Message") if type(path) is list and path else None


def read_messages(value: Any, default_role: Role) -> Maybe[list[Said]]:
    """From a list of messages, one message, or bare text. Items that make up one reply become one message."""
    value = read_value(value)
    if isinstance(value, Missing):
        return value
    messages: list[Said] = []
    for item in value if type(value) is list else (value,):
        role = item.get("role") if type(item) is dict else None
        is_odd = type(role) is str and role not in _ROLES and not meaning("roles", role)
        said = read_message(_as_result(item, messages) if is_odd else item, default_role)
        if isinstance(said, Missing):
            return said
        if not (said.responses and is_tool_definition(item)):
            add_message(messages, said)
    return messages


def _as_result(message: dict[str, Any], before: list[Said]) -> dict[str, Any]:
    """Some instrumentations give a result its tool's name for a role."""
    role = message["role"]
    asked = next((said.requests for said in reversed(before) if said.role == "assistant"), ())
    return {**message, "role": "tool", "name": role} if any(role == request.name for request in asked) else message


def add_message(messages: list[Said], said: Said) -> None:
    """The Responses form lists a reply's reasoning, text and calls as separate items, which are joined here."""
    if messages and (said.is_item or messages[-1].is_item) and messages[-1].role == said.role == "assistant":
        messages[-1].absorb(said)
    else:
        messages.append(said)


def read_message(message: Any, default_role: Role) -> Maybe[Said]:
    if type(message) is not dict:
        message = read_value(message)
        if type(message) is str:
            return CONTENT_UNREADABLE if message.startswith(("{", "[{")) else Said(default_role, message)
        if type(message) is not dict:
            return message if isinstance(message, Missing) else CONTENT_UNREADABLE
    role, finish = message.get("role"), None
    if len(message) == 2 and role in _SPEAKERS and type(text := message.get("content")) is str:
        return Said(role, CONTENT_REDACTED if is_marker(text) else text, source=message)  # as most messages are
    if role is None:
        kind = label(message.get("type")) or ""
        if own_role := item_role(kind, default_role):
            said = Said(own_role, finish=message.get("finish_reason"), source=message, is_item=True)
            add_part(said, message)
            return said
        if own_role := role_in_key(message):
            said = Said(own_role)
            content = next(iter(message.values()))
            if own_role == "tool":
                said.responses.append(read_response(message, content))
            elif own_role == "assistant" and holds_items(items := read_value(content)):
                return as_reply(read_messages(items, own_role))
            else:
                add_content(said, content)
            return said
        if "tool.name" in message:
            return Said("assistant", requests=[read_request(message)], is_item=True)
        inner = message.get("kwargs") or message.get("data") or message.get("message")
        outer, message = message, inner if type(inner) is dict else message
        role = message.get("role") or message.get("type") or _role_of_class(outer) or message.get("kind") or kind
        finish = outer.get("finish_reason")
        if _BODY_KEYS.isdisjoint(message):
            return CONTENT_UNREADABLE
    finish = message.get("finish_reason") or message.get("stop_reason") or finish
    said = Said(read_role(role) or default_role, finish=finish or message.get("finishReason"), source=message)
    parts = message.get("parts", message.get("blocks"))
    if parts is None:
        _add_chat_fields(said, message)
    else:
        add_content(said, parts)
        if not said.requests and ("tool_calls" in message or "additional_kwargs" in message):
            _add_calls(said, message)
    if said.role == "tool" and not said.responses:
        extra = message.get("additional_kwargs")
        said.responses.append(read_response({**extra, **message} if type(extra) is dict else message, said.text))
        said.text = ""
    return said


def _add_chat_fields(said: Said, message: dict[str, Any]) -> None:
    content = message.get("content", CONTENT_NOT_CAPTURED)
    if said.role == "tool" and not _holds_responses(content):
        said.responses.append(read_response(message, content))
        return
    if content is not CONTENT_NOT_CAPTURED or "content" in message:
        add_content(said, content)
    if not said.requests and not message.keys() <= _PLAIN_KEYS:  # some frameworks list the calls both ways
        _add_calls(said, message)
    if audio := message.get("audio"):
        said.add_text(audio.get("transcript", CONTENT_UNREADABLE) if type(audio) is dict else CONTENT_UNREADABLE)
    elif refusal := label(message.get("refusal")):
        said.add_text(refusal)
        said.refused = True
    elif "content" not in message and all(isinstance(call.arguments, Missing) for call in said.requests):
        said.text = CONTENT_NOT_CAPTURED  # only a reply that calls tools leaves its content out by itself
    if type(metadata := message.get("response_metadata")) is dict:
        said.finish = metadata.get("finish_reason") or metadata.get("stop_reason") or said.finish


def _add_calls(said: Said, message: dict[str, Any]) -> None:
    listed = next(filter(None, map(message.get, _CALL_KEYS)), None)
    if not listed and type(extra := message.get("additional_kwargs")) is dict and not message.get("invalid_tool_calls"):
        listed = extra.get("tool_calls") or extra.get("function_call")
    for source in filter(None, (listed, message.get("invalid_tool_calls"))):
        calls = read_value(source)
        said.requests += map(read_request, calls if type(calls) is list else (calls,))
    if said.role == "assistant" and not said.requests:
        others = (key for key, value in message.items() if value and type(value) in (list, dict))
        said.unreadable |= any(_CALL_LIKE.search(str(key)) for key in others)


def _holds_responses(content: Any) -> bool:
    first = content[0] if type(content) is list and content else None
    return type(first) is dict and (
        not first.keys().isdisjoint(("toolResult", "toolResponse", "tool_call_result"))
        or item_role(label(first.get("type")) or "", "user") == "tool"
    )


def as_reply(messages: Maybe[list[Said]], choices: bool = False) -> Maybe[Said]:
    """The messages of one model call's output, as one. A call whose result is among them ran at the provider.

    With `choices`, they are alternatives, and the first is the reply.
    """
    if isinstance(messages, Missing):
        return messages
    if messages and (choices or len(messages) == 1) and not messages[0].responses:
        return messages[0]
    reply = Said("assistant")
    for message in messages:
        reply.absorb(message)
    answered = {response.id for response in reply.responses}
    reply.hosted += [request for request in reply.requests if request.id in answered]
    reply.requests = [request for request in reply.requests if request.id not in answered]
    return reply
