"""The default waits, against slow steps, retries and early feedback; and what is done past them."""

import pytest

from classifier.config.settings import AssemblySettings
from tests.assemble.feeding import SHORT_WAITS, Feeder, classified
from tests.worker.traces import message, run_spans, span, trace_id, verdict

A, B = trace_id(1), trace_id(2)
MINUTE, HOUR = 60, 3600
*CHILDREN, ROOT = run_spans(A, tools=3)
HEAD, TAIL = message(*CHILDREN[:3]), message(*CHILDREN[3:], ROOT)


def with_defaults(**assembly):
    return Feeder(**{name: getattr(AssemblySettings(), name) for name in SHORT_WAITS} | assembly)


@pytest.mark.parametrize("step", [25 * MINUTE, HOUR + 30])
def test_a_step_of_up_to_an_hour_keeps_its_run_whole(step):
    feeder = with_defaults().send(0, HEAD).send(step, TAIL).drain(step + 30)
    assert (feeder.records, feeder.late_spans) == (classified(HEAD, TAIL), 0)


@pytest.mark.parametrize("step", [70 * MINUTE, 3 * HOUR, 20 * HOUR])
def test_after_a_longer_step_the_run_has_one_record_and_its_agent_is_named_once(step):
    feeder = with_defaults().send(0, HEAD).send(step, TAIL).send(step + 60, TAIL).drain(step + 2 * HOUR)
    assert [(record["complete"], record["labels"]["agent"]) for record in feeder.records] == [(False, None)]
    (named,) = [record for outcome in feeder.outcomes for record in outcome.unmeasured]
    assert (named["labels"]["agent"], named["complete"], named["outcome"]) == ("helper", False, "inconclusive")
    assert {outcome.outwaited for outcome in feeder.outcomes if outcome.late_spans} == {"assembly.idle_seconds"}


def test_the_rest_of_a_run_is_known_by_its_time_when_its_top_span_was_not_named():
    under_a_step = [span(A, 20 + n, 19, each.name, n, n + 1) for n, each in enumerate(CHILDREN[:3])]
    for copy, each in zip(under_a_step, CHILDREN, strict=False):
        copy.attributes.extend(each.attributes)
    feeder = with_defaults().send(0, message(*under_a_step)).send(5 * HOUR, TAIL).drain(8 * HOUR)
    assert [record["complete"] for record in feeder.records] == [False]


@pytest.mark.parametrize("step", [70 * MINUTE, 5 * HOUR])
def test_a_run_whose_sub_agent_was_recorded_alone_is_not_called_complete(step):
    worker = message(*run_spans(A, top=50, parent=1, agent="worker"))
    feeder = with_defaults().send(0, worker).send(step, HEAD, TAIL).drain(8 * HOUR)
    assert [(each["labels"]["agent"], each["complete"]) for each in feeder.records] == [
        ("worker", True),
        ("helper", False),
    ]


def test_a_span_that_comes_hours_after_its_run_gives_no_second_record():
    feeder = with_defaults().send(0, HEAD, TAIL).send(5 * HOUR, HEAD).drain(8 * HOUR)
    assert (feeder.records, feeder.late_spans) == (classified(HEAD, TAIL), 3)


@pytest.mark.parametrize("delay", [12, 29])
def test_a_batch_that_is_retried_is_waited_for(delay):
    assert with_defaults().send(0, TAIL).send(delay, HEAD).drain(delay + 30).records == classified(HEAD, TAIL)


@pytest.mark.parametrize("late", [3, len(CHILDREN)], ids=["some steps", "every step"])
def test_a_batch_that_comes_later_still_blames_the_grace(late):
    feeder = with_defaults().send(0, message(*CHILDREN[late:], ROOT)).send(45, message(*CHILDREN[:late])).drain(100)
    assert [outcome.outwaited for outcome in feeder.outcomes] == ["", "assembly.grace_seconds"]


def test_a_full_buffer_shortens_the_grace_before_it_makes_any_run_incomplete():
    feeder = with_defaults(max_buffered_bytes=100_000).send(0, HEAD)
    for second in range(1, 100):
        feeder.send(second, *(message(*run_spans(trace_id(10 * second + each))) for each in range(3)))
        assert feeder.stream.assembler.buffered_bytes <= 100_000
    feeder.send(100, TAIL).drain(200)
    assert [record["complete"] for record in feeder.records] == [True] * 298
    assert "short_grace" in feeder.reasons


def test_a_full_buffer_gives_up_abandoned_traces_before_it_shortens_the_grace():
    feeder = with_defaults(max_buffered_bytes=100_000)
    feeder.send(0, *(message(*run_spans(trace_id(1000 + each))[:-1]) for each in range(50)))
    for second in range(2000, 2040):
        feeder.send(second, message(*run_spans(trace_id(second))))
    assert "memory" in feeder.reasons
    assert "short_grace" not in feeder.reasons


@pytest.mark.parametrize("ahead", [45, 10 * MINUTE])
def test_feedback_ten_minutes_ahead_of_its_run_is_matched(ahead):
    link = span(B, 1, 0, "review", 0, 1, {"gen_ai.evaluation.name": "tests", "gen_ai.evaluation.score.label": "pass"})
    link.links.add(trace_id=bytes.fromhex(A), span_id=ROOT.span_id)
    feeder = with_defaults().send(0, verdict(A), message(link))
    for second in range(5, ahead, 5):
        feeder.drain(second)
    feeder.send(ahead, HEAD, TAIL).drain(ahead + 30)
    assert [one["run_id"] for one in feeder.feedback] == [feeder.records[0]["id"]] * 2


def test_feedback_whose_run_never_comes_is_unmatched_after_its_wait():
    feeder = with_defaults().send(0, verdict(A)).drain(60).drain(629)
    assert not feeder.feedback
    assert [one["run_id"] for one in feeder.drain(630).feedback] == [None]
