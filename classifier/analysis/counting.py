"""Counting records, each id once. Runs wait in a temporary database, so memory does not grow with their number."""

import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter

from msgspec import UNSET

from classifier.analysis.arm import Arm, Task, Trials
from classifier.analysis.entries import StoredJudge, StoredRecord
from classifier.analysis.labels import LabelValues, Selection
from classifier.analysis.tally import CodeTable, RunSummary, Tally
from classifier.model.errors import UsageError

MAX_GROUPS = 1000
_NO_JUDGE = StoredJudge()
_RunRow = tuple[int, str | None, str | None, str | None, float | None, bytes]


@dataclass(slots=True)
class Counted:
    arms: dict[LabelValues, Arm]
    replaced: int
    """Records that a later one with the same id, in the same group, took the place of."""


def count(entries: Iterable[StoredRecord], selection: Selection, *, for_comparing: bool) -> Counted:
    """Counts the records into one arm a group. `for_comparing` also keeps tasks' trials and arms' fingerprints."""
    code_table = CodeTable()
    groups: dict[LabelValues, int] = {}
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("CREATE TABLE runs (arm, id, task, example, score, codes)")
            database.executemany(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", _rows(entries, selection, code_table, groups)
            )
            replaced = database.execute(
                "DELETE FROM runs WHERE id NOT NULL AND rowid NOT IN (SELECT max(rowid) FROM runs GROUP BY arm, id)"
            ).rowcount
            tallies = [Tally(code_table) for _ in groups]
            for index, example, score, codes in database.execute("SELECT arm, example, score, codes FROM runs"):
                tallies[index].add(array("I", codes), score, example)
            arms = {group: tallies[index].arm() for group, index in groups.items()}
            if for_comparing:
                for group, index in groups.items():
                    _add_trials(arms[group], database, index, code_table)
    except sqlite3.OperationalError as error:
        raise UsageError(f"cannot use a temporary file: {error}. Point TMPDIR at a folder with room.") from None
    if arms or selection.left_out:
        selection.check_labels_exist()
    return Counted(dict(sorted(arms.items(), key=lambda item: [(v is None, v) for v in item[0]])), replaced)


def _rows(
    entries: Iterable[StoredRecord], selection: Selection, code_table: CodeTable, groups: dict[LabelValues, int]
) -> Iterator[_RunRow]:
    for entry in entries:
        group = selection.group(entry)
        if group is None:
            continue
        index = groups.setdefault(group, len(groups))
        if index >= MAX_GROUPS:
            raise UsageError(f"--by makes more than {MAX_GROUPS} groups. Choose another label, or add --where.")
        judge = entry.judge or _NO_JUDGE
        verdict = judge.verdict()
        summary = RunSummary(
            verdict,
            judge.reason if verdict == "unavailable" else None,
            entry.outcome,
            entry.primary_bucket,
            entry.complete is False,
            entry.rubric,
        )
        if summary.outcome is None or summary.primary is UNSET:
            summary = summary.filled_in(entry.buckets)
        codes = array("I", [code_table[summary], *map(code_table.__getitem__, entry.buckets.items())])
        run_id, task = _text(entry.id), _text(entry.task_id)
        yield index, run_id, task, entry.trace_id or run_id, judge.pass_percentage, codes.tobytes()


def _text(value: str | int | None) -> str | None:
    return None if value is None or value == "" else str(value)


def _add_trials(arm: Arm, database: sqlite3.Connection, index: int, code_table: CodeTable) -> None:
    arm.marked = sorted(arm.buckets)
    marks = lru_cache(4096)(lambda codes: code_table.marks(array("I", codes), arm.marked))
    shared: dict[Trials, Trials] = {}
    fingerprint, identified = 0, True
    rows = database.execute("SELECT task, id, score, codes FROM runs WHERE arm = ? ORDER BY task", (index,))
    for task, runs in groupby(rows, itemgetter(0)):
        kinds: Counter[str] = Counter()
        scored, score_sum = 0, 0.0
        for _, run_id, score, codes in runs:
            identified &= run_id is not None
            fingerprint += int.from_bytes(blake2b(f"{marks(codes)} {run_id}".encode(), digest_size=16).digest())
            if task is not None:
                kinds[marks(codes)] += 1
            if score is not None:
                scored, score_sum = scored + 1, score_sum + score
        if task is not None:
            trials = tuple(sorted(kinds.items()))
            arm.tasks[task] = Task(shared.setdefault(trials, trials), scored, score_sum)
    arm.fingerprint = f"{fingerprint % 2**128:032x}" if identified else None
