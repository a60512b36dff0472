"""What feedback makes of a run: which evaluations stand, and the late verdict that settles a pending judge.

No rule is evaluated here. The engine records what each measurement would be on a pass and on a fail.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from classifier.model.bucket import Bucket
from classifier.model.evaluation_labels import counts_as_judge
from classifier.model.feedback import EVALUATOR_FAILED, VERDICT_PENDING, response_trace_id
from classifier.tally.codes import CODES
from classifier.tally.entries import CountedRun
from classifier.tally.stored import UNSTATED, StoredEvidence, StoredFeedback, StoredMeasurement, seconds_of

_PACKS_THAT_WAITED = ("core", "judge", "reference", "checkpoints")


def response_trace(run: CountedRun) -> str | None:
    """The trace id under which feedback that names only the run's response comes."""
    return run.response_id and response_trace_id(run.response_id)


def standing(evaluations: Iterable[StoredFeedback]) -> list[StoredFeedback]:
    """Each evaluator's latest on one run, by name. One that broke does not take the place of a verdict."""

    def recency(each: StoredFeedback) -> tuple[bool, float]:
        return each.reason != EVALUATOR_FAILED, seconds_of(each.evaluated_at) or -math.inf

    latest = {each.evaluator: each for each in sorted(evaluations, key=recency)}
    return [latest[name] for name in sorted(latest)]


@dataclass(frozen=True, slots=True)
class Settler:
    rubric: Mapping[str, Bucket] = field(default_factory=dict)
    """Needed only for records that lack `on_pass` and `on_fail`."""
    judge_name: str | None = None
    """The one evaluator that is the judge. With None all are but users' votes, and any fail is a fail."""

    def judged(self, run: CountedRun, evaluations: Sequence[StoredFeedback]) -> CountedRun:
        """A copy of the run with its standing evaluations applied."""
        if not evaluations:
            return run
        gravest = min(evaluations, key=lambda each: ("fail", "pass", "unavailable").index(each.verdict))
        run = structs.replace(run, feedback=gravest.verdict, evaluator=gravest.evaluator)
        judges = [one for one in evaluations if counts_as_judge(one.evaluator, one.verdict, one.vote, self.judge_name)]
        if judges and run.summary.verdict_reason == VERDICT_PENDING:
            self._settle(run, min(judges, key=_rank))
        return run

    def _settle(self, run: CountedRun, decisive: StoredFeedback) -> None:
        summary, recorded = run.summary, {CODES.results[code][0]: code for code in run.codes[1:]}
        awaiting, cleared = (run.awaiting, set()) if run.awaiting else self._migrated(recorded, decisive.evaluator)
        reason = decisive.reason or UNSTATED if decisive.verdict == "unavailable" else None
        settled = {name: _given(decisive.verdict, reason, each) for name, each in awaiting.items()}
        codes = recorded | {name: CODES.code(name, each) for name, each in settled.items()}
        on_pass = recorded | {name: CODES.code(name, each.on_pass or each) for name, each in awaiting.items()}
        outcome_on_pass = CODES.outcome([code for name, code in on_pass.items() if name not in cleared])
        if run.awaiting:
            primary = CODES.primary(codes.values())
        elif summary.primary and summary.primary not in self.rubric:
            primary = summary.primary
        else:
            rivals = [name for name in dict.fromkeys([*self.rubric, *codes]) if name in (summary.primary, *awaiting)]
            primary = CODES.primary(codes[name] for name in rivals if name in codes) or summary.primary
        summary = summary._replace(
            verdict="unavailable" if reason else "passed" if decisive.verdict == "pass" else "failed",
            verdict_reason=reason,
            outcome=outcome_on_pass if decisive.verdict == "pass" else CODES.outcome(list(codes.values())),
            primary=primary,
        )
        evidence = run.evidence | {name: each.evidence or () for name, each in settled.items()}
        run.evidence = {name: evidence[name] for name, code in codes.items() if CODES.results[code][1].fired}
        run.codes, run.awaiting = (CODES[summary], *codes.values()), {}
        run.clean_but_for_verdict = decisive.verdict == "fail" and outcome_on_pass == "clean"

    def _migrated(self, recorded: dict[str, int], evaluator: str) -> tuple[dict[str, StoredMeasurement], set[str]]:
        """For a record from before `on_pass` and `on_fail`: those of the two buckets that a verdict alone decided, and
        the shipped buckets that stay pending but do not keep a run that passed from being clean."""
        details = {"hallucinated_done": "claims success, but the evaluator", "true_tgc_fail": "the evaluator"}
        awaiting, cleared = {}, set()
        for name, code in recorded.items():
            measured, bucket = CODES.measurements[code][1], self.rubric.get(name)
            if measured.reason == VERDICT_PENDING and name in details:
                quiet = StoredMeasurement(False, "observed", shadow=measured.shadow)
                evidence = (StoredEvidence(detail=f"{details[name]} {evaluator} said no"),)
                fired = structs.replace(quiet, value=True, severity=bucket and bucket.severity, evidence=evidence)
                awaiting[name] = structs.replace(measured, on_pass=quiet, on_fail=fired)
            elif measured.reason == VERDICT_PENDING and bucket and bucket.pack in _PACKS_THAT_WAITED:
                cleared.add(name)
        return awaiting, cleared


def _given(verdict: str, reason: str | None, awaiting: StoredMeasurement) -> StoredMeasurement:
    if verdict == "unavailable":
        return structs.replace(awaiting, reason=reason) if awaiting.reason == VERDICT_PENDING else awaiting
    return (awaiting.on_pass if verdict == "pass" else awaiting.on_fail) or awaiting


def _rank(one: StoredFeedback) -> int:
    """As for verdicts that come in time: one that cannot be read may be a fail, and a broken evaluator gave none."""
    return 3 if one.reason == EVALUATOR_FAILED else ("fail", "unavailable", "pass").index(one.verdict)
