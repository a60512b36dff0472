"""Transcripts, and the benchmark formats that become transcripts."""

import base64
import json
from collections import Counter
from itertools import permutations

import pytest

from classifier.model.errors import Rejected
from tests.decode.forms import TRACE_ID, decode, dump, read, saved, trace_of, transcript
from tests.support.paths import public


def runs(*paths):
    traces, rejections = read(*paths)
    assert rejections == []
    return [run for trace in traces for run in trace.transcripts]


def test_a_transcripts_fragment():
    attributes = {"service.name": "support", "agent.judge.required": True}
    [fragment] = decode(transcript(id=TRACE_ID.upper(), attributes=attributes))
    assert (fragment.trace_id, fragment.kind, fragment.has_root) == (TRACE_ID, "transcript", True)
    assert fragment.service_name == "support"
    assert decode(fragment.payload) == [fragment]


def test_a_transcripts_trace_id_ignores_how_it_was_written():
    run = transcript("Grüße", id="run-7", judge={"success": False, "pass_percentage": 50})
    spellings = [
        json.dumps(run).encode(),
        json.dumps(run, sort_keys=True, indent=2, ensure_ascii=False).encode("utf-16"),
        json.dumps([dict(reversed(run.items()))]).encode("utf-8-sig"),
    ]
    # Pinned, because a change would give every stored record a new id.
    assert {decode(spelling)[0].trace_id for spelling in spellings} == {"c92055f33850083063fe21ab3280e1cd"}
    assert trace_of(*spellings).transcripts == [run]


@pytest.mark.parametrize("fields", [{}, {"id": "run-7"}, {"id": TRACE_ID}, {"id": 7}, {"id": "0" * 32}])
def test_different_transcripts_stay_apart_whatever_their_id(tmp_path, fields):
    one, two = transcript("One", **fields), transcript("Two", **fields)
    found = runs(saved(tmp_path, [two, one, two]))
    assert sorted(found, key=dump) == [one, two]


def test_odd_values_leave_strict_json():
    message = dump(transcript("@", judge={"reward": float("nan")}, big=10**40)).replace(b"@", b"\\udc00 \xff")
    [fragment] = decode(message)
    run = json.loads(fragment.payload, parse_constant=pytest.fail)
    assert run == transcript("\ufffd \ufffd", judge={"reward": None}, big=10**40)


def test_a_transcripts_images_are_dropped():
    image = base64.b64encode(bytes(range(256)) * 4000).decode()
    [fragment] = decode(transcript(f"Look:\n{image}\nWhat is it?"))
    assert len(fragment.payload) < 400
    assert json.loads(fragment.payload)["messages"][0]["content"].endswith("\nWhat is it?")


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ({"messages": "hi"}, "`messages` must be a list"),
        ({"messages": [{"role": "user"}, "hi"]}, r"messages\[1\]"),
        ({"messages": [], "tools": 3}, "`tools`"),
        ({"messages": [], "attributes": []}, "`attributes`"),
    ],
)
def test_a_misshapen_transcript_is_rejected_by_field(document, problem):
    with pytest.raises(Rejected, match=f"invalid_transcript: .*{problem}"):
        decode(document)


def tau_bench(info, policy="# Retail agent policy", last_tool="cancel_order"):
    steps = [{"role": "system", "content": policy}, {"role": "tool", "name": "find", "content": "Error: not found"}]
    steps.append({"role": "tool", "name": last_tool, "content": "No Error"})
    return {"task_id": 3, "trial": 1, "reward": 0.0, "info": info, "traj": steps}


@pytest.mark.parametrize(
    ("result", "stop_reason", "judge"),
    [
        (tau_bench({"reward_info": {"reward": 0.0}}), "user_stop", {"reward": 0.0}),
        (tau_bench({"reward_info": {"reward": 0.0}}, last_tool="transfer_to_human_agents"), "handoff", {"reward": 0.0}),
        (tau_bench({"reward_info": None}), "max_steps", None),
        (tau_bench({"error": "boom", "traceback": "..."}), "error", None),
    ],
)
def test_a_tau_bench_zero_is_a_verdict_only_where_a_check_gave_it(result, stop_reason, judge):
    [run] = trace_of(result).transcripts
    assert (run["stop_reason"], run.get("judge")) == (stop_reason, judge)
    assert [message.get("is_error") for message in run["messages"]] == [None, True, False]
    assert run["attributes"]["agent.judge.required"] is True


def test_tau_bench_tasks_are_named_by_domain():
    results = [tau_bench({}), tau_bench({}, "# Airline Agent Policy")]
    tasks = [trace_of(result).transcripts[0]["attributes"]["agent.task.id"] for result in results]
    assert tasks == ["tau-bench/retail/3", "tau-bench/airline/3"]


def tau2(implementation="llm_agent", **simulation):
    messages = [
        {"role": "user", "content": None, "tool_calls": [{"id": "u", "name": "reboot", "arguments": {}}]},
        {"role": "tool", "id": "u", "content": "ok", "requestor": "user", "error": False},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "a", "name": "find", "arguments": {"id": 1}}],
            "usage": {"prompt_tokens": 5},
            "raw_data": {"finish_reason": "tool_calls"},
        },
        {"role": "tool", "tool_messages": [{"role": "tool", "id": "a", "content": "no", "error": True}]},
    ]
    environment = {
        "domain_name": "telecom",
        "policy": "Be kind.",
        "tool_defs": {"find": {"params": {"type": "object"}}},
    }
    return {
        "info": {"agent_info": {"implementation": implementation, "llm": "m"}, "environment_info": environment},
        "tasks": [{"id": "t", "ticket": "No signal."}],
        "simulations": [{"task_id": "t", "messages": messages, "reward_info": {"reward": 1.0}, **simulation}],
    }


def call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def test_a_tau2_simulation():
    [run] = trace_of(tau2(termination_reason="user_stop", start_time="2025-08-01T15:09:42")).transcripts
    assert run["messages"] == [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": None, "tool_calls": [call("u", "reboot", "{}")]},
        {"role": "tool", "content": "ok", "tool_call_id": "u", "is_error": False, "requestor": "user"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [call("a", "find", '{"id":1}')],
            "finish_reason": "tool_calls",
            "usage": {"prompt_tokens": 5},
        },
        {"role": "tool", "content": "no", "tool_call_id": "a", "is_error": True},
    ]
    assert run["tools"] == [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
    assert (run["model"], run["stop_reason"], run["judge"]) == ("m", "user_stop", {"reward": 1.0})
    assert (run["started_at"], run["attributes"]["agent.task.id"]) == ("2025-08-01T15:09:42", "tau2/telecom/t")


def test_a_tau2_agent_that_works_alone_and_was_stopped():
    stopped = {"reward": 0.0, "info": {"note": "Simulation terminated prematurely. Termination reason: max_steps"}}
    [run] = trace_of(tau2("llm_agent_solo", reward_info=stopped)).transcripts
    assert not {"judge", "tools"} & run.keys()
    assert run["messages"][1] == {"role": "system", "content": "No signal."}
    assert run["attributes"]["agent.task.id"] == "tau2/telecom-no-user/t"


def test_public_tau2_arms_pair_task_for_task():
    found = runs(public("tau2-sierra"))
    assert Counter(Counter(run["attributes"]["agent.task.id"] for run in found).values()) == {2: 140}
    assert sum("judge" not in run for run in found) == 6


def test_public_tau_bench_and_agentrx():
    assert Counter(run.get("judge", {}).get("reward") for run in runs(public("tau-bench"))) == {
        0.0: 111,
        1.0: 84,
        None: 5,
    }
    assert len(runs(public("agentrx-tau-retail") / "tau_retail" / "tau_dataset_full.json.gz")) == 100


def atif(*steps, index=None, session="s", **fields):
    agent = {"name": "terminal", "model_name": "m", "extra": {"continuation_index": index}}
    return {"schema_version": "ATIF-v1.7", "session_id": session, "agent": agent, "steps": steps, **fields}


def said(text, **fields):
    return {"source": "agent", "message": text, **fields}


def texts(run):
    return [message["content"] for message in run["messages"] if message["role"] == "assistant"]


def test_an_atif_step():
    step = said(
        "Listing.",
        tool_calls=[{"tool_call_id": "c", "function_name": "ls", "arguments": {"path": "/"}}],
        observation={"results": [{"source_call_id": "c", "content": "bin"}]},
        metrics={"prompt_tokens": 9, "cost_usd": 1},
    )
    [run] = trace_of(atif({"source": "user", "message": "Go."}, step)).transcripts
    assert run["messages"][1:] == [
        {
            "role": "assistant",
            "content": "Listing.",
            "tool_calls": [call("c", "ls", '{"path":"/"}')],
            "usage": {"prompt_tokens": 9},
        },
        {"role": "tool", "tool_call_id": "c", "content": "bin"},
    ]


@pytest.mark.parametrize(
    "names",
    [
        ("trajectory.json", "trajectory.cont-1.json", "trajectory.summary.json"),
        ("x.trajectory.json", "x.trajectory.cont-1.json", "x.trajectory.summary.json"),
        ("a.json", "b.json", "trajectory.summary.json"),
    ],
)
def test_atif_files_make_one_run_in_any_order(tmp_path, names):
    helper = {"subagent_trajectory_ref": [{"session_id": "sub", "trajectory_path": "trajectory.summary.json"}]}
    handover = {"source": "system", "message": "Summarised.", "observation": {"results": [helper]}}
    documents = [
        atif(said("first"), handover, continued_trajectory_ref="trajectory.cont-1.json"),
        atif(said("first", is_copied_context=True), said("second"), index=1, session="s-cont-1"),
        atif(said("summary"), session="sub"),
    ]
    paths = [saved(tmp_path, document, name) for document, name in zip(documents, names, strict=True)]
    for order in permutations(paths):
        [run] = runs(*order)
        assert (texts(run), run.get("complete")) == (["first", "second"], None)
    [start], [end] = runs(paths[0]), runs(paths[1])
    assert (start["complete"], start["stop_reason"]) == (False, "unknown")
    assert (end["complete"], texts(end)) == (False, ["second"])


def test_atif_runs_in_different_folders_stay_apart(tmp_path):
    for trial in "ab":
        saved(tmp_path, atif(said(f"{trial}1"), continued_trajectory_ref="next.json"), f"{trial}/trajectory.json")
        saved(tmp_path, atif(said(f"{trial}2"), index=1), f"{trial}/next.json")
    assert [texts(run) for run in runs(tmp_path)] == [["a1", "a2"], ["b1", "b2"]]


def test_atif_files_that_continue_each_other_are_still_read(tmp_path):
    saved(tmp_path, atif(said("a"), continued_trajectory_ref="b.json"), "a.json")
    saved(tmp_path, atif(said("b"), continued_trajectory_ref="a.json"), "b.json")
    assert [texts(run) for run in runs(tmp_path)] == [["a", "b"]]


def test_public_atif_samples_are_three_runs():
    assert sorted(len(texts(run)) for run in runs(public("atif-harbor-golden"))) == [2, 2, 7]
