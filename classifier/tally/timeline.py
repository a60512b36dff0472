"""One origin's tally over time, by when its runs ended. Runs may come in any order, and may be taken back.

A timeline holds running totals at the start of each slice of time, so the counts of any period are the difference of
two arrays. Slices are a second long until there are too many. Then older ones are longer, which bounds memory.
"""

import math
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, repeat, starmap, zip_longest
from operator import add, sub
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct, field

from classifier.tally.codes import Key
from classifier.tally.tally import OUTCOMES, UNSAMPLED, Column, Tally, Totals, keys_of

WEEK = 7 * 86400
RESOLUTIONS = {15: 1, 60: 5, 300: 15, 900: 60, 3600: 300, 21600: 1800, 86400: 7200}
RESOLUTIONS |= {WEEK << doublings: 43200 << doublings for doublings in range(13)}
"""Up to each age, the length of a slice at a detail of 1. Each is a multiple of the one before."""
MAX_SLICES = 130
"""For each unit of detail."""

Counts: TypeAlias = "array[Any]"
"""A count for each column. Shorter than the columns when some were first seen later."""


class Origin(NamedTuple):
    """A run's labels. The page has model and version whether or not the metrics do."""

    environment: str
    service_name: str
    agent: str
    version: str
    cohort: str
    model: str


class Grid:
    """Cuts time into slices that are longer the further they lie before `latest`. More `detail` makes them shorter."""

    def __init__(self, latest: float, detail: float) -> None:
        self.detail = detail
        self._lengths = list(RESOLUTIONS.values())[::-1]
        ages = list(RESOLUTIONS)[-2::-1]
        self._ends = [(latest - age * detail) // size * size for age, size in zip(ages, self._lengths, strict=False)]

    def length(self, time: float) -> int:
        return self._lengths[bisect_right(self._ends, time)]

    def start(self, time: float) -> int:
        """The start of the slice that holds this time."""
        length = self.length(time)
        return int(time // length * length)


class Timeline(Struct, frozen=True):
    """It never changes, so a view can read it while runs are added. The next one shares its lists and arrays."""

    origin: Origin
    columns: list[Column] = []
    times: list[int] = []
    totals: list[Counts] = field(default_factory=lambda: [array("I")])
    """`totals[i]` counts the runs that ended before `times[i]`, and the last counts all."""
    places: dict[Key, tuple[int, ...]] = {}
    """The columns in which each key is counted."""
    thinned: bool = False
    """Whether any slices have been joined, so that old times are known only to the grid."""
    since: float = -math.inf
    """Earlier runs were dropped."""
    last_run: float = 0.0

    def size(self) -> int:
        """In bytes, at most."""
        return len(self.totals) * sys.getsizeof(self.totals[-1])

    def table(self, times: Sequence[float]) -> Counts:
        """The totals before each time, end to end and equally long, so that a column is a slice with a step."""
        rows = [self.totals[bisect_left(self.times, time)] for time in times]
        kind = "d" if any(row.typecode == "d" for row in rows) else "I"
        table, zeros = array(kind), array(kind, [0]) * len(self.columns)
        for row in rows:
            table += row if row.typecode == kind else array(kind, row)
            table += zeros[len(row) :]
        return table

    def changed(
        self, changes: Sequence[tuple[float, Any]], count: Callable[[Tally, list[Any]], None], grid: Grid, span: float
    ) -> "Timeline":
        """Has `count` put the changes into the slices of their times. Thinning drops what is older than the `span`."""
        changes = [change for change in changes if change[0] >= self.since]
        starts = set(self.times).union([grid.start(time) if self.thinned else int(time // 1) for time, _ in changes])
        if too_many := len(starts) > MAX_SLICES * grid.detail:
            starts = set(map(grid.start, starts))
        times = sorted(starts)
        by_slice = defaultdict(list)
        for time, change in changes:
            by_slice[bisect_right(times, time) - 1].append(change)
        running = [*map(self.totals.__getitem__, map(bisect_left, repeat(self.times), times)), self.totals[-1]]
        added, is_whole = Tally(dict.fromkeys(self.columns, 0)), False
        for place in range(min(by_slice, default=len(times)), len(times)):
            # From the last of the old slices on, `added` takes their totals in, which spares a sum for each new one.
            if not is_whole and running[place + 1] is self.totals[-1]:
                whole = list(map(add, added.counts.values(), self.totals[-1]))
                dict.update(added.counts, zip(self.columns, whole, strict=False))  # a Counter's own is far slower
                is_whole = True
            if place in by_slice:
                count(added, by_slice[place])
            counts = added.counts.values()  # columns are only ever added, so each keeps its place
            sums = counts if is_whole else starmap(add, zip_longest(running[place + 1], counts, fillvalue=0))
            running[place + 1] = _packed(list(sums))
        since, columns, places = self.since, self.columns, self.places
        if too_many and (dropped := bisect_left(times, times[-1] - span)):
            since, times, running = times[dropped], times[dropped:], running[dropped:]
        if len(added.counts) > len(columns):
            columns, places = list(added.counts), dict(places)
        for place, column in enumerate(columns[len(self.columns) :], len(self.columns)):
            for key in keys_of(column):
                places[key] = (*places.get(key, ()), place)
        return Timeline(self.origin, columns, times, running, places, self.thinned or too_many, since)


def totals(timelines: Iterable[Timeline], start: float, end: float) -> Totals:
    """Of the slices that start in this period."""
    return period_totals(timelines, [start, end])[0]


def period_totals(timelines: Iterable[Timeline], times: Sequence[float], only: Sequence[Key] = ()) -> list[Totals]:
    """The same from each of these times to the next. With `only`, other keys may be left out, which is quicker."""
    parts: dict[Column, list[Counts]] = defaultdict(list)
    keys = [each for key in only for each in (key, (UNSAMPLED, key))]
    for timeline in timelines:
        if timeline.times[-1] >= times[0] and timeline.times[0] < times[-1]:
            table, columns, width = timeline.table(times), timeline.columns, len(timeline.columns)
            wanted = set().union(*filter(None, map(timeline.places.get, keys)))
            for place in wanted if only else range(width):
                parts[columns[place]].append(table[place::width])
    summed = (map(sum, zip(*each, strict=True)) if each[1:] else each[0] for each in parts.values())
    running = list(zip(*summed, strict=True)) or [()] * len(times)
    counted = (zip(parts, map(sub, last, first), strict=True) for first, last in pairwise(running))
    # Weights that were added and taken back leave a trace of rounding.
    return [Totals({column: count for column, count in each if abs(count) > 1e-6}) for each in counted]


class Series:
    """Some timelines' running totals at some times, one key at a time. Far quicker than `totals` of each period."""

    def __init__(self, timelines: Iterable[Timeline], times: Sequence[float]) -> None:
        self._tables = [(each.places, each.table(times), len(each.columns)) for each in timelines]
        self.times = times

    def __call__(self, *keys: Key) -> list[float]:
        """How many runs with any of these keys ended before each time."""
        columns = [
            table[place::width]
            for places, table, width in self._tables
            for key in keys
            for place in places.get(key, ())
        ]
        return list(map(sum, zip([0] * len(self.times), *columns, strict=True)))

    def runs(self) -> list[float]:
        return self(*(("outcome", outcome) for outcome in OUTCOMES))


def _packed(counts: list[float]) -> Counts:
    """Four bytes a count, unless sampling weights have made some fractional."""
    try:
        return array("I", counts)
    except (TypeError, OverflowError):
        return array("d", counts)
