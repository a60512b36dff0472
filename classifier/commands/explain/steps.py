"""A run's steps in order, as the rules see them."""

from collections.abc import Iterator, Mapping
from typing import Any

from classifier.commands.explain.result import Step, StepKind
from classifier.commands.explain.values import shortened
from classifier.model.missing import Missing
from classifier.model.run import Run, ToolCall

_NAME_LENGTH = 100


def steps_of(run: Run, length: int | None) -> list[Step]:
    depths = {0: 0, -1: 0}
    for agent in sorted(run.sub_agents, key=lambda agent: agent.position):
        depths.setdefault(agent.number, depths.get(agent.agent, 0) + 1)
    steps = [_step(source, kind, values, depths, length) for source, kind, values in _parts(run)]
    return sorted(steps, key=lambda step: step.position)


def _parts(run: Run) -> Iterator[tuple[Any, StepKind, dict[str, Any]]]:
    conversation = run.conversation()
    replies = {call.position for call in run.model_calls}
    for message in conversation.messages:
        if message.role != "assistant" or message.position not in replies:
            yield message, "message", {"name": message.role, "text": message.text}
    for reply in run.model_calls:
        outcome = "failed" if reply.failed else reply.finish_reason
        values = {"name": reply.model, "outcome": outcome, "text": reply.text, "written_calls": reply.written_calls}
        yield reply, "model_call", values | {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    for call in (*conversation.earlier_calls, *run.calls):
        yield call, "tool_call", _of_call(call)
    for search in run.retrievals:
        found = search.documents if isinstance(search.documents, Missing) else [one.id for one in search.documents]
        yield search, "retrieval", {"outcome": "failed" if search.failed else "ok", "documents": found}
    for agent in run.sub_agents:
        values = {"name": agent.name, "outcome": agent.outcome, "task": agent.task, "answer": agent.answer}
        yield agent, "sub_agent", values | {"role": agent.role, "error": agent.error_message}
    for verdict in run.evaluations:
        state = "failed" if verdict.failed else None
        yield verdict, "evaluation", {"name": verdict.name, "outcome": state, "result": verdict.result}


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
        depth=depths.get(getattr(source, "agent", 0), 1),
        span_id=source.span_id,
        content={key: value if isinstance(value, int) else shortened(value, length) for key, value in shown.items()},
        missing=missing,
    )
