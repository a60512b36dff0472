"""Counts stored runs into arms, allowing for sampling weights and for the turns of one conversation being alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeVar

from msgspec import structs

from classifier.analysis.compare.measures import WITHOUT_PASS, Measure
from classifier.analysis.sources.store import RunStore, stored
from classifier.model.rates import Adjusted
from classifier.stats.ratios import RateSums, RatioSums
from classifier.tally.arm import Arm, BehaviourTally, BucketCounts, JudgeCounts, Per, Task, Trials
from classifier.tally.codes import CODES, JUDGE_DID_NOT_FAIL, Codes, RunSummary
from classifier.tally.details import DetailsTally
from classifier.tally.entries import CountedRun, Entry
from classifier.tally.selection import LabelValues, Selection
from classifier.tally.stored import MeasurementResult, StoredToolUse
from classifier.tally.tally import Tally, Totals

_TIME_STEPS = 20
_Unit = frozenset[tuple[tuple[Codes, float], int]]
"""The codes and the weight of a unit's runs, each with how many runs had them."""
_WITH_PASSES = " with passes"
_BATCH = 2000
"""Units that are alike are added once. This many different ones are held at a time."""
T = TypeVar("T")
# In each of these, the first that any turn has stands for the conversation.
_VERDICTS = ("failed", "not_reached", "unavailable", "passed", "not_expected")
_OUTCOMES = ("flagged", "inconclusive", "clean")
_STATUSES = ("unavailable", "observed", "not_applicable")
_FEEDBACK = ("fail", "pass", "unavailable", None)


class Counted(NamedTuple):
    arms: dict[LabelValues, Arm]
    runs: int
    """A run that is in several groups counts once."""


def count(entries: Iterable[Entry], selection: Selection, *, for_comparing: bool) -> Counted:
    """Counts the records, each id once, into one arm a group."""
    with stored(entries, selection) as store:
        return count_stored(store, for_comparing=for_comparing)


def count_stored(store: RunStore, per: Per = "run", *, for_comparing: bool, baseline: Arm | None = None) -> Counted:
    """One arm a group. `for_comparing` also keeps tasks' trials, the runs' behaviour and the arms' fingerprints.

    A fingerprint covers the `baseline`'s buckets, so that the same runs are known as such after the rubric gains some.
    """
    if per == "conversation":
        store.merge_conversations(merge_turns)
    arms = {}
    for group, index in sorted(store.groups.items(), key=lambda item: [(value is None, value) for value in item[0]]):
        arms[group] = arm = _arm(store, index, per)
        if for_comparing:
            _add_trials(arm, store.runs(index, "task"), baseline)
            behaviour = BehaviourTally(store.link)
            for unit in units(store, index):
                behaviour.add_unit(unit)
            arm.behaviour = behaviour.behaviour(store.times(index, _TIME_STEPS))
            arm.details.shift_examples = behaviour.examples()
    return Counted(arms, store.counted)


def _arm(store: RunStore, index: int, per: Per) -> Arm:
    counted = store.tally(index)
    totals = Totals(counted.tally.counts)
    arm = Arm(
        runs=totals.runs,
        incomplete=totals.count([("incomplete",)]),
        outcomes=dict(totals.by_name("outcome")),
        rubrics=dict(totals.by_name("rubric")),
        judge=_judge(totals, counted),
        buckets=_buckets(counted.tally, totals),
        per=per,
        weighted_runs=totals.weight(totals.keys("outcome")) if totals.sampled else None,
        details=counted.details(totals),
    )
    if totals.sampled or store.has_conversations:
        _adjust(arm, units(store, index))
    return arm


def _judge(totals: Totals, counted: DetailsTally) -> JudgeCounts:
    causes = totals.by_name("failed", True)
    judge = JudgeCounts(
        passed=totals.count(totals.keys("judge", "passed")),
        failed=totals.count(totals.keys("judge", "failed")),
        not_reached=totals.count(totals.keys("judge", "not_reached")),
        not_expected=totals.count(totals.keys("judge", "not_expected")),
        unavailable=dict(totals.by_name("judge", "unavailable")),
        scored=counted.scores.units,
        score_sum=counted.score_sum,
        unexplained=causes["none"] + causes["hidden"],
        unexplained_with_blind_spots=causes["hidden"],
    )
    if totals.sampled and judge.scored:
        judge.weighted_score = counted.scores.ratio
    if totals.sampled and judge.failed:
        unexplained = totals.weight([("failed", True, "none"), ("failed", True, "hidden")])
        judge.weighted_unexplained_share = unexplained / totals.weight(totals.keys("failed", True))
    return judge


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


def _add_trials(arm: Arm, by_task: Iterable[CountedRun], baseline: Arm | None) -> None:
    arm.marked = sorted(arm.buckets)
    arm.fingerprinted = baseline.marked if baseline and baseline.marked != arm.marked else None
    marks = lru_cache(4096)(lambda codes: CODES.marks(codes, arm.marked))
    shared: dict[Trials, Trials] = {}
    fingerprint, identified = 0, True
    for name, runs in groupby(by_task, attrgetter("task")):
        task, kinds = Task(()), Counter[str]()
        for run in runs:
            identified &= run.id is not None
            results = marks(run.codes) if arm.fingerprinted is None else CODES.marks(run.codes, arm.fingerprinted)
            text = f"{results} {run.id}" + (f" {run.weight}" if run.weight != 1 else "")
            fingerprint += int.from_bytes(blake2b(text.encode(), digest_size=16).digest())
            if name is not None:
                kinds[marks(run.codes)] += 1
            if run.score is not None:
                task.scored, task.score_sum = task.scored + 1, task.score_sum + run.score
        if name is not None:
            trials = tuple(sorted(kinds.items()))
            task.trials, arm.tasks[name] = shared.setdefault(trials, trials), task
    arm.fingerprint = f"{fingerprint % 2**128:032x}" if identified else None


def units(store: RunStore, index: int) -> Iterator[Iterable[CountedRun]]:
    """Each conversation's turns, and each other run alone."""
    for name, turns in groupby(store.runs(index, "conversation, position"), attrgetter("conversation")):
        if name is None:
            yield from ((run,) for run in turns)
        else:
            yield turns


def _adjust(arm: Arm, units: Iterable[Iterable[CountedRun]]) -> None:
    """Gives each measure its weighted rate and its effective runs, unless the runs are unsampled and stand alone."""
    explaining = {name for name, each in arm.buckets.items() if JUDGE_DID_NOT_FAIL in each.not_applicable}
    rates: defaultdict[Measure, RateSums] = defaultdict(RateSums)
    hidden: defaultdict[Measure, RatioSums] = defaultdict(RatioSums)
    number = 0
    for unit, times in _alike(units, arm):
        number += times
        observed: defaultdict[Measure, list[tuple[bool, float, int]]] = defaultdict(list)
        for (codes, weight), runs in sorted(unit):
            for name, status, failed in _results(codes, explaining):
                if status == "observed":
                    observed[name].append((failed, weight, runs))
                elif status == "unavailable":
                    hidden[name].add(weight, 1, runs * times)
        for name, results in observed.items():
            rates[name].add_unit(results, times)
    arm.conversations = number if number < arm.runs else None
    if arm.conversations or arm.weighted_runs:
        adjusted = {name: _adjusted(sums, hidden.get(name)) for name, sums in rates.items()}
        arm.judge.adjusted = adjusted.get(WITHOUT_PASS)
        for name, counts in arm.buckets.items():
            counts.adjusted, counts.adjusted_with_passes = adjusted.get(name), adjusted.get(name + _WITH_PASSES)


def _alike(units: Iterable[Iterable[CountedRun]], arm: Arm) -> Iterator[tuple[_Unit, int]]:
    """Each kind of unit, with how many there are of it. Notes in the arm whether each unit's turns share a task."""
    batch = Counter[_Unit]()
    for unit in units:
        kinds, tasks = Counter[tuple[Codes, float]](), set()
        for run in unit:
            kinds[run.codes, run.weight] += 1
            tasks.add(run.task)
        arm.turns_share_tasks &= kinds.total() == 1 or (len(tasks) == 1 and None not in tasks)
        batch[frozenset(kinds.items())] += 1
        if len(batch) == _BATCH:
            yield from batch.items()
            batch.clear()
    yield from batch.items()


def _results(codes: Codes, explaining: set[str]) -> Iterator[tuple[Measure, str, bool]]:
    """Each measure's status, and whether it failed. The `explaining` buckets apply only where the judge said no."""
    verdict = CODES.summaries[codes[0]].verdict
    yield WITHOUT_PASS, "observed" if verdict in ("passed", "failed", "not_reached") else verdict, verdict != "passed"
    for name, result in CODES.by_bucket(codes).items():
        yield name, result.status, result.fired
        if name in explaining:
            passed = verdict == "passed" and result.reason == JUDGE_DID_NOT_FAIL
            yield name + _WITH_PASSES, "observed" if passed else result.status, result.fired


def _adjusted(sums: RateSums, hidden: RatioSums | None) -> Adjusted:
    hidden_weight = hidden.ratio * sums.runs / sums.bottom if hidden else 1.0
    return Adjusted(min(1.0, sums.ratio), sums.effective_runs(), sums.units, hidden_weight)


def merge_turns(turns: Iterator[CountedRun]) -> CountedRun:
    """A conversation as one run, with its first turn's ids. A bucket fires if it did on any turn, and is quiet only
    if no turn hides it."""
    whole = next(turns)
    summary = whole.summary
    by_bucket = {CODES.results[code][0]: code for code in whole.codes[1:]}
    for turn in turns:
        for code in turn.codes[1:]:
            name, result = CODES.results[code]
            if name not in by_bucket or _rank(result) < _rank(CODES.results[by_bucket[name]][1]):
                by_bucket[name] = code
        later = turn.summary
        merged = _merge_summaries(summary, later, list(by_bucket))
        if merged.primary != summary.primary or (turn.feedback == "fail" and not merged.primary):
            # Examples then point to the turn where it went wrong.
            whole.id, whole.trace_id, whole.span_id, whole.source = turn.id, turn.trace_id, turn.span_id, turn.source
        whole.clean_but_for_verdict = all(
            run.clean_but_for_verdict or its.outcome == "clean" for run, its in ((whole, summary), (turn, later))
        )
        summary = merged
        _add_turn(whole, turn)
    whole.codes = (CODES[summary], *by_bucket.values())
    return whole


def _rank(result: MeasurementResult) -> int:
    return -1 if result.fired else _STATUSES.index(result.status)


def _first(order: tuple[T, ...], *values: T) -> T:
    return min(values, key=lambda value: order.index(value) if value in order else len(order))


def _merge_summaries(one: RunSummary, other: RunSummary, buckets: list[str]) -> RunSummary:
    judged = one if _first(_VERDICTS, one.verdict, other.verdict) == one.verdict else other
    return judged._replace(
        outcome=_first(_OUTCOMES, one.outcome, other.outcome),
        primary=_first(tuple(buckets), one.primary, other.primary),
        incomplete=one.incomplete or other.incomplete,
    )


def _add_turn(whole: CountedRun, turn: CountedRun) -> None:
    for name in ("input_tokens", "output_tokens", "seconds", "tool_calls"):
        amounts = getattr(whole, name), getattr(turn, name)
        setattr(whole, name, None if None in amounts else sum(amounts))
    whole.answered_without_call = _first((False, None, True), whole.answered_without_call, turn.answered_without_call)
    whole.refused = _first((True, None, False), whole.refused, turn.refused)
    if whole.tools is None or turn.tools is None:
        whole.tools = None
    else:
        for name, use in turn.tools.items():
            both = whole.tools.setdefault(name, StoredToolUse())
            both.calls = (both.calls or 0) + (use.calls or 0)
            both.error_types = (both.error_types or {}) | (use.error_types or {})
    whole.agents = whole.agents or turn.agents
    whole.evidence = turn.evidence | whole.evidence
    whole.task = whole.task or turn.task
    whole.time = min((time for time in (whole.time, turn.time) if time is not None), default=None)
    whole.score = min((score for score in (whole.score, turn.score) if score is not None), default=None)
    # A conversation is seen if any turn is, so it is at least as likely to be kept as its likeliest turn.
    whole.weight = min(whole.weight, turn.weight)
    if _first(_FEEDBACK, whole.feedback, turn.feedback) != whole.feedback:
        whole.feedback, whole.evaluator = turn.feedback, turn.evaluator
