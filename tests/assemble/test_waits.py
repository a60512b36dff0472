import pytest

from tests.assemble.feeding import T0, Feeder, classified
from tests.worker.traces import REMOTE_PARENT, message, run_spans, span, trace_id, verdict

A, B = trace_id(1), trace_id(2)
*CHILDREN, ROOT = run_spans(A)
WHOLE = message(*CHILDREN, ROOT)


def closes_at(feeder, time):
    return not feeder.drain(time - 0.01).outcomes and len(feeder.drain(time).outcomes) == 1


def test_a_trace_closes_when_the_grace_after_its_root_is_over():
    feeder = Feeder().send(0, message(*CHILDREN)).send(600, message(ROOT))
    assert closes_at(feeder, 610)
    assert (feeder.reasons, feeder.records) == (["grace"], classified(WHOLE))


def test_children_that_follow_the_root_renew_the_wait():
    feeder = Feeder().send(0, message(ROOT))
    for step, child in enumerate(CHILDREN, 1):
        feeder.send(9 * step, message(child))
    assert closes_at(feeder, 37)
    assert feeder.records == classified(WHOLE)


def test_a_trace_with_no_root_closes_on_idle():
    feeder = Feeder().send(0, message(*CHILDREN))
    assert closes_at(feeder, 900)
    assert (feeder.reasons, [record["complete"] for record in feeder.records]) == (["idle"], [False])


def test_a_remote_parent_makes_a_root():
    assert closes_at(Feeder().send(0, message(*run_spans(A, parent=77, flags=REMOTE_PARENT))), 10)


def test_an_agent_span_whose_parent_never_comes_is_a_complete_run():
    feeder = Feeder().send(0, message(*run_spans(A, parent=77)))
    assert closes_at(feeder, 900)
    assert feeder.records[0]["complete"]


def test_another_service_s_root_does_not_close_an_agent_that_is_still_running():
    server = span(A, 50, 3, "GET /orders", 1, 1.2, flags=REMOTE_PARENT)
    early, rest = message(CHILDREN[0], server), message(*CHILDREN[1:], ROOT)
    feeder = Feeder().send(0, early).send(300, rest)
    assert closes_at(feeder, 310)
    assert feeder.records == classified(early, rest)


def test_a_parent_that_never_comes_holds_a_rooted_trace_only_until_idle():
    assert closes_at(Feeder().send(0, WHOLE, message(span(A, 50, 49, "query", 1, 2))), 900)


def test_a_required_judge_is_waited_for():
    run = message(*run_spans(A, root={"agent.judge.required": True}))
    feeder = Feeder().send(0, run).send(100, verdict(A))
    assert closes_at(feeder, 220)
    assert feeder.records[0]["judge"]["success"] is True


@pytest.mark.parametrize(
    ("services", "spans", "time"),
    [(["batch-eu"], WHOLE, 60), (["chat"], WHOLE, 1), (["chat", "other"], WHOLE, 10), (["chat"], CHILDREN, 900)],
    ids=["wildcard", "shorter", "the slowest service", "the general idle"],
)
def test_services_have_their_own_waits(services, spans, time):
    feeder = Feeder(services={"batch-*": {"grace_seconds": 60}, "chat": {"grace_seconds": 1}})
    feeder.send(0, *(message(*CHILDREN, *([ROOT] if spans is WHOLE else []), service=name) for name in services))
    assert closes_at(feeder, time)


def test_span_times_never_drive_expiry():
    assert closes_at(Feeder().send(0, message(*run_spans(A, start=-1_749_999_999))), 10)


def test_whole_traces_wait_only_for_the_pieces_that_were_sent_with_them():
    feeder = Feeder(whole_traces=True).send(0, message(ROOT)).send(0.5, message(*CHILDREN)).drain(1.5)
    assert (feeder.records, feeder.reasons) == (classified(WHOLE), ["whole_message"])


def test_the_safe_offset_stays_at_the_oldest_open_trace():
    feeder = (
        Feeder().send(0, message(*run_spans(B))).send(1, message(*CHILDREN)).send(2, message(*run_spans(trace_id(3))))
    )
    assert [feeder.drain(time).partition.safe_offset for time in (5, 20, 901)] == [0, 1, 3]


def test_a_backlog_is_judged_by_message_time():
    def feed(feeder):
        feeder.send(0, message(*CHILDREN)).send(5, message(*run_spans(B)[1:])).send(60, message(run_spans(B)[0]))
        return feeder.send(800, message(ROOT)).drain(100_000)

    live, backlog = feed(Feeder()), feed(Feeder(backlog_at=100_000))
    assert live.records == backlog.records == classified(message(*run_spans(B)[1:])) + classified(WHOLE)
    assert live.late_spans == backlog.late_spans == 1


def test_a_backlog_closes_traces_before_it_is_drained():
    feeder = Feeder(backlog_at=100_000)
    for number in range(300):
        feeder.send(number, message(*run_spans(trace_id(number))))
    assert len(feeder.records) > 150


@pytest.mark.parametrize("stamp", [10**9, 99_999, -(10**9), -1_800_000_001], ids=["future", "now", "past", "none"])
def test_bad_timestamps_harm_no_other_trace(stamp):
    feeder = Feeder(backlog_at=100_000).send(0, message(*CHILDREN))
    for number in range(10, 400):
        feeder.send(number, message(*run_spans(trace_id(number))), stamp=stamp if number % 64 < 12 else None)
    feeder.send(500, message(ROOT)).drain(101_000)
    assert len(feeder.records) == 391
    assert all(record["complete"] for record in feeder.records)


def test_a_timestamp_in_the_future_does_not_split_its_own_trace():
    feeder = Feeder(backlog_at=100_000).send(0, message(CHILDREN[0])).send(1, message(*CHILDREN[1:]), stamp=10**9)
    assert feeder.send(2, message(ROOT)).drain(100_010).records == classified(WHOLE)


def test_a_postponed_wait_ends_later_until_that_is_lifted():
    feeder = Feeder().send(0, WHOLE)
    feeder.partition.postpone(T0 + 5, T0 + 60)
    assert closes_at(feeder, 60)
    feeder.partition.postpone(T0 + 60, T0 + 200)
    assert len(feeder.send(70, message(*run_spans(B))).drain(100).outcomes) == 1
    feeder.partition.postpone(0, 0)
    assert len(feeder.drain(100).outcomes) == 2
