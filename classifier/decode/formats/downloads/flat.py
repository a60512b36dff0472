"""OpenTelemetry spans and log records, one an object, and the two tools that store them so.

MLflow writes every attribute's value as JSON. Phoenix nests dotted names, and its spans become OpenInference's.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from classifier.decode.fields import Row, as_span_id, as_text, as_time, as_trace_id, object_at, parsed, pick, rows_at
from classifier.decode.formats.downloads.layout import Found, FoundEvent, add_metadata, attributes_at
from classifier.decode.otlp.json_encoding import read_message
from classifier.decode.otlp.wire import PARENT_IS_REMOTE

_DEFAULT_ATTRIBUTE_LIMIT = 128
_TRACE_ID = "context.trace_id trace_id"
_SPAN_ID = "context.span_id span_id"
_PARENT_ID = "parent_span_id parent_id parent.span_id parent_span_context.span_id"
_NUMBERS = ("kind", "flags", "dropped_events_count", "dropped_attributes_count")
_JSON_STARTS = '{["-0123456789tfn'
_COLUMN = "attributes."
_MAX_NAME_LENGTH = 200
# Phoenix stores dotted names as nested objects. Under these endings, an object is the attribute's value instead.
_WHOLE_VALUES = (
    *("metadata", ".value", "parameters", "json_schema", "arguments", "variables", ".result"),
    *(".messages", ".definitions", "system_instructions", "gen_ai.retrieval.documents", "agent.reference.actions"),
)


def _add_resource(row: Row, found: Found) -> None:
    """Its attributes are under `attributes`, or are the resource itself."""
    is_wrapped = "attributes" in object_at(row, "resource")
    found.resource |= attributes_at(row, "resource.attributes" if is_wrapped else "resource resource_attributes")


def add_details(row: Row, found: Found) -> None:
    _add_resource(row, found)
    span, state = found.span, pick(row, "trace_state context.trace_state")
    read_message(span, {key: pick(row, key) for key in _NUMBERS})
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
        span.links.add(trace_id=as_trace_id(pick(link, _TRACE_ID)), span_id=as_span_id(pick(link, _SPAN_ID)))
    if _is_from_mlflow(row):
        _decode_mlflow_values(row, found)


def add_log(row: Row, found: Found) -> None:
    _add_resource(row, found)
    dropped = pick(row, "dropped_attributes dropped_attributes_count")
    span = read_message(found.span, {"dropped_attributes_count": dropped})
    found.events.append(FoundEvent(span.name, span.start_time_unix_nano, found.attributes, row.get("body")))


def _is_from_mlflow(row: Row) -> bool:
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


def _decode_mlflow_values(row: Row, found: Found) -> None:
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


def add_phoenix_details(row: Row, found: Found) -> None:
    add_details(row, found)
    _add_annotations(row, found)
    columns = {key.removeprefix(_COLUMN): value for key, value in row.items() if key.startswith(_COLUMN)}
    found.attributes = dict(pair for item in (columns | found.attributes).items() for pair in _leaves(*item))
    kind = as_text(pick(row, "span_kind")).upper()
    if kind not in ("", "UNKNOWN"):
        found.attributes.setdefault("openinference.span.kind", kind)


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_nested = type(value) is dict or (type(value) is list and any(type(item) is dict for item in value))
    if is_nested and (key.endswith(_WHOLE_VALUES) or len(key) > _MAX_NAME_LENGTH):
        yield key, as_text(value)
    elif is_nested:
        for name, item in value.items() if type(value) is dict else enumerate(value):
            yield from _leaves(f"{key}.{name}", item)
    elif type(value) is float and value.is_integer():  # a column with gaps holds its counts as floats
        yield key, int(value)
    elif value is not None and value == value:
        yield key, value


def _add_annotations(row: Row, found: Found) -> None:
    """They are listed on the span, or joined to its row from the annotations' own data frame."""
    name = pick(row, "annotation_name") and row.get("annotation_name")
    for annotation in rows_at(row, "annotations span_annotations") + ([row | {"name": name}] if name else []):
        result = pick(annotation, "result.score score"), pick(annotation, "result.label label")
        sender = pick(annotation, "identifier"), pick(annotation, "user_id"), pick(annotation, "created_at")
        identity = [found.span.span_id.hex(), *sender] if any(sender) else None
        name, comment = pick(annotation, "name"), pick(annotation, "result.explanation explanation")
        found.add_evaluation(name, *result, identity=identity, comment=comment)
