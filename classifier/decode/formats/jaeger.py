"""Jaeger's JSON download, back into the OTLP that it was made from."""

from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.fields import Row, parsed, section, sections, text, whole_number
from classifier.decode.otlp.json_encoding import read_message
from classifier.model.attributes import EXPECTED_IDS, PRIOR_LABELS

_KINDS = {"int64": "intValue", "float64": "doubleValue", "bool": "boolValue", "binary": "bytesValue"}
# Jaeger has no arrays and stores them as JSON text. These are the ones that a reader takes for lists.
_ARRAYS = ("gen_ai.response.finish_reasons", EXPECTED_IDS, PRIOR_LABELS)


def is_jaeger_download(document: Row) -> bool:
    if type(traces := document.get("data")) is not list:
        return False
    marks = (type(one) is dict and "spans" in one and ("traceID" in one or "processes" in one) for one in traces)
    return any(marks) if traces else "total" in document


def read_jaeger(trace: Row) -> TracesData:
    export = TracesData()
    resources: dict[str, Any] = {}
    scopes: dict[tuple[str, str], Any] = {}
    for source in sections(trace, "spans"):
        process = section(source, "process") or section(section(trace, "processes"), text(source, "processID"))
        process_id = text(source, "processID") or repr(process)
        if process_id not in resources:
            described = {"service.name": {"value": text(process, "serviceName")}} | _tags(process, "tags")
            resources[process_id] = read_message(export.resource_spans.add(), {"resource": _attributes(described)})
        tags = _tags(source, "tags")
        scope = _take(tags, "otel.scope.name") or _take(tags, "otel.library.name")
        if (process_id, scope) not in scopes:
            scopes[process_id, scope] = resources[process_id].scope_spans.add(scope={"name": scope})
        read_message(scopes[process_id, scope].spans.add(), _span(source, tags))
    return export


def _span(source: Row, tags: dict[str, Row]) -> Row:
    """As OTLP/JSON. A FOLLOWS_FROM reference is a link, as is any reference to another trace."""
    trace_id, start = source.get("traceID"), whole_number(source, "startTime")
    references = sections(source, "references")
    parents = (one for one in references if one.get("refType") == "CHILD_OF" and one.get("traceID") in (None, trace_id))
    parent = next((one.get("spanID") for one in parents), source.get("parentSpanID"))
    links = [one for one in references if one.get("spanID") != parent]
    failed = text(tags.get("error", {}), "value").lower() == "true" and tags.pop("error")
    code = _take(tags, "otel.status_code") or ("ERROR" if failed else "")
    return {
        "traceId": trace_id,
        "spanId": source.get("spanID"),
        "parentSpanId": parent,
        "name": text(source, "operationName"),
        "kind": _take(tags, "span.kind"),
        "startTimeUnixNano": start * 1000,
        "endTimeUnixNano": (start + whole_number(source, "duration")) * 1000,
        "status": {"code": code, "message": _take(tags, "otel.status_description")},
        "droppedEventsCount": _take(tags, "otel.dropped_events_count"),
        "traceState": _take(tags, "w3c.tracestate"),
        "links": [{"traceId": one.get("traceID") or trace_id, "spanId": one.get("spanID")} for one in links],
        "events": [_event(log, _tags(log, "fields")) for log in sections(source, "logs")],
    } | _attributes(tags)


def _event(log: Row, fields: dict[str, Row]) -> Row:
    return {"name": _take(fields, "event"), "timeUnixNano": whole_number(log, "timestamp") * 1000} | _attributes(fields)


def _tags(holder: Row, key: str) -> dict[str, Row]:
    return {text(tag, "key"): tag for tag in sections(holder, key)}


def _take(tags: dict[str, Row], key: str) -> str:
    return text(tags.pop(key, {}), "value")


def _attributes(tags: dict[str, Row]) -> Row:
    dropped, pairs = _take(tags, "otel.dropped_attributes_count"), []
    for key, tag in tags.items():
        value = parsed(tag.get("value"), "[") if key in _ARRAYS else tag.get("value")
        pairs.append({"key": key, "value": {_KINDS.get(text(tag, "type").lower(), "stringValue"): value}})
    return {"attributes": pairs, "droppedAttributesCount": dropped}
