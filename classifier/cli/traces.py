"""The traces of files and of the input topic, for `explain` and the `rubric` commands."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain

from classifier.analysis.sources.files import Sniffed, read_records, sniff
from classifier.analysis.sources.reader import TOPIC_PREFIX, entries_of, expand_pattern
from classifier.analysis.sources.store import stored
from classifier.cli.reading import Reading, progress, with_progress
from classifier.commands.finding import Found, Piece, Wanted, find_trace
from classifier.decode.compression import as_utf8, is_text
from classifier.files.reading import spooled
from classifier.files.sources import Source, find_sources, open_source
from classifier.files.spool import Spool
from classifier.model.errors import Rejected, UsageError
from classifier.model.prose import plural
from classifier.model.reasons import SkippedTraces
from classifier.model.run import Run
from classifier.model.spans import Fragment, Trace
from classifier.model.time_range import TimeRange
from classifier.pipeline import Pipeline
from classifier.tally.entries import CountedRun
from classifier.tally.selection import Selection
from classifier.tally.stored import StoredFeedback
from classifier.tally.verdicts import Settler

_ALL_TIME = TimeRange()


class Traces(Reading, ExitStack):
    """The traces that a command line names. They are read once, and kept in a temporary file until this is closed.

    Files of records often lie beside the traces that they came from. Only their feedback is read.
    """

    def __init__(self, names: Sequence[str], pipeline: Pipeline, window: TimeRange = _ALL_TIME) -> None:
        Reading.__init__(self, [], pipeline.settings.limits)
        ExitStack.__init__(self)
        self._pipeline, self._window, kafka = pipeline, window, pipeline.settings.kafka
        paths = [name for name in names if not name.startswith(TOPIC_PREFIX)]
        topics = dict.fromkeys(
            name.removeprefix(TOPIC_PREFIX) or kafka.input_topic for name in names if name not in paths
        )
        for topic in topics.keys() & {kafka.output_topic, kafka.effective_feedback_topic}:
            raise UsageError(f"{topic} holds records, which have no steps. Give {TOPIC_PREFIX} for the input topic.")
        self._topics = []
        for topic in topics:
            from classifier.commands.topic import TopicSearch  # files have no use for the Kafka client

            self._topics.append(TopicSearch(pipeline, topic, time.time(), progress))
        self._of_records: list[Source] = []
        for source in find_sources(path for name in paths for path in expand_pattern(name)):
            (self._of_records if self._records_in(source) else self._sources).append(source)
            self.paths.append(source.path)
        self.has_files = bool(self._sources)

    def find(self, wanted: Wanted) -> Found:
        """Files are searched first, and then each topic. Raises UsageError."""
        if found := self.in_files(wanted):
            return found
        for topic in self._topics:
            if found := topic.find(wanted, self._window):
                return found
        what = f"trace {wanted.trace_id}" if wanted.trace_id else f"trace or task {wanted.text!r}"
        if self._topics:
            hint = "Widen --since and --until." if self._window != _ALL_TIME else "Retention may have removed it."
            source = f"the topic {', '.join(one.name for one in self._topics)} {self._window}".strip()
            raise UsageError(f"{source} has no {what}. {hint}")
        self._refuse_records(len(self._files))
        hint = "Give the `trace_id` or the `id` of a record, as `runs` lists them."
        searched = f"the input has no {what}. {hint} Searched {plural(len(self._files), 'trace')}."
        raise UsageError(" ".join([searched, *self.notes()]))

    def in_files(self, wanted: Wanted) -> Found | None:
        trace = find_trace(wanted, with_progress(self._files, "Searching"))
        return trace and Found(trace[0], [Piece(trace[1])], self.notes())

    def feedback_on(
        self, trace_ids: Collection[str], since: int | None
    ) -> Iterator[Sequence[Fragment] | StoredFeedback]:
        """The traces that name one of these ids, and so may judge its run, and the feedback records that do."""
        raw = [bytes.fromhex(one) for one in trace_ids]
        for _, trace in self._files.traces():
            if trace[0].trace_id in trace_ids or any(one in fragment.payload for fragment in trace for one in raw):
                yield trace
        for topic in self._topics:
            yield from topic.naming(trace_ids, since)
        yield from (one for one in self._stored_feedback() if one.trace_id in trace_ids)

    def runs(self, activity: str, trace_ids: Collection[str] | None = None) -> Iterator[tuple[Trace, list[Run]]]:
        """Each trace that has a run in the time range, or each of those named."""
        for where, fragments in with_progress(self._everything, activity):
            if trace_ids is None or fragments[0].trace_id in trace_ids:
                try:
                    runs = self._pipeline.runs(trace := self._pipeline.trace(fragments))[0]
                except Rejected as error:
                    self.reject(where, error)
                    continue
                times = [run.end_ns or run.start_ns for run in runs]
                if any(self._window == _ALL_TIME or (one and one // 10**6 in self._window) for one in times):
                    yield trace, runs

    def counted(self, selection: Selection) -> Iterator[CountedRun]:
        """The selected runs, each with its verdict and its feedback."""
        rubric, window = self._pipeline.rubric, None if self._window == _ALL_TIME else self._window
        settler = Settler({bucket.id: bucket for bucket in rubric.buckets}, rubric.parameters.judge_name)
        traces = with_progress(self._everything, "Classifying")
        entries = entries_of(traces, self._pipeline, self.reject, SkippedTraces(), self._notes)
        with stored(chain(entries, self._stored_feedback()), selection, settler, window) as store:
            self._notes += selection.notes
            if store.out_of_range and not self._topics:
                self._notes.append(f"{plural(store.out_of_range, 'run')} with no time, or not {window}, left out")
            if store.unmatched_feedback and not (self._topics and window):
                self._notes.append(f"{plural(store.unmatched_feedback, 'evaluation')} matched no run")
            for arm in store.groups.values():
                yield from store.runs(arm)

    def notes(self) -> list[str]:
        rejected = self._rejected_by_reason.total()
        return [f"{plural(rejected, 'piece')} of input could not be read, and may belong to a trace."] * bool(rejected)

    @cached_property
    def _files(self) -> Spool:
        return self.enter_context(spooled(self._fragments(), self._limits, self.reject))

    @cached_property
    def _everything(self) -> Spool:
        topics = (topic.fragments(self._window, self.reject) for topic in self._topics)
        spool = self.enter_context(spooled(chain(self._fragments(), *topics), self._limits, self.reject))
        self._notes += spool.notes()
        self._refuse_records(len(spool))
        return spool

    def _stored_feedback(self) -> Iterator[StoredFeedback]:
        for source in self._of_records:
            sniffed = self._records_in(source)
            for line, entry in read_records(sniffed, self._limits) if sniffed and sniffed.kind != "baseline" else ():
                if isinstance(entry, Rejected):
                    self.reject(f"{source.name}:{line}", entry)
                elif isinstance(entry, StoredFeedback):
                    yield entry

    def _records_in(self, source: Source) -> Sniffed | None:
        """The file, if it holds records, feedback or a baseline. A pipe counts as traces: it can be read only once."""
        with suppress(Rejected):
            head, chunks = open_source(source) if source.size is not None else (b"", iter(()))
            sniffed = sniff(as_utf8(head, chunks), self._limits) if is_text(head) else None
            return sniffed if sniffed and sniffed.kind not in ("traces", "empty") else None
        return None

    def _refuse_records(self, traces: int) -> None:
        if not traces and (self._of_records or self._rejected_by_reason["already_classified"]):
            raise UsageError(
                f"{self._of_records[0].name if self._of_records else 'the input'} holds records, not traces, and a "
                f"record has no steps. Give the trace files that they were made from, or {TOPIC_PREFIX} for the topic."
            )
