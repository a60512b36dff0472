"""What reports say beyond rates: examples, what the evidence names, costs, and how feedback falls on the runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec import Struct

from classifier.stats.ratios import RatioSums
from classifier.tally.codes import CODES
from classifier.tally.counted_run import SUB_AGENT, CountedRun, Example, TraceLink, example_of
from classifier.tally.names import Commonest
from classifier.tally.tally import Tally, Totals

EXAMPLES = 3
_NAMES_SHOWN = 3


class EvidenceSummary(Struct, omit_defaults=True):
    """The commonest names in some runs' evidence, each with its runs. Part of the JSON, as are the next four."""

    runs: int
    tools: dict[str, int]
    error_types: dict[str, int]
    details: dict[str, int]
    sub_agents: dict[str, int] = {}


class Spending(Struct):
    """Weighted, over the runs that show the figure."""

    runs: int
    total: float
    mean: float


class Cost(Struct):
    bucket: str | None
    """The runs' primary bucket. Null for the runs that have none."""
    runs: int
    tokens: Spending | None
    seconds: Spending | None


class BlindSpot(Struct):
    """The runs that a judge or feedback failed, and for which no bucket gives a cause."""

    failed: int
    unexplained: int
    with_unavailable_buckets: int
    """Of the unexplained runs, those on which a bucket that might have been the cause could not be measured."""
    share: float
    """Of the failed runs, weighted."""
    examples: list[Example]


class CleanFeedback(Struct):
    """Failing feedback on `clean` runs."""

    clean_runs: int
    with_feedback: int
    failing: int
    share: float | None
    """Of the clean runs, weighted."""
    examples: list[Example]


class Details(Struct):
    evidence: dict[str, EvidenceSummary]
    """Of the runs where a bucket is primary or, if it never is, of those where it fired. So are the examples."""
    examples: dict[str, list[Example]]
    primary_weights: dict[str, float]
    costs: list[Cost]
    sole_reasons: dict[str, int]
    """Inconclusive runs whose unavailable buckets all give one reason."""
    feedback: dict[str, int]
    """Runs by the verdict of their feedback."""
    clean: CleanFeedback
    blind_spot: BlindSpot | None
    failing_feedback: dict[str, tuple[int, float, float]]
    """By bucket: the runs that fired and got failing feedback, their weight, and that of quiet runs that got it."""
    observed_weights: dict[str, float]
    shift_examples: dict[str, list[Example]] = {}


class EvidenceTally:
    def __init__(self) -> None:
        self.runs = 0
        self._fields = [(Commonest(), attrgetter(name)) for name in ("tool", "error_type", "detail")]
        self._agents = Commonest()
        self.examples: list[Example] = []

    def add(self, run: CountedRun, bucket: str, link: TraceLink | None) -> None:
        self.runs += 1
        evidence = run.evidence.get(bucket, ())
        for names, read in self._fields:
            for name in (read(evidence[0]),) if len(evidence) == 1 else dict.fromkeys(map(read, evidence)):
                if name:
                    names.add(name)
        if evidence and evidence[0].agent:
            for name in sorted(run.named_by(bucket, SUB_AGENT)):
                self._agents.add(name)
        if len(self.examples) < EXAMPLES:
            add_example(self.examples, example_of(run, link, bucket))

    def summary(self) -> EvidenceSummary:
        names = [*(names for names, _ in self._fields), self._agents]
        return EvidenceSummary(self.runs, *(each.top(_NAMES_SHOWN) for each in names))


def add_example(examples: list[Example], new: Example) -> None:
    """Passes over a run that nothing identifies, and one of a trace that is already there."""
    name = new.trace_id or new.run_id or new.task_id
    if name and all(name != (old.trace_id or old.run_id or old.task_id) for old in examples):
        examples.append(new)


@dataclass(slots=True)
class _Spent:
    runs: int = 0
    weight: float = 0.0
    tokens: RatioSums = field(default_factory=RatioSums)
    seconds: RatioSums = field(default_factory=RatioSums)


class DetailsTally:
    """The tally of some runs, with what reports say of them beside it."""

    def __init__(self, link: TraceLink | None, with_feedback: bool) -> None:
        self._link, self._with_feedback = link, with_feedback
        self.tally, self.scored, self.score_sum = Tally(), 0, 0.0
        self._as_primary: defaultdict[str, EvidenceTally] = defaultdict(EvidenceTally)
        self._as_other: defaultdict[str, EvidenceTally] = defaultdict(EvidenceTally)
        self._spent: defaultdict[str | None, _Spent] = defaultdict(_Spent)
        self._sole_reasons: Counter[str] = Counter()
        self._unexplained: list[Example] = []
        self._clean, self._clean_share = CleanFeedback(0, 0, 0, None, []), RatioSums()
        self._failing: dict[str, tuple[int, float, float]] = {}

    def add(self, runs: Sequence[CountedRun]) -> None:
        self.tally.add(runs)
        for run in runs:
            summary, weight = CODES.summaries[run.codes[0]], run.weight
            for bucket in run.evidence:
                if bucket == summary.primary:
                    self._as_primary[bucket].add(run, bucket, self._link)
                elif bucket not in self._as_primary:
                    self._as_other[bucket].add(run, bucket, self._link)
            spent = self._spent[summary.primary]
            spent.runs, spent.weight = spent.runs + 1, spent.weight + weight
            if run.input_tokens is not None and run.output_tokens is not None:
                spent.tokens.add((run.input_tokens + run.output_tokens) * weight, weight)
            if run.seconds is not None:
                spent.seconds.add(run.seconds * weight, weight)
            if run.score is not None:
                self.scored, self.score_sum = self.scored + 1, self.score_sum + run.score
            if summary.outcome == "inconclusive":
                reasons = set(filter(None, map(CODES.blocking_reasons.get, run.codes)))
                if len(reasons) == 1:
                    self._sole_reasons[reasons.pop()] += 1
            if len(self._unexplained) < EXAMPLES and run.unexplained:
                judge = run.evaluator if run.feedback == "fail" else "its judge"
                add_example(self._unexplained, example_of(run, self._link, detail=f"failed by {judge}"))
            if self._with_feedback:
                self._add_feedback(run, clean=summary.outcome == "clean" or run.clean_but_for_verdict)

    def _add_feedback(self, run: CountedRun, clean: bool) -> None:
        failing, spot = run.feedback == "fail", self._clean
        if clean:
            spot.clean_runs += 1
            spot.with_feedback += run.feedback in ("pass", "fail")
            spot.failing += failing
            self._clean_share.add(run.weight * failing, run.weight)
            if failing and len(spot.examples) < EXAMPLES:
                add_example(spot.examples, example_of(run, self._link, detail=f"failed by {run.evaluator}"))
        if failing:
            for name, (status, fired, _) in CODES.by_bucket(run.codes).items():
                if status == "observed":
                    runs, if_fired, if_quiet = self._failing.get(name, (0, 0.0, 0.0))
                    self._failing[name] = (
                        runs + fired,
                        if_fired + run.weight * fired,
                        if_quiet + run.weight * (not fired),
                    )

    def details(self, totals: Totals) -> Details:
        tallies = self._as_other | self._as_primary
        self._clean.share = self._clean_share.ratio if self._clean.with_feedback else None
        part, hidden = totals.unexplained(), totals.count(totals.keys("failed", None, "hidden"))
        blind_spot = BlindSpot(part.whole, part.part, hidden, part.value or 0.0, self._unexplained)
        costs = [
            Cost(name, spent.runs, _spending(spent.tokens), _spending(spent.seconds))
            for name, spent in self._spent.items()
        ]
        costs.sort(key=lambda cost: (cost.bucket is None, *(-s.total if s else 0 for s in (cost.tokens, cost.seconds))))
        return Details(
            evidence={name: tally.summary() for name, tally in tallies.items()},
            examples={name: tally.examples for name, tally in tallies.items()},
            primary_weights={name: spent.weight for name, spent in self._spent.items() if name},
            costs=costs,
            sole_reasons=dict(self._sole_reasons.most_common()),
            feedback=dict(totals.by_name("judged")),
            clean=self._clean,
            blind_spot=blind_spot if blind_spot.failed else None,
            failing_feedback=self._failing,
            observed_weights={name: totals.weight([("measured", name, "observed", "")]) for name in totals.fired()},
        )


def _spending(sums: RatioSums) -> Spending | None:
    return Spending(sums.units, sums.top, sums.ratio) if sums.units else None
