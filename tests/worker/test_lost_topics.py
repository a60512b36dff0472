"""Topics that are deleted, trimmed or read from the middle, on a real broker."""

import json
import signal

import pytest
from kafka import OffsetAndMetadata, TopicPartition

from tests.assemble.feeding import classified
from tests.support.command import run_command
from tests.support.servers import wait_for
from tests.worker.test_any_key import by_id, expected, mixed_batches, runs
from tests.worker.traces import message, run_spans, trace_id, verdict

LOOP, OPEN, WHOLE = map(trace_id, (1001, 1002, 1003))
LOOP_SPANS = run_spans(LOOP, tools=7, fails=True, loops=True)
HEAD, TAIL = message(*LOOP_SPANS[:12]), message(*LOOP_SPANS[12:])
*OPEN_CHILDREN, OPEN_ROOT = run_spans(OPEN)


def send_whole(site, traces):
    for trace, spans in traces.items():
        site.send(trace, message(*spans))
    site.producer.flush()


@pytest.mark.parametrize("while_it_is", ["frozen", "stopped"])
def test_a_recreated_input_topic_is_read_from_its_beginning(site, while_it_is):
    before, after = runs(40), runs(200, 40)
    worker = site.start(kafka__start_from="latest").until_ready()
    send_whole(site, before)
    worker.reaches("agent_runs_total", 40)
    worker.process.send_signal(signal.SIGSTOP) if while_it_is == "frozen" else worker.stop()
    site.recreate(site.input, 1)
    send_whole(site, after)
    worker.process.send_signal(signal.SIGCONT)
    worker = worker if while_it_is == "frozen" else site.start(kafka__start_from="latest")
    assert sorted(site.records(240), key=by_id) == expected(before | after)
    worker.reaches("classifier_lost_messages_total", 1)
    assert "the topic was recreated" in worker.log


@pytest.mark.parametrize("topic", ["input", "repartition", "state"])
def test_unkeyed_input_goes_on_after_any_topic_is_recreated(wide_site, topic):
    site, before, after = wide_site, runs(5), runs(20, 5)
    worker = site.start()
    for traces in (before, after):
        for index, (_, value) in enumerate(mixed_batches(traces)):
            site.send(None, value, partition=index % 4)
        if traces is before:
            worker.reaches("agent_runs_total", 5)
            site.recreate(site.input, 4) if topic == "input" else site.delete(getattr(site, topic))
            wait_for(lambda: '"error"' in worker.log, "the worker to notice")
    assert sorted(site.records(25), key=by_id) == expected(before | after)


@pytest.mark.parametrize("fault", ["state deleted", "offsets reset"])
def test_a_run_that_is_read_again_from_its_tail_is_incomplete_and_replaces_nothing(site, fault):
    site.send(LOOP, HEAD)
    site.send(OPEN, message(*OPEN_CHILDREN))
    site.send(LOOP, TAIL)
    first = site.start()
    first.reaches("agent_runs_total", 1)
    first.stop()
    if fault == "state deleted":
        site.delete(site.state)
    else:
        site.admin.alter_group_offsets(site.group, {TopicPartition(site.input, 0): OffsetAndMetadata(1, "", -1)})
    site.send(OPEN, message(OPEN_ROOT))
    second = site.start()
    right, *later = site.records(3)
    assert [right] == classified(HEAD, TAIL)
    assert {each["id"]: each["incomplete_reason"] for each in later} == {
        right["id"]: "input_lost",
        f"{OPEN}-{1:016x}": None,
    }
    second.reaches("classifier_traces_closed_total", 2)
    assert second.metric("agent_runs_total") == 1
    listed = run_command("runs", "kafka:", "--bucket", "tool_loop", env=site.environment())
    assert ("tool_loop" in right["fired"], LOOP in listed.stdout) == (True, True)


def test_a_whole_run_that_is_read_again_after_the_state_was_lost_is_not_counted_again(site):
    site.send(OPEN, message(*OPEN_CHILDREN))
    site.send(WHOLE, message(*run_spans(WHOLE)))
    first = site.start()
    first.reaches("agent_runs_total", 1)
    first.stop()
    site.delete(site.state)
    site.send(OPEN, message(OPEN_ROOT))
    second = site.start()
    before, again, _ = site.records(3)
    second.reaches("classifier_traces_closed_total", 2)
    assert (again, second.metric("agent_runs_total")) == (before, 1)


def test_a_run_whose_first_messages_retention_took_unread_is_incomplete(site, tmp_path):
    site.start().until_ready().stop()
    site.send(LOOP, HEAD, TAIL)
    site.send(WHOLE, message(*run_spans(WHOLE))).get(30)
    site.admin.delete_records({TopicPartition(site.input, 0): 1})
    site.start()
    records = sorted(site.records(2), key=by_id)
    assert {each["trace_id"]: each["incomplete_reason"] for each in records} == {LOOP: "input_lost", WHOLE: None}
    run_command("replay", "--output", output := tmp_path / "replayed.jsonl", env=site.environment())
    assert sorted(map(json.loads, output.read_text().splitlines()), key=by_id) == records
    assert "incomplete (input_lost)" in run_command("explain", LOOP, "kafka:", env=site.environment()).stdout


def test_a_state_topic_that_is_deleted_under_a_worker_is_written_again(site):
    site.send(LOOP, HEAD)
    site.send(OPEN, message(*OPEN_CHILDREN))
    site.send(LOOP, TAIL)
    first = site.start()
    first.reaches("agent_runs_total", 1)
    site.delete(site.state)
    wait_for(lambda: "written again" in first.log, "the worker to notice")
    site.send(WHOLE, whole := message(*run_spans(WHOLE)))
    first.reaches("agent_runs_total", 2)
    assert (first.get("/readyz")[0], "no leader" in first.log, first.stop()) == (200, False, 0)

    site.send(LOOP, verdict(LOOP))
    site.send(OPEN, message(OPEN_ROOT))
    second = site.start()
    assert site.feedback_records(1)[0]["run_id"] == classified(HEAD, TAIL)[0]["id"]
    assert site.records(3) == [
        *classified(HEAD, TAIL),
        *classified(whole),
        *classified(message(*OPEN_CHILDREN, OPEN_ROOT)),
    ]
    assert '"error"' not in second.log
