"""Bytes as they are stored, into bytes that can be parsed: a piece at a time, so that memory stays bounded."""

import codecs
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import zstandard

from classifier.config.settings.limits import LimitSettings
from classifier.config.textfile import sniff_encoding
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected

Chunks = Iterator[bytes]

GZIP = b"\x1f\x8b"
ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = b"\x50\x2a\x4d\x18"
COMPRESSED = (GZIP, ZSTD, _ZSTD_SKIPPABLE)
HEAD_BYTES = 4096
_MAX_LAYERS = 3
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def peek(chunks: Chunks) -> tuple[bytes, Chunks]:
    """The stream's first bytes, and the whole stream still."""
    taken: list[bytes] = []
    size = 0
    try:
        while size < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
            taken.append(chunk)
            size += len(chunk)
    except Rejected as error:
        if not size:
            raise
        chunks = _failing(error)
    return b"".join(chunk[:HEAD_BYTES] for chunk in taken)[:HEAD_BYTES], chain(taken, chunks)


def decompressed(chunks: Chunks) -> tuple[bytes, Chunks]:
    """Like `peek`, with gzip and zstd undone. The stream raises Rejected where it is damaged."""
    head, chunks = peek(chunks)
    for _ in range(_MAX_LAYERS):
        if not head.startswith(COMPRESSED):
            break
        # Neither library bounds its output in every case, so each is fed no more than can grow to about 16 MB.
        if head.startswith(GZIP):
            chunks = _inflate(chunks, "gzip", lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), 16 * 1024)
        else:
            chunks = _inflate(chunks, "zstd", zstandard.ZstdDecompressor().decompressobj, 512)
        head, chunks = peek(chunks)
    return head, chunks


def as_utf8(head: bytes, chunks: Chunks) -> Chunks:
    encoding = sniff_encoding(head)
    if encoding.startswith("utf-8"):
        return chunks
    return _transcoded(chunks, encoding)


def whole(chunks: Chunks, limits: LimitSettings) -> bytes:
    pieces = []
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limits.max_message_bytes:
            raise too_large(limits, "the message, once decompressed,")
        pieces.append(chunk)
    return b"".join(pieces)


def is_protobuf(head: bytes) -> bool:
    """An export starts with a byte that is also a line feed, but only protobuf goes on to control characters."""
    return head.startswith(b"\n") and sniff_encoding(head) == "utf-8" and bool(_CONTROL.search(head, 0, HEAD_BYTES))


def is_text(head: bytes) -> bool:
    start = head[:64].decode(sniff_encoding(head), errors="ignore")
    return not _CONTROL.search(start.encode())


def starts_as_json(head: bytes) -> bool:
    start = head.decode(sniff_encoding(head), errors="replace")
    return bool(re.match(r"[\s\x1e\ufeff]*+(\{|\[\s*+[\[\]{]|\[?\s*+\Z)", start))


def _inflate(chunks: Chunks, name: str, new_inflater: Callable[[], Any], step: int) -> Chunks:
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


def _transcoded(chunks: Chunks, encoding: str) -> Chunks:
    for text in codecs.iterdecode(chunks, encoding, errors="replace"):
        yield text.encode()


def _failing(error: Rejected) -> Chunks:
    """What was read before the error is used first."""
    yield from ()
    raise error
