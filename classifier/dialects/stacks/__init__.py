"""The stacks that we know, by name: NAME.yaml says where one keeps its values, and NAME.py holds its quirks."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from classifier.dialects.conventions.lookup import shipped_conventions
from classifier.dialects.conventions.spec import Convention
from classifier.dialects.spans.nodes import Stack
from classifier.model.spans import Span, Trace

__all__ = ["STACKS", "UNKNOWN", "Stack", "identify_stack", "stacks_by_scope"]

SPANS_TRIED = 8

UNKNOWN = Stack(
    name="unknown stack",
    content_switch="record gen_ai.input.messages and gen_ai.output.messages; most instrumentations do when "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT is set",
)
TRANSCRIPT = Stack(name="transcript", content_switch="include each message's content, and the `tools` list")


def _without_quirks(convention: Convention) -> Stack:
    keys = convention.when or [where.attribute for kinds in convention.kinds for where in kinds.source]
    return Stack(
        name=convention.name,
        content_switch=convention.content_switch or "",
        scopes=convention.scopes,
        recognises=lambda span: any(key in span.attributes for key in keys),
    )


_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
STACKS = (
    *(value for module in _MODULES for value in vars(module).values() if isinstance(value, Stack)),
    *(_without_quirks(convention) for convention in reversed(shipped_conventions()) if convention.content_switch),
)
"""Frameworks come before the instrumentations of model clients, which they may be used with."""

_BY_SCOPE = {scope: stack for stack in STACKS for scope in stack.scopes}


def stacks_by_scope(spans: Sequence[Span]) -> dict[str, Stack]:
    """The stack behind each instrumentation scope of a trace."""
    by_scope: dict[str, list[Span]] = {}
    for span in spans:
        by_scope.setdefault(span.scope, []).append(span)
    return {scope: _BY_SCOPE.get(scope) or _recognise(own[:SPANS_TRIED]) for scope, own in by_scope.items()}


def _recognise(spans: Sequence[Span]) -> Stack:
    return next((stack for stack in STACKS if stack.recognises and any(map(stack.recognises, spans))), UNKNOWN)


def identify_stack(trace: Trace) -> Stack:
    if trace.transcripts and not trace.spans:
        return TRANSCRIPT
    found = {stack.name for stack in stacks_by_scope(trace.spans).values()}
    return next((stack for stack in STACKS if stack.name in found), UNKNOWN)
