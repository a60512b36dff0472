"""What frameworks, providers and languages call things: the `words` of the conventions in force."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from fnmatch import translate
from functools import cache, lru_cache
from typing import Any
from unicodedata import normalize

Tables = Mapping[str, Mapping[str, Sequence[str]]]
"""By table and meaning, the words."""

_ENDS_READ = 600
_CASE_MATTERS = ("errors", "operations", "roles", "parts")
_SEPARATORS = re.compile(r"[^a-z0-9*]")


@lru_cache(maxsize=1024)
def glob(words: tuple[str, ...]) -> Callable[[str], Any]:
    """Tests a whole text against the words, in which `*` stands for any text and nothing else is special."""
    return re.compile("|".join(translate(re.sub(r"[\[?]", r"[\g<0>]", word)) for word in words) or "(?!)").match


def _plain(table: str, text: str) -> str:
    if table.endswith("_reasons"):
        return _SEPARATORS.sub("", text.lower())
    text = normalize("NFC", text)
    return text if table in _CASE_MATTERS else text.lower()


class Vocabulary:
    def __init__(self, *layers: Iterable[Tables]) -> None:
        """An earlier layer wins, and within one a word with no `*`."""
        found: dict[tuple[int, bool, str, str], list[str]] = {}
        for rank, tables in ((rank, tables) for rank, layer in enumerate(layers) for tables in layer):
            for table, meanings in tables.items():
                for name, word in ((name, word) for name, words in meanings.items() for word in words):
                    found.setdefault((rank, "*" in word, table, name), []).append(_plain(table, word))
        self._entries = [(*key[2:], tuple(found[key])) for key in sorted(found, key=lambda key: key[:2])]
        self.meaning = lru_cache(maxsize=2048)(self._look_up)

    def _look_up(self, table: str, text: str) -> str | None:
        text = _plain(table, text)
        return next((name for own, name, words in self._entries if own == table and glob(words)(text)), None)


in_force: ContextVar[Vocabulary | None] = ContextVar("vocabulary", default=None)
"""Set while a trace is read. At any other time only the shipped words hold."""


def meaning(table: str, text: str) -> Any:
    """What the text means in one of the tables of `conventions.spec.WordTables`, or None."""
    short = text if len(text) <= 2 * _ENDS_READ else text[:_ENDS_READ] + text[-_ENDS_READ:]
    return (in_force.get() or _shipped()).meaning(table, short)


@cache
def _shipped() -> Vocabulary:
    from classifier.dialects.conventions.lookup import Conventions  # which imports this package

    return Conventions().vocabulary
