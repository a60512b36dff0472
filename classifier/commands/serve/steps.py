"""An example's steps. A record has none, so its trace is found and read again, as `explain` does it."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from classifier.analysis.sources.reader import TOPIC_PREFIX
from classifier.commands.explain.steps import steps_of
from classifier.commands.finding import Found, Wanted
from classifier.commands.topic import TopicSearch
from classifier.kafka.scan import open_scan
from classifier.model.errors import Rejected, UsageError
from classifier.model.time_range import TimeRange
from classifier.monitoring.metrics.examples import outline
from classifier.pipeline import Pipeline
from classifier.tally.entries import CountedRun
from classifier.tally.ledger import Step

_CONTENT_LENGTH = 600
_NEAR_MS = 300_000
_MAX_MESSAGES = 200_000
"""A topic is searched beyond the run's own time only if it is this short. Traces that were saved come much later."""


@dataclass(frozen=True, slots=True)
class StepFinder:
    pipeline: Pipeline
    sources: Sequence[str]
    """Where traces are, as `explain` takes it."""
    in_files: Callable[[Wanted], Found | None] = lambda wanted: None
    show_content: bool = False

    def __call__(self, run: CountedRun) -> tuple[Sequence[Step], Mapping[int, Mapping[str, Any]]]:
        pipeline = self.pipeline
        if not self.sources:
            raise UsageError("A record has no steps. To see them, start `serve` with --traces and the trace files.")
        wanted = Wanted(run.trace_id or run.id or "", pipeline)
        found = self.in_files(wanted) or self._on_topics(wanted, run)
        if found is None:
            raise UsageError("Its trace was not found. It may be in another file, or retention may have removed it.")
        for piece in found.pieces:
            try:
                trace = piece.trace(pipeline)
            except Rejected as error:
                raise UsageError(f"Its trace cannot be read ({error.reason}). `explain` says more.") from None
            runs = pipeline.runs(trace)[0]
            for again, record in zip(runs, pipeline.records(runs), strict=True):
                if record["id"] == run.id and (piece.run_ids is None or record["span_id"] in piece.run_ids):
                    shown = steps_of(again, _CONTENT_LENGTH) if self.show_content else ()
                    return outline(again, record), {step.position: step.content for step in shown}
        raise UsageError("Its trace does not give this run under these settings. Give `serve` the workers' --config.")

    def _on_topics(self, wanted: Wanted, run: CountedRun) -> Found | None:
        kafka, started, ended = self.pipeline.settings.kafka, int((run.time or 0) * 1000), int((run.ended or 0) * 1000)
        near = TimeRange(max(0, (started or ended) - _NEAR_MS), max(0, ended) + _NEAR_MS)
        for name in (name for name in self.sources if name.startswith(TOPIC_PREFIX)):
            topic = name.removeprefix(TOPIC_PREFIX) or kafka.input_topic
            search = TopicSearch(self.pipeline, topic, time.time(), lambda *_: nullcontext(lambda _: None))
            if found := search.find(wanted, near):
                return found
            with open_scan(kafka, topic, TimeRange()) as scan:
                is_short = scan.size <= _MAX_MESSAGES
            if is_short and (found := search.find(wanted, TimeRange())):
                return found
        return None
