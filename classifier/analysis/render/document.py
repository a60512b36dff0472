"""What a view says, apart from how it is drawn."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from classifier.stats.proportions import Interval

Tone = Literal["plain", "muted", "bad", "good", "warn"]


@dataclass(slots=True)
class Mark:
    """One row of a chart: a value, its interval, and a wider, fainter range."""

    value: float
    interval: Interval | None = None
    bounds: Interval | None = None


@dataclass(slots=True)
class RowChart:
    """Drawn beside a table's rows, in HTML only."""

    kind: Literal["bars", "changes"]
    low: float
    high: float
    ticks: tuple[str, ...]
    legend: str = ""

    def place(self, value: float) -> float:
        return round(100 * min(1.0, max(0.0, (value - self.low) / (self.high - self.low))), 2)


@dataclass(slots=True)
class Row:
    cells: list[str]
    tone: Tone = "plain"
    mark: Mark | None = None
    title: str | None = None
    """Plain words for the name in the first cell: under it on a page, and at the end of the row elsewhere."""


@dataclass(slots=True)
class Table:
    columns: list[str]
    alignment: str
    """A letter a column: `l` for a name, `r` for a figure, `w` for words that may wrap."""
    rows: list[Row]
    chart: RowChart | None = None

    def with_titles(self) -> "Table":
        """The table with its rows' titles as a last column, for formats that have one line a row."""
        if not any(row.title for row in self.rows):
            return self
        rows = [Row([*row.cells, row.title or ""], row.tone) for row in self.rows]
        return Table([*self.columns, "title"], f"{self.alignment}w", rows)


@dataclass(slots=True)
class Line:
    text: str
    tone: Tone = "plain"
    link: str | None = None
    """The address of a trace viewer. It comes from the settings, with a record's ids quoted into it."""
    indented: bool = False
    """Belongs to the line above."""


@dataclass(slots=True)
class Section:
    title: str
    lines: list[Line] = field(default_factory=list)
    table: Table | None = None
    folded: bool = False
    """Closed at first, where the format can fold."""
    major: bool = False
    """Heads the sections that follow."""


Parts = Iterable[Line | Table]


def section(title: str, parts: Parts, folded: bool = False) -> Section:
    """A section of these lines and this table. A table with no rows is left out."""
    parts = list(parts)
    table = next((part for part in parts if isinstance(part, Table) and part.rows), None)
    return Section(title, [part for part in parts if isinstance(part, Line)], table, folded)


@dataclass(slots=True)
class Report:
    title: str
    lines: list[Line]
    sections: list[Section] = field(default_factory=list)
    """Those that are given empty are left out."""

    def __post_init__(self) -> None:
        self.sections = [one for one in self.sections if one.lines or one.table or one.major]


def printable(text: str) -> str:
    """Control characters, which could move a cursor, start a line or turn text round, are spelled out."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char for char in text
    )
