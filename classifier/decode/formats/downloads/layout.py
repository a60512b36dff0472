"""The table that says where a kind of row keeps a span's fields, and what is found by it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import Span as OtlpSpan

from classifier.decode.fields import WrongShape
from classifier.decode.formats.downloads.rows import Row, as_id, as_text, as_time, has, parsed, pick
from classifier.decode.otlp.ids import SPAN_ID_BYTES, TRACE_ID_BYTES
from classifier.decode.otlp.json_encoding import write_pairs
from classifier.decode.otlp.values import read_attributes


@dataclass(slots=True)
class FoundEvent:
    name: str
    time_ns: int
    attributes: Row
    body: Any = None


@dataclass(slots=True)
class Found:
    """What one row holds: a span, or only events about one."""

    is_span: bool
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    name: str
    start_ns: int
    end_ns: int
    status: Any
    status_message: str
    attributes: Row
    resource: Row
    scope: str
    kind: Any = None
    flags: int = 0
    trace_state: str = ""
    dropped_attributes: int = 0
    dropped_events: int = 0
    events: list[FoundEvent] = field(default_factory=list)
    links: list[tuple[bytes, bytes]] = field(default_factory=list)

    def leave_out_as_unfinished(self) -> None:
        """No exporter sends a span that is still open. An event stands in, so that its trace is still counted."""
        self.is_span = False
        self.events.append(FoundEvent("span.unfinished", self.start_ns, {}))


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """Each field is paths for `rows.pick`: alternatives with spaces between them, in snake_case."""

    name: str
    marks: tuple[str, ...]
    """A row is of this kind if it has all the keys of any one of these."""
    is_span: bool = True
    trace_id: str = "trace_id"
    span_id: str
    parent_id: str = ""
    span_name: str = "name"
    start: str
    end: str = ""
    status: str = ""
    status_message: str = ""
    own_attributes: str = ""
    resource: str = ""
    scope: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """An attribute's name, and where its value is. The span's own attribute of that name stands."""
    resource_attributes: Mapping[str, str] = field(default_factory=dict)
    adjust: tuple[Callable[[Row, Found], None], ...] = ()
    """What a table cannot say."""

    def fits(self, row: Row) -> bool:
        return any(has(row, keys) for keys in self.marks)

    def read(self, row: Row) -> Found:
        found = Found(
            self.is_span,
            as_id(pick(row, self.trace_id), TRACE_ID_BYTES),
            as_id(pick(row, self.span_id), SPAN_ID_BYTES),
            as_id(pick(row, self.parent_id), SPAN_ID_BYTES),
            as_text(pick(row, self.span_name)),
            as_time(pick(row, self.start)),
            as_time(pick(row, self.end)),
            pick(row, self.status),
            as_text(pick(row, self.status_message)),
            _picked(row, self.attributes) | attributes_at(row, self.own_attributes),
            _picked(row, self.resource_attributes) | attributes_at(row, self.resource),
            as_text(pick(row, self.scope)),
        )
        for adjust in self.adjust:
            adjust(row, found)
        return found


def attributes_at(row: Row, paths: str) -> Row:
    """From an object, its JSON text, or OTLP's list of keys and typed values."""
    written = parsed(pick(row, paths))
    if type(written) is list:
        holder = OtlpSpan()
        write_pairs(holder.attributes, {"attributes": written})
        return read_attributes(holder.attributes)
    if not isinstance(written, dict | None):
        raise WrongShape("`attributes` must be an object")
    return dict(written or {})


def _picked(row: Row, table: Mapping[str, str]) -> Row:
    """Objects become JSON text, as SDKs write them. That also frees them of the limit on an attribute's depth."""
    values = ((name, pick(row, paths)) for name, paths in table.items())
    return {name: as_text(one) if type(one) in (dict, list) else one for name, one in values if one is not None}


def add_metadata(found: Found, metadata: Row, prefix: str) -> None:
    """Metadata is how these tools' users set anything, so an `agent.*` key there also counts as that attribute."""
    for key, value in metadata.items():
        if value is not None:
            found.attributes.setdefault(prefix + key, as_text(value) if type(value) in (dict, list) else value)
            if key.startswith("agent."):
                found.attributes.setdefault(key, value)
