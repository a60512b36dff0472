"""The real loop, on a log in memory and a fake clock."""

import pytest
from kafka.errors import KafkaConnectionError
from structlog.testing import capture_logs

from tests.assemble.feeding import classified, pipeline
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


def test_a_backlog_that_comes_slowly_is_recorded_while_it_is_read(kafka):
    runs = [message(*run_spans(trace_id(number))) for number in range(200)]
    for value in runs:
        kafka.send(value)
        kafka.clock.sleep(1)
    kafka.clock.sleep(1000)
    kafka.poll_limit = 1
    kafka.run_worker(30)
    assert kafka.records == [record for value in runs for record in classified(value)]
    assert kafka.written_at[0] < kafka.written_at[-1] - 10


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
    kafka.run_worker(180, [(2, begin), (99, probe), (100, end), (120, probe)])
    assert probes == [(None, "KafkaConnectionError: broker away"), (None, None)]
    assert 160 <= kafka.written_at[0] < 165


def sending(kafka, *values):
    return lambda worker: kafka.send(*values)


def setting(owner, name, value):
    return lambda worker: setattr(owner, name, value)


def test_a_partition_with_no_leader_stops_no_other(kafka):
    kafka.assigned, kafka.leaderless, probes = [0, 1], {1}, []
    kafka.send(*CHILDREN, ROOT)

    def probe(worker):
        probes.append((worker.ready(), set(kafka.paused), set(kafka.other_commits)))

    with capture_logs() as lines:
        kafka.run_worker(40, [(30, probe), (31, setting(kafka, "leaderless", set())), (35, probe)])
    assert (kafka.records, int(kafka.written_at[0])) == (classified(*CHILDREN, ROOT), 10)
    assert probes == [(None, {1}, set()), (None, set(), {1})]
    assert [line["partitions"] for line in lines if "no leader" in line["event"]] == [[1]]


def test_a_worker_whose_only_partition_has_no_leader_is_not_ready(kafka):
    kafka.leaderless, probes = {0}, []
    kafka.run_worker(5, [(3, lambda worker: probes.append(worker.ready()))])
    assert "leader" in probes[0]


OUTAGES = [("outage", KafkaConnectionError("away"), None), ("leaderless", {0}, set())]


@pytest.mark.parametrize(("name", "away", "back"), OUTAGES, ids=["broker", "leader"])
@pytest.mark.parametrize("root_at", [1, 61], ids=["root before it", "root after it"])
@pytest.mark.parametrize("stop_at", [70, 120], ids=["successor", "same worker"])
def test_spans_that_a_producer_held_back_through_an_outage_join_their_root(kafka, name, away, back, root_at, stop_at):
    events = [(3, setting(kafka, name, away)), (60, setting(kafka, name, back)), (root_at, sending(kafka, ROOT))]
    late = [(104, sending(kafka, *CHILDREN))]
    kafka.run_worker(stop_at, sorted(events + late * (stop_at > 104), key=lambda event: event[0]))
    kafka.run_worker(70, late * (stop_at < 104))
    assert kafka.records == classified(*CHILDREN, ROOT)


def test_a_worker_that_starts_after_an_outage_learns_of_it_from_the_new_leader(kafka):
    kafka.run_worker(3)
    kafka.clock.sleep(100)
    kafka.epoch += 1
    kafka.send(ROOT)
    kafka.run_worker(120, [(150, sending(kafka, *CHILDREN))])
    assert kafka.records == classified(*CHILDREN, ROOT)


def test_the_wait_after_an_outage_ends_and_later_runs_wait_as_usual(kafka):
    events = [(1, setting(kafka, "leaderless", {0})), (8, setting(kafka, "leaderless", set()))]
    kafka.run_worker(60, [*events, (30, sending(kafka, *CHILDREN, ROOT))])
    assert 40 <= kafka.written_at[0] < 41


def test_the_wait_after_an_outage_gives_way_before_the_buffer_overflows(kafka):
    runs = [message(*run_spans(trace_id(number))) for number in range(200)]
    events = [(1, setting(kafka, "leaderless", {0})), (100, setting(kafka, "leaderless", set()))]
    events += [(101 + number / 4, sending(kafka, run)) for number, run in enumerate(runs)]
    one_run = pipeline().decode(runs[0])[0]
    kafka.run_worker(200, events, max_buffered_bytes=120 * len(one_run.payload), grace_seconds=1)
    assert [record["incomplete_reason"] for record in kafka.records] == [None] * 200


def test_a_time_that_a_fast_clock_committed_does_not_stop_the_successor(kafka):
    done, kafka.tells_time, kafka.clock.error = message(*run_spans(trace_id(2))), False, 3600
    kafka.run_worker(30, [(5, sending(kafka, done, *CHILDREN))])
    kafka.clock.error = 0
    kafka.send(ROOT, done, fresh := message(*run_spans(trace_id(3))))
    with capture_logs() as lines:
        kafka.run_worker(12)
    assert kafka.records == [*classified(done), *classified(*CHILDREN, ROOT), *classified(fresh)]
    assert [line["seconds"] // 100 for line in lines if "in the future" in line["event"]] == [35]


def test_a_fast_worker_goes_by_the_broker_s_clock_and_closes_no_trace_early(kafka):
    kafka.send(*CHILDREN)
    kafka.run_worker(5)
    kafka.clock.error = 3600
    with capture_logs() as lines:
        kafka.run_worker(60, [(40, sending(kafka, ROOT))])
    assert kafka.records == classified(*CHILDREN, ROOT)
    assert [line["seconds"] for line in lines if "ahead of the broker" in line["event"]] == [3600]


@pytest.mark.parametrize("tells_time", [True, False])
@pytest.mark.parametrize(("before", "after"), [(0, 3600), (3600, 0), (0, -3600), (-3600, 0)])
def test_a_clock_that_is_set_under_a_running_worker_neither_stalls_nor_splits_a_trace(kafka, before, after, tells_time):
    kafka.clock.error, kafka.tells_time = before, tells_time
    events = [(5, sending(kafka, *CHILDREN)), (20, setting(kafka.clock, "error", after)), (40, sending(kafka, ROOT))]
    kafka.run_worker(60, events)
    assert kafka.records == classified(*CHILDREN, ROOT)


def run_for_a_while(kafka):
    """Many state entries are written and deleted, and then one trace is left open."""
    events = [(2 * number, sending(kafka, message(*run_spans(trace_id(10 + number))))) for number in range(100)]
    kafka.run_worker(210, [*events, (200, sending(kafka, *CHILDREN))], grace_seconds=1, late_window_seconds=10)
    kafka.send(ROOT)


def test_a_takeover_does_not_read_the_state_that_was_deleted_long_ago(kafka):
    run_for_a_while(kafka)
    kafka.run_worker(15)
    assert kafka.records[100:] == classified(*CHILDREN, ROOT)
    assert 0 < kafka.state_read < len(kafka.state_entries) / 10


def test_state_that_was_copied_to_other_offsets_is_still_found(kafka):
    run_for_a_while(kafka)
    kafka.state_entries = [(key, value) for key, value in dict(kafka.state_entries).items() if value]
    with capture_logs() as lines:
        kafka.run_worker(15)
    assert kafka.records[100:] == classified(*CHILDREN, ROOT)
    assert [line for line in lines if line["log_level"] == "error"] == []
