"""A text's telling words, reduced so that "cancelled" and "cancellation" are one term."""

import re
from collections.abc import Collection
from functools import cache
from typing import Final, NamedTuple

from classifier.model.caching import by_name
from classifier.model.missing import Missing
from classifier.model.tools import ALIKE, WORDS
from classifier.rubric.values import leaves
from classifier.rubric.wording.phrases import Language

TermSet = frozenset[str]

STEM_CHARS: Final = 6
VALUE_CHARS: Final = 2000

_NO_TERMS: Final[TermSet] = frozenset()
_WORD: Final = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_PAST: Final = ("ed", "sent", "paid", "bought", "made", "set", "put", "wrote", "written", "froze", "frozen")
_ENDING: Final = re.compile(r"(?<=\w{3})(?:ings?|ed|es|e|(?<!s)s)$")


class Claim(NamedTuple):
    """A claim of success."""

    terms: TermSet
    """Those of its sentence."""
    core: TermSet
    """Those of the words that make the claim, without what the sentence only promises or adds."""
    is_event: bool = True
    """It tells what happened, where the present tense may only tell what always does."""
    deeds: TermSet = _NO_TERMS
    """Those of the core's verbs in the past: "I have cancelled the transfer" claims no transfer."""
    joined: TermSet = _NO_TERMS
    """Those of its further objects, as in "the flight and the hotel"."""
    is_own: bool = False
    """The writer says that it did so itself."""
    is_bare: bool = False
    """Its text is too short to hold what it claims to have made, as a reply may hold a poem."""


class Terms:
    def __init__(self, languages: Collection[Language]) -> None:
        self._skipped: set[str] = set()
        self._same: dict[str, set[str]] = {}
        for language in languages:
            self._skipped.update(" ".join(language.small_words).split())
            for group in map(str.split, language.synonyms):
                for word in group:
                    self._same.setdefault(word if word.endswith("ed") else _stem(word), set()).add(_stem(group[0]))
        self._of_word = by_name(self._read, 8192)
        self.general = self.of(" ".join(words for language in languages for words in language.general_words))
        """A claim with no other terms names no action."""
        self.of_constant = cache(lambda words: self.of(" ".join(words)))
        """The terms of one of the program's own sets of words."""
        self._alike = {kind: list(map(self.of, groups)) for kind, groups in ALIKE.items()}

    def of(self, text: str) -> TermSet:
        return _NO_TERMS.union(*map(self._of_word, text.split()))

    def of_value(self, value: object, chars: int = VALUE_CHARS) -> TermSet:
        """The terms at the start of a JSON value, less its keys."""
        text = " ".join([str(leaf) for _, leaf in leaves(value) if leaf is not None and type(leaf) is not Missing])
        return self.of(text[:chars])

    def of_past(self, text: str) -> TermSet:
        return _NO_TERMS.union(*(self._of_word(word) for word in text.split() if word.endswith(_PAST)))

    def are_among(self, terms: Collection[str], listed: str) -> bool:
        """Whether any of them is on this list of model/tools.yaml."""
        return not self.of_constant(WORDS[listed]).isdisjoint(terms)

    def with_alike(self, terms: Collection[str], kind: str) -> TermSet:
        """The terms, with the verbs or nouns that may be said in their place."""
        return _NO_TERMS.union(terms, *(group for group in self._alike[kind] if not group.isdisjoint(terms)))

    def _read(self, text: str) -> TermSet:
        words = set(_WORD.findall(text.casefold().replace("\u2019", "'"))) - self._skipped
        return _NO_TERMS.union(
            *(self._same.get(word) or self._same.get(stem := _stem(word), (stem,)) for word in words)
        )


def _stem(word: str) -> str:
    """The word's first letters, without its ending. A word with a digit is an id, and stays whole."""
    word = word[:40].removesuffix("'s").replace("-", "").replace("'", "")
    if not word.isalpha():
        return word
    stem = _ENDING.sub("", word)
    stem = stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem
    return (stem[:-1] + "i" if stem.endswith("y") else stem)[:STEM_CHARS]
