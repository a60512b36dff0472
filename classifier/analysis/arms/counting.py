"""Counting stored runs into arms."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter

from msgspec import structs

from classifier.analysis.arms.adjusting import adjust, units_of
from classifier.analysis.arms.conversations import merge_turns
from classifier.analysis.sources.store import RunStore, stored
from classifier.tally.arm import Arm, BucketCounts, JudgeCounts, Per, Task, Trials
from classifier.tally.behaviour import BehaviourTally
from classifier.tally.codes import CODES
from classifier.tally.counted_run import TraceLink
from classifier.tally.details import DetailsTally
from classifier.tally.entries import Entry
from classifier.tally.selection import LabelValues, Selection
from classifier.tally.tally import Tally, Totals
from classifier.tally.verdicts import Settler

_TIME_STEPS = 20


@dataclass(frozen=True, slots=True)
class CountOptions:
    per: Per = "run"
    settler: Settler = field(default_factory=Settler)
    link: TraceLink | None = None
    fingerprinted: Sequence[str] | None = None
    """The baseline's buckets, so that the same runs are still known as such after the rubric has gained some."""


@dataclass(slots=True)
class Counted:
    arms: dict[LabelValues, Arm]
    runs: int
    """A run that is in several groups counts once."""


def count(entries: Iterable[Entry], selection: Selection, *, for_comparing: bool) -> Counted:
    """Counts the records, each id once, into one arm a group."""
    options = CountOptions()
    with stored(entries, selection, options.settler) as store:
        return count_stored(store, options, for_comparing=for_comparing)


def count_stored(store: RunStore, options: CountOptions, *, for_comparing: bool) -> Counted:
    """`for_comparing` also keeps tasks' trials, the runs' behaviour and the arms' fingerprints."""
    if options.per == "conversation":
        store.merge_conversations(merge_turns)
    groups = sorted(store.groups.items(), key=lambda item: [(value is None, value) for value in item[0]])
    arms = {group: _arm(store, index, options, for_comparing) for group, index in groups}
    return Counted(arms, store.distinct_runs())


def _arm(store: RunStore, index: int, options: CountOptions, for_comparing: bool) -> Arm:
    tally, details = Tally(), DetailsTally(options.link, store.feedback > 0)
    scored, score_sum = 0, 0.0
    for run in store.runs(index):
        tally.add(run)
        details.add(run)
        if run.score is not None:
            scored, score_sum = scored + 1, score_sum + run.score
    totals = Totals(tally)
    found = details.details(totals)
    arm = Arm(
        runs=totals.runs,
        incomplete=totals.count([("incomplete",)]),
        outcomes=dict(totals.by_name("outcome")),
        rubrics=dict(totals.by_name("rubric")),
        judge=_judge(totals, scored, score_sum),
        buckets=_buckets(tally, totals),
        per=options.per,
        details=found,
    )
    if store.sampled or store.has_conversations:
        adjust(arm, store.runs(index, "conversation, position"))
    if for_comparing:
        _add_trials(arm, store, index, options.fingerprinted)
        behaviour = BehaviourTally(options.link)
        for unit in units_of(store.runs(index, "conversation, position")):
            behaviour.add_unit(unit)
        arm.behaviour = behaviour.behaviour(store.times(index, _TIME_STEPS))
        found.shift_examples = behaviour.examples()
    return arm


def _judge(totals: Totals, scored: int, score_sum: float) -> JudgeCounts:
    passed, failed, not_reached, not_expected = (
        totals.count([("judge", verdict, "")]) for verdict in ("passed", "failed", "not_reached", "not_expected")
    )
    unavailable, causes = dict(totals.by_name("judge", "unavailable")), totals.by_name("failed", True)
    unexplained = causes["none"] + causes["hidden"]
    return JudgeCounts(
        passed, failed, not_reached, not_expected, unavailable, scored, score_sum, unexplained, causes["hidden"]
    )


def _buckets(tally: Tally, totals: Totals) -> dict[str, BucketCounts]:
    primaries = totals.by_name("primary")
    buckets = {
        name: BucketCounts(**structs.asdict(counts), primary=primaries[name])
        for name, counts in totals.measurements.items()
    }
    for name, measured in filter(None, map(CODES.measurements.get, tally.counts)):
        buckets[name].shadow |= bool(measured.shadow)
        buckets[name].severity = measured.severity or buckets[name].severity
    return buckets


def _add_trials(arm: Arm, store: RunStore, index: int, fingerprinted: Sequence[str] | None) -> None:
    arm.marked = sorted(arm.buckets)
    arm.fingerprinted = None if fingerprinted in (None, arm.marked) else list(fingerprinted or ())
    marks = lru_cache(4096)(lambda codes: CODES.marks(codes, arm.marked))
    shared: dict[Trials, Trials] = {}
    fingerprint, identified = 0, True
    for task, runs in groupby(store.runs(index, "task"), attrgetter("task")):
        kinds: Counter[str] = Counter()
        scored, score_sum = 0, 0.0
        for run in runs:
            identified &= run.id is not None
            results = marks(run.codes)
            if task is not None:
                kinds[results] += 1
            if arm.fingerprinted is not None:
                results = CODES.marks(run.codes, arm.fingerprinted)
            text = f"{results} {run.id}" + (f" {run.weight}" if run.weight != 1 else "")
            fingerprint += int.from_bytes(blake2b(text.encode(), digest_size=16).digest())
            if run.score is not None:
                scored, score_sum = scored + 1, score_sum + run.score
        if task is not None:
            trials = tuple(sorted(kinds.items()))
            arm.tasks[task] = Task(shared.setdefault(trials, trials), scored, score_sum)
    arm.fingerprint = f"{fingerprint % 2**128:032x}" if identified else None
