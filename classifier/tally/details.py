"""What reports say beyond rates: examples, what the evidence names, costs, and how feedback falls on the runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from classifier.stats.ratios import RatioSums
from classifier.tally.codes import CodeTable
from classifier.tally.counted_run import CountedRun, Example, TraceLink, example_of

EXAMPLES = 3
_NAMES_SHOWN = 3


class EvidenceSummary(Struct):
    """The commonest names in some runs' evidence, each with its runs. Part of the JSON, as are the next three."""

    runs: int
    tools: dict[str, int]
    error_types: dict[str, int]
    details: dict[str, int]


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
    """Failing feedback on `clean` runs: what went wrong that no bucket sees."""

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
    blind_spot: BlindSpot
    failing_feedback: dict[str, tuple[int, float, float]]
    """By bucket: the runs that fired and got failing feedback, their weight, and that of quiet runs that got it."""
    observed_weights: dict[str, float]
    shift_examples: dict[str, list[Example]] = {}


class EvidenceTally:
    def __init__(self) -> None:
        self.runs = 0
        self.names = {"tool": Commonest(), "error_type": Commonest(), "detail": Commonest()}
        self.examples: list[Example] = []

    def add(self, run: CountedRun, bucket: str, link: TraceLink | None) -> None:
        self.runs += 1
        for part, names in self.names.items():
            for name in dict.fromkeys([getattr(each, part) for each in run.evidence.get(bucket, ())]):
                if name:
                    names.add(name)
        if len(self.examples) < EXAMPLES:
            add_example(self.examples, example_of(run, link, bucket))

    def summary(self) -> EvidenceSummary:
        return EvidenceSummary(self.runs, *(names.top(_NAMES_SHOWN) for names in self.names.values()))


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
    def __init__(self, code_table: CodeTable, link: TraceLink | None, with_feedback: bool) -> None:
        self._code_table, self._link, self._with_feedback = code_table, link, with_feedback
        self._as_primary: defaultdict[str, EvidenceTally] = defaultdict(EvidenceTally)
        self._as_other: defaultdict[str, EvidenceTally] = defaultdict(EvidenceTally)
        self._spent: defaultdict[str | None, _Spent] = defaultdict(_Spent)
        self._sole_reasons: Counter[str] = Counter()
        self._feedback: Counter[str] = Counter()
        self._blind_spot, self._clean = BlindSpot(0, 0, 0, None, []), RatioSums()
        self._failing: dict[str, tuple[int, float, float]] = {}
        self._code_weights: defaultdict[int, float] = defaultdict(float)

    def add(self, run: CountedRun, codes: Sequence[int]) -> None:
        summary = self._code_table.summaries[codes[0]]
        primary = summary.primary or None
        for bucket in run.evidence:
            if bucket == primary:
                self._as_primary[bucket].add(run, bucket, self._link)
            elif bucket not in self._as_primary:
                self._as_other[bucket].add(run, bucket, self._link)
        spent = self._spent[primary]
        spent.runs, spent.weight = spent.runs + 1, spent.weight + run.weight
        if run.input_tokens is not None and run.output_tokens is not None:
            spent.tokens.add((run.input_tokens + run.output_tokens) * run.weight, run.weight)
        if run.seconds is not None:
            spent.seconds.add(run.seconds * run.weight, run.weight)
        if summary.outcome == "inconclusive":
            reasons = set(filter(None, map(self._code_table.blocking_reasons.get, codes)))
            if len(reasons) == 1:
                self._sole_reasons.update(reasons)
        if self._with_feedback:
            self._add_feedback(run, codes, clean=summary.outcome == "clean" or run.clean_but_for_verdict)

    def _add_feedback(self, run: CountedRun, codes: Sequence[int], clean: bool) -> None:
        failing, spot = run.feedback == "fail", self._blind_spot
        for code in codes[1:]:
            self._code_weights[code] += run.weight
        if run.feedback:
            self._feedback[run.feedback] += 1
        if clean:
            spot.clean_runs += 1
            spot.with_feedback += run.feedback in ("pass", "fail")
            spot.failing += failing
            self._clean.add(run.weight * failing, run.weight)
            if failing and len(spot.examples) < EXAMPLES:
                add_example(spot.examples, example_of(run, self._link, detail=f"failed by {run.evaluator}"))
        if failing:
            for name, (status, fired, _) in self._code_table.by_bucket(codes).items():
                if status == "observed":
                    runs, if_fired, if_quiet = self._failing.get(name, (0, 0.0, 0.0))
                    self._failing[name] = (
                        runs + fired,
                        if_fired + run.weight * fired,
                        if_quiet + run.weight * (not fired),
                    )

    def details(self) -> Details:
        tallies = self._as_other | self._as_primary
        observed: defaultdict[str, float] = defaultdict(float)
        for code, weight in self._code_weights.items():
            name, result = self._code_table.results[code]
            observed[name] += weight * (result.status == "observed")
        self._blind_spot.share = self._clean.ratio if self._blind_spot.with_feedback else None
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
            feedback=dict(self._feedback),
            blind_spot=self._blind_spot,
            failing_feedback=self._failing,
            observed_weights=dict(observed),
        )


def _spending(sums: RatioSums) -> Spending | None:
    return Spending(sums.units, sums.top, sums.ratio) if sums.units else None


_KEPT = 1000


class Commonest:
    """Exact for up to twice `_KEPT` names. Beyond that the rarer half is forgotten from time to time."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.names = 0
        """How many different names were added, or more once some were forgotten."""

    def add(self, name: str) -> None:
        if name not in self.counts:
            self.names += 1
            if len(self.counts) == 2 * _KEPT:
                self.counts = Counter(dict(self.counts.most_common(_KEPT)))
        self.counts[name] += 1

    def top(self, limit: int) -> dict[str, int]:
        return dict(self.counts.most_common(limit))
