"""Reads the sources that a command line names: records, feedback, raw traces, a topic or a saved baseline."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from classifier.analysis.arms import Counted, count_stored
from classifier.analysis.sources.files import Read, decode_baseline, read_records, sniff
from classifier.analysis.sources.store import RunStore, stored
from classifier.config.settings import KafkaSettings
from classifier.decode.compression import as_utf8, is_text
from classifier.files.reading import OnRejected, read_sources, spooled
from classifier.files.sources import Source, find_sources, open_source
from classifier.model.errors import Rejected, UsageError
from classifier.model.feedback import encode_feedback
from classifier.model.prose import plural
from classifier.model.reasons import SKIPPED, SkippedTraces
from classifier.model.record import encode_record
from classifier.model.spans import Fragment
from classifier.model.time_range import TimeRange
from classifier.tally.arm import Arm, Per
from classifier.tally.entries import CountedRun, Entry, decode_entry
from classifier.tally.selection import FEEDBACK, Selection
from classifier.tally.stored import StoredFeedback
from classifier.tally.verdicts import Settler

if TYPE_CHECKING:
    from classifier.pipeline import Pipeline

TOPIC_PREFIX = "kafka:"
_SCOPES_SHOWN = 5
_EARLY_MS = 3_600_000
"""How long before a run's end its record or a verdict may be dated. Clocks differ, and a verdict can come first."""


class ArmReader:
    """Reads and counts sources. `notes` gathers what a reader of the results should know about the input."""

    def __init__(
        self,
        pipeline: "Pipeline",
        window: TimeRange,
        on_rejected: OnRejected,
        per: Per = "run",
        feedback: Sequence[str] = (),
    ) -> None:
        """`feedback` names sources whose feedback is read beside every arm."""
        self._pipeline, self._window, self._on_rejected, self._feedback = pipeline, window, on_rejected, feedback
        self._limits = pipeline.settings.limits
        self.rubric = {bucket.id: bucket for bucket in pipeline.rubric.buckets}
        self._per, self.settler = per, Settler(self.rubric, pipeline.rubric.parameters.judge_name)
        self.notes: list[str] = []
        self.rejected = self.bytes_read = 0
        self.skipped: dict[str, int] = {}
        """Raw traces that gave no run, by reason."""
        self.read_traces = False
        """Some files held raw traces, and not records."""

    def count(
        self,
        names: Sequence[str],
        selection: Selection,
        *,
        for_comparing: bool,
        baseline: Arm | None = None,
        beside: Sequence[str] = (),
    ) -> Counted:
        """One arm for each group. `baseline` is the arm that these will be compared with, and `beside` the other
        arm's sources. Files that are compared with a topic are taken whole, since the time range is meant for it."""
        whole = _has_topic(beside) and not _has_topic(names)
        saved: list[Arm] = []
        with self._stored(names, selection, saved, whole) as store:
            if self._per == "conversation" and store.groups:
                self._note_conversations(store, names)
            counted = count_stored(store, self._per, for_comparing=for_comparing, baseline=baseline)
        if not saved:
            return counted
        if len(saved) > 1 or counted.arms or selection.by:
            raise UsageError(f"{self.describe(names)}: a saved baseline is one whole arm. Give it alone, with no --by.")
        if saved[0].per != self._per:
            raise UsageError(
                f"{self.describe(names)} was saved per {saved[0].per}. Give --per {saved[0].per}, or save it again "
                f"with --per {self._per}."
            )
        if selection.filters:
            self.notes.append("--where does not apply to a saved baseline, which is used as it was saved.")
        return Counted({(): saved[0]}, saved[0].runs)

    @contextmanager
    def runs(self, names: Sequence[str], selection: Selection) -> Iterator[RunStore]:
        """The runs themselves."""
        saved: list[Arm] = []
        with self._stored(names, selection, saved) as store:
            if saved:
                raise UsageError(f"{self.describe(names)}: a saved baseline holds counts, not runs. Give records.")
            yield store

    @contextmanager
    def _stored(
        self, names: Sequence[str], selection: Selection, saved: list[Arm], whole: bool = False
    ) -> Iterator[RunStore]:
        extra = (entry for entry in self.entries(self._feedback, []) if isinstance(entry, StoredFeedback))
        window = None if whole or self._window == TimeRange() else self._window
        entries = chain(self.entries(names, saved), extra)
        with stored(entries, selection, self.settler, window, self._pipeline.settings.http.trace_link) as store:
            source = self.describe(names)
            self.notes += [note for note in selection.notes if note not in self.notes]
            # A topic is read from before the range, so there its other runs are worth a word only if it has none.
            if store.out_of_range and not (_has_topic(names) and store.groups):
                left_out = plural(store.out_of_range, "record")
                self.notes.append(f"{left_out} left out, whose runs have no time or did not end {window}.")
            if store.replaced:
                kept = "The last of each was counted" + ", or the last complete one" * store.has_incomplete
                self.notes.append(f"{plural(store.replaced, 'record')} of {source} repeated an id. {kept}.")
            if not store.groups and store.left_out:
                self.notes.append(f"--where left out all {plural(store.left_out, 'record')} of {source}.")
            if FEEDBACK in selection.names and not store.feedback and not saved:
                self.notes.append(f"No feedback was read with {source}. Give its file as a source too.")
            # Feedback that is read beside both arms holds the other arm's too, which is no cause for a warning.
            expected = self._feedback and (store.unmatched_feedback < store.feedback or not store.groups)
            if store.unmatched_feedback and not expected:
                feedback = f"{store.unmatched_feedback:,} of {plural(store.feedback, 'feedback record')}"
                self.notes.append(f"{feedback} matched no run of {source}.")
            yield store

    def _note_conversations(self, store: RunStore, names: Sequence[str]) -> None:
        if not store.has_conversations:
            self.notes.append(f"No run of {self.describe(names)} names a conversation, so each counts as one.")
        elif store.sampled:
            self.notes.append(
                "These runs were sampled. Unless whole conversations were kept or dropped together, some lack turns, "
                "and their rates are rough. Rates per run are not affected."
            )

    def describe(self, names: Sequence[str]) -> str:
        shown = [self._describe(name) for name in names]
        return ", ".join(shown) if len(shown) < 3 else f"{shown[0]} and {len(shown) - 1} more"

    def _describe(self, name: str) -> str:
        if name.startswith(TOPIC_PREFIX):
            return f"topic {self._topic(name)} {self._window}".strip()
        return "standard input" if name == "-" else Source(Path(name)).name

    def _topic(self, name: str) -> str:
        return name.removeprefix(TOPIC_PREFIX) or self._pipeline.settings.kafka.output_topic

    def _reject(self, where: str, error: Rejected) -> None:
        self.rejected += 1
        self._on_rejected(where, error)

    def entries(self, names: Sequence[str], saved: list[Arm]) -> Iterator[Entry]:
        """Every run and evaluation, as it is read. Runs outside the time range are among them."""
        yield from self._file_entries(_files(names), saved)
        topics = (self._topic(name) for name in names if name.startswith(TOPIC_PREFIX))
        kafka = self._pipeline.settings.kafka
        for topic in dict.fromkeys(topics):
            for name in (topic, *(name for name in topics_beside(kafka, topic) if _exists(kafka, name))):
                yield from self._topic_entries(name)

    def size(self, names: Sequence[str]) -> int | None:
        """What `bytes_read` will come to, unless a pipe is read. Raises UsageError for a file that does not exist."""
        sizes = [source.size for source in _files(names)]
        return None if None in sizes else sum(filter(None, sizes))

    def _count_bytes(self, size: int) -> None:
        self.bytes_read += size

    def _topic_entries(self, topic: str) -> Iterator[Entry]:
        """Reads to the topic's end, since a backlog's records and a run's verdicts are written any time later."""
        from classifier.kafka.scan import open_scan  # late, since files have no use for the client

        with open_scan(self._pipeline.settings.kafka, topic, written_in(self._window)) as scan:
            if scan.trimmed:
                self.notes.append(f"Retention may have removed the start of this range from {topic}.")
            for message in scan:
                try:
                    if message.value is not None:
                        yield topic_entry(message.value, message.timestamp)
                except Rejected as error:
                    self._reject(scan.place(message.partition, message.offset), error)

    def _file_entries(self, files: list[Source], saved: list[Arm]) -> Iterator[Entry]:
        traces: list[Source] = []
        for source in files:
            try:
                head, chunks = open_source(source, self._count_bytes)
                kind, chunks = sniffed = sniff(as_utf8(head, chunks) if is_text(head) else chunks, self._limits)
                if kind == "traces":  # kept for later, because a trace may be spread over several files
                    traces.append(source if source.size is not None else replace(source, begun=chunks))
                elif kind == "baseline":
                    saved.append(decode_baseline(b"".join(chunks).removeprefix(b"\xef\xbb\xbf"), source.name))
                elif kind != "empty":
                    yield from self._records(source, read_records(sniffed, self._limits), len(files) > 1)
            except Rejected as error:
                self._reject(source.name, error)
        if traces:
            self.read_traces = True
            yield from self._classify(traces)

    def _records(self, source: Source, read: Read, with_places: bool) -> Iterator[Entry]:
        for line, found in read:
            if isinstance(found, Rejected):
                self._reject(f"{source.name}:{line}", found)
                continue
            if with_places and isinstance(found, CountedRun):
                found.source = f"{source.name}:{line}"
            yield found

    def _classify(self, sources: list[Source]) -> Iterator[Entry]:
        skipped = SkippedTraces()
        with spooled(read_sources(sources, self._limits, self._reject), self._limits, self._reject) as spool:
            self.notes += [f"{note}." for note in spool.notes()]
            yield from entries_of(spool.traces(), self._pipeline, self._reject, skipped, self.notes)
        self.skipped = dict(skipped.by_reason + Counter(self.skipped))


def entries_of(
    traces: Iterable[tuple[str, Sequence[Fragment] | Rejected]],
    pipeline: "Pipeline",
    reject: OnRejected,
    skipped: SkippedTraces,
    notes: list[str],
) -> Iterator[Entry]:
    """Classifies traces, and at the end adds notes on those that gave no run."""
    any_run = False
    for where, trace in traces:
        try:
            if isinstance(trace, Rejected):
                raise trace
            classified = pipeline.classify(trace)
            if classified.skipped:
                skipped.add(classified.skipped, classified.scopes, where)
            for record in classified.records:
                any_run = True
                yield structs.replace(decode_entry(encode_record(record)), source=where)
            # A transcript's own judge is in its record, and as feedback would only repeat the pass rate.
            if classified.feedback and any(fragment.kind != "transcript" for fragment in trace):
                yield from map(decode_entry, map(encode_feedback, classified.feedback))
        except Rejected as error:
            reject(where, error)
    notes += _skipped_notes(skipped, any_run)


def topic_entry(value: bytes, timestamp: int) -> Entry:
    """A message's record or feedback. A run that has no time gets the message's."""
    entry = decode_entry(value)
    if isinstance(entry, CountedRun) and entry.ended is None:
        entry.ended = timestamp / 1000
    return entry


def _files(names: Sequence[str]) -> list[Source]:
    return find_sources(path for name in names if not name.startswith(TOPIC_PREFIX) for path in expand_pattern(name))


def _has_topic(names: Sequence[str]) -> bool:
    return any(name.startswith(TOPIC_PREFIX) for name in names)


def expand_pattern(name: str) -> list[str]:
    """Expands a quoted file pattern, so that several files can be one argument."""
    if os.path.lexists(name) or not glob.has_magic(name):
        return [name]
    if found := sorted(glob.glob(os.path.expanduser(name), recursive=True)):
        return found
    raise UsageError(f"no file matches {name!r}. Check the pattern.")


def _skipped_notes(skipped: SkippedTraces, any_run: bool) -> Iterator[str]:
    """Traces that are plainly no agent's are mentioned only when there is nothing else."""
    for reason, traces in skipped.by_reason.most_common():
        meaning, cure = SKIPPED[reason]
        if cure or not any_run:
            scopes = ", ".join(skipped.scopes(reason)[:_SCOPES_SHOWN])
            facts = f"{reason}; first in {skipped.first[reason]}" + (f"; scopes: {scopes}" if scopes else "")
            like = f" that look{'s' * (traces == 1)} like an agent's" if cure else ""
            yield f"{plural(traces, 'trace')}{like} gave no run ({facts}). {meaning}. {cure and cure + '.'}".strip()


def topics_beside(settings: KafkaSettings, topic: str) -> list[str]:
    """Those that are read with this one, if they exist."""
    if topic == settings.input_topic:
        raise UsageError(f"{topic} holds traces, not records. Pipe `trace-classifier replay` into this command.")
    return [settings.effective_feedback_topic] if topic == settings.output_topic else []


def written_in(window: TimeRange) -> TimeRange:
    """The times of the messages about the runs that ended in the window."""
    return TimeRange(None if window.since is None else max(0, window.since - _EARLY_MS))


def _exists(settings: KafkaSettings, topic: str) -> bool:
    from kafka.errors import KafkaError

    from classifier.kafka.clients import make_consumer

    try:
        with closing(make_consumer(settings)) as consumer:
            return topic in consumer.topics()
    except KafkaError as error:
        raise UsageError(f"cannot list the topics: {error}. Check the broker, then run this again.") from None
