"""Jaeger's JSON download, back into the OTLP that it was made from."""

from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.fields import SPAN_ID_BYTES, TRACE_ID_BYTES, id_from_text, section, sections, text, whole_number
from classifier.decode.jsontext import parse_json
from classifier.decode.otlp.json_encoding import span_kind, status_code, write_scalar
from classifier.model.attributes import EXPECTED_IDS, PRIOR_LABELS
from classifier.model.errors import Rejected

_KINDS = {"int64": "int", "float64": "double", "bool": "bool", "binary": "bytes"}
# Jaeger has no arrays and stores them as JSON text. These are the ones that a reader takes for lists.
_ARRAYS = ("gen_ai.response.finish_reasons", EXPECTED_IDS, PRIOR_LABELS)


def read_jaeger(trace: dict[str, Any]) -> TracesData:
    export = TracesData()
    resources: dict[str, Any] = {}
    scopes: dict[tuple[str, str], Any] = {}
    for source in sections(trace, "spans"):
        process = section(source, "process") or section(section(trace, "processes"), text(source, "processID"))
        process_id = text(source, "processID") or repr(process)
        if process_id not in resources:
            resources[process_id] = export.resource_spans.add()
            service = {"service.name": {"value": text(process, "serviceName")}}
            _write_tags(resources[process_id].resource.attributes, service | _tags(process, "tags"))
        tags = _tags(source, "tags")
        scope = _take(tags, "otel.scope.name") or _take(tags, "otel.library.name")
        if (process_id, scope) not in scopes:
            scopes[process_id, scope] = resources[process_id].scope_spans.add(scope={"name": scope})
        _write_span(scopes[process_id, scope].spans.add(), source, tags)
    return export


def _write_span(span: Any, source: dict[str, Any], tags: dict[str, dict[str, Any]]) -> None:
    span.trace_id = id_from_text(source.get("traceID"), TRACE_ID_BYTES)
    span.span_id = id_from_text(source.get("spanID"), SPAN_ID_BYTES)
    span.parent_span_id = id_from_text(_parent(source), SPAN_ID_BYTES)
    span.name = text(source, "operationName")
    span.kind = span_kind(_take(tags, "span.kind"))
    span.start_time_unix_nano = _nanoseconds(whole_number(source, "startTime"))
    span.end_time_unix_nano = _nanoseconds(whole_number(source, "startTime") + whole_number(source, "duration"))
    failed = text(tags.get("error", {}), "value").lower() == "true"
    if failed:
        del tags["error"]
    span.status.code = status_code(_take(tags, "otel.status_code") or ("ERROR" if failed else ""))
    span.status.message = _take(tags, "otel.status_description")
    span.dropped_attributes_count = whole_number(tags.pop("otel.dropped_attributes_count", {}), "value", 32)
    span.dropped_events_count = whole_number(tags.pop("otel.dropped_events_count", {}), "value", 32)
    span.trace_state = _take(tags, "w3c.tracestate")
    _write_tags(span.attributes, tags)
    for reference in sections(source, "references"):
        linked = id_from_text(reference.get("spanID"), SPAN_ID_BYTES)
        if linked != span.parent_span_id:
            trace_id = id_from_text(reference.get("traceID"), TRACE_ID_BYTES)
            span.links.add(trace_id=trace_id or span.trace_id, span_id=linked)
    for log in sections(source, "logs"):
        fields = _tags(log, "fields")
        event = span.events.add(
            name=_take(fields, "event"),
            time_unix_nano=_nanoseconds(whole_number(log, "timestamp")),
            dropped_attributes_count=whole_number(fields.pop("otel.dropped_attributes_count", {}), "value", 32),
        )
        _write_tags(event.attributes, fields)


def _parent(source: dict[str, Any]) -> object:
    """A FOLLOWS_FROM reference is a link, as is any reference to another trace."""
    for reference in sections(source, "references"):
        if reference.get("refType") == "CHILD_OF" and reference.get("traceID") in (None, source.get("traceID")):
            return reference.get("spanID")
    return source.get("parentSpanID")


def _nanoseconds(microseconds: int) -> int:
    return microseconds * 1000 if microseconds * 1000 < 2**64 else 0


def _tags(holder: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    return {text(tag, "key"): tag for tag in sections(holder, key)}


def _take(tags: dict[str, dict[str, Any]], key: str) -> str:
    return text(tags.pop(key, {}), "value")


def _write_tags(target: Any, tags: dict[str, dict[str, Any]]) -> None:
    for key, tag in tags.items():
        value = _as_list(tag.get("value")) if key in _ARRAYS else tag.get("value")
        write_scalar(target.add(key=key).value, _KINDS.get(text(tag, "type").lower(), "string"), value)


def _as_list(value: object) -> object:
    try:
        return parse_json(value.encode()) if isinstance(value, str) and value.startswith("[") else value
    except Rejected:
        return value
