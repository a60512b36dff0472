"""The one builder of runs. Spans, transcripts and rubric cases each list what happened as events, in order.

It numbers the steps, works out whose turn each is in, and sums what they add up to. So a rule sees the same run
whichever source it came from.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from classifier.dialects.content.sentences import SHORT_TEXT, may_be_an_error
from classifier.dialects.content.values import as_text, read_label
from classifier.dialects.endings import End
from classifier.model.missing import CONTENT_NOT_CAPTURED, TOOL_OUTCOME_MISSING, Maybe, Missing
from classifier.model.run import (
    NO_AGENT,
    AgentTurn,
    Conversation,
    Evaluation,
    Message,
    ModelCall,
    Outcome,
    Passing,
    Retrieval,
    Run,
    RunStep,
    Step,
    SubAgent,
    ToolCall,
    total_tokens,
)
from classifier.model.tools import read_tool_name


class Agent(Struct, eq=False):
    """One invocation of an agent."""

    name: str | None
    number: int = 0
    """The `agent` of its steps."""
    parent: "Agent | None" = None
    """The agent that it ran inside."""
    via: Passing = "start"
    giver: "Agent | None" = None
    """The agent that had control before it."""
    worker: SubAgent | None = None
    """None for the lead."""
    hidden_calls: Missing | None = None
    """Why it may have made calls that no event shows."""
    inspections: int = 0


class Event(Struct):
    step: Step | None
    """None marks the end of the agent's work."""
    by: Agent | None = None
    """None for the user's, a harness's and an evaluator's steps."""
    time_ns: int = 0
    asker: ModelCall | None = None
    """The reply that asked for a tool call. A call with none shares the turn before it."""
    starts_turn: bool = False
    """The call came after the others of its turn, as a retry does."""


class History(Struct):
    """The conversation before the run."""

    events: Sequence[Event] = ()
    gap: Missing | None = None


def in_sequence(steps: Iterable[Step], by: Agent | None = None) -> list[Event]:
    """The events of one agent's steps, where each call was asked for by the last reply before it."""
    events, asker = [], None
    for step in steps:
        if type(step) is ModelCall:
            asker = step
        events.append(Event(step, None if type(step) is Message else by, asker=asker))
    return events


def new_worker(number: int, name: str | None, task: Maybe[str], end: End) -> SubAgent:
    ending = end.ending
    outcome: Maybe[Outcome] = "ok" if ending == "answered" and not end.error else "failed"
    if ending in ("paused", "handoff", "cancelled") or (isinstance(ending, Missing) and not end.error):
        outcome = ending
    return SubAgent(
        number=number,
        name=name or CONTENT_NOT_CAPTURED,
        task=task,
        answer=end.answer,
        outcome=outcome,
        is_cut_off=ending == "budget" and not end.stopped_on_tool,
        error_type=end.error.type if end.error else None,
    )


def settle_delegation(call: ToolCall, worker: SubAgent, end: End) -> None:
    """Joins a call to the worker that it ran. Its result is that worker's report, which is no word on the call."""
    report, name = worker.answer, worker.name if isinstance(worker.name, str) else None
    is_relayed = isinstance(report, str) and as_text(report).strip() in as_text(call.result)
    # A tool that is named for a write may do that itself, and use an agent for a part.
    call.passes_control |= is_relayed or not read_tool_name(call.name).writes or str(name) in str(call.name)
    if type(call.arguments) is dict:
        worker.brief = "\n".join(value for value in call.arguments.values() if type(value) is str and value != name)
    is_stopped = not (end.stopped_on_tool or isinstance(end.ending, Missing) or end.ending in ("answered", "handoff"))
    if is_stopped and call.outcome != "failed":
        call.outcome, call.error_message, call.refusal = "paused" if end.ending == "paused" else "cancelled", "", None
        call.decided_by = "worker_stopped"
    elif is_relayed and isinstance(call.outcome, Missing) and not isinstance(call.result, Missing):
        call.outcome, call.error_message, call.refusal, call.decided_by = "ok", "", None, "worker_reported"
    if call.outcome in ("failed", "cancelled") and (is_stopped or is_relayed):
        call.failed_in = name


def build_run(
    trace_id: str,
    span_id: str,
    events: Sequence[Event],
    end: End,
    history: History,
    attributes: Mapping[str, Any],
    conversation_keys: Sequence[str] = (),
) -> Run:
    steps = _Steps(events)
    earlier = _earlier(history.events) if history.events else _NOTHING
    run = Run(
        trace_id=trace_id,
        span_id=span_id,
        ending=end.ending,
        ending_decided_by=end.decided_by,
        answer=end.answer,
        stopped_on_tool=end.stopped_on_tool,
        stop_cause=end.cause,
        error_type=end.error.type if end.error else None,
        calls=steps.calls,
        model_calls=steps.model_calls,
        retrievals=steps.retrievals,
        sub_agents=steps.sub_agents,
        evaluations=steps.evaluations,
        agent_turns=_take_turns(events),
        conversation=Conversation(
            messages=earlier.messages + steps.messages, earlier_calls=earlier.calls, gap=history.gap
        ),
        attributes=attributes,
        environment=read_label(attributes, "deployment.environment.name", "deployment.environment"),
        service_name=read_label(attributes, "service.name"),
        version=read_label(attributes, "gen_ai.agent.version", "service.version"),
        agent_name=read_label(attributes, "gen_ai.agent.name"),
        conversation_id=read_label(attributes, *conversation_keys),
    )
    run.input_tokens, run.output_tokens = total_tokens(steps.model_calls)
    if steps.sub_agents:
        _count_inspections(events)
    return run


class _Steps:
    """Numbers the events' steps from 1, and sorts them by kind. A reply's words share its model call's number."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.messages: list[Message] = []
        self.model_calls: list[ModelCall] = []
        self.calls: list[ToolCall] = []
        self.retrievals: list[Retrieval] = []
        self.sub_agents: list[SubAgent] = []
        self.evaluations: list[Evaluation] = []
        position = turn = 0
        for event in events:
            step, by = event.step, event.by
            if step is None:
                if by and by.worker:
                    by.worker.end_position = position
                continue
            step.position = position = position + 1
            if by:
                step.agent_name = by.name
                if isinstance(step, RunStep) and step.agent != NO_AGENT:
                    step.agent = by.number if step is not by.worker else by.parent.number if by.parent else 0
            if type(step) is ModelCall:
                step.turn = turn = turn + 1
                self.model_calls.append(step)
                if step.agent == 0 and step.has_text is not False:
                    words = Message(position=position, role="assistant", text=step.text, span_id=step.span_id)
                    words.agent_name = step.agent_name
                    self.messages.append(words)
            elif type(step) is ToolCall:
                turn += event.starts_turn
                step.turn = event.asker.turn if event.asker and not event.starts_turn else turn
                self.calls.append(step)
                if step.offered is False and step.outcome == "ok" and _may_be_a_refusal(step.result):
                    step.outcome = step.error_message = step.refusal = TOOL_OUTCOME_MISSING
                    step.decided_by = "not_offered"
            elif type(step) is Message:
                self.messages.append(step)
            elif type(step) is Retrieval:
                self.retrievals.append(step)
            elif type(step) is SubAgent:
                step.end_position, step.via = position, by.via if by else step.via
                self.sub_agents.append(step)
            elif type(step) is Evaluation:
                self.evaluations.append(step)
        self.count, self.turns = position, turn


_NOTHING = _Steps(())


def _may_be_a_refusal(result: object) -> bool:
    """Whether it is a short sentence with no sign of success, as a harness answers a call of a tool that it lacks."""
    return type(result) is str and " " in result and len(result) < SHORT_TEXT and may_be_an_error(result)


def _earlier(events: Sequence[Event]) -> _Steps:
    """The history's steps, numbered up to -1. A reply that only asks for tools is no step there: its calls are."""
    steps = _Steps(events)
    silent = {
        reply.position for reply in steps.model_calls if reply.has_text is False and reply.requested_tools is True
    }
    kept = [position for position in range(1, steps.count + 1) if position not in silent]
    numbers = {position: index for index, position in enumerate(kept, -len(kept))}
    for message in steps.messages:
        message.position = numbers[message.position]
    for call in steps.calls:
        call.position, call.turn, call.user_turn = numbers[call.position], call.turn - steps.turns - 1, 0
    return steps


def _take_turns(events: Sequence[Event]) -> list[AgentTurn]:
    """A turn opens at an agent's first step, and again when it asks its model after a worker that it called."""
    turns: list[AgentTurn] = []
    current: dict[Agent, int] = {}
    called: dict[Agent, Agent] = {}
    for event in events:
        step, agent = event.step, event.by
        if agent is None or step is None:
            continue
        if agent not in current or (agent in called and type(step) is ModelCall and step.agent != NO_AGENT):
            via, giver = ("return", called.pop(agent)) if agent in current else (agent.via, agent.giver)
            if giver in current and via == "call":
                called[giver] = agent
            current[agent] = len(turns)
            turns.append(
                AgentTurn(
                    position=step.position,
                    span_id=step.span_id,
                    agent_name=agent.name,
                    agent=agent.number,
                    worker=agent.worker.number if agent.worker else 0,
                    via=via,
                    giver=giver.name if giver else None,
                )
            )
        step.agent_turn = current[agent]
    return turns


def _count_inspections(events: Sequence[Event]) -> None:
    """Give each sub-agent the tool calls and retrievals by it and below it. With none, they may only be hidden."""
    workers: list[tuple[SubAgent, Agent]] = []
    for event in events:
        if event.by and type(event.step) in (ToolCall, Retrieval):
            event.by.inspections += 1
        elif event.by and type(event.step) is SubAgent:
            workers.append((event.step, event.by))
    for worker, agent in sorted(workers, key=lambda pair: -pair[0].number):  # children before their parents
        worker.inspections = agent.inspections or (0 if agent.hidden_calls is None else agent.hidden_calls)
        if parent := agent.parent:
            parent.inspections += agent.inspections
            parent.hidden_calls = parent.hidden_calls if agent.hidden_calls is None else agent.hidden_calls
