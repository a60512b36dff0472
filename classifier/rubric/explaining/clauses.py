"""Follows a condition's result down to the clauses that decided it.

A part decides when its result is that of the whole. Of a true "or" and a false "and" that is the first such part, as
in the engine; otherwise it is all of them. Under an unknown result they are the parts that are unknown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from classifier.config.yamlfile import Location
from classifier.model.missing import Missing
from classifier.rubric.facts.context import STEP_BUDGET, Facts
from classifier.rubric.facts.reference import ExpectedAction
from classifier.rubric.language.condition import Clause, Condition
from classifier.rubric.language.fields import Field
from classifier.rubric.language.quantifiers import items_of
from classifier.rubric.logic import Truth, negate
from classifier.rubric.values import as_text, leaves

MAX_WITNESSES = 5
MAX_ITEMS = 2000
"""How many items are followed in all. A list inside a list would otherwise take the square of a long run's steps."""
_PARAMETER = re.compile(r"`(\w+)`")


@dataclass(slots=True)
class Deciding:
    """One clause, with all the items on which it had the same result."""

    at: Location
    text: str
    """The keys that lead to it, as in `calls: any: outcome: failed`."""
    holds: Truth
    """Its result, after any `not` or `none` round it."""
    path: str
    meaning: str
    parameters: list[str]
    """Names that may be parameters which it reads."""
    values: list[Any] = field(default_factory=list)
    """What the field held; for a list, a Listed."""
    steps: list[Any] = field(default_factory=list)
    partial: bool = False
    """There were more items, which were not followed."""


@dataclass(frozen=True, slots=True)
class Listed:
    """How many of a list's items count, and why there may be more."""

    count: int
    gap: Missing | None


@dataclass(frozen=True, slots=True)
class Compared:
    value: Any
    other: Any


def truth_of(condition: Condition, facts: Facts, item: Any = None, outer: Any = None) -> Truth:
    facts.budget, facts.outer = STEP_BUDGET, outer
    return condition.test(item, facts)


def deciding_clauses(condition: Condition, facts: Facts) -> list[Deciding]:
    """Raises what the condition's test raises."""
    walk = _Walk(facts)
    walk.follow(condition, truth_of(condition, facts), _Position())
    return list(walk.found.values())


@dataclass(frozen=True, slots=True)
class _Position:
    keys: tuple[str, ...] = ()
    negated: bool = False
    item: Any = None
    outer: Any = None
    step: Any = None


class _Walk:
    def __init__(self, facts: Facts) -> None:
        self.found: dict[tuple[Location, object], Deciding] = {}
        self._facts = facts
        self._items_left = MAX_ITEMS

    def follow(self, condition: Condition, truth: Truth, here: _Position) -> None:
        clause = condition.clause
        if clause is None:
            return
        if clause.kind in ("all_of", "any_of"):
            one_is_enough = truth is (clause.kind == "any_of")
            results = ((part, truth_of(part, self._facts, here.item, here.outer)) for part in clause.parts)
            alike = ((part, result) for part, result in results if _same_kind(result, truth))
            for part, result in islice(alike, 1 if one_is_enough else None):
                self.follow(part, result, here)
        elif clause.kind == "not":
            inside = _Position((*here.keys, "not"), not here.negated, here.item, here.outer, here.step)
            self.follow(clause.parts[0], negate(truth), inside)
        elif clause.kind == "test":
            self._test(clause, truth, here)
        else:
            self._list(clause, truth, here)

    def _test(self, clause: Clause, truth: Truth, here: _Position) -> None:
        assert clause.field is not None
        self._facts.outer = here.outer
        value = clause.field.get(here.item, self._facts)
        if clause.other is not None:
            value = Compared(value, clause.other.get(here.item, self._facts))
        self._note(clause, _spelt(clause.written), truth, here, value, [here.step or self._step_of(clause.field)])

    def _list(self, clause: Clause, truth: Truth, here: _Position) -> None:
        assert clause.field is not None
        self._facts.budget = STEP_BUDGET
        items, gap = items_of(clause.field)(here.item, self._facts)
        inner, kind = clause.parts[0], clause.kind
        results = ((item, truth_of(inner, self._facts, item, here.item)) for item in items)
        if kind in ("empty", "count"):
            every = list(results)
            counted = [item for item, result in every if result is True]
            doubt = next((result for _, result in every if isinstance(result, Missing)), gap)
            steps = [here.step] if here.step or kind == "empty" else [item for item in counted if _is_step(item)]
            self._note(clause, _spelt(clause.written), truth, here, Listed(len(counted), doubt), steps)
            return
        wanted = negate(truth) if kind == "none" else truth
        alike = ((item, result) for item, result in results if _same_kind(result, wanted))
        followed = self._items(clause, alike, MAX_WITNESSES if wanted is (kind != "all") else MAX_ITEMS, here)
        if not followed or (isinstance(truth, Missing) and gap is not None):
            own = gap if followed and gap is not None else truth
            self._note(clause, kind, own, here, Listed(len(items), gap), [here.step])

    def _items(self, clause: Clause, items: Iterator[tuple[Any, Truth]], limit: int, here: _Position) -> int:
        assert clause.field is not None
        keys, negated = (*here.keys, clause.path, clause.kind), here.negated != (clause.kind == "none")
        followed = 0
        for item, result in items:
            if followed and (followed >= limit or self._items_left <= 0):
                for deciding in self.found.values():
                    deciding.partial |= deciding.at[: len(clause.at)] == clause.at
                break
            followed, self._items_left = followed + 1, self._items_left - 1
            step = item if _is_step(item) else here.step or self._step_of(clause.field)
            self.follow(clause.parts[0], result, _Position(keys, negated, item, here.item, step))
        return followed

    def _step_of(self, of: Field) -> Any:
        return of.step(self._facts) if of.step else None

    def _note(self, clause: Clause, test: str, truth: Truth, here: _Position, value: Any, steps: Sequence[Any]) -> None:
        assert clause.field is not None
        holds = negate(truth) if here.negated else truth
        if (clause.at, holds) not in self.found:
            words = [clause.path, *(leaf for _, leaf in leaves(clause.written) if isinstance(leaf, str))]
            names = [word[1:] for word in words if word.startswith("$") and clause.kind in ("test", "count")]
            meaning = "" if clause.path.startswith("$") else clause.field.meaning
            text = ": ".join((*here.keys, clause.path, test))
            deciding = Deciding(clause.at, text, holds, clause.path, meaning, names + _PARAMETER.findall(meaning))
            self.found[clause.at, holds] = deciding
        self.found[clause.at, holds].values.append(value)
        self.found[clause.at, holds].steps += [step for step in steps if step is not None]


def _same_kind(one: Truth, other: Truth) -> bool:
    return one is other or (isinstance(one, Missing) and isinstance(other, Missing))


def _is_step(item: Any) -> bool:
    """An expected action has a position too, but in the reference."""
    return hasattr(item, "position") and not isinstance(item, ExpectedAction)


def _spelt(test: Any, nested: bool = False) -> str:
    """A test as a rubric would spell it, on one line. `equals` goes without saying."""
    if isinstance(test, list | tuple):
        return f"[{', '.join(_spelt(part, nested=True) for part in test)}]"
    if not isinstance(test, dict):
        return "null" if test is None else as_text(test)
    if not nested and test.keys() == {"equals"}:
        return _spelt(test["equals"], nested=True)
    pairs = ", ".join(f"{key}: {_spelt(value, nested=True)}" for key, value in test.items() if key != "because")
    return f"{{{pairs}}}" if nested else pairs
