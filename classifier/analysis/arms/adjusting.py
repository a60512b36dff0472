"""Adjusts an arm's rates for sampling weights, and its intervals for turns of one conversation being alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from classifier.analysis.compare.measures import WITHOUT_PASS, Measure
from classifier.model.rates import Adjusted
from classifier.stats.ratios import RateSums, RatioSums
from classifier.tally.arm import Arm
from classifier.tally.codes import CODES, JUDGE_DID_NOT_FAIL, Codes
from classifier.tally.counted_run import CountedRun

_Unit = frozenset[tuple[tuple[Codes, float], int]]
"""The codes and the weight of a unit's runs, each with how many runs had them."""
_WITH_PASSES = " with passes"
_BATCH = 2000
"""Units that are alike are added once. This many different ones are held at a time."""


def units_of(runs: Iterable[CountedRun]) -> Iterator[Iterable[CountedRun]]:
    """Each conversation's turns, and each other run alone. The runs must be in order of conversation."""
    for name, turns in groupby(runs, attrgetter("conversation")):
        if name is None:
            yield from ((run,) for run in turns)
        else:
            yield turns


def adjust(arm: Arm, runs: Iterable[CountedRun]) -> None:
    """Leaves the arm as it is if its runs are unsampled and stand alone."""
    sums, scores = (
        _Sums({name for name, each in arm.buckets.items() if JUDGE_DID_NOT_FAIL in each.not_applicable}),
        RatioSums(),
    )
    batch: Counter[_Unit] = Counter()
    units, weight, sampled = 0, 0.0, False
    for unit in units_of(runs):
        kinds: Counter[tuple[Codes, float]] = Counter()
        for place, run in enumerate(unit):
            if place == 0:
                task = run.task
            elif task is None or run.task != task:
                arm.turns_share_tasks = False
            kinds[run.codes, run.weight] += 1
            weight, sampled = weight + run.weight, sampled or run.weight != 1
            if run.score is not None:
                scores.add(run.score * run.weight, run.weight)
        units += 1
        batch[frozenset(kinds.items())] += 1
        if len(batch) == _BATCH:
            sums.drain(batch)
    if not sampled and units == arm.runs:
        return
    sums.drain(batch)
    arm.conversations = units if units < arm.runs else None
    arm.judge.adjusted = sums.adjusted(WITHOUT_PASS)
    for name, counts in arm.buckets.items():
        counts.adjusted = sums.adjusted(name)
        if JUDGE_DID_NOT_FAIL in counts.not_applicable:
            counts.adjusted_with_passes = sums.adjusted(name + _WITH_PASSES)
    if sampled:
        arm.weighted_runs = weight
        arm.judge.weighted_score = scores.ratio if scores.units else None
        arm.judge.weighted_unexplained_share = sums.unexplained.ratio if sums.unexplained.units else None


class _Sums:
    def __init__(self, explaining: set[str]) -> None:
        """`explaining` are the buckets that apply only where the judge said no."""
        self._rates: defaultdict[Measure, RateSums] = defaultdict(RateSums)
        self._hidden: defaultdict[Measure, RatioSums] = defaultdict(RatioSums)
        self.unexplained = RatioSums()
        self._explaining = explaining

    def drain(self, batch: Counter[_Unit]) -> None:
        for unit, times in batch.items():
            observed: defaultdict[Measure, list[tuple[bool, float, int]]] = defaultdict(list)
            for (codes, weight), runs in sorted(unit):
                for name, status, failed in self._results(codes):
                    if status == "observed":
                        observed[name].append((failed, weight, runs))
                    elif status == "unavailable":
                        self._hidden[name].add(weight, 1, runs * times)
                if CODES.summaries[codes[0]].verdict == "failed":
                    self.unexplained.add(weight * CODES.causes.isdisjoint(codes), weight, runs * times)
            for name, results in observed.items():
                self._rates[name].add_unit(results, times)
        batch.clear()

    def _results(self, codes: Codes) -> Iterator[tuple[Measure, str, bool]]:
        verdict = CODES.summaries[codes[0]].verdict
        settled = verdict in ("passed", "failed", "not_reached")
        yield WITHOUT_PASS, "observed" if settled else verdict, verdict != "passed"
        for name, result in CODES.by_bucket(codes).items():
            yield name, result.status, result.fired
            if name in self._explaining:
                passed = verdict == "passed" and result.reason == JUDGE_DID_NOT_FAIL
                yield name + _WITH_PASSES, "observed" if passed else result.status, result.fired

    def adjusted(self, name: Measure) -> Adjusted | None:
        if name not in self._rates:
            return None
        sums = self._rates[name]
        hidden_weight = self._hidden[name].ratio * sums.runs / sums.bottom if name in self._hidden else 1.0
        return Adjusted(min(1.0, sums.ratio), sums.effective_runs(), sums.units, hidden_weight)
