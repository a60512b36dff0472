"""Patterns that run in linear time (RE2), and wildcard names."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import re2

from classifier.model.caching import by_name
from classifier.model.missing import Maybe, Missing

ByteRange = tuple[int, int]

_ANYWHERE, _AT_START, _WHOLE = re2._Anchor.UNANCHORED, re2._Anchor.ANCHOR_START, re2._Anchor.ANCHOR_BOTH
_OPTIONS = re2.Options()
_OPTIONS.log_errors = False


def utf8(text: str) -> bytes:
    """Encodes text for RE2, which is quicker on bytes and raises on a lone surrogate."""
    return text.encode("utf-8", "replace")


@lru_cache(maxsize=1024)
def regex(pattern: str) -> Any:
    """Compiles a pattern. Raises ValueError with RE2's reason."""
    try:
        return re2.compile(utf8(pattern), _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"bad pattern {pattern!r}: {cause} (RE2 has no look-around or back-references)") from None


@lru_cache(maxsize=1024)
def searcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether any of the patterns is found in a text."""
    if not patterns:
        return lambda text: False
    group = re2.Set.SearchSet(_OPTIONS)
    try:
        for pattern in patterns:
            regex(pattern)
            group.Add(utf8(pattern))
        group.Compile()
    except re2.error:
        raise ValueError("the patterns are too large together: split or shorten them") from None
    match = group._set.Match  # as in BytePattern
    return lambda text: bool(match(text.encode("utf-8", "replace")))


@lru_cache(maxsize=1024)
def name_matcher(names: tuple[str, ...]) -> Callable[[Maybe[str]], Maybe[bool]]:
    """Whether a name is one of these, in any case. `*` stands for any text and `?` for one character."""
    patterns = (re2.escape(name).replace(r"\*", ".*").replace(r"\?", ".") for name in names)
    search = searcher(tuple(f"(?is)^{pattern}$" for pattern in patterns))
    return by_name(lambda name: bool(names) and (name if isinstance(name, Missing) else search(name)))


def compile_bytes(pattern: str, *, longest: bool = False) -> Any:
    """Compiles a pattern for bytes, where RE2's wrapper has no offsets to convert and nothing to refuse."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.longest_match = longest
    options.max_mem = 64 << 20
    options.log_errors = False
    return re2.compile(f"(?m){pattern}".encode(), options)


class BytePattern:
    """Finds ranges of bytes. It calls RE2's binding itself, since on a short text the wrapper costs as much again."""

    def __init__(self, pattern: str, *, longest: bool = False) -> None:
        self._match = compile_bytes(pattern, longest=longest)._regexp.Match

    def search(self, text: bytes, start: int = 0, end: int = -1, anchor: Any = _ANYWHERE) -> ByteRange | None:
        end = end if 0 <= end < len(text) else len(text)
        found: ByteRange = self._match(anchor, text, start, end)[0] if start <= end else (-1, -1)
        return found if found[0] >= 0 else None

    def match(self, text: bytes, start: int, end: int = -1) -> ByteRange | None:
        return self.search(text, start, end, _AT_START)

    def is_whole_of(self, text: bytes) -> bool:
        return self.search(text, anchor=_WHOLE) is not None

    def find_all(self, text: bytes, start: int, end: int) -> Iterator[ByteRange]:
        while found := self.search(text, start, end):
            yield found
            start = max(found[1], start + 1)
