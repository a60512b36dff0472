"""Tool results: out of their wrappers, whether they report a failure, and whether that failure was a refusal."""

import re
from typing import Any, Final, NamedTuple

from classifier.dialects.content.values import as_text, read_value
from classifier.model.missing import Maybe, Missing
from classifier.model.run import Refusal

MAX_WRAPPERS: Final = 6
MESSAGE_CHARS_READ: Final = 600


class Failure(NamedTuple):
    message: str
    type: str | None = None


_MCP_KEYS = frozenset({"content", "isError", "is_error", "structuredContent", "structured_content", "_meta", "meta"})
_ENVELOPE_KEYS = frozenset(
    {"status", "success", "ok", "message", "msg", "reason", "detail", "details", "code", "error", "errors", "data"}
)
_EXIT_KEYS = ("exit_code", "exitCode", "exit_status", "returncode", "return_code")
_VERDICT_KEYS = frozenset({"tests_passed", "pass_counts", "pass_percentage", "num_tests", "reward"})
_MESSAGE_KEYS = ("error_message", "errorMessage", "message", "msg", "detail", "reason")
_NO_ERROR = frozenset({"", "none", "null", "false", "ok", "no error", "n/a", "0"})
_CHECKER = re.compile(r"eval|judge|grade|test|verif|check|valid|score", re.IGNORECASE)
_ERROR_TEXT = re.compile(
    r"""\s*(?:
        (?P<type>[A-Za-z_][\w.]{0,80}(?:Error|Exception))\s?[:(]
      | (?i:
            \[?(?:tool\ |mcp\ |http\ )?(?:error|exception)\]?
                (?:\s*(?:[:!]|-\ |$)|\ -?\d{3,5}\b(?!-)|\ (?:while|when|in|from|code|occurred|during)\b
                  |\ \w+ing\b(?!\ (?:is|are|in|and|best|guide)\b))
          | \[error\] | <(?:tool_use_)?error> | an\ (?:unexpected\ )?(?:error|exception)\ (?:has\ )?occurred
          | traceback\ \(most\ recent | (?:tool\ )?(?:execution|call)\ failed | failed\ to\ \w
          | (?:http\ )?[45]\d\d:?\ (?:bad\ (?:request|gateway)|unauthorized|unprocessable|forbidden|not\ found
                |too\ many\ requests|(?:client|(?:internal\ )?server)\ error|service\ unavailable)
          | (?:response\ )?status\ code(?:\ is|:)?\ [45]\d\d\b | no\ api\ named\b
          | (?:unknown|no\ such)\ tool\b | tool\ (?:\S{1,80}\ )?not\ found\b | \d+\ validation\ errors?\b
        )
    )""",
    re.VERBOSE,
)


def unwrap_result(value: Any) -> tuple[Maybe[Any], bool]:
    """The result itself, free of per-call ids, and whether a wrapper marked it as an error."""
    flagged = False
    for _ in range(MAX_WRAPPERS):
        value = read_value(value)
        if type(value) is list and value and all(_is_text_block(block) for block in value):
            value = value[0]["text"] if len(value) == 1 else "\n".join(block["text"] for block in value)
            continue
        if type(value) is list and len(value) == 1 and type(value[0]) is dict and value[0].keys() == {"json"}:
            value = value[0]["json"]
            continue
        inner = _inside(value) if type(value) is dict else None
        if inner is None:
            break
        value, flagged = inner[0], flagged or inner[1]
    return value, flagged


def _is_text_block(block: Any) -> bool:
    if type(block) is not dict or type(block.get("text")) is not str:
        return False
    return len(block) == 1 or (len(block) < 5 and block.get("type") in ("text", "input_text", "output_text"))


def _inside(wrapper: dict[str, Any]) -> tuple[Any, bool] | None:
    if "content" in wrapper:
        if "tool_call_id" in wrapper or "toolUseId" in wrapper or "tool_use_id" in wrapper:
            return wrapper["content"], wrapper.get("status") == "error" or wrapper.get("is_error") is True
        if wrapper.keys() <= _MCP_KEYS and (len(wrapper) > 1 or type(wrapper["content"]) is list):
            content = wrapper["content"] or wrapper.get("structuredContent") or wrapper.get("structured_content")
            return content, wrapper.get("isError") is True or wrapper.get("is_error") is True
    kind = wrapper.get("type")
    if kind == "tool" and type(wrapper.get("data")) is dict:
        return wrapper["data"], False
    if kind == "constructor" and "lc" in wrapper and "kwargs" in wrapper:
        return wrapper["kwargs"], False
    if kind in ("json", "text", "content", "error-text", "error-json") and wrapper.keys() == {"type", "value"}:
        return wrapper["value"], kind.startswith("error")
    if "output" in wrapper and (wrapper.keys() == {"output", "kwargs"} or _holds_a_message(wrapper)):
        return wrapper["output"], False
    if "raw_output" in wrapper and "raw_input" in wrapper:
        return wrapper["raw_output"], wrapper.get("is_error") is True
    if "response" in wrapper and wrapper.keys() == {"id", "name", "response"}:
        return wrapper["response"], False
    return None


def _holds_a_message(wrapper: dict[str, Any]) -> bool:
    return len(wrapper) == 1 and type(wrapper["output"]) is dict and "tool_call_id" in wrapper["output"]


def read_failure(result: Any, tool: Maybe[str] = "", *, flagged: bool = False) -> Failure | None:
    """The failure that an unwrapped result reports. `flagged` says that something else already called it one."""
    if type(result) is str:
        match = _ERROR_TEXT.match(result)
        return Failure(result, match["type"] if match else None) if match or flagged else None
    if type(result) is dict and (flagged or _reports_error(result, tool)):
        error = result.get("error")
        kind = (error.get("type") or error.get("code")) if type(error) is dict else result.get("error_type")
        alone = type(error) is str and len(result) == 1
        return Failure(as_text(error if alone else result), kind if type(kind) is str else None)
    if flagged:
        return Failure("" if result is None or isinstance(result, Missing) else as_text(result))
    return None


def _reports_error(result: dict[str, Any], tool: Maybe[str]) -> bool:
    if result.get("isError") is True or result.get("is_error") is True:
        return True
    error = result.get("error", result.get("Error"))
    if type(error) is str:
        if error.strip().lower() not in _NO_ERROR:
            return True
    elif error is True or (type(error) in (dict, list) and error) or (type(error) is int and abs(error) >= 400):
        return True
    status = result.get("status")
    for code in (status, result.get("status_code"), result.get("statusCode")):
        if type(code) is int and 400 <= code < 600:
            return True
    code = result.get("code")
    if type(code) is int and 400 <= code < 600 and len(result) > 1 and result.keys() <= _ENVELOPE_KEYS:
        return True
    status = status.lower() if type(status) is str else None
    if status == "error" or _exited_badly(result, tool):
        return True
    # Beside other fields, "failed" describes what was looked up. From a checker it is a verdict.
    negative = status in ("failed", "failure") or result.get("success") is False or result.get("ok") is False
    if negative or (result.get("errors") and result.get("data") is None):
        bare = result.keys() <= _ENVELOPE_KEYS and (status is not None or any(k in result for k in _MESSAGE_KEYS))
        return (bare or result.keys() <= {"errors", "data"}) and not (type(tool) is str and _CHECKER.search(tool))
    return False


def _exited_badly(result: dict[str, Any], tool: Maybe[str]) -> bool:
    """A silent exit with 1 is how `grep` says no, and a judge's exit code goes with its verdict."""
    codes = [code for key in _EXIT_KEYS if type(code := result.get(key)) is int and code]
    if not codes or not _VERDICT_KEYS.isdisjoint(result):
        return False
    if "success" in result and (type(tool) is not str or _CHECKER.search(tool)):
        return False
    return any(code != 1 for code in codes) or any(result.get(stream) for stream in ("stdout", "stderr", "output"))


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
    r"Validation_?(?:Error|Exception)|Invalid_?Tool_?(?:Input|Arg)|ToolInputParsing|ZodError|invalid_(?:arguments|params)",
    re.IGNORECASE,
)
_INVALID_TEXT = re.compile(
    r"validation ?errors?\b|validation failed|failed (?:schema )?validation|InvalidTool(?:Input|Arguments)"
    r"|invalid (?:json )?(?:input|arguments?|parameters?|params) (?:for|to) (?:the )?(?:tool|function)"
    r"|invalid (?:tool )?(?:arguments|parameters|params)\b|error invoking tool \S+ with kwargs"
    r"|missing \d+ required (?:positional|keyword-only) argument|unexpected keyword argument"
    r"|missing required (?:argument|parameter)|mandatory input parameters|is a required property"
    r"|\"msg\": \"(?:input should|field required)|tool's input schema|did not match (?:the )?expected schema"
    r"|argument \S+ (?:is required|has type)|(?:parse|parsing) (?:the )?tool (?:call )?(?:arguments|input)",
    re.IGNORECASE,
)
_WRONG_METHOD = re.compile(r"no (?:api|method|endpoint) (?:named|with name)", re.IGNORECASE)


def read_refusal(error_type: str | None, message: str, tool: Maybe[str]) -> Refusal | None:
    """Why a framework or validator turned a failed call down, if one did."""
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
