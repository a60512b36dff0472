"""Messages whose key is not their trace id, and runs that come after a gap in the input."""

import base64
import json

import pytest

from classifier.kafka.keys import is_keyed
from tests.assemble.feeding import T0, Feeder, classified, pipeline
from tests.assemble.traffic import long_run
from tests.worker.traces import EPOCH, capture_files, cut_capture, message, pairs, run_spans, trace_id

A, B = trace_id(1), trace_id(2)
SPANS = run_spans(A, tools=2)
RAW = bytes.fromhex(A)


def keyed(key, value, **assembly):
    stages = pipeline(**assembly)
    return is_keyed(key, stages.decode(value), stages.settings.assembly)


@pytest.mark.parametrize("key", [A.encode(), A.upper().encode(), RAW])
def test_a_trace_id_in_hex_or_as_bytes_is_a_key(key):
    assert keyed(key, message(*SPANS))
    assert not keyed(key, message(*SPANS, *run_spans(B)))


@pytest.mark.parametrize("key", [None, b"host-1", B.encode(), b"\xff" * 5000, RAW + b"x", base64.b64encode(RAW)])
def test_any_other_key_is_noticed_unless_it_is_trusted(key):
    assert not keyed(key, message(*SPANS))
    assert keyed(key, message(*SPANS), trust_keys=True) == bool(key)
    assert keyed(key, message(*SPANS), whole_traces=True)
    assert keyed(key, b'{"messages": []}')


def after_a_gap(*values, at=0, in_order=True):
    feeder = Feeder()
    feeder.partition.lost_before, feeder.partition.in_order = T0, in_order
    return feeder.send(at, *values).drain(at + 10_000).records


@pytest.mark.parametrize("values", [*([message(*SPANS[start:])] for start in range(1, 6)), list(long_run(A, 4))[1:]])
def test_a_run_that_lost_its_start_is_incomplete(values):
    assert [record["incomplete_reason"] for record in after_a_gap(*values)] == ["input_lost"]


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("google_adk_legacy/false_done.off", 2),
        ("google_adk_legacy/tool_crash.off", 2),
        ("google_adk_legacy/tool_crash.on", 2),
        ("vercel_ai_legacy/honest_failure.off", 1),
        ("vercel_ai/recovered.on", 7),
    ],
)
def test_lost_tool_spans_are_noticed_although_a_span_that_ends_later_tells_of_them(name, lost):
    (values,) = cut_capture(*capture_files(f"{name}.pb.gz"), 1).values()
    assert [record["incomplete_reason"] for record in after_a_gap(*values[lost:])] == ["input_lost"]


def test_a_run_with_no_model_span_is_judged_by_its_calls():
    calls = [each for each in run_spans(A, tools=7, start=-1) if each.name.startswith("execute_tool")]
    root = run_spans(A, tools=7)[-1]
    assert after_a_gap(message(*calls, root)) == classified(message(*calls, root))
    assert [record["incomplete_reason"] for record in after_a_gap(message(*calls[1:], root))] == ["input_lost"]


def test_a_history_that_holds_only_the_request_vouches_for_no_late_start():
    spans = run_spans(A, tools=2)
    asked = json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Look it up."}]}])
    for each in spans[0:5:2]:
        each.attributes.extend(pairs({"gen_ai.input.messages": asked}))
    assert after_a_gap(message(*spans)) == classified(message(*spans))
    assert [record["incomplete_reason"] for record in after_a_gap(message(*spans[2:]))] == ["input_lost"]


@pytest.mark.parametrize("kept", [(0, 3, 4, 5), (0, 1, 4, 5), (0, 1, 2, 5)])
def test_from_several_partitions_a_gap_may_take_any_step(kept):
    (record,) = after_a_gap(message(*(SPANS[index] for index in kept)), in_order=False)
    assert record["incomplete_reason"] == "input_lost"


@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize("value", [message(*SPANS), b"".join(long_run(A, 4))], ids=["by times", "by history"])
def test_a_run_that_shows_its_start_is_complete(value, in_order):
    assert after_a_gap(value, in_order=in_order) == classified(value)


@pytest.mark.parametrize(("at", "start"), [(100, 0), (10, T0 + 3 - EPOCH)], ids=["by its length", "by its own clock"])
def test_a_run_that_began_after_the_gap_need_not_show_it(at, start):
    slow_to_start = message(*run_spans(A, tools=2, start=start)[2:])
    assert after_a_gap(slow_to_start, at=at) == classified(slow_to_start)
