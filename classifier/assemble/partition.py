"""The open traces of one ordered stream of messages.

`add` puts each fragment in its trace and notes on a heap when that trace's wait ends. `due` closes the traces whose
time has come on the partition's clock. A closed trace leaves a `Marker`, by which its late spans are recognised.
A trace is opened only at its first sign of an agent. Until then its fragments are set aside, in `plain`.

Invariants:
- The offset that is safe to commit is that of the first message which is held, open or set aside.
- What a trace holds when it closes depends on its own messages' times. The clock, which may lag, only decides how
  soon that is noticed. So a backlog gives the same traces as live reading.
- After `resume`, messages before `handled` only refill what was held. Nothing expires until then.
"""

import heapq
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from math import inf
from operator import attrgetter

from classifier.assemble.open_trace import OpenTrace
from classifier.assemble.plain import AGENT_LIKE, MAY_BE_A_RUN, EndedSpans, PlainTrace, PlainTraces, Triage
from classifier.assemble.state import Closed, Marker, Markers, Opened
from classifier.assemble.waits import Clock, WaitsByService
from classifier.config.settings import AssemblySettings, LimitSettings
from classifier.decode.reading import TraceReader
from classifier.model.spans import Fragment

_FIRST_OFFSET = attrgetter("first_offset")
_ABANDONED_SHARE = 4
"""Of `idle_seconds`, as a divisor."""


class Partition:
    def __init__(
        self, number: int, settings: AssemblySettings, limits: LimitSettings, triage: Triage, ended: EndedSpans
    ) -> None:
        self.number = number
        self.open: OrderedDict[str, OpenTrace] = OrderedDict()
        self.plain = PlainTraces()
        self.dropped: Counter[tuple[str, str]] | None = None
        """If set, plain traces give no `Closed`. They are counted here, by its `reason` and `skipped`."""
        self.markers = Markers()
        self.clock = Clock()
        self.memory = 0
        """Of the open traces."""
        self.shed_memory = 0
        self.position = 0
        """The offset after the last message read."""
        self.handled = 0
        """Messages before this offset have had their effects, here or in a predecessor."""
        self.postponed: tuple[float, float] = (0, 0)
        """A wait that would end between these times ends at the second."""
        self.in_order = True
        """False where messages of an earlier time may still come. Then only its owner moves the clock."""
        self.lost_before = 0.0
        """Messages from before this time may be missing."""
        self._settings, self._limits, self._triage, self._ended = settings, limits, triage, ended
        self._waits, self._max_age = WaitsByService(settings), settings.max_age_seconds
        self._deadlines: list[tuple[float, str]] = []
        self._watched: list[tuple[float, str]] = []
        self._resumed: dict[str, int] = {}
        self._counted_until = 0.0
        """A predecessor has counted the plain traces whose wait had ended by this time."""
        self._unshed: OrderedDict[str, OpenTrace] = OrderedDict()
        self._shed: dict[str, int] = {}

    @property
    def safe_offset(self) -> int:
        """Where a successor must start reading."""
        plain = next(iter(self.plain.traces.values())).parts[0][0] if self.plain.traces else self.position
        return min(plain, min(map(_FIRST_OFFSET, self.open.values()), default=self.position))

    def resume(self, position: int, handled: int, opened: Iterable[Opened]) -> None:
        """Take over from a predecessor that had `opened` open when it had handled everything before `handled`."""
        self.position, self.handled = position, handled
        self._counted_until = self.clock.time if position < handled else 0
        for entry in sorted(opened, key=_FIRST_OFFSET):
            trace = OpenTrace(entry.trace_id, entry.first_offset, entry.opened_at, entry.earlier, True, entry.ended)
            self.open[entry.trace_id] = self._unshed[entry.trace_id] = trace
            self._resumed[entry.trace_id] = entry.first_offset

    def save(self) -> list[Opened]:
        """The traces that opened since the last call and are still open."""
        opened = []
        for trace in reversed(self.open.values()):
            if trace.saved:
                break
            trace.saved = True
            opened.append(Opened(trace.trace_id, trace.first_offset, trace.opened_at, trace.earlier, (*trace.ended,)))
        return opened[::-1]

    def add(
        self, offset: int, timestamp: float | None, now: float, fragments: list[Fragment], compress: bool
    ) -> Iterator[Closed]:
        # A time that is missing or in the future says nothing of how long the trace was quiet.
        stamp = timestamp if timestamp and 0 < timestamp <= now else None
        if (time := stamp or now) < self.clock.time:
            time = self.clock.time
        if offset < self.handled:
            for fragment in fragments:
                self._refill(offset, stamp, time, fragment, compress)
            self.reach(offset + 1)
            return
        passed = self.clock.time
        if stamp and self.in_order:
            self.clock.observe(stamp)
            passed = time
        for fragment in fragments:
            trace, seen = self.open.get(fragment.trace_id), time
            if trace and (closed := self._close_before(trace, fragment, passed)):
                yield closed
                trace = None
            elif trace and not stamp and now > trace.quiet_at:
                seen = self.clock.time  # This is a backlog, where the wall clock would age the trace.
            if trace is None:
                plain = self.plain.traces.get(fragment.trace_id)
                if plain and self._postpone(plain.deadline) <= passed:
                    yield from self._drop([plain])
                    plain = None
                if self._set_aside(plain, offset, time, fragment):
                    continue
                trace = self._open(fragment.trace_id, offset, time, plain, compress)
            self._hold(trace, offset, seen, fragment, compress)
        self.position = self.handled = offset + 1

    def reach(self, position: int) -> None:
        """Note that there is nothing more to read before `position`."""
        self.position = max(self.position, position)
        self.handled = max(self.handled, position)

    def rewind(self, position: int) -> Iterator[Closed]:
        """Give up all that is held and start afresh at `position`."""
        yield from self.drop_plain(self.plain.memory)
        while self.open:
            trace = next(iter(self.open.values()))
            trace.incomplete_reason = "input_lost"
            yield self.close(trace, "idle")
        self.position = self.handled = position

    def due(self) -> Iterator[Closed]:
        """Close the traces whose time is up. It is safe to stop part of the way through."""
        if self.position < self.handled:
            return
        yield from self._drop(self.plain.due(self._plain_time(self.clock.time)))
        if self._resumed:
            self._resumed = {}
            for gone in [trace for trace in self.open.values() if not trace.stored]:
                yield self.close(gone, "idle", self.clock.time)
        while closed := self._next_due(self.clock.time):
            yield closed

    def quiet(self) -> Iterator[OpenTrace]:
        """The traces that are still open when they have been quiet for their grace. Late feedback is among them."""
        while self._watched and self._watched[0][0] <= self.clock.time:
            trace = self.open.get(heapq.heappop(self._watched)[1])
            if trace and trace.is_watched and trace.grace_ends > self.clock.time:
                heapq.heappush(self._watched, (trace.grace_ends, trace.trace_id))
            elif trace and trace.is_watched:
                trace.is_watched = False
                yield trace

    def postpone(self, start: float, until: float) -> None:
        """A wait that would end between these times ends at `until` instead. Equal times lift that."""
        self.postponed, self._deadlines = (start, until), []
        for trace in self.open.values():
            trace.scheduled = inf
            self._schedule(trace)

    def has_due(self, time: float) -> bool:
        """Whether anything might close if the clock were at `time`."""
        is_due = bool(self._deadlines) and self._deadlines[0][0] <= time
        return self.position >= self.handled and (is_due or self.plain.has_due(self._plain_time(time)))

    def remember(self, marker: Marker, room: int) -> None:
        self.markers.add(marker, room, self.clock.time - self._settings.late_window_seconds)

    def drop_plain(self, size: int, reason: str | None = None) -> Iterator[Closed]:
        """Give up the oldest plain traces, until this many bytes are free."""
        return self._drop(self.plain.oldest(size), reason)

    def give_way(self, *, may_shed: bool) -> Closed | None:
        """Free one trace's memory: the oldest's if that looks abandoned, else one's whose grace is partly over.

        Failing both it is the oldest's. If its root, which has its labels, is still to come, it sheds and waits.
        """
        trace = next(trace for each in (self._unshed, self.open) for trace in each.values() if trace.stored)
        now = self.clock.time
        looks_abandoned = now - trace.last_seen > self._settings.idle_seconds / _ABANDONED_SHARE
        may_hurry = not looks_abandoned and self.position >= self.handled
        if may_hurry and (closed := self._next_due(now + self._waits.spare_grace)):
            closed.reason, closed.closed_at = "short_grace" if closed.reason == "grace" else closed.reason, now
            return closed
        if trace.has_root or not may_shed or trace.trace_id in self._shed:
            return self.close(trace, "memory")
        self.memory -= trace.memory
        trace.shed()
        self.memory += trace.memory
        self.shed_memory += trace.memory
        self._shed[self._unshed.pop(trace.trace_id).trace_id] = trace.memory
        return None

    def close(
        self, trace: OpenTrace, reason: str, time: float | None = None, read: list[Fragment] | None = None
    ) -> Closed:
        del self.open[trace.trace_id]
        self._unshed.pop(trace.trace_id, None)
        self.shed_memory -= self._shed.pop(trace.trace_id, 0)
        self.memory -= trace.memory
        reason = "whole_message" if self._settings.whole_traces and reason in ("grace", "idle") else reason
        return trace.closed(self.number, reason, trace.last_seen if time is None else time, read)

    def _next_due(self, time: float) -> Closed | None:
        while self._deadlines and self._deadlines[0][0] <= time:
            scheduled, trace_id = heapq.heappop(self._deadlines)
            trace = self.open.get(trace_id)
            if trace is not None and trace.scheduled == scheduled:
                trace.scheduled = inf
                if closed := self._expire(trace, time):
                    return closed
                self._schedule(trace)
        return None

    def _refill(self, offset: int, stamp: float | None, time: float, fragment: Fragment, compress: bool) -> None:
        """Take a message again that a predecessor has handled."""
        trace = self.open.get(fragment.trace_id)
        if offset >= self._resumed.get(fragment.trace_id, self.handled):
            if trace:
                self._hold(trace, offset, stamp if stamp and trace.opened_at <= stamp else time, fragment, compress)
        elif not trace and fragment.trace_id not in self.markers:
            plain = self.plain.traces.get(fragment.trace_id)
            if not self._set_aside(plain, offset, stamp or time, fragment) and plain:
                self.plain.remove(plain)

    def _set_aside(self, plain: PlainTrace | None, offset: int, time: float, fragment: Fragment) -> PlainTrace | None:
        """Keep the fragment in its plain trace, and give that. None when the trace has to be opened instead."""
        signs = self._triage.signs(fragment) | (plain.signs if plain else 0)
        if signs == MAY_BE_A_RUN or (fragment.trace_id in self.markers and self._earlier(fragment.trace_id, time)):
            return None
        plain = plain or PlainTrace(fragment.trace_id, time)
        plain.signs, plain.has_root = signs, plain.has_root or fragment.has_root
        waits = self._waits.of(fragment.service_name)
        quiet_at = time + (waits.grace_seconds if plain.has_root else waits.idle_seconds)
        too_old_at = plain.opened_at + self._max_age
        plain.deadline = quiet_at if quiet_at < too_old_at else too_old_at
        self.plain.add(plain, offset, time, fragment)
        return plain

    def _drop(self, traces: Iterable[PlainTrace], reason: str | None = None) -> Iterator[Closed]:
        counted_until = inf if self.position < self.handled else self._plain_time(self._counted_until)
        for plain in traces:
            self.plain.remove(plain)
            if plain.has_root:
                self._ended.add(plain.trace_id, plain.span_ids)
            if plain.deadline <= counted_until:
                continue  # A predecessor has counted it.
            why = reason or ("grace" if plain.has_root else "idle")
            skipped = "service_excluded" if plain.signs & AGENT_LIKE else "no_agent_span"
            if self.dropped is None:
                offsets = [offset for offset, _, _ in plain.parts]
                yield Closed(self.number, plain.trace_id, why, plain.deadline, offsets, plain.has_root, skipped)
            else:
                self.dropped[why, skipped] += 1

    def _earlier(self, trace_id: str, time: float) -> Marker | None:
        earlier = self.markers.get(trace_id)
        return earlier if earlier and time - earlier.closed_at <= self._settings.late_window_seconds else None

    def _open(self, trace_id: str, offset: int, time: float, plain: PlainTrace | None, compress: bool) -> OpenTrace:
        earlier = self._earlier(trace_id, time)
        first, opened_at = (plain.parts[0][0], plain.opened_at) if plain else (offset, time)
        trace = OpenTrace(trace_id, first, opened_at, earlier, False, self._ended.of(trace_id))
        self.open[trace_id] = self._unshed[trace_id] = trace
        if earlier and not earlier.whole and not earlier.run_ids:
            trace.incomplete_reason = "spans_missing"
        if plain:
            self.plain.remove(plain)
            for part in plain.parts:
                self._hold(trace, *part, compress)
        return trace

    def _hold(self, trace: OpenTrace, offset: int, time: float, part: Fragment, compress: bool) -> None:
        self.memory -= trace.memory
        if trace.grows_long(part, room := self._settings.max_trace_bytes):
            trace.read_with(TraceReader(self._limits.max_trace_memory_bytes, room))
        trace.judge_required = trace.judge_required or self._triage.needs_judge(part)
        trace.add(offset, part, self._waits.of(part.service_name), time, compress=compress)
        self.memory += trace.memory
        self._schedule(trace)
        if not trace.is_watched:
            trace.is_watched = True
            heapq.heappush(self._watched, (trace.grace_ends, trace.trace_id))

    def _close_before(self, trace: OpenTrace, fragment: Fragment, time: float) -> Closed | None:
        if not trace.stored:
            return None
        if trace.scheduled <= time and (closed := self._expire(trace, time)):
            return closed
        if fragment.kind == "transcript":
            is_full = trace.payload_bytes + len(fragment.payload) > self._settings.max_trace_bytes
        else:
            count = 1 if fragment.kind == "logs" else fragment.span_count
            is_full = trace.span_count + count > self._limits.max_spans_per_trace
        return self.close(trace, "max_size") if is_full else None

    def _expire(self, trace: OpenTrace, time: float) -> Closed | None:
        too_old_at = trace.opened_at + self._max_age
        if trace.in_grace and (ends := self._postpone(trace.quiet_at)) <= min(time, too_old_at):
            self.memory -= trace.memory
            outline, fresh = trace.update_outline()
            self.memory += trace.memory
            # A root is not the end while some span's parent is still running.
            if outline.awaits_spans:
                trace.awaits_parent = True
            elif trace.judge_required or not self._triage.scope_needs_judge(trace.fragments):
                return self.close(trace, "grace", ends, fresh)
            else:
                trace.judge_required = True
                return self._expire(trace, time)
        if (ends := self._postpone(trace.quiet_at)) <= min(time, too_old_at):
            return self.close(trace, "idle", ends)
        return self.close(trace, "max_age", too_old_at) if too_old_at <= time else None

    def _postpone(self, time: float) -> float:
        start, until = self.postponed
        return until if start <= time < until else time

    def _plain_time(self, time: float) -> float:
        """The time by which plain traces are due. It stands still in a postponement, so none is scheduled again."""
        start, until = self.postponed
        return start - 0.001 if start <= time < until else time

    def _schedule(self, trace: OpenTrace) -> None:
        deadline = min(self._postpone(trace.quiet_at), trace.opened_at + self._max_age)
        if deadline < trace.scheduled:
            trace.scheduled = deadline
            heapq.heappush(self._deadlines, (deadline, trace.trace_id))
            if len(self._deadlines) > 2 * len(self.open) + 1000:
                self._deadlines = sorted((each.scheduled, each.trace_id) for each in self.open.values())
