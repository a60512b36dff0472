"""Which part of a rubric decided a bucket: a scope, a precondition, the rule or a detector."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from classifier.model.missing import Missing
from classifier.model.record import Measurement
from classifier.rubric.engine.rubric import MeasuredRun, Rubric
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.explaining.clauses import Deciding, deciding_clauses, truth_of
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.language.compiler import Compiler
from classifier.rubric.language.condition import Condition
from classifier.rubric.loading.bucket_draft import BucketDraft, Place
from classifier.rubric.loading.compile import values_at
from classifier.rubric.loading.draft import Draft
from classifier.rubric.loading.spec import Scope
from classifier.rubric.logic import Truth
from classifier.rubric.parameters import OWN

Part = Literal["rule", "detector", "applies_when", "scope", "scopes", "waive", "skip"]
"""The key of the rubric file that holds what decided."""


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
        self._places = dict(draft.parameter_places)
        unscoped = Facts(self._facts.run, rubric.parameters, rubric.wording, self._facts.aliases)
        self.scopes = [self._scope(scope, place, unscoped) for scope, place in draft.scopes]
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
        own: tuple[Part, Place] = decision.part, decision.place
        results = []
        for part, place, node in _preconditions(bucket):
            decision.part, decision.place = part, place
            condition = Compiler(values_at(place, self._facts.parameters)).precondition(node, ())
            results.append((truth_of(condition, self._facts), part, place, condition))
            if results[-1][0] is False:
                results = results[-1:]
                break
        for truth, part, place, condition in results:
            if truth is not True:
                decision.part, decision.place = part, place
                decision.clauses = self._clauses(condition, place, self._facts)
                return
        decision.part, decision.place = own
        if bucket.spec.rule is not None:
            condition = Compiler(values_at(decision.place, self._facts.parameters)).rule(bucket.spec.rule, ())
            decision.clauses = self._clauses(condition, decision.place, self._facts)

    def _exclusion(self, name: str) -> Decision | None:
        parts: tuple[Part, ...] = ("waive", "skip")
        for scope, place, holds, clauses in reversed(self.scopes if self._measured.variant.rules else []):
            for part in parts if holds is True else ():
                if name in self._draft.select(getattr(scope, part), place):
                    return Decision(part, place.at(part), clauses)
        return None

    def _depends_on_unknown_scope(self, name: str, measurement: Measurement) -> bool:
        """The run may or may not be in a scope, and the bucket's verdict differs between the two."""
        measured = self._measured
        if not measured.variant.rules:
            return True
        if not measured.alternatives or verdict_of(measurement) != "unavailable":
            return False
        [rule] = (rule for rule in measured.variant.rules if rule.bucket.id == name)
        results = [rule.measure(self._facts), *(other.measurements[name] for other in measured.alternatives)]
        return any(verdict_of(result) != "unavailable" for result in results)

    def _scope(self, scope: Scope, place: Place, facts: Facts) -> ScopeResult:
        condition = Compiler(values_at(place, facts.parameters)).precondition(scope.when, ())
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

        return [
            PlacedClause(one, place.at(*one.at), [parameter(name) for name in one.parameters if name in values])
            for one in deciding_clauses(condition, facts)
        ]


def _preconditions(bucket: BucketDraft) -> Iterator[tuple[Part, Place, Any]]:
    if bucket.spec.scope is not None:
        yield "scope", bucket.place("scope"), bucket.spec.scope
    for number, node in enumerate(bucket.spec.applies_when):
        tests = {key: value for key, value in node.items() if key != "otherwise"}
        yield "applies_when", bucket.place("applies_when").at(number), tests
