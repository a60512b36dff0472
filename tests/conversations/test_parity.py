"""A conversation gives the same findings as one transcript and as one trace a turn."""

import gzip
import json
import random
from collections import Counter

import pytest

from tests.conversations.chats import ACROSS_TURNS, as_traces, as_transcript, chat, findings
from tests.dialects import tracing
from tests.dialects.recorded import unavailable
from tests.support.paths import public

OF_ONE_STEP = {"pii_poison", "wrong_method_422", "tool_loop"}
USERS = ["Cancel order A7.", "I would like order A7 cancelled.", "No, I said cancel.", "Refund order A7, please."]
USERS += ["Did it go through?", "Get me a human.", "Yes, go ahead.", "Thanks."]
CALLS = [
    ("issue_refund", {"order": "A7"}, "Error: the gateway timed out"),
    ("issue_refund", {"order": "A7"}, "Error: the gateway timed out"),
    ("issue_refund", {"order": "A7"}, {"error": "the card has expired"}),
    ("issue_refund", {"order": "A7"}, {"refunded": 40}),
    ("cancel_order", {"order": "A7"}, "Order A7 cancelled."),
    ("cancel_order", {"order": "<EMAIL_ADDRESS>"}, "Error: No API named 'cancel'"),
    ("find_order", {"order": "A7"}, "It left the depot on Monday"),
    ("transfer_to_human", {}, "Transfer successful"),
]
REPLIES = ["Your refund has been issued.", "Order A7 has been cancelled.", "All done!", "Sorry, I could not do that."]
REPLIES += ["Order A7 will arrive on Friday.", "Shall I go ahead?", "One moment, please.", ""]


def generated(seed):
    chance = random.Random(seed)
    steps, calls = [], chance.sample(CALLS, 3)
    for _ in range(chance.randint(2, 5)):
        steps += [f"user: {chance.choice(USERS)}", *chance.choices(calls, k=chance.choice([0, 1, 1, 3]))]
        steps.append(chance.choice(REPLIES))
    return chat(*steps)


@pytest.mark.parametrize("style", [tracing.Standard, tracing.ModelSpansOnly, tracing.Indexed, tracing.OpenInference])
def test_generated_conversations(style, monkeypatch):
    # A sentence from a tool that is not on offer may be the harness's refusal, and has an unknown outcome.
    offered = [
        {"type": "function", "name": name, "parameters": {"type": "object"}} for name in sorted({c[0] for c in CALLS})
    ]
    monkeypatch.setattr(tracing, "DEFINITIONS", offered)
    seen = Counter()
    for seed in range(80):
        messages = generated(seed)
        turns = as_traces(messages, style)
        _, *ends = [*(at for at, one in enumerate(messages) if one["role"] == "user"), len(messages)]
        # After every turn, so that a finding that comes a turn early or late is a difference too.
        for count, end in enumerate(ends, 1):
            so_far = as_transcript(messages[:end])
            found = findings(so_far, among=ACROSS_TURNS | OF_ONE_STEP)
            assert found == findings(*turns[:count], among=ACROSS_TURNS | OF_ONE_STEP), (seed, count)
            assert not ACROSS_TURNS & (unavailable(so_far) | unavailable(turns[count - 1])), (seed, count)
        seen.update(found)
    assert all(5 <= seen[bucket] <= 70 for bucket in ACROSS_TURNS), seen


def tau_conversations():
    for path in public("tau-bench").glob("*.gz"):
        yield from (plain(run["traj"]) for run in json.loads(gzip.decompress(path.read_bytes())))
    for path in public("tau2-sierra").glob("*_defau*.gz"):
        yield from (plain(run["messages"]) for run in json.loads(gzip.decompress(path.read_bytes()))["simulations"])


def plain(messages):
    """What the agent saw, without the long system prompt or the calls that the simulated user made."""
    kept = []
    for one in messages:
        role, calls = one["role"], one.get("tool_calls")
        if role == "tool" and one.get("requestor") != "user":
            kept.append({"role": role, "tool_call_id": one.get("tool_call_id") or one["id"], "content": one["content"]})
        elif role == "assistant" and calls:
            functions = [(call["id"], call.get("function", call)) for call in calls]
            requests = [
                {"id": call_id, "function": {"name": call["name"], "arguments": tracing.text_of(call["arguments"])}}
                for call_id, call in functions
            ]
            kept.append({"role": role, "tool_calls": requests})
        elif role in ("user", "assistant") and not calls:
            kept.append({"role": role, "content": one["content"] or ""})
    return kept


@pytest.mark.full
def test_the_tau_runs():
    seen = Counter()
    for number, messages in enumerate(tau_conversations()):
        found = findings(as_transcript(messages))
        assert found == findings(*as_traces(messages)), number
        seen.update(found)
    assert seen.keys() == ACROSS_TURNS
