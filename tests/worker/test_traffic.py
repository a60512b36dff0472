"""Ordinary traffic that is hard on a worker, on a real broker."""

import gzip
import json

import pytest

from tests.assemble.feeding import classified
from tests.assemble.traffic import long_run, web_message, web_spans
from tests.bench import heavy
from tests.support.command import run_command
from tests.worker.traces import message, run_spans, span, trace_id

A, B = trace_id(1), trace_id(2)


def test_web_traces_with_no_root_evict_no_agent_and_stay_out_of_the_state(site):
    runs = {trace: run_spans(trace, parent=77) for trace in map(trace_id, range(20))}
    for trace, spans in runs.items():
        site.send(trace, message(*spans))
    for trace in map(trace_id, range(100, 5100)):
        site.send(trace, web_message(trace, parent=5))
    for trace in runs:
        site.send(trace, message(*web_spans(trace), service="web"))
    worker = site.start(assembly__max_buffered_bytes=1_000_000)
    assert [record["complete"] for record in site.records(20)] == [True] * 20
    worker.reaches("classifier_skipped_traces_total", 4800, reason="no_agent_span")
    assert sum(len(entry.value or b"") for entry in site.read(site.state)) < 10_000
    assert "closed early" not in worker.log


@pytest.mark.full
def test_a_run_of_500_steps_is_measured_whole(site):
    site.configure(site.input, max_message_bytes=4 << 20)
    with site.new_producer(compression_type="lz4") as producer:
        for value in long_run(A, 500, "openinference"):
            site.send(A, value, producer=producer)
    worker = site.start({}, assembly__grace_seconds=10)
    (record,) = site.records(1)
    assert (record["complete"], record["labels"]["agent"], record["usage"]["tool_calls"]) == (True, "coder", 500)
    assert record["outcome"] == "flagged"
    assert heavy.peak_memory(worker.process.pid) < heavy.WORKER_TARGET


def test_a_long_run_is_whole_in_a_replay_and_keeps_its_labels_at_a_limit(site):
    values = list(long_run(A, 60))
    site.send(A, *values).get(60)
    site.start(assembly__max_trace_bytes=100_000)
    (cut,) = site.records(1)
    assert (cut["incomplete_reason"], cut["labels"]["agent"]) == ("trace_too_large", "coder")
    replayed = run_command("replay", "--since", "1h", env=site.environment(assembly__max_trace_bytes=1_500_000))
    assert [json.loads(replayed.stdout)] == classified(*values)


@pytest.mark.full
def test_heavy_messages_are_recorded_under_a_memory_cap(site):
    worker = site.start().until_ready()
    heavy.cap_memory(worker.process.pid, heavy.WORKER_TARGET)
    values = [path.read_bytes() for path in heavy.FILES.iterdir()]
    for number, kind in enumerate(["empty attributes", "OTLP/JSON, many attributes"]):
        values.append(gzip.compress(heavy.KINDS[kind](trace_id(number), heavy.SIZE), 6))
    site.send(A, *values)
    assert len(site.records(len(values))) == len(values)
    assert worker.metric("classifier_dead_letters_total") == 0
    assert heavy.peak_memory(worker.process.pid) < heavy.WORKER_TARGET


def test_background_agents_are_recorded_without_the_long_wait(site):
    worker = site.start()
    site.send(B, message(span(B, 77, 0, "POST /jobs", 0, 1)))
    worker.reaches("classifier_skipped_traces_total", 1, reason="no_agent_span")
    site.send(B, message(*run_spans(B, parent=77, start=50, agent="late")))
    site.send(A, message(*web_spans(A), *run_spans(A, parent=77, agent="quick")))
    site.records(2)
    worker.stop()
    site.send(A, message(*run_spans(A, top=101, parent=77, tools=9, agent="slow")))
    site.start()
    recorded = {record["labels"]["agent"]: record["complete"] for record in site.records(3)}
    assert recorded == {"late": True, "quick": True, "slow": True}
