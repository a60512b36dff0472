"""The installed worker with a clock that is fast, on a real broker."""

import json
import sys

from kafka import TopicPartition

from tests.worker.traces import message, run_spans, trace_id

# Brokers refuse messages from more than an hour ahead.
FAST = """
import time
real = time.time
time.time = lambda: real() + 3500
from classifier.cli import main
main()
"""
*CHILDREN, ROOT = map(message, run_spans(trace_id(1)))


def test_a_fast_worker_closes_no_trace_early_and_its_successor_goes_on(site):
    site.send(trace_id(1), *CHILDREN)
    site.send(trace_id(2), message(*run_spans(trace_id(2))))
    fast = site.start(command=[sys.executable, "-c", FAST])
    fast.reaches("agent_runs_total", 1)
    assert (fast.stop(), "ahead of the broker" in fast.log) == (0, True)
    site.send(trace_id(1), ROOT)
    site.start().reaches("agent_runs_total", 1)
    assert [(record["complete"], record["usage"]["model_calls"]) for record in site.records(2)] == [(True, 2)] * 2


def test_a_committed_time_in_the_future_is_set_back(site):
    site.send(trace_id(1), *CHILDREN)
    first = site.start()
    first.reaches("classifier_messages_total", len(CHILDREN))
    first.stop()
    committed = site.committed()[0]
    checkpoint = json.loads(committed.metadata)
    checkpoint["time"] += 3600
    ahead = committed._replace(metadata=json.dumps(checkpoint), leader_epoch=-1)
    site.admin.alter_group_offsets(site.group, {TopicPartition(site.input, 0): ahead})
    site.send(trace_id(1), ROOT)
    second = site.start()
    second.reaches("agent_runs_total", 1)
    assert site.records(1)[0]["usage"]["model_calls"] == 2
    assert "committed time is in the future" in second.log
