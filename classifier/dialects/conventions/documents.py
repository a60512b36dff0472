"""The documents that a retrieval span returned."""

from typing import Any

from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions.flat import listed_under
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import ATTRIBUTES_DROPPED, Maybe, Missing
from classifier.model.run import Document
from classifier.model.spans import Span


def read_documents(span: Span) -> Maybe[list[Document]]:
    found = read_value(read(span, "documents"))
    if found is None:
        if span.dropped_attributes:
            return ATTRIBUTES_DROPPED
        found = _flattened(span) or read_value(span.attributes.get("gen_ai.task.output") or read(span, "output"))
    return as_documents(found)


def hides_sources(span: Span) -> bool:
    """Some document's metadata, where its other names are, was scrubbed or cut."""
    return any(isinstance(read_value(entry.get("metadata")), Missing) for entry in _flattened(span))


def _flattened(span: Span) -> list[dict[str, Any]]:
    return listed_under(span, "retrieval.documents.{}.document.", ("id", "content", "score", "metadata"))
