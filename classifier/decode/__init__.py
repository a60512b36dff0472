"""Bytes in any accepted encoding, which is told from their content, into fragments; and fragments into a Trace."""

from classifier.config.settings import LimitSettings
from classifier.decode import compression
from classifier.decode.formats import decode_document
from classifier.decode.jsonstream import read_json_objects
from classifier.decode.otlp.protobuf import Joined, decode_protobuf
from classifier.decode.rejections import PartlyRejected, too_large
from classifier.decode.trace import build_trace
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

__all__ = ["PartlyRejected", "build_trace", "decode_message"]
_MAX_PROBLEMS = 100
"""Past this many unreadable objects a message is given up, so that it cannot hold up its partition."""


def decode_message(message: bytes, limits: LimitSettings) -> list[Fragment]:
    """One fragment for each trace in the message. Raises Rejected, which is PartlyRejected if some of it is sound."""
    if len(message) > limits.max_message_bytes:
        raise too_large(limits)
    if int.from_bytes(message[:4]) == len(message) - 4 and compression.is_length_prefixed(message[:8]):
        message = message[compression.PREFIX_BYTES :]  # a file of the Collector's, sent as it is
    if message.startswith(compression.COMPRESSED):
        message = compression.within_limit(compression.decompressed(iter([message]))[1], limits)
    if compression.is_protobuf(head := message[: compression.HEAD_BYTES]):
        return decode_protobuf(message, limits)
    if not message or message.isspace():
        raise Rejected("empty", "the message is empty")
    if not compression.starts_as_json(head):
        raise Rejected("unknown_format", "neither OTLP protobuf nor a JSON object")

    problems: list[Rejected] = []
    joined, unread = Joined(len(message), limits), [b"", message]
    del message  # So that a large one is freed once the reader has copied it into its buffer.
    documents = read_json_objects(compression.as_utf8(head, iter(unread.pop, b"")), limits)
    for outcome in (outcome for _, document in documents for outcome in decode_document(document, limits)):
        if isinstance(outcome, Fragment):
            joined.add(outcome)
        else:
            problems.append(outcome)
            if len(problems) > _MAX_PROBLEMS:
                break
    fragments = joined.fragments()
    if problems and fragments:
        lost = sum(problem.lost if isinstance(problem, PartlyRejected) else 1 for problem in problems)
        raise PartlyRejected(problems[0].reason, problems[0].detail, fragments, lost)
    if problems:
        raise problems[0]
    return fragments
