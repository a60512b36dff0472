"""Reading the JSON-like values that traces hold."""

import json
import math
import re
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import msgspec

from classifier.model.missing import Missing

_NESTING = frozenset({dict, list, tuple})
SCALARS = frozenset({str, int, float, bool, type(None)})
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=lambda _: None).encode
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:'[a-z]+)?")
_NUMBER = re.compile(r"(?:(?<![A-Za-z\d])|(?<=USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR))\d+(?:[.,]\d+)*")
_GROUP_GAP = re.compile(r"(?<=\d)[ '’\u00a0\u2009\u202f](?=\d{3}(?!\d))")
_SWAP_MARKS = str.maketrans(",.", ".,")
_ENGLISH_NUMBER = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?|\d+(\.\d+)?")


def leaves(value: Any) -> list[tuple[str, Any]]:
    """Every scalar in a value, in order, with the nearest key above it."""
    found = []
    pending = [("", value)]
    while pending:
        key, value = pending.pop()
        if type(value) not in _NESTING:
            found.append((str(key), value))
        elif type(value) is dict:
            pending += reversed(value.items())
        else:
            pending += zip(repeat(key), reversed(value))
    return found


def keys(value: Any) -> list[str]:
    """Every key in a value, at any depth."""
    found: list[str] = []
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            found += map(str, value)
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return found


def hidden_part(value: Any) -> Missing | None:
    """The first part of a value that is missing, if any."""
    pending = [value]
    while pending:
        if type(value := pending.pop()) is Missing:
            return value
        if type(value) in _NESTING:
            pending += reversed(value.values() if type(value) is dict else value)
    return None


def dig(value: Any, path: tuple[str, ...]) -> Any:
    """The value at a path of keys and list indexes; None where there is none."""
    for step in path:
        if isinstance(value, Missing):
            break
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else str(value) if type(value) is int else _as_json(value)


def from_json(text: str | bytes, otherwise: Any) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return otherwise


def as_number(value: Any) -> float | None:
    """A finite number, also from its text, since resource attributes set by environment are always text."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_names(value: Any) -> list[str]:
    """A list attribute, given as an array, a JSON array or comma-separated text."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("[") else value.split(",") if value else []
        except (ValueError, RecursionError):
            value = [part.strip("'\" ") for part in value.strip("[] ").split(",")]
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [as_text(item).strip() for item in items]


def mentions(text: str, name: str, start: int = 0, stop: int | None = None) -> int:
    """Where `name` first stands in `text` other than inside a longer word or number; -1 if nowhere."""
    at = text.find(name, start, stop)
    while at >= 0:
        end = at + len(name)
        if not (_joins(text[at - 1 : at], name[:1]) or _joins(text[end : end + 1], name[-1:])):
            break
        at = text.find(name, end, stop)
    return at


def _joins(left: str, right: str) -> bool:
    # Only ASCII, because many scripts put no space round an id.
    return left.isascii() and left.isalnum() and right.isalnum()


def words(text: str) -> list[str]:
    """The words of a text, in lower case. In Chinese and Japanese, which put no space round one, each character."""
    return _WORD.findall(text.casefold().replace("’", "'"))


def numbers(text: str) -> set[float]:
    """The numbers that a text writes out, without their signs. `1,200.50` and `1.200,50` are the same.

    `1 200` may be one number or two, and gives all three.
    """
    found = _NUMBER.findall(f"{text} {_GROUP_GAP.sub('', text)}")
    written = (one if _ENGLISH_NUMBER.fullmatch(one) else one.translate(_SWAP_MARKS) for one in found)
    return {float(one.replace(",", "")) for one in written if _ENGLISH_NUMBER.fullmatch(one)}


def plain_source(name: str) -> str:
    name = name.strip().casefold()
    return name.removeprefix("https://").removeprefix("http://").removeprefix("www.").rstrip("/")


def source_spellings(name: str) -> list[str]:
    """The ways to cite a source: `kb/a.md#3` may also be cited as `kb/a.md` or `a.md`."""
    name = plain_source(name)
    whole = name.partition("#")[0]
    return [spelling for spelling in (name, whole, whole.rpartition("/")[2]) if spelling]


def clean_text(value: Any, length: int = 256) -> str | None:
    """Text that is fit for a record: bounded, and valid Unicode. None for what is unset or missing."""
    if value is None:
        return None
    if type(value) is str and value.isascii():
        return value[:length]
    if isinstance(value, Missing):
        return None
    text = as_text(value)[:length]
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
