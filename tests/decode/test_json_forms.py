import base64
import io
import json
import math

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.logs import LogRecord
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import ConsoleLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from classifier.decode import PartlyRejected
from classifier.model.errors import Rejected
from tests.decode.forms import (
    TRACE_ID,
    as_jaeger,
    as_json,
    capture,
    decode,
    dump,
    export,
    log,
    logs,
    read,
    saved,
    span,
    trace_of,
)
from tests.support.paths import public

SPELLINGS = {
    "standard": {"use_integers_for_enums": True},
    "named enums": {},
    "upper-case ids": {"spell_id": lambda raw: raw.hex().upper()},
    "base64 ids": {"spell_id": lambda raw: base64.b64encode(raw).decode()},
    "url-safe ids": {"spell_id": lambda raw: base64.urlsafe_b64encode(raw).decode().rstrip("=")},
    "snake_case": {"preserving_proto_field_name": True},
    "defaults written": {"always_print_fields_with_no_presence": True},
}


def one_span(**fields):
    source = {"traceId": TRACE_ID, "spanId": "00f067aa0ba902b7", **fields}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [source]}]}]}


def outline(trace):
    """What the forms with times in microseconds keep."""
    return {
        each.span_id: (
            *(each.parent_id, each.name, each.status, each.status_message, each.attributes, each.resource),
            [(event.name, event.attributes) for event in each.events],
        )
        for each in trace.spans
    }


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", ["pydantic_ai/tool_crash.on", "strands/provider_error.on"])
def test_otlp_json_gives_the_protobufs_trace(name, spelling):
    assert trace_of(as_json(capture(name), **SPELLINGS[spelling])) == trace_of(capture(name))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_otlp_json_keeps_values_flags_counts_and_logs(spelling):
    values = {"int": -(2**63), "real": 1.0, "inf": math.inf, "raw": b"\xfb\xff", "map": {"snake_key": [None, {}, []]}}
    spans = export(span(1, 9, values, flags=0x300, dropped_attributes_count=3, dropped_events_count=2))
    events = logs(log(1, {"a_b": [1]}, {"k": False}, event_name="e", time_unix_nano=4, dropped_attributes_count=1))
    written = as_json(spans, **SPELLINGS[spelling]), as_json(events, kind=LogsData, **SPELLINGS[spelling])
    assert trace_of(*written) == trace_of(spans, events)


@pytest.mark.parametrize("envelope", [None, "trace", "result"])
def test_tempo_downloads(envelope):
    text = json.dumps(as_json(capture())).replace('"resourceSpans"', '"batches"')
    text = text.replace('"scopeSpans"', '"instrumentationLibrarySpans"').replace('"scope"', '"instrumentationLibrary"')
    assert trace_of({envelope: json.loads(text)} if envelope else text.encode()) == trace_of(capture())


@pytest.mark.parametrize("name", ["pydantic_ai/tool_crash.on", "langchain_oi/provider_error.on"])
def test_jaeger_downloads(name):
    expected = trace_of(capture(name))
    for each in expected.spans:
        each.attributes = {
            key: json.dumps(value) if isinstance(value, list) and "finish" not in key else value
            for key, value in each.attributes.items()
        }
    assert outline(trace_of({"data": [as_jaeger(expected)], "total": 0})) == outline(expected)


def test_jaeger_short_ids_links_and_dropped_counts():
    references = [{"refType": "FOLLOWS_FROM", "traceID": "abc", "spanID": "2"}]
    tags = [{"key": "otel.dropped_attributes_count", "type": "int64", "value": 4}, {"key": "error", "value": "true"}]
    source = {"traceID": "abc", "spanID": "f", "references": references, "tags": tags, "startTime": 7, "duration": 2}
    trace = trace_of({"traceID": "abc", "spans": [source]})
    [found] = trace.spans
    assert (trace.trace_id, found.span_id, found.parent_id) == ("abc".zfill(32), "f".zfill(16), None)
    assert (found.status, found.dropped_attributes, found.start_ns, found.end_ns) == ("error", 4, 7000, 9000)


def test_one_bad_trace_in_a_jaeger_download_costs_only_itself():
    with pytest.raises(PartlyRejected, match=r"Jaeger data\[0\]: `spans` must be a list") as raised:
        decode({"data": [{"spans": 5}, as_jaeger(trace_of(capture()))]})
    assert len(raised.value.fragments) == 1


def test_the_sdks_console_output(tmp_path):
    printed, kept = io.StringIO(), InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "support"}))
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=printed)))
    provider.add_span_processor(SimpleSpanProcessor(kept))
    log_provider = LoggerProvider()
    log_provider.add_log_record_processor(SimpleLogRecordProcessor(ConsoleLogRecordExporter(out=printed)))
    tracer = provider.get_tracer("agent")
    with tracer.start_as_current_span("run", attributes={"list": ["a", "b"], "n": 2}):
        with pytest.raises(KeyError), tracer.start_as_current_span("tool"):
            raise KeyError("order")
        log_provider.get_logger("judge").emit(LogRecord(event_name="gen_ai.evaluation.result", body={"score": 1}))

    [trace], rejections = read(saved(tmp_path, printed.getvalue().encode()))
    expected = trace_of(encode_spans(kept.get_finished_spans()).SerializeToString())
    [verdict], trace.spans[0].events = trace.spans[0].events, ()
    assert (verdict.name, verdict.body) == ("gen_ai.evaluation.result", {"score": 1})
    assert (outline(trace), rejections) == (outline(expected), [])
    assert abs(trace.spans[0].start_ns - expected.spans[0].start_ns) < 2000


def test_a_full_console_span_is_taken_to_have_lost_attributes():
    def dropped(count):
        context = {"trace_id": f"0x{TRACE_ID}", "span_id": "0x01"}
        source = {"context": context, "start_time": None, "attributes": {f"k{n}": n for n in range(count)}}
        return trace_of(source).spans[0].dropped_attributes

    assert [dropped(127), dropped(128), dropped(129)] == [0, 1, 0]


def test_odd_scalars_do_not_lose_the_span():
    written = {
        "nan": b'{"doubleValue": NaN}',
        "huge": b'{"intValue": %s}' % (b"9" * 30),
        "vast": b'{"intValue": %s}' % (b"9" * 5000),
        "overflow": b'{"doubleValue": 1e999}',
        "surrogate": b'{"stringValue": "a\\ud83d"}',
        "invalid": b'{"stringValue": "a\xff"}',
        "tab": b'{"stringValue": "a\tb"}',
        "nulls": b'{"stringValue": null, "boolValue": "true"}',
        "bare": b"7",
    }
    listed = b",".join(b'{"key": "%s", "value": %s}' % (key.encode(), value) for key, value in written.items())
    message = dump(one_span(attributes="@", startTimeUnixNano=-1, endTimeUnixNano=1.5e18))
    [found] = trace_of(message.replace(b'"@"', b"[%s]" % listed)).spans
    attributes = dict(found.attributes)
    assert math.isnan(attributes.pop("nan"))
    assert list(attributes.values()) == ["9" * 30, "9" * 5000, math.inf, "a\ufffd", "a\ufffd", "a\tb", True, 7]
    assert (found.start_ns, found.end_ns) == (0, 15 * 10**17)


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        (one_span(traceId="not an id"), "invalid_id"),
        (one_span(parentSpanId="not an id"), "invalid_id"),
        (one_span(events="none"), "wrong_shape: OTLP/JSON: `events` must be a list of objects"),
        (one_span(startTimeUnixNano="noon"), "`startTimeUnixNano` must be a number"),
        ({"resourceMetrics": []}, "OTLP metrics"),
        ({"mesages": []}, "did you mean 'messages'"),
        ({"role": "user", "content": "hi"}, "one chat message"),
        (b'{"resourceSpans": [', "invalid_json: the JSON is cut short"),
    ],
)
def test_wrong_json_is_rejected_by_name(document, problem):
    with pytest.raises(Rejected, match=problem):
        decode(document)


def test_an_export_with_no_spans_gives_nothing():
    assert decode({"resourceSpans": []}) == decode(b"\n\x00") == []


def test_public_jaeger_and_tempo_samples():
    traces, rejections = read(public("otel-agentevals"))
    assert (len(traces), sum(len(trace.spans) for trace in traces), rejections) == (5, 452, [])


def test_the_specifications_examples():
    [trace], rejections = read(public("spec-otlp"))
    assert (trace.trace_id, rejections) == ("5b8efff798038103d269b633813fc60c", [])
    assert [event.body for event in trace.spans[0].events] == ["Example log record"]
