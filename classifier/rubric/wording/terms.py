"""A text's telling words, reduced so that "cancelled" and "cancellation" are one term."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import chain
from typing import Final, NamedTuple

from classifier.rubric.wording.phrases import Language

STEM_CHARS: Final = 6
REMEMBERED_CHARS: Final = 100

_WORD: Final = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_ENDING: Final = re.compile(r"(?<=\w{3})(?:ings?|ed|es|e|(?<!s)s)$")


class Claim(NamedTuple):
    """A claim of success."""

    terms: frozenset[str]
    """Those of its sentence."""
    core: frozenset[str]
    """Those of the words that make the claim, without what the sentence only promises or adds."""
    is_event: bool = True
    """It tells what happened, where the present tense may only tell what always does."""


class Terms:
    def __init__(self, languages: Collection[Language]) -> None:
        self._skipped: set[str] = set()
        self._same: dict[str, str] = {}
        for language in languages:
            self._skipped.update(" ".join(language.small_words).split())
            for group in map(str.split, language.synonyms):
                self._same.update((word if word.endswith("ed") else _stem(word), _stem(group[0])) for word in group)
        self._remembered = lru_cache(maxsize=8192)(self._read)
        self.general = self.of(" ".join(words for language in languages for words in language.general_words))
        """A claim with no other terms names no action."""

    def of(self, text: str) -> frozenset[str]:
        words = text.split()
        read = self._remembered if max(map(len, words), default=0) <= REMEMBERED_CHARS else self._read
        return frozenset(chain.from_iterable(map(read, words)))

    def _read(self, text: str) -> list[str]:
        words = _WORD.findall(text.casefold().replace("\u2019", "'"))
        return [
            self._same.get(word) or self._same.get(stem := _stem(word), stem)
            for word in words
            if word not in self._skipped
        ]


def _stem(word: str) -> str:
    """A word with a digit is an id, and stays whole."""
    word = word[:40].removesuffix("'s").replace("-", "").replace("'", "")
    if not word.isalpha():
        return word
    stem = _ENDING.sub("", word)
    stem = stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem
    return (stem[:-1] + "i" if stem.endswith("y") else stem)[:STEM_CHARS]
