"""What `explain` and `rubric add-case` share: looking for one trace in files."""

from collections.abc import Iterator, Sequence

from classifier.analysis.sources.files import sniff
from classifier.analysis.sources.reader import expand_pattern
from classifier.cli.reading import Reading
from classifier.commands.finding import FoundTrace, Wanted, find_trace, not_found
from classifier.config.settings import LimitSettings
from classifier.decode.compression import as_utf8, is_text
from classifier.files.sources import Source, find_sources, open_source
from classifier.model.errors import Rejected, UsageError
from classifier.model.prose import plural
from classifier.model.spans import Fragment


class TraceFiles(Reading):
    """Passes over files of records, which often lie beside the traces that they came from."""

    def __init__(self, paths: Sequence[str], limits: LimitSettings) -> None:
        super().__init__([], limits)
        self._of_records: list[Source] = []
        for source in find_sources(path for name in paths for path in expand_pattern(name)):
            (self._of_records if _holds_records(source, limits) else self._sources).append(source)
        self._searched = 0

    def find(self, wanted: Wanted) -> FoundTrace | None:
        return find_trace(wanted, self._counted())

    def notes(self) -> list[str]:
        rejected = self._rejected_by_reason.total()
        return [f"{plural(rejected, 'piece')} of input could not be read, and may belong to a trace."] * bool(rejected)

    def not_found(self, wanted: Wanted, other_sources: str = "") -> UsageError:
        if (self._of_records or self._rejected_by_reason["already_classified"]) and not self._searched:
            name = self._of_records[0].name if self._of_records else "the input"
            return UsageError(
                f"{name} holds records, not traces, and a record has no steps. "
                f"Give the trace files that they were made from{other_sources}."
            )
        error = not_found(wanted, "the input")
        return UsageError(" ".join([f"{error} Searched {plural(self._searched, 'trace')}.", *self.notes()]))

    def _counted(self) -> Iterator[tuple[str, Sequence[Fragment]]]:
        for trace in self.traces("Searching"):
            self._searched += 1
            yield trace


def _holds_records(source: Source, limits: LimitSettings) -> bool:
    """A pipe cannot be read twice, so it is taken for traces."""
    if source.size is None:
        return False
    try:
        head, chunks = open_source(source)
        return is_text(head) and sniff(as_utf8(head, chunks), limits).kind not in ("traces", "empty")
    except Rejected:
        return False
