"""Reading files into traces, with rejections and progress on stderr."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import typer

from classifier.config.settings import LimitSettings
from classifier.files.reading import read_sources, spooled
from classifier.files.sources import Source, find_sources
from classifier.files.spool import Placed, Spool
from classifier.model.errors import Rejected
from classifier.model.prose import plural
from classifier.model.spans import Fragment

_MAX_SHOWN_PER_FILE = 20
_PLACE_IN_FILE = re.compile(r"(:[0-9]+|: byte [0-9]+)$")


class Reading:
    """Reads trace files, and reports on stderr what was rejected. Raises UsageError for a path that does not exist."""

    def __init__(self, paths: Sequence[str], limits: LimitSettings) -> None:
        self._sources = find_sources(paths)
        self.paths = [source.path for source in self._sources]
        self._limits = limits
        self._rejected_by_reason: Counter[str] = Counter()
        self._rejected_by_file: Counter[str] = Counter()
        self._last_refusal = "", ""
        self._notes: list[str] = []
        self._passed_over: list[Source] = []

    def traces(self, activity: str | None) -> Iterator[Placed]:
        """Each trace, with where it first appeared. `activity` labels their progress bar; None shows none."""
        with spooled(self._fragments(), self._limits, self.reject) as spool:
            self._notes += spool.notes()
            yield from with_progress(spool, activity)

    def reject(self, where: str, error: Rejected) -> None:
        file = _PLACE_IN_FILE.sub("", where)
        self._rejected_by_reason[error.reason] += 1
        if error.reason == "unknown_format" and (file, error.detail) == self._last_refusal:
            return  # every line of a file in another format would say the same
        self._last_refusal = file, error.detail
        self._rejected_by_file[file] += 1
        if self._rejected_by_file[file] <= _MAX_SHOWN_PER_FILE:
            print(f"rejected {where}: {error}", file=sys.stderr)
        elif self._rejected_by_file[file] == _MAX_SHOWN_PER_FILE + 1:
            print(f"rejected more of {file}, which is counted below", file=sys.stderr)

    def finish(self, summary: str) -> None:
        """Print the summary, and exit with 1 if anything was rejected."""
        parts = [summary, *self._notes]
        if self._passed_over:
            names = [source.name for source in self._passed_over[:3]] + ["..."] * (len(self._passed_over) > 3)
            parts.append(f"passed over {plural(len(self._passed_over), 'other file')} ({', '.join(names)})")
        if self._rejected_by_reason:
            parts.append(f"rejected {by_reason(self._rejected_by_reason, 'input')}")
        print("; ".join(parts), file=sys.stderr)
        if self._rejected_by_reason:
            raise typer.Exit(1)

    def _fragments(self) -> Iterator[tuple[str, Fragment]]:
        sizes = [source.size for source in self._sources]
        with progress("Reading", None if None in sizes else sum(filter(None, sizes))) as advance:
            yield from read_sources(self._sources, self._limits, self.reject, advance, self._passed_over.append)


def with_progress(spool: Spool, activity: str | None) -> Iterator[Placed]:
    with progress(activity, len(spool)) as advance:
        for trace in spool.traces():
            yield trace
            advance(1)


def by_reason(counts: Counter[str], noun: str) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in sorted(counts.items()))
    return f"{plural(counts.total(), noun)} ({reasons})"


@contextmanager
def progress(label: str | None, total: int | None) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances a bar, which is drawn only when stderr is a terminal."""
    if label is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    # Imported here because it costs start-up time that a pipeline has no use for.
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda step: bar.advance(task, step)
