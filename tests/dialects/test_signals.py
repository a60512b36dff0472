"""Pauses and proper endings in any framework's words, and the failures that sound like them."""

import json

import pytest

from classifier.dialects.content.errors import read_interruption
from tests.dialects.test_traits import AGENT, ERROR, OPERATION, chat, record_of, step, tool  # noqa: F401
from tests.support.transcripts import USER, ask, read, result, say

SIGNALS = {
    "paused": "AwaitingUserInput WorkflowSuspended PausedForReview SuspendExecution HumanInterrupt WaitingForApproval "
    "FlowSuspended WaitForUserReply AgentInterrupt",
    "handoff": "EscalationComplete HumanTakeover RoutedToHuman TransferComplete",
    "cancelled": "SpeechInterrupted CallDisconnected InterruptedByUser voice.UserHungUp BargeInException StopAgentRun",
    None: "AccountSuspended ApprovalPendingTimeoutError ServerDisconnected TransferToBlockedAccount InputRequiredError",
}


@pytest.mark.parametrize(("signal", "name"), [(one, name) for one, names in SIGNALS.items() for name in names.split()])
def test_a_signal_is_known_by_its_class(signal, name):
    assert read_interruption(name, "over to you") == signal


@pytest.mark.parametrize(("reason", "ending"), [("user_interruption", "cancelled"), ("pending", "paused")])
def test_an_empty_reply_that_is_not_over_is_no_missing_answer(record_of, reason, ending):  # noqa: F811
    record = record_of(step(1, "job", AGENT), chat(2, say(""), **{"gen_ai.response.finish_reasons": reason}))
    assert (record["ending"], record["fired"]) == (ending, [])


@pytest.mark.parametrize("kind", ["function_approval_request", "tool-approval-request", "oauth_consent_request"])
def test_a_request_for_approval_is_a_pause(record_of, kind):  # noqa: F811
    record = record_of(step(1, "job", AGENT), chat(2, {"role": "assistant", "parts": [{"type": kind}]}))
    assert (record["ending"], record["fired"]) == ("paused", [])


def phone_call(turn, reply, **fields):
    said = {OPERATION: "chat", "input": json.dumps([USER]), "output": "One moment, let me check."} | reply
    return step(1, "turn", turn), step(2, "llm", said, **fields)


@pytest.mark.parametrize(
    ("turn", "reply", "fields", "fired"),
    [
        ({"turn.was_interrupted": True}, {}, {}, []),
        ({}, {"llm.interrupted": True}, {}, []),
        ({"turn.was_interrupted": False}, {"llm.interrupted": False}, {}, ["stopped_mid_task"]),
        ({"turn.was_interrupted": True}, {}, {"status": ERROR}, ["provider_error"]),
    ],
)
def test_a_caller_who_cuts_in_is_not_left_waiting(record_of, turn, reply, fields, fired):  # noqa: F811
    assert record_of(*phone_call(turn, reply, **fields), scope="pipecat")["fired"] == fired


def test_a_call_that_a_caller_cut_off_spent_no_budget(record_of):  # noqa: F811
    record = record_of(*phone_call({}, {"output": ""}), tool(3, attributes={"tool.cancelled": True}), scope="pipecat")
    assert (record["ending"], record["fired"]) == ("cancelled", [])


@pytest.mark.parametrize(
    "text",
    [
        "There is no tool named find_mail.",
        "find_mail is not an available tool. Choose from: a, b",
        "The tool `find_mail` does not exist.",
        "Model tried to call unavailable tool 'find_mail'. Available tools: a.",
    ],
)
def test_a_harness_may_refuse_a_tool_in_other_words(text):
    (call,) = read(USER, ask("find_mail"), result(text), say("Sorry.")).calls
    assert (call.outcome, call.refusal) == ("failed", "no_such_tool")


@pytest.mark.parametrize(("text", "is_ok"), [("I do not know what that is.", False), ('{"mails": 2}', True)])
def test_a_sentence_does_not_show_that_a_tool_which_was_not_offered_worked(text, is_ok):
    tools = [{"type": "function", "function": {"name": "search"}}]
    (call,) = read(USER, ask("find_mail"), result(text), say("Sorry."), tools=tools).calls
    assert (call.outcome == "ok") == is_ok


@pytest.mark.parametrize(
    ("name", "shown"),
    [("Tool: look up order", True), ("lookup 4111-1111-1111-1111", False), ("execute_tool is my scan bad", False)],
)
def test_a_span_names_a_tool_only_in_plain_words(record_of, name, shown):  # noqa: F811
    ran = step(2, name, {"openinference.span.kind": "TOOL", "input.value": "{}", "output.value": '{"id": 1}'})
    assert list(record_of(step(1, "job", AGENT), ran)["tools"]) == [name if shown else "(other)"]


def test_a_key_in_a_written_call_reaches_no_record(record_of):  # noqa: F811
    written = say('<tool_call>{"name": "a3f9c2e1b7", "arguments": {}}</tool_call>')
    record = record_of(step(1, "job", AGENT), chat(2, written))
    assert record["fired"] == ["tool_call_as_text"]
    assert "a3f9c2e1b7" not in json.dumps(record)
