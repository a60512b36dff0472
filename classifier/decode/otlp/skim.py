"""What must be known of a message on arrival, before its trace is whole, without reading its spans.

The `SpanColumns` schema gathers each field of all the spans into one list. Reading a list costs far less than
reading the spans, and the parse checks the message as strictly as the real schema does.
"""

from collections.abc import Iterator, Sequence
from operator import eq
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
from classifier.model.caching import by_name
from classifier.model.feedback import RESPONSE_ID
from classifier.model.spans import Fragment

_CACHED_RESOURCES, _LONGEST_CACHED = 1024, 8192


class Columns(msgspec.Struct, gc=False):
    """A fragment's spans merged into one, and its scopes likewise, with the lists that are wanted more than once."""

    scopes: Any
    spans: Any
    span_ids: list[bytes]
    span_names: list[str]


def skim(message: bytes, max_spans: int) -> Fragment | None:
    """None unless the message is plainly the sound spans of one trace from one service. `parsed` is its Columns."""
    if len(message) > PIECE_BYTES or message[:1] != b"\n" or may_hold_blob(message):
        return None
    try:
        batches = SpanColumns.FromString(message).resource_spans
        services = set(map(_service_of, batches.resource[:]))
    except DecodeError:
        return None
    spans = (scopes := batches.scope_spans).spans
    trace_ids, span_ids, names = spans.trace_id[:], spans.span_id[:], spans.name[:]
    parents = spans.parent_span_id[:]
    if b"" in parents:  # The Collector writes a root's parent as empty, where SDKs leave it out.
        parents = list(filter(None, parents))
    count = len(span_ids)
    if not (len(services) == 1 and 0 < count == len(spans.end_time_unix_nano) == len(trace_ids) <= max_spans):
        return None
    trace_id = trace_ids[0]
    if trace_ids.count(trace_id) != count or len(trace_id) != TRACE_ID_BYTES or trace_id == NO_TRACE:
        return None
    for span_id in span_ids + parents:
        if len(span_id) != SPAN_ID_BYTES or span_id == NO_SPAN:
            return None
    if len(names) > count:
        return None
    has_root = len(parents) < count or any(map(eq, span_ids, parents))
    for flags in () if has_root else spans.flags[:]:
        has_root |= flags & PARENT_IS_REMOTE != 0
    parsed = Columns(scopes, spans, span_ids, names)
    return Fragment(trace_id.hex(), "spans", message, count, has_root, services.pop(), parsed)


def columns(fragment: Fragment) -> Columns:
    if type(fragment.parsed) is Columns:
        return fragment.parsed
    scopes = SpanColumns.FromString(fragment.payload).resource_spans.scope_spans
    return Columns(scopes, scopes.spans, scopes.spans.span_id[:], scopes.spans.name[:])


def names_in(fragment: Fragment) -> tuple[list[str], list[str], list[str]]:
    """The names of its spans' scopes, those of its spans, and those of its attributes and events."""
    if fragment.kind == "logs":
        records = [record for _, _, own in groups(LogsData.FromString(fragment.payload)) for record in own]
        pairs = [pair for record in records for pair in (*record.attributes, *record.body.kvlist_value.values)]
        named = [pair.value.string_value for pair in pairs if pair.key == "event.name"]
        return [], [], [*(record.event_name for record in records), *(pair.key for pair in pairs), *named]
    spans = (found := columns(fragment)).spans
    names = spans.attributes.key[:]
    if spans.HasField("events"):
        names += spans.events.name[:] + spans.events.attributes.key[:]
    return found.scopes.scope.name[:], found.span_names, names


def services_in(fragment: Fragment) -> set[str | None]:
    if type(fragment.parsed) is Columns or fragment.kind != "spans":
        return {fragment.service_name}
    return set(map(_service_of, SpanColumns.FromString(fragment.payload).resource_spans.resource)) or {None}


def service_name(resource: Resource) -> str | None:
    return next((pair.value.string_value for pair in resource.attributes if pair.key == "service.name"), None) or None


_service_of = by_name(lambda data: service_name(Resource.FromString(data)), _CACHED_RESOURCES, _LONGEST_CACHED + 1)
"""An encoded resource's service. A process sends the same resource with all its messages."""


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
