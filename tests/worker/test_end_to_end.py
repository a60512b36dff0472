"""The installed worker between real topics."""

import json
import random
import signal
import time
from collections import Counter
from contextlib import closing

import pytest
from kafka import TopicPartition

from classifier.kafka.clients import make_consumer
from tests.support.command import run_command
from tests.support.servers import wait_for
from tests.worker.harness import headers
from tests.worker.traces import capture_files, cut_capture, message, run_spans, trace_id

pytestmark = pytest.mark.server
CODECS = ["gzip", "snappy", "lz4", "zstd"]


def expected_counters(records):
    counts = Counter()
    for record in records:
        who = tuple(record["labels"][name] or "" for name in ("environment", "service_name", "agent", "cohort"))
        counts["agent_runs_total", who, record["outcome"]] += 1
        if record["primary_bucket"]:
            counts["agent_primary_bucket_total", who, record["primary_bucket"]] += 1
        for bucket, result in record["buckets"].items():
            counts[
                "agent_bucket_measurements_total", who, bucket, result["measurement_status"], result["reason"] or ""
            ] += 1
            if result["value"]:
                counts["agent_bucket_failures_total", who, bucket, result["severity"]] += 1
    return counts


def scraped_counters(worker):
    counts = Counter()
    for name, labels, value, *_ in worker.samples():
        if name.startswith(("agent_runs_", "agent_primary_bucket_", "agent_bucket_")) and value:
            who = tuple(labels.get(label, "") for label in ("environment", "service_name", "agent", "cohort"))
            rest = [labels[label] for label in ("outcome", "bucket", "severity", "status", "reason") if label in labels]
            counts[name, who, *rest] += value
    return counts


def test_interleaved_captures_give_the_records_of_classify_and_counters_to_match(wide_site):
    files = capture_files("pydantic_ai/*.gz") + capture_files("langchain_oi/*.gz")
    expected = run_command("classify", *files).stdout.encode().splitlines()
    queues = [(trace, messages) for path in files for trace, messages in cut_capture(path, 2).items()]
    assert len(expected) >= 60
    assert sum(len(messages) for _, messages in queues) > 2 * len(queues)

    worker = wide_site.start(assembly__grace_seconds=3).until_ready()
    shuffle, sent = random.Random(2), 0
    while queues:
        trace, messages = queues[index := shuffle.randrange(len(queues))]
        wide_site.send(trace, messages.pop(0))
        sent += 1
        if not messages:
            del queues[index]
    worker.reaches("classifier_messages_total", sent)
    worker.reaches("agent_runs_total", len(expected))

    written = wide_site.wait_for(wide_site.output, len(expected))
    assert sorted(each.value for each in written) == sorted(expected)
    assert all(each.key.decode() == json.loads(each.value)["trace_id"] for each in written)
    assert headers(written[0]).keys() == {"classifier.version", "classifier.written_at"}
    assert {each.partition for each in wide_site.read(wide_site.input)} == {0, 1, 2, 3}
    assert scraped_counters(worker) == expected_counters(map(json.loads, expected))
    assert worker.metric("classifier_messages_total") == sent
    assert worker.metric("classifier_open_traces") == worker.metric("classifier_lag_messages") == 0
    assert all(json.loads(line)["event"] for line in worker.log.splitlines())


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_successor_finishes_open_traces_and_repeats_nothing(site, how):
    slow, quick = trace_id(1), trace_id(2)
    *children, root = run_spans(slow)
    site.send(slow, message(*children))
    site.send(quick, message(*run_spans(quick)))
    site.send("junk", b"not a trace")
    first = site.start(kafka__session_timeout_seconds=3)
    first.reaches("agent_runs_total", 1)
    assert first.stop(how) == (0 if how == signal.SIGTERM else -how)
    assert site.committed()[0].offset == 0

    site.send(slow, message(root))
    site.send(quick, message(*run_spans(quick)))
    second = site.start()
    second.reaches("agent_runs_total", 1)
    second.reaches("classifier_late_spans_total", 4)
    records = site.records(2)
    assert [(record["trace_id"], record["usage"]["model_calls"]) for record in records] == [(quick, 2), (slow, 2)]
    assert len(list(site.read(site.dead))) == 1
    assert second.metric("classifier_messages_total") == 2
    assert second.metric("classifier_dead_letters_total") == 0
    assert site.committed()[0].offset == 5


def test_sigterm_commits_what_is_finished(site):
    worker = site.start(kafka__commit_interval_seconds=60).until_ready()
    *children, root = run_spans(trace := trace_id(1))
    site.send(trace, message(*children))
    worker.reaches("classifier_open_traces", 1)
    site.send(trace, message(root))
    wait_for(lambda: not worker.metric("classifier_open_traces"), "the trace to close")
    assert (worker.metric("agent_runs_total"), site.committed()[0].offset) == (0, 0)
    assert worker.stop() == 0
    assert (len(site.records(1)), site.committed()[0].offset) == (1, 2)
    assert not site.admin.describe_groups([site.group])[site.group]["members"]


def test_a_second_worker_takes_a_share_and_open_traces_move_with_it(wide_site):
    traces = {trace_id(number): run_spans(trace_id(number)) for number in range(40)}
    for trace, spans in traces.items():
        wide_site.send(trace, message(*spans[:-1]))
    first = wide_site.start()
    first.reaches("classifier_messages_total", 40)
    second = wide_site.start()
    second.reaches("classifier_open_traces", 1)
    for trace, spans in traces.items():
        wide_site.send(trace, message(spans[-1]))
    wait_for(lambda: first.metric("agent_runs_total") + second.metric("agent_runs_total") >= 40, "every run")

    records = wide_site.records(40)
    assert sorted(record["trace_id"] for record in records) == sorted(traces)
    assert all(record["complete"] and record["usage"]["tool_calls"] == 1 for record in records)
    assert 0 < second.metric("agent_runs_total") < 40
    assert first.metric("classifier_messages_total") + second.metric("classifier_messages_total") == 80


def test_every_codec_and_only_committed_upstream_batches_are_read(site):
    wanted = []
    for number, codec in enumerate(CODECS):
        with site.new_producer(compression_type=codec) as producer:
            wanted.append(trace := trace_id(number))
            site.send(
                trace,
                *map(message, run_spans(trace, answer="long " * 400_000 * (codec == "zstd") + "done")),
                producer=producer,
            )
    with site.new_producer(transactional_id=f"{site.group}-upstream") as producer:
        producer.init_transactions()
        for number in range(10, 15):
            producer.begin_transaction()
            site.send(trace := trace_id(number), message(*run_spans(trace)), producer=producer).get(30)
            if number % 2:
                producer.commit_transaction()
                wanted.append(trace)
            else:
                producer.abort_transaction()
    worker = site.start()
    worker.reaches("agent_runs_total", len(wanted))
    assert sorted(record["trace_id"] for record in site.records(len(wanted))) == sorted(wanted)
    assert worker.metric("classifier_lag_messages") == 0


@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_is_read_as_java_frames_it(broker, new_site, codec):
    """The broker compresses this one. Its zstd frames, for one, do not state their size."""
    site = new_site(broker.bootstrap_servers, compression_type=codec, max_message_bytes=8 << 20)
    site.send("key", value := b"long " * 400_000).get(30)
    with closing(make_consumer(site.kafka_settings())) as consumer:
        consumer.assign([TopicPartition(site.input, 0)])
        ((read,),) = wait_for(lambda: consumer.poll(100), "the message").values()
    assert read.value == value


def test_spans_behind_an_open_upstream_transaction_are_waited_for(site):
    trace = trace_id(1)
    *children, root = run_spans(trace)
    worker = site.start().until_ready()
    with site.new_producer(transactional_id=f"{site.group}-upstream") as producer:
        producer.init_transactions()
        producer.begin_transaction()
        site.send(trace_id(2), message(*run_spans(trace_id(2))), producer=producer).get(30)
        producer.commit_transaction()
        worker.reaches("agent_runs_total", 1)
        producer.begin_transaction()
        stamp = int(time.time() * 1000) + 500
        site.send(trace, message(root), timestamp_ms=stamp).get(30)
        site.send(trace, message(*children), producer=producer, timestamp_ms=stamp).get(30)
        worker.reaches("classifier_delay_seconds", 2)
        producer.commit_transaction()
    assert site.records(2)[1]["usage"]["model_calls"] == 2


def test_retention_that_overtakes_the_committed_offset_is_loud(site):
    cut, whole = trace_id(1), trace_id(2)
    first_span, *rest = run_spans(cut)
    site.send(cut, message(first_span))
    first = site.start()
    first.reaches("classifier_messages_total", 1)
    first.stop()
    for number in range(10, 15):
        site.send(trace_id(number), message(*run_spans(trace_id(number))))
    site.send(cut, message(*rest))
    site.send(whole, message(*run_spans(whole))).get(30)
    site.admin.delete_records({TopicPartition(site.input, 0): 6})

    second = site.start()
    second.reaches("agent_runs_total", 2)
    reasons = {record["trace_id"]: record["incomplete_reason"] for record in site.records(2)}
    assert reasons == {cut: "input_lost", whole: None}
    assert second.metric("classifier_lost_messages_total") == 6
    assert any(
        line["level"] == "error" and "retention" in line["event"] for line in map(json.loads, second.log.splitlines())
    )


def test_a_log_that_is_shorter_than_the_committed_offset_is_loud_and_read_afresh(site):
    site.send("junk", *[b"junk"] * 5).get(30)
    first = site.start()
    first.reaches("classifier_messages_total", 5)
    committed = site.committed()[0]
    first.stop()
    # As after an unclean leader election, the group's offset now lies past the end.
    past = committed._replace(offset=9, metadata=committed.metadata.replace('"handled":5', '"handled":9'))
    site.admin.alter_group_offsets(site.group, {TopicPartition(site.input, 0): past._replace(leader_epoch=-1)})
    site.send(trace_id(1), message(*run_spans(trace_id(1)))).get(30)
    second = site.start()
    second.reaches("agent_runs_total", 1)
    assert second.metric("classifier_lost_messages_total") == 9
    assert "shorter than what was read" in second.log


def test_start_from_latest_is_fixed_at_the_first_start_and_skips_nothing_of_a_new_partition(site):
    site.send(trace_id(1), message(*run_spans(trace_id(1)))).get(30)
    site.start(kafka__start_from="latest").until_ready().stop()
    site.send(trace_id(2), message(*run_spans(trace_id(2))))
    site.admin.create_partitions({site.input: 2})
    with site.new_producer() as producer:
        site.send(trace_id(3), message(*run_spans(trace_id(3))), partition=1, producer=producer)
    site.start(kafka__start_from="latest").reaches("agent_runs_total", 2)
    assert {record["trace_id"] for record in site.records(2)} == {trace_id(2), trace_id(3)}
