"""Files, folders and standard input, into fragments or whole traces."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePath

from google.protobuf.message import DecodeError

from classifier.config.settings import LimitSettings
from classifier.decode import compression, decode_message
from classifier.decode.compression import PREFIX_BYTES, Buffered, Chunks, is_length_prefixed, is_protobuf
from classifier.decode.fields import within
from classifier.decode.formats import Decoded, decode_document, decode_part
from classifier.decode.formats.atif import is_atif, read_atif
from classifier.decode.formats.downloads.langsmith import with_patches
from classifier.decode.formats.refusals import refuse_file_by_name
from classifier.decode.jsonstream import read_json_objects
from classifier.decode.otlp.pieces import varint
from classifier.decode.rejections import PartlyRejected, too_large
from classifier.files.atif_runs import AtifRuns
from classifier.files.sources import OnBytes, Source, find_sources, open_source
from classifier.files.spool import Spool, no_room
from classifier.model.errors import Rejected
from classifier.model.spans import Fragment

OnRejected = Callable[[str, Rejected], None]
"""Is given the place (`file`, `file:line` or `file: byte N`) and the reason. Reading then goes on."""

_ATIF_IN_MEMORY = 16 << 20
_MAX_HEADER_BYTES = 11


def read_traces(
    paths: Iterable[str | Path], limits: LimitSettings, on_rejected: OnRejected
) -> Iterator[Sequence[Fragment]]:
    """One list a trace, in the order of first appearance. All input is read before the first is given."""
    with spooled(read_sources(find_sources(paths), limits, on_rejected), limits, on_rejected) as spool:
        yield from (trace for _, trace in spool.traces())


@contextmanager
def spooled(
    fragments: Iterable[tuple[str, Fragment]], limits: LimitSettings, on_rejected: OnRejected
) -> Iterator[Spool]:
    try:
        with closing(Spool(limits)) as spool:
            for where, fragment in fragments:
                spool.add(where, fragment)
            spool.finish(on_rejected)
            yield spool
    except sqlite3.OperationalError as error:
        raise no_room(str(error)) from None


def read_sources(
    sources: Sequence[Source],
    limits: LimitSettings,
    on_rejected: OnRejected,
    on_bytes: OnBytes | None = None,
    on_passed_over: Callable[[Source], None] | None = None,
) -> Iterator[tuple[str, Fragment]]:
    """Each fragment with its place. `on_passed_over` hears of a folder's files that are plainly not traces."""

    def everything(trajectories: AtifRuns) -> Iterator[tuple[str, Decoded]]:
        passed_over: list[tuple[Source, Rejected | None]] = []
        for source in sources:
            try:
                head, chunks = open_source(source, on_bytes)
                if source.incidental and not _may_be_traces(head):
                    passed_over.append((source, refuse_file_by_name(head, archives=False)))
                else:
                    yield from _read_stream(source, head, chunks, limits, trajectories)
            except Rejected as error:
                yield source.name, error
        for source, refusal in passed_over:
            if refusal and len(passed_over) == len(sources):  # with nothing else to read, it was meant as the input
                yield source.name, refusal
            elif on_passed_over:
                on_passed_over(source)
        for where, parts in trajectories.runs():
            for outcome in decode_part("ATIF", partial(read_atif, parts), limits):
                yield where, outcome

    with tempfile.SpooledTemporaryFile(_ATIF_IN_MEMORY) as scratch:
        for where, outcome in everything(AtifRuns(scratch)):
            if isinstance(outcome, Rejected):
                on_rejected(where, outcome)
            else:
                yield where, outcome


def _may_be_traces(head: bytes) -> bool:
    return bool(head.strip()) and (is_length_prefixed(head) or is_protobuf(head) or compression.starts_as_json(head))


def _read_stream(
    source: Source, head: bytes, chunks: Chunks, limits: LimitSettings, trajectories: AtifRuns
) -> Iterator[tuple[str, Decoded]]:
    if refusal := refuse_file_by_name(head):
        raise refusal
    if is_length_prefixed(head) or is_protobuf(head):
        for offset, outcome in _read_messages(chunks, is_length_prefixed(head), limits):
            yield f"{source.name}: byte {offset}", outcome
        return
    if not compression.is_text(head):
        raise Rejected("unknown_format", "neither OTLP protobuf nor JSON. docs/inputs.md lists the formats.")

    empty = True
    for line, document in with_patches(read_json_objects(compression.as_utf8(head, chunks), limits)):
        where, empty = f"{source.name}:{line}", False
        if isinstance(document, Rejected) or not is_atif(document):
            yield from ((where, outcome) for outcome in decode_document(document, limits))
            continue
        try:
            trajectories.add(document, PurePath(source.path.absolute() if source.path else "-"), where)
        except Rejected as error:
            yield where, within("ATIF", error)
        except OSError as error:
            raise no_room(str(error.strerror)) from None
    if empty:
        raise Rejected("empty", "there is nothing in it")


def _read_messages(chunks: Chunks, prefixed: bool, limits: LimitSettings) -> Iterator[tuple[int, Decoded]]:
    """A binary file's fragments, each with its message's offset.

    Without prefixes, each top-level field is an export by itself, so joined exports of any total size are read.
    """
    stream, offset = Buffered(chunks), 0
    while stream.fill(_MAX_HEADER_BYTES) or stream.buffer:
        start, end = _bounds(stream.buffer, prefixed)
        if end <= start:
            stream.damage = Rejected("invalid_protobuf", "no message starts here, so the rest is not read")
            break
        if end - start > limits.max_message_bytes:
            stream.damage = too_large(limits, "the rest is not read: the message")
            break
        if not stream.fill(end):
            stream.damage = stream.damage or Rejected("invalid_protobuf", "the last message is cut short")
            break
        # It leaves the buffer first, so that a large one is not held twice while it is decoded.
        message = bytes(memoryview(stream.buffer)[start:end])
        del stream.buffer[:end]
        try:
            outcomes: Sequence[Decoded] = decode_message(message, limits)
        except Rejected as error:
            outcomes = [error, *error.fragments] if isinstance(error, PartlyRejected) else [error]
        yield from ((offset, outcome) for outcome in outcomes)
        offset += end
    if stream.damage:
        yield offset, stream.damage


def _bounds(buffer: bytearray, prefixed: bool) -> tuple[int, int]:
    """Where the buffer's first message starts and ends. It is empty where there is none."""
    if prefixed:
        return PREFIX_BYTES, PREFIX_BYTES + int.from_bytes(buffer[:PREFIX_BYTES])
    try:
        return 0, sum(varint(buffer, 1)) if buffer.startswith(b"\n") else 0
    except DecodeError:
        return 0, 0
