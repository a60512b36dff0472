"""Parsing one JSON text as programs really write it, in bounded memory: `{},` is 3 bytes of text and 72 of Python.

A heavy object whose bulk is a list of independent things, such as spans, is given as several objects with a part of
that list each. In any other, the heaviest values are replaced by a mark that reads as a value cut by telemetry.
"""

import gc
import json
import re
import zlib
from collections.abc import Iterator
from itertools import count
from typing import Any

import msgspec
from msgspec import Raw

from classifier.decode.blobs import without_blobs
from classifier.decode.rejections import MAX_JSON_DEPTH, json_too_deep
from classifier.model.errors import Rejected

_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_DIGITS = 4000
MAX_WEIGHT = 48 * 1024 * 1024
"""The most memory, by `weight`, that one parsed object takes."""
_BATCH_WEIGHT = MAX_WEIGHT // 8
_VALUE_WEIGHT = 100
_LEAST_ROOM = 2048
_MAX_MEMBERS = 100_000
_MAX_DEPTH = 16
_STEP = 64

_VALUE = rb'(?>[^",\[{]++|"(?>[^"\\]++|\\.)*+")*+[,\[{]'
_ONE_VALUE, _MANY_VALUES = re.compile(_VALUE), re.compile(b"(?>%s){%d}+" % (_VALUE, _STEP))
_EMOJI = re.compile(rb"\xf0"), re.compile(rb"\\u[dD][89abAB]")
_NOT_A_NUMBER = re.compile(rb"(?<=[:,\[ ])(?:NaN|-?Infinity)(?=\s*+[,\]}])")
_INDEPENDENT = re.compile(
    r"(?:resource|scope|instrumentationLibrary)_?(?:spans|logs)|log_?records|batches|spans|simulations|data|traces",
    re.IGNORECASE,
)
_ENVELOPES = ("trace", "result")
_DROPPED = {"attributes": "droppedAttributesCount", "events": "droppedEventsCount", "links": "droppedLinksCount"}
_OTLP_VALUES = ("arrayValue", "kvlistValue", "array_value", "kvlist_value")
_STEPS = ("messages", "tool_calls")


class InvalidJson(Rejected):
    """`line` counts from 1 within the text."""

    def __init__(self, detail: str, line: int) -> None:
        super().__init__("invalid_json", detail)
        self.line = line


def parse_json(text: bytes) -> Any:
    """Text that is too heavy to parse whole loses its heaviest values."""
    return _Pruner().document(_checked(text)) if is_heavy(text) else _parse(text)


def parse_json_in_parts(text: bytes) -> Iterator[Any]:
    """Like `parse_json`, but a heavy export comes as several smaller ones. Taking each may raise Rejected too."""
    return _split(_checked(text), 0) if is_heavy(text) else iter([_parse(text)])


def _parse(text: bytes) -> Any:
    """NaN, huge numbers and control characters are read. Lone surrogates and invalid UTF-8 become U+FFFD."""
    try:
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return _without_surrogates(json.loads(text.decode(errors="replace"), strict=False, parse_int=_integer), 0)
    except RecursionError:
        raise json_too_deep() from None
    except json.JSONDecodeError as error:
        if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            raise InvalidJson("the JSON is cut short", error.doc.rstrip().count("\n") + 1) from None
        problem = error.msg.removesuffix(" at").removesuffix(" (decode using utf-8-sig)")
        if error.doc[error.pos] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
            problem = "a comma after the last item, before the bracket"
        raise InvalidJson(f"{problem[0].lower()}{problem[1:]} at column {error.colno}", error.lineno) from None


def check_depth(value: Any) -> None:
    """Raises Rejected if parsed JSON is nested too deeply."""
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        # The members of every list and object, six times as quickly as a loop. Text and numbers have none.
        if not (level := gc.get_referents(*level)):
            return
    if any(type(member) in (dict, list) for member in level):
        raise json_too_deep()


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _MAX_DIGITS else digits


def _without_surrogates(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if not isinstance(value, list | dict):
        return value
    if depth >= MAX_JSON_DEPTH:
        raise json_too_deep()
    if isinstance(value, list):
        return [_without_surrogates(item, depth + 1) for item in value]
    return {_without_surrogates(key, depth): _without_surrogates(item, depth + 1) for key, item in value.items()}


def is_heavy(text: bytes) -> bool:
    return len(text) > MAX_WEIGHT // (4 + _VALUE_WEIGHT) and weight(text) > MAX_WEIGHT


def weight(text: bytes | Raw) -> int:
    """About the memory that it takes once parsed. Counting stops when that is plainly too much."""
    view, position, values = memoryview(text), 0, 1
    for pattern, step in ((_MANY_VALUES, _STEP), (_ONE_VALUE, 1)):
        while values * _VALUE_WEIGHT <= MAX_WEIGHT and (match := pattern.match(view, position)):
            position, values = match.end(), values + step
    # One emoji makes Python spend four bytes on each character of its string.
    return values * _VALUE_WEIGHT + len(view) * (4 if any(emoji.search(view) for emoji in _EMOJI) else 2)


def _checked(text: bytes) -> Raw:
    """A heavy text, still unparsed. Raises Rejected if it is not JSON."""
    text = without_blobs(text)
    try:
        try:
            return msgspec.json.decode(text, type=Raw)
        except msgspec.DecodeError:
            return msgspec.json.decode(_NOT_A_NUMBER.sub(b"null", text), type=Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        problem = "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise Rejected("invalid_json", problem.replace("Input data was truncated", "the JSON is cut short")) from None


def _split(raw: Raw, depth: int) -> Iterator[Any]:
    members = _members(raw)
    if type(members) is dict and members and depth < _MAX_DEPTH:
        key = max(members, key=lambda name: len(members[name]))
        splits = _INDEPENDENT.fullmatch(key) and "messages" not in members
        items = _members(members[key]) if splits else None
        if splits and items is None:
            raise Rejected("too_many_spans", f"`{key}` must be a list of at most {_MAX_MEMBERS:,} objects. Split it.")
        if type(items) is list or (key in _ENVELOPES and not depth and "messages" not in members):
            bulk = members.pop(key)
            rest = _Pruner().object(members, MAX_WEIGHT // (2 + 2 * depth), 0)
            for part in _batches(items, depth) if type(items) is list else _split(bulk, depth + 1):
                yield {**rest, key: part}
            return
    yield _Pruner().document(raw)


def _batches(items: list[Raw], depth: int) -> Iterator[list[Any]]:
    batch: list[Any] = []
    room = _BATCH_WEIGHT
    for item in items:
        if (cost := weight(item)) > room and batch:
            yield batch
            batch, room = [], _BATCH_WEIGHT
        if cost > room:
            yield from ([part] for part in _split(item, depth + 1))
        else:
            batch.append(_parse(bytes(item)))
            room -= cost
    if batch or not items:
        yield batch


class _Pruner:
    def __init__(self) -> None:
        self._lost_steps = False
        self._spent = 0

    def document(self, raw: Raw) -> Any:
        document = self._value(raw, weight(raw), MAX_WEIGHT, 0)
        if type(document) is not dict:
            raise Rejected("too_large", "the JSON has too many values to read. Split it.")
        return document | {"complete": False} if self._lost_steps else document

    def object(self, members: dict[str, Raw], room: int, depth: int) -> dict[str, Any]:
        values = self._share_out(list(members.values()), room, depth, list(members))
        pruned = dict(zip(members, values, strict=True))
        for key, raw in members.items():
            if type(cut := pruned[key]) is not _Cut:
                continue
            self._lost_steps |= key in _STEPS
            if key in _DROPPED or key in _STEPS:
                pruned[key] = cut.leading if memoryview(raw)[0] == ord("[") else {}
                pruned |= {_DROPPED[key]: 1} if key in _DROPPED else {}
            else:
                # The checksum keeps apart two transcripts that differ only here, since a transcript's id is its hash.
                pruned[key] = None if key == "tools" else f"...[truncated by a limit {zlib.crc32(raw):08x}]"
        return pruned

    def _value(self, raw: Raw, cost: int, room: int, depth: int, key: str = "") -> Any:
        if cost <= room:
            self._spent += cost
            return _parse(bytes(raw))
        members = _members(raw) if depth < _MAX_DEPTH else None
        if members is None or (type(members) is dict and not members.keys().isdisjoint(_OTLP_VALUES)):
            return _Cut([])
        if isinstance(members, dict):
            return self.object(members, room, depth + 1) if _VALUE_WEIGHT * len(members) < room else _Cut([])
        items, used = list(members), 0
        for index, item in enumerate(items):
            if (used := used + min(weight(item), _LEAST_ROOM)) > room:
                del items[index if key in _DROPPED or key in _STEPS else 0 :]
                break
        values = self._share_out(items, room, depth + 1, [""] * len(items))
        kept = [value for value in values if type(value) is not _Cut]
        return kept if len(kept) == len(members) else _Cut(kept)

    def _share_out(self, members: list[Raw], room: int, depth: int, keys: list[str]) -> list[Any]:
        """The lightest first, each leaving a little room for every one that is still to come."""
        costs, values = list(map(weight, members)), list[Any]([None] * len(members))
        end, reserved = self._spent + room, sum(min(cost, _LEAST_ROOM) for cost in costs)
        for index in sorted(range(len(members)), key=costs.__getitem__):
            reserved -= min(costs[index], _LEAST_ROOM)
            own = max(end - self._spent - reserved, _LEAST_ROOM if self._spent < 2 * MAX_WEIGHT else 0)
            values[index] = self._value(members[index], costs[index], own, depth, keys[index])
        return values


class _Cut(msgspec.Struct):
    """A value that does not fit."""

    leading: list[Any]
    """Of a list, the items that do."""


def _members(raw: Raw) -> dict[str, Raw] | list[Raw] | None:
    """Of an object or a list of objects, still unparsed. None for anything else, and where there are too many."""
    seen = count()

    def note(*_: object) -> None:
        if next(seen) >= _MAX_MEMBERS:
            raise ValueError

    # A first pass counts the members, by having msgspec call back for each.
    may_be_many = len(raw) > 2 * _MAX_MEMBERS
    try:
        if memoryview(raw)[0] == ord("{"):
            if may_be_many:
                key: Any = type("Key", (), {"__init__": note})
                msgspec.json.decode(raw, type=dict[key, Raw], dec_hook=lambda kind, _: kind())
            return msgspec.json.decode(raw, type=dict[str, Raw])
        if may_be_many:
            item: Any = msgspec.defstruct("Item", [], namespace={"__post_init__": note})
            msgspec.json.decode(raw, type=list[item])
        return msgspec.json.decode(raw, type=list[Raw])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
