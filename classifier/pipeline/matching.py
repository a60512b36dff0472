"""Matching feedback to the run that it judges, once for each id. No I/O and no clock.

A partition remembers its own runs. Feedback that finds its run there is settled at once. Any other waits, and is passed
from partition to partition until one has the run:

1. It goes *home*, to the partition where the Collector puts the judged trace, and waits there for the run.
2. It visits the partitions that nobody has searched yet, since partitions get added and producers hash in other ways.
3. It returns home, and is settled as unmatched.

So every copy of one evaluation ends on the same partition, which remembers its id and drops the others.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from classifier.config.settings.assembly import AssemblySettings
from classifier.model.feedback import FeedbackRecord
from classifier.model.record import Record
from classifier.pipeline.run_memory import BLOCK_LINES, RememberedRun, RunMemory

MAX_MEMORY_BYTES = 112 * 1024 * 1024
MAX_WAITING = 20_000
_MAX_INNER_SPANS = 200
_LOOK_AGAIN_SECONDS = 5
_BLOCKS_IN_WINDOW = 24
_LEAST_BLOCKS = 64


class Waiting(msgspec.Struct, frozen=True, kw_only=True):
    """Feedback whose run has not been found yet. It is stored, so fields are only added."""

    feedback: FeedbackRecord
    since: float
    home: int
    searched: tuple[int, ...] = ()


class Sources(NamedTuple):
    """What the matcher asks about a partition's input."""

    time: Callable[[int], float]
    """Up to when it has been read."""
    is_running: Callable[[int, str], bool]
    """Whether this trace is open there, and may give a record."""


class PartitionFeedback:
    def __init__(self, block_lines: int) -> None:
        self.memory = RunMemory(block_lines)
        self.waiting: dict[str, Waiting] = {}
        self.leaving: dict[str, int] = {}
        """For some of `waiting`, the partition to pass it to. Whoever does that removes it."""
        self._by_trace: dict[str, dict[str, None]] = {}
        self._deadlines: list[tuple[float, str]] = []

    def add(self, key: str, waiting: Waiting, look_at: float = 0) -> None:
        self.waiting[key] = waiting
        self._by_trace.setdefault(waiting.feedback["trace_id"], {})[key] = None
        heapq.heappush(self._deadlines, (look_at, key))

    def remove(self, key: str) -> Waiting:
        waiting = self.waiting.pop(key)
        self.leaving.pop(key, None)
        del (keys := self._by_trace[trace_id := waiting.feedback["trace_id"]])[key]
        if not keys:
            del self._by_trace[trace_id]
        return waiting

    def stays(self, key: str) -> bool:
        return key in self.waiting and key not in self.leaving

    def waiting_for(self, trace_id: str) -> list[str]:
        return list(filter(self.stays, self._by_trace.get(trace_id, ())))

    def due(self, time: float) -> Iterator[str]:
        while self._deadlines and self._deadlines[0][0] <= time:
            if self.stays(key := heapq.heappop(self._deadlines)[1]):
                yield key


class Matcher:
    """Until `spread` is called, there is nobody to pass feedback to, and all partitions share one memory."""

    def __init__(self, settings: AssemblySettings) -> None:
        self.partitions: dict[int, PartitionFeedback] = {}
        self._settings = settings
        self._count = 1
        self._home: Callable[[str], int] | None = None

    def spread(self, count: int, home: Callable[[str], int]) -> None:
        """Say how many partitions there are, of all workers, and on which a trace id is expected."""
        self._count, self._home = count, home

    def partition(self, number: int) -> PartitionFeedback:
        number = number if self._home else 0
        if number not in self.partitions:
            lines = min(BLOCK_LINES, 1 + self._settings.max_remembered_runs // _LEAST_BLOCKS)
            self.partitions[number] = PartitionFeedback(lines)
        return self.partitions[number]

    def remember(self, number: int, records: Sequence[Record], parents: Mapping[str, str | None], time: float) -> None:
        """Keep one trace's new runs. `parents` is by span id, and may be empty where the trace has one run."""
        memory = self.partition(number).memory
        serial, inner = memory.serial, _inner_spans(records, parents)
        for record in records:
            top = record["span_id"]
            run = RememberedRun(top, record["labels"], record["outcome"], record["fired"], (*inner.get(top, ()),))
            memory.add_run(record["trace_id"], run, time)
        if memory.serial != serial:
            self.make_room()

    def offer(
        self, number: int, feedback: Iterable[FeedbackRecord], time: float, sources: Sources
    ) -> list[FeedbackRecord]:
        """Take feedback from the input. Gives what is settled at once, without what was seen before."""
        here, settled = self.partition(number), []
        for one in feedback:
            key = f"waiting-{one['id']}"
            if one["run_id"] and here.stays(key):
                here.remove(key)
            elif key in here.memory or _settled(one) in here.memory:
                continue
            if one["run_id"] or (found := self._match(number, one, sources)):
                settled += self._settle(here, one if one["run_id"] else found or one, time)
            elif self._is_full:
                settled += self._settle(here, one, time)
            else:
                here.memory.add_id(key, time)
                here.add(key, Waiting(feedback=one, since=time, home=self._home(one["trace_id"]) if self._home else 0))
        return settled

    def wake(self, number: int, trace_id: str, time: float, sources: Sources) -> list[FeedbackRecord]:
        """Settle what waited for this trace, which has just given a record."""
        here, settled = self.partition(number), []
        for key in here.waiting_for(trace_id):
            if found := self._match(number, here.waiting[key].feedback, sources):
                here.remove(key)
                settled += self._settle(here, found, time)
        return settled

    def due(self, number: int, sources: Sources) -> Iterator[tuple[FeedbackRecord, float]]:
        """Move waiting feedback on. Gives what is settled, with when it came. It is safe to stop part of the way."""
        here, time = self.partition(number), sources.time(number)
        self._expire(here.memory, time)
        for key in here.due(time):
            waiting = here.remove(key)
            if _settled(waiting.feedback) not in here.memory and (found := self._move(number, key, waiting, sources)):
                yield from ((one, waiting.since) for one in self._settle(here, found, time))

    def finish(self) -> Iterator[tuple[FeedbackRecord, float]]:
        """Settle all that waits as unmatched, at the end of the input."""
        for here in self.partitions.values():
            for waiting in map(here.remove, list(here.waiting)):
                yield from ((one, waiting.since) for one in self._settle(here, waiting.feedback, waiting.since))

    def make_room(self) -> None:
        """Forget the oldest blocks of any partition, while the memories together are over a limit."""
        memories = [each.memory for each in self.partitions.values()]
        # A block more than is asked for, so that forgetting one does not go below that.
        most = self._settings.max_remembered_runs
        most += min(BLOCK_LINES, most // _LEAST_BLOCKS)
        while sum(each.runs for each in memories) > most or sum(each.size for each in memories) > MAX_MEMORY_BYTES:
            oldest = [(block.time, index) for index, each in enumerate(memories) if (block := each.oldest)]
            if not oldest:
                return
            memories[min(oldest)[1]].forget_oldest()

    @property
    def _is_full(self) -> bool:
        return sum(len(each.waiting) for each in self.partitions.values()) >= MAX_WAITING

    def _move(self, number: int, key: str, waiting: Waiting, sources: Sources) -> FeedbackRecord | None:
        """Gives the feedback if it ends here. Otherwise it is put back, to wait or to leave."""
        here, trace_id = self.partition(number), waiting.feedback["trace_id"]
        if found := self._match(number, waiting.feedback, sources):
            return found
        time, ends = sources.time(number), waiting.since + self._settings.feedback_wait_seconds
        if sources.is_running(number, trace_id):
            here.add(key, waiting, time + _LOOK_AGAIN_SECONDS)
            return None
        target = self._target(number, waiting, sources) if self._home else None
        if target is None and time < ends:
            here.add(key, waiting, min(ends, time + _LOOK_AGAIN_SECONDS))
            return None
        if target is None and self._home:
            searched = {*waiting.searched, *(other for other in self.partitions if sources.time(other) >= ends)}
            waiting = replace(waiting, searched=tuple(sorted(searched)))
            target = min(set(range(self._count)) - searched, default=waiting.home)
        if target in (None, number) or self._is_full:
            return waiting.feedback
        here.add(key, waiting)
        here.leaving[key] = waiting.home if target is None else target
        return None

    def _target(self, number: int, waiting: Waiting, sources: Sources) -> int | None:
        """Where to go without waiting: one of our partitions that has the trace, or else home, at first."""
        trace_id = waiting.feedback["trace_id"]
        for other, there in self.partitions.items():
            if other != number and (sources.is_running(other, trace_id) or trace_id in there.memory):
                return other
        return None if waiting.searched or waiting.home == number else waiting.home

    def _match(self, number: int, feedback: FeedbackRecord, sources: Sources) -> FeedbackRecord | None:
        """By the span, and failing that the trace's latest run, once no later one is on its way."""
        trace_id, span_id = feedback["trace_id"], feedback["span_id"]
        runs = self.partition(number).memory.runs_of(trace_id)[::-1]
        run = next((run for run in runs if span_id == run.span_id or span_id in run.inner), None)
        if run is None and runs and not sources.is_running(number, trace_id):
            # A span that none of them lists is likeliest of one that lists none.
            run = next((run for run in runs if span_id and not run.inner), runs[0])
        if run is None:
            return None
        run_id = f"{trace_id}-{run.span_id}"
        return {**feedback, "run_id": run_id, "labels": run.labels, "outcome": run.outcome, "fired": run.fired}

    def _settle(self, here: PartitionFeedback, feedback: FeedbackRecord, time: float) -> list[FeedbackRecord]:
        if _settled(feedback) in here.memory:
            return []
        serial = here.memory.serial
        here.memory.add_id(_settled(feedback), time)
        if here.memory.serial != serial:
            self.make_room()
        return [feedback]

    def _expire(self, memory: RunMemory, time: float) -> None:
        window = self._settings.feedback_window_seconds
        if memory.open and memory.opened_at + window / _BLOCKS_IN_WINDOW < time:
            memory.seal()
        while (block := memory.oldest) and block.time + window < time:
            memory.forget_oldest()


def _settled(feedback: FeedbackRecord) -> str:
    return f"settled-{feedback['id']}"


def _inner_spans(records: Sequence[Record], parents: Mapping[str, str | None]) -> dict[str, list[str]]:
    """The spans under each run's top span, the highest first."""
    children: dict[str | None, list[str]] = {}
    for span_id, parent in parents.items():
        children.setdefault(parent, []).append(span_id)
    inner = {record["span_id"]: children.pop(record["span_id"], []) for record in records}
    for spans in inner.values():
        for span_id in spans:
            spans += children.pop(span_id, ())
    return {top: spans[:_MAX_INNER_SPANS] for top, spans in inner.items()}
