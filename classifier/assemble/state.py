"""What is left of a trace whose wait is over, and what a successor needs to know of a partition.

`Marker` and `Opened` are stored as arrays: add fields only at the end.
"""

from collections import OrderedDict
from collections.abc import Mapping, Sequence

import msgspec

from classifier.model.spans import Fragment


class Marker(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What is remembered of a closed trace, to recognise its late spans."""

    trace_id: str
    closed_at: float
    run_ids: tuple[str, ...]
    """The top span ids of the runs that were recorded."""
    ended_ms: int
    """The latest end of those runs, by their spans' own clock."""
    whole: bool
    """False when spans were known to be missing."""
    outside: tuple[str, ...] = ()
    """Spans above or beside those runs, such as the request that started them. Another run may hang from one."""


class Opened(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A trace that was open at a commit."""

    trace_id: str
    first_offset: int
    opened_at: float
    earlier: Marker | None
    ended: tuple[str, ...] = ()
    """Spans that came earlier under its id, with a root and no run."""


class Closed(msgspec.Struct):
    """A trace whose wait is over."""

    partition: int
    trace_id: str
    reason: str
    """What ended the wait: grace, short_grace, idle, whole_message, max_age, max_size, memory or shutdown."""
    closed_at: float
    offsets: list[int]
    has_root: bool
    skipped: str | None = None
    """Why it can hold no run. Such a trace comes without its fragments."""
    fragments: Sequence[Fragment] = ()
    incomplete_reason: str | None = None
    opened_at: float = 0
    earlier: Marker | None = None
    parents: Mapping[str, str | None] = {}
    stale_spans: int = 0
    saved: bool = False
    size: int = 0
    """About how many bytes its fragments take."""


class Markers(OrderedDict[str, Marker]):
    """By trace id, oldest first."""

    _used = 0

    def add(self, marker: Marker, room: int, expired: float) -> None:
        """Keep the newest that fit in `room`, and none that closed before `expired`."""
        if replaced := self.pop(marker.trace_id, None):
            self._used -= _cost(replaced)
        self[marker.trace_id] = marker
        self._used += _cost(marker)
        room = max(room, _cost(marker))
        while self and (self._used > room or next(iter(self.values())).closed_at < expired):
            self._used -= _cost(self.popitem(last=False)[1])


def _cost(marker: Marker) -> int:
    """A marker's memory, in plain markers: four span ids take about as much as one."""
    return 1 + (len(marker.run_ids) + len(marker.outside)) // 4
