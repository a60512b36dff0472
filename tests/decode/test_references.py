"""What the judge expected and which of its checks failed, from benchmark results into the run."""

import pytest

from classifier.dialects.transcript import read_transcript
from tests.decode.forms import trace_of
from tests.decode.test_whole_runs import tau2, tau_bench
from tests.support.transcripts import USER, read, say


def detail(document):
    trace = trace_of(document)
    run = read_transcript(trace.trace_id, trace.transcripts[0])
    reference = {key: value for key, value in run.attributes.items() if key.startswith("agent.reference.")}
    return trace.trace_id, reference, run.evaluations[0].result.get("failed_checks")


def test_a_transcripts_reference_becomes_attributes():
    run = read(USER, say("Oslo"), reference={"answer": ["Oslo", "Christiania"], "actions": [], "tools": None})
    assert run.attributes == {"agent.reference.answer": ["Oslo", "Christiania"], "agent.reference.actions": []}


@pytest.mark.parametrize(
    ("checks", "failed"),
    [
        ({"r_actions": 0.0}, {"db": ["db_match"]}),
        ({"r_actions": 1.0}, None),
        ({"r_outputs": 0.0, "outputs": {"327": False, "44": True}}, {"communicate": ["327"]}),
    ],
)
def test_tau_bench(checks, failed):
    actions = [{"name": "cancel", "kwargs": {"id": 1}}, {"name": "respond", "kwargs": {"content": "Done."}}]
    assert detail(tau_bench({"task": {"actions": actions}, "reward_info": {"info": checks}})) == (
        "be0592d738ec2e132d4a3b03f55186c8",  # pinned: stored records have it
        {"agent.reference.actions": [{"name": "cancel", "arguments": {"id": 1}}]},
        failed,
    )


REFUEL = {"name": "refuel", "arguments": {"gb": 2, "note": "x"}, "compare_args": ["gb"]}
REBOOT = {"name": "reboot", "arguments": {}}
ACTIONS = [REFUEL | {"requestor": "assistant"}, REBOOT | {"requestor": "user", "compare_args": None}]
REWARD = {
    "reward": 0.0,
    "db_check": {"db_match": False},
    "action_checks": [{"action": action, "action_match": False} for action in ACTIONS],
    "communicate_checks": [{"info": "54.04", "met": False}, {"info": "3", "met": True}],
    "nl_assertions": [{"nl_assertion": "Agent asks first.", "met": False}],
    "env_assertions": [{"env_assertion": {"func_name": "assert_speed"}, "met": False}],
}


@pytest.mark.parametrize("with_task", [True, False])
def test_tau2(with_task):
    results = tau2(reward_info=REWARD)
    if with_task:
        results["tasks"][0]["evaluation_criteria"] = {"actions": ACTIONS}
    assert detail(results) == (
        "7f88e77c6f53a0647f7f1a26cb9dfa5e",  # pinned: stored records have it
        {"agent.reference.actions": [REFUEL], "agent.reference.user_actions": [REBOOT]},
        {
            "communicate": ["54.04"],
            "nl_assertions": ["Agent asks first."],
            "db": ["db_match"],
            "env_assertions": ["assert_speed"],
            "actions": ["refuel"],
            "user_actions": ["reboot"],
        },
    )


def test_a_tau2_agent_that_works_alone_owes_the_users_actions_too():
    _, reference, failed = detail(tau2("llm_agent_solo", reward_info=REWARD))
    assert (reference, failed["actions"]) == ({"agent.reference.actions": [REFUEL, REBOOT]}, ["refuel", "reboot"])


@pytest.mark.parametrize(("actions", "reference"), [([], {"agent.reference.actions": []}), (None, {})])
def test_no_expected_action_differs_from_no_list(actions, reference):
    results = tau2()
    results["tasks"][0]["evaluation_criteria"] = {"actions": actions}
    assert detail(results)[1] == reference
