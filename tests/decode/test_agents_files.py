"""mini-swe-agent's trajectories, and ATIF's sub-agents and steps with no model call, from the file to the run."""

import json
from pathlib import Path

import pytest

from classifier.dialects.transcript import read_transcript
from classifier.model.errors import Rejected
from classifier.model.missing import SPANS_MISSING
from tests.decode.forms import read, saved, trace_of
from tests.decode.test_whole_runs import atif, said
from tests.support import transcripts
from tests.support.paths import public

DOWNLOADS = Path(__file__).parent / "downloads"


def run_of(document):
    trace = trace_of(document)
    return read_transcript(trace.trace_id, trace.transcripts[0])


def mini(name):
    return json.loads((DOWNLOADS / f"mini_{name}.json").read_text())


@pytest.mark.parametrize("name", ["v1", "v2_text", "v2_tools", "v2_responses"])
def test_each_of_mini_swe_agents_forms(name):
    run = run_of(mini(name))
    assert [(call.name, call.arguments["command"][:6], call.outcome) for call in run.calls] == [
        ("bash", "echo h", "ok"),
        ("bash", "exit 3", "failed"),
        ("bash", "sleep ", "failed"),
        ("bash", "echo C", "ok"),
    ]
    assert (run.ending, run.hidden_calls, run.attributes["agent.unattended"]) == ("answered", None, True)
    assert {call.user_turn for call in run.calls} == {1}


@pytest.mark.parametrize(
    ("status", "ending"),
    [("LimitsExceeded", "budget"), ("RateLimitError", "provider_error"), ("KeyError", "other_error")],
)
def test_how_mini_swe_agent_stops(status, ending):
    trajectory = mini("v1_limit")
    trajectory["info"]["exit_status"] = status
    run = run_of(trajectory)
    assert (run.ending, len(run.calls)) == (ending, 2)


def test_a_trajectory_that_was_saved_in_mid_run_is_incomplete():
    trajectory = mini("v2_tools")
    trajectory["info"]["exit_status"], trajectory["messages"] = "", trajectory["messages"][:4]
    assert run_of(trajectory).incomplete_reason == "spans_missing"


def test_a_call_that_version_2_refused_is_restored():
    choice = {"message": transcripts.ask("python", {"code": "1"}), "finish_reason": "tool_calls"}
    extra = {"interrupt_type": "FormatError", "response": {"choices": [choice]}}
    trajectory = mini("v2_tools")
    trajectory["messages"].insert(2, {"role": "user", "content": "Unknown tool 'python'.", "extra": extra})
    call = run_of(trajectory).calls[0]
    assert (call.name, call.offered, call.outcome) == ("python", False, "failed")


def test_a_trajectorys_own_command_pattern():
    trajectory = json.loads(json.dumps(mini("v1")).replace("```bash", "```sh"))
    assert len(run_of(trajectory).calls) == 4
    trajectory["info"]["config"]["agent"]["action_regex"] = "("
    with pytest.raises(Rejected, match="action_regex"):
        run_of(trajectory)


def test_public_mini_swe_agent_trajectory():
    run = run_of((public("swe-mini") / "native" / "django__django-15277.traj.json").read_bytes())
    assert (len(run.model_calls), len(run.calls), run.ending, run.input_tokens) == (27, 26, "answered", 138_975)
    assert (run.trace_id, run.attributes["agent.task.id"]) == (
        "456942d26eb1d2ea2197ba6a879792a8",
        "django__django-15277",
    )


ASKED = {"source": "user", "message": "Go."}


def calling(name, reference=None, **fields):
    result = {"source_call_id": name, "content": "ok", "subagent_trajectory_ref": reference and [reference]}
    calls = [{"tool_call_id": name, "function_name": name, "arguments": {}}]
    return said("", tool_calls=calls, observation={"results": [result]}, **fields)


def embedded():
    inner = atif(ASKED, calling("grep"), said("Line 3."), trajectory_id="b")
    steps = ASKED, calling("ask", {"trajectory_id": "b"}), said("Found.")
    middle = atif(*steps, trajectory_id="a", subagent_trajectories=[inner])
    steps = ASKED, calling("delegate", {"trajectory_id": "a"}), calling("edit"), said("Done.")
    return atif(*steps, subagent_trajectories=[middle])


def test_embedded_sub_agents_are_on_the_runs_timeline():
    run = run_of(embedded())
    assert [(call.name, call.agent, call.turn) for call in run.calls] == [
        ("delegate", 0, 1),
        ("ask", 1, 2),
        ("grep", 2, 3),
        ("edit", 0, 6),
    ]
    assert [(one.number, one.agent, one.task, one.answer, one.outcome, one.inspections) for one in run.sub_agents] == [
        (1, 0, "Go.", "Found.", "ok", 2),
        (2, 1, "Go.", "Line 3.", "ok", 1),
    ]
    outer, (delegate, ask, _, edit) = run.sub_agents[0], run.calls
    assert delegate.position < outer.position < ask.position < outer.end_position < edit.position
    assert [reply.agent for reply in run.model_calls] == [0, 1, 2, 2, 1, 0, 0]
    assert [message.text for message in run.conversation.messages] == ["Go.", "Done."]
    assert (run.answer, run.hidden_calls) == ("Done.", None)
    assert run.trace_id == "3ba54c63ac32b2f3357d430ad1cf49e1"  # pinned: stored records have it


def test_a_sub_agent_in_a_file_of_its_own(tmp_path):
    parent = atif(ASKED, calling("delegate", {"trajectory_path": "sub.json"}), said("Done."))
    alone = run_of(parent)
    assert (alone.hidden_calls, alone.sub_agents[0].outcome) == (SPANS_MISSING, SPANS_MISSING)
    saved(tmp_path, parent, "trajectory.json")
    saved(tmp_path, atif(ASKED, calling("grep"), said("Found."), session=None), "sub.json")
    [trace], _ = read(tmp_path)
    run = read_transcript(trace.trace_id, trace.transcripts[0])
    assert ([(call.name, call.agent) for call in run.calls], run.hidden_calls) == ([("delegate", 0), ("grep", 1)], None)


def test_a_step_with_no_model_call_is_no_agents_and_never_the_ending():
    routed = said("Routing.", llm_call_count=0)
    steps = (
        calling("load", llm_call_count=0),
        calling("edit"),
        said("Fixed."),
        calling("save", llm_call_count=0),
        routed,
    )
    run = run_of(atif(ASKED, *steps))
    assert [(call.name, call.agent, call.outcome) for call in run.calls] == [
        ("load", -1, "ok"),
        ("edit", 0, "ok"),
        ("save", -1, "ok"),
    ]
    assert (run.ending, run.answer, len(run.model_calls)) == ("answered", "Fixed.", 2)
    assert run.calls[0].position < run.model_calls[0].position < run.model_calls[1].position < run.calls[2].position


def test_a_transcripts_own_sub_agent():
    verifier = {"name": "check", "role": "verifier", "messages": [transcripts.USER], "stop_reason": "max_steps"}
    [found] = transcripts.read(transcripts.USER, transcripts.say("Done."), sub_agents=[verifier]).sub_agents
    assert (found.name, found.role, found.outcome, found.inspections) == ("check", "verifier", "failed", 0)


@pytest.mark.parametrize(
    ("sub_agents", "problem"),
    [("one", "`sub_agents` must be a list"), ([{"messages": [1]}], r"sub_agents: messages\[0\]")],
)
def test_misshapen_sub_agents_are_rejected_by_field(sub_agents, problem):
    with pytest.raises(Rejected, match=problem):
        transcripts.read(transcripts.USER, sub_agents=sub_agents)
