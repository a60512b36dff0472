"""The OpenAI Agents SDK: the root is a workflow, and under OpenInference a paused call has no output."""

from typing import Any

from classifier.dialects.content.errors import Interruption
from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, Stack
from classifier.model.spans import Span


def _kind(node: Node) -> SpanKind:
    holds_agents = node.kind == "agent" and "graph.node.id" not in node.span.attributes
    return "workflow" if holds_agents and node.children and not _has_steps(node) else node.kind


def _has_steps(node: Node) -> bool:
    return any(child.kind in ("model", "tool") or child.span.name == "turn" for child in node.children)


def _interruption(span: Span, result: Any) -> Interruption | None:
    if span.name.startswith("handoff to "):
        return "handoff"
    unfinished = result is None and "input.value" in span.attributes
    return "paused" if unfinished and span.status != "error" and not span.dropped_attributes else None


def _opentelemetry_kind(node: Node) -> SpanKind:
    """The SDK's workflows, tasks and turns come as agents without a name, or as an operation called `unknown`."""
    attributes = node.span.attributes
    if node.kind == "agent" and "gen_ai.agent.name" not in attributes and not node.span.dropped_attributes:
        return "chain"
    return "chain" if attributes.get("gen_ai.operation.name") == "unknown" else node.kind


WITH_OPENTELEMETRY = Stack(
    name="OpenAI Agents with OpenTelemetry or OpenLLMetry",
    content_switch="set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only "
    "(for OpenLLMetry, TRACELOOP_TRACE_CONTENT=true)",
    scopes=("opentelemetry.instrumentation.openai_agents",),
    kind=_opentelemetry_kind,
    announces_budget=True,
)
WITH_OPENLIT = Stack(
    name="OpenAI Agents with OpenLIT",
    content_switch="pass openlit.init(capture_message_content=True)",
    scopes=("openlit.instrumentation.openai_agents",),
    kind=_opentelemetry_kind,
    announces_budget=True,
)
WITH_OPENINFERENCE = Stack(
    name="OpenAI Agents with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, "
    "and set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true",
    scopes=("openinference.instrumentation.openai_agents",),
    recognises=lambda span: span.name in ("generation", "response") and "openinference.span.kind" in span.attributes,
    kind=_kind,
    interruption=_interruption,
    announces_budget=True,
    traces_every_request=True,
    stops_on_tool_turns=True,
)
