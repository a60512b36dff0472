"""The stages before the rubric: from bytes to runs."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from classifier.config.settings import Settings
from classifier.decode import build_trace, decode_message
from classifier.dialects import read_runs
from classifier.dialects.conventions.lookup import Conventions, only_shipped
from classifier.dialects.conventions.spec import load_conventions
from classifier.model.errors import Rejected, UsageError
from classifier.model.run import Run
from classifier.model.spans import Fragment, Trace
from classifier.model.staging import Staged, alone


class RunReader:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        own = [convention for path in settings.runs.conventions for convention in load_conventions(path)]
        self.conventions = Conventions(own) if own else only_shipped()

    def decode(self, message: bytes) -> list[Fragment]:
        """One fragment for each trace in the message. Raises Rejected."""
        return decode_message(message, self.settings.limits)

    def trace(self, fragments: Sequence[Fragment]) -> Trace:
        """Raises Rejected when the fragments do not make a readable trace."""
        return build_trace(fragments, self.settings.limits)

    def runs(self, trace: Trace) -> tuple[list[Run], str | None]:
        """The trace's runs in the services that are wanted, or the reason why it has none."""
        return alone(self._staged_runs(trace))

    def _staged_runs(self, trace: Trace) -> Staged[tuple[list[Run], str | None]]:
        runs, skipped = yield from read_runs(trace, self.settings.runs, self.conventions)
        wanted = [run for run in runs if self.wants(run.service_name or "")]
        return wanted, "service_excluded" if runs and not wanted else skipped

    def read_file(self, path: Path) -> list[Run]:
        """Every run in a file, whatever its service. Raises UsageError for any part that cannot be read."""
        from classifier.files.reading import read_traces  # few commands need it

        def refuse(where: str, rejected: Rejected) -> None:
            raise UsageError(f"{where}: {rejected}")

        traces = map(self.trace, read_traces([path], self.settings.limits, refuse))
        return [run for trace in traces for run in alone(read_runs(trace, self.settings.runs, self.conventions))[0]]

    def wants(self, service: str) -> bool:
        include, exclude = self.settings.runs.include_services, self.settings.runs.exclude_services
        if include and not any(fnmatchcase(service, pattern) for pattern in include):
            return False
        return not any(fnmatchcase(service, pattern) for pattern in exclude)
