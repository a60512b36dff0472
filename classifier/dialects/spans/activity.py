"""Everything that one agent did, put together from its four witnesses.

The model spans give the turns, and the tool spans give what ran. The histories in later model calls restore what
either lost, and the agent's own span is asked where those fall short.
"""

from collections.abc import Collection, Container

from msgspec import Struct, field

from classifier.dialects import conventions
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.content.said import Said
from classifier.dialects.content.tools import read_tools
from classifier.dialects.content.values import Truncation
from classifier.dialects.conventions.lookup import read_first
from classifier.dialects.endings import End
from classifier.dialects.spans import histories
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.calls import Call, CallReader
from classifier.dialects.spans.matching import assign_tools, fold_repeats
from classifier.dialects.spans.nodes import top_error
from classifier.dialects.spans.side_calls import find_side_calls, is_named_a_side_call
from classifier.dialects.spans.turns import (
    Turn,
    infer_requests,
    read_model_calls,
    recover_replies,
    restore_omitted_calls,
)
from classifier.dialects.spans.unrecognised import adopt_tool_spans
from classifier.model.missing import ENDING_UNKNOWN, SPANS_MISSING, Maybe, Missing
from classifier.model.run import NO_AGENT, Passing
from classifier.model.staging import Staged


class Activity(Struct, eq=False):
    agent: AgentSpans
    turns: list[Turn]
    early: list[Step]
    """Tool spans that came before the first turn."""
    whole: bool
    """No span of the run is known to be lost."""
    truncation: Truncation
    side_calls: list[Turn] = field(default_factory=list)
    last_is_doubtful: bool = False
    """A model call after the last turn may have written the answer."""
    is_regular: bool = False
    """Its spans show all that its histories do, so it has no side call, no lost turn and no word from the user."""
    calls: list[Call] = field(default_factory=list)
    hidden_calls: Missing | None = None
    name: str | None = None
    end: End = End(ENDING_UNKNOWN, ENDING_UNKNOWN)
    only_holds: bool = False
    """It is no agent of the run, but a workflow or a group that holds some."""
    is_lead: bool = False
    via: Passing | None = None
    """How it got control from `giver`, a member of its team."""
    giver: "Activity | None" = None
    is_followed: bool = False
    """A member of its team got control from it."""
    handoffs: list[Call] = field(default_factory=list)
    """The calls by which it passed control on."""
    _output: Maybe[list[Said]] | None = None

    def output(self) -> Maybe[list[Said]]:
        """What the agent's own span gives as its output."""
        if self._output is None:
            self._output = conventions.read_agent_output(self.agent.spans)
        return self._output

    def last_calls(self) -> list[Call]:
        """Those that the last model call asked the client for; with no model call in sight, the last alone."""
        if not self.turns:
            return self.calls[-1:]
        if not self.calls or self.calls[-1].turn is not self.turns[-1]:
            return []
        return [call for call in self.calls if call.turn is self.turns[-1] and not call.is_hosted]


def read_activities(agents: list[AgentSpans], truncation: Truncation, whole: bool) -> Staged[list[Activity]]:
    activities = [_read_turns(agent, truncation, whole) for agent in agents]
    yield
    traced_ids = {request.id for activity in activities for turn in activity.turns for request in turn.requests}
    for activity in activities:
        if not activity.is_regular:
            _restore_turns(activity, traced_ids, is_first=activity is activities[0])
        fold_repeats(activity.turns)
        infer_requests(activity.turns, whole)
        reader = CallReader(activity.agent, activity.turns, truncation, whole, is_matched=not activity.is_regular)
        reader.read(activity.early)
        activity.calls, activity.hidden_calls = reader.calls, reader.hidden
        if activity.agent.tops and not (activity.turns or activity.agent.children):
            _read_untraced_steps(activity)
    if len(activities) == 1 and _lacks_calls(activities[0]):
        activities[0].hidden_calls = SPANS_MISSING
    return activities


def offered_tools(activities: list[Activity]) -> Maybe[Collection[str]]:
    """The tools of these agents' last model call or, where it lists none, of its agent's span."""
    last = next((activity for activity in reversed(activities) if activity.turns), activities[0])
    tools = conventions.ToolLists().read(last.turns[-1].step.spans) if last.turns else None
    return read_tools(read_first(last.agent.spans, "tools")) if tools is None else tools


def _lacks_calls(activity: Activity) -> bool:
    """Whether tool spans were lost: the history has more results than the trace has calls.

    It is checked only for a lone agent, since several may share a history.
    """
    if activity.is_regular or not activity.turns or not activity.agent.tops or activity.hidden_calls is not None:
        return False
    answered = sum(placed.turn is not activity.turns[-1] for placed in activity.calls)
    return histories.count_shown_results(activity.agent, activity.turns, activity.early) > answered


def _read_turns(agent: AgentSpans, truncation: Truncation, whole: bool) -> Activity:
    calls = read_model_calls(agent.models, agent.number, truncation)
    restore_omitted_calls(calls, truncation)
    adopt_tool_spans(agent, calls)
    activity = Activity(agent, calls, assign_tools(agent.tools, calls), whole, truncation, name=agent.own_name())
    activity.is_regular = histories.is_regular(calls) and not is_named_a_side_call(calls[-1], agent)
    if not activity.is_regular:
        side, activity.last_is_doubtful = find_side_calls(agent, calls)
        activity.turns = [call for call in calls if call not in side]
        activity.side_calls = [call for call in calls if call in side]
        if (whole and recover_replies(agent, activity.turns, truncation)) or side:
            activity.early = assign_tools(agent.tools, activity.turns)
    if agent.side_models:
        activity.side_calls += read_model_calls(agent.side_models, NO_AGENT, truncation)
    return activity


def _restore_turns(activity: Activity, traced_ids: Container[str | None], is_first: bool) -> None:
    turns = activity.turns
    lost = histories.match_histories(turns, traced_ids if activity.whole else None)
    for index in sorted(lost, reverse=True):
        turn = turns[index]
        turn.executions = histories.give_executions(turn, lost[index], turn.executions, turn.start_ns)
        turns[index + 1 : index + 1] = lost[index]
    if turns and is_first and activity.whole and activity.agent.tops:
        opening = histories.lost_at_the_start(activity.agent, turns[0], activity.early, traced_ids)
        if opening:
            start_ns = min(activity.agent.spans[0].start_ns, turns[0].start_ns)
            activity.early = histories.give_executions(None, opening, activity.early, start_ns)
            turns[:0] = opening


def _read_untraced_steps(activity: Activity) -> None:
    """For an agent with no model spans: add the calls that its output lists, or mark its calls as unknown."""
    agent = activity.agent
    steps = conventions.read_agent_steps(agent.spans)
    if not isinstance(steps, Missing):
        start = max((index for index, said in enumerate(steps) if said.is_user_speaking), default=0)
        traced = {placed.id for placed in activity.calls}
        if None not in traced:
            _add_listed(activity, Exchange(activity.truncation, skipped_ids=traced).read(steps[start:]))
    # Some frameworks call every agent's span a client's, so beside calls only an address shows a remote agent.
    has_address = agent.attribute("server.address") is not None
    if (activity.calls or agent.retrievals) and not (has_address and all(placed.step for placed in activity.calls)):
        return
    if has_address or any(span.is_client for span in agent.spans) or top_error(agent.tops):
        activity.hidden_calls = SPANS_MISSING
    elif agent.number == 0 and isinstance(steps, Missing):
        activity.hidden_calls = steps


def _add_listed(activity: Activity, exchange: Exchange) -> None:
    span = activity.agent.spans[0]
    time_ns = max([span.start_ns, *(placed.time_ns for placed in activity.calls)])
    turn = None
    for call in exchange.calls:
        call.agent, call.span_id, call.user_turn = activity.agent.number, span.span_id, 1
        activity.calls.append(Call(call, time_ns, None, None, is_retry=call.turn != turn))
        turn = call.turn
