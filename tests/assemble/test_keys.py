"""Messages whose key is not their trace id."""

import base64
import uuid

import pytest

from tests.assemble.feeding import T0, Feeder, classified
from tests.assemble.traffic import long_run
from tests.worker.traces import message, run_spans, trace_id

A, B = trace_id(1), trace_id(2)
SPANS = run_spans(A, tools=2)
RAW = bytes.fromhex(A)


def keying(key, value, stream=None, at=0):
    stream = stream or Feeder().stream
    return stream.keying(key, stream.decode(value)[0], T0 + at)


@pytest.mark.parametrize(
    "key", [A.encode(), A.upper().encode(), RAW, str(uuid.UUID(A)).encode(), base64.b64encode(RAW)]
)
def test_a_trace_id_in_any_spelling_is_a_key(key):
    assert keying(key, message(*SPANS)) == "trace"


@pytest.mark.parametrize("key", [b"host-1", B.encode(), b"\xff" * 5000, RAW + b"x"])
def test_any_other_key_is_noticed_unless_it_is_trusted(key):
    assert keying(key, message(*SPANS)) == "other"
    assert keying(key, message(*SPANS), Feeder(trust_keys=True).stream) == "trace"
    assert keying(key, b'{"messages": []}') == "trace"


def test_a_service_that_keys_batches_by_one_of_their_traces_is_distrusted():
    stream = Feeder().stream
    assert keying(A.encode(), message(*SPANS, *run_spans(B)), stream) == "other"
    assert [keying(A.encode(), message(*SPANS), stream, at) for at in (1, 1000)] == ["other", "trace"]
    assert keying(A.encode(), message(*SPANS, service="another"), stream) == "trace"


@pytest.mark.parametrize(
    "values",
    [
        *([message(*SPANS[start:])] for start in range(1, 6)),
        [message(SPANS[0], *SPANS[3:])],
        [message(*SPANS[:2]), message(*SPANS[4:])],
        [b"".join(list(long_run(A, 4))[1:])],
    ],
)
def test_a_part_of_a_run_is_never_complete(values):
    (record,) = Feeder().send(0, *values, keying="other").drain(1000).records
    assert (record["complete"], record["incomplete_reason"]) == (False, "input_not_keyed")


@pytest.mark.parametrize("value", [message(*SPANS), b"".join(long_run(A, 4))], ids=["by times", "by history"])
def test_a_whole_trace_in_one_message_is_complete(value):
    assert Feeder().send(0, value, keying="other").drain(10).records == classified(value)
