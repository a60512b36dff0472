"""Patterns that run in linear time (RE2), and wildcard names."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import re2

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
    match = group.Match
    return lambda text: match(text.encode("utf-8", "replace")) is not None


@lru_cache(maxsize=1024)
def name_matcher(names: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a name is one of these, in any case. `*` stands for any text and `?` for one character."""
    patterns = (re2.escape(name).replace(r"\*", ".*").replace(r"\?", ".") for name in names)
    search = searcher(tuple(f"(?is)^{pattern}$" for pattern in patterns))
    remembered = lru_cache(maxsize=512)(search)
    return lambda name: remembered(name) if len(name) < 200 else search(name)
