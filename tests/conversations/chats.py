"""A conversation in OpenAI's chat form, classified as one transcript and as one trace a turn."""

import json

from tests.dialects import tracing
from tests.dialects.recorded import pipeline, records_of, traces_in
from tests.dialects.scripts import Agent, Call
from tests.support.paths import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "conversations"
ACROSS_TURNS = {"repeated_failure", "user_repeats_request", "handoff_ignored", "hallucinated_done"}


def chat(*steps):
    """A step is "user: ...", "system: ...", a reply, or a call as (name, arguments, result)."""
    messages = []
    for step in steps:
        if isinstance(step, str):
            role, _, text = step.partition(": ") if step.startswith(("user: ", "system: ")) else ("assistant", "", step)
            messages.append({"role": role, "content": text})
        else:
            name, arguments, result = step
            request = {"id": f"c{len(messages)}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            messages.append({"role": "assistant", "tool_calls": [request]})
            messages.append({"role": "tool", "tool_call_id": request["id"], "content": tracing.text_of(result)})
    return messages


def as_transcript(messages):
    """It offers the tools that the traces do."""
    transcript = {"messages": messages, "tools": tracing.DEFINITIONS}
    (record,) = pipeline().classify(pipeline().decode(json.dumps(transcript).encode())).records
    return record


def as_traces(messages, style=tracing.Standard):
    """The record of each turn that the agent took part in."""
    starts = [at for at, one in enumerate(messages) if one["role"] == "user"]
    turns = zip(starts, [*starts[1:], len(messages)], strict=True)
    return [last_turn(messages[:end], start, style) for start, end in turns if end > start + 1]


def last_turn(messages, start=None, style=tracing.Standard):
    """The record of the trace that holds the messages from `start`, and has the others as its history."""
    start = max(at for at, one in enumerate(messages) if one["role"] == "user") if start is None else start
    traced, asked = style(), {}
    top = next(traced._numbers)
    for at, message in enumerate(messages[start:], start):
        if message["role"] == "assistant":
            asked |= {one["id"]: one["function"] for one in message.get("tool_calls", ())}
            finish = "tool_calls" if message.get("tool_calls") else "stop"
            traced.model(next(traced._numbers), top, messages[:at], message, finish)
        elif message["role"] == "tool":
            function = asked[message["tool_call_id"]]
            call = Call(function["name"], function["arguments"], message["content"])
            traced.tool(next(traced._numbers), top, call, message["tool_call_id"])
    agent = Agent(task=messages[start]["content"])
    traced.agent(top, None, agent, [])
    (record,) = records_of(*traces_in(*traced.messages()))
    return record


def findings(*records, among=ACROSS_TURNS):
    return {bucket for record in records for bucket in among.intersection(record["fired"])}
