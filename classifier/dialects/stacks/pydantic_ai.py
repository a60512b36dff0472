"""pydantic-ai marks a deferred call on a span with no error, and returns the deferred calls as the run's result."""

from typing import Any

from classifier.dialects.content.errors import Interruption, read_interruption
from classifier.dialects.spans.nodes import Node, Stack
from classifier.model.run import Ending
from classifier.model.spans import Span


def _interruption(span: Span, _result: Any) -> Interruption | None:
    return read_interruption(str(span.attributes.get("pydantic_ai.tool.deferral.name", "")))


def _ending(top: Node, _last_model: Node) -> Ending | None:
    result = str(top.span.attributes.get("final_result", ""))
    return "paused" if result.startswith('{"calls":') and '"approvals":' in result else None


STACK = Stack(
    name="pydantic-ai",
    content_switch="pass InstrumentationSettings(include_content=True)",
    scopes=("pydantic-ai",),
    recognises=lambda span: (
        "pydantic_ai.all_messages" in span.attributes or "model_request_parameters" in span.attributes
    ),
    interruption=_interruption,
    ending=_ending,
    announces_budget=True,
)
