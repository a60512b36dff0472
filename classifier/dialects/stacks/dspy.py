"""DSPy's ReAct forces a last `submit` at its step limit, and says so only in its output."""

from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.nodes import Node, Stack, failed
from classifier.model.missing import ENDING_UNKNOWN, Missing


def _ending(top: Node, _last_model: Node) -> Missing | None:
    is_silent = "ReAct" in top.span.name and not failed(top.span) and read(top.span, "stop_reason") is None
    return ENDING_UNKNOWN if is_silent else None


STACK = Stack(
    name="DSPy with OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
    scopes=("openinference.instrumentation.dspy",),
    ending=_ending,
)
