"""Whether a failed call was turned down by the framework, for its name or its arguments."""

import re
from typing import Final

from classifier.model.missing import Maybe, Missing
from classifier.model.run import Refusal
from classifier.model.tools import read_tool_name

MESSAGE_CHARS_READ: Final = 600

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
        rf"\bno tool ?callback found for tool name:? {_NAME}",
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
    r"|invalid (?:tool )?(?:arguments|parameters|params)\b|error invoking tool \S+ with kwargs"
    r"|missing \d+ required (?:positional|keyword-only) argument|unexpected keyword argument"
    r"|missing required (?:argument|parameter)|mandatory input parameters|is a required property"
    r"|\"msg\": \"(?:input should|field required)|tool's input schema|did not match (?:the )?expected schema"
    r"|argument \S+ (?:is required|has type)|(?:parse|parsing) (?:the )?tool (?:call )?(?:arguments|input)"
    r"|cannot deserialize value of type",
    re.IGNORECASE,
)
_WRONG_METHOD = re.compile(r"no (?:api|method|endpoint) (?:named|with name)", re.IGNORECASE)
_PROGRAM_OUTPUT = re.compile(
    r"Traceback \(most recent|\bexit(?:ed with)?[ _](?:code|status)\b|\breturn_?code\b|\bstd(?:err|out)\b"
    r"|^\s+at \S|:\d+(?::\d+)?: (?:error|warning)|^usage: ",
    re.IGNORECASE | re.MULTILINE,
)


def read_refusal(error_type: str | None, message: str, tool: Maybe[str]) -> Refusal | None:
    """Why a framework or validator turned a failed call down, if one did."""
    if read_tool_name(tool).runs_programs and _PROGRAM_OUTPUT.search(message[:4000]):
        return None  # the program ran, and this is what it printed
    message = message[:MESSAGE_CHARS_READ]
    lowered = message.lower()
    for pattern in _NO_SUCH_TOOL if "tool" in lowered or "function" in lowered else ():
        if match := pattern.search(message):
            # A back end that knows no `foo` has not refused the tool that asked it for one.
            named = match["name"].rstrip(".:;}")
            if isinstance(tool, Missing) or named == tool or (not named and "tool" in match[0].lower()):
                return "no_such_tool"
            return None
    if error_type and _NO_SUCH_TOOL_TYPE.search(error_type):
        return "no_such_tool"
    if (error_type and _INVALID_TYPE.search(error_type)) or _INVALID_TEXT.search(message):
        return None if _WRONG_METHOD.search(message) else "invalid_arguments"
    return None
