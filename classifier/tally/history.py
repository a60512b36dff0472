"""The tally behind the page: each origin's counts over time, fed with records and feedback in any order.

It counts as `report` does. A record replaces an earlier one with its id, each evaluator's latest verdict stands, and a
late verdict settles its run. Each of these takes the run's old counts back and adds the new, at the time the run ended.
"""

import math
import threading
import time
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from operator import attrgetter, itemgetter
from typing import NamedTuple
from weakref import WeakValueDictionary

from msgspec import structs

from classifier.config.settings import MetricsSettings
from classifier.model.feedback import judged_run
from classifier.tally.entries import CountedRun, Entry, decode_entry
from classifier.tally.ledger import KeptRun, Ledger, Step, pack, unpack
from classifier.tally.names import LabelSet, LabelSets
from classifier.tally.stored import StoredFeedback, seconds_of
from classifier.tally.tally import Names, feedback_of, results_of, unsampled, work_of
from classifier.tally.timeline import WEEK, Change, Columns, Grid, Origin, Timeline
from classifier.tally.verdicts import Settler, response_trace, standing

EXAMPLES_A_BUCKET, _FEW_ORIGINS = 3, 100
"""Of each origin. With more origins than these, each keeps one example a bucket."""
LEDGER_BYTES = 215_000_000
"""Holds about a million runs."""
_MAX_TOOLS = 20
_MAX_WAITING_BYTES, _CHANGE_BYTES, _AMOUNT_BYTES = 32_000_000, 650, 130
_SLICE_BYTES, _MOST_DETAIL, _LEAST_DETAIL = 50_000_000, 16.0, 0.125
"""Slices are made longer whenever all origins' together take more than these bytes."""
_ENDED = itemgetter(0)


class Snapshot(NamedTuple):
    """A consistent copy of what the page shows."""

    taken_at: float
    timelines: list[Timeline]
    unmatched_feedback: int
    grid: Grid

    def edge(self, time: float) -> int:
        """The latest time, up to this one, from which the counts are exact."""
        return self.grid.start(time) if any(each.thinned for each in self.timelines) else math.floor(time)


class _OriginHistory:
    def __init__(self, number: int, origin: Origin, settings: MetricsSettings) -> None:
        self.number, self.timeline = number, Timeline(origin)
        self.names = Names(settings, _MAX_TOOLS)
        self.waiting: list[Change] = []
        """Each pass over the slices then serves many."""
        self.examples: dict[str, list[tuple[float, int, bytes]]] = defaultdict(list)
        """The end, the key and the packed form of the latest runs on which each bucket fired, oldest first."""
        self.last_run = 0.0

    def count(self, kept: KeptRun, take_back: bool = False) -> int:
        """Adds a run to those that wait. Returns about how many bytes that takes."""
        run, names = kept.run, self.names
        once = results_of(run) if kept.recorded else results_of(run)[len(run.codes) :]
        amounts = work_of(run, names)
        if run.weight != 1:
            amounts += unsampled(once, run.weight)
        for evaluation in kept.evaluations:
            amounts += feedback_of(evaluation, run.summary.outcome, run.evidence, names)
        if run.unexplained:
            amounts += [(("unexplained", name and names.evaluators(name)), 1) for name in kept.failed_by()]
        if take_back:
            amounts += [(column, 1) for column in once]
            once, amounts = (), [(column, -amount) for column, amount in amounts]
        self.waiting.append(Change(run.ended or 0.0, once, amounts))
        return _CHANGE_BYTES + _AMOUNT_BYTES * len(amounts)

    def offer(self, run: CountedRun, example: tuple[float, int, bytes], most: int) -> None:
        """Keeps it as an example of each bucket that fired, if it is among the latest."""
        for bucket in run.evidence:
            latest = self.examples[bucket]
            insort(latest, example, key=_ENDED)
            del latest[:-most]

    def flush(self, changes: int, widest: dict[LabelSet, Columns], grid: Grid, span: float) -> int:
        """Counts the first so many that wait, and updates the `widest` columns of each family of timelines. Returns by
        how many bytes the timeline grew."""
        old = self.timeline
        self.timeline = old.changed(self.waiting[:changes], widest[old.family], grid, span)
        widest[self.timeline.family] = self.timeline.columns
        del self.waiting[:changes]
        return self.timeline.size() - old.size()


class History:
    """Thread-safe. `span` is how far back it must reach, in seconds, or None for all.

    With `partial_view` it is not shown every record, so feedback on an unknown run counts under the labels it carries.
    """

    def __init__(
        self,
        settings: MetricsSettings,
        settler: Settler,
        *,
        span: float | None = WEEK,
        partial_view: bool = False,
        ledger_bytes: int = LEDGER_BYTES,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._settings, self._settlers, self._span, self._clock = settings, [settler], span or math.inf, clock
        self._partial_view, self._ledger, self._lock = partial_view, Ledger(ledger_bytes), threading.RLock()
        limit, self._numbers = settings.max_label_sets, count()
        self._origins = LabelSets(self._new_origin, limit, self._span, spare=limit)
        self._by_number: WeakValueDictionary[int | None, _OriginHistory] = WeakValueDictionary()
        self._waiting_bytes = self._unmatched = 0
        self._latest, self._detail = 0.0, _MOST_DETAIL

    def add(self, entries: Iterable[Entry], outlines: Mapping[str, Sequence[Step]] | None = None) -> list[CountedRun]:
        """Takes a batch, of up to some thousands. Returns its runs, but for incomplete repeats of complete ones."""
        entries = list(entries)
        runs = [entry for entry in entries if isinstance(entry, CountedRun)]
        evaluations = [entry for entry in entries if isinstance(entry, StoredFeedback)]
        with self._lock:
            now, steps = self._clock(), outlines or {}
            self._ledger.look_up([hash(run.id) for run in runs] + [hash(each.run_id) for each in evaluations])
            counted = [run for run in runs if self._add_run(run, steps.get(run.id or "", ()), now)]
            waiting = counted if self._unmatched else ()
            traces = {name for run in waiting for name in (run.trace_id, response_trace(run))}
            early = [evaluation for trace_id in traces if trace_id for evaluation in self._ledger.release(trace_id)]
            self._unmatched -= len(early)
            for evaluation in (*early, *evaluations):
                self._add_evaluation(evaluation, now)
            self._ledger.end_batch()
            if self._waiting_bytes > min(_MAX_WAITING_BYTES, self._ledger.max_bytes // 3):
                self.flush(share=0.5)
            return counted

    def use_settler(self, settler: Settler) -> None:
        """For the feedback that comes from now on."""
        with self._lock:
            self._settlers.append(settler)

    def flush(self, share: float = 1) -> Grid:
        """Brings the timelines up to date. A snapshot does so too, and is quicker if this was done before.

        While old runs are read, the latest would get short slices that are soon joined. A `share` leaves those waiting.
        """
        with self._lock:
            self._origins.expire(self._clock())
            origins = self._origins.sets.values()
            self._latest = max([self._latest, *(each.last_run for each in origins)])
            grid = Grid(self._latest, self._detail)
            timelines = sorted((each.timeline for each in origins), key=attrgetter("width"))
            widest, size = {each.family: each.columns for each in timelines}, sum(map(Timeline.size, timelines))
            for each in origins:
                if due := math.ceil(len(each.waiting) * share):
                    size += each.flush(due, widest, grid, self._span)
                while size > _SLICE_BYTES and self._detail > _LEAST_DETAIL:
                    self._detail /= 2
                    grid = Grid(self._latest, self._detail)
                    size += sum(other.flush(0, widest, grid, self._span) for other in origins)
            self._waiting_bytes = round(self._waiting_bytes * (1 - share))
            return grid

    def snapshot(self) -> Snapshot:
        with self._lock:
            grid = self.flush()
            held = self._origins.sets.values()
            timelines = [structs.replace(each.timeline, last_run=each.last_run) for each in held if each.timeline.times]
            return Snapshot(self._clock(), timelines, self._unmatched, grid)

    def examples(self, origins: Iterable[Origin], since: float, bucket: str, limit: int) -> list[KeptRun]:
        """The latest runs on which the bucket fired, newest first. They outlast the ledger."""
        with self._lock:
            lists = (self._by_number[number].examples.get(bucket, ()) for number in self._numbered(origins))
            latest = sorted(chain(*lists), key=_ENDED)[::-1][:limit]
            return [self._judged(unpack(kept)) for ended, _, kept in latest if ended >= since]

    def unexplained(
        self, origins: Iterable[Origin], since: float, evaluator: str | None = None, offset: int = 0, limit: int = 20
    ) -> list[KeptRun]:
        """A page of the failed runs with no cause, newest first. `Totals.by_name("unexplained")` counts them."""
        with self._lock:
            runs = self._ledger.unexplained(self._numbered(origins), since, evaluator, offset, limit)
            return list(map(self._judged, runs))

    def sample(
        self, origins: Iterable[Origin], since: float, bucket: str, of_fired: int, of_others: int
    ) -> Iterator[CountedRun]:
        """Runs for a breakdown: one in `of_fired` where the bucket fired and one in `of_others`, weighted to match."""
        with self._lock:
            numbers, places = self._numbered(origins), self._ledger.places()
        for place in places:
            with self._lock:  # for a short while at a time, so that no view waits
                sample = self._ledger.sample(numbers, since, bucket, (of_fired, of_others), place)
            for run in (self._judged(kept).run for kept in sample):
                yield structs.replace(run, weight=run.weight * (of_fired if bucket in run.evidence else of_others))

    def find(self, run_id: str) -> KeptRun | None:
        """A run that is in the ledger, or is still an example."""
        with self._lock:
            key = hash(run_id)
            lists = (own for origin in self._origins.sets.values() for own in origin.examples.values())
            examples = (unpack(kept) for own in lists for _, its_key, kept in own if its_key == key)
            kept = self._ledger.get(key) or next(examples, None)
            return kept and self._judged(kept)

    def _numbered(self, origins: Iterable[Origin]) -> list[int]:
        return [self._origins.sets[origin].number for origin in origins if origin in self._origins.sets]

    def _judged(self, kept: KeptRun) -> KeptRun:
        run = self._settlers[kept.settler].judged(kept.run, kept.evaluations)
        return kept if run is kept.run else structs.replace(kept, run=run)

    def _add_run(self, run: CountedRun, steps: Sequence[Step], now: float) -> bool:
        key = hash(run.id) if run.id else next(self._numbers)
        old = self._ledger.get(key) if run.id else None
        if old and old.recorded and not run.replaces(old.run):
            return False
        if run.ended is None or run.ended > now:
            run = structs.replace(run, ended=now)
        origin, ended = self._origin(run, now), run.ended or 0.0
        if ended > origin.last_run:
            origin.last_run = ended
        if old and old.origin is None:
            self._unmatched -= len(old.evaluations)
        self._replace(old, KeptRun(key, origin.number, run, old.evaluations if old else (), steps), origin)
        return True

    def _add_evaluation(self, evaluation: StoredFeedback, now: float) -> None:
        if evaluation.run_id:
            old = self._ledger.get(hash(evaluation.run_id))
        else:
            kept = self._ledger.of_trace(evaluation.trace_id)
            runs = dict(enumerate(each.run for each in kept))
            place = judged_run(evaluation.span_id, seconds_of(evaluation.evaluated_at), runs)
            if place is None:
                self._unmatched += 1
                self._ledger.hold(evaluation)
                return
            old = kept[place]
        known = old or self._stand_in(evaluation, now)
        new = structs.replace(known, evaluations=standing([*known.evaluations, evaluation]))
        if new.origin is None:
            self._unmatched += len(new.evaluations) - len(known.evaluations)
        self._replace(old, new, self._by_number.get(new.origin))

    def _stand_in(self, evaluation: StoredFeedback, now: float) -> KeptRun:
        """The run as its feedback describes it, until its record comes."""
        fired = {name: {"value": True} for name in evaluation.fired or ()}
        ids = {"id": evaluation.run_id, "trace_id": evaluation.trace_id, "span_id": evaluation.span_id}
        run = decode_entry(pack(ids | {"labels": evaluation.labels, "outcome": evaluation.outcome, "buckets": fired}))
        assert isinstance(run, CountedRun)
        run.ended = min(now, seconds_of(evaluation.evaluated_at) or now)
        counts = run.labels and (self._partial_view or self._ledger.has_forgotten)
        return KeptRun(hash(run.id), self._origin(run, now).number if counts else None, run, recorded=False)

    def _replace(self, old: KeptRun | None, new: KeptRun, origin: _OriginHistory | None) -> None:
        """`origin` counts the new one."""
        if old and (earlier := self._by_number.get(old.origin)):
            old = self._judged(old)
            self._waiting_bytes += earlier.count(old, take_back=True)
            for bucket in old.run.evidence:
                earlier.examples[bucket] = [each for each in earlier.examples[bucket] if each[1] != old.key]
        new.settler = len(self._settlers) - 1
        packed, judged = pack(new), self._judged(new) if new.evaluations else new
        self._ledger.put(packed, judged)
        if origin:
            self._waiting_bytes += origin.count(judged)
        if origin and new.recorded and judged.run.evidence:
            most = EXAMPLES_A_BUCKET if len(self._origins.sets) <= _FEW_ORIGINS else 1
            origin.offer(judged.run, (new.run.ended or 0.0, new.key, packed), most)

    def _origin(self, run: CountedRun, now: float) -> _OriginHistory:
        return self._origins.find(run.labels, Origin._fields, now)

    def _new_origin(self, labels: LabelSet) -> _OriginHistory:
        origin = _OriginHistory(next(self._numbers), Origin(*labels), self._settings)
        self._by_number[origin.number] = origin
        return origin
