"""An agent loop that plays scripts, traced with opentelemetry-sdk in the GenAI conventions."""

import json
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode

from classifier.commands.demo.incident import one_hour
from classifier.commands.demo.scripts import (
    AFTER_RELEASE,
    BEFORE_RELEASE,
    CONTENT_OFF,
    JUDGED,
    Outage,
    Say,
    Script,
    ScriptedAgent,
    ScriptedCall,
    ScriptedRun,
)
from classifier.model.attributes import JUDGE_REQUIRED

RUNS_PER_SECOND = 4
RELEASE_SECONDS = 30 * 60


def one_round(released: bool, seed: int = 0, hours_ago: int | None = None) -> list[ScriptedRun]:
    """Every agent's scripts, shuffled together. The incident comes with the release, though in another agent."""
    agents = (AFTER_RELEASE if released else BEFORE_RELEASE, JUDGED, CONTENT_OFF)
    plays = [ScriptedRun(agent, script) for agent in agents for script, times in agent.scripts for _ in range(times)]
    chance = random.Random(seed)
    chance.shuffle(plays)
    hour = one_hour(released, seed, hours_ago)
    places = sorted(chance.sample(range(len(plays) + len(hour)), len(hour)))
    for place, play in zip(places, hour, strict=True):
        plays.insert(place, play)
    return plays


def endless_rounds(released: bool) -> Iterator[ScriptedRun]:
    """Yields runs at a steady pace. The release is rolled out and rolled back by turns."""
    began = time.monotonic()
    for seed in count():
        turns = int((time.monotonic() - began) // RELEASE_SECONDS)
        for play in one_round(released != bool(turns % 2), seed):
            yield play
            time.sleep(1 / RUNS_PER_SECOND)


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
                call_id = f"call-{len(self._history)}"
                self._ask_model(step, call_id)
                if isinstance(step, ScriptedCall):
                    self._use_tool(step, call_id)
                elif isinstance(step, Outage):
                    _fail(top, step.error_type)
            if script.verdict is not None:
                label = "pass" if script.verdict else "fail"
                top.add_event(
                    "gen_ai.evaluation.result",
                    {"gen_ai.evaluation.name": "unit_tests", "gen_ai.evaluation.score.label": label},
                )
        return f"{top.get_span_context().trace_id:032x}"

    @contextmanager
    def _span(self, name: str, attributes: dict[str, Any]) -> Iterator[Span]:
        start = time.time_ns() - self._age_ns
        with self._tracer.start_as_current_span(
            name, attributes=attributes, start_time=start, end_on_exit=False
        ) as span:
            yield span
        span.end(time.time_ns() - self._age_ns)

    def _ask_model(self, step: ScriptedCall | Say | Outage, call_id: str) -> None:
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": self._agent.model}
        with self._span(f"chat {self._agent.model}", attributes=attributes) as span:
            self._capture(span, "gen_ai.input.messages", self._history)
            self._capture(span, "gen_ai.tool.definitions", [_definition(*tool) for tool in self._agent.tools.items()])
            if isinstance(step, Outage):
                _fail(span, step.error_type)
                return
            part: dict[str, Any]
            if isinstance(step, ScriptedCall):
                part = {"type": "tool_call", "id": call_id, "name": step.tool, "arguments": step.arguments}
            else:
                part = {"type": "text", "content": step.text}
            finish_reason = "tool_call" if isinstance(step, ScriptedCall) else "stop"
            reply = {"role": "assistant", "parts": [part]}
            self._capture(span, "gen_ai.output.messages", [{**reply, "finish_reason": finish_reason}])
            span.set_attribute("gen_ai.response.finish_reasons", [finish_reason])
            span.set_attribute("gen_ai.usage.input_tokens", len(json.dumps(self._history)) // 4)
            span.set_attribute("gen_ai.usage.output_tokens", len(json.dumps(part)) // 4)
            self._history.append(reply)

    def _use_tool(self, call: ScriptedCall, call_id: str) -> None:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.tool,
            "gen_ai.tool.call.id": call_id,
        }
        with self._span(f"execute_tool {call.tool}", attributes=attributes) as span:
            self._capture(span, "gen_ai.tool.call.arguments", call.arguments)
            self._capture(span, "gen_ai.tool.call.result", call.result)
            if call.error_type:
                _fail(span, call.error_type)
        response = {"type": "tool_call_response", "id": call_id, "response": call.result}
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
