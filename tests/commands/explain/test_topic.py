import json
import time

import pytest

from classifier import feedback
from classifier.kafka.keys import HASHERS
from classifier.kafka.scan import Scan
from tests.worker.traces import EPOCH, linked_verdict, message, run_spans, trace_id, verdict, vote

pytestmark = pytest.mark.server
HOUR = 3600


def send(site, trace, spans, age, **options):
    site.send(trace, message(*spans), timestamp_ms=round((time.time() - age) * 1000), **options).get(30)


def test_a_trace_is_read_whole_from_its_keys_partitions_as_the_worker_read_it(site, cli, monkeypatch):
    site.add_partitions(12)
    site.partitions = 12
    trace, read = trace_id(1), Scan.read
    spans = run_spans(trace, tools=2, fails=True, root={"agent.task.id": "refund-7"})
    send(site, trace, spans[:2], HOUR + 300)
    send(site, trace, spans[2:-2] + spans[-1:], HOUR - 300)
    send(site, trace, spans[-2:-1], HOUR - 900)
    for number in range(2, 8):
        send(site, trace_id(number), run_spans(trace_id(number)), 60)
    [record] = (found for found in map(json.loads, cli("replay").out.splitlines()) if found["trace_id"] == trace)

    partitions = []
    monkeypatch.setattr("classifier.commands.topic._FEW_MESSAGES", 0)
    monkeypatch.setattr(Scan, "read", lambda scan, number: partitions.append(number) or read(scan, number))
    found = cli("explain", trace, "kafka:", "--format", "json").json()
    # A part of the trace, or feedback, may have come from a client with another hasher.
    assert set(partitions) == {hasher(trace.encode(), 12) for hasher in HASHERS}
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


def test_late_feedback_is_shown_with_its_comment_for_each_of_several_runs(site, cli):
    for number in (1, 2):
        send(site, trace_id(number), run_spans(trace_id(number)), 5 * HOUR)
    address = {"bootstrap_servers": site.environment()["CLASSIFIER_KAFKA__BOOTSTRAP_SERVERS"], "topic": site.input}
    feedback(trace_id(1), "thumbs_down", comment="That is last year's price.", **address)
    site.send(trace_id(9), linked_verdict(trace_id(9), trace_id(2), name="review")).get(30)
    first, second = cli("explain", trace_id(1), trace_id(2), "kafka:").out.split("== Trace")[1:]
    assert ("user: fail" in first, "comment: That is last year's price." in first) == (True, True)
    assert ("review: pass" in second, "user: fail" in second) == (True, False)


def test_the_rubric_commands_read_the_input_topic(site, cli, tmp_path):
    for number in range(1, 61):
        trace, is_bad = trace_id(number), number % 4 == 0
        spans = run_spans(
            trace, answer="It is guaranteed." if is_bad else "It is likely.", start=int(time.time()) - EPOCH
        )
        for part in (spans[:2], spans[2:]):
            site.send(trace, message(*part))
        site.send(trace, vote(trace, int(time.time()) - EPOCH, up=not is_bad)).get(30)
    rubric = tmp_path / "found.yaml"
    assert "It would explain 15 failures" in cli("rubric", "suggest", "kafka:", "--since", "1h", "--output", rubric).out
    assert cli("rubric", "diff", "default", rubric, "kafka:").out.startswith("15 of 60 runs change")
    assert "on 60 runs" in cli("rubric", "audit", "kafka:", "--rubric", rubric).out
    assert "no run to audit" in cli("rubric", "audit", "kafka:", "--until", "2h").err
    case = "answer_guaranteed", trace_id(4), "kafka:", "--expect", "fires", "--rubric", rubric
    assert "Added the case" in cli("rubric", "add-case", *case).out
    assert cli("rubric", "check", rubric).code == 0
