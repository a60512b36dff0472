"""Stacks' traits, shipped and a user's own; voice sessions; remote agents; and fetched responses."""

import json

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.decode.forms import export, saved, span
from tests.support.command import classify, run_command
from tests.support.transcripts import USER, ask, result, say

OPERATION = "gen_ai.operation.name"
AGENT = {OPERATION: "invoke_agent", "gen_ai.agent.name": "desk"}
ERROR = {"code": 2, "message": "the service timed out"}


def step(number, name, attributes, parent=1, **fields):
    times = {"start_time_unix_nano": 10**18 + number, "end_time_unix_nano": 10**18 + (number if number > 1 else 99)}
    return span(number, None if number == 1 else parent, attributes, name=name, **times, **fields)


def chat(number, reply=None, **attributes):
    content = {"gen_ai.input.messages": json.dumps([USER])}
    content |= {"gen_ai.output.messages": json.dumps([reply])} if reply else {}
    return step(number, "chat", {OPERATION: "chat", **content, **attributes})


def tool(number, **fields):
    attributes = {OPERATION: "execute_tool", "gen_ai.tool.name": "refund", "gen_ai.tool.call.arguments": "{}"}
    return step(number, "execute_tool refund", attributes | fields.pop("attributes", {}), **fields)


def settings_with(folder, convention):
    own = saved(folder, convention, "own.yaml")
    return ["--config", saved(folder, {"runs": {"conventions": [str(own)]}}, "settings.yaml")]


@pytest.fixture
def record_of(tmp_path):
    def classified(*spans, scope="acme", convention=None):
        data = TracesData.FromString(export(*spans))
        data.resource_spans[0].scope_spans[0].scope.name = scope
        own = settings_with(tmp_path, convention) if convention else []
        (record,) = classify(saved(tmp_path, data.SerializeToString(), "run.pb"), *own)
        return record

    return classified


@pytest.mark.parametrize(
    ("traits", "ending"),
    [
        ({}, "budget"),
        ({"calls": {"result": {"contains": "ask a manager"}, "then": "paused"}}, "paused"),
        ({"calls": {"result": "none", "then": "paused"}}, "budget"),
        ({"endings": {"has": "acme.passed_on", "last_model": {"named": "ch*"}, "then": "handoff"}}, "handoff"),
        ({"endings": {"unless": {"child": {"kind": "tool"}}, "then": "handoff"}}, "budget"),
        ({"endings": {"model_calls_over": "acme.limit", "then": "unknown"}}, "budget"),
        ({"endings": {"model_calls_reach": "acme.limit", "then": "unknown"}}, "missing"),
    ],
)
@pytest.mark.parametrize("chosen", [{"scopes": "acme"}, {"when": "acme.limit"}])
def test_a_users_convention_has_traits(record_of, chosen, traits, ending):
    top = step(1, "job", AGENT | {"acme.passed_on": True, "acme.limit": 1})
    spans = top, chat(2, ask("refund")), tool(3, attributes={"gen_ai.tool.call.result": "We will ask a manager."})
    assert record_of(*spans, convention={"name": "Acme", **chosen, "traits": traits})["ending"] == ending


def test_a_users_traits_add_to_those_of_a_shipped_stack(record_of):
    spans = step(1, "job", AGENT), step(2, "call_llm", {}), step(3, "think", {})
    own = {"name": "Ours", "scopes": "gcp.vertex.agent", "traits": {"kinds": {"named": "think", "then": "model"}}}
    counts = [
        record_of(*spans, scope="gcp.vertex.agent", convention=one)["usage"]["model_calls"] for one in (None, own)
    ]
    assert counts == [1, 2]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("name: A\nscopes: a\ntraits:\n  announce_budget: true\n", "own.yaml:4: unknown key 'traits.announce_budget'"),
        ("name: A\nscopes: a\ntraits:\n  kinds: {child: {nmed: x}, then: agent}\n", "did you mean 'named'"),
        ("name: A\ntraits: {announces_budget: true}\n", "to say whose `traits` they are"),
    ],
)
def test_a_mistake_in_traits_is_named(tmp_path, text, problem):
    done = run_command("classify", saved(tmp_path, {"messages": [USER]}), *settings_with(tmp_path, text.encode()))
    assert done.returncode == 2
    assert problem in done.stderr


@pytest.mark.parametrize(
    ("outcome", "fired"), [("done", []), ("error", ["hallucinated_done", "tool_error_unrecovered"])]
)
def test_a_pipecat_call_shows_in_the_next_history_of_any_turn(record_of, outcome, fired):
    hello = [{"role": "user", "content": "Hello."}]
    asked = [*hello, say("Hello. How can I help?"), USER]
    answered = [*asked, ask("refund"), result(json.dumps({outcome: "the refund service"})), say("One moment.")]
    exchanges = [(hello, "Hello. How can I help?"), (asked, "One moment."), (answered, "I have refunded order A-100.")]
    spans = [step(1, "conversation", {"conversation.id": "c-1", "conversation.type": "voice"})]
    for number, (messages, words) in enumerate(exchanges, 2):
        spans.append(step(number, "llm", {OPERATION: "chat", "input": json.dumps(messages), "output": words}))
    record = record_of(*spans, scope="pipecat")
    assert (record["fired"], record["usage"]["tool_calls"], record["conversation_id"]) == (fired, 1, "c-1")


@pytest.mark.parametrize(("status", "fired"), [({"code": 1}, []), (ERROR, ["tool_error_unrecovered"])])
def test_a_strands_voice_session_may_end_on_a_tool(record_of, status, fired):
    session = step(1, "bidi_session desk", AGENT | {OPERATION: "bidi_session"})
    response = step(2, "bidi_response", {OPERATION: "bidi_response"})
    call = tool(3, status=status, attributes={"gen_ai.tool.call.result": "{}"})
    record = record_of(session, response, call, scope="strands.telemetry.tracer")
    assert (record["fired"], record["ending"], record["complete"]) == (fired, "answered", True)


@pytest.mark.parametrize(("kind", "status"), [(1, "observed"), (3, "unavailable")])
def test_a_remote_agents_steps_are_out_of_sight(record_of, kind, status):
    record = record_of(step(1, "job", AGENT | {"gen_ai.output.messages": json.dumps([say("At nine.")])}, kind=kind))
    assert record["buckets"]["tool_loop"]["measurement_status"] == status


@pytest.mark.parametrize(("fetched", "ending"), [("resp-1", "answered"), ("resp-0", "paused")])
def test_a_fetched_response_completes_its_model_call(record_of, fetched, ending):
    queued = chat(2, say(""), **{"gen_ai.response.id": "resp-1", "gen_ai.response.status": "queued"})
    reply = {"gen_ai.output.messages": json.dumps([say("At nine.")]), "gen_ai.response.finish_reasons": ["stop"]}
    fetch = step(3, "fetch_response", {OPERATION: "fetch_response", "gen_ai.response.id": fetched, **reply})
    record = record_of(step(1, "job", AGENT), queued, fetch)
    assert (record["ending"], record["complete"], record["usage"]["model_calls"]) == (ending, True, 1)
