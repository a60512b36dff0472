"""Several agents in one run: who held control, how it passed, and each worker's task, report and outcome.

An agent that runs inside another's call reports back to it. Agents that follow one another, by hand-offs or by a
graph's edges, are the members of a team. A span that only holds members, such as a workflow's, is no agent of the run.
"""

from collections.abc import Sequence
from functools import partial

from classifier.dialects import conventions
from classifier.dialects.builder import new_worker
from classifier.dialects.content.errors import Error
from classifier.dialects.content.said import Said
from classifier.dialects.content.stops import is_handoff_tool
from classifier.dialects.content.values import as_text, is_marker, label, read_value
from classifier.dialects.endings import End
from classifier.dialects.spans.activity import Activity, offered_tools
from classifier.dialects.spans.agents import AgentSpans
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.endings import own_answer, read_end
from classifier.dialects.spans.nodes import Node, raised, top_error
from classifier.dialects.spans.span_tree import names
from classifier.model.missing import (
    ATTRIBUTES_DROPPED,
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    CONTENT_TRUNCATED,
    ENDING_UNKNOWN,
    SPANS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.names import plain_span_name
from classifier.model.run import NO_AGENT, Outcome, SubAgent
from classifier.model.spans import Span

GIVERS_TRIED = 32
MAX_HOLDERS = 8


def form_teams(activities: list[Activity], role_key: str) -> list[Activity]:
    """Sets how each agent got control, and its part. Gives the members of the run's own team, in order."""
    of = {activity.agent: activity for activity in activities}
    teams: list[list[Activity]] = []
    placed: set[Activity] = set()
    for activity in activities:
        if not (activity in placed or activity.only_holds or activity.agent.number == NO_AGENT):
            teams.append(members := _line_up(activity, of, role_key))
            placed.update(members)
            _pass_control(members)
    members = teams[0]
    first, last = members[0], _last_of(members)
    by_handoff = any(member.via == "handoff" for member in members)
    in_a_row = all(member.giver for member in members[1:])
    has_a_lead = by_handoff or (first.name == last.name and len({member.name for member in members}) > 1)
    if last.giver and _closes_in_silence(last):
        members.remove(last)
        last.agent.number, last.giver.is_followed, last = NO_AGENT, False, last.giver
    for member in members:
        member.is_lead = member is activities[0] or (has_a_lead and member.name == first.name)
        if member.is_lead or member is last or by_handoff or (in_a_row and member.name == last.name):
            member.agent.number = 0
    top = activities[0]
    if not (top.agent.is_agent or top.calls) and len(inside := _inside(top, of, role_key)) == 1 and top.turns:
        inside[0].is_lead = True  # a workflow's only agent, beside a model call of the workflow's own
    return members


def _closes_in_silence(manager: Activity) -> bool:
    """Whether it only ruled that the work is over, which leaves the last speaker's words as the answer."""
    key = manager.agent.tops[-1].stack.traits.closing_key if manager.agent.tops else None
    ruling = read_value(manager.end.answer) if key and not manager.calls else None
    return type(ruling) is dict and key in ruling and not ruling[key]


def _line_up(top: Activity, of: dict[AgentSpans, Activity], role_key: str) -> list[Activity]:
    """The agents that held control in this one's place: those that it only holds, or itself and its successors."""
    members, pending = [], [top]
    for one in pending:
        inside = _inside(one, of, role_key)
        one.only_holds = bool(inside) and not one.turns and not _acts_unseen(one, inside, role_key)
        if one.only_holds:
            pending += inside
            continue
        members.append(one)
        if one.turns and (not one.agent.is_agent or one.end.ending == "handoff"):
            pending += [child for child in inside if child.agent.start_ns > one.turns[-1].start_ns]
    return sorted(members, key=lambda member: -1 if member is top else member.agent.start_ns)


def _inside(one: Activity, of: dict[AgentSpans, Activity], role_key: str) -> list[Activity]:
    """The agents that ran in this one with no call between. One with a role, such as a verifier, only reports."""
    return [of[child] for child in one.agent.children if child.tops and not (child.via or child.attribute(role_key))]


def _acts_unseen(holder: Activity, inside: list[Activity], role_key: str) -> bool:
    """Whether a span with no model calls is still an agent's: it has a role, tools or an answer of its own, or
    nothing in it shows a model call either."""
    agent = holder.agent
    if not agent.is_agent:
        return False
    if agent.tools or agent.attribute(role_key) or not any(one.turns or one.agent.children for one in inside):
        return True
    answer = own_answer(holder)
    return isinstance(answer, str) and answer not in ("", *(member.end.answer for member in inside))


def _holders(member: Activity, of: dict[AgentSpans, Activity]) -> list[Activity]:
    """Those that the member ran inside with no call between, outermost first."""
    holders: list[Activity] = []
    while member.agent.parent and not member.agent.via and len(holders) < MAX_HOLDERS:
        holders.insert(0, member := of[member.agent.parent])
    return holders


def _pass_control(members: list[Activity]) -> None:
    for index, taker in enumerate(members[1:], 1):
        before = members[max(index - GIVERS_TRIED, 0) : index]
        calls = [placed for placed in before[-1].calls if _hands_to(placed, taker)]
        if calls or before[-1].end.ending == "handoff":
            taker.via, taker.giver, before[-1].handoffs = "handoff", before[-1], calls
            for placed in calls:
                placed.call.outcome, placed.call.decided_by = "handoff", "ended_the_turn"
                placed.call.passes_control = True
        elif finished := [one for one in before if _last_reply_ns(one) <= taker.agent.start_ns]:
            taker.via, taker.giver = "edge", max(reversed(finished), key=_last_reply_ns)
        if taker.giver:
            taker.giver.is_followed = True


def _hands_to(placed: Call, taker: Activity) -> bool:
    """Whether the call passed control to the taker. If the agent went on, the call must name the taker."""
    call = placed.call
    if call.outcome in ("handoff", "failed") or not is_handoff_tool(call.name):
        return call.outcome == "handoff"
    return isinstance(call.arguments, Missing) or names(f"{call.name}{call.arguments}", str(taker.name))


def _last_of(members: list[Activity]) -> Activity:
    """The one that ended last or, of several that nobody followed, one that broke and so stopped the others."""
    open_ended = [member for member in reversed(members) if not member.is_followed and member.agent.tops]
    at_once = [member for member in open_ended if member.agent.spans[0].end_ns > members[-1].agent.start_ns]
    return max(at_once, key=lambda one: (one.end.error is not None, one.agent.spans[0].end_ns), default=members[-1])


def _last_reply_ns(member: Activity) -> int:
    return member.turns[-1].start_ns if member.turns else member.agent.start_ns


def end_of_team(members: list[Activity], activities: list[Activity]) -> End:
    """That of the member that ended last, with what the spans round it say."""
    last = _last_of(members)
    if last is activities[0] or not last.whole:
        return activities[0].end
    above = [top for one in _holders(last, {one.agent: one for one in activities}) for top in one.agent.tops]
    if last.via != "handoff" and top_error(last.agent.tops) and not top_error(above):
        # Whoever ran it may have dealt with its error.
        return End(ENDING_UNKNOWN, ENDING_UNKNOWN, decided_by=last.end.decided_by)
    return read_end(last, above)


def read_sub_agent(activity: Activity, role_key: str) -> SubAgent:
    agent, end = activity.agent, activity.end
    spans = [*agent.spans, *(agent.via.spans[:1] if agent.via else ())]
    worker = new_worker(agent.own_number, activity.name, _task(activity), end)
    _describe(worker, spans, end.error if worker.outcome == "failed" else None, role_key)
    worker.offered_tools = partial(offered_tools, [activity])
    last = activity.turns[-1].call if activity.turns else None
    if activity.handoffs or end.ending == "handoff":
        worker.outcome, worker.answer = "handoff", _parting_words(activity)
    elif end.stopped_on_tool or (end.ending is ENDING_UNKNOWN and last and last.requested_tools is True):
        worker.outcome, worker.answer = _outcome_at_a_tool(activity), None
    elif isinstance(end.ending, Missing) and not last:
        worker.outcome = "ok"
    elif end.answer == "null" and last and last.text == "":
        worker.answer = ""  # an optional result that was left out, as JSON
    worker.is_cut_off |= last is not None and last.finish_reason == "length"
    return worker


def _outcome_at_a_tool(activity: Activity) -> Maybe[Outcome]:
    """Of a worker whose last step is a tool call, which may be how it reports, routes or ends a loop."""
    calls = [placed.call for placed in activity.last_calls()]
    if activity.is_followed:
        return "handoff"
    if not activity.end.stopped_on_tool or any(isinstance(call.outcome, Missing) for call in calls):
        return ENDING_UNKNOWN
    says_its_limits = any(top.stack.traits.announces_budget for top in activity.agent.tops)
    return "ok" if says_its_limits and all(call.outcome != "not_run" for call in calls) else "failed"


def _parting_words(activity: Activity) -> Maybe[str | None]:
    """The report of a worker that handed off: its words beside the call and after it, and the call's own message."""
    since = activity.handoffs[0].turn if activity.handoffs else None
    turns = activity.turns[activity.turns.index(since) if since else -1 :]
    words = [turn.call.text for turn in turns] + [handoff_message(placed) for placed in activity.handoffs]
    hidden = [text for text in words if isinstance(text, Missing)]
    return hidden[0] if hidden else "\n".join(text for text in map(str, words) if text.strip()) or None


def handoff_message(placed: Call) -> Maybe[str]:
    """The sentences among a hand-off's arguments, which leaves out the taker's name."""
    arguments = placed.call.arguments
    if type(arguments) is not dict:
        return arguments if isinstance(arguments, Missing) else ""
    return "\n".join(value for value in arguments.values() if type(value) is str and " " in value)


def _describe(worker: SubAgent, spans: Sequence[Span], error: Error | None, role_key: str) -> None:
    """Gives the worker its span, its role and its error's message."""
    worker.span_id, worker.attributes = spans[0].span_id, spans[0].attributes
    if stated := next(filter(None, (label(span.attributes.get(role_key)) for span in spans)), None):
        worker.role = CONTENT_REDACTED if is_marker(stated) else stated
    elif any(span.dropped_attributes for span in spans):
        worker.role = ATTRIBUTES_DROPPED
    if error:
        is_shown = error.message and "redacted" not in error.message.lower()
        worker.error_message = error.message if is_shown else CONTENT_NOT_CAPTURED


def _task(activity: Activity) -> Maybe[str]:
    """What its first model call was sent, which is the fullest account, since context may be added to its input."""
    if not activity.whole:
        return SPANS_MISSING
    given = _text_of(activity.turns[0].history() if activity.turns else CONTENT_NOT_CAPTURED)
    if isinstance(given, Missing) or not given:
        own = _text_of(conventions.read_agent_input(activity.agent.spans))
        given = own if isinstance(given, Missing) or isinstance(own, str) else given
    if isinstance(given, str) and any(map(activity.truncation.is_cut, (given, given.rpartition("\n")[2]))):
        return CONTENT_TRUNCATED
    return given


def _text_of(messages: Maybe[list[Said]]) -> Maybe[str]:
    if isinstance(messages, Missing):
        return messages
    pieces = []
    for said in messages:
        for piece in () if said.role == "system" else (said.text, *(response.value for response in said.responses)):
            if isinstance(piece, Missing):
                return piece
            pieces.append(as_text(piece).strip())
    return "\n".join(filter(None, pieces))


def failed_creation(node: Node, number: int, role_key: str) -> SubAgent:
    span, error = node.span, raised(node.span)
    name = label(span.attributes.get("gen_ai.agent.name"))
    name = name or plain_span_name(span.name.removeprefix("create_agent").strip())
    worker = new_worker(number, name, CONTENT_NOT_CAPTURED, End("other_error", None, error=error))
    _describe(worker, [span], error, role_key)
    return worker
