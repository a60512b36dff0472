"""Short cuts for `any` and `none`: the few items of a list that can meet a condition which shipped rules use.

A healthy run mostly has none, so its outline settles the rule, and no item is put through the rule's tests.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from classifier.model.missing import Missing
from classifier.rubric.facts import calls, delegation, ending, loops, searches, turns, writes
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.language.condition import Field
from classifier.rubric.language.fields import FIELDS


@per_run
def _not_ok(facts: Facts) -> Items:
    return [call for call in facts.run.calls if call.outcome != "ok"], facts.calls_gap


def _odd_replies(facts: Facts) -> Items:
    """The replies that may have been cut short, or may write a call out as text."""
    replies, gap = turns.model_calls(facts)
    found = []
    for reply in replies:
        written = reply.written_calls
        if reply.finish_reason not in ("tool_calls", "stop") or type(written) is Missing or written:
            found.append(reply)
    return found, gap


def _odd_last_reply(facts: Facts) -> Items:
    """The last reply, unless it is known to be words and nothing else."""
    replies, gap = ending.last_model_calls(facts)
    for reply in replies:
        if reply.has_text is True and reply.requested_tools is False and reply.written_calls in ((), []):
            return (), gap
    return replies, gap


_PLACEHOLDER = {"matches": "$placeholder_patterns"}
_WRITTEN = {"written_call": {"exists": True}}
_CANDIDATES: list[tuple[str, Callable[[Facts], Items], list[dict[str, Any]]]] = [
    ("calls", _not_ok, [{"outcome": "failed"}, {"outcome": {"not_equals": "ok"}}]),
    ("calls", delegation.spawn_calls, [{"name": {"like": "$spawn_tools"}}]),
    ("calls", calls.placeholder_calls, [{"name": _PLACEHOLDER}, {"argument_values": {"any": {"value": _PLACEHOLDER}}}]),
    ("calls", loops.looping_calls, [{"in_loop": True}]),
    ("calls", searches.fruitless_calls, [{"ends_fruitless_search": True}]),
    ("calls", writes.possible_writes, [{"writes": True}]),
    ("calls", writes.repeating_writes, [{"repeats_write": True}]),
    ("model_calls", _odd_replies, [_WRITTEN, {"finish_reason": "length"}]),
    ("last_model_call", _odd_last_reply, [_WRITTEN, {"requested_tools": True}, {"has_text": False}]),
    ("turns", turns.claiming_turns, [{"closing_words": {"says": "success"}}]),
]
"""A list, some of its items, and the conditions that are false of all its other items."""


def narrowed(field: Field, condition: Any) -> Field:
    """The list, with the candidates for an item that meets the condition."""
    for name, candidates, tests in _CANDIDATES:
        if field is FIELDS["run"][name] and _needs_one_of(condition, tests):
            is_quick = name != "turns"  # their words are read only for a rule that gets that far
            return replace(field, candidates=candidates, outline=candidates if is_quick else None)
    return field


def _needs_one_of(condition: Any, tests: list[dict[str, Any]]) -> bool:
    if any(_includes(condition, test) for test in tests):
        return True
    choices = condition.get("any_of") if isinstance(condition, dict) else None
    return isinstance(choices, list) and all(_needs_one_of(choice, tests) for choice in choices)


def _includes(condition: Any, test: Any) -> bool:
    if not isinstance(test, dict):
        return bool(condition == test)
    return isinstance(condition, dict) and all(_includes(condition.get(key), test[key]) for key in test)
