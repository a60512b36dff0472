"""One bucket, compiled: from a run's facts to a measurement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from classifier.model.bucket import Bucket
from classifier.model.record import Measurement, Status
from classifier.rubric.engine.evidence import evidence_for
from classifier.rubric.facts.context import STEP_BUDGET, Facts, RuleTimeout
from classifier.rubric.language.condition import NEVER, Condition, Test


@cache
def without_finding(status: Status, reason: str | None, shadow: bool) -> Measurement:
    """A measurement that did not fire. Records share it, which is safe because nothing changes a record."""
    value = False if status == "observed" else None
    measurement: Measurement = {"value": value, "measurement_status": status, "reason": reason}
    if shadow:
        measurement["shadow"] = True
    return measurement


def verdict_of(measurement: Measurement) -> str:
    if measurement["measurement_status"] != "observed":
        return measurement["measurement_status"]
    return "fires" if measurement["value"] else "quiet"


@dataclass(frozen=True, slots=True)
class Rule:
    bucket: Bucket
    preconditions: Sequence[tuple[Condition, Measurement]]
    """Each with what is recorded when it is false."""
    condition: Condition
    test: Test
    """The condition's, or what a plan has left of it."""
    quiet: Measurement
    """What is recorded when the condition is false."""
    second_pass: bool

    def excluded(self, reason: str) -> "Rule":
        return replace(self, preconditions=[(NEVER, without_finding("not_applicable", reason, self.bucket.shadow))])

    def measure(self, facts: Facts, excerpts: bool = False) -> Measurement:
        facts.budget = STEP_BUDGET
        try:
            doubt = None
            for precondition, excluded in self.preconditions:
                truth = precondition.test(None, facts)
                if truth is False:
                    return excluded
                if truth is not True and doubt is None:
                    doubt = truth
            truth = self.test(None, facts) if doubt is None else doubt
            if truth is False:
                return self.quiet
            if truth is True:
                return self._fired(facts, excerpts)
            reason = truth.reason
        except RuleTimeout:
            reason = "rule_timeout"
        except Exception as error:
            facts.errors[self.bucket.id] = error
            reason = "rule_error"
        return without_finding("unavailable", reason, self.bucket.shadow)

    def _fired(self, facts: Facts, excerpts: bool) -> Measurement:
        facts.budget = 4 * STEP_BUDGET  # explaining repeats the test's work, and must not undo its verdict
        measurement: Measurement = {
            "value": True,
            "measurement_status": "observed",
            "reason": None,
            "severity": self.bucket.severity,
            "evidence": evidence_for(self.condition, self.bucket.description, facts, excerpts),
        }
        if self.bucket.shadow:
            measurement["shadow"] = True
        return measurement
