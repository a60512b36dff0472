"""What the page shows beyond the counters: each agent's counts over time, and its latest examples. Not thread-safe.

A timeline holds running totals, and a copy of them (a checkpoint) from the start of each second in which they moved.
The counts of any period are then the difference of two checkpoints. Old checkpoints are thinned out, so the past
minute is known to a few seconds and the past week to half a day, in bounded memory.
"""

from array import array
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from classifier.config.settings.metrics import MetricsSettings
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record
from classifier.monitoring.metrics.catalogue import OVERFLOW
from classifier.monitoring.metrics.examples import Example, Step
from classifier.monitoring.metrics.keys import (
    CappedNames,
    Key,
    LabelRoom,
    Tally,
    add_run,
    add_tools,
    feedback_keys,
    label_value,
)

WEEK = 7 * 86400
RESOLUTIONS = {15: 1, 60: 5, 300: 15, 900: 60, 3600: 300, 21600: 1800, 86400: 7200, WEEK: 43200}
"""Up to each age, the seconds between the checkpoints that are kept. Each is a multiple of the one before."""
MAX_CHECKPOINTS = 110
EXAMPLES_A_BUCKET = 3
MAX_EXAMPLES = 3000
MISSED = ""
"""In place of a bucket, for examples of failing feedback on clean runs."""
_MAX_TOOLS = 20


class Origin(NamedTuple):
    """A run's labels. The page has model and version whether or not the metrics do."""

    environment: str
    service_name: str
    agent: str
    version: str
    cohort: str
    model: str


def resolution(age: float) -> int:
    return next((seconds for limit, seconds in RESOLUTIONS.items() if age <= limit), RESOLUTIONS[WEEK])


def _packed(tally: Tally) -> "array[Any]":
    """Four bytes a count, unless sampling weights have made some fractional."""
    try:
        return array("I", list(tally.values()))
    except (TypeError, OverflowError):
        return array("d", list(tally.values()))


@dataclass(frozen=True, slots=True)
class Timeline:
    """A copy of one origin's history. `totals[i]` is the count of each key before `times[i]`; the last is of now."""

    origin: Origin
    columns: dict[Key, int]
    times: list[int]
    totals: list["array[float]"]
    thinned: bool
    """Whether any checkpoint has been dropped, so that old times are known only to their `resolution`."""
    last_run: float
    examples: dict[str, list[Example]]

    def before(self, time: float) -> "array[float]":
        """Shorter than `columns` when keys were first seen later."""
        return self.totals[bisect_left(self.times, time)]

    def between(self, start: float, end: float) -> dict[Key, float]:
        first, last = self.before(start), self.before(end)
        if first is last:
            return {}
        pairs = zip(self.columns, zip_longest(last, first, fillvalue=0.0), strict=False)
        return {key: after - before for key, (after, before) in pairs if after != before}


class _OriginHistory:
    def __init__(self, settings: MetricsSettings) -> None:
        self.tally: Tally = Counter()
        self.checkpoints: list[tuple[int, array[float]]] = []
        self.examples: dict[str, deque[Example]] = {}
        self.last_seen = self.last_run = 0.0
        self.thinned = False
        self.tools = CappedNames(min(settings.max_tools, _MAX_TOOLS))
        self.evaluators = CappedNames(settings.max_evaluators)

    def advance(self, now: float) -> None:
        self.last_seen = now
        if not self.checkpoints or int(now) > self.checkpoints[-1][0]:
            # Keys are only ever added, so a key's place is the same in every checkpoint.
            self.checkpoints.append((int(now), _packed(self.tally)))
            if len(self.checkpoints) > MAX_CHECKPOINTS:
                self._thin(now)

    def _thin(self, now: float) -> None:
        cells: dict[int, tuple[int, array[float]]] = {}
        for time, totals in self.checkpoints:
            if now - time <= WEEK:
                cells.setdefault(time - time % resolution(now - time), (time, totals))
        self.checkpoints = list(cells.values())
        self.thinned = True

    def example_count(self) -> int:
        return sum(map(len, self.examples.values()))


class History:
    def __init__(self, settings: MetricsSettings) -> None:
        self._settings = settings
        self._origins: dict[tuple[str, ...], _OriginHistory] = {}
        self._room = LabelRoom(settings.max_label_sets)
        self._examples = 0
        self._next_expiry = 0.0

    def add(self, record: Record, keys: Sequence[Key], fired: Sequence[str], steps: Sequence[Step], now: float) -> None:
        history = self._find(record["labels"], now)
        history.last_run = now
        add_run(history.tally, keys, record.get("sampling_weight", 1))
        add_tools(history.tally, record, history.tools)
        for bucket in fired:
            evidence = record["buckets"][bucket].get("evidence", ())
            example = Example(now, record["trace_id"], record["span_id"], evidence, steps, record["ending"])
            self._keep(history, bucket, example)

    def add_feedback(self, feedback: FeedbackRecord, now: float) -> None:
        if not feedback["labels"]:
            return
        history = self._find(feedback["labels"], now)
        keys = feedback_keys(feedback, history.evaluators)
        history.tally.update(keys)
        if feedback["verdict"] == "fail" and feedback["outcome"] == "clean":
            score = "" if feedback["score"] is None else f", with a score of {feedback['score']:g}"
            detail = f"{keys[0][1] or 'An unnamed evaluator'} failed it{score}"
            evidence: Any = {"span_id": feedback["span_id"], "tool": None, "error_type": None, "detail": detail}
            self._keep(history, MISSED, Example(now, feedback["trace_id"], feedback["span_id"], [evidence]))

    def copy(self, now: float) -> list[Timeline]:
        self._expire(now)
        return [
            Timeline(
                Origin(*origin),
                dict(zip(history.tally, range(len(history.tally)), strict=True)),
                [time for time, _ in history.checkpoints],
                [*(totals for _, totals in history.checkpoints), _packed(history.tally)],
                history.thinned,
                history.last_run,
                {bucket: list(examples) for bucket, examples in history.examples.items()},
            )
            for origin, history in self._origins.items()
        ]

    def _find(self, labels: Mapping[str, Any], now: float) -> _OriginHistory:
        raw = tuple([labels[name] or "" for name in Origin._fields])
        history = self._origins.get(raw) or self._admit(tuple(map(label_value, raw)), now)
        history.advance(now)
        return history

    def _admit(self, origin: tuple[str, ...], now: float) -> _OriginHistory:
        """Past the limit an agent's new versions are counted together. Past twice the limit, new agents are."""
        self._expire(now)
        limit = self._settings.max_label_sets
        if origin not in self._origins:
            origin = self._room.fit(origin)
        if origin not in self._origins and len(self._origins) >= limit:
            origin = (*origin[:3], OVERFLOW, OVERFLOW, OVERFLOW)
        if origin not in self._origins and len(self._origins) >= 2 * limit:
            origin = (OVERFLOW,) * len(origin)
        if origin not in self._origins:
            self._origins[origin] = _OriginHistory(self._settings)
            self._room.take(origin)
        return self._origins[origin]

    def _expire(self, now: float) -> None:
        if now >= self._next_expiry:
            self._origins = {key: each for key, each in self._origins.items() if now < each.last_seen + WEEK}
            self._room = LabelRoom(self._settings.max_label_sets, self._origins)
            self._next_expiry = min((each.last_seen for each in self._origins.values()), default=now) + WEEK
            self._examples = sum(each.example_count() for each in self._origins.values())

    def _keep(self, history: _OriginHistory, bucket: str, example: Example) -> None:
        kept = history.examples.setdefault(bucket, deque(maxlen=EXAMPLES_A_BUCKET))
        self._examples += len(kept) < EXAMPLES_A_BUCKET
        kept.append(example)
        if self._examples > MAX_EXAMPLES:
            self._make_room()

    def _make_room(self) -> None:
        """Drops a tenth of the examples, from the origins that have most, so that a quiet agent keeps its own."""
        for history in sorted(self._origins.values(), key=_OriginHistory.example_count, reverse=True):
            for _ in range((history.example_count() + 1) // 2):
                max(history.examples.values(), key=len).popleft()
                self._examples -= 1
            if self._examples <= MAX_EXAMPLES * 0.9:
                return
