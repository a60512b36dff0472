"""Loading the rubric again while running: on SIGHUP, or when one of its files changes."""

import signal
import time
from collections.abc import Callable
from pathlib import Path

import structlog

from classifier.config.settings import Settings
from classifier.config.textfile import observing_reads
from classifier.model.errors import UsageError
from classifier.monitoring.metrics import Metrics
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import load_rubric, try_rubric
from classifier.rubric import Rubric

_LOOK_SECONDS = 1

_Stamp = tuple[int, ...] | None

log = structlog.get_logger()


class RubricReloader:
    """Make the pipeline with `load()`. Then, wherever no trace is being classified: `if due(): reload(...)`.

    It watches every file that the last load read or tried to read. Files are polled, because that follows a symlink
    that is swapped, as in a mounted ConfigMap, and works on any file system.
    """

    def __init__(
        self, settings: Settings, monotonic: Callable[[], float] = time.monotonic, drafts: bool = False
    ) -> None:
        """With `drafts`, buckets that lack their cases are let through."""
        self._settings, self._monotonic, self._drafts = settings, monotonic, drafts
        self._loaded: dict[Path, _Stamp] = {}
        self._seen: dict[Path, _Stamp] = {}
        self._look_at = 0.0
        self._requested = False

    def listen_for_sighup(self) -> None:
        """Call it in the main thread, and before `load`, so that an early signal does not end the process."""
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, lambda *_: self.request())

    def request(self) -> None:
        """Ask for a reload. Safe in a signal handler or another thread."""
        self._requested = True

    def load(self) -> Rubric:
        """The rubric as its files are now. Raises UsageError."""
        settings = self._settings
        stamps = self._loaded = {}
        if settings.rubric:
            stamps[settings.rubric] = _stamp(settings.rubric)

        def watch(path: Path) -> None:
            stamps.setdefault(path, _stamp(path))

        with observing_reads(watch):
            if self._drafts:
                return try_rubric(settings).rubric
            return load_rubric(settings.rubric, settings.parameters, settings)

    def due(self) -> bool:
        """Whether to reload now. A changed file must first stay the same for a second, as it may be half written."""
        if (now := self._monotonic()) >= self._look_at:
            self._look_at = now + _LOOK_SECONDS
            before, self._seen = self._seen, {path: _stamp(path) for path in self._loaded}
            if before == self._seen != self._loaded:
                self.request()
        return self._requested

    def reload(self, pipeline: Pipeline, metrics: Metrics) -> None:
        """Give both the new rubric. A bad one is logged and counted, and they keep the old one."""
        self._requested = False
        old, watched = pipeline.rubric.version, list(self._loaded)
        try:
            rubric = self.load()
        except (Exception, SystemExit) as error:  # Loading imports the user's detectors, which may do anything.
            cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
            log.error("the rubric was not reloaded, and the old one stays", cause=cause, rubric_version=old)
            metrics.count_failed_reload()
            # The cause may be a file that is missing, and whose folder changes when it comes.
            for path in [*watched, *(file.parent for file in self._loaded)]:
                self._loaded.setdefault(path, _stamp(path))
            return
        pipeline.rubric = rubric
        metrics.use_rubric(rubric)
        metrics.rubric_reloads.labels("loaded").inc()
        log.info("rubric reloaded", rubric=rubric.name, rubric_version=rubric.version, previous_version=old)


def _stamp(path: Path) -> _Stamp:
    """What changes when the file does, or when a symlink on the way to it does. None if it cannot be seen."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
