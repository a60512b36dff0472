"""An agent's final answer: from its last reply, from a tool that takes it, or from the agent's own span."""

from classifier.dialects.content.answers import (
    answer_in,
    gives_answer,
    or_empty,
)
from classifier.dialects.content.said import without_reasoning
from classifier.dialects.content.written_calls import unexecuted_calls
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_TRUNCATED,
    ENDING_UNKNOWN,
    SPANS_MISSING,
    TOOL_DEFINITIONS_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Ending


def read_answer(activity: Activity, ending: Maybe[Ending]) -> Maybe[str | None]:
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
        own = own_answer(activity)
        return None if ending not in ("answered", "budget") and not isinstance(ending, Missing) else own
    if last.requested_tools is False and not isinstance(last.text, Missing):
        # A streamed reply may be recorded as empty.
        if ending == "answered" and (last.text == "" or activity.agent.attribute("gen_ai.output.messages") is not None):
            own = own_answer(activity)
            return own if isinstance(own, str) and own.strip() else or_empty(last.text)
        return or_empty(last.text) if last.has_text is True or ending in ("answered", "other_error") else None
    if ending == "answered":
        own = own_answer(activity)
        return (
            or_empty(own) if isinstance(own, str) else last.text if isinstance(last.text, Missing) else ENDING_UNKNOWN
        )
    if isinstance(ending, Missing):
        return ending
    if ending == "budget" or last.requested_tools is not True:
        # What it printed with its last request is all that the user was told.
        return last.text if isinstance(last.text, Missing) or last.has_text is True else None
    return None


def own_answer(activity: Activity) -> Maybe[str | None]:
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


def answer_call(activity: Activity) -> Call | None:
    """The call by which the agent ended its work with an answer, if it did so."""
    return next((placed for placed in reversed(activity.last_calls()) if gives_answer(placed.call)), None)


def credit_last_reply(activity: Activity, answer: str) -> None:
    """An answer on the agent's span shows that the hidden reply before it was not empty, and what it wrote."""
    last = activity.turns[-1].call
    if last.has_text is not True and last.requested_tools is not True:
        last.has_text = True
        if isinstance(last.text, Missing):
            last.written_calls = unexecuted_calls(answer, TOOL_DEFINITIONS_MISSING, ())


def _is_an_echo(output: str, last: Turn) -> bool:
    """An agent's output may be the last message that has any words, which after an empty reply is the user's."""
    if last.call.has_text is True or isinstance(history := last.history(), Missing):
        return False
    return any(said.is_user_speaking and said.text == output for said in history[-1:])


def _given_answer(activity: Activity, placed: Call) -> Maybe[str | None]:
    answer = answer_in(placed.call, placed.turn.call.text if placed.turn else "")
    if not isinstance(answer, Missing):
        return answer
    own = own_answer(activity)
    return or_empty(own) if isinstance(own, str) else CONTENT_NOT_CAPTURED if own is None else own
