"""The real loop, on a log in memory and a fake clock."""

import pytest
from kafka.errors import KafkaConnectionError

from tests.assemble.feeding import classified
from tests.worker.memory_kafka import MemoryKafka
from tests.worker.traces import message, run_spans, trace_id

*CHILDREN, ROOT = map(message, run_spans(trace_id(1)))


@pytest.fixture
def kafka():
    return MemoryKafka()


@pytest.mark.parametrize(("messages", "wait"), [([*CHILDREN, ROOT], 10), (CHILDREN, 900)], ids=["grace", "idle"])
def test_a_run_is_recorded_when_its_wait_ends(kafka, messages, wait):
    kafka.send(*messages, b"garbage")
    kafka.run_worker(wait + 5)
    assert kafka.records == classified(*messages)
    assert wait <= kafka.written_at[0] < wait + 1
    assert [letter.value for letter in kafka.dead_letters] == [b"garbage"]
    assert kafka.last_commit.offset == len(kafka.input)


def test_the_next_worker_finishes_an_open_trace(kafka):
    kafka.send(*CHILDREN)
    kafka.run_worker(60)
    assert (kafka.records, kafka.last_commit.offset) == ([], 0)
    kafka.send(ROOT)
    kafka.run_worker(15)
    assert kafka.records == classified(*CHILDREN, ROOT)


@pytest.mark.parametrize("faults", [["aborted"], ["unconfirmed"], ["aborted", "aborted", "unconfirmed"]])
def test_failed_commits_give_one_record(kafka, faults):
    kafka.commit_faults = list(faults)
    kafka.send(*CHILDREN, ROOT)
    kafka.run_worker(30)
    assert (kafka.records, kafka.commit_faults) == (classified(*CHILDREN, ROOT), [])


def test_an_outage_fails_readiness_and_closes_no_trace(kafka):
    probes = []

    def begin(worker):
        kafka.outage = KafkaConnectionError("broker away")

    def probe(worker):
        probes.append((worker.healthy(), worker.ready()))

    def end(worker):
        kafka.outage = None

    kafka.send(*CHILDREN, ROOT)
    kafka.run_worker(130, [(2, begin), (99, probe), (100, end), (120, probe)])
    assert probes == [(None, "KafkaConnectionError: broker away"), (None, None)]
    assert kafka.written_at[0] >= 110
