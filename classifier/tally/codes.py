"""A run's results as integer codes, which take little room and which Counter adds quickly.

Each distinct summary and measurement gets a code the first time that this process meets it, as `sys.intern` does for
strings. A run is its summary's code, then one code for each bucket. Codes are never saved.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import structs

from classifier.model.bucket import JUDGE_SYMPTOMS
from classifier.tally.names import CappedNames
from classifier.tally.stored import UNSTATED, JudgeOutcome, MeasurementResult, StoredMeasurement, StoredRubric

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
NOT_IN_RECORD = "not_in_record"
MAX_REASONS = 100
"""Of one bucket. A team's own detector can give any reason."""
_NEVER_PRIMARY = "recurrence"

Codes = tuple[int, ...]
Key = tuple[Any, ...]
"""What a tally counts: a kind, followed by its values. `tally.py` lists them."""


class RunSummary(NamedTuple):
    """What a record says of the run as a whole."""

    verdict: JudgeOutcome
    verdict_reason: str | None
    outcome: str
    primary: str | None
    incomplete: bool
    rubric: StoredRubric | None
    stack: str | None = None


class CodeTable(dict[RunSummary | tuple[str, StoredMeasurement], int]):
    def __init__(self) -> None:
        self.summaries: dict[int, RunSummary] = {}
        self.measurements: dict[int, tuple[str, StoredMeasurement]] = {}
        self.results: dict[int, tuple[str, MeasurementResult]] = {}
        self.keys_of: dict[int, list[Key]] = {}
        self.blocking_reasons: dict[int, str] = {}
        """For each measurement that keeps a run from being `clean`, why it is unavailable."""
        self.observed: defaultdict[str, set[int]] = defaultdict(set)
        self.findings: set[int] = set()
        """The measurements that flag a run."""
        self.causes: set[int] = set()
        """The findings that can explain why a judge failed a run."""
        self.hidden_causes: set[int] = set()
        self.rule_failures: set[int] = set()
        self._marks: dict[int, tuple[str, str]] = {}
        self._reasons: defaultdict[str, CappedNames] = defaultdict(partial(CappedNames, MAX_REASONS))
        self._lock = threading.RLock()

    def __missing__(self, value: RunSummary | tuple[str, StoredMeasurement]) -> int:
        with self._lock:
            if isinstance(value, RunSummary):
                self._add_summary(len(self), value)
            else:
                name, measured = value
                if measured.reason and (capped := self._reasons[name](measured.reason)) != measured.reason:
                    return self[name, structs.replace(measured, reason=capped)]
                self._add_measurement(len(self), name, measured)
            return self.setdefault(value, len(self))

    def code(self, name: str, measured: StoredMeasurement) -> int:
        """Leaves out the evidence, which differs from run to run and would make the table grow with them."""
        if measured.evidence or measured.on_pass or measured.on_fail:
            value, status, reason = measured.value, measured.measurement_status, measured.reason
            measured = StoredMeasurement(value, status, reason, measured.severity, measured.shadow)
        return self[name, measured]

    def _add_summary(self, code: int, summary: RunSummary) -> None:
        self.summaries[code] = summary
        reason = summary.verdict_reason or UNSTATED if summary.verdict == "unavailable" else ""
        named = {"primary": summary.primary, "rubric": str(summary.rubric or ""), "stack": summary.stack}
        self.keys_of[code] = [("outcome", summary.outcome), ("judge", summary.verdict, reason)]
        self.keys_of[code] += [key for key in named.items() if key[1]] + [("incomplete",)] * summary.incomplete

    def _add_measurement(self, code: int, name: str, measured: StoredMeasurement) -> None:
        status, fired, reason = result = measured.result()
        self.measurements[code], self.results[code] = (name, measured), (name, result)
        self.keys_of[code] = [("measured", name, status, reason)] + [("fired", name)] * fired
        unobserved = NOTHING_TO_EXPLAIN if reason == JUDGE_DID_NOT_FAIL else UNOBSERVED
        self._marks[code] = name, FIRED if fired else CLEAR if status == "observed" else unobserved
        if status == "observed":
            self.observed[name].add(code)
        if reason in ("rule_error", "rule_timeout"):
            self.rule_failures.add(code)
        if measured.shadow:
            return
        if fired:
            self.findings.add(code)
        if status == "unavailable":
            self.blocking_reasons[code] = reason
        if name not in JUDGE_SYMPTOMS and (fired or status == "unavailable"):
            (self.causes if fired else self.hidden_causes).add(code)

    def outcome(self, measured: Sequence[int]) -> str:
        """What these measurements make of a run. With nothing measured it is not known to be clean."""
        if not self.findings.isdisjoint(measured):
            return "flagged"
        in_shadow = all(self.measurements[code][1].shadow for code in measured)
        return "inconclusive" if in_shadow or not self.blocking_reasons.keys().isdisjoint(measured) else "clean"

    def primary(self, measured: Iterable[int]) -> str | None:
        fired = (self.results[code][0] for code in measured if code in self.findings)
        return next((name for name in fired if name != _NEVER_PRIMARY), None)

    def by_bucket(self, codes: Codes) -> dict[str, MeasurementResult]:
        return dict(map(self.results.__getitem__, codes[1:]))

    def result(self, codes: Codes, bucket: str) -> MeasurementResult:
        return self.by_bucket(codes).get(bucket) or MeasurementResult("unavailable", False, NOT_IN_RECORD)

    def marks(self, codes: Codes, buckets: Sequence[str]) -> str:
        found = dict(map(self._marks.__getitem__, codes[1:]))
        verdict = VERDICT_MARKS[self.summaries[codes[0]].verdict]
        return verdict + "".join([found.get(name, UNOBSERVED) for name in buckets])


CODES = CodeTable()
