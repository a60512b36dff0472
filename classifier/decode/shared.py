"""Attributes and events whose content is shared with other spans', and is put together only when it is read."""

from array import array
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from itertools import chain
from typing import Any

from classifier.model.spans import Attributes, Event


class SharedText(tuple[str, ...]):
    """A long text, as the parts that it is made of."""

    __slots__ = ()


class SharedAttributes(Mapping[str, Any]):
    """Attributes in blocks, which other spans may hold too. `hints` says in which block a key was last put."""

    __slots__ = ("_blocks", "_hints")

    def __init__(self, blocks: Sequence[dict[str, Any]], hints: Mapping[str, int]) -> None:
        self._blocks, self._hints = blocks, hints

    def _block_of(self, key: Any) -> dict[str, Any] | None:
        blocks = self._blocks
        if len(blocks) > 1:
            if (hint := self._hints.get(key)) is None:
                return None
            if hint < len(blocks) and key in blocks[hint]:
                return blocks[hint]
        for block in blocks:
            if key in block:
                return block
        return None

    def __contains__(self, key: object) -> bool:
        return self._block_of(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        if (block := self._block_of(key)) is None:
            return default
        value = block[key]
        return "".join(value) if type(value) is SharedText else value

    def __getitem__(self, key: str) -> Any:
        if (value := self.get(key, self)) is self:
            raise KeyError(key)
        return value

    def keys(self) -> Any:
        return self._blocks[0].keys() if len(self._blocks) == 1 else KeysView(self)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._blocks)

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def __repr__(self) -> str:
        return repr(dict(self))


class EventContent:
    """All of an event but its time and its span. Equal contents of one trace are one object."""

    __slots__ = ("_text", "attributes", "body", "dropped", "name")

    def __init__(self, name: str, attributes: Attributes, body: Any, dropped: int) -> None:
        self.name, self.attributes, self.body, self.dropped = name, attributes, body, dropped
        self._text = ""

    def at(self, time_ns: int, span_id: str | None) -> Event:
        body = self.body
        if type(body) is SharedText:
            body = "".join(body)
        elif type(body) is SharedAttributes:
            body = dict(body)
        return Event(self.name, time_ns, self.attributes, body, span_id, self.dropped)

    def __lt__(self, other: "EventContent") -> bool:
        """Settles the order of events that have the same time, whatever order they came in."""
        return self._as_text() < other._as_text()

    def _as_text(self) -> str:
        self._text = self._text or repr(self.at(0, None))[:4096]
        return self._text


class SharedEvents(Sequence[Event]):
    """One span's events, at 16 bytes each beside their shared contents."""

    __slots__ = ("contents", "span_id", "times")

    def __init__(self, span_id: str | None, times: Iterable[int], contents: Iterable[EventContent]) -> None:
        self.span_id, self.times, self.contents = span_id, array("Q", times), list(contents)

    def __iter__(self) -> Iterator[Event]:
        return map(EventContent.at, self.contents, self.times, [self.span_id] * len(self.times))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(SharedEvents(self.span_id, self.times[index], self.contents[index]))
        return self.contents[index].at(self.times[index], self.span_id)

    def __len__(self) -> int:
        return len(self.times)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
