"""The result files of tau-bench and tau2-bench, as transcripts."""

import re

from classifier.decode.fields import Row, section, sections, text, without_nulls
from classifier.decode.formats.transcript import ADDED, function_call
from classifier.model.attributes import JUDGE_REQUIRED, TASK_ID

_DOMAIN = re.compile(r"\b(airline|retail)\b", re.IGNORECASE)
_FAILURES = ("Error", "Unknown action")
_HANDOFF_TOOL = "transfer_to_human_agents"
_REPLY_ACTION = "respond"
_DB_CHECK = "db_match"


def read_tau_bench(result: Row) -> Row:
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
    transcript = without_nulls(
        id=f"{task}/{text(result, 'trial')}",
        messages=messages,
        stop_reason=stop_reason,
        judge={"reward": result.get("reward")} if checked else None,
        attributes=_attributes("tau-bench", domain, task),
    )
    return _with_detail(transcript, _tau_bench_reference(info), _tau_bench_failures(info))


def read_tau2(simulation: Row, results: Row) -> Row:
    """`results` is the file that holds the simulation, or empty."""
    info = section(results, "info")
    agent, environment = section(info, "agent_info"), section(info, "environment_info")
    solo = "solo" in text(agent, "implementation")
    domain = (text(environment, "domain_name") or "unknown") + ("-no-user" if solo else "")
    task_id = text(simulation, "task_id")
    tasks = [task for task in sections(results, "tasks") if text(task, "id") == task_id]

    # The agent's system prompt is not among the messages. Its parts are, elsewhere in the file.
    prompt = [text(environment, "policy")]
    if solo:
        prompt += [text(task, "ticket") for task in tasks]
    messages = [{"role": "system", "content": part} for part in prompt if part]
    for message in sections(simulation, "messages"):
        messages += map(_tau2_message, sections(message, "tool_messages") or [message])

    reward = section(simulation, "reward_info")
    checked = reward and "terminated prematurely" not in text(section(reward, "info"), "note").lower()
    transcript = without_nulls(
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
    return _with_detail(transcript, _tau2_reference(next(iter(tasks), {}), reward, solo), _tau2_failures(reward, solo))


def _with_detail(transcript: Row, reference: Row, failed_checks: dict[str, list[str]]) -> Row:
    """Adds what the judge expected and which of its checks failed. The trace id does not depend on either."""
    added = without_nulls(reference=reference or None)
    failed = {group: names for group, names in failed_checks.items() if names}
    if failed and "judge" in transcript:
        added["judge"] = transcript["judge"] | {"failed_checks": failed}
    return transcript | {ADDED: added}


def _tau_bench_reference(info: Row) -> Row:
    holder = section(info, "task") or section(info, "reward_info")
    if holder.get("actions") is None:
        return {}
    actions = [
        {"name": text(action, "name"), "arguments": section(action, "kwargs") or section(action, "arguments")}
        for action in sections(holder, "actions")
    ]
    return {"actions": [action for action in actions if action["name"] != _REPLY_ACTION]}


def _tau_bench_failures(info: Row) -> dict[str, list[str]]:
    """`r_actions` compares the database, not the calls. A task with outputs does not report it."""
    checks = section(section(info, "reward_info"), "info")
    return {
        "communicate": [output for output, told in section(checks, "outputs").items() if not told],
        "db": [_DB_CHECK] if checks.get("r_actions") == 0 else [],
    }


def _tau2_reference(task: Row, reward: Row, solo: bool) -> Row:
    """A simulation that is read without its task still lists the expected actions among its checks."""
    criteria = section(task, "evaluation_criteria")
    listed = sections(criteria, "actions") or [section(check, "action") for check in sections(reward, "action_checks")]
    if not listed and criteria.get("actions") is None:
        return {}
    reference: Row = {"actions": []}
    for action in listed:
        expected = {"name": text(action, "name"), "arguments": section(action, "arguments")}
        key = "actions" if _is_the_agents(action, solo) else "user_actions"
        reference.setdefault(key, []).append(expected | without_nulls(compare_args=action.get("compare_args")))
    return reference


def _is_the_agents(action: Row, solo: bool) -> bool:
    """An agent that works alone also takes the user's actions."""
    return solo or action.get("requestor") != "user"


def _tau2_failures(reward: Row, solo: bool) -> dict[str, list[str]]:
    def failed(key: str, flag: str = "met") -> list[Row]:
        return [check for check in sections(reward, key) if check.get(flag) is False]

    actions = [section(check, "action") for check in failed("action_checks", "action_match")]
    return {
        "communicate": [text(check, "info") for check in failed("communicate_checks")],
        "nl_assertions": [text(check, "nl_assertion") for check in failed("nl_assertions")],
        "db": [_DB_CHECK] if section(reward, "db_check").get("db_match") is False else [],
        "env_assertions": [text(section(check, "env_assertion"), "func_name") for check in failed("env_assertions")],
        "actions": [text(action, "name") for action in actions if _is_the_agents(action, solo)],
        "user_actions": [text(action, "name") for action in actions if not _is_the_agents(action, solo)],
    }


def _attributes(benchmark: str, domain: str, task: str) -> Row:
    return {JUDGE_REQUIRED: True, TASK_ID: task, "service.name": benchmark, "gen_ai.agent.name": domain}


def _tau2_message(source: Row) -> Row:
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


def _tau2_tools(definitions: Row) -> list[Row] | None:
    return [
        {"type": "function", "function": without_nulls(name=name, parameters=section(definitions, name).get("params"))}
        for name in sorted(definitions)
    ] or None
