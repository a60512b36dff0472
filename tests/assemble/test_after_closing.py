"""Spans that come under a trace id that was already closed."""

import pytest

from tests.assemble.feeding import Feeder, classified
from tests.worker.traces import REMOTE_PARENT, message, run_spans, span, trace_id, verdict

A = trace_id(1)
*CHILDREN, ROOT = run_spans(A)
WHOLE = message(*CHILDREN, ROOT)


@pytest.mark.parametrize(
    ("late", "spans"),
    [
        (message(run_spans(A, top=1, tools=3)[4]), 1),
        (WHOLE, 4),
        (message(*run_spans(A, top=20, parent=3, start=0.5, tools=0)), 2),
        (verdict(A), 0),  # which is feedback
    ],
    ids=["a child", "the whole trace again", "a sub-agent", "a verdict"],
)
def test_late_spans_are_soon_counted_and_give_no_record(late, spans):
    feeder = Feeder().send(0, WHOLE).send(60, late).drain(70)
    assert (feeder.records, feeder.late_spans) == (classified(WHOLE), spans)


@pytest.mark.parametrize(
    "top", [{}, {"parent": 77, "flags": REMOTE_PARENT}, {"parent": 77}], ids=["no parent", "remote", "never comes"]
)
def test_a_trace_id_reused_for_later_turns_gives_a_record_each(top):
    feeder, expected = Feeder(), []
    for turn in range(3):
        *children, root = run_spans(A, top=100 * turn + 1, start=2000 * turn, **top)
        feeder.send(2000 * turn, message(*children)).send(2000 * turn + 200, message(root))
        expected += classified(message(*children, root))
    assert (feeder.drain(10_000).records, feeder.late_spans) == (expected, 0)


def test_a_later_turn_beside_a_resent_one():
    second = message(*run_spans(A, top=101, start=100))
    feeder = Feeder().send(0, WHOLE).send(100, WHOLE, second).drain(110)
    assert ([record["span_id"][-2:] for record in feeder.records], feeder.late_spans) == (["01", "65"], 4)


def test_the_root_of_a_run_recorded_as_incomplete_is_late():
    feeder = Feeder().send(0, message(*CHILDREN)).send(1000, message(ROOT)).drain(5000)
    assert ([record["complete"] for record in feeder.records], feeder.late_spans) == ([False], 1)


def test_an_agent_that_starts_after_its_request_was_answered_is_recorded():
    feeder = Feeder().send(0, message(span(A, 77, 0, "POST /jobs", 0, 0.1)))
    feeder.send(60, message(*run_spans(A, parent=77, start=50))).drain(5000)
    assert [outcome.skipped is None for outcome in feeder.outcomes] == [False, True]
    assert [record["complete"] for record in feeder.records] == [True]


def test_a_run_is_recorded_again_only_when_the_feedback_window_has_forgotten_it_too():
    feeder = Feeder(late_window_seconds=100, feedback_window_seconds=1000).send(0, WHOLE).send(111, WHOLE).drain(200)
    assert (feeder.records, feeder.late_spans) == (classified(WHOLE), 4)
    assert feeder.send(2000, WHOLE).drain(2100).records == classified(WHOLE) * 2


def test_spans_sent_twice_are_counted_once():
    (outcome,) = Feeder().send(0, WHOLE, WHOLE).drain(10).outcomes
    assert (outcome.records, outcome.duplicate_spans) == (classified(WHOLE), 4)
