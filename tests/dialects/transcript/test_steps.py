import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.dialects.transcript import read_transcript
from classifier.model import missing
from classifier.model.errors import Rejected
from classifier.model.missing import Missing
from tests.support.transcripts import TRACE_ID, USER, ask, read, result, say

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
CALL = {"name": "refund", "arguments": '{"id": "A"}'}
FORMS = {
    "chat": {
        "messages": [USER, ask("refund", {"id": "A"}), result("Error: no funds"), say("It failed.")],
        "tools": [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}],
    },
    "legacy": {
        "messages": [
            USER,
            say(None, function_call=CALL),
            {"role": "function", "name": "refund", "content": "Error: no funds"},
            say([{"type": "text", "text": "It failed."}]),
        ],
        "functions": [{"name": "refund", "parameters": SCHEMA}],
    },
    "responses": {
        "messages": [
            {"role": "user", "content": [{"type": "input_text", "text": USER["content"]}]},
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc_1", "call_id": "c1", **CALL},
            {"type": "function_call_output", "call_id": "c1", "output": "Error: no funds"},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It failed."}]},
        ],
        "tools": [{"type": "function", "name": "refund", "parameters": SCHEMA}],
    },
    "anthropic": {
        "messages": [
            USER,
            say([{"type": "thinking"}, {"type": "tool_use", "id": "t", "name": "refund", "input": {"id": "A"}}]),
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "Error: no funds"}]},
            say([{"type": "text", "text": "It failed."}]),
        ],
        "tools": [{"name": "refund", "input_schema": SCHEMA}],
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_run(form):
    run = read_transcript(TRACE_ID, FORMS[form])
    (call,) = run.calls
    assert (call.name, call.arguments, call.offered, call.schema) == ("refund", {"id": "A"}, True, SCHEMA)
    assert (call.outcome, call.error_message, call.turn, call.user_turn) == ("failed", "Error: no funds", 1, 1)
    assert (run.ending, run.answer, len(run.model_calls), run.hidden_calls) == ("answered", "It failed.", 2, None)
    assert [message.text for message in run.conversation.messages] == [USER["content"], "It failed."]


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (result("fine"), "ok"),
        (result(None), "ok"),
        (result('{"error": null}'), "ok"),
        (result("no funds", is_error=True), "failed"),
        (result('{"error": "no funds"}'), "failed"),
        (result("[REDACTED]", is_error=True), "failed"),
        (result("ApprovalRequired: ask first", is_error=True), "paused"),
        (result("[REDACTED]"), missing.TOOL_OUTCOME_MISSING),
        ({"role": "tool", "tool_call_id": "c1"}, missing.TOOL_OUTCOME_MISSING),
        (USER, missing.TOOL_OUTCOME_MISSING),
    ],
)
def test_outcome(reply, outcome):
    assert read(USER, ask("refund"), reply, say("Bye.")).calls[0].outcome == outcome


def test_results_find_their_calls_when_ids_are_reused_or_out_of_order():
    parallel = say(None, tool_calls=ask("a", call_id="1")["tool_calls"] + ask("b", call_id="2")["tool_calls"])
    run = read(USER, parallel, result("B", "2"), result("A", "1"), ask("c", call_id="1"), result("C", "1"))
    assert [(call.name, call.result, call.turn) for call in run.calls] == [("a", "A", 1), ("b", "B", 1), ("c", "C", 2)]


def test_a_simulated_users_calls_are_not_the_agents():
    acts = {**ask("reboot"), "role": "user"}
    run = read(USER, ask("a"), result("1"), acts, result("Error: no", requestor="user"), ask("a"), result("1"))
    assert [(call.name, call.outcome, call.user_turn) for call in run.calls] == [("a", "ok", 1), ("a", "ok", 2)]
    assert run.hidden_calls is None
    assert run.conversation.messages[-1].role == "tool"


def test_a_providers_own_tool_is_offered_and_the_text_after_it_is_the_answer():
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "x"}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"url": "u"}]}
    run = read(USER, say([search, found, {"type": "text", "text": "Found."}]), tools=[])
    assert (run.calls[0].offered, run.calls[0].outcome, run.answer) == (True, "ok", "Found.")


def test_what_the_transcript_does_not_say_is_missing():
    run = read(USER, ask("refund", {"id": "[REDACTED]"}), result("ok"), say("Done."))
    assert run.calls[0].offered is run.calls[0].schema is missing.TOOL_DEFINITIONS_MISSING
    assert run.calls[0].arguments == {"id": missing.CONTENT_REDACTED}
    assert run.model_calls[0].finish_reason is missing.FINISH_REASON_MISSING
    assert (run.input_tokens, run.start_ns, run.evaluations) == (None, None, [])
    assert read(USER, ask("refund"), tools=[]).calls[0].offered is False


def test_arguments_that_break_off_are_the_models_fault():
    call = read(USER, ask("refund", '{"id": "A')).calls[0]
    assert (call.malformed, call.arguments) == (True, '{"id": "A')


@pytest.mark.parametrize("message", [result("ok", "other"), say([{"type": "novel"}]), {"type": "item_reference"}])
def test_a_sign_of_calls_out_of_sight_is_kept(message):
    assert isinstance(read(USER, message, say("Done.")).hidden_calls, Missing)


def test_a_harness_greeting_is_no_model_call():
    marks = {"finish_reason": "length", "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    run = read(say("Hi!"), USER, say("Which", **marks))
    assert [call.finish_reason for call in run.model_calls] == ["length"]
    assert (run.input_tokens, run.output_tokens) == (7, 2)


def test_what_describes_the_run():
    attributes = {"service.name": "shop", "gen_ai.agent.name": "refunds", "deployment.environment": "prod"}
    times = {"started_at": "2026-03-02T10:15:00.120Z", "ended_at": 1772446509871}
    run = read(USER, say("Hi"), attributes=attributes, model="m", judge={"reward": 0}, system="Be kind.", **times)
    assert (run.service_name, run.agent_name, run.environment, run.model) == ("shop", "refunds", "prod", "m")
    assert (run.start_ns, run.end_ns) == (1772446500120000000, 1772446509871000000)
    assert [(found.name, found.result) for found in run.evaluations] == [("judge", {"reward": 0})]
    assert run.conversation.messages[0].text == "Be kind."
    assert read(USER, judge=False).evaluations[0].result is False
    assert read(USER, complete=False).incomplete_reason == "spans_missing"


def test_the_span_id_is_stable_and_differs_within_a_trace():
    ids = [read_transcript(TRACE_ID, {"messages": []}, ordinal).span_id for ordinal in (0, 0, 1)]
    assert ids[0] == ids[1] != ids[2]
    assert len(bytes.fromhex(ids[0])) == 8


@pytest.mark.parametrize("message", ["hello", {"content": "x"}, {"role": "narrator"}, say("x", tool_calls="refund")])
def test_an_odd_message_is_rejected_by_its_index(message):
    with pytest.raises(Rejected, match=r"messages\[1\]"):
        read(USER, message)


WORDS = st.sampled_from(
    [
        "role",
        "type",
        "content",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "id",
        "tool_call_id",
        "text",
        "input",
        "output",
        "usage",
        "finish_reason",
        "audio",
        "user",
        "assistant",
        "tool",
        "tool_use",
        "tool_result",
        "function_call",
        "web_search_call",
        "finish",
        "answer",
        "error",
        "[REDACTED]",
        "{",
    ]
)
VALUES = st.recursive(
    st.one_of(WORDS, st.none(), st.booleans(), st.integers(), st.floats()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=6,
)
MESSAGES = st.builds(
    lambda base, changes: base | changes,
    st.sampled_from([message for form in FORMS.values() for message in form["messages"]] + [ask("finish")]),
    st.dictionaries(WORDS, VALUES, max_size=2),
)
FIELDS = st.sampled_from(
    ["tools", "stop_reason", "judge", "attributes", "system", "started_at", "usage", "model", "response_format"]
)


@settings(max_examples=250)
@given(st.lists(MESSAGES, max_size=5), st.dictionaries(FIELDS, VALUES, max_size=2))
def test_any_transcript_is_read_or_rejected(messages, fields):
    try:
        run = read(*messages, **fields)
    except Rejected:
        return
    positions = [step.position for step in (*run.calls, *run.model_calls, *run.evaluations)]
    assert len(set(positions)) == len(positions)
    assert isinstance(run.answer, str | Missing | None)
