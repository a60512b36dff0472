"""What a tool span says of its call, and a retrieval span of its documents. None is a value that is not there."""

from typing import Any

from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.messages import read_name
from classifier.dialects.content.tools import Schema, read_schema
from classifier.dialects.content.values import label, read_value
from classifier.dialects.conventions import events
from classifier.dialects.conventions.flat import listed_under
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import ATTRIBUTES_DROPPED, CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.names import is_plain_phrase
from classifier.model.run import Document
from classifier.model.spans import Span

_CALL_WRAPPER_KEYS = frozenset({"args", "kwargs", "sanitize_inputs_outputs"})


def name(span: Span) -> Maybe[str]:
    if (stated := read(span, "tool_name")) is not None:
        return read_name(stated.strip('"') if type(stated) is str else stated)
    verb, _, rest = span.name.partition(" ")
    if verb not in ("execute_tool", "tools/call"):
        rest = "" if span.dropped_attributes else span.name
    return CONTENT_UNREADABLE if " " in rest and not is_plain_phrase(rest) else read_name(rest)  # it may hold arguments


def call_id(span: Span) -> str | None:
    return label(read(span, "call_id"))


def arguments(span: Span) -> Any:
    if (value := _read(span, "arguments", "input")) is None:
        return _from_event(span, events.TOOL_MESSAGE, "content")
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
    value = _read(span, "result", "output")
    return _from_event(span, events.CHOICE, "message") if value is None else value


def _read(span: Span, field: str, otherwise: str) -> Any:
    value = read(span, field)
    return read(span, otherwise) if value is None else value


def _from_event(span: Span, name: str, field: str) -> Any:
    return next((events.fields(event).get(field) for event in span.events if event.name == name), None)


def schema(span: Span) -> Maybe[Schema] | None:
    value = read(span, "tool_schema")
    if value is None:
        return None
    found = read_schema(value)
    if isinstance(found, Missing) or "properties" in found or found.get("type") == "object":
        return found
    # Some record the properties alone, and some the call's own arguments, which are no schema.
    typed = found and all(type(entry) is dict and entry.get("type", "any") != "any" for entry in found.values())
    return {"type": "object", "properties": found} if typed else None


def read_documents(span: Span) -> Maybe[list[Document]]:
    found = read_value(read(span, "documents"))
    if found is None:
        if span.dropped_attributes:
            return ATTRIBUTES_DROPPED
        found = _flattened(span) or read_value(span.attributes.get("gen_ai.task.output") or read(span, "output"))
    return as_documents(found)


def hides_sources(span: Span) -> bool:
    """Whether some document's metadata, where its other names are, was scrubbed or cut."""
    return any(isinstance(read_value(entry.get("metadata")), Missing) for entry in _flattened(span))


def _flattened(span: Span) -> list[dict[str, Any]]:
    return listed_under(span, "retrieval.documents.{}.document.", ("id", "content", "score", "metadata"))
