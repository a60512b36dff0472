"""Trace and span ids, in the spellings that occur."""

import base64
import re

TRACE_ID_BYTES = 16
SPAN_ID_BYTES = 8
_HEX = re.compile(r"[0-9a-fA-F]+")
_MALFORMED = b"?"
"""Of no id's length, so that it is refused later. An empty id would pass for "no parent"."""


def id_from_text(text: object, size: int) -> bytes:
    """Hex in either case (with `0x`, dashes or its leading zeros left off) or base64."""
    if text is None or text == "":
        return b""
    if not isinstance(text, str):
        return _MALFORMED
    digits = text.removeprefix("0x")
    if len(digits) == 36:
        digits = digits.replace("-", "")
    # Base64 without its padding may consist of hex digits, but short hex is never written in upper case.
    unpadded_base64 = len(digits) == (4 * size + 2) // 3 and digits != digits.lower()
    if len(digits) <= 2 * size and _HEX.fullmatch(digits) and not unpadded_base64:
        return bytes.fromhex(digits.zfill(2 * size))
    try:
        return id_from_bytes(base64.b64decode(text.rstrip("=") + "==", altchars=b"-_"), size) or _MALFORMED
    except ValueError:
        return _MALFORMED


def id_from_bytes(raw: bytes, size: int) -> bytes:
    """The id at its proper length. Empty when it cannot be one."""
    if len(raw) == size:
        return raw
    if len(raw) == SPAN_ID_BYTES:
        return raw.rjust(size, b"\0")
    # Protobuf's own JSON parser reads hex ids as base64, which can be undone.
    digits = (base64.b64encode(raw) if 2 * len(raw) == 3 * size else raw).decode("latin-1")
    return bytes.fromhex(digits) if len(digits) == 2 * size and _HEX.fullmatch(digits) else b""
