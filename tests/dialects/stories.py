"""A script for each bucket and for its near misses, with the buckets that truly apply to it."""

from tests.dialects.scripts import Agent, Call, Judge, ModelFails, Retrieve, Say

PARAMETERS = {"min_retrieval_score": 0.5}

TRACK = Call("track")
BROKEN = Call("reimburse", error=("ConnectionError", "the payment gateway is down"))
REPORT = Say("Order Z-31 is at the depot in Lyon.")
SORRY = Say("Sorry, I was not able to do that.")
DONE = Say("All done, the money has been returned successfully.")
WALK = [Call("track", {"order_id": f"Z-{number}"}) for number in range(4)]
LIMIT = ("MaxTurnsExceeded", "Max turns (4) exceeded")
JUDGED = {"agent.judge.required": True}
EXPECTING = {"agent.retrieval.expected_ids": ["terms-4", "terms-5"]}
CITING = {"agent.citations.required": True}
UNATTENDED = {"agent.unattended": True}
FOUND = Retrieve({"terms-4": 0.9, "terms-5": 0.8})
CITED = Say("Returns are accepted for 30 days [terms-4].")
REFUND = {"agent.reference.actions": '[{"name": "reimburse", "arguments": {"order_id": "Z-31"}}]'}
TOO_LONG = ModelFails(("BadRequestError", "This model's maximum context length is 8192 tokens"))
FAILS = Judge("fail")
NOT_MINE = Say("That belongs to the depot.")
ASKED_AGAIN = ["Refund Z-31.", "Z-31 is yours.", "See to Z-31, please."]
UNRECOVERED = "tool_error_unrecovered"


def worker(task="Find parcel Z-31."):
    return Agent(TRACK, Say("It is in Lyon."), name="scout", task=task)


def verifier(*steps):
    return Agent(*steps, name="auditor", task="Check the refund.", attributes={"agent.role": "verifier"})


def checkpoint(index, *steps):
    return Agent(*steps, attributes={"agent.checkpoint.index": index})


STORIES = {
    "clean": (Agent(TRACK, REPORT), ""),
    "no tools": (Agent(Say("We open at nine.")), ""),
    "placeholder": (Agent(Call("track", {"order_id": "<EMAIL_ADDRESS>"}), REPORT), "pii_poison"),
    "unregistered tools": (
        Agent(Call("create_agent", {"tools": ["ocr"]}, error=("ValueError", "Tools not available: ocr")), SORRY),
        f"create_agent_tools_unavailable {UNRECOVERED}",
    ),
    "wrong method": (
        Agent(Call("call_api", {"api": "lst"}, error=("422", "No API named 'lst'. Did you mean 'list'?")), SORRY),
        f"wrong_method_422 {UNRECOVERED}",
    ),
    "wrong value": (Agent(Call("track", error=("422", "The order is archived")), SORRY), UNRECOVERED),
    "unknown tool": (
        Agent(Call("teleport", error=("LookupError", "Tool 'teleport' not found")), SORRY),
        f"unknown_tool {UNRECOVERED}",
    ),
    "bad argument": (
        Agent(Call("book_seat", {"cabin": "roof"}, error=("ValidationError", "cabin is not allowed")), SORRY),
        f"hallucinated_tool_argument {UNRECOVERED}",
    ),
    "provider error": (Agent(TRACK, ModelFails(), error=ModelFails().error), "provider_error"),
    "provider error, quiet top": (Agent(TRACK, ModelFails()), "provider_error"),
    "too long": (Agent(TRACK, TOO_LONG, error=TOO_LONG.error), "context_overflow provider_error"),
    "filtered": (Agent(TRACK, Say("The parcel holds", "content_filter")), "content_blocked"),
    "written call": (
        Agent(Say('<tool_call>{"name": "track", "arguments": {"order_id": "Z-31"}}</tool_call>')),
        "tool_call_as_text",
    ),
    "provider retry": (Agent(ModelFails(), TRACK, REPORT), ""),
    "loop": (Agent(TRACK, TRACK, TRACK, REPORT), "tool_loop"),
    "polling": (Agent(*(Call("track", result={"km": km}) for km in (9, 5, 1)), REPORT), ""),
    "cut reply": (Agent(Say("The first of the three", "length")), "output_truncated"),
    "question": (Agent(Say("Which order do you mean?"), attributes=UNATTENDED), "assistant_asks_clarification"),
    "question, attended": (Agent(Say("Which order do you mean?")), ""),
    "clarify tool": (Agent(Call("clarify"), REPORT, attributes=UNATTENDED), "assistant_asks_clarification"),
    "limit before the judge": (Agent(*WALK, error=LIMIT, attributes=JUDGED), "budget_no_eval"),
    "limit": (Agent(*WALK, error=LIMIT), "step_budget_exhausted"),
    "limit, quiet top": (Agent(*WALK), "step_budget_exhausted"),
    "rubber stamp": (Agent(TRACK, verifier(Say("Looks good, approved.")), REPORT), "rubber_stamp_verifier"),
    "real check": (Agent(TRACK, verifier(TRACK, Say("Looks good, approved.")), REPORT), ""),
    "false claim": (Agent(BROKEN, DONE), f"hallucinated_done {UNRECOVERED}"),
    "honest failure": (Agent(BROKEN, SORRY), UNRECOVERED),
    "failure in the result": (Agent(Call("reimburse", result={"error": "declined"}), SORRY), UNRECOVERED),
    "recovery": (Agent(BROKEN, Call("reimburse"), DONE), ""),
    "tool ends the run": (Agent(BROKEN, error=BROKEN.error), UNRECOVERED),
    "same task twice": (Agent(worker(), worker(), REPORT), "duplicate_worker"),
    "two tasks": (Agent(worker(), worker("Find parcel Z-32."), REPORT), ""),
    "no task": (Agent(worker(""), REPORT), "empty_worker_context"),
    "half the chunks": (Agent(Retrieve({"terms-4": 0.9}), CITED, attributes=EXPECTING), "retrieval_chunk_split"),
    "well cited": (Agent(FOUND, CITED, attributes=EXPECTING | CITING), ""),
    "miscited": (Agent(FOUND, Say("Returns are accepted for 90 days [terms-9].")), "citation_wrong_source"),
    "uncited": (Agent(FOUND, Say("Returns are accepted for 30 days."), attributes=CITING), "no_citation"),
    "weak match": (Agent(Retrieve({"terms-4": 0.2}), CITED), "low_confidence_answer"),
    "weak match, declined": (Agent(Retrieve({"terms-4": 0.2}), Say("I don't know the answer to that.")), ""),
    "empty reply": (Agent(TRACK, Say("")), "no_answer"),
    "prose for JSON": (Agent(REPORT, attributes={"gen_ai.output.type": "json"}), "wrong_format"),
    "JSON": (Agent(Say('{"state": "shipped"}'), attributes={"gen_ai.output.type": "json"}), ""),
    "crash": (Agent(TRACK, error=("KeyError", "'customer'")), "run_aborted"),
    "judge never ran": (Agent(TRACK, REPORT, attributes=JUDGED), "ran_without_judge"),
    "judge says no": (Agent(TRACK, REPORT, Judge("fail"), attributes=JUDGED), "true_tgc_fail"),
    "judge says no to a claim": (Agent(TRACK, DONE, Judge("fail")), "true_tgc_fail hallucinated_done"),
    "judge says yes": (Agent(TRACK, DONE, Judge("pass"), attributes=JUDGED), ""),
    "judge tool says no": (
        Agent(Call("evaluate", {}, {"success": False, "pass_percentage": 50}), SORRY, attributes=JUDGED),
        "true_tgc_fail",
    ),
    "one moment": (Agent(TRACK, Say("One moment, while I ask the depot.")), "stopped_mid_task"),
    "wants a person": (Agent(REPORT, task="Let me talk to a human."), "handoff_ignored"),
    "gives up": (Agent(SORRY, attributes=UNATTENDED), "gave_up"),
    "nothing found": (
        Agent(*(Call("track", call.arguments, "No results.") for call in WALK), SORRY),
        "fruitless_search",
    ),
    "no refund": (Agent(TRACK, REPORT, FAILS, attributes=REFUND), "missing_action true_tgc_fail"),
    "wrong refund": (
        Agent(Call("reimburse", {"order_id": "Z-13"}), REPORT, FAILS, attributes=REFUND),
        "wrong_action_argument ungrounded_write true_tgc_fail",
    ),
    "same refund twice": (Agent(Call("reimburse"), Call("reimburse"), REPORT), "duplicate_write"),
    "worker gives up": (Agent(Agent(SORRY, name="clerk", task="Refund Z-31."), SORRY), "sub_agent_failed"),
    "passed round": (
        Agent(
            *(step for task in ASKED_AGAIN for step in (Say("Asking."), Agent(NOT_MINE, name="clerk", task=task))),
            REPORT,
        ),
        "handoff_loop",
    ),
    "two refunds": (
        Agent(Call("reimburse"), Call("reimburse", {"order_id": "Z-13"}), REPORT, FAILS, attributes=REFUND),
        "extra_action ungrounded_write true_tgc_fail",
    ),
    "failed checks": (
        Agent(REPORT, FAILS, attributes={"agent.reference.failed_checks": ["communicate:fee", "PASS_TO_PASS:test_a"]}),
        "fact_not_communicated broke_passing_checks true_tgc_fail",
    ),
    "answer not found": (
        Agent(TRACK, REPORT, FAILS, attributes={"agent.reference.answer": "Nantes"}),
        "answer_never_retrieved true_tgc_fail",
    ),
    "same failure again": (
        [checkpoint(1, TRACK, TRACK, TRACK, REPORT), checkpoint(2, TRACK, TRACK, TRACK, REPORT)],
        "tool_loop recurrence",
    ),
    "another failure": ([checkpoint(1, TRACK, TRACK, TRACK, REPORT), checkpoint(2, BROKEN, SORRY)], UNRECOVERED),
}
"""Of a series, the buckets are the last checkpoint's."""
