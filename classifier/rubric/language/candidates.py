"""The few steps that can meet a condition, so that a healthy run is not searched step by step for each bucket.

Each function gives every step for which its test may be true or unknown. Leaving out the others changes no verdict.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from classifier.model.run import ModelCall, ToolCall
from classifier.rubric.facts import loops, searches
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.language.condition import Field
from classifier.rubric.language.run_fields import RUN_FIELDS


@per_run
def _not_ok(facts: Facts) -> list[ToolCall]:
    return [call for call in facts.run.calls if call.outcome != "ok"]


def _with_written_calls(facts: Facts) -> list[ModelCall]:
    return [reply for reply in facts.run.model_calls if reply.written_calls not in ((), [])]


def _maybe_cut(facts: Facts) -> list[ModelCall]:
    return [reply for reply in facts.run.model_calls if reply.finish_reason not in ("stop", "tool_calls")]


_SHORTCUTS: list[tuple[str, str, Any, Callable[[Facts], Sequence[Any]]]] = [
    ("calls", "outcome", "failed", _not_ok),
    ("calls", "outcome", {"not_equals": "ok"}, _not_ok),
    ("calls", "in_loop", True, loops.looping_calls),
    ("calls", "ends_fruitless_search", True, searches.fruitless_calls),
    ("model_calls", "written_call", {"exists": True}, _with_written_calls),
    ("model_calls", "finish_reason", "length", _maybe_cut),
]
"""A list, one entry of a condition on its items, and the candidates for that entry."""


def narrowed(field: Field, condition: Any) -> Field:
    """The list to search for an item that meets the condition."""
    for name, key, test, candidates in _SHORTCUTS if isinstance(condition, Mapping) else ():
        if field is RUN_FIELDS[name] and condition.get(key) == test:
            return replace(field, get=_only(field, candidates))
    return field


def _only(field: Field, candidates: Callable[[Facts], Sequence[Any]]) -> Callable[[Any, Facts], Items]:
    whole = field.get
    return lambda item, facts: (candidates(facts), whole(item, facts)[1])
