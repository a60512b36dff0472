"""The worker's state against a log in memory, with a fault at any step."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

from classifier.kafka.keys import partition_for
from classifier.kafka.topics import Topics
from classifier.worker.formats import PIECE_TIME, decode_checkpoint
from classifier.worker.intake import INPUT, PIECES, position_of
from classifier.worker.state import WorkerState
from tests.assemble.feeding import T0, pipeline
from tests.worker.traces import linked_verdict, message, run_spans, span, trace_id, verdict

PARTITIONS = (0, 1)
WAITS = {"grace_seconds": 10, "idle_seconds": 100, "late_window_seconds": 300, "feedback_window_seconds": 1000}
COMPACTED = (None, None)
"""Keeps the place of a state message that compaction removed."""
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
    feedback: dict = field(default_factory=dict)
    """For each evaluator, the trace whose run it must be matched to, or None."""


def scenario(seed, traces=9, *, turns=True):
    """Without `turns`, nothing comes after a trace's wait."""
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
            if kind == "late" and turns:
                timed.append((time + chance.uniform(11, 200), message(spans[0])))
                made.late_spans += 1
            if kind == "reused" and turns:
                *children, root = run_spans(trace, top=101, start=500)
                made.turns.append([message(*children), message(root)])
                timed += zip((time + 30, time + 90), made.turns[-1], strict=True)
        home = partition_for(trace.encode(), len(PARTITIONS))  # Anywhere else, the group would begin to repartition.
        made.messages += [(T0 + at, home, trace.encode(), value) for at, value in timed]
    made.messages.sort()
    return made


def scattered(made, seed):
    """The same messages, of which some lose their key and go to either partition."""
    chance = random.Random(seed)
    share = chance.choice([0.3, 0.7, 1])
    for index, (time, _, _, value) in enumerate(made.messages):
        if chance.random() < share or index == 0:
            made.messages[index] = (time, chance.choice(PARTITIONS), None, value)
    return made


def kafka_message(offset, time, key, value, headers=()):
    return SimpleNamespace(offset=offset, timestamp=time * 1000, key=key, value=value, headers=headers)


def feedback_scenario(seed, traces=6):
    """Runs on either partition, whatever their ids hash to, and feedback that is sent to either, some of it twice."""
    chance, made = random.Random(seed), Scenario()
    for number in range(traces):
        trace, time, place = trace_id(seed + number), chance.uniform(0, 100), chance.choice(PARTITIONS)
        if has_run := number > 0:
            made.turns.append([message(*run_spans(trace, agent=f"agent-{number}", fails=number % 2))])
            made.messages.append((T0 + time, place, trace.encode(), made.turns[-1][0]))
        for name in (f"log-{number}", f"link-{number}"):
            made.feedback[name] = trace if has_run else None
            if name.startswith("link"):
                key = trace_id(seed + 100 + number)
                value, delay = linked_verdict(key, trace, name=name), chance.choice([-15, 2, 60, 500])
            else:
                key, value, delay = (
                    trace,
                    verdict(trace, chance.choice([1, 3, None]), name=name),
                    chance.choice([60, 500]),
                )
            for again in (0, chance.choice([1, 15, 40, 200]))[: chance.randint(1, 2)]:
                made.messages.append((T0 + time + delay + again, chance.choice(PARTITIONS), key.encode(), value))
    made.messages.sort()
    return made


class World:
    """Kafka's side: what is committed stays, and the rest does not."""

    def __init__(self, **assembly):
        self.pipeline = pipeline(**WAITS | assembly)
        self.now = T0
        self.input = {number: [] for number in PARTITIONS}
        self.pieces = {number: [] for number in PARTITIONS}
        self.state = {number: [] for number in PARTITIONS}
        self.committed = dict.fromkeys(PARTITIONS)
        self.records, self.dead_letters, self.feedback = [], [], []
        self.written, self.counted = Counter(), Counter()
        self.worker = self.start()

    def start(self, worker=None, assigned=PARTITIONS):
        worker = worker or WorkerState(self.pipeline)
        worker.set_topics(Topics(len(PARTITIONS), {}, homes=len(PARTITIONS)))
        worker.reachable = PARTITIONS
        self.count(worker.reconcile({number: self.committed[number] for number in assigned}))
        for number in assigned:
            if number not in worker.commit_logs:
                checkpoint = self.committed[number] and decode_checkpoint(self.committed[number].metadata)
                first = checkpoint.state_offset if checkpoint else 0
                start = (
                    position_of(self.committed[number].offset, checkpoint.first_piece if checkpoint else 0)
                    if self.committed[number]
                    else 0
                )
                assert worker.restore(
                    number, self.committed[number], start, self.state_from(number, first), self.now, first
                )
        return worker

    def state_from(self, number, offset):
        return [(at, *each) for at, each in enumerate(self.state[number][offset:], offset) if each != COMPACTED]

    def read(self, worker, at_most, only=PARTITIONS):
        if any(self.pieces.values()):
            worker.begin_repartitioning()
        checkpoints = [each and decode_checkpoint(each.metadata) for each in self.committed.values()]
        watermark = min(each.watermark if each else 0 for each in checkpoints)
        lost_before = max(each.lost_before or 0 if each else 0 for each in checkpoints)
        for number, commit_log in worker.commit_logs.items():
            intake = commit_log.intake
            for source, messages in ((INPUT, self.input[number]), (PIECES, self.pieces[number])):
                log = intake.logs[source]
                offsets = range(log.fetched, len(messages))[:at_most]
                if offsets and (source == PIECES or (number in only and not worker.must_wait(number))):
                    log.receive([kafka_message(offset, *messages[offset]) for offset in offsets])
            intake.logs[INPUT].note_end(len(self.input[number]), self.now)
            if worker.repartitions:
                intake.note_group(len(self.pieces[number]), watermark, lost_before)
            worker.read(number, self.now)
            commit_log.state_end = len(self.state[number])
            for each in self.state_from(number, commit_log.feedback.position):
                commit_log.feedback.follow(*each, self.now)
            worker.expire(number, self.now)

    def write(self, batches):
        for batch in batches:
            self.records += [json.loads(encoded) for encoded, _ in batch.records]
            self.dead_letters += [(letter.partition, letter.offset) for letter in batch.dead_letters]
            self.state[batch.partition] += batch.state
            for piece in batch.pieces:
                headers = [(PIECE_TIME, b"%d" % (piece.time * 1000))]
                self.pieces[piece.home].append(
                    (self.now, piece.fragment.trace_id.encode(), piece.fragment.payload, headers)
                )
            self.feedback += batch.counts.feedback
            for handover in batch.handovers:
                self.state[handover.target].append((handover.key, handover.value))
                self.state[batch.partition].append((handover.own_key, None))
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
            self.state[number] = [
                each if last[each[0]] == at and each[1] else COMPACTED for at, each in enumerate(messages)
            ]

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
        events += [(T0 + at, None, None, None) for at in range(0, 900, 20) if made.feedback]
        events.sort(key=lambda event: event[0])
        for step, (self.now, number, key, value) in enumerate(events):
            if value:
                self.input[number].append((self.now, key, value))
            self.read(self.worker, read_at_most if value else None)
            if step in faults:
                self.fail(faults[step])
            if step % commit_every == 0:
                self.commit(self.worker)
        for pause in (200, 400, 400, 1000) * (3 if any(self.pieces.values()) else 1):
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
        duplicate_spans=counts.duplicate_spans,
        skipped=counts.skipped.by_reason.total(),
        dead_letters=counts.dead_letters.total(),
    )
