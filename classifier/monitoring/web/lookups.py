"""What takes too long for a view to wait for: a bucket's breakdown, and an example's steps."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import structlog

from classifier.analysis.breakdown import break_down
from classifier.analysis.breakdown.view import finding_sections
from classifier.analysis.render.document import Section
from classifier.analysis.sources.store import stored
from classifier.model.bucket import Bucket
from classifier.model.errors import UsageError
from classifier.tally.entries import CountedRun
from classifier.tally.history import History
from classifier.tally.ledger import KeptRun, Step
from classifier.tally.selection import Selection
from classifier.tally.timeline import Timeline, totals

SAMPLE = 5000
"""Past this many runs on which the bucket fired, or on which it did not, a breakdown takes a sample of those."""
_KEPT_RESULTS, _STALE_SECONDS = 40, 60
_REST = 20
"""A result stands for this many times as long as it took, which bounds the share of time that look-ups take."""

FetchSteps = Callable[[CountedRun], tuple[Sequence[Step], Mapping[int, Mapping[str, Any]]]]
"""Gives a run's steps, and their content by step number. Raises UsageError to say why it cannot."""
_T = TypeVar("_T")


class Background(Generic[_T]):
    """Does one look-up at a time, in a thread of its own. A caller that does not get its answer asks again later."""

    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[float, _T | str]] = {}
        self._busy = threading.Lock()

    def get(self, key: Hashable, look_up: Callable[[], _T], wait: float) -> _T | str | None:
        """A recent result, or why the look-up failed, or None while there is neither."""
        if self._is_due(key) and self._busy.acquire(timeout=wait):
            thread = threading.Thread(target=self._run, args=(key, look_up), name="look-up", daemon=True)
            thread.start()
            thread.join(wait)
        due, result = self._results.get(key, (0, None))
        return result if time.monotonic() < due + _STALE_SECONDS else None

    def _is_due(self, key: Hashable) -> bool:
        return self._results.get(key, (-math.inf,))[0] <= time.monotonic()

    def _run(self, key: Hashable, look_up: Callable[[], _T]) -> None:
        began = time.monotonic()
        result: _T | str | None
        try:
            result = look_up() if self._is_due(key) else None
        except UsageError as error:
            result = str(error)
        except Exception:
            structlog.get_logger().exception("a look-up for the page failed")
            result = "The look-up failed. The log says why."
        if result is not None:
            others = [item for item in self._results.items() if item[0] != key][-_KEPT_RESULTS:]
            self._results = dict([*others, (key, (began + _REST * (time.monotonic() - began), result))])
        self._busy.release()


@dataclass(frozen=True, slots=True)
class Causes:
    sections: list[Section]
    examples: list[tuple[str, KeptRun]]
    """A run of each of the strongest findings, with the finding's name."""
    runs: int
    of_runs: int


def find_causes(history: History, timelines: Sequence[Timeline], since: float, bucket: Bucket) -> Causes:
    """What `breakdown` finds in these origins' runs."""
    counts = totals(timelines, since, math.inf)
    fired = counts.fired()[bucket.id]
    every = math.ceil(fired / SAMPLE) or 1, math.ceil((counts.runs - fired) / SAMPLE) or 1
    sample = history.sample([timeline.origin for timeline in timelines], since, bucket.id, *every)
    with stored(sample, Selection(bucket=bucket.id), in_memory=True) as store:
        result = break_down(store, bucket.id, {bucket.id: bucket})
    examples: dict[str, tuple[str, KeptRun]] = {}
    for row in result.findings:
        run_id = next((each.run_id for each in row.examples if each.run_id not in examples), None)
        if run_id and len(examples) < 3 and (kept := history.find(run_id)):
            examples[run_id] = f"{row.dimension}={row.value or '(not set)'}", kept
        row.examples = []
    sections = finding_sections(result) if result.rate.failures else []
    return Causes(sections, list(examples.values()), result.runs, counts.runs)
