"""A user who changes their mind, and which run a verdict is for."""

import json
import re
from itertools import permutations
from types import SimpleNamespace

import pytest

from classifier.model.feedback import judged_run
from tests.assemble.feeding import T0, Feeder, classified, pipeline
from tests.support.command import run_command
from tests.worker.traces import message, pairs, response_verdict, run_spans, trace_id, verdict, vote

A = trace_id(1)
RUN = message(*run_spans(A))


def votes(text):
    return [vote(A, second, up=letter == "U") for second, letter in enumerate(text)]


def said(feedback):
    """As a reader sees it, that keeps the first of each id and goes by time."""
    assert len({one["id"] for one in feedback}) == len(feedback)
    return "".join("UD"[one["verdict"] == "fail"] for one in sorted(feedback, key=lambda one: one["evaluated_at"]))


@pytest.mark.parametrize(("sent", "counted"), [("UDU", "UDU"), ("UUDDUU", "UDU"), ("DUDUD", "DUDUD"), ("UUU", "U")])
@pytest.mark.parametrize(("first", "apart"), [(1000, 1), (1000, 100), (501, 1), (100, 100)])
def test_each_change_of_a_vote_counts_once_as_in_classify(sent, counted, first, apart):
    feeder, sending = Feeder(feedback_wait_seconds=600), votes(sent)
    timed = [(first + apart * index, value) for index, value in enumerate(sending)]
    for at, value in sorted([(500, RUN), *timed, *((3000 + at, value) for at, value in timed)]):
        feeder.send(at, value)
    whole = pipeline()
    expected = whole.classify([part for value in (RUN, *sending) for part in whole.decode(value)]).feedback
    assert said(feeder.drain(9000).feedback) == said(expected) == counted
    assert {one["id"] for one in feeder.feedback} == {one["id"] for one in expected}
    assert all(one["run_id"] for one in feeder.feedback)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_last_vote_stands_in_whatever_order_they_arrive(order):
    feeder, sending = Feeder().send(0, RUN), votes("UDU")
    for place, index in enumerate(order, 1):
        feeder.send(100 * place, sending[index])
    assert said(feeder.drain(9000).feedback).endswith("U")


@pytest.mark.parametrize("at", [0, 200, 5000])
def test_an_evaluation_that_names_only_a_response_finds_its_run(at):
    *steps, root = run_spans(A)
    steps[-1].attributes.extend(pairs({"gen_ai.response.id": "resp-1"}))
    feeder = Feeder(feedback_wait_seconds=600)
    for time, value in sorted([(100, message(*steps, root)), (at, response_verdict("resp-1"))]):
        feeder.send(time, value)
    (feedback,) = feeder.drain(9000).feedback
    assert (feedback["trace_id"], feedback["run_id"]) == (A, feeder.records[0]["id"])


def test_in_a_backlog_a_partition_whose_runs_are_read_but_not_yet_recorded_is_still_searched():
    *steps, root = run_spans(A)
    steps[-1].attributes.extend(pairs({"gen_ai.response.id": "resp-1"}))
    stream = Feeder().stream
    stream.matcher.spread(2, lambda trace_id: int(trace_id == A))
    for number, value in enumerate([response_verdict("resp-1"), message(*steps, root)]):
        list(stream.add(stream.decode(value)[0], T0 + 9000, partition=number, timestamp=T0))
        stream.assembler.partition(number).clock.advance(T0 + 9000)
        stream.matcher.partition(number)
    assert not [one for outcome in stream.due(0) for one in outcome.feedback]
    assert list(stream.matcher.partition(0).leaving.values()) == [1]


@pytest.mark.parametrize(
    ("span_id", "time", "inner", "judged"),
    [
        (None, None, {}, "late"),
        (None, 30, {}, "late"),
        (None, 15, {}, "early"),
        (None, 5, {}, "early"),
        ("early", 30, {}, "early"),
        ("step", 30, {}, None),
        ("step", 30, {"early": ["step"]}, "early"),
        ("step", 30, {"late": ["other"]}, "early"),
        ("request", 30, {"early": ["step"], "late": ["other"]}, "late"),
    ],
)
def test_a_verdict_is_for_the_run_that_holds_its_span_and_is_never_guessed(span_id, time, inner, judged):
    runs = {name: SimpleNamespace(span_id=name, time=start) for name, start in [("late", 20), ("early", 10)]}
    assert judged_run(span_id, time, runs, inner) == judged


@pytest.mark.parametrize("top", [None, 1, 101])
def test_the_stream_classify_and_the_reports_give_a_verdict_to_the_same_run(tmp_path, top):
    turns = message(*run_spans(A, agent="first"), *run_spans(A, top=101, start=100, agent="second"))
    given, agent = verdict(A, top, passed=False, name="thumbs"), "second" if top == 101 else "first"
    feeder, whole = Feeder().send(0, turns).send(500, given).drain(900), pipeline()
    (in_time,) = whole.classify([*whole.decode(turns), *whole.decode(given)]).feedback
    assert [one["labels"]["agent"] for one in (*feeder.feedback, in_time)] == [agent] * 2

    lines = [*feeder.records, *whole.classify(whole.decode(given)).feedback]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    listed = run_command("report", tmp_path / "all.jsonl", "--where", "feedback=fail", "--by", "agent").stdout
    assert [name for name in ("first", "second") if re.search(rf"agent.{{1,3}}{name}", listed)] == [agent]


@pytest.mark.parametrize("at", [5, 500])
def test_a_thumb_changes_no_record_whenever_it_comes(at):
    feeder = Feeder().send(0, RUN).send(at, vote(A, 0, up=False)).drain(900)
    assert feeder.records == classified(RUN)
    assert [(one["verdict"], one["outcome"]) for one in feeder.feedback] == [("fail", feeder.records[0]["outcome"])]
