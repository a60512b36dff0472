"""What is compared: the buckets, and the runs without a pass. Each can be read off an arm, or off a task's trials."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from msgspec import structs

from classifier.analysis.compare.trials import Cell
from classifier.model.rates import Counts
from classifier.tally.arm import Arm, Trials
from classifier.tally.codes import CLEAR, FIRED, JUDGE_DID_NOT_FAIL, NOTHING_TO_EXPLAIN, VERDICT_MARKS

Measure = str | None
"""A bucket's id, or WITHOUT_PASS."""
WITHOUT_PASS: Measure = None
_NO_JUDGE = "no_judge_expected"


def measures(arm: Arm) -> dict[Measure, Counts]:
    every: list[tuple[Measure, Counts]] = [(WITHOUT_PASS, arm.judge.without_pass()), *arm.buckets.items()]
    return dict(every)


def measures_against(arm: Arm, other: Arm) -> dict[Measure, Counts]:
    """The arm's measures, with an unjudged run counted as unavailable where the other arm judged such runs."""
    own, theirs = measures(arm) | with_passes(arm, other), measures(other) | with_passes(other, arm)
    lost = _unjudged(arm, other) if other.judge.not_expected else arm.judge.not_expected
    for name, counts in own.items():
        moved = min(lost, counts.not_applicable.get(_NO_JUDGE, 0))
        if moved and counts.observed and name in theirs and theirs[name].observed:
            excluded = Counter(counts.not_applicable) - Counter({_NO_JUDGE: moved})
            unavailable = counts.unavailable | {"verdict_absent": moved}
            own[name] = structs.replace(counts, unavailable=unavailable, not_applicable=dict(excluded))
    return own


def with_passes(arm: Arm, other: Arm) -> dict[Measure, Counts]:
    """The buckets that apply only where the judge said no, with passed runs counted as quiet.

    Their own rates are shares of the failures, which rise when failures of another kind are fixed.
    """
    widened: dict[Measure, Counts] = {}
    for name, counts in arm.buckets.items():
        passes = min(arm.judge.passed, counts.not_applicable.get(JUDGE_DID_NOT_FAIL, 0))
        never_failed = not arm.judge.failed and name in other.buckets and other.buckets[name].observed
        if passes and (counts.observed or never_failed):
            excluded = dict(Counter(counts.not_applicable) - Counter({JUDGE_DID_NOT_FAIL: passes}))
            widened[name] = structs.replace(
                counts, observed=counts.observed + passes, not_applicable=excluded, adjusted=counts.adjusted_with_passes
            )
    return widened


def _unjudged(arm: Arm, other: Arm) -> int:
    """The runs with no judge, of tasks that the other arm always judged."""

    def count(trials: Trials) -> int:
        return sum(times for marks, times in trials if marks[0] == VERDICT_MARKS["not_expected"])

    shared = arm.tasks.keys() & other.tasks.keys()
    return sum(count(arm.tasks[name].trials) for name in shared if not count(other.tasks[name].trials))


def reader(arm: Arm, measure: Measure, passes_are_quiet: bool = False) -> Callable[[Trials], tuple[int, int]]:
    """A function from a task's trials to its failures and its observed runs."""
    if measure is WITHOUT_PASS:
        place, failing, passing = 0, VERDICT_MARKS["failed"] + VERDICT_MARKS["not_reached"], VERDICT_MARKS["passed"]
    elif measure in arm.marked:
        place, failing, passing = 1 + arm.marked.index(measure), FIRED, CLEAR
    else:
        return lambda trials: (0, 0)

    def is_quiet(marks: str) -> bool:
        passed = marks[0] == VERDICT_MARKS["passed"] and marks[place] == NOTHING_TO_EXPLAIN
        return marks[place] == passing or (passes_are_quiet and passed)

    @cache
    def read(trials: Trials) -> tuple[int, int]:
        failures = sum(times for marks, times in trials if marks[place] in failing)
        return failures, failures + sum(times for marks, times in trials if is_quiet(marks))

    return read


def task_totals(arm: Arm, measure: Measure) -> tuple[int, int]:
    read = reader(arm, measure)
    totals = [read(task.trials) for task in arm.tasks.values()]
    return sum(failures for failures, _ in totals), sum(observed for _, observed in totals)


class Matching:
    """Two arms' tasks, side by side."""

    def __init__(self, baseline: Arm, candidate: Arm) -> None:
        self._baseline, self._candidate = baseline, candidate
        names = baseline.tasks.keys() | candidate.tasks.keys()
        self.single_task = len(names) == 1
        # With one task there is no spread between tasks to learn from: its trials are the sample.
        self._tasks = Counter(
            (_trials(baseline, name), _trials(candidate, name)) for name in (() if self.single_task else sorted(names))
        )

    def cells(self, measure: Measure, before: Counts, after: Counts) -> Counter[Cell]:
        read_before, read_after = (
            reader(arm, measure, passes_are_quiet=True) for arm in (self._baseline, self._candidate)
        )
        cells: Counter[Cell] = Counter()
        for (first, second), times in self._tasks.items():
            cells[Cell(*read_before(first), *read_after(second))] += times
        tasked = Cell(*(sum(cell[place] * times for cell, times in cells.items()) for place in range(4)))
        failed_before, failed_after = before.failures - tasked.before, after.failures - tasked.after
        cells[Cell(1, 1, 0, 0)] += failed_before
        cells[Cell(0, 1, 0, 0)] += before.observed - tasked.before_runs - failed_before
        cells[Cell(0, 0, 1, 1)] += failed_after
        cells[Cell(0, 0, 0, 1)] += after.observed - tasked.after_runs - failed_after
        return +cells


def _trials(arm: Arm, name: str) -> Trials:
    return arm.tasks[name].trials if name in arm.tasks else ()
