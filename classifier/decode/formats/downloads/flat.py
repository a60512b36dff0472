"""OpenTelemetry spans and log records, one an object: console output, CloudWatch, Strands Evals and any-agent."""

from dataclasses import replace

from classifier.decode.fields import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Row,
    as_id,
    as_text,
    as_time,
    object_at,
    pick,
    rows_at,
)
from classifier.decode.formats.downloads.layout import Found, FoundEvent, Layout, attributes_at
from classifier.decode.otlp.json_encoding import read_message
from classifier.decode.otlp.wire import PARENT_IS_REMOTE

_DEFAULT_ATTRIBUTE_LIMIT = 128
_TRACE_ID = "context.trace_id trace_id"
_SPAN_ID = "context.span_id span_id"


def _add_resource(row: Row, found: Found) -> None:
    """Its attributes are under `attributes`, or are the resource itself."""
    is_wrapped = "attributes" in object_at(row, "resource")
    found.resource |= attributes_at(row, "resource.attributes" if is_wrapped else "resource resource_attributes")


def _add_details(row: Row, found: Found) -> None:
    span, state = found.span, pick(row, "trace_state context.trace_state")
    read_message(
        span, {key: pick(row, key) for key in ("kind", "flags", "dropped_events_count", "dropped_attributes_count")}
    )
    span.flags |= PARENT_IS_REMOTE if pick(row, "parent.is_remote") is True else 0
    span.trace_state = state if type(state) is str and not state.startswith("[") else ""
    # Where no count is kept, a span that is exactly full has most likely lost some.
    if pick(row, "dropped_attributes_count") is None and len(found.attributes) == _DEFAULT_ATTRIBUTE_LIMIT:
        span.dropped_attributes_count = 1
    for event in rows_at(row, "events span_events"):
        time_ns = as_time(pick(event, "timestamp time_unix_nano time"))
        name = as_text(pick(event, "name event_name"))
        found.events.append(FoundEvent(name, time_ns, attributes_at(event, "attributes"), pick(event, "body")))
    for link in rows_at(row, "links"):
        span.links.add(
            trace_id=as_id(pick(link, _TRACE_ID), TRACE_ID_BYTES), span_id=as_id(pick(link, _SPAN_ID), SPAN_ID_BYTES)
        )


def _add_log(row: Row, found: Found) -> None:
    span = read_message(
        found.span, {"dropped_attributes_count": pick(row, "dropped_attributes dropped_attributes_count")}
    )
    found.events.append(FoundEvent(span.name, span.start_time_unix_nano, found.attributes, row.get("body")))


SPAN = Layout(
    name="span",
    marks=(
        "context start_time",
        "trace_id span_id start_time",
        "trace_id span_id start_time_unix_nano",
        "trace_id span_id start_timestamp",
    ),
    trace_id=_TRACE_ID,
    span_id=_SPAN_ID,
    parent_id="parent_span_id parent_id parent.span_id parent_span_context.span_id",
    span_name="name span_name",
    start="start_time_unix_nano start_time start_timestamp",
    end="end_time_unix_nano end_time end_timestamp",
    status="status.code status.status_code status_code otel_status_code status",
    status_message="status.message status.description status_message otel_status_message",
    own_attributes="attributes span_attributes",
    scope="scope.name instrumentation_scope.name instrumentation_library.name scope_name otel_scope_name",
    resource_attributes={"service.name": "service_name"},
    adjust=(_add_resource, _add_details),
)

LOG = replace(
    SPAN,
    name="log record",
    marks=("body trace_id severity_number", "body trace_id time_unix_nano"),
    is_span=False,
    span_name="event_name",
    start="timestamp time_unix_nano",
    end="observed_timestamp observed_time_unix_nano",
    adjust=(_add_resource, _add_log),
)
