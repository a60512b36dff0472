"""What a tool span says of its call. A reader gives None for a value that is not there."""

from typing import Any

from classifier.dialects.content.messages import label, read_name
from classifier.dialects.content.tools import Schema, read_schema
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions import events, genai, payloads
from classifier.model.missing import CONTENT_NOT_CAPTURED, Maybe, Missing
from classifier.model.spans import Span

_NAME_KEYS = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name", "tool_call.function.name")
_ID_KEYS = ("gen_ai.tool.call.id", "ai.toolCall.id", "tool.id", "tool_call.id")
_CALL_WRAPPER_KEYS = frozenset({"args", "kwargs", "sanitize_inputs_outputs"})


def name(span: Span) -> Maybe[str]:
    for key in _NAME_KEYS:
        if key in span.attributes:
            return read_name(span.attributes[key])
    verb, _, rest = span.name.partition(" ")
    if verb in ("execute_tool", "tools/call"):
        return read_name(rest)
    return CONTENT_NOT_CAPTURED if span.dropped_attributes else read_name(span.name)


def call_id(span: Span) -> str | None:
    for key in filter(span.attributes.__contains__, _ID_KEYS):
        return label(span.attributes[key])
    return None


def _hidden_by_vertex(span: Span, key: str) -> bool:
    return bool(span.attributes[key] == span.attributes.get("gcp.vertex.agent.tool_response", "{}") == "{}")


def arguments(span: Span) -> Any:
    attributes = span.attributes
    value = attributes.get("gen_ai.tool.call.arguments")
    if value is None and "gcp.vertex.agent.tool_call_args" in attributes:
        key = "gcp.vertex.agent.tool_call_args"
        return None if _hidden_by_vertex(span, key) else attributes[key]
    for key in ("ai.toolCall.args", "ai.toolCall.input", "tool_arguments", "input.value", "traceloop.entity.input"):
        if value is not None:
            break
        value = attributes.get(key)
    if value is None:
        return _from_events(span, "gen_ai.tool.call.arguments", events.TOOL_MESSAGE, "content")
    parsed = read_value(value)
    if type(parsed) is not dict:
        return value
    if "input_str" in parsed and "kwargs" in parsed:
        return parsed.get("inputs") or parsed["input_str"]
    if type(parsed.get("kwargs")) is dict and parsed.keys() <= _CALL_WRAPPER_KEYS:
        positional = parsed.get("args")
        if type(positional) is list and positional:
            return positional[0] if len(positional) == 1 and not parsed["kwargs"] else [*positional, parsed["kwargs"]]
        return parsed["kwargs"]
    return parsed


def result(span: Span) -> Any:
    attributes = span.attributes
    for key in ("gen_ai.tool.call.result", "ai.toolCall.result", "ai.toolCall.output", "tool_response"):
        if key in attributes:
            return "null" if attributes[key] is None else attributes[key]
    if (key := "gcp.vertex.agent.tool_response") in attributes:
        return None if attributes[key] in ("{}", "<not specified>") else attributes[key]
    value = payloads.raw_output(span)
    return _from_events(span, "gen_ai.tool.call.result", events.CHOICE, "message") if value is None else value


def _from_events(span: Span, key: str, event_name: str, field: str) -> Any:
    for event in span.events:
        if event.name == event_name:
            return events.fields(event).get(field)
    return genai.attribute(span, key)


def schema(span: Span) -> Maybe[Schema] | None:
    value = span.attributes.get("gen_ai.tool.json_schema") or span.attributes.get("tool.parameters")
    if value is None:
        return None
    found = read_schema(value)
    if isinstance(found, Missing) or "properties" in found or found.get("type") == "object":
        return found
    # Some record the properties alone, and some the call's own arguments, which are no schema.
    typed = found and all(type(entry) is dict and "type" in entry for entry in found.values())
    return (
        {"type": "object", "properties": found}
        if typed and not any(e["type"] == "any" for e in found.values())
        else None
    )
