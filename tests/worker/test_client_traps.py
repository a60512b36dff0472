"""kafka-python has ways of losing or repeating a commit quietly. Each is provoked on a real broker."""

import json
import os
import signal
import threading
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaTimeoutError
from kafka.record import MemoryRecords

from classifier.config.settings import Settings
from classifier.kafka.topics import ensure_topics
from classifier.monitoring.metrics import Metrics
from classifier.pipeline import Pipeline
from classifier.worker.commit_log import Batch, Committed
from classifier.worker.loop import KafkaClients, Worker
from classifier.worker.reader import InputReader
from classifier.worker.state import WorkerState
from classifier.worker.writer import CommitFailed, Writer, fence
from tests.assemble.feeding import rubric
from tests.support.servers import wait_for
from tests.worker.traces import message, run_spans, trace_id

pytestmark = pytest.mark.server


def batch(offset, partition=0):
    made = Batch(partition, records=[(b"{}", 0)], commit=Committed(offset, ""))
    made.counts.records.append(({"trace_id": "key"}, b"{}"))
    return made


@pytest.fixture
def join():
    opened = []

    def member(site, **client_options):
        settings = site.kafka_settings(client_options=client_options)
        site.create(site.output)
        ensure_topics(site.admin, settings)
        opened.append(reader := InputReader(settings))
        wait_for(lambda: (reader.poll(1), reader.membership)[1], "the join", interval=0)

        def writer(partition=0):
            opened.append(Writer(settings, partition, {}))
            return opened[-1]

        return SimpleNamespace(reader=reader, membership=reader.membership, writer=writer, settings=settings)

    yield member
    for each in opened:
        each.close()


def offsets(site):
    return {partition: committed.offset for partition, committed in site.committed().items()}


def test_an_expired_send_commits_no_offset(site, join):
    member = join(site, request_timeout_ms=3000, delivery_timeout_ms=3200)
    writer = member.writer()
    # The client sends nothing to a muted partition, as when its leader is away.
    writer._producer._accumulator.muted.add(TopicPartition(site.output, 0))
    with pytest.raises(CommitFailed, match="Expiring"):
        writer.commit([batch(5)], member.membership)
    member.writer()
    assert offsets(site) == {}


def test_a_produce_error_that_bumps_the_epoch_fails_the_commit(site, join):
    member = join(site)
    writer = member.writer()
    writer.commit([batch(1)], member.membership)
    writer._producer._transaction_manager.set_sequence_number(TopicPartition(site.output, 0), 99)
    with pytest.raises(CommitFailed, match="OutOfOrderSequence"):
        writer.commit([batch(2)], member.membership)
    member.writer().commit([batch(2)], member.membership)
    assert len(site.wait_for(site.output, 2)) == 2


def test_the_offsets_of_a_failed_transaction_do_not_reach_the_next(wide_site, join):
    member = join(wide_site)
    writer = member.writer()
    with pytest.raises(CommitFailed):
        writer.commit([batch(7, partition=1)], member.membership._replace(generation_id=99))
    with pytest.raises(CommitFailed, match="earlier transaction"):
        writer.commit([batch(3)], member.membership)
    member.writer().commit([batch(3)], member.membership)
    assert member.reader.committed([0, 1]) == {0: Committed(3, ""), 1: None}


def test_an_evicted_member_commits_nothing(site, join):
    member = join(site, max_poll_interval_ms=2000)
    wait_for(lambda: member.reader.membership is None, "the eviction")
    evicted = member.reader._consumer.group_metadata()
    assert evicted.generation_id == -1
    for membership in (evicted, member.membership):
        with pytest.raises(CommitFailed):
            member.writer().commit([batch(5)], membership)
    member.writer()
    assert (offsets(site), list(site.read(site.output))) == ({}, [])


def test_a_commit_that_hangs_is_given_up(secure, own_site, join):
    member = join(own_site, transaction_timeout_ms=4000)
    writer = member.writer()
    os.kill(secure.node.pid, signal.SIGSTOP)
    try:
        with pytest.raises(CommitFailed, match="did not finish the transaction in 4 s"):
            writer.commit([Batch(0, commit=Committed(5, ""))], member.membership)
    finally:
        os.kill(secure.node.pid, signal.SIGCONT)


def test_a_join_costs_a_busy_group_one_generation(wide_site):
    first = wide_site.start().until_ready()
    second = wide_site.start()
    numbers = iter(range(10**6))

    def ready_under_load():
        for _ in range(20):
            wide_site.send(trace := trace_id(next(numbers)), message(*run_spans(trace)))
        return second.metric("agent_runs_total")

    wait_for(ready_under_load, "the second worker's first record")
    lines = map(json.loads, first.log.splitlines())
    *_, alone, shared = [line for line in lines if "generation" in line]
    assert (len(alone["partitions"]), shared["generation"]) == (4, alone["generation"] + 1)


def test_a_worker_with_traces_to_close_still_waits_in_its_join(site, monkeypatch):
    waits, poll = [], InputReader.poll
    pipeline = Pipeline(Settings(kafka=site.kafka_settings()), rubric())
    worker = Worker(
        pipeline, Metrics(pipeline.rubric, pipeline.settings.metrics), KafkaClients(pipeline.settings.kafka), time
    )
    monkeypatch.setattr(WorkerState, "has_due", lambda *_: True)
    monkeypatch.setattr(
        InputReader, "poll", lambda self, wait: (waits.append((self.membership, wait)), poll(self, wait))[1]
    )
    (thread := threading.Thread(target=worker.run)).start()
    try:
        wait_for(lambda: worker.ready() is None, "the join")
    finally:
        worker.stop()
        thread.join()
    assert min(wait for membership, wait in waits if not membership) > 0


def test_a_join_for_new_partitions_is_not_forgotten_between_polls(site, join):
    reader = join(site, metadata_max_age_ms=200).reader
    site.admin.create_partitions({site.input: 2})
    wait_for(lambda: (reader.poll(0), time.sleep(0.05), not reader.membership)[2] or reader.assigned[1:], "the rejoin")
    time.sleep(1)
    wait_for(lambda: (reader.poll(1), reader.membership)[1], "the join", timeout=30, interval=0)
    assert reader.assigned == [0, 1]


def test_an_answer_that_came_too_late_is_not_taken_for_the_committed_offset(site, join):
    member = join(site)
    writer = member.writer()
    writer.commit([batch(1)], member.membership)
    assert member.reader.committed([0]) == {0: Committed(1, "")}
    with pytest.raises(KafkaTimeoutError):
        member.reader._consumer.committed(TopicPartition(site.input, 0), timeout_ms=0)
    writer.commit([batch(2)], member.membership)
    assert member.reader.committed([0]) == {0: Committed(2, "")}


def test_an_offset_that_a_transaction_holds_is_named(site, join):
    member = join(site)
    with closing(site.new_producer(transactional_id=f"{site.group}-other")) as other:
        other.init_transactions()
        other.begin_transaction()
        other.send_offsets_to_transaction({TopicPartition(site.input, 0): OffsetAndMetadata(4)}, member.membership)
        with pytest.raises(KafkaTimeoutError, match=r"partition 0: .* an open transaction holds the offset"):
            member.reader.committed([0])
        other.commit_transaction()
    assert member.reader.committed([0]) == {0: Committed(4, "")}


def test_a_transaction_marker_that_compaction_emptied_is_passed(secure, own_site, join):
    eager = {"segment_ms": 50, "delete_retention_ms": 50, "min_cleanable_dirty_ratio": 0}
    own_site.create(own_site.state, cleanup_policy="compact", **eager)
    member = join(own_site)
    with closing(own_site.new_producer(transactional_id=f"{own_site.group}-0")) as dead:
        dead.init_transactions()
        dead.begin_transaction()
        dead.send(own_site.state, b"aborted", b"1").get(30)
        member.writer()

    def a_marker_is_empty():
        own_site.producer.send(own_site.state, b"kept", b"2").get(30)
        for segment in (secure.node.directory / "data" / f"{own_site.state}-0").glob("*.log"):
            with suppress(FileNotFoundError):
                batches = iter(MemoryRecords(segment.read_bytes()).next_batch, None)
                if any(each.is_control_batch and not list(each) for each in batches):
                    return True

    wait_for(a_marker_is_empty, "compaction")
    assert {message[1:] for message in member.reader.state(0, lambda: None)} == {(b"2", b"kept")}


def test_a_dead_owner_s_open_transaction_is_aborted_at_once(wide_site, join):
    member = join(wide_site)
    options = {"transactional_id": f"{wide_site.group}-2", "transaction_timeout_ms": 600_000}
    with closing(wide_site.new_producer(**options)) as dead:
        dead.init_transactions()
        dead.begin_transaction()
        dead.send(wide_site.output, b"never committed").get(30)
        fence(member.settings, wide_site.admin, [1, 2, 3])
        member.writer().commit([batch(1)], member.membership)
        assert [each.value for each in wide_site.wait_for(wide_site.output, 1)] == [b"{}"]
