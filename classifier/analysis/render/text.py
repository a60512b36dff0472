"""For a terminal or a pipe. Nothing is cut or wrapped, so that grep finds every name and phrase."""

import os
import sys
from collections.abc import Iterator

from rich.cells import cell_len
from rich.style import Style

from classifier.analysis.render.document import Line, Report, Table, Tone, printable
from classifier.files.output import write

_STYLES: dict[Tone | None, Style] = {
    None: Style(bold=True),
    "plain": Style(),
    "muted": Style(dim=True),
    "bad": Style(color="red"),
    "good": Style(color="green"),
    "warn": Style(color="yellow"),
}


def print_text(document: Report) -> None:
    write(as_text(document, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))


def as_text(document: Report, colour: bool = False) -> str:
    return "".join(f"{_STYLES[tone].render(text) if colour else text}\n" for text, tone in _lines(document))


def _lines(document: Report) -> Iterator[tuple[str, Tone | None]]:
    yield printable(document.title), None
    yield from map(_line, document.lines)
    for section in document.sections:
        yield "", "plain"
        yield f"== {printable(section.title)} ==" if section.major else printable(section.title), None
        yield from map(_line, section.lines)
        if section.table:
            yield from _table(section.table.with_titles())


def _line(line: Line) -> tuple[str, Tone | None]:
    return " " * (5 if line.indented else 2) + printable(line.text + (f"  {line.link}" if line.link else "")), line.tone


def _table(table: Table) -> Iterator[tuple[str, Tone | None]]:
    rows: list[tuple[list[str], Tone | None]] = [(table.columns, "muted")]
    rows += [([printable(cell) for cell in row.cells], row.tone) for row in table.rows]
    widths = [max(cell_len(cells[place]) for cells, _ in rows) for place in range(len(table.columns))]
    for cells, tone in rows:
        padding = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
        padded = zip(cells, padding, table.alignment, strict=True)
        yield "  " + "  ".join(pad + cell if how == "r" else cell + pad for cell, pad, how in padded).rstrip(), tone
