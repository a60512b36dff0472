"""A span exporter for opentelemetry-sdk that publishes straight to the input topic, with no Collector."""

import gc
import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from classifier.kafka.keys import partition_for, trace_key
from classifier.kafka.patches import cancel_close_at_exit
from classifier.kafka.splitting import split_export

__all__ = ["KafkaSpanExporter"]

_log = logging.getLogger(__name__)

_FRAMING_BYTES = 256
"""Room for the key and for Kafka's record and batch headers."""
_RETRY_SECONDS = 1.0


class KafkaSpanExporter(SpanExporter):
    """Publishes OTLP protobuf, one trace a message, keyed and partitioned as the OpenTelemetry Collector does.

    `export` succeeds only once the broker has acknowledged every span, waits about `timeout_seconds` at most,
    and never raises. While the broker is known to be away it fails at once, and a thread reconnects.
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
        if unknown := sorted(set(producer_options or ()) - set(KafkaProducer.DEFAULT_CONFIG)):
            raise ValueError(f"producer_options: KafkaProducer has no option {', '.join(unknown)}")
        timeout_ms = max(2, int(timeout_seconds * 1000))
        self._options = {
            "bootstrap_servers": [server.strip() for server in bootstrap_servers.split(",")],
            "acks": "all",
            "enable_idempotence": False,  # a span that is sent twice is counted once downstream
            "max_in_flight_requests_per_connection": 1,  # so that a retry cannot put a root before its children
            "batch_size": min(max_message_bytes, 256 * 1024),
            "max_request_size": max_message_bytes,
            "bootstrap_timeout_ms": timeout_ms,
            "max_block_ms": timeout_ms,
            "request_timeout_ms": timeout_ms // 2,
            "delivery_timeout_ms": timeout_ms,
            "reconnect_backoff_max_ms": 1000,
            "metrics_enabled": False,
            **(producer_options or {}),
        }
        self._topic = topic
        self._timeout = timeout_seconds
        self._room = max_message_bytes - _FRAMING_BYTES
        self._connections = {os.getpid(): _Connection(self._options, topic)}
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
        """Nothing is held back between exports."""
        return True

    def shutdown(self) -> None:
        self._closed = True
        if connection := self._connections.get(os.getpid()):
            connection.close()

    def _connection(self) -> "_Connection":
        # A producer does not survive a fork. The parent's stays referenced, since collecting it would close it.
        pid = os.getpid()
        if pid not in self._connections:
            self._connections[pid] = _Connection(self._options, self._topic)
        return self._connections[pid]


class _Connection:
    """One process's producer. Connecting can block for long, so a thread does it."""

    def __init__(self, options: Mapping[str, Any], topic: str) -> None:
        self._options = options
        self._topic = topic
        self._producer: Any = None
        self._cause = "still connecting"
        self._lock = threading.Lock()
        self._tried = threading.Event()
        self._closed = threading.Event()
        self._connect_in_background(None)

    def publish(self, messages: Sequence[tuple[bytes, bytes]], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        self._tried.wait(timeout)
        self._tried.set()
        if (producer := self._producer) is None:
            raise ConnectionError(f"no connection to {','.join(self._options['bootstrap_servers'])} ({self._cause})")
        try:
            partitions = len(producer.partitions_for(self._topic))
            sends = [
                producer.send(self._topic, value, key, partition=partition_for(key, partitions))
                for key, value in messages
            ]
            for send in sends:
                send.get(max(0.001, deadline - time.monotonic()))
        except KafkaError as error:
            if isinstance(error, KafkaTimeoutError) or error.retriable:
                self._give_up_on(producer, str(error))
            raise

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            producer, self._producer = self._producer, None
        _close(producer, 1)

    def _give_up_on(self, producer: Any, cause: str) -> None:
        with self._lock:
            if self._producer is producer:
                self._producer, self._cause = None, cause
                self._connect_in_background(producer)

    def _connect_in_background(self, stale: Any) -> None:
        threading.Thread(target=self._connect, args=(stale,), name="KafkaSpanExporter", daemon=True).start()

    def _connect(self, stale: Any) -> None:
        _close(stale, self._options["delivery_timeout_ms"] / 1000 + 1)
        while not self._closed.is_set():
            producer = None
            try:
                producer = KafkaProducer(**self._options)
                # Its own exit handler would run before the SDK's, which still has the last spans to export.
                cancel_close_at_exit(producer)
                producer.partitions_for(self._topic)
            except Exception as error:
                self._cause = str(error) or type(error).__name__
            else:
                with self._lock:
                    if not self._closed.is_set():
                        self._producer = producer
                        self._tried.set()
                        return
            self._tried.set()
            _close(producer, 1)
            gc.collect()  # kafka-python leaves the sockets of a failed start open, in reference cycles
            self._closed.wait(_RETRY_SECONDS)


def _close(producer: Any, timeout: float) -> None:
    if producer is not None:
        with suppress(KafkaError):
            producer.close(timeout)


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
