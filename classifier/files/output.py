"""Where commands write: standard output, and the files that their flags name."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from classifier.model.errors import UsageError


def check_feedback_output(path: Path | None, others: Iterable[Path | None]) -> None:
    """`others` are the command's inputs and its records' file."""
    if path is None:
        return
    if str(path) == "-":
        raise UsageError("--feedback-output needs a file, since stdout holds one record a run.")
    if any(other and os.path.realpath(other) == os.path.realpath(path) for other in others):
        raise UsageError(f"--feedback-output {path} is a file that this command already uses. Name another.")


@contextmanager
def writing(path: Path, flag: str) -> Iterator[None]:
    """Reports an OSError within it as a fault of the file that the flag names."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{flag} {path}: cannot be written: {error.strerror}. Check the path.") from None


@contextmanager
def line_writer(path: Path, flag: str) -> Iterator[Callable[[bytes], None]]:
    """Replaces the file. Only this file's own errors are reported as such."""

    def write(line: bytes) -> None:
        with writing(path, flag):
            file.write(line + b"\n")

    with writing(path, flag):
        file = path.open("wb")
    try:
        yield write
    finally:
        with writing(path, flag):
            file.close()


def write(data: str | bytes) -> None:
    """Text goes as UTF-8, whatever the locale."""
    try:
        sys.stdout.buffer.write(data.encode() if isinstance(data, str) else data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Otherwise Python tries the same write again as it exits.
        with suppress(OSError):
            sys.stdout.close()
        raise UsageError(f"cannot write the output: {error.strerror}. Send it elsewhere.") from None
