"""The workers and the brokers, and what is done to them."""

import json
import signal
import time
from itertools import cycle

from tests.chaos.traffic import ABANDONED, JUDGE, WEB
from tests.support.servers import wait_for

WORKERS = 3
SESSION_SECONDS = 3
SETTINGS = {
    "assembly__grace_seconds": 5,
    "assembly__late_window_seconds": 30,  # Short, so that state is deleted under fire too.
    "assembly__services": json.dumps({service: {"idle_seconds": 5} for service in (ABANDONED, JUDGE, WEB)}),
    "assembly__feedback_wait_seconds": 5,
    "kafka__session_timeout_seconds": SESSION_SECONDS,
    "kafka__commit_interval_seconds": 0.02,  # So that a random moment is often inside a transaction.
    "kafka__connect_timeout_seconds": 120,
}
RUBRICS = {
    "whole": "format: 1\nname: whole\nextends: default\n",
    "shorter": "format: 1\nname: shorter\nextends: default\ndrop: [no_answer]\n",
}
"""The workers change between these."""
BROKER_AWAY_SECONDS = (8, 14)
"""Long enough for its partitions to get new leaders."""
RELOADS = "classifier_rubric_reloads_total"


class Fleet:
    def __init__(self, site, cluster, chance):
        self.site, self.cluster, self.chance = site, cluster, chance
        self._rubric, self._rubrics = site.directory / "rubric.yaml", cycle(RUBRICS.values())
        self._write_rubric(next(self._rubrics))
        self.workers = [self._start() for _ in range(WORKERS)]

    def check(self):
        for worker in self.workers:
            assert worker.process.poll() is None, f"a worker ended by itself:\n{worker.log}"

    def kill(self):
        self._take().stop(signal.SIGKILL)
        self._replace()

    def leave_and_join(self):
        worker = self._take()
        wait_for(lambda: worker.get("/healthz")[0], "the worker to be up")
        assert worker.stop() == 0, worker.log
        self._replace()

    def freeze(self):
        worker = self.chance.choice(self.workers).until_ready()
        worker.process.send_signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS * self.chance.uniform(2, 3))
        worker.process.send_signal(signal.SIGCONT)

    def kill_broker(self):
        with self.cluster.killed(self._a_broker()):
            time.sleep(self.chance.uniform(*BROKER_AWAY_SECONDS))

    def freeze_broker(self):
        with self.cluster.frozen(self._a_broker()):
            time.sleep(self.chance.uniform(*BROKER_AWAY_SECONDS))

    def restart_broker(self):
        node = self.cluster.nodes[self._a_broker()]
        node.stop()
        node.start()
        self.cluster.until_whole()

    def add_partition(self):
        self.site.add_partitions(self.site.partitions + 1)
        wait_for(lambda: self.site.partitions in self.site.producer.partitions_for(self.site.input), "the partition")
        self.site.partitions += 1

    def reload_rubric(self):
        """A broken rubric, then the other good one, then SIGHUP."""
        wait_for(lambda: next(self.site.read(self.site.output), None), "a record of the first rubric", 180, 1)
        for worker in self.workers:
            worker.until_ready()
        for text, result in (("buckets: [", "failed"), (next(self._rubrics), "loaded")):
            before = [worker.metric(RELOADS, result=result) for worker in self.workers]
            self._write_rubric(text)
            for worker, count in zip(self.workers, before, strict=True):
                worker.reaches(RELOADS, count + 1, result=result)
        self.chance.choice(self.workers).process.send_signal(signal.SIGHUP)

    def refuse_writes(self):
        self.site.configure(self.site.output, max_message_bytes=100)
        refused = f"writing to '{self.site.output}' failed"
        wait_for(lambda: any(refused in worker.get("/readyz")[1] for worker in self.workers), "a refused write")
        time.sleep(self.chance.uniform(1, 4))
        self.site.configure(self.site.output, max_message_bytes=1 << 20)

    def _take(self):
        """Mostly one that is at work; now and then one that is starting or restoring."""
        worker = self.workers.pop(self.chance.randrange(len(self.workers)))
        if self.chance.random() < 0.75:
            worker.until_ready()
            time.sleep(self.chance.random())
        return worker

    def _replace(self):
        time.sleep(self.chance.random())
        self.workers.append(self._start())

    def _start(self):
        return self.site.start(SETTINGS, rubric=self._rubric)

    def _a_broker(self):
        return self.chance.choice(list(self.cluster.nodes))

    def _write_rubric(self, text):
        (partial := self._rubric.with_suffix(".new")).write_text(text)
        partial.replace(self._rubric)
