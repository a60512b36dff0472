"""Tool definitions, in any provider's shape, as a map of name to the JSON Schema of its arguments."""

from collections.abc import Mapping
from typing import Any

from classifier.dialects.content.values import read_value
from classifier.model.missing import TOOL_DEFINITIONS_MISSING, Maybe, Missing

Schema = Mapping[str, Any]
Tools = Mapping[str, Maybe[Schema | None]]

_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema", "parameters_json_schema", "parametersJsonSchema")


def read_tools(definitions: Any) -> Maybe[Tools]:
    """Missing unless every entry can be read, because a short list would make an offered tool look unknown."""
    entries = read_value(definitions)
    if isinstance(entries, Missing):
        return entries
    if type(entries) is not list:
        return TOOL_DEFINITIONS_MISSING
    tools: dict[str, Maybe[Schema | None]] = {}
    for entry in entries:
        entry = read_value(entry)
        if isinstance(entry, Missing):
            return entry
        group = type(entry) is dict and (entry.get("function_declarations") or entry.get("functionDeclarations"))
        for definition in group if type(group) is list else (entry,):
            if not _add(tools, definition):
                return TOOL_DEFINITIONS_MISSING
    return tools


def _add(tools: dict[str, Maybe[Schema | None]], definition: Any) -> bool:
    if type(definition) is str:
        tools[definition] = TOOL_DEFINITIONS_MISSING
        return " " not in definition
    if type(definition) is not dict:
        return False
    inner = definition.get("function") or definition.get("toolSpec") or definition.get("custom")
    body = inner if type(inner) is dict else definition
    name = body.get("name")
    if name is None:
        # A provider's own tool is known by its type. A server or namespace stands for tools that it does not list.
        name = definition.get("type")
        if name in ("function", "mcp"):
            return False
    if type(name) is not str or isinstance(read_value(name), Missing) or definition.get("type") == "namespace":
        return False
    for key in _SCHEMA_KEYS:
        if body.get(key) is not None:
            tools[name] = read_schema(body[key])
            return True
    # The convention lets an instrumentation leave everything but the name and type out.
    tools[name] = None if "description" in body else TOOL_DEFINITIONS_MISSING
    return True


def read_schema(value: Any) -> Maybe[Schema]:
    schema = read_value(value)
    if type(schema) is not dict:
        return schema if isinstance(schema, Missing) else TOOL_DEFINITIONS_MISSING
    if len(schema) == 1 and type(inner := schema.get("json") or schema.get("jsonSchema")) is dict:
        return inner
    if schema.get("type") == "OBJECT":
        return _lower_types(schema, depth=32)  # type: ignore[no-any-return]
    return schema


def _lower_types(node: Any, depth: int) -> Any:
    """Gemini spells types in capitals and marks optional values as `nullable`."""
    if type(node) is not dict or not depth:
        return node
    lowered = {key: _lower_types(value, depth - 1) for key, value in node.items()}
    if type(kind := node.get("type")) is str:
        lowered["type"] = [kind.lower(), "null"] if node.get("nullable") is True else kind.lower()
    return lowered
