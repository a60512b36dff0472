"""What came of a call that ran: a table of named rules, of which the first that applies decides.

Only a call that did the work is `ok`. One that was declined, cut off or left waiting is no error either.
"""

from collections.abc import Callable
from typing import Any, Final

from classifier.dialects.content import sentences
from classifier.dialects.content.errors import Error, read_interruption
from classifier.dialects.content.results import Failure
from classifier.model.missing import TOOL_OUTCOME_MISSING, Maybe, Missing
from classifier.model.run import Outcome, ToolCall
from classifier.model.tools import CHECK_PURPOSES, command_in, purposes_of, read_tool_name

_NOTICE_KEYS: Final = ("message", "reason", "detail", "status", "result", "type")
_OUTPUT_KEYS: Final = ("stdout", "output", "stderr")
_EXIT_MARKS: Final = ("exit", "returncode", "return_code")
_MAKES_A_RECORD: Final = frozenset({"create", "add", "submit"})


class Execution:
    """What the trace shows of a call's end."""

    __slots__ = ("arguments", "error", "failure", "is_shown", "notices", "tool", "value")

    def __init__(
        self, call: ToolCall, value: Any, error: Error | None, failure: Maybe[Failure | None], is_shown: bool
    ) -> None:
        self.tool, self.arguments = read_tool_name(call.name), call.arguments
        self.value, self.error, self.failure = value, error, failure
        self.is_shown = is_shown
        """The result is in sight, or a flag speaks for it."""
        self.notices = self._notices()
        """The short texts in which the tool or its framework speaks of the call: no data, and no program's output."""

    def _notices(self) -> list[str]:
        value, failure = self.value, self.failure
        if isinstance(failure, Failure):
            return [] if failure.from_program else [failure.message, self.error.message if self.error else ""]
        if type(value) is dict and self.tool.kind != "read":
            return [text for text in map(value.get, _NOTICE_KEYS) if type(text) is str]
        return [value] if type(value) is str and len(value) < sentences.SHORT_TEXT else []


Decision = Maybe[Outcome] | None


def _raised_signal(call: Execution) -> Decision:
    return read_interruption(*call.error) if call.error else None


def _declined(call: Execution) -> Decision:
    return "cancelled" if any(map(sentences.is_declined, call.notices)) else None


def _cut_off(call: Execution) -> Decision:
    return "cancelled" if call.error is None and any(map(sentences.is_cut_off, call.notices)) else None


def _waiting(call: Execution) -> Decision:
    """A look-up that tells of something waiting has worked. So may a write that made the thing which now waits."""
    has_failed, value = isinstance(call.failure, Failure), call.value
    if has_failed and any(read_interruption(None, text) == "paused" for text in call.notices):
        return "paused"
    if not has_failed and (call.tool.kind in ("read", "neither") or call.tool.runs_programs):
        return None
    if not (any(map(sentences.is_waiting, call.notices)) or _has_waiting_status(value)):
        return None
    made_it = call.tool.verb in _MAKES_A_RECORD and type(value) is dict and "id" in value
    return TOOL_OUTCOME_MISSING if made_it and not has_failed else "paused"


def _has_waiting_status(value: Any) -> bool:
    """The status may be a word, a flag such as `requires_approval`, or the state of an A2A task."""
    if type(value) is dict:
        for key in ("task", "status", "state"):
            if key in value and _has_waiting_status(value[key]):
                return True
        return any(sentences.is_waiting_status(str(key)) for key, flag in value.items() if flag is True)
    return type(value) is str and sentences.is_waiting_status(value)


def _reported_failure(call: Execution) -> Decision:
    return "failed" if isinstance(call.failure, Failure) else None


def _failed_check(call: Execution) -> Decision:
    """A build or a test run whose output ends in a failure, where a pipe hid its exit code or none is given."""
    if not call.tool.runs_programs or CHECK_PURPOSES.isdisjoint(purposes_of(command := command_in(call.arguments))):
        return None
    value = call.value
    streams = [value.get(key) for key in _OUTPUT_KEYS] if type(value) is dict else [value]
    opening = str([*value] if type(value) is dict else value)[:200].lower()
    if any(mark in opening for mark in _EXIT_MARKS) and not any(mark in command for mark in "|;\n"):
        return None
    return "failed" if any(type(text) is str and sentences.ends_in_failure(text) for text in streams) else None


def _unclear_result(call: Execution) -> Decision:
    return call.failure if isinstance(call.failure, Missing) else None


def _result(call: Execution) -> Decision:
    """A span with no error does not make a success, because a tool can fail in its result alone."""
    return "ok" if call.is_shown else None


RULES: Final[dict[str, Callable[[Execution], Decision]]] = {
    "raised_signal": _raised_signal,
    "declined": _declined,
    "cut_off": _cut_off,
    "waiting": _waiting,
    "reported_failure": _reported_failure,
    "failed_check": _failed_check,
    "unclear_result": _unclear_result,
    "result": _result,
}


def decide_outcome(call: Execution) -> tuple[str, Maybe[Outcome]]:
    """The name of the rule that decided, and the outcome."""
    for name, rule in RULES.items():
        if (outcome := rule(call)) is not None:
            return name, outcome
    return "no_result", TOOL_OUTCOME_MISSING
