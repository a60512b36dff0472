"""The documents that a retrieval span returned."""

import math
from itertools import count
from typing import Any

from classifier.dialects.content.values import is_marker, read_value
from classifier.dialects.conventions import genai, payloads
from classifier.model.missing import (
    ATTRIBUTES_DROPPED,
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    RETRIEVAL_DETAILS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Document
from classifier.model.spans import Span

_SOURCE_KEYS = ("source", "url", "uri", "link", "title", "name", "file_name", "filename", "file_path", "path", "doc_id")
_FIELDS = ("id", "content", "score", "metadata")


def read_documents(span: Span) -> Maybe[list[Document]]:
    found = read_value(genai.attribute(span, "gen_ai.retrieval.documents"))
    if found is None:
        if span.dropped_attributes:
            return ATTRIBUTES_DROPPED
        found = _flattened(span) or read_value(span.attributes.get("gen_ai.task.output") or payloads.raw_output(span))
        if type(found) is dict:
            found = found.get("documents")
    return as_documents(found)


def as_documents(found: Any) -> Maybe[list[Document]]:
    if isinstance(found, Missing):
        return found
    if type(found) is not list:
        return RETRIEVAL_DETAILS_MISSING
    entries: list[Any] = [read_value(entry) for entry in found]
    if not all(type(entry) is dict for entry in entries):
        return RETRIEVAL_DETAILS_MISSING
    return [_document(entry) for entry in entries]


def hides_sources(span: Span) -> bool:
    """Some document's metadata, where its other names are, was scrubbed or cut."""
    return any(isinstance(read_value(entry.get("metadata")), Missing) for entry in _flattened(span))


def _flattened(span: Span) -> list[dict[str, Any]]:
    entries = []
    for index in count():
        keys = {field: f"retrieval.documents.{index}.document.{field}" for field in _FIELDS}
        entry = {field: span.attributes[key] for field, key in keys.items() if key in span.attributes}
        if not entry:
            break
        entries.append(entry)
    return entries


def _document(entry: dict[str, Any]) -> Document:
    metadata = read_value(entry.get("metadata"))
    fields = {**metadata, **entry} if type(metadata) is dict else entry
    names = (fields.get(key) for key in _SOURCE_KEYS)
    return Document(
        id=_text(fields.get("id", fields.get("chunk_id")), RETRIEVAL_DETAILS_MISSING),
        score=_score(fields.get("score", fields.get("relevance_score"))),
        sources=tuple(name for name in names if type(name) is str and name),
        text=_text(fields.get("content", fields.get("page_content", fields.get("text"))), CONTENT_NOT_CAPTURED),
    )


def _text(value: Any, otherwise: Missing) -> Maybe[str]:
    if type(value) is str:
        return CONTENT_REDACTED if is_marker(value) else value
    return str(value) if type(value) is int and abs(value) < 2**64 else otherwise


def _score(value: Any) -> Maybe[float]:
    try:
        score = float(value)
    except (TypeError, ValueError, OverflowError):
        return RETRIEVAL_DETAILS_MISSING
    return score if math.isfinite(score) else RETRIEVAL_DETAILS_MISSING
