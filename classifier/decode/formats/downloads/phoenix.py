"""Phoenix's spans: from its API or client, or as the rows of its data frame. They become OpenInference spans."""

from collections.abc import Iterator
from typing import Any

from classifier.decode.fields import Row, as_text, pick, rows_at
from classifier.decode.formats.downloads.flat import add_details
from classifier.decode.formats.downloads.layout import Found

_KIND = "openinference.span.kind"
_COLUMN = "attributes."
_MAX_NAME_LENGTH = 200
# Phoenix stores dotted names as nested objects. Under these endings, an object is the attribute's value instead.
_WHOLE_VALUES = (
    *("metadata", ".value", "parameters", "json_schema", "arguments", "variables", ".result"),
    *(".messages", ".definitions", "system_instructions", "gen_ai.retrieval.documents", "agent.reference.actions"),
)


def adjust_span(row: Row, found: Found) -> None:
    add_details(row, found)
    _add_annotations(row, found)
    columns = {key.removeprefix(_COLUMN): value for key, value in row.items() if key.startswith(_COLUMN)}
    found.attributes = dict(pair for item in (columns | found.attributes).items() for pair in _leaves(*item))
    kind = as_text(pick(row, "span_kind")).upper()
    if kind not in ("", "UNKNOWN"):
        found.attributes.setdefault(_KIND, kind)


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_nested = type(value) is dict or (type(value) is list and any(type(item) is dict for item in value))
    if is_nested and (key.endswith(_WHOLE_VALUES) or len(key) > _MAX_NAME_LENGTH):
        yield key, as_text(value)
    elif is_nested:
        for name, item in value.items() if type(value) is dict else enumerate(value):
            yield from _leaves(f"{key}.{name}", item)
    elif type(value) is float and value.is_integer():  # a column with gaps holds its counts as floats
        yield key, int(value)
    elif value is not None and value == value:
        yield key, value


def _add_annotations(row: Row, found: Found) -> None:
    """They are listed on the span, or joined to its row from the annotations' own data frame."""
    name = pick(row, "annotation_name") and row.get("annotation_name")
    for annotation in rows_at(row, "annotations span_annotations") + ([row | {"name": name}] if name else []):
        result = pick(annotation, "result.score score"), pick(annotation, "result.label label")
        sender = pick(annotation, "identifier"), pick(annotation, "user_id"), pick(annotation, "created_at")
        identity = [found.span.span_id.hex(), *sender] if any(sender) else None
        name, comment = pick(annotation, "name"), pick(annotation, "result.explanation explanation")
        found.add_evaluation(name, *result, identity=identity, comment=comment)
