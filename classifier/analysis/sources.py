"""Reads the sources that a command line names into arms: records, raw traces, a topic or a saved baseline."""

import glob
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from classifier.analysis.arm import Arm
from classifier.analysis.baseline import decode_baseline
from classifier.analysis.counting import count
from classifier.analysis.entries import StoredRecord, decode_entry
from classifier.analysis.labels import LabelValues, Selection
from classifier.analysis.record_files import read_records, sniff
from classifier.decode.compression import Chunks, as_utf8, is_text
from classifier.files.reading import OnRejected, read_sources, spooled
from classifier.files.sources import Source, find_sources, open_source
from classifier.model.errors import Rejected, UsageError
from classifier.model.prose import plural
from classifier.model.record import encode_record
from classifier.model.time_range import TimeRange

if TYPE_CHECKING:
    from classifier.pipeline import Pipeline

TOPIC_PREFIX = "kafka:"


@dataclass(frozen=True, slots=True)
class _CopiedPipe(Source):
    """A pipe's traces, in a file that can be read again."""

    original: str = ""

    @property
    def name(self) -> str:
        return self.original


class ArmReader:
    """Reads and counts sources. `notes` gathers what a reader of the results should know about the input."""

    def __init__(self, pipeline: "Pipeline", window: TimeRange, on_rejected: OnRejected) -> None:
        self._pipeline, self._window, self._on_rejected = pipeline, window, on_rejected
        self._limits = pipeline.settings.limits
        self.notes: list[str] = []
        self.rejected = 0

    def arms(self, names: Sequence[str], selection: Selection, *, for_comparing: bool) -> dict[LabelValues, Arm]:
        topics = [name.removeprefix(TOPIC_PREFIX) for name in dict.fromkeys(names) if name.startswith(TOPIC_PREFIX)]
        files = find_sources(path for name in names if not name.startswith(TOPIC_PREFIX) for path in _expand(name))
        saved: list[Arm] = []
        counted = count(self._entries(files, topics, saved), selection, for_comparing=for_comparing)
        if saved and (len(saved) > 1 or counted.arms or selection.by):
            raise UsageError(f"{self.describe(names)}: a saved baseline is one whole arm. Give it alone, with no --by.")
        if saved and selection.filters:
            self.notes.append("--where does not apply to a saved baseline, which is used as it was saved.")
        if counted.replaced:
            repeats = plural(counted.replaced, "record")
            self.notes.append(f"{repeats} of {self.describe(names)} repeated an id. The last of each was counted.")
        if not counted.arms and selection.left_out:
            self.notes.append(f"--where left out all {plural(selection.left_out, 'record')} of {self.describe(names)}.")
        return {(): saved[0]} if saved else counted.arms

    def describe(self, names: Sequence[str]) -> str:
        shown = [self._describe(name) for name in names]
        return ", ".join(shown) if len(shown) < 3 else f"{shown[0]} and {len(shown) - 1} more"

    def _describe(self, name: str) -> str:
        if name.startswith(TOPIC_PREFIX):
            return f"topic {self._topic(name.removeprefix(TOPIC_PREFIX))} {self._window}".strip()
        return "standard input" if name == "-" else Source(Path(name)).name

    def _topic(self, name: str) -> str:
        return name or self._pipeline.settings.kafka.output_topic

    def _reject(self, where: str, error: Rejected) -> None:
        self.rejected += 1
        self._on_rejected(where, error)

    def _entries(self, files: list[Source], topics: list[str], saved: list[Arm]) -> Iterator[StoredRecord]:
        with ExitStack() as copies:
            traces: list[Source] = []
            for source in files:
                try:
                    yield from self._read(source, traces, saved, copies)
                except Rejected as error:
                    self._reject(source.name, error)
            if traces:
                yield from self._classify(traces)
        for topic in topics:
            yield from self._read_topic(self._topic(topic))

    def _read(
        self, source: Source, traces: list[Source], saved: list[Arm], copies: ExitStack
    ) -> Iterator[StoredRecord]:
        """Yields a file's records. Traces are kept for later, because one may be spread over several files."""
        head, chunks = open_source(source)
        sniffed = sniff(as_utf8(head, chunks) if is_text(head) else chunks, self._limits)
        if sniffed.kind == "traces":
            traces.append(source if source.size is not None else _copy(source, sniffed.chunks, copies))
        elif sniffed.kind == "baseline":
            saved.append(decode_baseline(b"".join(sniffed.chunks).removeprefix(b"\xef\xbb\xbf"), source.name))
        elif sniffed.kind != "empty":
            for line, found in read_records(sniffed, self._limits):
                if isinstance(found, Rejected):
                    self._reject(f"{source.name}:{line}", found)
                else:
                    yield found

    def _classify(self, sources: list[Source]) -> Iterator[StoredRecord]:
        with spooled(read_sources(sources, self._limits, self._reject), self._limits) as spool:
            self.notes += [f"{note}." for note in spool.notes()]
            for where, trace in spool.traces():
                try:
                    if isinstance(trace, Rejected):
                        raise trace
                    yield from (decode_entry(encode_record(each)) for each in self._pipeline.classify(trace).records)
                except Rejected as error:
                    self._reject(where, error)

    def _read_topic(self, topic: str) -> Iterator[StoredRecord]:
        # Imported here because the Kafka client costs start-up time that files have no use for.
        from classifier.kafka.scan import open_scan

        if topic == self._pipeline.settings.kafka.input_topic:
            raise UsageError(f"{topic} holds traces, not records. Pipe `trace-classifier replay` into this command.")
        with open_scan(self._pipeline.settings.kafka, topic, self._window) as scan:
            if scan.trimmed:
                self.notes.append(f"Retention may have removed the start of this range from {topic}.")
            for message in scan:
                try:
                    if message.value is not None:
                        yield decode_entry(message.value)
                except Rejected as error:
                    self._reject(scan.place(message.partition, message.offset), error)


def _expand(name: str) -> list[str]:
    """Expands a quoted file pattern, so that several files can be one argument."""
    if os.path.lexists(name) or not glob.has_magic(name):
        return [name]
    if found := sorted(glob.glob(os.path.expanduser(name), recursive=True)):
        return found
    raise UsageError(f"no file matches {name!r}. Check the pattern.")


def _copy(source: Source, chunks: Chunks, copies: ExitStack) -> Source:
    try:
        path = Path(copies.enter_context(tempfile.TemporaryDirectory())) / "traces"
        with path.open("wb") as file:
            file.writelines(chunks)
    except OSError as error:
        raise UsageError(
            f"cannot write a temporary file: {error.strerror}. Point TMPDIR at a folder with room."
        ) from None
    return _CopiedPipe(path, original=source.name)
