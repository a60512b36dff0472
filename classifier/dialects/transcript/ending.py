"""How a transcript's run ended, from its `stop_reason` and its last steps."""

from typing import Any, Final

from classifier.dialects.content.answers import (
    End,
    answer_in,
    answered,
    gives_answer,
    is_output_tool,
    may_be_cut,
    may_be_output,
    or_empty,
)
from classifier.dialects.content.calls import mark_without_result
from classifier.dialects.content.errors import is_provider_busy, read_stop_cause
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.content.stops import read_agent_finish, read_stop_reason, stated_cause, stop_word
from classifier.model.missing import CONTENT_NOT_CAPTURED, ENDING_UNKNOWN, Maybe, Missing
from classifier.model.run import Ending, Outcome, StopCause, ToolCall

_TOKEN_LIMITS: Final = frozenset({"length", "maxtokens", "maxoutputtokens"})
_UNEXECUTED: Final[dict[Maybe[Ending], Outcome]] = {
    "budget": "not_run",
    "paused": "paused",
    "handoff": "handoff",
    "cancelled": "cancelled",
}


def read_end(steps: Exchange, stop_reason: Any) -> End:
    """Also settles the last reply's calls that the end left without a result."""
    stated = read_stop_reason(stop_reason)
    if stated is None and not steps.spoken_to:
        stated = read_agent_finish(steps.last_finish)
    if (
        stated == "budget"
        and type(stop_reason) is str
        and stop_word(stop_reason) in _TOKEN_LIMITS
        and steps.model_calls
    ):
        stated = _at_a_token_limit(steps, stop_word(stop_reason))
    end = _end(steps, steps.last_calls, stated)
    for call in steps.last_calls:
        outcome = "ok" if gives_answer(call) else _UNEXECUTED.get(end.ending)
        if outcome and call.position in steps.unanswered and not steps.spoken_to:
            mark_without_result(call, outcome)
        if gives_answer(call) and is_output_tool(call.name):
            steps.calls.remove(call)
    end = answered(end.answer) if end.ending == "answered" else end
    return end._replace(cause=_cause(steps, stop_reason if type(stop_reason) is str else "", end.ending))


def _cause(steps: Exchange, stop_reason: str, ending: Maybe[Ending]) -> Maybe[StopCause | None]:
    """Whether the context's size or a filter is what ended the run."""
    if ending in ("paused", "handoff", "cancelled"):
        return None
    if cause := stated_cause(stop_reason) or read_stop_cause(stop_reason):
        return cause
    if not steps.spoken_to and (cause := "content_blocked" if steps.last_refused else stated_cause(steps.last_finish)):
        return cause
    if ending == "provider_error" and not is_provider_busy(stop_reason):
        return CONTENT_NOT_CAPTURED
    last = steps.model_calls[-1] if ending == "answered" and steps.model_calls else None
    if last and last.requested_tools is False and isinstance(last.finish_reason, Missing) and may_be_cut(last.text):
        return last.finish_reason
    return ending if isinstance(ending, Missing) else None


def _at_a_token_limit(steps: Exchange, word: str) -> Maybe[Ending]:
    """Harnesses copy the last reply's finish reason here, and `max_tokens` also names a run's budget."""
    reply = steps.model_calls[-1]
    if reply.requested_tools is not False or steps.spoken_to:
        return "budget"
    if not isinstance(reply.finish_reason, Missing):
        return "answered" if reply.finish_reason == "length" else "budget"
    if word == "maxtokens":
        if isinstance(reply.text, Missing):
            return reply.text
        last = reply.text.rstrip()[-1:]
        if not (last.isalpha() or last == ","):  # only a reply that breaks off was surely cut
            return "budget"
    reply.finish_reason = "length"
    return "answered"


def _end(steps: Exchange, last_calls: list[ToolCall], stated: Maybe[Ending] | None) -> End:
    if not steps.model_calls:
        return End(ENDING_UNKNOWN if stated is None or stated == "answered" else stated, steps.hidden_calls)
    reply = steps.model_calls[-1]
    if reply.failed:
        return End("provider_error" if stated is None or stated == "other_error" else stated, None)
    if isinstance(reply.requested_tools, Missing):
        return End(reply.requested_tools if stated is None else stated, reply.requested_tools)
    last = next(filter(gives_answer, reversed(last_calls)), None)
    answer = answer_in(last, reply.text) if last else None if last_calls else reply.text
    answer = or_empty(answer) if isinstance(answer, str) else answer
    if stated is None:
        if last or not last_calls:
            return End("answered", answer)
        if steps.spoken_to:
            return End(ENDING_UNKNOWN, None)
        if may_be_output(last_calls, reply.text):
            return End(ENDING_UNKNOWN, ENDING_UNKNOWN)
        outcomes = [call.outcome for call in last_calls]
        for interruption in ("paused", "handoff", "cancelled"):
            if interruption in outcomes:
                return End(interruption, None)
        return End("budget", None, stopped_on_tool=True)
    if stated != "answered" and not isinstance(stated, Missing) and (steps.spoken_to or answer == ""):
        return End(stated, None)  # cut off while the user waited for a reply, so the text before was no final one
    return End(stated, answer)
