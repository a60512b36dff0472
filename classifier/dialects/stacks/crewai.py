"""CrewAI: at its step limit it withdraws the tools and demands an answer."""

from classifier.dialects.conventions.spec import SpanKind
from classifier.dialects.spans.nodes import Node, Stack, failed
from classifier.model.missing import ENDING_UNKNOWN, Maybe
from classifier.model.run import Ending

_DEMAND = "you MUST give your absolute best final answer"


def _had_tools(model: Node) -> bool:
    return '"tool_choice"' in str(model.span.attributes.get("llm.invocation_parameters"))


def _ending(top: Node, last_model: Node) -> Maybe[Ending] | None:
    if failed(top.span) or _had_tools(last_model):
        return None
    if _DEMAND in str(last_model.span.attributes.get("input.value")):
        return "budget"
    # It also goes without tools to put an answer into a declared form.
    return ENDING_UNKNOWN if any(_had_tools(node) for node in top.children) else None


def _openllmetry_kind(node: Node) -> SpanKind:
    """It calls the crew and each task an agent too, and names a task's span after the task's text."""
    if node.kind != "agent" or "gen_ai.agent.name" in node.span.attributes:
        return node.kind
    return "chain" if node.span.name.endswith(".task") else "workflow"


def _openllmetry_ending(top: Node, last_model: Node) -> Ending | None:
    limit = top.span.attributes.get("crewai.agent.max_iter")
    calls = sum(child.kind == "model" and not failed(child.span) for child in top.children)
    is_forced = _DEMAND in str(last_model.span.attributes.get("gen_ai.input.messages"))  # it also ends a loop so
    return "budget" if str(limit).isdecimal() and calls + is_forced > int(str(limit)) else None


WITH_OPENLLMETRY = Stack(
    name="CrewAI with OpenLLMetry",
    content_switch="set TRACELOOP_TRACE_CONTENT=true",
    scopes=("opentelemetry.instrumentation.crewai", "opentelemetry.instrumentation.crewai.instrumentation"),
    kind=_openllmetry_kind,
    ending=_openllmetry_ending,
)
WITH_OPENINFERENCE = Stack(
    name="CrewAI with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, "
    "and instrument the model's client too",
    scopes=("openinference.instrumentation.crewai",),
    ending=_ending,
)
