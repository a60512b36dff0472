"""Counting stored runs into arms."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter

from classifier.analysis.arms.adjusting import adjust, units_of
from classifier.analysis.arms.conversations import merge_turns
from classifier.analysis.sources.settling import Settler
from classifier.analysis.sources.store import RunStore, stored
from classifier.tally.arm import Arm, Per, Task, Trials
from classifier.tally.behaviour import BehaviourTally
from classifier.tally.counted_run import TraceLink
from classifier.tally.details import DetailsTally
from classifier.tally.entries import Entry
from classifier.tally.selection import LabelValues, Selection
from classifier.tally.tally import Tally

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
        store.merge_conversations(partial(merge_turns, code_table=store.code_table))
    groups = sorted(store.groups.items(), key=lambda item: [(value is None, value) for value in item[0]])
    arms = {group: _arm(store, index, options, for_comparing) for group, index in groups}
    return Counted({group: arm for group, arm in arms.items() if arm.runs}, store.distinct_runs())


def _arm(store: RunStore, index: int, options: CountOptions, for_comparing: bool) -> Arm:
    tally, details = Tally(store.code_table), DetailsTally(store.code_table, options.link, store.feedback > 0)
    for run in store.runs(index):
        codes = array("I", run.codes)
        tally.add(codes, run.score)
        details.add(run, codes)
    arm = tally.arm()
    arm.per, arm.details = options.per, details.details()
    if store.sampled or store.has_conversations:
        adjust(arm, store.runs(index, "conversation, position"), store.code_table)
    if for_comparing:
        _add_trials(arm, store, index, options.fingerprinted)
        behaviour = BehaviourTally(options.link)
        for unit in units_of(store.runs(index, "conversation, position")):
            behaviour.add_unit(unit)
        arm.behaviour = behaviour.behaviour(store.times(index, _TIME_STEPS))
        arm.details.shift_examples = behaviour.examples()
    return arm


def _add_trials(arm: Arm, store: RunStore, index: int, fingerprinted: Sequence[str] | None) -> None:
    arm.marked = sorted(arm.buckets)
    arm.fingerprinted = None if fingerprinted in (None, arm.marked) else list(fingerprinted or ())
    marks = lru_cache(4096)(lambda codes: store.code_table.marks(array("I", codes), arm.marked))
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
                results = store.code_table.marks(array("I", run.codes), arm.fingerprinted)
            text = f"{results} {run.id}" + (f" {run.weight}" if run.weight != 1 else "")
            fingerprint += int.from_bytes(blake2b(text.encode(), digest_size=16).digest())
            if run.score is not None:
                scored, score_sum = scored + 1, score_sum + run.score
        if task is not None:
            trials = tuple(sorted(kinds.items()))
            arm.tasks[task] = Task(shared.setdefault(trials, trials), scored, score_sum)
    arm.fingerprint = f"{fingerprint % 2**128:032x}" if identified else None
