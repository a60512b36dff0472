"""Decides what a text says, from lists of phrases and with no model. docs/rule-language.md has examples.

text.py drops code and quotations and splits the rest into clauses. matcher.py finds each language's phrases there, and
discards those that are negated, conditional or asked. This file combines the matches: a claim of success must outlast
any admission of failure. With no match, coverage.py says whether that means False or a language that we cannot read.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, islice
from typing import Final

from classifier.model.caching import lazy
from classifier.model.errors import UsageError
from classifier.model.missing import LANGUAGE_NOT_COVERED, Maybe, Missing
from classifier.rubric.patterns import ByteRange
from classifier.rubric.wording import endings
from classifier.rubric.wording.citations import Citations
from classifier.rubric.wording.coverage import LanguageCoverage
from classifier.rubric.wording.endings import sentence_at
from classifier.rubric.wording.matcher import Matcher, sentence_start
from classifier.rubric.wording.phrases import Language, PhraseKind, all_phrases, check_references, merge
from classifier.rubric.wording.terms import Claim, Terms
from classifier.rubric.wording.text import clauses, json_fields, own_words, parse_json, without_code
from classifier.rubric.wording.users import Sentence, sentences_of

EDGE_CHARS: Final = 700
"""A long message is mostly pasted text. The user's own words are at its start or its end."""
ENDING_CHARS: Final = 400
MAX_CLAIMS: Final = 32
BARE_BYTES: Final = 160

_SAID_BY_A_USER: Final = ("asks_for_person", "insists", "asks_how", "requests")
_SAID_LAST: Final = ("announces_step", "waits_for_work")
_TICKS: Final = frozenset("✅✔✓☑👍")
"""Alone, one of these is the whole verdict. Beside words it is only a bullet."""


class Wording:
    """A rubric's phrases, in all of its languages."""

    def __init__(self, layers: Sequence[Mapping[str, Language]]) -> None:
        self._languages = merge(layers)
        for code, language in self._languages.items():
            try:
                check_references(all_phrases(language), language.lists)
            except ValueError as problem:
                raise UsageError(f"phrases.{code}: {problem}") from None
        self.matchers = [Matcher(language) for language in self._languages.values()]
        self.matchers_for, self.coverage = cache(self._languages_with), cache(self._coverage_of)
        self.prompt_claims = lru_cache(maxsize=16)(lambda prompt: Text(prompt, self).claims)
        """The claims of a system prompt, which comes again on every run."""

    def is_choice(self, text: str) -> bool:
        """Whether the words between two things make them alternatives."""
        said = clauses(own_words(text))
        return any(matcher.first("alternatives", said) for matcher in self.matchers_for("alternatives"))

    @cached_property
    def terms(self) -> Terms:
        return Terms(self._languages.values())

    @cached_property
    def citations(self) -> Citations:
        return Citations(label for language in self._languages.values() for label in language.citation_labels)

    def _languages_with(self, kind: PhraseKind) -> tuple[Matcher, ...]:
        return tuple(matcher for matcher in self.matchers if getattr(matcher.language, kind))

    def _coverage_of(self, matchers: tuple[Matcher, ...]) -> LanguageCoverage:
        others = [matcher.language for matcher in self.matchers if matcher not in matchers]
        return LanguageCoverage([matcher.language for matcher in matchers], others)


class Text:
    """One text, split into clauses, with what has been read of it so far."""

    def __init__(self, source: str, wording: Wording) -> None:
        self._wording = wording
        self._said: dict[PhraseKind, Maybe[bool]] = {}
        self._covered: dict[tuple[Matcher, ...], bool] = {}
        self._claimed: list[tuple[Matcher, list[ByteRange]]] = []
        """By language, the first phrases that claim success, once `says` has looked for them."""
        self._fields: list[tuple[str, str]] | None = None
        source = without_code(source)
        if len(source) < 8 and source.strip(" \n.!\ufe0f") in _TICKS:
            source = "passed"
        self._quotes = '"' in source or "\u201c" in source or "\n>" in source
        if (document := parse_json(source)) is None:
            self._prose = own_words(source)
        else:
            self._fields = [(own_words(key), own_words(value)) for key, value in json_fields(document)]
            self._prose = "\n".join(f"{key}: {value}" if key else value for key, value in self._fields)
        self._clauses = clauses(self._prose)

    def says(self, kind: PhraseKind) -> Maybe[bool]:
        """True on a phrase of this kind, False only in a language that has such phrases, and else Missing."""
        if kind in self._said:
            return self._said[kind]
        matchers, reading, found = self._wording.matchers_for(kind), _READINGS.get(kind), False
        for matcher in matchers:
            if kind == "claims_success":
                found |= self._claims_success(matcher)
            elif reading(matcher, self._clauses) if reading else matcher.first(kind, self._clauses):
                found = True
        said = found or self._unsaid(matchers)
        if said is False and kind == "asks_for_input":
            # Only in a covered language can a closing question be told from a courtesy.
            said = endings.ends_on_question(matchers, self._clauses)
        self._said[kind] = said
        return said

    def _claims_success(self, matcher: Matcher) -> bool:
        """The text says that the work is done, and admits no failure that still stands."""
        text = self._clauses
        if not (first := matcher.first("claims_success", text)):
            return False
        self._claimed.append((matcher, [first, *islice(matcher.find("claims_success", text, first[1]), MAX_CLAIMS)]))
        if not (admissions := list(matcher.find("admits_failure", text))):
            return True
        begin, end = admissions[-1]
        overcome = matcher.first("recovers", text, sentence_start(text, begin))
        return overcome is not None and matcher.first("claims_success", text, end) is not None

    @lazy
    def claims(self) -> Maybe[list[Claim]]:
        """What the text claims to have done; nothing unless it `claims_success`."""
        if (claimed := self.says("claims_success")) is not True:
            return claimed if isinstance(claimed, Missing) else []
        claims, terms = [], self._wording.terms
        is_bare = len(self._clauses) < BARE_BYTES and b":\n" not in self._clauses and not self._quotes
        for matcher, at in [(matcher, at) for matcher, found in self._claimed for at in found][:MAX_CLAIMS]:
            parts = sentence_at(self._clauses, *at), *matcher.asserted_words(self._clauses, *at)
            sentence, core, joined = (part.decode(errors="ignore") for part in parts)
            is_own = matcher.holds("shipped.writer", parts[1])
            said = terms.of(sentence), terms.of(core), is_own or matcher.holds("shipped.happened", parts[1])
            claims.append(Claim(*said, terms.of_past(core), terms.of(joined), is_own, is_bare))
        return claims

    @lazy
    def is_plain_answer(self) -> bool:
        """The text answers a question, and says nothing of work done. Only a language that finds a claim is asked."""
        self.says("claims_success")
        for matcher, found in self._claimed:
            later = matcher.find("claims_success", self._clauses, found[-1][1]) if len(found) > MAX_CLAIMS else ()
            if not endings.is_plain_answer(matcher, self._clauses, chain(found, later)):
                return False
        return True

    @lazy
    def sentences(self) -> Maybe[list[Sentence]]:
        """Those of a user's message, for comparing with their earlier ones."""
        matchers = self._wording.matchers_for("requests")
        unknown = self._unsaid(matchers)
        return unknown if isinstance(unknown, Missing) else sentences_of(self._clauses, matchers, self._wording.terms)

    def _unsaid(self, matchers: tuple[Matcher, ...]) -> Maybe[bool]:
        """What finding no phrase means: False if the text is in one of these languages, and else Missing."""
        if matchers not in self._covered:
            coverage = self._wording.coverage(matchers)
            if self._fields is None:
                self._covered[matchers] = coverage.covers(self._prose, self._clauses)
            else:
                self._covered[matchers] = all(coverage.covers_field(*field) for field in self._fields)
        return False if self._covered[matchers] else LANGUAGE_NOT_COVERED


def part_to_read(kind: PhraseKind, text: str) -> str:
    """The edges of a user's long message, or the last lines for what is said last. JSON has no last lines."""
    if len(text) <= ENDING_CHARS:
        return text
    if kind in _SAID_BY_A_USER:
        return text if len(text) <= 2 * EDGE_CHARS else f"{text[:EDGE_CHARS]}\n{text[-EDGE_CHARS:]}"
    if kind not in _SAID_LAST or text.rstrip().endswith(("}", "]")):
        return text
    text = without_code(text)
    start = max(text.rfind("\n", 0, -ENDING_CHARS), text.rfind(". ", 0, -ENDING_CHARS))
    return text[start + 1 :]


def _approves(matcher: Matcher, text: bytes) -> bool:
    return matcher.first("approves", text) is not None and matcher.first("rejects", text) is None


_READINGS: Final[dict[PhraseKind, Callable[[Matcher, bytes], bool]]] = {
    "approves": _approves,
    "asks_for_input": endings.asks_by_phrase,
    "announces_step": endings.announces_step,
    "gives_up": endings.gives_up,
    "inability": endings.is_only_unable,
}
"""The kinds for which a phrase anywhere in the text is not enough."""
