"""Strands gives a paused call no status, and takes structured output through a tool of its own."""

from typing import Any

from classifier.dialects.content.errors import Interruption
from classifier.dialects.spans.nodes import Node, Stack, failed
from classifier.model.run import Ending
from classifier.model.spans import Span


def _interruption(span: Span, result: Any) -> Interruption | None:
    unfinished = "gen_ai.tool.status" not in span.attributes and result is None
    return "paused" if unfinished and span.status == "ok" and not span.dropped_attributes else None


def _ending(top: Node, last_model: Node) -> Ending | None:
    for node in last_model.parent.children if last_model.parent and not failed(top.span) else ():
        description = str(node.span.attributes.get("gen_ai.tool.description"))
        if description.startswith("IMPORTANT: This Structured") and not failed(node.span):
            return "answered"
    return None


STACK = Stack(
    name="Strands Agents",
    content_switch="take gen_ai_unredacted_attributes out of OTEL_SEMCONV_STABILITY_OPT_IN",
    scopes=("strands.telemetry.tracer",),
    recognises=lambda span: "gen_ai.event.start_time" in span.attributes,
    interruption=_interruption,
    ending=_ending,
    announces_budget=True,
)
