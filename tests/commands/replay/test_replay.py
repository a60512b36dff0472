import json
import time

import pytest
from kafka import TopicPartition

from classifier.model.time_range import format_time
from tests.cli.test_feedback import carrier, link, logged
from tests.support.topics import read_topic
from tests.worker.harness import headers
from tests.worker.traces import message, run_spans, trace_id

pytestmark = pytest.mark.server
START = round(time.time()) - 24 * 3600


def at(seconds):
    return format_time((START + seconds) * 1000)


def publish(site, times_by_trace, partition=None):
    """Each trace's four spans, spread over messages at the given times. Gives all the messages."""
    messages = []
    for number, times in enumerate(times_by_trace):
        spans = run_spans(trace_id(number), fails=number % 2 == 0)
        parts = [[span] for span in spans[: len(times) - 1]] + [spans[len(times) - 1 :]]
        messages += [(when, trace_id(number), message(*part)) for when, part in zip(times, parts, strict=True)]
    where = {} if partition is None else {"partition": partition}
    for when, trace, value in sorted(messages, key=lambda each: each[0]):
        site.send(trace, value, timestamp_ms=(START + when) * 1000, **where)
    site.producer.flush()
    return [value for _, _, value in messages]


def traces_of(done):
    assert done.code == 0, done.err
    return sorted(json.loads(line)["trace_id"] for line in done.out.splitlines())


def test_ranges_that_meet_give_each_run_once_and_whole(site, cli, tmp_path):
    times = [(0,), (400, 900, 1100), (999, 1000), (1000, 1001), (1500,), (1900, 2700, 3500, 4300), (2000,)]
    (tmp_path / "all.pb").write_bytes(b"".join(publish(site, times)))
    before = cli("replay", "--until", at(1000))
    middle = cli("replay", "--since", at(1000), "--until", at(2000))
    after = cli("replay", "--since", at(2000))
    assert traces_of(middle) == sorted(map(trace_id, (3, 4, 5)))
    assert "2 traces left out for beginning before the range; 1 trace followed past its end" in middle.err
    replayed = (before.out + middle.out + after.out).splitlines()
    assert sorted(replayed) == sorted(cli("classify", tmp_path / "all.pb").out.splitlines())
    assert len(replayed) == len(times)


def test_a_long_trace_is_followed_through_any_amount_of_later_traffic(site, cli, monkeypatch):
    monkeypatch.setattr("classifier.kafka.scan._PAST_THE_END_MESSAGES", 3)
    publish(site, [(0, 500), *[(100 + n,) for n in range(10)]], partition=0)
    (record,) = map(json.loads, cli("replay", "--until", at(50)).out.splitlines())
    assert (record["complete"], record["usage"]["model_calls"]) == (True, 2)


def test_a_stray_timestamp_does_not_end_the_range(site, cli):
    for number, when in enumerate((0, 80_000, 10, -80_000, 20)):
        site.send(
            trace_id(number), message(*run_spans(trace_id(number))), timestamp_ms=(START + when) * 1000, partition=0
        )
    site.producer.flush()
    assert traces_of(cli("replay", "--since", at(0), "--until", at(100))) == sorted(map(trace_id, (0, 2, 4)))


def test_a_trace_still_arriving_is_incomplete_and_garbage_is_named(site, cli):
    site.send(trace_id(0), message(*run_spans(trace_id(0))[:2]), b"\xff garbage", partition=1).get(30)
    done = cli("replay", "--since", "1h")
    assert (done.code, json.loads(done.out)["complete"]) == (1, False)
    assert f"rejected {site.input}[1]:1" in done.err
    assert "1 trace may still get spans" in done.err


def test_another_rubric_to_a_file_or_a_topic_touches_nothing_live(site, cli, tmp_path):
    publish(site, [(0, 5), (10,), (20,)])
    judged = ("--set", "judge_required=true")
    assert cli("replay", *judged, "--output", tmp_path / "again.jsonl").out == ""
    lines = sorted((tmp_path / "again.jsonl").read_bytes().splitlines())
    assert [json.loads(line)["buckets"]["ran_without_judge"]["value"] for line in lines] == [True] * 3

    topic = f"{site.group}-backfill"
    assert cli("replay", *judged, "--to-topic", topic).code == 0
    written = list(site.read(topic))
    assert sorted(each.value for each in written) == lines
    assert all(each.key.decode() == json.loads(each.value)["trace_id"] for each in written)
    assert set(headers(written[0])) == {"classifier.version", "classifier.written_at"}
    assert cli("report", f"kafka:{topic}", "--format", "json").json()["runs"] == 3

    for live in (site.input, site.output, site.dead, site.state):
        assert cli("replay", "--to-topic", live).code == 2
    assert {name for name in site.admin.list_topics() if name.startswith(site.group)} == {site.input, topic}
    assert site.committed() == {}


def test_a_range_that_retention_has_cut_is_warned_of(site, cli):
    publish(site, [(0,), (10,), (20,)], partition=0)
    assert "retention" not in cli("replay", "--since", at(0)).err
    site.admin.delete_records({TopicPartition(site.input, 0): 1})
    done = cli("replay", "--since", at(0))
    assert (len(traces_of(done)), "retention" in done.err) == (2, True)


def test_a_missing_topic_is_named(site, cli):
    done = cli("report", "kafka:")
    assert (done.code, f"no topic '{site.output}'" in done.err) == (2, True)


def test_reports_read_a_range_of_committed_records(site, cli):
    site.create(site.output, 2)
    producer = site.new_producer(transactional_id=site.group)
    producer.init_transactions()
    for when, commit in ((0, True), (100, True), (110, False), (200, True), (210, False)):
        producer.begin_transaction()
        for partition in (0, 1):
            value = json.dumps({"id": f"{when}-{partition}", "buckets": {"tool_loop": {"value": True}}}).encode()
            producer.send(site.output, value, partition=partition, timestamp_ms=(START + when) * 1000)
        producer.flush()
        producer.commit_transaction() if commit else producer.abort_transaction()
    producer.close()
    assert cli("report", "kafka:", "--since", at(50), "--until", at(200), "--format", "json").json()["runs"] == 2
    assert cli("report", "kafka:", "--format", "json").json()["runs"] == 6
    assert cli("report", "kafka:", "--since", "1m", "--format", "json").json()["runs"] == 0


def test_feedback_goes_with_the_range_that_it_came_in(site, broker, name, cli, tmp_path):
    publish(site, [(0,), (900,)], partition=2)
    late = [(600, trace_id(0), logged(trace_id(0)), 2), (1200, trace_id(7), logged(trace_id(7)), 1)]
    late.append((1300, trace_id(9), carrier(trace_id(9), parent=0, links=link(trace_id(1))), 0))
    for when, trace, value, partition in late:
        site.send(trace, value, timestamp_ms=(START + when) * 1000, partition=partition)
    site.producer.flush()

    def outcomes(lines):
        return sorted((one["trace_id"], one["outcome"]) for one in map(json.loads, lines))

    before = cli("replay", "--until", at(1000), "--feedback-output", tmp_path / "before")
    assert (len(traces_of(before)), "1 feedback record written" in before.err) == (2, True)
    assert outcomes((tmp_path / "before").read_text().splitlines()) == [(trace_id(0), "flagged")]
    assert traces_of(cli("replay", "--since", at(1000), "--feedback-topic", name)) == []
    after = [each.value for each in read_topic(broker.bootstrap_servers, name)]
    assert outcomes(after) == sorted(
        [(trace_id(1), json.loads(before.out.splitlines()[1])["outcome"]), (trace_id(7), None)]
    )
