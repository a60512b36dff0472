"""Plain text cut by an attribute length limit bears no mark, so the limit is inferred from the rest of the trace."""

from collections.abc import Iterator, Sequence
from typing import Final

from classifier.dialects.content.values import has_cut_mark, parse
from classifier.model.missing import CONTENT_TRUNCATED
from classifier.model.spans import Span

SHORTEST_LIMIT: Final = 16
SHORTEST_GUESSED_LIMIT: Final = 64


class Truncation:
    """Tells whether a text was cut. A cut one is as long as the trace's longest, so a longer one ends the search."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._unread = _strings(spans)
        self._length = SHORTEST_LIMIT
        self._longest: list[str] = []
        self._proven: bool | None = None

    def is_cut(self, text: str) -> bool:
        length = len(text)
        if length > SHORTEST_LIMIT and has_cut_mark(text):
            return True
        if length < self._length:
            return False
        for other in self._unread:
            if len(other) > self._length:
                self._length, self._longest = len(other), [other]
                if self._length > length:
                    return False
            elif len(other) == self._length:
                self._longest.append(other)
        if length != self._length:
            return False
        if self._proven is None:
            self._proven = any(parse(other) is CONTENT_TRUNCATED for other in self._longest)
        return self._proven or (_is_round(length) and not text.rstrip().endswith((".", "!", "?", "}", "]")))


def _is_round(length: int) -> bool:
    return length >= SHORTEST_GUESSED_LIMIT and (length % 50 == 0 or length % 64 == 0 or length % 256 == 255)


def _strings(spans: Sequence[Span]) -> Iterator[str]:
    for span in spans:
        for attributes in (span.attributes, *(event.attributes for event in span.events if event.body is None)):
            for value in attributes.values():
                if type(value) is str:
                    yield value
