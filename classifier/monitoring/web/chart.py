"""The bars of the page's charts. Positions are percentages of the plot."""

import math
from collections.abc import Mapping, Sequence

from msgspec import Struct

from classifier.model.bucket import Bucket
from classifier.model.record import SEVERITIES
from classifier.tally.codes import CODES, Key
from classifier.tally.history import Snapshot
from classifier.tally.tally import OUTCOMES, Totals
from classifier.tally.timeline import RESOLUTIONS, Series, Timeline, period_totals

FEW_RUNS = 20
"""A bar of fewer runs is drawn faint, and does not set the scale."""
_MAX_BARS = 30
_SCALES = (0.05, 0.1, 0.2, 0.3, 0.5, 1.0)


class Slot(Struct, frozen=True):
    start: float
    end: float
    totals: Totals


class Segment(Struct, frozen=True):
    colour: str
    """A CSS class: a severity or `inconclusive`, so that a colour always means the same."""
    label: str
    share: float


class Bar(Struct, frozen=True):
    start: float
    left: float
    width: float
    runs: int
    segments: list[Segment]


class Chart(Struct, frozen=True):
    bars: list[Bar]
    top: float
    """The share at the top of the plot."""
    start: float
    end: float


def time_slots(
    timelines: Sequence[Timeline], start: float, end: float, snapshot: Snapshot, bucket: Bucket | None
) -> list[Slot]:
    """Equal slots, more of them where there are runs enough. None is shorter than the slices that the history keeps.

    The last slot is still filling, and its few runs would show as a spike or a dip. So it is joined to the one before.
    """
    before, after = Series(timelines, [start, end]).runs()
    wanted = (end - start) / min(max((after - before) / FEW_RUNS, 12), _MAX_BARS)
    shortest = snapshot.grid.length(start) if any(timeline.thinned for timeline in timelines) else 1
    unit = max([shortest, *(length for length in RESOLUTIONS.values() if length <= wanted)])
    width = math.ceil(wanted / unit) * unit
    start -= start % width
    edges = [start + width * n for n in range(max(1, math.floor((end - 1 - start) / width)))]
    edges.append(max(end, edges[-1] + width))
    names = [bucket.id] if bucket else list(CODES.observed)
    only: list[Key] = [key for name in names for key in (("fired", name), ("measured", name, "observed", ""))]
    if not bucket:  # an outcome's columns name the primary bucket too
        only += [("outcome", outcome) for outcome in OUTCOMES]
    return list(map(Slot, edges, edges[1:], period_totals(timelines, edges, only)))


def mix_chart(slots: Sequence[Slot], buckets: Mapping[str, Bucket]) -> Chart:
    """Flagged runs under their primary bucket, gravest at the bottom, and then inconclusive runs."""

    def segments(totals: Totals) -> list[Segment]:
        primaries = {name: share for name, share in totals.primaries().items() if name in buckets}
        found = [
            Segment(severity, f"{name}: {share.part:,} of {share.whole:,}", share.value or 0)
            for severity in SEVERITIES
            for name, share in sorted(primaries.items())
            if buckets[name].severity == severity
        ]
        flagged, unsettled = totals.outcome("flagged"), totals.outcome("inconclusive")
        if others := flagged.part - sum(share.part for share in primaries.values()):
            rest = (flagged.value or 0) - sum(segment.share for segment in found)
            found.append(Segment("other", f"flagged, with no primary bucket: {others:,} of {flagged.whole:,}", rest))
        label = f"inconclusive: {unsettled.part:,} of {unsettled.whole:,}"
        return [*found, Segment("inconclusive", label, unsettled.value)] if unsettled.value else found

    return _chart(slots, [(slot.totals.runs, segments(slot.totals)) for slot in slots])


def rate_chart(slots: Sequence[Slot], bucket: Bucket) -> Chart:
    rates = [slot.totals.rate(bucket.id) for slot in slots]
    segments = [Segment(bucket.severity, f"{bucket.id}: {r.part:,} of {r.whole:,}", r.value or 0) for r in rates]
    return _chart(slots, [(rate.whole, [segment]) for rate, segment in zip(rates, segments, strict=True)])


def _chart(slots: Sequence[Slot], contents: Sequence[tuple[int, list[Segment]]]) -> Chart:
    start, end = slots[0].start, slots[-1].end
    scale = 100 / (end - start)
    bars = [
        Bar(slot.start, (slot.start - start) * scale, (slot.end - slot.start) * scale, runs, segments)
        for slot, (runs, segments) in zip(slots, contents, strict=True)
        if runs
    ]
    solid = [bar for bar in bars if bar.runs >= FEW_RUNS] or bars
    highest = max((sum(segment.share for segment in bar.segments) for bar in solid), default=0)
    return Chart(bars, next((top for top in _SCALES if highest <= top), 1.0), start, end)
