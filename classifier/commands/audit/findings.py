"""What an audit has seen so far."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from classifier.commands.audit.flips import Flip, find_flips
from classifier.dialects.stacks import identify_stack
from classifier.model.bucket import JUDGE_SYMPTOMS
from classifier.model.rates import Counts
from classifier.model.spans import Trace
from classifier.pipeline import Pipeline
from classifier.rubric.engine.rubric import MeasuredRun
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.facts.judge import judge_success

ENOUGH_EXAMPLES = 10
TOGETHER_SHARE = 0.9
TOGETHER_LEAST = 5


class Instrumentation(NamedTuple):
    """Runs that share their instrumentation, and so their blind spots."""

    service: str
    stack: str
    content_switch: str


@dataclass
class Findings:
    runs: int = 0
    flips: Counter[Flip] = field(default_factory=Counter)
    breaks: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By bucket and reason, the runs on which a rule raised or timed out."""
    examples: dict[object, str] = field(default_factory=dict)
    """For each flip and break, where it was first seen."""
    verdicts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    observed: Counter[tuple[Instrumentation, str]] = field(default_factory=Counter)
    unavailable: defaultdict[tuple[Instrumentation, str], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    judge_failures: int = 0
    unexplained: int = 0

    def add(self, trace: Trace, pipeline: Pipeline) -> None:
        measured = pipeline.rubric.measure(pipeline.runs(trace)[0])
        if not measured:
            return
        stack = identify_stack(trace, pipeline.conventions)
        for one in measured:
            self._add_run(
                one, Instrumentation(one.facts.run.service_name or "unknown", stack.name, stack.content_switch)
            )
        if any(each["reason"] == "rule_timeout" for one in measured for each in one.measurements.values()):
            return  # it would only time out again for each kind of evidence
        for flip, run in find_flips(trace, measured, pipeline):
            self.flips[flip] += 1
            self.examples.setdefault(flip, f"trace {run.trace_id}")

    def _add_run(self, measured: MeasuredRun, source: Instrumentation) -> None:
        self.runs += 1
        for bucket, measurement in measured.measurements.items():
            verdict, reason = verdict_of(measurement), measurement["reason"] or ""
            self.verdicts[bucket][verdict] += 1
            if verdict == "unavailable":
                self.unavailable[source, bucket][reason] += 1
            elif verdict != "not_applicable":
                self.observed[source, bucket] += 1
            if reason in ("rule_error", "rule_timeout"):
                error = measured.facts.errors.get(bucket)
                cause = f": {type(error).__name__}: {str(error)[:200]}" if error else ""
                self.breaks[bucket, reason] += 1
                self.examples.setdefault((bucket, reason), f"trace {measured.facts.run.trace_id}{cause}")
        fired = {name: one for name, one in measured.measurements.items() if one["value"]}
        self.pairs.update(combinations(fired, 2))
        if judge_success(measured.facts) is False:
            self.judge_failures += 1
            self.unexplained += all(name in JUDGE_SYMPTOMS or "shadow" in one for name, one in fired.items())

    def blind_spots(self) -> dict[tuple[Instrumentation, str], dict[str, float]]:
        """By source and commonest reason, the buckets that are mostly unavailable, each with its coverage.

        "Never" alone would miss most: with content off, one run with no tool call settles nearly every bucket.
        """
        blind: dict[tuple[Instrumentation, str], dict[str, float]] = {}
        for (source, bucket), reasons in self.unavailable.items():
            counts = Counts(observed=self.observed[source, bucket], unavailable=reasons)
            if counts.observed < counts.hidden:
                reason = reasons.most_common(1)[0][0]
                blind.setdefault((source, reason), {})[bucket] = counts.coverage or 0.0
        return dict(sorted(blind.items()))

    def nearly_always_together(self) -> list[tuple[str, str, int, int]]:
        """Each pair, with the runs on which both fired and on which either did."""
        found = []
        for (first, second), both in self.pairs.most_common():
            either = self.verdicts[first]["fires"] + self.verdicts[second]["fires"] - both
            if both >= TOGETHER_LEAST and both >= TOGETHER_SHARE * either:
                found.append((first, second, both, either))
        return found

    def too_few_examples(self) -> dict[str, Counter[str]]:
        return {
            bucket: counts
            for bucket, counts in self.verdicts.items()
            if counts["fires"] < ENOUGH_EXAMPLES and counts["fires"] + counts["quiet"]
        }

    def never_applicable(self) -> list[str]:
        return [bucket for bucket, counts in self.verdicts.items() if counts["not_applicable"] == self.runs]
