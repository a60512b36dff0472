"""Whatever makes the rule require a judge must also make the trace wait for one."""

import json

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import Settings
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream
from tests.assemble.feeding import Feeder
from tests.worker.traces import message, pairs, run_spans, span, trace_id, verdict

A = trace_id(1)
ALIASED = Pipeline(Settings(runs={"attribute_aliases": {"agent.judge.required": "eval.graded"}}))


def on_root(attributes):
    return message(*run_spans(A, root=attributes))


def on_resource(attributes):
    export = TracesData.FromString(on_root({}))
    export.resource_spans[0].resource.attributes.extend(pairs(attributes))
    return export.SerializeToString()


def under_a_request(attributes):
    return message(*run_spans(A, parent=99, root=attributes), span(A, 99, 0, "POST /chat", 0, 9))


def on_transcript(attributes):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Done."}]
    return json.dumps({"messages": messages, "attributes": attributes}).encode()


def fed(pipeline, value):
    feeder = Feeder()
    feeder.stream = Stream(pipeline)
    return feeder.send(0, value)


def wait_and_rule(feeder):
    wait = next(time for time in (10, 119, 120) if feeder.drain(time).records)
    return wait, feeder.records[0]["buckets"]["ran_without_judge"]["value"] is True


@pytest.mark.parametrize("form", [on_root, on_resource, under_a_request, on_transcript])
@pytest.mark.parametrize("key", ["agent.judge.required", "eval.graded"])
@pytest.mark.parametrize(("value", "required"), [(True, True), ("on", True), (False, False), ("no", False)])
def test_the_wait_and_the_rule_agree(form, key, value, required):
    assert wait_and_rule(fed(ALIASED, form({key: value}))) == ((120, True) if required else (10, False))


def test_a_verdict_that_comes_within_an_alias_s_wait_is_used():
    (record,) = fed(ALIASED, on_root({"eval.graded": True})).send(100, verdict(A)).drain(220).records
    assert (record["judge"]["success"], record["buckets"]["ran_without_judge"]["value"]) == (True, False)


def test_the_rubric_s_parameter_makes_every_trace_wait():
    pipeline = Pipeline(Settings(parameters={"judge_required": True}))
    assert wait_and_rule(fed(pipeline, on_root({}))) == (120, True)
