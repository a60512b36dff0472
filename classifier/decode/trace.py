"""A trace's fragments into one Trace, the same whatever order they came in and however often."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from classifier.config.settings.limits import LimitSettings
from classifier.decode.jsontext import parse_json
from classifier.decode.otlp.protobuf import groups
from classifier.decode.otlp.spans import read_spans
from classifier.decode.otlp.values import read_attributes, read_value
from classifier.decode.rejections import too_many_spans
from classifier.model.errors import Rejected
from classifier.model.spans import Event, Fragment, Span, Trace


def build_trace(fragments: Sequence[Fragment], limits: LimitSettings) -> Trace:
    """Join one or more fragments of a trace, drop repeats and attach log events to their spans. Raises Rejected."""
    trace = Trace(fragments[0].trace_id)
    spans: dict[str, Span] = {}
    logs: dict[tuple[int, int, str], Event] = {}
    transcripts = set()
    for fragment in fragments:
        if fragment.kind == "transcript":
            trace.duplicate_spans += fragment.payload in transcripts
            transcripts.add(fragment.payload)
        elif fragment.kind == "logs":
            logs.update(_read_logs(_parsed(fragment, LogsData)))
        else:
            for span in read_spans(_parsed(fragment, TracesData)):
                earlier = spans.setdefault(span.span_id, span)
                if earlier is not span:
                    trace.duplicate_spans += 1
                    spans[span.span_id] = max(earlier, span, key=_fullness)
        if len(spans) + len(logs) > limits.max_spans_per_trace:
            raise too_many_spans(limits, trace.trace_id)

    trace.spans = sorted(spans.values(), key=attrgetter("start_ns", "span_id"))
    trace.transcripts = [parse_json(payload) for payload in sorted(transcripts)]
    joined: dict[str, list[Event]] = {}
    for _, event in sorted(logs.items()):
        if event.span_id in spans:
            joined.setdefault(event.span_id, []).append(event)
        else:
            trace.loose_events.append(event)
    for span_id, events in joined.items():
        spans[span_id].events = [*spans[span_id].events, *events]
    return trace


def _parsed(fragment: Fragment, kind: type[TracesData | LogsData]) -> Any:
    try:
        return kind.FromString(fragment.payload) if fragment.parsed is None else fragment.parsed
    except DecodeError:
        raise Rejected("invalid_protobuf", f"a part of trace {fragment.trace_id} is damaged") from None


def _fullness(span: Span) -> tuple[int, int, int, bool, str]:
    """Of two versions of a span, the later and fuller one stands. The text settles a tie."""
    return span.end_ns, len(span.attributes), len(span.events), span.status == "error", repr(span)


def _read_logs(export: LogsData) -> Iterator[tuple[tuple[int, int, str], Event]]:
    """Each event, with a key that both orders it and identifies its duplicates."""
    for _, _, records in groups(export):
        for record in records:
            attributes = read_attributes(record.attributes)
            name = record.event_name or attributes.get("event.name")
            event = Event(
                name if isinstance(name, str) else "",
                record.time_unix_nano or record.observed_time_unix_nano,
                attributes,
                read_value(record.body),
                record.span_id.hex() if any(record.span_id) else None,
                record.dropped_attributes_count,
            )
            yield (event.time_ns, record.observed_time_unix_nano, repr(event)), event
