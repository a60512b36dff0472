import base64
import math
import random
from itertools import permutations

import pytest
from msgspec.structs import replace
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode import PartlyRejected, build_trace
from classifier.decode.otlp.values import read_attributes
from classifier.model.errors import Rejected
from tests.decode.forms import LIMITS, START, TRACE_ID, capture, decode, export, log, logs, span, trace_of

OTHER_ID = "ab" * 16


def test_a_one_trace_message_is_its_own_payload():
    message = export(span(1), span(2, 1), resource={"service.name": "support"})
    [fragment] = decode(message)
    assert fragment.payload is message
    assert (fragment.trace_id, fragment.kind, fragment.span_count) == (TRACE_ID, "spans", 2)
    assert (fragment.has_root, fragment.service_name) == (True, "support")


def test_a_batch_is_split_by_trace_and_each_part_is_a_message():
    message = export(span(2, 1), span(1, trace_id=OTHER_ID), span(3, 1), resource={"service.name": "support"})
    fragments = decode(message)
    assert [(each.trace_id, each.span_count, each.has_root) for each in fragments] == [
        (TRACE_ID, 2, False),
        (OTHER_ID, 1, True),
    ]
    for fragment in fragments:
        [again] = decode(fragment.payload)
        assert replace(again, parsed=None) == replace(fragment, parsed=None)
        assert again.service_name == "support"


def test_a_held_fragment_gives_the_same_trace():
    [fragment] = decode(capture())
    assert build_trace([replace(fragment, parsed=None)], LIMITS) == build_trace([fragment], LIMITS)


def test_every_kind_of_value_is_plain_python():
    lengths = {f"text{size}": "é" * (size // 2) + "x" * (size % 2) for size in (0, 1, 127, 128, 16383, 16384)}
    values = {"yes": True, "no": False, "zero": 0, "small": 127, "big": 2**63 - 1, "negative": -5, "real": 0.5}
    values |= {"raw": b"\xff\x00", "none": None, "list": ["", 1, []], "map": {"a": {"b": None}}, **lengths}
    read = trace_of(export(span(1, attributes=values))).spans[0].attributes
    assert read == values
    assert [type(value) for value in read.values()] == [type(value) for value in values.values()]


@pytest.mark.parametrize("name", ["strands/loop.on", "langchain_oi/parallel.on", "vercel_ai/tool_crash.off"])
def test_attributes_are_those_that_a_plain_reading_gives(name):
    groups = [scope for group in TracesData.FromString(capture(name)).resource_spans for scope in group.scope_spans]
    sources = {source.span_id.hex(): source for scope in groups for source in scope.spans}
    for read in trace_of(capture(name)).spans:
        source = sources.pop(read.span_id)
        assert read.attributes == read_attributes(source.attributes)
        events = sorted(source.events, key=lambda event: event.time_unix_nano)
        assert [event.attributes for event in read.events] == [read_attributes(event.attributes) for event in events]
    assert not sources


def test_lazy_attributes_copy_and_compare_as_plain_ones():
    plain = {"short": "a", "long": "b" * 200, "empty": "", "small": 7, "large": 2**40, "list": ["c"]}
    lazy = trace_of(export(span(1, None, plain))).spans[0].attributes
    assert dict(lazy) == {**lazy} == dict(lazy.items()) == lazy == plain
    assert list(lazy.values()) == list(plain.values())
    assert (lazy != plain, lazy.get("short"), lazy.get("absent", 0)) == (False, "a", 0)


def test_a_pair_without_a_key_or_value_does_not_shift_the_others():
    odd = span(1) | {"attributes": [{"value": {"string_value": "keyless"}}, {"key": "valueless"}]}
    first, second = trace_of(export(odd, span(2, 1, {"a": "b"}))).spans
    assert first.attributes == {"": "keyless", "valueless": None}
    assert second.attributes == {"a": "b"}


def test_a_remote_parent_makes_a_root():
    message = export(span(2, 9, flags=0x301))
    [root] = trace_of(message).spans
    assert decode(message)[0].has_root
    assert (root.parent_id, root.remote_parent_id) == (None, "0000000000000009")
    assert not decode(export(span(2, 9, flags=0x101)))[0].has_root


@pytest.mark.parametrize("parent", [bytes(8), (1).to_bytes(8)], ids=["zeros", "itself"])
def test_a_parent_that_cannot_be_one_makes_a_root(parent):
    message = export(span(1, parent_span_id=parent))
    assert decode(message)[0].has_root
    assert trace_of(message).spans[0].parent_id is None


def test_spans_sent_twice_count_once():
    twice = trace_of(capture(), capture())
    assert twice.spans == trace_of(capture()).spans
    assert twice.duplicate_spans == len(twice.spans)


def test_conflicting_versions_of_a_span_resolve_alike_in_any_order():
    versions = [
        export(span(1, attributes={"state": "early"}, end_time_unix_nano=START + 5)),
        export(span(1, attributes={"state": "a"})),
        export(span(1, attributes={"state": "b"})),
        export(span(1, attributes={"state": "b"}), resource={"host": "other"}),
    ]
    traces = [trace_of(*order) for order in permutations(versions)]
    assert all(trace == traces[0] for trace in traces)
    assert traces[0].spans[0].end_ns == START + 1_000_000


def test_the_order_of_arrival_does_not_matter():
    messages = [export(span(number, 1 if number > 1 else None, start_time_unix_nano=START)) for number in range(1, 6)]
    messages += [logs(log(2, text, time_unix_nano=START)) for text in "abc"]
    expected = trace_of(*messages)
    for seed in range(10):
        assert trace_of(*random.Random(seed).sample(messages, len(messages))) == expected


def test_log_events_join_their_span_after_its_own_events():
    spans = export(span(1, events=[{"name": "late", "time_unix_nano": 9}, {"name": "early", "time_unix_nano": 8}]))
    events = logs(
        log(1, {"content": "hi"}, event_name="gen_ai.user.message", time_unix_nano=2),
        log(1, None, {"event.name": "gen_ai.evaluation.result"}, observed_time_unix_nano=1),
        log(7, "no such span"),
        log(None, "no span named"),
        log(None, "no trace", trace_id=""),
    )
    [fragment] = decode(events)
    assert (fragment.kind, fragment.has_root, fragment.span_count) == ("logs", False, 4)
    trace = trace_of(events, spans, events)
    joined = trace.spans[0].events
    assert [event.name for event in joined] == ["early", "late", "gen_ai.evaluation.result", "gen_ai.user.message"]
    assert joined[3].body == {"content": "hi"}
    assert sorted(event.body for event in trace.loose_events) == ["no span named", "no such span"]


def test_logs_without_a_trace_give_nothing():
    assert decode(logs(log(None, "started", trace_id="", time_unix_nano=1))) == []


def test_invalid_utf8_is_replaced_wherever_it_is():
    spans = export(span(1, attributes={"k@@": ["v@@"], "fine": "é"}, name="n@@"), resource={"service.name": "s@@"})
    trace = trace_of(spans.replace(b"@@", b"\xff\xfe"), logs(log(1, "b@@")).replace(b"@@", b"\xff\xfe"))
    [read] = trace.spans
    assert read.attributes == {"k\ufffd\ufffd": ["v\ufffd\ufffd"], "fine": "é"}
    assert (read.name, read.events[0].body) == ("n\ufffd\ufffd", "b\ufffd\ufffd")


def test_odd_numbers_and_times_are_kept():
    odd = span(1, attributes={"nan": math.nan}, start_time_unix_nano=5, end_time_unix_nano=0)
    [read] = trace_of(export(odd), export(odd)).spans
    assert math.isnan(read.attributes["nan"])
    assert (read.start_ns, read.end_ns) == (5, 0)


def test_hex_ids_that_were_read_as_base64_are_recovered():
    mangled = {"span_id": base64.b64decode("00f067aa0ba902b7"), "parent_span_id": base64.b64decode("53995c3f42cd8ad8")}
    trace = trace_of(export(span(1, trace_id=base64.b64decode(TRACE_ID).hex(), **mangled)))
    assert (trace.trace_id, trace.spans[0].span_id) == (TRACE_ID, "00f067aa0ba902b7")
    assert trace.spans[0].parent_id == "53995c3f42cd8ad8"


@pytest.mark.parametrize(
    "bad", [{"trace_id": ""}, {"trace_id": "00" * 16}, {"trace_id": "0102"}, {"span_id": b""}, {"parent_span_id": b"x"}]
)
def test_a_span_with_a_bad_id_is_rejected_and_the_rest_is_kept(bad):
    with pytest.raises(PartlyRejected, match="invalid_id: 1 span") as raised:
        decode(export(span(2, **bad), span(1)))
    assert raised.value.lost == 1
    assert [each.span_id for each in build_trace(raised.value.fragments, LIMITS).spans] == ["0000000000000001"]


def test_base64_images_are_dropped_at_once_and_stay_comparable():
    one, two = (base64.b64encode(random.Random(seed).randbytes(1_500_000)).decode() for seed in (1, 2))
    images = {"a": one, "same": one, "other": two, "json": f'{{"url": "data:image/png;base64,{one}", "text": "hi"}}'}
    prose = "An ordinary long answer. " * 4000
    [fragment] = decode(export(span(1, attributes={**images, "prose": prose})))
    assert len(fragment.payload) < len(prose) + 2000
    read = build_trace([fragment], LIMITS).spans[0].attributes
    assert read["a"] == read["same"] != read["other"]
    assert read["json"] == f'{{"url": "data:image/png;base64,{read["a"]}", "text": "hi"}}'
    assert read["prose"] == prose


def test_whether_a_blob_is_dropped_does_not_depend_on_its_place():
    blob = "QUJD" * 8192
    lengths = {
        len(trace_of(export(span(1, attributes={"pad": "p " * pad, "blob": blob}))).spans[0].attributes["blob"])
        for pad in range(0, 17_000, 97)
    }
    assert lengths == {128}


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (b"", "empty"),
        (b"plain text", "unknown_format"),
        (b"\x89PNG\r\n\x1a\n\0\0", "unknown_format"),
        (export(span(1))[:-3], "invalid_protobuf"),
    ],
    ids=["empty", "text", "image", "cut"],
)
def test_unreadable_messages_are_rejected_by_name(message, problem):
    with pytest.raises(Rejected, match=problem):
        decode(message)


@pytest.mark.parametrize("name", ["gen_ai.client.token.usage", "requests_total_1", "up"])
def test_metrics_are_rejected_by_name(name):
    metric = {"name": name, "sum": {"data_points": [{"as_int": 1}]}}
    with pytest.raises(Rejected, match="OTLP metrics"):
        decode(MetricsData(resource_metrics=[{"scope_metrics": [{"metrics": [metric]}]}]).SerializeToString())


def test_protobuf_that_starts_like_json_is_still_protobuf():
    messages = (export(span(1, name="n" * size)) for size in range(123))
    message = next(message for message in messages if message.startswith(b"\n{"))
    assert decode(message)[0].trace_id == TRACE_ID
