"""Clients and a clock for the real worker loop, with no server: one input partition, and a group of one member."""

import json
from types import SimpleNamespace

from classifier.kafka.topics import Topics
from classifier.monitoring.metrics import Metrics
from classifier.worker.loop import Worker
from classifier.worker.writer import CommitFailed
from tests.assemble.feeding import T0, pipeline


class FakeClock:
    """Time passes only in `sleep`."""

    def __init__(self):
        self.elapsed = 0.0

    def time(self):
        return T0 + self.elapsed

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
        self.records, self.written_at = [], []
        self.last_commit = None
        self.commit_faults = []
        """For each coming commit of a record: `aborted`, or `unconfirmed` if it goes through and seems to fail."""
        self.outage = None
        """An error that every poll raises."""

    def send(self, *values):
        for value in values:
            stamp = self.clock.time() * 1000
            self.input.append(SimpleNamespace(offset=len(self.input), timestamp=stamp, key=b"key", value=value))

    def run_worker(self, seconds, events=(), **assembly):
        """Run a new worker for that long. `events` are pairs of a time and a function of the worker."""
        stages = pipeline(**assembly)
        self.metrics = Metrics(stages.rubric, stages.settings.metrics)
        self._worker, self._position = Worker(stages, self.metrics, self, self.clock), None
        self._events = [*events, (self.clock.elapsed + seconds, Worker.stop)]
        self._worker.run()

    def ensure_topics(self):
        return Topics(1, {})

    def open_reader(self):
        return self

    def open_writer(self, partitions, size_limits):
        return self

    def close(self):
        pass

    def poll(self, seconds):
        self.clock.sleep(seconds)
        while self._events and self._events[0][0] <= self.clock.elapsed:
            self._events.pop(0)[1](self._worker)
        if self.outage:
            raise self.outage
        if self._position is None:
            return {}
        messages, self._position = self.input[self._position :], len(self.input)
        return {0: messages} if messages else {}

    def seek(self, partition, offset):
        self._position = offset

    def position(self, partition):
        return self._position

    def beginning(self, partition):
        return 0

    def ends(self, partitions):
        return {0: len(self.input)}

    def committed(self, partitions):
        return {0: self.last_commit}

    def state(self, partition, keep_alive):
        return self.state_entries

    def commit(self, batches, membership):
        (batch,) = batches
        fault = self.commit_faults.pop(0) if batch.records and self.commit_faults else None
        if fault != "aborted":
            self.records += [json.loads(encoded) for encoded, _ in batch.records]
            self.written_at += [self.clock.elapsed] * len(batch.records)
            self.dead_letters += batch.dead_letters
            self.state_entries += batch.state
            self.last_commit = batch.commit
        if fault:
            raise CommitFailed(fault)
