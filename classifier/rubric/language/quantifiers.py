"""any, all, none and count over a list of items that may be incomplete."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from classifier.model.missing import Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts import delegation, flow, loops, searches, writes
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.language.condition import Condition, Field, Finding, Test, completed
from classifier.rubric.language.fields import FIELDS
from classifier.rubric.language.operators import COMPARISONS
from classifier.rubric.logic import Truth, every, some


def exists(field: Field, inner: Condition, reads_outer: bool) -> Condition:
    source = items_of(field)
    matches = inner.test

    def test(item: Any, facts: Facts) -> Truth:
        items, gap = source(item, facts)
        if not items:
            return gap is not None and gap
        facts.spend(len(items))
        doubt = None
        for each in items:
            truth = matches(each, facts)
            if truth is not False:
                if truth is True:
                    return True
                if doubt is None:
                    doubt = truth
        return doubt if doubt is not None else gap is not None and gap

    def test_with_outer(item: Any, facts: Facts) -> Truth:
        around, facts.outer = facts.outer, item
        truth = test(item, facts)
        facts.outer = around
        return truth

    if reads_outer:
        return Condition(test_with_outer, _witnesses(field, inner))
    return Condition(test if field.side is None else _exists_on_one_side(field, matches), _witnesses(field, inner))


def count(field: Field, inner: Condition, bounds: Mapping[str, float]) -> Condition:
    """Compares a count with its bounds. It is unknown unless every possible count gives the same answer."""
    source = items_of(field)
    checks = [(bound, COMPARISONS[name](bound)) for name, bound in bounds.items()]

    def test(item: Any, facts: Facts) -> Truth:
        items, gap = source(item, facts)
        facts.spend(len(items))
        around, facts.outer = facts.outer, item
        truths = [inner.test(each, facts) for each in items]
        facts.outer = around
        doubts = [truth for truth in truths if isinstance(truth, Missing)]
        least = sum(truth is True for truth in truths)
        most = least + len(doubts) if gap is None else 2**53
        doubt = some(doubts, gap)
        answers = []
        for bound, check in checks:
            possible = {check(n, facts) for n in (least, most, min(max(least, int(bound)), most))}
            answers.append(possible.pop() if len(possible) == 1 else doubt)
        return every(*answers)

    return Condition(test, _witnesses(field, inner))


def _comes_before(first: Any, second: Any) -> bool:
    """Whether the first step is the earlier. Of two parallel calls neither is."""
    if isinstance(first, ToolCall) and isinstance(second, ToolCall) and first.position >= 0 <= second.position:
        return first.turn < second.turn
    return bool(first.position < second.position)


def _on_side(field: Field) -> Callable[[Any, Any], bool]:
    return _comes_before if field.side == "earlier" else lambda other, step: _comes_before(step, other)


def items_of(field: Field) -> Callable[[Any, Facts], Items]:
    if field.side is None:
        return field.get
    on_side = _on_side(field)

    def source(step: Any, facts: Facts) -> Items:
        items, gap = field.get(step, facts)
        facts.spend(len(items))
        return [other for other in items if on_side(other, step)], gap

    return source


def _exists_on_one_side(field: Field, matches: Test) -> Test:
    """Tests for an earlier (or later) match. Only the first (or last) match matters, so one scan serves all steps."""
    on_side = _on_side(field)

    def outermost(step: Any, facts: Facts) -> tuple[list[tuple[Any, Truth]], Missing | None]:
        items, gap = field.get(step, facts)
        facts.spend(len(items))
        found: dict[bool, tuple[Any, Truth]] = {}
        for other in items:
            truth = matches(other, facts)
            best = found.get(truth is True)
            if truth is not False and (best is None or on_side(other, best[0])):
                found[truth is True] = (other, truth)
        return list(found.values()), gap

    def test(step: Any, facts: Facts) -> Truth:
        if outermost not in facts.memo:
            facts.memo[outermost] = outermost(step, facts)
        found, gap = facts.memo[outermost]
        return some((truth for other, truth in found if on_side(other, step)), gap)

    return test


def _witnesses(field: Field, inner: Condition) -> Callable[[Any, Facts], Iterator[Finding]]:
    source = items_of(field)

    def explain(item: Any, facts: Facts) -> Iterator[Finding]:
        if field.side is not None:
            return  # the finding is about the step in hand, not about its neighbours
        for each in source(item, facts)[0]:
            around, facts.outer = facts.outer, item
            findings = list(inner.explain(each, facts)) if inner.test(each, facts) is True else None
            facts.outer = around
            if findings is not None:
                step = each if hasattr(each, "position") else field.step(facts) if field.step else None
                yield from completed(findings, step)

    return explain


@per_run
def _not_ok(facts: Facts) -> Items:
    return [call for call in facts.run.calls if call.outcome != "ok"], facts.calls_gap


def _with_written_calls(facts: Facts) -> Items:
    replies, gap = flow.model_calls(facts)
    return [reply for reply in replies if reply.written_calls not in ((), [])], gap


def _maybe_cut(facts: Facts) -> Items:
    replies, gap = flow.model_calls(facts)
    return [reply for reply in replies if reply.finish_reason not in ("stop", "tool_calls")], gap


_CANDIDATES: list[tuple[str, str, Any, Callable[[Facts], Items]]] = [
    ("calls", "outcome", "failed", _not_ok),
    ("calls", "outcome", {"not_equals": "ok"}, _not_ok),
    ("calls", "name", {"like": "$spawn_tools"}, delegation.spawn_calls),
    ("calls", "in_loop", True, loops.looping_calls),
    ("calls", "ends_fruitless_search", True, searches.fruitless_calls),
    ("calls", "writes", True, writes.possible_writes),
    ("calls", "repeats_write", True, writes.repeating_writes),
    ("model_calls", "written_call", {"exists": True}, _with_written_calls),
    ("model_calls", "finish_reason", "length", _maybe_cut),
]
"""A list, one entry of a condition on its items, and all the items for which that entry may be true or unknown."""


def narrowed(field: Field, condition: Any) -> Field:
    """The list to search for an item that meets the condition. On a healthy run it is mostly empty."""
    for name, key, test, candidates in _CANDIDATES if isinstance(condition, Mapping) else ():
        if field is FIELDS["run"][name] and condition.get(key) == test:
            return replace(field, get=lambda _, facts: candidates(facts), outline=candidates)  # noqa: B023
    return field
