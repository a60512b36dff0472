"""One chaos run: traffic and faults side by side, then the verdict."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice

from classifier.kafka.keys import partition_for
from tests.chaos import traffic, verify
from tests.chaos.faults import RUBRICS, Fleet
from tests.support.cluster import Cluster
from tests.support.servers import wait_for
from tests.worker.harness import Site

PARTITIONS = 8
EAGER_COMPACTION = {"segment_ms": 5000, "min_cleanable_dirty_ratio": 0}
"""So that workers restore from state that was compacted, as they do after hours of service."""

FAULTS = (
    "kill",
    "leave_and_join",
    "freeze",
    "kill_broker",
    "freeze_broker",
    "add_partition",
    "reload_rubric",
    "refuse_writes",
    "restart_broker",
    *["kill"] * 6,
)
"""They are dealt in this order, again and again, and then shuffled. So a short run has one of each kind."""
RUNS_A_FAULT = 300
SLICE_SECONDS = 5
FULL_RUNS = 18_000
SHORT_RUNS = 8 * RUNS_A_FAULT


def run(runs, seed, directory, say=print):
    """Gives what was done, and the counts that must all be 0."""
    chance = random.Random(seed)
    faults = list(islice(cycle(FAULTS), max(1, runs // RUNS_A_FAULT)))
    chance.shuffle(faults)
    cluster = Cluster({"log.cleaner.backoff.ms": 2000})
    with cluster, closing(Site(cluster.bootstrap_servers, directory, PARTITIONS)) as site:
        site.create(site.state, PARTITIONS, cleanup_policy="compact", **EAGER_COMPACTION)
        # It gives up on a frozen broker as soon as a Collector does.
        site.producer = site.new_producer(request_timeout_ms=5000, metadata_max_age_ms=1000, compression_type="zstd")
        fleet, placed = Fleet(site, cluster, chance), {}
        for worker in fleet.workers:
            worker.until_ready()
        with ThreadPoolExecutor(1) as feeder:
            for step, messages in enumerate(traffic.slices(seed, runs, len(faults))):
                say(f"{step + 1}/{len(faults)} {faults[step]}")
                # The group begins to repartition with keyed traces open.
                sent = list(traffic.unkey(messages, random.Random(seed + step))) if step else messages
                feeding = feeder.submit(_feed, site, sent, placed)
                time.sleep(chance.random() * SLICE_SECONDS / 2)
                getattr(fleet, faults[step])()
                feeding.result()
                fleet.check()
        say("waiting for the workers to finish")
        wait_for(lambda: fleet.check() or _all_committed(site), "every offset to be committed", 1800, 1)
        wait_for(lambda: fleet.check() or not _feedback_waits(site), "all feedback to be settled", 600, 2)
        for worker in fleet.workers:
            assert worker.stop() == 0, worker.log
        # A transaction that a dead worker left open would hide what was committed after it.
        wait_for(lambda: not any(site.admin.list_transactions(state_filters=["Ongoing"]).values()), "open transactions")

        say("verifying")
        expected, evaluations, garbage = verify.expectations(site.read(site.input), directory, RUBRICS)
        records = list(site.read(site.output))
        problems = verify.faults_found(expected, garbage, records, site.read(site.dead))
        feedback = [json.loads(each.value) for each in site.read(site.feedback)]
        problems |= verify.feedback_faults(evaluations, feedback, records)
        if any(problems.values()):
            _keep(site, directory)
        problems["runs that classify did not find"] = runs - len(expected)
        problems["tracebacks"] = sum("Traceback" in worker.log for worker in site.workers)
        done = {
            "runs": len(expected),
            "messages": sum(site.ends().values()),
            "pieces forwarded": sum(1 for _ in site.read(site.repartition)),
            "web traces": runs * traffic.WEB_TRACES_A_RUN,
            "long runs": sum(b'"coder"' in each.value for each in records),
            "rubrics used": len({json.loads(each.value)["rubric"]["name"] for each in records}),
            "feedback records": len(feedback),
            "feedback with no run": sum(each["run_id"] is None for each in feedback),
            "garbage messages": len(garbage),
            **Counter(faults),
            "records in aborted transactions": sum(1 for _ in site.read(site.output, "read_uncommitted"))
            - len(expected),
        }
    return done, problems


def _feed(site, messages, placed):
    """A key stays on the partition where it began. Moved by an added partition, a long run would be split.

    Late feedback goes where its key hashes to now, which is not always where its run went.
    """
    began, futures = time.monotonic(), []
    for index, (key, value) in enumerate(messages):
        if index % 20 == 0:
            time.sleep(max(0, began + SLICE_SECONDS * index / len(messages) - time.monotonic()))
        partition = partition_for(key.encode(), site.partitions) if key else index % site.partitions
        if key and traffic.LATE.encode() not in value:
            partition = placed.setdefault(key, partition)
        futures.append(site.send(key, value, partition=partition))
    for future in futures:
        future.get(300)


def _keep(site, directory):
    """The broker's data goes with it, so note where and when each message was written."""
    for topic in (site.input, site.output, site.dead, site.feedback, site.state, site.repartition):
        with (directory / f"{topic}.txt").open("w") as listing:
            for message in site.read(topic):
                print(
                    message.key and message.key.decode(),
                    message.partition,
                    message.offset,
                    message.timestamp,
                    file=listing,
                )


def _feedback_waits(site):
    """Whether the state topic, as docs/delivery.md describes it, holds feedback that has not been written yet."""

    def waits():
        state = {(each.partition, each.key): each.value for each in site.read(site.state)}
        return any(value and key.startswith((b"waiting-", b"handover-")) for (_, key), value in state.items())

    return waits() or waits()  # One reading can miss a handover whose transaction is just ending.


def _all_committed(site):
    def is_read(topic):
        committed = site.committed(topic)
        return all(not end or (n in committed and committed[n].offset == end) for n, end in site.ends(topic).items())

    return is_read(site.input) and is_read(site.repartition)
