"""Setting web traces aside must change no record and no reason for a skip, under any convention."""

from collections import Counter
from operator import attrgetter

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import Span, TracesData

from classifier.config.settings import Settings
from classifier.decode.otlp.protobuf import partition
from classifier.files.reading import read_traces
from classifier.pipeline import Pipeline
from tests.assemble.feeding import Feeder, feeder_with, rubric
from tests.assemble.traffic import web_spans
from tests.support.paths import CAPTURES, INTEGRATION_CAPTURES
from tests.worker.traces import message, pairs, span, trace_id, verdict

A = trace_id(1)
FOLDERS = [CAPTURES, CAPTURES.parent / "recordings", INTEGRATION_CAPTURES, CAPTURES.parent / "cases"]


def scoped(scope, *spans):
    export = TracesData.FromString(message(*spans))
    export.resource_spans[0].scope_spans[0].scope.name = scope
    return export.SerializeToString()


def a_span_a_message(fragment):
    if fragment.kind == "transcript":
        return [fragment.payload]
    export = (TracesData if fragment.kind == "spans" else LogsData).FromString(fragment.payload)
    return [part.SerializeToString() for _, part in partition(export, attrgetter("span_id"))]


@pytest.mark.slow
@pytest.mark.parametrize("folder", FOLDERS, ids=attrgetter("name"))
def test_the_stream_gives_what_classify_gives_a_span_at_a_time(folder, sample):
    whole, compared = Pipeline(Settings(), rubric()), Counter()
    files = sorted(path for path in folder.rglob("*.*") if path.name.endswith((".gz", ".pb", ".json")))
    for path in sample(files, 80):
        for fragments in read_traces([path], whole.settings.limits, lambda *_: None):
            values = [value for fragment in fragments for value in a_span_a_message(fragment)]
            expected, feeder = whole.classify(fragments), Feeder().send(0, *values).drain(1000)
            assert (feeder.records, feeder.outcomes[-1].skipped) == (expected.records, expected.skipped), path
            compared[expected.skipped] += 1
    assert compared[None] > 30


OWN = """
- {name: by a span's name, scopes: shop.brain, kinds: {from: {span: name}, values: {agent: job, model: think*}}}
- {name: by a value, scopes: shop.steps, kinds: {from: step, values: {agent: job, model: think*}}}
- {name: by a mark, when: shop.mark, kinds: {from: {span: name}, values: {agent: job, model: think*}}}
- {name: by a pattern, kinds: {from: {attribute: code, like: "shop.*"}, values: {agent: job, model: think*}}}
- {name: by any key, scopes: shop.any, kinds: {from: "a.*.b", values: {agent: job, model: think*}}}
- {name: by an event, kinds: {from: {event: did, attribute: what}, values: {agent: job, model: think*}}}
"""


@pytest.mark.parametrize(
    ("scope", "fields"),
    [
        ("shop.brain", lambda word: {"name": word}),
        ("shop.steps", lambda word: {"attributes": {"step": word}}),
        ("", lambda word: {"name": word, "attributes": {"shop.mark": 1}}),
        ("", lambda word: {"attributes": {"code": f"shop.{word}"}}),
        ("shop.any", lambda word: {"attributes": {"a.7.b": word}}),
        ("", lambda word: {"events": [Span.Event(name="did", attributes=pairs({"what": word}))]}),
    ],
)
@pytest.mark.parametrize("large", [False, True])
def test_a_user_s_own_convention_opens_a_trace(tmp_path, scope, fields, large):
    (path := tmp_path / "own.yaml").write_text(OWN)
    padding = [span(A, 9, 1, "SELECT", 0, 1, {"db.query.text": "a b " * 20_000})] * large
    values = [
        scoped(scope, span(A, number, number - 1, start=0, end=1, **{"name": "work"} | fields(word)), *padding)
        for number, word in ((2, "thinking"), (1, "job"))
    ]
    feeder = feeder_with(conventions=[path])
    assert list(feeder.send(0, values[0]).partition.open) == [A]
    assert [record["span_id"] for record in feeder.send(1, values[1]).drain(20).records] == [f"{1:016x}"]


@pytest.mark.parametrize(
    ("scope", "name", "opens"),
    [
        ("logfire", "Message with 'large'", True),
        ("logfire.openai_agents", "Function: lookup", True),
        ("gcp.vertex.agent", "invocation", True),
        ("logfire", "FastAPI arguments", False),
    ],
)
def test_under_a_convention_s_scope_only_its_own_spans_open_a_trace(scope, name, opens):
    value = scoped(scope, span(A, 2, 77, name, 0, 1), *web_spans(A))
    assert bool(Feeder().send(0, value).partition.open) == opens


@pytest.mark.parametrize(
    "value",
    [
        verdict(A),
        message(span(A, 5, 1, "review", 0, 1, {"annotations.0.annotation.label": "bad"}), service="reviews"),
        message(span(A, 5, 1, "tone", 0, 1, {"openinference.span.kind": "EVALUATOR"}), service="reviews"),
    ],
    ids=["log event", "annotation", "evaluator"],
)
def test_feedback_opens_a_trace_whatever_its_service(value):
    assert list(feeder_with(include_services=["shop"]).send(0, value).partition.open) == [A]
