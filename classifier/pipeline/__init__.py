"""The stages in a row. The worker, `local`, `classify` and `replay` are shells round this."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from classifier.config.settings import Settings
from classifier.decode import build_trace, decode_message
from classifier.dialects import read_runs
from classifier.model.record import Record
from classifier.model.run import Run
from classifier.model.spans import Fragment, Trace
from classifier.rubric import Rubric, load_rubric
from classifier.rubric.engine.records import build_records


@dataclass(slots=True)
class Classified:
    """What came of one trace: records, or the reason why there are none."""

    records: list[Record]
    skipped: str | None
    duplicate_spans: int


class Pipeline:
    def __init__(self, settings: Settings, rubric: Rubric | None = None) -> None:
        self.settings = settings
        self.rubric = rubric or load_rubric(settings.rubric, settings.parameters, settings.runs.attribute_aliases)

    def decode(self, message: bytes) -> list[Fragment]:
        """One fragment for each trace in the message. Raises Rejected."""
        return decode_message(message, self.settings.limits)

    def classify(self, fragments: Sequence[Fragment], incomplete_reason: str | None = None) -> Classified:
        """Classify the fragments of one trace. Raises Rejected when they do not make a readable trace."""
        trace = build_trace(fragments, self.settings.limits)
        trace.incomplete_reason = incomplete_reason
        runs, skipped = self.runs(trace)
        return Classified(self.records(runs), skipped, trace.duplicate_spans)

    def runs(self, trace: Trace) -> tuple[list[Run], str | None]:
        """The trace's runs, or the reason why it has none."""
        runs, skipped = read_runs(trace, self.settings.runs)
        wanted = [run for run in runs if self._wants(run.service_name or "")]
        return wanted, "service_excluded" if runs and not wanted else skipped

    def records(self, runs: Sequence[Run]) -> list[Record]:
        """The records of one trace's runs, which are measured together because checkpoints see each other."""
        return build_records(runs, self.rubric, self.settings.runs)

    def _wants(self, service: str) -> bool:
        include, exclude = self.settings.runs.include_services, self.settings.runs.exclude_services
        if include and not any(fnmatchcase(service, pattern) for pattern in include):
            return False
        return not any(fnmatchcase(service, pattern) for pattern in exclude)
