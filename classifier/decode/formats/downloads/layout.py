"""The table that says where a kind of row keeps a span's fields, and what is found by it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.fields import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Row,
    WrongShape,
    as_id,
    as_text,
    as_time,
    has,
    parsed,
    pick,
    without_nulls,
)
from classifier.decode.otlp.json_encoding import span_kind, status_code, write_pairs
from classifier.decode.otlp.protobuf import Export
from classifier.decode.otlp.values import read_attributes, write_attributes, write_value
from classifier.model.feedback import (
    EVALUATION_COMMENT,
    EVALUATION_EVENT,
    EVALUATION_LABEL,
    EVALUATION_NAME,
    EVALUATION_SCORE,
    FEEDBACK_ID,
)

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(slots=True)
class FoundEvent:
    name: str
    time_ns: int
    attributes: Row
    body: Any = None


@dataclass(slots=True)
class Found:
    """What one row holds: a span, or only events about one."""

    is_span: bool
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    name: str
    start_ns: int
    end_ns: int
    status: Any
    status_message: str
    attributes: Row
    resource: Row
    scope: str
    kind: Any = None
    flags: int = 0
    trace_state: str = ""
    dropped_attributes: int = 0
    dropped_events: int = 0
    events: list[FoundEvent] = field(default_factory=list)
    links: list[tuple[bytes, bytes]] = field(default_factory=list)

    def leave_out_as_unfinished(self) -> None:
        """No exporter sends a span that is still open. An event stands in, so that its trace is still counted."""
        self.is_span = False
        self.events.append(FoundEvent("span.unfinished", self.start_ns, {}))


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """Each field is paths for `rows.pick`: alternatives with spaces between them, in snake_case."""

    name: str
    marks: tuple[str, ...]
    """A row is of this kind if it has all the keys of any one of these."""
    is_span: bool = True
    trace_id: str = "trace_id"
    span_id: str
    parent_id: str = ""
    span_name: str = "name"
    start: str
    end: str = ""
    status: str = ""
    status_message: str = ""
    own_attributes: str = ""
    resource: str = ""
    scope: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """An attribute's name, and where its value is. The span's own attribute of that name stands."""
    resource_attributes: Mapping[str, str] = field(default_factory=dict)
    adjust: tuple[Callable[[Row, Found], None], ...] = ()
    """What a table cannot say."""

    def fits(self, row: Row) -> bool:
        return any(has(row, keys) for keys in self.marks)

    def read(self, row: Row) -> Found:
        found = Found(
            self.is_span,
            as_id(pick(row, self.trace_id), TRACE_ID_BYTES),
            as_id(pick(row, self.span_id), SPAN_ID_BYTES),
            as_id(pick(row, self.parent_id), SPAN_ID_BYTES),
            as_text(pick(row, self.span_name)),
            as_time(pick(row, self.start)),
            as_time(pick(row, self.end)),
            pick(row, self.status),
            as_text(pick(row, self.status_message)),
            _picked(row, self.attributes) | attributes_at(row, self.own_attributes),
            _picked(row, self.resource_attributes) | attributes_at(row, self.resource),
            as_text(pick(row, self.scope)),
        )
        for adjust in self.adjust:
            adjust(row, found)
        return found


def attributes_at(row: Row, paths: str) -> Row:
    """From an object, its JSON text, or OTLP's list of keys and typed values."""
    written = parsed(pick(row, paths))
    if type(written) is list:
        holder = OtlpSpan()
        write_pairs(holder.attributes, {"attributes": written})
        return read_attributes(holder.attributes)
    if not isinstance(written, dict | None):
        raise WrongShape("`attributes` must be an object")
    return dict(written or {})


def _picked(row: Row, table: Mapping[str, str]) -> Row:
    """Objects become JSON text, as SDKs write them. That also frees them of the limit on an attribute's depth."""
    values = ((name, pick(row, paths)) for name, paths in table.items())
    return {name: as_text(one) if type(one) in (dict, list) else one for name, one in values if one is not None}


def add_metadata(found: Found, metadata: Row, prefix: str) -> None:
    """Metadata is how these tools' users set anything, so an `agent.*` key there also counts as that attribute."""
    for key, value in metadata.items():
        if value is not None:
            found.attributes.setdefault(prefix + key, as_text(value) if type(value) in (dict, list) else value)
            if key.startswith("agent."):
                found.attributes.setdefault(key, value)


def evaluation(
    name: Any, time_ns: int, *values: Any, broke: bool = False, identity: Any = None, comment: Any = None
) -> FoundEvent:
    """`values` are its score and its label, in any order. `identity` is the row's own id, where it has one.

    True is good for `correctness` and bad for `hallucination`, so it is left as a yes, for the rubric to read.
    """
    score = label = None
    for value in values:
        truth = value if type(value) is bool else _TRUTHS.get(value.lower()) if type(value) is str else None
        if truth is not None:
            score, label = float(truth), "yes" if truth else "no"
        elif type(value) in (int, float):
            score = value
        elif type(value) is str:
            label = value
    attributes = {
        EVALUATION_NAME: as_text(name),
        EVALUATION_SCORE: score,
        EVALUATION_LABEL: label,
        EVALUATION_COMMENT: as_text(comment) or None,
        FEEDBACK_ID: as_text(identity) or None,
        "error.type": "evaluator_error" if broke else None,
    }
    return FoundEvent(EVALUATION_EVENT, time_ns, without_nulls(**attributes))


class Exports:
    """An event with a body, or one whose span is in another row, becomes a log record that names its span."""

    def __init__(self) -> None:
        self._traces = TracesData()
        self._logs = LogsData()
        self._groups: dict[tuple[bool, bytes, str], Any] = {}

    def add(self, found: Found) -> None:
        """Raises Rejected, and then has added nothing of the row."""
        resource = Resource()
        write_attributes(resource.attributes, found.resource)
        records = [_log(found, event) for event in found.events if not found.is_span or event.body is not None]
        if found.is_span:
            span = _span(found)
            self._group(True, resource, found.scope).append(span)
        if records:
            self._group(False, resource, found.scope).extend(records)

    def filled(self) -> list[Export]:
        """Logs come first, so that a stream has a trace's events before its root closes it."""
        return [export for export in (self._logs, self._traces) if export.ListFields()]

    def _group(self, of_spans: bool, resource: Resource, scope: str) -> Any:
        key = (of_spans, resource.SerializeToString(), scope)
        if key not in self._groups:
            named = {"name": scope}
            if of_spans:
                self._groups[key] = (
                    self._traces.resource_spans.add(resource=resource).scope_spans.add(scope=named).spans
                )
            else:
                group = self._logs.resource_logs.add(resource=resource).scope_logs.add(scope=named)
                self._groups[key] = group.log_records
        return self._groups[key]


def _span(found: Found) -> OtlpSpan:
    span = OtlpSpan(
        trace_id=found.trace_id,
        span_id=found.span_id,
        parent_span_id=found.parent_id,
        trace_state=found.trace_state,
        flags=found.flags,
        name=found.name,
        kind=span_kind(found.kind),
        start_time_unix_nano=found.start_ns,
        end_time_unix_nano=found.end_ns,
        dropped_attributes_count=found.dropped_attributes,
        dropped_events_count=found.dropped_events,
    )
    span.status.code, span.status.message = status_code(found.status), found.status_message
    write_attributes(span.attributes, found.attributes)
    for event in found.events:
        if event.body is None:
            write_attributes(
                span.events.add(name=event.name, time_unix_nano=event.time_ns).attributes, event.attributes
            )
    for trace_id, span_id in found.links:
        span.links.add(trace_id=trace_id, span_id=span_id)
    return span


def _log(found: Found, event: FoundEvent) -> LogRecord:
    record = LogRecord(
        trace_id=found.trace_id, span_id=found.span_id, event_name=event.name, time_unix_nano=event.time_ns
    )
    if not found.is_span:
        record.observed_time_unix_nano, record.dropped_attributes_count = found.end_ns, found.dropped_attributes
    write_attributes(record.attributes, event.attributes)
    write_value(record.body, event.body)
    return record
