"""The parser of messages and their parts, in whichever provider's or framework's shape they were recorded.

A message becomes a `Said`: its role, its words, the calls that it asks for and the results that it carries.
A part of a type that no convention lists is unreadable.
"""

import re
import zlib
from collections.abc import Mapping
from typing import Any, Final, get_args

from classifier.dialects.content.said import APPROVAL_REQUIRED, Request, Response, Said
from classifier.dialects.content.values import is_marker, label, read_value
from classifier.dialects.content.words import meaning
from classifier.dialects.content.wrappers import error_flag
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_REDACTED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.run import ATTACHMENT, Role

_SPEAKERS: Final = ("system", "user", "assistant")
_ROLES: Final[dict[str, Role]] = {role: role for role in get_args(Role)}
_BODY_KEYS: Final = frozenset({"content", "parts", "tool_calls"})
_PLAIN_KEYS: Final = frozenset({"role", "content", "finish_reason"})
_CALL_KEYS: Final = ("tool_calls", "function_call", "toolCalls", "function_calls")
_CALL_LIKE: Final = re.compile(
    r"^(?:(?:tool|function)_?(?:call|use|invocation|request)s?|calls?|actions?)$", re.IGNORECASE
)
_ITEM_ROLES: Final[dict[str, Role]] = {
    "result": "tool",
    **dict.fromkeys(("approval", "tool_list"), "system"),
    **dict.fromkeys(("call", "provider_call", "built_in_call", "approval_request", "summary", "unspoken"), "assistant"),
}
_ARGUMENT_KEYS: Final = (
    *("arguments", "args", "input", "parameters", "params", "tool_input", "toolInput", "tool_kwargs"),
    *("tool_arguments", "tool.args"),
)
_NAME_KEYS: Final = ("name", "toolName", "tool_name", "function", "tool", "function_name", "tool.name")
_CALL_PART_KEYS: Final = ("toolUse", "function_call", "functionCall", "toolRequest", "tool_call")
_ITEM_KEYS: Final = frozenset(
    {"type", "id", "call_id", "name", "status", "output", "outputs", "results", "result", "error"}
)
_DATA: Final = re.compile(r"[A-Za-z0-9+/]{20}|\w://|file[-_]\w*\d")
"""An attachment's bytes or address, which a scrubber or a size limit may have taken out."""


def read_role(role: Any) -> Role | None:
    """Also from a printed enum, such as `MessageRole.USER`."""
    if type(role) is not str:
        return None
    return _ROLES.get(role) or meaning("roles", role) or meaning("roles", role.rpartition(".")[2].strip().lower())


def role_in_key(message: dict[str, Any]) -> Role | None:
    """The role of a message that is written as `{role: content}`."""
    return None if len(message) != 1 else "assistant" if "tools" in message else meaning("roles", str(*message))


def is_tool_definition(message: Any) -> bool:
    """Whether it defines a tool. Some instrumentations list those among the messages, under the role `tool`."""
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


def item_role(kind: str, speaker: Role) -> Role | None:
    """Whose a part is when it stands by itself in a list of messages; None for a kind that cannot."""
    return speaker if (means := meaning("parts", kind)) == "text" else _ITEM_ROLES.get(means)


def holds_items(content: Any) -> bool:
    """Whether it is a tool call, or a list of a reply's calls and messages, and so no text of the reply's own."""
    first = content[0] if type(content) is list and content else content
    kind = label(first.get("type")) if type(first) is dict else None
    return meaning("parts", kind or "") == "call" or kind == "reasoning" or (kind == "message" and "role" in first)


def add_content(said: Said, content: Any) -> None:
    """From text, a list of parts, or one part."""
    if type(content) is not list and not (type(content) is dict and "type" in content and "role" in said.source):
        said.add_text(content)
        return
    for part in content if type(content) is list else (content,):
        if type(part) is dict:
            add_part(said, part)
        else:
            said.add_text(part, "\n")


def add_part(said: Said, part: dict[str, Any]) -> None:
    kind = part.get("type") or part.get("part_kind") or part.get("block_type")
    if type(kind) is not str:
        _add_untyped_part(said, part)
        return
    if (means := meaning("parts", kind)) == "text":
        text = _first(part, "content", "text", "refusal")
        said.add_text(CONTENT_NOT_CAPTURED if text is None else text, "\n")
        said.refused |= kind == "refusal"
    elif means in ("call", "provider_call") or kind in ("function", "custom"):
        hosted = means == "provider_call" or part.get("builtin") or part.get("providerExecuted")
        (said.hosted if hosted else said.requests).append(read_request(part))
    elif means == "result":
        value = _first(part, "response", "result", "output", "content", "tools", kind)
        is_empty = kind == "tool_result" and value is CONTENT_NOT_CAPTURED  # Anthropic leaves an empty result out
        said.responses.append(read_response(part, None if is_empty else value))
    elif means == "retry":
        if part.get("tool_name"):  # with no tool's name, it is the model's answer that was not accepted
            said.responses.append(read_response({**part, "is_error": True}, part.get("content")))
    elif means == "built_in_call":
        _add_built_in_call(said, kind, part)
    elif kind.endswith("audio") and label(part.get("transcript")):
        said.add_text(part["transcript"], "\n")
    elif means == "attachment":
        add_attachment(said, part)
    elif means == "approval_request":
        said.finish = APPROVAL_REQUIRED
    elif means is None:
        said.unreadable, said.text = True, CONTENT_UNREADABLE
    said.compacted |= means == "summary"
    if means in ("result", "tool_list") and type(tools := part.get("tools")) is list:
        said.loaded_tools = (*said.loaded_tools, *tools)


def add_attachment(said: Said, part: Mapping[str, Any]) -> None:
    """Adds a stand-in for an image, sound or file. A model's own is unreadable; a user's has a digest of its data,
    by which one screenshot is told from the next."""
    data = str(part)
    digest = f" {zlib.crc32(data.encode(errors='replace')):08x}" if _DATA.search(data) else ""
    said.add_text(CONTENT_UNREADABLE if said.role == "assistant" else f"{ATTACHMENT}{digest})", "\n")


def _add_built_in_call(said: Said, kind: str, item: dict[str, Any]) -> None:
    """A call with a `call_id` waits for the client's output. One without ran at the provider, and holds its result."""
    arguments = next((item[key] for key in ("arguments", "action", "operation", kind) if key in item), None)
    if arguments is None:
        arguments = {key: value for key, value in item.items() if key not in _ITEM_KEYS}
    name = label(item.get("name")) or kind.removesuffix("_call")
    request = Request(_id(item.get("call_id") or item.get("id")), name, arguments, built_in=True)
    if item.get("call_id") and item.get("execution") != "server":
        said.requests.append(request)
        return
    said.hosted.append(request)
    output = next(filter(None, map(item.get, ("error", "output", "outputs", "results"))), None)
    has_failed = item.get("status") in ("failed", "incomplete") or bool(item.get("error"))
    if kind == "image_generation_call" and not has_failed:
        add_attachment(said, item)
    if (has_failed or output or item.get("status") == "completed") and kind != "tool_search_call":
        flagged = has_failed or (False if output is None else None)
        said.responses.append(Response(request.id, CONTENT_NOT_CAPTURED if output is None else output, flagged, name))


def _add_untyped_part(said: Said, part: dict[str, Any]) -> None:
    """Bedrock and Gemini name a part's kind by its key."""
    result = part.get("toolResult") or part.get("function_response") or part.get("functionResponse")
    result = result or part.get("toolResponse") or part.get("tool_call_result")
    if call := next(filter(None, map(part.get, _CALL_PART_KEYS)), None):
        said.requests.append(read_request(call))
    elif type(result) is dict:
        said.responses.append(read_response(result, _first(result, "content", "response", "output", "result")))
    elif code := part.get("executableCode") or part.get("executable_code"):
        said.hosted.append(Request(None, "code_execution", code, built_in=True))
    elif type(ran := part.get("codeExecutionResult") or part.get("code_execution_result")) is dict:
        said.responses.append(Response(None, ran.get("output", ""), ran.get("outcome") != "OUTCOME_OK"))
    elif "tool_name" in part or "tool.name" in part:
        said.requests.append(read_request(part))
    elif part.get("thought") or "reasoningContent" in part or "cachePoint" in part or part.keys() == {"reasoning"}:
        return
    elif "text" in part:
        said.add_text(part["text"], "\n")
    elif any(meaning("parts", str(key)) == "attachment" for key in part):
        add_attachment(said, part)
    else:
        said.unreadable, said.text = True, CONTENT_UNREADABLE


def read_request(call: Any) -> Request:
    if type(call) is not dict:
        return Request(None, CONTENT_UNREADABLE, CONTENT_UNREADABLE)
    inner = call.get("function") or call.get("custom")
    body = inner if type(inner) is dict else call
    call_id = call.get("call_id") or call.get("id") or call.get("toolCallId") or call.get("toolUseId")
    call_id = call_id or call.get("tool_id") or call.get("tool_call_id") or call.get("ref")
    arguments = _first(body, *_ARGUMENT_KEYS)
    name = read_name(body.get("name") or next(filter(None, map(body.get, _NAME_KEYS)), None))
    return Request(_id(call_id), name, CONTENT_NOT_CAPTURED if arguments is None else arguments)


def read_response(source: Mapping[str, Any], value: Any) -> Response:
    """`source` is the message or part that carries the result."""
    call_id = source.get("tool_call_id") or source.get("call_id") or source.get("tool_use_id")
    call_id = call_id or source.get("toolCallId") or source.get("toolUseId") or source.get("ref")
    if not call_id and type(origin := source.get("origin")) is dict:
        call_id = origin.get("id")
    id_is_certain, for_user = bool(call_id) or "role" not in source, source.get("requestor") == "user"
    name = label(source.get("name"))
    return Response(_id(call_id or source.get("id")), value, error_flag(source), name, id_is_certain, for_user)


def read_name(name: Any) -> Maybe[str]:
    if type(name) is not str or not name:
        return CONTENT_NOT_CAPTURED
    return name if (name[0].isalpha() and name != "REDACTED") or not is_marker(name) else CONTENT_REDACTED


def _id(value: Any) -> str | None:
    return (str(value) or None) if type(value) in (str, int) else None


def _first(source: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in source:
            return source[key]
    return CONTENT_NOT_CAPTURED
