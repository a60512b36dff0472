"""Change that no bucket covers: in tokens, time, tools and errors. `Shift` is part of the JSON, so it only grows."""

import math
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from classifier.model.missing import LANGUAGE_NOT_COVERED
from classifier.model.record import OTHER_TOOL
from classifier.stats.proportions import ALPHA, Difference, TwoSamples, upper_tail
from classifier.tally.arm import MAX_NAMES, QUANTITIES, Arm, Behaviour, Mean
from classifier.tally.details import Example

ShiftKind = Literal["rose", "fell", "new", "no_clear_change", "not_comparable", "unavailable"]
TOOL_MIX, NEW_ERROR_TYPES = "tool_mix", "new_error_types"
SHIFTS = (*QUANTITIES, TOOL_MIX, NEW_ERROR_TYPES)
SHARES = ("answers_without_call", "refusals", TOOL_MIX)
"""The shifts whose figures run from 0 to 1. The others but NEW_ERROR_TYPES are means."""
_LEAST_RELATIVE_CHANGE, _LEAST_CHANGE_OF_SHARE = 0.10, 0.02
"""With enough runs everything is significant, so a shift must be this large too."""
_COVERAGE_GAP = 0.25


class Shift(Struct):
    name: str
    finding: ShiftKind
    value: str | None = None
    """The tool or the error type."""
    baseline: float | None = None
    candidate: float | None = None
    """A mean, a share, or the number of runs with a new error type."""
    baseline_runs: int = 0
    candidate_runs: int = 0
    """The runs that show the figure."""
    p_corrected: float | None = None
    examples: list[Example] = []
    """The runs with the most of it, in the arm that has more."""
    obstacle: str | None = None
    """Why the arms are not comparable, where it is not their coverage."""

    @property
    def is_clear(self) -> bool:
        return self.finding in ("rose", "fell", "new")

    @property
    def size(self) -> float:
        """The change: of a share in its own units, and of a mean relative to the baseline's."""
        before, after = self.baseline or 0.0, self.candidate or 0.0
        if self.name in SHARES:
            return abs(after - before)
        return abs(after - before) / before if before else math.inf if after else 0.0


def find_shifts(baseline: Arm, candidate: Arm) -> list[Shift]:
    """At least one row for each of SHIFTS. Tools and error types have a row each only where they shifted."""
    before, after = baseline.behaviour or Behaviour(), candidate.behaviour or Behaviour()
    if "refusals" in before.means | after.means:
        before, after = _with_unread_answers(before, baseline), _with_unread_answers(after, candidate)
    rows = {name: _untested(name, before, after, (baseline.runs, candidate.runs)) for name in SHIFTS}
    tests = sum(row.finding == "no_clear_change" for name, row in rows.items() if name != NEW_ERROR_TYPES)
    shifts = []
    for name, row in rows.items():
        found: list[Shift] = []
        if row.finding == "no_clear_change":
            if name == TOOL_MIX:
                found = sorted(_tool_shifts(row, before, after, tests), key=lambda each: -each.size)
            elif name == NEW_ERROR_TYPES:
                found = _new_error_types(row, before, after)
            else:
                _test(row, before.means[name], after.means[name], tests)
        shifts += found or [row]
    for shift in shifts:
        details = (baseline if shift.finding == "fell" else candidate).details
        if shift.is_clear:
            shift.examples = details.shift_examples.get(" ".join(filter(None, [shift.name, shift.value])), [])
    return shifts


def _with_unread_answers(side: Behaviour, arm: Arm) -> Behaviour:
    """Counts an answer in no known language as no refusal. Where the usual answer is too terse or foreign to read,
    refusals would otherwise be all that is read, and so 100% however many there are."""
    read, known = side.shown_by.get("refusals", 0), side.means.get("refusals", Mean(0, 0, 0))
    unread = max((each.unavailable.get(LANGUAGE_NOT_COVERED.reason, 0) for each in arm.buckets.values()), default=0)
    runs = min(arm.runs, read + unread)
    if runs <= read or not side.shown_by:
        return side
    share = read / runs
    units = known.effective_units / share if read else arm.conversations or runs
    mean = Mean(known.value * share, known.variance * share**2, units)
    return replace(side, means=side.means | {"refusals": mean}, shown_by=side.shown_by | {"refusals": runs})


def _untested(name: str, before: Behaviour, after: Behaviour, runs: tuple[int, int]) -> Shift:
    first, second = (side.shown_by.get(name if name in QUANTITIES else "tools", 0) for side in (before, after))
    row = Shift(name, "unavailable", baseline_runs=first, candidate_runs=second)
    row.baseline, row.candidate = (side.means[name].value if name in side.means else None for side in (before, after))
    if first and second and (name not in QUANTITIES or None not in (row.baseline, row.candidate)):
        unlike = abs(first / max(1, runs[0]) - second / max(1, runs[1])) > _COVERAGE_GAP
        row.finding = "not_comparable" if unlike else "no_clear_change"
    return row


def _test(row: Shift, before: Mean, after: Mean, tests: int) -> None:
    row.baseline, row.candidate = before.value, after.value
    if row.name in SHARES:
        p_value = Difference(TwoSamples(*_effective_counts(before), *_effective_counts(after))).p_value()
    else:
        p_value = _welch(before, after)
    row.p_corrected = min(1.0, p_value * tests)
    least = _LEAST_CHANGE_OF_SHARE if row.name in SHARES else _LEAST_RELATIVE_CHANGE
    if row.p_corrected < ALPHA and row.size >= least - 1e-9:
        row.finding = "rose" if after.value > before.value else "fell"


def _effective_counts(share: Mean) -> tuple[float, float]:
    """A share as so many of so many independent units, never more than it rests on."""
    value, units = min(1.0, share.value), share.effective_units
    if share.variance > 0 and 0 < value < 1:
        units = max(1.0, min(units, value * (1 - value) / share.variance))
    return value * units, units


def _welch(before: Mean, after: Mean) -> float:
    """The t test for unequal variances, on the degrees of freedom of the smaller arm."""
    freedom = round(min(before.effective_units, after.effective_units)) - 1
    change, error = abs(after.value - before.value), math.sqrt(before.variance + after.variance)
    if freedom < 2 or change < 1e-9:
        return 1.0
    return 2 * upper_tail(change / error, freedom) if error else 0.0


def _tool_shifts(whole: Shift, before: Behaviour, after: Behaviour, tests: int) -> Iterator[Shift]:
    if not (before.tool_shares and after.tool_shares):
        if before.tool_shares or after.tool_shares:
            idle = "candidate" if before.tool_shares else "baseline"
            whole.finding, whole.obstacle = "not_comparable", f"the {idle} called no tool"
        return
    tools = sorted(before.tool_shares.keys() | after.tool_shares.keys())
    for tool in tools:
        # A tool that an arm had no room to name is among its others, not unused.
        if all(tool in side.tool_shares or len(side.tool_shares) < MAX_NAMES for side in (before, after)):
            row = replace(whole, value=tool)
            _test(row, _share(before, tool), _share(after, tool), tests * len(tools))
            if row.is_clear:
                yield row


def _share(side: Behaviour, tool: str) -> Mean:
    return side.tool_shares.get(tool) or Mean(0, 0, next(iter(side.tool_shares.values())).effective_units)


def _new_error_types(whole: Shift, before: Behaviour, after: Behaviour) -> list[Shift]:
    if OTHER_TOOL in before.error_types:
        whole.finding, whole.obstacle = "not_comparable", f"the baseline has over {MAX_NAMES} error types"
        return []
    new = [(kind, runs) for kind, runs in after.error_types.items() if kind not in before.error_types]
    new.sort(key=lambda pair: (-pair[1], pair[0]))
    return [replace(whole, finding="new", value=kind, baseline=0, candidate=runs) for kind, runs in new]
