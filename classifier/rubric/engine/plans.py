"""Measuring a run with only the rules that its outline leaves open.

A run's outline is a few quick facts: how it ended, what the judge said, and whether it has any sub-agent, failed call
and so on. They settle most buckets, and runs have few different outlines. So the rules are reduced once for each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from classifier.model.record import Measurement
from classifier.rubric.engine.rules import Rule
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.language.condition import ALWAYS, NEVER, Clause, Condition, all_of, any_of, opposite
from classifier.rubric.parameters import Parameters

MAX_PLANS = 512
_JOINS = ("all_of", "any_of", "not")


class _Plan(NamedTuple):
    settled: dict[str, Measurement]
    """Every bucket, in order. An open rule's measurement takes the place of the one here."""
    open_rules: Sequence[Rule]


class Variant:
    """The rubric as it stands for the runs that match some of its scopes."""

    def __init__(self, parameters: Parameters, rules: Sequence[Rule]) -> None:
        self.parameters = parameters
        self.rules = rules
        conditions = [one for rule in rules for one in (rule.condition, *(test for test, _ in rule.preconditions))]
        read = {clause.outline: clause.kind for clause in _leaves(conditions)}
        self._values = [fact for fact, kind in read.items() if fact and kind == "test"]
        self._lists = [fact for fact, kind in read.items() if fact and kind != "test"]
        self._plans: dict[tuple[Any, ...], _Plan] = {}

    def measure(self, facts: Facts, excerpts: bool) -> dict[str, Measurement]:
        try:
            settled, rules = self._plan(facts)
        except (Exception, RuleTimeout):
            settled, rules = {}, self.rules  # each rule that reads the fact meets the error again, and records it
        measurements = settled.copy()
        for rule in rules:
            measurements[rule.bucket.id] = rule.measure(facts, excerpts)
        return measurements

    def _plan(self, facts: Facts) -> _Plan:
        outline = [fact(facts) for fact in self._values]
        for fact in self._lists:
            items, gap = fact(facts)
            outline.append(True if items else gap)
        if (plan := self._plans.get(key := tuple(outline))) is None:
            if len(self._plans) >= MAX_PLANS:
                self._plans.clear()
            plan = self._plans[key] = _plan_for(self.rules, facts)
        return plan


def _leaves(conditions: Sequence[Condition]) -> Iterator[Clause]:
    """The tests of the run's own fields."""
    for condition in conditions:
        if clause := condition.clause:
            yield from _leaves(clause.parts) if clause.kind in _JOINS else [clause]


def _plan_for(rules: Sequence[Rule], facts: Facts) -> _Plan:
    settled, open_rules = {}, []
    for rule in rules:
        reduced = ((_reduced(condition, facts), excluded) for condition, excluded in rule.preconditions)
        left = [(condition, excluded) for condition, excluded in reduced if condition is not ALWAYS]
        condition = _reduced(rule.condition, facts)
        first, settled[rule.bucket.id] = left[0] if left else (condition, rule.quiet)
        if first is not NEVER:
            open_rules.append(replace(rule, preconditions=left, condition=replace(rule.condition, test=condition.test)))
    return _Plan(settled, open_rules)


def _reduced(condition: Condition, facts: Facts) -> Condition:
    """A condition with the same test on every run of this outline: ALWAYS, NEVER, or the parts that are still open."""
    if (clause := condition.clause) is None:
        return condition
    if clause.kind in _JOINS:
        parts = [_reduced(part, facts) for part in clause.parts]
        if clause.kind == "not":
            return NEVER if parts[0] is ALWAYS else ALWAYS if parts[0] is NEVER else opposite(parts[0])
        join, deciding, idle = (all_of, NEVER, ALWAYS) if clause.kind == "all_of" else (any_of, ALWAYS, NEVER)
        left = [part for part in parts if part is not idle]
        return deciding if deciding in left else join(left) if left else idle
    if clause.outline is None or (clause.kind not in ("test", "empty") and clause.outline(facts)[0]):
        return condition
    truth = condition.test(None, facts)
    return ALWAYS if truth is True else NEVER if truth is False else condition
