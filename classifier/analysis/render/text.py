"""A report as plain text, with nothing cut or wrapped so that grep finds every name, or as GitHub's Markdown."""

import os
import re
import sys
from collections.abc import Iterator
from urllib.parse import quote

from rich.cells import cell_len
from rich.style import Style

from classifier.analysis.render.document import Line, Report, Table, Tone, printable
from classifier.files.output import write

_STYLES = {None: "bold", "plain": "none", "muted": "dim", "bad": "red", "good": "green", "warn": "yellow"}
"""By tone. A title has none."""
# A word of these characters means nothing to Markdown. Any other goes in a code span, where links, mentions,
# issue references, emoji and HTML are all inert.
_INERT = re.compile(r"(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[-+%(),;=?'/]|\.(?![^\W\d])|:$)+|<")
_LIST_MARKER = re.compile(r"\d+[.)](?= |$)|[-+]")


def print_text(document: Report) -> None:
    write(as_text(document, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))


def as_text(document: Report, colour: bool = False) -> str:
    lines = (Style.parse(_STYLES[tone]).render(text) if colour else text for text, tone in _lines(document))
    return "\n".join(lines) + "\n"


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


def as_markdown(document: Report) -> str:
    blocks = [f"## {_inline(document.title)}", _list(document.lines)]
    for section in document.sections:
        body = [_list(section.lines), "\n".join(_markdown_table(section.table.with_titles())) if section.table else ""]
        if section.folded:
            blocks += ["<details>", f"<summary>\n\n{_inline(section.title)}\n\n</summary>", *body, "</details>"]
        else:
            blocks += [f"### {_inline(section.title)}", *body]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _list(lines: list[Line]) -> str:
    return "\n".join(f"{'  ' * line.indented}- {_item(_inline(line.text))}{_link(line.link)}" for line in lines)


def _link(address: str | None) -> str:
    return f" [trace]({quote(address, safe='%/:?#=&@+,;')})" if address else ""


def _item(text: str) -> str:
    if marker := _LIST_MARKER.match(text):
        return f"{text[: marker.end() - 1]}\\{text[marker.end() - 1 :]}"
    return text


def _markdown_table(table: Table) -> Iterator[str]:
    def row(cells: list[str]) -> str:
        return "| " + " | ".join(_inline(cell).replace("|", "\\|") for cell in cells) + " |"

    yield row(table.columns)
    yield "|" + "|".join("--:" if how == "r" else "---" for how in table.alignment) + "|"
    yield from (row(each.cells) for each in table.rows)


def _inline(text: str) -> str:
    return " ".join(word if _INERT.fullmatch(word) else _code(word) for word in printable(text).split())


def _code(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word} {fence}" if len(fence) > 1 else f"`{word}`"
