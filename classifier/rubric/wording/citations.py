"""The sources that an answer cites."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, Final

from classifier.rubric.patterns import compile_bytes
from classifier.rubric.wording.text import json_fields, parse_json, without_code

MAX_RANGE: Final = 20

_URL: Final = r"""https?://[^\s<>()\[\]"`]+(?:\([^\s()]*\)[^\s<>()\[\]"`]*)?"""
_FILE_ENDINGS: Final = (".pdf", ".md", ".txt", ".doc", ".docx", ".html", ".htm", ".csv", ".rst", ".pptx", ".xlsx")
_EDGES: Final = " \t\r.,;:!?*_\"'`<>“”"
_PLACEHOLDER: Final = (
    r"(?i)(?:hidden|redacted|masked|removed|filtered|scrubbed|omitted|truncated|pii|email|phone|person|name|address"
    r"|ssn|credit|card|iban|ip|location|date|time|token|secret|password|api|user|customer|account|your|insert|us|url"
    r"|order|error|warn|warning|info|debug|step|image|figure|fig|table)(?:[ _:].*|[0-9]*)|[0-9]{4}(?:-[0-9]{2}.*)"
    r"|(?:19|20)[0-9]{2}|[0-9]+:[0-9]{2}.*|[0-9]*\.[0-9]+|.-.|e\.g|i\.e|n/a|y/n|yes/no"
)
_VARIABLES: Final = frozenset({"items", "list", "array", "args", "argv", "rows", "values", "nums", "matrix", "grid"})
_BEFORE_A_VALUE: Final = ("=", " is", " are", " returns", " list", " array", " be", " of", " gives")
_NO_DIGITS: Final = str.maketrans("", "", "0123456789")
_LOCATORS: Final = frozenset({"p", "pp", "page", "pages", "section", "sec", "line", "lines", "para", "chapter"})


class Citations:
    def __init__(self, labels: Iterable[str]) -> None:
        self._labels = frozenset(label.casefold() for label in labels)
        spellings = {form for label in self._labels for form in (label, label.capitalize(), label.upper())}
        longest_first = sorted(spellings | {"source"}, key=lambda form: (-len(form), form))
        label = "(?:" + "|".join(rf"\Q{form}\E" for form in longest_first) + ")"
        file = r"[\w./-]+(?:" + "|".join(rf"\{ending}" for ending in _FILE_ENDINGS) + r")\b"
        self._placeholder = compile_bytes(_PLACEHOLDER)
        self._styles = compile_bytes(
            "|".join(
                (
                    r"(?P<image>!?)\[(?P<title>[^\[\]\n]{0,200})\]\((?P<link>[^\s()]+(?:\([^\s()]*\))?)[^()\n]{0,200}\)",
                    r"\[(?P<square>[^\[\]\n]{1,200})\]",
                    r"【(?P<dagger>[^\n]{1,200}?)】",
                    r"\((?P<round>[^()\[\]\n]{1,200})\)",
                    r"""<cite[^<>=]{0,20}(?:=["']|>)(?P<tag>[^<>"']{1,200})""",
                    rf"(?:^[ \t#*_-]*|[.!?] [*_]*){label}[*_]*(?::|[ \t]*$)[*_ \t]*"
                    r"(?P<listed>(?:\n+[ \t]*(?:[-*]|[0-9]+\.) [^\n]*)+|[^\n]*)",
                    rf"(?:\b{label}:? (?:the )?|^[ \t*-]*|[.!?] |<)(?P<named>{_URL}|{file})",
                )
            )
        )
        self._url = compile_bytes(_URL)
        self._introduced = compile_bytes(rf"(?:\b{label}:? (?:the )?|\()([A-Za-z][\w#/-]*[0-9])\b")

    def __call__(self, text: str, known: Collection[str] = ()) -> list[str]:
        """The ids, numbers, URLs and file names cited, each once. A plain word in brackets counts only if `known`."""
        names = {name.casefold() for name in known}
        text = without_code(text)
        found: list[str] = []
        if (document := parse_json(text)) is not None:
            found += self._in_json(document)
            text = "\n".join(value for _, value in json_fields(document) if " " in value)
        notes: dict[str, str] = {}
        prose = _without_inline_code(text).encode(errors="replace")
        found += self._in_prose(prose, names, notes)
        found += self._like_known(prose, names)
        return list(dict.fromkeys(notes.get(name, name) for name in found if name))

    def _like_known(self, text: bytes, names: set[str]) -> Iterator[str]:
        """In "according to kb-9", the id counts where a known one differs from it only in its digits."""
        series = {name.translate(_NO_DIGITS) for name in names if name[-1:].isdigit()}
        for match in self._introduced.finditer(text) if series else ():
            name = match[1].decode(errors="replace")
            if name.casefold().translate(_NO_DIGITS) in series:
                yield name

    def _in_json(self, value: Any) -> Iterator[str]:
        pending = [(value, False)]
        while pending:
            value, cited = pending.pop()
            if type(value) is list:
                pending += [(item, cited) for item in reversed(value)]
            elif type(value) is dict and cited:
                keys = ("id", "doc_id", "chunk_id", "document_id", "source_id", "source", "url", "file", "title")
                pending += [(value[key], True) for key in keys if value.get(key) is not None][:1]
            elif type(value) is dict:
                pending += [(item, self._names_sources(key)) for key, item in value.items()]
            elif cited and type(value) in (str, int):
                yield str(value).strip("[] ")

    def _names_sources(self, key: str) -> bool:
        label, _, rest = key.casefold().partition("_")
        return label in self._labels and rest.removesuffix("s") in ("", "id", "url", "file", "doc", "document", "used")

    def _in_prose(self, text: bytes, names: set[str], notes: dict[str, str], nested: bool = False) -> Iterator[str]:
        code_end = -1
        for match in self._styles.finditer(text):
            style = match.lastgroup
            body = match[style].decode(errors="replace")
            style = style.decode() if type(style) is bytes else style
            if style == "link":
                if not match[b"image"] and not body.startswith(("#", "mailto:", "tel:")):
                    yield body
            elif style == "square":
                before = text[max(0, match.start() - 30) : match.start()].decode(errors="ignore")
                if match.start() == code_end or _is_code(before, body):
                    code_end = match.end()
                else:
                    yield from self._bracketed(body, names)
                if not before.rpartition("\n")[2].strip("-* \t") and (body.isdigit() or body.startswith("^")):
                    line = text[match.end() : match.end() + 500].partition(b"\n")[0].lstrip(b": ")
                    self._note(body.removeprefix("^"), line, names, notes)
            elif style == "round":
                yield from self._in_round_brackets(body, names)
            elif style == "dagger":
                yield from _dagger(body) if "†" in body else self._bracketed(body, names)
            elif style == "listed":
                yield from () if nested else self._listed(body, names, notes)
            else:
                yield body.strip(_EDGES)

    def _note(self, mark: str, line: bytes, names: set[str], notes: dict[str, str]) -> None:
        """Records which source a footnote's mark stands for, from the footnote's own line."""
        url = self._url.search(line)
        target = (url[0] if url else line).decode(errors="replace")
        target = next(_entries(self._split_label(target)[1], names), "")
        if mark.casefold() not in names and (target.casefold() in names or self._is_id(target)):
            notes[mark] = target

    def _listed(self, body: str, names: set[str], notes: dict[str, str]) -> Iterator[str]:
        for line in body.splitlines():
            line = line.strip().lstrip("-* ")
            number, dot, rest = line.partition(". ")
            if dot and number.isdigit():
                line = rest if rest.startswith("[") else f"[{number}] {rest}"
            if "[" in line or "【" in line:
                yield from self._in_prose(line.encode(), names, notes, nested=True)
            else:
                yield from _entries(line.partition(". ")[0], names)

    def _in_round_brackets(self, body: str, names: set[str]) -> Iterator[str]:
        """The citations in round brackets. These also hold asides, so a bare id must be known, or a file or URL."""
        label, rest = self._split_label(body)
        if label and ":" in body[: len(label) + 2]:
            yield from _entries(rest, names)
            return
        for entry in _entries(rest, names):
            labelled = bool(label) and (entry.isdigit() or self._is_id(entry))
            if labelled or (entry.casefold() in names and not entry.isdigit()) or _is_location(entry):
                yield entry

    def _bracketed(self, body: str, names: set[str]) -> Iterator[str]:
        if body.casefold() in names:
            yield body
            return
        label, rest = self._split_label(body.removeprefix("^"))
        for entry in _entries(rest, names):
            entry = self._split_label(entry)[1]
            low, _, high = entry.replace("–", "-").partition("-")
            if low.isdecimal() and high.isdecimal() and len(entry) < 8 and 0 < int(high) - int(low) <= MAX_RANGE:
                yield from map(str, range(int(low), int(high) + 1))
            elif entry.casefold() in names or (label and ":" in body) or body.startswith("^") or self._is_id(entry):
                yield entry

    def _split_label(self, body: str) -> tuple[str, str]:
        body = body.strip()
        for separator in ":= ":
            label, _, rest = body.partition(separator)
            if rest and label.strip().casefold() in self._labels and body[len(label) + 1 :][:2] != "//":
                return label, rest.strip().removeprefix("#")
        return "", body

    def _is_id(self, entry: str) -> bool:
        if _is_location(entry):
            return True
        if not entry or " " in entry or self._placeholder.fullmatch(entry.encode()) or not entry[0].isalnum():
            return False
        if any(map(str.isdigit, entry)):
            return all(sign.isalnum() or sign in "-_./#:" for sign in entry)
        return not entry.isupper() and any(sign in entry for sign in "-_/#") and "@" not in entry


def _entries(body: str, names: set[str]) -> Iterator[str]:
    if body.strip(_EDGES).casefold() in names:
        yield body.strip(_EDGES)
        return
    for entry in body.replace(";", ", ").replace(" and ", ", ").split(", " if "://" in body else ","):
        entry = entry.partition(" (")[0].partition(" - ")[0].strip(_EDGES)
        is_locator = " " in entry and entry.split()[0].rstrip(".").casefold() in _LOCATORS
        if entry and not is_locator and entry.casefold() not in ("none", "n/a", "unknown"):
            yield entry


def _dagger(body: str) -> list[str]:
    """`4†handbook.pdf` names its source. `4†source` gives a rank, and `4:0†source` a search and a rank from 0."""
    number, _, name = body.partition("†")
    if name.strip().casefold() not in ("", "source") and not (name[0] == "L" and name[1:2].isdigit()):
        return [name.partition("†")[0].strip()]
    _, colon, rank = number.partition(":")
    return [str(int(rank) + 1) if colon and rank.isdecimal() and len(rank) < 4 else number]


def _is_location(entry: str) -> bool:
    return " " not in entry and (entry.startswith(("http://", "https://")) or entry.lower().endswith(_FILE_ENDINGS))


def _is_code(before: str, body: str) -> bool:
    """An index as in `row[2]`, or a list of numbers that is the sentence's value."""
    if body[0] in "\"'" or body.split(",")[0].strip() == "0":
        return True
    if before[-1:].isalnum() or before[-1:] == "_":
        word = before.split()[-1]
        return body[0] != "^" and word.isascii() and (len(word) < 4 or not word.isalpha() or word in _VARIABLES)
    return "," in body and body[0].isdigit() and before.rstrip(": ").endswith(_BEFORE_A_VALUE)


def _without_inline_code(text: str) -> str:
    """Drops inline code that has brackets. The rest stays, since a file name or id is often set as code."""
    if "`" not in text:
        return text
    parts = text.split("`")
    parts[1::2] = ["" if "(" in part or "[" in part[1:] else part for part in parts[1::2]]
    return "".join(parts)
