"""How a transcript's run ended, from its `stop_reason` and its last steps."""

from typing import Any, Final, NamedTuple

from classifier.dialects.content.stops import read_stop_reason
from classifier.dialects.content.values import as_text
from classifier.dialects.spans.outcomes import set_untroubled
from classifier.dialects.transcript.steps import Steps
from classifier.model.missing import ENDING_UNKNOWN, Maybe, Missing
from classifier.model.run import Ending, Outcome, ToolCall

_SPELLINGS: Final[dict[Ending, str]] = {
    "answered": "end_turn stop stop_sequence user_stop agent_stop complete completed done end ended finish finished "
    "success succeeded final_answer final_output answered submitted task_complete task_completed normal ok refusal",
    "budget": "max_steps max_turns max_tokens max_output_tokens max_iterations max_iter max_iters max_rounds "
    "max_messages max_tool_calls max_requests max_cost max_budget length budget step_budget token_budget step_limit "
    "turn_limit token_limit iteration_limit message_limit cost_limit usage_limit recursion_limit limits exit_cost "
    "too_many_steps too_many_turns out_of_steps out_of_budget context_window model_context_window",
    "provider_error": "provider_error api_error model_error llm_error rate_limit rate_limited rate_limit_error "
    "overloaded overloaded_error",
    "tool_error": "tool_error too_many_errors",
    "other_error": "error errored exception failed failure crash crashed agent_error user_error unexpected_error "
    "infrastructure_error error_during_execution timeout timed_out",
    "paused": "pause_turn approval_required awaiting_approval needs_approval",
    "handoff": "handed_off transfer transferred transfer_to_human escalated",
    "cancelled": "cancel user_cancel user_cancelled user_canceled user_abort user_interrupt",
}
_ENDINGS: Final = {word.replace("_", ""): ending for ending, words in _SPELLINGS.items() for word in words.split()}
_AT_A_TOOL: Final = frozenset({"tooluse", "toolcall", "toolcalls", "functioncall"})
"""The last reply's own reason, which names no cause for the run's end."""

_TOKEN_LIMITS: Final = frozenset({"length", "maxtokens", "maxoutputtokens"})
_ANSWER_TOOLS: Final = frozenset({"final_answer", "final_result", "finish", "attempt_completion"})
_ANSWER_KEYS: Final = ("answer", "message", "result")
_UNEXECUTED: Final[dict[Maybe[Ending], Outcome]] = {
    "budget": "not_run",
    "paused": "paused",
    "handoff": "handoff",
    "cancelled": "cancelled",
}


class End(NamedTuple):
    ending: Maybe[Ending]
    answer: Maybe[str | None]
    stopped_on_tool: bool = False


def read_end(steps: Steps, stop_reason: Any) -> End:
    """Also settles the last reply's calls that the end left without a result."""
    last_calls = [call for call in steps.calls if call.turn == len(steps.model_calls)]
    stated = _stated_ending(stop_reason)
    if stated == "budget" and _word(stop_reason) in _TOKEN_LIMITS and steps.model_calls:
        stated = _at_a_token_limit(steps, _word(stop_reason))
    end = _end(steps, last_calls, stated)
    for call in last_calls:
        outcome = "ok" if _gives_answer(call) else _UNEXECUTED.get(end.ending)
        if outcome and call.position in steps.unanswered and not steps.spoken_to:
            set_untroubled(call, outcome)
    return end


def _word(stop_reason: str) -> str:
    return "".join(filter(str.isalnum, stop_reason[:200].rpartition(".")[2].lower()))


def _at_a_token_limit(steps: Steps, word: str) -> Maybe[Ending]:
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


def _stated_ending(stop_reason: Any) -> Maybe[Ending] | None:
    if stop_reason is None or stop_reason == "":
        return None
    if type(stop_reason) is not str:
        return ENDING_UNKNOWN
    word = _word(stop_reason)
    if word in _AT_A_TOOL:
        return None
    for suffix in ("reached", "exceeded", "exhausted", "hit"):
        word = word.removesuffix(suffix)
    return _ENDINGS.get(word) or read_stop_reason(stop_reason) or ENDING_UNKNOWN


def _end(steps: Steps, last_calls: list[ToolCall], stated: Maybe[Ending] | None) -> End:
    if not steps.model_calls:
        return End(ENDING_UNKNOWN if stated is None or stated == "answered" else stated, steps.hidden_calls)
    reply = steps.model_calls[-1]
    if reply.failed:
        return End("provider_error" if stated is None or stated == "other_error" else stated, None)
    if isinstance(reply.requested_tools, Missing):
        return End(reply.requested_tools if stated is None else stated, reply.requested_tools)
    answer = _answer(reply.text, last_calls)
    if stated is None:
        if answer is not None:
            return End("answered", answer)
        if any(_gives_answer(call) for call in last_calls):
            return End("answered", None)
        if steps.spoken_to:
            return End(ENDING_UNKNOWN, None)
        outcomes = [call.outcome for call in last_calls]
        for interruption in ("paused", "handoff", "cancelled"):
            if interruption in outcomes:
                return End(interruption, None)
        return End("budget", None, stopped_on_tool=True)
    if stated != "answered" and not isinstance(stated, Missing) and (steps.spoken_to or answer == ""):
        return End(stated, None)  # cut off while the user waited for a reply, so the text before was no final one
    return End(stated, answer)


def _answer(text: Maybe[str], last_calls: list[ToolCall]) -> Maybe[str | None]:
    if not last_calls:
        return text if isinstance(text, Missing) or text.strip() else ""
    call = last_calls[-1]
    if not _gives_answer(call):
        return None
    if type(call.arguments) is not dict:
        return call.arguments if isinstance(call.arguments, Missing) else as_text(call.arguments)
    if not call.arguments:
        return None if text == "" else text
    value = next((call.arguments[key] for key in _ANSWER_KEYS if key in call.arguments), call.arguments)
    if call.partly_hidden is not None:
        return call.partly_hidden
    return as_text(value)


def _gives_answer(call: ToolCall) -> bool:
    return call.name in _ANSWER_TOOLS and call.outcome != "failed"
