"""The steps in a transcript that are not the top agent's: those of its `sub_agents`, and the harness's own calls.

Each is read as an exchange by itself, with positions from 1. `Steps` then lays them all on the run's one timeline.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from classifier.dialects.content.answers import End
from classifier.dialects.content.calls import mark_if_cut_off
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.content.history import is_summarised
from classifier.dialects.content.labels import read_label
from classifier.dialects.content.tools import read_tools
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.transcript.ending import read_end
from classifier.dialects.transcript.messages import from_harness, read_transcript_messages
from classifier.model.errors import Rejected
from classifier.model.missing import CONTENT_NOT_CAPTURED, ENDING_UNKNOWN, SPANS_MISSING, Maybe, Missing
from classifier.model.run import Message, ModelCall, Outcome, SubAgent, ToolCall

_NO_AGENT = -1


@dataclass(slots=True)
class Agent:
    source: dict[str, Any]
    exchange: Exchange
    end: End
    gap: Missing | None
    """Why some of its calls may be out of sight."""
    summarised: bool
    """A summary stands for its earlier messages."""


def read_agent(source: dict[str, Any], span_id: str) -> Agent:
    tools = source.get("tools")
    exchange = Exchange(Truncation(()), read_tools(source.get("functions") if tools is None else tools), span_id)
    messages = read_transcript_messages(source)
    exchange.read(messages)
    for reply in exchange.model_calls:
        reply.model = reply.model or read_label(source, "model")
    return Agent(
        source, exchange, read_end(exchange, source.get("stop_reason")), exchange.hidden_calls, is_summarised(messages)
    )


@dataclass(slots=True)
class Steps:
    span_id: str
    calls: list[ToolCall] = field(default_factory=list)
    model_calls: list[ModelCall] = field(default_factory=list)
    sub_agents: list[SubAgent] = field(default_factory=list)
    hidden_calls: Missing | None = None
    position: int = 0

    def add(self, agent: Agent, number: int = 0) -> None:
        """Renumbers the agent's steps, with each sub-agent's after the call that started it."""
        exchange = agent.exchange
        self.hidden_calls = agent.gap if self.hidden_calls is None else self.hidden_calls
        started, harness_calls = _sub_agents(agent), self._harness_calls(agent)
        at: dict[int, list[Message | ModelCall | ToolCall]] = defaultdict(list)
        for steps in (exchange.messages, exchange.model_calls, exchange.calls):
            for step in steps:
                at[step.position].append(step)
        turn = 0
        for position in range(exchange.position + 1):
            self.position += position > 0
            for step in at.get(position, ()):
                step.position = self.position
                if isinstance(step, ModelCall):
                    self.model_calls.append(step)
                    step.agent, step.turn = number, (turn := len(self.model_calls))
                elif isinstance(step, ToolCall):
                    self.calls.append(step)
                    step.agent, step.turn = number, turn
            for source in started.get(position, ()):
                end = self._add_sub_agent(source, number)
                for step in at.get(position, ()) if "tool_call_id" in source and not end.stopped_on_tool else ():
                    if isinstance(step, ToolCall):
                        mark_if_cut_off(step, end.ending)
            for call in harness_calls.get(position, ()):
                self.position += 1
                call.position, call.agent, call.turn = self.position, _NO_AGENT, turn
                self.calls.append(call)

    def _harness_calls(self, agent: Agent) -> dict[int, list[ToolCall]]:
        """By the position that they follow: the last before the agent's next reply."""
        groups: dict[int, list[dict[str, Any]]] = defaultdict(list)
        replies = 0
        for message in agent.source["messages"]:
            if from_harness(message):
                groups[_before_reply(agent.exchange, replies)].append(message | {"requestor": None})
            else:
                replies += message.get("role") == "assistant"
        placed = {}
        for position, messages in groups.items():
            exchange = Exchange(Truncation(()), span_id=self.span_id)
            placed[position] = exchange.read(read_transcript_messages({"messages": messages})).calls
            for call in placed[position]:
                call.offered, call.schema = True, None  # no model chose it from a list
        return placed

    def _add_sub_agent(self, source: dict[str, Any], parent: int) -> End:
        try:
            agent = read_agent(source, self.span_id)
        except Rejected as error:
            raise Rejected(error.reason, f"sub_agents: {error.detail}") from None
        whole = source.get("complete") is not False
        agent.gap = agent.gap if whole else SPANS_MISSING
        self.position += 1
        sub_agent = SubAgent(
            position=self.position,
            agent=parent,
            span_id=self.span_id,
            number=len(self.sub_agents) + 1,
            name=read_label(source, "name") or CONTENT_NOT_CAPTURED,
            role=read_label(source, "role"),
            task=_task(agent.exchange) if whole else SPANS_MISSING,
            answer=agent.end.answer if whole else SPANS_MISSING,
            outcome=_outcome(agent.end) if whole else SPANS_MISSING,
            inspections=0,
        )
        self.sub_agents.append(sub_agent)
        earlier_calls, earlier_gap, self.hidden_calls = len(self.calls), self.hidden_calls, None
        self.add(agent, sub_agent.number)
        sub_agent.end_position = self.position
        seen = sum(call.agent != _NO_AGENT for call in self.calls[earlier_calls:])
        sub_agent.inspections = seen if seen or self.hidden_calls is None else self.hidden_calls
        self.hidden_calls = self.hidden_calls if earlier_gap is None else earlier_gap
        return agent.end


def _sub_agents(agent: Agent) -> dict[int, list[dict[str, Any]]]:
    """By the position that they follow: the call that started them or, with none, the last before the final reply."""
    listed, exchange = agent.source.get("sub_agents") or [], agent.exchange
    if type(listed) is not list or any(type(source) is not dict for source in listed):
        raise Rejected("invalid_transcript", "`sub_agents` must be a list of objects")
    placed: dict[int, list[dict[str, Any]]] = defaultdict(list)
    if listed:
        replies = (said for said in read_transcript_messages(agent.source) if said.role == "assistant")
        ids = (request.id for said in replies for request in (*said.hosted, *said.requests))
        positions = {call_id: call.position for call_id, call in zip(ids, exchange.calls, strict=False) if call_id}
        fallback = _before_reply(exchange, max(len(exchange.model_calls) - 1, 0))
        for source in listed:
            placed[positions.get(str(source.get("tool_call_id")), fallback)].append(source)
    return placed


def _before_reply(exchange: Exchange, index: int) -> int:
    return exchange.model_calls[index].position - 1 if index < len(exchange.model_calls) else exchange.position


def _task(exchange: Exchange) -> Maybe[str]:
    """What its user said before its first reply. With no such message, the task was not recorded."""
    first_reply = _before_reply(exchange, 0)
    texts = [one.text for one in exchange.messages if one.role == "user" and one.position <= first_reply]
    hidden = next(
        (one for one in texts if isinstance(one, Missing)), None if exchange.user_turn else CONTENT_NOT_CAPTURED
    )
    return "\n".join(map(str, texts)).strip() if hidden is None else hidden


def _outcome(end: End) -> Maybe[Outcome]:
    if end.stopped_on_tool:
        return ENDING_UNKNOWN  # it may have returned its last result to its parent
    if isinstance(end.ending, Missing) or end.ending in ("paused", "handoff", "cancelled"):
        return end.ending
    return "ok" if end.ending == "answered" else "failed"
