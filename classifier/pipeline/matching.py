"""Matching feedback to the run that it judges, once for each id. No I/O and no clock.

A partition remembers its own runs. Feedback that finds its run there is settled at once. Any other waits, and is passed
from partition to partition until one has the run:

1. It goes *home*, to the partition where the Collector puts the judged trace, and waits there for the run.
2. It visits the partitions that nobody has searched yet, since partitions get added and producers hash in other ways.
3. It returns home. The first time that is after 20 s, and it waits on for a run that a tail sampler may be holding.
   After a second search it is settled as unmatched.

So every copy of one evaluation ends on the same partition, which remembers its id and drops the others.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from classifier.assemble import Assembler
from classifier.config.settings import AssemblySettings
from classifier.model.feedback import (
    MAX_INNER_SPANS,
    RESPONSE_TRACE_PREFIX,
    FeedbackRecord,
    judged_run,
    response_trace_id,
)
from classifier.model.record import Record
from classifier.pipeline.feedback import counted_vote, milliseconds
from classifier.pipeline.run_memory import BLOCK_LINES, RememberedRun, RunMemory

MAX_MEMORY_BYTES = 112 * 1024 * 1024
MAX_WAITING = 20_000
_FIRST_WAIT_SECONDS = 20
_LOOK_AGAIN_SECONDS, _LOOK_AGAIN_LATER_SECONDS = 5, 30
_BLOCKS_IN_WINDOW = 24
_LEAST_BLOCKS = 64


class Waiting(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Feedback whose run has not been found yet. It is stored, so fields are only added."""

    feedback: FeedbackRecord
    since: float
    home: int
    searched: tuple[int, ...] = ()
    searched_once: bool = False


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

    def waiting_for(self, trace_ids: Iterable[str]) -> list[str]:
        return [key for each in dict.fromkeys(trace_ids) for key in self._by_trace.get(each, ()) if self.stays(key)]

    def due(self, time: float) -> Iterator[str]:
        while self._deadlines and self._deadlines[0][0] <= time:
            if self.stays(key := heapq.heappop(self._deadlines)[1]):
                yield key


class Matcher:
    """Until `spread` is called, there is nobody to pass feedback to, and all partitions share one memory."""

    assembler: Assembler
    """That of the stream which is being read. It knows each partition's time, and which traces are still running."""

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
        serial, inner = memory.serial, _inner_spans(records, parents) if parents else {}
        for record in records:
            trace_id, top = record["trace_id"], record["span_id"]
            if response_id := record.get("response_id"):  # First, so that it is never remembered without its run.
                memory.add_note(response_trace_id(response_id), {"trace_id": trace_id, "span_id": top}, time)
            judged = record["labels"], record["outcome"], record["fired"]
            started = milliseconds(record["started_at"] or record["ended_at"])
            memory.add_run(trace_id, RememberedRun(top, *judged, inner.get(top, ()), started, record["complete"]), time)
        if memory.serial != serial:
            self.make_room()

    def offer(self, number: int, feedback: Iterable[FeedbackRecord], time: float) -> list[FeedbackRecord]:
        """Take feedback from the input. Gives what is settled at once, without what was seen before."""
        here, settled = self.partition(number), []
        for one in feedback:
            key = f"waiting-{one['id']}" + (f"-{one['evaluated_at']}" if "series" in one else "")
            if one["run_id"] and here.stays(key):
                here.remove(key)
            elif key in here.memory or _is_settled(one, here.memory):
                continue
            found = one if one["run_id"] else self._match(number, one)
            if found or self._room <= 0:
                settled += self._settle(here, found or one, time)
            else:
                here.memory.add_id(key, time)
                here.add(key, Waiting(feedback=one, since=time, home=self._home(one["trace_id"]) if self._home else 0))
        return settled

    def wake(self, number: int, trace_ids: Iterable[str], time: float) -> list[FeedbackRecord]:
        """Settle what waited for these traces, which have just given records."""
        here, settled = self.partition(number), []
        for key in here.waiting_for(trace_ids) if here.waiting else ():
            if found := self._match(number, here.waiting[key].feedback):
                here.remove(key)
                settled += self._settle(here, found, time)
        return settled

    def due(self, number: int) -> Iterator[tuple[FeedbackRecord, float]]:
        """Move waiting feedback on. Gives what is settled, with when it came. It is safe to stop part of the way."""
        here, time = self.partition(number), self._time(number)
        self._expire(here.memory, time)
        for key in here.due(time):
            waiting = here.remove(key)
            if not _is_settled(waiting.feedback, here.memory) and (found := self._move(number, key, waiting)):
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

    def _time(self, number: int) -> float:
        return self.assembler.partition(number).clock.time

    def _has_passed(self, number: int, time: float) -> bool:
        """Whether the partition has recorded all that closes by this time. In a backlog, its clock gets there first."""
        return self._time(number) >= time and not self.assembler.partition(number).has_due(time)

    def _is_running(self, number: int, trace_id: str) -> bool:
        """Whether the trace is open on this partition, and may give a record."""
        trace = self.assembler.partition(number).open.get(trace_id)
        return trace is not None and not trace.only_feedback

    @property
    def _room(self) -> int:
        """How many more may wait."""
        return MAX_WAITING - sum(len(each.waiting) for each in self.partitions.values())

    def _move(self, number: int, key: str, waiting: Waiting) -> FeedbackRecord | None:
        """Gives the feedback if it ends here. Otherwise it is put back, to wait or to leave."""
        here, trace_id = self.partition(number), waiting.feedback["trace_id"]
        if found := self._match(number, waiting.feedback):
            return found
        time, wait = self._time(number), self._settings.feedback_wait_seconds
        # The long wait is given up first, so that new feedback still has room.
        may_wait_on = wait > _FIRST_WAIT_SECONDS and self._room > MAX_WAITING // 4
        ends = waiting.since + (wait if waiting.searched_once and may_wait_on else min(wait, _FIRST_WAIT_SECONDS))
        if self._is_running(number, trace_id):
            here.add(key, waiting, time + _LOOK_AGAIN_SECONDS)
            return None
        target = self._target(number, waiting) if self._home else None
        if target is None and time < ends:
            pause = _LOOK_AGAIN_LATER_SECONDS if waiting.searched_once else _LOOK_AGAIN_SECONDS
            here.add(key, waiting, min(ends, time + pause))
            return None
        if target is None and self._home:
            searched = {*waiting.searched, *(other for other in self.partitions if self._has_passed(other, ends))}
            waiting = replace(waiting, searched=tuple(sorted(searched)))
            target = min(set(range(self._count)) - searched, default=waiting.home)
        if target in (None, number) and may_wait_on and not waiting.searched_once:
            here.add(key, replace(waiting, searched=(), searched_once=True))
            return None
        if target in (None, number) or self._room <= 0:
            return waiting.feedback
        here.add(key, waiting)
        here.leaving[key] = waiting.home if target is None else target
        return None

    def _target(self, number: int, waiting: Waiting) -> int | None:
        """Where to go without waiting: one of our partitions that has the trace, or else home, at first."""
        trace_id = waiting.feedback["trace_id"]
        for other, there in self.partitions.items():
            if other != number and (self._is_running(other, trace_id) or trace_id in there.memory):
                return other
        return None if waiting.searched or waiting.home == number else waiting.home

    def _match(self, number: int, feedback: FeedbackRecord) -> FeedbackRecord | None:
        """None while its run may be elsewhere or still to come. It stays unmatched if several runs could be its."""
        memory = self.partition(number).memory
        if feedback["trace_id"].startswith(RESPONSE_TRACE_PREFIX) and (answered := memory.note(feedback["trace_id"])):
            feedback = {**feedback, "trace_id": answered["trace_id"], "span_id": answered["span_id"]}
        trace_id, span_id = feedback["trace_id"], feedback["span_id"]
        runs = {run.span_id: run for run in memory.runs_of(trace_id)}
        inner = {top: run.inner for top, run in runs.items()}
        is_named = span_id in runs or any(span_id in spans for spans in inner.values())
        if not is_named and (not runs or self._is_running(number, trace_id)):
            return None
        if (top := judged_run(span_id, milliseconds(feedback["evaluated_at"]), runs, inner)) is None:
            return feedback
        run, run_id = runs[top], f"{trace_id}-{top}"
        return {**feedback, "run_id": run_id, "labels": run.labels, "outcome": run.outcome, "fired": run.fired}

    def _settle(self, here: PartitionFeedback, feedback: FeedbackRecord, time: float) -> list[FeedbackRecord]:
        memory, serial = here.memory, here.memory.serial
        counted = None if _is_settled(feedback, memory) else feedback
        if series := feedback.get("series"):
            last = memory.note(f"series-{series}")
            counted, latest = counted_vote(feedback, last, lambda key: f"settled-{key}" in memory)
            if latest is not last:
                memory.add_note(f"series-{series}", latest, time)
        if counted:
            memory.add_id(f"settled-{counted['id']}", time)
        if memory.serial != serial:
            self.make_room()
        return [counted] if counted else []

    def _expire(self, memory: RunMemory, time: float) -> None:
        window = self._settings.feedback_window_seconds
        if memory.open and memory.opened_at + window / _BLOCKS_IN_WINDOW < time:
            memory.seal()
        while (block := memory.oldest) and block.time + window < time:
            memory.forget_oldest()


def _is_settled(feedback: FeedbackRecord, memory: RunMemory) -> bool:
    """A vote that can change may count again, so it is never settled for good."""
    return "series" not in feedback and f"settled-{feedback['id']}" in memory


def _inner_spans(records: Sequence[Record], parents: Mapping[str, str | None]) -> dict[str, tuple[str, ...]]:
    """The spans under each run's top span, the highest first."""
    children: dict[str | None, list[str]] = {}
    for span_id, parent in parents.items():
        children.setdefault(parent, []).append(span_id)
    inner = {record["span_id"]: children.pop(record["span_id"], []) for record in records}
    for spans in inner.values():
        for span_id in spans:
            spans += children.pop(span_id, ())
    return {top: (*spans[:MAX_INNER_SPANS],) for top, spans in inner.items()}
