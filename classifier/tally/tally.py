"""The one tally of runs, behind the Prometheus counters, the page and the reports.

`Tally` is added to. `Totals` reads it, by keys that are a kind followed by its values:

    ("outcome", outcome)    ("primary", bucket)    ("judge", verdict, reason)    ("rubric", name)    ("incomplete",)
    ("measured", bucket, status, reason)           ("fired", bucket)             ("failed", by judge, cause)
    ("tool_calls", tool)    ("tool_failures", tool)    ("tool_unknown", tool)
    ("agent_turns", agent)  ("agent_failed_turns", agent)                        ("agent_findings", bucket, agent)
    ("tokens", direction, primary bucket)          ("seconds", primary bucket)   ("age",)
    ("feedback", evaluator, outcome, verdict)      ("bucket_feedback", bucket, verdict)
    ("judged", verdict)     ("unexplained", evaluator)     ("stack", name)

A sampled run stands for more runs than itself. Those others are counted apart, under (UNSAMPLED, key), so that traffic
with no sampler costs nothing more.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from classifier.config.settings import MetricsSettings
from classifier.model.rates import Counts
from classifier.model.record import OTHER_TOOL
from classifier.tally.codes import CODES, NOT_IN_RECORD, Key
from classifier.tally.entries import SUB_AGENT, CountedRun
from classifier.tally.names import CappedNames
from classifier.tally.stored import StoredFeedback

OUTCOMES = ("flagged", "clean", "inconclusive")
UNSAMPLED = "unsampled"

Column = int | Key
"""What a tally counts under: a code, which stands for several keys, or a key."""
Amounts = list[tuple[Column, float]]


class Names:
    """Bounds the names that one tally keeps apart."""

    def __init__(self, settings: MetricsSettings, max_tools: float = math.inf) -> None:
        self.tools = CappedNames(min(settings.max_tools, max_tools))
        self.agents, self.evaluators = CappedNames(settings.max_sub_agents), CappedNames(settings.max_evaluators)


class Tally:
    def __init__(self, counts: Mapping[Column, float] | None = None) -> None:
        self.counts: Any = Counter(counts)
        """By Column. Weights and seconds make some counts fractional."""

    def add(self, runs: Iterable[CountedRun]) -> None:
        """Counts their results. Many at once are quicker."""
        columns: list[Column] = []
        for run in runs:
            columns += (results := results_of(run))
            if run.weight != 1:
                self.add_amounts(unsampled(results, run.weight))
        self.counts.update(columns)

    def add_amounts(self, amounts: Iterable[tuple[Column, float]]) -> None:
        counts = self.counts
        for column, amount in amounts:
            counts[column] += amount


def results_of(run: CountedRun) -> tuple[Column, ...]:
    """The columns in which a run counts once: its codes, then whether it failed with no cause, and its feedback."""
    columns: tuple[Column, ...] = run.codes
    by_judge = CODES.summaries[run.codes[0]].verdict == "failed"
    if by_judge or run.feedback == "fail":
        cause = "found" if not run.unexplained else "none" if CODES.hidden_causes.isdisjoint(run.codes) else "hidden"
        columns += (("failed", by_judge, cause),)
    return (*columns, ("judged", run.feedback)) if run.feedback else columns


def unsampled(results: Sequence[Column], weight: float) -> Amounts:
    """The results of the other runs that a sampled one stands for."""
    return [((UNSAMPLED, column), weight - 1) for column in results]


def work_of(run: CountedRun, names: Names) -> Amounts:
    """Its tools' calls, and its agents' turns and findings."""
    amounts: Amounts = []
    for name, use in (run.tools or {}).items():
        # A name that only the model wrote makes no new label, though another run may have made it one.
        tool = names.tools(name) if not use.unconfirmed or name in names.tools else OTHER_TOOL
        amounts += _tool_amounts(tool, use.calls, use.failures, use.unknown)
    if run.agents:
        for name, turns in run.agents.items():
            amounts.append((("agent_turns", names.agents(name)), int(turns.turns or 0)))
            amounts.append((("agent_failed_turns", names.agents(name)), int(turns.failed_turns or 0)))
        for bucket in run.evidence:
            blamed = {names.agents(name) for name in run.named_by(bucket, SUB_AGENT)}
            amounts += [(("agent_findings", bucket, name), 1) for name in sorted(blamed)]
    return amounts


@lru_cache(4096)
def _tool_amounts(tool: str, calls: float | None, failures: float | None, unknown: float | None) -> Amounts:
    """Cached, since the same few come up in most runs, and those that wait to be counted can then share them."""
    known: Amounts = [(("tool_calls", tool), int(calls or 0)), (("tool_failures", tool), int(failures or 0))]
    return [*known, (("tool_unknown", tool), int(unknown))] if unknown else known


def costs_of(run: CountedRun) -> Amounts:
    """Its tokens and seconds. A figure that the trace does not show is left out, so that it is never exported as 0."""
    primary = run.summary.primary or ""
    keys = ("tokens", "input", primary), ("tokens", "output", primary), ("seconds", primary)
    figures = zip(keys, (run.input_tokens, run.output_tokens, run.seconds), strict=True)
    return [(key, figure) for key, figure in figures if figure is not None]


def feedback_of(evaluation: StoredFeedback, outcome: str, fired: Iterable[str], names: Names) -> Amounts:
    """`outcome` and `fired` are those of the run that it judges."""
    own = ("feedback", names.evaluators(evaluation.evaluator), outcome, evaluation.verdict)
    return [(own, 1), *((("bucket_feedback", bucket, evaluation.verdict), 1) for bucket in fired)]


def keys_of(column: Column) -> list[Key]:
    if isinstance(column, int):
        return CODES.keys_of[column]
    return [(UNSAMPLED, key) for key in keys_of(column[1])] if column[0] == UNSAMPLED else [column]


class Share(NamedTuple):
    """`part` of `whole` counted runs. `value` allows for sampling weights, so it can differ from their ratio."""

    part: int
    whole: int
    value: float | None

    @classmethod
    def of(cls, part: int, whole: int) -> "Share":
        return cls(part, whole, part / whole if whole > 0 else None)


class Totals:
    """The sum of some tallies' counts, as they stood when this was made."""

    def __init__(self, *tallies: Mapping[Any, float]) -> None:
        self.counts: dict[Key, float] = {}
        counts, keys_of_code = self.counts, CODES.keys_of.get
        for column, count in chain.from_iterable(each.items() for each in tallies):
            for key in keys_of_code(column) or keys_of(column):
                counts[key] = counts.get(key, 0) + count
        self._by_kind: dict[str, list[Key]] = defaultdict(list)
        for key in counts:
            self._by_kind[key[0]].append(key)
        self.runs = self.count(self._by_kind["outcome"])
        self.sampled = UNSAMPLED in self._by_kind

    def count(self, keys: Iterable[Key]) -> int:
        return round(sum([self.counts.get(key, 0) for key in keys]))

    def weight(self, keys: Iterable[Key]) -> float:
        """How many runs those that were counted stand for."""
        return sum([self.counts.get(key, 0) + self.counts.get((UNSAMPLED, key), 0) for key in keys])

    def share(self, part: list[Key], whole: list[Key]) -> Share:
        counted, of = self.count(part), self.count(whole)
        if self.sampled and of and self.weight(whole) > 0:
            return Share(counted, of, round(self.weight(part) / self.weight(whole), 9))
        return Share(counted, of, counted / of if of > 0 else None)

    def keys(self, kind: str, *values: object) -> list[Key]:
        """The keys of a kind that start with these values. None stands for any."""
        keys = self._by_kind[kind]
        for place, value in enumerate(values, 1):
            keys = keys if value is None else [key for key in keys if key[place] == value]
        return keys

    def by_name(self, kind: str, *values: object) -> Counter[str]:
        """The counts of `keys`, by their last value."""
        return Counter({key[-1]: round(self.counts[key]) for key in self.keys(kind, *values)})

    def outcome(self, name: str) -> Share:
        return self.share([("outcome", name)], self._by_kind["outcome"])

    def rate(self, bucket: str) -> Share:
        return self.share([("fired", bucket)], [("measured", bucket, "observed", "")])

    def primaries(self) -> dict[str, Share]:
        return {key[1]: self.share([key], self._by_kind["outcome"]) for key in self._by_kind["primary"]}

    def fired(self) -> Counter[str]:
        return self.by_name("fired")

    def pass_rate(self) -> Share:
        """A run that never reached a required judge has not passed."""
        settled: list[Key] = [("judge", verdict, "") for verdict in ("passed", "failed", "not_reached")]
        return self.share(settled[:1], settled)

    def unexplained(self) -> Share:
        """Of the runs that a judge or feedback failed, those with no cause."""
        failed = self._by_kind["failed"]
        return self.share([key for key in failed if key[2] != "found"], failed)

    @cached_property
    def measurements(self) -> dict[str, Counts]:
        """By bucket. A run whose record lacks the bucket counts as unavailable."""
        by_bucket: dict[str, Counts] = defaultdict(Counts)
        for key in self._by_kind["measured"]:
            by_bucket[key[1]].add(key[2], key[3], round(self.counts[key]))
        for key in self._by_kind["primary"]:
            by_bucket.setdefault(key[1], Counts())
        for name, counts in by_bucket.items():
            counts.failures = round(self.counts.get(("fired", name), 0))
            if (absent := self.runs - counts.applicable - sum(counts.not_applicable.values())) > 0:
                counts.add("unavailable", NOT_IN_RECORD, absent)
        return by_bucket

    def tools(self) -> dict[str, tuple[int, Share]]:
        """Each tool's calls, and its failures among the calls whose outcome is known."""
        failures, unknown = self.by_name("tool_failures"), self.by_name("tool_unknown")
        calls = self.by_name("tool_calls").items()
        return {tool: (times, Share.of(failures[tool], times - unknown[tool])) for tool, times in calls}

    def sub_agents(self) -> dict[str, Share]:
        """Each one's failed turns among its turns. `by_name("agent_findings", bucket)` gives their findings."""
        failed = self.by_name("agent_failed_turns")
        return {agent: Share.of(failed[agent], turns) for agent, turns in self.by_name("agent_turns").items()}

    def evaluators(self) -> list[str]:
        return sorted({key[1] for key in self._by_kind["feedback"]})

    def feedback(self, evaluator: str | None = None, outcome: str | None = None, verdict: str | None = None) -> int:
        return self.count(self.keys("feedback", evaluator, outcome, verdict))

    def failing_feedback(self, evaluator: str | None = None, outcome: str | None = None) -> Share:
        failed = self.feedback(evaluator, outcome, "fail")
        return Share.of(failed, failed + self.feedback(evaluator, outcome, "pass"))
