"""One message, whose encoding is told from its content."""

from collections import deque
from collections.abc import Iterator

from classifier.config.settings import LimitSettings
from classifier.decode.compression import (
    COMPRESSED,
    HEAD_BYTES,
    PREFIX_BYTES,
    Chunks,
    as_utf8,
    decompressed,
    is_length_prefixed,
    is_protobuf,
    starts_as_json,
    within_limit,
)
from classifier.decode.formats import Decoded, decode_document
from classifier.decode.jsonstream import read_json_objects
from classifier.decode.otlp.protobuf import Joined, decode_protobuf
from classifier.decode.rejections import PartlyRejected, too_large
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

_SMALL_JSON_BYTES = 256 * 1024
_MAX_PROBLEMS = 100
"""Past this many unreadable objects a message is given up, so that it cannot hold up its partition."""


def decode_message(message: bytes, limits: LimitSettings) -> list[Fragment]:
    """One fragment for each trace in the message. Raises Rejected, which is PartlyRejected if some of it is sound."""
    if len(message) > limits.max_message_bytes:
        raise too_large(limits)
    if is_length_prefixed(message[:HEAD_BYTES]) and int.from_bytes(message[:4]) == len(message) - PREFIX_BYTES:
        message = message[PREFIX_BYTES:]  # a file of the Collector's, sent as it is
    head, chunks = message[:HEAD_BYTES], deque([message])
    if message.startswith(COMPRESSED):
        head, stream = decompressed(iter([message]))
        chunks = within_limit(stream, limits)
    if is_protobuf(head):
        return decode_protobuf(b"".join(_taken(chunks)), limits)
    if all(not chunk or chunk.isspace() for chunk in chunks):
        raise Rejected("empty", "the message is empty")
    if not starts_as_json(head):
        raise Rejected("unknown_format", "neither OTLP protobuf nor a JSON object")

    fragments: list[Fragment] = []
    problems: list[Rejected] = []
    joined = Joined(size := sum(map(len, chunks)), limits)
    keep = fragments.append if size <= _SMALL_JSON_BYTES else joined.add
    for outcome in _decode_json(head, _taken(chunks), limits):
        if isinstance(outcome, Fragment):
            keep(outcome)
        else:
            problems.append(outcome)
            if len(problems) > _MAX_PROBLEMS:
                break
    fragments += joined.fragments()
    if problems and fragments:
        lost = sum(problem.lost if isinstance(problem, PartlyRejected) else 1 for problem in problems)
        raise PartlyRejected(problems[0].reason, problems[0].detail, fragments, lost)
    if problems:
        raise problems[0]
    return fragments


def _decode_json(head: bytes, chunks: Chunks, limits: LimitSettings) -> Iterator[Decoded]:
    for _, document in read_json_objects(as_utf8(head, chunks), limits):
        yield from [document] if isinstance(document, Rejected) else decode_document(document, limits)


def _taken(chunks: deque[bytes]) -> Chunks:
    """Lets go of each chunk that it gives, so that a large message is not held once more while it is read."""
    while chunks:
        yield chunks.popleft()
