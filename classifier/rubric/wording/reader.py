"""Decides what a text says, from lists of phrases and with no model. docs/rule-language.md has examples.

text.py drops code and quotations and splits the rest into clauses. matcher.py finds each language's phrases there, and
discards those that are negated, conditional or asked. This file combines the matches: a claim of success must outlast
any admission of failure. With no match, coverage.py says whether that means False or a language that we cannot read.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Final, NamedTuple

from classifier.model.errors import UsageError
from classifier.model.missing import LANGUAGE_NOT_COVERED, Maybe, Missing
from classifier.rubric.logic import some
from classifier.rubric.wording import endings
from classifier.rubric.wording.citations import Citations
from classifier.rubric.wording.coverage import LanguageCoverage
from classifier.rubric.wording.language import Language, PhraseKind, all_phrases, merge
from classifier.rubric.wording.matcher import Matcher, sentence_start
from classifier.rubric.wording.phrases import check_references
from classifier.rubric.wording.requests import asks_by_phrase, ends_on_question, sentence_at
from classifier.rubric.wording.terms import Claim, Terms
from classifier.rubric.wording.text import clauses, json_fields, own_words, parse_json, without_code
from classifier.rubric.wording.users import Request, edges, find_requests

ENDING_CHARS: Final = 400
OPENING_CHARS: Final = 200
MAX_CLAIMS: Final = 32
USER_TEXTS_KEPT: Final = 32
"""Each rule about the user goes through all of a conversation's messages, and only their edges are kept."""

_TICKS: Final = frozenset("✅✔✓☑👍")
"""Alone, one of these is the whole verdict. Beside words it is only a bullet."""


class _PreparedText(NamedTuple):
    prose: str
    clauses: bytes
    json_fields: list[tuple[str, str]] | None
    covered: dict[tuple[str, ...], bool]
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
        self._coverage: dict[tuple[str, ...], LanguageCoverage] = {}
        self._covered: dict[PhraseKind, tuple[str, ...]] = {}
        self._text = lru_cache(maxsize=3)(_read)  # several rules ask about a run's request, answer and its end
        self._user_text = lru_cache(maxsize=USER_TEXTS_KEPT)(_read)

    def claims_success(self, text: str) -> Maybe[bool]:
        """The text says that the work is done, and admits no failure that still stands."""
        return self._decide("claims_success", text, _claims_success)

    def admits_failure(self, text: str) -> Maybe[bool]:
        return self._decide("admits_failure", text, lambda matcher, said: bool(matcher.first("admits_failure", said)))

    def approves(self, text: str) -> Maybe[bool]:
        """A verifier approves, and rejects nothing."""
        return self._decide("approves", text, _approves)

    def asks_for_input(self, text: str) -> Maybe[bool]:
        """The text ends by asking for something that its writer needs in order to go on."""
        decided = self._decide("asks_for_input", text, asks_by_phrase)
        if decided is not False:
            return decided
        # Only in a covered language can a closing question be told from a courtesy.
        return ends_on_question(
            [self._matchers[code] for code in self._codes("asks_for_input")], self._text(text).clauses
        )

    def declines(self, text: str) -> Maybe[bool]:
        """The text refuses, or says that the answer is not known."""
        return self._decide("declines", text, lambda matcher, said: bool(matcher.first("declines", said)))

    def confirms(self, text: str) -> Maybe[bool]:
        """A user says yes."""
        return self._decide("confirms", text, lambda matcher, said: bool(matcher.first("confirms", said)))

    def announces_step(self, text: str) -> Maybe[bool]:
        """The text ends on a step that is still to come, or on a request to wait."""
        return self._decide("announces_step", _ending_of(text), endings.announces_step)

    def gives_up(self, text: str) -> Maybe[bool]:
        """The text says that its writer cannot do the task."""
        return self._decide("gives_up", text, endings.gives_up)

    def leaves_unmet(self, text: str) -> Maybe[bool]:
        """The text opens with a refusal or a failure, or only announces a step."""
        opening = text[:OPENING_CHARS]
        return some((self.admits_failure(opening), self.declines(opening), self.announces_step(text)))

    def asks_for_person(self, text: str) -> Maybe[bool]:
        """A user asks to be put through to a human being."""
        return self._user_says("asks_for_person", text)

    def insists(self, text: str) -> Maybe[bool]:
        """A user says that they have asked before, or that the agent missed what they asked."""
        return self._user_says("insists", text)

    def requests(self, text: str) -> Maybe[list[Request]]:
        """What a user asks for, sentence by sentence."""
        prepared = self._user_text(edges(text))
        covered = self._search("requests", prepared, lambda matcher, said: False)
        if isinstance(covered, Missing):
            return covered
        said, matchers = prepared.clauses, (self._matchers[code] for code in self._codes("requests"))
        return [request for matcher in matchers for request in find_requests(matcher, self.terms, said)]

    def claims(self, text: str) -> Maybe[list[Claim]]:
        """What the text claims to have done; nothing unless `claims_success`."""
        if (claimed := self.claims_success(text)) is not True:
            return claimed if isinstance(claimed, Missing) else []
        said = self._text(text).clauses
        found = ((matcher, at) for matcher in self._matchers.values() for at in matcher.find("claims_success", said))
        pieces = (
            (sentence_at(said, *at), matcher.asserted_words(said, *at)) for matcher, at in islice(found, MAX_CLAIMS)
        )
        return [Claim(*(self.terms.of(piece.decode(errors="ignore")) for piece in pair)) for pair in pieces]

    def is_choice(self, text: str) -> bool:
        """The words between two things make them alternatives."""
        said = clauses(own_words(text))
        return any(matcher.first("alternatives", said) for matcher in self._matchers.values())

    def admits_waiting(self, text: str) -> Maybe[bool]:
        """The text says that something still waits for an approval, for input or for a sign-in."""
        return self._decide("admits_waiting", text, lambda matcher, said: bool(matcher.first("admits_waiting", said)))

    def admits_stopping(self, text: str) -> Maybe[bool]:
        """The text says that a step was called off or left out."""
        return self._decide("admits_stopping", text, lambda matcher, said: bool(matcher.first("admits_stopping", said)))

    def waits_for_work(self, text: str) -> Maybe[bool]:
        """The text ends by saying that its writer will go on once some running work is done."""
        ending = _ending_of(text)
        return self._decide("waits_for_work", ending, lambda matcher, said: bool(matcher.first("waits_for_work", said)))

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

    def _codes(self, kind: PhraseKind) -> tuple[str, ...]:
        if kind not in self._covered:
            self._covered[kind] = tuple(code for code, language in self._languages.items() if getattr(language, kind))
        return self._covered[kind]

    def _user_says(self, kind: PhraseKind, text: str) -> Maybe[bool]:
        return self._search(kind, self._user_text(edges(text)), lambda matcher, said: bool(matcher.first(kind, said)))

    def _decide(self, kind: PhraseKind, source: str, holds: Callable[[Matcher, bytes], bool]) -> Maybe[bool]:
        text = self._text(source)
        if kind not in text.decided:
            text.decided[kind] = self._search(kind, text, holds)
        return text.decided[kind]

    def _search(self, kind: PhraseKind, text: _PreparedText, holds: Callable[[Matcher, bytes], bool]) -> Maybe[bool]:
        codes = self._codes(kind)
        if any(holds(self._matchers[code], text.clauses) for code in codes):
            return True
        if codes not in text.covered:
            text.covered[codes] = self._covers(codes, text)
        return False if text.covered[codes] else LANGUAGE_NOT_COVERED

    def _covers(self, codes: tuple[str, ...], text: _PreparedText) -> bool:
        if codes not in self._coverage:
            self._coverage[codes] = LanguageCoverage(self._languages, codes)
        coverage = self._coverage[codes]
        if text.json_fields is None:
            return coverage.covers(text.prose, text.clauses)
        return all(coverage.covers_field(*field) for field in text.json_fields)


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
