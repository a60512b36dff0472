"""One run from its spans: each agent's steps as events, in the order of their times."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from classifier.config.settings import RunSettings
from classifier.dialects.builder import Agent, Event, build_run
from classifier.dialects.content.answers import End, is_output_tool
from classifier.dialects.content.calls import mark_if_cut_off
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.content.values import bounded_parsing
from classifier.dialects.conventions.executions import hides_sources, read_documents
from classifier.dialects.conventions.lookup import Conventions
from classifier.dialects.spans import labels, sub_agents
from classifier.dialects.spans.activity import Activity, offered_tools, read_activities
from classifier.dialects.spans.agents import AgentSpans, Step, sort_by_agent
from classifier.dialects.spans.conversation import Spoken, count_user_turns, read_conversation
from classifier.dialects.spans.endings import read_end
from classifier.dialects.spans.evaluations import evaluations_of, may_evaluate
from classifier.dialects.spans.final_answer import answer_call
from classifier.dialects.spans.nodes import Node, failed
from classifier.dialects.spans.run_errors import top_error
from classifier.dialects.spans.side_calls import has_only_side_calls
from classifier.dialects.spans.span_tree import RunSpans
from classifier.dialects.spans.turns import stated_finish
from classifier.dialects.spans.unrecognised import has_unread_steps
from classifier.dialects.spans.untraced import read_untraced_steps
from classifier.model.attributes import ROLE, with_aliases
from classifier.model.missing import (
    ATTRIBUTES_DROPPED,
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    ENDING_UNKNOWN,
    SPANS_MISSING,
    Missing,
)
from classifier.model.run import NO_AGENT, AgentTurn, Evaluation, ModelCall, Retrieval, Run
from classifier.model.spans import Trace

_TIME, _DROPPED_EVENTS, _TRACE_STATE = map(attrgetter, ("time_ns", "span.dropped_events", "span.trace_state"))


def read_run(
    trace: Trace,
    run_spans: RunSpans,
    addressed: Sequence[tuple[int, Evaluation]],
    truncation: Truncation,
    settings: RunSettings,
    conventions: Conventions,
) -> Run:
    """`addressed` are the evaluations of this run that name it from outside, each with its time."""
    role_key = settings.attribute_aliases.get(ROLE, ROLE)
    agents, nodes = sort_by_agent(run_spans, role_key, partial(has_only_side_calls, truncation=truncation))
    lost = trace.incomplete_reason or _loss(run_spans, nodes)
    if lost is None and any(agent.unknown and has_unread_steps(agent) for agent in agents):
        lost = "spans_unrecognised"
    activities = read_activities(agents, truncation, whole=lost is None)
    for activity in activities:
        count_user_turns(activity)
        if activity.agent.tops and not (activity.turns or activity.agent.children):
            read_untraced_steps(activity)
    ends = {activity.agent: read_end(activity) for activity in activities if activity.agent.number > 0}
    end = _end_of_run(activities, role_key)
    for activity in activities:
        if (taken := answer_call(activity)) and is_output_tool(taken.call.name):
            activity.calls.remove(taken)

    own = [activity for activity in activities if activity.agent.number == 0]
    turns = [turn for activity in own for turn in activity.turns]
    top = run_spans.top.span if run_spans.top else None
    attributes = with_aliases(labels.read_attributes(agents[0], top or nodes[0].span), settings.attribute_aliases)
    conversation_id = labels.conversation_id(attributes, agents[0], turns, conventions)
    with bounded_parsing():  # of its own, so that long histories cannot starve the trace's next run
        spoken = read_conversation(own, conversation_id is not None)

    events = _events(activities, ends, spoken, role_key, has_answer=isinstance(end.answer, str))
    judged = [*nodes, *run_spans.beside]
    found = [one for node in judged if not node.span.links and may_evaluate(node) for one in evaluations_of(node)]
    events += [Event(evaluation, None, time_ns) for time_ns, evaluation in (*found, *addressed)]
    events.sort(key=_TIME)  # which keeps the order of steps of the same time
    events[:0] = map(Event, spoken.opening)

    run = build_run(trace.trace_id, run_spans.span_id, events, end, spoken.history, attributes)
    run.conversation_id, run.incomplete_reason = conversation_id, lost
    run.hidden_calls = next((a.hidden_calls for a in activities if a.hidden_calls is not None), None)
    run.hidden_evaluations = ATTRIBUTES_DROPPED if any(map(_DROPPED_EVENTS, judged)) else None
    run.hidden_attributes = _hidden_attributes(run_spans, agents[0])
    run.start_ns, run.end_ns = run_spans.start_ns, top.end_ns if top else max(node.span.end_ns for node in nodes)
    labels.describe(run, agents[0], turns, conventions)
    stated = attributes.get(settings.sampling_weight_attribute or "")
    run.sampling_weight = labels.sampling_weight(stated, map(_TRACE_STATE, nodes))
    if len(own) > 1 and not agents[0].is_agent:
        run.agent_name = own[1].agent.name  # the agent that the conversation began with
    run.agent_turns = run.agent_turns or [AgentTurn(agent_name=run.agent_name, via="start")]
    run.offered_tools = partial(offered_tools, own)
    return run


def _loss(run_spans: RunSpans, nodes: list[Node]) -> str | None:
    if run_spans.top is None:
        return "root_missing"
    if run_spans.orphans:
        return "parent_missing"
    # A span that dropped the attribute naming its kind may have been a step.
    unread = {node.span.scope for node in nodes if node.span.dropped_attributes and node.kind == "other"}
    return "span_kind_dropped" if unread and any(n.kind != "other" and n.span.scope in unread for n in nodes) else None


def _hidden_attributes(run_spans: RunSpans, agent: AgentSpans) -> Missing | None:
    if run_spans.top is None:
        return SPANS_MISSING
    return ATTRIBUTES_DROPPED if any(span.dropped_attributes for span in agent.spans) else None


def _end_of_run(activities: list[Activity], role_key: str) -> End:
    """The top agent's, unless it only ran other agents or handed over to one."""
    by_agent = {activity.agent: activity for activity in activities}
    current = activities[0]
    above: list[Node] = []
    while True:
        agent = current.agent
        end = read_end(current, above)
        successors = [
            child for child in agent.children if child.tops and not child.via and not child.attribute(role_key)
        ]
        if not successors or not current.whole:
            return end
        successor = max(reversed(successors), key=lambda child: child.tops[0].span.end_ns)
        if current.turns:
            later = successor.tops[0].span.start_ns > current.turns[-1].start_ns
            if not later or (agent.is_agent and end.ending != "handoff"):
                return end
        elif agent.is_agent and (agent.tools or (isinstance(end.answer, str) and end.answer)):
            return end
        current, above = by_agent[successor], [*above[:8], *agent.tops]
        if successor.number and top_error(successor.tops) and not top_error(above):
            return End(ENDING_UNKNOWN, ENDING_UNKNOWN)  # whoever ran it may have dealt with its error


def _events(
    activities: list[Activity], ends: dict[AgentSpans, End], spoken: Spoken, role_key: str, has_answer: bool
) -> list[Event]:
    events: list[Event] = []
    by_agent = {activity.agent: activity for activity in activities}
    actors: dict[AgentSpans | None, Agent | None] = {None: None}
    number = max(activity.agent.number for activity in activities)
    called = {id(agent.via): end for agent, end in ends.items() if agent.via}
    for activity in activities:
        agent = activity.agent
        parent = actors[agent.parent]
        spans = agent.spans[:1] or (agent.via.spans if agent.via else [])
        if agent.number == NO_AGENT:
            by = parent if agent.via else None  # a tool's own work is its caller's, and a harness's is nobody's
        else:
            by = Agent(agent.name, agent.number, parent, "call" if parent else "start", parent)
        actors[agent] = by
        if by and (activity.hidden_calls is not None or not activity.whole):
            by.hidden_calls = SPANS_MISSING if activity.hidden_calls is None else activity.hidden_calls
        if by and agent in ends:
            by.worker = sub_agents.read_sub_agent(activity, ends[agent], role_key)
            by.name = by.worker.name if isinstance(by.worker.name, str) else None
            events.append(Event(by.worker, by, spans[0].start_ns))
        _add_steps(events, activity, by, spoken)
        for placed in activity.calls if ends else ():
            if placed.delegate in ends:
                sub_agents.settle_delegation(placed.call, by_agent[placed.delegate], ends[placed.delegate])
            if (worker := called.get(id(placed.step))) and not worker.stopped_on_tool:
                mark_if_cut_off(placed.call, worker.ending)
        for step in agent.retrievals:
            events.append(Event(_retrieval(step, agent, has_answer), by, step.spans[0].start_ns))
        for node in agent.failed_creations:
            stillborn = sub_agents.failed_creation(node, number := number + 1, agent.number, role_key)
            events.append(
                Event(stillborn, Agent(str(stillborn.name), number, by, "call", by, stillborn), node.span.start_ns)
            )
        if agent in ends:
            events.append(Event(None, by, max(spans[0].start_ns, spans[0].end_ns)))
    return events


def _add_steps(events: list[Event], activity: Activity, by: Agent | None, spoken: Spoken) -> None:
    for side_call in activity.side_calls:
        side_call.call.written_calls = ()
        if side_call.call.finish_reason == "length" or isinstance(side_call.call.finish_reason, Missing):
            side_call.call.finish_reason = "other"  # a title that is cut is no cut reply
        events.append(Event(side_call.call, by, side_call.start_ns))
    calls = iter(activity.calls)
    placed = next(calls, None)
    for turn in (None, *activity.turns):
        if turn:
            for message in spoken.heard.get(turn, ()):
                events.append(Event(message, None, turn.start_ns))
            events.append(Event(turn.call, by, turn.start_ns))
        while placed and placed.turn is turn:
            events.append(Event(placed.call, by, placed.time_ns, turn.call if turn else None, placed.is_retry))
            placed = next(calls, None)
    if not activity.turns and read_finish_reason(stated_finish(spans := activity.agent.spans)) == "length":
        # The agent's finish reason is that of a model call, though none was traced.
        hidden = CONTENT_NOT_CAPTURED
        call = ModelCall(failed=False, finish_reason="length", text=hidden, has_text=hidden, requested_tools=hidden)
        call.written_calls = hidden
        call.agent, call.span_id = activity.agent.number, spans[0].span_id
        events.append(Event(call, by, spans[0].end_ns))


def _retrieval(step: Step, agent: AgentSpans, has_answer: bool) -> Retrieval:
    span = step.spans[0]
    found = [read_documents(own) for own in step.spans]
    documents = next((listed for listed in found if not isinstance(listed, Missing)), found[0])
    if has_answer and hides_sources(span):
        documents = CONTENT_REDACTED  # or the answer would seem to cite a source that was not retrieved
    return Retrieval(
        documents=documents,
        failed=failed(span),
        agent=agent.parent.number if agent.number == NO_AGENT and agent.parent else agent.number,
        span_id=span.span_id,
        attributes=span.attributes,
    )
