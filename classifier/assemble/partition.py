"""The open traces of one ordered stream of messages.

`add` puts each fragment in its trace and notes on a heap when that trace's wait ends. `due` closes the traces whose
time has come on the partition's clock. A closed trace leaves a `Marker`, by which its late spans are recognised.

Invariants:
- `open` is in order of first offset, so its first trace gives the offset that is safe to commit.
- What a trace holds when it closes depends on its own messages' times. The clock, which may lag, only decides how
  soon that is noticed. So a backlog gives the same traces as live reading.
- After `resume`, messages before `handled` only refill the traces that were open. Nothing expires until then.
"""

import heapq
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from classifier.assemble.clock import Clock
from classifier.assemble.open_trace import OpenTrace
from classifier.assemble.state import Marker, Opened
from classifier.assemble.waits import WaitsByService
from classifier.config.settings.assembly import AssemblySettings
from classifier.model.spans import Fragment

_INCOMPLETE_REASONS = {"max_age": "trace_too_old", "max_size": "trace_too_large", "memory": "memory_limit"}


@dataclass(slots=True)
class Closed:
    partition: int
    trace_id: str
    reason: str
    """What ended the wait: grace, idle, whole_message, max_age, max_size, memory or shutdown."""
    incomplete_reason: str | None
    closed_at: float
    fragments: list[Fragment]
    offsets: list[int]
    has_root: bool
    earlier: Marker | None
    stale_spans: int
    saved: bool


class Partition:
    def __init__(self, number: int, settings: AssemblySettings, max_spans: int) -> None:
        self.number = number
        self.open: OrderedDict[str, OpenTrace] = OrderedDict()
        self.markers: OrderedDict[str, Marker] = OrderedDict()
        self.clock = Clock()
        self.memory = 0
        self.position = 0
        """The offset after the last message read."""
        self.handled = 0
        """Messages before this offset have had their effects, here or in a predecessor."""
        self.postponed: tuple[float, float] = (0, 0)
        """A wait that would end between these times ends at the second."""
        self._settings = settings
        self._max_spans = max_spans
        self._waits = WaitsByService(settings)
        self._deadlines: list[tuple[float, str]] = []
        self._resumed: dict[str, int] = {}
        self._remembered = 0

    @property
    def safe_offset(self) -> int:
        """Where a successor must start reading."""
        return next(iter(self.open.values())).first_offset if self.open else self.position

    def resume(self, position: int, handled: int, opened: Iterable[Opened]) -> None:
        """Take over from a predecessor that had `opened` open when it had handled everything before `handled`."""
        self.position, self.handled = position, handled
        for entry in sorted(opened, key=lambda entry: entry.first_offset):
            self.open[entry.trace_id] = OpenTrace(
                entry.trace_id, entry.first_offset, entry.opened_at, entry.earlier, True
            )
            self._resumed[entry.trace_id] = entry.first_offset

    def save(self) -> list[Opened]:
        """The traces that opened since the last call and are still open."""
        opened = []
        for trace in reversed(self.open.values()):
            if trace.saved:
                break
            trace.saved = True
            opened.append(Opened(trace.trace_id, trace.first_offset, trace.opened_at, trace.earlier))
        return opened[::-1]

    def add(
        self, offset: int, timestamp: float | None, now: float, fragments: list[Fragment], keyed: bool, compress: bool
    ) -> Iterator[Closed]:
        rereading = offset < self.handled
        # A time that is missing or in the future says nothing of how long the trace was quiet.
        plausible = timestamp is not None and 0 < timestamp <= now
        time = max(self.clock.time, timestamp if timestamp and plausible else now)
        if plausible and timestamp and not rereading:
            self.clock.observe(timestamp)
        for fragment in fragments:
            trace = self.open.get(fragment.trace_id)
            seen = time
            if rereading:
                if offset < self._resumed.get(fragment.trace_id, self.handled):
                    continue
                if trace and timestamp and trace.opened_at <= timestamp <= now:
                    seen = timestamp
            elif trace and (closed := self._close_before(trace, fragment, time if plausible else self.clock.time)):
                yield closed
                trace = None
            elif trace and not plausible and now > trace.quiet_at:
                seen = self.clock.time  # This is a backlog, where the wall clock would age the trace.
            trace = trace or self._open(fragment.trace_id, offset, time)
            self.memory -= trace.memory
            trace.add(offset, fragment, self._waits[fragment.service_name], seen, compress=compress)
            self.memory += trace.memory
            if self._settings.whole_traces:
                yield self.close(trace, "whole_message")
                continue
            if not keyed and fragment.kind != "transcript":
                trace.incomplete_reason = "input_not_keyed"
            self._schedule(trace)
        self.reach(offset + 1)

    def reach(self, position: int) -> None:
        """Note that there is nothing more to read before `position`."""
        self.position = max(self.position, position)
        self.handled = max(self.handled, position)

    def skip_lost(self, position: int) -> int:
        """Note that the unread messages before `position` are gone. Gives the least number of offsets that mattered."""
        lost = max(0, position - self.handled)
        for trace in self.open.values():
            if trace.first_offset < position:
                trace.incomplete_reason = "input_lost"
                lost += not trace.stored
        self.reach(position)
        return lost

    def rewind(self, position: int) -> Iterator[Closed]:
        """Give up the open traces and start afresh at `position`."""
        while self.open:
            trace = next(iter(self.open.values()))
            trace.incomplete_reason = "input_lost"
            yield self.close(trace, "idle")
        self.position = self.handled = position

    def due(self) -> Iterator[Closed]:
        """Close the traces whose time is up. It is safe to stop part of the way through."""
        if self.position < self.handled:
            return
        if self._resumed:
            self._resumed = {}
            for gone in [trace for trace in self.open.values() if not trace.stored]:
                yield self.close(gone, "idle", self.clock.time)
        while self._deadlines and self._deadlines[0][0] <= self.clock.time:
            scheduled, trace_id = heapq.heappop(self._deadlines)
            trace = self.open.get(trace_id)
            if trace is None or trace.scheduled != scheduled:
                continue
            trace.scheduled = float("inf")
            if closed := self._expire(trace, self.clock.time):
                yield closed
            else:
                self._schedule(trace)

    def postpone(self, start: float, until: float) -> None:
        """A wait that would end between these times ends at `until` instead. Equal times lift that."""
        self.postponed, self._deadlines = (start, until), []
        for trace in self.open.values():
            trace.scheduled = float("inf")
            self._schedule(trace)

    def has_due(self, time: float) -> bool:
        """Whether anything might close if the clock were at `time`."""
        return self.position >= self.handled and bool(self._deadlines) and self._deadlines[0][0] <= time

    def remember(self, marker: Marker, room: int) -> None:
        """Keep the newest markers that fit in `room`, none older than the late window."""
        markers = self.markers
        if replaced := markers.pop(marker.trace_id, None):
            self._remembered -= _marker_cost(replaced)
        markers[marker.trace_id] = marker
        self._remembered += _marker_cost(marker)
        expired = self.clock.time - self._settings.late_window_seconds
        room = max(room, _marker_cost(marker))
        while markers and (self._remembered > room or next(iter(markers.values())).closed_at < expired):
            self._remembered -= _marker_cost(markers.popitem(last=False)[1])

    def close(
        self, trace: OpenTrace, reason: str, time: float | None = None, parsed: list[Fragment] | None = None
    ) -> Closed:
        del self.open[trace.trace_id]
        self.memory -= trace.memory
        if trace.earlier and not parsed:
            parsed = trace.update_outline()[1]
        fragments = parsed if parsed and len(parsed) == len(trace.stored) else trace.fragments()
        return Closed(
            self.number,
            trace.trace_id,
            reason,
            trace.incomplete_reason or _INCOMPLETE_REASONS.get(reason),
            trace.last_seen if time is None else time,
            fragments,
            [each.offset for each in trace.stored],
            trace.has_root,
            trace.earlier,
            trace.outline.stale_spans if trace.outline else 0,
            trace.saved,
        )

    def _open(self, trace_id: str, offset: int, time: float) -> OpenTrace:
        earlier = self.markers.get(trace_id)
        if earlier and time - earlier.closed_at > self._settings.late_window_seconds:
            earlier = None
        trace = self.open[trace_id] = OpenTrace(trace_id, offset, time, earlier)
        if earlier and not earlier.whole and not earlier.run_ids:
            trace.incomplete_reason = "spans_missing"
        return trace

    def _close_before(self, trace: OpenTrace, fragment: Fragment, time: float) -> Closed | None:
        if not trace.stored:
            return None
        if closed := self._expire(trace, time):
            return closed
        if (
            trace.payload_bytes + len(fragment.payload) > self._settings.max_trace_bytes
            or trace.span_count + fragment.span_count > self._max_spans
        ):
            return self.close(trace, "max_size")
        return None

    def _expire(self, trace: OpenTrace, time: float) -> Closed | None:
        too_old_at = trace.opened_at + self._settings.max_age_seconds
        if trace.in_grace and self._wait_ends(trace) <= min(time, too_old_at):
            self.memory -= trace.memory
            outline, fresh = trace.update_outline()
            self.memory += trace.memory
            # A root is not the end while some span's parent is still running.
            if not outline.awaits_spans:
                return self.close(trace, "grace", self._wait_ends(trace), fresh)
            trace.awaits_parent = True
        if self._wait_ends(trace) <= min(time, too_old_at):
            return self.close(trace, "idle", self._wait_ends(trace))
        return self.close(trace, "max_age", too_old_at) if too_old_at <= time else None

    def _wait_ends(self, trace: OpenTrace) -> float:
        (start, until), quiet_at = self.postponed, trace.quiet_at
        return until if start <= quiet_at < until else quiet_at

    def _schedule(self, trace: OpenTrace) -> None:
        deadline = min(self._wait_ends(trace), trace.opened_at + self._settings.max_age_seconds)
        if deadline < trace.scheduled:
            trace.scheduled = deadline
            heapq.heappush(self._deadlines, (deadline, trace.trace_id))
            if len(self._deadlines) > 2 * len(self.open) + 1000:
                self._deadlines = sorted((each.scheduled, each.trace_id) for each in self.open.values())


def _marker_cost(marker: Marker) -> int:
    """A marker's memory, in plain markers: four run ids take about as much as one."""
    return 1 + len(marker.run_ids) // 4
