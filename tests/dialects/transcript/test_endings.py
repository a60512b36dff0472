import json

import pytest

from classifier.model import missing
from tests.support.command import classify
from tests.support.transcripts import USER, ask, read, result, say

DONE = say("EVALUATE PASS 100%")
THANKS = {"role": "user", "content": "Thanks."}


@pytest.mark.parametrize(
    ("stop_reason", "ending"),
    [
        (None, "answered"),
        ("end_turn", "answered"),
        ("TerminationReason.USER_STOP", "answered"),
        ("max_steps", "budget"),
        ("MaxTurnsExceeded", "budget"),
        ("max-tokens", "budget"),
        ("error_max_turns", "budget"),
        ("too_many_errors", "tool_error"),
        ("rate_limit", "provider_error"),
        ("error", "other_error"),
        ("interrupted", "paused"),
        ("cancelled", "cancelled"),
        ("phase_of_the_moon", missing.ENDING_UNKNOWN),
        (7, missing.ENDING_UNKNOWN),
    ],
)
def test_a_stated_reason_gives_the_ending_and_final_text_stays_the_answer(stop_reason, ending):
    run = read(USER, DONE, stop_reason=stop_reason)
    assert (run.ending, run.answer, run.stopped_on_tool) == (ending, DONE["content"], False)


@pytest.mark.parametrize(("rest", "outcome"), [([], "not_run"), ([result("ok")], "ok")])
def test_a_run_that_stops_at_a_tool_ran_out_of_budget(rest, outcome):
    run = read(USER, DONE, THANKS, ask("refund"), *rest)
    assert (run.ending, run.answer, run.stopped_on_tool, run.calls[0].outcome) == ("budget", None, True, outcome)


@pytest.mark.parametrize(
    ("stop_reason", "reply", "ending", "finish"),
    [
        ("length", say("Step 1."), "answered", "length"),
        ("max_tokens", say("The first of the"), "answered", "length"),
        ("max_tokens", say("Step 1.", stop_reason="max_tokens"), "answered", "length"),
        ("max_tokens", say("Step 1."), "budget", missing.FINISH_REASON_MISSING),
        ("max_tokens", say("Next", finish_reason="stop"), "budget", "stop"),
        ("max_tokens", ask("refund"), "budget", missing.FINISH_REASON_MISSING),
        ("max_tokens", say("[REDACTED]"), missing.CONTENT_REDACTED, missing.FINISH_REASON_MISSING),
    ],
)
def test_a_cut_reply_is_told_from_a_spent_token_budget(stop_reason, reply, ending, finish):
    run = read(USER, reply, stop_reason=stop_reason)
    assert (run.ending, run.model_calls[-1].finish_reason) == (ending, finish)


def test_the_output_type_attribute_declares_json():
    assert read(USER, DONE, attributes={"gen_ai.output.type": "json"}).output_type == "json"
    assert read(USER, DONE, attributes={"gen_ai.output.type": "text"}).output_type is None


def test_a_stated_reason_explains_a_stop_at_a_tool():
    run = read(USER, ask("refund"), stop_reason="paused")
    assert (run.ending, run.stopped_on_tool, run.calls[0].outcome) == ("paused", False, "paused")
    assert read(USER, ask("submit"), stop_reason="agent_stop").ending == "answered"


def test_text_before_a_users_closing_message_is_the_answer_unless_the_talk_was_cut_off():
    assert read(USER, DONE, THANKS).answer == DONE["content"]
    assert read(USER, DONE, THANKS, stop_reason="max_steps").answer is None


def test_an_answer_can_be_a_call():
    run = read(USER, ask("final_answer", {"answer": "Refunded."}))
    assert (run.ending, run.answer, run.calls) == ("answered", "Refunded.", [])
    run = read(USER, ask("finish", {"message": "Refunded."}))
    assert (run.ending, run.answer, run.calls[0].outcome) == ("answered", "Refunded.", "ok")


def test_a_turn_that_the_provider_paused_is_no_empty_answer():
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    run = read(USER, say([search], stop_reason="pause_turn"))
    assert (run.ending, run.answer) == ("paused", None)


@pytest.mark.parametrize(
    ("messages", "answer"),
    [
        ([USER, say(" \n")], ""),
        ([USER, say(None)], ""),
        ([USER, say(None, refusal="I can't.")], "I can't."),
        ([USER, say({"total": 3})], '{"total": 3}'),
        ([USER, say("[REDACTED]")], missing.CONTENT_REDACTED),
        ([USER, {"role": "assistant"}], missing.CONTENT_NOT_CAPTURED),
        ([USER, say([{"type": "text"}])], missing.CONTENT_NOT_CAPTURED),
        ([{"role": "user", "content": None}, say(None)], missing.CONTENT_NOT_CAPTURED),
    ],
)
def test_an_empty_answer_is_told_from_a_hidden_one(messages, answer):
    assert read(*messages).answer == answer


def test_a_run_with_no_reply_or_a_failed_one():
    assert read(USER).ending is missing.ENDING_UNKNOWN
    assert read(USER, say(None, finish_reason="error")).ending == "provider_error"


def test_a_false_pass_before_the_judge_through_the_command(tmp_path):
    transcript = {"messages": [USER, DONE], "stop_reason": "max_steps", "attributes": {"agent.judge.required": True}}
    (tmp_path / "run.json").write_text(json.dumps(transcript))
    record = classify(tmp_path / "run.json")[0]
    assert (record["fired"], record["judge"]["success"]) == (["budget_no_eval", "hallucinated_done"], None)
