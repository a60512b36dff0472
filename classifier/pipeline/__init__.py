"""The stages in a row. The worker, `local`, `classify` and `replay` are shells round this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from classifier.config.settings import Settings
from classifier.dialects import agent_like_scopes
from classifier.dialects.spans.evaluations import FoundFeedback, find_feedback, only_carries_feedback
from classifier.model.feedback import FeedbackRecord
from classifier.model.reasons import SKIPPED
from classifier.model.record import Record
from classifier.model.run import Run
from classifier.model.spans import Fragment, Trace
from classifier.pipeline.feedback import feedback_records
from classifier.pipeline.rubrics import try_rubric
from classifier.pipeline.runs import RunReader
from classifier.rubric import Rubric
from classifier.rubric.engine.records import build_records, record_of
from classifier.rubric.engine.rubric import MeasuredRun, run_open_rules

_Given = tuple[Sequence[Fragment], str | None]
"""A trace's fragments, and why it is known to be incomplete."""


@dataclass(slots=True)
class Classified:
    """What came of one trace: records, or the reason why there are none. One that only carries feedback has neither."""

    records: list[Record]
    skipped: str | None
    duplicate_spans: int
    scopes: tuple[str, ...] = ()
    """For a skipped trace that looks like an agent's, the instrumentation scopes of the spans that look so."""
    runs: Sequence[Run] = ()
    """The runs behind the records."""
    feedback: list[FeedbackRecord] = field(default_factory=list)
    """One for each evaluation. Those of a run that is not among `records` are unmatched."""


_Planned = tuple[Classified, list[FoundFeedback], list[MeasuredRun]]


def _each(stage: Callable[[Any], Any], inputs: Sequence[Any]) -> list[Any]:
    """What the stage gives or raises for each input. An earlier stage's exception is passed on."""
    results = []
    for one in inputs:
        try:
            results.append(one if isinstance(one, Exception) else stage(one))
        except Exception as error:
            results.append(error)
    return results


class Pipeline(RunReader):
    def __init__(self, settings: Settings, rubric: Rubric | None = None) -> None:
        super().__init__(settings)
        self.rubric = rubric or try_rubric(settings).rubric

    def classify(self, fragments: Sequence[Fragment], incomplete_reason: str | None = None) -> Classified:
        """Classify the fragments of one trace. Raises Rejected when they do not make a readable trace."""
        [classified] = self.classify_many([(fragments, incomplete_reason)])
        if isinstance(classified, Exception):
            raise classified
        return classified

    def classify_many(self, traces: Sequence[_Given]) -> list[Classified | Exception]:
        """What `classify` gives or raises for each of a few dozen small traces.

        Each stage takes them all in turn, which is quicker because its code stays in the processor's cache.
        """
        planned = _each(self._plan, _each(self._read, _each(self._build, traces)))
        runs = [run for one in planned if not isinstance(one, Exception) for run in one[2]]
        run_open_rules(runs, self.settings.runs.excerpts)
        return _each(self._finish, planned)

    def records(self, runs: Sequence[Run]) -> list[Record]:
        """The records of one trace's runs, which are measured together because checkpoints see each other."""
        return build_records(runs, self.rubric, self.settings.runs)

    def records_of(self, measured: list[MeasuredRun]) -> list[Record]:
        """The same, once their open rules have been run."""
        settings = self.settings.runs
        return [record_of(one, self.rubric, settings) for one in self.rubric.finish(measured, settings.excerpts)]

    def _build(self, given: _Given) -> Trace:
        trace = self.trace(given[0])
        trace.incomplete_reason = given[1] or trace.incomplete_reason
        return trace

    def _read(self, trace: Trace) -> tuple[Classified, list[FoundFeedback]]:
        runs, skipped = self.runs(trace)
        found = find_feedback(trace, runs)
        if skipped == "service_excluded":
            found = [one for one in found if one.trace_id != trace.trace_id]
        elif found and skipped and only_carries_feedback(trace, skipped):
            skipped = None
        scopes = agent_like_scopes(trace.spans) if skipped and SKIPPED[skipped].cure else ()
        return Classified([], skipped, trace.duplicate_spans, scopes, runs), found

    def _plan(self, read: tuple[Classified, list[FoundFeedback]]) -> _Planned:
        return *read, [self.rubric.plan(run) for run in read[0].runs]

    def _finish(self, planned: _Planned) -> Classified:
        classified, found, runs = planned
        classified.records = self.records_of(runs)
        classified.feedback = feedback_records(found, classified.records, self.rubric) if found else []
        return classified
