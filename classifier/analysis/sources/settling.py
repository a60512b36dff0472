"""Gives a record whose judge comes later the verdict that its feedback holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from classifier.model.bucket import Bucket
from classifier.model.evaluation_labels import counts_as_judge
from classifier.model.feedback import EVALUATOR_FAILED, VERDICT_PENDING, FeedbackVerdict
from classifier.tally.codes import summarise
from classifier.tally.entries import UNSTATED, StoredEvidence, StoredJudge, StoredMeasurement, StoredRecord

_DECIDED_BY_THE_VERDICT = {
    "hallucinated_done": "claims success, but the evaluator {} said no",
    "true_tgc_fail": "the evaluator {} said no",
}
"""Each with its evidence. Their rules give `verdict_pending` only when a fail would make them fire."""
_PACKS_CLEARED_BY_A_PASS = ("core", "judge", "reference", "checkpoints")
"""The shipped packs whose buckets wait for the verdict only to learn that it was not a pass."""


class LatestVerdict(NamedTuple):
    evaluator: str
    verdict: FeedbackVerdict
    reason: str | None
    vote: bool | None = None


def is_pending(entry: StoredRecord) -> bool:
    return entry.judge is not None and entry.judge.reason == VERDICT_PENDING and entry.judge.verdict() == "unavailable"


@dataclass(frozen=True, slots=True)
class Settler:
    rubric: Mapping[str, Bucket] = field(default_factory=dict)
    judge_name: str | None = None
    """The one evaluator that is the judge. With None all are, and any fail is a fail."""

    def settle(self, entry: StoredRecord, verdicts: Sequence[LatestVerdict]) -> StoredRecord:
        """Settles the judge and the buckets that its verdict alone decides. The others stay as they were recorded."""
        counted = [
            each for each in verdicts if counts_as_judge(each.evaluator, each.verdict, each.vote, self.judge_name)
        ]
        if not counted:
            return entry
        decisive = min(counted, key=_rank)
        primary = summarise(entry).primary or None
        entry = structs.replace(entry, judge=_judge(decisive), buckets=dict(entry.buckets), primary_bucket=primary)
        entry.clean_but_for_verdict = decisive.verdict == "fail" and self._outcome(entry, passed=True) == "clean"
        for name in _DECIDED_BY_THE_VERDICT:
            waiting = entry.buckets.get(name)
            if waiting and waiting.reason == VERDICT_PENDING:
                entry.buckets[name] = self._measurement(name, decisive, waiting)
                if decisive.verdict == "fail" and not waiting.shadow and not self._comes_first(primary, name):
                    entry.primary_bucket = primary = name
        entry.outcome = self._outcome(entry, passed=decisive.verdict == "pass")
        return entry

    def _measurement(self, name: str, decisive: LatestVerdict, waiting: StoredMeasurement) -> StoredMeasurement:
        if decisive.verdict == "unavailable":
            return structs.replace(waiting, reason=decisive.reason or UNSTATED)
        if decisive.verdict == "pass":
            return StoredMeasurement(False, "observed", shadow=waiting.shadow)
        bucket = self.rubric.get(name)
        evidence = StoredEvidence(detail=_DECIDED_BY_THE_VERDICT[name].format(decisive.evaluator))
        return StoredMeasurement(
            True, "observed", None, bucket.severity if bucket else None, waiting.shadow, (evidence,)
        )

    def _comes_first(self, primary: str | None, name: str) -> bool:
        order = list(self.rubric)
        if primary in order and name in order:
            return order.index(primary) < order.index(name)
        return primary is not None

    def _outcome(self, entry: StoredRecord, passed: bool) -> str:
        results = {name: each.result() for name, each in entry.buckets.items() if not each.shadow}
        if any(result.fired for result in results.values()):
            return "flagged"
        for name, result in results.items():
            pack = self.rubric[name].pack if name in self.rubric else None
            cleared = passed and result.reason == VERDICT_PENDING and pack in _PACKS_CLEARED_BY_A_PASS
            if result.status == "unavailable" and not cleared:
                return "inconclusive"
        return "clean"


def _rank(one: LatestVerdict) -> int:
    """As for verdicts that come in time: one that cannot be read may be a fail, and a broken evaluator gave none."""
    return 3 if one.reason == EVALUATOR_FAILED else ("fail", "unavailable", "pass").index(one.verdict)


def _judge(decisive: LatestVerdict) -> StoredJudge:
    if decisive.verdict == "unavailable":
        return StoredJudge(measurement_status="unavailable", reason=decisive.reason or UNSTATED)
    return StoredJudge(success=decisive.verdict == "pass", measurement_status="observed")
