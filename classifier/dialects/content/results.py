"""Whether a tool's result reports a failure.

There are three answers: it does, it does not, and it cannot be told. An explicit error counts wherever it is, even
inside a wrapper that reports success. A look-up's text that only looks like an error gives way to a flag that says
otherwise. A record with an error of its own and an object that cannot be opened are unclear. sentences.py reads prose.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Final, NamedTuple

from msgspec import Struct

from classifier.dialects.content.errors import CHARS_READ, as_code
from classifier.dialects.content.printed import is_printed, is_printed_otherwise, printed_flag, read_printed
from classifier.dialects.content.sentences import OUTPUT_TAIL, read_sentence
from classifier.dialects.content.values import as_text
from classifier.dialects.content.words import english, meaning
from classifier.dialects.content.wrappers import unwrap_result
from classifier.model.missing import TOOL_OUTCOME_MISSING, Maybe, Missing
from classifier.model.tools import WORDS, ToolName, read_tool_name

MAX_DEPTH: Final = 4
MAX_ITEMS: Final = 16
RECORD_FIELDS: Final = 3
"""With this many fields that are not an envelope's, a result is a record of something, which may be of an error."""


class Failure(NamedTuple):
    message: str
    type: str | None = None
    from_program: bool = False
    """The message is what a program printed, so it is no word of the framework's."""


class _Call(Struct):
    tool: ToolName
    arguments: Any
    called_fine: bool
    """A flag says that the result is no error."""

    def texts(self) -> Iterator[str]:
        values = self.arguments.values() if type(self.arguments) is dict else ()
        return (value for value in values if type(value) is str)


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
_HIT_COUNT: Final = re.compile(
    r"(?i)(?:rows?|n)?_?(?:affected|matched|deleted|updated|inserted|upserted)_?(?:count|rows)?"
)
_PRINTED_EXCEPTION: Final = re.compile(r"""[A-Z]\w{1,80}\((['"])(.{1,400})\1\)""")
_EXIT_KEYS: Final = ("exit_code", "exitCode", "exit_status", "returncode", "return_code")
_EXIT_TEXT: Final = re.compile(
    r"\s*(?:[A-Z][\w ]{1,20}: [^\n]{1,40}\n){0,3}(?:<returncode>"
    r"|(?:(?:command|process) (?:failed|exited) with (?:exit )?|exit ?)(?:code|status):? )(-?\d{1,3})\b",
    re.IGNORECASE,
)
_ENDS_WELL: Final = re.compile(r"\n(?:Successfully |BUILD SUCCESS|Build succeeded|Done\b)[^\n]*\Z")
_TELLING_KEYS: Final = frozenset(
    {*_EXIT_KEYS, *_ENVELOPE_KEYS, "isError", "is_error", "type", "task", "outcome", "status_code", "statusCode"}
)
_VERDICT_KEYS: Final = frozenset({"tests_passed", "pass_counts", "pass_percentage", "num_tests", "reward"})
_NO_ERROR: Final = frozenset({"", "none", "null", "false", "ok", "no error", "n/a", "0"})
_SHOWS_TEXT: Final = frozenset({"read", "cat", "view", "open", "log", "logs", "tail", "grep", "show"})
_REFUSED_STATES: Final = frozenset(
    {"rejected", "declined", "denied", "refused", "blocked", "forbidden", "unauthorized", "invalid", "not_found"}
    | {"timeout", "timed_out", "aborted", "conflict", "failed", "failure", "reject", "deny", "out_of_stock", "sold_out"}
    | {"not_allowed", "permission_denied", "insufficient_funds", "rate_limited", "unavailable", "ineligible"}
)
_GROUNDS: Final = ("sent", "available", "eligible", "allowed", "in_stock")
_decode = json.JSONDecoder(strict=False).raw_decode
_NAMED_ERROR: Final = re.compile(
    r"\s*(?:(?P<type>[A-Za-z_][\w.]{0,80}(?:Error|Exception))\s?[:(]|(?!No )[A-Z]\w{1,15} [Ee]rror: (?![\d.±-]))"
)


def read_failure(
    result: Any, tool: Maybe[str] = "", arguments: Any = None, *, flagged: bool | None = None
) -> Maybe[Failure | None]:
    """The failure that an unwrapped result reports. `flagged` is what its span or its wrappers said."""
    found = _read(result, _Call(read_tool_name(tool), arguments, flagged is False), MAX_DEPTH)
    return _as_failure(result) if flagged and type(found) is not Failure else found


def _as_failure(result: Any) -> Failure:
    if type(result) is dict:
        return _from_object(result)
    return Failure("" if result is None or isinstance(result, Missing) else as_text(result))


def _read(result: Any, call: _Call, depth: int, is_data: bool = False) -> Maybe[Failure | None]:
    """`is_data` is for the value of a field of the tool's own, whose words need not be about the call."""
    if type(result) is str:
        return _read_text(result, call, depth, is_data)
    if type(result) is dict:
        return _read_object(result, call, depth)
    if type(result) is list and depth and 0 < len(result) <= MAX_ITEMS:
        # A batch of commands fails with any of them. Any other list fails only if it is nothing but errors.
        found = [_read(item, call, depth - 1, is_data or len(result) > 1) for item in result]
        failures = [one for one in found if type(one) is Failure]
        if failures and (len(failures) == len(found) or failures[0].from_program):
            return failures[0] if failures[0].from_program or _SHOWS_TEXT.isdisjoint(call.tool.words) else UNCLEAR
        return found[0] if len(found) == 1 else None
    return None


def _read_text(text: str, call: _Call, depth: int, is_data: bool) -> Maybe[Failure | None]:
    fine = call.called_fine
    if (said := meaning("results", text)) == "ok":
        return None
    if exited := _EXIT_TEXT.match(text):
        is_quiet_no = exited[1] == "1" and not text[exited.end() :].strip()
        return Failure(text, from_program=True) if int(exited[1]) and not is_quiet_no else None
    if (named := _NAMED_ERROR.match(text)) or english("error_opening").match(text.lstrip()[:CHARS_READ].lower()):
        is_long = "\n" in text.strip()
        if call.tool.runs_programs and _ENDS_WELL.search(text.rstrip()[-OUTPUT_TAIL:]):
            return None if fine else UNCLEAR  # an error that the program got past, as pip's on other packages
        refuses = call.tool.writes and (not is_long or type(_read_prose(text, call)) is Failure)
        if (fine and not refuses) or (is_long and not _SHOWS_TEXT.isdisjoint(call.tool.words)):
            return None if fine and is_long else UNCLEAR  # it may be the content of a log
        return Failure(text, as_code(named["type"]) if named else None)
    if said == "failed":
        return Failure(text)
    if depth and text.startswith("{"):
        try:
            return _read(_decode(text)[0], call, depth - 1)  # JSON, with a harness's note after it
        except (ValueError, RecursionError):
            pass
    if depth and is_printed(text):
        printed = read_printed(text)
        return (None if fine else UNCLEAR) if printed is None else _read_inner(printed, call, depth)
    if is_printed_otherwise(text):
        flag = printed_flag(text)
        return Failure(text) if flag else None if fine or flag is False else UNCLEAR
    return _read_prose(text, call, is_data)


def _read_prose(text: str, call: _Call, is_data: bool = False) -> Maybe[Failure | None]:
    # Data is read as a program's output is: for nothing more than a sound of trouble.
    tool = call.tool._replace(writes=False, runs_programs=True) if is_data or text.startswith("[(") else call.tool
    words = raised[2] if text.endswith(")") and (raised := _PRINTED_EXCEPTION.fullmatch(text)) else text
    reading = read_sentence(words, tool, (echo for echo in call.texts() if " " in echo.strip()), call.called_fine)
    return None if reading == "ok" else Failure(text) if reading == "failed" else UNCLEAR


def _read_object(result: dict[str, Any], call: _Call, depth: int) -> Maybe[Failure | None]:
    tool = call.tool
    if not _OTHER_SPELLINGS.keys().isdisjoint(result):
        result = {_OTHER_SPELLINGS.get(key, key): value for key, value in result.items()}
    if _says_nothing(result):
        is_refused = tool.writes and _write_was_refused(result, call)
        return _from_object(result) if is_refused else _read_contents(result, call, depth)
    if result.get("isError") is True or result.get("is_error") is True or _is_an_error_object(result):
        return _from_object(result)
    if (exited_badly := _exited_badly(result, tool)) is not None:
        return _from_object(result)._replace(from_program=True) if exited_badly else None
    success, ok = result.get("success"), result.get("ok")
    says_no = success is False or ok is False or "false" in (success, ok)
    if _has_an_error(result):
        if says_no or len(_own_fields(result)) < RECORD_FIELDS:
            return _from_object(result)
        return None if call.called_fine else UNCLEAR
    if type(data := result.get("data")) is dict and (found := _read_graphql(result, data)) is not None:
        return found
    if tool.writes and (says_no or _write_was_refused(result, call)):
        return _from_object(result)
    if says_no or _is_negative(result):
        # Beside other fields, "failed" describes what was looked up. From a checker it is a verdict.
        bare = result.keys() <= _ENVELOPE_KEYS and ("status" in result or any(key in result for key in _MESSAGE_KEYS))
        if tool.checks:
            return None
        is_all_it_says = result.keys() <= {"ok", "success"} and tool.words and tool.kind != "read"
        if bare or is_all_it_says or result.keys() <= {"errors", "data", "extensions"}:
            return _from_object(result)
        return UNCLEAR if says_no else None
    return _read_contents(result, call, depth)


def _says_nothing(result: dict[str, Any]) -> bool:
    """Whether it has no field that may tell of an error, but for a status in other words. Most results are such."""
    telling = _TELLING_KEYS.intersection(result)
    status = result.get("status") if len(telling) == 1 else None
    return not telling or (type(status) is str and status.lower() not in ("error", "failed", "failure"))


def _read_graphql(result: dict[str, Any], data: dict[str, Any]) -> Maybe[Failure | None]:
    """GraphQL answers with `errors` beside null data, or with `userErrors` inside a mutation's own field."""
    if result.get("errors"):
        return _from_object(result) if all(value is None for value in data.values()) else UNCLEAR
    refused = any(type(value) is dict and value.get("userErrors") for value in data.values())
    return _from_object(result) if refused else None


def _write_was_refused(result: dict[str, Any], call: _Call) -> bool:
    """Whether its status is a refusal that it did not ask for, its action's flag is false, or it hit nothing."""
    is_own_verb, state = call.tool.is_own_verb, result.get("status") or result.get("state") or result.get("decision")
    if type(state) is str and (state := state.lower()) in _REFUSED_STATES:
        return not is_own_verb(state) and not any(state[:4] in text[:20].lower() for text in call.texts())
    if 0 not in result.values():  # nor is False, which equals it
        return False
    if {value for key, value in result.items() if type(value) is int and _HIT_COUNT.fullmatch(str(key))} == {0}:
        return True
    flags = (key for key, value in result.items() if value is False and type(key) is str)
    is_confirmed = any(value is True or str(key).lower().endswith("id") for key, value in result.items())
    may_run_out = call.tool.verb in WORDS["taking_verbs"] and len(result) <= RECORD_FIELDS
    grounds = _GROUNDS if may_run_out and not is_confirmed else ("sent",)
    return any(key in grounds or (is_own_verb(key) and key.endswith(("ed", "_status"))) for key in flags)


def _read_contents(result: dict[str, Any], call: _Call, depth: int) -> Maybe[Failure | None]:
    """An error inside an object counts if the object is plainly a wrapper. If it only may be one, that is unclear."""
    if not depth or len(result) > MAX_ITEMS or len(fields := _own_fields(result)) >= RECORD_FIELDS:
        return None
    is_confirmed = result.get("success") is True or result.get("ok") is True or "id" in result
    for key, value in result.items():
        is_payload, is_text = key in _PAYLOAD_KEYS, type(value) is str
        if is_text and (key in _MESSAGE_KEYS or key == "status") and not fields:
            found = _read_prose(value, call) if " " in value or not value.isascii() else None
            if found is not None and not is_confirmed:
                return found
        elif fields == [key] or (
            (type(value) in (dict, list) and (key in fields or key == "status")) or (is_payload and value)
        ):
            found = _read_inner(value, call, depth, is_data=bool(fields) or is_confirmed)
            if type(found) is Failure and is_payload and not fields:
                return found
            if found is not None and (type(value) is not list or len(value) == 1):
                return UNCLEAR
    return None


def _read_inner(value: Any, call: _Call, depth: int, is_data: bool = False) -> Maybe[Failure | None]:
    inner, flagged = unwrap_result(value)
    if flagged:
        return _as_failure(inner)
    return _read(inner, call if flagged is None else _Call(call.tool, call.arguments, True), depth - 1, is_data)


def _own_fields(result: dict[str, Any]) -> list[str]:
    return list(filter(_is_own_field, result))


@lru_cache(maxsize=4096)
def _is_own_field(key: Any) -> bool:
    """Whether the key is neither an envelope's nor a wrapper's."""
    return key not in _ENVELOPE_KEYS and key not in _PAYLOAD_KEYS and not _BOOKKEEPING.fullmatch(str(key))


def _is_an_error_object(result: dict[str, Any]) -> bool:
    """Whether it is a provider's error block, a validator's complaint, or an A2A task that failed."""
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
    codes = (status, result.get("status_code"), result.get("statusCode"), code)
    return any(type(one) is int and 400 <= one < 600 for one in codes)


def _is_negative(result: dict[str, Any]) -> bool:
    status = result.get("status")
    has_failed = type(status) is str and status.lower() in ("failed", "failure")
    return has_failed or bool(result.get("errors") and result.get("data") is None)


def _exited_badly(result: dict[str, Any], tool: ToolName) -> bool | None:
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
    if "success" in result and (tool.checks or not tool.words):
        return False
    spoke = any(result.get(stream) for stream in ("stdout", "stderr", "output", "error"))
    return spoke or any(code not in (0, 1) for code in codes)


def _from_object(result: dict[str, Any]) -> Failure:
    error = result.get("error")
    kind = (error.get("type") or error.get("code")) if type(error) is dict else None
    alone = type(error) is str and len(result) == 1
    kind = kind or result.get("error_type") or result.get("error_code")
    return Failure(as_text(error if alone else result), as_code(kind) if type(kind) is str else None)
