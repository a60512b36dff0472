"""What a tool's own words say came of its call, where no flag or field does.

These are English. A short result that is not has an unknown outcome, and so has a write that shows no sign either way.
"""

import re
from collections.abc import Iterable
from typing import Final, Literal

from classifier.dialects.content.words import english, meaning, says
from classifier.model.tools import ToolName

Reading = Literal["ok", "failed", "unknown"]

SHORT_TEXT: Final = 400
OUTPUT_TAIL: Final = 600


_SPEECH: Final = re.compile(r"\bI\b")
_WORD_BREAK: Final = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
_SENTENCE_END: Final = re.compile(r"(?<=[.!?])\s|\n")

_SEARCHES: Final = frozenset({"search", "websearch", "lookup", "look", "grep", "glob", "find", "query"})
_SMALL_WORD: Final = re.compile(r"(?<![\w./@-])[a-z]{2,}(?![\w/@,(=-]|\.\w)")
_ACCENTED: Final = re.compile(r"[^\W\d_\x00-\x7f\u00aa\u00b2-\u00be\u2070-\u209f]")
_FAILED_CHECK: Final = re.compile(
    r"^(?:error(?:\[E\d+\])?: |FAILED\b|FAIL\b|--- FAIL|npm (?:ERR!|error)|\S*make(?:\[\d+\])?: \*\*\*|fatal: )"
    r"|\bBUILD FAIL(?:ED|URE)\b|\b(?:[Bb]uild|[Cc]ompilation) (?i:failed)\b|\b[Ff]ailed to (?:compile|build)\b"
    r"|\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|\berror (?:TS|CS)\d+:|:\d+:(?:\d+:)? (?:fatal )?error\b"
    r"|\btest result: FAILED|\b(?:Failures|Errors|Failed): +[1-9]"
    r"|^\[?ERROR[\]:] (?i:failed|could not|no matching)|^\W{0,3}(?:Error|ERROR): .*\s*\Z",
    re.MULTILINE,
)
_IDENTIFIER: Final = re.compile(r"(?![45]\d\d$)[#$]?[\w.:/@-]*\d[\w.:/@-]*", re.ASCII)


def is_waiting(text: str) -> bool:
    """Whether the call waits for an approval, for input or for someone to sign in."""
    text = text[:SHORT_TEXT].lower()
    found = None if text.isalnum() else english("waiting").search(text)
    return found is not None and not says("not_waiting", text[: found.start()])


def is_waiting_status(status: str) -> bool:
    """Whether a status or a key, such as `pending_approval` or `inputRequired`, says that the call waits."""
    is_one_word = status.isalpha() and status.islower()
    return not is_one_word and bool(english("waiting_status").fullmatch(_WORD_BREAK.sub(" ", status[:60]).lower()))


def ends_in_failure(output: str) -> bool:
    """Whether the last lines of a build's or a test run's output report a failure."""
    return _FAILED_CHECK.search(output[-OUTPUT_TAIL:]) is not None


def read_sentence(text: str, tool: ToolName, echoes: Iterable[str], called_fine: bool) -> Reading:
    """Reads a result in prose. `echoes` are the call's arguments, and `called_fine` is a flag that denies an error."""
    if english("not_a_tool").match(text[:200].lower()):
        return "failed"
    if len(text) > SHORT_TEXT:
        opening = _SENTENCE_END.split(text[:SHORT_TEXT], 1)[0]
        refuses = tool.writes and len(opening) < 120 and read_sentence(opening, tool, echoes, called_fine) == "failed"
        return "failed" if refuses else "ok"
    if not tool.runs_programs:
        for echo in echoes:
            text = text.replace(echo, "0")
        if _is_foreign(text):
            return "unknown"
    is_own_voice = not (tool.runs_programs or tool.checks or "\n" in text.strip())
    if is_own_voice and not tool.writes and says("complaint", text):
        return "failed"
    if says("no_hits", text) or (not _SEARCHES.isdisjoint(tool.words) and says("about_finding", text)):
        return "ok"
    if tool.writes and tool.verb != "send" and text.endswith("?") and not _SENTENCE_END.search(text):
        return "unknown"
    if tool.writes and not _SPEECH.search(text):
        return _read_write(english("harmless").sub("0", text.lower().replace("\u2019", "'")), tool)
    if is_own_voice and tool.kind is None and says("bad_value", text):
        return "failed"
    if called_fine or not says("trouble", text):
        return "ok"
    return "failed" if _names_own_failure(text, tool) else "unknown"


def _read_write(text: str, tool: ToolName) -> Reading:
    """Reads a write's answer, in lower case. Its first sentence decides unless the rest says otherwise."""
    first, *others = _SENTENCE_END.split(text.strip(), 1)
    refusals = [word for word in english("refusal").finditer(first) if not tool.is_own_verb(word[0])]
    signs = [word for word in english("success").finditer(text) if _is_a_sign(word, tool)]
    if not refusals:
        if says("complaint", "".join(others)):
            return "unknown" if signs and signs[0].start() < len(first) else "failed"
        is_an_id = not any(map(str.isalpha, text)) or (" " not in text.strip() and any(map(str.isdigit, text)))
        troubles = (word for word in english("trouble").finditer(text) if not tool.is_own_verb(word[0]))
        return "ok" if (signs or is_an_id) and not any(troubles) else "unknown"
    signs = [word for word in signs if not word[0].endswith("ing")]  # in "Booking rejected" it is the subject
    if any(word[0].startswith("success") or (word[0].endswith("ed") and tool.is_own_verb(word[0])) for word in signs):
        return "unknown"  # it worked in part, or in spite of something
    # In "the order has shipped and cannot be cancelled", what is done is the reason for the refusal.
    own_verb_refused = any(tool.is_own_verb(word) for one in refusals for word in first[one.end() :].split()[:3])
    return "unknown" if signs and signs[0].start() < refusals[0].start() and not own_verb_refused else "failed"


def _is_a_sign(word: re.Match[str], tool: ToolName) -> bool:
    """Whether a word of success is one from this tool, and is not taken back by the words before it."""
    is_setback = english("refusal").fullmatch(word[0]) or english("setback").fullmatch(word[0])
    return (not is_setback or tool.is_own_verb(word[0].split()[-1])) and not says("undoes", word.string[: word.start()])


def _names_own_failure(text: str, tool: ToolName) -> bool:
    """Whether it opens by saying that the tool's action failed. From a look-up or a check, that may be the answer."""
    opening = english("own_failure").match(text.lower())
    if opening is None or not tool.words or tool.kind == "read" or tool.checks:
        return False
    said = opening["subject"] or opening["action"]
    return not said or any(len(word) > 2 and word in said for word in tool.words)


def _is_foreign(text: str) -> bool:
    """Whether it is words with no sign of English: in other letters, or enough of them to make a sentence."""
    if text.isascii():
        is_sentence = len(_SMALL_WORD.findall(text)) >= (2 if text[:1].isupper() else 4)
        return is_sentence and not (says("english", text) or says("success", text) or says("refusal", text))
    return _ACCENTED.search(text) is not None and not says("english", text)


def may_be_an_error(result: object) -> bool:
    """Whether a result with no mark could be an exception's message: any text but an id or a plain word of success."""
    text = result.strip() if type(result) is str else ""
    if not text or _IDENTIFIER.fullmatch(text) or meaning("results", text) == "ok":
        return False
    return len(text) > 300 or not says("worked", text) or says("doubt", text)
