"""any, all, none and count over a list of items that may be incomplete."""

from collections.abc import Callable, Mapping
from typing import Any

from classifier.model.missing import Missing
from classifier.model.run import ToolCall
from classifier.rubric.facts.context import Facts, Items
from classifier.rubric.language.condition import Field, Test
from classifier.rubric.language.operators import COMPARISONS
from classifier.rubric.logic import Truth, every, some


def exists(field: Field, matches: Test, reads_outer: bool) -> Test:
    source, candidates = items_of(field), field.candidates

    def test(item: Any, facts: Facts) -> Truth:
        items, gap = candidates(facts) if candidates else source(item, facts)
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

    return test_with_outer if reads_outer else test if field.side is None else _exists_on_one_side(field, matches)


def count(field: Field, matches: Test, bounds: Mapping[str, float]) -> Test:
    """Compares a count with its bounds. It is unknown unless every possible count gives the same answer."""
    source = items_of(field)
    checks = [(bound, COMPARISONS[name](bound)) for name, bound in bounds.items()]

    def test(item: Any, facts: Facts) -> Truth:
        items, gap = source(item, facts)
        facts.spend(len(items))
        around, facts.outer = facts.outer, item
        truths = [matches(each, facts) for each in items]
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

    return test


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
