"""OTLP protobuf, traces or logs, into one fragment a trace. Every other span encoding is converted to it first."""

import re
from collections.abc import Callable, Iterator
from io import BytesIO
from operator import attrgetter
from typing import Any

from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings import LimitSettings
from classifier.decode.blobs import may_hold_blob, without_blobs
from classifier.decode.fields import SPAN_ID_BYTES, TRACE_ID_BYTES, id_from_bytes
from classifier.decode.otlp.pieces import PIECE_BYTES, pieces
from classifier.decode.otlp.skim import service_name, skim
from classifier.decode.otlp.values import read_attributes, read_value
from classifier.decode.otlp.wire import (
    NO_SPAN,
    NO_TRACE,
    PARENT_IS_REMOTE,
    Export,
    RawLogs,
    RawTraces,
    SignalProbe,
    groups,
    list_names,
)
from classifier.decode.rejections import PartlyRejected, damaged_protobuf, only_metrics, too_many_spans, value_too_deep
from classifier.model.errors import Rejected
from classifier.model.feedback import EVALUATION_EVENT, EVALUATION_NAME, RESPONSE_ID, response_trace_id
from classifier.model.spans import Fragment

MAX_TRACES = 50_000
_METRIC_NAME = re.compile(rb"[A-Za-z][\w./:-]*")


def decode_protobuf(data: bytes, limits: LimitSettings) -> list[Fragment]:
    """Raises Rejected, which is PartlyRejected if some of the export is sound."""
    if whole := skim(data, limits.max_spans_per_trace):
        return [whole]
    joined = Joined(len(data), limits)
    for piece in pieces(data):
        if piece is not data and (whole := skim(piece, limits.max_spans_per_trace)):
            joined.add(whole)
        else:
            joined.add_export(_parse(piece), piece)
    return joined.sound_fragments()


def split_by_trace(export: Export, limits: LimitSettings) -> list[Fragment]:
    """The same for an export that was made from another encoding."""
    data = export.SerializeToString()
    joined = Joined(len(data), limits)
    joined.add_export(export, data)
    return joined.sound_fragments()


class Joined:
    """A message's fragments, one a trace and kind. Exports end to end are one export, so payloads are joined."""

    def __init__(self, message_bytes: int, limits: LimitSettings) -> None:
        self._limits, self._is_small = limits, message_bytes <= PIECE_BYTES
        self._room = limits.max_message_bytes + message_bytes // 8
        self._joined: dict[object, tuple[Fragment, BytesIO]] = {}
        self._unplaced = 0

    def add(self, part: Fragment) -> None:
        """The part is used up. Each repeats its resources, so this raises Rejected when they have grown too much."""
        self._room -= len(part.payload)
        key = len(self._joined) if part.kind == "transcript" else (part.trace_id, part.kind)
        whole, payload = self._joined.setdefault(key, (part, BytesIO(part.payload)))
        if whole is not part:
            payload.seek(0, 2)
            payload.write(part.payload)
            whole.span_count += part.span_count
            whole.has_root |= part.has_root
            whole.service_name = (part.has_root and part.service_name) or whole.service_name or part.service_name
        part.payload, part.parsed = b"", None
        if self._room < 0 or len(self._joined) > MAX_TRACES:
            detail = f"the message holds over {MAX_TRACES:,} traces, or is too large once split by trace. Split it."
            raise Rejected("too_large", detail)

    def add_export(self, export: Export, data: bytes) -> None:
        """`data` is what it was read from."""
        if may_hold_blob(data):
            export = _rewrite_text(export.SerializeToString(), type(export), without_blobs)
        self._unplaced += _repair_ids(export)
        for trace_id, part in partition(export, attrgetter("trace_id")):
            if trace_id:
                self.add(_fragment(trace_id, part))

    def fragments(self) -> list[Fragment]:
        for whole, payload in self._joined.values():
            whole.payload = payload.getvalue()
        return [whole for whole, _ in self._joined.values()]

    def sound_fragments(self) -> list[Fragment]:
        """Raises PartlyRejected for spans with no ids, and for a trace with too many."""
        sound, lost = [], self._unplaced
        detail = f"{lost} span(s) have a missing or malformed id: a trace id is 16 bytes and a span id 8, not all zero"
        problem = Rejected("invalid_id", detail)
        for whole in self.fragments():
            # A long run's log events are mostly repeats, which are counted once when its trace is built.
            if whole.span_count > self._limits.max_spans_per_trace and (whole.kind == "spans" or self._is_small):
                problem, lost = too_many_spans(self._limits, whole.trace_id), lost + whole.span_count
            else:
                sound.append(whole)
        if lost:
            raise PartlyRejected(problem.reason, problem.detail, sound, lost)
        return sound


def partition(export: Export, key: Callable[[Any], bytes]) -> Iterator[tuple[bytes, Export]]:
    """Share the spans or log records out among new exports, each keeping its resource and scope."""
    batches, scopes, records = list_names(export)
    shares: dict[bytes, list[tuple[Any, Any, Any]]] = {}
    for resource, scope, own in groups(export):
        for record in own[:]:
            shares.setdefault(key(record), []).append((resource, scope, record))
    for name, share in shares.items():
        part, last_resource, last_scope = type(export)(), None, None
        for resource, scope, record in share:
            if resource is not last_resource:
                own_groups = getattr(getattr(part, batches).add(resource=resource), scopes)
            if scope is not last_scope:
                own_records = getattr(own_groups.add(scope=scope), records)
            own_records.add().CopyFrom(record)
            last_resource, last_scope = resource, scope
        yield name, part


def _fragment(trace_id: bytes, export: Export) -> Fragment:
    """Its service is its root's, or else the first that is named."""
    of_spans = isinstance(export, TracesData)
    fragment = Fragment(trace_id.hex(), "spans" if of_spans else "logs", export.SerializeToString(), 0, False, None)
    for resource, _, records in groups(export):
        has_root = of_spans and any(map(_is_root, records))
        fragment.span_count += len(records)
        fragment.has_root |= has_root
        if has_root or fragment.service_name is None:
            fragment.service_name = service_name(resource) or fragment.service_name
    return fragment


def _is_root(span: Any) -> bool:
    return span.parent_span_id in (b"", NO_SPAN, span.span_id) or bool(span.flags & PARENT_IS_REMOTE)


def _repair_ids(export: Export) -> int:
    """Bring ids to their proper length. Spans that cannot be placed are counted, and left with no trace id."""
    unplaced = 0
    for record in (record for _, _, records in groups(export) for record in records[:]):
        trace_id = id_from_bytes(record.trace_id, TRACE_ID_BYTES)
        record.trace_id = trace_id = b"" if trace_id == NO_TRACE else trace_id
        record.span_id = span_id = id_from_bytes(record.span_id, SPAN_ID_BYTES)
        if type(record) is LogRecord:
            record.trace_id = trace_id or _stand_in_trace_id(record)
            continue
        stated = record.parent_span_id
        record.parent_span_id = parent = stated and id_from_bytes(stated, SPAN_ID_BYTES)
        if not trace_id or not any(span_id) or (not parent and any(stated)):
            record.trace_id = b""
            unplaced += 1
    return unplaced


def _stand_in_trace_id(record: LogRecord) -> bytes:
    """For an evaluation with no trace id: by the response that it names. With none it ends as unmatched feedback."""
    body = read_value(record.body)
    fields = (body if type(body) is dict else {}) | read_attributes(record.attributes)
    if EVALUATION_NAME not in fields and EVALUATION_EVENT not in (record.event_name, fields.get("event.name")):
        return b""
    return bytes.fromhex(response_trace_id(str(fields.get(RESPONSE_ID) or (record.time_unix_nano, fields))))


def _parse(data: bytes) -> Export:
    """Traces, logs and metrics share an envelope. A span starts with two ids, a metric with its name, and a log record
    with two numbers."""
    try:
        records = SignalProbe.FromString(data).resource_spans.scope_spans.spans
        first, second = b"".join(records.trace_id[:1]), b"".join(records.span_id[:1])
        if _METRIC_NAME.fullmatch(first) and not id_from_bytes(second, SPAN_ID_BYTES):
            raise only_metrics()
        kind: type[Export] = TracesData if records.trace_id or records.span_id else LogsData
        try:
            return kind.FromString(data)
        except DecodeError:
            return _rewrite_text(data, kind, lambda text: text.decode(errors="replace").encode())
    except DecodeError as error:
        raise (value_too_deep() if "depth" in str(error).lower() else damaged_protobuf()) from None


def _rewrite_text(data: bytes, kind: type[Export], rewrite: Callable[[bytes], bytes]) -> Export:
    """Parse the export with every string in it rewritten."""

    def visit(message: Message, schema: Any) -> None:
        for field, value in message.ListFields():
            declared = schema.fields_by_number[field.number]
            if declared.message_type:
                for child in [value] if isinstance(value, Message) else value:
                    visit(child, declared.message_type)
            elif declared.type == declared.TYPE_STRING:
                if isinstance(value, bytes):
                    setattr(message, field.name, rewrite(value))
                else:
                    value[:] = map(rewrite, list(value))

    raw = (RawTraces if kind is TracesData else RawLogs).FromString(data)
    visit(raw, kind.DESCRIPTOR)
    return kind.FromString(raw.SerializeToString())
