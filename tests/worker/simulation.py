"""The worker's state against a log in memory, with a fault at any step."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field

from classifier.worker.state import WorkerState
from tests.assemble.feeding import T0, pipeline
from tests.worker.traces import message, run_spans, span, trace_id

PARTITIONS = (0, 1)
WAITS = {"grace_seconds": 10, "idle_seconds": 100, "late_window_seconds": 300}
FAULTS = ("crash", "abort", "unsure", "crash_after_commit", "rival")


@dataclass
class Scenario:
    messages: list = field(default_factory=list)
    """Time, partition, key and value, in order of time."""
    turns: list = field(default_factory=list)
    """The messages that should be classified together."""
    garbage: int = 0
    late_spans: int = 0
    skipped: int = 0


def scenario(seed, traces=9):
    chance, made = random.Random(seed), Scenario()
    for number in range(traces):
        trace, time = trace_id(number), chance.uniform(0, 150)
        kind = ["plain", "slow", "rootless", "late", "reused", "garbage", "no_agent", "root_first", "slow"][number % 9]
        spans = run_spans(trace)
        if kind == "garbage":
            timed, made.garbage = [(time, b"garbage")], made.garbage + 1
        elif kind == "no_agent":
            timed, made.skipped = [(time, message(span(trace, 1, 0, "GET /", 0, 1)))], made.skipped + 1
        else:
            spans = {"rootless": spans[:-1], "root_first": spans[::-1]}.get(kind, spans)
            gap = 90 if kind == "slow" else 9
            timed = [(time := time + chance.uniform(0, gap), message(each)) for each in spans]
            made.turns.append([value for _, value in timed])
            if kind == "late":
                timed.append((time + chance.uniform(11, 200), message(spans[0])))
                made.late_spans += 1
            if kind == "reused":
                *children, root = run_spans(trace, top=101, start=500)
                made.turns.append([message(*children), message(root)])
                timed += zip((time + 30, time + 90), made.turns[-1], strict=True)
        made.messages += [(T0 + at, number % 2, trace.encode(), value) for at, value in timed]
    made.messages.sort()
    return made


class World:
    """Kafka's side: what is committed stays, and the rest does not."""

    def __init__(self, **assembly):
        self.pipeline = pipeline(**WAITS | assembly)
        self.now = T0
        self.input = {number: [] for number in PARTITIONS}
        self.state = {number: [] for number in PARTITIONS}
        self.committed = dict.fromkeys(PARTITIONS)
        self.records, self.dead_letters = [], []
        self.written, self.counted = Counter(), Counter()
        self.worker = self.start()

    def start(self, worker=None, assigned=PARTITIONS):
        worker = worker or WorkerState(self.pipeline)
        self.count(worker.reconcile({number: self.committed[number] for number in assigned}))
        for number in assigned:
            if number not in worker.commit_logs:
                assert worker.restore(number, self.committed[number], 0, self.state[number], self.now)
        return worker

    def read(self, worker, at_most):
        for number, commit_log in worker.commit_logs.items():
            for offset in range(commit_log.partition.position, len(self.input[number]))[:at_most]:
                worker.handle(number, offset, *self.input[number][offset], self.now)
            if commit_log.partition.position == len(self.input[number]):
                commit_log.partition.clock.advance(self.now)
            worker.expire(number, self.now)

    def write(self, batches):
        for batch in batches:
            self.records += [json.loads(encoded) for encoded, _ in batch.records]
            self.dead_letters += [(letter.partition, letter.offset) for letter in batch.dead_letters]
            self.state[batch.partition] += batch.state
            self.committed[batch.partition] = batch.commit
            self.written += totals(batch)

    def count(self, batches):
        for batch in batches:
            self.counted += totals(batch)

    def commit(self, worker):
        self.write(batches := worker.prepare(worker.commit_logs))
        self.count(worker.mark_committed(batches))

    def compact(self):
        for number, messages in self.state.items():
            last = {key: index for index, (key, _) in enumerate(messages)}
            self.state[number] = [each for index, each in enumerate(messages) if last[each[0]] == index and each[1]]

    def fail(self, fault):
        if fault in ("abort", "unsure", "crash_after_commit"):
            batches = self.worker.prepare(self.worker.commit_logs)
            if fault != "abort":
                self.write(batches)
        if fault == "rival":
            rival = self.start(assigned=[0])
            self.read(rival, None)
            self.commit(rival)
        if fault == "compact":
            self.compact()
        else:
            self.worker = self.start(None if fault.startswith("crash") else self.worker)

    def play(self, made, faults, commit_every=2, read_at_most=None):
        """`faults` maps a step's number to a fault. Gives the number of steps."""
        end = made.messages[-1][0]
        events = made.messages + [(end + 60 * step, None, None, None) for step in range(1, 12)]
        for step, (self.now, number, key, value) in enumerate(events):
            if value:
                self.input[number].append((self.now, key, value))
            self.read(self.worker, read_at_most if value else None)
            if step in faults:
                self.fail(faults[step])
            if step % commit_every == 0:
                self.commit(self.worker)
        for pause in (200, 400, 400):
            self.now += pause
            self.read(self.worker, None)
            self.commit(self.worker)
        return len(events)


def totals(batch):
    counts = batch.counts
    return Counter(
        records=len(counts.records),
        messages=counts.messages,
        late_spans=counts.late_spans,
        skipped=counts.skipped.total(),
        dead_letters=counts.dead_letters.total(),
    )
