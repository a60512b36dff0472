"""The notation of phrases, and its translation to RE2."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final

import re2

from classifier.model.errors import did_you_mean
from classifier.rubric.wording.text import fold

MAX_GAP_WORDS: Final = 6
MAX_LIST_DEPTH: Final = 8
MAX_CHARS: Final = 1_000_000

_WORD: Final = r" [^ \n]*[^ \n.?,:]"
_FIXED: Final = {
    "^": "^",
    "$": r" [.,]\n",
    "*": _WORD,
    "...": f"(?:{_WORD}){{0,{MAX_GAP_WORDS}}}",
    "<number>": r" \$?[0-9][^ \n]*",
    "|": "|",
    "(": "(?:",
    ")": ")",
    "[": "(?:",
    "]": ")?",
    **{mark: rf" \{mark}\n" for mark in ".?,:"},
}
_CLOSERS: Final = {"(": ")", "[": "]"}
_SPACED: Final = str.maketrans({sign: f" {sign} " for sign in "()[]|,:?"} | {"!": " ", "_": " ", '"': " ", "#": " "})


def tokens(phrase: str) -> list[str]:
    """Splits a phrase into words and signs. Raises ValueError, saying what is wrong with the phrase."""
    plain = phrase if phrase.isascii() else fold(phrase)
    found = plain.casefold().translate(_SPACED).split()
    if found and found[-1].endswith(".") and found[-1].strip("."):
        found[-1] = found[-1].rstrip(".")
    expected: list[str] = []
    for token in found:
        if token in _CLOSERS:
            expected.append(_CLOSERS[token])
        elif token in (")", "]") and (not expected or expected.pop() != token):
            raise ValueError(f"the phrase {phrase!r} closes a bracket that it did not open")
    if expected:
        raise ValueError(f"the phrase {phrase!r} lacks a closing {expected[-1]!r}")
    if not any(map(str.isalnum, plain)):
        raise ValueError(f"the phrase {phrase!r} has no word in it")
    for before, after in zip(["|", *found], [*found, "|"], strict=True):
        if before in ("(", "[", "|") and after in (")", "]", "|"):
            raise ValueError(f"the phrase {phrase!r} has an empty choice. Put optional words in [square brackets].")
    return found


def plain_words(phrases: Iterable[str]) -> set[str]:
    """The words that the phrases spell out in full."""
    text = " ".join(phrases)
    words = (text if text.isascii() else fold(text)).casefold().translate(_SPACED).split()
    return {word for word in words if word not in _FIXED and "*" not in word and word[0] != "<"}


def check_references(phrases: Iterable[str], lists: Mapping[str, Sequence[str]]) -> None:
    """Raises ValueError for a <list> that does not exist, holds itself or grows past what RE2 compiles."""
    sizes: dict[str, int] = {}

    def size(phrases: Iterable[str], inside: tuple[str, ...]) -> int:
        text = " ".join(phrases)
        words = (text if text.isascii() else fold(text)).casefold().translate(_SPACED).split() if "<" in text else []
        total = len(text)
        for name in filter(None, (_list_name(word) for word in words if word[0] == "<")):
            if name in inside:
                raise ValueError(f"the list <{name}> refers to itself")
            if not lists.get(name):
                raise ValueError(f"there is no list <{name}>{did_you_mean(name, lists)}. Define it under `lists`.")
            if name not in sizes:
                sizes[name] = size(lists[name], (*inside, name)) if len(inside) < MAX_LIST_DEPTH else MAX_CHARS
            total += sizes[name]
        return total

    if size(phrases, ()) >= MAX_CHARS:
        raise ValueError(f"the phrases are too large with their lists written out: over {MAX_CHARS:,} characters")


def _list_name(token: str) -> str:
    return token[1:-1] if token[0] == "<" and token[-1] == ">" and token not in _FIXED else ""


class Translator:
    """Turns the phrases of one language into patterns."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists
        self._translated: dict[str, str] = {}

    def any_of(self, phrases: Iterable[str]) -> str:
        """A pattern for any of the phrases. A match ends with the phrase's last word, before the next space."""
        # RE2 shares a common start only among neighbours.
        choices = sorted({choice for phrase in phrases for choice in self._choices(phrase)})
        return f"(?:{'|'.join(choices)})" if choices else r"[^\x00-\xff]"

    def _choices(self, phrase: str) -> list[str]:
        found = tokens(phrase)
        pattern = "".join(map(self._token, found))
        return pattern.split("|") if not any(token in _CLOSERS or token[0] == "<" for token in found) else [pattern]

    def _token(self, token: str) -> str:
        if token in _FIXED:
            return _FIXED[token]
        if name := _list_name(token):
            if name not in self._translated:
                self._translated[name] = self.any_of(self._lists[name])
            return self._translated[name]
        return " " + r"[^ \n]*".join(part if part.isalnum() else _escape(part) for part in token.split("*"))


def _escape(text: str) -> str:
    return "".join(f"\\{sign}" if sign.isascii() and not sign.isalnum() else sign for sign in text)


def compile_bytes(pattern: str, *, longest: bool = False) -> Any:
    """Compiles a pattern for bytes, where RE2's wrapper has no offsets to convert and nothing to refuse."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.longest_match = longest
    options.max_mem = 64 << 20
    options.log_errors = False
    return re2.compile(f"(?m){pattern}".encode(), options)
