"""A fragment as messages that fit a topic."""

import gzip
from collections.abc import Iterator
from itertools import count

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.protobuf import Export, groups, partition
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment


def messages_within(fragment: Fragment, max_bytes: int) -> list[bytes]:
    """Spans are shared out among messages. What cannot be divided is gzipped, or Rejected."""
    if len(fragment.payload) <= max_bytes:
        return [fragment.payload]
    if fragment.kind == "transcript":
        return [_compressed(fragment.payload, max_bytes, f"transcript {fragment.trace_id}")]
    export = (TracesData if fragment.kind == "spans" else LogsData).FromString(fragment.payload)
    return list(_halves(export, max_bytes, f"a span or log event of trace {fragment.trace_id}"))


def _halves(export: Export, max_bytes: int, what: str) -> Iterator[bytes]:
    total = sum(len(records) for _, _, records in groups(export))
    if export.ByteSize() <= max_bytes:
        yield export.SerializeToString()
    elif total == 1:
        yield _compressed(export.SerializeToString(), max_bytes, what)
    else:
        positions = count()
        halves = partition(export, lambda _: b"first" if next(positions) < total // 2 else b"second")
        for half in halves.values():
            yield from _halves(half, max_bytes, what)


def _compressed(payload: bytes, max_bytes: int, what: str) -> bytes:
    message = gzip.compress(payload, mtime=0)
    if len(message) > max_bytes:
        raise Rejected(
            "too_large",
            f"{what} is {len(message):,} bytes even gzipped, and the topic takes {max_bytes:,}. "
            "Raise the topic's max.message.bytes.",
        )
    return message
