"""Decompressing a stream and converting it to UTF-8, a chunk at a time, so that memory stays bounded.

gzip and zstd share one loop, because zstandard's own stream reader takes a file that is cut short for a whole one.
"""

import codecs
import json
import re
import zlib
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

import zstandard

from classifier.config.settings import LimitSettings
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected
from classifier.model.heap import return_free_memory

Chunks = Iterator[bytes]

GZIP = b"\x1f\x8b"
ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = b"\x50\x2a\x4d\x18"
COMPRESSED = (GZIP, ZSTD, _ZSTD_SKIPPABLE)
HEAD_BYTES = 4096
PREFIX_BYTES = 4
_MAX_LAYERS = 3
_LARGE_BYTES = 32 * 1024 * 1024
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


class Buffered:
    """A stream that is read ahead into a buffer. Where it is damaged it ends, and `damage` says why."""

    def __init__(self, chunks: Chunks) -> None:
        self.chunks, self.buffer = chunks, bytearray()
        self.damage: Rejected | None = None

    def fill(self, size: int) -> bool:
        """Read on until the buffer has this many bytes. False if the stream ends first."""
        try:
            while len(self.buffer) < size and (chunk := next(self.chunks, None)) is not None:
                self.buffer += chunk
        except Rejected as error:
            self.damage = error
        return len(self.buffer) >= size


def peek(chunks: Chunks, wanted: int = HEAD_BYTES) -> tuple[bytes, Chunks]:
    """The stream's first bytes, and the whole stream. An error after the first byte is left for the stream to raise."""
    stream = Buffered(chunks)
    first = next(chunks, b"")
    stream.fill(wanted - len(first))
    taken = [first, bytes(stream.buffer)]
    return (first[:wanted] + taken[1][:wanted])[:wanted], _resumed(taken, stream)


def _resumed(taken: list[bytes], stream: Buffered) -> Chunks:
    yield from filter(None, taken)
    if stream.damage:
        raise stream.damage
    yield from stream.chunks


def decompressed(chunks: Chunks) -> tuple[bytes, Chunks]:
    """Like `peek`, with gzip and zstd undone. The stream raises Rejected where it is damaged."""
    head, chunks = peek(chunks)
    for _ in range(_MAX_LAYERS):
        if not head.startswith(COMPRESSED):
            break
        # Neither library bounds its output in every case, so each is fed no more than can grow to 16 MB.
        if head.startswith(GZIP):
            chunks = inflate(chunks, "gzip", lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), 2048)
        else:
            chunks = inflate(chunks, "zstd", zstandard.ZstdDecompressor().decompressobj, 512)
        head, chunks = peek(chunks)
    return head, chunks


def as_utf8(head: bytes, chunks: Chunks) -> Chunks:
    """The text stream in UTF-8. `head` is its start, which tells its encoding."""
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-8"):
        return chunks
    return (text.encode() for text in codecs.iterdecode(chunks, encoding, errors="replace"))


def within_limit(chunks: Chunks, limits: LimitSettings) -> bytes:
    """All of one message. It grows in place, where joining would hold it twice. Raises Rejected past the size limit."""
    message = BytesIO()
    for chunk in chunks:
        if message.tell() + len(chunk) > limits.max_message_bytes:
            raise too_large(limits, "the message, once decompressed,")
        if message.tell() <= _LARGE_BYTES < message.tell() + len(chunk):
            return_free_memory()
        message.write(chunk)
    return message.getvalue()


def is_protobuf(head: bytes) -> bool:
    """Whether it is an OTLP export. Its first byte is also a line feed, but text has no control characters."""
    is_wide_text = head[1:4:2] == b"\0\0"  # UTF-16 or UTF-32 that starts with a blank line
    return head.startswith(b"\n") and not is_wide_text and bool(_CONTROL.search(head, 0, HEAD_BYTES))


def is_length_prefixed(head: bytes) -> bool:
    """The Collector's file exporter puts a big-endian length before each message, which it may have compressed."""
    return head[:1] < b"\t" and head[PREFIX_BYTES:].startswith((b"\n", b"{", ZSTD))


def is_text(head: bytes) -> bool:
    """Whether the stream is text. Binary data has zeros too, so UTF-16 or UTF-32 with no mark must start with ASCII."""
    encoding = json.detect_encoding(head)
    start = head[:64].decode(encoding, errors="replace")
    if encoding.endswith(("-le", "-be")) and (is_length_prefixed(head) or not start[:2].isascii()):
        return False
    return not _CONTROL.search(start.encode())


def starts_as_json(head: bytes) -> bool:
    start = head.decode(json.detect_encoding(head), errors="replace")
    return bool(re.match(r"[\s\x1e\ufeff]*+(\{|\[\s*+[\[\]{]|\[?\s*+\Z)", start))


def inflate(chunks: Chunks, name: str, new_inflater: Callable[[], Any], step: int) -> Chunks:
    inflater = None
    try:
        for chunk in chunks:
            for start in range(0, len(chunk), step):
                piece = chunk[start : start + step]
                # Zeros may pad the end of a member, and another member may follow it.
                while piece := piece if inflater else piece.lstrip(b"\0"):
                    inflater = inflater or new_inflater()
                    if output := inflater.decompress(piece):
                        yield output
                    piece = inflater.unused_data if inflater.eof else b""
                    inflater = None if inflater.eof else inflater
    except (zlib.error, zstandard.ZstdError):
        raise Rejected("invalid_compression", f"the {name} data is damaged") from None
    if inflater:
        raise Rejected("invalid_compression", f"the {name} data is cut short")
