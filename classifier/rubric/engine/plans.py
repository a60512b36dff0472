"""Measuring a run with only the rules that its outline leaves open.

A run's outline is a few quick facts: how it ended, what the judge said, and whether it has any sub-agent, failed call
and so on. They settle most buckets, and runs have few different outlines. So the rules are reduced once for each.

Most runs are regular: they have no judge, no team, no retrieval and no gap. One check then stands for half the facts.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from classifier.model.attributes import CHECKPOINT_INDEX, CITATIONS_REQUIRED, EXPECTED_IDS, JUDGE_REQUIRED, UNATTENDED
from classifier.model.record import Measurement
from classifier.rubric.engine.rules import Rule
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.facts.delegation import spawn_calls
from classifier.rubric.facts.reference import FAILED_CHECKS
from classifier.rubric.language.condition import ALWAYS, JOINS, NEVER, Condition, all_of, any_of, opposite
from classifier.rubric.parameters import Parameters

MAX_PLANS = 512

_RARE_FIELDS = (
    "judge.", "checkpoint.index", "unattended", "citations_required", "required_checks_passed", "format_declared",
    "sub_agents", "handoffs", "retrievals", "expected_chunks",
)  # fmt: skip
"""The fields that are the same on every regular run, by the start of their names. The lists among them are empty."""
_RARE_ATTRIBUTES = (JUDGE_REQUIRED, CHECKPOINT_INDEX, UNATTENDED, CITATIONS_REQUIRED, EXPECTED_IDS, FAILED_CHECKS)


def _is_regular(facts: Facts) -> bool:
    """Whether the run is a lone agent's, all in sight, with nothing in it that a rare field reads."""
    run, is_rare, turns = facts.run, facts.tools.is_rare, facts.run.agent_turns
    if run.evaluations or run.sub_agents or run.retrievals or len(turns) > 1 or (turns and turns[0].via != "start"):
        return False
    for call in run.calls:
        if is_rare(call.name) is not False:
            return False
    gaps = facts.calls_gap, run.hidden_attributes, run.hidden_evaluations
    rare = (*gaps, run.output_type, run.output_schema, facts.late_verdict)
    names = [name for ours in _RARE_ATTRIBUTES for name in (ours, facts.aliases.get(ours))] if facts.aliases else None
    return rare.count(None) == len(rare) and run.attributes.keys().isdisjoint(names or _RARE_ATTRIBUTES)


def _is_rare(leaf: Condition) -> bool:
    return leaf.path.startswith(_RARE_FIELDS) or leaf.field.outline is spawn_calls


class Plan(NamedTuple):
    settled: dict[str, Measurement]
    """Every bucket, in order. An open rule's measurement takes the place of the one here."""
    open_rules: dict[str, Rule]
    """The other buckets can neither fire nor be unavailable."""


class Variant:
    """The rubric as it stands for the runs that match some of its scopes."""

    def __init__(self, parameters: Parameters, rules: Sequence[Rule]) -> None:
        self.parameters = parameters
        self.rules = rules
        self._reads = [_outlined_tests(rule) for rule in rules]
        leaves = [leaf for own in self._reads for leaf in own]
        self._whole_outline = _outline_of(leaves)
        self._regular_outline = _outline_of([leaf for leaf in leaves if not _is_rare(leaf)])
        self._plans: dict[tuple[Any, ...], Plan] = {}
        self._rules_left: dict[tuple[Any, ...], Rule | Measurement] = {}
        """By a rule and the part of the outline that it reads. Plans share these, so a new one costs little."""

    def plan(self, facts: Facts) -> Plan:
        try:
            facts.is_regular = _is_regular(facts)
            read, outline = self._regular_outline if facts.is_regular else self._whole_outline, []
            for fact, is_list in read.items():
                value = fact(facts)
                outline.append((True if value[0] else value[1]) if is_list else value)
            key = (facts.is_regular, *outline)
            return self._plans.get(key) or self._new_plan(key, dict(zip(read, outline, strict=True)), facts)
        except (Exception, RuleTimeout):  # each rule that reads the fact meets the error again, and records it
            rules = {rule.bucket.id: rule for rule in self.rules}
            return Plan({name: rule.quiet for name, rule in rules.items()}, rules)

    def _new_plan(self, key: tuple[Any, ...], outline: dict[Any, Any], facts: Facts) -> Plan:
        if len(self._plans) >= MAX_PLANS:
            self._plans, self._rules_left = {}, {}
        plan = Plan({}, {})
        for rule, leaves in zip(self.rules, self._reads, strict=True):
            own = (rule.bucket.id, facts.is_regular, *[outline.get(leaf.field.outline) for leaf in leaves])
            left = self._rules_left[own] = self._rules_left.get(own) or _reduced_rule(rule, facts)
            plan.settled[rule.bucket.id] = rule.quiet if isinstance(left, Rule) else left
            if isinstance(left, Rule):
                plan.open_rules[rule.bucket.id] = left
        self._plans[key] = plan
        return plan


def _outlined_tests(rule: Rule) -> list[Condition]:
    conditions = (rule.condition, *(condition for condition, _ in rule.preconditions))
    return [leaf for one in conditions for leaf in one.leaves() if leaf.field.outline and leaf.other is None]


def _outline_of(leaves: Sequence[Condition]) -> dict[Any, bool]:
    """The facts that these read, each with whether it is a list."""
    return {leaf.field.outline: leaf.kind != "test" for leaf in leaves}


def _reduced_rule(rule: Rule, facts: Facts) -> Rule | Measurement:
    """What is left of the rule on runs of this outline, or its measurement where that is settled."""
    reduced = ((_reduced(condition, facts), excluded) for condition, excluded in rule.preconditions)
    left = [(condition, excluded) for condition, excluded in reduced if condition is not ALWAYS]
    condition = _reduced(rule.condition, facts)
    first, settled = left[0] if left else (condition, rule.quiet)
    return settled if first is NEVER else replace(rule, preconditions=left, test=condition.test)


def _reduced(condition: Condition, facts: Facts) -> Condition:
    """A condition with the same test on every run of this outline: ALWAYS, NEVER, or the parts that are still open."""
    kind, outline = condition.kind, condition.field.outline
    if kind in JOINS:
        parts = [_reduced(part, facts) for part in condition.parts]
        if kind == "not":
            return NEVER if parts[0] is ALWAYS else ALWAYS if parts[0] is NEVER else opposite(parts[0])
        join, deciding, idle = (all_of, NEVER, ALWAYS) if kind == "all_of" else (any_of, ALWAYS, NEVER)
        left = [part for part in parts if part is not idle]
        return deciding if deciding in left else join(left) if left else idle
    is_fixed = condition.path.startswith("$") or (facts.is_regular and _is_rare(condition))
    is_outlined = outline is not None and (kind in ("test", "empty") or not outline(facts)[0])
    if condition.other is not None or not (is_fixed or is_outlined):
        return condition
    truth = condition.test(None, facts)
    return ALWAYS if truth is True else NEVER if truth is False else condition
