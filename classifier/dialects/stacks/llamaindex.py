"""LlamaIndex under OpenInference, which marks every method of a model client as a model call."""

from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, Stack


def _kind(node: Node) -> SpanKind:
    return "other" if "._prepare_" in node.span.name else node.kind


STACK = Stack(
    name="LlamaIndex with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
    scopes=("openinference.instrumentation.llama_index",),
    recognises=lambda span: span.name.endswith(("._prepare_chat_with_tools", ".run_agent_step")),
    kind=_kind,
    announces_budget=True,
)
