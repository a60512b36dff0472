"""Google ADK adds a span for a batch of parallel calls, and asks for approval through a tool's result."""

from typing import Any

from classifier.dialects.content.errors import Interruption
from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, Stack
from classifier.model.spans import Span


def _kind(node: Node) -> SpanKind:
    name = node.span.name
    if name == "execute_tool (merged)":
        return "other"
    if name == "call_llm":
        return "model"
    return "workflow" if name == "invocation" else node.kind


def _interruption(_span: Span, result: Any) -> Interruption | None:
    asks = type(result) is dict and str(result.get("error", "")).startswith("This tool call requires confirmation")
    return "paused" if asks else None


STACK = Stack(
    name="Google ADK",
    content_switch="set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY "
    "(for the legacy spans, ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true)",
    scopes=("gcp.vertex.agent",),
    recognises=lambda span: "gcp.vertex.agent.invocation_id" in span.attributes or span.name == "call_llm",
    kind=_kind,
    interruption=_interruption,
    announces_budget=True,
    traces_every_request=True,
    stops_on_tool_turns=True,
)
