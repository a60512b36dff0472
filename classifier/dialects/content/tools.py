"""Tool definitions, in any provider's shape."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Final

from classifier.dialects.content.values import bounded_parsing, read_value
from classifier.model.missing import TOOL_DEFINITIONS_MISSING, Maybe, Missing
from classifier.model.run import ToolCall

Schema = Mapping[str, Any]

_SCHEMA_KEYS: Final = ("parameters", "inputSchema", "input_schema", "parameters_json_schema", "parametersJsonSchema")
_OWN_TYPES: Final = (None, "function", "custom", "tool")
_STANDS_FOR_MORE: Final = ("mcp", "toolset", "tool_search", "namespace")
_LONGEST_REMEMBERED: Final = 50_000


class Tools(dict[str, Maybe[Schema | None]]):
    """The offered tools' names, each with the JSON Schema of its arguments."""

    def __init__(self) -> None:
        self.read_only: dict[str, bool] = {}
        self.built_in: set[str] = set()
        """Those that the provider defines."""
        self.is_open = False
        """Some entry stands for tools that it does not list, so a name that is not here may have been offered."""

    def describe(self, call: ToolCall) -> bool:
        """Give a call what its tool's definition says. False if the tool is not listed."""
        name = call.name
        if type(name) is str and name not in self and name.startswith("mcp__"):
            name = name.split("__", 2)[-1]  # a client may list a server's tools without the server's name
        if isinstance(name, Missing) or name not in self:
            return False
        call.offered, call.schema, call.read_only = True, self[name], self.read_only.get(name)
        return True

    def add(self, definition: Any) -> bool:
        """False when it cannot be read."""
        if type(definition) is str:
            self[definition] = TOOL_DEFINITIONS_MISSING
            return " " not in definition
        if type(definition) is not dict:
            return False
        kind = definition.get("type")
        if type(kind) is str and kind != "function" and any(word in kind for word in _STANDS_FOR_MORE):
            self.is_open = True
        group = definition.get("function_declarations") or definition.get("functionDeclarations")
        if type(group := group or definition.get("tools")) is list:
            return all(map(self.add, group))
        inner = definition.get("function") or definition.get("toolSpec") or definition.get("custom")
        if not inner and definition.keys() == {"type", "data"}:  # a serialised object
            return self.add(definition["data"])
        body = inner if type(inner) is dict else definition
        name = body.get("name") or (None if kind in _OWN_TYPES else kind)  # a provider's tool is known by its type
        if type(name) is not str or isinstance(read_value(name), Missing):
            return False
        if kind not in _OWN_TYPES:
            self.built_in.add(name)
        if type(hints := body.get("annotations")) is dict and type(hints.get("readOnlyHint")) is bool:
            self.read_only[name] = hints["readOnlyHint"]
        elif type(hints) is dict and hints.get("destructiveHint") is True:
            self.read_only[name] = False
        schema = next((body[key] for key in _SCHEMA_KEYS if body.get(key) is not None), None)
        # The convention lets an instrumentation leave everything but the name and type out.
        unstated = None if "description" in body or name in self.built_in else TOOL_DEFINITIONS_MISSING
        self[name] = unstated if schema is None else read_schema(schema)
        return True


def read_tools(definitions: Any) -> Maybe[Tools]:
    """Missing unless every entry can be read, because a short list would make an offered tool look unknown."""
    entries = read_value(definitions)
    if isinstance(entries, Missing):
        return entries
    if type(entries) is not list:
        return TOOL_DEFINITIONS_MISSING
    tools = Tools()
    for entry in map(read_value, entries):
        if isinstance(entry, Missing):
            return entry
        if not tools.add(entry):
            return TOOL_DEFINITIONS_MISSING
    return tools


def read_repeated_tools(definitions: Any) -> Maybe[Tools]:
    """The same, but remembered, since every run of an agent is offered the same tools. Do not change what it gives."""
    texts = tuple(definitions) if type(definitions) is list else (definitions,)
    if set(map(type, texts)) != {str} or sum(map(len, texts)) > _LONGEST_REMEMBERED:
        return read_tools(definitions)
    return _remembered(texts if type(definitions) is list else definitions)


@lru_cache(maxsize=32)
def _remembered(definitions: str | tuple[str, ...]) -> Maybe[Tools]:
    with bounded_parsing():  # of its own, so that what a trace gives does not depend on those before it
        return read_tools(list(definitions) if type(definitions) is tuple else definitions)


def read_schema(value: Any) -> Maybe[Schema]:
    schema = read_value(value)
    if type(schema) is not dict:
        return schema if isinstance(schema, Missing) else TOOL_DEFINITIONS_MISSING
    if len(schema) == 1 and type(inner := schema.get("json") or schema.get("jsonSchema")) is dict:
        return inner
    if schema.get("type") == "OBJECT":
        return _lower_types(schema, depth=32)  # type: ignore[no-any-return]
    properties = schema.get("properties")
    first = next(iter(properties.values()), None) if type(properties) is dict else None
    return _without_unset(schema, depth=32) if type(first) is dict and first.get("items", ...) is None else schema


def _without_unset(schema: dict[str, Any], depth: int) -> dict[str, Any]:
    """A schema that went through a typed model has null for each keyword that it does not use."""
    return {
        key: _without_unset(value, depth - 1) if type(value) is dict and depth else value
        for key, value in schema.items()
        if value is not None or key in ("default", "const")
    }


def _lower_types(node: Any, depth: int) -> Any:
    """Gemini spells types in capitals and marks optional values as `nullable`."""
    if type(node) is not dict or not depth:
        return node
    lowered = {key: _lower_types(value, depth - 1) for key, value in node.items()}
    if type(kind := node.get("type")) is str:
        lowered["type"] = [kind.lower(), "null"] if node.get("nullable") is True else kind.lower()
    return lowered
