"""A transcript's steps as events: its own, those of its `sub_agents`, and the harness's calls.

The user wrote the file, so a message that makes no sense is refused by its number.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from classifier.dialects.builder import Agent, Event, in_sequence, new_worker, settle_delegation
from classifier.dialects.content.answers import End
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.content.messages import add_message, read_message, read_role
from classifier.dialects.content.parts import item_role
from classifier.dialects.content.said import Said, is_summarised
from classifier.dialects.content.tools import read_tools
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.content.values import read_label
from classifier.dialects.transcript.ending import read_end
from classifier.model.errors import Rejected
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_UNREADABLE,
    ENDING_UNKNOWN,
    SPANS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import NO_AGENT, Message, ModelCall, SubAgent, ToolCall

Source = dict[str, Any]


class Work(NamedTuple):
    """What one agent's messages show."""

    exchange: Exchange
    end: End
    summarised: bool
    """A summary stands for its earlier messages."""


@dataclass(slots=True)
class Events:
    span_id: str
    events: list[Event] = field(default_factory=list)
    hidden_calls: Missing | None = None
    _sub_agents: int = 0

    def add(self, source: Source, agent: Agent) -> Work:
        """Adds the agent's steps, with each sub-agent's after the call that started it or before the final reply."""
        tools = source.get("functions") if source.get("tools") is None else source["tools"]
        messages = _read_messages(source)
        exchange = Exchange(Truncation(()), read_tools(tools), self.span_id).read(messages)
        started = _sub_agents(source, messages, exchange)
        end = read_end(exchange, source.get("stop_reason"))
        agent.hidden_calls = (
            SPANS_MISSING if agent.parent and source.get("complete") is False else exchange.hidden_calls
        )
        self.hidden_calls = agent.hidden_calls if self.hidden_calls is None else self.hidden_calls

        harness_calls, model = self._harness_calls(source), read_label(source, "model")
        kept = set(map(id, exchange.calls))  # less a call that only gave the answer
        replies, asker = 0, None
        for event in in_sequence(exchange.steps, agent):
            step = event.step
            if type(step) is ModelCall:
                for one in started.pop(None, ()) if step is exchange.model_calls[-1] else ():
                    self._add_sub_agent(one, agent)
                self.events += [Event(call, asker=asker) for call in harness_calls.pop(replies, ())]
                step.model, replies, asker = step.model or model, replies + 1, step
                self.events.append(event)
            elif type(step) is ToolCall:
                self.events += [event] if id(step) in kept else []
                for one in started.get(step.position, ()):
                    settle_delegation(step, *self._add_sub_agent(one, agent))
            elif agent.parent is None:
                self.events.append(event)
        for one in started.get(None, ()):
            self._add_sub_agent(one, agent)
        self.events += [Event(call, asker=asker) for calls in harness_calls.values() for call in calls]
        return Work(exchange, end, is_summarised(messages))

    def _harness_calls(self, source: Source) -> dict[int, list[ToolCall]]:
        """By how many replies came before them."""
        groups: dict[int, list[Source]] = defaultdict(list)
        replies = 0
        for message in source["messages"]:
            if _from_harness(message):
                groups[replies].append(message | {"requestor": None})
            else:
                replies += message.get("role") == "assistant"
        placed = {}
        for replies, messages in groups.items():
            exchange = Exchange(Truncation(()), span_id=self.span_id)
            placed[replies] = exchange.read(_read_messages({"messages": messages})).calls
            for call in placed[replies]:
                call.agent, call.offered, call.schema = NO_AGENT, True, None  # no model chose it from a list
        return placed

    def _add_sub_agent(self, source: Source, parent: Agent) -> tuple[SubAgent, End]:
        self._sub_agents += 1
        agent = Agent(read_label(source, "name"), self._sub_agents, parent, "call", parent)
        self.events.append(opening := Event(None, agent))
        try:
            exchange, end, _ = self.add(source, agent)
        except Rejected as error:
            raise Rejected(error.reason, f"sub_agents: {error.detail}") from None
        self.events.append(Event(None, agent))
        if source.get("complete") is False:
            worker = new_worker(agent.number, agent.name, SPANS_MISSING, End(SPANS_MISSING, SPANS_MISSING))
        else:
            worker = new_worker(agent.number, agent.name, _task(exchange), end)
            if end.stopped_on_tool:
                worker.outcome = ENDING_UNKNOWN  # it may have returned its last result to its parent
        worker.span_id, worker.role, worker.offered_tools = (
            self.span_id,
            read_label(source, "role"),
            lambda: exchange.tools,
        )
        opening.step = agent.worker = worker
        return worker, end


def _sub_agents(source: Source, messages: list[Said], exchange: Exchange) -> dict[int | None, list[Source]]:
    """By the position of the call that started them; under None those that name no call."""
    listed = source.get("sub_agents") or []
    if type(listed) is not list or any(type(one) is not dict for one in listed):
        raise Rejected("invalid_transcript", "`sub_agents` must be a list of objects")
    placed: dict[int | None, list[Source]] = defaultdict(list)
    if listed:
        replies = (said for said in messages if said.role == "assistant")
        ids = (request.id for said in replies for request in (*said.hosted, *said.requests))
        positions = {call_id: call.position for call_id, call in zip(ids, exchange.calls, strict=False) if call_id}
        for one in listed:
            placed[positions.get(str(one.get("tool_call_id")))].append(one)
    return placed


def _task(exchange: Exchange) -> Maybe[str]:
    """What its user said before its first reply. With no such message, the task was not recorded."""
    texts = []
    for step in exchange.steps:
        if type(step) is not Message:
            break
        if step.role == "user":
            if isinstance(step.text, Missing):
                return step.text
            texts.append(step.text)
    return "\n".join(texts).strip() if exchange.user_turn else CONTENT_NOT_CAPTURED


def _read_messages(transcript: Source) -> list[Said]:
    listed = transcript.get("messages")
    if type(listed) is not list:
        raise Rejected("invalid_transcript", "`messages` must be a list")
    for index, message in enumerate(listed):
        if problem := _problem(message):
            raise Rejected("invalid_transcript", f"messages[{index}] {problem}")
    listed = [message for message in listed if not _from_harness(message)]
    # Models do send null content, but users do not: where a user's is null, content was taken out.
    if any(one.get("role") == "user" and one.get("content") is None and not _has_other_body(one) for one in listed):
        listed = [
            one | {"content": CONTENT_NOT_CAPTURED} if "role" in one and one.get("content") is None else one
            for one in listed
        ]
    system = [{"role": "system", "content": transcript["system"]}] if transcript.get("system") else []
    messages: list[Said] = []
    for message in (*system, *listed):
        said = read_message(message, "assistant") if _names_its_speaker(message) else CONTENT_UNREADABLE
        add_message(messages, Said("system", said, unreadable=True) if isinstance(said, Missing) else said)
    return messages


def _from_harness(message: Source) -> bool:
    """It is a call that the harness made with no model asking, or the result of one."""
    return message.get("requestor") == "harness"


def _has_other_body(message: Source) -> bool:
    return bool(message.get("tool_calls") or message.get("parts"))


def _names_its_speaker(message: Source) -> bool:
    return bool(message.get("role") or read_role(message["type"]) or item_role(message["type"], "assistant"))


def _problem(message: Any) -> str | None:
    if type(message) is not dict or type((role := message.get("role")) or message.get("type")) is not str:
        return "must be an object with a `role`"
    if role and read_role(role) is None:
        return "has an unknown `role`. Use system, user, assistant or tool."
    calls = message.get("tool_calls") or {}
    if type(calls) is not dict and not (type(calls) is list and all(type(call) is dict for call in calls)):
        return "must have a list of objects in `tool_calls`"
    return None
