"""The runs on which a bucket was observed, and each of their values compared with the others, period by period."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from classifier.analysis.arms import units
from classifier.analysis.sources.store import RunStore
from classifier.stats.changes import Score, Sums
from classifier.tally.codes import CODES
from classifier.tally.entries import ERROR_TYPE, SUB_AGENT, TOOL, CountedRun
from classifier.tally.names import Commonest
from classifier.tally.selection import as_text

PARTICIPANTS = (TOOL, SUB_AGENT)
"""The dimensions of evidence whose values a run lists whether it failed or not."""
NOT_SET = ""
_MAX_DIMENSIONS = 100
_TESTED_VALUES = 50
"""Of each dimension, the values with the most failures are tested. The correction counts all."""
_PERIODS, _LEAST_RUNS, _HOUR = 100, 20, 3600


class Value(NamedTuple):
    dimension: str
    value: str
    in_evidence: bool = False
    """True for the evidence's tool, error type or sub-agent. An attribute may have such a name too."""


class Observation(NamedTuple):
    run: CountedRun
    fired: bool
    labels: dict[str, str]
    """The labels and attributes that are set."""
    named: set[Value]
    """What the evidence names. Naming no error type is a value too."""

    def has(self, value: Value) -> bool:
        if value.in_evidence:
            return value in self.named
        return self.labels.get(value.dimension, NOT_SET) == value.value


class Observations:
    """The runs on which the bucket was observed, in order of time, untimed ones first. It can be read many times."""

    def __init__(self, store: RunStore, bucket: str) -> None:
        self._store, self.bucket = store, bucket
        self._result_of = lru_cache(4096)(lambda codes: CODES.result(codes, bucket))

    def __iter__(self) -> Iterator[Observation]:
        for run in self._store.runs(0, "time, position"):
            status, fired, _ = self._result_of(run.codes)
            if status == "observed":
                labels = {name: text for name, one in (run.attributes | run.labels).items() if (text := as_text(one))}
                yield Observation(run, fired, labels, self._named(run) if fired else set())

    def _named(self, run: CountedRun) -> set[Value]:
        named = {Value(part, name, True) for part in PARTICIPANTS for name in run.named_by(self.bucket, part)}
        return named | {Value(ERROR_TYPE, kind, True) for kind in run.named_by(self.bucket, ERROR_TYPE) or [NOT_SET]}

    def design_effect(self, rate: float, runs: int) -> float:
        """How many times the variance of a count of failures is raised by turns of one conversation being alike."""
        if not self._store.has_conversations or not 0 < rate < 1:
            return 1.0
        results = ((self._result_of(run.codes) for run in unit) for unit in units(self._store, 0))
        scatter = sum(sum(one.fired - rate for one in unit if one.status == "observed") ** 2 for unit in results)
        return max(1.0, scatter / (runs * rate * (1 - rate)))


class Census:
    """A first pass: which values there are, and which are worth testing."""

    def __init__(self, observations: Observations) -> None:
        self.runs = self.failures = 0
        self.first: float | None = None
        self.last: float | None = None
        self._all: defaultdict[tuple[str, bool], Commonest] = defaultdict(Commonest)
        self._failing: defaultdict[tuple[str, bool], Commonest] = defaultdict(Commonest)
        self._set_on: defaultdict[str, int] = defaultdict(int)
        for each in observations:
            self._add(each)

    def _add(self, each: Observation) -> None:
        self.runs, self.failures = self.runs + 1, self.failures + each.fired
        self.first, self.last = each.run.time if self.first is None else self.first, each.run.time
        for name, value in each.labels.items():
            if name in self._set_on or len(self._set_on) < _MAX_DIMENSIONS:
                self._set_on[name] += 1
                self._all[name, False].add(value)
                if each.fired:
                    self._failing[name, False].add(value)
        for part in PARTICIPANTS:
            for name in each.run.participants(part) or ():
                self._all[part, True].add(name)
        for named in each.named:
            self._all[named.dimension, True].add(named.value)
            self._failing[named.dimension, True].add(named.value)

    def values_in(self, dimension: str, in_evidence: bool) -> int:
        unset = not in_evidence and self._set_on[dimension] < self.runs
        return self._all[dimension, in_evidence].names + unset

    def dimensions(self) -> list[tuple[str, bool]]:
        """The dimensions that have more than one value, each with whether it is of the evidence."""
        known = [key for key in list(self._all) if not key[1] or key in self._failing]
        return sorted(key for key in known if self.values_in(*key) > 1)

    def candidates(self) -> list[Value]:
        found = []
        for name, in_evidence in self.dimensions():
            values = list(self._failing[name, in_evidence].top(_TESTED_VALUES))
            if not in_evidence and self._set_on[name] < self.runs:
                values.append(NOT_SET)
            found += [Value(name, value, in_evidence) for value in values]
        return found

    def sole_names(self) -> list[Value]:
        """A tool, an error type or a sub-agent with no other to be compared with."""
        keys = [key for key in self._failing if key[1] and self.values_in(*key) == 1]
        return [Value(name, value, True) for name, _ in keys for value in self._failing[name, True].top(1) if value]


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

    def compare(
        self, observations: Iterable[Observation], values: Sequence[Value], held: Sequence[Value] = ()
    ) -> dict[Value, Tested]:
        """Tests each value within the periods. With `held`, a run is compared only with those that agree on these."""
        tested = {value: Tested() for value in values}
        tables: defaultdict[tuple[bool, ...], _Table] = defaultdict(lambda: _Table(tested))
        size, start, last = 0, None, None
        for each in observations:
            if size and self.ends(size, start, last, each.run.time):
                _close(tables, tested)
                size = 0
            start, last, size = start if size else each.run.time, each.run.time, size + 1
            tables[tuple([each.has(value) for value in held])].add(each)
        _close(tables, tested)
        return tested


class _Table:
    """One period's counts.

    For a label the unit is a run. For the evidence it is a chance to be named: a run gives one to each tool that it
    called (to every tool, if its record does not list them) and likewise to each agent that took a turn. A failing
    run gives one to each error type.
    """

    def __init__(self, tested: dict[Value, Tested]) -> None:
        self._tested, self._labels = tested, {value.dimension for value in tested if not value.in_evidence}
        self._named = defaultdict[str, set[Value]](set)
        for value in filter(attrgetter("in_evidence"), tested):
            self._named[value.dimension].add(value)
        self.own: defaultdict[Value, Sums] = defaultdict(Sums)
        self.runs = Sums()
        self.chances: defaultdict[str, Sums] = defaultdict(Sums)

    def add(self, each: Observation) -> None:
        weight = each.run.weight
        self.runs.add(each.fired, weight)
        for name in self._labels:
            if (value := Value(name, each.labels.get(name, NOT_SET))) in self._tested:
                self.own[value].add(each.fired, weight)
        chances = set(self._named[ERROR_TYPE]) if each.fired else set()
        for part in filter(self._named.get, PARTICIPANTS):
            listed = each.run.participants(part)
            chances.update(self._named[part] if listed is None else (Value(part, name, True) for name in listed))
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
