"""What decoding hands on: fragments to the assembler, and whole traces to the dialects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal

from msgspec import Struct

from classifier.model.feedback import EVALUATION_EVENT, EVALUATION_NAME

Attributes = Mapping[str, Any]
"""Values are plain Python: str, bool, int, float, bytes, list, dict or None."""

FragmentKind = Literal["spans", "logs", "transcript"]


class Fragment(Struct, gc=False):
    """One message's share of one trace.

    `payload` is itself a valid input message (OTLP protobuf, or a transcript's JSON), whatever the source's
    encoding was. So a fragment can be buffered at a known size, spilled to disk or published as it is.
    """

    trace_id: str
    kind: FragmentKind
    payload: bytes
    span_count: int
    has_root: bool
    """A span with no parent or a remote one. A transcript is its own root."""
    service_name: str | None
    parsed: Any = None
    """The payload, already parsed. It only saves time: set it to None before holding the fragment."""


class Event(Struct):
    """A span event, or a log event of the trace."""

    name: str
    time_ns: int
    attributes: Attributes
    body: Any = None
    span_id: str | None = None
    dropped_attributes: int = 0

    @property
    def is_evaluation(self) -> bool:
        return self.name == EVALUATION_EVENT or EVALUATION_NAME in self.attributes


class Span(Struct):
    span_id: str
    parent_id: str | None
    """None for a root, which includes a span whose flags mark its parent as remote."""
    name: str
    start_ns: int
    end_ns: int
    status: Literal["unset", "ok", "error"]
    status_message: str
    attributes: Attributes
    resource: Attributes
    scope: str
    events: Sequence[Event] = ()
    """Its own events, then the log events that name it, each group in time order."""
    dropped_attributes: int = 0
    dropped_events: int = 0
    remote_parent_id: str | None = None
    """The parent that was marked remote. It may yet be in this trace, when both services are traced."""
    links: Sequence[tuple[str, str]] = ()
    """The trace id and span id of each span that it links to."""
    trace_state: str = ""
    is_client: bool = False
    """Its kind says that it is a call to another process."""
    locations: Mapping[str, Sequence[Any]] = MappingProxyType({})
    """Where the conventions keep each field on this span. The dialects fill in this and the next two."""
    stated_kind: Any = None
    """The kind that a convention gives it, if any does."""
    holds_evaluations: bool = False
    """It has an evaluation's event or attributes. An EVALUATOR span may hold one without them."""


@dataclass(slots=True)
class Trace:
    """Everything that shares a trace id, without duplicates, in an order that does not depend on arrival."""

    trace_id: str
    spans: list[Span] = field(default_factory=list)
    """Sorted by start time, then span id."""
    loose_events: list[Event] = field(default_factory=list)
    """Log events whose span is not in the trace, or that name none."""
    transcripts: list[dict[str, Any]] = field(default_factory=list)
    """Whole runs, in the form of docs/inputs.md."""
    duplicate_spans: int = 0
    incomplete_reason: str | None = None
    """Set by the assembler when it knows that it closed the trace without all of its spans."""
