"""An agent loop that plays scripts, traced with opentelemetry-sdk in the GenAI conventions."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode

from classifier.commands.demo.scripts import Script, ScriptedAgent, Step
from classifier.model.attributes import JUDGE_REQUIRED
from classifier.model.feedback import EVALUATION_COMMENT, EVALUATION_EVENT, EVALUATION_LABEL, EVALUATION_NAME


class ScriptRunner:
    """Plays scripts, each agent under a resource of its own, into one span processor."""

    def __init__(self, processor: SpanProcessor) -> None:
        self._processor = processor
        self._providers: dict[tuple[str, str], TracerProvider] = {}

    def play(self, agent: ScriptedAgent, script: Script, tenant: str | None = None, age_seconds: float = 0) -> None:
        _TracedRun(self._provider(agent), agent, age_seconds).play(script, {"tenant": tenant} if tenant else {})

    def converse(self, agent: ScriptedAgent, conversation_id: str, turns: Sequence[Script]) -> dict[str, str]:
        """Each turn is a trace of its own, with the earlier ones in its history. Gives the prompts by trace id."""
        run = _TracedRun(self._provider(agent), agent, 0)
        return {run.play(turn, {"gen_ai.conversation.id": conversation_id}): turn.prompt for turn in turns}

    def _provider(self, agent: ScriptedAgent) -> TracerProvider:
        key = (agent.service, agent.version)
        if key not in self._providers:
            resource = Resource(
                {"service.name": agent.service, "service.version": agent.version, "deployment.environment.name": "demo"}
            )
            # Spelled out, so that OTEL_* variables meant for the user's own agent do not thin the demo's traces.
            limits = SpanLimits(max_span_attributes=128, max_events=128, max_attribute_length=SpanLimits.UNSET)
            self._providers[key] = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, span_limits=limits)
            self._providers[key].add_span_processor(self._processor)
        return self._providers[key]


class _TracedRun:
    def __init__(self, provider: TracerProvider, agent: ScriptedAgent, age_seconds: float) -> None:
        self._provider = provider
        self._tracer = provider.get_tracer("trace-classifier.demo")
        self._age_ns = round(age_seconds * 1e9)
        self._agent = agent
        self._history: list[dict[str, Any]] = []

    def play(self, script: Script, attributes: dict[str, Any]) -> str:
        """Gives the trace id."""
        self._history.append({"role": "user", "parts": [{"type": "text", "content": script.prompt}]})
        attributes = {**attributes, "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": self._agent.name}
        if self._agent.judged:
            attributes[JUDGE_REQUIRED] = True
        with self._span(f"invoke_agent {self._agent.name}", attributes=attributes) as top:
            for step in script.steps:
                call_id = f"{self._agent.name}-{len(self._history)}"
                self._ask_model(step, call_id)
                if step.call:
                    self._use_tool(step.call, step, call_id)
                elif step.error_type:
                    _fail(top, step.error_type)
            if script.verdict:
                name = "unit_tests" if self._agent.judged else "thumbs"
                said = {EVALUATION_NAME: name, EVALUATION_LABEL: script.verdict, EVALUATION_COMMENT: script.comment}
                top.add_event(EVALUATION_EVENT, said)
        return f"{top.get_span_context().trace_id:032x}"

    @contextmanager
    def _span(self, name: str, attributes: dict[str, Any]) -> Iterator[Span]:
        start = time.time_ns() - self._age_ns
        with self._tracer.start_as_current_span(
            name, attributes=attributes, start_time=start, end_on_exit=False
        ) as span:
            yield span
        span.end(time.time_ns() - self._age_ns)

    def _ask_model(self, step: Step, call_id: str) -> None:
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": self._agent.model}
        with self._span(f"chat {self._agent.model}", attributes=attributes) as span:
            self._capture(span, "gen_ai.input.messages", self._history)
            self._capture(span, "gen_ai.tool.definitions", [_definition(*tool) for tool in self._agent.tools.items()])
            if step.error_type and not step.call:
                _fail(span, step.error_type)
                return
            call = {"type": "tool_call", "id": call_id, "name": step.call, "arguments": step.arguments}
            part, finish_reason = (call, "tool_call") if step.call else ({"type": "text", "content": step.say}, "stop")
            reply = {"role": "assistant", "parts": [part]}
            self._capture(span, "gen_ai.output.messages", [{**reply, "finish_reason": finish_reason}])
            span.set_attribute("gen_ai.response.finish_reasons", [finish_reason])
            span.set_attribute("gen_ai.usage.input_tokens", len(json.dumps(self._history)) // 4)
            span.set_attribute("gen_ai.usage.output_tokens", len(json.dumps(part)) // 4)
            self._history.append(reply)

    def _use_tool(self, tool: str, step: Step, call_id: str) -> None:
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": call_id}
        result = step.steps[-1].say if step.steps else step.result
        with self._span(f"execute_tool {tool}", attributes=attributes) as span:
            if step.steps:
                worker = _TracedRun(self._provider, replace(self._agent, name=tool), self._age_ns / 1e9)
                worker.play(Script(step.arguments["task"], step.steps), {})
            self._capture(span, "gen_ai.tool.call.arguments", step.arguments)
            self._capture(span, "gen_ai.tool.call.result", result)
            if step.error_type:
                _fail(span, step.error_type)
        response = {"type": "tool_call_response", "id": call_id, "response": result}
        self._history.append({"role": "tool", "parts": [response]})

    def _capture(self, span: Span, name: str, value: Any) -> None:
        if self._agent.captures_content:
            span.set_attribute(name, json.dumps(value))


def _definition(name: str, parameters: Sequence[str]) -> dict[str, Any]:
    schema = {"type": "object", "properties": {p: {"type": "string"} for p in parameters}, "required": parameters}
    return {"type": "function", "name": name, "parameters": schema}


def _fail(span: Span, error_type: str) -> None:
    span.set_attribute("error.type", error_type)
    span.set_status(StatusCode.ERROR, error_type)
