"""`breakdown`: where a bucket's failures concentrate, and when they began.

A worked example. One tenant's tool sticks at 14:00, while version 1.8 is rolling out. Over the whole day 1.8 fails
more than 1.7, only because more of its runs came after 14:00. So the runs are put in order of time and cut into short
periods, and each value is compared with the other values within each period (`observations.py`). There the two versions
fail alike, and the tenant and the tool stand out. The periods' differences are added up into one test for each value
(`stats/changes.py`), which is corrected for the number of values. A value that only goes along with a stronger one,
such as that tenant's model, is then tested again with the stronger one held fixed.

The structs here are its JSON, so fields are only ever added.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct, structs

from classifier.analysis.arms import count_stored
from classifier.analysis.breakdown.observations import PARTICIPANTS, Census, Observations, Periods, Tested, Value
from classifier.analysis.render.phrases import moment
from classifier.analysis.report.distribution import Rate, rate_of
from classifier.analysis.sources.store import RunStore
from classifier.model.bucket import Bucket
from classifier.stats.changes import Step, Sums, compared, find_episode, steps_in_runs
from classifier.stats.proportions import ALPHA
from classifier.tally.arm import Arm
from classifier.tally.details import EvidenceSummary, EvidenceTally, Example, add_example
from classifier.tally.entries import ERROR_TYPE

_HELD = 4
"""How many of the strongest labels are held fixed, and dated. Each takes more passes over the runs."""
_ENOUGH_INFORMATION = 0.15
"""Within periods, or with another value held, a test must keep this share of its variance to clear a value."""
_LEAST_RATIO = 1.25
"""With enough runs everything is significant, so a value must also fail this many times as often as the others."""


class RateChange(Struct):
    time: str
    rate_before: float
    rate_after: float
    p_corrected: float


class Concentration(Struct):
    dimension: str
    """A label, an attribute, `tool`, `error_type` or `sub_agent`."""
    value: str | None
    """Null for the runs where the label is not set."""
    in_evidence: bool
    failures: int = 0
    share_of_failures: float = 0
    runs: int | None = None
    """Those with the value, or that called the tool. Null, like the rates, for an error type."""
    rate: float | None = None
    others_rate: float | None = None
    """Over the whole range, as is `rate`."""
    same_hours_rate: float | None = None
    others_same_hours_rate: float | None = None
    """Over the periods that hold both kinds of run, weighted as the value's runs are. Null if there are none."""
    p_corrected: float = 1.0
    began: RateChange | None = None
    same_runs_as: str | None = None
    """A stronger finding, as `dimension=value`, that the data cannot tell this one from."""
    examples: list[Example] = []


class SetAside(Concentration, kw_only=True):
    """A value that fails more over the whole range, but that the data do not show to be a cause."""

    reason: Literal["same_hours", "no_shared_hours", "explained"]
    explained_by: str | None = None


class Breakdown(Struct):
    bucket: str
    title: str | None
    severity: str | None
    fix: str | None
    runs: int
    rate: Rate
    first_run: str | None = None
    last_run: str | None = None
    began: RateChange | None = None
    ended: RateChange | None = None
    findings: list[Concentration] = []
    """Strongest first. Empty when nothing stands out."""
    set_aside: list[SetAside] = []
    dimensions: list[str] = []
    """Those that had values to compare."""
    tests: int = 0
    evidence: EvidenceSummary | None = None
    examples: list[Example] = []


def break_down(store: RunStore, name: str, rubric: Mapping[str, Bucket]) -> Breakdown:
    arm = count_stored(store, for_comparing=False).arms.get((), Arm())
    bucket, counts = rubric.get(name), arm.counts(name)
    result = Breakdown(
        bucket=name,
        title=(bucket.title or None) if bucket else None,
        severity=counts.severity or (bucket.severity if bucket else None),
        fix=bucket.fix if bucket else None,
        runs=arm.runs,
        rate=rate_of(counts),
    )
    if result.rate.failures:
        _Search(store, result).run()
    return result


class _Search:
    def __init__(self, store: RunStore, result: Breakdown) -> None:
        observations = Observations(store, result.bucket)
        self._observations, self._link, self._result = observations, store.link, result
        self._census = census = Census(observations)
        self._dimensions = census.dimensions()
        self._effect = observations.design_effect(census.failures / census.runs, census.runs)
        self._rise, fall = self._episode(None)
        result.began, result.ended = _change(self._rise), _change(fall)
        self._ended = fall.time if fall else math.inf
        seconds = (census.last or 0) - (census.first or 0)
        self._periods = Periods(census.runs, seconds, [step.time for step in (self._rise, fall) if step])
        self._tested = self._periods.compare(observations, census.candidates())

    def run(self) -> None:
        result, census = self._result, self._census
        if census.first is not None and census.last is not None:
            result.first_run, result.last_run = moment(census.first), moment(census.last)
        result.dimensions = list(dict.fromkeys(name for name, _ in self._dimensions))
        result.tests = sum(census.values_in(*key) for key in self._dimensions)
        ranked = sorted(self._tested, key=lambda value: (-self._tested[value].score.z(self._effect), value))
        standing = [value for value in ranked if self._stands_out(value)]
        ordinary = {value for dimension in PARTICIPANTS for value in self._ordinary(standing, dimension)}
        standing = [value for value in standing if value not in ordinary]
        found = {value: self._describe(value) for value in standing}
        self._hold_the_strongest([value for value in standing if not value.in_evidence], found)
        result.set_aside += self._explained_by_time([value for value in ranked if value not in standing])
        if self._rise:
            # With no other to compare it with, a tool or error type is a finding only as part of a rise.
            for value in census.sole_names():
                found[value] = Concentration(*value, p_corrected=self._rise.p_corrected)
        self._add_examples(found)
        result.findings = [each for value, each in found.items() if value in standing or each.share_of_failures > 0.5]

    def _correction(self, value: Value) -> int:
        """What its p-value is multiplied by. Dimensions share the error rate equally, so a wide one costs no other."""
        return len(self._dimensions) * self._census.values_in(value.dimension, value.in_evidence)

    def _p_corrected(self, value: Value, tested: Tested) -> float:
        return min(1.0, tested.score.p_value(self._effect) * self._correction(value))

    def _stands_out(self, value: Value) -> bool:
        tested = self._tested[value]
        large = tested.score.compared_failures >= _LEAST_RATIO * tested.score.expected_failures
        return large and bool(value.value or not value.in_evidence) and self._p_corrected(value, tested) < ALPHA

    def _ordinary(self, standing: list[Value], dimension: str) -> set[Value]:
        """The tools, or agents, that stand out only beside one that never fails, such as a log-in that every run calls.

        Another tool fails about as often as such a one, and the runs that do not call it fail as much as those that do.
        """
        rates = {name: one.own.rate for name, one in self._tested.items() if name.in_evidence and name[0] == dimension}
        doubtful = {
            Value(tool.value, "called"): tool
            for tool in standing
            if tool in rates and any(other != tool and rate >= rates[tool] / 2 for other, rate in rates.items())
        }
        if not doubtful:
            return set()
        by_call = (
            each._replace(labels=dict.fromkeys(listed, "called"))
            for each in self._observations
            if (listed := each.run.participants(dimension)) is not None
        )
        return {
            doubtful[value]
            for value, tested in self._periods.compare(by_call, list(doubtful)).items()
            if tested.score.variance >= _ENOUGH_INFORMATION * self._tested[doubtful[value]].score.variance
            and self._p_corrected(doubtful[value], tested) >= ALPHA
        }

    def _hold_the_strongest(self, labels: list[Value], found: dict[Value, Concentration]) -> None:
        held: list[Value] = []
        while labels and len(held) < _HELD:
            strongest, *labels = labels
            held.append(strongest)
            rise = self._episode(strongest)[0]
            found[strongest].began = _change(rise)
            if rise and len(held) == 1:
                self._date_by(rise)
            again = self._periods.compare(self._observations, labels, held) if labels else {}
            for value, tested in again.items():
                # Two values that are on nearly the same runs leave little to test once one is held.
                entangled = tested.score.variance < _ENOUGH_INFORMATION * self._tested[value].score.variance
                if tested.score.p_value(self._effect) * (1 if entangled else self._correction(value)) < ALPHA:
                    continue
                labels.remove(value)
                if entangled and self._is_rival(value, strongest):
                    found[value].same_runs_as = _name(strongest)
                else:
                    row = structs.asdict(found.pop(value))
                    self._result.set_aside.append(SetAside(**row, reason="explained", explained_by=_name(strongest)))

    def _date_by(self, rise: Step) -> None:
        """Dates the overall rise by the strongest value's, if that is clearer, since other failures blur the date."""
        before, after = Sums(), Sums()
        for each in self._observations:
            if each.run.time is not None and each.run.time < self._ended:
                (before if each.run.time < rise.time else after).add(each.fired, each.run.weight)
        if after.rate > before.rate and (self._rise is None or rise.p_corrected < self._rise.p_corrected):
            self._rise = Step(rise.time, before, after, rise.p_corrected)
            self._result.began = _change(self._rise)

    def _is_rival(self, value: Value, strongest: Value) -> bool:
        """Whether the stronger value, too, loses its evidence once this one is held."""
        tested = self._periods.compare(self._observations, [strongest], [value])[strongest]
        return tested.score.p_value(self._effect) >= ALPHA

    def _explained_by_time(self, values: list[Value]) -> Iterator[SetAside]:
        """The values that a plain comparison over the whole range would blame."""
        for value in values:
            tested = self._tested[value]
            plain, others = compared(tested.own, tested.every), tested.every.plus(tested.own, -1)
            blamed = plain.p_value(self._effect) * self._correction(value) < ALPHA
            if blamed and not value.in_evidence and tested.own.rate >= _LEAST_RATIO * others.rate:
                shared = tested.score.variance >= _ENOUGH_INFORMATION * plain.variance
                row = structs.asdict(self._describe(value))
                yield SetAside(**row, reason="same_hours" if shared else "no_shared_hours")

    def _episode(self, value: Value | None) -> tuple[Step | None, Step | None]:
        """The rise and fall among the runs with this value, or among all."""

        def timed() -> Iterator[tuple[float, bool, float]]:
            chosen = (each for each in self._observations if value is None or each.has(value))
            return ((each.run.time, each.fired, each.run.weight) for each in chosen if each.run.time is not None)

        return find_episode(steps_in_runs(timed, self._effect))

    def _describe(self, value: Value) -> Concentration:
        tested = self._tested[value]
        own, score = tested.own, tested.score
        share = own.failed[0] / tested.every.failed[0]
        row = Concentration(value.dimension, value.value or None, value.in_evidence, own.failures, share)
        row.p_corrected = self._p_corrected(value, tested)
        if not (value.in_evidence and value.dimension == ERROR_TYPE):
            row.runs, row.rate, row.others_rate = own.runs, own.rate, tested.every.plus(own, -1).rate
            if score.compared_weight:
                row.same_hours_rate = score.compared_failures / score.compared_weight
                row.others_same_hours_rate = score.expected_failures / score.compared_weight
        return row

    def _add_examples(self, found: dict[Value, Concentration]) -> None:
        """Counts each finding's failures, and picks examples from after the rise: earlier ones may be unrelated."""
        bucket, evidence = self._observations.bucket, EvidenceTally()
        every, sums = Sums(), {value: Sums() for value in found}
        for each in self._observations:
            if each.fired:
                evidence.add(each.run, bucket, self._link)
                every.add(True, each.run.weight)
                lists = [self._result.examples]
                for value in filter(each.has, found):
                    sums[value].add(True, each.run.weight)
                    lists.append(found[value].examples)
                if self._rise is None or (each.run.time or 0) >= self._rise.time:
                    for examples in lists:
                        add_example(examples, each.run, self._link, bucket)
        self._result.evidence = evidence.summary()
        for value, row in found.items():
            row.failures, row.share_of_failures = sums[value].failures, sums[value].weight / every.weight


def _name(value: Value) -> str:
    return f"{value.dimension}={value.value}"


def _change(step: Step | None) -> RateChange | None:
    return None if step is None else RateChange(moment(step.time), step.before.rate, step.after.rate, step.p_corrected)
