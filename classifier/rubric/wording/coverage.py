"""Whether a text is in a language that a rule has phrases for. Where it is not, finding no phrase proves nothing.

A language is told by its common words, which weigh most, and by the rest of its vocabulary. Numbers, ids, code and
names belong to no language, so a text that has nothing else is covered.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Final

from classifier.rubric.wording.language import Language, all_phrases
from classifier.rubric.wording.phrases import plain_words
from classifier.rubric.wording.text import script

COMMON_WORD_WEIGHT: Final = 4
WEIGHT_PER_WORD: Final = 0.7
"""The least average weight of a covered text's words."""
FOREIGN_WORDS_IN_A_SENTENCE: Final = 2
WORDS_TO_TRUST_NAMES: Final = 3

_PUNCTUATION: Final = ".,:;!?()[]{}<>*_#~|\"'-"


class LanguageCoverage:
    def __init__(self, languages: Mapping[str, Language], covered: Collection[str]) -> None:
        ours = [language for code, language in languages.items() if code in covered]
        theirs = [language for code, language in languages.items() if code not in covered]
        common = plain_words(words for language in ours for words in language.common_words)
        foreign = plain_words(words for language in theirs for words in language.common_words)
        self._known = common | plain_words(phrase for language in ours for phrase in all_phrases(language))
        self._common = common - foreign
        self._foreign = foreign - self._known
        vocabulary = " ".join(words for language in ours for words in language.vocabulary).split()
        self._endings = tuple(word[1:] for word in vocabulary if word.startswith("*") and len(word) > 1)
        self._scripts = {script(word[0]) for word in common or self._known if word[0].isalpha()} - {"LATIN"}
        self._common_bytes = {word.encode() for word in self._common}
        self._foreign_bytes = {word.encode() for word in self._foreign}

    def covers(self, prose: str, clauses: bytes) -> bool:
        """Whether the text is in a covered language. `clauses` settles plain cases quickly, and `prose` the rest."""
        if clauses.isascii():
            words = set(clauses.split())
            if words.isdisjoint(self._foreign_bytes) and 4 * len(words & self._common_bytes) >= len(words):
                return True
        return self._covers_prose(prose)

    def covers_value(self, value: str) -> bool:
        """Whether a JSON value is covered. There, a word or two is data unless it is known to be foreign."""
        words = value.casefold().split()
        if len(words) > 2:
            return self._covers_prose(value)
        return not (words and all(self._is_foreign(word.strip(_PUNCTUATION)) for word in words))

    def _covers_prose(self, prose: str) -> bool:
        count = weight = common = foreign = names = 0
        for sentence in _sentences(prose):
            sentence_common = sentence_foreign = 0
            opens_with_name = len(sentence) > 2 and _is_name(sentence[1])
            for place, spelled in enumerate(sentence):
                word = spelled.casefold()
                is_name = _is_name(spelled) and (place > 0 or (opens_with_name and word not in self._foreign))
                is_abbreviation = (
                    spelled.isupper() and 1 < len(spelled) < 5 and (len(sentence) > 1 or word not in self._foreign)
                )
                if word in self._common:
                    sentence_common += 1
                elif (is_name or is_abbreviation) and word not in self._known:
                    names += is_name
                    continue
                elif self._is_foreign(word):
                    sentence_foreign += 1
                elif self._is_known(word):
                    weight += 1
                count += 1
            if sentence_foreign >= FOREIGN_WORDS_IN_A_SENTENCE and sentence_foreign > 2 * sentence_common:
                return False
            common += sentence_common
            foreign += sentence_foreign
        if foreign and foreign >= common:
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
        words = (word.strip(_PUNCTUATION) for word in sentence.split())
        yield [word for word in words if word.isalpha() or _is_word(word)]


def _is_name(word: str) -> bool:
    return word[0].isupper() and not word.isupper()


def _is_word(word: str) -> bool:
    if word.isascii():
        return word.replace("'", "").replace("-", "").isalpha()
    return not any(map(str.isdigit, word))
