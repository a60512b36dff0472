"""Clients and a clock for the real worker loop, with no server: a group of one member, and input on partition 0."""

import json
from types import SimpleNamespace

from classifier.kafka.topics import Topics
from classifier.monitoring.metrics import Metrics
from classifier.pipeline import Pipeline
from classifier.worker.loop import Worker
from classifier.worker.writer import CommitFailed
from tests.assemble.feeding import T0, key_of, pipeline


class FakeClock:
    """Time passes only in `sleep`. `error` is how far the worker's machine is ahead of the true time."""

    def __init__(self):
        self.start = T0
        self.elapsed = self.error = 0.0

    def time(self):
        return self.true_time() + self.error

    def true_time(self):
        return self.start + self.elapsed

    def monotonic(self):
        return self.elapsed

    def sleep(self, seconds):
        self.elapsed = round(self.elapsed + seconds, 6)


class MemoryKafka:
    """It stands for the clients, and for the reader and writer that they open."""

    def __init__(self):
        self.clock = FakeClock()
        self.membership, self.assigned = SimpleNamespace(generation_id=1), [0]
        self.input, self.state_entries, self.dead_letters = [], [], []
        self.records, self.written_at, self.feedback = [], [], []
        self.last_commit = None
        self.commit_faults = []
        """For each coming commit of a record: `aborted`, or `unconfirmed` if it goes through and seems to fail."""
        self.outage = None
        """An error that every poll raises."""
        self.poll_limit = None
        """If set, the most messages that a poll gives. It then takes a tenth of a second."""
        self.leaderless, self.paused = set(), set()
        self.tells_time = True
        self.other_commits = {}
        """Of the assigned partitions other than 0, which are empty."""
        self.ids = {"otlp_spans": "", "trace-classifier-state": ""}
        self.epoch = self.state_read = 0
        """How many state entries the last takeover read."""

    def send(self, *values):
        for value in values:
            stamp = self.clock.true_time() * 1000
            self.input.append(SimpleNamespace(offset=len(self.input), timestamp=stamp, key=key_of(value), value=value))

    def run_worker(self, seconds, events=(), reloader=None, **assembly):
        """Run a new worker for that long. `events` are pairs of a time and a function of the worker."""
        stages = pipeline(**assembly)
        if reloader:
            stages = Pipeline(stages.settings, reloader.load())
        self.metrics = Metrics(stages.rubric, stages.settings.metrics)
        self._worker, self._position = Worker(stages, self.metrics, self, self.clock, reloader), None
        self._events = [*events, (self.clock.elapsed + seconds, Worker.stop)]
        self._worker.run()

    def prepare(self, partitions=()):
        return Topics(len(self.assigned), {}, ids=self.ids)

    def broker_time(self, writer):
        return self.clock.true_time() if self.tells_time else None

    def open_reader(self):
        return self

    def open_writer(self, partitions, size_limits, feedback_topic):
        return self

    def close(self):
        pass

    def close_followers(self):
        pass

    def watch(self, topics):
        pass

    def topic_ids(self, topics, partition=None):
        return self.ids

    def poll_pieces(self, offsets):
        return {}

    def piece_ranges(self, homes):
        return {0: range(0)}

    def poll(self, seconds):
        self.clock.sleep(0.1 if self.poll_limit else seconds)
        while self._events and self._events[0][0] <= self.clock.elapsed:
            self._events.pop(0)[1](self._worker)
        if self.outage:
            raise self.outage
        if self._position is None or 0 in self.paused | self.leaderless:
            return {}
        messages = self.input[self._position :][: self.poll_limit]
        self._position += len(messages)
        return {0: messages} if messages else {}

    def pause(self, partition):
        self.paused.add(partition)

    def resume(self, partition, offset):
        self.paused.discard(partition)
        if partition == 0:
            self._position = offset

    def position(self, partition, source):
        return self._position

    def beginning(self, partition):
        return 0

    def ends(self, partitions):
        return {number: 0 if number else len(self.input) for number in partitions if number not in self.leaderless}

    def leader_epoch(self, partition):
        return self.epoch

    def state_end(self, partition):
        return 0 if partition else len(self.state_entries)

    def committed(self, partitions):
        return {number: self.other_commits.get(number) if number else self.last_commit for number in partitions}

    def state(self, partition, keep_alive, offset):
        entries = [] if partition else self._state_from(offset)
        self.state_read = len(entries)
        return entries

    def follow_state(self, positions):
        return [(0, each) for each in self._state_from(positions[0])] if 0 in positions else []

    def _state_from(self, offset):
        return [(at, *entry) for at, entry in enumerate(self.state_entries[offset:], offset)]

    def commit(self, batches, membership):
        for batch in batches:
            assert batch.partition in self.assigned
            if batch.partition:
                self.other_commits[batch.partition] = batch.commit
            else:
                self._commit_first(batch)

    def _commit_first(self, batch):
        fault = self.commit_faults.pop(0) if batch.records and self.commit_faults else None
        if fault != "aborted":
            self.records += [json.loads(encoded) for encoded, _ in batch.records]
            self.written_at += [self.clock.elapsed] * len(batch.records)
            self.feedback += batch.counts.feedback
            self.dead_letters += batch.dead_letters
            self.state_entries += batch.state
            self.last_commit = batch.commit
        if fault:
            raise CommitFailed(fault)
