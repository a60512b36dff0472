"""The result files of tau-bench and tau2-bench, as transcripts."""

import re
from typing import Any

import msgspec

from classifier.decode.fields import section, sections, text, without_nulls
from classifier.model.attributes import JUDGE_REQUIRED, TASK_ID

_DOMAIN = re.compile(r"\b(airline|retail)\b", re.IGNORECASE)
_FAILURES = ("Error", "Unknown action")
_HANDOFF_TOOL = "transfer_to_human_agents"


def read_tau_bench(result: dict[str, Any]) -> dict[str, Any]:
    info, steps = section(result, "info"), sections(result, "traj")
    messages = [
        {**step, "is_error": str(step.get("content")).startswith(_FAILURES)} if step.get("role") == "tool" else step
        for step in steps
    ]
    # The file does not name its domain, but the policy that opens each run does.
    named = _DOMAIN.search(str(steps[0].get("content"))) if steps else None
    domain = named[1].lower() if named else "unknown"
    task = f"tau-bench/{domain}/{text(result, 'task_id')}"

    checked = bool(info.get("reward_info")) or ("reward_info" not in info and "error" not in info)
    if checked:
        stop_reason = "handoff" if steps and steps[-1].get("name") == _HANDOFF_TOOL else "user_stop"
    else:
        stop_reason = "error" if "error" in info else "max_steps"
    return without_nulls(
        id=f"{task}/{text(result, 'trial')}",
        messages=messages,
        stop_reason=stop_reason,
        judge={"reward": result.get("reward")} if checked else None,
        attributes=_attributes("tau-bench", domain, task),
    )


def read_tau2(simulation: dict[str, Any], results: dict[str, Any]) -> dict[str, Any]:
    """`results` is the file that holds the simulation, or empty."""
    info = section(results, "info")
    agent, environment = section(info, "agent_info"), section(info, "environment_info")
    solo = "solo" in text(agent, "implementation")
    domain = (text(environment, "domain_name") or "unknown") + ("-no-user" if solo else "")
    task_id = text(simulation, "task_id")

    # The agent's system prompt is not among the messages. Its parts are, elsewhere in the file.
    prompt = [text(environment, "policy")]
    if solo:
        prompt += [text(task, "ticket") for task in sections(results, "tasks") if text(task, "id") == task_id]
    messages = [{"role": "system", "content": part} for part in prompt if part]
    for message in sections(simulation, "messages"):
        messages += map(_tau2_message, sections(message, "tool_messages") or [message])

    reward = section(simulation, "reward_info")
    checked = reward and "terminated prematurely" not in text(section(reward, "info"), "note").lower()
    return without_nulls(
        id=text(simulation, "id") or None,
        messages=messages,
        # An agent that works alone is also given the user's tools, which the file does not list.
        tools=None if solo else _tau2_tools(section(environment, "tool_defs")),
        model=text(agent, "llm") or None,
        started_at=simulation.get("start_time"),
        ended_at=simulation.get("end_time"),
        stop_reason=simulation.get("termination_reason"),
        judge={"reward": reward.get("reward")} if checked else None,
        attributes=_attributes("tau2", domain, f"tau2/{domain}/{task_id}"),
    )


def function_call(call_id: object, name: object, arguments: object) -> dict[str, Any]:
    """A tool call in OpenAI's form."""
    written = (
        arguments if isinstance(arguments, str | None) else msgspec.json.encode(arguments, order="sorted").decode()
    )
    return {"id": call_id or None, "type": "function", "function": {"name": name, "arguments": written}}


def _attributes(benchmark: str, domain: str, task: str) -> dict[str, Any]:
    return {JUDGE_REQUIRED: True, TASK_ID: task, "service.name": benchmark, "gen_ai.agent.name": domain}


def _tau2_message(source: dict[str, Any]) -> dict[str, Any]:
    role = source.get("role")
    message = {"role": role, "content": source.get("content")}
    if role == "tool":
        return message | without_nulls(
            tool_call_id=source.get("id") or None,
            is_error=source.get("error") is True,
            requestor="user" if source.get("requestor") == "user" else None,
        )
    if calls := sections(source, "tool_calls"):
        message["tool_calls"] = [
            function_call(call.get("id"), call.get("name"), call.get("arguments")) for call in calls
        ]
    if role == "assistant":
        reply = section(source, "raw_data")
        choice = next(iter(sections(reply, "choices")), reply)
        message |= without_nulls(finish_reason=choice.get("finish_reason"), usage=source.get("usage"))
    return message


def _tau2_tools(definitions: dict[str, Any]) -> list[dict[str, Any]] | None:
    return [
        {"type": "function", "function": without_nulls(name=name, parameters=section(definitions, name).get("params"))}
        for name in sorted(definitions)
    ] or None
