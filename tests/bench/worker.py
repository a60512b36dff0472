"""The worker, topic to topic, with default settings, beside the release's worker and a bare loop."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice

from kafka import KafkaConsumer, TopicPartition

from classifier.config.settings import Settings
from tests.assemble.traffic import long_run, web_message
from tests.bench import worker_baseline
from tests.bench.pipeline import captures
from tests.bench.release import against_release, by_turns, commands
from tests.bench.worker_support import (
    DEFAULTS,
    PARTITIONS,
    capture_copies,
    cpu_seconds,
    preload,
    sites,
    until_committed,
)
from tests.support.command import COMMAND
from tests.support.servers import wait_for
from tests.worker.traces import trace_id

MARK, WEB_MARK = 0.75, 0.7
TARGET_P99_SECONDS = 1
COPIES = 30
"""Of each capture. Together they take about a grace period at the rate below, and are many enough to be compressed."""
WRITTEN_A_SECOND = 500
LONG_RUNS, LONG_RUN_STEPS = 6, 300
WEB_TOPIC_TRACES = 50_000
RECORD_BYTES = 5000
LIVE_SECONDS = 40


def captures_row(size):
    runs = size.of(COPIES * len(captures()))
    load = list(islice(capture_copies(), runs))
    ours, release, bare = (1000 * each / runs for each in _side_by_side(load, runs, WRITTEN_A_SECOND, size))
    line, held = against_release(f"The worker, topic to topic ({runs:,} runs)", ours, release, "ms of CPU a run", MARK)
    return [
        line,
        f"  {1000 / ours:,.0f} runs a second a core; {ours / bare:.1f} times a bare loop's {bare:.2f} ms",
    ], held


def long_run_row(size):
    runs = size.of(LONG_RUNS)
    load = [[(trace, value) for value in long_run(trace, LONG_RUN_STEPS)] for trace in map(trace_id, range(runs))]
    ours, release, bare = (1000 * each / runs for each in _side_by_side(load, runs, 1, size, "parse"))
    megabytes = sum(len(value) for _, value in load[0]) / 1e6
    return [
        f"A {LONG_RUN_STEPS}-step run ({megabytes:.0f} MB), topic to topic: {ours:.0f} ms of CPU, against the "
        f"release's {release:.0f}, and {bare:.0f} for a bare loop that parses its messages"
    ], True


def web_load(traces):
    """One trace in 50 is a capture. Half of the rest have a parent that is never exported."""
    agents = capture_copies()
    for number in range(traces):
        trace = trace_id(10**9 + number)
        yield [(trace, web_message(trace, parent=number % 2))] if number % 50 else next(agents)


def web_row(size):
    runs = size.of(WEB_TOPIC_TRACES // 50)
    load = list(web_load(50 * runs))
    ours, release, bare = (1e6 * each / len(load) for each in _side_by_side(load, runs, 1000, size, "parse"))
    what = f"A topic of 98% web traces ({len(load):,})"
    line, held = against_release(what, ours, release, "µs of CPU a trace", WEB_MARK)
    return [line, f"  {ours / bare:.1f} times the {bare:.0f} µs of a bare loop that parses its messages"], held


def _side_by_side(load, runs, traces_a_second, size, *bare_options):
    """The CPU seconds of our worker, of the release's and of the bare loop, on one backlog."""
    both = commands()
    with sites() as new_site, new_site() as site:
        preload(site, load, traces_a_second)
        workers = [partial(lambda command: _workers(site, 1, runs, command)[0], command) for command in both]
        bare = partial(_bare_loop, site, sum(map(len, load)) / runs, RECORD_BYTES, *bare_options)
        return by_turns(size.rounds, *workers, bare)


def latency(size):
    """By the wall clock, so it needs an idle machine."""
    runs = size.of(COPIES * len(captures()))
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


def _workers(site, count, records, command=COMMAND):
    """CPU and wall seconds, from the first assignment to the last commit."""
    _fresh_group(site)
    workers = [site.start(DEFAULTS, (command,)) for _ in range(count)]
    wait_for(lambda: any("partitions assigned" in worker.log for worker in workers), "the assignment", interval=0.005)
    wall, cpu = time.monotonic(), sum(cpu_seconds(worker.process) for worker in workers)
    until_committed(site)
    wall = time.monotonic() - wall
    time.sleep(0.3)  # The last batch is counted after its commit.
    cpu = sum(cpu_seconds(worker.process) for worker in workers) - cpu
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
