"""mini-swe-agent's trajectories, as transcripts.

The agent has one tool, a shell. In version 1, and in version 2 with a model that has no tool calls, a reply holds
the command in a code block and the next user message is its output. Each such pair becomes a `bash` call.
"""

import re
from collections.abc import Callable
from typing import Any

import re2

from classifier.decode.fields import Row, WrongShape, section, sections, text, without_nulls
from classifier.decode.formats.transcript import function_call, trace_id_of
from classifier.model.attributes import TASK_ID, UNATTENDED

_NAME = "mini-swe-agent"
_TOOL = "bash"
_PARAMETERS = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
_COMMAND_BLOCK = r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```"
_EXIT_CODE = re.compile(r"""\A\s*<returncode>(-?\d{1,9})</returncode>\s*|["']returncode["']: (-?\d{1,9})\b""")
_TIMED_OUT = "</command> timed out and has been killed"
_FROM_THE_USER = ("Interrupted by user", "The user added a new task")
_STOP_REASONS = {
    "": "unknown",
    "Submitted": "completed",
    "LimitsExceeded": "max_steps",
    "TimeExceeded": "budget",
    "ContextWindowExceededError": "context_window_exceeded",
    "KeyboardInterrupt": "cancelled",
    "UserInterruption": "cancelled",
}
_PROVIDER_ERROR = re.compile("API|RateLimit|Retry|BadRequest|InternalServer|ServiceUnavailable|Authentication")


def is_mini_swe_agent(document: Row) -> bool:
    info = document.get("info")
    named = str(document.get("trajectory_format")).startswith(_NAME)
    return "messages" in document and (named or (type(info) is dict and info.keys() >= {"exit_status", "model_stats"}))


def read_mini_swe_agent(trajectory: Row) -> Row:
    info, written = section(trajectory, "info"), sections(trajectory, "messages")
    config, status = section(info, "config"), text(info, "exit_status")
    times = [time for one in written if (time := one.get("timestamp") or section(one, "extra").get("timestamp"))]
    if status in ("Submitted", "LimitsExceeded") and written and written[-1].get("role") == "user":
        written = [*written[:-1], written[-1] | {"role": "exit"}]  # version 1 writes its exit as a user's message
    attributes = {
        "service.name": _NAME,
        "gen_ai.agent.name": _NAME,
        "service.version": text(info, "mini_version") or None,
        TASK_ID: text(trajectory, "instance_id") or None,
        UNATTENDED: "Interactive" not in text(config, "agent_type") if "agent_type" in config else None,
    }
    return without_nulls(
        id=trace_id_of(trajectory),
        messages=_messages(written, _command_finder(config), status == "Submitted"),
        tools=[{"type": "function", "function": {"name": _TOOL, "parameters": _PARAMETERS}}],
        model=text(section(config, "model"), "model_name") or None,
        started_at=times[0] if times else None,
        ended_at=times[-1] if times else None,
        stop_reason=_STOP_REASONS.get(status) or ("provider_error" if _PROVIDER_ERROR.search(status) else "error"),
        complete=None if status else False,  # version 2 saves the file after every step
        judge=trajectory.get("judge"),
        reference=trajectory.get("reference"),
        attributes=without_nulls(**attributes) | section(trajectory, "attributes"),
    )


def _command_finder(config: Row) -> Callable[[str], list[Any]]:
    """The pattern is the file's own, so RE2 runs it: no pattern can make that slow."""
    options = re2.Options()
    options.dot_nl, options.log_errors = True, False
    given = text(section(config, "agent"), "action_regex") or text(section(config, "model"), "action_regex")
    try:
        finder: Callable[[str], list[Any]] = re2.compile(given or _COMMAND_BLOCK, options).findall
    except re2.error:
        raise WrongShape("`action_regex` must be a pattern that RE2 can read") from None
    return finder


def _messages(written: list[Row], find_commands: Callable[[str], list[Any]], submitted: bool) -> list[Row]:
    messages: list[Row] = []
    waiting: list[str] = []
    for source in written:
        role, extra, content = source.get("role"), section(source, "extra"), _content(source)
        if role == "assistant" or source.get("object") == "response":
            messages.append(_reply(source, find_commands, len(messages)))
            waiting = [call["id"] for call in messages[-1].get("tool_calls", ())]
        elif role == "exit":
            messages += [_result(waiting[0], {"exit_code": 0, "output": content})] if submitted and waiting else []
        elif extra.get("interrupt_type") == "FormatError":
            messages += _refused_reply(extra, content, len(messages))
        elif waiting and role != "system" and not content.startswith(_FROM_THE_USER):
            messages.append(_observation(waiting.pop(0), extra, content))
        else:
            # After a reply with no command, the harness asks for one. That is no user's turn.
            after_reply = bool(messages) and messages[-1]["role"] == "assistant"
            is_harness = role == "system" or (after_reply and not content.startswith(_FROM_THE_USER))
            messages.append({"role": "system" if is_harness else "user", "content": content})
            waiting = []
    return messages


def _content(source: Row) -> str:
    """A message's text. A Responses API reply has it in the messages of its `output`."""
    value = source.get("output") if source.get("content") is None else source["content"]
    if type(value) is not list:
        return "" if value is None else str(value)
    parts = (part for part in value if type(part) is dict and part.get("type") not in ("reasoning", "thinking"))
    return "".join(text(part, "text") or _content(part) for part in parts)


def _reply(source: Row, find_commands: Callable[[str], list[Any]], index: int) -> Row:
    extra, content = section(source, "extra"), _content(source)
    response = extra["response"] if type(extra.get("response")) is dict else source
    items = sections(source, "output") if type(source.get("output")) is list else []
    asked = [section(call, "function") for call in sections(source, "tool_calls")]
    asked += [item for item in items if item.get("type") == "function_call"]
    requests = [(call.get("name"), call.get("arguments")) for call in asked]
    if not requests:
        commands = [action.get("command") for action in sections(extra, "actions")] or find_commands(content)
        # With more than one block, the harness runs none.
        requests = [(_TOOL, {"command": str(commands[0]).strip()})] if len(commands) == 1 else []
    calls = [function_call(f"call_{index}_{number}", *request) for number, request in enumerate(requests)]
    return without_nulls(
        role="assistant",
        content=content,
        tool_calls=calls or None,
        finish_reason=next(iter(sections(response, "choices")), {}).get("finish_reason"),
        usage=response.get("usage"),
    )


def _refused_reply(extra: Row, complaint: str, index: int) -> list[Row]:
    """Version 2 leaves a reply that it could not use out of the messages, and keeps it beside its complaint."""
    response = extra["response"] if type(extra.get("response")) is dict else {"content": extra.get("model_response")}
    source = section(next(iter(sections(response, "choices")), {}), "message") or response
    reply = _reply(source | {"extra": {"response": response}}, lambda _: [], index)
    refusals = [_result(call["id"], complaint) | {"is_error": True} for call in reply.get("tool_calls", ())]
    return [reply] * bool(reply["content"] or refusals) + (refusals or [{"role": "system", "content": complaint}])


def _observation(call_id: str, extra: Row, content: str) -> Row:
    if extra.get("exception_info") or (content.startswith("The last command") and _TIMED_OUT in content):
        return _result(call_id, extra.get("exception_info") or content) | {"is_error": True}
    if type(extra.get("returncode")) is int:
        return _result(call_id, {"exit_code": extra["returncode"], "output": extra.get("raw_output", content)})
    if not (code := _EXIT_CODE.search(content)):
        return _result(call_id, content)
    output = content[code.end() :].removeprefix("<output>\n").removesuffix("</output>") if code[1] else content
    return _result(call_id, {"exit_code": int(code[1] or code[2]), "output": output})


def _result(call_id: str, content: Any) -> Row:
    return {"role": "tool", "tool_call_id": call_id, "content": content}
