"""Gathering fragments by trace in bounded memory. No trace is known to be whole until the input ends."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

import lz4.block

from classifier.config.settings import LimitSettings
from classifier.decode.otlp.skim import response_ids
from classifier.model.errors import Rejected, UsageError
from classifier.model.feedback import RESPONSE_TRACE_PREFIX, response_trace_id
from classifier.model.prose import plural
from classifier.model.spans import Fragment

Placed = tuple[str, Sequence[Fragment]]
"""Where a trace, or a part of one, is, and its fragments."""

_UNSPILLED_BYTES = 16 * 1024 * 1024
_LARGEST_COMPRESSED = 4 * 1024 * 1024
"""Traces repeat themselves, so they are quicker to store compressed. A larger payload would be held twice for that."""
_IN_MEMORY_BYTES = 8 * 1024 * 1024
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE traces (position INTEGER PRIMARY KEY, trace_id TEXT UNIQUE, origin TEXT, size INTEGER);
CREATE TABLE fragments (
    trace INTEGER, digest INTEGER, kind TEXT, span_count INTEGER, has_root INTEGER, service_name TEXT,
    start INTEGER, size INTEGER, compressed INTEGER, UNIQUE (trace, digest, size)
);
"""
_STAND_INS = "SELECT trace_id, position FROM traces WHERE trace_id GLOB ?"
_KNOWN = "SELECT position, size FROM traces WHERE trace_id = ?"
_IN_ORDER = """
SELECT trace_id, origin, traces.size, kind, span_count, has_root, service_name, start, fragments.size, compressed
FROM traces CROSS JOIN fragments ON trace = position WHERE traces.size <= ? ORDER BY position, start
"""
_OF_SPANS = "SELECT trace, start, size, compressed FROM fragments WHERE kind = 'spans'"


def no_room(cause: str) -> UsageError:
    return UsageError(f"cannot write a temporary file: {cause}. Set TMPDIR to a folder with room for the input.")


class Spool:
    def __init__(self, limits: LimitSettings) -> None:
        self.repeated_transcripts = 0
        self._limit = limits.max_trace_bytes
        # An unnamed database lives in its cache, overflows into an unlinked temporary file, and leaves nothing behind.
        self._database = sqlite3.connect("", check_same_thread=False)  # `serve` looks from one thread after another
        self._database.executescript(_SCHEMA)
        # Payloads go end to end in a plain file, which is several times quicker than a database's pages.
        self._payloads = tempfile.SpooledTemporaryFile(_UNSPILLED_BYTES, buffering=64 * 1024)  # noqa: SIM115
        self._size = 0

    def close(self) -> None:
        self._database.close()
        with suppress(OSError):  # A write that failed is tried again.
            self._payloads.close()

    def add(self, origin: str, fragment: Fragment) -> None:
        execute = self._database.execute
        first = execute(
            "INSERT OR IGNORE INTO traces VALUES (NULL, ?, ?, ?)", (fragment.trace_id, origin, len(fragment.payload))
        )
        position, size = (first.lastrowid, 0) if first.rowcount else execute(_KNOWN, (fragment.trace_id,)).fetchone()
        if size > self._limit:
            return
        facts = (fragment.kind, fragment.span_count, fragment.has_root, fragment.service_name)
        compressed = len(fragment.payload) <= _LARGEST_COMPRESSED
        data = lz4.block.compress(fragment.payload) if compressed else fragment.payload
        row = (position, hash(data), *facts, self._size, len(data), compressed)
        if execute("INSERT OR IGNORE INTO fragments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).rowcount:
            self._write(data)
            if not first.rowcount:
                execute("UPDATE traces SET size = size + ? WHERE position = ?", (len(fragment.payload), position))
        else:
            self.repeated_transcripts += fragment.kind == "transcript"

    def _write(self, data: bytes) -> None:
        """With no data, it flushes."""
        self._size += len(data)
        try:
            if self._size > _UNSPILLED_BYTES:
                self._payloads.rollover()  # or a large payload would first be copied into memory
            self._payloads.write(data)
            if not data:
                self._payloads.flush()
        except OSError as error:
            raise no_room(str(error.strerror)) from None

    def finish(self, on_rejected: Callable[[str, Rejected], None]) -> None:
        """Call it when all is added, and before any trace is read."""
        self._write(b"")
        self._join_evaluations()
        for _, trace_id, origin, _ in self._database.execute("SELECT * FROM traces WHERE size > ?", (self._limit,)):
            detail = f"trace {trace_id} is over {self._limit:,} bytes. Raise limits.max_trace_bytes."
            on_rejected(origin, Rejected("too_large", detail))

    def _join_evaluations(self) -> None:
        """Move each evaluation that names only a model's response into the trace that has that response."""
        execute = self._database.execute
        strays = dict(execute(_STAND_INS, (f"{RESPONSE_TRACE_PREFIX}*",)))
        for position, *place in execute(_OF_SPANS).fetchall() if strays else ():
            for response_id in response_ids(_payload(self._payloads, *place)):
                if (stray := strays.pop(response_trace_id(response_id), position)) != position:
                    execute("UPDATE OR IGNORE fragments SET trace = ? WHERE trace = ?", (position, stray))
                    execute("DELETE FROM traces WHERE position = ?", (stray,))

    def notes(self) -> list[str]:
        """A note on transcripts that were left out as repeats, since two real runs can be alike in every byte."""
        note = f"{plural(self.repeated_transcripts, 'exact repeat')} of a transcript left out (give each run an id)"
        return [note] if self.repeated_transcripts else []

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM traces").fetchone()[0])

    def traces(self) -> Iterator[Placed]:
        """Each trace with the place where it first appeared, in that order. Exact repeats of a fragment are gone.

        A large trace's fragments stay on disk, so they can be read only while the spool is open.
        """
        for (_, origin, size), rows in groupby(self._database.execute(_IN_ORDER, (self._limit,)), itemgetter(0, 1, 2)):
            stored = _StoredTrace(self._payloads, list(rows))
            yield origin, list(stored) if size <= _IN_MEMORY_BYTES else stored


class _StoredTrace(Sequence[Fragment]):
    """A trace's fragments, each fetched when it is asked for."""

    def __init__(self, payloads: IO[bytes], rows: list[Any]) -> None:
        self._payloads, self._rows = payloads, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        trace_id, _, _, kind, count, has_root, service, *place = self._rows[index]
        return Fragment(trace_id, kind, _payload(self._payloads, *place), count, bool(has_root), service)


def _payload(payloads: IO[bytes], start: int, size: int, compressed: bool) -> bytes:
    payloads.seek(start)
    data = payloads.read(size)
    return lz4.block.decompress(data) if compressed else data
