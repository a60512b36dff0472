"""The messages in a binary file, each with its offset."""

from collections.abc import Iterator

from classifier.config.settings.limits import LimitSettings
from classifier.decode.compression import PREFIX_BYTES, Chunks
from classifier.decode.rejections import too_large
from classifier.model.errors import Rejected

_MAX_HEADER_BYTES = 11


def read_messages(chunks: Chunks, prefixed: bool, limits: LimitSettings) -> Iterator[tuple[int, bytes | Rejected]]:
    """Without prefixes, each top-level field is an export by itself, so joined exports of any total size are read."""
    buffer = bytearray()
    offset = 0
    damage: list[Rejected] = []

    def have(size: int) -> bool:
        try:
            while len(buffer) < size and (chunk := next(chunks, None)) is not None:
                buffer.extend(chunk)
        except Rejected as error:
            damage.append(error)
        return len(buffer) >= size

    while have(_MAX_HEADER_BYTES) or buffer:
        start, end = (PREFIX_BYTES, PREFIX_BYTES + int.from_bytes(buffer[:4])) if prefixed else (0, _field(buffer))
        if end <= start:
            yield offset, Rejected("invalid_protobuf", "no message starts here, so the rest is not read")
            return
        if end - start > limits.max_message_bytes:
            yield offset, too_large(limits, "the rest is not read: the message")
            return
        if not have(end):
            damage.append(Rejected("invalid_protobuf", "the last message is cut short"))
            break
        yield offset, _take(buffer, start, end)
        offset += end
    if damage:
        yield offset, damage[0]


def _take(buffer: bytearray, start: int, end: int) -> bytes:
    """Move a message out of the buffer, so that a large one is not held twice while it is decoded."""
    message = bytes(memoryview(buffer)[start:end])
    del buffer[:end]
    return message


def _field(buffer: bytearray) -> int:
    """The size of the top-level field at the buffer's start, or 0 when there is none."""
    size = 0
    if buffer.startswith(b"\n"):
        for index, byte in enumerate(buffer[1:_MAX_HEADER_BYTES]):
            size |= (byte & 0x7F) << (7 * index)
            if byte < 0x80:
                return size + index + 2
    return 0
