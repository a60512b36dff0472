"""Parsing one JSON text as programs really write it."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from classifier.decode.jsonbounds import heavy_parts, is_heavy
from classifier.decode.rejections import MAX_JSON_DEPTH, json_too_deep
from classifier.model.errors import Rejected

_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_DIGITS = 4000


class InvalidJson(Rejected):
    """`line` counts from 1 within the text."""

    def __init__(self, detail: str, line: int) -> None:
        super().__init__("invalid_json", detail)
        self.line = line


def parse_json(text: bytes) -> Any:
    """Text that is too heavy to parse whole loses its heaviest values."""
    return next(heavy_parts(text, _parse, split=False)) if is_heavy(text) else _parse(text)


def parse_json_in_parts(text: bytes) -> Iterator[Any]:
    """Like `parse_json`, but a heavy export comes as several smaller ones. Taking each may raise Rejected too."""
    return heavy_parts(text, _parse, split=True) if is_heavy(text) else iter([_parse(text)])


def _parse(text: bytes) -> Any:
    """NaN, huge numbers and control characters are read. Lone surrogates and invalid UTF-8 become U+FFFD."""
    try:
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _without_surrogates(json.loads(text.decode(errors="replace"), strict=False, parse_int=_integer), 0)
    except RecursionError:
        raise json_too_deep() from None
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            raise InvalidJson("the JSON is cut short", error.doc.rstrip().count("\n") + 1) from None
        problem = error.msg.removesuffix(" at").removesuffix(" (decode using utf-8-sig)")
        raise InvalidJson(f"{problem[0].lower()}{problem[1:]} at column {error.colno}", error.lineno) from None


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        children = (child for parent in level for child in (parent.values() if type(parent) is dict else parent))
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return
    raise json_too_deep()


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _MAX_DIGITS else digits


def _without_surrogates(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if not isinstance(value, list | dict):
        return value
    if depth >= MAX_JSON_DEPTH:
        raise json_too_deep()
    if isinstance(value, list):
        return [_without_surrogates(item, depth + 1) for item in value]
    return {_without_surrogates(key, depth): _without_surrogates(item, depth + 1) for key, item in value.items()}
