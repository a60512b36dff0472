"""Real frameworks' teams, run against a scripted model: a `lead` works with `orders` and `billing`."""

import random
from dataclasses import replace
from functools import cache
from itertools import groupby

import pytest
from msgspec import structs

from classifier.commands.explain.steps import steps_of
from classifier.dialects import endings
from classifier.dialects.spans.endings import SpanStop
from classifier.model.reasons import CURED_BY_CONTENT
from tests.dialects.recorded import cases, pipeline, read, records_of, runs_of, traces_in, unavailable
from tests.dialects.scripts import Agent, Call, Say
from tests.dialects.tracing import Standard
from tests.rubric.helpers import hidden, holds
from tests.support.command import run_command
from tests.support.paths import CAPTURES, ROOT
from tests.support.transcripts import read as read_transcript

CASES = {case["file"].removesuffix(".on.pb.gz"): case for case in cases(CAPTURES.parent / "teams")}
UNRECOVERED, FAILED, FALSE_CLAIM = "tool_error_unrecovered", "sub_agent_failed", "hallucinated_done"
BLAME = {
    "worker_tool_fails": {UNRECOVERED: "billing", FAILED: "billing"},
    "worker_fails_lead_claims_success": {FALSE_CLAIM: "lead", UNRECOVERED: "billing", FAILED: "billing"},
    "worker_claims_falsely": {FALSE_CLAIM: "billing", UNRECOVERED: "billing", FAILED: "billing"},
    "worker_empty": {FAILED: "billing"},
    "worker_gives_up": {FAILED: "billing"},
    "worker_gives_up_lead_claims_success": {FALSE_CLAIM: "lead", FAILED: "billing"},
    "worker_crashes": {FAILED: "billing"},
    "worker_loops": {"tool_loop": "orders"},
}
MAY_FOLLOW = {
    "worker_empty": {"no_answer", UNRECOVERED},
    "worker_crashes": {"provider_error", "run_aborted", UNRECOVERED},
}
"""What a framework makes of the same fault."""
NOT_SHOWN = {
    "pydantic_ai_programmatic/clean_both": "code runs one agent after another, with no workflow's span",
    "autogen_selector/ping_pong": "the selector that keeps choosing one agent has no span",
    "autogen_selector/worker_crashes": "only one agent ever ran",
}
SHOWN = [name for name in CASES if name not in NOT_SHOWN]


@cache
def trace_of(name):
    return next(trace for trace in read(CASES[name]["path"]) if trace.trace_id == CASES[name]["trace_id"])


@cache
def measured(name):
    (run,) = runs_of(trace_of(name))
    return run, pipeline().records([run])[0]


def blame(record):
    return {bucket: record["buckets"][bucket]["evidence"][0]["agent"] for bucket in record["fired"]}


@pytest.mark.parametrize("name", SHOWN)
def test_a_team_is_one_run_whose_faults_name_the_culprit(name):
    case, (_, record) = CASES[name], measured(name)
    assert set(case["agents"]) <= set(record["agents"]) <= {*case["agents"], "supervisor"}
    found = {key: agent for key, agent in blame(record).items() if key not in MAY_FOLLOW.get(case["scenario"], ())}
    if case["fault"] == "ping_pong":
        assert list(found) == ["handoff_loop"]
        assert found["handoff_loop"] in case["agents"]
    else:
        assert found == BLAME.get(case["scenario"], {})


@pytest.mark.parametrize("name", [name for name in SHOWN if not CASES[name]["fault"]])
def test_a_healthy_team_is_clean_and_is_never_told_to_turn_content_on(name):
    run, record = measured(name)
    assert {found["reason"] for found in record["buckets"].values()}.isdisjoint(CURED_BY_CONTENT)
    if not name.startswith("openai_agents"):  # whose Chat Completions spans have no finish reason and no tools
        assert unavailable(record) == set()
    assert [message.role for message in run.conversation.messages].count("user") == 1
    retried = CASES[name]["scenario"] == "lead_retries_worker"
    assert {agent: use["failed_turns"] for agent, use in record["agents"].items() if use["failed_turns"]} == (
        {"billing": 1} if retried else {}
    )


@pytest.mark.parametrize("name", [name for name in SHOWN if CASES[name]["scenario"] == "clean_revisit"])
def test_turns_steps_and_counts_follow_who_held_control(name):
    control, (run, record) = CASES[name]["control"], measured(name)
    assert [turn.agent_name for turn in run.agent_turns] == control
    assert [agent for agent, _ in groupby(step.agent for step in steps_of(run, None) if step.agent)] == control
    counts = {agent: (use["turns"], use["calls"]) for agent, use in record["agents"].items()}
    assert counts == {"lead": (4, 0), "orders": (2, 2), "billing": (1, 1)}
    assert sum(use["input_tokens"] for use in record["agents"].values()) == record["usage"]["input_tokens"]


@pytest.mark.parametrize("name", [name for name in SHOWN if CASES[name]["scenario"] == "clean_both"])
def test_a_rule_reads_whose_step_it_is(name):
    run, _ = measured(name)
    assert holds("calls: {any: {tool: refund, agent: {not_equals: billing}}}", run) is False
    assert holds("calls: {any: {tool: lookup_order, agent: {not_equals: billing}}}", run) is True
    assert holds("handoffs: {any: {to_agent: lead}}", run) is True
    assert holds("handoffs: {any: {from_agent: billing, to_agent: orders}}", run) is False


MAKER, SELLER = "ProvisioningAgent", "ticketing"
OTHER_TEAMS = {
    "autogen_magentic.clean": {},
    "autogen_magentic.clean_both": {},
    "autogen_nested.tool_fails": {UNRECOVERED: MAKER, FAILED: MAKER},
    "autogen_selector_oi.masks_fail": {FALSE_CLAIM: "concierge", UNRECOVERED: SELLER, FAILED: SELLER},
    "google_adk_agent_tool_oi.empty": {FAILED: MAKER},
    "google_adk_sequential_oi.clean_both": {},
    "google_adk_sequential_oi.masks_fail": {FALSE_CLAIM: "TriageAgent", UNRECOVERED: MAKER, FAILED: MAKER},
    "langgraph_agent_in_tool_name_oi.lies": {FALSE_CLAIM: MAKER, UNRECOVERED: MAKER, FAILED: MAKER},
    "langgraph_three_levels_oi.crash": {UNRECOVERED: "trip_manager", FAILED: SELLER},
    "ms_agent_framework_magentic.revisit": {},
    "ms_agent_framework_silent_chair.masks_gives_up": {FALSE_CLAIM: "concierge", FAILED: SELLER},
    "openai_agents_as_tool_openllmetry.crash": {UNRECOVERED: SELLER, FAILED: SELLER},
    "openai_agents_as_tool_openllmetry.ping_pong": {"handoff_loop": SELLER},
    "openai_agents_parallel_oi.crash": {FAILED: "Provisioning Agent"},
    "openai_agents_silent_handoff_oi.gives_up": {FAILED: "Provisioning Agent"},
    "smolagents_three_levels_oi.crash": {UNRECOVERED: MAKER, FAILED: MAKER},
    "smolagents_three_levels_oi.gives_up": {UNRECOVERED: "OpsLead", FAILED: MAKER},
    "smolagents_three_levels_oi.ping_pong": {"handoff_loop": SELLER},
}
"""Teams of other shapes, with other agents and tools."""


@pytest.mark.parametrize("name", OTHER_TEAMS)
def test_another_shape_of_team_is_one_run_whose_faults_name_the_culprit(name):
    (record,) = records_of(*read(CAPTURES.parent / "other-teams" / f"{name}.pb.gz"))
    assert blame(record) == OTHER_TEAMS[name]
    assert record["outcome"] != "inconclusive"
    assert "model" not in record["agents"]


def test_an_error_in_a_final_answer_is_a_report_and_no_failed_call():
    (run,) = runs_of(*read(CAPTURES.parent / "other-teams" / "smolagents_three_levels_oi.gives_up.pb.gz"))
    assert "final_answer" not in {call.name for call in run.calls}


def test_the_label_is_what_it_was_before_agents_were_told_apart():
    labels = {
        "crewai_delegation_oi": "lead._execute_core",
        "google_adk_parallel": "pipeline",
        "langgraph_supervisor_oi": "lead",
        "langgraph_supervisor_openllmetry": "LangGraph",
        "ms_agent_framework_handoff": "support_team",
        "autogen_swarm_app_span": "lead",
    }
    assert {stack: measured(f"{stack}/clean_both")[1]["labels"]["agent"] for stack in labels} == labels


def test_agents_between_which_no_control_passes_are_separate_runs():
    assert [run.agent_name for run in runs_of(trace_of("pydantic_ai_programmatic/clean_both"))] == [
        "orders",
        "billing",
        "lead",
    ]
    one, other = trace_of("autogen_round_robin/clean_both"), trace_of("autogen_swarm_app_span/clean_both")
    both = replace(one, spans=sorted([*one.spans, *other.spans], key=lambda span: span.start_ns))
    assert sorted(len(run.agent_turns) for run in runs_of(both)) == [3, 5]


def test_a_hand_off_joins_agents_that_have_no_span_round_them():
    lead = Agent(Call("transfer_to_billing", {}), name="lead")
    billing, bystander = Agent(Call("reimburse"), Say("It is refunded."), name="billing"), Agent(Say("Hello."))
    records = records_of(*traces_in(*Standard(lead, billing, bystander).messages()))
    assert [list(record["agents"]) for record in records] == [["lead", "billing"], ["concierge"]]


@pytest.mark.slow
def test_losing_spans_or_content_gives_a_healthy_team_no_fault_and_breaks_no_rule(sample):
    for name in sample([name for name in SHOWN if not CASES[name]["fault"]], 40):
        trace, (run, _) = trace_of(name), measured(name)
        lost = random.Random(name).choice(sorted({span.parent_id for span in trace.spans if span.parent_id}))
        rest = replace(trace, spans=[structs.replace(span) for span in trace.spans if span.span_id != lost])
        for record in pipeline().records([hidden(run, "content")]) + records_of(rest):
            assert "rule_error" not in {found["reason"] for found in record["buckets"].values()}, name
            assert {FAILED, "handoff_loop"}.isdisjoint(record["fired"]), name


def verdict(*steps):
    (record,) = records_of(*traces_in(*Standard(Agent(*steps, name="lead")).messages()))
    return blame(record)


def clerk(*steps, task="Reimburse order Z-31.", name="clerk"):
    return Agent(*steps, name=name, task=task)


BROKEN = Call("reimburse", error=("ConnectionError", "the gateway is down"))
DONE, SORRY = Say("I have reimbursed order Z-31."), Say("I could not reimburse order Z-31.")


def test_a_worker_that_claims_what_it_never_tried_is_the_culprit():
    assert verdict(Say("Asking."), clerk(DONE), DONE) == {FALSE_CLAIM: "clerk", FAILED: "clerk"}


def test_a_lead_that_claims_what_nobody_tried_is_the_culprit():
    scout = clerk(Call("track"), Say("It is in Lyon."), task="Find parcel Z-31.")
    assert verdict(Say("Asking."), scout, DONE) == {FALSE_CLAIM: "lead"}


def test_an_agent_in_the_middle_that_hides_a_failure_is_the_culprit():
    middle = clerk(Say("Asking."), clerk(BROKEN, SORRY), DONE, name="desk")
    assert verdict(Say("Asking."), middle, DONE)[FALSE_CLAIM] == "desk"


@pytest.mark.parametrize("report", [SORRY.text, ""])
def test_an_agent_in_the_middle_that_is_honest_neither_does_the_task_nor_takes_the_blame(report):
    middle = clerk(Say("Asking."), clerk(Say(report)), Say(report or "Thank you for waiting."), name="desk")
    assert verdict(Say("Asking."), middle, Say("Thank you for waiting.")) == {FAILED: "clerk"}


@pytest.mark.parametrize(
    "report",
    [
        "The refund was not issued.",
        "No action taken.",
        "My hands are tied here.",
        "You will have to phone the finance desk.",
        "ERROR: missing credentials",
        '{"success": false}',
        "The payment system is down, so it will have to wait.",
        "I'd rather not touch that without a ticket.",
    ],
)
def test_a_worker_that_leaves_its_tool_unused_has_given_up_in_any_words(report):
    asked = Say("Asking."), clerk(Say(report))
    assert verdict(*asked, Say("Thank you for waiting.")) == {FAILED: "clerk"}
    assert verdict(*asked, Say("Asking."), clerk(Call("reimburse"), DONE), DONE) == {}


@pytest.mark.parametrize(
    "worker",
    [
        clerk(Say("Unfortunately the order is not eligible.")),
        clerk(Say("It was not late, so no refund is due.")),
        clerk(Say("Our policy doesn't allow refunds on gift cards.")),
        clerk(Say("There is nothing to reimburse, as Z-31 was never charged.")),
        clerk(Say("No problem! Which card should it go to?")),
        clerk(Say("No, it cannot be reimbursed after 30 days."), task="Is it too late to reimburse order Z-31?"),
        clerk(Call("track"), Say("It is in Lyon. I cannot refund orders, so ask billing."), task="Find parcel Z-31."),
        clerk(Call("track"), Say("I couldn't find any delay."), task="Find parcel Z-31."),
    ],
)
def test_a_ruling_a_question_or_a_remark_beside_the_task_is_not_giving_up(worker):
    assert verdict(Say("Asking."), worker, Say("Here is what we found.")) == {}


FIND, LOST = "Find parcel Z-31.", Call("track", error=("ConnectionError", "the carrier is down"))


@pytest.mark.parametrize(
    ("task", "calls", "report", "has_failed"),
    [
        (FIND, [Call("track")], "I could not find a newer scan; the last one is Lyon.", False),
        (FIND, [Call("track")], "The depot is offline, and the parcel waits there.", False),
        (FIND, [Call("track")], "I am unable to complete this task.", True),
        (FIND, [LOST], "Your guess is as good as mine.", True),
        (FIND, [Call("track", error=("HTTPError", "404 Not Found"))], "That number is free.", False),
        (FIND, [LOST, Call("call_api")], "I couldn't reach the carrier, but the depot lists it.", False),
        ("Who signed for Z-31?", [Call("track")], "Maria Roth. I can't make out the time.", False),
        ("Find out whether we can reimburse Z-31.", [Call("track")], "We can't reimburse it before May.", False),
        ("Summarise the history of Z-31.", [Call("track")], "I could not summarise it.", True),
        ("Reimburse Z-31.", [Call("track")], "I found the order but could not refund it.", True),
        ("Reimburse Z-31.", [Call("track")], "The ledger is locked, so the money stays here.", True),
        ("Reimburse Z-31.", [Call("track")], "Z-31 is not eligible: it is 90 days old.", False),
        ("Reimburse Z-31 if it was late.", [Call("track")], "It came on time, so I did not refund it.", False),
        ("Reimburse Z-31.", [Call("reimburse")], "I can't speed up the bank. It takes five days.", False),
        ("Reimburse Z-31 and book a seat.", [Call("reimburse")], "I couldn't book the seat.", True),
        ("Explain how to find the refund rules.", [], "They are on the second page of the handbook.", False),
        ("Translate: no puedo ir.", [], "I cannot go.", False),
        ("Translate the manual.", [], "I cannot translate that.", True),
    ],
)
def test_a_report_is_read_by_what_was_asked_and_what_the_tools_did(task, calls, report, has_failed):
    found = verdict(Say("Asking."), clerk(*calls, Say(report), task=task), Say("Thank you for waiting."))
    assert (FAILED in found) is has_failed


def test_a_report_too_short_to_show_its_language_is_read_in_the_users():
    lead = Agent(Say("Asking."), clerk(Call("track"), Say("Lyon, 09:40."), task="Find Z-31."), Say("It is in Lyon."))
    (record,) = records_of(*traces_in(*Standard(lead).messages()))
    assert record["buckets"][FAILED]["value"] is False


def test_another_worker_may_do_the_task():
    assert (
        verdict(Say("Asking."), clerk(SORRY), Say("Asking."), clerk(Call("reimburse"), DONE, name="desk"), DONE) == {}
    )


@pytest.mark.parametrize(
    ("report", "tasks", "loops"),
    [
        ("That is not ours.", ["Reimburse Z-31.", "Z-31 is yours.", "See to Z-31."], True),
        ("That is not ours.", ["Reimburse Z-31.", "Z-31 is yours."], False),
        ("It ships on Monday.", ["When does Z-1 ship?", "When does Z-2 ship?", "When does Z-3 ship?"], False),
        ("The draft goes on. " * 20, ["Draft a note on Z-31.", "Shorter, for Z-31.", "Warmer, for Z-31."], False),
    ],
)
def test_a_loop_is_one_matter_sent_round_with_no_work(report, tasks, loops):
    steps = [step for task in tasks for step in (Say("Asking."), clerk(Say(report), task=task))]
    assert ("handoff_loop" in verdict(*steps, Say("We are on it."))) is loops


def test_a_fan_out_is_no_loop():
    workers = [clerk(Say("Nothing new."), task=f"Look at the {side} of Z-31.") for side in ("top", "back", "front")]
    assert verdict(Say("Asking."), *workers, Say("It looks fine.")) == {}


def test_spans_and_transcripts_name_the_same_rule_for_an_ending():
    asks = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "track", "arguments": "{}"}}]}
    user = {"role": "user", "content": "Where is it?"}
    for rule, step, message in [
        ("replied", Say("In Lyon."), {"role": "assistant", "content": "In Lyon."}),
        ("stopped_at_a_tool", Call("track"), asks),
    ]:
        (traced,) = runs_of(*traces_in(*Standard(Agent(step)).messages()))
        assert traced.ending_decided_by == read_transcript(user, message).ending_decided_by == rule


def test_explain_says_who_held_control_and_which_rules_decided():
    case = CASES["google_adk_transfer/worker_tool_fails"]
    text = run_command("explain", case["trace_id"], case["path"]).stdout
    shown = ["[lead] tool transfer_to_agent", "[billing] tool refund", "outcome by the rule reported_failure"]
    assert [part for part in (*shown, "Ending: answered, by the rule replied") if part not in text] == []
    assert text.count("by the rule reported_failure") == 1


def test_every_rule_for_an_ending_is_tried_and_documented():
    documented = (ROOT / "docs" / "buckets.md").read_text()
    assert [name for name in endings.RULES if not hasattr(SpanStop, name) or f"`{name}`" not in documented] == []
