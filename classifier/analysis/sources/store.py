"""Runs and feedback in a temporary database, so that memory does not grow with their number.

Runs go in as they are read. Once all input is in, feedback is matched to them, each judged run is settled and grouped
anew, and of the records with one id only one is kept.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, Literal

import msgspec

from classifier.model.errors import UsageError
from classifier.model.feedback import judged_run
from classifier.model.time_range import TimeRange
from classifier.tally.codes import CODES
from classifier.tally.counted_run import CountedRun
from classifier.tally.entries import Entry, id_text
from classifier.tally.selection import LabelValues, Selection
from classifier.tally.stored import StoredFeedback, seconds_of
from classifier.tally.verdicts import Settler, response_trace, standing

MAX_GROUPS = 1000
Order = Literal["position", "task", "conversation, position", "time, position", "time DESC, position"]

# A run that was not selected has a negative arm, since feedback must still be able to find it.
_LEFT_OUT, _OUT_OF_RANGE = -1, -2
_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA page_size = 16384;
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
_unpack_feedback = msgspec.json.Decoder(StoredFeedback).decode


class RunStore:
    def __init__(self, database: sqlite3.Connection, selection: Selection, window: TimeRange | None) -> None:
        self._database, self._selection, self._window = database, selection, window
        self.groups: dict[LabelValues, int] = {}
        self.replaced = 0
        """Records that another with the same id took the place of."""
        self.left_out = self.out_of_range = 0
        self.feedback = self.unmatched_feedback = 0
        self.sampled = self.has_conversations = self.has_incomplete = False

    def fill(self, entries: Iterable[Entry], settler: Settler) -> None:
        database = self._database
        database.executescript(_TABLES)
        database.executemany(_ADD_RUN, self._first_rows(entries))
        if database.execute("SELECT 1 FROM feedback").fetchone():
            self._match_feedback()
            self._apply_feedback(settler)
        scope = "id" if self._selection.goes_by_results else "arm, id"
        self.replaced = database.execute(_DROP_REPLACED.format(scope=scope)).rowcount
        database.execute("CREATE INDEX by_arm ON runs (arm, position)")
        sizes = dict(database.execute("SELECT arm, count(*) FROM runs GROUP BY arm"))
        self.groups = {group: arm for group, arm in self.groups.items() if arm in sizes}
        self.left_out, self.out_of_range = sizes.get(_LEFT_OUT, 0), sizes.get(_OUT_OF_RANGE, 0)
        if self.groups or self.left_out:
            self._selection.check_labels_exist()

    def runs(self, arm: int, order: Order = "position") -> Iterator[CountedRun]:
        rows = self._database.execute(f"SELECT run FROM runs WHERE arm = ? ORDER BY {order}", (arm,))
        return map(_unpack, map(itemgetter(0), rows))

    def times(self, arm: int, steps: int) -> list[float]:
        """The times that cut the arm's runs into `steps` equal parts, with the first and the last."""
        timed = "FROM runs WHERE arm = ? AND time NOT NULL"
        (total,) = self._database.execute(f"SELECT count(*) {timed}", (arm,)).fetchone()
        places = [round(step * (total - 1) / steps) for step in range(steps + 1)]
        wanted, ordered = set(places), self._database.execute(f"SELECT time {timed} ORDER BY time", (arm,))
        found = {place: time for place, (time,) in enumerate(ordered) if place in wanted}
        return [found[place] for place in places] if total else []

    def buckets(self) -> set[str]:
        """Those that any record has, selected or not."""
        codes: set[int] = set()
        for (packed,) in self._database.execute("SELECT run FROM runs"):
            codes.update(_unpack(packed).codes[1:])
        return {CODES.results[code][0] for code in codes}

    def distinct_runs(self) -> int:
        """Fewer than the groups' sum when a run is in several."""
        return int(self._database.execute("SELECT count(DISTINCT position) FROM runs WHERE arm >= 0").fetchone()[0])

    def merge_conversations(self, merge: Callable[[Iterator[CountedRun]], CountedRun]) -> None:
        """Replaces the turns of each conversation, in each group, with one run."""
        database = self._database
        database.execute("CREATE TABLE merged AS SELECT * FROM runs WHERE 0")
        (last,) = database.execute("SELECT coalesce(max(position), 0) FROM runs").fetchone()
        for arm in self.groups.values():
            for name, turns in groupby(self.runs(arm, "conversation, position"), attrgetter("conversation")):
                if name is not None:
                    run, last = merge(turns), last + 1
                    row = (last, arm, None, None, None, None, run.task, None, run.time, _pack(run))
                    database.execute(_ADD_RUN.replace("runs", "merged"), row)
        database.executescript("DELETE FROM runs WHERE conversation NOT NULL; INSERT INTO runs SELECT * FROM merged")
        self.has_conversations = False

    def _first_rows(self, entries: Iterable[Entry]) -> Iterator[tuple[Any, ...]]:
        for position, entry in enumerate(entries):
            if isinstance(entry, CountedRun):
                yield from self._rows(position, entry)
            else:
                row = (id_text(entry.id) or position, entry.run_id or None, entry.trace_id, _pack(entry))
                self._database.execute("INSERT INTO feedback VALUES (?, ?, ?, ?)", row)

    def _rows(self, position: int, run: CountedRun) -> list[tuple[Any, ...]]:
        complete = not run.summary.incomplete
        if self._window and (run.ended is None or round(run.ended * 1000) not in self._window):
            arms = [_OUT_OF_RANGE]
        elif arms := [self.groups.setdefault(group, len(self.groups)) for group in self._selection.groups(run)]:
            self.sampled |= run.weight != 1
            self.has_conversations |= run.conversation is not None
            self.has_incomplete |= not complete
            if len(self.groups) > MAX_GROUPS:
                raise UsageError(f"--by makes more than {MAX_GROUPS} groups. Choose another label, or add --where.")
        rest = (complete, run.trace_id, response_trace(run), run.task, run.conversation, run.time, _pack(run))
        return [(position, arm, run.id or position, *rest) for arm in arms or [_LEFT_OUT]]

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
                database.executemany(_ADD_RUN, self._rows(position, settler.judged(_unpack(packed), evaluations)))


@contextmanager
def stored(
    entries: Iterable[Entry], selection: Selection, settler: Settler, window: TimeRange | None = None
) -> Iterator[RunStore]:
    """With a window, only the runs that ended in it count."""
    try:
        with closing(sqlite3.connect("")) as database:
            store = RunStore(database, selection, window)
            store.fill(entries, settler)
            yield store
    except sqlite3.OperationalError as error:
        raise UsageError(f"cannot use a temporary file: {error}. Point TMPDIR at a folder with room.") from None
