"""Holding once what the spans of one trace repeat.

Every model call records the whole history so far, so 500 steps of 1.5 KB come to over 200 MB. It takes four forms:

- One long text. It is cut into parts at places that its content decides, so a text that grew, or that changed in
  one place, has mostly the parts of an earlier one.
- An attribute for each field of each message. Attributes are taken in blocks, and a block seen before is not read.
- An event for each message. Only its time is kept again.
- A list of structured messages. An item seen before is not read.
"""

import re
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence
from hashlib import sha256
from itertools import chain
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from classifier.model.spans import Attributes, Event

_BLOCK = 64
_LONG_TEXT = 4096
_LONG_LIST = 4
_PART = re.compile(r".{1,1024}[^}]*\}?", re.DOTALL)

# What Python spends, in bytes.
_POINTER = 8
_ENTRY = 48
_DIGEST = 65 + _ENTRY
_CONTAINER = 120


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


class Repeats:
    def __init__(self) -> None:
        self.size = 0
        """An estimate of the memory that is held here and in all that was handed out."""
        self._texts: dict[str, str] = {}
        self._stems: dict[str, tuple[str, tuple[str, ...]]] = {}
        """By attribute: its latest long text without the last part, whole and as parts."""
        self._by_digest: dict[bytes, Any] = {}
        self._hints: dict[str, int] = {}

    def _few(self, pairs: Sequence[KeyValue]) -> Attributes:
        block = self._block(pairs)
        return SharedAttributes([block], self._hints) if SharedText in map(type, block.values()) else block

    def resource(self, resource: Resource) -> Attributes:
        digest = sha256(b"resource" + resource.SerializeToString()).digest()
        if digest not in self._by_digest:
            self._keep(digest, self._few(resource.attributes))
        attributes: Attributes = self._by_digest[digest]
        return attributes

    def labels(self, pairs: Iterable[tuple[str, Any]]) -> Attributes:
        """From short, plain values."""
        labels = {self._text(key): self._text(value) if type(value) is str else value for key, value in pairs}
        self.size += _CONTAINER + _ENTRY * len(labels)
        return labels

    def attributes(self, encoded: Sequence[bytes]) -> Attributes:
        """From pairs that are not parsed yet."""
        if len(encoded) <= _BLOCK:
            return self._few(list(map(KeyValue.FromString, encoded)))
        blocks = []
        for number, start in enumerate(range(0, len(encoded), _BLOCK)):
            pairs = encoded[start : start + _BLOCK]
            digest = sha256(b"".join([b"block", *pairs])).digest()
            if (block := self._by_digest.get(digest)) is None:
                block = self._keep(digest, self._block([KeyValue.FromString(pair) for pair in pairs]))
                known = len(self._hints)
                self._hints.update(dict.fromkeys(block, number))
                self.size += _ENTRY * (len(self._hints) - known)
            blocks.append(block)
        self.size += _POINTER * len(blocks)
        return SharedAttributes(blocks, self._hints)

    def event(self, name: str, source: Any, body: bytes) -> EventContent:
        """From parts that are not parsed yet. The size allows for the caller's keeping a time and a place for it."""
        pairs, dropped = source.attributes[:], source.dropped_attributes_count
        digest = sha256(b"".join([b"event%d,%d," % (dropped, len(body)), body, name.encode(), *pairs])).digest()
        self.size += 3 * _POINTER
        content: EventContent | None = self._by_digest.get(digest)
        if content is None:
            attributes = self._few(list(map(KeyValue.FromString, pairs)))
            named = name or attributes.get("event.name")
            name = self._text(named) if isinstance(named, str) else ""
            value = AnyValue.FromString(body)
            read = (
                self._few(value.kvlist_value.values) if value.HasField("kvlist_value") else self._top_value("", value)
            )
            content = self._keep(digest, EventContent(name, attributes, read, dropped))
        return content

    def _block(self, pairs: Sequence[KeyValue]) -> dict[str, Any]:
        self.size += _CONTAINER + _ENTRY * len(pairs)
        return {(key := self._text(pair.key)): self._top_value(key, pair.value) for pair in pairs}

    def _top_value(self, key: str, value: AnyValue) -> Any:
        if not (text := value.string_value):
            return self._value(value)
        return self._text(text) if len(text) < _LONG_TEXT else self._long_text(key, text)

    def _value(self, value: AnyValue) -> Any:
        kind = value.WhichOneof("value")
        if kind == "string_value":
            return self._text(value.string_value)
        if kind == "array_value":
            items = value.array_value.values
            self.size += _CONTAINER + _POINTER * len(items)
            read: Callable[[AnyValue], Any] = self._item if len(items) > _LONG_LIST else self._value
            return list(map(read, items))
        if kind == "kvlist_value":
            pairs = value.kvlist_value.values
            self.size += _CONTAINER + _ENTRY * (1 + len(pairs))
            return {self._text(pair.key): self._value(pair.value) for pair in pairs}
        plain = getattr(value, kind) if kind else None
        self.size += sys.getsizeof(plain)
        return plain

    def _item(self, item: AnyValue) -> Any:
        if not item.HasField("kvlist_value"):
            return self._value(item)
        digest = sha256(b"item" + item.SerializeToString()).digest()
        return self._by_digest[digest] if digest in self._by_digest else self._keep(digest, self._value(item))

    def _keep(self, digest: bytes, value: Any) -> Any:
        self._by_digest[digest] = value
        self.size += _DIGEST + _CONTAINER
        return value

    def _text(self, text: str) -> str:
        if (kept := self._texts.get(text)) is None:
            kept = self._texts[text] = text
            self.size += sys.getsizeof(text) + _ENTRY
        return kept

    def _long_text(self, key: str, text: str) -> SharedText:
        stem, known = self._stems.get(key, ("", ()))
        # Comparing is many times quicker than cutting and hashing, and a history nearly always just grows.
        start, known = (len(stem), known) if len(text) > len(stem) and text.startswith(stem) else (0, ())
        parts = SharedText((*known, *map(self._text, _PART.findall(text, start))))
        longer = text[: len(text) - len(parts[-1])]
        self._stems[key] = longer, parts[:-1]
        self.size += _POINTER * len(parts) + _CONTAINER + sys.getsizeof(longer) - sys.getsizeof(stem)
        return parts
