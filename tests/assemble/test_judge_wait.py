"""Whatever makes the rule require a judge must also make the trace wait for one."""

import json

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import Settings
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream
from tests.assemble.feeding import SHORT_WAITS, Feeder
from tests.worker.traces import message, pairs, run_spans, span, trace_id, verdict

A = trace_id(1)
ALIASED = Pipeline(Settings(assembly=SHORT_WAITS, runs={"attribute_aliases": {"agent.judge.required": "eval.graded"}}))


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


@pytest.mark.parametrize(("agent", "wait"), [("graded", 120), ("helper", 10)])
def test_a_scope_that_requires_the_judge_makes_only_its_own_runs_wait(tmp_path, agent, wait):
    scope = {"when": {"agent": "graded"}, "parameters": {"judge_required": True}}
    (tmp_path / "rubric.yaml").write_text(json.dumps({"format": 1, "scopes": [scope]}))
    pipeline = Pipeline(Settings(assembly=SHORT_WAITS, rubric=tmp_path / "rubric.yaml"))
    run = message(*run_spans(A, agent=agent))
    assert wait_and_rule(fed(pipeline, run)) == (wait, agent == "graded")
    (record,) = fed(pipeline, run).send(100, verdict(A)).drain(220).records
    assert record["judge"]["success"] is (agent == "graded" or None)
