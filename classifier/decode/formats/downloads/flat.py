"""OpenTelemetry spans and log records, one an object. MLflow's traces hold such spans, with every value as JSON."""

from collections.abc import Iterator

import msgspec

from classifier.decode.fields import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Row,
    as_id,
    as_text,
    as_time,
    object_at,
    parsed,
    pick,
    rows_at,
)
from classifier.decode.formats.downloads.layout import Found, FoundEvent, add_metadata, attributes_at
from classifier.decode.otlp.json_encoding import read_message
from classifier.decode.otlp.wire import PARENT_IS_REMOTE

_DEFAULT_ATTRIBUTE_LIMIT = 128
_TRACE_ID = "context.trace_id trace_id"
_SPAN_ID = "context.span_id span_id"
_PARENT_ID = "parent_span_id parent_id parent.span_id parent_span_context.span_id"
_JSON_STARTS = '{["-0123456789tfn'


def _add_resource(row: Row, found: Found) -> None:
    """Its attributes are under `attributes`, or are the resource itself."""
    is_wrapped = "attributes" in object_at(row, "resource")
    found.resource |= attributes_at(row, "resource.attributes" if is_wrapped else "resource resource_attributes")


def add_details(row: Row, found: Found) -> None:
    _add_resource(row, found)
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
    if _is_mlflows(row):
        _decode_mlflows(row, found)


def add_log(row: Row, found: Found) -> None:
    _add_resource(row, found)
    span = read_message(
        found.span, {"dropped_attributes_count": pick(row, "dropped_attributes dropped_attributes_count")}
    )
    found.events.append(FoundEvent(span.name, span.start_time_unix_nano, found.attributes, row.get("body")))


def _is_mlflows(row: Row) -> bool:
    """MLflow writes this attribute on every span."""
    attributes = row.get("attributes")
    names = attributes if type(attributes) is dict else [pair.get("key") for pair in rows_at(row, "attributes")]
    return "mlflow.traceRequestId" in names


def mlflow_rows(trace: Row) -> Iterator[Row]:
    """An MLflow trace's spans, the root with the trace's `info` beside it, and then its assessments."""
    info = object_at(trace, "info trace_info") or trace
    trace_id = None
    for span in rows_at(trace, "data.spans spans"):
        trace_id = pick(span, _TRACE_ID)
        yield span if pick(span, _PARENT_ID) else {**span, "info": info}
    for assessment in rows_at(info, "assessments") if trace_id else ():
        # An expectation is no verdict, and a verdict that a person has overridden is marked invalid.
        if pick(assessment, "feedback") is not None and assessment.get("valid") is not False:
            yield {"assessment_name": assessment.get("name"), **assessment, "trace_id": trace_id}


def _decode_mlflows(row: Row, found: Found) -> None:
    """MLflow's own attributes stay JSON, as in its OTLP. The others were plain before it stored them."""
    is_encoded = type(row.get("attributes")) is dict  # the REST API gives OTLP's typed values instead
    for key, value in found.attributes.items():
        if not key.startswith("mlflow."):
            found.attributes[key] = parsed(value, _JSON_STARTS) if is_encoded else value
        elif type(value) is not str:
            found.attributes[key] = msgspec.json.encode(value).decode()
    metadata = object_at(row, "info.trace_metadata info.request_metadata")
    if session := metadata.get("mlflow.trace.session"):
        found.attributes.setdefault("session.id", session)
    own = {key: value for key, value in (metadata | object_at(row, "info.tags")).items() if key[:7] != "mlflow."}
    add_metadata(found, own, "mlflow.traceTag.")


def add_assessment(row: Row, found: Found) -> None:
    broke = pick(row, "feedback.error") is not None
    value, identity, comment = pick(row, "feedback.value"), pick(row, "assessment_id"), pick(row, "rationale")
    found.add_evaluation(found.span.name, value, broke=broke, identity=identity, comment=comment)
