"""The table that says where a kind of row keeps a span's fields, and what is found by it as OTLP."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.fields import (
    Row,
    WrongShape,
    as_span_id,
    as_text,
    as_time,
    as_trace_id,
    has,
    parsed,
    pick,
    without_nulls,
)
from classifier.decode.otlp.json_encoding import read_message
from classifier.decode.otlp.values import read_attributes, write_attributes, write_value
from classifier.decode.otlp.wire import Export, list_names
from classifier.model import feedback

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class FoundEvent(NamedTuple):
    name: str
    time_ns: int
    attributes: Row
    body: Any = None


class Found(Struct):
    """What one row holds: a span, or only events about one."""

    is_span: bool
    span: OtlpSpan
    """Without its attributes and events."""
    attributes: Row
    resource: Row
    scope: str
    events: list[FoundEvent] = []

    def end(self, is_unfinished: bool) -> None:
        """Settles a row with no end time. No exporter sends a span that is still open, so an event stands in for one,
        and its trace is still counted."""
        span = self.span
        if is_unfinished and not span.end_time_unix_nano:
            self.is_span = False
            self.events.append(FoundEvent("span.unfinished", span.start_time_unix_nano, {}))
        span.end_time_unix_nano = span.end_time_unix_nano or span.start_time_unix_nano

    def add_evaluation(
        self, name: Any, *values: Any, broke: bool = False, identity: Any = None, comment: Any = None
    ) -> None:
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
            feedback.EVALUATION_NAME: as_text(name),
            feedback.EVALUATION_SCORE: score,
            feedback.EVALUATION_LABEL: label,
            feedback.EVALUATION_COMMENT: as_text(comment) or None,
            feedback.FEEDBACK_ID: as_text(identity) or None,
            "error.type": "evaluator_error" if broke else None,
        }
        time_ns = self.span.end_time_unix_nano or self.span.start_time_unix_nano
        self.events.append(FoundEvent(feedback.EVALUATION_EVENT, time_ns, without_nulls(**attributes)))


class Layout(Struct, kw_only=True, forbid_unknown_fields=True):
    """An entry of `layouts.yaml`. Each text is paths for `fields.pick`."""

    marks: tuple[str, ...]
    """A row is of this kind if it has all the keys of any one of these."""
    is_span: bool = True
    trace_id: str = "trace_id"
    span_id: str
    parent_id: str = ""
    name: str = "name"
    start: str
    end: str = ""
    status: str = ""
    status_message: str = ""
    own_attributes: str = ""
    resource: str = ""
    scope: str = ""
    attributes: dict[str, str] = {}
    """An attribute's name, and where its value is. The span's own attribute of that name stands."""
    resource_attributes: dict[str, str] = {}
    kind: str = ""
    attributes_of_kind: dict[str, dict[str, str]] = {}
    """More attributes, by the row's `kind`. Here a server writes 0 for what it was never told."""

    def fits(self, row: Row) -> bool:
        return any(has(row, keys) for keys in self.marks)

    def read(self, row: Row) -> Found:
        span = OtlpSpan(
            trace_id=as_trace_id(pick(row, self.trace_id)),
            span_id=as_span_id(pick(row, self.span_id)),
            parent_span_id=as_span_id(pick(row, self.parent_id)),
            name=as_text(pick(row, self.name)),
            start_time_unix_nano=as_time(pick(row, self.start)),
            end_time_unix_nano=as_time(pick(row, self.end)),
        )
        read_message(span.status, {"code": pick(row, self.status), "message": as_text(pick(row, self.status_message))})
        attributes = _picked(row, self.attributes) | attributes_at(row, self.own_attributes)
        of_kind = self.attributes_of_kind.get(as_text(pick(row, self.kind)).lower(), {})
        attributes |= _picked(row, {name: paths for name, paths in of_kind.items() if pick(row, paths)})
        resource = _picked(row, self.resource_attributes) | attributes_at(row, self.resource)
        return Found(self.is_span, span, attributes, resource, as_text(pick(row, self.scope)))


def attributes_at(row: Row, paths: str) -> Row:
    """From an object, its JSON text, or OTLP's list of keys and typed values."""
    written = parsed(pick(row, paths))
    if type(written) is list:
        return read_attributes(read_message(OtlpSpan(), {"attributes": written}).attributes)
    if not isinstance(written, dict | None):
        raise WrongShape("`attributes` must be an object")
    return dict(written or {})


def _as_attribute(value: Any) -> Any:
    """Objects become JSON text, as SDKs write them. That also frees them of the limit on an attribute's depth."""
    return as_text(value) if type(value) in (dict, list) else value


def _picked(row: Row, table: Mapping[str, str]) -> Row:
    return without_nulls(**{name: _as_attribute(pick(row, paths)) for name, paths in table.items()})


def add_metadata(found: Found, metadata: Row, prefix: str) -> None:
    """Metadata is how these tools' users set anything, so an `agent.*` key there also counts as that attribute."""
    for key, value in metadata.items():
        if value is not None:
            found.attributes.setdefault(prefix + key, _as_attribute(value))
            if key.startswith("agent."):
                found.attributes.setdefault(key, value)


class Exports:
    """An event with a body, or one whose span is in another row, becomes a log record that names its span."""

    def __init__(self) -> None:
        self._traces, self._logs = TracesData(), LogsData()
        self._groups: dict[tuple[str, bytes, str], Any] = {}

    def add(self, found: Found) -> None:
        """Raises Rejected, and then has added nothing of the row."""
        span, resource, records = found.span, Resource(), []
        write_attributes(resource.attributes, found.resource)
        for event in found.events:
            if found.is_span and event.body is None:
                target: Any = span.events.add(name=event.name)
            else:
                records.append(target := LogRecord(trace_id=span.trace_id, span_id=span.span_id, event_name=event.name))
                write_value(target.body, event.body)
            if not found.is_span:
                target.observed_time_unix_nano = span.end_time_unix_nano
                target.dropped_attributes_count = span.dropped_attributes_count
            target.time_unix_nano = event.time_ns
            write_attributes(target.attributes, event.attributes)
        if found.is_span:
            write_attributes(span.attributes, found.attributes)
            self._group(self._traces, resource, found.scope).append(span)
        if records:
            self._group(self._logs, resource, found.scope).extend(records)

    def filled(self) -> list[Export]:
        """Logs come first, so that a stream has a trace's events before its root closes it."""
        return [export for export in (self._logs, self._traces) if export.ListFields()]

    def _group(self, export: Export, resource: Resource, scope: str) -> Any:
        batches, scopes, records = list_names(export)
        if (key := (batches, resource.SerializeToString(), scope)) not in self._groups:
            batch = getattr(export, batches).add(resource=resource)
            self._groups[key] = getattr(getattr(batch, scopes).add(scope={"name": scope}), records)
        return self._groups[key]
