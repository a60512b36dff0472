import json
import time

import pytest

from classifier.kafka.keys import partition_for
from classifier.kafka.scan import Scan
from tests.worker.traces import message, run_spans, trace_id, verdict

pytestmark = pytest.mark.server
HOUR = 3600


def send(site, trace, spans, age, **options):
    site.send(trace, message(*spans), timestamp_ms=round((time.time() - age) * 1000), **options).get(30)


def test_a_trace_is_read_whole_from_its_keys_partition_as_the_worker_read_it(site, cli, monkeypatch):
    trace, read = trace_id(1), Scan.read
    spans = run_spans(trace, tools=2, fails=True, root={"agent.task.id": "refund-7"})
    send(site, trace, spans[:2], HOUR + 300)
    send(site, trace, spans[2:-2] + spans[-1:], HOUR - 300)
    send(site, trace, spans[-2:-1], HOUR - 900)
    for number in range(2, 8):
        send(site, trace_id(number), run_spans(trace_id(number)), 60)
    [record] = (found for found in map(json.loads, cli("replay").out.splitlines()) if found["trace_id"] == trace)

    partitions = []
    monkeypatch.setattr("classifier.commands.explain.topic._FEW_MESSAGES", 0)
    monkeypatch.setattr(Scan, "read", lambda scan, number: partitions.append(number) or read(scan, number))
    found = cli("explain", trace, "kafka:", "--format", "json").json()
    assert set(partitions) == {partition_for(trace.encode(), 3)}
    assert found["notes"] == ["1 span came after the wait was over, too late for the record."]
    assert found["runs"][0]["record"]["usage"]["model_calls"] == 2
    assert found["runs"][0]["record"]["id"] == record["id"]
    assert cli("explain", "refund-7", f"kafka:{site.input}", "--format", "json").json() == found
    assert "Widen --since" in cli("explain", trace, "kafka:", "--since", "10m").err
    assert "holds records" in cli("explain", trace, f"kafka:{site.output}").err


def test_late_feedback_does_not_hide_the_run_that_it_judges(site, cli):
    send(site, trace_id(1), run_spans(trace_id(1)), 5 * HOUR)
    for number in (1, 2):
        site.send(trace_id(number), verdict(trace_id(number), passed=False)).get(30)
    [run] = cli("explain", trace_id(1), "kafka:", "--format", "json").json()["runs"]
    assert (run["record"]["complete"], run["record"]["judge"]["success"]) == (True, None)
    assert "only log events or feedback" in cli("explain", trace_id(2), "kafka:").err


def test_a_trace_under_another_hash_or_no_key_is_still_found(site, cli):
    for partition in range(3):
        send(site, trace_id(partition), run_spans(trace_id(partition)), 30 * HOUR, partition=partition)
    send(site, None, run_spans(trace_id(9))[:2], 5, partition=1)
    for partition in range(3):
        assert f"From {site.input}[{partition}]:0" in cli("explain", trace_id(partition), "kafka:").out
    text = cli("explain", trace_id(9), "kafka:").out
    assert "still waiting" in text
    assert "incomplete (root_missing)" in text
    assert "Retention may have removed it" in cli("explain", "f" * 32, "kafka:").err
