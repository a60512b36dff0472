"""Cutting a rejected message into what can be read and what cannot.

A batch holds many users' traces. One bad span should neither lose its neighbours nor copy them into a dead letter.
The message is taken apart without being understood, and each span, log event or JSON object is then tried alone.
"""

import codecs
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from operator import itemgetter

import msgspec
from google.protobuf.message import DecodeError
from msgspec import Raw

from classifier.config.settings import LimitSettings
from classifier.decode import decode_message
from classifier.decode.compression import as_utf8, decompressed, is_protobuf, within_limit
from classifier.decode.otlp.pieces import fields_of, wrap
from classifier.decode.rejections import PartlyRejected
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

_MAX_BYTES = 16 * 1024 * 1024
_MAX_PARTS = 20_000
_MAX_TRIED_BYTES = 4 * _MAX_BYTES
"""Each part is tried with its resource and scope, which may be large."""
_LISTS = (
    ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs"),
    ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs"),
    ("spans", "logRecords", "log_records"),
)
"""OTLP/JSON's lists, from the outside in."""
_NOT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_Envelope = Callable[[list[bytes]], bytes]
"""Makes a message of parts. Messages of one encoding can be put end to end."""
_Opened = tuple[_Envelope, list[bytes]]
"""The items of a list, and what puts some of them back into the object that held it."""
_Part = tuple[_Envelope, bytes]


def cut_rejected(message: bytes, rejected: Rejected, limits: LimitSettings) -> Rejected:
    """The same rejection, with the sound parts as `fragments` and the others as `unread`, if it can be cut."""
    try:
        return rejected if rejected.reason == "too_large" else _cut(message, rejected, limits)
    except Exception:  # The envelope itself is damaged, or a part trips a reader up.
        return rejected


def _cut(message: bytes, rejected: Rejected, limits: LimitSettings) -> Rejected:
    parts = _parts_of(message, limits.model_copy(update={"max_message_bytes": _MAX_BYTES}))
    if not 1 < len(parts) <= _MAX_PARTS:
        return rejected
    tried, room = [], _MAX_TRIED_BYTES
    for part in parts:
        if (room := room - len(alone := _joined([part]))) < 0:
            return rejected
        own, is_sound = _attempt(alone, limits)
        # Alone, a span with no ids can pass for a log event of no trace.
        tried.append((part, own, is_sound and (bool(own) or rejected.reason != "invalid_id")))
    fragments = _attempt(_joined([part for part, _, is_sound in tried if is_sound]), limits)[0]
    fragments += [fragment for _, own, is_sound in tried if not is_sound for fragment in own]
    read = {fragment.trace_id for fragment in fragments}  # A trace can be refused though each of its spans is sound.
    unread = [part for part, own, is_sound in tried if not (is_sound and all(one.trace_id in read for one in own))]
    if not 0 < len(unread) < len(parts):
        return rejected
    return PartlyRejected(rejected.reason, rejected.detail, fragments, len(unread), _joined(unread))


def _attempt(message: bytes, limits: LimitSettings) -> tuple[list[Fragment], bool]:
    """What could be read, and whether that is all."""
    try:
        return [msgspec.structs.replace(fragment, parsed=None) for fragment in decode_message(message, limits)], True
    except Rejected as error:
        return error.fragments if isinstance(error, PartlyRejected) else [], False


def _joined(parts: list[_Part]) -> bytes:
    return b"".join(envelope([body for _, body in own]) for envelope, own in groupby(parts, itemgetter(0)))


def _parts_of(message: bytes, limits: LimitSettings) -> list[_Part]:
    head, chunks = decompressed(iter([message]))
    data = within_limit(chunks, limits)
    if is_protobuf(head):
        found = _records(data, b"".join, _open_protobuf)
    else:
        documents = _documents(b"".join(as_utf8(head, iter([data]))).removeprefix(codecs.BOM_UTF8))
        found = (part for document in documents for part in _records(document, _lines, _open_json))
    return list(islice(found, _MAX_PARTS + 1))


def _records(
    body: bytes, outer: _Envelope, open_: Callable[[bytes, int], _Opened | None], depth: int = 0
) -> Iterator[_Part]:
    """The spans or log events in an export or, if it has no list of those, the object itself."""
    if depth == len(_LISTS) or (opened := open_(body, depth)) is None:
        yield outer, body
        return
    close, items = opened

    def envelope(parts: list[bytes]) -> bytes:
        return outer([close(parts)])

    for item in items:
        yield from _records(item, envelope, open_, depth + 1)


def _open_protobuf(message: bytes, depth: int) -> _Opened:
    fields = list(islice(fields_of(memoryview(message)), _MAX_PARTS + 1))
    if len(fields) > _MAX_PARTS:
        raise DecodeError
    number = 2 if depth else 1
    description = wrap(1, *(field.body for field in fields if field.number == 1)) if depth else b""
    items = [bytes(field.body) for field in fields if field.number == number]
    return lambda parts: description + b"".join(wrap(number, part) for part in parts), items


def _open_json(document: bytes, depth: int) -> _Opened | None:
    try:
        members = msgspec.json.decode(document, type=dict[str, Raw])
        (name,) = (name for name in members if name in _LISTS[depth])
        items = list(map(bytes, msgspec.json.decode(members[name], type=list[Raw])))
    except (*_NOT_JSON, ValueError):
        return None
    return lambda parts: msgspec.json.encode({**members, name: list(map(Raw, parts))}), items


def _documents(text: bytes) -> list[bytes]:
    try:
        return list(
            map(bytes, msgspec.json.decode(text if text.lstrip()[:1] == b"[" else b"[%b]" % text, type=list[Raw]))
        )
    except _NOT_JSON:
        lines = [line for line in text.split(b"\n", _MAX_PARTS) if line.strip()]
        # Otherwise they are the lines of one indented document.
        return lines if all(line.startswith(b"{") for line in lines[:2]) else []


def _lines(documents: list[bytes]) -> bytes:
    return b"".join(document + b"\n" for document in documents)
