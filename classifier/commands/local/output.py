"""Where `local` writes its records."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from classifier.model.errors import UsageError


@contextmanager
def record_writer(path: Path | None, flag: str = "--output") -> Iterator[Callable[[Sequence[bytes]], None]]:
    """Writes JSON Lines, unbuffered, to the end of a file or to stdout."""
    if path is None or str(path) == "-":
        yield partial(_write, sys.stdout.fileno(), "stdout")
        return
    try:
        file = path.open("ab", buffering=0)
    except OSError as error:
        raise UsageError(f"cannot write to {path}: {error.strerror}. Give {flag} another file.") from None
    with file:
        if _ends_mid_line(path):
            file.write(b"\n")
        yield partial(_write, file.fileno(), str(path))


def _ends_mid_line(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


def _write(descriptor: int, name: str, records: Sequence[bytes]) -> None:
    data = memoryview(b"".join(record + b"\n" for record in records))
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write to {name}: {error.strerror}. Make room, or write elsewhere.") from None
