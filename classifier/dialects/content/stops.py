"""How replies and runs stop: the spellings of finish reasons, and exceptions that are no error."""

import re
from typing import Any, Literal

from classifier.dialects.content.values import read_value
from classifier.model.missing import FINISH_REASON_MISSING, Maybe
from classifier.model.run import Ending, FinishReason

Interruption = Literal["paused", "handoff", "cancelled"]

_SPELLINGS: dict[FinishReason, str] = {
    "stop": "stop end_turn stop_sequence complete completed eos eos_token end finished done success",
    "length": "length max_tokens max_output_tokens max_completion_tokens model_length token_limit max_length "
    "length_limit model_context_window_exceeded",
    "tool_calls": "tool_calls tool_call tool_use function_call function_calls",
    "content_filter": "content_filter content_filtered safety recitation refusal guardrail_intervened blocklist "
    "prohibited_content spii",
    "error": "error failed malformed_function_call",
}
_FINISH_REASONS = {word: reason for reason, words in _SPELLINGS.items() for word in words.split()}
_SAYS_NOTHING = frozenset({"", "unknown", "none", "null", "unspecified", "finish_reason_unspecified", "incomplete"})

_RUN_STOPS: dict[Ending, str] = {
    "budget": "limit_turns limit_tokens limit_output_tokens limit_total_tokens max_turns max_steps max_iterations "
    "error_max_turns error_max_budget_usd step_limit turn_limit budget_exceeded",
    "paused": "interrupt interrupted pause paused suspended requires_action input_required",
    "cancelled": "cancelled canceled aborted",
    "handoff": "handoff",
}
_RUN_ENDINGS = {word: ending for ending, words in _RUN_STOPS.items() for word in words.split()}

_INTERRUPTIONS: dict[str, Interruption] = {
    "GraphInterrupt": "paused",
    "NodeInterrupt": "paused",
    "Interrupt": "paused",
    "InterruptException": "paused",
    "ApprovalRequired": "paused",
    "CallDeferred": "paused",
    "HumanFeedbackPending": "paused",
    "ParentCommand": "handoff",
    "GeneratorExit": "cancelled",
    "CancelledError": "cancelled",
    "KeyboardInterrupt": "cancelled",
    "AbortError": "cancelled",
    "APIUserAbortError": "cancelled",
    "RunCancelled": "cancelled",
    "WorkflowCancelledByUser": "cancelled",
}
_LEADING_NAME = re.compile(r"\s*(?:\w+\.)*(\w+)(?:$|[:(])")
_HANDOFF_TOOL = re.compile(r"transfer_(?:back_)?to_|hand_?(?:off|over)(?:$|[_ ])|escalate_to_", re.IGNORECASE)
_BUDGET_TYPE = re.compile(
    r"Max_?(?:Turns|Steps|Iter|Rounds)|UsageLimit|GraphRecursion|Calls?Limit|(?:Step|Turn|Iteration)s?_?Limit"
    r"|Budget_?(?:Exceeded|Exhausted)|TooMany(?:Steps|Turns|Iterations)",
    re.IGNORECASE,
)
_BUDGET_TEXT = re.compile(
    r"\bmax(?:imum)?[ _](?:number of |allowed )?(?:agent )?(?:turns|steps|iterations|rounds|llm calls|tool calls)"
    r"|recursion limit of|\b(?:step|turn|iteration|tool call|model call) (?:limit|budget)|token budget"
    r"|exceed(?:ed)? the \w+_limit of|\bbudget (?:is |was )?(?:exhausted|exceeded)|^Token_?Limit"
    r"|\b(?:(?:maximum of|limit of|exceeded) \d+|too many|out of) (?:turns|steps|iterations|rounds)\b",
    re.IGNORECASE,
)


def _words(value: Any) -> list[str]:
    value = read_value(value)
    items = value if type(value) is list else [value]
    return [item.rpartition(".")[2].strip().lower().replace("-", "_") for item in items if type(item) is str]


def read_finish_reason(value: Any) -> Maybe[FinishReason]:
    """From a word, an array or a JSON array. Of several choices, a cut one wins."""
    only = value[0] if type(value) is list and len(value) == 1 else value
    if type(only) is str and only in _FINISH_REASONS:
        return _FINISH_REASONS[only]
    words = [word for word in _words(value) if word not in _SAYS_NOTHING and not word.startswith(("[", "__"))]
    reasons = [_FINISH_REASONS.get(word, "other") for word in words]
    if not reasons:
        return FINISH_REASON_MISSING
    return "length" if "length" in reasons else reasons[0]


def read_stop_reason(value: Any) -> Ending | None:
    """The ending that a whole run's finish reason names, when it is not an answer."""
    for word in _words(value):
        if word in _RUN_ENDINGS:
            return _RUN_ENDINGS[word]
        if word not in _FINISH_REASONS and (word == "recursion_limit" or _BUDGET_TYPE.search(word)):
            return "budget"
    return None


def read_interruption(error_type: str | None, message: str = "") -> Interruption | None:
    """Frameworks pause, hand off and cancel by raising. The name is the type, or leads the message."""
    for text in (error_type or "", message[:200]):
        match = _LEADING_NAME.match(text)
        if match and match[1] in _INTERRUPTIONS:
            return _INTERRUPTIONS[match[1]]
    return "paused" if message.startswith(("(Interrupt(", "[Interrupt(")) else None


def is_budget_error(error_type: str | None, message: str) -> bool:
    """The error says that a limit on steps or tokens for the run was reached."""
    return bool(_BUDGET_TYPE.search(error_type or "") or _BUDGET_TEXT.search(message[:300]))


def is_handoff_tool(name: Maybe[str]) -> bool:
    """Calling it passes the conversation to another agent or to a person."""
    return isinstance(name, str) and _HANDOFF_TOOL.match(name) is not None


def is_answer_tool(name: Maybe[str]) -> bool:
    """Calling it is how a framework takes the final answer."""
    return isinstance(name, str) and (name in ("final_answer", "set_model_response") or name.startswith("final_result"))
