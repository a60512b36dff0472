"""A transcript's messages, in OpenAI chat, Responses or Anthropic form, as one flat list of what happened."""

from dataclasses import dataclass, field
from typing import Any, Final

from classifier.dialects.content.values import as_text, is_marker
from classifier.model.errors import Rejected
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_REDACTED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.run import Role

_ROLES: Final[dict[str, Role]] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_TEXT_PARTS: Final = frozenset({"text", "input_text", "output_text", "refusal"})
_THOUGHTS: Final = frozenset({"thinking", "redacted_thinking", "reasoning"})
_MEDIA: Final = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "file", "input_file", "document", "search_result"}
)
_OWN_CALLS: Final = frozenset({"tool_use", "tool_call", "function", "function_call", "custom", "custom_tool_call"})
_NO_TOKENS: Final = {"input_tokens": 0, "output_tokens": 0}


@dataclass(slots=True)
class Request:
    id: str | None
    name: Maybe[str]
    arguments: Maybe[Any]
    hosted: bool = False
    """The provider's own tool, which no list of definitions has to name."""


@dataclass(slots=True)
class Result:
    id: str | None
    name: str | None
    content: Maybe[Any]
    is_error: bool = False
    for_user: bool = False


@dataclass(slots=True)
class Utterance:
    role: Role
    text: Maybe[str]
    source: dict[str, Any]
    requests: list[Request] = field(default_factory=list)
    unreadable: bool = False
    """It has a part of an unknown kind, which may be a tool call or a result."""


Item = Utterance | Result


def read_messages(messages: Any) -> list[Item]:
    if type(messages) is not list:
        raise Rejected("invalid_transcript", "`messages` must be a list")
    # Models do send null content, but users do not: where a user's is null, content was taken out.
    stripped = any(
        type(message) is dict
        and message.get("content") is None
        and message.get("role") == "user"
        and not message.get("tool_calls")
        for message in messages
    )
    items: list[Item] = []
    for index, message in enumerate(messages):
        try:
            _add(items, message, stripped)
        except Rejected as problem:
            raise Rejected(problem.reason, f"messages[{index}] {problem.detail}") from None
    return items


def read_system_prompt(system: Any) -> Utterance:
    prompt = Utterance("system", "", {})
    _read_content(prompt, system)
    return prompt


def _add(items: list[Item], message: Any, stripped: bool) -> None:
    spelled = (message.get("role") or message.get("type")) if type(message) is dict else None
    if type(spelled) is not str:
        raise Rejected("invalid_transcript", "must be an object with a `role`")
    role = _ROLES.get(spelled.lower())
    if role is None:
        if message.get("role"):
            raise Rejected("invalid_transcript", "has an unknown `role`. Use system, user, assistant or tool.")
        _add_responses_item(items, spelled, message, stripped)
    elif role == "tool":
        items.append(_result(message, "content", stripped))
    else:
        _add_utterance(items, role, message, stripped)


def _add_utterance(items: list[Item], role: Role, message: dict[str, Any], stripped: bool) -> None:
    said = Utterance(role, "", message)
    content = message.get("content")
    if content is None:
        audio = message.get("audio")
        content = message.get("refusal") or (audio.get("transcript", audio) if type(audio) is dict else None)
    results = _read_content(said, content, stripped)
    calls = message.get("tool_calls") or message.get("function_call")
    if calls and not said.requests:
        listed = [calls] if type(calls) is dict else calls
        if type(listed) is not list or not all(type(call) is dict for call in listed):
            raise Rejected("invalid_transcript", "must have a list of objects in `tool_calls`")
        said.requests = [_request(call) for call in listed]
    if content is None and (stripped or not ("content" in message or said.requests)):
        said.text = CONTENT_NOT_CAPTURED
        said.unreadable = "parts" in message
    if role == "assistant":
        if results and said.requests and all(request.hosted for request in said.requests):
            # The provider ran its own tools in mid-reply, and the text is what the model made of them.
            items += [Utterance(role, "", message | {"usage": _NO_TOKENS}, said.requests), *results]
            said.requests, results = [], []
        items += [said, *results]
    else:
        items += results
        if not results or said.text != "" or said.unreadable:
            items.append(said)


def _read_content(said: Utterance, content: Any, stripped: bool = False) -> list[Result]:
    """Fills in the text and the requests, and returns the tool results among the parts."""
    if type(content) is str:
        said.text = CONTENT_REDACTED if is_marker(content) else content
        return []
    if type(content) is not list:
        if type(content) is not dict or "type" not in content:
            said.text = "" if content is None else as_text(content)
            return []
        content = [content]
    texts: list[str] = []
    results: list[Result] = []
    hidden: Missing | None = None
    for part in content:
        part = {"text": part} if type(part) is str else part
        kind = _text(part.get("type", "text" if "text" in part else None)) if type(part) is dict else None
        if kind in _TEXT_PARTS:
            text = part.get("text", part.get("refusal", part.get("content")))
            if type(text) is not str or is_marker(text):
                hidden = CONTENT_REDACTED if type(text) is str else CONTENT_NOT_CAPTURED
            else:
                texts.append(text)
        elif kind and (kind in _OWN_CALLS or kind.endswith("_tool_use")):
            said.requests.append(_request(part, hosted=kind not in _OWN_CALLS))
        elif kind and kind.endswith("tool_result"):
            results.append(_result(part, "content", stripped, empty_if_absent=True))
        elif kind in _MEDIA:
            if said.role == "assistant":
                hidden = CONTENT_UNREADABLE
        elif kind not in _THOUGHTS:
            said.unreadable, hidden = True, CONTENT_UNREADABLE
    said.text = "\n".join(texts) if hidden is None else hidden
    return results


def _add_responses_item(items: list[Item], kind: str, item: dict[str, Any], stripped: bool) -> None:
    if kind.endswith("_call_output"):
        items.append(_result(item, "output", stripped))
    elif kind in _OWN_CALLS:
        _open_reply(items, item).requests.append(_request(item))
    elif kind.endswith("_call"):
        name = _text(item.get("name")) or kind.removesuffix("_call")
        arguments: object = next((item[key] for key in ("arguments", "action", "queries", "code") if key in item), {})
        call_id = _text(item.get("call_id") or item.get("id"))
        _open_reply(items, item).requests.append(Request(call_id, name, arguments, hosted=True))
        if "call_id" not in item:  # run by the provider, so the item is its own result
            output = item.get("error") or item.get("output") or item.get("results") or CONTENT_NOT_CAPTURED
            items.append(Result(call_id, name, output, item.get("status") == "failed" or bool(item.get("error"))))
    elif kind not in _THOUGHTS and kind != "mcp_list_tools":
        items.append(Utterance("system", CONTENT_UNREADABLE, item, unreadable=True))


def _open_reply(items: list[Item], item: dict[str, Any]) -> Utterance:
    """The Responses form lists one reply's text and calls as separate items."""
    last = items[-1] if items else None
    if not (isinstance(last, Utterance) and last.role == "assistant"):
        last = Utterance("assistant", "", {key: item[key] for key in ("finish_reason", "usage") if key in item})
        items.append(last)
    return last


def _request(call: dict[str, Any], hosted: bool = False) -> Request:
    inner = call.get("function") or call.get("custom")
    body = inner if type(inner) is dict else call
    name = body.get("name")
    arguments = body.get("arguments", body.get("input", body.get("args")))
    return Request(
        _text(call.get("call_id") or call.get("id")),
        CONTENT_NOT_CAPTURED if type(name) is not str else CONTENT_REDACTED if is_marker(name) else name,
        CONTENT_NOT_CAPTURED if arguments is None else arguments,
        hosted,
    )


def _result(source: dict[str, Any], key: str, stripped: bool, empty_if_absent: bool = False) -> Result:
    content = source.get(key)
    if content is None and (stripped or not (key in source or empty_if_absent)):
        content = CONTENT_NOT_CAPTURED
    return Result(
        _text(source.get("tool_call_id") or source.get("tool_use_id") or source.get("call_id")),
        _text(source.get("name")),
        content,
        source.get("is_error") is True or source.get("error") is True or source.get("status") == "error",
        source.get("requestor") == "user",
    )


def _text(value: Any) -> str | None:
    return (str(value) or None) if type(value) in (str, int) else None
