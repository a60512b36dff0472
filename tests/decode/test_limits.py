import gzip
import tracemalloc

import pytest
import zstandard
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import LimitSettings
from classifier.decode import PartlyRejected
from classifier.decode.rejections import MAX_JSON_DEPTH, MAX_VALUE_DEPTH
from classifier.model.errors import Rejected
from tests.decode.forms import any_value, as_json, decode, dump, export, read, saved, span, trace_of, transcript

SMALL = LimitSettings(max_message_bytes=10_000, max_spans_per_trace=3, max_trace_bytes=20_000)


def nested(depth):
    value = "leaf"
    for _ in range(depth):
        value = {"in": value}
    return value


def with_event_value(value):
    """The deepest place in a message that a value can have."""
    document = as_json(export(span(1)))
    document["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["events"] = [
        {"attributes": [{"key": "k", "value": value}]}
    ]
    return document


def test_a_message_at_the_size_limit_is_read_and_one_past_it_is_not():
    def message(size):
        return dump(transcript()).ljust(size)

    assert decode(message(10_000), SMALL) == decode(gzip.compress(message(10_000)), SMALL) != []
    for large in (message(10_001), gzip.compress(message(10_001))):
        with pytest.raises(Rejected, match=r"too_large.*limits\.max_message_bytes"):
            decode(large, SMALL)


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_compression_bomb_is_refused_without_being_expanded(compress):
    bomb = compress(b" " * 20_000_000) * 50
    tracemalloc.start()
    with pytest.raises(Rejected, match=r"too_large.*decompressed"):
        decode(bomb, LimitSettings(max_message_bytes=2_000_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000_000


@pytest.mark.parametrize("start", [b"", b'{"messages": "', b'{"messages": [', b"x"])
def test_a_bomb_in_a_file_is_given_up(tmp_path, start):
    path = saved(tmp_path, zstandard.compress(start) + zstandard.compress(b" " * 10_000_000) * 10_000)
    traces, rejections = read(path, limits=SMALL)
    assert traces == []
    assert "too_large" in rejections[-1]


def test_an_oversize_line_costs_only_itself(tmp_path):
    path = saved(tmp_path, b"\n".join(map(dump, [transcript("word " * 4000), transcript()])))
    traces, [rejection] = read(path, limits=SMALL)
    assert traces == [trace_of(transcript())]
    assert rejection.startswith(f"{path}:1: too_large")


def test_the_size_limit_is_for_each_item_and_not_for_the_file(tmp_path):
    traces, rejections = read(saved(tmp_path, [transcript(f"Run {number}") for number in range(300)]), limits=SMALL)
    assert (len(traces), rejections) == (300, [])


def test_a_length_prefix_past_the_limit_is_refused_before_it_is_read(tmp_path):
    assert "too_large" in read(saved(tmp_path, (100 << 20).to_bytes(4) + export(span(1))))[1][0]


def test_the_span_limit_holds_within_a_message_and_across_messages():
    spans = [span(number) for number in range(1, 5)]
    assert len(trace_of(export(*spans[:3]), export(*spans[:3]), limits=SMALL).spans) == 3
    with pytest.raises(PartlyRejected, match="too_many_spans") as raised:
        decode(export(*spans, span(1, trace_id="ab" * 16)), SMALL)
    assert (raised.value.lost, [each.trace_id for each in raised.value.fragments]) == (4, ["ab" * 16])
    with pytest.raises(Rejected, match=r"too_many_spans.*limits\.max_spans_per_trace"):
        trace_of(*map(export, spans), limits=SMALL)


def test_an_oversize_trace_costs_only_itself_and_repeats_do_not_count(tmp_path):
    parts = [export(span(number, attributes={"text": "word " * 1600})) for number in (1, 2, 3)]
    repeated = export(span(1, attributes={"text": "word " * 1600}, trace_id="ab" * 16))
    traces, [rejection] = read(saved(tmp_path, b"".join(parts) + repeated * 9), limits=SMALL)
    assert [trace.trace_id for trace in traces] == ["ab" * 16]
    assert "limits.max_trace_bytes" in rejection


def test_values_are_read_to_their_depth_limit():
    [fragment] = decode(with_event_value(any_value(nested(MAX_VALUE_DEPTH - 1))))
    assert trace_of(fragment.payload).spans[0].events[0].attributes == {"k": nested(MAX_VALUE_DEPTH - 1)}
    [fragment] = decode(with_event_value(nested(MAX_VALUE_DEPTH)))
    assert trace_of(fragment.payload).spans[0].events[0].attributes == {"k": nested(MAX_VALUE_DEPTH)}
    with pytest.raises(Rejected, match="too_deep"):
        decode(with_event_value(any_value(nested(MAX_VALUE_DEPTH + 1))))


def test_deep_protobuf_is_refused_by_name():
    message = TracesData.FromString(export(span(1)))
    value = message.resource_spans[0].scope_spans[0].spans[0].attributes.add(key="k").value
    for _ in range(200):
        value = value.array_value.values.add()
    with pytest.raises(Rejected, match="too_deep"):
        decode(message.SerializeToString())


def test_json_is_read_to_its_depth_limit():
    assert trace_of(transcript(extra=nested(MAX_JSON_DEPTH - 1))).transcripts[0]["extra"] == nested(MAX_JSON_DEPTH - 1)
    with pytest.raises(Rejected, match="too_deep"):
        decode(transcript(extra=nested(MAX_JSON_DEPTH)))


@pytest.mark.parametrize(
    "deep", [b"[" * 200_000, b'{"a":' * 200_000, b'{"messages":' + b"[" * 200_000 + b"]" * 200_000 + b"}"], ids=range(3)
)
def test_very_deep_json_costs_only_its_line(tmp_path, deep):
    traces, [rejection] = read(saved(tmp_path, deep + b"\n" + dump(transcript())))
    assert len(traces) == 1
    assert "in.json:1: too_deep" in rejection
