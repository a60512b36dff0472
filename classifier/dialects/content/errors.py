"""What an error means: frameworks also pause, hand off, cancel, refuse calls and reach their limits by raising.

The patterns here are plain English. What only one framework or provider says is among its convention's `words`.
"""

import re
from typing import Final, Literal, NamedTuple

from classifier.dialects.content.words import meaning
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
        rf"(?:^|\s){_NAME} is not a (?:valid|known|registered) (?:tool|function)",
    )
]
_NO_SUCH_TOOL_TYPE = re.compile(r"(?:NoSuch|Unknown)Tool|Tool_?Not_?Found|unknown_tool|no_such_tool", re.IGNORECASE)
_INVALID_TYPE = re.compile(
    r"Validation_?(?:Error|Exception)|Invalid_?Tool_?(?:Input|Arg)|ToolInputParsing|ZodError"
    r"|invalid_(?:arguments|params)",
    re.IGNORECASE,
)
_INVALID_TEXT = re.compile(
    r"validation ?errors?\b|validation failed|failed (?:schema )?validation|InvalidTool(?:Input|Arguments)"
    r"|invalid (?:json )?(?:input|arguments?|parameters?|params) (?:for|to) (?:the )?(?:tool|function)"
    r"|invalid (?:tool )?(?:arguments|parameters|params)\b"
    r"|missing \d+ required (?:positional|keyword-only) argument|unexpected keyword argument"
    r"|missing required (?:argument|parameter)|is a required property"
    r"|\"msg\": \"(?:input should|field required)|tool's input schema|did not match (?:the )?expected schema"
    r"|argument \S+ (?:is required|has type)|(?:parse|parsing) (?:the )?tool (?:call )?(?:arguments|input)",
    re.IGNORECASE,
)
_WRONG_METHOD = re.compile(r"no (?:api|method|endpoint) (?:named|with name)", re.IGNORECASE)
_PROGRAM_OUTPUT = re.compile(
    r"Traceback \(most recent|\bexit(?:ed with)?[ _](?:code|status)\b|\breturn_?code\b|\bstd(?:err|out)\b"
    r"|^\s+at \S|:\d+(?::\d+)?: (?:error|warning)|^usage: ",
    re.IGNORECASE | re.MULTILINE,
)


class Error(NamedTuple):
    type: str | None
    message: str


_SIGNALS: Final = ("paused", "handoff", "cancelled")
_LEADING_NAME: Final = re.compile(r"\s*(?:\w+(?:\.|::))*(\w+)(?:$|[:(])")
_CANCELLED: Final = re.compile(
    r"(?:^|: )(?:context cancell?ed|(?:th(?:e|is) |a )?(?:operation|request|task(?: \d+)?|stream|run) "
    r"(?:was |has been )?"
    r"(?:aborted|cancell?ed)(?: by (?:the )?(?:user|client|caller))?|the user aborted a request"
    r"|signal is aborted without reason|client (?:disconnected|closed request)"
    r"|(?:the )?(?:user|caller|customer|participant) (?:hung up|disconnected|interrupted(?: the \w+)?|ended the call)"
    r"|(?:\w+ )?(?:was )?interrupted by (?:the )?(?:user|caller)"
    r"|cancell?ed by (?:the )?(?:user|client))\W*$|\bcode = Canceled\b|^(?:\d+ |StatusCode\.)CANCELLED\b"
    r"|^(?:Prompt|Request|Run|Task|Operation|Stream|Agent|Turn|Call)_?Cancell?ed(?:Error|Exception)?(?:$|[:(])",
    re.IGNORECASE,
)
_MAY_BE_CANCELLED: Final = re.compile("cancel|abort|disconnected|closed request|hung up|interrupted|ended the call")
"""Each of those wordings has one of these, which are much quicker to look for."""
_HANDOFF_SIGNAL: Final = re.compile(
    r"(?!\w*(?:Error|Fail|Time|Denied|Reject|Invalid|Unavailable|Loop|Limit|Max|Not))"
    r"(?:\w*(?:Hand_?(?:off|over)|Handed_?(?:off|over)|Transfer(?:red)?_?To|Escalat\w*To)\w*"
    r"|(?:Agent|Call|Chat|Conversation)_?(?:Transfer|Escalat)\w*)",
    re.IGNORECASE,
)
"""The type of an exception that is named for a hand-off, and for no failure of one."""
_HANDOFF_FAILED: Final = re.compile(r"fail|error|\bnot?\b|n't|cannot|unable|unavailable|timed? ?out", re.IGNORECASE)
_PAUSE_SIGNAL: Final = re.compile(
    r"\w*(?:(?:Approval|Confirmation|(?:Human|User)_?Input|Consent)_?(?:Required|Needed|Pending|Requested)"
    r"|(?:Needs|Requires|Awaiting|Pending)_?(?:Approval|Confirmation|Input))\w*",
    re.IGNORECASE,
)
_AWAITS_APPROVAL: Final = re.compile(r"tool call (?:requires|needs|is awaiting) (?:\w+ )?(?:confirmation|approval)")
_WITHHELD: Final = re.compile(r"redacted|\[scrubbed", re.IGNORECASE)
_TIMEOUT: Final = re.compile(r"timed?[ _]?out|deadline", re.IGNORECASE)
_BUDGET_TYPE: Final = re.compile(
    r"Max_?(?:Agent_?)?(?:Turns|Steps|Iter|Rounds)|Calls?Limit|(?:Step|Turn|Iteration)s?_?Limit"
    r"|Budget_?(?:Exceeded|Exhausted)|TooMany(?:Steps|Turns|Iterations)",
    re.IGNORECASE,
)
_BUDGET_TEXT: Final = re.compile(
    r"\bmax(?:imum)?[ _](?:number of )?(?:(?!retr)\w+[ _]){0,2}(?:turns|steps|iterations|rounds|llm calls|tool calls)"
    r"|recursion limit of|\b(?:step|turn|iteration|tool call|model call) (?:limit|budget)|token budget"
    r"|exceed(?:ed)? the \w+_limit of|\bbudget (?:is |was )?(?:exhausted|exceeded)|^Token_?Limit"
    r"|\b(?:(?:maximum of|limit of|exceeded) \d+|too many|out of) (?:turns|steps|iterations|rounds)\b",
    re.IGNORECASE,
)
_WHOLE_RUN: Final = r"(?:agent|run|task|workflow|execution|session|episode|trial|crew|graph)"
_TIME_LIMIT: Final = re.compile(
    rf"\b{_WHOLE_RUN}(?:[ _]?(?:run|execution))?[ _]?(?:timed?[ _]?out|exceeded (?:its |the )?\w* ?(?:time|deadline))"
    r"|time[ _]?(?:limit|budget)|wall[ _-]?(?:clock|time)"
    r"|max(?:imum)?[ _](?:execution|run|running)[ _]?(?:time|duration)",
    re.IGNORECASE,
)
_CAUSES: Final[dict[StopCause, re.Pattern[str]]] = {
    "context_overflow": re.compile(
        r"context[ _]?(?:length|window|size|limit)?[ _]?(?:exceeded|overflow)"
        r"|max(?:imum)? (?:context|prompt|model) length"
        r"|exceed\w* (?:the |this )?(?:model's |available |maximum )*(?:context[ _](?:length|window|size|limit)"
        r"|token limit of)"
        r"|(?:prompt|input|request|conversation|messages?) (?:is |are )?too (?:long|large)(?! for \S+ in org)"
        r"|(?:input|prompt) token count[^\n]{0,40}exceeds|too many (?:input|prompt|total) tokens|reduce the length of"
        r"|exceed\w* (?:the )?model(?:'s)? (?:max\w* )?token limit|input length (?:and|exceeds)|input tokens exceed"
        r"|(?:not fit|longer than)[^\n]{0,30}context",
        re.IGNORECASE,
    ),
    "content_blocked": re.compile(
        r"content[ _]?(?:filter|policy|moderation|blocked)|prohibited[ _]content"
        r"|guardrail[ _]?(?:\w+ )?(?:interven|block|trigger|violat)|flagged (?:as|for|by)"
        r"|blocked (?:by|due to|for) (?:\w+ ){0,2}(?:guardrail|safety|polic|filter)"
        r"|(?:inappropriate|sensitive|unsafe|high.risk) content|(?:our|the) (?:safety system|usage polic)",
        re.IGNORECASE,
    ),
}
_PROVIDER_BUSY: Final = re.compile(
    r"rate_?limit|overload|throttl|time_?out|connection|authenticat|^(?:429|5\d\d)$", re.IGNORECASE
)
_OTHER_CAUSE: Final = re.compile(
    r"rate.?limit|too many requests|quota|credit|billing|balance|overload|capacity|throttl|exhausted|timed?.?out"
    r"|connect|network|reset|closed|unavailable|internal|server.?error|gateway|auth|api.?key|permission|forbidden"
    r"|not.?found|does not exist|unsupported|not supported|unknown (?:parameter|model)|required"
    r"|invalid (?:value|schema|type)|must be followed|\b(?:40[1-48]|429|5\d\d)\b",
    re.IGNORECASE,
)
_CODE: Final = re.compile(r"[A-Za-z_][\w.:$-]{0,79}|-?\d{1,5}", re.ASCII)


def as_code(kind: str | None) -> str | None:
    """An error's type, if it is a name or a short number. Anything else may be content, and records hold none."""
    if not kind or not _CODE.fullmatch(kind):
        return None
    return kind if sum(map(str.isdigit, kind)) < 6 else None


def read_interruption(error_type: str | None, message: str = "") -> Interruption | None:
    """The signal that an error's type or message names. A cancellation that a timeout caused is a failure."""
    error_type, message = error_type or "", message[:200]
    said = [meaning("errors", match[1]) for match in map(_LEADING_NAME.match, (error_type, message)) if match]
    signal: Interruption | None = next(filter(_SIGNALS.__contains__, (*said, meaning("messages", message))), None)
    if signal is None:
        kind = error_type[-100:].rpartition(".")[2]
        if (kind and _PAUSE_SIGNAL.fullmatch(kind)) or _AWAITS_APPROVAL.search(message):
            return "paused"
        if kind and _HANDOFF_SIGNAL.fullmatch(kind) and not _HANDOFF_FAILED.search(message):
            return "handoff"
        may_be = _MAY_BE_CANCELLED.search(f"{error_type} {message}".lower())
        signal = "cancelled" if may_be and (_CANCELLED.search(message) or _CANCELLED.search(error_type)) else None
    return None if signal == "cancelled" and _TIMEOUT.search(message) else signal


def is_withheld(message: str) -> bool:
    """Whether a scrubber, or the SDK itself, put this message in place of the real one."""
    return _WITHHELD.search(message, 0, CHARS_READ) is not None or meaning("messages", message) == "withheld"


def is_budget_error(error_type: str | None, message: str) -> bool:
    """The error says that a limit on steps or tokens for the run was reached."""
    kind = error_type or ""
    return meaning("errors", kind) == "budget" or bool(_BUDGET_TYPE.search(kind) or _BUDGET_TEXT.search(message[:300]))


def is_time_limit(error: Error) -> bool:
    """The error says that the whole run was out of time."""
    return _TIME_LIMIT.search(f"{error.type} {error.message[:200]}") is not None


def is_timeout(error: Error) -> bool:
    return _TIMEOUT.search(f"{error.type} {error.message[:200]}") is not None


def names_another_cause(error: Error) -> bool:
    """Its words are those of a failure that has nothing to do with the size or the content of the request."""
    return _OTHER_CAUSE.search(f"{error.type} {error.message[:CHARS_READ]}") is not None


def is_program_fault(error: Error) -> bool:
    """It is a slip in the caller's own code, which no provider sends."""
    return error.type in ("KeyError", "AttributeError", "NameError", "IndexError", "NullPointerException")


def is_provider_busy(error_type: str | None) -> bool:
    """The error's type blames the provider or the way to it, and so not the request."""
    return _PROVIDER_BUSY.search(error_type or "") is not None


def read_stop_cause(message: str, error_type: str | None = None) -> StopCause | None:
    """From an error, or from a stop reason."""
    text = f"{error_type or ''} {message}"[:CHARS_READ]
    said = meaning("messages", message), meaning("messages", error_type or "")
    return next((cause for cause, pattern in _CAUSES.items() if cause in said or pattern.search(text)), None)


def read_refusal(error_type: str | None, message: str, tool: Maybe[str]) -> Refusal | None:
    """Why a framework or validator turned a failed call down, if one did."""
    if read_tool_name(tool).runs_programs and _PROGRAM_OUTPUT.search(message[:4000]):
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
    if said == "no_such_tool" or _NO_SUCH_TOOL_TYPE.search(error_type or ""):
        return "no_such_tool"
    if said == "invalid_arguments" or _INVALID_TYPE.search(error_type or "") or _INVALID_TEXT.search(message):
        return None if _WRONG_METHOD.search(message) else "invalid_arguments"
    return None
