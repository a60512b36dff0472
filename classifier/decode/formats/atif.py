"""Agent Trajectory Interchange Format files, as transcripts."""

from collections.abc import Iterator, Sequence

from classifier.decode.fields import Row, WrongShape, section, sections, text, whole_number, without_nulls
from classifier.decode.formats.transcript import function_call, trace_id_of

_ROLES = {"system": "system", "user": "user", "agent": "assistant"}
_FINISHING_TOOLS = ("finish", "mark_task_complete", "task_complete", "submit")
SUB_AGENT_FILES = "(sub-agent files)"
"""Under this key, whoever read a trajectory's file may add its sub-agents' files: path -> parts, as for `read_atif`."""


def is_atif(document: Row) -> bool:
    version = document.get("schema_version")
    return isinstance(version, str) and version.upper().startswith("ATIF")


def continuation_index(trajectory: Row) -> int:
    """0 for a run's first file."""
    return whole_number(section(section(trajectory, "agent"), "extra"), "continuation_index")


def read_atif(parts: Sequence[Row]) -> Row:
    """One run, from its first file and those that continue it."""
    transcript = _with_sub_agents(parts)
    # The id leaves out what ATIF 1.7 added, so that a run has the id under which its record was first stored.
    older = [part | {"steps": [step | {"llm_call_count": None} for step in part["steps"] or ()]} for part in parts]
    return transcript | {"id": trace_id_of(_transcript(older))}


def _with_sub_agents(parts: Sequence[Row]) -> Row:
    return _transcript(parts) | without_nulls(sub_agents=[one for part in parts for one in _sub_agents(part)] or None)


def _sub_agents(part: Row) -> Iterator[Row]:
    """Every embedded trajectory, and those that the agent's steps refer to. One that is not at hand has no steps."""
    embedded = sections(part, "subagent_trajectories")
    by_id = {text(trajectory, "trajectory_id"): trajectory for trajectory in embedded}
    files = section(part, SUB_AGENT_FILES)
    met: set[tuple[str, str]] = set()
    used: set[int] = set()
    for step, result, reference in sub_agent_references(part):
        key = trajectory_id, path = text(reference, "trajectory_id"), text(reference, "trajectory_path")
        found = [by_id[trajectory_id]] if trajectory_id in by_id else sections(files, path)
        if key in met or step.get("is_copied_context") or not (found or step.get("source") == "agent"):
            continue
        met.add(key)
        used.update(map(id, found))
        calls = sections(step, "tool_calls")
        call_id = result.get("source_call_id") or (calls[0].get("tool_call_id") if calls else None)
        yield _sub_agent(found) | without_nulls(tool_call_id=call_id)
    yield from (_sub_agent([trajectory]) for trajectory in embedded if id(trajectory) not in used)


def sub_agent_references(part: Row) -> Iterator[tuple[Row, Row, Row]]:
    """Each with the step and the result that hold it."""
    for step in sections(part, "steps"):
        for result in sections(section(step, "observation"), "results"):
            for reference in sections(result, "subagent_trajectory_ref"):
                yield step, result, reference


def _sub_agent(parts: Sequence[Row]) -> Row:
    if not parts:
        return {"messages": [], "complete": False}
    transcript = _with_sub_agents(parts)
    return transcript | without_nulls(name=transcript.pop("attributes").get("gen_ai.agent.name"))


def _transcript(parts: Sequence[Row]) -> Row:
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


def _marks_completion(steps: list[Row]) -> bool:
    """The format has no stop reason, but its agents end by calling a tool that says so."""
    last: Row = next((step for step in reversed(steps) if not _has_no_model(step)), {})
    calls = sections(last, "tool_calls")
    return any(text(call, "function_name") in _FINISHING_TOOLS for call in calls)


def _has_no_model(step: Row) -> bool:
    return step.get("source") == "agent" and step.get("llm_call_count") == 0


def _messages(step: Row) -> list[Row]:
    role = _ROLES.get(text(step, "source"))
    if role is None:
        raise WrongShape("a step's `source` must be system, user or agent")
    results = [result for result in sections(section(step, "observation"), "results") if _has_outcome(result)]
    if step.get("is_copied_context"):
        # Carried over from an earlier file: context for the run, and none of its own steps.
        role = "system"
    message: Row = {"role": role, "content": step.get("message") or ""}
    if role != "assistant":
        return [message, *({"role": "system", "content": result.get("content") or ""} for result in results)]

    calls = [
        function_call(call.get("tool_call_id"), call.get("function_name"), call.get("arguments"))
        for call in sections(step, "tool_calls")
    ]
    metrics = section(step, "metrics")
    usage = without_nulls(**{key: metrics.get(key) for key in ("prompt_tokens", "completion_tokens")})
    message |= without_nulls(tool_calls=calls or None, usage=usage or None, model=step.get("model_name"))
    messages = [message, *map(_tool_message, results)]
    return [one | {"requestor": "harness"} for one in messages] if _has_no_model(step) else messages


def _has_outcome(result: Row) -> bool:
    return result.get("content") is not None or bool(result.get("source_call_id"))


def _tool_message(result: Row) -> Row:
    extra = section(result, "extra")
    return without_nulls(
        role="tool",
        tool_call_id=result.get("source_call_id"),
        content=result.get("content"),
        is_error=True if extra.get("is_error") is True or extra.get("tool_result_is_error") is True else None,
    )
