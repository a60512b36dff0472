"""The rubric in force, and the measuring of a trace's runs against it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from classifier.model.bucket import Bucket
from classifier.model.feedback import VERDICT_PENDING
from classifier.model.missing import SPANS_MISSING, Maybe, Missing, missing
from classifier.model.record import Measurement
from classifier.model.run import Run
from classifier.rubric.engine.plans import Variant
from classifier.rubric.engine.rules import Rule, without_finding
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
    open_rules: Mapping[str, Rule]
    """By bucket, the rules that its outline leaves to be run."""
    alternatives: Sequence["MeasuredRun"] = ()
    """The same run under the other scopes that it may be in, when what decides that is missing."""
    doubt: Missing = SPANS_MISSING


def run_open_rules(planned: Iterable[MeasuredRun], excerpts: bool) -> None:
    """Takes one bucket at a time through all the runs, so that its code stays in the processor's cache."""
    by_bucket = defaultdict(list)
    for run in planned:
        for one in (run, *run.alternatives):
            for name in one.open_rules:
                by_bucket[name].append(one)
    for name, runs in by_bucket.items():
        for one in runs:
            one.measurements[name] = one.open_rules[name].measure(one.facts, excerpts)


@dataclass(eq=False)
class Rubric:
    name: str
    version: str
    wording: Wording
    aliases: Mapping[str, str]
    scopes: Sequence[Condition]
    variant_for: Callable[[tuple[bool, ...]], Variant]
    """By which of the scopes a run is in."""

    def __post_init__(self) -> None:
        numbers = range(len(self.scopes))
        self._variant_for = lru_cache(maxsize=256)(self.variant_for)
        self._base = self._variant_for((False,) * len(numbers))
        self.parameters = self._base.parameters
        alone = (self._variant_for(tuple(n == m for m in numbers)) for n in numbers)
        self.some_scope_requires_judge = any(variant.parameters.judge_required for variant in alone)
        self.buckets: tuple[Bucket, ...] = tuple(rule.bucket for rule in self._base.rules)
        self.shadows = frozenset(bucket.id for bucket in self.buckets if bucket.shadow)
        self.never_primary = frozenset(rule.bucket.id for rule in self._base.rules if rule.second_pass)

    def measure(self, runs: Sequence[Run], excerpts: bool = False) -> list[MeasuredRun]:
        """Measures one trace's runs together, since a checkpoint is compared with the earlier ones."""
        planned = [self.plan(run) for run in runs]
        run_open_rules(planned, excerpts)
        return self.finish(planned, excerpts)

    def plan(self, run: Run, verdict: bool | None = None) -> MeasuredRun:
        """The first step of `measure`: what the run's scopes and outline settle. `verdict` supposes a late one."""
        if not self.scopes:
            return self._under(self._base, run, verdict)
        facts = Facts(run, self.parameters, self.wording, self.aliases, verdict)
        truths = [_in_scope(scope, facts) for scope in self.scopes]
        doubts = [truth for truth in truths if isinstance(truth, Missing)]
        if len(doubts) > MAX_DOUBTFUL_SCOPES:
            unknown = {one.id: without_finding("unavailable", doubts[0].reason, one.shadow) for one in self.buckets}
            return MeasuredRun(facts, Variant(self.parameters, ()), unknown, {})
        choices = product(*([truth] if isinstance(truth, bool) else [False, True] for truth in truths))
        first, *others = (self._under(self._variant_for(choice), run, verdict) for choice in choices)
        if others:
            first.alternatives, first.doubt = others, doubts[0]
        return first

    def finish(self, measured: list[MeasuredRun], excerpts: bool) -> list[MeasuredRun]:
        """The last step of `measure`, for one trace: unknown scopes, earlier checkpoints and late verdicts."""
        checkpoints = []
        for one in measured:
            _keep_what_agrees(one)
            if not one.facts.is_regular and checkpoint_index(one.facts) is not None:
                checkpoints.append(one)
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
        facts = Facts(run, self.parameters, self.wording, self.aliases)
        return self._variant_for(tuple(_in_scope(scope, facts) is True for scope in self.scopes)).parameters

    def _add_late_verdicts(self, measured: MeasuredRun, excerpts: bool) -> None:
        """Records what each measurement that waits for the verdict, or that it would change, would then be."""
        now, facts = measured.measurements, measured.facts
        pending = {name for name, measurement in now.items() if measurement["reason"] == VERDICT_PENDING}
        names = pending.union(bucket.id for bucket in self.buckets if "judge" in bucket.needs)
        supposed = [self.plan(facts.run, passed) for passed in (True, False)]
        for one in (one for run in supposed for one in (run, *run.alternatives)):
            one.facts.recurs = facts.recurs
            one.open_rules = {name: rule for name, rule in one.open_rules.items() if name in names}
        run_open_rules(supposed, excerpts)
        on_pass, on_fail = map(_keep_what_agrees, supposed)
        for name in names:
            if name in pending or not _result(now[name]) == _result(on_pass[name]) == _result(on_fail[name]):
                now[name] = {**now[name], "on_pass": on_pass[name], "on_fail": on_fail[name]}

    def _under(self, variant: Variant, run: Run, verdict: bool | None) -> MeasuredRun:
        facts = Facts(run, variant.parameters, self.wording, self.aliases, verdict)
        settled, open_rules = variant.plan(facts)
        return MeasuredRun(facts, variant, settled.copy(), open_rules)


def _result(measurement: Measurement) -> tuple[bool | None, str]:
    return measurement["value"], measurement["measurement_status"]


def _in_scope(scope: Condition, facts: Facts) -> Truth:
    try:
        return scope.test(None, facts)
    except RuleTimeout:
        return missing("rule_timeout")


def _keep_what_agrees(measured: MeasuredRun) -> dict[str, Measurement]:
    """Its measurements, which become unavailable where they differ under a scope that the run may be in."""
    for other in measured.alternatives:
        for name, ours in measured.measurements.items():
            if _result(ours) != _result(other.measurements[name]):
                measured.measurements[name] = without_finding("unavailable", measured.doubt.reason, "shadow" in ours)
    return measured.measurements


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
