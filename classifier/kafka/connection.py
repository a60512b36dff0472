"""A producer for use inside an application, which must never block it for long."""

import gc
import threading
import time
from bisect import bisect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError

from classifier.kafka.keys import partition_for
from classifier.kafka.patches import apply_auto_create_option, cancel_close_at_exit

_RETRY_SECONDS = 1.0
_MAX_UNSENT_BYTES = 32 << 20
_OVERHEAD_BYTES = 1024
"""Counted for each kept message, so that there are never many."""


def producer_config(
    bootstrap_servers: str,
    timeout_seconds: float,
    producer_options: Mapping[str, Any] | None,
    max_message_bytes: int = 1_000_000,
) -> dict[str, Any]:
    """Raises ValueError for an option that the producer does not have."""
    if unknown := sorted(set(producer_options or ()) - set(KafkaProducer.DEFAULT_CONFIG)):
        raise ValueError(f"producer_options: KafkaProducer has no option {', '.join(unknown)}")
    timeout_ms = max(2, int(timeout_seconds * 1000))
    return {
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


class Connection:
    """One process's producer. Connecting can block for long, so a thread does it.

    What cannot be sent for want of a broker is kept, and goes first when there is one. A run whose middle was lost
    would look whole.
    """

    def __init__(self, options: Mapping[str, Any], topic: str) -> None:
        self._options = options
        self._topic = topic
        self._producer: Any = None
        self._unsent: list[tuple[bytes, bytes]] = []
        self._cause = "still connecting"
        self._lock = threading.Lock()
        self._tried = threading.Event()
        self._closed = threading.Event()
        self._connect_in_background(None)

    def publish(self, messages: Sequence[tuple[bytes, bytes]], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        self._tried.wait(timeout)
        self._tried.set()
        with self._lock:
            messages, self._unsent = [*self._unsent, *messages], []
            if (producer := self._producer) is None:
                self._keep(messages)
                raise ConnectionError(
                    f"no connection to {','.join(self._options['bootstrap_servers'])} ({self._cause})"
                )
        acknowledged = 0
        try:
            partitions = len(producer.partitions_for(self._topic))
            sends = [
                producer.send(self._topic, value, key, partition=partition_for(key, partitions))
                for key, value in messages
            ]
            for send in sends:
                send.get(max(0.001, deadline - time.monotonic()))
                acknowledged += 1
        except KafkaError as error:
            if isinstance(error, KafkaTimeoutError) or error.retriable:
                with self._lock:
                    self._keep([*messages[acknowledged:], *self._unsent])
                    if self._producer is producer:
                        self._producer, self._cause = None, str(error)
                        self._connect_in_background(producer)
            raise

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            producer, self._producer = self._producer, None
        _close(producer, 1)

    def _keep(self, messages: Sequence[tuple[bytes, bytes]]) -> None:
        sizes = list(accumulate(len(value) + _OVERHEAD_BYTES for _, value in messages))
        self._unsent = list(messages[: bisect(sizes, _MAX_UNSENT_BYTES)])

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
                apply_auto_create_option(producer)
                producer.partitions_for(self._topic)
            except Exception as error:
                self._cause = str(error) or type(error).__name__
            else:
                with self._lock:
                    self._producer = None if self._closed.is_set() else producer
                self._tried.set()
                with suppress(Exception):
                    self.publish((), self._options["delivery_timeout_ms"] / 1000)
                if not self._closed.is_set():
                    return
            self._tried.set()
            _close(producer, 1)
            gc.collect()  # kafka-python leaves the sockets of a failed start open, in reference cycles
            self._closed.wait(_RETRY_SECONDS)


def _close(producer: Any, timeout: float) -> None:
    if producer is not None:
        with suppress(KafkaError):
            producer.close(timeout)
