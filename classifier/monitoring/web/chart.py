"""The mix over time, as stacked bars. Positions are percentages of the plot."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from classifier.monitoring.metrics import Snapshot
from classifier.monitoring.metrics.recent import MAX_SLOTS

COLOURS = 8
_FEWEST_SLOTS = 12


@dataclass(frozen=True, slots=True)
class Segment:
    name: str
    colour: str
    """A CSS class."""
    runs: int
    bottom: float
    height: float


@dataclass(frozen=True, slots=True)
class Bar:
    started_at: float
    left: float
    runs: int
    segments: list[Segment]


@dataclass(frozen=True, slots=True)
class MixChart:
    bars: list[Bar]
    bar_width: float
    legend: dict[str, str]
    """The colour of each name."""
    started_at: float
    ended_at: float


def mix_chart(snapshot: Snapshot, bucket_order: Sequence[str]) -> MixChart:
    """Each bar is the runs of one slot of time: flagged ones by primary bucket, then inconclusive, then clean."""
    primaries: Counter[str | None] = Counter()
    for slot in snapshot.slots.values():
        for (_, primary), runs in slot.items():
            primaries[primary] += runs
    del primaries[None]
    commonest = dict(primaries.most_common(COLOURS))
    colours = {bucket: f"c{n}" for n, bucket in enumerate(b for b in bucket_order if b in commonest)}
    legend = colours | {"other buckets": "other", "inconclusive runs": "inconclusive", "clean runs": "clean"}

    first, last = min(snapshot.slots), max(snapshot.slots)
    # An idle spell shows as a gap at the right, but never squeezes the bars out of sight.
    last = max(last, min(int(snapshot.taken_at // snapshot.slot_seconds), first + MAX_SLOTS), first + _FEWEST_SLOTS - 1)
    width = 100 / (last - first + 1)
    bars = []
    for number, slot in sorted(snapshot.slots.items()):
        by_name: Counter[str] = Counter()
        for (outcome, primary), runs in slot.items():
            unnamed = "other buckets" if outcome == "flagged" else f"{outcome} runs"
            by_name[primary if primary in colours else unnamed] += runs
        segments, bottom = [], 0.0
        for name, colour in legend.items():
            if by_name[name]:
                segments.append(Segment(name, colour, by_name[name], bottom, 100 * by_name[name] / slot.total()))
                bottom += segments[-1].height
        bars.append(Bar(number * snapshot.slot_seconds, (number - first) * width, slot.total(), segments))
    drawn = {segment.name for bar in bars for segment in bar.segments}
    legend = {name: colour for name, colour in legend.items() if name in drawn}
    return MixChart(bars, width, legend, first * snapshot.slot_seconds, (last + 1) * snapshot.slot_seconds)
