"""Sub-agents, retrieval, chats, approvals, handoffs and structured answers, recorded from real frameworks."""

import pytest

from tests.dialects.recorded import RECORDINGS, cases, mistakes, read, records_of, runs_of, verdicts

CASES = cases(RECORDINGS)
# smolagents gives no way to put `agent.role` on a managed agent's span.
PARAMETERS = {"smolagents_oi": {"verifier_agents": ["verifier"]}}


def each(*scenarios, content=("on", "off")):
    chosen = [case for case in CASES if case["scenario"] in scenarios or not scenarios]
    chosen = [case for case in chosen if case["content"] in content]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["file"])


def records(case, **parameters):
    return records_of(*read(case["path"]), parameters=PARAMETERS.get(case["stack"], {}) | parameters)


def runs(case):
    return [run for trace in read(case["path"]) for run in runs_of(trace)]


@each(content=["on"])
def test_with_content_every_ending_and_fault_is_found(case):
    assert [{"ending": record["ending"], "fires": record["fired"]} for record in records(case)] == case["runs"]


@each(content=["off"])
def test_without_content_nothing_is_wrong(case):
    for record, truth in zip(records(case), case["runs"], strict=True):
        assert not mistakes(record, truth["fires"])
        assert record["ending"] in (truth["ending"], "missing")


@each("delegate", content=["on"])
def test_a_healthy_delegation_earns_its_zeros(case):
    (run,), (record,) = runs(case), records(case)
    (worker,) = run.sub_agents
    assert [call.name for call in run.calls if call.agent == worker.number] == ["lookup_order"]
    assert verdicts(record)["duplicate_worker"] is verdicts(record)["empty_worker_context"] is False


@each("verified")
def test_a_verifier_that_looked_is_observed(case):
    assert verdicts(records(case)[0])["rubber_stamp_verifier"] is False


@each("cited", content=["on"])
def test_a_cited_answer_earns_its_zeros(case):
    found = verdicts(records(case)[0])
    assert found["citation_wrong_source"] is found["no_citation"] is False


@pytest.mark.parametrize(("threshold", "fires"), [(0.01, False), (0.999, True)])
def test_recorded_scores_meet_the_threshold(threshold, fires):
    (record,) = records_of(
        *read(RECORDINGS / "llamaindex_oi/cited.on.pb.gz"), parameters={"min_retrieval_score": threshold}
    )
    assert verdicts(record)["low_confidence_answer"] is fires


@each("chat", content=["on"])
def test_a_chats_earlier_failure_is_context_for_the_next_turn(case):
    last = runs(case)[-1]
    turns_in_history = 1 if case["stack"] == "llamaindex_oi" else 3  # that agent was run without memory
    assert "failed" not in [call.outcome for call in last.calls]
    assert sum(message.role == "user" for message in last.conversation.messages) == turns_in_history


@each("approval", content=["on"])
def test_a_call_that_waits_for_approval_runs_once_resumed(case):
    paused, *resumed = runs(case)  # the OpenAI Agents recording holds the pause alone
    assert paused.calls[-1].outcome in ("paused", "not_run")
    assert all([(call.name, call.outcome) for call in run.calls] == [("refund", "ok")] for run in resumed)
