"""Reading a small text file as people save it."""

import codecs
from pathlib import Path

from classifier.model.errors import UsageError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
MAX_BYTES = 16 * 1024 * 1024


def sniff_encoding(head: bytes) -> str:
    """The encoding of a text that starts with ASCII, from its first bytes."""
    if head[:4].isascii() and 0 not in head[:4]:
        return "utf-8"
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    if zeros == [True, False, True, False]:
        return "utf-16-be"
    return "utf-8"


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB. Is it the right file?")
    encoding = sniff_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise UsageError(f"{path}:{line}: not valid {encoding.upper()} text. Save it as UTF-8.") from None
