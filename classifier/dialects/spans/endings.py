"""How one agent's work ended: by what its stack or its span says, and failing that by its last steps."""

import re
from collections.abc import Sequence
from typing import Final

from classifier.dialects.content.answers import (
    End,
    answered,
    may_be_cut,
    may_be_output,
)
from classifier.dialects.content.errors import (
    Error,
    read_interruption,
)
from classifier.dialects.content.stops import read_agent_finish, read_finish_reason
from classifier.dialects.conventions.lookup import read, read_first
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.final_answer import answer_call, credit_last_reply, own_answer, read_answer
from classifier.dialects.spans.nodes import Node, failed, raised
from classifier.dialects.spans.run_errors import ending_by_error, hides_something, is_blocked, stop_cause, top_error
from classifier.dialects.spans.turns import Turn, stated_finish
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_UNREADABLE,
    ENDING_UNKNOWN,
    FINISH_REASON_MISSING,
    SPANS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Ending

_STOPPED_EARLY: Final = re.compile(r"cancel|interrupt|abort|tripwire|suspend|paus", re.IGNORECASE)


def read_end(activity: Activity, above: Sequence[Node] = ()) -> End:
    """`above` are the spans of a workflow that ended with this agent."""
    tops = [*above, *activity.agent.tops]
    error = top_error(tops)
    ending = _by_stack(activity)
    stopped_on_tool = False
    if ending is None and error:
        ending = ending_by_error(activity, error)
    if ending is None:
        spans = [top.span for top in tops]
        ending = read_agent_finish(read_first(spans, "stop_reason")) or read_agent_finish(stated_finish(spans))
    if ending is None and activity.last_is_doubtful and not isinstance(own_answer(activity), str):
        ending = ENDING_UNKNOWN
    if ending is None and not activity.whole:
        ending = SPANS_MISSING
    if ending is None:
        ending, error = _by_last_steps(activity)
    if ending is None and (error := next(filter(None, (raised(top.span) for top in tops)), None)):
        ending = ending_by_error(activity, error)  # something else set the span's status after the exception
    blocked = is_blocked(activity)
    if ending is None and blocked is not False:
        ending = "other_error" if blocked else ENDING_UNKNOWN
    if ending is None:
        ending = _at_a_tool(activity)
        stopped_on_tool = ending == "budget"
    if error is None and ending == "provider_error" and activity.turns:
        error = activity.turns[-1].error
    answer = read_answer(activity, ending)
    if ending == "answered" and (end := answered(answer)).ending != ending:
        return end
    if ending == "answered" and isinstance(answer, str) and answer and activity.turns:
        credit_last_reply(activity, answer)
    if ending in ("paused", "handoff", "cancelled"):
        return End(ending, answer)
    cause = "content_blocked" if blocked else stop_cause(activity, ending, error)
    if cause is None and ending == "answered" and may_be_cut(answer) and not _has_finish_reason(activity):
        cause = FINISH_REASON_MISSING
    return End(ending, answer, stopped_on_tool, error, cause)


def _has_finish_reason(activity: Activity) -> bool:
    if not activity.turns:
        return bool(stated_finish(activity.agent.spans))
    last = activity.turns[-1].call
    return last.requested_tools is True or not isinstance(last.finish_reason, Missing)


def _by_stack(activity: Activity) -> Maybe[Ending] | None:
    if not (activity.turns or activity.agent.tops):
        return None
    last = activity.turns[-1].step.node if activity.turns else activity.agent.tops[-1]
    top = activity.agent.tops[-1] if activity.agent.tops else last
    read = last.stack.ending or top.stack.ending
    return read(top, last) if read else None


def _by_last_steps(activity: Activity) -> tuple[Maybe[Ending] | None, Error | None]:
    """For a whole run whose top span reports nothing. No ending means that it stopped at a tool call."""
    last = activity.turns[-1] if activity.turns else None
    calls = activity.last_calls()
    late = [node for node in activity.agent.eventful_steps if last is None or _outlasts(node, last)]
    errors = [(node, error) for node in late if (error := raised(node.span))]
    if last and last.call.failed:
        return ending_by_error(activity, last.error or Error(None, "")), last.error
    replied = last is not None and last.call.requested_tools is False and not _acts_through_text(activity)
    stops: list[object] = [read_interruption(*error) for _, error in errors]
    stops += [placed.call.outcome for placed in calls]
    stops += [read_interruption(*last.error)] if last and last.error else []
    if last and last.call.finish_reason == "other" and not isinstance(last.reply, Missing):
        stops.append(read_agent_finish(stated_finish(last.step.spans) or last.reply.finish))
    for interruption in ("paused", "cancelled") if replied else ("paused", "cancelled", "handoff"):
        if interruption in stops:
            return interruption, None
    if last and last.error and last.call.finish_reason == "length" and not isinstance(own_answer(activity), str):
        return "other_error", last.error  # the cut reply was raised, and nothing took it as the answer
    if replied or answer_call(activity):
        return "answered", None
    own = own_answer(activity)
    at_a_tool = read_finish_reason(stated_finish(activity.agent.spans)) == "tool_calls"
    if isinstance(own, str) and not at_a_tool and (last is None or _is_an_answer(own, last)):
        return "answered", None
    if error := next((error for node, error in errors if failed(node.span) and last), None):
        return ending_by_error(activity, error), error
    if last is None:
        return _without_model_calls(activity, at_a_tool or own is None), None
    if last.call.requested_tools is not True or any(node.span.dropped_events for node in late):
        return ENDING_UNKNOWN, None
    return None, None


def _outlasts(node: Node, turn: Turn) -> bool:
    """A span's end may be wrong, but not its being the turn's parent."""
    return node is turn.step.node.parent or max(node.span.start_ns, node.span.end_ns) >= turn.start_ns


def _is_an_answer(output: str, last: Turn) -> bool:
    """An agent that is stopped at a tool request may give that request's words, or none, as its output."""
    if output.strip():
        return not (last.call.requested_tools is True and output == last.call.text)
    return last.call.requested_tools is not True and not last.executions and read(last.step.spans[0], "output") == ""


def _without_model_calls(activity: Activity, at_a_tool: bool) -> Maybe[Ending] | None:
    if at_a_tool and activity.calls:
        return None
    finish = read_finish_reason(stated_finish(activity.agent.spans))
    return "answered" if finish in ("stop", "length") else ENDING_UNKNOWN


def _acts_through_text(activity: Activity) -> bool:
    """Some agents write their calls as code or prose, so a reply without a request need not be an answer."""
    acting = [turn for turn in activity.turns if turn.executions and turn.call.requested_tools is False]
    return len(acting) > 1 and acting[-1] is activity.turns[-1]


def _at_a_tool(activity: Activity) -> Maybe[Ending]:
    """It is a spent budget, unless something out of sight could have been another cause."""
    calls = activity.last_calls()
    if not calls or any(isinstance(placed.call.name, Missing) for placed in calls):
        return ENDING_UNKNOWN
    if any(
        _STOPPED_EARLY.search(key) and span.attributes[key] for span in activity.agent.spans for key in span.attributes
    ):
        return ENDING_UNKNOWN
    if (
        activity.turns
        and not calls[0].step
        and may_be_output([placed.call for placed in calls], activity.turns[-1].call.text)
    ):
        return ENDING_UNKNOWN
    if read_finish_reason(stated_finish(activity.agent.spans)) == "tool_calls":
        return "budget"
    if any(placed.turn and placed.step and placed.turn.holds_a_loop(placed.step) for placed in calls):
        return ENDING_UNKNOWN
    if activity.turns and any(
        _outlasts(node, activity.turns[-1]) and raised(node.span) for node in activity.agent.unknown
    ):
        return ENDING_UNKNOWN
    if any(
        placed.step and placed.step.spans[0].dropped_attributes + placed.step.spans[0].dropped_events
        for placed in calls
    ):
        return ENDING_UNKNOWN
    own = own_answer(activity)
    if isinstance(own, Missing) and own not in (CONTENT_NOT_CAPTURED, CONTENT_UNREADABLE):
        return ENDING_UNKNOWN
    announces = any(turn.step.node.stack.announces_budget for turn in activity.turns[-1:])
    hidden = hides_something(activity) or any(isinstance(placed.call.outcome, Missing) for placed in calls)
    return ENDING_UNKNOWN if announces and hidden else "budget"
