"""What a change of rubric does to the same runs."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from classifier.analysis.render.document import Line, Report, Row, Table, section
from classifier.model.prose import plural
from classifier.model.record import Record
from classifier.rubric.engine.rules import verdict_of

_EXAMPLES, _MOVES_WITH_COMMANDS = 3, 3
_ABSENT = "no such bucket"
_TITLES = {"outcome": "Outcome", "primary_bucket": "Primary bucket", "verdict": "Verdicts"}


class Move(NamedTuple):
    what: str
    """A key of `_TITLES`."""
    bucket: str | None
    old: str
    new: str


class Changes:
    def __init__(self) -> None:
        self.runs = self.changed = 0
        self._moves: Counter[Move] = Counter()
        self._examples: defaultdict[Move, list[str]] = defaultdict(list)

    def add(self, old: Record, new: Record) -> None:
        """Takes one run's two records. A bucket that comes or goes counts only on the runs where it fires."""
        moves = [
            Move("outcome", None, old["outcome"], new["outcome"]),
            Move("primary_bucket", None, old["primary_bucket"] or "(none)", new["primary_bucket"] or "(none)"),
        ]
        for name in new["buckets"] | old["buckets"]:
            verdicts = _verdict(old, name), _verdict(new, name)
            if _ABSENT not in verdicts or any(one.startswith("fires") for one in verdicts):
                moves.append(Move("verdict", name, *verdicts))
        moves = [move for move in moves if move.old != move.new]
        self.runs, self.changed = self.runs + 1, self.changed + bool(moves)
        self._moves.update(moves)
        for move in moves:
            if len(examples := self._examples[move]) < _EXAMPLES and new["trace_id"] not in examples:
                examples.append(new["trace_id"])

    def as_json(self) -> dict[str, object]:
        commonest = self._moves.most_common()
        moves = [{**move._asdict(), "runs": runs, "examples": self._examples[move]} for move, runs in commonest]
        return {"runs": self.runs, "changed": self.changed, "changes": moves}

    def document(self, names: str, explain: Callable[[str, str | None], str]) -> Report:
        """`explain` gives the command for a trace id and a bucket."""
        sections = []
        for what, title in _TITLES.items():
            first = int(what != "verdict")
            rows = [
                Row([move.bucket or "", move.old, move.new, f"{runs:,}", self._examples[move][0]][first:])
                for move, runs in self._moves.most_common()
                if move.what == what
            ]
            table = Table(["bucket", "old", "new", "runs", "example"][first:], "lllrl"[first:], rows)
            sections.append(section(title, [table if rows else Line("No change.")]))
        largest = sorted(self._moves, key=lambda move: (move.what != "verdict", -self._moves[move]))
        commands = [explain(self._examples[move][0], move.bucket) for move in largest[:_MOVES_WITH_COMMANDS]]
        sections.append(section("Read a run", (Line(one, "muted") for one in dict.fromkeys(commands))))
        return Report(f"{self.changed:,} of {plural(self.runs, 'run')} change", [Line(names, "muted")], sections)


def _verdict(record: Record, bucket: str) -> str:
    if (measurement := record["buckets"].get(bucket)) is None:
        return _ABSENT
    return verdict_of(measurement) + " in shadow" * bool(measurement["value"] and measurement.get("shadow"))
