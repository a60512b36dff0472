"""What an agent's error, or a block, says of how its work ended."""

import re
from typing import Final

from classifier.dialects.content.errors import Error, is_budget_error, is_withheld, read_interruption, read_stop_cause
from classifier.dialects.content.stops import stated_cause
from classifier.dialects.content.values import read_value
from classifier.dialects.content.words import english, says
from classifier.dialects.conventions.lookup import read, read_first
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.nodes import GENERIC_TYPES, raised
from classifier.dialects.spans.turns import stated_finish
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_UNREADABLE,
    ENDING_UNKNOWN,
    SPANS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Ending, StopCause
from classifier.model.spans import Span

_PROVIDER_LIKE: Final = re.compile(r"RateLimit|API\w*Error|Overloaded|Throttl|Model\w*Error|\b429\b|rate limit")

_DECISION: Final = re.compile(r"(?:action|decision|verdict|outcome|result|status)(?:\.type)?$")
_ALARM: Final = re.compile(r"(?:trigger|trip|block|flag)p?g?ed$")


def ending_by_error(activity: Activity, error: Error) -> Maybe[Ending]:
    if interruption := read_interruption(*error):
        return interruption
    last = activity.turns[-1] if activity.turns else None
    model_failed = last is not None and last.call.failed
    providers_own = model_failed and last and _is_same(error, last.error)
    if is_budget_error(error.type, "" if providers_own else f"{error.type} {error.message}"):
        return "budget"
    if model_failed and (error.is_program_fault() or (activity.last_is_doubtful and not providers_own)):
        return ENDING_UNKNOWN
    if last and model_failed and (activity.whole or _is_same(error, last.error)):
        # A reply cut short can be raised as an error too, and only the message tells the two apart.
        return ENDING_UNKNOWN if isinstance(last.call.finish_reason, Missing) else "provider_error"
    if not activity.whole:
        return SPANS_MISSING
    if _follows_its_cause(activity, error):
        return ENDING_UNKNOWN  # what looked like a fallback may have been a side call
    if last is None and read_stop_cause(error.message, error.type) == "context_overflow":
        return "provider_error"
    vague = error.type in GENERIC_TYPES and (not error.message or is_withheld(error.message))
    if not vague and any(_caused(error, placed) for placed in activity.last_calls()):
        return "tool_error"
    if error.says("time_limit"):
        return "budget"
    if error.says("timeout") and (error.message in ("", error.type) or error.type in GENERIC_TYPES):
        return ENDING_UNKNOWN  # it does not say whose time ran out
    if vague and (error.message or hides_something(activity)):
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
    return not any(error) or error.names_another_cause() or _is_same(error, activity.turns[-2].error)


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


def hides_something(activity: Activity) -> bool:
    if any(span.dropped_attributes or span.dropped_events for span in activity.agent.spans):
        return True
    if activity.turns and isinstance(activity.turns[-1].call.text, Missing):
        return True
    return any(isinstance(placed.call.arguments, Missing) for placed in activity.last_calls())


def is_blocked(activity: Activity) -> bool | None:
    """Whether a guardrail after the last model call stopped the run; None when one ran and does not say."""
    since = activity.turns[-1].start_ns if activity.turns else 0
    late = [_has_blocked(node.span) for node in activity.agent.guardrails if node.span.end_ns >= since]
    return True if True in late else None if None in late else False


def stop_cause(activity: Activity, ending: Maybe[Ending], error: Error | None) -> Maybe[StopCause | None]:
    """Whether the context's size or a filter is what ended the run."""
    last = activity.turns[-1] if activity.turns else None
    if not activity.whole:
        return SPANS_MISSING
    errors = [one for one in (error, last.error if last else None) if one] if ending != "tool_error" else []
    causes = [read_stop_cause(one.message, one.type) for one in errors]
    causes.append(stated_cause(read_first(activity.agent.spans, "stop_reason")))
    if last:
        reply = None if isinstance(last.reply, Missing) else last.reply
        causes.append(stated_cause(stated_finish(last.step.spans) or (reply and reply.finish)))
        causes.append("content_blocked" if reply and reply.refused else None)
    if cause := next(filter(None, causes), None):
        return cause
    is_explained = any(one.names_another_cause() or says("provider_busy_type", one.type or "") for one in errors)
    if ending == "provider_error" and not is_explained:  # a "bad request" in unknown words may be either cause
        has_words = any(one.message and not is_withheld(one.message) for one in errors)
        return CONTENT_UNREADABLE if has_words else CONTENT_NOT_CAPTURED
    return ending if isinstance(ending, Missing) else None


def _has_blocked(span: Span) -> bool | None:
    """None when the span does not say. No convention covers guardrails, so their attributes are read by their words."""
    output = read_value(read(span, "output"))
    found = None
    for key, value in (*span.attributes.items(), *(output.items() if type(output) is dict else [("result", output)])):
        if type(value) is bool and _ALARM.search(str(key)):
            found = found or value
        elif type(value) is str and _DECISION.search(str(key)):
            blocks, passes = (english(name).match(value.lower()) for name in ("guardrail_blocks", "guardrail_passes"))
            found = found or (True if blocks else False if passes else found)
    error = raised(span)
    return True if error and read_stop_cause(f"{error.type} {error.message}") == "content_blocked" else found
