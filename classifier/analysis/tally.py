"""Adding runs up. A run is a short list of numbers, one for each fact about it, so that counting stays in C."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from classifier.analysis.arm import CLEAR, FIRED, UNOBSERVED, VERDICT_MARKS, Arm, BucketCounts
from classifier.analysis.entries import UNSTATED, Stamp, StoredMeasurement, Verdict
from classifier.model.bucket import JUDGE_SYMPTOMS

EXAMPLES = 3
NOT_IN_RECORD = "not_in_record"
_NEVER_PRIMARY = "recurrence"


class RunSummary(NamedTuple):
    """What a record says of the run as a whole."""

    verdict: Verdict
    verdict_reason: str | None
    outcome: str | None
    primary: str | UnsetType | None
    incomplete: bool
    rubric: Stamp | None

    def filled_in(self, buckets: dict[str, StoredMeasurement]) -> "RunSummary":
        """For a record that leaves out what its buckets imply."""
        results = {name: measured.result() for name, measured in buckets.items() if not measured.shadow}
        fired = [name for name, result in results.items() if result.fired]
        blind = not results or any(result.status == "unavailable" for result in results.values())
        first = next((name for name in fired if name != _NEVER_PRIMARY), None)
        return self._replace(
            outcome=self.outcome or ("flagged" if fired else "inconclusive" if blind else "clean"),
            primary=first if self.primary is UNSET else self.primary,
        )


class FactNumbers(dict[RunSummary | tuple[str, StoredMeasurement], int]):
    """A number for each distinct heading and measurement. A run is its heading's number, then its buckets'."""

    def __init__(self) -> None:
        self.headings: dict[int, RunSummary] = {}
        self.measurements: dict[int, tuple[str, StoredMeasurement]] = {}
        self.fired: set[int] = set()
        self.causes: set[int] = set()
        self.hidden_causes: set[int] = set()
        self._marks: dict[int, tuple[str, str]] = {}

    def __missing__(self, fact: RunSummary | tuple[str, StoredMeasurement]) -> int:
        code = self[fact] = len(self)
        if isinstance(fact, RunSummary):
            self.headings[code] = fact
            return code
        name, measured = self.measurements[code] = fact
        status, fired, _ = measured.result()
        self._marks[code] = name, FIRED if fired else CLEAR if status == "observed" else UNOBSERVED
        if fired:
            self.fired.add(code)
        if name not in JUDGE_SYMPTOMS and not measured.shadow and (fired or status == "unavailable"):
            (self.causes if fired else self.hidden_causes).add(code)
        return code

    def marks(self, codes: Sequence[int], buckets: Sequence[str]) -> str:
        found = dict(map(self._marks.__getitem__, codes[1:]))
        verdict = VERDICT_MARKS[self.headings[codes[0]].verdict]
        return verdict + "".join([found.get(name, UNOBSERVED) for name in buckets])


class Tally:
    def __init__(self, facts: FactNumbers) -> None:
        self._facts = facts
        self._counts: Counter[int] = Counter()
        self._examples: dict[int, dict[str, None]] = {}
        self._want_examples = set(facts.fired)
        self._arm = Arm()

    def add(self, codes: Sequence[int], score: float | None, example: str | None) -> None:
        judge, facts = self._arm.judge, self._facts
        self._counts.update(codes)
        if score is not None:
            judge.scored += 1
            judge.score_sum += score
        if facts.headings[codes[0]].verdict == "failed" and facts.causes.isdisjoint(codes):
            judge.unexplained += 1
            judge.unexplained_with_blind_spots += not facts.hidden_causes.isdisjoint(codes)
        if example is not None:
            for code in self._want_examples.intersection(codes):
                examples = self._examples.setdefault(code, {})
                examples[example] = None
                if len(examples) == EXAMPLES:
                    self._want_examples.remove(code)

    def arm(self) -> Arm:
        """Call once, after the last run."""
        for code, runs in self._counts.items():
            if code in self._facts.measurements:
                self._add_measurement(code, runs)
        for code, runs in self._counts.items():
            if code in self._facts.headings:
                self._add_heading(self._facts.headings[code], runs)
        for counts in self._arm.buckets.values():
            if absent := self._arm.runs - counts.observed - counts.hidden - sum(counts.not_applicable.values()):
                _add(counts.unavailable, NOT_IN_RECORD, absent)
        return self._arm

    def _add_measurement(self, code: int, runs: int) -> None:
        name, measured = self._facts.measurements[code]
        status, fired, reason = measured.result()
        counts = self._arm.buckets.setdefault(name, BucketCounts())
        counts.shadow |= bool(measured.shadow)
        counts.severity = measured.severity or counts.severity
        if status == "observed":
            counts.observed += runs
            counts.failures += runs * fired
            counts.examples = list(dict.fromkeys([*counts.examples, *self._examples.get(code, ())]))[:EXAMPLES]
        else:
            _add(counts.unavailable if status == "unavailable" else counts.not_applicable, reason, runs)

    def _add_heading(self, heading: RunSummary, runs: int) -> None:
        arm = self._arm
        arm.runs += runs
        arm.incomplete += runs * heading.incomplete
        _add(arm.outcomes, str(heading.outcome), runs)
        if heading.rubric and str(heading.rubric):
            _add(arm.rubrics, str(heading.rubric), runs)
        if heading.primary:
            arm.buckets.setdefault(heading.primary, BucketCounts()).primary += runs
        if heading.verdict == "unavailable":
            _add(arm.judge.unavailable, heading.verdict_reason or UNSTATED, runs)
        else:
            setattr(arm.judge, heading.verdict, getattr(arm.judge, heading.verdict) + runs)


def _add(counts: dict[str, int], key: str, runs: int) -> None:
    counts[key] = counts.get(key, 0) + runs
