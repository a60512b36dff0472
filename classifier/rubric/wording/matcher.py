"""Finds the phrases of one language that a text asserts: not negated, not conditional, not asked."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Final

from classifier.rubric.patterns import BytePattern, ByteRange
from classifier.rubric.wording.phrases import Language, PhraseKind, Translator

REACH: Final = 400
"""How many bytes either side of a phrase are read for its context. It keeps an endless sentence linear."""

_HEDGEABLE: Final = frozenset({"claims_success", "approves", "confirms"})
_NEGATIVE: Final = frozenset({"gives_up", "inability", "left_undone", "obstacles", "rules_out"})
"""A negation before one of these is its cause, as in "without a key I cannot go on"."""
_MAY_BE_ASKED: Final = frozenset({"asks_for_input", "offers", "asks_for_person", "insists"})
_UNGUARDED: Final = frozenset(
    {"requests", "refers_back", "moves_on", "admits_waiting", "waits_for_work", "alternatives", "asks_how"}
)
"""These sort sentences, whatever the sentences assert."""
_NEGATIONS: Final = ("negations", "conditions")
_HEDGES: Final = (*_NEGATIONS, "hedges")
_ASIDES: Final = ("conditions", "hedges", "conjunctions", "shipped.joins")


class Matcher:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._translator = Translator(language.lists)
        self._patterns, self._any_of = cache(self._compile), cache(self._compile_lists)

    def first(self, kind: PhraseKind, text: bytes, start: int = 0) -> ByteRange | None:
        """The first asserted phrase of this kind. Its range leaves out the last space, which opens the next word."""
        pattern, exceptions = self._patterns(kind)
        while found := pattern.search(text, start):
            begin, end = found
            start = max(end - 1, begin + 1)
            if kind in _HEDGEABLE and (guard := self._guard_inside(pattern, text, begin, end)) is not None:
                if not (found := pattern.match(text, begin, guard + 1)):
                    start = max(guard, begin + 1)
                    continue
                end = found[1]
                start = end - 1
            excepted = exceptions is not None and _is_excepted(exceptions, text, begin, end)
            begin += 3 * text.startswith(b" .\n", begin)
            if not excepted and (kind in _UNGUARDED or self._asserted(kind, text, begin, start)):
                return begin, start
        return None

    def find(self, kind: PhraseKind, text: bytes, start: int = 0) -> Iterator[ByteRange]:
        while found := self.first(kind, text, start):
            yield found
            start = found[1]

    def asserted_words(self, text: bytes, begin: int, end: int) -> tuple[bytes, bytes]:
        """A phrase's clause, up to any promise, condition or other thought; and the objects that it joins together."""
        start = max(text.rfind(b"\n", max(0, begin - REACH), begin + 1) + 1, begin - REACH)
        stop = text.find(b"\n", end - 1, end + REACH)
        stop = end + REACH if stop < 0 else stop
        aside = self._any_of(*_ASIDES).search(text, end, stop) if stop > end else None
        last = aside[0] if aside else stop
        joined = self._any_of("shipped.joined").search(text, start, stop + 2)
        return text[start:last], text[slice(*joined)] if joined and joined[0] <= last else b""

    def holds(self, words: str, text: bytes) -> bool:
        """Whether an entry of this list of the language is in the text, asserted or not."""
        return self._any_of(words).search(text) is not None

    def _compile(self, kind: PhraseKind) -> tuple[BytePattern, BytePattern | None]:
        phrases = getattr(self.language, kind)
        exceptions = self.language.exceptions.get(kind, ()) if phrases else ()
        either = self._translator.any_of((*phrases, *exceptions))
        return (
            BytePattern(f"{either} ", longest=True),
            BytePattern(f"{self._translator.any_of(exceptions)} ", longest=True) if exceptions else None,
        )

    def _guard_inside(self, pattern: BytePattern, text: bytes, begin: int, end: int) -> int | None:
        """Where a negation or hedge fills one of the phrase's wildcards, as opposed to being a word of it."""
        for first, last in self._any_of(*_HEDGES).find_all(text, begin, end):
            if pattern.is_whole_of(text[begin:first] + b" \x02 " + text[last:end]):
                return first
        return None

    def _asserted(self, kind: PhraseKind, text: bytes, begin: int, end: int) -> bool:
        clause_end = text.find(b"\n", end - 1, end + REACH)
        if clause_end < 0:
            clause_end = end + REACH
        if kind not in _MAY_BE_ASKED and text[clause_end - 1 : clause_end] == b"?":
            return False
        # In "let me check if it is there" the condition is what will be checked.
        if clause_end > end and kind != "announces_step" and self._cancels_earlier.match(text, end, clause_end):
            return False
        sentence = sentence_start(text, begin)
        if sentence == begin or not self._any_of(*_HEDGES).search(text, sentence, begin + 1):
            return True
        clause = max(sentence, text.rfind(b"\n", sentence, begin) + 1)
        # A clause that opens with a conjunction is outside an earlier condition: "if so, fine, but it failed".
        turns = self._any_of("conjunctions").match(text, clause) is not None
        if not turns and self._opening_condition.search(text, sentence, begin + 1):
            return False
        # A conjunction such as "and i" may reach into the phrase.
        for conjunction, _ in self._any_of("conjunctions").find_all(text, clause, end + 1):
            if conjunction < begin:
                clause = conjunction
        guards = ("conditions",) if kind in _NEGATIVE else _HEDGES if kind in _HEDGEABLE else _NEGATIONS
        return self._any_of(*guards).search(text, clause, begin + 1) is None

    def _compile_lists(self, *names: str) -> BytePattern:
        """A pattern for any entry of these lists of the language."""
        language = self.language
        phrases = (phrase for name in names for phrase in getattr(language, name, language.lists.get(name, ())))
        return BytePattern(f"{self._translator.any_of(phrases)} ")

    @cached_property
    def _opening_condition(self) -> BytePattern:
        any_of = self._translator.any_of
        return BytePattern(f"^{any_of(self.language.conjunctions)}?{any_of(self.language.conditions)} ")

    @cached_property
    def _cancels_earlier(self) -> BytePattern:
        condition = self._translator.any_of(self.language.conditions)
        negation = self._translator.any_of(self.language.negations if self.language.negation_may_follow else ())
        return BytePattern(f"(?:{condition}|.*{negation}) ")


def _is_excepted(exceptions: BytePattern, text: bytes, begin: int, end: int) -> bool:
    """Whether an exception covers the match to its last word. In a whole-sentence match it may start at any word."""
    at, words_end = begin, end - 3 * text.endswith(b"\n ", begin, end)
    while not (found := exceptions.match(text, at)) or found[1] < words_end:
        at = text.find(b" ", max(at + 1, begin + 3), words_end - 1) if text.startswith(b" .\n", begin) else -1
        if at < 0:
            return False
    return True


def sentence_start(text: bytes, position: int) -> int:
    floor = max(0, position - REACH)
    stop = max(text.rfind(b".\n", floor, position), text.rfind(b"?\n", floor, position))
    return floor if stop < 0 else stop + 2
