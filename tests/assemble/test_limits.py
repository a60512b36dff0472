import gc
import gzip
import random

import pytest
from google.protobuf.message import Message

from classifier.assemble import Marker
from tests.assemble.feeding import T0, Feeder, classified
from tests.worker.traces import message, run_spans, span, trace_id

A = trace_id(1)


def test_at_the_memory_cap_the_oldest_traces_close_as_incomplete():
    feeder, noise = Feeder(max_buffered_bytes=100_000), random.Random(1)
    for number in range(40):
        feeder.send(number, message(*run_spans(trace_id(number), answer=noise.randbytes(5000).hex())[:-1]))
        assert feeder.stream.assembler.buffered_bytes <= 100_000
    assert len(feeder.records) >= 20
    assert trace_id(39) not in [record["trace_id"] for record in feeder.records]
    assert {record["incomplete_reason"] for record in feeder.records} == {"memory_limit"}
    assert set(feeder.reasons) == {"memory"}
    assert feeder.drain(1000).stream.assembler.buffered_bytes == 0
    assert sorted(record["trace_id"] for record in feeder.records) == sorted(map(trace_id, range(40)))


def test_repetitive_traces_are_compressed_rather_than_closed():
    feeder = Feeder(max_buffered_bytes=200_000)
    values = [message(*run_spans(trace_id(number), answer="It is done. " * 2000)) for number in range(30)]
    feeder.send(0, *values).drain(10)
    assert sorted(feeder.records, key=str) == sorted((classified(value)[0] for value in values), key=str)


@pytest.mark.parametrize(("limit", "reason"), [({}, "trace_too_old"), ({"max_trace_bytes": 10_000}, "trace_too_large")])
def test_an_endless_trace_gives_one_record_and_frees_the_offset(limit, reason):
    feeder = Feeder(max_age_seconds=50, **limit)
    for time, each in enumerate(run_spans(A, tools=100)[:-1]):
        feeder.send(time, message(each))
    assert feeder.partition.safe_offset > 140
    assert [record["incomplete_reason"] for record in feeder.drain(5000).records] == [reason]
    assert feeder.late_spans == 201 - len(feeder.outcomes[0].closed.fragments) > 0


def test_a_run_whose_first_spans_were_dropped_at_a_limit_is_incomplete():
    feeder = Feeder(max_age_seconds=50).send(0, message(run_spans(A, top=1, tools=3)[5]))
    feeder.send(60, message(*run_spans(A))).drain(80)
    assert [record["incomplete_reason"] for record in feeder.records] == ["spans_missing"]


def test_markers_and_deadlines_stay_bounded():
    feeder = Feeder(max_remembered_traces=50, grace_seconds=0)
    for number in range(1500):
        first, root = run_spans(trace_id(number), tools=0)
        feeder.send(number / 100, message(first), message(root))
    assert len(feeder.partition.markers) == 50
    assert len(feeder.partition._deadlines) <= 1003


def test_traces_of_many_runs_take_more_of_the_room_for_markers():
    assembler = Feeder(max_remembered_traces=100).stream.assembler
    for number in [*range(50), *[49] * 5]:
        assembler.remember(0, Marker(trace_id(number), T0, tuple(map(str, range(36))), 0, True))
    assert list(assembler.partition(0).markers) == [trace_id(number) for number in range(40, 50)]


def test_nothing_parsed_is_held_while_a_trace_waits():
    feeder = Feeder().send(0, message(*run_spans(A)), message(span(A, 50, 49, "query", 1, 2))).drain(20)
    assert [fragment.parsed for fragment in feeder.partition.open[A].fragments()] == [None, None]
    held = [feeder.partition.open[A]]
    for each in held:
        assert not isinstance(each, Message)
        held += [inner for inner in gc.get_referents(each) if not isinstance(inner, type)]


@pytest.mark.parametrize("stage", ["decode", "trace", "_staged_runs", "records_of"])
def test_an_unexpected_exception_is_a_rejection_without_its_text(stage, monkeypatch):
    def explode(*_):
        raise KeyError("a private sentence")

    stream = Feeder().stream
    monkeypatch.setattr(stream.pipeline, stage, explode)
    fragments, rejected = stream.decode(gzip.compress(message(*run_spans(A))))
    outcomes = [*stream.add(fragments, T0), *stream.finish()]
    rejected = rejected or outcomes[0].rejected
    assert rejected.reason == "internal_error"
    assert rejected.detail.startswith("KeyError at test_limits.py:")
    assert "private" not in str(rejected)


def test_one_trace_that_fails_leaves_those_that_close_with_it_alone(monkeypatch):
    feeder, values = Feeder(), [message(*run_spans(trace_id(number))) for number in range(3)]
    pipeline, runs = feeder.stream.pipeline, feeder.stream.pipeline._staged_runs
    monkeypatch.setattr(pipeline, "_staged_runs", lambda trace: 1 / (trace.trace_id != A) and runs(trace))
    feeder.send(0, *values).drain(10)
    assert [each.closed.trace_id for each in feeder.outcomes if each.rejected] == [A]
    assert sorted(record["trace_id"] for record in feeder.records) == sorted([trace_id(0), trace_id(2)])


def test_a_record_that_cannot_be_encoded_is_a_rejection(monkeypatch):
    stream = Feeder().stream
    monkeypatch.setattr(stream.pipeline, "records_of", lambda runs: [{"id": object()}])
    (outcome,) = [*stream.add(stream.decode(message(*run_spans(A)))[0], T0), *stream.finish()]
    assert (outcome.rejected.reason, outcome.records) == ("internal_error", [])
