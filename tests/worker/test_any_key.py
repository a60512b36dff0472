"""Input that is not keyed by trace id: on a real broker, and in the commit logic alone."""

import json
import random
import signal
import time
from operator import itemgetter

import pytest
from kafka.partitioner.default import murmur2

from classifier.kafka.keys import HASHERS, partition_for
from classifier.kafka.topics import read_configs
from tests.assemble.feeding import T0, classified
from tests.assemble.traffic import long_run
from tests.support.command import run_command
from tests.support.servers import wait_for
from tests.worker.harness import headers
from tests.worker.simulation import World
from tests.worker.traces import message, run_spans, trace_id, verdict

by_id = itemgetter("id")


def runs(count, first=0):
    """By trace id. One in five is a loop of failing calls."""
    numbers = range(first, first + count)
    return {trace_id(n): run_spans(trace_id(n), tools=1 if n % 5 else 6, fails=not n % 5, loops=True) for n in numbers}


def mixed_batches(traces):
    """The spans in the order of their ends, in batches of several traces. Each comes with its first trace's id."""
    spans = sorted((each for spans in traces.values() for each in spans), key=lambda each: each.end_time_unix_nano)
    return [(spans[start].trace_id.hex(), message(*spans[start : start + 13])) for start in range(0, len(spans), 13)]


def expected(traces):
    return sorted((record for spans in traces.values() for record in classified(message(*spans))), key=by_id)


def test_unkeyed_batches_give_the_records_of_classify_to_the_worker_replay_explain_and_doctor(wide_site, tmp_path):
    site, traces = wide_site, runs(100)
    batches = mixed_batches(traces)
    for index, (_, value) in enumerate(batches):
        site.send(None, value, partition=index % 4)
    worker = site.start()
    assert sorted(site.records(100), key=by_id) == expected(traces)
    assert sum("tool_loop" in record["fired"] for record in site.records(100)) == 20
    worker.reaches("agent_runs_total", 100)
    assert [worker.metric(f"classifier_{name}_total") for name in ("messages", "unkeyed_messages")] == [
        len(batches)
    ] * 2
    site.send(None, verdict(trace_id(5), passed=False), partition=3)
    assert site.feedback_records(1)[0]["run_id"] == expected(runs(1, 5))[0]["id"]
    assert read_configs(site.admin, "topic", site.repartition)["retention.ms"] == "86400000"
    wait_for(lambda: {n: each.offset for n, each in site.committed().items()} == site.ends(), "the last commit")
    assert (worker.stop(), len(site.records(100))) == (0, 100)

    def command(*arguments):
        done = run_command(*arguments, env=site.environment(assembly__grace_seconds=1))
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    command("replay", "--output", output := tmp_path / "replayed.jsonl")
    assert sorted(map(json.loads, output.read_text().splitlines()), key=by_id) == expected(traces)
    (run,) = json.loads(command("explain", trace_id(10), "kafka:", "--format", "json"))["runs"]
    assert [run["record"]] == expected(runs(1, 10))
    examined = command("doctor")
    assert ("100 runs in" in examined, site.repartition in examined, "lack spans" in examined) == (True, True, False)


def test_a_trace_that_is_partly_keyed_by_another_hash_is_joined_and_keyed_input_alone_is_not_forwarded(wide_site):
    site, traces = wide_site, runs(20)

    def send_keyed(trace, value):
        site.send(trace, value, partition=(murmur2(trace.encode()) & 0x7FFFFFFF) % 4)

    for trace, spans in traces.items():
        send_keyed(trace, message(*spans[:2]))
    worker = site.start()
    worker.reaches("classifier_messages_total", 20)
    assert list(site.read(site.repartition, "read_uncommitted")) == []
    for index, (trace, spans) in enumerate(traces.items()):
        site.send("host-1", message(*spans[2:-1]), partition=index % 4).get(30)
        send_keyed(trace, message(spans[-1]))
    assert sorted(site.records(20), key=by_id) == expected(traces)


def test_traces_that_are_open_when_partitions_are_added_stay_whole(site, tmp_path):
    traces = runs(12)
    worker = site.start()
    for trace, spans in traces.items():
        site.send(trace, message(*spans[:-1]))
    worker.reaches("classifier_messages_total", 12)
    site.add_partitions(4)
    site.partitions = 4
    with site.new_producer() as producer:
        for trace, spans in traces.items():
            site.send(trace, message(spans[-1]), producer=producer)
    assert sorted(site.records(12), key=by_id) == expected(traces)
    run_command("replay", "--output", output := tmp_path / "replayed.jsonl", env=site.environment())
    assert sorted(map(json.loads, output.read_text().splitlines()), key=by_id) == expected(traces)


def test_roots_wait_for_the_partitions_of_a_worker_that_has_died(wide_site):
    site, traces = wide_site, runs(12)
    first, second = site.start(), site.start()
    wait_for(
        lambda: all(each.log.count("partitions assigned") and len(lags(each)) == 2 for each in (first, second)),
        "shares",
    )
    alive, dead = min(lags(first)), min(lags(second))
    second.stop(signal.SIGKILL)
    for spans in traces.values():
        site.send(None, message(*spans[:-1]), partition=dead)
        site.send(None, message(spans[-1]), partition=alive)
    assert sorted(site.records(12), key=by_id) == expected(traces)


def lags(worker):
    return [int(each.labels["partition"]) for each in worker.samples() if each.name == "classifier_lag_messages"]


def test_a_piece_is_split_or_gzipped_to_fit_and_is_otherwise_a_dead_letter(wide_site):
    site, noise = wide_site, random.Random(1).randbytes(30_000).hex(" ", 4)
    site.create(site.repartition, 4, max_message_bytes=20_000)
    fitting = {trace_id(1): run_spans(trace_id(1), tools=60, answer="word " * 10_000)}
    hour_ago = int(time.time() - 3600) * 1000
    site.send(
        None, message(*fitting[trace_id(1)], *run_spans(trace_id(2), answer=noise)), partition=2, timestamp_ms=hour_ago
    )
    site.start()
    assert site.records(1) == expected(fitting)
    (letter,) = map(headers, site.wait_for(site.dead, 1))
    assert [letter[f"classifier.{name}"] for name in ("reason", "topic", "partition", "offset")] == [
        "too_large",
        site.input,
        "2",
        "0",
    ]
    # With its original's timestamp, retention would take a backlog's pieces before they are read.
    assert min(each.timestamp for each in site.read(site.repartition)) > hour_ago + 3_000_000


@pytest.mark.parametrize("slow", [0, 1])
def test_a_backlog_is_joined_in_bounded_memory_however_unevenly_it_is_read(slow):
    world, traces = World(max_buffered_bytes=2_500_000), runs(1000)
    for number, spans in enumerate(traces.values()):
        world.input[0].append((T0 + number, None, message(*spans[:-1])))
        world.input[1].append((T0 + number, None, message(spans[-1])))
    world.now = T0 + 5000
    for step in range(400):
        world.read(world.worker, 40, only=[1 - slow] if step % 10 else (0, 1))
        world.commit(world.worker)
    assert [record["complete"] for record in world.records] == [True] * 1000


@pytest.mark.parametrize("shares", [[(0, 1)], [(0,), (1,)]], ids=["one worker", "one partition each"])
@pytest.mark.parametrize("hashers", [(0, 1), (1, 2), (1, 1), (2, 2)])
def test_producers_that_hash_the_trace_id_differently_are_noticed(shares, hashers):
    world, traces = World(), runs(20)
    workers = [world.start(assigned=share) for share in shares]
    for trace, spans in traces.items():
        for hasher, part in zip(hashers, (spans[:2], spans[2:]), strict=True):
            world.input[HASHERS[hasher](trace.encode(), 2)].append((T0, trace.encode(), message(*part)))
    for world.now in range(T0, T0 + 40, 4):
        for worker in workers:
            world.read(worker, None)
            world.commit(worker)
    assert sorted(world.records, key=by_id) == expected(traces)
    assert any(world.pieces.values()) == (hashers[0] != hashers[1])


def test_a_long_run_whose_start_cannot_follow_it_to_its_home_is_incomplete():
    world, trace = World(), trace_id(1)
    *head, tail, root = long_run(trace, 100)
    away = 1 - partition_for(trace.encode(), 2)
    world.input[away] += [(T0, trace.encode(), value) for value in head]
    for world.now in range(T0, T0 + 400, 20):
        world.read(world.worker, None)
        world.commit(world.worker)
        world.input[away] += [(T0 + 1, None, tail), (T0 + 1, None, root)] * (world.now == T0)
    assert {record["complete"] for record in world.records} == {False}


def test_keyed_input_at_home_is_not_forwarded_beside_unkeyed_input():
    world, traces = World(), runs(10)
    world.input[0].append((T0, None, message(*run_spans(trace_id(99)))))
    for trace, spans in traces.items():
        world.input[partition_for(trace.encode(), 2)].append((T0, trace.encode(), message(*spans)))
    for world.now in range(T0, T0 + 200, 40):
        world.read(world.worker, None)
        world.commit(world.worker)
    assert (len(world.records), sum(map(len, world.pieces.values()))) == (11, 1)
