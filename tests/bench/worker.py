"""The worker, topic to topic, with default settings, beside a bare loop."""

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
from tests.assemble.traffic import long_run, web_message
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
from tests.worker.traces import trace_id

TARGET_RATIO, TARGET_LONG_RATIO, TARGET_WEB_RATIO = 1.25, 2, 1.5
TARGET_P99_SECONDS = 1
COPIES = 30
"""Of each capture. Together they outlast a grace period at the rate below, and fill enough memory to be compressed."""
WRITTEN_A_SECOND = 500
LONG_RUNS, LONG_RUN_STEPS = 6, 300
WEB_TOPIC_TRACES = 50_000
ROUNDS = 3
LIVE_SECONDS = 40


def captures_row():
    """Each figure is the median of the rounds, in which the worker and its baseline take turns."""
    whole, rounds = captures(), []
    runs = COPIES * len(whole)
    load = list(islice(capture_copies(), runs))
    with sites() as new_site, new_site() as site:
        preload(site, load, WRITTEN_A_SECOND)
        for _ in range(ROUNDS):
            seconds, records, record_bytes = _pipeline(whole, COPIES)
            bare = _bare_loop(site, sum(map(len, load)) / runs, record_bytes)
            rounds.append((_workers(site, 1, records)[0], bare, seconds))
    worker, bare, pipeline = (1000 * statistics.median(column) / runs for column in zip(*rounds, strict=True))
    ratio = worker / (bare + pipeline)
    line = (
        f"The worker, topic to topic: {worker:.2f} ms of CPU a run ({1000 / worker:,.0f} a second a core), against "
        f"{bare:.2f} (bare loop) + {pipeline:.2f} (bytes to record): {ratio:.2f} times; target {TARGET_RATIO}"
    )
    return [line], ratio <= TARGET_RATIO


def long_run_row():
    traces = map(trace_id, range(LONG_RUNS))
    load = [[(trace, value) for value in long_run(trace, LONG_RUN_STEPS)] for trace in traces]
    worker, bare = (1000 * seconds / LONG_RUNS for seconds in _against_parsing(load, LONG_RUNS, 1))
    size = sum(len(value) for _, value in load[0]) / 1e6
    line = (
        f"A {LONG_RUN_STEPS}-step run ({size:.0f} MB), topic to topic: {worker:.0f} ms of CPU, against {bare:.0f} for "
        f"a bare loop that parses its messages: {worker / bare:.2f} times; target {TARGET_LONG_RATIO}"
    )
    return [line], worker / bare <= TARGET_LONG_RATIO


def web_load():
    """One trace in 50 is a capture. Half of the rest have a parent that is never exported."""
    agents = capture_copies()
    for number in range(WEB_TOPIC_TRACES):
        trace = trace_id(10**9 + number)
        yield [(trace, web_message(trace, parent=number % 2))] if number % 50 else next(agents)


def web_row():
    times = _against_parsing(list(web_load()), WEB_TOPIC_TRACES // 50, 1000)
    worker, bare = (1e6 * seconds / WEB_TOPIC_TRACES for seconds in times)
    line = (
        f"A topic of 98% web traces: {worker:.0f} µs of CPU a trace, against {bare:.0f} for a bare loop that parses "
        f"its messages: {worker / bare:.2f} times; target {TARGET_WEB_RATIO}"
    )
    return [line], worker / bare <= TARGET_WEB_RATIO


def _against_parsing(load, runs, traces_a_second):
    """The CPU seconds of the worker, and of the bare loop when it parses each message."""
    with sites() as new_site, new_site() as site:
        preload(site, load, traces_a_second)
        messages_a_run = sum(map(len, load)) / runs
        rounds = [(_workers(site, 1, runs)[0], _bare_loop(site, messages_a_run, 3200, "parse")) for _ in range(ROUNDS)]
    return map(statistics.median, zip(*rounds, strict=True))


def latency():
    """By the wall clock, so it needs an idle machine."""
    runs = COPIES * len(captures())
    with sites() as new_site:
        with new_site() as site:
            preload(site, islice(capture_copies(), runs), WRITTEN_A_SECOND)
            one, two = (runs / _workers(site, count, runs)[1] for count in (1, 2))
        with new_site() as site:
            delays = _delays(site, one / 2)
    median, p99 = statistics.median(delays), statistics.quantiles(delays, n=100)[98]
    return [
        f"Runs a second by the wall clock: {one:,.0f} with one worker, {two:,.0f} with two ({two / one:.2f} times)",
        f"From closing to readable, at {one / 2:,.0f} runs a second: median {median:.2f} s, p99 {p99:.2f} s; "
        f"target {TARGET_P99_SECONDS} s",
    ], p99 < TARGET_P99_SECONDS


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


def _bare_loop(site, messages_a_run, record_bytes, *options):
    _fresh_group(site)
    arguments = map(str, (site.address, site.group, site.input, site.output, messages_a_run, record_bytes, *options))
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
