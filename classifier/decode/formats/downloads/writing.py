"""What was found in rows, as OTLP."""

from typing import Any

from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.formats.downloads.layout import Found, FoundEvent
from classifier.decode.otlp.json_encoding import span_kind, status_code
from classifier.decode.otlp.protobuf import Export
from classifier.decode.otlp.values import write_attributes, write_value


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
