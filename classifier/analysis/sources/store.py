"""Runs and feedback in a temporary database, so that a run takes only eight bytes of memory.

Runs are counted as they are read, and put aside by the batch. They get a row each only when they must be sorted, when
feedback must be matched to them, or when two records have one id. In the last two cases they are counted anew.
"""

import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, Literal

import msgspec

from classifier.model.errors import UsageError
from classifier.model.feedback import judged_run
from classifier.model.time_range import TimeRange
from classifier.tally.codes import CODES
from classifier.tally.details import DetailsTally, TraceLink
from classifier.tally.entries import CountedRun, Entry, id_text
from classifier.tally.selection import LabelValues, Selection
from classifier.tally.stored import StoredFeedback, seconds_of
from classifier.tally.verdicts import Settler, response_trace, standing

MAX_GROUPS = 1000
_BATCH = 512
Order = Literal["position", "task", "conversation, position", "time, position", "time DESC, position"]

# A run that was not selected has a negative arm, since feedback must still be able to find it.
_LEFT_OUT, _OUT_OF_RANGE = -1, -2
_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA page_size = 16384;
CREATE TABLE batches (runs);
CREATE TABLE runs (position, arm, id, complete, trace, response, task, conversation, time, run);
CREATE TABLE feedback (id, run, trace, evaluation);
"""
_ADD_RUN = "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
# As `CountedRun.replaces`. A run's tail may lack its labels, so it gives way to a complete record in any group.
_DROP_REPLACED = """
DELETE FROM runs WHERE arm >= 0 AND rowid IN (SELECT place FROM (
    SELECT rowid AS place, complete < max(complete) OVER (PARTITION BY id)
        OR position < max(position) OVER (PARTITION BY {scope}, complete) AS stale
    FROM runs WHERE id IN (SELECT id FROM runs GROUP BY id HAVING count(*) > 1)
) WHERE stale)
"""
_pack = msgspec.json.Encoder().encode
_unpack = msgspec.json.Decoder(CountedRun).decode
_unpack_batch = msgspec.json.Decoder(list[tuple[int, list[int], CountedRun]]).decode
"""Each run with its position and its arms."""
_unpack_feedback = msgspec.json.Decoder(StoredFeedback).decode


class RunStore:
    def __init__(
        self, database: sqlite3.Connection, selection: Selection, window: TimeRange | None, link: TraceLink | None
    ) -> None:
        self._database, self._selection, self._window, self.link = database, selection, window, link
        self.groups: dict[LabelValues, int] = {}
        self.counted = 0
        """The selected runs. Fewer than the groups' sum when a run is in several."""
        self.replaced = 0
        """Records that another with the same id took the place of."""
        self.left_out = self.out_of_range = self.feedback = self.unmatched_feedback = 0
        self.sampled = self.has_conversations = self.has_incomplete = self._has_rows = False
        self._ids = [array("q") for _ in range(256)]
        """The hashes of the ids, in parts that are small enough to search for repeats one at a time."""
        self._sizes: Counter[int] = Counter()
        self._as_read: dict[int, DetailsTally] | None = defaultdict(lambda: DetailsTally(link, with_feedback=False))

    def fill(self, entries: Iterable[Entry], settler: Settler) -> None:
        database, numbered = self._database, enumerate(entries)
        database.executescript(_TABLES)
        while batch := list(islice(numbered, _BATCH)):
            self._add(batch)
        if database.execute("SELECT 1 FROM feedback").fetchone():
            self._make_rows()
            self._match_feedback()
            self._apply_feedback(settler)
        if any(len(set(hashes)) < len(hashes) for hashes in self._ids):
            self._make_rows()
            self.has_incomplete = bool(database.execute("SELECT 1 FROM runs WHERE NOT complete").fetchone())
            scope = "id" if self._selection.goes_by_results else "arm, id"
            self.replaced = database.execute(_DROP_REPLACED.format(scope=scope)).rowcount
        if self._has_rows:
            self._recount()
        self.groups = {group: arm for group, arm in self.groups.items() if self._sizes[arm]}
        self.left_out, self.out_of_range = self._sizes[_LEFT_OUT], self._sizes[_OUT_OF_RANGE]
        if self.groups or self.left_out:
            self._selection.check_labels_exist()

    def tally(self, arm: int) -> DetailsTally:
        if self._as_read is not None:
            return self._as_read[arm]
        tally, runs = DetailsTally(self.link, with_feedback=self.feedback > 0), self.runs(arm)
        while batch := list(islice(runs, _BATCH)):
            tally.add(batch)
        return tally

    def runs(self, arm: int, order: Order = "position") -> Iterator[CountedRun]:
        self._make_rows()
        rows = self._database.execute(f"SELECT run FROM runs WHERE arm = ? ORDER BY {order}", (arm,))
        return map(_unpack, map(itemgetter(0), rows))

    def times(self, arm: int, steps: int) -> list[float]:
        """The times that cut the arm's runs into `steps` equal parts, with the first and the last."""
        self._make_rows()
        rows = self._database.execute("SELECT time FROM runs WHERE arm = ? AND time NOT NULL ORDER BY time", (arm,))
        times = array("d", map(itemgetter(0), rows))
        return [times[round(step * (len(times) - 1) / steps)] for step in range(steps + 1)] if times else []

    def buckets(self) -> set[str]:
        """Those that any record has, selected or not."""
        codes = {code for arm in self._sizes for run in self.runs(arm) for code in run.codes[1:]}
        return {CODES.results[code][0] for code in codes}

    def merge_conversations(self, merge: Callable[[Iterator[CountedRun]], CountedRun]) -> None:
        """Replaces the turns of each conversation, in each group, with one run."""
        self._make_rows()
        database = self._database
        database.execute("CREATE TABLE merged AS SELECT * FROM runs WHERE 0")
        (last,) = database.execute("SELECT coalesce(max(position), 0) FROM runs").fetchone()
        for arm in self.groups.values():
            for name, turns in groupby(self.runs(arm, "conversation, position"), attrgetter("conversation")):
                if name is not None:
                    last += 1
                    database.execute(_ADD_RUN.replace("runs", "merged"), _row(last, arm, merge(turns)))
        database.executescript("""
            DELETE FROM runs WHERE conversation NOT NULL;
            UPDATE merged SET conversation = NULL;
            INSERT INTO runs SELECT * FROM merged;
        """)
        self.has_conversations = False
        self._recount()

    def _add(self, batch: list[tuple[int, Entry]]) -> None:
        database, placed, by_arm = self._database, [], defaultdict(list)
        for position, entry in batch:
            if isinstance(entry, StoredFeedback):
                row = (id_text(entry.id) or position, entry.run_id or None, entry.trace_id, _pack(entry))
                database.execute("INSERT INTO feedback VALUES (?, ?, ?, ?)", row)
                self._as_read = None
            else:
                placed.append((position, arms := self._arms(entry), entry))
                for arm in arms:
                    by_arm[arm].append(entry)
                self.counted += arm >= 0
                key = hash(entry.id or position)
                self._ids[key % len(self._ids)].append(key)
        database.execute("INSERT INTO batches VALUES (?)", (_pack(placed),))
        for arm, runs in by_arm.items():
            self._sizes[arm] += len(runs)
            if arm >= 0 and self._as_read is not None:
                self._as_read[arm].add(runs)

    def _arms(self, run: CountedRun) -> list[int]:
        if self._window and (run.ended is None or round(run.ended * 1000) not in self._window):
            return [_OUT_OF_RANGE]
        if arms := [self.groups.setdefault(group, len(self.groups)) for group in self._selection.groups(run)]:
            self.sampled |= run.weight != 1
            self.has_conversations |= run.conversation is not None
            if len(self.groups) > MAX_GROUPS:
                raise UsageError(f"--by makes more than {MAX_GROUPS} groups. Choose another label, or add --where.")
        return arms or [_LEFT_OUT]

    def _make_rows(self) -> None:
        if not self._has_rows:
            self._has_rows = True
            for (packed,) in self._database.execute("SELECT runs FROM batches"):
                rows = [_row(position, arm, run) for position, arms, run in _unpack_batch(packed) for arm in arms]
                self._database.executemany(_ADD_RUN, rows)
            self._database.executescript("DELETE FROM batches; CREATE INDEX by_arm ON runs (arm, position)")

    def _recount(self) -> None:
        self._as_read = None
        self._sizes = Counter(dict(self._database.execute("SELECT arm, count(*) FROM runs GROUP BY arm")))
        (self.counted,) = self._database.execute("SELECT count(DISTINCT position) FROM runs WHERE arm >= 0").fetchone()

    def _match_feedback(self) -> None:
        """Gives each evaluation the id of its run, or null."""
        database = self._database
        database.executescript("""
            CREATE INDEX by_id ON runs (id);
            UPDATE feedback SET trace = NULL, run = (SELECT id FROM runs WHERE id = feedback.run) WHERE run NOT NULL;
            CREATE TABLE loose AS SELECT trace, rowid AS place, evaluation FROM feedback WHERE trace NOT NULL;
        """)
        if database.execute("SELECT 1 FROM loose").fetchone():
            database.executescript("CREATE INDEX by_trace ON runs (trace); CREATE INDEX by_response ON runs (response)")
        of_trace = "SELECT id, run FROM runs WHERE trace = :trace OR response = :trace ORDER BY position"
        for trace, rows in groupby(database.execute("SELECT * FROM loose ORDER BY trace"), itemgetter(0)):
            runs = {key: _unpack(packed) for key, packed in database.execute(of_trace, {"trace": trace})}
            for _, place, packed in rows:
                evaluation = _unpack_feedback(packed)
                key = judged_run(evaluation.span_id, seconds_of(evaluation.evaluated_at), runs)
                database.execute("UPDATE feedback SET run = ? WHERE rowid = ?", (key, place))
        counts = "SELECT count(*), total(found = 0) FROM (SELECT count(run) AS found FROM feedback GROUP BY id)"
        self.feedback, self.unmatched_feedback = map(int, database.execute(counts).fetchone())

    def _apply_feedback(self, settler: Settler) -> None:
        database = self._database
        matched = database.execute("SELECT run, evaluation FROM feedback WHERE run NOT NULL ORDER BY run, rowid")
        for key, rows in groupby(matched, itemgetter(0)):
            evaluations = standing(_unpack_feedback(packed) for _, packed in rows)
            records = dict(database.execute("SELECT position, run FROM runs WHERE id = ?", (key,)))
            database.execute("DELETE FROM runs WHERE id = ?", (key,))
            for position, packed in records.items():
                run = settler.judged(_unpack(packed), evaluations)
                database.executemany(_ADD_RUN, [_row(position, arm, run) for arm in self._arms(run)])


def _row(position: int, arm: int, run: CountedRun) -> tuple[Any, ...]:
    found_by = (run.id or position, not run.summary.incomplete, run.trace_id, response_trace(run))
    return position, arm, *found_by, run.task, run.conversation, run.time, _pack(run)


@contextmanager
def stored(
    entries: Iterable[Entry],
    selection: Selection,
    settler: Settler | None = None,
    window: TimeRange | None = None,
    link: TraceLink | None = None,
    in_memory: bool = False,
) -> Iterator[RunStore]:
    """With a window, only the runs that ended in it count."""
    try:
        with closing(sqlite3.connect(":memory:" if in_memory else "")) as database:
            database.execute(f"PRAGMA temp_store = {'MEMORY' if in_memory else 'DEFAULT'}")
            store = RunStore(database, selection, window, link)
            store.fill(entries, settler or Settler())
            yield store
    except sqlite3.OperationalError as error:
        raise UsageError(f"cannot use a temporary file: {error}. Point TMPDIR at a folder with room.") from None
