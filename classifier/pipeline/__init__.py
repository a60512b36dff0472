"""The stages in a row. The worker, `local`, `classify` and `replay` are shells round this."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from classifier.config.settings import Settings
from classifier.dialects import agent_like_scopes
from classifier.dialects.spans.evaluations import find_feedback, only_carries_feedback
from classifier.model.feedback import FeedbackRecord
from classifier.model.reasons import SKIPPED
from classifier.model.record import Record
from classifier.model.run import Run
from classifier.model.spans import Fragment
from classifier.model.staging import Staged, alone, together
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


class Pipeline(RunReader):
    def __init__(self, settings: Settings, rubric: Rubric | None = None) -> None:
        super().__init__(settings)
        self.rubric = rubric or try_rubric(settings).rubric

    def classify(self, fragments: Sequence[Fragment], incomplete_reason: str | None = None) -> Classified:
        """Classify the fragments of one trace. Raises Rejected when they do not make a readable trace."""
        return alone(self._classify((fragments, incomplete_reason), []))

    def classify_many(self, traces: Sequence[_Given]) -> list[Classified | Exception]:
        """What `classify` gives or raises for each of a few dozen small traces, which are quicker together."""
        unmeasured: list[MeasuredRun] = []
        return together(self._classify(given, unmeasured) for given in traces)

    def records(self, runs: Sequence[Run]) -> list[Record]:
        """The records of one trace's runs, which are measured together because checkpoints see each other."""
        return build_records(runs, self.rubric, self.settings.runs)

    def records_of(self, measured: list[MeasuredRun]) -> list[Record]:
        """The same, once their open rules have been run."""
        settings = self.settings.runs
        return [record_of(one, self.rubric, settings) for one in self.rubric.finish(measured, settings.excerpts)]

    def _classify(self, given: _Given, unmeasured: list[MeasuredRun]) -> Staged[Classified]:
        """`unmeasured` is shared by the traces that go together, so that each rule is run on many at once."""
        trace = self.trace(given[0])
        trace.incomplete_reason = given[1] or trace.incomplete_reason
        yield
        runs, skipped = yield from self._staged_runs(trace)
        found = find_feedback(trace, runs)
        if skipped == "service_excluded":
            found = [one for one in found if one.trace_id != trace.trace_id]
        elif found and skipped and only_carries_feedback(trace, skipped):
            skipped = None
        scopes = agent_like_scopes(trace.spans) if skipped and SKIPPED[skipped].cure else ()
        yield
        planned = [self.rubric.plan(run) for run in runs]
        unmeasured += planned
        yield
        run_open_rules(unmeasured, self.settings.runs.excerpts)
        unmeasured.clear()
        records = self.records_of(planned)
        feedback = feedback_records(found, records, self.rubric) if found else []
        return Classified(records, skipped, trace.duplicate_spans, scopes, runs, feedback)
