"""Finding the open traces that may hold nothing but feedback.

Late feedback has no root, or names a span that will not come again, so its trace would wait `idle_seconds`. Each trace
that is still open when it has been quiet for its grace is therefore looked at.
"""

import heapq
from collections.abc import Iterator

from classifier.assemble import Partition
from classifier.assemble.open_trace import OpenTrace
from classifier.model.spans import Fragment

_SIGNS = (b"evaluation.", b"annotation.", b"EVALUATOR", b"evaluator")


def may_hold_feedback(fragment: Fragment) -> bool:
    return any(sign in fragment.payload for sign in _SIGNS)


class QuietTraces:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._watched: set[str] = set()
        self._deadlines: list[tuple[float, str]] = []
        self._only_feedback: dict[str, int] = {}
        """For each trace that was found to hold no run, how many fragments it had."""

    def watch(self, trace_id: str) -> None:
        if trace_id not in self._watched and (trace := self._partition.open.get(trace_id)):
            self._watched.add(trace_id)
            heapq.heappush(self._deadlines, (_grace_ends(trace), trace_id))

    def due(self) -> Iterator[tuple[OpenTrace, float]]:
        """The traces to look at, each with when its grace ended. One that is held as read is too long to be one."""
        while self._deadlines and self._deadlines[0][0] <= self._partition.clock.time:
            trace_id = heapq.heappop(self._deadlines)[1]
            self._watched.remove(trace_id)
            if not (trace := self._partition.open.get(trace_id)) or trace.reader:
                continue
            if (ends := _grace_ends(trace)) > self._partition.clock.time:
                self.watch(trace_id)
            elif any(map(may_hold_feedback, trace.fragments())):
                yield trace, ends

    def note_only_feedback(self, trace: OpenTrace) -> None:
        self._only_feedback[trace.trace_id] = len(trace.stored)

    def note_closed(self, trace_id: str) -> None:
        self._only_feedback.pop(trace_id, None)

    def is_running(self, trace_id: str) -> bool:
        trace = self._partition.open.get(trace_id)
        return trace is not None and self._only_feedback.get(trace_id) != len(trace.stored)


def _grace_ends(trace: OpenTrace) -> float:
    return trace.last_seen + (trace.waits.grace if trace.waits else 0)
