"""One origin's tally over time, by when its runs ended. Runs may come in any order, and may be taken back.

A timeline holds running totals at the start of each slice of time, so the counts of any period are the difference of
two arrays. Slices are a second long until there are too many. Then older ones are longer, which bounds memory.

An agent's timelines keep their columns in one order, so that a view can add them up a whole array at a time.
"""

import math
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat, starmap, zip_longest
from operator import add, attrgetter, sub
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct, field

from classifier.tally.codes import Key
from classifier.tally.tally import OUTCOMES, UNSAMPLED, Amounts, Column, Tally, Totals, keys_of

WEEK = 7 * 86400
RESOLUTIONS = {15: 1, 60: 5, 300: 15, 900: 60, 3600: 300, 21600: 1800, 86400: 7200}
RESOLUTIONS |= {WEEK << doublings: 43200 << doublings for doublings in range(13)}
"""Up to each age, the length of a slice at a detail of 1. Each is a multiple of the one before."""
MAX_SLICES = 130
"""For each unit of detail."""
SHARED_COLUMNS = 1000
"""A timeline with more keeps the further ones to itself, or one origin's many names would widen all its agent's."""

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

    def starts(self, times: Iterable[int]) -> Iterator[int]:
        """The starts of the slices that hold these times."""
        end = -math.inf
        for time in sorted(times):
            if time >= end:
                yield (start := self.start(time))
                end = start + self.length(time)


class Change(Struct, gc=False):
    """What a run adds to the counts at the time that it ended, or takes from them."""

    time: float
    once: Sequence[Column]
    amounts: Amounts


class Columns(NamedTuple):
    """The order of a timeline's counts. Columns are only ever added, so each keeps its place."""

    order: list[Column]
    places: dict[Key, tuple[int, ...]]
    """The columns in which each key is counted."""

    def extended(self, order: list[Column]) -> "Columns":
        places = dict(self.places)
        for place, column in enumerate(order[len(self.order) :], len(self.order)):
            for key in keys_of(column):
                places[key] = (*places.get(key, ()), place)
        return Columns(order, places)


class Timeline(Struct, frozen=True):
    """It never changes, so a view can read it while runs are added. The next one shares its lists and arrays."""

    origin: Origin
    columns: Columns = Columns([], {})
    times: list[int] = []
    totals: list[Counts] = field(default_factory=lambda: [array("I")])
    """`totals[i]` counts the runs that ended before `times[i]`, and the last counts all."""
    largest: float = 0
    """The largest count, or infinity unless they all take four bytes."""
    thinned: bool = False
    """Whether any slices have been joined, so that old times are known only to the grid."""
    since: float = -math.inf
    """Earlier runs were dropped."""
    last_run: float = 0.0

    @property
    def width(self) -> int:
        return len(self.columns.order)

    @property
    def family(self) -> tuple[str, ...]:
        """Timelines of one family have their columns in one order, though some may lack the last few."""
        return self.origin[:3] if self.width <= SHARED_COLUMNS else self.origin

    def size(self) -> int:
        """In bytes, at most."""
        return len(self.totals) * sys.getsizeof(self.totals[-1])

    def rows(self, times: Iterable[float]) -> list[Counts]:
        """The totals before each time."""
        return list(map(self.totals.__getitem__, map(bisect_left, repeat(self.times), times)))

    def changed(self, changes: Sequence[Change], columns: Columns, grid: Grid, span: float) -> "Timeline":
        """With the changes put into the slices of their times. Thinning drops what is older than the `span`.

        `columns` are the widest of its family.
        """
        changes = [change for change in changes if change.time >= self.since]
        seconds = {int(change.time // 1) for change in changes}
        starts = set(self.times).union(grid.starts(seconds) if self.thinned else seconds)
        if too_many := len(starts) > MAX_SLICES * grid.detail:
            starts = set(grid.starts(starts))
        times = sorted(starts)
        by_slice = defaultdict(list)
        for change in changes:
            by_slice[bisect_right(times, change.time) - 1].append(change)
        running = [*self.rows(times), self.totals[-1]]
        added, is_whole = Tally(dict.fromkeys(columns.order, 0)), False
        for place in range(min(by_slice, default=len(times)), len(times)):
            # From the last of the old slices on, `added` takes their totals in, which spares a sum for each new one.
            if not is_whole and running[place + 1] is self.totals[-1]:
                whole = list(map(add, added.counts.values(), self.totals[-1]))
                dict.update(added.counts, zip(columns.order, whole, strict=False))  # a Counter's own is far slower
                is_whole = True
            if own := by_slice.get(place):
                added.counts.update(chain.from_iterable([change.once for change in own]))
                added.add_amounts(chain.from_iterable([change.amounts for change in own]))
            counts = added.counts.values()
            sums = counts if is_whole else starmap(add, zip_longest(running[place + 1], counts, fillvalue=0))
            running[place + 1] = _packed(list(sums))
        since = self.since
        if too_many and (dropped := bisect_left(times, times[-1] - span)):
            since, times, running = max(since, times[dropped]), times[dropped:], running[dropped:]
        if len(added.counts) > len(columns.order):
            columns = columns.extended(list(added.counts))
        largest = math.inf if "d" in [row.typecode for row in running] else max(running[-1], default=0)
        return Timeline(self.origin, columns, times, running, largest, self.thinned or too_many, since)


def totals(timelines: Iterable[Timeline], start: float, end: float) -> Totals:
    """Of the slices that start in this period."""
    return period_totals(timelines, [start, end])[0]


def period_totals(timelines: Iterable[Timeline], times: Sequence[float], only: Sequence[Key] = ()) -> list[Totals]:
    """The same from each of these times to the next. With `only`, other keys may be left out, which is quicker."""
    parts: dict[Column, list[Counts]] = defaultdict(list)
    keys = [each for key in only for each in (key, (UNSAMPLED, key))]
    active = (each for each in timelines if each.times[-1] >= times[0] and each.times[0] < times[-1])
    for (order, places), table in _tables(active, times):
        for place in set().union(*filter(None, map(places.get, keys))) if only else range(len(order)):
            parts[order[place]].append(table[place :: len(order)])
    running = list(zip(*map(_summed, parts.values()), strict=True)) or [()] * len(times)
    counted = (zip(parts, map(sub, last, first), strict=True) for first, last in pairwise(running))
    # Weights that were added and taken back leave a trace of rounding.
    return [Totals({column: count for column, count in each if abs(count) > 1e-6}) for each in counted]


class Series:
    """Some timelines' running totals at some times, one key at a time. Far quicker than `totals` of each period."""

    def __init__(self, timelines: Iterable[Timeline], times: Sequence[float]) -> None:
        self.times, self._tables = times, list(_tables(timelines, times))

    def __call__(self, *keys: Key) -> list[float]:
        """How many runs with any of these keys ended before each time."""
        parts = [
            table[place :: len(order)]
            for (order, places), table in self._tables
            for key in keys
            for place in places.get(key, ())
        ]
        return list(_summed(parts)) if parts else [0] * len(self.times)

    def runs(self) -> list[float]:
        return self(*(("outcome", outcome) for outcome in OUTCOMES))


def _tables(timelines: Iterable[Timeline], times: Sequence[float]) -> Iterator[tuple[Columns, Counts]]:
    """Tables whose sum is the totals before each time. The rows lie end to end, so a column is a slice with a step."""
    families = defaultdict(list)
    for timeline in timelines:
        families[timeline.family].append(timeline)
    for family in families.values():
        if sum(each.largest for each in family) < 2**32 and sys.byteorder == "little":
            # Read as one long number, a row is added in one step, since no count can carry into the next.
            widest = max(family, key=attrgetter("width"))
            numbers = [[int.from_bytes(row, "little") for row in each.rows(times)] for each in family]
            rows = [sum(row).to_bytes(4 * widest.width, "little") for row in zip(*numbers, strict=True)]
            yield widest.columns, array("I", b"".join(rows))
        else:
            for each in family:
                table, zeros = array("d"), array("d", [0]) * each.width
                for row in each.rows(times):
                    table += array("d", row) + zeros[len(row) :]
                yield each.columns, table


def _summed(parts: Sequence[Counts]) -> Iterable[float]:
    return map(sum, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]


def _packed(counts: list[float]) -> Counts:
    """Four bytes a count, unless sampling weights have made some fractional."""
    try:
        return array("I", counts)
    except (TypeError, OverflowError):
        return array("d", counts)
