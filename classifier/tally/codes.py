"""A run's results as a list of integer codes, which take little room and which Counter adds quickly."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET, UnsetType, structs

from classifier.model.bucket import JUDGE_SYMPTOMS
from classifier.tally.entries import (
    JudgeOutcome,
    MeasurementResult,
    StoredJudge,
    StoredMeasurement,
    StoredRecord,
    StoredRubric,
)

FIRED, CLEAR, UNOBSERVED = "1", "0", "-"
NOTHING_TO_EXPLAIN, JUDGE_DID_NOT_FAIL = "~", "judge_did_not_fail"
"""The mark and the reason of a bucket that says why a judge failed a run, on a run that none failed."""
VERDICT_MARKS: dict[JudgeOutcome, str] = {
    "passed": "P",
    "failed": "F",
    "not_reached": "N",
    "unavailable": "U",
    "not_expected": "-",
}
_NEVER_PRIMARY = "recurrence"
_NO_JUDGE = StoredJudge()


class RunSummary(NamedTuple):
    """What a record says of the run as a whole."""

    verdict: JudgeOutcome
    verdict_reason: str | None
    outcome: str | None
    primary: str | UnsetType | None
    incomplete: bool
    rubric: StoredRubric | None

    def filled_in(self, buckets: dict[str, StoredMeasurement]) -> "RunSummary":
        """Derives the outcome and the primary bucket from the buckets, for a record that leaves them out."""
        results = {name: measured.result() for name, measured in buckets.items() if not measured.shadow}
        fired = [name for name, result in results.items() if result.fired]
        blind = not results or any(result.status == "unavailable" for result in results.values())
        first = next((name for name in fired if name != _NEVER_PRIMARY), None)
        return self._replace(
            outcome=self.outcome or ("flagged" if fired else "inconclusive" if blind else "clean"),
            primary=first if self.primary is UNSET else self.primary,
        )


def summarise(entry: StoredRecord) -> RunSummary:
    judge = entry.judge or _NO_JUDGE
    verdict = judge.verdict()
    reason = judge.reason if verdict == "unavailable" else None
    summary = RunSummary(verdict, reason, entry.outcome, entry.primary_bucket, entry.complete is False, entry.rubric)
    return summary.filled_in(entry.buckets) if summary.outcome is None or summary.primary is UNSET else summary


class CodeTable(dict[RunSummary | tuple[str, StoredMeasurement], int]):
    """Gives each distinct summary and measurement a code. A run is its summary's code, then one for each bucket."""

    def __init__(self) -> None:
        self.summaries: dict[int, RunSummary] = {}
        self.measurements: dict[int, tuple[str, StoredMeasurement]] = {}
        self.results: dict[int, tuple[str, MeasurementResult]] = {}
        self.blocking_reasons: dict[int, str] = {}
        """For each measurement that keeps a run from being `clean`, why it is unavailable."""
        self.causes: set[int] = set()
        self.hidden_causes: set[int] = set()
        self._marks: dict[int, tuple[str, str]] = {}

    def __missing__(self, value: RunSummary | tuple[str, StoredMeasurement]) -> int:
        if not isinstance(value, RunSummary) and value[1].evidence is not None:
            # Evidence differs from run to run, so keeping it would make the table grow with them.
            return self[value[0], structs.replace(value[1], evidence=None)]
        code = self[value] = len(self)
        if isinstance(value, RunSummary):
            self.summaries[code] = value
            return code
        name, measured = self.measurements[code] = value
        status, fired, reason = result = measured.result()
        self.results[code] = name, result
        unobserved = NOTHING_TO_EXPLAIN if reason == JUDGE_DID_NOT_FAIL else UNOBSERVED
        self._marks[code] = name, FIRED if fired else CLEAR if status == "observed" else unobserved
        if status == "unavailable" and not measured.shadow:
            self.blocking_reasons[code] = reason
        if name not in JUDGE_SYMPTOMS and not measured.shadow and (fired or status == "unavailable"):
            (self.causes if fired else self.hidden_causes).add(code)
        return code

    def encode(self, entry: StoredRecord) -> bytes:
        return array("I", [self[summarise(entry)], *map(self.__getitem__, entry.buckets.items())]).tobytes()

    def by_bucket(self, codes: Sequence[int]) -> dict[str, MeasurementResult]:
        return dict(map(self.results.__getitem__, codes[1:]))

    def is_unexplained(self, codes: Sequence[int]) -> bool:
        return self.summaries[codes[0]].verdict == "failed" and self.causes.isdisjoint(codes)

    def marks(self, codes: Sequence[int], buckets: Sequence[str]) -> str:
        found = dict(map(self._marks.__getitem__, codes[1:]))
        verdict = VERDICT_MARKS[self.summaries[codes[0]].verdict]
        return verdict + "".join([found.get(name, UNOBSERVED) for name in buckets])
