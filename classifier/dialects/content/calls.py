"""A tool call, from its request to its outcome, whichever source showed them."""

import re
from typing import Final

from classifier.dialects.content.documents import as_documents
from classifier.dialects.content.errors import Error, read_interruption
from classifier.dialects.content.history import may_be_an_error
from classifier.dialects.content.outcomes import Execution, decide_outcome
from classifier.dialects.content.refusals import read_refusal
from classifier.dialects.content.results import Failure, read_failure
from classifier.dialects.content.said import Request, Response
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.content.values import as_text, hide_scrubbed, is_marker, read_arguments
from classifier.dialects.content.wrappers import either_flag, unwrap_result
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    CONTENT_TRUNCATED,
    TOOL_OUTCOME_MISSING,
    Maybe,
    Missing,
)
from classifier.model.run import Ending, Outcome, ToolCall

_WITHHELD: Final = re.compile(r"redacted|\[scrubbed|^AI SDK operation failed", re.IGNORECASE)
_SAYS_NOTHING: Final = frozenset({"", "TOOL_ERROR", "An error occurred while running the tool."})
_STOPPED: Final = ("budget", "provider_error", "tool_error", "other_error", "cancelled", "paused")
_OUTCOME_KEYS: Final = ("error", "status", "isError", "is_error")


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
    call.arguments, call.partly_hidden = (
        (arguments, None) if isinstance(arguments, Missing) else hide_scrubbed(arguments)
    )
    return call


def unwrapped(response: Response) -> Response:
    value, flagged = unwrap_result(response.value)
    return Response(response.id, value, either_flag(flagged, response.flagged))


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
    elif needs_a_mark and call.outcome == "ok" and result.flagged is None and may_be_an_error(result.value):
        call.outcome = call.error_message = call.refusal = TOOL_OUTCOME_MISSING


def set_outcome(
    call: ToolCall, result: Response | None, error: Error | None, truncation: Truncation, *, recorded: bool
) -> None:
    """Settles a call that ran, by its unwrapped result and its span's error.

    `recorded` says that content capture was on, so a result that is absent was not hidden.
    """
    value = CONTENT_NOT_CAPTURED if result is None else result.value
    flagged = True if error else result.flagged if result else None
    call.result, hidden = hide_scrubbed(value)
    if type(value) is str and truncation.is_cut(value):
        hidden = CONTENT_TRUNCATED
    if call.partly_hidden is None and hidden is not None and hidden is not CONTENT_NOT_CAPTURED:
        call.partly_hidden = hidden
    unsure = hidden is not None and type(value) is dict and any(is_marker(str(value.get(k))) for k in _OUTCOME_KEYS)
    failure = read_failure(value, call.name, call.arguments, flagged=flagged) if flagged or not unsure else None
    is_empty = result is None and recorded
    is_shown = not (isinstance(value, Missing) or unsure) or is_empty or flagged is False
    call.decided_by, outcome = decide_outcome(Execution(call, value, error, failure, is_shown))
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


def _describe_failure(
    call: ToolCall, failure: Failure, error: Error | None, truncation: Truncation, is_empty: bool
) -> None:
    call.outcome, call.error_type = "failed", (error.type if error else None) or failure.type
    said = (failure.message, error.message if error else "")
    texts = [text for text in dict.fromkeys(said) if text not in _SAYS_NOTHING]
    refusals = (read_refusal(call.error_type, text, call.name) for text in texts or [""])
    refusal = None if failure.from_program else next(filter(None, refusals), None)
    clear = [text for text in texts if not _WITHHELD.search(text[:600]) and not truncation.is_cut(text)]
    if clear or (not texts and is_empty):
        call.error_message, call.refusal = "\n".join(clear), refusal
        if is_empty:
            call.result = call.error_message
    else:
        call.error_message = CONTENT_REDACTED if texts else CONTENT_NOT_CAPTURED
        call.refusal = refusal or call.error_message


def mark_if_cut_off(call: ToolCall, worker_ending: Maybe[Ending]) -> None:
    """A call that ran a sub-agent did no work if that agent was stopped, whatever the call then returned."""
    if worker_ending in _STOPPED and call.outcome != "failed":
        call.outcome, call.error_message, call.refusal = (
            "paused" if worker_ending == "paused" else "cancelled",
            "",
            None,
        )


def mark_without_result(call: ToolCall, outcome: Outcome) -> None:
    """For a call that neither failed nor gave a result."""
    call.outcome, call.result, call.error_message, call.refusal = outcome, None, "", None
