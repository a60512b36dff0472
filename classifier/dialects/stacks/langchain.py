"""LangChain and LangGraph, whose instrumentations do not tell an agent from a graph's node."""

from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, Stack


def _runs_a_loop(node: Node) -> bool:
    """The prebuilt agents' graphs have a node of one of these names."""
    return any(child.span.name.removeprefix("execute_task ") in ("model", "agent") for child in node.children)


def _openinference_kind(node: Node) -> SpanKind:
    """It calls every span an agent that has "agent" in its name, and no other."""
    if node.kind not in ("agent", "chain"):
        return node.kind
    if _runs_a_loop(node) or (node.kind == "agent" and node.parent is None and not node.children):
        return "agent"
    inner = node.parent is not None and node.parent.kind != "other"
    if inner or '"langgraph_node"' in str(node.span.attributes.get("metadata")):
        return "chain"
    return "workflow" if node.kind == "agent" or node.span.name == "LangGraph" else "chain"


def _openllmetry_kind(node: Node) -> SpanKind:
    """Inside a tool, its `invoke_agent` span stays empty and the agent's steps go under a task beside it."""
    if node.kind == "agent" and not node.children and node.parent is not None and node.parent.kind == "tool":
        return "other"
    return _loop_as_agent(node)


def _loop_as_agent(node: Node) -> SpanKind:
    return "agent" if node.kind == "chain" and _runs_a_loop(node) else node.kind


WITH_OPENINFERENCE = Stack(
    name="LangChain with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
    scopes=("openinference.instrumentation.langchain", "@arizeai/openinference-instrumentation-langchain"),
    recognises=lambda span: any(mark in str(span.attributes.get("metadata")) for mark in ('"ls_', '"langgraph_')),
    kind=_openinference_kind,
    announces_budget=True,
)
WITH_OPENLLMETRY = Stack(
    name="LangChain with OpenLLMetry",
    content_switch="set TRACELOOP_TRACE_CONTENT=true",
    scopes=("opentelemetry.instrumentation.langchain",),
    recognises=lambda span: "traceloop.association.properties.langgraph_node" in span.attributes,
    kind=_openllmetry_kind,
    announces_budget=True,
)
WITH_LANGSMITH = Stack(
    name="LangChain with LangSmith's OpenTelemetry export",
    content_switch="unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS",
    scopes=("langsmith",),
    recognises=lambda span: "langsmith.span.kind" in span.attributes,
    kind=_loop_as_agent,
    announces_budget=True,
)
