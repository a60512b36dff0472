"""GitHub-flavoured Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from classifier.analysis.render.document import Line, Report, Table, printable

# A word of these characters means nothing to Markdown. Any other goes in a code span, where links, mentions,
# issue references, emoji and HTML are all inert.
_INERT = re.compile(r"(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[-+%(),;=?'/]|\.(?![^\W\d])|:$)+|<")
_LIST_MARKER = re.compile(r"\d+[.)](?= |$)|[-+]")


def as_markdown(document: Report) -> str:
    blocks = [f"## {_inline(document.title)}", _list(document.lines)]
    for section in document.sections:
        body = [_list(section.lines), "\n".join(_table(section.table.with_titles())) if section.table else ""]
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


def _table(table: Table) -> Iterator[str]:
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
