"""Zeros at the start of a stream may be wide text, an empty protobuf field or a length prefix."""

import pytest

from classifier.decode import decode_message
from classifier.decode.compression import is_text
from tests.decode.forms import LIMITS

TRANSCRIPT = '{"messages": [{"role": "user", "content": "Grüße"}]}'


@pytest.mark.parametrize("start", ["", "\n", "\r\n", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_is_read_as_utf8_is(start, encoding):
    saved = (start + TRANSCRIPT).encode(encoding)
    assert is_text(saved)
    assert decode_message(saved, LIMITS) == decode_message(TRANSCRIPT.encode(), LIMITS)


def test_an_export_that_starts_with_an_empty_resource_is_protobuf():
    assert decode_message(b"\n\0", LIMITS) == []
    assert decode_message(b"\n\0\n\x02\n\0", LIMITS) == []


@pytest.mark.parametrize("size", [0x7B, 0x1234, 0x12345, 0x220022])
def test_a_length_prefix_is_not_text(size):
    assert not is_text(size.to_bytes(4) + b"\n\xb1\x24\n\x20\n\x1e\n\x0cservice.name")
