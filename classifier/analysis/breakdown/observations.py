"""The runs on which a bucket was observed, each with its value for every dimension."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from classifier.analysis.sources.store import Order, RunStore
from classifier.tally.codes import CODES
from classifier.tally.counted_run import ERROR_TYPE, SUB_AGENT, TOOL, CountedRun
from classifier.tally.names import Commonest
from classifier.tally.selection import as_text
from classifier.tally.stored import MeasurementResult
from classifier.tally.tally import NOT_IN_RECORD

PARTICIPANTS = (TOOL, SUB_AGENT)
"""The dimensions of evidence whose values a run lists whether it failed or not."""
NOT_SET = ""
_ABSENT = MeasurementResult("unavailable", False, NOT_IN_RECORD)
_MAX_DIMENSIONS = 100
_TESTED_VALUES = 50
"""Of each dimension, the values with the most failures are tested. The correction counts all."""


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
    """Can be read many times, in order of time. Runs with no time come first."""

    def __init__(self, store: RunStore, bucket: str) -> None:
        self._store, self.bucket = store, bucket
        self.result_of = lru_cache(4096)(lambda codes: CODES.by_bucket(codes).get(bucket, _ABSENT))

    def __iter__(self) -> Iterator[Observation]:
        return self._read("time, position")

    def _read(self, order: Order) -> Iterator[Observation]:
        for run in self._store.runs(0, order):
            status, fired, _ = self.result_of(run.codes)
            if status == "observed":
                labels = {
                    name: text for name, value in (run.attributes | run.labels).items() if (text := as_text(value))
                }
                yield Observation(run, fired, labels, self._named(run) if fired else set())

    def _named(self, run: CountedRun) -> set[Value]:
        named = {Value(part, name, True) for part in PARTICIPANTS for name in run.named_by(self.bucket, part)}
        return named | {Value(ERROR_TYPE, kind, True) for kind in run.named_by(self.bucket, ERROR_TYPE) or [NOT_SET]}

    def design_effect(self, rate: float) -> float:
        """How many times the variance of a count of failures is raised by turns of one conversation being alike."""
        if not self._store.has_conversations or not 0 < rate < 1:
            return 1.0
        scatter, runs = 0.0, 0
        for name, turns in groupby(self._read("conversation, position"), attrgetter("run.conversation")):
            total = 0.0
            for turn in turns:
                runs += 1
                scatter += (turn.fired - rate) ** 2 if name is None else 0
                total += 0 if name is None else turn.fired - rate
            scatter += total * total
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
        """Those with something to compare."""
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
