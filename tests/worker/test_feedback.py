"""Feedback through installed workers on a real broker."""

import signal

import pytest

import classifier
from tests.support.servers import wait_for
from tests.worker.traces import linked_verdict, message, run_spans, trace_id, verdict

pytestmark = pytest.mark.server
RUNS = 12
SETTINGS = {"assembly__feedback_wait_seconds": 1, "assembly__late_window_seconds": 0}


def send_feedback(site):
    for number in range(RUNS):
        trace, sender = trace_id(number), trace_id(100 + number)
        site.send(trace, verdict(trace, 3, passed=False, name="thumbs"))
        site.send(sender, linked_verdict(sender, trace, name="offline"))
    site.send(trace_id(50), verdict(trace_id(50), name="stray"))


def test_late_feedback_finds_its_run_on_any_worker_after_a_crash_and_counts_once(wide_site):
    site = wide_site
    first = site.start(**SETTINGS)
    for number in range(RUNS):
        # A third are not where their ids hash to, as after partitions were added.
        elsewhere = {} if number % 3 else {"partition": number % 4}
        spans = run_spans(trace_id(number), agent=f"agent-{number}", fails=number % 2)
        site.send(trace_id(number), message(*spans), **elsewhere)
    records = {record["trace_id"]: record for record in site.records(RUNS)}
    first.stop(signal.SIGKILL)

    workers = [site.start(**SETTINGS) for _ in range(2)]
    wait_for(lambda: all("assigned" in worker.log for worker in workers), "both")
    send_feedback(site)
    site.feedback_records(2 * RUNS + 1)

    def counted(**labels):
        return sum(worker.metric("agent_feedback_total", **labels) for worker in workers)

    wait_for(lambda: counted() == 2 * RUNS + 1, "the counters")
    assert counted(agent="agent-1", evaluator="thumbs", verdict="fail", outcome="flagged") == 1
    assert counted(outcome="unmatched") == 1
    assert all(worker.metric("agent_feedback_total") for worker in workers)

    assert workers.pop().stop() == 0
    send_feedback(site)
    classifier.feedback(trace_id(3), "thumbs_down", bootstrap_servers=site.address, topic=site.input)
    site.send(trace_id(51), verdict(trace_id(51), name="last"))  # Unmatched, so it takes the longest way.
    written = site.feedback_records(2 * RUNS + 3)
    assert len(written) == len({one["id"] for one in written}) == 2 * RUNS + 3
    for one in written:
        run = records.get(one["trace_id"], {})
        assert [one[name] for name in ("run_id", "labels", "outcome")] == [*map(run.get, ("id", "labels", "outcome"))]
    assert (len(site.records(RUNS)), workers[0].metric("classifier_late_spans_total")) == (RUNS, 0)
