"""Cutting a rejected message into what can be read and what cannot.

A batch holds many users' traces. One bad span should neither lose its neighbours nor copy them into a dead letter.
The message is taken apart without being understood, and each span, log event or JSON object is then tried alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import msgspec
from google.protobuf.message import DecodeError
from msgspec import Raw

from classifier.config.settings import LimitSettings
from classifier.decode.compression import as_utf8, decompressed, is_protobuf, within_limit
from classifier.decode.message import decode_message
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
_Parts = Iterator[tuple[_Envelope, bytes]]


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
    for envelope, part in parts:
        if (room := room - len(alone := envelope([part]))) < 0:
            return rejected
        own, is_sound = _attempt(alone, limits)
        own = [replace(fragment, parsed=None) for fragment in own]
        # Alone, a span with no ids can pass for a log event of no trace.
        tried.append((own, is_sound and (bool(own) or rejected.reason != "invalid_id")))
    sound = [part for part, (_, is_sound) in zip(parts, tried, strict=True) if is_sound]
    fragments = _attempt(_joined(sound), limits)[0]
    fragments += [fragment for own, is_sound in tried if not is_sound for fragment in own]
    read = {fragment.trace_id for fragment in fragments}  # A trace can be refused though each of its spans is sound.
    unread = [
        part
        for part, (own, is_sound) in zip(parts, tried, strict=True)
        if not is_sound or any(fragment.trace_id not in read for fragment in own)
    ]
    if not 0 < len(unread) < len(parts):
        return rejected
    return PartlyRejected(rejected.reason, rejected.detail, fragments, len(unread), _joined(unread))


def _attempt(message: bytes, limits: LimitSettings) -> tuple[list[Fragment], bool]:
    """What could be read, and whether that is all."""
    try:
        return decode_message(message, limits), True
    except Rejected as error:
        return error.fragments if isinstance(error, PartlyRejected) else [], False


def _joined(parts: list[tuple[_Envelope, bytes]]) -> bytes:
    grouped: dict[_Envelope, list[bytes]] = {}
    for envelope, part in parts:
        grouped.setdefault(envelope, []).append(part)
    return b"".join(envelope(own) for envelope, own in grouped.items())


def _parts_of(message: bytes, limits: LimitSettings) -> list[tuple[_Envelope, bytes]]:
    head, chunks = decompressed(iter([message]))
    data = within_limit(chunks, limits)
    if is_protobuf(head):
        found = _protobuf_parts(memoryview(b"".join(data)))
    else:
        found = _json_parts(b"".join(as_utf8(head, iter(data))).removeprefix(b"\xef\xbb\xbf"))
    return list(islice(found, _MAX_PARTS + 1))


def _protobuf_parts(export: memoryview) -> _Parts:
    def numbered(message: memoryview, number: int) -> list[memoryview]:
        fields = list(islice(fields_of(message), _MAX_PARTS + 1))
        if len(fields) > _MAX_PARTS:
            raise DecodeError
        return [field.body for field in fields if field.number == number]

    def envelope(resource: bytes, scope: bytes, records: list[bytes]) -> bytes:
        return wrap(1, resource, wrap(2, scope, *(wrap(2, record) for record in records)))

    for batch in numbered(export, 1):
        resource = wrap(1, *numbered(batch, 1))
        for group in numbered(batch, 2):
            own = partial(envelope, resource, wrap(1, *numbered(group, 1)))
            yield from ((own, bytes(record)) for record in numbered(group, 2))


def _json_parts(text: bytes) -> _Parts:
    try:
        documents = [bytes(each) for each in _items(text)] if text.lstrip()[:1] == b"[" else [bytes(_whole(text))]
    except _NOT_JSON:
        documents = [line for line in text.split(b"\n", _MAX_PARTS) if line.strip()]
        if not all(line.startswith(b"{") for line in documents[:2]):
            return  # These are the lines of one indented document.
    for document in documents:
        yield from _json_records(document, _lines, 0)


def _json_records(document: bytes, outer: _Envelope, depth: int) -> _Parts:
    """The spans or log events in a JSON object or, if it has no list of those, the object itself."""
    try:
        members = _members(document) if depth < len(_LISTS) else {}
        (name,) = (name for name in members if name in _LISTS[depth])
        items = _items(members[name])
    except (*_NOT_JSON, ValueError):
        yield outer, document
        return

    def envelope(parts: list[bytes]) -> bytes:
        return outer([msgspec.json.encode({**members, name: list(map(Raw, parts))})])

    for item in items:
        yield from _json_records(bytes(item), envelope, depth + 1)


def _lines(documents: list[bytes]) -> bytes:
    return b"".join(document + b"\n" for document in documents)


_whole = msgspec.json.Decoder(Raw).decode
_items = msgspec.json.Decoder(list[Raw]).decode
_members = msgspec.json.Decoder(dict[str, Raw]).decode
