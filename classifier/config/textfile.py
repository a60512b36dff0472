"""Reading a small text file as people save it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from classifier.model.errors import UsageError

MAX_BYTES = 16 * 1024 * 1024

_observer: ContextVar[Callable[[Path], None] | None] = ContextVar("observer", default=None)


@contextmanager
def observing_reads(observer: Callable[[Path], None]) -> Iterator[None]:
    """Within this, `observer` is given each path just before it is read. A reload learns so which files to watch."""
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file. Raises UsageError."""
    if observer := _observer.get():
        observer(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB. Is it the right file?")
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise UsageError(f"{path}:{line}: not valid {encoding.upper()} text. Save it as UTF-8.") from None
