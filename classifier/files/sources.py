"""Opening what a command line names: files, folders and standard input, compressed or not."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from classifier.decode.compression import Chunks, decompressed
from classifier.model.errors import Rejected, UsageError

OnBytes = Callable[[int], None]

_CHUNK_BYTES = 1 << 20
_DATA_NAME = re.compile(r"\.(json|jsonl|ndjson|pb|binpb|otlp)([.-][0-9]+)?(\.(gz|zstd?))*$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Source:
    path: Path | None
    """None for standard input."""
    size: int | None = None
    incidental: bool = False
    """Found in a folder, under a name that does not say that it is data. It may well be a README."""
    begun: Chunks | None = None
    """The whole stream of a pipe that has been looked into, and so cannot be opened again."""

    @property
    def name(self) -> str:
        """Safe to print: a file name can hold anything."""
        name = "<stdin>" if self.path is None else str(self.path)
        return name if name.isprintable() else ascii(name)[1:-1]


def find_sources(paths: Iterable[str | Path]) -> list[Source]:
    """A folder gives the files under it in name order, hidden ones left out. Raises UsageError."""
    sources: dict[str, Source] = {}
    for given in paths:
        if str(given) == "-":
            sources["-"] = Source(None)
            continue
        path = Path(given)
        try:
            path.stat()
            found = list(_walk(path)) if path.is_dir() else [_file(path)]
        except OSError as error:
            name = Source(Path(error.filename or path)).name
            raise UsageError(f"{name}: {error.strerror}. Give files, folders, or - for standard input.") from None
        if not found:
            raise UsageError(f"{Source(path).name}: the folder has no files. Check the path.")
        for source in found:
            key = os.path.abspath(source.path or "")
            if key not in sources or sources[key].incidental:
                sources[key] = source
    return list(sources.values())


def open_source(source: Source, on_bytes: OnBytes | None = None) -> tuple[bytes, Chunks]:
    """The first bytes and the whole stream, decompressed. Either may raise Rejected."""
    return decompressed(source.begun or _read(source, on_bytes))


def _walk(folder: Path) -> Iterator[Source]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        if path.is_file():
            yield _file(path, incidental=not _DATA_NAME.search(path.name))
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path)


def _file(path: Path, incidental: bool = False) -> Source:
    return Source(path, path.stat().st_size if path.is_file() else None, incidental)


def _read(source: Source, on_bytes: OnBytes | None) -> Chunks:
    try:
        with source.path.open("rb") if source.path else nullcontext(sys.stdin.buffer) as file:
            while chunk := file.read(_CHUNK_BYTES):
                if on_bytes:
                    on_bytes(len(chunk))
                yield chunk
    except OSError as error:
        raise Rejected("unreadable_file", error.strerror or "the file cannot be read") from None
