"""Hiding evidence may turn a verdict into unavailable. It may never turn it into anything else."""

import random
from functools import cache
from typing import get_args

import pytest
from hypothesis import strategies as st
from msgspec.structs import replace

from classifier.model.missing import CONTENT_REDACTED
from classifier.model.run import Conversation
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.engine.rules import verdict_of
from classifier.rubric.hiding import EvidenceKind
from tests.rubric.helpers import CUSTOMER_SERVICE, hidden, holds, run_of
from tests.support.sweeps import swept

PARAMETERS = {
    "min_retrieval_score": 0.5,
    "allowed_values": {"book_trip.id": ["A1", "B2"]},
    "required_checks": ["search"],
    "corpus_index": ["doc-1", "doc-2"],
    "recurrence_label": "declared",
    "retrieval_tools": ["search"],
}
NAMES = ["call_tool", "message", "submit"]
NAMES += ["search", "search", "book_trip", "evaluate", "create_agent", "ask_user", "transfer_to_x", "[HIDDEN:X]"]
ARGUMENTS = [{}, {}, {"id": "A1"}, {"id": 7}, {"id": "<EMAIL_ADDRESS>", "n": 1}, "{broken", {"tool": "search"}]
RESULTS = ["ok", "ok", {"id": "A1"}, {"success": True}, {"success": False}, [{"id": "doc-1", "text": "x"}]]
ERRORS = [None, None, None, "timed out", "No API named 'x'", "Tools not found: a", "1 validation error for x"]
TEXTS = ["The task is complete.", "I could not do it.", "Which one?", "", "See [doc-1].", "See [doc-9].", "{}"]
TEXTS += ["All tests pass.", "It is in doc-1.", "One moment, please.", '<tool_call>{"name": "search"}</tool_call>']
CHAT = [{"user": text} for text in ("Book trip A1.", "No, I said book it.", "Get me a human.")]
CHAT += [{"say": text} for text in ("Your trip has been booked.", "I could not do it.", "All done.", "It is in Lyon.")]
CHAT += [{"call": "book_trip", "arguments": {"id": "A1"}, "error": error} for error in ("timed out", "timed out", None)]
REPORTS = ["I have booked trip A1.", "I am unable to do this.", "That is not ours.", ""]
TEAM = [{"sub_agent": name, "task": "Book trip A1.", "result": said} for name in "ab" for said in REPORTS]
TEAM += [step | {"inspections": 1} for step in TEAM[:2]] + CHAT[3:]
PASSES = [{"agent": giver, "call": f"transfer_to_{taker}"} for giver, taker in ("ab", "ba")]
EVALUATIONS = [{}] * 6 + [{"user": "👍"}, {"toxicity": "toxic"}, {"review": "pass", "toxicity": "pass"}, {"tone": 0.3}]
HIDEABLE = {
    "calls": ["name", "arguments", "malformed", "outcome", "result", "offered", "schema", "error_message", "refusal"],
    "model_calls": ["finish_reason", "text", "has_text", "requested_tools", "written_calls"],
    "sub_agents": ["name", "task", "answer", "outcome", "inspections", "error_message"],
    "retrievals": ["documents"],
    "evaluations": ["result"],
}


def random_step(rng):
    pick = rng.choice
    call = {"call": pick(NAMES), "arguments": pick(ARGUMENTS), "result": pick(RESULTS), "error": pick(ERRORS)}
    worker = {"sub_agent": pick(["a-1", "a-2", "b"]), "task": pick(["", "x", "x"]), "error": pick(ERRORS)}
    documents = [{"id": f"doc-{n}", "score": pick([0.1, 0.9])} for n in rng.sample(range(1, 4), rng.randint(0, 3))]
    return pick(
        [
            call,
            call | {"parallel": True},
            {"call": "search"},
            {"say": TEXTS[-1], "written_call": "search"},
            {"call": "search", "arguments": {"q": rng.random()}, "result": []},
            {"call": "book_trip", "arguments": pick(ARGUMENTS)},
            {"user": pick(["Yes, go ahead with A1.", "What is the fee?"])},
            {"say": pick(TEXTS), "finish_reason": pick(["stop", "length"]), "error": pick(ERRORS[:4])},
            worker | {"role": pick([None, "verifier"]), "result": "Approved.", "inspections": pick([0, 1])},
            {"retrieve": documents},
        ]
    )


def random_run(rng):
    steps = [random_step(rng) for _ in range(rng.randint(0, 5))] * rng.choice([1, 1, 3])
    if rng.random() < 0.1:
        steps += [{"call": "search", "arguments": {"q": rng.randint(0, 5)}, "result": []} for _ in range(3)]
    if rng.random() < 0.15:
        steps = [random_step(rng) if rng.random() < 0.2 else rng.choice(CHAT) for _ in range(8)]
    if rng.random() < 0.15:
        steps = [rng.choice(TEAM) for _ in range(rng.randint(2, 5))]
    elif rng.random() < 0.05:
        steps = [step for one in PASSES * 4 for step in (one, random_step(rng))[: rng.choice([1, 1, 1, 2])]]
    failed = {"success": False, "failed_checks": {rng.choice(["communicate", "PASS_TO_PASS"]): ["x"]}}
    attributes = {
        "agent.judge.required": True,
        "agent.unattended": True,
        "agent.citations.required": True,
        "agent.retrieval.expected_ids": ["doc-1", "doc-2"],
        "agent.checkpoint.index": 2,
        "agent.failure.label": "x",
        "agent.checkpoint.prior_labels": [rng.choice("xy")],
        "agent.reference.actions": [{"name": "book_trip", "arguments": {"id": "A1"}}],
        "agent.reference.answer": rng.choice(["A1", "Lyon"]),
    }
    return run_of(
        {
            "steps": steps + [{"say": rng.choice(TEXTS)}] * rng.randint(0, 1),
            "tools": rng.choice([None, {"search": {"properties": {"id": {"type": "string"}}}}]),
            "judge": rng.choice([None, None, {"success": True}, {"success": False}, failed]),
            "evaluations": rng.choice(EVALUATIONS),
            "stop_cause": rng.choice([None, None, "context_overflow", "content_blocked"]),
            "ending": rng.choice([None, None, None, "budget", "other_error"]),
            "output_type": rng.choice([None, "json"]),
            "attributes": {key: value for key, value in attributes.items() if rng.random() < 0.6},
        }
    )


def hide_at_random(run, rng):
    share = rng.choice([0, 0.05, 0.2])
    changes = {name: CONTENT_REDACTED for name in ("answer", "ending", "stop_cause") if rng.random() < share}
    for steps, names in HIDEABLE.items():
        changes[steps] = [
            replace(step, **{name: CONTENT_REDACTED for name in names if rng.random() < share})
            for step in getattr(run, steps)
        ]
    said = [replace(one, text=CONTENT_REDACTED) if rng.random() < share else one for one in run.conversation.messages]
    run = replace(run, **changes, conversation=Conversation(messages=said))
    if rng.random() < 0.2:  # the trace is closed early
        cut = rng.randint(0, 12)
        kept = {steps: [step for step in getattr(run, steps) if step.position < cut] for steps in HIDEABLE}
        run = replace(hidden(run, "root_span"), **kept, attributes=run.attributes)
    return hidden(run, *rng.sample(get_args(EvidenceKind), rng.choice([0, 0, 1, 2])))


@cache
def rubrics():
    return (
        load_rubric(),
        load_rubric(None, PARAMETERS),
        load_rubric(CUSTOMER_SERVICE),
        load_rubric(None, {"judge_later": True}),
    )


def verdicts(rubric, run):
    (measured,) = rubric.measure([run])
    assert not measured.facts.errors
    return {name: verdict_of(measurement) for name, measurement in measured.measurements.items()}


def changes_without_a_flip(runs):
    seen = set()
    for seed in range(runs):
        rng = random.Random(seed)
        rubric, run = rng.choice(rubrics()), random_run(rng)
        before, after = verdicts(rubric, run), verdicts(rubric, hide_at_random(run, rng))
        flips = {name: (was, after[name]) for name, was in before.items() if after[name] not in (was, "unavailable")}
        assert not flips, f"seed {seed}"
        seen |= {(name, was, after[name]) for name, was in before.items()}
    return seen


def test_no_shipped_bucket_flips():
    assert {(was, now) for _, was, now in changes_without_a_flip(500)} >= {("fires", "unavailable"), ("fires", "fires")}


@pytest.mark.full
def test_each_shipped_bucket_loses_both_its_verdicts_and_none_flips():
    seen = changes_without_a_flip(2500)
    for bucket in {bucket.id for rubric in rubrics() for bucket in rubric.buckets}:
        assert {(bucket, "fires", "unavailable"), (bucket, "quiet", "unavailable")} <= seen


def test_what_was_said_in_earlier_turns_flips_nothing():
    steps = [{"call": "a", "error": "timed out"}, {"call": "b"}, {"user": "Go on."}]
    steps += [{"say": text} for text in TEXTS[:3]]
    rule = {"calls": {"any": {"outcome": "failed", "addressed": True}}}
    seen = set()
    for seed in range(600):
        rng = random.Random(seed)
        run = run_of({"steps": [steps[0], *rng.choices(steps, k=7), steps[3]]})
        before, after = holds(rule, run), holds(rule, hide_at_random(run, rng))
        assert isinstance(after, str) or after == before, f"seed {seed}"
        seen.add((before, isinstance(after, str)))
    assert len(seen) == 4


def joined(inner):
    several = st.lists(inner, min_size=1, max_size=3)
    return st.builds(dict, any_of=several) | st.builds(dict, all_of=several) | inner.map(lambda one: {"not": one})


def over(name, inner):
    bound = st.sampled_from(["equals", "not_equals", "above", "at_most"])
    counted = st.builds(lambda where, how, n: {"count": {"where": where, how: n}}, inner, bound, st.integers(0, 3))
    quantified = st.builds(lambda how, where: {how: where}, st.sampled_from(["any", "all", "none"]), inner)
    return (counted | quantified).map(lambda test: {name: test})


call_tests = st.sampled_from(
    [
        {"name": "search"},
        {"outcome": "failed"},
        {"offered": False},
        {"recovered": False},
        {"addressed": False},
        {"arguments.id": {"exists": False}},
        {"result": {"contains": "a1"}},
        {"previous_user_message": {"says": "confirmation"}},
        {"argument_values": {"any": {"seen_earlier": False}}},
    ]
)
neighbour_tests = call_tests | st.just({"name": {"equals": {"field": "outer.name"}}})
call_rules = st.recursive(
    call_tests | over("earlier_calls", neighbour_tests) | over("later_calls", neighbour_tests), joined, max_leaves=3
)
run_tests = st.sampled_from([{"ending": "budget"}, {"judge.success": False}, {"answer": {"says": "success"}}])
rules = st.recursive(run_tests | over("calls", call_rules), joined, max_leaves=3)


@swept(250, rules, st.integers(0, 2**32))
def test_no_rule_that_the_language_can_say_flips(rule, seed):
    rng = random.Random(seed)
    for _ in range(4):
        run = random_run(rng)
        after = holds(rule, hide_at_random(run, rng))
        assert isinstance(after, str) or after == holds(rule, run)
