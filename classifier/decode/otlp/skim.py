"""What must be known of a message on arrival, before its trace is whole, without reading its spans.

The `SpanColumns` schema gathers each field of all the spans into one list. Reading a list costs far less than
reading the spans, and the parse checks the message as strictly as the real schema does.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.blobs import may_hold_blob
from classifier.decode.fields import SPAN_ID_BYTES, TRACE_ID_BYTES
from classifier.decode.otlp.pieces import PIECE_BYTES, pieces
from classifier.decode.otlp.values import read_value
from classifier.decode.otlp.wire import NO_SPAN, NO_TRACE, PARENT_IS_REMOTE, SpanColumns, groups
from classifier.model.attributes import as_flag
from classifier.model.feedback import RESPONSE_ID
from classifier.model.spans import Fragment

_ID_SIZES = {SPAN_ID_BYTES}
_LONGEST_CACHED_RESOURCE = 8192
_Columns = type(SpanColumns().resource_spans.scope_spans)


def skim(message: bytes, max_spans: int) -> Fragment | None:
    """None unless the message is plainly the sound spans of one trace from one service. `parsed` is its columns."""
    if len(message) > PIECE_BYTES or not message.startswith(b"\n") or may_hold_blob(message):
        return None
    try:
        batches = SpanColumns.FromString(message).resource_spans
        services = set(map(_service_of, batches.resource[:]))
    except DecodeError:
        return None
    spans = (scopes := batches.scope_spans).spans
    trace_ids, span_ids, parents = spans.trace_id[:], spans.span_id[:], spans.parent_span_id[:]
    count, ids = len(span_ids), span_ids + parents
    if not (len(services) == 1 and 0 < count == len(spans.end_time_unix_nano) == len(trace_ids) <= max_spans):
        return None
    trace_id = trace_ids[0]
    if trace_ids.count(trace_id) != count or len(trace_id) != TRACE_ID_BYTES or trace_id == NO_TRACE:
        return None
    if set(map(len, ids)) != _ID_SIZES or NO_SPAN in ids or len(spans.name) > count:
        return None
    has_root = (
        len(parents) < count
        or any(map(PARENT_IS_REMOTE.__and__, spans.flags[:]))
        or any(map(bytes.__eq__, span_ids, parents))
    )
    return Fragment(trace_id.hex(), "spans", message, count, has_root, services.pop(), scopes)


def columns(fragment: Fragment) -> Any:
    """Each field of a fragment's `scope` and `spans`, as a list."""
    if type(fragment.parsed) is _Columns:
        return fragment.parsed
    return SpanColumns.FromString(fragment.payload).resource_spans.scope_spans


def names_in(fragment: Fragment) -> tuple[list[str], list[str], list[str]]:
    """The names of its spans' scopes, those of its spans, and those of its attributes and events."""
    if fragment.kind == "logs":
        records = [record for _, _, own in groups(LogsData.FromString(fragment.payload)) for record in own]
        pairs = [pair for record in records for pair in (*record.attributes, *record.body.kvlist_value.values)]
        named = [pair.value.string_value for pair in pairs if pair.key == "event.name"]
        return [], [], [*(record.event_name for record in records), *(pair.key for pair in pairs), *named]
    spans = (scopes := columns(fragment)).spans
    names = spans.attributes.key[:]
    if spans.HasField("events"):
        names += spans.events.name[:] + spans.events.attributes.key[:]
    return scopes.scope.name[:], spans.name[:], names


def services_in(fragment: Fragment) -> set[str | None]:
    if type(fragment.parsed) is _Columns or fragment.kind != "spans":
        return {fragment.service_name}
    return set(map(_service_of, SpanColumns.FromString(fragment.payload).resource_spans.resource)) or {None}


def _service_of(resource: bytes) -> str | None:
    is_short = len(resource) <= _LONGEST_CACHED_RESOURCE
    return _cached_service(resource) if is_short else service_name(Resource.FromString(resource))


def service_name(resource: Resource) -> str | None:
    return next((pair.value.string_value for pair in resource.attributes if pair.key == "service.name"), None) or None


_cached_service = lru_cache(maxsize=1024)(lambda resource: service_name(Resource.FromString(resource)))


def response_ids(payload: bytes) -> Iterator[str]:
    """The ids of the models' responses in a fragment of spans."""
    for piece in pieces(payload) if RESPONSE_ID.encode() in payload else ():
        spans = (span for _, _, spans in groups(TracesData.FromString(piece)) for span in spans)
        yield from (pair.value.string_value for span in spans for pair in span.attributes if pair.key == RESPONSE_ID)


def sets_flag(fragment: Fragment, keys: Sequence[str]) -> bool:
    """Whether one of the keys is true on a transcript, a resource or any span, since a run's top may not be a root."""
    if not any(fragment.payload.rfind(key.encode()) >= 0 for key in keys):  # quicker than reading the attributes
        return False
    if fragment.kind == "transcript":
        attributes = msgspec.json.decode(fragment.payload).get("attributes") or {}
        return any(as_flag(attributes.get(key)) for key in keys)
    export = (TracesData if fragment.kind == "spans" else LogsData).FromString(fragment.payload)
    holders = (holder for resource, _, records in groups(export) for holder in (resource, *records))
    return any(as_flag(read_value(pair.value)) for holder in holders for pair in holder.attributes if pair.key in keys)
