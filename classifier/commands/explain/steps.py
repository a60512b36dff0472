"""A run's steps as the rules see them. `Step` is part of `explain`'s JSON, so fields are only ever added."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct, field

from classifier.model.missing import Missing
from classifier.model.run import NO_AGENT, Message, ModelCall, Retrieval, Run, SubAgent, ToolCall

StepKind = Literal["message", "model_call", "tool_call", "retrieval", "sub_agent", "evaluation"]
_NAME_LENGTH = 100


class Step(Struct, kw_only=True):
    position: int
    """Its number, from 1, as in a record's evidence and on the page. Earlier turns have negative ones."""
    kind: StepKind
    name: str | None = None
    """The role, model, tool, sub-agent or evaluator."""
    outcome: str | None = None
    decided_by: str | None = None
    """The rule that gave a call's outcome."""
    error_type: str | None = None
    agent: str | None = None
    """The agent that held control."""
    depth: int = 0
    """How many sub-agents deep it is."""
    span_id: str | None = None
    content: dict[str, Any] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    """What the trace does not show of it, each with the reason."""
    evidence_of: list[str] = field(default_factory=list)
    """The buckets that fired on it."""


def steps_of(run: Run, length: int | None) -> list[Step]:
    depths = {0: 0, NO_AGENT: 0}
    for agent in run.sub_agents:
        depths.setdefault(agent.number, depths.get(agent.agent, 0) + 1)
    return [_step(source, *_parts(source), depths, length) for source in run.steps()]


def _parts(step: Any) -> tuple[StepKind, dict[str, Any]]:
    """A step's kind, and what is shown of it. A value of None is left out."""
    values: dict[str, Any]
    match step:
        case Message():
            return "message", {"name": step.role, "text": step.text}
        case ModelCall():
            outcome = "failed" if step.failed else step.finish_reason
            values = {"name": step.model, "outcome": outcome, "text": step.text, "written_calls": step.written_calls}
            return "model_call", values | {"input_tokens": step.input_tokens, "output_tokens": step.output_tokens}
        case ToolCall():
            error = step.error_message if step.outcome == "failed" else None
            values = {"name": step.name, "outcome": step.outcome, "arguments": step.arguments, "error": error}
            values["result"] = None if isinstance(error, str) and step.result == error else step.result
            values["offered"] = False if step.offered is False else None
            return "tool_call", values | {"refusal": step.refusal if isinstance(step.refusal, str) else None}
        case Retrieval():
            found = step.documents if isinstance(step.documents, Missing) else [one.id for one in step.documents]
            return "retrieval", {"outcome": "failed" if step.failed else "ok", "documents": found}
        case SubAgent():
            values = {"name": step.name, "outcome": step.outcome, "task": step.task, "answer": step.answer}
            via = None if step.via == "call" else step.via
            return "sub_agent", values | {"via": via, "role": step.role, "error": step.error_message}
    return "evaluation", {"name": step.name, "outcome": "failed" if step.failed else None, "result": step.result}


def _step(source: Any, kind: StepKind, values: dict[str, Any], depths: Mapping[int, int], length: int | None) -> Step:
    missing = {key: value.reason for key, value in values.items() if isinstance(value, Missing)}
    shown = {key: value for key, value in values.items() if key not in missing and value not in (None, "", (), [])}
    name, outcome = shown.pop("name", None), shown.pop("outcome", None)
    error_type = getattr(source, "error_type", None)
    return Step(
        position=source.position,
        kind=kind,
        name=name and shortened(name, _NAME_LENGTH),
        outcome=outcome,
        decided_by=getattr(source, "decided_by", None),
        error_type=error_type and shortened(error_type, _NAME_LENGTH),
        agent=source.agent_name and shortened(source.agent_name, _NAME_LENGTH),
        depth=depths.get(getattr(source, "agent", 0), 1),
        span_id=source.span_id,
        content={key: value if isinstance(value, int) else shortened(value, length) for key, value in shown.items()},
        missing=missing,
    )


def shortened(value: Any, length: int | None, quoted: bool = False) -> str:
    """The value as text. Past `length` its middle is left out, since a traceback or a reply ends with its point."""
    text = value if isinstance(value, str) and not quoted else json.dumps(value, ensure_ascii=False, default=_stand_in)
    if length is not None and len(text) > length + 30:
        head, tail = length * 2 // 3, length // 3
        text = f"{text[:head]} [... {len(text) - head - tail:,} characters ...] {text[-tail:]}"
    return text.encode("utf-8", "replace").decode()


def _stand_in(value: Any) -> str:
    if isinstance(value, Missing):
        return f"[{value.reason}]"
    return value.hex() if isinstance(value, bytes) else str(value)
