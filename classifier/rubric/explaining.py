"""Why a bucket got its verdict: the part of the rubric, and the clauses in it, that decided.

It runs the engine's own tests once more, so measuring pays nothing for it. A clause decides when its result is that of
the whole. Of a true "or" and a false "and" that is the first such clause, as in the engine; otherwise it is all of
them. Under an unknown result they are the clauses that are unknown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

from classifier.config.yamlfile import Location
from classifier.model.missing import Missing
from classifier.model.record import Measurement
from classifier.rubric.engine.rubric import MeasuredRun, Rubric
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.facts.context import STEP_BUDGET, Facts, RuleTimeout
from classifier.rubric.facts.reference import ExpectedAction
from classifier.rubric.language.condition import Condition
from classifier.rubric.language.quantifiers import items_of
from classifier.rubric.loading.bucket_draft import BucketDraft, Place
from classifier.rubric.loading.compile import values_at
from classifier.rubric.loading.draft import Draft
from classifier.rubric.loading.spec import Scope
from classifier.rubric.logic import Truth, negate
from classifier.rubric.parameters import OWN
from classifier.rubric.values import as_text, leaves

MAX_WITNESSES = 5
MAX_ITEMS = 2000
"""How many items are followed in all. A list inside a list would otherwise take the square of a long run's steps."""
_PARAMETER = re.compile(r"`(\w+)`")

Part = Literal["rule", "detector", "applies_when", "scope", "scopes", "waive", "skip"]
"""The key of the rubric file that holds what decided."""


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


class _Position(NamedTuple):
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

    def follow(self, clause: Condition, truth: Truth, here: _Position) -> None:
        if clause.kind in ("all_of", "any_of"):
            one_is_enough = truth is (clause.kind == "any_of")
            results = ((part, truth_of(part, self._facts, here.item, here.outer)) for part in clause.parts)
            alike = ((part, result) for part, result in results if _same_kind(result, truth))
            for part, result in islice(alike, 1 if one_is_enough else None):
                self.follow(part, result, here)
        elif clause.kind == "not":
            inside = here._replace(keys=(*here.keys, "not"), negated=not here.negated)
            self.follow(clause.parts[0], negate(truth), inside)
        elif clause.kind == "test":
            self._test(clause, truth, here)
        elif clause.kind:
            self._list(clause, truth, here)

    def _test(self, clause: Condition, truth: Truth, here: _Position) -> None:
        self._facts.outer = here.outer
        value = clause.field.get(here.item, self._facts)
        if clause.other is not None:
            value = Compared(value, clause.other.get(here.item, self._facts))
        self._note(clause, _spelt(clause.written), truth, here, value, [here.step or clause.field.step(self._facts)])

    def _list(self, clause: Condition, truth: Truth, here: _Position) -> None:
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

    def _items(self, clause: Condition, items: Iterator[tuple[Any, Truth]], limit: int, here: _Position) -> int:
        keys, negated = (*here.keys, clause.path, clause.kind), here.negated != (clause.kind == "none")
        followed = 0
        for item, result in items:
            if followed and (followed >= limit or self._items_left <= 0):
                for deciding in self.found.values():
                    deciding.partial |= deciding.at[: len(clause.at)] == clause.at
                break
            followed, self._items_left = followed + 1, self._items_left - 1
            step = item if _is_step(item) else here.step or clause.field.step(self._facts)
            self.follow(clause.parts[0], result, _Position(keys, negated, item, here.item, step))
        return followed

    def _note(
        self, clause: Condition, test: str, truth: Truth, here: _Position, value: Any, steps: Sequence[Any]
    ) -> None:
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


class Parameter(NamedTuple):
    name: str
    value: Any
    place: Place


class PlacedClause(NamedTuple):
    deciding: Deciding
    place: Place
    parameters: list[Parameter]


@dataclass(slots=True)
class Decision:
    part: Part
    place: Place
    clauses: list[PlacedClause] = field(default_factory=list)
    error: Exception | None = None


class ScopeResult(NamedTuple):
    scope: Scope
    place: Place
    holds: Truth
    clauses: list[PlacedClause]


class Explainer:
    """Explains the measurements of one run."""

    def __init__(self, draft: Draft, rubric: Rubric, measured: MeasuredRun) -> None:
        self._draft, self._measured, self._facts = draft, measured, measured.facts
        self._rules = {rule.bucket.id: rule for rule in measured.variant.rules}
        self._places = dict(draft.parameter_places)
        unscoped = Facts(self._facts.run, rubric.parameters, rubric.wording, self._facts.aliases)
        self.scopes = [
            self._scope(*given, when, unscoped) for given, when in zip(draft.scopes, rubric.scopes, strict=True)
        ]
        for scope, place, holds, _ in self.scopes:
            if holds is True:
                self._places |= draft.keyed(scope.parameters, place.at("parameters"))[1]

    def decision(self, name: str, measurement: Measurement) -> Decision:
        bucket = self._draft.buckets[name]
        if excluded := self._exclusion(name):
            return excluded
        if self._depends_on_unknown_scope(name, measurement):
            unknown = [result for result in self.scopes if isinstance(result.holds, Missing)]
            return Decision("scopes", unknown[0].place, [clause for result in unknown for clause in result.clauses])
        decision = Decision("rule" if bucket.spec.detector is None else "detector", bucket.origin)
        decision.place = bucket.place(decision.part)
        try:
            self._follow(bucket, decision)
        except (Exception, RuleTimeout):
            decision.clauses = []  # the measurement met the same end, and says so
        decision.error = self._facts.errors.get(name)
        return decision

    def _follow(self, bucket: BucketDraft, decision: Decision) -> None:
        """Fills in the decision as it goes, so that it names the part in hand when that raises."""
        rule, own = self._rules[bucket.spec.id], (decision.part, decision.place)
        deciding: tuple[Part, Place, Condition] | None = None
        for (part, place, _, _), (condition, _) in zip(bucket.preconditions(), rule.preconditions, strict=True):
            decision.part, decision.place = part, place
            if (truth := truth_of(condition, self._facts)) is False or (truth is not True and deciding is None):
                deciding = part, place, condition
            if truth is False:
                break
        decision.part, decision.place, condition = deciding or (*own, rule.condition)
        if decision.part != "detector":
            decision.clauses = self._clauses(condition, decision.place, self._facts)

    def _exclusion(self, name: str) -> Decision | None:
        parts: tuple[Part, ...] = ("waive", "skip")
        for scope, place, holds, clauses in reversed(self.scopes if self._rules else []):
            for part in parts if holds is True else ():
                if name in self._draft.select(getattr(scope, part), place):
                    return Decision(part, place.at(part), clauses)
        return None

    def _depends_on_unknown_scope(self, name: str, measurement: Measurement) -> bool:
        """The run may or may not be in a scope, and the bucket's verdict differs between the two."""
        measured = self._measured
        if not self._rules:
            return True
        if not measured.alternatives or verdict_of(measurement) != "unavailable":
            return False
        results = [
            self._rules[name].measure(self._facts),
            *(other.measurements[name] for other in measured.alternatives),
        ]
        return any(verdict_of(result) != "unavailable" for result in results)

    def _scope(self, scope: Scope, place: Place, condition: Condition, facts: Facts) -> ScopeResult:
        try:
            holds, clauses = truth_of(condition, facts), self._clauses(condition, place.at("when"), facts)
        except RuleTimeout:
            holds, clauses = Missing("rule_timeout"), []
        return ScopeResult(scope, place, holds, clauses)

    def _clauses(self, condition: Condition, place: Place, facts: Facts) -> list[PlacedClause]:
        values = values_at(place, facts.parameters)

        def parameter(name: str) -> Parameter:
            is_own = not place.shipped and OWN + name in self._places
            return Parameter(name, values[name], self._places.get(OWN + name if is_own else name, place))

        walk = _Walk(facts)
        walk.follow(condition, truth_of(condition, facts), _Position())
        return [
            PlacedClause(one, place.at(*one.at), [parameter(name) for name in one.parameters if name in values])
            for one in walk.found.values()
        ]
