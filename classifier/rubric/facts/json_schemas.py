"""Checking values against JSON Schemas.

A schema from a trace is untrusted: nothing is fetched, no pattern backtracks, and what is compiled, kept and validated
is bounded. Past a bound the answer is `schema_unusable`. Every bound is a size, so all machines give the same verdict.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import jsonschema_rs
import msgspec

from classifier.model.missing import CONTENT_UNREADABLE, missing
from classifier.rubric.logic import Truth
from classifier.rubric.values import dig, hidden_part

SCHEMA_UNUSABLE = missing("schema_unusable")
MAX_SCHEMA_BYTES = 256 * 1024
MAX_EXPANDED_NODES = 200_000
MAX_PATTERNS = 256
MAX_PATTERN_BYTES = 4 << 20
"""What one schema's patterns may compile to, in equal shares. One repeated Unicode class can take a megabyte."""
MAX_VALIDATION_STEPS = 100_000_000
"""The most that a value's size times its schema's may be."""

_SMALL_SCHEMA_BYTES, _SMALL_PATTERN_BYTES = 8 * 1024, 128 * 1024


class _Compiled(NamedTuple):
    validator: Any
    nodes: int
    recursions: int
    """How many references lead back into a part that holds them."""


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Returns a rubric's own schema if it compiles. Raises ValueError."""
    _compile(schema, None)
    return schema


def breaks_schema(value: Any, schema: Mapping[str, Any], trusted: bool = False) -> Truth:
    """`trusted` is for a rubric's own schema, whose patterns and work are not bounded."""
    if (hidden := hidden_part(value)) is not None:
        return hidden
    try:
        compiled = _compiled(msgspec.json.encode(schema), trusted)
    except (TypeError, ValueError, RecursionError):
        compiled = None
    if compiled is None or not (trusted or _affordable(value, compiled)):
        return SCHEMA_UNUSABLE
    try:
        return not compiled.validator.is_valid(value)
    except ValueError:
        return CONTENT_UNREADABLE


def _compiled(encoded: bytes, trusted: bool) -> _Compiled | None:
    """Many small schemas are kept, and only a few costly ones."""
    if len(encoded) > MAX_SCHEMA_BYTES:
        return None
    if trusted:
        return _few_kept(encoded, None)
    small = _many_kept(encoded, _SMALL_PATTERN_BYTES) if len(encoded) <= _SMALL_SCHEMA_BYTES else None
    return small or _few_kept(encoded, MAX_PATTERN_BYTES)


def _compile_or_none(encoded: bytes, pattern_bytes: int | None) -> _Compiled | None:
    try:
        return _compile(msgspec.json.decode(encoded), pattern_bytes)
    except ValueError:
        return None


_many_kept, _few_kept = lru_cache(maxsize=64)(_compile_or_none), lru_cache(maxsize=3)(_compile_or_none)


def _compile(schema: Any, pattern_bytes: int | None) -> _Compiled:
    survey = _Survey(schema)
    nodes = survey.expanded_size(schema)
    if nodes > MAX_EXPANDED_NODES:
        raise ValueError(f"the schema's references expand to more than {MAX_EXPANDED_NODES} parts")
    if pattern_bytes is not None and (survey.patterns > MAX_PATTERNS or survey.unfollowed):
        raise ValueError("the schema's cost cannot be bounded")
    share = pattern_bytes and pattern_bytes // max(survey.patterns, 1)
    options = jsonschema_rs.RegexOptions(size_limit=share, dfa_size_limit=share)
    try:
        validator = jsonschema_rs.validator_for(schema, offline=True, pattern_options=options)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise ValueError(f"not a usable JSON Schema: {str(error).splitlines()[0]}") from None
    return _Compiled(validator, nodes, survey.recursions)


class _Survey:
    """Measures a schema with its references expanded, since nested ones can make validation exponential."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self._sizes: dict[str, int | None] = {}
        """By reference. None while its target is being measured."""
        self._with_patterns: set[int] = set()
        self.patterns = self.recursions = 0
        self.unfollowed = False
        """Some reference is no JSON pointer, so what it costs is not known."""

    def expanded_size(self, node: Any) -> int:
        if isinstance(node, list):
            return sum(map(self.expanded_size, node))
        if not isinstance(node, dict):
            return 1
        if id(node) not in self._with_patterns:
            self._with_patterns.add(id(node))
            by_name = node.get("patternProperties")
            self.patterns += isinstance(node.get("pattern"), str) + (len(by_name) if isinstance(by_name, dict) else 0)
        references = (node.get(key) for key in ("$ref", "$dynamicRef", "$recursiveRef"))
        referred = sum(self._referred_size(reference) for reference in references if isinstance(reference, str))
        return 1 + referred + sum(map(self.expanded_size, node.values()))

    def _referred_size(self, reference: str) -> int:
        if reference != "#" and not reference.startswith("#/"):
            self.unfollowed = True
            return 1
        if reference not in self._sizes:
            self._sizes[reference] = None
            path = tuple(step.replace("~1", "/").replace("~0", "~") for step in unquote(reference).split("/")[1:])
            self._sizes[reference] = self.expanded_size(dig(self._root, path))
        self.recursions += self._sizes[reference] is None
        return self._sizes[reference] or 1


def _affordable(value: Any, compiled: _Compiled) -> bool:
    """At worst each part of the schema visits each part of the value, and each recursion does so again a level down."""
    steps, visits, level = 0, compiled.nodes, [value]
    while level and steps <= MAX_VALIDATION_STEPS:
        steps += visits * sum(1 + len(item) // 64 if isinstance(item, str) else 1 for item in level)
        visits *= max(compiled.recursions, 1)
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in nested for item in items]
    return steps <= MAX_VALIDATION_STEPS
