"""How replies and runs stop: finish reasons and stop reasons, which the conventions' `words` spell."""

import re
from typing import Any

from classifier.dialects.content.errors import is_budget_error
from classifier.dialects.content.values import read_value
from classifier.dialects.content.words import meaning
from classifier.model.missing import ENDING_UNKNOWN, FINISH_REASON_MISSING, Maybe
from classifier.model.run import Ending, FinishReason, StopCause

_AT_A_TOOL = frozenset({"", "tooluse", "toolcall", "toolcalls", "functioncall"})
"""The last reply's own reason, which names no cause for the run's end."""
_SPENT = re.compile("(?:reached|exceeded|exhausted|hit)$")
_HANDOFF_TOOL = re.compile(r"hand_?(?:off|over)(?:$|[_ ])", re.IGNORECASE)


def _words(value: Any) -> list[str]:
    if value is None:
        return []
    value = read_value(value)
    items = value if type(value) is list else [value]
    return [item.rpartition(".")[2].strip().lower().replace("-", "_") for item in items if type(item) is str]


def read_finish_reason(value: Any) -> Maybe[FinishReason]:
    """From a word, an array or a JSON array. Of several choices, a cut one wins. An unknown word may mean anything."""
    only = value[0] if type(value) is list and len(value) == 1 else value
    if not (reason := type(only) is str and meaning("finish_reasons", only)):
        reasons = [meaning("finish_reasons", word) for word in _words(value) if word]
        reason = "length" if "length" in reasons else next(iter(reasons), None)
    return reason or FINISH_REASON_MISSING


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
    ending: Ending | None = meaning("stop_reasons", word) or meaning("stop_reasons", _SPENT.sub("", word))
    if ending is None and stated_cause(reason) == "content_blocked":
        return "other_error"
    return ending or ("budget" if is_budget_error(reason, "") else ENDING_UNKNOWN)


def read_agent_finish(value: Any) -> Ending | None:
    """The ending that an agent span's finish reasons name. Most only repeat the last reply's, and name none."""
    for word in _words(value):
        ending = read_stop_reason(word) if meaning("finish_reasons", word) in (None, "other") else None
        if isinstance(ending, str) and ending != "answered":
            return ending
    return None


def stated_cause(reason: Any) -> StopCause | None:
    """The cause that a finish reason or a stop reason names."""
    for word in _words(reason):
        if "context" in word:
            return "context_overflow"
        if meaning("finish_reasons", word) == "content_filter":
            return "content_blocked"
    return None


def is_handoff_tool(name: Maybe[str]) -> bool:
    """Whether calling it passes the conversation to another agent or to a person."""
    return isinstance(name, str) and (meaning("tools", name) == "handoff" or _HANDOFF_TOOL.match(name) is not None)
