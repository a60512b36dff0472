"""One message, in whichever provider's or framework's shape it was recorded."""

from typing import Any, Final

from msgspec import Struct, field

from classifier.dialects.content.values import as_text, is_marker, read_value
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_REDACTED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.run import Role


class Request(Struct):
    id: str | None
    name: Maybe[str]
    arguments: Any
    """As recorded, or Missing."""
    intact: bool = True
    """It came inside a document that parsed, so no length limit cut it."""


class Response(Struct):
    id: str | None
    value: Any
    """As recorded, or Missing."""
    flagged: bool = False


class Said(Struct):
    role: Role
    text: Maybe[str] = ""
    requests: list[Request] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    finish: Any = None
    hosted_calls: int = 0
    """Calls that the provider ran itself."""

    def add_text(self, text: Any, separator: str = "") -> None:
        if type(text) is str and is_marker(text):
            text = CONTENT_REDACTED
        if isinstance(text, Missing):
            self.text = text
        elif text is not None and isinstance(self.text, str):
            text = as_text(text)
            self.text = f"{self.text}{separator}{text}" if self.text and text else self.text or text

    @property
    def is_user_speaking(self) -> bool:
        return self.role == "user" and not self.responses


ATTACHMENT: Final = "(attachment)"
"""Stands for an image or a file, which has no text to read but is not nothing."""

ROLES: Final[dict[str, Role]] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(
        ("assistant", "ai", "model", "agent", "bot", "chatbot", "aimessagechunk", "tool-call"), "assistant"
    ),
    **dict.fromkeys(("tool", "function", "tool-response", "ipython"), "tool"),
}
_TEXT_PARTS: Final = frozenset({"text", "input_text", "output_text", "refusal"})
_REQUEST_PARTS: Final = frozenset({"tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call"})
_RESPONSE_PARTS: Final = frozenset(
    {"tool_call_response", "tool-result", "tool_result", "function_call_output", "custom_tool_call_output"}
)
_THOUGHTS: Final = frozenset({"reasoning", "thinking", "redacted_thinking"})
_ITEMS: Final = _REQUEST_PARTS | _RESPONSE_PARTS | _THOUGHTS


def read_messages(value: Any, default_role: Role) -> Maybe[list[Said]]:
    """A list of messages, one message, or bare text."""
    value = read_value(value)
    if isinstance(value, Missing):
        return value
    messages = []
    for item in value if type(value) is list else (value,):
        message = read_message(item, default_role)
        if isinstance(message, Missing):
            return message
        messages.append(message)
    return messages


def read_message(message: Any, default_role: Role) -> Maybe[Said]:
    if type(message) is not dict:
        message = read_value(message)
        if type(message) is str:
            return CONTENT_UNREADABLE if message.startswith(("{", "[{")) else Said(default_role, message)
        if type(message) is not dict:
            return message if isinstance(message, Missing) else CONTENT_UNREADABLE
    role = message.get("role")
    if role is None:
        kind = label(message.get("type")) or ""
        if kind in _ITEMS or kind in _TEXT_PARTS or kind.endswith("_call"):
            said = Said("tool" if kind in _RESPONSE_PARTS else default_role if kind in _TEXT_PARTS else "assistant")
            _add_part(said, message)
            return said
        inner = message.get("kwargs") or message.get("data") or message.get("message")
        message = inner if type(inner) is dict else message
        role = message.get("role") or message.get("type") or kind
        if "content" not in message and "parts" not in message and "tool_calls" not in message:
            return CONTENT_UNREADABLE
    said = Said(read_role(role, default_role), finish=message.get("finish_reason") or message.get("stop_reason"))
    parts = message.get("parts")
    if parts is None:
        _add_chat_fields(said, message)
    else:
        add_content(said, parts)
    return said


def read_role(role: Any, default: Role) -> Role:
    return (ROLES.get(role) or ROLES.get(role.rpartition(".")[2].lower(), default)) if type(role) is str else default


def _add_chat_fields(said: Said, message: dict[str, Any]) -> None:
    content = message.get("content", CONTENT_NOT_CAPTURED)
    if said.role == "tool" and not _holds_responses(content):
        flagged = message.get("status") == "error" or message.get("is_error") is True
        said.responses.append(Response(label(message.get("tool_call_id") or message.get("id")), content, flagged))
        return
    calls = read_value(message.get("tool_calls") or message.get("function_call") or [])
    for source in (calls, message.get("invalid_tool_calls") or []):
        for call in source if type(source) is list else (source,):
            said.requests.append(read_request(call))
    # A reply that only calls tools often has no content key.
    if "content" in message or not any(not isinstance(call.arguments, Missing) for call in said.requests):
        add_content(said, content)
    said.add_text(label(message.get("refusal")))
    if message.get("audio"):
        said.text = CONTENT_UNREADABLE
    if type(metadata := message.get("response_metadata")) is dict:
        said.finish = metadata.get("finish_reason") or metadata.get("stop_reason")


def _holds_responses(content: Any) -> bool:
    first = content[0] if type(content) is list and content else None
    return type(first) is dict and ("toolResult" in first or label(first.get("type")) in _RESPONSE_PARTS)


def add_content(said: Said, content: Any) -> None:
    if type(content) is not list:
        said.add_text(content)
        return
    for part in content:
        if type(part) is dict:
            _add_part(said, part)
        else:
            said.add_text(part)


def _add_part(said: Said, part: dict[str, Any]) -> None:
    kind = part.get("type")
    if type(kind) is not str:
        _add_untyped_part(said, part)
    elif kind in _TEXT_PARTS:
        text = _first(part, "content", "text", "refusal")
        said.add_text(CONTENT_NOT_CAPTURED if text is None else text, "\n")
    elif kind in _REQUEST_PARTS:
        if part.get("builtin") or part.get("providerExecuted"):
            said.hosted_calls += 1
        else:
            said.requests.append(read_request(part))
    elif kind in _RESPONSE_PARTS:
        call_id = part.get("call_id") or part.get("toolCallId") or part.get("tool_use_id") or part.get("id")
        flagged = part.get("is_error") is True or part.get("isError") is True or part.get("status") == "error"
        said.responses.append(
            Response(label(call_id), _first(part, "response", "result", "output", "content"), flagged)
        )
    elif kind.endswith(("_call", "_tool_use")):
        said.hosted_calls += 1
    elif kind not in _THOUGHTS and not kind.endswith(("_response", "_result")):
        said.add_text(ATTACHMENT, "\n")


def _add_untyped_part(said: Said, part: dict[str, Any]) -> None:
    """Bedrock and Gemini name a part's kind by its key."""
    if call := part.get("toolUse") or part.get("function_call") or part.get("functionCall"):
        said.requests.append(read_request(call))
    elif (
        type(result := part.get("toolResult") or part.get("function_response") or part.get("functionResponse")) is dict
    ):
        call_id = label(result.get("toolUseId") or result.get("id"))
        said.responses.append(Response(call_id, _first(result, "content", "response"), result.get("status") == "error"))
    elif part.get("thought") or "reasoningContent" in part or "cachePoint" in part:
        return
    elif "text" in part:
        said.add_text(part["text"], "\n")
    else:
        said.add_text(ATTACHMENT, "\n")


def read_request(call: Any) -> Request:
    if type(call) is not dict:
        return Request(None, CONTENT_UNREADABLE, CONTENT_UNREADABLE)
    body = call["function"] if type(call.get("function")) is dict else call
    call_id = call.get("call_id") or call.get("id") or call.get("toolCallId") or call.get("toolUseId")
    name = read_name(body.get("name") or body.get("toolName"))
    return Request(label(call_id), name, _first(body, "arguments", "args", "input"))


def read_name(name: Any) -> Maybe[str]:
    if type(name) is not str or not name:
        return CONTENT_NOT_CAPTURED
    return name if (name[0].isalpha() and name != "REDACTED") or not is_marker(name) else CONTENT_REDACTED


def _first(source: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in source:
            return source[key]
    return CONTENT_NOT_CAPTURED


def label(value: Any) -> str | None:
    return value if type(value) is str and value else None


def as_reply(messages: Maybe[list[Said]]) -> Maybe[Said]:
    """The messages of one model call's output, as one."""
    if isinstance(messages, Missing):
        return messages
    if len(messages) == 1 and not messages[0].responses:
        return messages[0]
    reply = Said("assistant")
    hosted = {response.id for message in messages for response in message.responses}
    for message in messages:
        reply.add_text(message.text, "\n")
        reply.requests += [request for request in message.requests if request.id not in hosted]
        reply.hosted_calls += message.hosted_calls + len(message.responses)
        reply.finish = message.finish or reply.finish
    return reply
