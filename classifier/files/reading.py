"""Files, folders and standard input, into fragments or whole traces."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePath

from classifier.config.settings import LimitSettings
from classifier.decode.compression import (
    PREFIX_BYTES,
    Chunks,
    as_utf8,
    is_length_prefixed,
    is_protobuf,
    is_text,
    starts_as_json,
)
from classifier.decode.fields import WrongShape
from classifier.decode.formats import Decoded, decode_document, decode_part, outcomes
from classifier.decode.formats.atif import is_atif, read_atif
from classifier.decode.formats.downloads.langsmith import with_patches
from classifier.decode.formats.refusals import refuse_file_by_name
from classifier.decode.jsonstream import read_json_objects
from classifier.decode.message import decode_message
from classifier.decode.rejections import too_large
from classifier.files.atif_runs import AtifRuns
from classifier.files.sources import OnBytes, Source, find_sources, is_archive, not_readable, open_source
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
    with spooled(read_sources(find_sources(paths), limits, on_rejected), limits) as spool:
        for where, trace in spool.traces():
            if isinstance(trace, Rejected):
                on_rejected(where, trace)
            else:
                yield trace


@contextmanager
def spooled(fragments: Iterable[tuple[str, Fragment]], limits: LimitSettings) -> Iterator[Spool]:
    try:
        with closing(Spool(limits)) as spool:
            for where, fragment in fragments:
                spool.add(where, fragment)
            spool.join_evaluations()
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
                    passed_over.append((source, refuse_file_by_name(head)))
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
    return bool(head.strip()) and (is_length_prefixed(head) or is_protobuf(head) or starts_as_json(head))


def _read_stream(
    source: Source, head: bytes, chunks: Chunks, limits: LimitSettings, trajectories: AtifRuns
) -> Iterator[tuple[str, Decoded]]:
    if refusal := refuse_file_by_name(head):
        raise refusal
    if is_archive(head):
        raise not_readable(head)
    if is_length_prefixed(head) or is_protobuf(head):
        for offset, message in read_messages(chunks, is_length_prefixed(head), limits):
            decoded = [message] if isinstance(message, Rejected) else outcomes(partial(decode_message, message, limits))
            for outcome in decoded:
                yield f"{source.name}: byte {offset}", outcome
        return
    if not is_text(head):
        raise not_readable(head)

    empty = True
    for line, document in with_patches(read_json_objects(as_utf8(head, chunks), limits)):
        where, empty = f"{source.name}:{line}", False
        if isinstance(document, Rejected):
            yield where, document
        elif is_atif(document):
            try:
                trajectories.add(document, PurePath(source.path.absolute() if source.path else "-"), where)
            except WrongShape as error:
                yield where, Rejected("wrong_shape", f"ATIF: {error}")
            except Rejected as error:
                yield where, error
            except OSError as error:
                raise no_room(str(error.strerror)) from None
        else:
            for outcome in decode_document(document, limits):
                yield where, outcome
    if empty:
        raise Rejected("empty", "there is nothing in it")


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
