"""Taking values out of JSON that nobody has validated, however its keys, ids and times are spelled.

An absent field is empty, and one of the wrong type is refused.
"""

import base64
import hashlib
import re
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

import msgspec

from classifier.decode.jsontext import check_depth, parse_json
from classifier.model.errors import Rejected

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST_NS = 2**63
TRACE_ID_BYTES = 16
SPAN_ID_BYTES = 8
_HEX = re.compile(r"[0-9a-fA-F]+")
_MALFORMED = b"?"
"""Of no id's length, so that it is refused later. An empty id would pass for "no parent"."""
Row = dict[str, Any]

_PADDED_BASE64 = re.compile(r"[\w+/-]{10}[AEIMQUYcgkosw048]=|[\w+/-]{21}[AQgw]==", re.ASCII)
_NUMBER = re.compile(r"[0-9]{1,20}(\.[0-9]{1,20})?")


class WrongShape(Rejected):
    """The detail names the field, never its content."""

    def __init__(self, detail: str) -> None:
        super().__init__("wrong_shape", detail)


def within(name: str, error: Rejected) -> Rejected:
    """The error, with the name of what was being read before that of a field."""
    return WrongShape(f"{name}: {error.detail}") if isinstance(error, WrongShape) else error


def section(holder: Row, key: str) -> Row:
    value = holder.get(key)
    if value is not None and type(value) is not dict:
        raise WrongShape(f"`{key}` must be an object")
    return value or {}


def sections(holder: Row, key: str) -> list[Row]:
    value = holder.get(key)
    if value is not None and not (isinstance(value, list) and all(type(item) is dict for item in value)):
        raise WrongShape(f"`{key}` must be a list of objects")
    return value or []


def text(holder: Row, key: str) -> str:
    value = holder.get(key)
    if type(value) in (dict, list):
        raise WrongShape(f"`{key}` must be a string")
    return "" if value is None else str(value)


def whole_number(holder: Row, key: str, bits: int = 64) -> int:
    """An unsigned number, which may be written as a string. One that does not fit is 0, which OTLP reads as unset."""
    value = holder.get(key) or 0
    try:
        number = int(value) if not isinstance(value, str) or value.isdigit() else int(float(value))
    except (TypeError, ValueError, OverflowError):
        if not isinstance(value, float):
            raise WrongShape(f"`{key}` must be a number") from None
        return 0
    return number if 0 <= number < 1 << bits else 0


def without_nulls(**fields: Any) -> Row:
    return {name: value for name, value in fields.items() if value is not None}


def time_ns(value: object) -> int | None:
    """From ISO 8601 (UTC where it names no zone), or from seconds, milli-, micro- or nanoseconds since 1970.

    A number is in the largest unit that puts it before the year 2262. None for anything else.
    """
    if type(value) is str:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        nanoseconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
        return nanoseconds if 0 <= nanoseconds < _LATEST_NS else None
    if isinstance(value, int | float) and not isinstance(value, bool) and value >= 0:
        for per_unit in (10**9, 10**6, 10**3, 1):
            if value * per_unit < _LATEST_NS:
                return value * per_unit if isinstance(value, int) else int(round(value * per_unit, -3))
    return None


def id_from_text(text: object, size: int) -> bytes:
    """Hex in either case (with `0x`, dashes or its leading zeros left off) or base64."""
    if text is None or text == "":
        return b""
    if not isinstance(text, str):
        return _MALFORMED
    # Base64 without its padding may consist of hex digits, but short hex is never written in upper case.
    is_unpadded_base64 = len(text.removeprefix("0x")) == (4 * size + 2) // 3 and text != text.lower()
    if not is_unpadded_base64 and (raw := _from_hex(text, size)):
        return raw
    try:
        return id_from_bytes(base64.b64decode(text.rstrip("=") + "==", altchars=b"-_"), size) or _MALFORMED
    except ValueError:
        return _MALFORMED


def _from_hex(text: str, size: int) -> bytes:
    digits = text.removeprefix("0x")
    digits = digits.replace("-", "") if len(digits) == 36 else digits
    return bytes.fromhex(digits.zfill(2 * size)) if len(digits) <= 2 * size and _HEX.fullmatch(digits) else b""


def id_from_bytes(raw: bytes, size: int) -> bytes:
    """The id at its proper length. Empty when it cannot be one."""
    if len(raw) == size:
        return raw
    if len(raw) == SPAN_ID_BYTES:
        return raw.rjust(size, b"\0")
    # Protobuf's own JSON parser reads hex ids as base64, which can be undone.
    digits = (base64.b64encode(raw) if 2 * len(raw) == 3 * size else raw).decode("latin-1")
    return bytes.fromhex(digits) if len(digits) == 2 * size and _HEX.fullmatch(digits) else b""


@cache
def spellings(key: str) -> tuple[str, ...]:
    """A snake_case key, and the same in camelCase."""
    return tuple(dict.fromkeys((key, re.sub("_([a-z])", lambda letter: letter[1].upper(), key))))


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


def _as_id(value: Any, size: int) -> bytes:
    """An OTLP id of `size` bytes. One that is no such id, as a UUID is none for a span, is hashed into one."""
    if value is None:
        return b""
    if type(value) is int and 0 <= value < 256**size:
        return value.to_bytes(size)
    if type(value) not in (str, int):
        raise WrongShape("an id must be text or a whole number")
    written = str(value)
    if raw := _from_hex(written.removeprefix("tr-"), size):
        return raw
    if _PADDED_BASE64.fullmatch(written) and len(raw := base64.b64decode(written, altchars=b"-_")) == size:
        return raw
    return hashlib.sha256(written.encode()).digest()[:size]


as_trace_id, as_span_id = partial(_as_id, size=TRACE_ID_BYTES), partial(_as_id, size=SPAN_ID_BYTES)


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
