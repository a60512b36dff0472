"""Values embedded in attributes: JSON, JSON encoded twice, Python reprs, and what telemetry did to them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Final

import msgspec

from classifier.dialects.content.printed import read_printed
from classifier.model.missing import (
    CONTENT_REDACTED,
    CONTENT_TOO_LARGE,
    CONTENT_TRUNCATED,
    CONTENT_UNREADABLE,
    Maybe,
    Missing,
)
from classifier.model.spans import Span

MAX_ENCODINGS: Final = 4
MAX_VALUES: Final = 250_000
"""In one text. A parsed value takes up to 200 bytes, however short it is written."""
MAX_VALUES_A_TRACE: Final = 800_000
_SMALL: Final = 200
MAX_DEPTH: Final = 64

NOT_JSON: Final = object()
"""What `parse` gives for plain text."""

_OPENINGS: Final = frozenset('{["')
_decode = msgspec.json.Decoder().decode

# What scrubbers write. A typed placeholder such as <EMAIL_ADDRESS> is what a model sees, so it is not among these.
_MARKER = r"__redacted__|[\[<](?:redacted|filtered|masked|scrubbed[^\]>]{0,80}|elided|omitted|not serializable)[\]>]"
_WHOLE_MARKER = re.compile(rf"\s*(?:{_MARKER}|redacted|\*{{3,}})\s*", re.IGNORECASE)
_INNER_MARKER = re.compile(_MARKER, re.IGNORECASE)
_CUT_MARK = re.compile(r"(?:\.\.\.|…)? ?[\[(<][^\[(<]{0,30}truncated[^\])>]{0,30}[\])>]\s*$|\.\.\. ?truncated$", re.I)
_MARKER_OPENINGS: Final = frozenset("_[<rR*")
_MARK_WORDS: Final = ("redacted", "filtered", "masked", "scrubbed", "elided", "omitted", "truncated")
_MARK_WORD = re.compile(f"ed(?:{'|'.join(f'(?<={word})' for word in _MARK_WORDS)})")
"""Finds any of them by the ending that they share, in one pass over the text."""
_REPR_START = re.compile(r"\[*\s*(?:\{\s*'|\[\s*')")


_allowance: ContextVar[list[int] | None] = ContextVar("allowance", default=None)
SHORTEST_LIMIT: Final = 16
SHORTEST_GUESSED_LIMIT: Final = 64


class bounded_parsing:
    """A context in which all that is parsed shares one bound. Past that, values are Missing."""

    def __enter__(self) -> None:
        self._outer = _allowance.get()
        _allowance.set([MAX_VALUES_A_TRACE])

    def __exit__(self, *_: object) -> None:
        _allowance.set(self._outer)  # A token would fail in a task that was interrupted, and is closed from outside.


def _is_affordable(text: str) -> bool:
    values = len(text) // 8 if len(text) < 20 * _SMALL else text.count(",") + text.count("{") + text.count("[")
    allowance = _allowance.get() or [MAX_VALUES]
    if values > min(MAX_VALUES, allowance[0]):
        return False
    allowance[0] -= values
    return True


def is_marker(text: str) -> bool:
    """Whether the whole text is what a scrubber leaves in place of a value."""
    return len(text) < 100 and text.lstrip()[:1] in _MARKER_OPENINGS and _WHOLE_MARKER.fullmatch(text) is not None


def has_cut_mark(text: str) -> bool:
    return "runcated" in text[-70:].lower() and _CUT_MARK.search(text[-80:]) is not None


def parse(text: str) -> Any:
    """The object, array or string that the text encodes; CONTENT_TRUNCATED if it breaks off; else NOT_JSON."""
    if text[:1] not in _OPENINGS and (text := text.strip())[:1] not in _OPENINGS:
        return NOT_JSON
    if len(text) > _SMALL and not _is_affordable(text):
        return CONTENT_TOO_LARGE
    try:
        return _decode(text)
    except RecursionError:
        return CONTENT_UNREADABLE
    except (msgspec.MsgspecError, UnicodeError):
        return _parse_leniently(text)


def _parse_leniently(text: str) -> Any:
    if _REPR_START.match(text):
        return _parse_repr(text)
    try:
        # NaN stays text so that equal results compare equal.
        return json.loads(text, strict=False, parse_constant=str, parse_int=_integer)
    except RecursionError:
        return CONTENT_UNREADABLE
    except json.JSONDecodeError as error:
        if text[0] == '"' and text[1:2] not in ("{", "["):
            return NOT_JSON
        return CONTENT_TRUNCATED if _breaks_off(text, error) else NOT_JSON


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) < 1000 else digits


def _breaks_off(text: str, error: json.JSONDecodeError) -> bool:
    """Whether the text is JSON up to its end, or up to a mark of cutting."""
    if error.msg.startswith("Extra data"):
        return False
    rest = text[error.pos :]
    if error.msg.startswith("Unterminated") or (error.msg.startswith("Invalid \\u") and len(rest) < 7):
        return True
    if any(word.startswith(rest) for word in ("true", "false", "null", "-", ".", "e+", "e-")):
        return True
    return len(text) > 8 and (text.endswith(("...", "…")) or has_cut_mark(text))


def _parse_repr(text: str) -> Any:
    if '"' not in text and "\\" not in text:
        try:
            return _decode(text.replace("'", '"'))
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            pass
    if (printed := read_printed(text)) is not None:
        return printed
    closed = text.count("{") <= text.count("}") and text.count("[") <= text.count("]")
    return NOT_JSON if closed else CONTENT_TRUNCATED


def read_value(value: Any, encodings: int = MAX_ENCODINGS) -> Maybe[Any]:
    """Parsed JSON out of however many encodings, or the plain text. Missing when scrubbed whole or cut."""
    if type(value) is not str:
        return value.decode(errors="replace") if type(value) is bytes else value
    parsed = parse(value)
    if parsed is NOT_JSON:
        return CONTENT_REDACTED if is_marker(value) else value
    if not encodings:
        return CONTENT_UNREADABLE
    return read_value(parsed, encodings - 1) if type(parsed) is str else parsed


def read_arguments(value: Any, *, intact: bool) -> tuple[Maybe[Any], Maybe[bool]]:
    """A tool call's arguments, and whether they are malformed.

    `intact` says that the value came inside a document that parsed, so no length limit can have cut it.
    """
    if value is None or value == "":
        return {}, False
    arguments = read_value(value)
    if arguments is CONTENT_TRUNCATED and intact and not (has_cut_mark(value) or value.endswith(("...", "…"))):
        return value, True
    if isinstance(arguments, Missing):
        return arguments, arguments
    if type(arguments) is str:
        # Free-form tools take bare text, so only a failed attempt at an object is known to be malformed.
        return arguments, arguments.lstrip().startswith(("{", "```"))
    return arguments, False


def hide_scrubbed(value: Any, written: Any = None) -> tuple[Maybe[Any], Missing | None]:
    """The value with Missing in place of each scrubbed, cut or too deeply nested part, and one such reason.

    `written` is what the value was parsed from, where the caller has it. Searching that is quicker than a walk.
    """
    if type(written) is str and (type(value) is dict or type(value) is list) and _is_plain(written.lower()):
        return value, None
    found: list[Missing] = []
    cleaned = _hide(value, found, MAX_DEPTH)
    return cleaned, found[0] if found else None


def _is_plain(text: str) -> bool:
    """Whether nothing that the text encodes can be scrubbed, cut or too deep."""
    is_shallow = len(text) <= 2 * MAX_DEPTH or text.count("{") + text.count("[") <= MAX_DEPTH
    return is_shallow and not (_MARK_WORD.search(text) or "***" in text or "serializ" in text)


def _hide(value: Any, found: list[Missing], depth: int) -> Any:
    kind = type(value)
    if kind is str:
        if value == "REDACTED" or "****" in value or value == "***":
            found.append(CONTENT_REDACTED)
            return CONTENT_REDACTED if is_marker(value) else value
        if ("[" in value or "<" in value or "__" in value) and _INNER_MARKER.search(value):
            found.append(CONTENT_REDACTED)
            return CONTENT_REDACTED
        if len(value) > 12 and has_cut_mark(value):
            found.append(CONTENT_TRUNCATED)
        return value
    if kind is dict or kind is list:
        if not depth:
            found.append(CONTENT_UNREADABLE)
            return CONTENT_UNREADABLE
        if kind is list:
            return [_hide(item, found, depth - 1) for item in value]
        return {key: _hide(item, found, depth - 1) for key, item in value.items()}
    if kind is Missing:
        found.append(value)
    elif kind is bytes:
        return value.decode(errors="replace")
    elif kind is float and value != value:
        return "NaN"
    return value


def label(value: Any) -> str | None:
    """Text that is not empty, or None."""
    return value if type(value) is str and value else None


def read_label(attributes: Mapping[str, Any], *keys: str) -> str | None:
    """The first of the keys that holds text or a number."""
    for key in keys:
        if (value := attributes.get(key)) is None:
            continue
        if type(value) is str and value:
            return value
        if type(value) in (int, float) and abs(value) < 2**64:
            return str(value)
    return None


def as_text(value: Any) -> str:
    """Text as it is; anything else as JSON."""
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (RecursionError, ValueError, TypeError):
        return ""


class Truncation:
    """Tells whether a text was cut. A cut one is as long as the trace's longest, so a longer one ends the search."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._unread = _strings(spans)
        self._length = SHORTEST_LIMIT
        self._longest: list[str] = []
        self._proven: bool | None = None

    def is_cut(self, text: str) -> bool:
        length = len(text)
        if length > SHORTEST_LIMIT and has_cut_mark(text):
            return True
        if length < self._length:
            return False
        for other in self._unread:
            if len(other) > self._length:
                self._length, self._longest = len(other), [other]
                if self._length > length:
                    return False
            elif len(other) == self._length:
                self._longest.append(other)
        if length != self._length:
            return False
        if self._proven is None:
            self._proven = any(parse(other) is CONTENT_TRUNCATED for other in self._longest)
        return self._proven or (_is_round(length) and not text.rstrip().endswith((".", "!", "?", "}", "]")))


def _is_round(length: int) -> bool:
    return length >= SHORTEST_GUESSED_LIMIT and (length % 50 == 0 or length % 64 == 0 or length % 256 == 255)


def _strings(spans: Sequence[Span]) -> Iterator[str]:
    for span in spans:
        for attributes in (span.attributes, *(event.attributes for event in span.events if event.body is None)):
            for value in attributes.values():
                if type(value) is str:
                    yield value
