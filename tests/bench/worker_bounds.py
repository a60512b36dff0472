"""A real worker's peak memory under extreme load, with default settings. Linux only.

`python -m tests.bench.worker_bounds [SCENARIO...]`
"""

import gzip
import random
import re
import sys
from functools import partial
from itertools import islice
from pathlib import Path

from classifier.config.settings import MetricsSettings
from tests.bench import heavy
from tests.bench.worker_support import DEFAULTS, capture_copies, cpu_seconds, preload, sites, until_committed
from tests.support.servers import wait_for
from tests.worker.traces import message, run_spans, span, trace_id

LIMIT_MB = 512
MESSAGE_BYTES = 1_000_000
"""About what a broker takes by default."""
LINEAR_WITHIN = 1.5
"""How much more a span may cost in the largest trace than in a smaller one."""
USUAL_BACKLOG = 5000
"""Runs: ten seconds' worth at 500 a second."""


def memory_mb(worker, field="VmHWM"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())[1]) / 1024


def live(site, messages, **until):
    worker = site.start(DEFAULTS).until_ready()
    for count, (key, value) in enumerate(messages):
        sent = site.send(key, value)
        if count % 200 == 0:
            sent.get(300)
    site.producer.flush()
    until_committed(site, **until)
    return worker


def rootless(site):
    """100,000 traces of 4 KB that never get a root. Their text is random, so that it does not compress."""
    noise = random.Random(1)
    traces = map(trace_id, range(100_000))
    spans = ((trace, run_spans(trace, tools=0, answer=noise.randbytes(2000).hex())[0]) for trace in traces)
    worker = live(site, ((trace, message(each)) for trace, each in spans), open_traces=True)
    names = ("classifier_open_traces", "agent_runs_total")  # They move a moment after the commit.
    wait_for(lambda: sum(map(worker.metric, names)) == 100_000, "every trace to be open or recorded")
    still_open, closed = map(worker.metric, names)
    return worker, f"{still_open:,.0f} still open, {closed:,.0f} recorded early as incomplete"


def heavy_when_full(site):
    """`rootless`, and then the heavy messages of 60 MB, one after another."""
    worker, _ = rootless(site)
    for number, make in enumerate(heavy.KINDS.values()):
        trace = trace_id(-2 - number)
        if len(value := gzip.compress(make(trace, heavy.SIZE), 6)) < MESSAGE_BYTES:
            site.send(trace, value).get(300)
    until_committed(site, open_traces=True)
    return worker, f"{worker.metric('classifier_dead_letters_total'):,.0f} dead letters"


def endless(site):
    """One trace of 300,000 spans and 700 MB."""
    trace, noise = trace_id(1), random.Random(1)

    def messages():
        for number in range(30_000):
            spans = run_spans(trace, tools=5, top=100 * number + 100, start=10 * number)[:10]
            for each in spans:
                each.parent_span_id = (1).to_bytes(8)
                each.attributes.add(key="notes").value.string_value = noise.randbytes(1000).hex()
            yield trace, message(*spans)

    worker = live(site, messages(), open_traces=True)
    records, late = worker.metric("agent_runs_total"), worker.metric("classifier_late_spans_total")
    return worker, f"{records:,.0f} record(s), {late:,.0f} spans counted as late"


def agent_names(site):
    """A million runs, ten to a trace, each by an agent with a name of its own."""

    def run(trace, number):
        attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": f"agent-{trace}-{number}"}
        return span(trace, number + 1, 0, "invoke_agent", number, number + 1, attributes)

    traces = map(trace_id, range(100_000))
    preload(site, ([(trace, message(*(run(trace, number) for number in range(10))))] for trace in traces), 50)
    worker = site.start(DEFAULTS)
    until_committed(site)
    worker.reaches("agent_runs_total", 1_000_000)
    assert worker.metric("classifier_label_sets") <= MetricsSettings().max_label_sets
    return worker, f"{worker.metric('classifier_label_sets'):,.0f} label sets, {len(worker.samples()):,} series"


def backlog(site):
    """Ten times the usual backlog of content-on captures."""
    preload(site, islice(capture_copies(), 10 * USUAL_BACKLOG), 500, "lz4")
    worker = site.start(DEFAULTS)
    until_committed(site)
    worker.reaches("agent_runs_total", 10 * USUAL_BACKLOG)
    early = worker.metric("classifier_traces_closed_total", reason="memory")
    return worker, f"{worker.metric('agent_runs_total'):,.0f} records, {early:,.0f} traces closed early"


def growth(new_site):
    """For traces of each size: CPU microseconds a span, and the peak memory that one trace adds, in KB a span."""
    figures = {}
    for size in (100, 1000, 10_000):
        with new_site() as site:
            worker = site.start(DEFAULTS).until_ready()
            for number in range(10):
                site.send(trace_id(-2 - number), message(*run_spans(trace_id(-2 - number))))
            worker.reaches("agent_runs_total", 10)
            Path(f"/proc/{worker.process.pid}/clear_refs").write_text("5")  # Resets the peak.
            resting, peak, cpu = memory_mb(worker), 0, 0
            for traces in ([10**6], range(30_000 // size)):
                began = cpu_seconds(worker.process)
                for trace in map(trace_id, traces):
                    spans = run_spans(trace, tools=size // 2 - 1)
                    site.send(trace, *(message(*spans[at : at + 10]) for at in range(0, size, 10)))
                site.producer.flush()
                until_committed(site)
                peak = peak or memory_mb(worker)
                cpu = cpu_seconds(worker.process) - began
            figures[size] = (1e6 * cpu / 30_000, 1024 * (peak - resting) / size)
    return figures


SCENARIOS = {scenario.__name__: scenario for scenario in (rootless, heavy_when_full, endless, backlog, agent_names)}


def measure(names=(*SCENARIOS, "growth")):
    """Whether the worker stayed under the limit throughout, and its costs grew linearly."""
    held, say = True, partial(print, flush=True)
    with sites() as new_site:
        for name in names:
            if name == "growth":
                figures = growth(new_site)
                for size, (microseconds, kilobytes) in figures.items():
                    say(f"growth: {size:,} spans a trace: {microseconds:.0f} µs of CPU and {kilobytes:.1f} KB a span")
                # A trace of 100 spans fits in memory that the process already has, so it shows no figure of its own.
                held &= figures[10_000][0] <= LINEAR_WITHIN * min(figures[100][0], figures[1000][0])
                held &= figures[10_000][1] <= LINEAR_WITHIN * figures[1000][1]
                continue
            with new_site() as site:
                worker, remark = SCENARIOS[name](site)
                held &= (peak := memory_mb(worker)) < LIMIT_MB
                say(f"{name}: peak {peak:.0f} MB (limit {LIMIT_MB}); {remark}")
    return held


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {*SCENARIOS, "growth"}:
        sys.exit(f"unknown scenario {unknown.pop()!r}: choose from {', '.join(SCENARIOS)}, growth")
    sys.exit(not (measure(sys.argv[1:]) if sys.argv[1:] else measure()))
