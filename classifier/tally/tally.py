"""Adds runs up into an arm's plain counts."""

from collections import Counter
from collections.abc import Sequence

from classifier.tally.arm import Arm, BucketCounts
from classifier.tally.codes import CodeTable, RunSummary
from classifier.tally.entries import UNSTATED

NOT_IN_RECORD = "not_in_record"


class Tally:
    def __init__(self, code_table: CodeTable) -> None:
        self._code_table = code_table
        self._counts: Counter[int] = Counter()
        self._arm = Arm()

    def add(self, codes: Sequence[int], score: float | None) -> None:
        judge, code_table = self._arm.judge, self._code_table
        self._counts.update(codes)
        if score is not None:
            judge.scored += 1
            judge.score_sum += score
        if code_table.is_unexplained(codes):
            judge.unexplained += 1
            judge.unexplained_with_blind_spots += not code_table.hidden_causes.isdisjoint(codes)

    def arm(self) -> Arm:
        """Call once, after the last run."""
        for code, runs in self._counts.items():
            if code in self._code_table.measurements:
                self._add_measurement(code, runs)
        for code, runs in self._counts.items():
            if code in self._code_table.summaries:
                self._add_summary(self._code_table.summaries[code], runs)
        for counts in self._arm.buckets.values():
            if absent := self._arm.runs - counts.applicable - sum(counts.not_applicable.values()):
                counts.add("unavailable", NOT_IN_RECORD, absent)
        return self._arm

    def _add_measurement(self, code: int, runs: int) -> None:
        name, measured = self._code_table.measurements[code]
        status, fired, reason = measured.result()
        counts = self._arm.buckets.setdefault(name, BucketCounts())
        counts.shadow |= bool(measured.shadow)
        counts.severity = measured.severity or counts.severity
        counts.add(status, reason, runs)
        if fired:
            counts.failures += runs

    def _add_summary(self, summary: RunSummary, runs: int) -> None:
        arm = self._arm
        arm.runs += runs
        arm.incomplete += runs * summary.incomplete
        _add(arm.outcomes, str(summary.outcome), runs)
        if summary.rubric and str(summary.rubric):
            _add(arm.rubrics, str(summary.rubric), runs)
        if summary.primary:
            arm.buckets.setdefault(summary.primary, BucketCounts()).primary += runs
        if summary.verdict == "unavailable":
            _add(arm.judge.unavailable, summary.verdict_reason or UNSTATED, runs)
        else:
            setattr(arm.judge, summary.verdict, getattr(arm.judge, summary.verdict) + runs)


def _add(counts: dict[str, int], key: str, runs: int) -> None:
    counts[key] = counts.get(key, 0) + runs
