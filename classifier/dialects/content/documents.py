"""The documents that a search returned, from a retrieval span or a tool's result."""

import math
from typing import Any

from classifier.dialects.content.values import is_marker, read_value
from classifier.model.missing import CONTENT_NOT_CAPTURED, CONTENT_REDACTED, RETRIEVAL_DETAILS_MISSING, Maybe, Missing
from classifier.model.run import Document

_SOURCE_KEYS = ("source", "url", "uri", "link", "title", "name", "file_name", "filename", "file_path", "path", "doc_id")
_NOT_METADATA = ("metadata", "content", "page_content", "text")
_LIST_KEYS = ("documents", "results", "chunks", "passages", "hits", "matches")


def as_documents(found: Any) -> Maybe[list[Document]]:
    """From a list of documents, or an object that holds one."""
    if type(found) is dict:
        found = next((found[key] for key in _LIST_KEYS if key in found), None)
    if isinstance(found, Missing):
        return found
    if type(found) is not list:
        return RETRIEVAL_DETAILS_MISSING
    entries: list[Any] = [read_value(entry) for entry in found]
    if not all(type(entry) is dict for entry in entries):
        return RETRIEVAL_DETAILS_MISSING
    return [_document(entry) for entry in entries]


def _document(entry: dict[str, Any]) -> Document:
    metadata = read_value(entry.get("metadata"))
    fields = {**metadata, **entry} if type(metadata) is dict else entry
    names = (fields.get(key) for key in _SOURCE_KEYS)
    return Document(
        id=_text(fields.get("id", fields.get("chunk_id")), RETRIEVAL_DETAILS_MISSING),
        score=_score(fields.get("score", fields.get("relevance_score"))),
        sources=tuple(name for name in names if type(name) is str and name),
        text=_text(fields.get("content", fields.get("page_content", fields.get("text"))), CONTENT_NOT_CAPTURED),
        metadata=_metadata(metadata, fields),
    )


def _metadata(given: Any, fields: dict[str, Any]) -> Maybe[dict[str, Any]]:
    if isinstance(given, Missing):
        return given
    if type(given) is str and is_marker(given):
        return CONTENT_REDACTED
    return {key: value for key, value in fields.items() if key not in _NOT_METADATA}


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
