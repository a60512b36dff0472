"""Agent Trajectory Interchange Format files, as transcripts."""

from collections.abc import Sequence
from typing import Any

from classifier.decode.fields import WrongShape, section, sections, text, whole_number, without_nulls
from classifier.decode.formats.conversion import function_call

_ROLES = {"system": "system", "user": "user", "agent": "assistant"}
_FINISHING_TOOLS = ("finish", "mark_task_complete", "task_complete", "submit")


def is_atif(document: dict[str, Any]) -> bool:
    version = document.get("schema_version")
    return isinstance(version, str) and version.upper().startswith("ATIF")


def continuation_index(trajectory: dict[str, Any]) -> int:
    """0 for a run's first file."""
    return whole_number(section(section(trajectory, "agent"), "extra"), "continuation_index")


def read_atif(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One run, from its first file and those that continue it."""
    if not all("steps" in part for part in parts):
        raise WrongShape("`steps` is missing")
    agent = section(parts[0], "agent")
    steps = [step for part in parts for step in sections(part, "steps")]
    times = [text(step, "timestamp") for step in steps if step.get("timestamp") and not step.get("is_copied_context")]
    lacks_end = bool(parts[-1].get("continued_trajectory_ref"))
    name = text(agent, "name") or None
    return without_nulls(
        id=text(parts[0], "trajectory_id") or text(parts[0], "session_id") or None,
        messages=[message for step in steps for message in _messages(step)],
        tools=sections(agent, "tool_definitions") or None,
        model=text(agent, "model_name") or None,
        started_at=times[0] if times else None,
        ended_at=times[-1] if times else None,
        stop_reason="unknown" if lacks_end else "completed" if _marks_completion(steps) else None,
        complete=False if lacks_end or continuation_index(parts[0]) else None,
        attributes=without_nulls(
            **{
                "service.name": name,
                "gen_ai.agent.name": name,
                "service.version": text(agent, "version") or None,
                "gen_ai.conversation.id": text(parts[0], "session_id") or None,
            }
        ),
    )


def _marks_completion(steps: list[dict[str, Any]]) -> bool:
    """The format has no stop reason, but its agents end by calling a tool that says so."""
    calls = sections(steps[-1], "tool_calls") if steps else []
    return any(text(call, "function_name") in _FINISHING_TOOLS for call in calls)


def _messages(step: dict[str, Any]) -> list[dict[str, Any]]:
    role = _ROLES.get(text(step, "source"))
    if role is None:
        raise WrongShape("a step's `source` must be system, user or agent")
    results = [result for result in sections(section(step, "observation"), "results") if _has_outcome(result)]
    if step.get("is_copied_context"):
        # Carried over from an earlier file: context for the run, and none of its own steps.
        role = "system"
    message: dict[str, Any] = {"role": role, "content": step.get("message") or ""}
    if role != "assistant":
        return [message, *({"role": "system", "content": result.get("content") or ""} for result in results)]

    calls = [
        function_call(call.get("tool_call_id"), call.get("function_name"), call.get("arguments"))
        for call in sections(step, "tool_calls")
    ]
    metrics = section(step, "metrics")
    usage = without_nulls(**{key: metrics.get(key) for key in ("prompt_tokens", "completion_tokens")})
    message |= without_nulls(tool_calls=calls or None, usage=usage or None, model=step.get("model_name"))
    return [message, *map(_tool_message, results)]


def _has_outcome(result: dict[str, Any]) -> bool:
    return result.get("content") is not None or bool(result.get("source_call_id"))


def _tool_message(result: dict[str, Any]) -> dict[str, Any]:
    extra = section(result, "extra")
    return without_nulls(
        role="tool",
        tool_call_id=result.get("source_call_id"),
        content=result.get("content"),
        is_error=True if extra.get("is_error") is True or extra.get("tool_result_is_error") is True else None,
    )
