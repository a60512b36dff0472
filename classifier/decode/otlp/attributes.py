"""Attributes that are converted only when read. Most never are: every model span repeats the history."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from classifier.decode.otlp.values import read_value

_STRING, _ARRAY, _ITEM = 0x0A, 0x2A, 0x0A
_SHORT = 130
# By the size of a short encoded value, how it starts if it is a string, or an array of one string.
_STRING_HEADS = [bytes((_STRING, abs(size - 2))) for size in range(_SHORT)]
_LONE_STRING_HEADS = [
    bytes((_ARRAY, abs(size - 2), _ITEM, abs(size - 4), _STRING, abs(size - 6))) for size in range(_SHORT)
]
_SMALL_INTEGERS = {AnyValue(int_value=number).SerializeToString(): number for number in range(1024)}


class EncodedAttributes(dict[str, Any]):
    """Underneath, each key maps to its value's place in `encoded`. Being a dict makes `in` and `len` native."""

    __slots__ = ("encoded",)
    encoded: Sequence[bytes]

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __getitem__(self, key: str) -> Any:
        """The commonest values are read in place, which is several times quicker than parsing them."""
        raw = self.encoded[_place(self, key)]
        size = len(raw)
        if size < _SHORT:
            if raw.startswith(_STRING_HEADS[size]):
                return raw[2:].decode()
            if raw in _SMALL_INTEGERS:
                return _SMALL_INTEGERS[raw]
            if raw.startswith(_LONE_STRING_HEADS[size]):
                return [raw[6:].decode()]
        elif raw[0] == _STRING and raw[1] >= 0x80 > raw[2] and raw[1] - 0x80 + (raw[2] << 7) == size - 3:
            return raw[3:].decode()
        value = AnyValue.FromString(raw)
        return value.string_value or read_value(value)

    def __iter__(self) -> Iterator[str]:
        # Overriding this is what stops `dict(self)` and `{**self}` from copying the places.
        return iter(self.keys())

    items = Mapping.items  # type: ignore[assignment]
    values = Mapping.values  # type: ignore[assignment]
    __eq__ = Mapping.__eq__
    __ne__ = object.__ne__

    def __repr__(self) -> str:
        return repr(dict(self))


_place = dict.__getitem__
