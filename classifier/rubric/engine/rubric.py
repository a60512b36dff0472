"""The rubric in force, and the measuring of a trace's runs against it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

from classifier.model.bucket import Bucket
from classifier.model.feedback import VERDICT_PENDING
from classifier.model.missing import SPANS_MISSING, Maybe, Missing, missing
from classifier.model.record import Measurement
from classifier.model.run import Run
from classifier.rubric.engine.plans import Variant
from classifier.rubric.engine.rules import without_finding
from classifier.rubric.facts.checkpoints import checkpoint_index, mark_recurrence
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.facts.judge import is_pending
from classifier.rubric.language.condition import Condition
from classifier.rubric.logic import Truth
from classifier.rubric.parameters import Parameters
from classifier.rubric.wording import Wording

MAX_DOUBTFUL_SCOPES = 4


@dataclass(slots=True)
class MeasuredRun:
    facts: Facts
    variant: Variant
    measurements: dict[str, Measurement]
    alternatives: list["MeasuredRun"] = field(default_factory=list)
    """The same run under the other scopes that it may be in, when what decides that is missing."""
    doubt: Missing = SPANS_MISSING


@dataclass(frozen=True, slots=True)
class _Supposition:
    """A late verdict, and the buckets that are measured as if it had come."""

    passed: bool
    buckets: Collection[str]
    recurs: Truth


class Rubric:
    def __init__(
        self,
        name: str,
        version: str,
        wording: Wording,
        aliases: Mapping[str, str],
        scopes: Sequence[Condition],
        variant_for: Callable[[tuple[bool, ...]], Variant],
    ) -> None:
        self.name = name
        self.version = version
        self.wording = wording
        self._aliases = aliases
        self._scopes = scopes
        self._variant_for = lru_cache(maxsize=256)(variant_for)
        self._base = self._variant_for((False,) * len(scopes))
        self.parameters = self._base.parameters
        alone = (self._variant_for(tuple(n == m for m in range(len(scopes)))) for n in range(len(scopes)))
        self.some_scope_requires_judge = any(variant.parameters.judge_required for variant in alone)
        self.buckets: tuple[Bucket, ...] = tuple(rule.bucket for rule in self._base.rules)
        self.shadows = frozenset(bucket.id for bucket in self.buckets if bucket.shadow)
        self.never_primary = frozenset(rule.bucket.id for rule in self._base.rules if rule.second_pass)

    def measure(self, runs: Sequence[Run], excerpts: bool = False) -> list[MeasuredRun]:
        """Measures one trace's runs together, since a checkpoint is compared with the earlier ones."""
        measured = [self._first_pass(run, excerpts) for run in runs]
        checkpoints = [one for one in measured if checkpoint_index(one.facts) is not None]
        if checkpoints:
            mark_recurrence([(one.facts, _certain_primary(one)) for one in checkpoints])
        for one in checkpoints:
            for each in (one, *one.alternatives):
                same_labels = each.facts.parameters.recurrence_label == one.facts.parameters.recurrence_label
                each.facts.recurs = one.facts.recurs if same_labels else one.doubt
                for rule in each.variant.rules:
                    if rule.second_pass:
                        each.measurements[rule.bucket.id] = rule.measure(each.facts, excerpts)
            _keep_what_agrees(one)
        for one in measured:
            if is_pending(one.facts):
                self._add_late_verdicts(one, excerpts)
        return measured

    def parameters_for(self, run: Run) -> Parameters:
        """Those of the scopes that the run is known to be in."""
        facts = self._facts(self._base, run)
        return self._variant_for(tuple(_in_scope(scope, facts) is True for scope in self._scopes)).parameters

    def _add_late_verdicts(self, measured: MeasuredRun, excerpts: bool) -> None:
        """Records what each measurement that waits for the verdict, or that it would change, would then be."""
        now, facts = measured.measurements, measured.facts
        pending = {name for name, measurement in now.items() if measurement["reason"] == VERDICT_PENDING}
        names = pending.union(bucket.id for bucket in self.buckets if "judge" in bucket.needs)
        on_pass, on_fail = (
            self._first_pass(facts.run, excerpts, _Supposition(passed, names, facts.recurs)).measurements
            for passed in (True, False)
        )
        for name in names:
            if name in pending or not _result(now[name]) == _result(on_pass[name]) == _result(on_fail[name]):
                now[name] = {**now[name], "on_pass": on_pass[name], "on_fail": on_fail[name]}

    def _first_pass(self, run: Run, excerpts: bool, supposed: _Supposition | None = None) -> MeasuredRun:
        if not self._scopes:
            return self._under(self._base, run, excerpts, supposed)
        facts = self._facts(self._base, run, supposed)
        truths = [_in_scope(scope, facts) for scope in self._scopes]
        doubts = [truth for truth in truths if isinstance(truth, Missing)]
        if len(doubts) > MAX_DOUBTFUL_SCOPES:
            unknown = {one.id: without_finding("unavailable", doubts[0].reason, one.shadow) for one in self.buckets}
            return MeasuredRun(facts, Variant(self.parameters, ()), unknown)
        choices = product(*([truth] if isinstance(truth, bool) else [False, True] for truth in truths))
        first, *others = (self._under(self._variant_for(choice), run, excerpts, supposed) for choice in choices)
        if others:
            first.alternatives, first.doubt = others, doubts[0]
            _keep_what_agrees(first)
        return first

    def _under(self, variant: Variant, run: Run, excerpts: bool, supposed: _Supposition | None) -> MeasuredRun:
        facts = self._facts(variant, run, supposed)
        if supposed is None:
            return MeasuredRun(facts, variant, variant.measure(facts, excerpts))
        rules = [rule for rule in variant.rules if rule.bucket.id in supposed.buckets]
        return MeasuredRun(facts, variant, {rule.bucket.id: rule.measure(facts, excerpts) for rule in rules})

    def _facts(self, variant: Variant, run: Run, supposed: _Supposition | None = None) -> Facts:
        facts = Facts(run, variant.parameters, self.wording, self._aliases)
        if supposed:
            facts.late_verdict, facts.recurs = supposed.passed, supposed.recurs
        return facts


def _result(measurement: Measurement) -> tuple[bool | None, str]:
    return measurement["value"], measurement["measurement_status"]


def _in_scope(scope: Condition, facts: Facts) -> Truth:
    try:
        return scope.test(None, facts)
    except RuleTimeout:
        return missing("rule_timeout")


def _keep_what_agrees(measured: MeasuredRun) -> None:
    for other in measured.alternatives:
        for name, ours in measured.measurements.items():
            if _result(ours) != _result(other.measurements[name]):
                measured.measurements[name] = without_finding("unavailable", measured.doubt.reason, "shadow" in ours)


def _certain_primary(measured: MeasuredRun) -> Maybe[str | None]:
    """The primary bucket, unless one ahead of it is unavailable and so might have been."""
    for rule in measured.variant.rules:
        measurement = measured.measurements[rule.bucket.id]
        if rule.second_pass or rule.bucket.shadow:
            continue
        if measurement["measurement_status"] == "unavailable":
            return missing(measurement["reason"] or "")
        if measurement["value"]:
            return rule.bucket.id
    return None
