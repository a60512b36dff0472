"""Whether a tool's result reports a failure.

There are three answers: it does, it does not, and it cannot be told. An explicit error counts wherever it is, even
inside a wrapper that reports success. A text that only looks like an error gives way to a flag that says otherwise.
A record that has an error of its own, prose that sounds like trouble and an object that cannot be opened are unclear.
"""

import json
import re
from typing import Any, Final, NamedTuple

from classifier.dialects.content.errors import as_code
from classifier.dialects.content.printed import is_printed, is_printed_otherwise, printed_flag, read_printed
from classifier.dialects.content.values import as_text
from classifier.dialects.content.wrappers import either_flag, unwrap_result
from classifier.model.missing import TOOL_OUTCOME_MISSING, Maybe, Missing

MAX_DEPTH: Final = 4
MAX_ITEMS: Final = 16
SHORT_TEXT: Final = 400
RECORD_FIELDS: Final = 3
"""With this many fields that are not an envelope's, a result is a record of something, which may be of an error."""


class Failure(NamedTuple):
    message: str
    type: str | None = None
    from_program: bool = False
    """The message is what a program printed, so it is no word of the framework's."""


UNCLEAR: Final = TOOL_OUTCOME_MISSING

_MESSAGE_KEYS: Final = ("error_message", "errorMessage", "message", "msg", "detail", "reason")
_PAYLOAD_KEYS: Final = frozenset(
    {"result", "output", "response", "data", "value", "payload", "content", "body", "text", "observation"}
    | {"return_value", "returnValue", "tool_result", "toolResult", "tool_output", "outputs"}
)
_ENVELOPE_KEYS: Final = frozenset(
    {"status", "success", "ok", "details", "code", "error", "errors", "data", "result", *_MESSAGE_KEYS}
)
_OTHER_SPELLINGS: Final = {
    **dict.fromkeys(("Success", "IsSuccess", "isSuccess", "is_success", "Succeeded", "succeeded"), "success"),
    **{key: key[0].lower() + key[1:] for key in ("Error", "Errors", "ErrorMessage", "IsError", "Message", "Ok")},
    **{key: key[0].lower() + key[1:] for key in ("Status", "StatusCode", "ExitCode", "Value", "Result", "Data")},
}
_BOOKKEEPING: Final = re.compile(
    r"_?(?:id|type|kind|name|tool|meta\w*|version|time\w*|duration\w*|elapsed\w*|latency\w*|url|path|method|headers"
    r"|(?:request|trace|call|span|correlation|tool)_?(?:id|name)|status\w*|error\w*|exception|stack\w*|traceback|hint"
    r"|suggestions?|retry\w*|std(?:out|err)|title|instance|jsonrpc|args|arguments|is_?error)",
    re.IGNORECASE,
)
_EXIT_KEYS: Final = ("exit_code", "exitCode", "exit_status", "returncode", "return_code")
_EXIT_TEXT: Final = re.compile(
    r"\s*(?:[A-Z][\w ]{1,20}: [^\n]{1,40}\n){0,3}(?:<returncode>"
    r"|(?:(?:command|process) (?:failed|exited) with (?:exit )?|exit ?)(?:code|status):? )(-?\d{1,3})\b",
    re.IGNORECASE,
)
_VERDICT_KEYS: Final = frozenset({"tests_passed", "pass_counts", "pass_percentage", "num_tests", "reward"})
_NO_ERROR: Final = frozenset({"", "none", "null", "false", "ok", "no error", "n/a", "0"})
_CHECKER: Final = re.compile(r"eval|judge|grade|test|verif|check|valid|score", re.IGNORECASE)
_READER: Final = re.compile(r"read|cat\b|view|open|log|tail|grep|show", re.IGNORECASE)
_SEARCH: Final = re.compile(r"search|look_?up$|grep|glob|^find$|query", re.IGNORECASE)
_ASKS_FOR_A_RETRY: Final = ("Fix the errors and try again.", "Please fix your mistakes.")
_TROUBLE: Final = re.compile(
    r"\b(?:(?<!no )(?<!0 )(?<!without )(?:errors?|failures?|failed)(?!-| (?:are|handling|rates?|logs?|codes)\b)"
    r"|exception|timed? ?out|denied|refused|rejected|declined"
    r"|forbidden|unauthori[sz]ed|unavailable|unreachable|invalid|unable to|(?:can|could|did) ?n[o']t|is down|went wrong"
    r"|insufficient|unsupported|not (?:allowed|permitted|responding|supported)|rate limit"
    r"|(?P<absent>not found|does ?n[o']t exist|no such))\b",
    re.IGNORECASE,
)
_NOTHING_FOUND: Final = re.compile(r"\b(?:find|found|match|results?)\b", re.IGNORECASE)
_NO_HITS: Final = re.compile(r"\b(?:did|could) ?n[o']t (?:return|find|match) any\b", re.IGNORECASE)
_OWN_FAILURE: Final = re.compile(
    r"\s*(?:(?P<subject>(?:[\w#-]+ ){1,4}?)(?:has |was )?(?:failed|declined|rejected|denied)\b|failed\W*$"
    r"|(?:sorry, )?(?:could ?n[o']t|unable to|cannot) (?P<action>[\w -]{1,40}))",
    re.IGNORECASE,
)
_GETTER: Final = re.compile(r"get|read|list|fetch|find|search|look|status|query|show|view|describe", re.IGNORECASE)
_NAME_WORD: Final = re.compile(r"[A-Z]?[a-z]+")
_decode = json.JSONDecoder(strict=False).raw_decode
_ERROR_TEXT: Final = re.compile(
    r"""\s*(?:
        (?P<type>[A-Za-z_][\w.]{0,80}(?:Error|Exception))\s?[:(]
      | (?!No\ )[A-Z]\w{1,15}\ [Ee]rror:\ (?![\d.±-])
      | (?i:
            \[?(?:tool\ |mcp\ |http\ |api\ |execution\ |input\ validation\ )?(?:error|exception)\]?
                (?:\s*(?:[:!]|-\ |$)|\ -?\d{3,5}\b(?!-)|\ (?:while|when|in|from|code|occurred|during)\b
                  |\ \w+ing\b(?!\ (?:is|are|in|and|best|guide)\b))
          | \[error\] | <(?:tool_use_)?error> | an\ (?:unexpected\ )?(?:error|exception)\ (?:has\ )?occurred
          | traceback\ \(most\ recent | (?:tool\ )?(?:execution|call)\ failed | failed\ to\ \w
          | (?:http\ )?[45]\d\d:?\ (?:bad\ (?:request|gateway)|unauthorized|unprocessable|forbidden|not\ found
                |too\ many\ requests|(?:client|(?:internal\ )?server)\ error|service\ unavailable)
          | (?:response\ )?status\ code(?:\ is|:)?\ [45]\d\d\b | no\ api\ named\b
          | (?:unknown|no\ such)\ (?:tool|function)\b | tool\ (?:\S{1,80}\ )?not\ found\b | \d+\ validation\ errors?\b
        )
    )""",
    re.VERBOSE,
)


def read_failure(result: Any, tool: Maybe[str] = "", *, flagged: bool | None = None) -> Maybe[Failure | None]:
    """The failure that an unwrapped result reports. `flagged` is what its span or its wrappers said."""
    found = _read(result, tool, flagged is False, MAX_DEPTH)
    return _as_failure(result) if flagged and type(found) is not Failure else found


def _as_failure(result: Any) -> Failure:
    if type(result) is dict:
        return _from_object(result)
    return Failure("" if result is None or isinstance(result, Missing) else as_text(result))


def _read(result: Any, tool: Maybe[str], denied: bool, depth: int) -> Maybe[Failure | None]:
    """`denied` says that a flag calls the result no error."""
    if type(result) is str:
        return _read_text(result, tool, denied, depth)
    if type(result) is dict:
        return _read_object(result, tool, denied, depth)
    if type(result) is list and depth and 0 < len(result) <= MAX_ITEMS:
        # A batch of commands fails with any of them. Any other list fails only if it is nothing but errors.
        found = [_read(item, tool, denied, depth - 1) for item in result]
        failures = [one for one in found if type(one) is Failure]
        if failures and (len(failures) == len(found) or failures[0].from_program):
            return failures[0] if failures[0].from_program or not _is_a_reader(tool) else UNCLEAR
        return found[0] if len(found) == 1 else None
    return None


def _read_text(text: str, tool: Maybe[str], denied: bool, depth: int) -> Maybe[Failure | None]:
    if exited := _EXIT_TEXT.match(text):
        is_quiet_no = exited[1] == "1" and not text[exited.end() :].strip()
        return Failure(text, from_program=True) if int(exited[1]) and not is_quiet_no else None
    if match := _ERROR_TEXT.match(text):
        is_long = "\n" in text.strip()
        if denied or (is_long and _is_a_reader(tool)):
            return None if denied and is_long else UNCLEAR  # it may be the content of a log
        return Failure(text, as_code(match["type"]))
    if text.endswith(_ASKS_FOR_A_RETRY):
        return Failure(text)
    if depth and text.startswith("{"):
        try:
            return _read(_decode(text)[0], tool, denied, depth - 1)  # JSON, with a harness's note after it
        except (ValueError, RecursionError):
            pass
    if depth and is_printed(text):
        printed = read_printed(text)
        return (None if denied else UNCLEAR) if printed is None else _read_inner(printed, tool, denied, depth)
    if is_printed_otherwise(text):
        flag = printed_flag(text)
        return Failure(text) if flag else None if denied or flag is False else UNCLEAR
    if denied or len(text) > SHORT_TEXT or not _TROUBLE.search(text):
        return None
    if _NO_HITS.search(text) or (isinstance(tool, str) and _SEARCH.search(tool) and _NOTHING_FOUND.search(text)):
        return None
    return Failure(text) if _says_that_it_failed(text, tool) else UNCLEAR


def _says_that_it_failed(text: str, tool: Maybe[str]) -> bool:
    """It opens by saying that the tool's own action failed. From a look-up or a check, that may be the answer."""
    opening = _OWN_FAILURE.match(text)
    if opening is None or not isinstance(tool, str) or _GETTER.search(tool) or _CHECKER.search(tool):
        return False
    said = (opening["subject"] or opening["action"] or "").lower()
    return not said or any(len(word) > 2 and word.lower() in said for word in _NAME_WORD.findall(tool))


def _read_object(result: dict[str, Any], tool: Maybe[str], denied: bool, depth: int) -> Maybe[Failure | None]:
    if not _OTHER_SPELLINGS.keys().isdisjoint(result):
        result = {_OTHER_SPELLINGS.get(key, key): value for key, value in result.items()}
    if result.get("isError") is True or result.get("is_error") is True or _is_an_error_object(result):
        return _from_object(result)
    if (exited_badly := _exited_badly(result, tool)) is not None:
        return _from_object(result)._replace(from_program=True) if exited_badly else None
    if _has_an_error(result):
        own = [key for key in result if key not in _ENVELOPE_KEYS and not _is_wrapping(key)]
        if len(own) < RECORD_FIELDS or result.get("success") is False or result.get("ok") is False:
            return _from_object(result)
        return None if denied else UNCLEAR
    if _is_negative(result):
        # Beside other fields, "failed" describes what was looked up. From a checker it is a verdict.
        bare = result.keys() <= _ENVELOPE_KEYS and ("status" in result or any(key in result for key in _MESSAGE_KEYS))
        if isinstance(tool, str) and _CHECKER.search(tool):
            return None
        is_all_it_says = result.keys() <= {"ok", "success"} and isinstance(tool, str) and not _GETTER.search(tool)
        if bare or is_all_it_says or result.keys() <= {"errors", "data"}:
            return _from_object(result)
        return UNCLEAR if result.get("success") is False or result.get("ok") is False else None
    return _read_contents(result, tool, denied, depth) if depth else None


def _read_contents(result: dict[str, Any], tool: Maybe[str], denied: bool, depth: int) -> Maybe[Failure | None]:
    """An error inside an object counts if the object is plainly a wrapper. If it only may be one, that is unclear."""
    if len(result) > MAX_ITEMS:
        return None
    fields = [key for key in result if key not in _ENVELOPE_KEYS and not _is_wrapping(key)]
    for key, value in result.items():
        is_payload = key in _PAYLOAD_KEYS
        if type(value) not in (dict, list, str) or (type(value) is str and not is_payload and fields != [key]):
            continue
        if is_payload or key in fields or key == "status":
            found = _read_inner(value, tool, denied, depth)
            if type(found) is Failure and is_payload and not fields:
                return found
            if found is not None and len(fields) < RECORD_FIELDS and (type(value) is not list or len(value) == 1):
                return UNCLEAR
    return None


def _read_inner(value: Any, tool: Maybe[str], denied: bool, depth: int) -> Maybe[Failure | None]:
    inner, flagged = unwrap_result(value)
    if flagged:
        return _as_failure(inner)
    if isinstance(inner, Missing):
        return None
    return _read(inner, tool, either_flag(False if denied else None, flagged) is False, depth - 1)


def _is_wrapping(key: Any) -> bool:
    return key in _PAYLOAD_KEYS or _BOOKKEEPING.fullmatch(str(key)) is not None


def _is_a_reader(tool: Maybe[str]) -> bool:
    return isinstance(tool, str) and _READER.search(tool) is not None


def _is_an_error_object(result: dict[str, Any]) -> bool:
    """A provider's error block, a validator's complaint, or an A2A task that failed."""
    if len(result) == 1 and type(task := result.get("task")) is dict and "contextId" in task:
        result = task
    status, kind = result.get("status"), result.get("type")
    if kind and "loc" in result and "msg" in result:
        return True
    if type(status) is dict and (result.get("kind") == "task" or "contextId" in result or "context_id" in result):
        return str(status.get("state")).lower().endswith(("failed", "rejected"))
    return type(kind) is str and (kind.endswith("_result_error") or (kind == "error" and len(result) <= 4))


def _has_an_error(result: dict[str, Any]) -> bool:
    error = result.get("error") or result.get("error_message") or result.get("errorMessage")
    if type(error) is str:
        if error.strip().lower() not in _NO_ERROR:
            return True
    elif error is True or (type(error) in (dict, list) and error) or (type(error) is int and abs(error) >= 400):
        return True
    status = result.get("status")
    code = result.get("code") if len(result) > 1 and result.keys() <= _ENVELOPE_KEYS else None
    if type(status) is str and status.lower() == "error":
        return True
    return any(
        type(one) is int and 400 <= one < 600
        for one in (status, result.get("status_code"), result.get("statusCode"), code)
    )


def _is_negative(result: dict[str, Any]) -> bool:
    status = result.get("status")
    if (type(status) is str and status.lower() in ("failed", "failure")) or result.get("success") is False:
        return True
    return result.get("ok") is False or bool(result.get("errors") and result.get("data") is None)


def _exited_badly(result: dict[str, Any], tool: Maybe[str]) -> bool | None:
    """None without an exit code. A silent exit with 1 is how `grep` says no, and a judge's goes with its verdict."""
    outcome = result.get("outcome")
    holder = outcome if type(outcome) is dict else result
    if holder is outcome and holder.get("type") == "timeout":
        return True
    codes = [code for key in _EXIT_KEYS if type(code := holder.get(key)) is int]
    if not codes:
        return None
    if not any(codes) or not _VERDICT_KEYS.isdisjoint(result):
        return False
    if "success" in result and (type(tool) is not str or _CHECKER.search(tool)):
        return False
    spoke = any(result.get(stream) for stream in ("stdout", "stderr", "output", "error"))
    return spoke or any(code not in (0, 1) for code in codes)


def _from_object(result: dict[str, Any]) -> Failure:
    error = result.get("error")
    kind = (error.get("type") or error.get("code")) if type(error) is dict else None
    alone = type(error) is str and len(result) == 1
    kind = kind or result.get("error_type") or result.get("error_code")
    return Failure(as_text(error if alone else result), as_code(kind) if type(kind) is str else None)
