"""The pipeline behind an OTLP receiver, with no broker: messages in, records and counts out."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import structlog

from classifier.decode import PartlyRejected
from classifier.model.errors import Rejected, UsageError
from classifier.model.feedback import encode_feedback
from classifier.model.reasons import SKIPPED
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.metrics.pending import PendingCounts
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream, TraceResult
from classifier.worker.reload import RubricReloader

TICK_SECONDS = 0.1

log = structlog.get_logger()


class Stopping(Exception):
    """The message was not taken, so the sender should keep it."""


class LocalService:
    """Classifies received messages, and writes each result at once. An output that fails ends `run`."""

    def __init__(
        self,
        pipeline: Pipeline,
        metrics: Metrics,
        write: Callable[[Sequence[bytes]], None],
        reloader: RubricReloader | None = None,
        write_feedback: Callable[[Sequence[bytes]], None] | None = None,
    ) -> None:
        self._stream = Stream(pipeline)
        self._reloader = reloader
        self._metrics = metrics
        self._write, self._write_feedback = write, write_feedback
        # Held while writing too: an output that is slow holds the senders back, and nothing piles up.
        self._lock = threading.Lock()
        self._failure: Exception | None = None
        self._stopping = False

    def receive(self, message: bytes) -> PartlyRejected | None:
        """Take what can be read of a message, and give what is wrong with the rest. Raises Rejected or Stopping."""
        with self._lock:
            if self._stopping:
                raise Stopping
            fragments, rejected = self._stream.decode(message)
            now = time.time()
            try:
                self._emit(self._stream.add(fragments, now, timestamp=now))
            except (UsageError, BrokenPipeError) as error:
                self._failure, self._stopping = error, True
                raise Stopping from None
        if rejected:
            self.refuse(rejected)
        else:
            self._metrics.messages.inc()
            if not fragments:
                self._metrics.skipped_traces.labels("no_spans").inc()
        if rejected is None or (fragments and isinstance(rejected, PartlyRejected)):
            return rejected
        raise rejected

    def refuse(self, rejected: Rejected) -> None:
        self._metrics.messages.inc()
        self._metrics.dead_letters.labels(rejected.reason).inc()
        log.warning("request rejected", reason=rejected.reason, detail=rejected.detail)

    def run(self) -> None:
        """Writes records until `stop`, after which every open trace is classified as it stands."""
        while not self._stopping:
            time.sleep(TICK_SECONDS)
            with self._lock:
                if self._failure:
                    break
                self._emit(self._stream.due(drained_at=time.time()))
                if self._reloader and self._reloader.due():
                    self._reloader.reload(self._stream.pipeline, self._metrics)
        with self._lock:
            if self._failure:
                raise self._failure
            self._emit(self._stream.finish())

    def stop(self) -> None:
        """Makes `run` finish. It takes no lock, so a signal handler may call it."""
        self._stopping = True

    def ready(self) -> str | None:
        return "stopping" if self._stopping else None

    def _emit(self, closed: Iterable[TraceResult]) -> None:
        for outcome in closed:
            self._write(outcome.encoded)
            if self._write_feedback:
                self._write_feedback([encode_feedback(each) for each in outcome.feedback])
            counts = PendingCounts()
            counts.add(outcome)
            if outcome.rejected:
                counts.dead_letters[outcome.rejected.reason] += 1
            counts.count_into(self._metrics)
            _log_result(outcome)
        self._metrics.open_traces.set(self._stream.assembler.open_traces)
        self._metrics.buffered_bytes.set(self._stream.assembler.buffered_bytes)


def _log_result(outcome: TraceResult) -> None:
    trace = log.bind(trace_id=outcome.closed.trace_id)
    for record in outcome.records:
        trace.info("run classified", outcome=record["outcome"], fired=record["fired"])
    for each in outcome.feedback:
        judged = {"trace_id": each["trace_id"], "outcome": each["outcome"] or "unmatched"}
        log.info("feedback received", evaluator=each["evaluator"], verdict=each["verdict"], **judged)
    if outcome.skipped in SKIPPED and (why := SKIPPED[outcome.skipped]).cure:
        told = {"reason": outcome.skipped, "scopes": list(outcome.scopes), "cause": why.meaning, "cure": why.cure}
        trace.warning("trace skipped, though it looks like an agent's", **told)
    elif outcome.skipped:
        trace.info("trace skipped", reason=outcome.skipped)
    if outcome.rejected:
        trace.warning("trace rejected", reason=outcome.rejected.reason, detail=outcome.rejected.detail)
    if outcome.late_spans:
        trace.warning("spans came after their run was recorded", spans=outcome.late_spans, setting=outcome.outwaited)


@contextmanager
def record_writer(path: Path | None, flag: str = "--output") -> Iterator[Callable[[Sequence[bytes]], None]]:
    """Writes JSON Lines, unbuffered, to the end of a file or to stdout."""
    if path is None or str(path) == "-":
        yield partial(_write, sys.stdout.fileno(), "stdout")
        return
    try:
        file = path.open("ab", buffering=0)
    except OSError as error:
        raise UsageError(f"cannot write to {path}: {error.strerror}. Give {flag} another file.") from None
    with file:
        if _ends_mid_line(path):
            file.write(b"\n")
        yield partial(_write, file.fileno(), str(path))


def _ends_mid_line(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


def _write(descriptor: int, name: str, records: Sequence[bytes]) -> None:
    data = memoryview(b"".join(record + b"\n" for record in records))
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write to {name}: {error.strerror}. Make room, or write elsewhere.") from None
