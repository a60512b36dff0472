"""Taking one kind of evidence out of a run, as a trace that lacks it would show it."""

from typing import Any, Literal

from msgspec.structs import replace

from classifier.model.attributes import FAILURE_LABEL, PRIOR_LABELS
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    FINISH_REASON_MISSING,
    SPANS_MISSING,
    TOOL_DEFINITIONS_MISSING,
)
from classifier.model.run import Conversation, Run, ToolCall
from classifier.rubric.facts.context import HIDDEN_ATTRIBUTES, Facts

EvidenceKind = Literal[
    "content", "tool_definitions", "finish_reasons", "judge", "labels", "attributes", "root_span", "steps"
]

_HIDDEN = CONTENT_NOT_CAPTURED
_LABELS = (FAILURE_LABEL, PRIOR_LABELS)
_LOST_ENDING: dict[str, Any] = {
    "ending": SPANS_MISSING,
    "answer": SPANS_MISSING,
    "stopped_on_tool": False,
    "stop_cause": SPANS_MISSING,
    "incomplete_reason": "spans_missing",
}


def hide(run: Run, kind: EvidenceKind, facts: Facts) -> Run:
    """A copy of the run without this kind of evidence. `facts` says which calls are the judge's."""
    match kind:
        case "content":
            return _without_content(run)
        case "tool_definitions":
            unknown = TOOL_DEFINITIONS_MISSING
            return replace(run, calls=[replace(call, offered=unknown, schema=unknown) for call in run.calls])
        case "finish_reasons":
            replies = [replace(call, finish_reason=FINISH_REASON_MISSING) for call in run.model_calls]
            return replace(run, model_calls=replies)
        case "judge":
            return replace(
                run,
                evaluations=[replace(evaluation, result=_HIDDEN) for evaluation in run.evaluations],
                calls=[
                    replace(call, result=_HIDDEN) if facts.tools.is_judge(call.name) is True else call
                    for call in run.calls
                ],
            )
        case "labels":
            return replace(run, attributes={key: run.attributes[key] for key in run.attributes if key not in _LABELS})
        case "attributes":
            hidden: dict[str, Any] = {
                steps: [replace(step, attributes=HIDDEN_ATTRIBUTES) for step in getattr(run, steps)]
                for steps in ("calls", "model_calls", "retrievals", "sub_agents")
            }
            return replace(run, **hidden, attributes={}, hidden_attributes=SPANS_MISSING)
        case "root_span":
            lost = replace(run, attributes={}, hidden_attributes=SPANS_MISSING)
            return replace(lost, **_LOST_ENDING, evaluations=(), output_type=None, output_schema=None)
        case "steps":
            steps: dict[str, Any] = dict.fromkeys(
                ("calls", "model_calls", "retrievals", "sub_agents", "evaluations", "agent_turns"), ()
            )
            return replace(run, **_LOST_ENDING, **steps, conversation=Conversation(gap=SPANS_MISSING))


def _without_content(run: Run) -> Run:
    return replace(
        run,
        answer=None if run.answer is None else _HIDDEN,
        calls=[_call_without_content(call) for call in run.calls],
        model_calls=[
            call if call.failed else replace(call, text=_HIDDEN, has_text=_HIDDEN, written_calls=_HIDDEN)
            for call in run.model_calls
        ],
        retrievals=[replace(retrieval, documents=_HIDDEN) for retrieval in run.retrievals],
        sub_agents=[
            replace(agent, task=_HIDDEN, answer=_HIDDEN, error_message="" if agent.outcome == "ok" else _HIDDEN)
            for agent in run.sub_agents
        ],
        conversation=Conversation(gap=_HIDDEN),
    )


def _call_without_content(call: ToolCall) -> ToolCall:
    call = replace(call, arguments=_HIDDEN, malformed=_HIDDEN, result=_HIDDEN)
    return call if call.outcome == "ok" else replace(call, error_message=_HIDDEN, refusal=_HIDDEN)
