"""Adds runs up into an arm. Each run is first turned into a list of integer codes, which Counter adds quickly."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from classifier.analysis.arm import CLEAR, FIRED, UNOBSERVED, VERDICT_MARKS, Arm, BucketCounts
from classifier.analysis.entries import UNSTATED, JudgeOutcome, StoredMeasurement, StoredRubric
from classifier.model.bucket import JUDGE_SYMPTOMS

EXAMPLES = 3
NOT_IN_RECORD = "not_in_record"
_NEVER_PRIMARY = "recurrence"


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


class CodeTable(dict[RunSummary | tuple[str, StoredMeasurement], int]):
    """Gives each distinct summary and measurement a code. A run is its summary's code, then one for each bucket."""

    def __init__(self) -> None:
        self.summaries: dict[int, RunSummary] = {}
        self.measurements: dict[int, tuple[str, StoredMeasurement]] = {}
        self.fired: set[int] = set()
        self.causes: set[int] = set()
        self.hidden_causes: set[int] = set()
        self._marks: dict[int, tuple[str, str]] = {}

    def __missing__(self, value: RunSummary | tuple[str, StoredMeasurement]) -> int:
        code = self[value] = len(self)
        if isinstance(value, RunSummary):
            self.summaries[code] = value
            return code
        name, measured = self.measurements[code] = value
        status, fired, _ = measured.result()
        self._marks[code] = name, FIRED if fired else CLEAR if status == "observed" else UNOBSERVED
        if fired:
            self.fired.add(code)
        if name not in JUDGE_SYMPTOMS and not measured.shadow and (fired or status == "unavailable"):
            (self.causes if fired else self.hidden_causes).add(code)
        return code

    def marks(self, codes: Sequence[int], buckets: Sequence[str]) -> str:
        found = dict(map(self._marks.__getitem__, codes[1:]))
        verdict = VERDICT_MARKS[self.summaries[codes[0]].verdict]
        return verdict + "".join([found.get(name, UNOBSERVED) for name in buckets])


class Tally:
    def __init__(self, code_table: CodeTable) -> None:
        self._code_table = code_table
        self._counts: Counter[int] = Counter()
        self._examples: dict[int, dict[str, None]] = {}
        self._want_examples = set(code_table.fired)
        self._arm = Arm()

    def add(self, codes: Sequence[int], score: float | None, example: str | None) -> None:
        judge, code_table = self._arm.judge, self._code_table
        self._counts.update(codes)
        if score is not None:
            judge.scored += 1
            judge.score_sum += score
        if code_table.summaries[codes[0]].verdict == "failed" and code_table.causes.isdisjoint(codes):
            judge.unexplained += 1
            judge.unexplained_with_blind_spots += not code_table.hidden_causes.isdisjoint(codes)
        if example is not None:
            for code in self._want_examples.intersection(codes):
                examples = self._examples.setdefault(code, {})
                examples[example] = None
                if len(examples) == EXAMPLES:
                    self._want_examples.remove(code)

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
            counts.examples = list(dict.fromkeys([*counts.examples, *self._examples.get(code, ())]))[:EXAMPLES]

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
