"""Which names may be kept in a record, when the application does not vouch for them.

The application vouches for an offered tool, a call that worked, a key of a tool's schema and an agent-name attribute.
Any other name may be content: a key that the model took for a tool's name, or a span named after the user's question.
"""

import re
from functools import lru_cache
from typing import Any

FEW_WORDS = 6
MANY_WORDS = 14
"""For names that a program is likely to have written, such as a test's or an error's. They may have more digits too."""

_LONGEST = 100
_MOST_SPAN_WORDS = 4
_NAME = re.compile(r"[$_]*[A-Za-z][\w.-]*", re.ASCII)
_PUNCTUATION = re.compile(r"[ :/\[\](){}]")
_SHORT_CODE = re.compile(r"(?:[A-Za-z]{1,8}[-_]?|-)?\d{1,5}|\d\d[A-Z\d]{3}", re.ASCII)
"""As in `404`, `-32602`, `ORA-00942` and the SQL state `42P01`."""
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UNSPEAKABLE = re.compile(r"[^aeiouy\d]{6}|\w{21}|[a-f]{8}|abcde")
_KEY_PREFIX = re.compile(r"(?:^|[_.-])(?:[sr]k|gh[opsu]|xox[a-z]|glpat|whsec|pk[_-](?:live|test))[_-]")
_ODD_WORD = re.compile(r"^[^aeiouy]+$|[^aeiouy]{4}|q[^ul]|[jxz][^aeiouypcts]", re.IGNORECASE)
_SEPARATOR = re.compile(r"[_.-]")
_DIGIT_INSIDE = re.compile(r"[a-z]\d+[a-z]{2}|[A-Z]\d+[A-Z]{2}|\d[A-Za-z]+\d")
_PROGRAM = re.compile(r"agent|assistant|bot\b|chain|crew|graph|pipeline|workflow|\brun\b|judge|eval", re.IGNORECASE)
_SENTENCE_WORDS = frozenset(
    "am are can did do does how i is me my our please was we what when where which who why you your".split()  # noqa: SIM905
)


def plain_name(name: Any, most_words: int = FEW_WORDS) -> str | None:
    """The name, if it is a few plain words, as `search_web` and `getOrderV2` are. Otherwise None."""
    return name if type(name) is str and len(name) <= _LONGEST and _is_plain(name, most_words) else None


def plain_span_name(name: str | None) -> str | None:
    """The same for a span, whose name may have spaces, as `Support Agent` and `POST /chat` do, but is no sentence."""
    words = (name or "").split()
    if not name or len(words) > _MOST_SPAN_WORDS or not is_plain_phrase(name, FEW_WORDS):
        return None
    # Three words are enough for a request, in any language. A title is not one, nor is what names a program.
    is_request = len(words) > 2 and any(word.islower() for word in words) and not _PROGRAM.search(name)
    return None if is_request else name


def is_plain_phrase(name: str, most_words: int = MANY_WORDS) -> bool:
    """Whether it is plain words with spaces and punctuation between, and is neither an address nor a question."""
    if "//" in name or not _SENTENCE_WORDS.isdisjoint(name.lower().split()):
        return False
    return plain_name(_PUNCTUATION.sub("_", name), most_words) is not None


def plain_code(code: Any) -> str | None:
    """An error's class or code, if it is plain words or a short number. Otherwise None."""
    if type(code) is not str:
        return None
    is_plain = _SHORT_CODE.fullmatch(code) or plain_name(code.replace(":", ".").replace("$", "."), MANY_WORDS)
    return code if is_plain else None


@lru_cache(maxsize=1024)
def _is_plain(name: str, most_words: int) -> bool:
    if not _NAME.fullmatch(name) or _DIGIT_INSIDE.search(name) or _KEY_PREFIX.search(name):
        return False
    words = [word.lower() for word in _WORD.findall(name)]
    most_digits = 3 if most_words == FEW_WORDS else 5
    if len(words) > most_words or sum(map(str.isdigit, name)) > most_digits or any(map(_UNSPEAKABLE.search, words)):
        return False
    return not any(map(_is_random, _SEPARATOR.split(name)))


def _is_random(part: str) -> bool:
    """Random characters fall apart into scraps and into words that cannot be spoken, and have few vowels."""
    words = _WORD.findall(part)
    odd = sum(len(word) < 3 or word.isdigit() or bool(_ODD_WORD.search(word)) for word in words)
    vowels = sum(map(part.lower().count, "aeiouy"))
    in_scraps = odd >= 3 and (2 * odd >= len(words) or len(part) < 3 * len(words))
    return in_scraps or (len(part) >= 16 and 4 * vowels < len(part) and odd > 0)
