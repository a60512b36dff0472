"""The counts of an arm (one side of a comparison), and what its runs do apart from failing.

Baselines save these, so only add fields, with defaults.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from classifier.model.rates import Adjusted, Count, Counts, Weight
from classifier.model.record import OTHER_TOOL
from classifier.stats.ratios import RatioSums
from classifier.tally.codes import NOT_IN_RECORD
from classifier.tally.details import EXAMPLES, Details, Example, TraceLink, example_of
from classifier.tally.entries import ERROR_TYPE, CountedRun

QUANTITIES: dict[str, Callable[[CountedRun], float | None]] = {
    "input_tokens": lambda run: run.input_tokens,
    "output_tokens": lambda run: run.output_tokens,
    "duration": lambda run: run.seconds,
    "tool_calls": lambda run: run.tool_calls,
    "answers_without_call": lambda run: run.answered_without_call,
    "refusals": lambda run: run.refused,
}
MAX_NAMES = 300
"""Further tools, error types or agents are counted as OTHER_TOOL."""
_Size = Annotated[float, Meta(ge=0, le=1e100)]
Per = Literal["run", "conversation"]
"""What counts as one."""
Trials = tuple[tuple[str, Count], ...]
"""Each kind of trial of a task, with how often it came. A kind is a verdict's mark, then one mark a bucket."""


class Mean(Struct, array_like=True):
    value: _Size
    variance: _Size
    """Of the mean itself."""
    effective_units: Weight
    """How many conversations or lone runs of equal weight it rests on."""


class Behaviour(Struct):
    means: dict[str, Mean] = field(default_factory=dict)
    """For each of QUANTITIES that any run shows."""
    shown_by: dict[str, Count] = field(default_factory=dict)
    """How many runs show each quantity, and `tools`."""
    tool_shares: dict[str, Mean] = field(default_factory=dict)
    """Each tool's share of all calls."""
    error_types: dict[str, Count] = field(default_factory=dict)
    agents: dict[str, _Size] = field(default_factory=dict)
    """The weight of each agent's runs."""
    times: list[float] = field(default_factory=list)
    """The times that cut the runs into equal parts, with the first and the last."""


class BehaviourTally:
    def __init__(self, link: TraceLink | None) -> None:
        self._link, self._behaviour = link, Behaviour()
        self._sums: defaultdict[str, RatioSums] = defaultdict(RatioSums)
        self._tools: dict[str, RatioSums] = {}
        self._calls = RatioSums()
        self._largest: defaultdict[str, list[tuple[float, int, Example]]] = defaultdict(list)
        self._position = 0

    def add_unit(self, runs: Iterable[CountedRun]) -> None:
        tops: defaultdict[str, float] = defaultdict(float)
        bottoms: defaultdict[str, float] = defaultdict(float)
        calls: defaultdict[str, float] = defaultdict(float)
        for run in runs:
            self._position += 1
            for name, read in QUANTITIES.items():
                if (value := read(run)) is not None:
                    tops[name] += value * run.weight
                    bottoms[name] += run.weight
                    self._count_shown(name)
                    self._offer(name, value, run)
            for name, use in (run.tools or {}).items():
                tool, times = _capped(name, self._tools), use.calls or 0
                self._tools.setdefault(tool, RatioSums())
                calls[tool] += times * run.weight
                self._offer(f"tool_mix {tool}", times, run)
            self._add_names(run)
        for name, bottom in bottoms.items():
            self._sums[name].add(tops[name], bottom)
        if total := sum(calls.values()):
            self._calls.add(total, total)
            for tool, weighted in calls.items():
                self._tools[tool].add(weighted, total)

    def _add_names(self, run: CountedRun) -> None:
        errors, agents = self._behaviour.error_types, self._behaviour.agents
        if run.tools is not None:
            self._count_shown("tools")
        for kind in sorted(run.used(ERROR_TYPE)):
            kind = _capped(kind, errors)
            errors[kind] = errors.get(kind, 0) + 1
            self._offer(f"new_error_types {kind}", 1, run)
        name = "/".join([str(run.labels[label]) for label in ("service_name", "agent") if run.labels.get(label)])
        agent = _capped(name, agents)
        agents[agent] = agents.get(agent, 0) + run.weight

    def _count_shown(self, name: str) -> None:
        self._behaviour.shown_by[name] = self._behaviour.shown_by.get(name, 0) + 1

    def _offer(self, name: str, value: float, run: CountedRun) -> None:
        """Keeps the runs with the largest values as examples."""
        kept = self._largest[name]
        if value and (len(kept) < EXAMPLES or value > kept[0][0]):
            push = heapq.heappush if len(kept) < EXAMPLES else heapq.heapreplace
            push(kept, (value, -self._position, example_of(run, self._link)))

    def behaviour(self, times: list[float]) -> Behaviour:
        # A unit that never called a tool counts too, with a numerator of 0.
        shares = {
            name: replace(self._calls, top=sums.top, top_squares=sums.top_squares, products=sums.products)
            for name, sums in self._tools.items()
        }
        self._behaviour.means = {name: _mean(sums) for name, sums in self._sums.items()}
        self._behaviour.tool_shares = {name: _mean(sums) for name, sums in shares.items() if sums.top}
        self._behaviour.times = times
        return self._behaviour

    def examples(self) -> dict[str, list[Example]]:
        return {
            name: [example for *_, example in sorted(kept, key=lambda each: each[:2], reverse=True)]
            for name, kept in self._largest.items()
        }


def _capped(name: str, known: Collection[str]) -> str:
    return name if name in known or len(known) < MAX_NAMES else OTHER_TOOL


def _mean(sums: RatioSums) -> Mean:
    return Mean(sums.ratio, sums.variance, sums.bottom**2 / sums.bottom_squares)


class BucketCounts(Counts, kw_only=True, omit_defaults=True):
    primary: Count = 0
    severity: str | None = None
    shadow: bool = False
    adjusted_with_passes: Adjusted | None = None
    """For a bucket that applies only where the judge said no, with passed runs counted as quiet."""


class JudgeCounts(Struct):
    passed: Count = 0
    failed: Count = 0
    not_reached: Count = 0
    not_expected: Count = 0
    unavailable: dict[str, Count] = field(default_factory=dict)
    scored: Count = 0
    score_sum: float = 0.0
    unexplained: Count = 0
    unexplained_with_blind_spots: Count = 0
    adjusted: Adjusted | None = None
    """For the runs without a pass."""
    weighted_score: float | None = None
    weighted_unexplained_share: float | None = None

    def without_pass(self) -> Counts:
        """Counts runs without a pass. Never reaching a required judge is a failure; a broken judge is unavailable."""
        return Counts(
            failures=self.failed + self.not_reached,
            observed=self.passed + self.failed + self.not_reached,
            unavailable=self.unavailable,
            not_applicable={"no_judge_expected": self.not_expected} if self.not_expected else {},
            adjusted=self.adjusted,
        )


class Task(Struct, array_like=True, gc=False):
    trials: Trials
    scored: Count = 0
    score_sum: float = 0.0


class Arm(Struct):
    runs: Count = 0
    incomplete: Count = 0
    outcomes: dict[str, Count] = field(default_factory=dict)
    rubrics: dict[str, Count] = field(default_factory=dict)
    judge: JudgeCounts = field(default_factory=JudgeCounts)
    buckets: dict[str, BucketCounts] = field(default_factory=dict)
    marked: list[str] = field(default_factory=list)
    """The bucket that each mark of a trial stands for."""
    tasks: dict[str, Task] = field(default_factory=dict)
    fingerprint: str | None = None
    """Equal for arms that hold the same runs with the same results."""
    fingerprinted: list[str] | None = None
    """The buckets that the fingerprint covers, where they are not `marked`."""
    per: Per = "run"
    weighted_runs: float | None = None
    """How many runs these stand for. None when none was sampled."""
    conversations: Count | None = None
    """How many conversations the runs make up, a run in none counting as one. None when each run stands alone."""
    turns_share_tasks: bool = True
    """Whether all the turns of each conversation name one task, so that allowing for tasks allows for them."""
    behaviour: Behaviour | None = None
    details: Details = field(default_factory=Details, name="unsaved")
    """Names runs, so a baseline has null in its place, which is not read."""

    def counts(self, bucket: str) -> BucketCounts:
        return self.buckets.get(bucket) or BucketCounts(unavailable={NOT_IN_RECORD: self.runs} if self.runs else {})
