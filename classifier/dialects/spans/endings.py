"""How one agent's work ended, and with what answer."""

import re
from collections.abc import Sequence
from typing import Final

from classifier.dialects.content.answers import (
    End,
    answer_in,
    answered,
    gives_answer,
    may_be_cut,
    may_be_output,
    or_empty,
)
from classifier.dialects.content.errors import (
    Error,
    is_budget_error,
    is_provider_busy,
    is_time_limit,
    is_timeout,
    read_interruption,
    read_stop_cause,
)
from classifier.dialects.content.reasoning import without_reasoning
from classifier.dialects.content.stops import read_agent_finish, read_finish_reason, stated_cause
from classifier.dialects.content.written_calls import unexecuted_calls
from classifier.dialects.conventions.lookup import read, read_first
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.guardrails import has_blocked
from classifier.dialects.spans.nodes import Node, failed, raised
from classifier.dialects.spans.turns import Turn, stated_finish
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_TRUNCATED,
    CONTENT_UNREADABLE,
    ENDING_UNKNOWN,
    FINISH_REASON_MISSING,
    SPANS_MISSING,
    TOOL_DEFINITIONS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Ending, StopCause

_GENERIC_TYPES: Final = frozenset({None, "Error", "Exception", "RuntimeError", "ValueError", "_OTHER"})
_PROVIDER_LIKE: Final = re.compile(r"RateLimit|API\w*Error|Overloaded|Throttl|Model\w*Error|\b429\b|rate limit")
_STOPPED_EARLY: Final = re.compile(r"cancel|interrupt|abort|tripwire|suspend|paus", re.IGNORECASE)
_WITHHELD: Final = re.compile(r"redacted|^AI SDK operation failed", re.IGNORECASE)


def read_end(activity: Activity, above: Sequence[Node] = ()) -> End:
    """`above` are the spans of a workflow that ended with this agent."""
    tops = [*above, *activity.agent.tops]
    error = top_error(tops)
    ending = _by_stack(activity)
    stopped_on_tool = False
    if ending is None and error:
        ending = _by_error(activity, error)
    if ending is None:
        spans = [top.span for top in tops]
        ending = read_agent_finish(read_first(spans, "stop_reason")) or read_agent_finish(stated_finish(spans))
    if ending is None and activity.last_is_doubtful and not isinstance(_own_answer(activity), str):
        ending = ENDING_UNKNOWN
    if ending is None and not activity.whole:
        ending = SPANS_MISSING
    if ending is None:
        ending, error = _by_last_steps(activity)
    if ending is None and (error := next(filter(None, (raised(top.span) for top in tops)), None)):
        ending = _by_error(activity, error)  # something else set the span's status after the exception
    blocked = _is_blocked(activity)
    if ending is None and blocked is not False:
        ending = "other_error" if blocked else ENDING_UNKNOWN
    if ending is None:
        ending = _at_a_tool(activity)
        stopped_on_tool = ending == "budget"
    if error is None and ending == "provider_error" and activity.turns:
        error = activity.turns[-1].error
    answer = _answer(activity, ending)
    if ending == "answered" and (end := answered(answer)).ending != ending:
        return end
    if ending == "answered" and isinstance(answer, str) and answer and activity.turns:
        _credit_last_reply(activity, answer)
    if ending in ("paused", "handoff", "cancelled"):
        return End(ending, answer)
    cause = "content_blocked" if blocked else _cause(activity, ending, error)
    if cause is None and ending == "answered" and may_be_cut(answer) and not _has_finish_reason(activity):
        cause = FINISH_REASON_MISSING
    return End(ending, answer, stopped_on_tool, error, cause)


def _has_finish_reason(activity: Activity) -> bool:
    if not activity.turns:
        return bool(stated_finish(activity.agent.spans))
    last = activity.turns[-1].call
    return last.requested_tools is True or not isinstance(last.finish_reason, Missing)


def _is_blocked(activity: Activity) -> bool | None:
    """Whether a guardrail after the last model call stopped the run; None when one ran and does not say."""
    since = activity.turns[-1].start_ns if activity.turns else 0
    late = [has_blocked(node.span) for node in activity.agent.guardrails if node.span.end_ns >= since]
    return True if True in late else None if None in late else False


def _cause(activity: Activity, ending: Maybe[Ending], error: Error | None) -> Maybe[StopCause | None]:
    """Whether the context's size or a filter is what ended the run."""
    last = activity.turns[-1] if activity.turns else None
    if not activity.whole:
        return SPANS_MISSING
    errors = [one for one in (error, last.error if last else None) if one] if ending != "tool_error" else []
    causes = [read_stop_cause(f"{one.type} {one.message}") for one in errors]
    causes.append(stated_cause(read_first(activity.agent.spans, "stop_reason")))
    if last:
        reply = None if isinstance(last.reply, Missing) else last.reply
        causes.append(stated_cause(stated_finish(last.step.spans) or (reply and reply.finish)))
        causes.append("content_blocked" if reply and reply.refused else None)
    if cause := next(filter(None, causes), None):
        return cause
    if ending == "provider_error" and not any(_is_explained(one) for one in errors):
        return CONTENT_NOT_CAPTURED
    return ending if isinstance(ending, Missing) else None


def _is_explained(error: Error) -> bool:
    """Its type or its message says what went wrong. A bare "bad request" may be either cause."""
    has_words = bool(error.message) and not _WITHHELD.search(error.message) and error.message != error.type
    return has_words or is_provider_busy(error.type)


def _credit_last_reply(activity: Activity, answer: str) -> None:
    """An answer on the agent's span shows that the hidden reply before it was not empty, and what it wrote."""
    last = activity.turns[-1].call
    if last.has_text is not True and last.requested_tools is not True:
        last.has_text = True
        if isinstance(last.text, Missing):
            last.written_calls = unexecuted_calls(answer, TOOL_DEFINITIONS_MISSING, ())


def top_error(tops: Sequence[Node]) -> Error | None:
    """One error marks several nested spans, and not all of them name it."""
    errors = [error for top in tops if (error := raised(top.span)) and (failed(top.span) or read_interruption(*error))]
    return max(errors, key=lambda error: (error.type not in _GENERIC_TYPES, bool(error.message)), default=None)


def _by_stack(activity: Activity) -> Maybe[Ending] | None:
    if not activity.turns:
        return None
    last = activity.turns[-1].step.node
    top = activity.agent.tops[-1] if activity.agent.tops else last
    read = last.stack.ending or top.stack.ending
    return read(top, last) if read else None


def _by_error(activity: Activity, error: Error) -> Maybe[Ending]:
    if interruption := read_interruption(*error):
        return interruption
    last = activity.turns[-1] if activity.turns else None
    model_failed = last is not None and last.call.failed
    providers_own = model_failed and last and _is_same(error, last.error)
    if is_budget_error(error.type, "" if providers_own else f"{error.type} {error.message}"):
        return "budget"
    if model_failed and activity.last_is_doubtful and not providers_own:
        return ENDING_UNKNOWN
    if last and model_failed and (activity.whole or _is_same(error, last.error)):
        # A reply cut short can be raised as an error too, and only the message tells the two apart.
        return ENDING_UNKNOWN if isinstance(last.call.finish_reason, Missing) else "provider_error"
    if not activity.whole:
        return SPANS_MISSING
    if _follows_its_cause(activity, error):
        return ENDING_UNKNOWN  # what looked like a fallback may have been a side call
    if last is None and read_stop_cause(f"{error.type} {error.message}") == "context_overflow":
        return "provider_error"
    vague = error.type in _GENERIC_TYPES and (not error.message or _WITHHELD.search(error.message) is not None)
    if not vague and any(_caused(error, placed) for placed in activity.last_calls()):
        return "tool_error"
    if is_time_limit(error):
        return "budget"
    if is_timeout(error) and (error.message in ("", error.type) or error.type in _GENERIC_TYPES):
        return ENDING_UNKNOWN  # it does not say whose time ran out
    if vague and (error.message or _hides_something(activity)):
        return ENDING_UNKNOWN
    if vague and any(placed.call.outcome == "failed" for placed in activity.last_calls()):
        return "tool_error"
    if last is None and _PROVIDER_LIKE.search(f"{error.type} {error.message[:200]}"):
        return ENDING_UNKNOWN
    if last and activity.hidden_calls is not None and last.call.requested_tools is not False and not last.executions:
        return ENDING_UNKNOWN
    if any(placed.step is None and isinstance(placed.call.outcome, Missing) for placed in activity.last_calls()):
        return ENDING_UNKNOWN  # the error may be that of a tool, where tools leave no span
    return "other_error"


def _follows_its_cause(activity: Activity, error: Error) -> bool:
    """One more model call came after a failed one, and the run then ended on what may be that failure."""
    if len(activity.turns) < 2 or activity.turns[-1].executions or not activity.turns[-2].call.failed:
        return False
    return not any(error) or is_provider_busy(error.type) or _is_same(error, activity.turns[-2].error)


def _is_same(ours: Error, theirs: Error | None) -> bool:
    if theirs is None:
        return False
    if ours.message and theirs.message and (theirs.message[:200] in ours.message or ours.message in theirs.message):
        return True
    return ours.type is not None and ours.type == theirs.type


def _caused(error: Error, placed: Call) -> bool:
    """A failed call ended the run, unless the run's error is plainly another."""
    call = placed.call
    if call.outcome != "failed":
        return False
    own = raised(placed.step.spans[-1]) if placed.step else None
    if own is None:
        own = Error(call.error_type, call.error_message if isinstance(call.error_message, str) else "")
    if _is_same(error, own) or "tool" in f"{error.type} {error.message[:200]}".lower():
        return True
    return own.type is None or error.type is None or (isinstance(call.name, str) and call.name in error.message)


def _hides_something(activity: Activity) -> bool:
    if any(span.dropped_attributes or span.dropped_events for span in activity.agent.spans):
        return True
    if activity.turns and isinstance(activity.turns[-1].call.text, Missing):
        return True
    return any(isinstance(placed.call.arguments, Missing) for placed in activity.last_calls())


def _by_last_steps(activity: Activity) -> tuple[Maybe[Ending] | None, Error | None]:
    """For a whole run whose top span reports nothing. No ending means that it stopped at a tool call."""
    last = activity.turns[-1] if activity.turns else None
    calls = activity.last_calls()
    late = [node for node in activity.agent.eventful_steps if last is None or _outlasts(node, last)]
    errors = [(node, error) for node in late if (error := raised(node.span))]
    if last and last.call.failed:
        return _by_error(activity, last.error or Error(None, "")), last.error
    replied = last is not None and last.call.requested_tools is False and not _acts_through_text(activity)
    stops: list[object] = [read_interruption(*error) for _, error in errors]
    stops += [placed.call.outcome for placed in calls]
    stops += [read_interruption(*last.error)] if last and last.error else []
    if last and last.call.finish_reason == "other" and not isinstance(last.reply, Missing):
        stops.append(read_agent_finish(stated_finish(last.step.spans) or last.reply.finish))
    for interruption in ("paused", "cancelled") if replied else ("paused", "cancelled", "handoff"):
        if interruption in stops:
            return interruption, None
    if last and last.error and last.call.finish_reason == "length" and not isinstance(_own_answer(activity), str):
        return "other_error", last.error  # the cut reply was raised, and nothing took it as the answer
    if replied or answer_call(activity):
        return "answered", None
    own = _own_answer(activity)
    at_a_tool = read_finish_reason(stated_finish(activity.agent.spans)) == "tool_calls"
    if isinstance(own, str) and not at_a_tool and (last is None or _is_an_answer(own, last)):
        return "answered", None
    if error := next((error for node, error in errors if failed(node.span) and last), None):
        return _by_error(activity, error), error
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
    if activity.turns and any(
        _outlasts(node, activity.turns[-1]) and raised(node.span) for node in activity.agent.unknown
    ):
        return ENDING_UNKNOWN
    if any(
        placed.step and placed.step.spans[0].dropped_attributes + placed.step.spans[0].dropped_events
        for placed in calls
    ):
        return ENDING_UNKNOWN
    own = _own_answer(activity)
    if isinstance(own, Missing) and own not in (CONTENT_NOT_CAPTURED, CONTENT_UNREADABLE):
        return ENDING_UNKNOWN
    announces = any(turn.step.node.stack.announces_budget for turn in activity.turns[-1:])
    hidden = _hides_something(activity) or any(isinstance(placed.call.outcome, Missing) for placed in calls)
    return ENDING_UNKNOWN if announces and hidden else "budget"


def answer_call(activity: Activity) -> Call | None:
    """The call by which the agent ended its work with an answer, if it did so."""
    return next((placed for placed in reversed(activity.last_calls()) if gives_answer(placed.call)), None)


def _own_answer(activity: Activity) -> Maybe[str | None]:
    """The answer on the agent's own span; None when its output ends on a tool request or result."""
    output = activity.output()
    if isinstance(output, Missing):
        return output
    said = output[-1]
    if said.role != "assistant" or len(said.requests) > len(said.responses):
        return None
    if isinstance(said.text, Missing):
        return said.text
    if said.text and activity.turns and _is_an_echo(said.text, activity.turns[-1]):
        return CONTENT_NOT_CAPTURED
    return CONTENT_TRUNCATED if activity.truncation.is_cut(said.text) else without_reasoning(said.text)


def _is_an_echo(output: str, last: Turn) -> bool:
    """An agent's output may be the last message that has any words, which after an empty reply is the user's."""
    if last.call.has_text is True or isinstance(history := last.history(), Missing):
        return False
    return any(said.is_user_speaking and said.text == output for said in history[-1:])


def _answer(activity: Activity, ending: Maybe[Ending]) -> Maybe[str | None]:
    if not activity.whole:
        return SPANS_MISSING
    last = activity.turns[-1].call if activity.turns else None
    if ending in ("provider_error", "tool_error"):
        return None
    if isinstance(ending, Missing) and activity.last_is_doubtful:
        return ending
    if placed := answer_call(activity):
        return _given_answer(activity, placed)
    if last is None:
        own = _own_answer(activity)
        return None if ending not in ("answered", "budget") and not isinstance(ending, Missing) else own
    if last.requested_tools is False and not isinstance(last.text, Missing):
        # A streamed reply may be recorded as empty.
        if ending == "answered" and (last.text == "" or activity.agent.attribute("gen_ai.output.messages") is not None):
            own = _own_answer(activity)
            return own if isinstance(own, str) and own.strip() else or_empty(last.text)
        return or_empty(last.text) if last.has_text is True or ending in ("answered", "other_error") else None
    if ending == "answered":
        own = _own_answer(activity)
        return (
            or_empty(own) if isinstance(own, str) else last.text if isinstance(last.text, Missing) else ENDING_UNKNOWN
        )
    if isinstance(ending, Missing):
        return ending
    if ending == "budget" or last.requested_tools is not True:
        # What it printed with its last request is all that the user was told.
        return last.text if isinstance(last.text, Missing) or last.has_text is True else None
    return None


def _given_answer(activity: Activity, placed: Call) -> Maybe[str | None]:
    answer = answer_in(placed.call, placed.turn.call.text if placed.turn else "")
    if not isinstance(answer, Missing):
        return answer
    own = _own_answer(activity)
    return or_empty(own) if isinstance(own, str) else CONTENT_NOT_CAPTURED if own is None else own
