"""One bucket, compiled: from a run's facts to a measurement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

from classifier.model.bucket import Bucket
from classifier.model.missing import Missing
from classifier.model.names import MANY_WORDS, plain_code, plain_name
from classifier.model.record import Evidence, Measurement, Status
from classifier.model.run import ModelCall, Step, ToolCall
from classifier.rubric.facts.context import STEP_BUDGET, Facts, RuleTimeout
from classifier.rubric.facts.reference import ExpectedAction
from classifier.rubric.facts.tools import shown_tool
from classifier.rubric.facts.turns import Turn, steps_of
from classifier.rubric.language.condition import NEVER, Condition, Finding, completed
from classifier.rubric.values import as_text, clean_text

MAX_EVIDENCE = 5
EXCERPT_LENGTH = 200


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
            truth = self.condition.test(None, facts) if doubt is None else doubt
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
        evidence: dict[object, Evidence] = {}
        findings = completed(self.condition.explain(None, facts), detail=self.bucket.description)
        for finding in islice(findings, 4 * MAX_EVIDENCE):
            piece = _evidence(finding, facts, excerpts)
            # A transcript's steps share one span id, and like findings in it are shown once.
            step = piece.get("step") if getattr(finding.step, "span_id", None) is None else None
            place = (piece["span_id"], piece["tool"], piece["error_type"], piece["detail"], piece["agent"], step)
            evidence.setdefault(place, piece)
        measurement: Measurement = {
            "value": True,
            "measurement_status": "observed",
            "reason": None,
            "severity": self.bucket.severity,
            "evidence": list(evidence.values())[:MAX_EVIDENCE],
        }
        if self.bucket.shadow:
            measurement["shadow"] = True
        return measurement


def _evidence(finding: Finding, facts: Facts, excerpts: bool) -> Evidence:
    step: Any = finding.step
    cited = acting = step if isinstance(step, Step) and not isinstance(step, ExpectedAction) else None
    if isinstance(step, Turn):
        asked, acting = steps_of(step, facts)
        cited = acting if finding.of_reply or asked is None else asked
    evidence: Evidence = {
        "span_id": getattr(step, "span_id", None) or facts.run.span_id,
        "tool": clean_text(_tool_of(step, facts), 128),
        "error_type": plain_code(getattr(step or facts.run, "error_type", None)),
        "detail": clean_text(finding.detail, 300) or "",
        "agent": clean_text(_agent_of(acting, facts), 128),
    }
    if cited is not None:
        evidence["step"] = cited.position
    if excerpts:
        content = finding.content or (_call_content(step) if isinstance(step, ToolCall) else None)
        if content is not None and not isinstance(content, Missing):
            evidence["excerpt"] = clean_text(as_text(content), EXCERPT_LENGTH) or ""
    return evidence


def _agent_of(step: Step | None, facts: Facts) -> str | None:
    """Whose step or words it is. What is found of the run as a whole goes to the agent that ended it."""
    if step is not None:
        return (step.failed_in if isinstance(step, ToolCall) else None) or step.agent_name
    return next((turn.agent_name for turn in reversed(facts.run.agent_turns) if turn.agent == 0), None)


def _tool_of(step: Any, facts: Facts) -> Any:
    if isinstance(step, ToolCall):
        return shown_tool(step, facts)
    if isinstance(step, ModelCall) and not isinstance(step.written_calls, Missing):
        return next(iter(step.written_calls), None)
    return plain_name(step.name, MANY_WORDS) if isinstance(step, ExpectedAction) else None


def _call_content(call: ToolCall) -> Any:
    return call.error_message if call.outcome == "failed" else call.arguments
