"""CrewAI under OpenInference: at its step limit it withdraws the tools and demands an answer."""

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


STACK = Stack(
    name="CrewAI with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS, "
    "and instrument the model's client too",
    scopes=("openinference.instrumentation.crewai",),
    ending=_ending,
)
