"""Cutting a large OTLP export into pieces that are safe to parse.

Protobuf spends up to 100 bytes on each 2 bytes of input, so only a megabyte or so is ever parsed at once. This file
walks the wire format itself, since the library can only parse a message whole. Traces and logs share their envelope:
an export holds resources (field 1), each holds its description (1) and scopes (2), and each of those holds its
description (1) and records (2). A record is a span or a log event.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from classifier.decode.blobs import without_blobs
from classifier.decode.otlp.wire import LogHead, SpanHead
from classifier.decode.rejections import damaged_protobuf
from classifier.model.errors import Rejected

PIECE_BYTES = 1024 * 1024
MAX_VALUE_BYTES = 8 * 1024 * 1024
"""A longer text is cut. It is about two million tokens."""
MAX_RECORD_BYTES = 16 * 1024 * 1024
CUT_MARK = "...[truncated by a limit]"
_KEPT_OF_TEXT = 1024
_MAX_DESCRIPTION_BYTES = 64 * 1024
_MAX_FIELDS = 100_000
_MAX_SMALL_PARTS = 500_000
_MAX_ENVELOPE_FIELDS = 500_000
_NOT_CONTROL = bytes(range(0x20, 0x100))
_DELIMITED = 2
_FIXED_SIZES = {1: 8, 5: 4}
_SPAN_ATTRIBUTE, _SPAN_EVENT, _SPAN_LINK, _LOG_BODY, _LOG_ATTRIBUTE = 9, 11, 13, 5, 6


class _Field(NamedTuple):
    number: int
    body: memoryview


def pieces(export: bytes) -> Iterator[bytes]:
    """Exports that together hold the same records, less what is past a record's bounds. Raises Rejected."""
    if len(export) <= PIECE_BYTES:
        yield export
        return
    try:
        yield from _batched(_small_exports(memoryview(export)))
    except DecodeError:
        raise damaged_protobuf() from None


def _batched(parts: Iterator[bytes]) -> Iterator[bytes]:
    """The parts, joined until one more would make more than a piece."""
    batch: list[bytes] = []
    size = 0
    for part in parts:
        if batch and size + len(part) > PIECE_BYTES:
            yield b"".join(batch)
            batch, size = [], 0
        batch.append(part)
        size += len(part)
    if batch:
        yield b"".join(batch)


def _small_exports(export: memoryview) -> Iterator[bytes]:
    walked = iter(range(_MAX_ENVELOPE_FIELDS))

    def numbered(message: memoryview, number: int) -> Iterator[memoryview]:
        for field in fields_of(message):
            if next(walked, None) is None:
                raise Rejected("too_many_spans", "the message has too many spans or log events. Split it.")
            if field.number == number:
                yield field.body

    for resource in numbered(export, 1):
        if len(resource) <= PIECE_BYTES:
            yield wrap(1, resource)
            continue
        resource_head = _description(numbered(resource, 1))
        for scope in numbered(resource, 2):
            scope_head = _description(numbered(scope, 1))
            for records in _batched(wrap(2, _bounded(record)) for record in numbered(scope, 2)):
                yield wrap(1, resource_head, wrap(2, scope_head, records))


def _description(parts: Iterator[memoryview]) -> bytes:
    """A resource or scope, with as many of its fields as fit. Every piece repeats it."""
    kept, room = [], _MAX_DESCRIPTION_BYTES
    for field in islice((field for part in parts for field in fields_of(part)), _MAX_DESCRIPTION_BYTES // 16):
        if len(field.body) <= room and field.number:
            kept.append(wrap(field.number, field.body))
            room -= len(field.body)
    return wrap(1, *kept)


def _bounded(record: memoryview) -> bytes | memoryview:
    """The record without what is too large or too many, which is counted as dropped, as an SDK would."""
    if len(record) <= PIECE_BYTES or (len(record) <= MAX_VALUE_BYTES and _small_parts(record) <= _MAX_SMALL_PARTS):
        return record
    head = _head(SpanHead, record)
    if is_span := bool(head.trace_id or head.span_id):
        head.name, head.trace_state = _cut(head.name), _cut(head.trace_state)
        head.status.message = _cut(head.status.message)
    else:
        head = _head(LogHead, record)
        head.event_name, head.severity_text = _cut(head.event_name), b""
    attribute = _SPAN_ATTRIBUTE if is_span else _LOG_ATTRIBUTE
    wanted = (attribute, _SPAN_EVENT, _SPAN_LINK) if is_span else (attribute, _LOG_BODY)
    fields = list(islice(fields_of(record), _MAX_FIELDS))
    lost = set(wanted) if len(fields) == _MAX_FIELDS else set()
    kept: dict[int, bytes] = {}
    room, parts = MAX_RECORD_BYTES, _MAX_SMALL_PARTS
    # The smallest go first, so that one large value cannot crowd out those that say what the record is.
    for index, (number, body) in sorted(enumerate(fields), key=lambda entry: len(entry[1].body)):
        if number not in wanted:
            continue
        if len(body) > min(room, MAX_VALUE_BYTES) and number in (attribute, _LOG_BODY):
            body = _with_text_cut(body, min(room, MAX_VALUE_BYTES), is_pair=number == attribute)
        if len(body) <= min(room, MAX_VALUE_BYTES) and (cost := _cost(body, number == attribute)) <= parts:
            kept[index] = wrap(number, body)
            room, parts = room - len(body), parts - cost
        else:
            lost.add(number)
    head.dropped_attributes_count |= attribute in lost
    if is_span:
        head.dropped_events_count |= _SPAN_EVENT in lost
    elif _LOG_BODY in lost and not any(fields[index].number == _LOG_BODY for index in kept):
        kept[-1] = wrap(_LOG_BODY, wrap(1, CUT_MARK.encode()))
    return b"".join([head.SerializeToString(), *(kept[index] for index in sorted(kept))])


def _head(schema: Any, record: memoryview) -> Any:
    """The schema's own fields. They are parsed twice, since a message keeps the memory of what it discards."""
    whole = schema.FromString(record)
    whole.DiscardUnknownFields()
    return schema.FromString(whole.SerializeToString())


def _small_parts(data: memoryview) -> int:
    """At least the number of nested messages under 32 bytes, since each one's length is a control character."""
    starts = range(0, len(data), PIECE_BYTES)
    return sum(len(bytes(data[start : start + PIECE_BYTES]).translate(None, _NOT_CONTROL)) for start in starts)


def _cost(body: memoryview, is_pair: bool) -> int:
    return 1 if is_pair and len(body) > _KEPT_OF_TEXT and _text_of(body, True) is not None else _small_parts(body)


def _text_of(body: memoryview, is_pair: bool) -> memoryview | None:
    """The text of an attribute or a value, if that is all that it holds."""
    if is_pair:
        pair = list(islice(fields_of(body), 3))
        if [field.number for field in pair] != [1, 2]:
            return None
        body = pair[1].body
    value = list(islice(fields_of(body), 2))
    return value[0].body if [field.number for field in value] == [1] else None


def _with_text_cut(body: memoryview, room: int, *, is_pair: bool) -> memoryview:
    """Without its images a text may fit whole. Anything but text is left as it is."""
    if (text := _text_of(body, is_pair)) is None:
        return body
    shorter = without_blobs(text)
    value = wrap(1, shorter if len(shorter) + _KEPT_OF_TEXT <= room else _cut(shorter))
    return memoryview(wrap(1, next(fields_of(body)).body) + wrap(2, value) if is_pair else value)


def _cut(text: bytes | memoryview) -> bytes:
    if len(text) <= _KEPT_OF_TEXT:
        return bytes(text)
    return (str(text[:_KEPT_OF_TEXT], errors="ignore") + CUT_MARK).encode()


def fields_of(message: memoryview) -> Iterator[_Field]:
    """A field that holds a number is given as field 0. Raises DecodeError where it is damaged."""
    position = 0
    while position < len(message):
        tag, position = varint(message, position)
        if tag & 7 in _FIXED_SIZES:
            size = _FIXED_SIZES[tag & 7]
        elif tag & 7 in (0, _DELIMITED):
            size, position = varint(message, position)
            size = size if tag & 7 else 0
        else:
            raise DecodeError
        if position + size > len(message) or tag < 8:
            raise DecodeError
        yield _Field(tag >> 3 if tag & 7 == _DELIMITED else 0, message[position : position + size])
        position += size


def varint(data: memoryview | bytearray, position: int) -> tuple[int, int]:
    """The number at this position, and the position after it. Raises DecodeError."""
    value = 0
    for index, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    raise DecodeError


def wrap(number: int, *parts: bytes | memoryview) -> bytes:
    """The parts, end to end, as one field."""
    header = bytearray()
    for value in (number << 3 | _DELIMITED, sum(map(len, parts))):
        while value >= 0x80:
            header.append(value & 0x7F | 0x80)
            value >>= 7
        header.append(value)
    return b"".join([header, *parts])
