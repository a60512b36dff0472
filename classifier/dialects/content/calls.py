"""A tool call, from its request to its outcome, whichever source showed them."""

from collections.abc import Collection
from typing import Any, Final

from msgspec import Struct

from classifier.dialects.content import sentences
from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.errors import Error, is_withheld, read_interruption, read_refusal, tells_of_a_pause
from classifier.dialects.content.results import Failure, read_failure
from classifier.dialects.content.said import Request, Response
from classifier.dialects.content.values import Truncation, as_text, hide_scrubbed, is_marker, read_arguments
from classifier.dialects.content.words import english, meaning, says
from classifier.dialects.content.wrappers import either_flag, unwrap_result
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    CONTENT_TRUNCATED,
    ERROR_WITHHELD,
    TOOL_OUTCOME_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Outcome, ToolCall
from classifier.model.tools import CHECK_PURPOSES, ToolName, command_in, purposes_of, read_tool_name

_OUTCOME_KEYS: Final = ("error", "status", "isError", "is_error")
_NOTICE_KEYS: Final = ("message", "reason", "detail", "status", "result", "type")
_OUTPUT_KEYS: Final = ("stdout", "output", "stderr")
_EXIT_MARKS: Final = ("exit", "returncode", "return_code")
_LOUD_PURPOSES: Final = CHECK_PURPOSES | {"deploy", "install", "migrate", "publish", "push"}
_MAKES_A_RECORD: Final = frozenset({"create", "add", "submit"})

Decision = Maybe[Outcome] | None


def new_call(name: Maybe[str], agent: int) -> ToolCall:
    """A call of which nothing else is known yet."""
    return ToolCall(
        name=name,
        arguments=CONTENT_NOT_CAPTURED,
        malformed=CONTENT_NOT_CAPTURED,
        outcome=TOOL_OUTCOME_MISSING,
        result=CONTENT_NOT_CAPTURED,
        offered=TOOL_OUTCOME_MISSING,
        schema=TOOL_OUTCOME_MISSING,
        error_message=TOOL_OUTCOME_MISSING,
        refusal=TOOL_OUTCOME_MISSING,
        read_documents=as_documents,
        agent=agent,
    )


def requested_call(request: Request) -> ToolCall:
    """A call of which only the request is known yet."""
    call = new_call(request.name, 0)
    arguments, call.malformed = read_arguments(request.arguments, intact=request.intact)
    call.arguments, hidden = hide_scrubbed(arguments, request.arguments)
    call.partly_hidden = None if isinstance(arguments, Missing) else hidden
    return call


def unwrapped(response: Response) -> Response:
    value, flagged = unwrap_result(response.value)
    return Response(response.id, value, either_flag(flagged, response.flagged), written=response.value)


def set_shown_result(call: ToolCall, response: Response, truncation: Truncation, *, needs_a_mark: bool = False) -> None:
    """Settle a call by the result that the model was shown, where no span says more.

    `needs_a_mark` is for a call whose failure would have been marked only on a span that is not here. Prose with no
    mark is then no sign of success.
    """
    result = unwrapped(response)
    set_outcome(call, result, None, truncation, recorded=False)
    message = call.error_message
    if isinstance(message, str) and message and (interruption := read_interruption(call.error_type, message)):
        mark_without_result(call, interruption)
    elif needs_a_mark and call.outcome == "ok" and result.flagged is None and sentences.may_be_an_error(result.value):
        call.outcome = call.error_message = call.refusal = TOOL_OUTCOME_MISSING


def set_outcome(
    call: ToolCall, result: Response | None, error: Error | None, truncation: Truncation, *, recorded: bool
) -> None:
    """Settles a call that ran, by its unwrapped result and its span's error.

    `recorded` says that content capture was on, so a result that is absent was not hidden.
    """
    value = CONTENT_NOT_CAPTURED if result is None else result.value
    flagged = True if error else result.flagged if result else None
    call.result, hidden = hide_scrubbed(value, result and result.written)
    if type(value) is str and truncation.is_cut(value):
        hidden = CONTENT_TRUNCATED
    if call.partly_hidden is None and hidden is not None and hidden is not CONTENT_NOT_CAPTURED:
        call.partly_hidden = hidden
    unsure = hidden is not None and type(value) is dict and any(is_marker(str(value.get(k))) for k in _OUTCOME_KEYS)
    failure = read_failure(value, call.name, call.arguments, flagged=flagged) if flagged or not unsure else None
    if failure is not None and not flagged and _echoes_the_answer(call, value):
        failure = None
    is_empty = result is None and recorded
    is_shown = not (isinstance(value, Missing) or unsure) or is_empty or flagged is False
    execution = Execution(read_tool_name(call.name), call.arguments, value, error, failure, is_shown)
    call.decided_by, outcome = execution.decide()
    if isinstance(outcome, Missing):
        if isinstance(failure, Missing) and hidden is None and read_refusal(None, as_text(value), call.name) is None:
            call.refusal = None  # whatever came of it, nothing turned it down
    elif outcome == "failed":
        reported = failure if isinstance(failure, Failure) else Failure(as_text(value), from_program=True)
        _describe_failure(call, reported, error, truncation, is_empty)
    else:
        call.outcome, call.error_message, call.refusal = outcome, "", None
        if outcome != "ok" and isinstance(call.result, Missing):
            call.result = None


def _echoes_the_answer(call: ToolCall, value: Any) -> bool:
    """Whether an output tool gave back the answer that it took. An error there is the agent's news, not the tool's."""
    if type(call.name) is not str or meaning("tools", call.name) != "output" or type(call.arguments) is not dict:
        return False
    return any(unwrap_result(given)[0] == value for given in (call.arguments, *call.arguments.values()))


def _describe_failure(
    call: ToolCall, failure: Failure, error: Error | None, truncation: Truncation, is_empty: bool
) -> None:
    call.outcome, call.error_type = "failed", (error.type if error else None) or failure.type
    said = (failure.message, error.message if error else "")
    texts = [text for text in dict.fromkeys(said) if text and meaning("messages", text) != "uninformative"]
    refusals = (read_refusal(call.error_type, text, call.name) for text in texts or [""])
    refusal = None if failure.from_program else next(filter(None, refusals), None)
    clear = [text for text in texts if not is_withheld(text) and not truncation.is_cut(text)]
    if clear or (not texts and is_empty):
        call.error_message, call.refusal = "\n".join(clear), refusal
        if is_empty:
            call.result = call.error_message
    else:
        is_on = not isinstance(call.arguments, Missing) and not any(map(truncation.is_cut, texts))
        call.error_message = (ERROR_WITHHELD if is_on else CONTENT_REDACTED) if texts else CONTENT_NOT_CAPTURED
        call.refusal = refusal or call.error_message


def mark_without_result(call: ToolCall, outcome: Outcome) -> None:
    """For a call that neither failed nor gave a result."""
    call.outcome, call.result, call.error_message, call.refusal = outcome, None, "", None
    call.decided_by = "ended_the_turn"


class Execution(Struct):
    """What the trace shows of a call's end. The first of `RULES` that applies to it gives the outcome."""

    tool: ToolName
    arguments: Any
    value: Any
    error: Error | None
    failure: Maybe[Failure | None]
    is_shown: bool
    """The result is in sight, or a flag speaks for it."""
    notices: Collection[str] = ()
    """The short texts in which the tool or its framework speaks of the call: no data, and no program's output."""

    def decide(self) -> tuple[str, Maybe[Outcome]]:
        """The name of the rule that decided, and the outcome."""
        self.notices = self._find_notices()
        has_only_data = self.is_shown and self.failure is None and not (self.error or self.notices)
        if has_only_data and self.tool.kind == "read" and not self.tool.runs_programs:
            return "result", "ok"  # as for most calls, no earlier rule has anything to read
        for rule in self.RULES:
            if (outcome := rule(self)) is not None:
                return rule.__name__, outcome
        return "no_result", TOOL_OUTCOME_MISSING

    def _find_notices(self) -> Collection[str]:
        value, failure = self.value, self.failure
        if isinstance(failure, Failure):
            return () if failure.from_program else {failure.message, self.error.message if self.error else ""} - {""}
        if type(value) is dict and self.tool.kind != "read":
            return [text for text in map(value.get, _NOTICE_KEYS) if type(text) is str]
        return [value] if type(value) is str and len(value) < sentences.SHORT_TEXT else ()

    def raised_signal(self) -> Decision:
        return read_interruption(*self.error) if self.error else None

    def declined(self) -> Decision:
        """A person or a policy said no, so the call never ran."""
        found = (english("declined").search(text[:200].lower()) for text in self.notices if not text.isalnum())
        # "Order cancelled by the user" is how `cancel_order` says that it worked.
        is_said = any(one and (not self.tool.is_own_verb(one[0]) or says("the_call", one.string)) for one in found)
        return "cancelled" if is_said or self._has_declined_status() else None

    def _has_declined_status(self) -> bool:
        """Whether a write answers only `approved: false`, MCP's `action: decline`, or an unasked `cancelled`."""
        value = self.value
        if not self.tool.writes or type(value) is not dict or len(value) > 2:
            return False
        if str(value.get("status")).lower() in ("cancelled", "canceled"):
            is_its_job = english("stops_things").fullmatch(self.tool.verb or "")
            return not is_its_job and "cancel" not in str(self.arguments).lower()
        return value.get("action") in ("decline", "cancel") or (value.get("approved") is False and "id" not in value)

    def cut_off(self) -> Decision:
        """The framework says that the agent behind the call reached its limit."""
        is_said = (says("cut_off", text[:200]) or meaning("results", text) == "budget" for text in self.notices)
        return "cancelled" if self.error is None and any(is_said) else None

    def waiting(self) -> Decision:
        """A look-up that tells of something waiting has worked. So may a write that made the thing which now waits."""
        has_failed, value = isinstance(self.failure, Failure), self.value
        if has_failed and any(map(tells_of_a_pause, self.notices)):
            return "paused"
        if not has_failed and (self.tool.kind in ("read", "neither") or self.tool.runs_programs):
            return None
        if not (any(map(sentences.is_waiting, self.notices)) or _has_waiting_status(value)):
            status = value.get("status") if type(value) is dict and not has_failed else None
            return TOOL_OUTCOME_MISSING if type(status) is str and says("unsettled_status", status[:60]) else None
        state = value.get("status") or value.get("state") if type(value) is dict else None
        if type(state) is str and not has_failed and f"'{state.lower()}'" in str(self.arguments).lower():
            return None  # the call itself set that status
        made_it = self.tool.verb in _MAKES_A_RECORD and type(value) is dict and bool({"id", "number"} & value.keys())
        return TOOL_OUTCOME_MISSING if made_it and not has_failed else "paused"

    def reported_failure(self) -> Decision:
        return "failed" if isinstance(self.failure, Failure) else None

    def failed_check(self) -> Decision:
        """A build or a test run whose output ends in a failure, where a pipe hid its exit code or none is given."""
        command = command_in(self.arguments) if self.tool.runs_programs else ""
        if not command or (_LOUD_PURPOSES if "|" in command else CHECK_PURPOSES).isdisjoint(purposes_of(command)):
            return None
        value = self.value
        streams = [value.get(key) for key in _OUTPUT_KEYS] if type(value) is dict else [value]
        opening = str([*value] if type(value) is dict else value)[:200].lower()
        if any(mark in opening for mark in _EXIT_MARKS) and not any(mark in command for mark in "|;\n"):
            return None
        return "failed" if any(type(text) is str and sentences.ends_in_failure(text) for text in streams) else None

    def unclear_result(self) -> Decision:
        return self.failure if isinstance(self.failure, Missing) else None

    def result(self) -> Decision:
        """A span with no error does not make a success, because a tool can fail in its result alone."""
        return "ok" if self.is_shown else None

    RULES = (raised_signal, declined, cut_off, waiting, reported_failure, failed_check, unclear_result, result)


def _has_waiting_status(value: Any) -> bool:
    """Whether it waits, by a status, a flag such as `requires_approval`, or the state of an A2A task."""
    if type(value) is dict:
        for key in ("task", "status", "state"):
            if key in value and _has_waiting_status(value[key]):
                return True
        return any(sentences.is_waiting_status(str(key)) for key, flag in value.items() if flag is True)
    return type(value) is str and sentences.is_waiting_status(value)
