"""Files of records, of feedback and of a saved baseline: telling them from traces, and reading them."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, structs

from classifier.analysis.compare.measures import adds_up
from classifier.config.settings import LimitSettings
from classifier.decode.compression import Chunks, peek
from classifier.decode.jsonstream import read_json_objects
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected, UsageError
from classifier.tally.arm import Arm
from classifier.tally.entries import Entry, decode_entry

FileKind = Literal["record_lines", "records", "baseline", "traces", "empty"]
Read = Iterator[tuple[int, Entry | Rejected]]
"""Each record, or why some text is none, with its line number."""

_SAMPLE_BYTES = 1 << 20
_SAMPLE_OBJECTS = 20
FORMAT = "trace-classifier/baseline"
VERSION = 1


class Sniffed(NamedTuple):
    kind: FileKind
    chunks: Chunks
    """The whole stream, from its first byte."""


def sniff(chunks: Chunks, limits: LimitSettings) -> Sniffed:
    """Tell from its start what a stream holds. The stream is UTF-8, or binary."""
    head, chunks = peek(chunks, _SAMPLE_BYTES)
    return Sniffed(_kind(head, limits), chunks)


def read_records(sniffed: Sniffed, limits: LimitSettings) -> Read:
    return (_read_lines if sniffed.kind == "record_lines" else _read_objects)(sniffed.chunks, limits)


def _kind(head: bytes, limits: LimitSettings) -> FileKind:
    text = head.removeprefix(b"\xef\xbb\xbf").strip()
    if text in (b"", b"[]") and len(head) < _SAMPLE_BYTES:
        return "empty"
    objects = read_json_objects(iter([head]), limits) if _may_hold_records(text) else ()
    for _, found in islice(objects, _SAMPLE_OBJECTS):
        if isinstance(found, dict) and _is_record(found):
            one_a_line = any(line.startswith(b"{") and _may_hold_records(line) for line in text.splitlines()[:100])
            return "record_lines" if one_a_line and not text.startswith(b"[") else "records"
    # The quotes of a trace that only mentions this would be escaped.
    return "baseline" if f'"{FORMAT}"'.encode() in text else "traces"


def _may_hold_records(text: bytes) -> bool:
    return b'"buckets"' in text or (b'"feedback"' in text and b'"kind"' in text)


def _is_record(document: dict[str, Any]) -> bool:
    return ("buckets" in document or document.get("kind") == "feedback") and "messages" not in document


def _read_lines(chunks: Chunks, limits: LimitSettings) -> Read:
    """Twice as quick as the general reader, which gets only the lines that strict JSON does not settle."""
    number, rest = 0, b""
    try:
        for chunk in chunks:
            for line in io.BytesIO(chunk):  # quicker than split(), and copies nothing else
                if rest:
                    line, rest = rest + line, b""
                if not line.endswith(b"\n"):
                    rest = line
                    break
                number += 1
                try:
                    yield number, decode_entry(line)
                except Rejected:
                    yield from ((number, found) for _, found in _read_objects(iter([line]), limits))
            if len(rest) > limits.max_message_bytes:
                raise too_large(limits, "the rest is not read: the line")
    except Rejected as error:
        yield number + 1, error
    else:
        yield from ((number + 1, found) for _, found in _read_objects(iter([rest]), limits))


def _read_objects(chunks: Chunks, limits: LimitSettings) -> Read:
    for number, found in read_json_objects(chunks, limits):
        try:
            yield number, found if isinstance(found, Rejected) else decode_entry(msgspec.json.encode(found))
        except Rejected as error:
            yield number, error


class _Envelope(Struct):
    format: str
    schema_version: int
    arm: msgspec.Raw


def encode_baseline(arm: Arm) -> str:
    saved = {"format": FORMAT, "schema_version": VERSION, "arm": structs.asdict(arm) | {"details": None}}
    return msgspec.json.encode(saved).decode() + "\n"


def decode_baseline(text: bytes, name: str) -> Arm:
    try:
        envelope = msgspec.json.decode(text, type=_Envelope)
        if envelope.schema_version > VERSION:
            raise UsageError(f"{name}: a baseline of version {envelope.schema_version}. Upgrade trace-classifier.")
        arm = msgspec.json.decode(envelope.arm, type=Arm)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{name}: a damaged baseline: {error}. Save it again.") from None
    if not adds_up(arm):
        raise UsageError(f"{name}: a damaged baseline: its counts do not add up. Save it again.")
    return arm
