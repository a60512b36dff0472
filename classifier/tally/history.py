"""The tally behind the page: each origin's counts over time, fed with records and feedback in any order.

It counts as `report` does. A record replaces an earlier one with its id, each evaluator's latest verdict stands, and a
late verdict settles its run. Each of these takes the run's old counts back and adds the new, at the time the run ended.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from weakref import WeakValueDictionary

from msgspec import structs

from classifier.config.settings import MetricsSettings
from classifier.model.feedback import judged_run
from classifier.tally.counted_run import CountedRun
from classifier.tally.entries import Entry, decode_entry
from classifier.tally.ledger import KeptRun, Ledger, Step, pack, unpack
from classifier.tally.names import CappedNames, LabelSet, LabelSets
from classifier.tally.stored import StoredFeedback, seconds_of
from classifier.tally.tally import Names, Tally
from classifier.tally.timeline import WEEK, Grid, Origin, Slices, Timeline
from classifier.tally.verdicts import Settler, response_trace, standing

EXAMPLES_A_BUCKET = 3
MAX_EXAMPLES = 3000
LEDGER_BYTES = 280_000_000
"""Holds over a million runs."""
_MAX_TOOLS = 20
_MAX_WAITING_BYTES = 24_000_000
_MAX_DETAIL, _SHARED_DETAIL = 16, 400
"""Few origins get short slices, and many share the same memory."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A consistent copy of what the page shows."""

    taken_at: float
    timelines: list[Timeline]
    unmatched_feedback: int
    latest: float
    """When the last run ended."""
    has_forgotten: bool
    """Whether some runs are only in the counts, and can no longer be listed, replaced or settled."""
    grid: Grid

    def edge(self, time: float) -> int:
        """The latest time, up to this one, from which the counts are exact."""
        return self.grid.start(time) if any(each.thinned for each in self.timelines) else math.floor(time)


class _OriginHistory:
    def __init__(self, number: int, origin: Origin, settings: MetricsSettings) -> None:
        self.number, self.origin, self.slices = number, origin, Slices()
        limits = (min(settings.max_tools, _MAX_TOOLS), settings.max_sub_agents, settings.max_evaluators)
        self.names = Names(*map(CappedNames, limits))
        self.waiting: list[tuple[float, tuple[bytes, int]]] = []
        """Packed runs to add or take back. Each pass over the slices then serves many."""
        self.examples: dict[str, list[KeptRun]] = {}
        self.last_run = 0.0

    def count(self, tally: Tally, change: tuple[bytes, int]) -> None:
        kept, times = unpack(change[0]), change[1]
        run = kept.run
        tally.add([run], times, only_feedback=not kept.recorded)
        tally.add_work(run, self.names, times)
        for evaluation in kept.evaluations:
            tally.add_evaluation(evaluation, run.summary.outcome, run.evidence, self.names, times)
        if run.unexplained:
            for evaluator in kept.failed_by():
                tally.counts["unexplained", evaluator and self.names.evaluators(evaluator)] += times

    def example_count(self) -> int:
        return sum(map(len, self.examples.values()))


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
        self._settings, self._settlers, self._span, self._clock = settings, [settler], span, clock
        self._partial_view, self._ledger, self._lock = partial_view, Ledger(ledger_bytes), threading.RLock()
        limit, self._numbers = settings.max_label_sets, count()
        self._origins = LabelSets(self._new_origin, limit, span or math.inf, spare=limit)
        self._by_number: WeakValueDictionary[int | None, _OriginHistory] = WeakValueDictionary()
        self._examples = self._waiting_bytes = self._unmatched = 0
        self._latest, self._detail = 0.0, _MAX_DETAIL

    def add(self, entries: Iterable[Entry], outlines: Mapping[str, Sequence[Step]] | None = None) -> list[CountedRun]:
        """Takes a batch, of up to some thousands. Returns its runs, but for incomplete repeats of complete ones."""
        with self._lock:
            now, counted, evaluations = self._clock(), [], []
            for entry in entries:
                if isinstance(entry, StoredFeedback):
                    evaluations.append(entry)
                elif self._add_run(entry, outlines.get(entry.id or "", ()) if outlines else (), now):
                    counted.append(entry)
            traces = (
                {name for run in counted for name in (run.trace_id, response_trace(run))} if self._unmatched else ()
            )
            early = [evaluation for trace_id in traces if trace_id for evaluation in self._ledger.release(trace_id)]
            self._unmatched -= len(early)
            for evaluation in (*early, *evaluations):
                self._add_evaluation(evaluation, now)
            self._ledger.trim()
            if self._waiting_bytes > min(_MAX_WAITING_BYTES, self._ledger.max_bytes // 10):
                self.flush()
            return counted

    def use_settler(self, settler: Settler) -> None:
        """For the feedback that comes from now on."""
        with self._lock:
            self._settlers.append(settler)

    def flush(self) -> Grid:
        """Brings the timelines up to date. A snapshot does so too, and is quicker if this was done before."""
        with self._lock:
            self._origins.expire(self._clock())
            detail = max(1, min(self._detail, _SHARED_DETAIL // (len(self._origins.sets) or 1)))
            grid = Grid(self._latest, detail)
            for each in self._origins.sets.values():
                if each.waiting or detail < self._detail:
                    each.slices.apply(each.waiting, each.count, grid, self._span)
                    each.waiting = []
            self._detail, self._waiting_bytes = detail, 0
            return grid

    def snapshot(self) -> Snapshot:
        with self._lock:
            grid = self.flush()
            timelines = [
                Timeline(
                    each.origin,
                    *(each.slices.columns, each.slices.times, each.slices.totals, each.slices.thinned),
                    each.last_run,
                    dict(each.examples),
                )
                for each in self._origins.sets.values()
                if each.slices.times
            ]
            return Snapshot(self._clock(), timelines, self._unmatched, self._latest, self._ledger.has_forgotten, grid)

    def unexplained(
        self, origins: Iterable[Origin], since: float, evaluator: str | None = None, offset: int = 0, limit: int = 20
    ) -> list[KeptRun]:
        """A page of the failed runs with no cause, newest first. `Totals.by_name("unexplained")` counts them."""
        with self._lock:
            return list(
                map(self._judged, self._ledger.unexplained(self._numbered(origins), since, evaluator, offset, limit))
            )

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
            if kept := self._ledger.get(hash(run_id)):
                return self._judged(kept)
            lists = (own for origin in self._origins.sets.values() for own in origin.examples.values())
            return next((kept for own in lists for kept in own if kept.run.id == run_id), None)

    def _numbered(self, origins: Iterable[Origin]) -> list[int]:
        return [self._origins.sets[origin].number for origin in origins if origin in self._origins.sets]

    def _judged(self, kept: KeptRun) -> KeptRun:
        if not kept.evaluations:
            return kept
        return structs.replace(kept, run=self._settlers[kept.settler].judged(kept.run, kept.evaluations))

    def _add_run(self, run: CountedRun, steps: Sequence[Step], now: float) -> bool:
        key = hash(run.id) if run.id else next(self._numbers)
        old = self._ledger.get(key)
        if old and old.recorded and not run.replaces(old.run):
            return False
        if run.ended is None or run.ended > now:
            run = structs.replace(run, ended=now)
        origin, ended = self._origin(run, now), run.ended or 0.0
        origin.last_run, self._latest = max(origin.last_run, ended), max(self._latest, ended)
        if old and old.origin is None:
            self._unmatched -= len(old.evaluations)
        self._replace(old, KeptRun(key, origin.number, run, old.evaluations if old else (), steps))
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
        self._replace(old, new)

    def _stand_in(self, evaluation: StoredFeedback, now: float) -> KeptRun:
        """The run as its feedback describes it, until its record comes."""
        fired = {name: {"value": True} for name in evaluation.fired or ()}
        ids = {"id": evaluation.run_id, "trace_id": evaluation.trace_id, "span_id": evaluation.span_id}
        run = decode_entry(pack(ids | {"labels": evaluation.labels, "outcome": evaluation.outcome, "buckets": fired}))
        assert isinstance(run, CountedRun)
        run.ended = min(now, seconds_of(evaluation.evaluated_at) or now)
        counts = run.labels and (self._partial_view or self._ledger.has_forgotten)
        return KeptRun(hash(run.id), self._origin(run, now).number if counts else None, run, recorded=False)

    def _replace(self, old: KeptRun | None, new: KeptRun) -> None:
        if old:
            self._count(self._judged(old), -1)
        new.settler = len(self._settlers) - 1
        packed, judged = pack(new), self._judged(new)
        self._ledger.put(packed, judged)
        self._count(judged, 1, packed if judged is new else None)

    def _count(self, judged: KeptRun, times: int, packed: bytes | None = None) -> None:
        if not (origin := self._by_number.get(judged.origin)):
            return
        run, packed = judged.run, packed or pack(judged)
        origin.waiting.append((run.ended or 0.0, (packed, times)))
        self._waiting_bytes += len(packed)
        for bucket in run.evidence if judged.recorded else ():
            before = origin.examples.get(bucket, [])
            if times > 0:
                after = sorted([*before, judged], key=lambda each: each.run.ended or 0)[-EXAMPLES_A_BUCKET:]
            else:
                after = [each for each in before if each.key != judged.key]
            origin.examples[bucket] = after
            self._examples += len(after) - len(before)
        if self._examples > MAX_EXAMPLES:
            self._make_room()

    def _make_room(self) -> None:
        """Drops a tenth of the examples, from the origins that have most, so that a quiet agent keeps its own."""
        origins = sorted(self._origins.sets.values(), key=_OriginHistory.example_count, reverse=True)
        self._examples = sum(map(_OriginHistory.example_count, origins))  # some origins may have expired
        for origin in origins:
            if self._examples <= MAX_EXAMPLES * 0.9:
                return
            for _ in range((origin.example_count() + 1) // 2):
                bucket = max(origin.examples, key=lambda name: len(origin.examples[name]))
                origin.examples[bucket] = origin.examples[bucket][1:]
                self._examples -= 1

    def _origin(self, run: CountedRun, now: float) -> _OriginHistory:
        return self._origins.find(run.labels, Origin._fields, now)

    def _new_origin(self, labels: LabelSet) -> _OriginHistory:
        origin = _OriginHistory(next(self._numbers), Origin(*labels), self._settings)
        self._by_number[origin.number] = origin
        return origin
