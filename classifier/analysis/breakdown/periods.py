"""Compares each value with the other values of its dimension, period by period."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from classifier.analysis.breakdown.observations import NOT_SET, Observation, Value
from classifier.stats.changes import Score, Sums
from classifier.tally.counted_run import ERROR_TYPE

_PERIODS, _LEAST_RUNS, _HOUR = 100, 20, 3600


@dataclass(slots=True)
class Tested:
    score: Score = field(default_factory=Score)
    own: Sums = field(default_factory=Sums)
    """Over the whole range, as is `every`, which includes them."""
    every: Sums = field(default_factory=Sums)


@dataclass(frozen=True, slots=True)
class Periods:
    """A period ends after a hundredth of the runs or an hour, but only once it has enough runs to compare.

    It always ends at the `cuts`, which are the times at which the rate changed, and before a gap of an hour if
    runs are otherwise frequent.
    """

    runs: int
    seconds: float
    cuts: Sequence[float]

    def ends(self, size: int, start: float | None, last: float | None, time: float | None) -> bool:
        if time is None or time == last:
            return False
        if start is None or last is None or any(start < cut <= time for cut in self.cuts):
            return True
        if time - last > max(_HOUR, _LEAST_RUNS * self.seconds / self.runs):
            return True
        return size >= _LEAST_RUNS and (size * _PERIODS >= self.runs or time - start >= _HOUR)


def compare_values(
    observations: Iterable[Observation], values: Sequence[Value], periods: Periods, held: Sequence[Value] = ()
) -> dict[Value, Tested]:
    """With `held`, runs are compared only with those that agree on each of these values."""
    tested = {value: Tested() for value in values}
    labels = sorted({value.dimension for value in values if not value.in_evidence})
    named = [value for value in values if value.in_evidence]
    tables: dict[tuple[bool, ...], _Table] = {}
    size, start, last = 0, None, None
    for each in observations:
        if size and periods.ends(size, start, last, each.run.time):
            _close(tables, tested)
            size = 0
        start, last, size = start if size else each.run.time, each.run.time, size + 1
        key = tuple([each.has(value) for value in held])
        if key not in tables:
            tables[key] = _Table(tested, labels, named)
        tables[key].add(each)
    _close(tables, tested)
    return tested


class _Table:
    """One period's counts.

    For a label the unit is a run. For the evidence it is a chance to be named: a run gives one to each tool that it
    called (to every tool, if its record does not list them) and likewise to each agent that took a turn. A failing
    run gives one to each error type.
    """

    def __init__(self, tested: dict[Value, Tested], labels: list[str], named: list[Value]) -> None:
        self._tested, self._labels = tested, labels
        self._errors = [value for value in named if value.dimension == ERROR_TYPE]
        self._participants: defaultdict[str, set[str]] = defaultdict(set)
        for value in named:
            if value.dimension != ERROR_TYPE:
                self._participants[value.dimension].add(value.value)
        self.own: defaultdict[Value, Sums] = defaultdict(Sums)
        self.runs = Sums()
        self.chances: defaultdict[str, Sums] = defaultdict(Sums)

    def add(self, each: Observation) -> None:
        weight = each.run.weight
        self.runs.add(each.fired, weight)
        for name in self._labels:
            if (value := Value(name, each.labels.get(name, NOT_SET))) in self._tested:
                self.own[value].add(each.fired, weight)
        chances = set(self._errors) if each.fired else set()
        for dimension, tested in self._participants.items():
            listed = each.run.participants(dimension)
            chances.update(Value(dimension, name, True) for name in (tested if listed is None else listed))
        for value in chances | each.named:
            self.chances[value.dimension].add(value in each.named, weight)
            if value in self._tested:
                self.own[value].add(value in each.named, weight)


def _close(tables: dict[tuple[bool, ...], _Table], tested: dict[Value, Tested]) -> None:
    for table in tables.values():
        for value, totals in tested.items():
            every = table.chances[value.dimension] if value.in_evidence else table.runs
            totals.every = totals.every.plus(every)
            if own := table.own.get(value):
                totals.score.add_period(own, every)
                totals.own = totals.own.plus(own)
    tables.clear()
