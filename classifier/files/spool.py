"""Gathering fragments by trace in bounded memory. No trace is known to be whole until the input ends."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from classifier.config.settings.limits import LimitSettings
from classifier.model.errors import Rejected
from classifier.model.prose import plural
from classifier.model.spans import Fragment

_IN_MEMORY_BYTES = 8 * 1024 * 1024
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA page_size = 16384;
PRAGMA cache_size = -32000;
CREATE TABLE traces (position INTEGER PRIMARY KEY, trace_id TEXT UNIQUE, origin TEXT, size INTEGER);
CREATE TABLE fragments (
    trace INTEGER, digest BLOB, kind TEXT, span_count INTEGER, has_root INTEGER, service_name TEXT,
    payload BLOB, UNIQUE (trace, digest)
);
"""


class Spool:
    def __init__(self, limits: LimitSettings) -> None:
        self.repeated_transcripts = 0
        self._limit = limits.max_trace_bytes
        # An unnamed database lives in its cache, overflows into an unlinked temporary file, and leaves nothing behind.
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, origin: str, fragment: Fragment) -> None:
        execute = self._database.execute
        known = execute("SELECT position, size FROM traces WHERE trace_id = ?", (fragment.trace_id,)).fetchone()
        if known is None:
            known = execute("INSERT INTO traces VALUES (NULL, ?, ?, 0)", (fragment.trace_id, origin)).lastrowid, 0
        position, size = known
        if size > self._limit:
            return
        digest = hashlib.sha256(fragment.payload).digest()[:16]
        facts = (fragment.kind, fragment.span_count, fragment.has_root, fragment.service_name)
        row = (position, digest, *facts, len(fragment.payload))
        added = execute("INSERT OR IGNORE INTO fragments VALUES (?, ?, ?, ?, ?, ?, zeroblob(?))", row)
        if added.rowcount and added.lastrowid:
            # As a parameter, the payload would be copied twice over.
            with self._database.blobopen("fragments", "payload", added.lastrowid) as blob:
                blob.write(fragment.payload)
            execute("UPDATE traces SET size = size + ? WHERE position = ?", (len(fragment.payload), position))
        else:
            self.repeated_transcripts += fragment.kind == "transcript"

    def notes(self) -> list[str]:
        """Two runs can be alike in every byte, and only their author knows whether they are one."""
        note = f"{plural(self.repeated_transcripts, 'exact repeat')} of a transcript left out (give each run an id)"
        return [note] if self.repeated_transcripts else []

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM traces").fetchone()[0])

    def traces(self) -> Iterator[tuple[str, Sequence[Fragment] | Rejected]]:
        """Each trace with the place where it first appeared, in that order. Exact repeats of a fragment are gone.

        A large trace's fragments stay on disk, so they can be read only while the spool is open.
        """
        execute = self._database.execute
        for position, trace_id, origin, size in execute("SELECT * FROM traces ORDER BY position"):
            if size > self._limit:
                detail = f"trace {trace_id} is over {self._limit:,} bytes. Raise limits.max_trace_bytes."
                yield origin, Rejected("too_large", detail)
                continue
            stored = _StoredTrace(self._database, position, trace_id)
            yield origin, list(stored) if size <= _IN_MEMORY_BYTES else stored


class _StoredTrace(Sequence[Fragment]):
    """A trace's fragments, each fetched when it is asked for."""

    def __init__(self, database: sqlite3.Connection, position: int, trace_id: str) -> None:
        self._database, self._trace_id = database, trace_id
        query = "SELECT rowid, kind, span_count, has_root, service_name FROM fragments WHERE trace = ? ORDER BY rowid"
        self._rows = database.execute(query, (position,)).fetchall()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        row, kind, count, has_root, service = self._rows[index]
        with self._database.blobopen("fragments", "payload", row, readonly=True) as blob:
            return Fragment(self._trace_id, kind, blob.read(), count, bool(has_root), service)
