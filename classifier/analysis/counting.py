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
from classifier.analysis.entries import Judged, StoredRecord
from classifier.analysis.labels import Group, Selection
from classifier.analysis.tally import FactNumbers, RunSummary, Tally
from classifier.model.errors import UsageError

MAX_GROUPS = 1000
_NO_JUDGE = Judged()
_Row = tuple[int, str | None, str | None, str | None, float | None, bytes]


@dataclass(slots=True)
class Counted:
    arms: dict[Group, Arm]
    replaced: int
    """Records that a later one with the same id, in the same group, took the place of."""


def count(entries: Iterable[StoredRecord], selection: Selection, *, for_comparing: bool) -> Counted:
    """`for_comparing` also keeps each task's trials, and the arms' fingerprints."""
    facts = FactNumbers()
    groups: dict[Group, int] = {}
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("CREATE TABLE runs (arm, id, task, example, score, facts)")
            database.executemany("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", _rows(entries, selection, facts, groups))
            replaced = database.execute(
                "DELETE FROM runs WHERE id NOT NULL AND rowid NOT IN (SELECT max(rowid) FROM runs GROUP BY arm, id)"
            ).rowcount
            tallies = [Tally(facts) for _ in groups]
            for index, example, score, codes in database.execute("SELECT arm, example, score, facts FROM runs"):
                tallies[index].add(array("I", codes), score, example)
            arms = {group: tallies[index].arm() for group, index in groups.items()}
            if for_comparing:
                for group, index in groups.items():
                    _add_trials(arms[group], database, index, facts)
    except sqlite3.OperationalError as error:
        raise UsageError(f"cannot use a temporary file: {error}. Point TMPDIR at a folder with room.") from None
    if arms or selection.left_out:
        selection.check_labels_exist()
    return Counted(dict(sorted(arms.items(), key=lambda item: [(v is None, v) for v in item[0]])), replaced)


def _rows(
    entries: Iterable[StoredRecord], selection: Selection, facts: FactNumbers, groups: dict[Group, int]
) -> Iterator[_Row]:
    for entry in entries:
        group = selection.group(entry)
        if group is None:
            continue
        index = groups.setdefault(group, len(groups))
        if index >= MAX_GROUPS:
            raise UsageError(f"--by makes more than {MAX_GROUPS} groups. Choose another label, or add --where.")
        judge = entry.judge or _NO_JUDGE
        verdict = judge.verdict()
        heading = RunSummary(
            verdict,
            judge.reason if verdict == "unavailable" else None,
            entry.outcome,
            entry.primary_bucket,
            entry.complete is False,
            entry.rubric,
        )
        if heading.outcome is None or heading.primary is UNSET:
            heading = heading.filled_in(entry.buckets)
        codes = array("I", [facts[heading], *map(facts.__getitem__, entry.buckets.items())])
        run_id, task = _text(entry.id), _text(entry.task_id)
        yield index, run_id, task, entry.trace_id or run_id, judge.pass_percentage, codes.tobytes()


def _text(value: str | int | None) -> str | None:
    return None if value is None or value == "" else str(value)


def _add_trials(arm: Arm, database: sqlite3.Connection, index: int, facts: FactNumbers) -> None:
    arm.marked = sorted(arm.buckets)
    marks = lru_cache(4096)(lambda codes: facts.marks(array("I", codes), arm.marked))
    shared: dict[Trials, Trials] = {}
    fingerprint, identified = 0, True
    rows = database.execute("SELECT task, id, score, facts FROM runs WHERE arm = ? ORDER BY task", (index,))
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
