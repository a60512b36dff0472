"""What things are called: the `words` of the conventions in force, and the plain English of `../english`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from fnmatch import translate
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

from classifier.config.yamlfile import read_yaml
from classifier.model.caching import by_name

Tables = Mapping[str, Mapping[str, Sequence[str]]]
"""By table and meaning, the words."""

_ENDS_READ = 600
_CASE_MATTERS = ("errors", "operations", "roles", "parts")
_SEPARATORS = re.compile(r"[^a-z0-9*]")


@lru_cache(maxsize=1024)
def glob(words: tuple[str, ...]) -> Callable[[str], Any]:
    """Tests a whole text against the words, in which `*` stands for any text and nothing else is special."""
    if not any("*" in word for word in words):
        return frozenset(words).__contains__
    match = re.compile("|".join(translate(re.sub(r"[\[?]", r"[\g<0>]", word)) for word in words)).match
    if not any(word.startswith("*") for word in words):
        return match
    needed = [max(word.split("*"), key=len) for word in words]  # A search for these is far quicker than the pattern.
    return lambda text: any(map(text.__contains__, needed)) and match(text)


def _plain(table: str, text: str) -> str:
    if table.endswith("_reasons"):
        return _SEPARATORS.sub("", text.lower())
    text = normalize("NFC", text)
    return text if table in _CASE_MATTERS else text.lower()


class Vocabulary:
    def __init__(self, *layers: Iterable[Tables]) -> None:
        """An earlier layer wins, and within one a word with no `*`."""
        found: dict[str, dict[tuple[int, bool, str], list[str]]] = {}
        for rank, tables in ((rank, tables) for rank, layer in enumerate(layers) for tables in layer):
            for table, meanings in tables.items():
                entries = found.setdefault(table, {})
                for name, word in ((name, word) for name, words in meanings.items() for word in words):
                    entries.setdefault((rank, "*" in word, name), []).append(_plain(table, word))
        self.tables = {table: _look_up(table, entries) for table, entries in found.items()}


def _look_up(table: str, entries: Mapping[tuple[int, bool, str], list[str]]) -> Callable[[str], str | None]:
    ordered = [(key[2], tuple(entries[key])) for key in sorted(entries, key=lambda key: key[:2])]

    def look_up(text: str) -> str | None:
        text = _plain(table, text if len(text) <= 2 * _ENDS_READ else text[:_ENDS_READ] + text[-_ENDS_READ:])
        return next((name for name, words in ordered if glob(words)(text)), None)

    return by_name(look_up, 512)


in_force: ContextVar[Vocabulary | None] = ContextVar("vocabulary", default=None)
"""Set while a trace is read. At any other time only the shipped words hold."""


def meaning(table: str, text: str) -> Any:
    """What the text means in one of the tables of `conventions.spec.WordTables`, or None."""
    return (in_force.get() or _shipped()).tables[table](text)


@cache
def _shipped() -> Vocabulary:
    from classifier.dialects.conventions.lookup import only_shipped  # which imports this package

    return only_shipped().vocabulary


@cache
def english(name: str) -> re.Pattern[str]:
    """A list of wordings as one pattern. It is for text in lower case, which is far quicker than ignoring case.

    Each wording is a regular expression, in which `%other%` stands for any wording of the list of that name.
    """
    return re.compile(_any_wording(name))


def _any_wording(name: str) -> str:
    return re.sub(r"%(\w+)%", lambda other: f"(?:{_any_wording(other[1])})", "|".join(_english_lists()[name]))


def says(name: str, text: str) -> bool:
    """Whether the text has one of the list's wordings in it, in any case."""
    return english(name).search(text.lower()) is not None


@cache
def _english_lists() -> dict[str, list[str]]:
    paths = Path(__file__).parents[1].glob("english/*.yaml")
    return {name: wordings for path in paths for name, wordings in read_yaml(path).data.items()}
