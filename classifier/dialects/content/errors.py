"""What an exception means: frameworks also pause, hand off, cancel and reach their limits by raising."""

import re
from typing import Literal, NamedTuple

Interruption = Literal["paused", "handoff", "cancelled"]


class Error(NamedTuple):
    type: str | None
    message: str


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
