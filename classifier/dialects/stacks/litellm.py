"""By default LiteLLM writes each model call's attributes onto the application's own span, one over the other."""

from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, Stack

_KEPT = ("agent_name", "conversation_id", "model", "error_type", "error_message")


def _kind(node: Node) -> SpanKind:
    """Such a span is the agent's, and what it says of a reply is true of no call in particular."""
    span = node.span
    if span.scope == "litellm" or "litellm.cache_hit" not in span.attributes or span.name == "litellm_request":
        return node.kind
    span.locations = {field: found for field, found in span.locations.items() if field in _KEPT}
    return "agent" if span.name.startswith("invoke_agent") or "gen_ai.agent.name" in span.attributes else "chain"


STACK = Stack(
    name="LiteLLM",
    content_switch="leave turn_off_message_logging off, and set USE_OTEL_LITELLM_REQUEST_SPAN=true",
    scopes=("litellm",),
    recognises=lambda span: "litellm.cache_hit" in span.attributes,
    kind=_kind,
)
