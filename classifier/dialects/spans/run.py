"""One run from its spans: each agent's steps as events in the order of their times, and the run's labels."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Final

from classifier.config.settings import RunSettings
from classifier.dialects.builder import Agent, Event, build_run, settle_delegation
from classifier.dialects.content.calls import set_outcome
from classifier.dialects.content.said import Response
from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.content.values import Truncation, bounded_parsing, label, read_label, read_value
from classifier.dialects.conventions.executions import hides_sources, read_documents
from classifier.dialects.conventions.lookup import Conventions, read_first, read_name_at
from classifier.dialects.endings import is_output_tool
from classifier.dialects.spans import teams
from classifier.dialects.spans.activity import Activity, offered_tools, read_activities
from classifier.dialects.spans.agents import AgentSpans, Step, sort_by_agent
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.conversation import Spoken, count_user_turns, read_conversation
from classifier.dialects.spans.endings import answer_call, read_end
from classifier.dialects.spans.evaluations import evaluations_on, judging
from classifier.dialects.spans.nodes import Node, failed
from classifier.dialects.spans.side_calls import has_only_side_calls
from classifier.dialects.spans.span_tree import RunSpans
from classifier.dialects.spans.turns import Turn, stated_finish, token_count
from classifier.dialects.spans.unrecognised import has_unread_steps
from classifier.model.attributes import ROLE, with_aliases
from classifier.model.missing import ATTRIBUTES_DROPPED, CONTENT_NOT_CAPTURED, CONTENT_REDACTED, SPANS_MISSING, Missing
from classifier.model.run import NO_AGENT, AgentTurn, Evaluation, ModelCall, Retrieval, Run, SubAgent
from classifier.model.spans import Span, Trace
from classifier.model.staging import Staged

_TIME, _DROPPED_EVENTS, _TRACE_STATE = map(attrgetter, ("time_ns", "span.dropped_events", "span.trace_state"))

MAX_ANCESTORS = 64

_OT_ENTRY: Final = re.compile(r"(?:^|,)\s*ot=([^,]*)")
_THRESHOLD: Final = re.compile(r"(?:^|;)th:([0-9a-f]{1,14})\s*(?:;|$)")
_THRESHOLD_DIGITS: Final = 14
_LARGEST: Final = 2**56


def read_run(
    trace: Trace,
    run_spans: RunSpans,
    addressed: Sequence[tuple[int, Evaluation]],
    truncation: Truncation,
    settings: RunSettings,
    conventions: Conventions,
) -> Staged[Run]:
    """`addressed` are the evaluations of this run that name it from outside, each with its time."""
    role_key = settings.attribute_aliases.get(ROLE, ROLE)
    agents, nodes = sort_by_agent(run_spans, role_key, partial(has_only_side_calls, truncation=truncation))
    lost = trace.incomplete_reason or _loss(run_spans, nodes)
    if lost is None and any(agent.unknown and has_unread_steps(agent) for agent in agents):
        lost = "spans_unrecognised"
    yield
    activities = yield from read_activities(agents, truncation, whole=lost is None)
    yield
    for activity in activities:
        count_user_turns(activity)
        if activity.agent.number != NO_AGENT:
            activity.end = read_end(activity)
    members, end = activities[:1], activities[0].end
    members[0].is_lead = True
    if len(activities) > 1:
        members = teams.form_teams(activities, role_key)
        end = teams.end_of_team(members, activities)
    for activity in activities:
        if (taken := answer_call(activity)) and is_output_tool(taken.call.name):
            activity.calls.remove(taken)
    yield
    own = [member for member in members if member.agent.number == 0]
    turns = [turn for member in own for turn in member.turns]
    top = run_spans.top.span if run_spans.top else None
    attributes = with_aliases(read_attributes(agents[0], top or nodes[0].span), settings.attribute_aliases)
    conversation_id = read_label(attributes, *conventions.conversation_keys) or read_name_at(
        [*agents[0].spans, *(turns[0].step.spans if turns else ())], "conversation_id"
    )
    with bounded_parsing():  # of its own, so that long histories cannot starve the trace's next run
        spoken = read_conversation(activities[0], members, conversation_id is not None)
    yield
    events = _events(activities, spoken, role_key, has_answer=isinstance(end.answer, str))
    judged = [*nodes, *run_spans.beside]
    found = [one for node in judging(judged) if not node.span.links for one in evaluations_on(node.span, node.kind)]
    events += [Event(evaluation, None, time_ns) for time_ns, evaluation in (*found, *addressed)]
    events.sort(key=_TIME)  # which keeps the order of steps of the same time
    events[:0] = map(Event, spoken.opening)

    run = build_run(trace.trace_id, run_spans.span_id, events, end, spoken.history, attributes)
    run.conversation_id, run.incomplete_reason = conversation_id, lost
    run.hidden_calls = next((a.hidden_calls for a in activities if a.hidden_calls is not None), None)
    run.hidden_evaluations = ATTRIBUTES_DROPPED if any(map(_DROPPED_EVENTS, judged)) else None
    run.hidden_attributes = _hidden_attributes(run_spans, agents[0])
    run.start_ns, run.end_ns = run_spans.start_ns, top.end_ns if top else max(node.span.end_ns for node in nodes)
    describe(run, agents[0], turns, conventions)
    stated = attributes.get(settings.sampling_weight_attribute or "")
    run.sampling_weight = sampling_weight(stated, map(_TRACE_STATE, nodes))
    if not agents[0].is_agent and any(placed.step for member in members for placed in member.handoffs):
        run.agent_name = members[0].agent.name  # the agent that the conversation began with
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


def _events(activities: list[Activity], spoken: Spoken, role_key: str, has_answer: bool) -> list[Event]:
    events: list[Event] = []
    actors: dict[AgentSpans | None, Agent | None] = {None: None}
    callers: dict[object, Call] = {}
    """By its tool span, or by the sub-agent that ran without one, each call of the agents so far."""
    number = max(activity.agent.own_number for activity in activities)
    for activity in activities:
        agent = activity.agent
        parent, caller = actors[agent.parent], callers.get(agent.via or agent)
        if agent.number == NO_AGENT or activity.only_holds:
            by = parent if agent.via or activity.only_holds else None  # a harness's work is nobody's
            callers.update({child: caller for child in agent.children if caller and activity.only_holds})
        else:
            by = Agent(activity.name, agent.number, parent, activity.via or ("call" if parent else "start"), parent)
        actors[agent] = by
        if by and (activity.hidden_calls is not None or not activity.whole):
            by.hidden_calls = SPANS_MISSING if activity.hidden_calls is None else activity.hidden_calls
        if by and by is not parent and not activity.is_lead:
            by.worker = teams.read_sub_agent(activity, role_key)
            events.append(Event(by.worker, by, agent.start_ns))
            _join_to_its_call(by.worker, activity, caller)
        _add_steps(events, activity, by, spoken)
        if agent.children:
            callers.update({placed.step or placed.delegate: placed for placed in activity.calls})
        for step in agent.retrievals:
            events.append(Event(_retrieval(step, has_answer), by, step.spans[0].start_ns))
        for node in agent.failed_creations:
            worker = teams.failed_creation(node, number := number + 1, role_key)
            name = worker.name if isinstance(worker.name, str) else None
            events.append(Event(worker, Agent(name, number, by, "call", by, worker), node.span.start_ns))
        if by and by is not parent and by.worker:
            span = agent.spans[0] if agent.tops or not agent.via else agent.via.spans[0]
            events.append(Event(None, by, max(span.start_ns, span.end_ns)))
    for activity in activities:
        if activity.giver and (by := actors[activity.agent]):
            by.giver = actors[activity.giver.agent]
    return events


def _join_to_its_call(worker: SubAgent, activity: Activity, caller: Call | None) -> None:
    end = activity.end
    if activity.giver:
        messages = map(teams.handoff_message, activity.giver.handoffs)
        worker.brief = "\n".join(text for text in messages if isinstance(text, str))
    if caller and not activity.is_followed:
        if caller.delegate and (end.error or isinstance(end.answer, str)):  # with no tool span, its end is the call's
            result = None if end.error else Response(None, end.answer)
            set_outcome(caller.call, result, end.error, activity.truncation, recorded=False)
        settle_delegation(caller.call, worker, end)


def _add_steps(events: list[Event], activity: Activity, by: Agent | None, spoken: Spoken) -> None:
    for side_call in activity.side_calls:
        side_call.call.agent, side_call.call.written_calls = NO_AGENT, ()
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


def _retrieval(step: Step, has_answer: bool) -> Retrieval:
    span = step.spans[0]
    found = [read_documents(own) for own in step.spans]
    documents = next((listed for listed in found if not isinstance(listed, Missing)), found[0])
    if has_answer and hides_sources(span):
        documents = CONTENT_REDACTED  # or the answer would seem to cite a source that was not retrieved
    return Retrieval(documents=documents, failed=failed(span), span_id=span.span_id, attributes=span.attributes)


def read_attributes(agent: AgentSpans, first: Span) -> dict[str, Any]:
    """The top span's, over those of the spans that stand for the same agent, its ancestors and its resource."""
    above: list[Span] = []
    node = agent.tops[0].parent if agent.tops else None
    while node is not None and len(above) < MAX_ANCESTORS:
        above.append(node.span)
        node = node.parent
    attributes = dict(first.resource)
    for span in reversed([*agent.spans, *above]):
        attributes.update(span.attributes)
    return attributes


def describe(run: Run, agent: AgentSpans, turns: Sequence[Turn], conventions: Conventions) -> None:
    """Fill in what the run's attributes leave open from its spans."""
    run.agent_name = run.agent_name or agent.name
    if not agent.tops:  # the steps of a run that lost its top may still name their agent
        steps = (span for step in (*agent.models, *agent.tools) for span in step.spans)
        names = (label(span.attributes.get("gen_ai.agent.name")) for span in steps)
        run.agent_name = run.agent_name or next(filter(None, names), None)
    run.model = next((turn.call.model for turn in turns if turn.call.model), None)
    run.model = run.model or read_label(run.attributes, *conventions.model_keys)
    if run.input_tokens is None or run.incomplete_reason:
        run.input_tokens = token_count(agent.spans, "input_tokens")
    if run.output_tokens is None or run.incomplete_reason:
        run.output_tokens = token_count(agent.spans, "output_tokens")
    _set_output_format(run, [*agent.spans, *(turns[-1].step.spans if turns else ())])


def _set_output_format(run: Run, spans: list[Span]) -> None:
    schema = read_value(read_first(spans, "output_schema"))
    declared = read_first(spans, "output_type") in ("json", "json_object", "json_schema")
    parameters = read_first(spans, "parameters")
    if type(parameters) is str and '"response_format"' in parameters and type(parsed := read_value(parameters)) is dict:
        wanted = parsed.get("response_format")
        if type(wanted) is dict and wanted.get("type") in ("json_object", "json_schema"):
            declared, named = True, wanted.get("json_schema")
            schema = named.get("schema") if type(named) is dict else None
    run.output_schema = schema if type(schema) is dict else None
    run.output_type = "json" if declared or run.output_schema else None


def sampling_weight(stated: Any, trace_states: Iterable[str]) -> float:
    """From an attribute's value if that is a weight, else from the first tracestate that has a threshold, else 1.

    OpenTelemetry's `th` is the share of traces that a sampler rejects, as a fraction in hexadecimal.
    """
    try:
        if type(stated) in (int, float, str) and 1 <= float(stated) <= _LARGEST:
            return float(stated)
    except (ValueError, OverflowError):
        pass
    for state in filter(None, trace_states):
        if (entry := _OT_ENTRY.search(state)) and (threshold := _THRESHOLD.search(entry[1])):
            return round(_LARGEST / (_LARGEST - int(threshold[1].ljust(_THRESHOLD_DIGITS, "0"), 16)), 6)
    return 1.0
