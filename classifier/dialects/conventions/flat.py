"""One attribute a field: OpenInference's `llm.*_messages.N.*`, and the older `gen_ai.prompt.N.*`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import methodcaller
from typing import Any, Final, TypeVar

from classifier.dialects.content.messages import add_attachment, read_name, read_role
from classifier.dialects.content.said import Request, Response, Said
from classifier.dialects.content.values import is_marker, label
from classifier.dialects.conventions.listed import one_reply
from classifier.model.caching import by_name
from classifier.model.missing import ATTRIBUTES_DROPPED, CONTENT_NOT_CAPTURED, CONTENT_REDACTED, Maybe
from classifier.model.run import Role
from classifier.model.spans import Attributes, Span

LONGEST_KEY: Final = 120
_LONGEST_REMEMBERED: Final = 20_000
"""In characters, for all the keys of one list of messages."""
_OUTPUTS: Final = ("llm.output_messages.", "gen_ai.completion.")
_INPUTS: Final = ("llm.input_messages.", "gen_ai.prompt.")
_KEY: Final = re.compile(r"\w+\.\w+\.([0-9]+)\.(?:message\.)?(?:(tool_calls|contents)\.([0-9]+)\.(?:\w+\.)*)?([\w.]+)")

_STARTS_WITH: Final = {one: by_name(methodcaller("startswith", one), 20_000) for one in (*_OUTPUTS, *_INPUTS)}
_STRUCTURE: Final = frozenset({"role", "type", "id", "tool_call_id"})

T = TypeVar("T")
Fields = dict[str, Any]
Keys = dict[str, str]
"""By the name of a field, its attribute."""
MessageKeys = tuple[Keys, list[Keys], list[Keys]]
"""The attributes of a message's own fields, of its calls and of its parts."""


def reply(span: Span) -> Maybe[Said] | None:
    messages = _read(span, _OUTPUTS, "assistant", CONTENT_NOT_CAPTURED)
    if isinstance(messages, list) and all(said.text is CONTENT_NOT_CAPTURED and not said.requests for said in messages):
        return CONTENT_NOT_CAPTURED
    return one_reply(messages, span)


def output(span: Span) -> Maybe[list[Said]] | None:
    return _read(span, _OUTPUTS, "assistant", "") if f"{_OUTPUTS[0]}0.message.role" in span.attributes else None


def history(span: Span) -> Maybe[list[Said]] | None:
    # Empty content gets no attribute. The whole input, beside it, shows that nothing was withheld.
    whole = span.attributes.get("input.value")
    return _read(span, _INPUTS, "user", "" if type(whole) is str and not is_marker(whole) else CONTENT_NOT_CAPTURED)


def outline(span: Span) -> list[str]:
    """For each message of the history, the id of its first call or of the call that it answers."""
    layout = [] if span.dropped_attributes else _layout_of(span.attributes, _INPUTS)[0]
    keys = (calls[0].get("id") if calls else own.get("tool_call_id") for own, calls, _ in layout)
    return [str(span.attributes[key]) if key else "" for key in keys]


@lru_cache(maxsize=256)
def _lay_out(keys: tuple[str, ...]) -> tuple[list[MessageKeys], list[str]]:
    """Sorts the keys by message. Also gives the attributes that hold roles, types and ids. Indexes may have gaps."""
    found: dict[int, dict[str | None, dict[int, Keys]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    structure = []
    for key in keys:
        if len(key) <= LONGEST_KEY and (match := _KEY.fullmatch(key)):
            found[int(match[1])][match[2]][int(match[3] or 0)][match[4]] = key
            structure += [key] if match[4] in _STRUCTURE else []
    layout = [(one[None][0], _in_order(one["tool_calls"]), _in_order(one["contents"])) for one in _in_order(found)]
    return layout, structure


def _in_order(entries: dict[int, T]) -> list[T]:
    return [entries[index] for index in sorted(entries)]


def _layout_of(attributes: Attributes, prefixes: tuple[str, str]) -> tuple[list[MessageKeys], list[str]]:
    openinference, legacy = prefixes
    is_openinference = "openinference.span.kind" in attributes or f"{openinference}0.message.role" in attributes
    prefix = openinference if is_openinference else legacy
    keys = tuple(filter(_STARTS_WITH[prefix], attributes))
    return _lay_out(keys) if sum(map(len, keys)) < _LONGEST_REMEMBERED else _lay_out.__wrapped__(keys)


def _read(span: Span, prefixes: tuple[str, str], role: Role, no_content: Maybe[str]) -> Maybe[list[Said]] | None:
    if span.dropped_attributes:
        return ATTRIBUTES_DROPPED  # any field of any message may be among those dropped
    layout, structure = _layout_of(span.attributes, prefixes)
    for value in map(span.attributes.get, structure):
        if type(value) is str and not value[:1].isalpha() and is_marker(value):
            return CONTENT_REDACTED
    return [_message(span.attributes.get, keys, role, no_content) for keys in layout] or None


def _message(get: Callable[..., Any], keys: MessageKeys, default_role: Role, no_content: Maybe[str]) -> Said:
    """`get` gives an attribute's value, or the default for a field that has no attribute."""
    own, calls, parts = keys
    said = Said(read_role(get(own.get("role"))) or default_role, finish=get(own.get("finish_reason")))
    for call in calls:
        call_id, name = label(get(call.get("id"))), read_name(get(call.get("name")))
        said.requests.append(Request(call_id, name, get(call.get("arguments"), CONTENT_NOT_CAPTURED), intact=False))
    if not calls and (name := get(own.get("function_call_name")) or get(own.get("function_call.name"))):
        arguments = get(own.get("function_call_arguments_json") or own.get("function_call.arguments"), no_content)
        said.requests.append(Request(None, read_name(name), arguments, intact=False))
    if content := own.get("content") or own.get("content.0"):
        said.add_text(get(content))
    elif parts:
        for part in parts:
            if (kind := get(part.get("type"), "text")) == "text":
                said.add_text(get(part.get("text"), no_content), "\n")
            elif kind in ("image", "audio"):
                add_attachment(said, {field: get(key) for field, key in part.items()})
    elif all(request.arguments is CONTENT_NOT_CAPTURED for request in said.requests):
        said.text = no_content
    if said.role == "tool" or "tool_call_id" in own:
        # Some instrumentations flatten a result's role and nothing else of it.
        result = said.text if len(own) + bool(calls) + bool(parts) > 1 else CONTENT_NOT_CAPTURED
        said.responses.append(Response(label(get(own.get("tool_call_id"))), result))
        said.text = ""
    return said


def tools(span: Span) -> Any:
    if span.dropped_attributes:
        return None
    schemas: list[Any] = []
    while (key := f"llm.tools.{len(schemas)}.tool.json_schema") in span.attributes:
        schemas.append(span.attributes[key])
    if schemas := schemas or listed_under(span, "llm.request.functions.{}.", ("name", "parameters")):
        return schemas
    entries = listed_under(span, "gen_ai.request.tools.{}.", ("name", "arguments"))
    return [{"name": entry.get("name"), "parameters": entry.get("arguments")} for entry in entries] or None


def listed_under(span: Span, prefix: str, names: Sequence[str]) -> list[Fields]:
    """A flattened list of objects, with these of their fields. `{}` in the prefix stands for the index."""
    attributes = span.attributes
    entries: list[Fields] = []
    while True:
        stem = prefix.format(len(entries))
        if not (entry := {name: attributes[stem + name] for name in names if stem + name in attributes}):
            return entries
        entries.append(entry)
