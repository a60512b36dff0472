"""Finding values in a row, however its keys, ids and times are spelled."""

import base64
import hashlib
import re
from functools import cache
from typing import Any

import msgspec

from classifier.decode.fields import WrongShape
from classifier.decode.jsontext import check_depth, parse_json
from classifier.decode.times import time_ns
from classifier.model.errors import Rejected

Row = dict[str, Any]

_UNDERSCORED = re.compile(r"_([a-z])")
_HEX = re.compile(r"[0-9a-fA-F]+")
_PADDED_BASE64 = re.compile(r"[\w+/-]{10}[AEIMQUYcgkosw048]=|[\w+/-]{21}[AQgw]==", re.ASCII)
_NUMBER = re.compile(r"[0-9]{1,20}(\.[0-9]{1,20})?")


@cache
def spellings(key: str) -> tuple[str, ...]:
    """A snake_case key, and the same in camelCase."""
    return tuple(dict.fromkeys((key, _UNDERSCORED.sub(lambda letter: letter[1].upper(), key))))


def has(row: Row, keys: str) -> bool:
    """Whether the row has each of the space-separated keys, even as null."""
    return all(any(spelled in row for spelled in spellings(key)) for key in keys.split())


def pick(row: Any, paths: str) -> Any:
    """The value at the first of the space-separated paths that has one.

    `status.code` is `code` inside `status`, where `status` may be JSON text, or a table's column of that whole name.
    """
    for path in paths.split():
        value = _get(row, path)
        if value is None and "." in path:
            head, _, rest = path.partition(".")
            value = pick(parsed(_get(row, head)), rest)
        if value is not None:
            return value
    return None


def _get(holder: Any, key: str) -> Any:
    for spelled in spellings(key) if type(holder) is dict else ():
        value = holder.get(spelled)
        if value is not None and value != "" and value == value:  # pandas writes NaN for an empty cell
            return value
    return None


def parsed(value: Any, starts: str = "{[") -> Any:
    """The value that JSON text stands for, since tables store objects as text. Anything else is given back."""
    if type(value) is not str or not value.startswith(tuple(starts)):
        return value
    try:
        document = parse_json(value.encode())
        check_depth([document])
    except Rejected:
        return value
    return document


def object_at(row: Row, paths: str) -> Row:
    value = parsed(pick(row, paths))
    return value if type(value) is dict else {}


def rows_at(row: Row, paths: str) -> list[Row]:
    value = parsed(pick(row, paths))
    return [item for item in value if type(item) is dict] if type(value) is list else []


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return "" if value is None else value if type(value) is str else msgspec.json.encode(value).decode()


def as_id(value: Any, size: int) -> bytes:
    """An OTLP id of `size` bytes. One that is no such id, as a UUID is none for a span, is hashed into one."""
    if value is None:
        return b""
    if type(value) is int and 0 <= value < 256**size:
        return value.to_bytes(size)
    if type(value) not in (str, int):
        raise WrongShape("an id must be text or a whole number")
    written = str(value)
    digits = written.removeprefix("tr-").removeprefix("0x")
    digits = digits.replace("-", "") if len(digits) == 36 else digits
    if len(digits) <= 2 * size and _HEX.fullmatch(digits):
        return bytes.fromhex(digits.zfill(2 * size))
    if _PADDED_BASE64.fullmatch(written) and len(raw := base64.b64decode(written, altchars=b"-_")) == size:
        return raw
    return hashlib.sha256(written.encode()).digest()[:size]


def as_time(value: Any) -> int:
    """Nanoseconds since 1970, or 0 where no time is given. JavaScript's SDK writes seconds and nanoseconds apart."""
    if type(value) is list and [type(part) for part in value] == [int, int]:
        value = value[0] * 10**9 + value[1]
    elif type(value) is str and (number := _NUMBER.fullmatch(value)):
        value = float(value) if number[1] else int(value)
    nanoseconds = time_ns(value)
    if nanoseconds is None and not isinstance(value, int | float | None):
        raise WrongShape("a time must be ISO 8601 or a number since 1970")
    return nanoseconds or 0
