"""The worker, topic to topic, with default settings: `python -m tests.bench.worker`."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from kafka import KafkaConsumer, TopicPartition

from classifier.config.settings import Settings
from classifier.pipeline import Pipeline
from tests.bench import worker_baseline
from tests.bench.pipeline import captures, to_records
from tests.bench.worker_support import (
    DEFAULTS,
    PARTITIONS,
    capture_copies,
    cpu_seconds,
    preload,
    sites,
    until_committed,
)
from tests.support.servers import wait_for

TARGET_RATIO = 1.25
TARGET_P99_SECONDS = 1
COPIES = 40
"""Of each capture. Together they outlast a grace period at the rate below, and fill enough memory to be compressed."""
WRITTEN_A_SECOND = 500
ROUNDS = 3
LIVE_SECONDS = 40


def measure(copies=COPIES, rounds=ROUNDS):
    """Each figure is the median of the rounds, in which the worker and both parts of its baseline take turns."""
    whole = captures()
    runs = copies * len(whole)
    load = list(islice(capture_copies(), runs))
    figures = {name: [] for name in ("pipeline_ms", "bare_loop_ms", "worker_ms", "one_worker", "two_workers")}
    with sites() as new_site:
        with new_site() as site:
            preload(site, load, WRITTEN_A_SECOND)
            for _ in range(rounds):
                seconds, records, record_bytes = _pipeline(whole, copies)
                figures["pipeline_ms"].append(1000 * seconds / runs)
                figures["bare_loop_ms"].append(1000 * _bare_loop(site, sum(map(len, load)) / runs, record_bytes) / runs)
                cpu, wall = _workers(site, 1, records)
                figures["worker_ms"].append(1000 * cpu / runs)
                figures["one_worker"].append(runs / wall)
                figures["two_workers"].append(runs / _workers(site, 2, records)[1])
        result = {name: statistics.median(values) for name, values in figures.items()}
        with new_site() as site:
            delays = _delays(site, result["one_worker"] / 2)
    return result | {
        "ratio": result["worker_ms"] / (result["pipeline_ms"] + result["bare_loop_ms"]),
        "runs_a_core_second": 1000 / result["worker_ms"],
        "delay_p50": statistics.median(delays),
        "delay_p99": statistics.quantiles(delays, n=100)[98],
    }


def report(result):
    """Lines to print, and whether every target held."""
    lines = [
        f"The worker, topic to topic: {result['worker_ms']:.2f} ms of CPU a run, against {result['bare_loop_ms']:.2f} "
        f"(bare loop) + {result['pipeline_ms']:.2f} (bytes to record): {result['ratio']:.2f} times; "
        f"target {TARGET_RATIO}",
        f"Runs a second a core: {result['runs_a_core_second']:,.0f}",
        f"Runs a second by the wall clock: {result['one_worker']:,.0f} with one worker, "
        f"{result['two_workers']:,.0f} with two ({result['two_workers'] / result['one_worker']:.2f} times)",
        f"From closing to readable, at {result['one_worker'] / 2:,.0f} runs a second: median "
        f"{result['delay_p50']:.2f} s, p99 {result['delay_p99']:.2f} s; target {TARGET_P99_SECONDS} s",
    ]
    return lines, result["ratio"] <= TARGET_RATIO and result["delay_p99"] < TARGET_P99_SECONDS


def _pipeline(whole, copies):
    """As tests.bench.pipeline measures it, with a run in one message. The worker gets each run in several."""
    pipeline = Pipeline(Settings())
    began = time.thread_time()
    sizes = [len(record) for _ in range(copies) for record in to_records(pipeline, whole)]
    return time.thread_time() - began, len(sizes), sum(sizes) // len(sizes)


def _fresh_group(site):
    site.group += "x"
    site.output += "x"
    site.create(site.output, PARTITIONS)


def _bare_loop(site, messages_a_run, record_bytes):
    _fresh_group(site)
    arguments = map(str, (site.address, site.group, site.input, site.output, messages_a_run, record_bytes))
    with subprocess.Popen([sys.executable, worker_baseline.__file__, *arguments], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            began = cpu_seconds(process)
            until_committed(site)
            return cpu_seconds(process) - began
        finally:
            process.kill()


def _workers(site, count, records):
    """CPU and wall seconds, from the first assignment to the last commit."""
    _fresh_group(site)
    workers = [site.start(DEFAULTS) for _ in range(count)]
    wait_for(lambda: any("partitions assigned" in worker.log for worker in workers), "the assignment", interval=0.005)
    wall, cpu = time.monotonic(), sum(cpu_seconds(worker.process) for worker in workers)
    until_committed(site)
    wall, cpu = time.monotonic() - wall, sum(cpu_seconds(worker.process) for worker in workers) - cpu
    assert sum(worker.metric("agent_runs_total") for worker in workers) == records
    assert not any("closed early" in worker.log for worker in workers)
    while site.workers:
        site.workers.pop().stop()
    return cpu, wall


def _delays(site, per_second):
    """From the end of each trace's grace until a read_committed consumer has its record."""
    grace, last_sent, seen = Settings().assembly.grace_seconds, {}, {}
    site.start(DEFAULTS).until_ready()

    def feed():
        copies = capture_copies()
        next(copies)
        began = time.monotonic()
        for number, messages in enumerate(islice(copies, int(per_second * LIVE_SECONDS))):
            time.sleep(max(0, began + number / per_second - time.monotonic()))
            for key, value in messages:
                last_sent[key] = time.time()
                site.send(key, value)
        assert time.monotonic() - began < LIVE_SECONDS * 1.05, "this machine cannot feed the worker at that rate"
        time.sleep(grace + 5)

    options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest", "metrics_enabled": False}
    with closing(KafkaConsumer(bootstrap_servers=site.address, **options)) as consumer, ThreadPoolExecutor(1) as pool:
        consumer.assign([TopicPartition(site.output, number) for number in range(PARTITIONS)])
        feeding = pool.submit(feed)
        while not feeding.done():
            for messages in consumer.poll(100).values():
                seen.update((message.key.decode(), (time.time(), message.value)) for message in messages)
        feeding.result()
    assert len(seen) >= 0.95 * per_second * LIVE_SECONDS, "the worker fell behind"
    # Those with no root are still waiting, and an incomplete one would not have waited for its grace.
    assert all(json.loads(record)["complete"] for _, record in seen.values())
    return [at - last_sent[key] - grace for key, (at, _) in seen.items()]


if __name__ == "__main__":
    lines, held = report(measure())
    print(*lines, sep="\n")
    sys.exit(not held)
