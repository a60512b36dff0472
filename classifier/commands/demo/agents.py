"""The demo's agents: their scripts, from agents.yaml, and a loop that plays them, traced with opentelemetry-sdk."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, convert
from msgspec.structs import replace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode, Tracer, use_span

from classifier.config.yamlfile import read_yaml
from classifier.model.attributes import JUDGE_REQUIRED
from classifier.model.feedback import EVALUATION_COMMENT, EVALUATION_EVENT, EVALUATION_LABEL, EVALUATION_NAME

RUNS_PER_SECOND, RELEASE_SECONDS, ORDERS_AN_HOUR = 4, 30 * 60, 160
TENANTS = ("acme", "globex", "initech")


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """The model asks for a tool, says something or, with only an `error_type`, is refused by its provider."""

    call: str | None = None
    arguments: dict[str, Any] = {}
    result: Any = None
    steps: "list[Step]" = []
    """Makes the tool a worker, which takes these steps."""
    say: str | None = None
    error_type: str | None = None


class Script(Struct, frozen=True, forbid_unknown_fields=True):
    prompt: str
    steps: list[Step]
    times: int = 1
    verdict: str | None = None
    """What the agent's judge, or else its user, makes of the run."""
    comment: str = ""


class ScriptedAgent(Struct, frozen=True, forbid_unknown_fields=True):
    service: str
    name: str
    version: str
    tools: dict[str, list[str]]
    scripts: list[Script]
    model: str = "scripted-large"
    captures_content: bool = True
    judged: bool = False


class ScriptedRun(NamedTuple):
    agent: ScriptedAgent
    script: Script
    tenant: str | None = None
    age_seconds: float = 0
    """Its spans are dated this far back, so that hours of traffic can be played in seconds."""


AGENTS = convert(read_yaml(Path(__file__).with_name("agents.yaml")).data, dict[str, ScriptedAgent])


def one_round(released: bool, seed: int = 0, hours_ago: int | None = None) -> list[ScriptedRun]:
    """Every agent's scripts, shuffled together. The incident comes with the release, though in another agent."""
    keys = "after_release" if released else "before_release", "judged", "content_off", "team", "unknown_failure"
    plays = [ScriptedRun(AGENTS[key], one) for key in keys for one in AGENTS[key].scripts for _ in range(one.times)]
    chance = random.Random(seed)
    chance.shuffle(plays)
    places = sorted(chance.sample(range(len(plays) + ORDERS_AN_HOUR), ORDERS_AN_HOUR))
    for place, play in zip(places, _hour_of_orders(released, seed, hours_ago), strict=True):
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


def _hour_of_orders(stuck: bool, seed: int, hours_ago: int | None) -> Iterator[ScriptedRun]:
    """One tenant's tool gets stuck while an innocent canary goes from a tenth of the runs to most of them.

    It takes that share of each tenant's each request, so that chance cannot make it guilty in so few runs.
    """
    stable, chance, seen = AGENTS["orders"], random.Random(2 * seed + stuck), Counter[tuple[str, str]]()
    canary, (tracks, bills, times_out) = replace(stable, version="3.1"), stable.scripts
    for number in range(ORDERS_AN_HOUR):
        tenant, script = chance.choice(TENANTS), tracks if chance.random() < 0.7 else bills
        seen[tenant, script.prompt] += 1
        agent = canary if seen[tenant, script.prompt] * 3 % 10 < (8 if stuck else 1) else stable
        if script is tracks and chance.random() < (1 if stuck and tenant == "acme" else 0.01):
            script = times_out
        age = 0 if hours_ago is None else (hours_ago - number / ORDERS_AN_HOUR) * 3600
        yield ScriptedRun(agent, script, tenant, age)


class ScriptRunner:
    """Plays scripts, each agent under a resource of its own, into one span processor."""

    def __init__(self, processor: SpanProcessor) -> None:
        self._tracer = cache(partial(_tracer, processor))

    def play(self, agent: ScriptedAgent, script: Script, tenant: str | None = None, age_seconds: float = 0) -> None:
        run = _TracedRun(self._tracer(agent.service, agent.version), agent, age_seconds)
        run.play(script, {"tenant": tenant} if tenant else {})

    def converse(self, agent: ScriptedAgent, conversation_id: str, turns: Sequence[Script]) -> dict[str, str]:
        """Each turn is a trace of its own, with the earlier ones in its history. Gives the prompts by trace id."""
        run = _TracedRun(self._tracer(agent.service, agent.version), agent, 0)
        return {run.play(turn, {"gen_ai.conversation.id": conversation_id}): turn.prompt for turn in turns}


def _tracer(processor: SpanProcessor, service: str, version: str) -> Tracer:
    resource = Resource({"service.name": service, "service.version": version, "deployment.environment.name": "demo"})
    # Spelled out, so that OTEL_* variables meant for the user's own agent do not thin the demo's traces.
    limits = SpanLimits(max_span_attributes=128, max_events=128, max_attribute_length=SpanLimits.UNSET)
    provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, span_limits=limits)
    provider.add_span_processor(processor)
    return provider.get_tracer("trace-classifier.demo")


class _TracedRun:
    def __init__(self, tracer: Tracer, agent: ScriptedAgent, age_seconds: float) -> None:
        self._tracer, self._agent, self._age_ns = tracer, agent, round(age_seconds * 1e9)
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
        span = self._tracer.start_span(name, attributes=attributes, start_time=time.time_ns() - self._age_ns)
        with use_span(span):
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
                worker = _TracedRun(self._tracer, replace(self._agent, name=tool), self._age_ns / 1e9)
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
