"""Tasks that both arms ran, one against one. These classes are part of `compare`'s JSON."""

from collections import Counter
from typing import Literal, get_args

from msgspec import Struct

from classifier.analysis.compare.measures import WITHOUT_PASS, reader
from classifier.tally.arm import Arm, Task
from classifier.tally.codes import FIRED, VERDICT_MARKS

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


def pair_tasks(baseline: Arm, candidate: Arm) -> Pairing | None:
    shared = sorted(baseline.tasks.keys() & candidate.tasks.keys())
    if not shared:
        return None
    read_before, read_after = reader(baseline, WITHOUT_PASS), reader(candidate, WITHOUT_PASS)
    names: dict[TaskResult, list[str]] = {result: [] for result in get_args(TaskResult)}
    for name in shared:
        result = _result(*read_before(baseline.tasks[name].trials), *read_after(candidate.tasks[name].trials))
        names[result].append(name)
    return Pairing(
        shared_tasks=len(shared),
        only_in_baseline=len(baseline.tasks) - len(shared),
        only_in_candidate=len(candidate.tasks) - len(shared),
        results={result: len(found) for result, found in names.items()},
        tasks=[
            TaskPair(
                name, result, _attempts(baseline, baseline.tasks[name]), _attempts(candidate, candidate.tasks[name])
            )
            for result, found in names.items()
            for name in found[:LISTED]
        ],
    )


def _result(failed_before: int, settled_before: int, failed_after: int, settled_after: int) -> TaskResult:
    """Which arm won the task. Partial scores play no part: only a judge's yes is a pass."""
    if not settled_before or not settled_after:
        return "undecided"
    if 0 < failed_before < settled_before or 0 < failed_after < settled_after:
        return "mixed"
    if failed_before:
        return "tie_both_failed" if failed_after else "candidate_wins"
    return "baseline_wins" if failed_after else "tie_both_passed"


def _attempts(arm: Arm, task: Task) -> Attempts:
    verdicts: Counter[str] = Counter()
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
