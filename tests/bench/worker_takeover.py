"""A real worker takes over a day of a million runs: the time, and its peak memory. Linux only.

`python -m tests.bench.worker_takeover [--quick]`

The state is written by the worker's own commit logic under a simulated clock. The last two hours' runs are classified,
and the last hour, which is what a takeover reads, has a real transaction for each commit. Earlier runs are put straight
into the memory. Every run has one feedback id beside it. `--quick` writes the same messages in far fewer transactions,
which is enough for the memory's figures and flatters the time.
"""

import random
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from classifier.kafka.keys import partition_for
from classifier.kafka.topics import STATE_TOPIC_CONFIG, Topics
from classifier.worker.state import WorkerState
from tests.assemble.feeding import pipeline
from tests.bench.worker_bounds import LIMIT_MB, memory_mb, rootless
from tests.bench.worker_support import DEFAULTS, PARTITIONS, cpu_seconds, sites
from tests.worker.simulation import kafka_message
from tests.worker.traces import EPOCH, message, span, trace_id, verdict

RUNS, DAY, HOUR = 1_000_000, 23.5 * 3600, 3600
LIMIT_SECONDS = 60
COMMIT_SECONDS = 0.25
LABEL_SETS = 500
FIRST = 10**7
"""The number of the first run's trace."""
BUCKETS = ("tool_loop", "no_answer", "hallucinated_done", "tool_error_unrecovered", "provider_error")


def made_up_record(number, chance):
    agent, fired = chance.randrange(LABEL_SETS), chance.sample(BUCKETS, chance.choice([0, 0, 0, 1, 2]))
    labels = {"environment": "production", "service_name": f"service-{agent % 20}", "agent": f"agent-{agent}"}
    labels |= {"cohort": None, "model": f"large-model-{agent % 7}", "version": f"1.{agent % 11}.0"}
    outcome = "flagged" if fired else chance.choice(["clean", "inconclusive"])
    ids = {"trace_id": trace_id(number), "span_id": chance.randbytes(8).hex(), "response_id": f"resp-{number}"}
    started = datetime.fromtimestamp(EPOCH + number / 12 + chance.random(), UTC).isoformat()
    return ids | {"labels": labels, "outcome": outcome, "fired": fired, "started_at": started, "complete": True}


class History:
    def __init__(self, site):
        self.site, self.state, self.chance = site, WorkerState(pipeline()), random.Random(1)
        self.state.set_topics(Topics(PARTITIONS, {}))
        options = {"linger_ms": 100, "retry_backoff_ms": 1, "transaction_timeout_ms": 600_000}
        self.producer = site.new_producer(transactional_id="history", **options)
        self.producer.init_transactions()
        self.began = time.time() - DAY
        for number in range(PARTITIONS):
            self.state.restore(number, None, 0, [], self.began)

    def write(self, *, quick):
        self.producer.begin_transaction()
        commit_at = self.began
        for index in range(RUNS):
            now, trace = self.began + DAY * index / RUNS, trace_id(FIRST + index)
            number, left = partition_for(trace.encode(), PARTITIONS), DAY * (RUNS - index) / RUNS
            if left > 2 * HOUR:
                self.state.stream.matcher.remember(number, [made_up_record(FIRST + index, self.chance)], {}, now)
            else:
                self._run(number, trace, now)
            self.state.stream.matcher.partition(number).memory.add_id(f"settled-{trace}", now)
            if now >= commit_at:
                commit_at = max(commit_at, now - COMMIT_SECONDS) + (HOUR / 4 if left > 2.5 * HOUR else COMMIT_SECONDS)
                self._commit(now, own_transaction=(left < HOUR and not quick) or self.chance.random() < 0.01)
        self._commit(now + 60, own_transaction=True)
        self.producer.close()
        self.site.producer.flush()
        with closing(KafkaConsumer(bootstrap_servers=self.site.servers, group_id=self.site.group)) as group:
            place = partial(TopicPartition, self.site.input)
            group.commit({place(n): OffsetAndMetadata(*log.committed) for n, log in self.state.commit_logs.items()})

    def _run(self, number, trace, now):
        agent = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": f"agent-{self.chance.randrange(LABEL_SETS)}",
        }
        value = message(span(trace, self.chance.getrandbits(63) + 1, 0, "invoke_agent", 0, 1, agent))
        self.site.send(trace, value)
        log = self.state.commit_logs[number].intake.logs[0]
        log.receive([kafka_message(log.fetched, now, trace.encode(), value)])
        self.state.read(number, now)

    def _commit(self, now, *, own_transaction):
        for number, log in self.state.commit_logs.items():
            log.partition.clock.advance(now)
            self.state.expire(number, now)
        batches = self.state.mark_committed(self.state.prepare(range(PARTITIONS)))
        for batch in batches:
            for key, value in batch.state:
                self.producer.send(self.site.state, value, key, partition=batch.partition).add_callback(self._stored)
        if own_transaction and any(batch.state for batch in batches):  # The client cannot commit an empty one safely.
            self.producer.flush()
            self.producer.commit_transaction()
            self.producer.begin_transaction()

    def _stored(self, sent):
        self.state.commit_logs[sent.partition].state_end = sent.offset


def measure(*, quick=False):
    say = partial(print, flush=True)
    with sites() as new_site, new_site() as site:
        # Nothing is compacted, which is the worst case.
        site.create(site.state, PARTITIONS, **STATE_TOPIC_CONFIG | {"min.compaction.lag.ms": 10**8})
        History(site).write(quick=quick)
        asked = [trace_id(FIRST + index) for index in range(0, RUNS, RUNS // 1000)]
        for trace in asked:
            site.send(trace, verdict(trace, None), timestamp_ms=int(time.time() - 30) * 1000)
        began = time.monotonic()
        worker = site.start(DEFAULTS)
        worker.reaches("agent_feedback_total", len(asked), timeout=600)
        seconds, peak = time.monotonic() - began, memory_mb(worker)
        unmatched = worker.metric("agent_feedback_total", outcome="unmatched")
        say(f"the worker used {cpu_seconds(worker.process):.0f} s of CPU")
        say(f"takeover: {seconds:.0f} s from start to counted feedback (limit {LIMIT_SECONDS}), peak {peak:.0f} MB")
        say(f"of feedback on {len(asked):,} runs across the day, {unmatched:.0f} unmatched")
        site.workers.pop().stop()
        worker, remark = rootless(site)
        say(f"then 100,000 rootless traces: peak {(loaded := memory_mb(worker)):.0f} MB (limit {LIMIT_MB}); {remark}")
    return seconds < LIMIT_SECONDS and not unmatched and max(peak, loaded) < LIMIT_MB


if __name__ == "__main__":
    sys.exit(not measure(quick="--quick" in sys.argv))
