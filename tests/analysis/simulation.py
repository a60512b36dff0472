"""The gate on simulated releases. `python -m tests.analysis.simulation` prints the table of docs/reports.md."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

from classifier.analysis.compare.comparison import NamedArm, compare
from classifier.analysis.compare.gate import decide
from classifier.tally.arm import Arm, BucketCounts, JudgeCounts, Task

RATES = (0.30, 0.02, 0.10, 0.05, 0.05, 0.02, 0.01, 0.01, 0.005, 0, 0, 0)
"""Runs without a pass, then the buckets. Harm is added to the first bucket, or to the last, which is critical."""
NAMES = [f"bucket_{index:02}" for index in range(1, len(RATES))]
CRITICAL = ("bucket_07", "bucket_09", "bucket_10", "bucket_11")


@dataclass(frozen=True)
class Release:
    tasks: int
    trials: int = 1
    named: bool = False
    """The runs carry task ids."""
    harm: float = 0.0
    critical_harm: float = 0.0
    drift: bool = False
    """Each arm finds different tasks hard, at the same overall rates."""


@cache
def outcomes(release, repeats, seed=1):
    chance = random.Random(seed)
    results = Counter()
    for _ in range(repeats):
        odds = _odds(release, chance)
        baseline = _arm(replace(release, harm=0, critical_harm=0), odds, chance)
        candidate = _arm(release, _odds(release, chance) if release.drift else odds, chance)
        results[decide(compare(NamedArm("", baseline), NamedArm("", candidate), {}), {}, 0.05).result] += 1
    return {result: results[result] / repeats for result in ("pass", "undecided", "fail")}


def _odds(release, chance):
    """Two trials of a task correlate at 0.5."""
    if not release.named:
        return [RATES] * release.tasks
    return [[chance.betavariate(rate, 1 - rate) if rate else 0 for rate in RATES] for _ in range(release.tasks)]


def _arm(release, odds, chance):
    tasks, every = {}, Counter()
    for task, rates in enumerate(odds):
        rates = [
            rates[0],
            rates[1] + (1 - rates[1]) * release.harm / (1 - RATES[1]),
            *rates[2:-1],
            release.critical_harm,
        ]
        kinds = Counter(
            "PF"[chance.random() < rates[0]] + "".join(["01"[chance.random() < rate] for rate in rates[1:]])
            for _ in range(release.trials)
        )
        every.update(kinds)
        tasks[str(task)] = Task(tuple(sorted(kinds.items())))
    runs = every.total()
    failures = [sum(times for marks, times in every.items() if marks[place] in "F1") for place in range(len(RATES))]
    return Arm(
        runs=runs,
        judge=JudgeCounts(passed=runs - failures[0], failed=failures[0]),
        buckets={
            name: BucketCounts(failures=n, observed=runs, severity="critical" if name in CRITICAL else "major")
            for name, n in zip(NAMES, failures[1:], strict=True)
        },
        marked=NAMES,
        tasks=tasks if release.named else {},
    )


if __name__ == "__main__":
    columns = (({}, "pass"), ({}, "fail"), ({"harm": 0.05}, "fail"), ({"harm": 0.1}, "fail"))
    columns += (({"critical_harm": 0.01}, "pass"), ({"critical_harm": 0.04}, "fail"))
    for label, *shape in (
        ("300, no task ids", 300, 1, False),
        ("200 tasks", 200, 1, True),
        ("500 tasks", 500, 1, True),
        ("100 tasks, 8 trials each", 100, 8, True),
        ("2,000, no task ids", 2000, 1, False),
    ):
        shares = (outcomes(Release(*shape, **harm), 500)[result] for harm, result in columns)
        print(f"| {label} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)
