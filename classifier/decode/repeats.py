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
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from classifier.decode.shared import EventContent, SharedAttributes, SharedText
from classifier.model.spans import Attributes

BLOCK = 64
_LONG_TEXT = 4096
_LONG_LIST = 4
_PART = re.compile(r".{1,1024}[^}]*\}?", re.DOTALL)

# What Python spends, in bytes.
_POINTER = 8
_ENTRY = 48
_DIGEST = 65 + _ENTRY
_CONTAINER = 120


class Repeats:
    def __init__(self) -> None:
        self.size = 0
        """An estimate of the memory that is held here and in all that was handed out."""
        self._texts: dict[str, str] = {}
        self._stems: dict[str, tuple[str, tuple[str, ...]]] = {}
        """By attribute: its latest long text without the last part, whole and as parts."""
        self._by_digest: dict[bytes, Any] = {}
        self._hints: dict[str, int] = {}

    def attributes(self, pairs: Sequence[KeyValue]) -> Attributes:
        block = self._block(pairs)
        return SharedAttributes([block], self._hints) if SharedText in map(type, block.values()) else block

    def resource(self, resource: Resource) -> Attributes:
        digest = sha256(b"resource" + resource.SerializeToString()).digest()
        if digest not in self._by_digest:
            self._keep(digest, self.attributes(resource.attributes))
        attributes: Attributes = self._by_digest[digest]
        return attributes

    def labels(self, pairs: Iterable[tuple[str, Any]]) -> Attributes:
        """From short, plain values."""
        labels = {self._text(key): self._text(value) if type(value) is str else value for key, value in pairs}
        self.size += _CONTAINER + _ENTRY * len(labels)
        return labels

    def many_attributes(self, encoded: Sequence[bytes]) -> Attributes:
        """From pairs that are not parsed yet."""
        blocks = []
        for number, start in enumerate(range(0, len(encoded), BLOCK)):
            pairs = encoded[start : start + BLOCK]
            digest = sha256(b"".join([b"block", *pairs])).digest()
            if (block := self._by_digest.get(digest)) is None:
                block = self._keep(digest, self._block([KeyValue.FromString(pair) for pair in pairs]))
                known = len(self._hints)
                self._hints.update(dict.fromkeys(block, number))
                self.size += _ENTRY * (len(self._hints) - known)
            blocks.append(block)
        self.size += _POINTER * len(blocks)
        return SharedAttributes(blocks, self._hints)

    def event(self, name: str, pairs: list[bytes], body: bytes, dropped: int) -> EventContent:
        """From parts that are not parsed yet. The size allows for the caller's keeping a time and a place for it."""
        digest = sha256(b"".join([b"event%d,%d," % (dropped, len(body)), body, name.encode(), *pairs])).digest()
        self.size += 3 * _POINTER
        content: EventContent | None = self._by_digest.get(digest)
        if content is None:
            attributes = self.attributes([KeyValue.FromString(pair) for pair in pairs])
            named = name or attributes.get("event.name")
            name = self._text(named) if isinstance(named, str) else ""
            content = EventContent(name, attributes, self._body(AnyValue.FromString(body)), dropped)
            self._keep(digest, content)
        return content

    def _body(self, body: AnyValue) -> Any:
        if body.HasField("kvlist_value"):
            return self.attributes(body.kvlist_value.values)
        return self._top_value("", body)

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
