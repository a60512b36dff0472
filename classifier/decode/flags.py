"""Reading single attributes from a fragment, before its trace is whole."""

from collections.abc import Iterator, Sequence

import msgspec
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.decode.otlp.pieces import pieces
from classifier.decode.otlp.protobuf import groups
from classifier.decode.otlp.values import read_value
from classifier.model.attributes import as_flag
from classifier.model.feedback import RESPONSE_ID
from classifier.model.spans import Fragment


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
    export = fragment.parsed or (TracesData if fragment.kind == "spans" else LogsData).FromString(fragment.payload)
    holders = (holder for resource, _, records in groups(export) for holder in (resource, *records))
    return any(as_flag(read_value(pair.value)) for holder in holders for pair in holder.attributes if pair.key in keys)
