"""What reports say beyond rates: examples, what the evidence names, costs, and how feedback falls on the runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter

from msgspec import Struct

from classifier.stats.ratios import RatioSums
from classifier.tally.codes import CODES
from classifier.tally.entries import SUB_AGENT, CountedRun
from classifier.tally.names import Commonest
from classifier.tally.tally import Tally, Totals

TraceLink = Callable[[str, str], str | None]
"""From a trace id and a span id to the address of a trace viewer."""
EXAMPLES = 3
_NAMES_SHOWN = 3


class Example(Struct):
    """Part of the JSON, so fields are only ever added."""

    trace_id: str | None
    run_id: str | None
    task_id: str | None
    conversation_id: str | None
    source: str | None
    """The file, and the place in it, where that is needed to find the run."""
    link: str | None
    detail: str | None = None


def example_of(
    run: CountedRun, link: TraceLink | None, bucket: str | None = None, detail: str | None = None
) -> Example:
    """With a bucket, the link opens the span of its evidence."""
    first = next(iter(run.evidence.get(bucket or "", ())), None)
    span_id = (first.span_id if first else None) or run.span_id or ""
    address = link(run.trace_id, span_id) if link and run.trace_id else None
    return Example(
        run.trace_id, run.id, run.task, run.conversation, run.source, address, first.detail if first else detail
    )


class EvidenceSummary(Struct, omit_defaults=True):
    """The commonest names in some runs' evidence, each with its runs. Part of the JSON, as are the next six."""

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


class BucketFeedback(Struct):
    bucket: str
    runs: int
    """Those where it fired."""
    failing: int
    rate: float
    """The share of them that got failing feedback."""
    quiet_rate: float | None
    """The same share, of the runs where it was observed and did not fire."""
    ratio: float | None
    """Null when no quiet run got failing feedback."""


class FeedbackSummary(Struct):
    """Counts runs. One is `failing` if the latest verdict of any evaluator is a fail."""

    runs: int
    failing: int
    passing: int
    unavailable: int
    clean: CleanFeedback
    buckets: list[BucketFeedback]


class Details(Struct):
    evidence: dict[str, EvidenceSummary] = {}
    """Of the runs where a bucket is primary or, if it never is, of those where it fired. So are the examples."""
    examples: dict[str, list[Example]] = {}
    primary_weights: dict[str, float] = {}
    costs: list[Cost] = []
    sole_reasons: dict[str, int] = {}
    """Inconclusive runs whose unavailable buckets all give one reason."""
    feedback: FeedbackSummary | None = None
    blind_spot: BlindSpot | None = None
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
        add_example(self.examples, run, link, bucket)

    def summary(self) -> EvidenceSummary:
        names = [*(names for names, _ in self._fields), self._agents]
        return EvidenceSummary(self.runs, *(each.top(_NAMES_SHOWN) for each in names))


def add_example(
    examples: list[Example],
    run: CountedRun,
    link: TraceLink | None,
    bucket: str | None = None,
    detail: str | None = None,
) -> None:
    """Keeps the first few. Passes over a run that nothing identifies, and one of a trace that is already there."""
    name = len(examples) < EXAMPLES and (run.trace_id or run.id or run.task)
    if name and all(name != (old.trace_id or old.run_id or old.task_id) for old in examples):
        examples.append(example_of(run, link, bucket, detail))


class DetailsTally:
    """The tally of some runs, with what reports say of them beside it."""

    def __init__(self, link: TraceLink | None, with_feedback: bool) -> None:
        self._link, self._with_feedback = link, with_feedback
        self.tally, self.scores, self.score_sum = Tally(), RatioSums(), 0.0
        self._as_primary: defaultdict[str, EvidenceTally] = defaultdict(EvidenceTally)
        self._as_other: defaultdict[str, EvidenceTally] = defaultdict(EvidenceTally)
        self._tokens: defaultdict[str | None, RatioSums] = defaultdict(RatioSums)
        self._seconds: defaultdict[str | None, RatioSums] = defaultdict(RatioSums)
        self._sole_reasons: Counter[str] = Counter()
        self._unexplained: list[Example] = []
        self._failing, self._clean, self._failing_clean = Tally(), Tally(), list[Example]()

    def add(self, runs: Sequence[CountedRun]) -> None:
        self.tally.add(runs)
        for run in runs:
            summary, weight = CODES.summaries[run.codes[0]], run.weight
            for bucket in run.evidence:
                if bucket == summary.primary:
                    self._as_primary[bucket].add(run, bucket, self._link)
                elif bucket not in self._as_primary:
                    self._as_other[bucket].add(run, bucket, self._link)
            if run.input_tokens is not None and run.output_tokens is not None:
                self._tokens[summary.primary].add((run.input_tokens + run.output_tokens) * weight, weight)
            if run.seconds is not None:
                self._seconds[summary.primary].add(run.seconds * weight, weight)
            if run.score is not None:
                self.scores.add(run.score * weight, weight)
                self.score_sum += run.score
            if summary.outcome == "inconclusive":
                reasons = set(filter(None, map(CODES.blocking_reasons.get, run.codes)))
                if len(reasons) == 1:
                    self._sole_reasons[reasons.pop()] += 1
            if len(self._unexplained) < EXAMPLES and run.unexplained:
                judge = run.evaluator if run.feedback == "fail" else "its judge"
                add_example(self._unexplained, run, self._link, detail=f"failed by {judge}")
        if self._with_feedback:
            self._failing.add([run for run in runs if run.feedback == "fail"])
            self._clean.add(
                clean := [run for run in runs if run.summary.outcome == "clean" or run.clean_but_for_verdict]
            )
            for run in (run for run in clean if run.feedback == "fail"):
                add_example(self._failing_clean, run, self._link, detail=f"failed by {run.evaluator}")

    def details(self, totals: Totals) -> Details:
        tallies, primaries = self._as_other | self._as_primary, totals.by_name("primary")
        runs = [*primaries.items(), (None, totals.runs - primaries.total())]
        costs = [Cost(name, n, _spending(self._tokens[name]), _spending(self._seconds[name])) for name, n in runs if n]
        costs.sort(key=lambda cost: (cost.bucket is None, *(-s.total if s else 0 for s in (cost.tokens, cost.seconds))))
        (unexplained, failed, share), hidden = totals.unexplained(), totals.count(totals.keys("failed", None, "hidden"))
        return Details(
            evidence={name: tally.summary() for name, tally in tallies.items()},
            examples={name: tally.examples for name, tally in tallies.items()},
            primary_weights={name: float(totals.weight([("primary", name)])) for name in primaries},
            costs=costs,
            sole_reasons=dict(self._sole_reasons.most_common()),
            feedback=self._feedback(totals) if totals.keys("judged") else None,
            blind_spot=BlindSpot(failed, unexplained, hidden, share or 0.0, self._unexplained) if failed else None,
        )

    def _feedback(self, totals: Totals) -> FeedbackSummary:
        failing, clean = Totals(self._failing.counts), Totals(self._clean.counts)
        every, on_clean = totals.by_name("judged"), clean.by_name("judged")
        rated = on_clean["pass"] + on_clean["fail"]
        share = clean.weight([("judged", "fail")]) / clean.weight(clean.keys("outcome")) if rated else None
        spot = CleanFeedback(clean.runs, rated, on_clean["fail"], share, self._failing_clean)
        rows = [_bucket_feedback(name, totals, failing) for name in totals.fired() if every["fail"] or every["pass"]]
        rows.sort(key=lambda row: (-row.rate, row.bucket))
        return FeedbackSummary(every.total(), every["fail"], every["pass"], every["unavailable"], spot, rows)


def _bucket_feedback(name: str, every: Totals, failing: Totals) -> BucketFeedback:
    fired, observed = [("fired", name)], [("measured", name, "observed", "")]

    def quiet(runs: Totals) -> float:
        return runs.weight(observed) - runs.weight(fired) if runs.count(observed) > runs.count(fired) else 0.0

    rate = min(1.0, failing.weight(fired) / every.weight(fired))
    quiet_rate = min(1.0, quiet(failing) / quiet(every)) if quiet(every) else None
    ratio = rate / quiet_rate if quiet_rate else None
    return BucketFeedback(name, every.count(fired), failing.count(fired), rate, quiet_rate, ratio)


def _spending(sums: RatioSums) -> Spending | None:
    return Spending(sums.units, sums.top, sums.ratio) if sums.units else None
