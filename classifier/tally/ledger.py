"""The latest runs, one by one, so that a later record or feedback can change them and a page can list them.

They are compressed by the block, and a database in memory says where each one is. Past the limit of bytes, those that
came first are forgotten.
"""

import sqlite3
from collections.abc import Collection, Sequence
from itertools import chain, islice
from typing import Any

import msgspec
import zstandard
from msgspec import Struct

from classifier.tally.entries import CountedRun
from classifier.tally.stored import StoredFeedback
from classifier.tally.verdicts import response_trace

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = MEMORY;
CREATE TABLE runs (place INTEGER PRIMARY KEY, key UNIQUE, trace, response, origin, ended, fired, unexplained);
CREATE INDEX by_trace ON runs (trace);
CREATE INDEX by_response ON runs (response) WHERE response != 0;
CREATE INDEX blind_spot ON runs (ended, origin, unexplained) WHERE unexplained != 0;
CREATE TABLE waiting (trace, packed);
CREATE INDEX waiting_for ON waiting (trace);
"""
_CHOSEN = "origin IN (SELECT value FROM json_each(:origins)) AND ended >= :since"
_BLOCK, _STRETCH = 32, 1000


class Step(Struct, array_like=True, gc=False):
    """One line of a run's outline. It holds no content."""

    number: int
    """As in evidence and `explain`. A gap in the numbers is steps that were left out."""
    kind: str
    name: str
    result: str
    failed: bool
    span_id: str | None
    cited_by: tuple[str, ...]
    """The buckets whose evidence points at it."""


class KeptRun(Struct, array_like=True, gc=False):
    key: int
    origin: int | None
    """The number of the timeline that counts it, if any does."""
    run: CountedRun
    evaluations: Sequence[StoredFeedback] = ()
    """The latest of each evaluator."""
    steps: Sequence[Step] = ()
    recorded: bool = True
    """False for a run that is known only from what its feedback says of it."""
    settler: int = 0
    """The number of the settler that applied its evaluations. A later rubric may name another judge."""

    def failed_by(self) -> list[str]:
        """The evaluators that failed it, or "" for the judge in its own record."""
        return [each.evaluator for each in self.evaluations if each.verdict == "fail"] or [""]


pack = msgspec.json.Encoder().encode
unpack = msgspec.json.Decoder(KeptRun).decode


class Ledger:
    """Not thread-safe. Ids are held as their 64-bit hashes.

    Runs come by the batch, which takes two statements in place of two a run: `look_up`, then `get` and `put` for each,
    then `end_batch`.
    """

    def __init__(self, max_bytes: int) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.executescript(_TABLES)
        self.max_bytes = max_bytes
        self._blocks: dict[int, bytes] = {}
        """Packed runs, one a line. A run's `place` counts through them all. One that was replaced has no row."""
        self._latest: list[bytes] = []
        """The runs after the last block."""
        self._batch_places: dict[int, int | None] = {}
        self._batch_rows: list[tuple[Any, ...]] = []
        self._first = self._next = self._block_bytes = 0
        self._compress, self._decompress = zstandard.ZstdCompressor(1).compress, zstandard.ZstdDecompressor().decompress
        self.has_forgotten = False

    def look_up(self, keys: list[int]) -> None:
        """Starts a batch with the keys that it will `get`."""
        query = "SELECT runs.key, place FROM json_each(?) JOIN runs ON runs.key = value"
        self._batch_places = dict.fromkeys(keys) | dict(self._database.execute(query, (_json(keys),)))

    def get(self, key: int) -> KeptRun | None:
        if key not in self._batch_places:
            return next(iter(self._select("SELECT place FROM runs WHERE key = :key", key=key)), None)
        place = self._batch_places[key]
        return None if place is None else self._read(place)

    def put(self, packed: bytes, judged: KeptRun) -> None:
        """Keeps the run as `packed` has it, to be found by what it is once `judged`."""
        run = judged.run
        # 0 stands for none, since sqlite3 takes several times as long to bind a None.
        response = hash(response_trace(run)) if run.response_id else 0
        unexplained = _listed(judged.failed_by()) if run.unexplained else 0
        fired = _listed(run.evidence) if judged.recorded else None
        row = (self._next, judged.key, hash(run.trace_id), response, judged.origin, run.ended, fired, unexplained)
        self._batch_rows.append(row)
        self._batch_places[judged.key] = self._next
        self._latest.append(packed)
        self._next += 1

    def end_batch(self) -> None:
        self._write_rows()
        self._batch_places = {}
        while len(self._latest) >= _BLOCK:
            # A copy, since zstandard leaves its output in a buffer as long as the input.
            block = bytes(memoryview(self._compress(b"\n".join(self._latest[:_BLOCK]))))
            self._blocks[(self._next - len(self._latest)) // _BLOCK] = block
            self._block_bytes += len(block)
            del self._latest[:_BLOCK]
        self._trim()

    def of_trace(self, trace_id: str | None) -> list[KeptRun]:
        query = "SELECT place FROM runs WHERE trace = :trace OR (response = :trace AND response != 0) ORDER BY place"
        return self._select(query, trace=hash(trace_id))

    def hold(self, evaluation: StoredFeedback) -> None:
        """Keeps an evaluation until a run of its trace comes."""
        self._database.execute("INSERT INTO waiting VALUES (?, ?)", (hash(evaluation.trace_id), pack(evaluation)))

    def release(self, trace_id: str | None) -> list[StoredFeedback]:
        trace = (hash(trace_id),)
        rows = self._database.execute("SELECT packed FROM waiting WHERE trace = ? ORDER BY rowid", trace).fetchall()
        if rows:
            self._database.execute("DELETE FROM waiting WHERE trace = ?", trace)
        return [msgspec.json.decode(packed, type=StoredFeedback) for (packed,) in rows]

    def unexplained(
        self, origins: list[int], since: float, evaluator: str | None, offset: int, limit: int
    ) -> list[KeptRun]:
        query = f"""SELECT place FROM runs INDEXED BY blind_spot WHERE unexplained != 0 AND {_CHOSEN}
            AND instr(unexplained, :evaluator) ORDER BY ended DESC LIMIT :limit OFFSET :offset"""
        wanted = "" if evaluator is None else _listed([evaluator])
        return self._select(query, origins=_json(origins), since=since, evaluator=wanted, limit=limit, offset=offset)

    def places(self) -> range:
        """Where each stretch of the ledger starts."""
        return range(self._first, self._next, _STRETCH)

    def sample(
        self, origins: list[int], since: float, bucket: str, one_in: tuple[int, int], place: int
    ) -> list[KeptRun]:
        """Of one stretch's runs, one in so many where the bucket fired, and one in so many others."""
        query = f"""SELECT place FROM runs WHERE place BETWEEN {place} AND {place + _STRETCH - 1} AND fired NOT NULL
            AND key % (CASE WHEN instr(fired, :bucket) THEN {one_in[0]} ELSE {one_in[1]} END) = 0 AND {_CHOSEN}"""
        return self._select(query, origins=_json(origins), since=since, bucket=_listed([bucket]))

    def _write_rows(self) -> None:
        """Many to a statement, which takes little more than half as long as `executemany`."""
        for start in range(0, len(self._batch_rows), _BLOCK):
            rows = self._batch_rows[start : start + _BLOCK]
            values = ", ".join(["(?, ?, ?, ?, ?, ?, ?, ?)"] * len(rows))
            self._database.execute(f"INSERT OR REPLACE INTO runs VALUES {values}", list(chain(*rows)))
        self._batch_rows = []

    def _trim(self) -> None:
        """Forgets the oldest fiftieth at a time, until the rest fits."""
        while self._size() > self.max_bytes:
            self.has_forgotten = True
            for number in list(islice(self._blocks, len(self._blocks) // 50 + 1)):
                self._block_bytes -= len(self._blocks.pop(number))
                self._first = (number + 1) * _BLOCK
            self._database.execute("DELETE FROM runs WHERE place < ?", (self._first,))
            first, last = (f"(SELECT {end}(rowid) FROM waiting)" for end in ("min", "max"))
            held = self._database.execute(f"DELETE FROM waiting WHERE rowid <= {first} + ({last} - {first}) / 50")
            if not held.rowcount and not self._blocks:
                return

    def _size(self) -> int:
        names = ("page_size", "page_count", "freelist_count")
        size, pages, free = (int(self._database.execute(f"PRAGMA {name}").fetchone()[0]) for name in names)
        return size * (pages - free) + self._block_bytes

    def _select(self, query: str, **parameters: object) -> list[KeptRun]:
        self._write_rows()
        return [self._read(place) for (place,) in self._database.execute(query, parameters)]

    def _read(self, place: int) -> KeptRun:
        block = self._blocks.get(place // _BLOCK)
        if block is None:
            return unpack(self._latest[place - self._next])
        return unpack(self._decompress(block).split(b"\n")[place % _BLOCK])


def _json(numbers: list[int]) -> str:
    return pack(numbers).decode()


def _listed(names: Collection[str]) -> str:
    """Names as one text, in which `instr` finds a whole name."""
    return "\x1f" + "\x1f".join(names) + "\x1f" if names else ""
