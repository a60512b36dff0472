"""`serve`: the page, over stored records and feedback in place of one worker's own counts."""

import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import islice

import structlog

from classifier.analysis.sources.reader import TOPIC_PREFIX, ArmReader
from classifier.commands.serve.steps import StepFinder
from classifier.commands.serve.topics import Follower
from classifier.config.settings import HttpSettings
from classifier.files.reading import OnRejected
from classifier.model.errors import Rejected, UsageError
from classifier.model.prose import plural
from classifier.model.time_range import TimeRange
from classifier.monitoring.web import Listener, listen, page_app
from classifier.monitoring.web.page import Page, compile_templates
from classifier.monitoring.web.status import Notice, Status, TraceSource, kafka_source
from classifier.pipeline import Pipeline
from classifier.tally.arm import Arm
from classifier.tally.entries import CountedRun, Entry
from classifier.tally.history import History
from classifier.tally.timeline import WEEK

PORT = 9465
_BATCH = 2000
_FLUSH_SECONDS = 1


class Server:
    """`run` reads the files and then follows the topics, while other threads serve the page."""

    def __init__(self, pipeline: Pipeline, names: Sequence[str], since: int | None, on_rejected: OnRejected) -> None:
        """Without `since`, files are read whole and topics for the last week. Raises UsageError."""
        self._pipeline, self._names, self._on_rejected = pipeline, names, on_rejected
        self._started_at, self._stop = time.time(), threading.Event()
        self._reader = ArmReader(pipeline, TimeRange(), self._reject)
        self._files = [name for name in names if not name.startswith(TOPIC_PREFIX)]
        self._size = self._reader.size(self._files)
        topics = [name.removeprefix(TOPIC_PREFIX) for name in names if name not in self._files]
        self._since, self._topics_since = since, round((self._started_at - WEEK) * 1000) if since is None else since
        self._follower = Follower(pipeline.settings.kafka, topics, self._topics_since, self._reject) if topics else None
        span = max(WEEK, self._started_at - self._topics_since / 1000) if topics and not self._files else None
        self.history = History(pipeline.settings.metrics, self._reader.settler, span=span)
        self._read = {"Records read": 0, "Feedback read": 0, "Outside the time range": 0, "Unreadable": 0}
        self._last_rejection, self._caught_up = "", False

    def listen(
        self, http: HttpSettings, steps: StepFinder, flags: Sequence[str] = ()
    ) -> AbstractContextManager[Listener]:
        """`flags` go into the commands that the page offers."""
        pipeline, is_live = self._pipeline, self._follower is not None
        if is_live:
            worker = TraceSource("", {}, flags=flags).command("run")
            ways = {"Start a worker, which writes the records that this page reads:": worker}
            ways |= kafka_source(pipeline.settings.kafka).ways_to_fill
        else:
            remedy = "trace-classifier classify TRACE_FILES > records.jsonl\ntrace-classifier serve records.jsonl"
            ways = {"The files hold no run in the time range. Check them and --since, or make records:": remedy}
        scope = f"The runs{' of all workers' * is_live} in {self._reader.describe(self._names)}"
        source = TraceSource(f"{scope}, by when they ended.", ways, self._names, steps.sources, flags)
        compile_templates()
        page = Page(self.history, self.status, http, source, pipeline.conventions, steps, is_live, self._since)
        return listen(page_app(page, lambda: None, self.ready), http, "--host and --port", threads=8)

    def run(self) -> None:
        """Until `stop`. Raises UsageError for a source that holds no runs but only counts."""
        baselines: list[Arm] = []
        entries = self._reader.entries(self._files, baselines)
        while (batch := list(islice(entries, _BATCH))) and not self._stop.is_set():
            self._add(batch, self._since)
        if baselines:
            raise UsageError("a saved baseline holds counts, not runs. Give records.")
        flushed = 0.0
        for batch in self._follower.batches(self._stop) if self._follower else [[]]:
            self._add(batch, self._topics_since)
            # A view would otherwise have to count all that has come since the last view.
            if (not self._follower or self._follower.has_caught_up) and time.monotonic() > flushed + _FLUSH_SECONDS:
                self.history.flush()
                flushed = time.monotonic()
                if not self._caught_up:
                    self._caught_up, seconds = True, round(time.time() - self._started_at, 1)
                    structlog.get_logger().info("caught up", records=self._read["Records read"], seconds=seconds)
        self._stop.wait()

    def stop(self) -> None:
        self._stop.set()

    def ready(self) -> str | None:
        return (self._follower and self._follower.problem) or (None if self._caught_up else "catching up")

    def status(self) -> Status:
        follower, read = self._follower, self._read
        notices = [
            Notice(f"input-{n}", "About the input", note.rstrip(".")) for n, note in enumerate(self._reader.notes)
        ]
        if read["Unreadable"]:
            headline = f"{plural(read['Unreadable'], 'piece')} of input could not be read"
            notices.append(Notice("unreadable", headline, f"The last one: {self._last_rejection.rstrip('.')}"))
        problem = follower.problem if follower else None
        if problem:
            cause = f"The figures may lack the latest runs: {problem.rstrip('.')}"
            notices.append(Notice("kafka", "Kafka cannot be read", cause))
        figures = read | ({"Lag, in messages": follower.lag} if follower and follower.lag is not None else {})
        progress = follower.progress() if follower else None
        if self._size and progress is None and not self._reader.read_traces:
            progress = min(1, self._reader.bytes_read / self._size)
        by_title = {title: {"": float(count)} for title, count in figures.items()}
        state, catching_up = problem and "not reading", not self._caught_up and not problem
        return Status(self._pipeline.rubric, self._started_at, state, notices, by_title, catching_up, progress)

    def _add(self, entries: Iterable[Entry], since: int | None) -> None:
        in_range = []
        for entry in entries:
            self._read["Records read" if isinstance(entry, CountedRun) else "Feedback read"] += 1
            if isinstance(entry, CountedRun):
                if since is not None and (entry.ended is None or round(entry.ended * 1000) < since):
                    self._read["Outside the time range"] += 1
                    continue
                # Runs with no time share one, or the order in which they were read could look like a rise.
                entry.ended = entry.ended or self._started_at
            in_range.append(entry)
        self.history.add(in_range)

    def _reject(self, where: str, error: Rejected) -> None:
        self._read["Unreadable"] += 1
        self._last_rejection = f"{where}: {error}"
        self._on_rejected(where, error)
