"""The Vercel AI SDK shows its step limit only by stopping on a tool call."""

from classifier.dialects.content.stops import read_finish_reason
from classifier.dialects.spans.nodes import Node, Stack, failed
from classifier.model.missing import ENDING_UNKNOWN, Missing


def _ending(top: Node, last_model: Node) -> Missing | None:
    """It stops in the same way for approval and for a tool that the client runs, but then executes nothing."""
    asked = read_finish_reason(last_model.span.attributes.get("gen_ai.response.finish_reasons")) == "tool_calls"
    if not asked or failed(top.span) or last_model.parent is None:
        return None
    nearby = (*last_model.children, *last_model.parent.children)
    executed = any(node.kind == "tool" and node.span.start_ns >= last_model.span.start_ns for node in nearby)
    return None if executed else ENDING_UNKNOWN


STACK = Stack(
    name="Vercel AI SDK",
    content_switch="set telemetry.recordInputs and telemetry.recordOutputs to true",
    scopes=("ai",),
    recognises=lambda span: (
        "ai.operationId" in span.attributes or span.attributes.get("gen_ai.operation.name") == "agent_step"
    ),
    ending=_ending,
)
