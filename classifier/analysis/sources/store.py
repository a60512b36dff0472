"""Runs and feedback in a temporary database, so that memory does not grow with their number.

Records go in as they are read, except those that wait for a verdict. Once all input is in, feedback is matched to
runs, the waiting records are settled and go in too, and of the records with one id only the last is kept.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

import msgspec

from classifier.analysis.sources.settling import LatestVerdict, Settler, is_pending
from classifier.model.errors import UsageError
from classifier.tally.codes import CodeTable
from classifier.tally.counted_run import CountedRun, counted_run, id_text
from classifier.tally.entries import Entry, StoredFeedback, StoredRecord, seconds_of
from classifier.tally.selection import LabelValues, Selection

MAX_GROUPS = 1000
Order = Literal["position", "task", "conversation, position", "time, position", "time DESC, position"]

# A row with no arm is a run that `--where` left out, or that waits. Feedback must still be able to find it.
_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE runs (position, arm, id, trace, span, task, conversation, time, run);
CREATE TABLE waiting (position, id, record);
CREATE TABLE feedback (id UNIQUE, run, trace, span, evaluator, verdict, reason, time, vote);
CREATE TABLE verdicts (id, evaluator, verdict, reason, vote);
CREATE TABLE judged (id PRIMARY KEY, verdict, evaluator);
"""
# Feedback on a whole trace goes to its last run. On an inner span, it is matched only if the trace has one run.
_MATCH_FEEDBACK = """
CREATE INDEX by_id ON runs (id);
CREATE INDEX by_trace ON runs (trace, span);
UPDATE feedback SET run = CASE
    WHEN run NOT NULL THEN (SELECT id FROM runs WHERE id = feedback.run)
    WHEN span IS NULL THEN (SELECT id FROM runs WHERE trace = feedback.trace ORDER BY time DESC, position DESC)
    ELSE coalesce(
        (SELECT id FROM runs WHERE trace = feedback.trace AND span = feedback.span),
        (SELECT min(id) FROM runs WHERE trace = feedback.trace GROUP BY trace HAVING min(id) = max(id))
    ) END;
INSERT INTO verdicts SELECT run, evaluator, verdict, reason, vote FROM (
    SELECT *, row_number() OVER (
        PARTITION BY run, evaluator ORDER BY reason IS 'evaluator_failed', time DESC, rowid DESC
    ) AS age
    FROM feedback WHERE run NOT NULL
) WHERE age = 1;
CREATE INDEX by_run ON verdicts (id);
INSERT OR IGNORE INTO judged SELECT id, verdict, evaluator FROM verdicts
    ORDER BY verdict = 'fail' DESC, verdict = 'pass' DESC, evaluator;
"""
_ADD_RUN = "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
_pack = msgspec.json.Encoder().encode
_unpack = msgspec.json.Decoder(CountedRun).decode


class RunStore:
    def __init__(self, database: sqlite3.Connection, selection: Selection) -> None:
        self._database, self._selection = database, selection
        self.code_table = CodeTable()
        self.groups: dict[LabelValues, int] = {}
        self.replaced = 0
        """Records that a later one with the same id took the place of."""
        self.feedback = self.unmatched_feedback = 0
        self.sampled = self.has_conversations = False

    def fill(self, entries: Iterable[Entry], settler: Settler) -> None:
        database = self._database
        database.executescript(_TABLES)
        database.executemany(_ADD_RUN, self._first_rows(entries))
        if database.execute("SELECT 1 FROM feedback").fetchone():
            database.executescript(_MATCH_FEEDBACK)
            counts = database.execute("SELECT count(*), count(*) - count(run) FROM feedback")
            self.feedback, self.unmatched_feedback = counts.fetchone()
        database.executemany(_ADD_RUN, self._settled_rows(settler))
        scope = "id" if self._selection.goes_by_results else "arm, id"
        self.replaced = database.execute(
            "DELETE FROM runs WHERE arm NOT NULL AND rowid IN (SELECT place FROM ("
            f"SELECT rowid AS place, position < max(position) OVER (PARTITION BY {scope}) AS stale FROM runs "
            "WHERE id IN (SELECT id FROM runs GROUP BY id HAVING count(*) > 1)) WHERE stale)"
        ).rowcount
        if len(self.groups) > 1:
            database.execute("CREATE INDEX by_arm ON runs (arm, position)")
        if self.groups or self._selection.left_out:
            self._selection.check_labels_exist()

    def runs(self, arm: int, order: Order = "position") -> Iterator[CountedRun]:
        query = f"SELECT run, verdict, evaluator FROM runs LEFT JOIN judged USING (id) WHERE arm = ? ORDER BY {order}"
        for packed, verdict, evaluator in self._database.execute(query, (arm,)):
            run = _unpack(packed)
            if verdict:
                run.feedback, run.evaluator = verdict, evaluator
            yield run

    def times(self, arm: int, steps: int) -> list[float]:
        """The times that cut the arm's runs into `steps` equal parts, with the first and the last."""
        timed = "FROM runs WHERE arm = ? AND time NOT NULL"
        (total,) = self._database.execute(f"SELECT count(*) {timed}", (arm,)).fetchone()
        places = [round(step * (total - 1) / steps) for step in range(steps + 1)]
        wanted, ordered = set(places), self._database.execute(f"SELECT time {timed} ORDER BY time", (arm,))
        found = {place: time for place, (time,) in enumerate(ordered) if place in wanted}
        return [found[place] for place in places] if total else []

    def distinct_runs(self) -> int:
        """Fewer than the groups' sum when a run is in several."""
        return int(self._database.execute("SELECT count(DISTINCT position) FROM runs WHERE arm NOT NULL").fetchone()[0])

    def merge_conversations(self, merge: Callable[[Iterator[CountedRun]], CountedRun]) -> None:
        """Replaces the turns of each conversation, in each group, with one run."""
        database = self._database
        database.execute("CREATE TABLE merged AS SELECT * FROM runs WHERE 0")
        (last,) = database.execute("SELECT coalesce(max(position), 0) FROM runs").fetchone()
        for arm in self.groups.values():
            for name, turns in groupby(self.runs(arm, "conversation, position"), attrgetter("conversation")):
                if name is not None:
                    run, last = merge(turns), last + 1
                    row = (last, arm, None, None, None, run.task, None, run.time, _pack(run))
                    database.execute(_ADD_RUN.replace("runs", "merged"), row)
        database.executescript("DELETE FROM runs WHERE conversation NOT NULL; INSERT INTO runs SELECT * FROM merged")
        self.has_conversations = False

    def _first_rows(self, entries: Iterable[Entry]) -> Iterator[tuple[Any, ...]]:
        for position, entry in enumerate(entries):
            if isinstance(entry, StoredFeedback):
                self._add_feedback(entry)
            elif is_pending(entry):
                row = _bare_row(position, entry)
                self._database.execute("INSERT INTO waiting VALUES (?, ?, ?)", (position, row[2], _pack(entry)))
                yield row
            else:
                yield from self._rows(position, entry)

    def _add_feedback(self, entry: StoredFeedback) -> None:
        target = (entry.run_id or None, entry.trace_id, entry.span_id or None)
        row = (id_text(entry.id), *target, entry.evaluator, entry.verdict, entry.reason, seconds_of(entry.evaluated_at))
        self._database.execute("INSERT OR IGNORE INTO feedback VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, entry.vote))

    def _settled_rows(self, settler: Settler) -> Iterator[tuple[Any, ...]]:
        for position, key, packed in self._database.execute("SELECT * FROM waiting"):
            found = self._database.execute("SELECT evaluator, verdict, reason, vote FROM verdicts WHERE id = ?", (key,))
            entry = msgspec.json.decode(packed, type=StoredRecord)
            yield from self._rows(position, settler.settle(entry, [LatestVerdict(*row) for row in found]))

    def _rows(self, position: int, entry: StoredRecord) -> Iterator[tuple[Any, ...]]:
        groups = self._selection.groups(entry)
        if not groups:
            yield _bare_row(position, entry)
            return
        run = counted_run(entry, self.code_table)
        self.sampled |= run.weight != 1
        self.has_conversations |= run.conversation is not None
        rest = (run.id or position, run.trace_id, run.span_id, run.task, run.conversation, run.time, _pack(run))
        for group in groups:
            arm = self.groups.setdefault(group, len(self.groups))
            if arm >= MAX_GROUPS:
                raise UsageError(f"--by makes more than {MAX_GROUPS} groups. Choose another label, or add --where.")
            yield position, arm, *rest


def _bare_row(position: int, entry: StoredRecord) -> tuple[Any, ...]:
    return position, None, id_text(entry.id) or position, entry.trace_id, entry.span_id, None, None, entry.time, None


@contextmanager
def stored(entries: Iterable[Entry], selection: Selection, settler: Settler) -> Iterator[RunStore]:
    try:
        with closing(sqlite3.connect("")) as database:
            store = RunStore(database, selection)
            store.fill(entries, settler)
            yield store
    except sqlite3.OperationalError as error:
        raise UsageError(f"cannot use a temporary file: {error}. Point TMPDIR at a folder with room.") from None
