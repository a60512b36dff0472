"""How replies and runs stop: the spellings of finish reasons and of stop reasons."""

import re
from typing import Any

from classifier.dialects.content.errors import is_budget_error
from classifier.dialects.content.values import read_value
from classifier.model.missing import ENDING_UNKNOWN, FINISH_REASON_MISSING, Maybe
from classifier.model.run import Ending, FinishReason, StopCause

_SPELLINGS: dict[FinishReason, str] = {
    "stop": "stop end_turn stop_sequence complete completed eos eos_token end finished done success",
    "length": "length max_tokens max_output_tokens max_completion_tokens model_length token_limit max_length "
    "length_limit model_context_window_exceeded",
    "tool_calls": "tool_calls tool_call tool_use function_call function_calls",
    "content_filter": "content_filter content_filtered safety recitation refusal guardrail_intervened blocklist "
    "prohibited_content spii image_safety blocked error_toxic sensitive",
    "error": "error failed malformed_function_call insufficient_system_resource network_error server_error",
}
_FINISH_REASONS = {word: reason for reason, words in _SPELLINGS.items() for word in words.split()}
_PAUSES = frozenset(
    {"pause_turn", "approval_required", "compaction", "queued", "in_progress", "requires_action"}
    | {"cancelled", "canceled", "aborted", "interrupted", "barge_in", "client_cancelled", "turn_detected"}
)
"""The reply is not over, or someone stopped it. Either way it is no fault of the model's."""

_RUN_STOPS: dict[Ending, str] = {
    "answered": "end_turn stop stop_sequence user_stop agent_stop complete completed done end ended finish finished "
    "success succeeded final_answer final_output answered submitted task_complete task_completed normal ok refusal "
    "agent_hangup assistant_ended_call call_ended",
    "budget": "max_steps max_turns max_tokens max_output_tokens max_iterations max_iter max_iters max_rounds "
    "max_messages max_tool_calls max_requests max_cost max_budget length budget step_budget token_budget step_limit "
    "turn_limit token_limit iteration_limit message_limit cost_limit usage_limit recursion_limit limits exit_cost "
    "too_many_steps too_many_turns out_of_steps out_of_budget context_window model_context_window limit_turns "
    "limit_tokens limit_output_tokens limit_total_tokens error_max_turns error_max_budget_usd forced_submit "
    "timeout timed_out time_limit time_budget max_time max_duration max_execution_time wall_clock wall_clock_limit "
    "deadline agent_timeout run_timeout task_timeout agent_timeout_error out_of_time context_length context_overflow",
    "provider_error": "provider_error api_error model_error llm_error rate_limit rate_limited rate_limit_error "
    "overloaded overloaded_error",
    "tool_error": "tool_error too_many_errors",
    "other_error": "error errored exception failed failure crash crashed agent_error user_error unexpected_error "
    "infrastructure_error error_during_execution content_filter guardrail_intervened blocked",
    "paused": "pause_turn approval_required awaiting_approval needs_approval interrupt interrupted pause paused "
    "suspended requires_action input_required auth_required queued in_progress deferred waiting awaiting_input",
    "handoff": "handoff handed_off transfer transferred transfer_to_human escalated",
    "cancelled": "cancel cancelled canceled aborted user_cancel user_cancelled user_canceled user_abort user_interrupt "
    "user_interrupted barge_in turn_detected client_cancelled hangup hung_up user_hangup caller_hangup "
    "customer_ended_call participant_disconnected user_disconnected client_disconnected",
}
_RUN_ENDINGS = {word.replace("_", ""): ending for ending, words in _RUN_STOPS.items() for word in words.split()}
_AT_A_TOOL = frozenset({"", "tooluse", "toolcall", "toolcalls", "functioncall"})
"""The last reply's own reason, which names no cause for the run's end."""
_HANDOFF_TOOL = re.compile(r"transfer_(?:back_)?to_|hand_?(?:off|over)(?:$|[_ ])|escalate_to_", re.IGNORECASE)


def _words(value: Any) -> list[str]:
    value = read_value(value)
    items = value if type(value) is list else [value]
    return [item.rpartition(".")[2].strip().lower().replace("-", "_") for item in items if type(item) is str]


def read_finish_reason(value: Any) -> Maybe[FinishReason]:
    """From a word, an array or a JSON array. Of several choices, a cut one wins. An unknown word may mean anything."""
    only = value[0] if type(value) is list and len(value) == 1 else value
    if type(only) is str and only in _FINISH_REASONS:
        return _FINISH_REASONS[only]
    words = [word for word in _words(value) if word]
    reasons = [_FINISH_REASONS.get(word) or ("other" if word in _PAUSES else None) for word in words]
    return "length" if "length" in reasons else reasons[0] if reasons and reasons[0] else FINISH_REASON_MISSING


def stop_word(reason: str) -> str:
    """A stop reason in lower case, without its enum's name or any separator."""
    return "".join(filter(str.isalnum, reason[:200].rpartition(".")[2].lower()))


def read_stop_reason(reason: Any) -> Maybe[Ending] | None:
    """The ending that a whole run's stop reason names; None when it names no cause."""
    if type(reason) is not str:
        return None if reason is None else ENDING_UNKNOWN
    word = stop_word(reason)
    if word in _AT_A_TOOL:
        return None
    for suffix in ("reached", "exceeded", "exhausted", "hit"):
        word = word.removesuffix(suffix)
    if word not in _RUN_ENDINGS and stated_cause(reason) == "content_blocked":
        return "other_error"
    return _RUN_ENDINGS.get(word) or ("budget" if is_budget_error(reason, "") else ENDING_UNKNOWN)


def read_agent_finish(value: Any) -> Ending | None:
    """The ending that an agent span's finish reasons name. Most only repeat the last reply's, and name none."""
    endings = (read_stop_reason(word) for word in _words(value) if word not in _FINISH_REASONS)
    return next((ending for ending in endings if isinstance(ending, str) and ending != "answered"), None)


def stated_cause(reason: Any) -> StopCause | None:
    """The cause that a finish reason or a stop reason names."""
    for word in _words(reason):
        if "context" in word:
            return "context_overflow"
        if _FINISH_REASONS.get(word) == "content_filter":
            return "content_blocked"
    return None


def is_handoff_tool(name: Maybe[str]) -> bool:
    """Calling it passes the conversation to another agent or to a person."""
    return isinstance(name, str) and _HANDOFF_TOOL.match(name) is not None
