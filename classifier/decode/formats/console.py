"""What the Python SDK's console exporters print: one span or log record an object."""

from datetime import UTC, datetime, timedelta
from typing import Any

from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.fields import WrongShape, section, sections, text, whole_number
from classifier.decode.otlp.ids import SPAN_ID_BYTES, TRACE_ID_BYTES, id_from_text
from classifier.decode.otlp.json_encoding import span_kind, status_code
from classifier.decode.otlp.values import write_attributes, write_value

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DEFAULT_ATTRIBUTE_LIMIT = 128


def read_console_span(source: dict[str, Any]) -> TracesData:
    export = TracesData()
    resource_spans = export.resource_spans.add()
    _write_resource(resource_spans.resource, source)
    scope_spans = resource_spans.scope_spans.add()
    scope_spans.scope.name = text(section(source, "instrumentation_scope"), "name")
    context, status, attributes = section(source, "context"), section(source, "status"), section(source, "attributes")
    span = scope_spans.spans.add(
        trace_id=id_from_text(context.get("trace_id"), TRACE_ID_BYTES),
        span_id=id_from_text(context.get("span_id"), SPAN_ID_BYTES),
        parent_span_id=id_from_text(source.get("parent_id"), SPAN_ID_BYTES),
        name=text(source, "name"),
        kind=span_kind(source.get("kind")),
        start_time_unix_nano=_nanoseconds(source, "start_time"),
        end_time_unix_nano=_nanoseconds(source, "end_time"),
        # This form has no count of dropped attributes. A span that is exactly full has most likely lost some.
        dropped_attributes_count=int(len(attributes) == _DEFAULT_ATTRIBUTE_LIMIT),
    )
    span.status.code, span.status.message = status_code(status.get("status_code")), text(status, "description")
    write_attributes(span.attributes, attributes)
    for event in sections(source, "events"):
        target = span.events.add(name=text(event, "name"), time_unix_nano=_nanoseconds(event, "timestamp"))
        write_attributes(target.attributes, section(event, "attributes"))
    return export


def read_console_log(source: dict[str, Any]) -> LogsData:
    export = LogsData()
    resource_logs = export.resource_logs.add()
    _write_resource(resource_logs.resource, source)
    record = resource_logs.scope_logs.add().log_records.add(
        trace_id=id_from_text(source.get("trace_id"), TRACE_ID_BYTES),
        span_id=id_from_text(source.get("span_id"), SPAN_ID_BYTES),
        event_name=text(source, "event_name"),
        time_unix_nano=_nanoseconds(source, "timestamp"),
        observed_time_unix_nano=_nanoseconds(source, "observed_timestamp"),
        dropped_attributes_count=whole_number(source, "dropped_attributes", 32),
    )
    write_attributes(record.attributes, section(source, "attributes"))
    write_value(record.body, source.get("body"))
    return export


def _write_resource(resource: Any, source: dict[str, Any]) -> None:
    written = section(source, "resource")
    write_attributes(resource.attributes, section(written, "attributes") if "attributes" in written else written)


def _nanoseconds(holder: dict[str, Any], key: str) -> int:
    if not isinstance(holder.get(key), str):
        return whole_number(holder, key)
    try:
        moment = datetime.fromisoformat(holder[key])
    except ValueError:
        raise WrongShape(f"`{key}` must be an ISO 8601 time") from None
    nanoseconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    return nanoseconds if 0 <= nanoseconds < 2**64 else 0
