"""Shapes from the sources' documentation: voice services, polled responses, remote agents, partial queries."""

import json

import pytest

from tests.decode.forms import saved
from tests.dialects.test_traits import AGENT, OPERATION, chat, record_of, step, tool  # noqa: F401
from tests.support.command import classify, run_command
from tests.support.transcripts import USER, ask, result, say

TIMES = {"start_time": "2026-03-01T10:00:00Z", "end_time": "2026-03-01T10:00:01Z"}
ROOT = {"id": "1" * 32, "trace_id": "1" * 32, "run_type": "CHAIN", "status": "SUCCESS", "is_root": True, **TIMES}
MODEL = ROOT | {"id": "2" * 32, "run_type": "LLM", "is_root": False, "parent_run_ids": [ROOT["id"]]}


@pytest.mark.parametrize("name", ["delete_plan", "search_plans", "check_plan", "bash"])
@pytest.mark.parametrize("listed", [1, 60])
def test_a_tool_that_is_not_valid_is_unknown_however_many_are_listed(tmp_path, name, listed):
    text = f"{name} is not a valid tool, try one of [{', '.join(['get_member'] * listed)}]."
    (record,) = classify(saved(tmp_path, {"messages": [USER, ask(name), result(text), say("Sorry.")]}))
    assert "unknown_tool" in record["fired"]


@pytest.mark.parametrize(("name", "unknown"), [("book_table", 1), ("cancel_table", 0)])
def test_cancelled_is_a_success_only_of_a_tool_that_cancels(tmp_path, name, unknown):
    (record,) = classify(saved(tmp_path, {"messages": [USER, ask(name), result("CANCELLED"), say("Bye.")]}))
    assert record["tools"][name]["unknown"] == unknown


@pytest.mark.parametrize(("answer", "failures"), [('{"error": "down"}', 1), ('{"success": true}', 0)])
def test_a_speech_to_speech_call_is_one_call(record_of, answer, failures):  # noqa: F811
    call = {"tool.function_name": "refund", "tool.call_id": "c1"}
    events = {
        "llm_setup": {},
        "llm_tool_call": call | {"tool.arguments": "{}"},
        "llm_tool_result": call | {"tool.result": answer},
        "llm_response": {"output": "Goodbye."},
    }
    spans = [step(number, name, {OPERATION: name, **events[name]}) for number, name in enumerate(events, 2)]
    record = record_of(step(1, "conversation", {"conversation.type": "voice"}), *spans, scope="pipecat")
    assert (record["tools"]["refund"]["calls"], record["tools"]["refund"]["failures"]) == (1, failures)
    assert record["ending"] == "answered"


@pytest.mark.parametrize(("status", "ending"), [("completed", "answered"), ("failed", "provider_error")])
def test_a_later_poll_that_found_nothing_changes_nothing(record_of, status, ending):  # noqa: F811
    poll = {OPERATION: "fetch_response", "gen_ai.response.id": "r"}
    found = {"gen_ai.response.status": status, "gen_ai.output.messages": json.dumps([say("At nine.")])}
    queued = chat(2, **{"gen_ai.response.id": "r", "gen_ai.response.status": "queued"})
    record = record_of(step(1, "job", AGENT), queued, step(3, "fetch", poll | found), step(4, "fetch", poll))
    assert record["ending"] == ending


@pytest.mark.parametrize(("where", "status"), [({}, "observed"), ({"server.address": "far.example"}, "unavailable")])
def test_a_tool_run_for_a_remote_agent_does_not_show_its_other_steps(record_of, where, status):  # noqa: F811
    top = step(1, "job", AGENT | where | {"gen_ai.output.messages": json.dumps([say("At nine.")])})
    record = record_of(top, tool(2, attributes={"gen_ai.tool.call.result": "{}"}))
    assert record["buckets"]["tool_loop"]["measurement_status"] == status


@pytest.mark.parametrize(("left_out", "said"), [("parent_run_ids", "PARENT_RUN_IDS"), ("run_type", "RUN_TYPE")])
def test_a_langsmith_query_is_told_which_field_it_lacks(tmp_path, left_out, said):
    rows = [{key: value for key, value in row.items() if key != left_out} for row in (ROOT, MODEL)]
    done = run_command("classify", saved(tmp_path, {"items": rows}))
    assert (done.returncode, said in done.stderr) == (1, True)


def test_a_langsmith_run_that_succeeded_has_ended(tmp_path):
    (record,) = classify(saved(tmp_path, {"items": [row | {"end_time": None} for row in (ROOT, MODEL)]}))
    assert (record["complete"], record["usage"]["model_calls"]) == (True, 1)
