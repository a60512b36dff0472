"""One tool call's arguments and outcome, from its request, its span and the result that the model was shown."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Final

from classifier.dialects.content.errors import Error, read_interruption
from classifier.dialects.content.said import Request, Response
from classifier.dialects.content.values import (
    SHORTEST_GUESSED_LIMIT,
    Truncation,
    hide_scrubbed,
    is_marker,
    read_arguments,
)
from classifier.dialects.content.wrappers import unwrap_result
from classifier.dialects.conventions import absent, executions
from classifier.dialects.conventions.lookup import read
from classifier.dialects.spans.agents import Step
from classifier.dialects.spans.nodes import failed, raised
from classifier.model.missing import (
    CONTENT_NOT_CAPTURED,
    CONTENT_REDACTED,
    CONTENT_TRUNCATED,
    CONTENT_UNREADABLE,
    Missing,
)
from classifier.model.run import ToolCall

_PLACEHOLDER: Final = re.compile(r"[\[<{][A-Z][A-Z_]{2,}[^\]>}]{0,60}[\]>}]")


def executed_arguments(step: Step) -> Any:
    return next((found for span in step.spans if (found := executions.arguments(span)) is not None), None)


def set_arguments(call: ToolCall, request: Request | None, step: Step | None, truncation: Truncation) -> None:
    """What the model wrote comes first: a span may show arguments after defaults, coercion or scrubbing."""
    if request is not None:
        call.arguments, call.malformed = read_arguments(request.arguments, intact=request.intact)
    if step is not None:
        unsure = isinstance(call.arguments, Missing) or (call.malformed is True and not failed(step.spans[0]))
        if unsure and (executed := executed_arguments(step)) is not None:
            arguments, malformed = read_arguments(executed, intact=False)
            if type(arguments) is str and truncation.is_cut(arguments):
                arguments = malformed = CONTENT_TRUNCATED
            elif malformed is True and type(arguments) is str and arguments.startswith("{'"):
                arguments = malformed = CONTENT_UNREADABLE  # a repr that holds objects is not the model's writing
            if isinstance(call.arguments, Missing) or malformed is not True:
                call.arguments, call.malformed = arguments, malformed
        elif call.arguments is CONTENT_NOT_CAPTURED:
            call.arguments = call.malformed = absent(step.spans)
        elif request is not None and _PLACEHOLDER.search(str(request.arguments)):
            executed, _ = read_arguments(executed_arguments(step), intact=False)
            call.arguments = _restore(call.arguments, executed, depth=16)
    if not isinstance(call.arguments, Missing):
        call.arguments, call.partly_hidden = hide_scrubbed(call.arguments)
        if call.partly_hidden is not None and request is not None and step is not None:
            _take_unscrubbed(call, step)


def _take_unscrubbed(call: ToolCall, step: Step) -> None:
    executed, hidden = hide_scrubbed(read_arguments(executed_arguments(step), intact=False)[0])
    written = call.arguments
    if hidden is None and type(executed) is dict and type(written) is dict and executed.keys() == written.keys():
        call.arguments, call.partly_hidden = executed, None


def _restore(written: Any, executed: Any, depth: int) -> Any:
    """A placeholder in the reply, where the tool got a real value, was put there by a scrubber."""
    if type(written) is dict and type(executed) is dict and depth:
        return {key: _restore(value, executed.get(key), depth - 1) for key, value in written.items()}
    if type(written) is list and type(executed) is list and len(written) == len(executed) and depth:
        return [_restore(ours, theirs, depth - 1) for ours, theirs in zip(written, executed, strict=True)]
    if type(written) is str and type(executed) is str and _PLACEHOLDER.search(written):
        return written if _PLACEHOLDER.search(executed) or is_marker(executed) else executed
    return written


def name_bare_arguments(calls: Sequence[ToolCall]) -> None:
    """A span may give a lone argument without its name, which the schema or another call of the tool supplies."""
    bare = [call for call in calls if call.malformed is False and type(call.arguments) is not dict]
    if not bare:
        return
    names = {call.name: [*call.arguments] for call in calls if type(call.arguments) is dict}
    for call in bare:
        properties = call.schema.get("properties") if isinstance(call.schema, Mapping) else None
        known = [*properties] if type(properties) is dict else names.get(call.name, [])
        if len(known) == 1 and type(call.arguments) is not list:
            call.arguments = {known[0]: call.arguments}
        elif call.schema is not None:
            call.schema = CONTENT_UNREADABLE


def hide_masked(call: ToolCall, source: Step) -> None:
    """Where a scrubber has signed the span, its placeholders cannot be told from the model's."""
    for span in source.spans:
        if "scrubbed" in span.locations and read(span, "scrubbed"):
            call.arguments, hidden = hide_scrubbed(_mask(call.arguments))
            call.partly_hidden = CONTENT_REDACTED if hidden is None else hidden
            return


def _mask(value: Any) -> Any:
    if type(value) is dict:
        return {key: _mask(item) for key, item in value.items()}
    if type(value) is list:
        return [_mask(item) for item in value]
    return CONTENT_REDACTED if type(value) is str and _PLACEHOLDER.search(value) else value


def executed_result(step: Step, truncation: Truncation) -> Response | None:
    """The result on the span, out of its wrappers."""
    for span in step.spans:
        if (raw := executions.result(span)) is not None:
            value, flagged = unwrap_result(raw)
            is_short = value is raw and type(raw) is str and len(raw) < SHORTEST_GUESSED_LIMIT
            value = CONTENT_TRUNCATED if is_short and truncation.is_cut(raw) else value
            return Response(None, value, flagged, written=raw)
    return None


def span_error(step: Step, result: Response | None) -> Error | None:
    """The innermost error of a call's spans, unless the outermost went on to a result that shows no sign of it."""
    outermost = step.spans[0]
    for span in reversed(step.spans):
        if span.status == "error" or span.events or "error.type" in span.attributes:
            error = raised(span)
            if error and (failed(span) or read_interruption(*error) or (span.status == "unset" and result is None)):
                went_on = span is not outermost and outermost.status == "ok"
                has_data = result is not None and type(result.value) in (dict, list)
                if not (went_on and has_data and executions.result(outermost) is not None):
                    return error
    return step.node.stack.tool_error(outermost)
