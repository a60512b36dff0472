"""Runs of one task are not independent. This turns two arms' counts, task by task, into one table to test.

Repeated trials shrink the counts by a design effect: the variance seen between tasks over the variance that
independent runs would have. Tasks that both arms ran are analysed as pairs, which takes their difficulty out of
the noise. With one trial a task these are exactly the textbook tables.
"""

from collections import Counter
from typing import NamedTuple

from classifier.model.rates import Counts
from classifier.stats.proportions import Difference, Pairs, TwoSamples


class Cell(NamedTuple):
    """One task's failures and observed runs, in each arm. A run with no task is a task of its own."""

    before: int
    before_runs: int
    after: int
    after_runs: int


class Estimate(NamedTuple):
    difference: Difference
    tasks: int
    """The independent units in the smaller arm."""


class _ArmTotals:
    def __init__(self, tasks: list[tuple[int, int, int]]) -> None:
        """`tasks` holds failures, runs, and how many tasks had those."""
        self.failures = sum(failures * times for failures, _, times in tasks)
        self.runs = sum(runs * times for _, runs, times in tasks)
        self.tasks = sum(times for _, runs, times in tasks if runs)
        self.rate = self.failures / self.runs
        self.trials = sum(runs * runs * times for _, runs, times in tasks) / self.runs
        """The design effect if a task's trials always agreed."""
        scatter = sum(self.residual(failures, runs) ** 2 * times for failures, runs, times in tasks)
        independent = self.rate * (1 - self.rate) / self.runs
        self.effect = _design_effect(scatter, independent, self.tasks, self.trials, self.failures)

    def residual(self, failures: int, runs: int) -> float:
        return (failures - self.rate * runs) / self.runs


def estimate(cells: Counter[Cell], adjusted: tuple[Counts, Counts] | None = None) -> Estimate:
    """Builds the table, paired if most runs share a task. Both arms must have observed something.

    `adjusted` is for sampled runs and turns of conversations: each arm's own rate on its effective runs, unpaired.
    """
    before = _ArmTotals([(cell.before, cell.before_runs, times) for cell, times in cells.items()])
    after = _ArmTotals([(cell.after, cell.after_runs, times) for cell, times in cells.items()])
    # An arm with no failure says nothing of how failures cluster, so it borrows the other arm's design effect.
    first = before.effect if before.failures else min(after.effect, before.trials)
    second = after.effect if after.failures else min(first, after.trials)
    shared = {cell: times for cell, times in cells.items() if cell.before_runs and cell.after_runs}
    mostly_shared = (
        2 * sum(cell.before_runs * times for cell, times in shared.items()) > before.runs
        and 2 * sum(cell.after_runs * times for cell, times in shared.items()) > after.runs
    )
    table: TwoSamples | Pairs
    if adjusted:
        old, new = adjusted
        old_runs, new_runs = max(1.0, old.effective_runs / first), max(1.0, new.effective_runs / second)
        table = TwoSamples((old.rate or 0) * old_runs, old_runs, (new.rate or 0) * new_runs, new_runs)
    elif mostly_shared:
        table = _pairs(cells, shared, before, after)
    else:
        table = TwoSamples(before.failures / first, before.runs / first, after.failures / second, after.runs / second)
    repeated = [side.tasks for side in (before, after) if side.trials > 1]
    units = min(before.tasks, after.tasks, *(side.adjusted.units for side in adjusted or () if side.adjusted))
    return Estimate(Difference(table, max(1, min(repeated) - 1) if repeated else None), units)


def _pairs(cells: Counter[Cell], shared: dict[Cell, int], before: _ArmTotals, after: _ArmTotals) -> Pairs:
    """The table of matched pairs that has the arms' change, and the variance that their tasks show."""
    change, runs = after.rate - before.rate, min(before.runs, after.runs)
    matched = disagreeing = net = 0.0
    for cell, times in shared.items():
        weight = min(cell.before_runs, cell.after_runs) * times
        first, second = cell.before / cell.before_runs, cell.after / cell.after_runs
        matched += weight
        disagreeing += weight * (first * (1 - second) + second * (1 - first))
        net += weight * (second - first)
    independent = max(0.0, disagreeing / matched - (net / matched) ** 2) / runs
    scatter = sum(
        (after.residual(cell.after, cell.after_runs) - before.residual(cell.before, cell.before_runs)) ** 2 * times
        for cell, times in cells.items()
    )
    tasks, trials = min(before.tasks, after.tasks), min(before.trials, after.trials)
    effect = _design_effect(scatter, independent, tasks, trials, before.failures + after.failures)
    pairs = max(1.0, runs / effect)
    discordant = min(1.0, max(abs(change), pairs * max(scatter, independent * effect) + change * change))
    return Pairs(pairs * (discordant + change) / 2, pairs * (discordant - change) / 2, pairs)


def _design_effect(scatter: float, independent: float, tasks: int, trials: float, failures: int) -> float:
    if not failures:
        return 1.0
    if independent < 1e-18 or tasks < 2:
        return trials
    return min(trials, max(1.0, scatter * tasks / (tasks - 1) / independent))
