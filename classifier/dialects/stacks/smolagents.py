"""smolagents under OpenInference: it forces an answer at its step limit, and exports no root when the model fails."""

from classifier.dialects.spans.nodes import Node, Stack, failed, raised
from classifier.model.run import Ending
from classifier.model.spans import Span


def _managed_agents(span: Span) -> list[str]:
    keys = (key for key in span.attributes if key.startswith("smolagents.managed_agents.") and key.endswith(".name"))
    return [str(span.attributes[key]) for key in keys]


def _ending(top: Node, last_model: Node) -> Ending | None:
    step = last_model.parent
    if step is None:
        return None
    if step is top and top.kind == "agent":
        # Only the forced answer is asked for outside a step, after the steps.
        stepped = any(child.span.name.startswith("Step ") for child in top.children)
        return "budget" if stepped and not failed(top.span) else None
    error = raised(step.span)
    return "provider_error" if error and error.type == "AgentGenerationError" else None


STACK = Stack(
    name="smolagents with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
    scopes=("openinference.instrumentation.smolagents",),
    recognises=lambda span: (
        "smolagents.max_steps" in span.attributes
        or (span.name.startswith("Step ") and "openinference.span.kind" in span.attributes)
    ),
    ending=_ending,
    unlisted_tools=_managed_agents,
    announces_budget=True,
)
