"""The evidence of a bucket that fired. Only then is it looked for, so a healthy run does not pay for it."""

from typing import Any

from msgspec import Struct

from classifier.model.caching import by_name
from classifier.model.missing import Missing
from classifier.model.names import MANY_WORDS, plain_code, plain_name
from classifier.model.record import Evidence
from classifier.model.run import ModelCall, Step, ToolCall
from classifier.rubric.facts.context import Facts
from classifier.rubric.facts.reference import ExpectedAction
from classifier.rubric.facts.tools import shown_tool
from classifier.rubric.facts.turns import Turn, steps_of
from classifier.rubric.language.condition import Condition
from classifier.rubric.values import as_text, clean_text

MAX_EVIDENCE, MAX_FINDINGS = 5, 20
EXCERPT_LENGTH = 200

shown_code = by_name(plain_code)


class Finding(Struct):
    """One reason why a condition holds."""

    step: Any
    detail: str
    content: Any = None
    of_reply: bool = False


def evidence_for(condition: Condition, description: str, facts: Facts, excerpts: bool) -> list[Evidence]:
    """The first few pieces of evidence for a condition that is true."""
    evidence: dict[object, Evidence] = {}
    for finding in _findings(condition, None, None, description, facts)[:MAX_FINDINGS] or [Finding(None, description)]:
        piece = _evidence(finding, facts, excerpts)
        # A transcript's steps share one span id, and like findings in it are shown once.
        step = piece.get("step") if getattr(finding.step, "span_id", None) is None else None
        place = (piece["span_id"], piece["tool"], piece["error_type"], piece["detail"], piece["agent"], step)
        evidence.setdefault(place, piece)
    return list(evidence.values())[:MAX_EVIDENCE]


def _findings(condition: Condition, item: Any, step: Any, detail: str, facts: Facts) -> list[Finding]:
    """Why the condition is true of the item. The step and detail of the conditions round it stand in for its own."""
    kind, field, found = condition.kind, condition.field, []
    detail = condition.because(item, facts) if condition.because else detail
    if kind == "test":
        own = field.step(facts)
        content = field.get(item, facts) if field.kind in ("text", "json") else None
        if own or content or field.of_reply:
            found = [Finding(own or step, detail, content, field.of_reply)]
    elif kind == "all_of":
        for part in condition.parts:
            found += _findings(part, item, step, detail, facts)
    elif kind == "any_of":
        for part in condition.parts:
            if part is condition.parts[-1] or part.test(item, facts) is True:
                found = _findings(part, item, step, detail, facts)
                break
    elif kind in ("any", "count") and field.side is None:  # a step's neighbours are not what the finding is about
        found = _witnesses(condition, item, step, detail, facts)
    elif kind == "detector":
        found = [Finding(own, detail) for own in facts.memo[condition]]
    return found or ([Finding(step, detail)] if condition.because else found)


def _witnesses(condition: Condition, item: Any, step: Any, detail: str, facts: Facts) -> list[Finding]:
    """The findings in each of a list's items that meets the condition."""
    field, inner, found = condition.field, condition.parts[0], []
    items, _ = field.candidates(facts) if field.candidates else field.get(item, facts)
    is_known = len(items) == 1 and condition.kind == "any"
    around, facts.outer = facts.outer, item
    for each in items:
        if is_known or inner.test(each, facts) is True:
            own = each if hasattr(each, "position") else field.step(facts) or step
            found += _findings(inner, each, own, detail, facts) or [Finding(own, detail)]
            if len(found) >= MAX_FINDINGS:
                break
    facts.outer = around
    return found


def _evidence(finding: Finding, facts: Facts, excerpts: bool) -> Evidence:
    step: Any = finding.step
    cited = acting = step if isinstance(step, Step) and not isinstance(step, ExpectedAction) else None
    if isinstance(step, Turn):
        asked, acting = steps_of(step, facts)
        cited = acting if finding.of_reply or asked is None else asked
    evidence: Evidence = {
        "span_id": getattr(step, "span_id", None) or facts.run.span_id,
        "tool": clean_text(_tool_of(step, facts), 128),
        "error_type": shown_code(getattr(step or facts.run, "error_type", None)),
        "detail": clean_text(finding.detail, 300) or "",
        "agent": clean_text(_agent_of(acting, facts), 128),
    }
    if cited is not None:
        evidence["step"] = cited.position
    if excerpts:
        content = finding.content or None
        if content is None and isinstance(step, ToolCall):
            content = step.error_message if step.outcome == "failed" else step.arguments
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
