"""Taking a tool's result out of what frameworks and protocols wrap it in."""

from typing import Any, Final

from classifier.dialects.content.printed import is_printed, read_printed
from classifier.dialects.content.values import read_value
from classifier.model.missing import CONTENT_UNREADABLE, Maybe

MAX_WRAPPERS: Final = 10
NOTE_CHARS: Final = 500

_MCP_KEYS: Final = frozenset(
    {"content", "isError", "is_error", "structuredContent", "structured_content", "_meta", "meta", "data"}
    | {"resultType", "result_type"}
)
_CALL_ID_KEYS: Final = frozenset({"tool_call_id", "toolUseId", "tool_use_id", "toolCallId", "call_id"})
_OUTCOME_KEYS: Final = frozenset({"ok", "success", "status", "status_code", "statusCode", "code", "error", "errors"})
_FAILED: Final = ("error", "failed")
_PAYLOAD_KEYS: Final = ("content", "output", "result", "response")


def unwrap_result(value: Any) -> tuple[Maybe[Any], bool | None]:
    """The result itself, free of per-call ids, and whether its wrappers call it an error.

    One wrapper that says so makes it an error. The flag is False if some wrapper denies it, and None if none says.
    """
    flagged = None
    for _ in range(MAX_WRAPPERS):
        value = read_value(value)
        if type(value) is str and "=" in value[:200] and is_printed(value):
            inner = _inside(printed) if type(printed := read_printed(value)) is dict else None
        elif type(value) is str and value.startswith("Observation:"):
            inner = value.removeprefix("Observation:").lstrip(), None
        elif type(value) is str and value.startswith("{") and "}\n\n" in value[-NOTE_CHARS:]:
            inner = _before_a_note(value)
        elif type(value) is list and value:
            inner = _inside_list(value)
        else:
            inner = _inside(value) if type(value) is dict else None
        if inner is None:
            return value, flagged
        value, flagged = inner[0], either_flag(flagged, inner[1])
    return CONTENT_UNREADABLE, flagged


def either_flag(first: bool | None, second: bool | None) -> bool | None:
    return first if first or second is None else second


def error_flag(wrapper: Any) -> bool | None:
    """Whether a wrapper marks its result as an error. A success status is ignored: many SDKs set it by default."""
    flag = wrapper.get("is_error", wrapper.get("isError"))
    has_failed = wrapper.get("error") is True or wrapper.get("status", wrapper.get("outcome")) in _FAILED
    if has_failed or flag in (True, "true", "True"):
        return True
    return False if flag is False else None


def _before_a_note(text: str) -> tuple[Any, None] | None:
    """A harness may add a paragraph of advice after a tool's data."""
    data, _, note = text.rpartition("}\n\n")
    parsed = read_value(f"{data}}}") if note[:1].isupper() and not note.startswith(("Error", "Traceback")) else None
    return (parsed, None) if type(parsed) is dict else None


def _inside_list(items: list[Any]) -> tuple[Any, None] | None:
    if all(map(_is_text_block, items)):
        return (items[0]["text"] if len(items) == 1 else "\n".join(block["text"] for block in items)), None
    if len(items) == 1 and type(items[0]) is dict:
        if items[0].keys() == {"json"}:
            return items[0]["json"], None
        if items[0].keys() == {"toolResult"} or _inside(items[0]):
            return items[0].get("toolResult", items[0]), None
    return None


def _is_text_block(block: Any) -> bool:
    if type(block) is not dict or type(block.get("text")) is not str:
        return False
    return len(block) == 1 or (len(block) < 6 and block.get("type") in ("text", "input_text", "output_text"))


def _inside(wrapper: dict[str, Any], depth: int = 3) -> tuple[Any, bool | None] | None:
    if not _CALL_ID_KEYS.isdisjoint(wrapper) and (key := next(filter(wrapper.__contains__, _PAYLOAD_KEYS), None)):
        return wrapper[key], error_flag(wrapper)
    if "content" in wrapper and wrapper.keys() <= _MCP_KEYS and (len(wrapper) > 1 or type(wrapper["content"]) is list):
        content = wrapper["content"] or wrapper.get("structuredContent") or wrapper.get("structured_content")
        return content, error_flag(wrapper)
    kind = wrapper.get("type")
    if kind == "tool" and type(wrapper.get("data")) is dict:
        return wrapper["data"], None
    if kind == "constructor" and "lc" in wrapper and "kwargs" in wrapper:
        return wrapper["kwargs"], None
    if kind in ("json", "text", "content", "error-text", "error-json") and wrapper.keys() == {"type", "value"}:
        return wrapper["value"], kind.startswith("error") or None
    if "kwargs" in wrapper and wrapper.keys() == {"output", "kwargs"}:
        return wrapper["output"], None
    if "raw_output" in wrapper and "raw_input" in wrapper:
        return wrapper["raw_output"], wrapper.get("is_error") is True or None
    if "response" in wrapper and wrapper.keys() == {"id", "name", "response"}:
        return wrapper["response"], None
    if "jsonrpc" in wrapper and "result" in wrapper:
        return wrapper["result"], None
    may_be_one = depth and len(wrapper) <= 3 and _OUTCOME_KEYS.isdisjoint(wrapper)
    return _inside_unknown(wrapper, depth) if may_be_one else None


def _inside_unknown(wrapper: dict[str, Any], depth: int) -> tuple[Any, bool | None] | None:
    """An unknown object is a wrapper if all that it holds, beside numbers and flags, is a wrapper that we know."""
    held = [value for value in wrapper.values() if type(value) in (str, dict, list)]
    if len(held) != 1:
        return None
    if type(inner := held[0]) is str:
        inner = read_value(inner) if inner.startswith("{") else read_printed(inner) if is_printed(inner) else None
    return _inside(inner, depth - 1) if type(inner) is dict else None
