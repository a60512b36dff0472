"""Decides what a text says, from lists of phrases and with no model. docs/rule-language.md has examples.

text.py drops code and quotations and splits the rest into clauses. matcher.py finds each language's phrases there, and
discards those that are negated, conditional or asked. This file combines the matches: a claim of success must outlast
any admission of failure. With no match, coverage.py says whether that means False or a language that we cannot read.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import Final, NamedTuple

from classifier.model.errors import UsageError
from classifier.model.missing import LANGUAGE_NOT_COVERED, Maybe, Missing
from classifier.rubric.logic import some
from classifier.rubric.wording import endings
from classifier.rubric.wording.citations import Citations
from classifier.rubric.wording.coverage import LanguageCoverage
from classifier.rubric.wording.endings import sentence_at
from classifier.rubric.wording.matcher import Matcher, sentence_start
from classifier.rubric.wording.phrases import Language, PhraseKind, all_phrases, check_references, merge
from classifier.rubric.wording.terms import Claim, Terms
from classifier.rubric.wording.text import clauses, json_fields, own_words, parse_json, without_code
from classifier.rubric.wording.users import Sentence, edges, sentences_of

ENDING_CHARS: Final = 400
OPENING_CHARS: Final = 200
MAX_CLAIMS: Final = 32
USER_TEXTS_KEPT: Final = 32
"""Each rule about the user goes through all of a conversation's messages, and only their edges are kept."""

_SAID_BY_A_USER: Final = ("asks_for_person", "insists", "asks_how")
_SAID_LAST: Final = ("announces_step", "waits_for_work")
_TICKS: Final = frozenset("✅✔✓☑👍")
"""Alone, one of these is the whole verdict. Beside words it is only a bullet."""


class _PreparedText(NamedTuple):
    prose: str
    clauses: bytes
    json_fields: list[tuple[str, str]] | None
    covered: dict[tuple[Matcher, ...], bool]
    """By a set of languages, whether the text is in one of them, once that has been asked."""
    decided: dict[PhraseKind, Maybe[bool]]


class Wording:
    """Each rule is True on a visible phrase, False only in a language that it has phrases for, and else Missing."""

    def __init__(self, layers: Sequence[Mapping[str, Language]]) -> None:
        self._languages = merge(layers)
        for code, language in self._languages.items():
            try:
                check_references(all_phrases(language), language.lists)
            except ValueError as problem:
                raise UsageError(f"phrases.{code}: {problem}") from None
        self._matchers = {code: Matcher(language) for code, language in self._languages.items()}
        self._matchers_for, self._coverage = cache(self._languages_with), cache(self._coverage_of)
        self._text = lru_cache(maxsize=3)(_read)  # several rules ask about a run's request, answer and its end
        self._user_text = lru_cache(maxsize=USER_TEXTS_KEPT)(_read)

    def says(self, kind: PhraseKind, text: str) -> Maybe[bool]:
        """Whether the text asserts a phrase of this kind or, for one of `_READINGS`, what that function asks."""
        if kind in _SAID_BY_A_USER:
            prepared = self._user_text(edges(text))
        else:
            prepared = self._text(_ending_of(text) if kind in _SAID_LAST else text)
        if kind not in prepared.decided:
            reading, matchers = _READINGS.get(kind), self._matchers_for(kind)
            said = any(
                reading(one, prepared.clauses) if reading else one.first(kind, prepared.clauses) for one in matchers
            )
            decided = said or self._unsaid(kind, prepared)
            if decided is False and kind == "asks_for_input":
                # Only in a covered language can a closing question be told from a courtesy.
                decided = endings.ends_on_question(matchers, prepared.clauses)
            prepared.decided[kind] = decided
        return prepared.decided[kind]

    def leaves_unmet(self, text: str) -> Maybe[bool]:
        """The text opens with a refusal or a failure, or only announces a step."""
        opening = text[:OPENING_CHARS]
        return some(
            (self.says("admits_failure", opening), self.says("declines", opening), self.says("announces_step", text))
        )

    def user_sentences(self, text: str) -> Maybe[list[Sentence]]:
        """A user's message, for comparing with their earlier ones."""
        prepared = self._user_text(edges(text))
        if isinstance(unknown := self._unsaid("requests", prepared), Missing):
            return unknown
        return sentences_of(prepared.clauses, self._matchers_for("requests"), self.terms)

    def claims(self, text: str) -> Maybe[list[Claim]]:
        """What the text claims to have done; nothing unless `claims_success`."""
        if (claimed := self.says("claims_success", text)) is not True:
            return claimed if isinstance(claimed, Missing) else []
        said = self._text(text).clauses
        found = ((matcher, at) for matcher in self._matchers.values() for at in matcher.find("claims_success", said))
        claims = []
        for matcher, at in islice(found, MAX_CLAIMS):
            core = matcher.asserted_words(said, *at)
            terms = (self.terms.of(piece.decode(errors="ignore")) for piece in (sentence_at(said, *at), core))
            claims.append(Claim(next(terms), next(terms), matcher.holds("shipped.happened", core)))
        return claims

    def is_choice(self, text: str) -> bool:
        """The words between two things make them alternatives."""
        said = clauses(own_words(text))
        return any(matcher.first("alternatives", said) for matcher in self._matchers.values())

    @cached_property
    def terms(self) -> Terms:
        return Terms(self._languages.values())

    def is_plain_answer(self, text: str) -> bool:
        """The text answers a question, and says nothing of work done. Only a language that finds a claim is asked."""
        said = self._text(text).clauses
        claiming = (matcher for matcher in self._matchers.values() if matcher.first("claims_success", said))
        return all(endings.is_plain_answer(matcher, said) for matcher in claiming)

    def citations(self, text: str, known: Collection[str] = ()) -> list[str]:
        """The ids, numbers, URLs and file names cited, each once. A plain word in brackets counts only if `known`."""
        return self._citations.find(text, known)

    @cached_property
    def _citations(self) -> Citations:
        return Citations(label for language in self._languages.values() for label in language.citation_labels)

    def _languages_with(self, kind: PhraseKind) -> tuple[Matcher, ...]:
        return tuple(matcher for matcher in self._matchers.values() if getattr(matcher.language, kind))

    def _unsaid(self, kind: PhraseKind, text: _PreparedText) -> Maybe[bool]:
        """What finding no phrase means: False if the text is in a language that has such phrases, and else Missing."""
        matchers = self._matchers_for(kind)
        if matchers not in text.covered:
            coverage = self._coverage(matchers)
            if text.json_fields is None:
                text.covered[matchers] = coverage.covers(text.prose, text.clauses)
            else:
                text.covered[matchers] = all(coverage.covers_field(*field) for field in text.json_fields)
        return False if text.covered[matchers] else LANGUAGE_NOT_COVERED

    def _coverage_of(self, matchers: tuple[Matcher, ...]) -> LanguageCoverage:
        others = [matcher.language for matcher in self._matchers.values() if matcher not in matchers]
        return LanguageCoverage([matcher.language for matcher in matchers], others)


def _ending_of(text: str) -> str:
    """The last lines of a long text, so that reading its end does not cost its whole length. JSON is read whole."""
    if len(text) <= ENDING_CHARS or text.rstrip().endswith(("}", "]")):
        return text
    text = without_code(text)
    start = max(text.rfind("\n", 0, -ENDING_CHARS), text.rfind(". ", 0, -ENDING_CHARS))
    return text[start + 1 :]


def _read(source: str) -> _PreparedText:
    outside_code = without_code(source)
    if len(outside_code) < 8 and outside_code.strip(" \n.!\ufe0f") in _TICKS:
        outside_code = "passed"
    document = parse_json(outside_code)
    if document is None:
        prose = own_words(outside_code)
        return _PreparedText(prose, clauses(prose), None, {}, {})
    fields = [(own_words(key), own_words(value)) for key, value in json_fields(document)]
    prose = "\n".join(f"{key}: {value}" if key else value for key, value in fields)
    return _PreparedText(prose, clauses(prose), fields, {}, {})


def _claims_success(matcher: Matcher, text: bytes) -> bool:
    """The text says that the work is done, and admits no failure that still stands."""
    if matcher.first("claims_success", text) is None:
        return False
    admissions = list(matcher.find("admits_failure", text))
    if not admissions:
        return True
    begin, end = admissions[-1]
    overcome = matcher.first("recovers", text, sentence_start(text, begin))
    return overcome is not None and matcher.first("claims_success", text, end) is not None


def _approves(matcher: Matcher, text: bytes) -> bool:
    return matcher.first("approves", text) is not None and matcher.first("rejects", text) is None


_READINGS: Final[dict[PhraseKind, Callable[[Matcher, bytes], bool]]] = {
    "claims_success": _claims_success,
    "approves": _approves,
    "asks_for_input": endings.asks_by_phrase,
    "announces_step": endings.announces_step,
    "gives_up": endings.gives_up,
}
"""The kinds for which a phrase anywhere in the text is not enough."""
