"""What an error means: frameworks also pause, hand off, cancel, refuse calls and reach their limits by raising."""

import re
from typing import Final, Literal, NamedTuple

from classifier.dialects.content.words import english, meaning, says
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Refusal, StopCause
from classifier.model.tools import read_tool_name

Interruption = Literal["paused", "handoff", "cancelled"]

CHARS_READ: Final = 600

_NAME = r"""['"`]?(?P<name>[^\s'"`,]*)['"`]?"""
_NO_SUCH_TOOL = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:unknown|unavailable|unrecogni[sz]ed|unregistered|no such|invalid) (?:tool|function)"
        rf"(?: name| available| call)?(?:$|[:.] ?| ){_NAME}",
        rf"\b(?:tool|function)(?: with name| named)?:? {_NAME} (?:was |is )?"
        r"(?:not found|not registered|not defined|not part of|does not exist|doesn't exist|unknown)",
        rf"\b(?:tool|function) (?:was )?not (?:found|registered)(?:$|[:.] ?)(?:\{{'tool_name': )?{_NAME}",
        rf"\bno (?:tool|function) (?:named|called|with (?:the )?name|found (?:for|with name)):? {_NAME}",
        rf"(?:^|\s){_NAME} is not an? (?:valid|known|registered|available) (?:tool|function)",
    )
]


class Error(NamedTuple):
    type: str | None
    message: str

    def says(self, wordings: str, chars: int = 200) -> bool:
        """Whether its type or the start of its message is worded so."""
        return says(wordings, f"{self.type} {self.message[:chars]}")

    def names_another_cause(self) -> bool:
        """Whether it is a failure that has nothing to do with the size or the content of the request."""
        return self.says("another_cause", CHARS_READ)

    def is_program_fault(self) -> bool:
        """Whether it is a slip in the caller's own code, which no provider sends."""
        return self.type in ("KeyError", "AttributeError", "NameError", "IndexError", "NullPointerException")


_SIGNALS: Final = ("paused", "handoff", "cancelled")
_LEADING_NAME: Final = re.compile(r"\s*(?:\w+(?:\.|::))*(\w+)(?:$|[:(])")
_AWAITS_APPROVAL: Final = re.compile(r"tool call (?:requires|needs|is awaiting) (?:\w+ )?(?:confirmation|approval)")
_CAUSES: Final[tuple[StopCause, ...]] = ("context_overflow", "content_blocked")
_CODE: Final = re.compile(r"[A-Za-z_][\w.:$-]{0,79}|-?\d{1,5}", re.ASCII)


def as_code(kind: str | None) -> str | None:
    """An error's type, if it is a name or a short number. Anything else may be content, and records hold none."""
    if not kind or not _CODE.fullmatch(kind):
        return None
    return kind if sum(map(str.isdigit, kind)) < 6 else None


def read_interruption(error_type: str | None, message: str = "") -> Interruption | None:
    """The signal that an error's type or message names. A cancellation that a timeout caused is a failure."""
    error_type, message = error_type or "", message[:200]
    signal = _listed_signal(error_type, message)
    if signal is None:
        kind = error_type[-100:].rpartition(".")[2].lower()
        is_pause = english("pause_type").fullmatch(kind) and not says("signal_failed_type", kind)
        if is_pause or _AWAITS_APPROVAL.search(message):
            return "paused"
        is_handoff = english("handoff_type").fullmatch(kind) and not says("handoff_failed_type", kind)
        if is_handoff and not says("handoff_failed", message):
            return "handoff"
        signal = "cancelled" if says("cancelled", message) or says("cancelled", error_type) else None
    return None if signal == "cancelled" and says("timeout", message) else signal


def tells_of_a_pause(message: str) -> bool:
    """Whether `read_interruption` gives a pause for this message alone."""
    signal = _listed_signal("", message := message[:200])
    return signal == "paused" if signal else _AWAITS_APPROVAL.search(message) is not None


def _listed_signal(error_type: str, message: str) -> Interruption | None:
    said = [meaning("errors", match[1]) for match in map(_LEADING_NAME.match, (error_type, message)) if match]
    return next(filter(_SIGNALS.__contains__, (*said, meaning("messages", message))), None)


def is_withheld(message: str) -> bool:
    """Whether a scrubber, or the SDK itself, put this message in place of the real one."""
    return says("withheld", message[:CHARS_READ]) or meaning("messages", message) == "withheld"


def is_budget_error(error_type: str | None, message: str) -> bool:
    """Whether the error says that a limit on steps or tokens for the run was reached."""
    kind = error_type or ""
    return meaning("errors", kind) == "budget" or says("budget_type", kind) or says("budget", message[:300])


def read_stop_cause(message: str, error_type: str | None = None) -> StopCause | None:
    """From an error, or from a stop reason."""
    text = f"{error_type or ''} {message}"[:CHARS_READ]
    said = meaning("messages", message), meaning("messages", error_type or "")
    return next((cause for cause in _CAUSES if cause in said or says(cause, text)), None)


def read_refusal(error_type: str | None, message: str, tool: Maybe[str]) -> Refusal | None:
    """Why a framework or validator turned a failed call down, if one did."""
    if read_tool_name(tool).runs_programs and says("program_output", message[:4000]):
        return None  # the program ran, and this is what it printed
    message = message[:CHARS_READ]
    lowered = message.lower()
    for pattern in _NO_SUCH_TOOL if "tool" in lowered or "function" in lowered else ():
        if match := pattern.search(message):
            # A back end that knows no `foo` has not refused the tool that asked it for one.
            named = match["name"].rstrip(".:;}")
            if isinstance(tool, Missing) or named == tool or (not named and "tool" in match[0].lower()):
                return "no_such_tool"
            return None
    said = meaning("messages", message)
    if said == "no_such_tool" or says("no_such_tool_type", error_type or ""):
        return "no_such_tool"
    if said == "invalid_arguments" or says("invalid_type", error_type or "") or says("invalid_arguments", message):
        return None if says("wrong_method", message) else "invalid_arguments"
    return None
