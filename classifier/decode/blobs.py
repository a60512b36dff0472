"""Dropping base64 images and files as soon as they arrive, so that nothing buffers them."""

import hashlib
import re
from typing import TypeVar

MIN_BLOB = 32 * 1024
_KEPT = 64
_WINDOW = 512
_ALPHABET = rb"[A-Za-z0-9+/_-]"
_SAMPLE = re.compile(_ALPHABET + b"{%d}" % _WINDOW)
_BLOB = re.compile(b"(?<!%s)%s{%d,}+={0,2}" % (_ALPHABET, _ALPHABET, MIN_BLOB))
_Text = TypeVar("_Text", bytes, memoryview)


def may_hold_blob(data: bytes | memoryview) -> bool:
    """A quick test that misses no blob, since each is long enough to cover one of the sampled windows."""
    step = MIN_BLOB - _WINDOW
    return len(data) >= MIN_BLOB and any(_SAMPLE.match(data, start) for start in range(step, len(data), step))


def without_blobs(text: _Text) -> _Text | bytes:
    """Each blob becomes its start and its hash. That is still base64, and equal only where the blobs were."""
    return _BLOB.sub(_stand_in, text) if may_hold_blob(text) else text


def _stand_in(blob: re.Match[bytes]) -> bytes:
    return blob[0][:_KEPT] + hashlib.sha256(blob[0]).hexdigest().encode()
