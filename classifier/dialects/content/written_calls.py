"""Tool calls that a reply writes out as text, in the syntax of one model family or another.

Some harnesses run such calls and send the result back as a user's message. Elsewhere it is a fault: the call leaked
into the reply, and nothing ran it.
"""

import json
import re
from collections.abc import Collection, Container, Iterator
from typing import Any, Final, NamedTuple

from classifier.dialects.content.words import says
from classifier.model.missing import TOOL_DEFINITIONS_MISSING, Maybe, Missing
from classifier.model.names import plain_name
from classifier.model.record import OTHER_TOOL

CHARS_READ: Final = 50_000
MAX_CALLS: Final = 32
MAX_PROSE: Final = 400
"""With more words than this round it, a call in ordinary notation is an illustration."""

_NAME: Final = r"([A-Za-z_][\w.-]{0,80}+)"
_MARKUP: Final = re.compile(
    "|".join(
        (
            rf"<function[=:] ?\"?{_NAME}",
            rf"<(?:\w+:|｜DSML｜)?(?:invoke|function_call|tool_call|tool_use|function|tool) name=[\"']{_NAME}",
            rf"<(?:tool_name|tool_call|function_call)>\s*{_NAME}\s*[<({{\n]",
            rf"\[TOOL_CALLS\] ?{_NAME}",
            rf"<｜tool▁sep｜>{_NAME}\s*```|<｜tool▁call▁begin｜>{_NAME}<｜tool▁sep｜>(?=\{{)",
            rf"(?:\bto=|<\|tool_call_begin\|>\s*)functions\.{_NAME}",
            rf"(?:<start_function_call>|<\|tool_call>)call:{_NAME}",
            rf"(?:<\|python_tag\|>|<\|tool_call_start\|>)\[?{_NAME}\(",
            rf"✿FUNCTION✿: ?{_NAME}|\A>>>{_NAME}\n\{{|\A\s*functions\.{_NAME}:\d+\s*\{{",
            rf"```tool_(?:code|call)\s+(?:print\()?{_NAME}\(",
            rf"^\W{{0,3}}Action(?: \d+)?\W{{0,2}}:\W{{0,3}} ?{_NAME}(?:\W{{0,3}}\s+\W{{0,3}}Action Input|\[)",
        )
    ),
    re.MULTILINE,
)
_MARKED_JSON: Final = re.compile(
    r"<\|?(?:tool_?calls?|function_?calls?|tool_use|python_tag|START_ACTION|action_start)\|?>"
    r"|\[TOOL_(?:CALLS|REQUEST)\]"
    r"|functools\[|```tool_call",
    re.IGNORECASE,
)
_CUES: Final = ("{", "<", "[TOOL_", "functions.", "✿", "```tool_", "Action")
_ARGUMENTS_OPEN: Final = re.compile(r"""\((?:\w+ ?[=:]|["')])""")
"""Every notation has this or one of the cues, which spares most replies the long patterns."""
_OBJECT: Final = re.compile(r'\{\s*"')
_NAME_KEYS: Final = ("name", "tool", "tool_name", "toolName", "function", "function_name", "action", "recipient_name")
_ARGUMENT_KEYS: Final = ("arguments", "parameters", "args", "input", "tool_input", "action_input", "params", "toolArgs")
_PLAIN: Final = re.compile(
    rf"(?:^[ \t]*(?:[Cc]all(?:ing)?:? |[Tt]ool call: |print\()?[\[`]?|[.:] ){_NAME}(?=\((?:\w+ ?[=:]|[{{\"')])"
    rf"| ?\{{\s*\")"
    rf"|^[ \t]*<{_NAME}>\s*[<{{]",
    re.MULTILINE,
)
_NEAR_A_NAME: Final = re.compile(
    "|".join(
        (
            rf"(?i:\b(?:tool|function)(?:[ _](?:call|use|name))?|\bcalling(?: tool)?|\bname)['\"*]*:?[ '\"*`]+{_NAME}"
            r"(?i:[\s,'\"*`]+(?:with )?['\"*]*(?:arguments|args|parameters|params|input)\b['\"*]*(?::| ?\{))",
            rf"\A\W{{0,8}}(?:json\s*)?\{{\s*['\"](?:name|tool)['\"]: ?['\"]{_NAME}['\"]\s*\}}\W*\Z",
            rf"\A\W{{0,8}}(?:json\s*)?\{{\s*['\"]{_NAME}['\"]: ?\{{",
            rf"\A\s*(?:<{_NAME} \w+=[^\n]*/>|@{_NAME} \w+=[^\n]*|{_NAME}\([^\n]*\);?)\s*\Z",
            rf"^[ \t]*(?:(?:const|let) )?\w+ = (?:await )?{_NAME}\(",
            rf"\b(?:I(?: will|'ll)|[Ll]et me)(?: now)? (?:call|run|use|invoke) `?{_NAME}\(\w",
        )
    ),
    re.MULTILINE,
)
"""Notations that mean a call only when the name in them is an offered tool's."""
_RESULT: Final = re.compile(
    r"\s*(?:<(?P<tag>\w*(?:response|result|output|observation|returncode)s?)\b[^>]{0,200}>"
    r"|\[?(?:observation|(?:tool|function|command|execution|code)[ _](?:result|response|output)s?)\b[^\n:\]]{0,80}[:\]]"
    r"|\[[^\]\n]{1,200}\] Result:|\[TOOL_RESULTS\]|exit ?code:? -?\d|```(?:tool_)?output)",
    re.IGNORECASE,
)
_decode = json.JSONDecoder(strict=False).raw_decode


class WrittenCall(NamedTuple):
    name: str
    arguments: Any
    """None unless they were written as JSON."""
    in_markup: bool
    """It is in a model's own markup for calls, which prose does not use."""


def find_written_calls(text: str) -> list[WrittenCall]:
    """Markup counts anywhere. Ordinary JSON or code counts only where it is most of what the reply says."""
    if not any(map(text.__contains__, _CUES)) and not ("(" in text and _ARGUMENTS_OPEN.search(text)):
        return []
    text = text[:CHARS_READ]
    marked = [
        WrittenCall(_bare(found[found.lastindex or 0]), None, True)
        for found in _MARKUP.finditer(text)
        if not _is_quoted(text, found.start())
    ]
    if marked:
        return marked[:MAX_CALLS]
    tag = _MARKED_JSON.search(text)
    in_markup = tag is not None and not _is_quoted(text, tag.start())
    spans = list(_json_calls(text, in_markup))
    if not spans:
        plain = (found for found in _PLAIN.finditer(text) if found.start() <= MAX_PROSE)
        spans = [
            (found.start(), _end_of_plain(text, found), WrittenCall(_bare(found[1] or found[2]), None, False))
            for found in plain
        ]
    if spans and not in_markup:
        prose = text[: spans[0][0]] + text[spans[-1][1] :]
        if len(prose) > MAX_PROSE or says("illustrates", prose):
            return []
    return [call for _, _, call in spans]


def unexecuted_calls(text: Maybe[str], offered: Maybe[Collection[str]], executed: Container[Any]) -> Maybe[list[str]]:
    """The offered tools whose calls the text writes out, less those that `executed` names."""
    if isinstance(text, Missing):
        return text
    if not (written := find_written_calls(text) if text else []) and isinstance(offered, Missing):
        return []
    written = [call for call in written if call.name not in executed]
    if not isinstance(offered, Missing):
        names = [call.name for call in written if call.name in offered]
        return names or [name for name in _loosely_written(text, offered) if name in offered and name not in executed]
    marked = [plain_name(call.name) or OTHER_TOOL for call in written if call.in_markup]  # no offered tool vouches
    return TOOL_DEFINITIONS_MISSING if written and not marked else marked


def _loosely_written(text: str, offered: Collection[str]) -> list[str]:
    if len(text) > 2 * MAX_PROSE or not any(map(text.__contains__, "{(=:")) or not any(map(text.__contains__, offered)):
        return []
    names = [_bare(found[found.lastindex or 0]) for found in _NEAR_A_NAME.finditer(text)]
    return [] if not names or says("illustrates", text) or "description" in text else names


def written_result(text: Maybe[str]) -> str | None:
    """The result in a user's message that is really a harness reporting on a call; None for any other message."""
    if not isinstance(text, str) or not (mark := _RESULT.match(text)):
        return None
    if mark["tag"] == "returncode" or mark[0].strip().lower().startswith("exit"):
        return text  # the mark is the result's own first line
    return text[mark.end() :].strip().removesuffix(f"</{mark['tag']}>").strip()


def _json_calls(text: str, in_markup: bool) -> Iterator[tuple[int, int, WrittenCall]]:
    done = 0
    for tried, opening in enumerate(_OBJECT.finditer(text)):
        if tried > 4 * MAX_CALLS:
            return
        if opening.start() < done:
            continue
        try:
            value, done = _decode(text, opening.start())
        except (ValueError, RecursionError):
            named = re.match(rf'\{{\s*"name":\s*"{_NAME}"', text[opening.start() : opening.start() + 200])
            if named and in_markup:
                yield opening.start(), len(text), WrittenCall(named[1], None, True)
            continue
        listed = next(filter(None, map(value.get, ("tool_calls", "tool_uses", "function_call", "tool_call"))), value)
        for entry in listed if type(listed) is list else [listed]:
            if call := _json_call(entry, in_markup):
                yield opening.start(), done, call


def _json_call(value: Any, in_markup: bool) -> WrittenCall | None:
    if type(value) is dict and type(value.get("function")) is dict:
        value = value["function"]
    if type(value) is not dict or "description" in value:  # a definition, and no call
        return None
    name = next((value[key] for key in _NAME_KEYS if type(value.get(key)) is str), None)
    arguments = next((value[key] for key in _ARGUMENT_KEYS if key in value), None)
    return WrittenCall(_bare(name), arguments, in_markup) if name and (in_markup or arguments is not None) else None


def _end_of_plain(text: str, found: re.Match[str]) -> int:
    closing = f"</{found[2]}>" if found[2] else ")" if text[found.end()] == "(" else "}"
    return max(text.rfind(closing, 0, len(text) if found[2] else found.end() + 2000), found.end())


def _is_quoted(text: str, at: int) -> bool:
    """Whether the place is inside inline code, as when a reply explains the markup."""
    return text[text.rfind("\n", 0, at) + 1 : at].count("`") == 1


def _bare(name: str) -> str:
    return name.removeprefix("functions.").removeprefix("default_api.").removesuffix(".call").rstrip(".")
