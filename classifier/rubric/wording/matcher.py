"""Finds the phrases of one language that a text asserts: not negated, not conditional, not asked."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Final

from classifier.rubric.wording.language import Language, PhraseKind
from classifier.rubric.wording.phrases import Translator, compile_bytes

REACH: Final = 400
"""How many bytes either side of a phrase are read for its context. It keeps an endless sentence linear."""

_HEDGEABLE: Final = frozenset({"claims_success", "approves", "confirms"})
_NEGATIVE: Final = frozenset({"gives_up", "inability"})
"""A negation before one of these is its cause, as in "without a key I cannot go on"."""
_MAY_BE_ASKED: Final = frozenset({"asks_for_input", "offers", "asks_for_person", "insists"})
_JOINS: Final = "shipped.joins"
_UNGUARDED: Final = frozenset(
    {"requests", "refers_back", "moves_on", "admits_waiting", "waits_for_work", "alternatives"}
)
"""These sort sentences, whatever the sentences assert."""

ByteRange = tuple[int, int]


class Matcher:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._translator = Translator(language.lists)
        self._patterns: dict[PhraseKind, tuple[Any, Any]] = {}

    def first(self, kind: PhraseKind, text: bytes, start: int = 0) -> ByteRange | None:
        return next(self.find(kind, text, start), None)

    def find(self, kind: PhraseKind, text: bytes, start: int = 0) -> Iterator[ByteRange]:
        if not getattr(self.language, kind):
            return
        pattern, exceptions = self._patterns.get(kind) or self._compile(kind)
        while match := pattern.search(text, start):
            begin, end = match.span()
            start = max(end - 1, begin + 1)  # the last space also opens the next word
            if kind in _HEDGEABLE and (guard := self._guard_inside(pattern, text, begin, end)) is not None:
                if not (match := pattern.match(text, begin, guard + 1)):
                    start = max(guard, begin + 1)
                    continue
                end = match.end()
                start = end - 1
            excepted = exceptions is not None and _is_excepted(exceptions, text, begin, end)
            begin += 3 * text.startswith(b" .\n", begin)
            if not excepted and self._asserted(kind, text, begin, start):
                yield begin, start

    def asserted_words(self, text: bytes, begin: int, end: int) -> bytes:
        """A phrase with the rest of its clause, up to any word that opens a promise, a condition or another thought."""
        start = text.rfind(b"\n", max(0, begin - REACH), begin + 1) + 1
        stop = text.find(b"\n", end - 1, end + REACH)
        stop = end + REACH if stop < 0 else stop
        aside = self._asides.search(text, end, stop) if stop > end else None
        return text[max(start, begin - REACH) : aside.start() if aside else stop]

    def is_courtesy(self, sentence: bytes) -> bool:
        return self._courtesies.search(sentence) is not None

    def mentions_work(self, sentence: bytes) -> bool:
        return self._work_words.search(sentence) is not None

    def waits_for_user(self, sentences: bytes) -> bool:
        return b"?\n" in sentences or self._waits_for_user.search(sentences) is not None

    def _compile(self, kind: PhraseKind) -> tuple[Any, Any]:
        exceptions = self.language.exceptions.get(kind, ())
        either = self._translator.any_of((*getattr(self.language, kind), *exceptions))
        self._patterns[kind] = (
            compile_bytes(f"{either} ", longest=True),
            compile_bytes(f"{self._translator.any_of(exceptions)} ", longest=True) if exceptions else None,
        )
        return self._patterns[kind]

    def _guard_inside(self, pattern: Any, text: bytes, begin: int, end: int) -> int | None:
        """Where a negation or hedge fills one of the phrase's wildcards, as opposed to being a word of it."""
        for guard in self._hedges.finditer(text, begin, end):
            first, last = guard.span()
            if pattern.fullmatch(text[begin:first] + b" \x02 " + text[last:end]):
                return int(first)
        return None

    def _asserted(self, kind: PhraseKind, text: bytes, begin: int, end: int) -> bool:
        clause_end = text.find(b"\n", end - 1, end + REACH)
        if clause_end < 0:
            clause_end = end + REACH
        if kind in _UNGUARDED:
            return True
        if kind not in _MAY_BE_ASKED and text[clause_end - 1 : clause_end] == b"?":
            return False
        # In "let me check if it is there" the condition is what will be checked.
        if clause_end > end and kind != "announces_step" and self._cancels_earlier.match(text, end, clause_end):
            return False
        sentence = sentence_start(text, begin)
        if sentence == begin or not self._hedges.search(text, sentence, begin + 1):
            return True
        clause = max(sentence, text.rfind(b"\n", sentence, begin) + 1)
        # A clause that opens with a conjunction is outside an earlier condition: "if so, fine, but it failed".
        turns = self._conjunctions.match(text, clause) is not None
        if not turns and self._opening_condition.search(text, sentence, begin + 1):
            return False
        # A conjunction such as "and i" may reach into the phrase.
        for conjunction in self._conjunctions.finditer(text, clause, end + 1):
            if conjunction.start() < begin:
                clause = conjunction.start()
        if kind in _NEGATIVE:
            return self._conditions.search(text, clause, begin + 1) is None
        guards = self._hedges if kind in _HEDGEABLE else self._negations
        return guards.search(text, clause, begin + 1) is None

    def _pattern(self, *lists: tuple[str, ...], before: str = "") -> Any:
        return compile_bytes(f"{before}{self._translator.any_of(sum(lists, ()))} ")

    @cached_property
    def _negations(self) -> Any:
        return self._pattern(self.language.negations, self.language.conditions)

    @cached_property
    def _conditions(self) -> Any:
        return self._pattern(self.language.conditions)

    @cached_property
    def _hedges(self) -> Any:
        return self._pattern(self.language.negations, self.language.conditions, self.language.hedges)

    @cached_property
    def _opening_condition(self) -> Any:
        return self._pattern(
            self.language.conditions, before=f"^{self._translator.any_of(self.language.conjunctions)}?"
        )

    @cached_property
    def _conjunctions(self) -> Any:
        return self._pattern(self.language.conjunctions)

    @cached_property
    def _asides(self) -> Any:
        language = self.language
        return self._pattern(
            language.conditions, language.hedges, language.conjunctions, language.lists.get(_JOINS, ())
        )

    @cached_property
    def _courtesies(self) -> Any:
        return self._pattern(self.language.courtesies)

    @cached_property
    def _work_words(self) -> Any:
        return self._pattern(self.language.work_words)

    @cached_property
    def _waits_for_user(self) -> Any:
        return self._pattern(self.language.waits_for_user)

    @cached_property
    def _cancels_earlier(self) -> Any:
        condition = self._translator.any_of(self.language.conditions)
        negation = self._translator.any_of(self.language.negations if self.language.negation_may_follow else ())
        return compile_bytes(f"(?:{condition}|.*{negation}) ")


def _is_excepted(exceptions: Any, text: bytes, begin: int, end: int) -> bool:
    """Whether an exception covers the match to its last word. In a whole-sentence match it may start at any word."""
    words_end = end - 3 * text.endswith(b"\n ", begin, end)
    starts = [begin]
    if text.startswith(b" .\n", begin):
        starts += (at for at in range(begin + 3, words_end - 1) if text[at] == ord(" "))
    return any((found := exceptions.match(text, start)) and found.end() >= words_end for start in starts)


def sentence_start(text: bytes, position: int) -> int:
    floor = max(0, position - REACH)
    stop = max(text.rfind(b".\n", floor, position), text.rfind(b"?\n", floor, position))
    return floor if stop < 0 else stop + 2
