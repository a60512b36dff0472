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
from classifier.decode.otlp.values import read_attributes, read_value
from classifier.decode.otlp.wire import RawLogs, RawTraces, SignalProbe
from classifier.decode.rejections import PartlyRejected, too_many_spans, too_many_traces, value_too_deep
from classifier.model.errors import Rejected
from classifier.model.feedback import EVALUATION_EVENT, EVALUATION_NAME, RESPONSE_ID, response_trace_id
from classifier.model.spans import Fragment

Export = TracesData | LogsData

PARENT_IS_REMOTE = 0x200
NO_SPAN = bytes(SPAN_ID_BYTES)
_NO_TRACE = bytes(TRACE_ID_BYTES)
_SPAN_LISTS = ("resource_spans", "scope_spans", "spans")
_LOG_LISTS = ("resource_logs", "scope_logs", "log_records")
_TRACE_ID = attrgetter("trace_id")
_METRIC_NAME = re.compile(rb"[A-Za-z][\w./:-]*")
MAX_TRACES = 50_000


def decode_protobuf(data: bytes, limits: LimitSettings) -> list[Fragment]:
    return _decode_piece(data, limits) if len(data) <= PIECE_BYTES else _decode_large(data, limits)


def _decode_large(data: bytes, limits: LimitSettings) -> list[Fragment]:
    joined, problem, lost = Joined(len(data), limits), None, 0
    for piece in pieces(data):
        try:
            parts = _decode_piece(piece, limits)
        except PartlyRejected as error:
            parts, problem, lost = error.fragments, error, lost + error.lost
        for part in parts:
            joined.add(part)
    fragments = []
    for whole in joined.fragments():
        if whole.kind == "spans" and whole.span_count > limits.max_spans_per_trace:
            lost += whole.span_count
            problem = PartlyRejected("too_many_spans", too_many_spans(limits, whole.trace_id).detail, [], lost)
        else:
            fragments.append(whole)
    if problem:
        raise PartlyRejected(problem.reason, problem.detail, fragments, lost)
    return fragments


def _decode_piece(data: bytes, limits: LimitSettings) -> list[Fragment]:
    try:
        export = TracesData.FromString(data)
        first = next(span for _, _, spans in groups(export) for span in spans)
    except (DecodeError, StopIteration):
        pass
    else:
        if len(first.trace_id) == TRACE_ID_BYTES and first.end_time_unix_nano:
            return split_by_trace(export, limits, data)
    return split_by_trace(_parse_with_care(data), limits)


def split_by_trace(export: Export, limits: LimitSettings, data: bytes | None = None) -> list[Fragment]:
    """`data` is the export's serialised form, where the caller has it."""
    data = export.SerializeToString() if data is None else data
    if may_hold_blob(data):
        export = _rewrite_text(data, type(export), without_blobs)
        data = export.SerializeToString()
    if whole := _as_one_trace(export, data, limits):
        return [whole]
    sound = [fragment for _, fragment, _ in _by_trace(export, len(data), limits)]
    return list(filter(None, sound)) if all(sound) else _salvage(export, len(data), limits)


def _salvage(export: Export, size: int, limits: LimitSettings) -> list[Fragment]:
    """For an export with an odd id or an oversize trace."""
    lost = _repair_ids(export)
    detail = f"{lost} span(s) have a missing or malformed id: a trace id is 16 bytes and a span id 8, not all zero"
    problem = Rejected("invalid_id", detail)
    fragments = []
    for trace_id, fragment, count in _by_trace(export, size, limits):
        if fragment:
            fragments.append(fragment)
        elif trace_id:
            problem = too_many_spans(limits, trace_id.hex())
            lost += count
    if lost:
        raise PartlyRejected(problem.reason, problem.detail, fragments, lost)
    return fragments


def _by_trace(export: Export, size: int, limits: LimitSettings) -> Iterator[tuple[bytes, Fragment | None, int]]:
    """Each trace's id, fragment and number of records. Each repeats its resources, so their total is bounded."""
    room = limits.max_message_bytes + size // 8
    for number, (trace_id, part) in enumerate(_parts(export, _TRACE_ID)):
        payload = part.SerializeToString()
        if (room := room - len(payload)) < 0 and number:
            raise too_many_traces()
        if (fragment := _as_one_trace(part, payload, limits)) and number:
            fragment.parsed = None
        yield trace_id, fragment, 0 if fragment else sum(len(records) for _, _, records in groups(part))


def groups(export: Export) -> Iterator[tuple[Any, Any, Any]]:
    """The resource, the scope and the spans or log records of each group."""
    if hasattr(export, "resource_spans"):
        for spans in export.resource_spans[:]:
            for scope_spans in spans.scope_spans[:]:
                yield spans.resource, scope_spans.scope, scope_spans.spans
    else:
        for logs in export.resource_logs:
            for scope_logs in logs.scope_logs:
                yield logs.resource, scope_logs.scope, scope_logs.log_records


def partition(export: Export, key: Callable[[Any], bytes]) -> dict[bytes, Export]:
    """Share the spans or log records out among new exports, each keeping its resource and scope."""
    return dict(_parts(export, key))


def _parts(export: Export, key: Callable[[Any], bytes]) -> Iterator[tuple[bytes, Export]]:
    batches, scopes, records = _SPAN_LISTS if isinstance(export, TracesData) else _LOG_LISTS
    shares: dict[bytes, list[tuple[Any, Any, Any]]] = {}
    for batch in getattr(export, batches):
        for group in getattr(batch, scopes):
            for record in getattr(group, records):
                shares.setdefault(key(record), []).append((batch, group, record))
    for name, share in shares.items():
        part, last_batch, last_group = type(export)(), None, None
        for batch, group, record in share:
            if batch is not last_batch:
                own_groups = getattr(getattr(part, batches).add(resource=batch.resource), scopes)
            if group is not last_group:
                own_records = getattr(own_groups.add(scope=group.scope), records)
            own_records.add().CopyFrom(record)
            last_batch, last_group = batch, group
        yield name, part


def _as_one_trace(export: Export, data: bytes, limits: LimitSettings) -> Fragment | None:
    """None unless the export is exactly one trace, with sound ids and within the limit."""
    filled = [(resource, records[:]) for resource, _, records in groups(export) if records]
    count = sum(len(records) for _, records in filled)
    trace_ids = {record.trace_id for _, records in filled for record in records}
    if len(trace_ids) != 1 or count > limits.max_spans_per_trace:
        return None
    trace_id = trace_ids.pop()
    if len(trace_id) != TRACE_ID_BYTES or trace_id == _NO_TRACE:
        return None

    fragment = Fragment(trace_id.hex(), "logs", data, count, False, None, False, export)
    for resource, records in filled:
        roots = []
        if isinstance(export, TracesData):
            fragment.kind = "spans"
            for span in records:
                span_id, parent = span.span_id, span.parent_span_id
                if len(span_id) != SPAN_ID_BYTES or span_id == NO_SPAN or len(parent) not in (0, SPAN_ID_BYTES):
                    return None
                if parent in (b"", NO_SPAN, span_id) or span.flags & PARENT_IS_REMOTE:
                    roots.append(span)
        fragment.has_root |= bool(roots)
        if roots or fragment.service_name is None:
            names = (pair.value.string_value for pair in resource.attributes[:] if pair.key == "service.name")
            fragment.service_name = next(names, None) or fragment.service_name
    return fragment


def _repair_ids(export: Export) -> int:
    """Bring ids to their proper length. Spans that cannot be placed are counted, and left with no trace id."""
    unplaced = 0
    for _, _, records in groups(export):
        for record in records:
            trace_id = id_from_bytes(record.trace_id, TRACE_ID_BYTES)
            record.trace_id = b"" if trace_id == _NO_TRACE else trace_id
            record.span_id = id_from_bytes(record.span_id, SPAN_ID_BYTES)
            if isinstance(export, LogsData):
                record.trace_id = record.trace_id or _stand_in_trace_id(record)
            else:
                parent = id_from_bytes(record.parent_span_id, SPAN_ID_BYTES)
                if not record.trace_id or not any(record.span_id) or (any(record.parent_span_id) and not parent):
                    record.trace_id = b""
                    unplaced += 1
                record.parent_span_id = parent
    return unplaced


def _stand_in_trace_id(record: LogRecord) -> bytes:
    """For an evaluation with no trace id: by the response that it names. With none it ends as unmatched feedback."""
    body = read_value(record.body)
    fields = (body if type(body) is dict else {}) | read_attributes(record.attributes)
    if EVALUATION_NAME not in fields and EVALUATION_EVENT not in (record.event_name, fields.get("event.name")):
        return b""
    return bytes.fromhex(response_trace_id(str(fields.get(RESPONSE_ID) or (record.time_unix_nano, fields))))


def _parse_with_care(data: bytes) -> Export:
    """Logs, and whatever else does not plainly parse as spans."""
    try:
        probe = SignalProbe.FromString(data)
        # A span starts with two ids and a metric with its name. A log record starts with two numbers.
        records = probe.resources.scopes.records
        kind: type[Export] = TracesData if records.first or records.second else LogsData
        has_span_ids = any(id_from_bytes(second, SPAN_ID_BYTES) for second in records.second[:1])
        if records.first and _METRIC_NAME.fullmatch(records.first[0]) and not has_span_ids:
            raise Rejected("unknown_format", "these are OTLP metrics. Send traces, or logs that carry a trace id.")
        try:
            return kind.FromString(data)
        except DecodeError:
            return _rewrite_text(data, kind, lambda text: text.decode(errors="replace").encode())
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise value_too_deep() from None
        raise Rejected("invalid_protobuf", "the OTLP protobuf is cut short or damaged") from None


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


class Joined:
    """One fragment for each trace and kind. Exports end to end are one export, so payloads are simply joined."""

    def __init__(self, message_bytes: int, limits: LimitSettings) -> None:
        self._room = limits.max_message_bytes + message_bytes // 8
        self._joined: dict[object, tuple[Fragment, BytesIO]] = {}

    def add(self, part: Fragment) -> None:
        """The part is used up. Raises Rejected when the message has grown too much in being split by trace."""
        key = len(self._joined) if part.kind == "transcript" else (part.trace_id, part.kind)
        whole, payload = self._joined.setdefault(key, (part, BytesIO()))
        self._room -= payload.write(part.payload)
        if whole is not part:
            whole.span_count += part.span_count
            whole.has_root |= part.has_root
            whole.service_name = (part.has_root and part.service_name) or whole.service_name or part.service_name
        part.payload, part.parsed = b"", None
        if self._room < 0 or len(self._joined) > MAX_TRACES:
            raise too_many_traces()

    def fragments(self) -> list[Fragment]:
        for whole, payload in self._joined.values():
            whole.payload = payload.getvalue()
        return [whole for whole, _ in self._joined.values()]
