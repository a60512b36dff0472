"""A run's steps in order, as the rules see them."""

from collections.abc import Mapping
from typing import Any

from classifier.commands.explain.result import Step, StepKind
from classifier.commands.explain.values import shortened
from classifier.model.missing import Missing
from classifier.model.run import NO_AGENT, Message, ModelCall, Retrieval, Run, SubAgent, ToolCall

_NAME_LENGTH = 100


def steps_of(run: Run, length: int | None) -> list[Step]:
    depths = {0: 0, NO_AGENT: 0}
    for agent in run.sub_agents:
        depths.setdefault(agent.number, depths.get(agent.agent, 0) + 1)
    return [_step(source, *_parts(source), depths, length) for source in run.steps()]


def _parts(step: Any) -> tuple[StepKind, dict[str, Any]]:
    match step:
        case Message():
            return "message", {"name": step.role, "text": step.text}
        case ModelCall():
            outcome = "failed" if step.failed else step.finish_reason
            values = {"name": step.model, "outcome": outcome, "text": step.text, "written_calls": step.written_calls}
            return "model_call", values | {"input_tokens": step.input_tokens, "output_tokens": step.output_tokens}
        case ToolCall():
            return "tool_call", _of_call(step)
        case Retrieval():
            found = step.documents if isinstance(step.documents, Missing) else [one.id for one in step.documents]
            return "retrieval", {"outcome": "failed" if step.failed else "ok", "documents": found}
        case SubAgent():
            values = {"name": step.name, "outcome": step.outcome, "task": step.task, "answer": step.answer}
            return "sub_agent", values | {"role": step.role, "error": step.error_message}
    return "evaluation", {"name": step.name, "outcome": "failed" if step.failed else None, "result": step.result}


def _of_call(call: ToolCall) -> dict[str, Any]:
    error = call.error_message if call.outcome == "failed" else None
    values = {"name": call.name, "outcome": call.outcome, "arguments": call.arguments, "error": error}
    if not isinstance(error, str) or call.result != error:
        values["result"] = call.result
    if call.offered is False:
        values["offered"] = False
    if isinstance(call.refusal, str):
        values["refusal"] = call.refusal
    return values


def _step(source: Any, kind: StepKind, values: dict[str, Any], depths: Mapping[int, int], length: int | None) -> Step:
    missing = {key: value.reason for key, value in values.items() if isinstance(value, Missing)}
    shown = {key: value for key, value in values.items() if key not in missing and value not in (None, "", ())}
    name, outcome = shown.pop("name", None), shown.pop("outcome", None)
    error_type = getattr(source, "error_type", None)
    return Step(
        position=source.position,
        kind=kind,
        name=name and shortened(name, _NAME_LENGTH),
        outcome=outcome,
        error_type=error_type and shortened(error_type, _NAME_LENGTH),
        agent=source.agent_name and shortened(source.agent_name, _NAME_LENGTH),
        depth=depths.get(getattr(source, "agent", 0), 1),
        span_id=source.span_id,
        content={key: value if isinstance(value, int) else shortened(value, length) for key, value in shown.items()},
        missing=missing,
    )
