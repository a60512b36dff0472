"""Our run as dunetrace's. Only its pure detectors are used: no client is made, so nothing is sent anywhere."""

from dunetrace.models import AgentEvent, EventType, LlmCall, RunState, ToolCall

from classifier.model.run import ModelCall
from classifier.rubric.values import as_text


def as_run_state(run):
    said = {message.role: message.text for message in reversed(run.conversation.messages)}
    state = RunState(run.trace_id, "agent", "1", input_text=said.get("user"), system_prompt=said.get("system"))
    state.exit_reason = "final_answer" if run.ending == "answered" else None

    def note(kind, **payload):
        state.events.append(AgentEvent(kind, run.trace_id, "agent", "1", state.current_step, 0.0, payload))

    note(EventType.RUN_STARTED)
    for number, step in enumerate(sorted([*run.model_calls, *run.calls], key=lambda step: step.position), 1):
        state.current_step = number
        if isinstance(step, ModelCall):
            text, finish = as_text(step.text), "tool_calls" if step.requested_tools else "stop"
            state.llm_calls.append(LlmCall("gpt-4o", None, finish, None, number, 0.0, len(text), output_text=text))
            note(EventType.LLM_CALLED, model="gpt-4o")
            note(EventType.LLM_RESPONDED, finish_reason=finish, output_length=len(text))
        else:
            result, worked = as_text(step.result), step.outcome != "failed"
            error = None if worked else step.error_message
            call = ToolCall(step.name, as_text(step.arguments), number, 0.0, worked, error, len(result), result)
            state.tool_calls.append(call)
            note(EventType.TOOL_CALLED, tool_name=step.name)
            note(EventType.TOOL_RESPONDED, tool_name=step.name, success=worked)
    note(EventType.RUN_COMPLETED)
    return state
