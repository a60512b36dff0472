"""Checking values against JSON Schemas. Schemas from traces are untrusted: no fetching, no backtracking."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import jsonschema_rs
import msgspec

from classifier.model.missing import CONTENT_UNREADABLE, missing
from classifier.rubric.logic import Truth
from classifier.rubric.values import hidden_part

SCHEMA_UNUSABLE = missing("schema_unusable")
MAX_SCHEMA_BYTES = 256 * 1024
MAX_EXPANDED_NODES = 200_000


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Returns a rubric's own schema if it compiles. Raises ValueError."""
    _compile(schema)
    return schema


def breaks_schema(value: Any, schema: Mapping[str, Any]) -> Truth:
    if (hidden := hidden_part(value)) is not None:
        return hidden
    try:
        encoded = msgspec.json.encode(schema)
        validator = _validator(encoded) if len(encoded) <= MAX_SCHEMA_BYTES else None
    except (TypeError, ValueError, RecursionError):
        validator = None
    if validator is None:
        return SCHEMA_UNUSABLE
    try:
        return not validator.is_valid(value)
    except ValueError:
        return CONTENT_UNREADABLE


@lru_cache(maxsize=128)
def _validator(encoded: bytes) -> Any:
    try:
        return _compile(msgspec.json.decode(encoded))
    except ValueError:
        return None


def _compile(schema: Any) -> Any:
    if _expanded_size(schema, schema, {}) > MAX_EXPANDED_NODES:
        raise ValueError(f"the schema's references expand to more than {MAX_EXPANDED_NODES} parts")
    try:
        return jsonschema_rs.validator_for(schema, offline=True, pattern_options=jsonschema_rs.RegexOptions())
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise ValueError(f"not a usable JSON Schema: {str(error).splitlines()[0]}") from None


def _expanded_size(node: Any, root: Any, sizes: dict[str, int]) -> int:
    """Counts the schema's parts with references expanded, since nested ones can make validation exponential."""
    if isinstance(node, list):
        return sum(_expanded_size(item, root, sizes) for item in node)
    if not isinstance(node, dict):
        return 1
    size = 1 + sum(_expanded_size(value, root, sizes) for value in node.values())
    reference = node.get("$ref")
    if isinstance(reference, str) and reference.startswith("#/"):
        if reference not in sizes:
            sizes[reference] = 1  # what a recursive use of it counts as
            target = root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            sizes[reference] = _expanded_size(target, root, sizes)
        size += sizes[reference]
    return size
