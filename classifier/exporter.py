"""A span exporter for opentelemetry-sdk that publishes straight to the input topic, with no Collector."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from classifier.kafka.connection import Connection, producer_config
from classifier.kafka.keys import trace_key
from classifier.kafka.splitting import split_export

__all__ = ["KafkaSpanExporter"]

_log = logging.getLogger(__name__)

_FRAMING_BYTES = 256
"""Room for the key and for Kafka's record and batch headers."""


class KafkaSpanExporter(SpanExporter):
    """Publishes OTLP protobuf, one trace a message, keyed and partitioned as the OpenTelemetry Collector does.

    `export` succeeds only once the broker has acknowledged every span, waits about `timeout_seconds` at most,
    and never raises. While the broker is known to be away it fails at once and keeps up to 32 MB of spans,
    which a thread sends when it has reconnected.
    A trace's spans are split over messages of at most `max_message_bytes`. A span too large for one message
    loses its largest attributes and events, and counts them as dropped.
    `producer_options` go to kafka-python's `KafkaProducer`: TLS and SASL settings, for example.
    """

    def __init__(
        self,
        bootstrap_servers: str = "localhost:9092",
        topic: str = "otlp_spans",
        *,
        timeout_seconds: float = 10,
        max_message_bytes: int = 1_000_000,
        producer_options: Mapping[str, Any] | None = None,
    ) -> None:
        if timeout_seconds <= 0 or max_message_bytes < 4 * _FRAMING_BYTES:
            raise ValueError(f"timeout_seconds must be above 0, and max_message_bytes {4 * _FRAMING_BYTES} or more")
        self._options = producer_config(bootstrap_servers, timeout_seconds, producer_options, max_message_bytes)
        self._topic = topic
        self._timeout = timeout_seconds
        self._room = max_message_bytes - _FRAMING_BYTES
        self._connections = {os.getpid(): Connection(self._options, topic)}
        self._closed = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if self._closed:
            _log.warning("%d spans were not exported: the exporter is shut down", len(spans))
            return SpanExportResult.FAILURE
        try:
            messages, unencodable = _encode(spans, self._room)
            if messages:
                self._connection().publish(messages, self._timeout)
        except Exception as error:  # telemetry must never take the agent down
            _log.warning("%d spans may not have reached Kafka topic %s: %s", len(spans), self._topic, error)
            return SpanExportResult.FAILURE
        return SpanExportResult.FAILURE if unencodable else SpanExportResult.SUCCESS

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        """Nothing is held back while the broker answers."""
        return True

    def shutdown(self) -> None:
        self._closed = True
        if connection := self._connections.get(os.getpid()):
            connection.close()

    def _connection(self) -> Connection:
        # A producer does not survive a fork. The parent's stays referenced, since collecting it would close it.
        pid = os.getpid()
        if pid not in self._connections:
            self._connections[pid] = Connection(self._options, self._topic)
        return self._connections[pid]


def _encode(spans: Sequence[ReadableSpan], room: int) -> tuple[list[tuple[bytes, bytes]], int]:
    """The keys and values to publish, and how many traces could not be encoded."""
    traces: defaultdict[str, list[ReadableSpan]] = defaultdict(list)
    for span in spans:
        traces[f"{span.context.trace_id:032x}"].append(span)
    messages, unencodable = [], 0
    for trace_id, members in traces.items():
        try:
            messages += [(trace_key(trace_id), value) for value in _values(members, room)]
        except ValueError as error:  # such as a lone surrogate in a span's name; the other traces still go
            unencodable += 1
            _log.warning("spans of trace %s were not exported: %s", trace_id, type(error).__name__)
    return messages, unencodable


def _values(spans: Sequence[ReadableSpan], room: int) -> Iterator[bytes]:
    """One trace's messages. The one that ends last has the root, whose arrival starts the worker's short wait."""
    for part in sorted(split_export(encode_spans(spans), room), key=_last_end):
        if (excess := part.ByteSize() - room) > 0:
            _drop_largest_parts(part.resource_spans[0].scope_spans[0].spans[0], excess)
        yield part.SerializeToString()


def _last_end(export: Any) -> Any:
    scopes = (scope for resource in export.resource_spans for scope in resource.scope_spans)
    return max(span.end_time_unix_nano for scope in scopes for span in scope.spans)


def _drop_largest_parts(span: Span, excess: int) -> None:
    """Drop the span's largest parts and count them, so that rules see missing evidence and not a missing step."""
    target = span.ByteSize() - excess
    while span.ByteSize() > target and (span.attributes or span.events):
        attribute = max(span.attributes, key=lambda part: part.ByteSize(), default=None)
        event = max(span.events, key=lambda part: part.ByteSize(), default=None)
        if attribute is not None and (event is None or attribute.ByteSize() >= event.ByteSize()):
            span.attributes.remove(attribute)
            span.dropped_attributes_count += 1
        elif event is not None:
            span.events.remove(event)
            span.dropped_events_count += 1
    _log.warning("span %s is over max_message_bytes, so its largest attributes were dropped", span.span_id.hex())
