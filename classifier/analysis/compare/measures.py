"""Two arms side by side: each measure's counts, and each task's results. The structs are part of `compare`'s JSON.

The measures are the buckets, and the runs without a pass.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import Literal, get_args

from msgspec import Struct, structs

from classifier.analysis.compare.trials import Cell
from classifier.model.rates import Counts
from classifier.tally.arm import Arm, Trials
from classifier.tally.codes import CLEAR, FIRED, JUDGE_DID_NOT_FAIL, NOTHING_TO_EXPLAIN, VERDICT_MARKS

Measure = str | None
"""A bucket's id, or WITHOUT_PASS."""
WITHOUT_PASS: Measure = None
_NO_JUDGE = "no_judge_expected"
_TASKS_NAMED = 10

TaskResult = Literal["baseline_wins", "candidate_wins", "mixed", "tie_both_failed", "undecided", "tie_both_passed"]
LISTED = 1000


class Attempts(Struct):
    """One arm's trials of a task."""

    trials: int
    passed: int
    failed: int
    not_reached: int
    unavailable: int
    mean_partial_score: float | None
    buckets: list[str]


class TaskPair(Struct):
    task_id: str
    result: TaskResult
    baseline: Attempts
    candidate: Attempts


class Pairing(Struct):
    shared_tasks: int
    only_in_baseline: int
    only_in_candidate: int
    results: dict[TaskResult, int]
    tasks: list[TaskPair]
    """Up to LISTED of each result."""


def measures(arm: Arm, others: Iterable[str] = ()) -> dict[Measure, Counts]:
    return {WITHOUT_PASS: arm.judge.without_pass(), **{name: arm.counts(name) for name in (*arm.buckets, *others)}}


def measures_against(arm: Arm, other: Arm) -> dict[Measure, Counts]:
    """The arm's measures, with an unjudged run counted as unavailable where the other arm judged such runs."""
    own, theirs = _with_passes(arm, other), _with_passes(other, arm)
    lost = _unjudged(arm, other) if other.judge.not_expected else arm.judge.not_expected
    for name, counts in own.items():
        moved = min(lost, counts.not_applicable.get(_NO_JUDGE, 0))
        if moved and counts.observed and theirs[name].observed:
            excluded = Counter(counts.not_applicable) - Counter({_NO_JUDGE: moved})
            unavailable = counts.unavailable | {"verdict_absent": moved}
            own[name] = structs.replace(counts, unavailable=unavailable, not_applicable=dict(excluded))
    return own


def _with_passes(arm: Arm, other: Arm) -> dict[Measure, Counts]:
    """Each measure's counts. A bucket that applies only where the judge said no counts passed runs as quiet.

    Its own rate is a share of the failures, which rises when failures of another kind are fixed.
    """
    found = measures(arm, other.buckets)
    for name, counts in arm.buckets.items():
        passes = min(arm.judge.passed, counts.not_applicable.get(JUDGE_DID_NOT_FAIL, 0))
        never_failed = not arm.judge.failed and other.counts(name).observed
        if passes and (counts.observed or never_failed):
            excluded = dict(Counter(counts.not_applicable) - Counter({JUDGE_DID_NOT_FAIL: passes}))
            found[name] = structs.replace(
                counts, observed=counts.observed + passes, not_applicable=excluded, adjusted=counts.adjusted_with_passes
            )
    return found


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


def adds_up(arm: Arm) -> bool:
    """Whether each measure covers all of an arm's runs, and leaves room for the counts of its tasks."""
    kinds = {kind for task in arm.tasks.values() for kind in task.trials}
    if any(len(marks) != len(arm.marked) + 1 or not times for marks, times in kinds):
        return False
    for name, counts in measures(arm).items():
        tasks = list(map(reader(arm, name), (task.trials for task in arm.tasks.values())))
        failures, observed = sum(task[0] for task in tasks), sum(task[1] for task in tasks)
        runs = counts.applicable + sum(counts.not_applicable.values())
        if runs != arm.runs or not 0 <= counts.failures - failures <= counts.observed - observed:
            return False
    return True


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
        read_before = reader(self._baseline, measure, passes_are_quiet=True)
        read_after = reader(self._candidate, measure, passes_are_quiet=True)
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

    def newly_failing(self, bucket: str) -> list[str]:
        """The first tasks on which the bucket fired in the candidate, and not in the baseline."""
        before, after = reader(self._baseline, bucket), reader(self._candidate, bucket)
        fired = (name for name, task in self._candidate.tasks.items() if after(task.trials)[0])
        return sorted(name for name in fired if not before(_trials(self._baseline, name))[0])[:_TASKS_NAMED]

    def pairing(self) -> Pairing | None:
        """The tasks that both arms ran, one against one."""
        baseline, candidate = self._baseline, self._candidate
        if not (shared := sorted(baseline.tasks.keys() & candidate.tasks.keys())):
            return None
        before, after = reader(baseline, WITHOUT_PASS), reader(candidate, WITHOUT_PASS)
        names: dict[TaskResult, list[str]] = {result: [] for result in get_args(TaskResult)}
        for name in shared:
            names[_result(*before(baseline.tasks[name].trials), *after(candidate.tasks[name].trials))].append(name)
        tasks = [
            TaskPair(name, result, _attempts(baseline, name), _attempts(candidate, name))
            for result, found in names.items()
            for name in found[:LISTED]
        ]
        results = {result: len(found) for result, found in names.items()}
        both = len(shared)
        return Pairing(both, len(baseline.tasks) - both, len(candidate.tasks) - both, results, tasks)


def _trials(arm: Arm, name: str) -> Trials:
    return arm.tasks[name].trials if name in arm.tasks else ()


def _result(failed_before: int, settled_before: int, failed_after: int, settled_after: int) -> TaskResult:
    """Which arm won the task. Partial scores play no part: only a judge's yes is a pass."""
    if not settled_before or not settled_after:
        return "undecided"
    if 0 < failed_before < settled_before or 0 < failed_after < settled_after:
        return "mixed"
    if failed_before:
        return "tie_both_failed" if failed_after else "candidate_wins"
    return "baseline_wins" if failed_after else "tie_both_passed"


def _attempts(arm: Arm, name: str) -> Attempts:
    task, verdicts = arm.tasks[name], Counter[str]()
    for marks, times in task.trials:
        verdicts[marks[0]] += times
    return Attempts(
        trials=verdicts.total(),
        passed=verdicts[VERDICT_MARKS["passed"]],
        failed=verdicts[VERDICT_MARKS["failed"]],
        not_reached=verdicts[VERDICT_MARKS["not_reached"]],
        unavailable=verdicts[VERDICT_MARKS["unavailable"]],
        mean_partial_score=task.score_sum / task.scored if task.scored else None,
        buckets=[
            name for place, name in enumerate(arm.marked, 1) if any(marks[place] == FIRED for marks, _ in task.trials)
        ],
    )
