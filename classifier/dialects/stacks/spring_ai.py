"""Spring AI catches a tool's exception and records its message as the result, on a span with no error."""

from classifier.dialects.content.errors import Error
from classifier.dialects.content.printed import is_printed
from classifier.dialects.content.values import NOT_JSON, is_marker, parse
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.nodes import Stack
from classifier.model.spans import Span


def _tool_error(span: Span) -> Error | None:
    """It writes every real result as JSON, text included."""
    result = read(span, "result")
    if type(result) is not str or " " not in result or result[0] == '"' or is_marker(result) or is_printed(result):
        return None
    return Error(None, result) if parse(result) is NOT_JSON else None


STACK = Stack(
    name="Spring AI",
    content_switch="set spring.ai.tools.observations.include-content=true; it never puts replies on its spans",
    recognises=lambda span: "spring.ai.kind" in span.attributes,
    tool_error=_tool_error,
)
