"""Feedback through the stream, by a hand-turned clock. Grace is 10 s, and the wait for an unknown run 20 s more."""

import pytest

from classifier.pipeline import matching
from classifier.pipeline.matching import Matcher
from classifier.pipeline.stream import Stream
from tests.assemble.feeding import T0, Feeder, classified, feeder_with, pipeline
from tests.worker.traces import REMOTE_PARENT, linked_verdict, message, run_spans, span, trace_id, verdict, verdict_span

A, B = trace_id(1), trace_id(2)
HOUR = 3600
ANNOTATION = {"annotations.0.annotation.name": "tests", "annotations.0.annotation.label": "fail"}
EVALUATOR = {"openinference.span.kind": "EVALUATOR", "output.value": '{"label": "fail"}'}
WAYS = {
    "log by span": verdict(A, passed=False),
    "log by inner span": verdict(A, 3, passed=False),
    "log by trace": verdict(A, None, passed=False),
    "event under the top": message(verdict_span(A, passed=False)),
    "event under an inner span": message(verdict_span(A, 3, passed=False)),
    "event under a remote parent": message(verdict_span(A, passed=False, flags=REMOTE_PARENT), service="judge"),
    "annotation": message(span(A, 900, 1, "review", 60, 61, ANNOTATION)),
    "evaluator with its model call": message(
        run_spans(A, tools=0, top=900, start=60)[0], span(A, 900, 1, "tests", 60, 61, EVALUATOR)
    ),
    "link": linked_verdict(B, A, passed=False),
}
RUN = message(*run_spans(A, fails=True))


def assert_judges(feedback, record):
    taken = [feedback[name] for name in ("run_id", "labels", "outcome", "fired", "trace_id")]
    assert taken == [record[name] for name in ("id", "labels", "outcome", "fired", "trace_id")]


@pytest.mark.parametrize("delay", [20, 1200, 23 * HOUR])
@pytest.mark.parametrize("way", WAYS)
def test_late_feedback_is_matched_within_its_grace_and_once(way, delay):
    feeder = Feeder().send(0, RUN).send(delay, WAYS[way]).drain(delay + 10)
    (feedback,) = feeder.feedback
    assert_judges(feedback, feeder.records[0])
    assert (feedback["verdict"], feedback["outcome"]) == ("fail", "flagged")

    feeder.send(delay + 60, WAYS[way]).send(delay + 1800, WAYS[way]).drain(delay + HOUR)
    assert (len(feeder.records), feeder.feedback, feeder.late_spans) == (1, [feedback], 0)
    assert not any(outcome.skipped for outcome in feeder.outcomes)


@pytest.mark.parametrize("sent_at", [20, 28, 100, 305])
@pytest.mark.parametrize("way", WAYS)
def test_feedback_just_before_its_run_or_during_it_is_matched(way, sent_at):
    first, *rest = map(message, run_spans(A, fails=True))
    feeder = Feeder()
    for at, values in sorted([(25, [first]), (300, rest), (sent_at, [WAYS[way]])]):
        feeder.send(at, *values)
    feeder.drain(320)
    assert feeder.records == classified(first, *rest, *([] if way == "link" else [WAYS[way]]))
    (feedback,) = feeder.feedback
    assert_judges(feedback, feeder.records[0])
    assert len(feeder.send(2000, WAYS[way]).drain(HOUR).feedback) == 1


@pytest.mark.parametrize("way", WAYS)
def test_feedback_on_an_unknown_run_waits_for_it_and_is_then_unmatched_and_once(way):
    feeder = Feeder().send(0, WAYS[way]).drain(15).send(29, RUN).drain(40)
    assert [one["run_id"] for one in feeder.feedback] == [feeder.records[0]["id"]]

    feeder = Feeder().send(0, WAYS[way]).drain(29)
    assert not feeder.feedback
    (feedback,) = feeder.drain(30).feedback
    assert (feedback["trace_id"], feedback["run_id"], feedback["outcome"]) == (A, None, None)
    assert (feeder.send(2000, WAYS[way]).drain(HOUR).feedback, feeder.records) == ([feedback], [])


def test_a_run_that_comes_long_after_its_verdict_still_has_it_in_its_record():
    feeder = Feeder().send(0, verdict(A)).send(200, RUN).drain(HOUR)
    assert (feeder.records, len(feeder.feedback)) == (classified(RUN, verdict(A)), 1)


def test_a_top_span_that_is_sent_again_with_an_annotation_gives_no_second_record():
    again = message(run_spans(A, root=ANNOTATION)[-1])
    feeder = Feeder().send(0, RUN).send(5 * HOUR, again).drain(5 * HOUR + 10)
    ((record,), (feedback,)) = feeder.records, feeder.feedback
    assert_judges(feedback, record)


def test_spans_that_come_late_beside_feedback_are_still_counted():
    feeder = Feeder().send(0, RUN).send(60, verdict(A), message(run_spans(A)[1])).drain(100)
    assert (len(feeder.records), len(feeder.feedback), feeder.late_spans) == (1, 1, 1)


@pytest.mark.parametrize("apart", [0, 100])
@pytest.mark.parametrize(("named", "agent"), [(1, "first"), (3, "first"), (101, "next"), (103, "next"), (None, "next")])
def test_of_a_trace_s_runs_the_one_with_the_span_is_judged_or_else_the_latest(named, agent, apart):
    feeder = Feeder().send(0, message(*run_spans(A, agent="first")))
    feeder.send(apart, message(*run_spans(A, top=101, start=20, agent="next")))
    (feedback,) = feeder.send(2 * HOUR, verdict(A, named)).drain(2 * HOUR + 10).feedback
    assert feedback["labels"]["agent"] == agent


def test_the_sender_s_service_need_not_be_one_that_is_classified():
    feeder = feeder_with(include_services=["shop"]).send(0, RUN).send(2 * HOUR, WAYS["link"]).drain(2 * HOUR + 10)
    assert_judges(feeder.feedback[0], feeder.records[0])


def test_a_run_is_forgotten_after_a_day():
    feeder = Feeder().send(0, RUN).drain(2 * HOUR).send(25 * HOUR, verdict(A)).drain(26 * HOUR)
    assert [one["run_id"] for one in feeder.feedback] == [None]


def test_the_latest_runs_up_to_the_limit_are_remembered():
    feeder = Feeder(max_remembered_runs=200)
    feeder.send(0, *(message(*run_spans(trace_id(number), tools=0)) for number in range(300)))
    order = [record["trace_id"] for record in feeder.drain(10).records]
    feeder.send(2 * HOUR, *map(verdict, order)).drain(3 * HOUR)
    matched = {one["trace_id"] for one in feeder.feedback if one["run_id"]}
    assert len(feeder.feedback) == 300
    assert set(order[-200:]) <= matched <= set(order[-210:])


def test_the_memory_keeps_to_its_bytes_and_so_does_what_waits(monkeypatch):
    monkeypatch.setattr(matching, "MAX_MEMORY_BYTES", 10_000)
    monkeypatch.setattr(matching, "MAX_WAITING", 50)
    feeder = Feeder().send(0, *(verdict(trace_id(number)) for number in range(1500))).drain(10)
    here = feeder.stream.matcher.partition(0)
    assert (len(here.waiting), len(feeder.feedback)) == (50, 1450)
    assert here.memory.size <= 10_000 + 8 * 256
    assert len(feeder.drain(30).feedback) == 1500


def test_what_waits_at_the_end_of_the_input_is_given_out():
    stream = Feeder().send(0, WAYS["link"]).drain(15).stream
    assert [one["run_id"] for outcome in stream.finish() for one in outcome.feedback] == [None]


def test_streams_that_share_a_matcher_match_across_partitions_in_any_order():
    matcher, found = Matcher(pipeline().settings.assembly), []
    for partition, value in enumerate([WAYS["link"], RUN]):
        stream = Stream(pipeline(), matcher)
        outcomes = [*stream.add(stream.decode(value)[0], T0, partition=partition, timestamp=T0)]
        outcomes += [*stream.due(partition, drained_at=T0 + HOUR), *stream.finish()]
        found += [one["outcome"] for outcome in outcomes for one in outcome.feedback]
    assert (found, list(matcher.finish())) == (["flagged"], [])
