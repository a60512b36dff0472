"""One bad part of a message takes no neighbour with it, and no neighbour's content into the dead letter."""

import gzip
import json
import random

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import Settings
from classifier.decode.otlp.pieces import wrap
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream
from tests.assemble.feeding import classified, pipeline, rubric
from tests.worker.traces import message, run_spans, span, trace_id

A, B = trace_id(1), trace_id(2)
HEALTHY = run_spans(A, answer="healthy prompt")
CHAT = {"id": "chat", "messages": [{"role": "user", "content": "healthy prompt"}]}


def bad(**fields):
    made = span(B, 1, 0, "broken", 0, 1)
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def beside(raw):
    records = [each.SerializeToString() for each in HEALTHY]
    return wrap(1, wrap(2, *(wrap(2, each) for each in [*records[:2], raw, *records[2:]])))


def as_json(indent=None, **fields):
    export = MessageToDict(TracesData.FromString(message(*HEALTHY, bad())))
    export["resourceSpans"][0]["scopeSpans"][0]["spans"][-1].update(fields)
    return json.dumps(export, indent=indent).encode()


MESSAGES = {
    "no span id": message(bad(span_id=b""), *HEALTHY),
    "no trace id": message(*HEALTHY, bad(trace_id=b"")),
    "neither id": message(*HEALTHY, bad(trace_id=b"", span_id=b"")),
    "in the healthy trace": message(*HEALTHY, bad(trace_id=bytes.fromhex(A), span_id=b"")),
    "damaged inside": beside(bad().SerializeToString() + b"\x4a\x7f"),
    "gzip": gzip.compress(message(*HEALTHY, bad(span_id=b""))),
    "over a megabyte": message(*HEALTHY, bad(span_id=b"", trace_state="x " * 600_000)),
    "JSON id": as_json(spanId="no!"),
    "JSON shape": as_json(attributes=3),
    "JSON indented": as_json(2, spanId=""),
    "JSON lines": b"\n".join([json.dumps(CHAT).encode(), b'{"broken": [}']),
    "JSON array": json.dumps([{"messages": "broken"}, CHAT]).encode(),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_only_the_bad_part_is_left_unread(name):
    stream = Stream(pipeline())
    fragments, rejected = stream.decode(MESSAGES[name])
    assert (b"broken" in rejected.unread, b"healthy" in rejected.unread, rejected.lost) == (True, False, 1)
    (record,) = pipeline().classify(fragments).records
    (whole,) = classified(json.dumps(CHAT).encode() if name in ("JSON lines", "JSON array") else message(*HEALTHY))
    assert (record["id"], record["buckets"]) == (whole["id"], whole["buckets"])


def test_a_trace_over_the_limit_can_be_sent_again_from_what_was_left_unread():
    large = run_spans(B, tools=5)
    strict = Stream(Pipeline(Settings(limits={"max_spans_per_trace": 10}), rubric()))
    fragments, rejected = strict.decode(message(*HEALTHY, *large))
    assert ([each.trace_id for each in fragments], rejected.reason) == ([A], "too_many_spans")
    assert classified(rejected.unread) == classified(message(*large))


def test_damage_anywhere_raises_nothing():
    chance, stream = random.Random(1), Stream(pipeline())
    for original in (message(*HEALTHY), as_json()):
        for _ in range(150):
            damaged = bytearray(original)
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            rejected = stream.decode(bytes(damaged))[1]
            assert rejected is None or rejected.reason != "internal_error"
