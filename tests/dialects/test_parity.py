"""One conversation gives the same record as spans, as a transcript and as a rubric's case."""

import json
import random

import pytest

from classifier.pipeline.cases import build_run
from classifier.rubric.loading.spec import CaseRun
from tests.dialects import tracing
from tests.dialects.recorded import pipeline, records_of, traces_in, verdicts
from tests.dialects.scripts import Agent, Call, Say

LABELS = {"gen_ai.agent.version": "7.1", "session.id": "chat-9", "agent.cohort": "canary", "agent.unattended": "on"}
CALLS = [
    Call("track"),
    Call("track", {"order_id": "Z-32"}),
    Call("track", {"order_id": "<EMAIL_ADDRESS>"}),
    Call("reimburse", result="Refund R-1 was sent."),
    Call("reimburse", result={"error": "declined"}),
    Call("reimburse", result={"exit_code": 1, "returncode": 2}),
    Call("reimburse", error=("ConnectionError", "the gateway is down")),
    Call("book_seat", {"cabin": "roof"}, error=("ValidationError", "1 validation error for book_seat")),
    Call("teleport", error=("LookupError", "Tool 'teleport' not found")),
]
ENDS = [
    Say("Order Z-31 is in Lyon."),
    Say("All done, the money has been returned successfully."),
    Say("Which order do you mean?"),
    Say(""),
    Say("The first of the three", "length"),
    Say("The parcel holds", "content_filter"),
    Say("<think>The refund went through.</think>Order Z-31 is in Lyon."),
    Say('<function=track>{"order_id": "Z-31"}</function>'),
    Say("Agent stopped due to iteration limit or time limit."),
    Call("track"),
    Call("finish", {"message": "The refund was issued successfully."}, "ok"),
    Call("attempt_completion", {"result": "Order Z-31 is in Lyon."}, "ok"),
    Call("set_model_response", {"city": "Lyon", "late": False}, "ok"),
    Call("final_answer", {"answer": ""}, "ok"),
]
ANSWER_TOOLS = [{"type": "function", "name": one.name, "parameters": {}} for one in ENDS[-4:]]


@pytest.fixture(autouse=True)
def offer_the_answer_tools(monkeypatch):
    monkeypatch.setattr(tracing, "DEFINITIONS", tracing.DEFINITIONS + ANSWER_TOOLS)


def conversation(seed):
    chance = random.Random(seed)
    pool = chance.sample(CALLS, 3)
    return Agent(*chance.choices(pool, k=chance.randrange(6)), ENDS[seed % len(ENDS)], attributes=LABELS)


def as_transcript(agent, roles):
    messages = []
    for message in tracing.Standard(agent).history:
        finish = "tool_calls" if "tool_calls" in message else getattr(agent.steps[-1], "finish", None)
        own = {"finish_reason": finish} if message["role"] == "assistant" else {}
        messages.append({**message, **own, "role": roles.get(message["role"], message["role"])})
    attributes = {**LABELS, "service.name": "front-desk", "gen_ai.agent.name": agent.name}
    transcript = {"messages": messages, "tools": tracing.DEFINITIONS, "model": "m-1", "attributes": attributes}
    (record,) = pipeline().classify(pipeline().decode(json.dumps(transcript).encode())).records
    return record


def findings(record):
    return {key: record[key] for key in ("ending", "labels", "conversation_id", "usage")} | verdicts(record)


@pytest.mark.parametrize("style", [tracing.Standard, tracing.ModelSpansOnly, tracing.Indexed, tracing.OpenInference])
@pytest.mark.parametrize("roles", [{}, {"assistant": "bot", "user": "human"}], ids=["usual roles", "other roles"])
def test_spans_and_a_transcript_agree(style, roles):
    for seed in range(6 * len(ENDS)):
        agent = conversation(seed)
        if style is tracing.ModelSpansOnly and isinstance(agent.steps[-1], Call):
            continue  # no later history shows the last result
        (from_spans,) = records_of(*traces_in(*style(agent).messages()))
        assert findings(from_spans) == findings(as_transcript(agent, roles)), seed


@pytest.mark.parametrize("end", ENDS, ids=lambda end: getattr(end, "name", None) or end.text)
def test_a_case_ends_as_a_transcript_does(end):
    step = {"say": end.text} if isinstance(end, Say) else {"call": end.name, "arguments": end.arguments}
    assert build_run(CaseRun(steps=[step])).ending == as_transcript(Agent(end), {})["ending"]


def test_the_endings_are_the_right_ones():
    endings = [as_transcript(Agent(end), {})["ending"] for end in ENDS]
    assert endings == ["answered"] * 8 + ["budget"] * 2 + ["answered"] * 4


def test_the_labels_are_read_from_a_transcript():
    record = as_transcript(conversation(2), {})
    assert (record["labels"]["version"], record["conversation_id"]) == ("7.1", "chat-9")
    assert "assistant_asks_clarification" in record["fired"]
