"""Whether a text is in a language that a rule has phrases for. Where it is not, finding no phrase proves nothing.

A language is told by its common words, which weigh most, and by the rest of its vocabulary. Numbers, ids, code and
names belong to no language, so a text that has nothing else is covered.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Final

from classifier.rubric.patterns import searcher
from classifier.rubric.wording.phrases import Language, all_phrases, plain_words
from classifier.rubric.wording.text import script

COMMON_WORD_WEIGHT: Final = 4
WEIGHT_PER_WORD: Final = 0.7
"""The least average weight of a covered text's words."""
FOREIGN_WORDS_IN_A_SENTENCE: Final = 2
WORDS_TO_TRUST_NAMES: Final = 3
COMMON_WORDS_TO_ALLOW_QUOTES: Final = 10
QUOTED_SHARE: Final = 0.3
SHORT_ANSWER_WORDS: Final = 6
SHORT_ANSWER_CHARS: Final = 60

_SENTENCE_ENDS: Final = (".", "!", "?", ". ")
_REPORT_KEYS: Final = frozenset({"status", "state", "result", "outcome", "verdict", "message", "summary", "reply"})
_NAME_PARTICLES: Final = frozenset("al and bin da das de del della der di do dos du la le of the van von y".split())  # noqa: SIM905
_PARTICIPLE: Final = searcher((r"^ge.{3,}(?:t|en|d)$", r".{4}(?:[ai]d[oa]|[aiu]t[oa]|iert|eerd|[ao]n[oe]|ée?s?)$"))
"""How "approved" or "refunded" looks in the common European languages, where one word can be a whole report."""
_PUNCTUATION: Final = ".,:;!?()[]{}<>*_#~|\"'-"


class LanguageCoverage:
    def __init__(self, ours: Sequence[Language], theirs: Sequence[Language]) -> None:
        common = plain_words(words for language in ours for words in language.common_words)
        foreign = plain_words(words for language in theirs for words in language.common_words)
        self._known = common | plain_words(phrase for language in ours for phrase in all_phrases(language))
        self._common = common - foreign
        self._foreign = foreign - self._known
        vocabulary = " ".join(words for language in ours for words in language.vocabulary).split()
        self._endings = tuple(word[1:] for word in vocabulary if word.startswith("*") and len(word) > 1)
        self._scripts = {script(word[0]) for word in common or self._known if word[0].isalpha()} - {"LATIN"}
        self._in_bytes = [{word.encode() for word in words} for words in (self._known, self._common, self._foreign)]

    def covers(self, prose: str, clauses: bytes) -> bool:
        """Whether the text is in a covered language. `clauses` settles plain cases quickly, and `prose` the rest."""
        if clauses.isascii():
            words, (known, common, foreign) = set(clauses.split()), self._in_bytes
            if (count := len(words & common)) and foreign.isdisjoint(words):
                lacking = WEIGHT_PER_WORD * len(words) - COMMON_WORD_WEIGHT * count
                if lacking <= 0 or lacking <= len(words & known) - count:
                    return True
        return self._covers_prose(prose) or self._is_name_or_term(prose)

    def covers_field(self, key: str, value: str) -> bool:
        """Whether a JSON value is covered. A few words there are data, unless their key says that they are a report."""
        words = value.casefold().split()
        if len(words) > SHORT_ANSWER_WORDS or value.endswith(_SENTENCE_ENDS) or len(value) > SHORT_ANSWER_CHARS:
            return self._covers_prose(value) or self._is_name_or_term(value)
        is_report = key.casefold().rpartition("_")[2] in _REPORT_KEYS
        foreign = any(self._is_foreign(word.strip(_PUNCTUATION)) for word in words)
        return not (is_report and foreign) or self._covers_prose(value) or self._is_name_or_term(value)

    def _is_name_or_term(self, text: str) -> bool:
        """A short answer such as "Rio de Janeiro." or "mitochondrial matrix" has too few words to show a language."""
        words = [word for sentence in _sentences(text.rpartition(": ")[2]) for word in sentence]
        if not 0 < len(words) <= SHORT_ANSWER_WORDS or any(script(word[0]) != "LATIN" for word in words):
            return False
        if ": " in text and not self._covers_prose(text.rpartition(": ")[0]):
            return False
        if len(words) > 1 and _is_name(words[0]) and _is_name(words[-1]):
            named = all(_is_name(word) or word in _NAME_PARTICLES for word in words)
            if named and not _PARTICIPLE(words[-1].casefold()):
                return not all(word.casefold() in self._foreign for word in words)
        if any(word.casefold() in self._foreign or _PARTICIPLE(word.casefold()) for word in words):
            return False
        return len(words) == 1 or not (text.rstrip().endswith(_SENTENCE_ENDS) or _is_name(words[0]))

    def _covers_prose(self, prose: str) -> bool:
        count = weight = common = foreign = names = in_foreign_sentences = 0
        for sentence in _sentences(prose):
            sentence_common = sentence_foreign = 0
            opens_with_name = len(sentence) > 2 and _is_name(sentence[1])
            for place, spelled in enumerate(sentence):
                word = spelled.casefold()
                if word in self._common:
                    sentence_common, count = sentence_common + 1, count + 1
                    continue
                is_name = _is_name(spelled) and (place > 0 or (opens_with_name and word not in self._foreign))
                is_abbreviation = (
                    spelled.isupper() and 1 < len(spelled) < 5 and (len(sentence) > 1 or word not in self._foreign)
                )
                if (is_name or is_abbreviation) and word not in self._known:
                    names += is_name
                    continue
                if self._is_foreign(word):
                    sentence_foreign += 1
                elif self._is_known(word):
                    weight += 1
                count += 1
            if sentence_foreign >= FOREIGN_WORDS_IN_A_SENTENCE and sentence_foreign > 2 * sentence_common:
                in_foreign_sentences += sentence_foreign
            common += sentence_common
            foreign += sentence_foreign
        # A long text may quote names and terms in another language.
        quotes_only = common >= COMMON_WORDS_TO_ALLOW_QUOTES and foreign <= QUOTED_SHARE * count
        if not quotes_only and (in_foreign_sentences or (foreign and foreign >= common)):
            return False
        if not common and weight < WORDS_TO_TRUST_NAMES:
            count += names  # German capitalises its nouns
        return weight + COMMON_WORD_WEIGHT * common >= WEIGHT_PER_WORD * count

    def _is_foreign(self, word: str) -> bool:
        if word in self._foreign:
            return True
        if word.isascii() or not word[0].isalpha():
            return False
        return script(word[0]) != "LATIN" and script(word[0]) not in self._scripts

    def _is_known(self, word: str) -> bool:
        if word in self._known or word.removesuffix("'s") in self._known or word.removesuffix("s") in self._known:
            return True
        if word.isascii():
            return (len(word) > 4 and word.endswith(self._endings)) or word.rpartition("-")[2] in self._known
        return script(word[0]) in self._scripts


def _sentences(prose: str) -> Iterable[list[str]]:
    """The words of each sentence, without inline code, numbers, ids and paths."""
    outside_code = " ".join(prose.split("`")[::2])
    for sentence in outside_code.replace(". ", "\n").replace("! ", "\n").replace("? ", "\n").split("\n"):
        words = map(str.strip, sentence.split(), repeat(_PUNCTUATION))
        yield [word for word in words if word.isalpha() or _is_word(word)]


def _is_name(word: str) -> bool:
    return word[0].isupper() and not word.isupper()


def _is_word(word: str) -> bool:
    if word.isascii():
        return word.replace("'", "").replace("-", "").isalpha()
    return not any(map(str.isdigit, word))
