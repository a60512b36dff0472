"""Warnings for arms that differ in more than what is being compared: in their hours, or in their mix of agents."""

from bisect import bisect_right

from classifier.analysis.arm import Arm
from classifier.analysis.behaviour import Behaviour
from classifier.analysis.phrases import moment, percent
from classifier.analysis.stats import ALPHA, TwoSamples

_HOURS_GAP, _AGENT_GAP = 0.25, 0.10
"""The differences, as shares of an arm's runs, that are worth a warning."""


def unlike_arms(baseline: Arm, candidate: Arm) -> list[str]:
    before, after = baseline.behaviour, candidate.behaviour
    if not (before and after and baseline.runs and candidate.runs):
        return []
    runs = baseline.runs, candidate.runs
    return [text for text in (_hours(before, after, runs), _agents(before, after, runs)) if text]


def _beyond_chance(first: float, second: float, runs: tuple[int, int], tests: int) -> bool:
    return TwoSamples(first * runs[0], runs[0], second * runs[1], runs[1]).exact_p() * tests < ALPHA


def _hours(before: Behaviour, after: Behaviour, runs: tuple[int, int]) -> str | None:
    if not (before.times and after.times):
        return None
    shares = [
        (bisect_right(before.times, time) / len(before.times), bisect_right(after.times, time) / len(after.times))
        for time in (*before.times, *after.times)
    ]
    first, second = max(shares, key=lambda pair: abs(pair[0] - pair[1]))
    if abs(first - second) <= _HOURS_GAP or not _beyond_chance(first, second, runs, len(before.times)):
        return None
    spans = "; ".join(
        f"{role} {moment(times[0])} to {moment(times[-1])}, half of it by {moment(times[len(times) // 2])}"
        for role, times in (("baseline", before.times), ("candidate", after.times))
    )
    return (
        f"The arms cover different hours ({spans}), so a change may come from anything else that happened then. "
        "`breakdown` compares over the same hours."
    )


def _agents(before: Behaviour, after: Behaviour, runs: tuple[int, int]) -> str | None:
    totals = sum(before.agents.values()), sum(after.agents.values())
    if not all(totals):
        return None
    shares = {
        name: (before.agents.get(name, 0) / totals[0], after.agents.get(name, 0) / totals[1])
        for name in sorted(before.agents.keys() | after.agents.keys())
    }
    gaps = {name: abs(first - second) for name, (first, second) in shares.items()}
    name = max(gaps, key=gaps.__getitem__)
    if sum(gaps.values()) / 2 <= _AGENT_GAP or not _beyond_chance(*shares[name], runs, len(shares)):
        return None
    return (
        f"The arms differ in their mix of agents: {name or 'the unnamed agent'} has {percent(shares[name][0])} of the "
        f"baseline's runs and {percent(shares[name][1])} of the candidate's. Compare one at a time, with --where."
    )
