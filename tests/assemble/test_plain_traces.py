"""Spans that show no sign of an agent."""

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tests.assemble.feeding import T0, Feeder, classified, feeder_with, key_of
from tests.assemble.traffic import web_message, web_spans
from tests.worker.simulation import World
from tests.worker.traces import message, run_spans, span, trace_id, verdict

A = trace_id(1)
REQUEST = message(span(A, 77, 0, "POST /chat", 0, 9, {"deployment.environment.name": "staging"}), service="web")
AGENT = message(*run_spans(A, parent=77))


def skips(feeder):
    return [outcome.skipped for outcome in feeder.outcomes if outcome.skipped]


def test_web_traces_with_no_root_give_way_to_agents():
    feeder, (*children, root) = Feeder(max_buffered_bytes=200_000), run_spans(A)
    feeder.send(0, message(*children))
    for number in range(2, 2002):
        feeder.send(number / 100, web_message(trace_id(number), parent=5))
        assert feeder.stream.assembler.buffered_bytes <= 200_000
    assert [opened.trace_id for opened in feeder.partition.save()] == [A]
    assert feeder.send(30, message(root)).drain(1000).records == classified(message(*children, root))
    assert (skips(feeder), set(feeder.reasons)) == (["no_agent_span"] * 2000, {"idle", "grace"})
    assert (feeder.partition.safe_offset, list(feeder.partition.markers)) == (2002, [A])


@pytest.mark.parametrize("messages", [(REQUEST, AGENT), (AGENT, REQUEST)], ids=["before", "after"])
def test_a_plain_root_completes_its_trace(messages):
    feeder = Feeder().send(0, messages[0]).send(5, messages[1]).drain(15)
    assert (feeder.records, skips(feeder)) == (classified(*messages), [])
    assert feeder.records[0]["labels"]["environment"] == "staging"


@pytest.mark.parametrize(
    ("attributes", "fields", "reason"),
    [
        ({"my.llm.input_tokens": 5}, {}, "unrecognised_spans"),
        ({}, {"events": [Span.Event(name="LLM.completion")]}, "unrecognised_spans"),
        ({"openinference.span.kind": "TOOL"}, {}, "no_model_span"),
        ({"bot.agent.tools": "[]"}, {}, "unrecognised_spans"),
        ({"openinference.span.kind": "CHAIN", "input.value": '[{"role": "user"}]'}, {}, "no_model_span"),
        ({"openinference.span.kind": "CHAIN", "input.value": '{"role": "admin"}'}, {}, "no_agent_span"),
    ],
)
def test_a_trace_that_looks_like_an_agent_s_gets_its_own_reason(attributes, fields, reason):
    assert skips(Feeder().send(0, message(span(A, 1, 0, "work", 0, 1, attributes, **fields))).drain(10)) == [reason]


@pytest.mark.parametrize(
    ("name", "reason"),
    [("SupportAgent.run", "no_model_span"), ("parse_user_agent", "no_agent_span"), ("resize", "no_agent_span")],
)
def test_a_framework_s_lone_step_is_an_agent_s_only_if_it_is_named_so(name, reason):
    step = span(A, 1, 0, name, 0, 1, {"traceloop.span.kind": "workflow"})
    assert skips(Feeder().send(0, message(step)).drain(10)) == [reason]


def test_a_judge_s_own_steps_raise_no_warning():
    step = span(A, 1, 0, "grade_agent", 0, 1, {"openinference.span.kind": "CHAIN"})
    grade = span(
        A, 2, 1, "grade", 0, 1, {"evaluations.0.evaluation.name": "tone", "evaluations.0.evaluation.label": "bad"}
    )
    feeder = Feeder().send(0, message(step, grade)).drain(1000)
    assert (skips(feeder), sum(len(outcome.feedback) for outcome in feeder.outcomes)) == ([], 1)


@pytest.mark.parametrize(
    "value",
    [
        verdict(A),
        message(span(A, 5, 1, "review", 0, 1, {"annotations.0.annotation.label": "bad"})),
        message(span(A, 5, 1, "review", 0, 1, {"evaluations.0.evaluation.name": "tone"})),
        message(span(A, 5, 1, "chat small", 0, 1, dropped_attributes_count=9)),
        message(span(A, 5, 1, "generate_content", 0, 1)),
    ],
)
def test_these_open_a_trace(value):
    assert list(Feeder().send(0, value).partition.open) == [A]


def test_a_service_that_is_left_out_is_never_opened():
    feeder = feeder_with(include_services=["support-*"]).send(0, message(*run_spans(A)))
    assert (feeder.partition.open, skips(feeder.drain(10))) == ({}, ["service_excluded"])


def test_a_wanted_run_keeps_the_spans_of_a_gateway_that_is_left_out():
    values = message(*run_spans(A)[:-1], service="gateway"), message(span(A, 1, 0, "answer", 0, 3))
    assert feeder_with(include_services=["shop"]).send(0, *values).drain(10).records == classified(*values) != []


@pytest.mark.parametrize("crash_at", [1, 7, 12, 50])
def test_a_successor_finds_them_again_and_counts_each_once(crash_at):
    world = World()
    traffic = {0: web_message(trace_id(2), parent=5), 1: REQUEST, 2: web_message(trace_id(3)), 8: AGENT}
    for second in range(120):
        world.now = T0 + second
        if second in traffic:
            world.input[0].append((world.now, key_of(traffic[second]), traffic[second]))
        world.read(world.worker, None)
        world.commit(world.worker)
        if second == crash_at:
            world.fail("crash")
    assert (world.records, world.written["skipped"], world.committed[0].offset) == (classified(REQUEST, AGENT), 2, 4)
    assert not any(trace_id(number).encode() in (value or b"") for _, value in world.state[0] for number in (2, 3))


@pytest.mark.parametrize("hangs_from", [77, 78], ids=["the request", "a span beside the first"])
def test_a_request_s_slower_background_agent_gets_its_record(hangs_from):
    *children, top = run_spans(A, top=101, parent=hangs_from, tools=6, agent="slow")
    feeder = Feeder().send(0, message(*web_spans(A)), AGENT).send(20, message(*children[:2]))
    feeder.send(45, message(*children[2:], top)).drain(55)
    assert feeder.records == classified(message(*web_spans(A)), AGENT, message(*children, top))
    assert (len(feeder.records), feeder.late_spans) == (2, 0)
    assert len(feeder.send(60, message(*children, top)).drain(5000).records) == 2


@pytest.mark.parametrize("attributes", [{}, {"agent.cohort": "new"}], ids=["plain", "like an agent's"])
def test_an_agent_that_starts_after_its_request_s_grace_waits_only_its_own(attributes):
    *children, top = run_spans(A, parent=77, start=50)
    feeder = Feeder().send(0, message(span(A, 77, 0, "POST /jobs", 0, 1, attributes))).send(60, message(*children))
    assert not feeder.send(200, message(top)).drain(209).records
    assert feeder.drain(210).records == classified(message(*children, top))
