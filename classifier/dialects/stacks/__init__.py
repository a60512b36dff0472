"""The stacks that we know: how to recognise each, its switch for content, and its quirks, one file a stack."""

from collections.abc import Sequence
from operator import attrgetter

from classifier.dialects.spans.nodes import Stack
from classifier.dialects.stacks import (
    crewai,
    google_adk,
    langchain,
    llamaindex,
    openai_agents,
    pydantic_ai,
    smolagents,
    strands,
    vercel_ai,
)
from classifier.model.spans import Span, Trace

__all__ = ["STACKS", "UNKNOWN", "Stack", "identify_stack", "stacks_by_scope"]

SPANS_TRIED = 8

OPENINFERENCE = Stack(
    name="OpenInference",
    content_switch="unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
    recognises=lambda span: "openinference.span.kind" in span.attributes,
)
OPENLLMETRY = Stack(
    name="OpenLLMetry",
    content_switch="set TRACELOOP_TRACE_CONTENT=true",
    recognises=lambda span: "traceloop.span.kind" in span.attributes or "llm.request.type" in span.attributes,
)
OPENAI_V2 = Stack(
    name="OpenTelemetry's OpenAI instrumentation",
    content_switch="set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only "
    "and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental",
    scopes=("opentelemetry.util.genai.handler", "opentelemetry.instrumentation.openai_v2"),
)
AGENT_FRAMEWORK = Stack(
    name="Microsoft Agent Framework",
    content_switch="call enable_instrumentation(enable_sensitive_data=True)",
    scopes=("agent_framework",),
)
SEMANTIC_KERNEL = Stack(
    name="Semantic Kernel",
    content_switch="set SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true",
    scopes=("semantic_kernel.utils.telemetry.model_diagnostics.decorators",),
)
UNKNOWN = Stack(
    name="unknown stack",
    content_switch="record gen_ai.input.messages and gen_ai.output.messages; most instrumentations do when "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT is set",
)
TRANSCRIPT = Stack(name="transcript", content_switch="include each message's content, and the `tools` list")

STACKS = (
    pydantic_ai.STACK,
    vercel_ai.STACK,
    google_adk.STACK,
    strands.STACK,
    langchain.WITH_OPENINFERENCE,
    langchain.WITH_OPENLLMETRY,
    langchain.WITH_LANGSMITH,
    openai_agents.WITH_OPENINFERENCE,
    openai_agents.WITH_OPENTELEMETRY,
    openai_agents.WITH_OPENLIT,
    smolagents.STACK,
    crewai.STACK,
    llamaindex.STACK,
    AGENT_FRAMEWORK,
    SEMANTIC_KERNEL,
    OPENINFERENCE,
    OPENLLMETRY,
    OPENAI_V2,
)
"""Frameworks come before the instrumentations of model clients, which they may be used with."""

_BY_SCOPE = {scope: stack for stack in STACKS for scope in stack.scopes}


def stacks_by_scope(spans: Sequence[Span]) -> dict[str, Stack]:
    """The stack behind each instrumentation scope of a trace."""
    stacks: dict[str, Stack] = {}
    scopes = set(map(attrgetter("scope"), spans))
    if scopes <= _BY_SCOPE.keys():
        return {scope: _BY_SCOPE[scope] for scope in scopes}
    unknown: dict[str, list[Span]] = {}
    for span in spans:
        if span.scope in _BY_SCOPE:
            stacks[span.scope] = _BY_SCOPE[span.scope]
        else:
            unknown.setdefault(span.scope, []).append(span)
    for scope, own in unknown.items():
        tried = own[:SPANS_TRIED]
        stacks[scope] = next((s for s in STACKS if s.recognises and any(map(s.recognises, tried))), UNKNOWN)
    return stacks


def identify_stack(trace: Trace) -> Stack:
    if trace.transcripts and not trace.spans:
        return TRANSCRIPT
    found = {stack.name for stack in stacks_by_scope(trace.spans).values()}
    return next((stack for stack in STACKS if stack.name in found), UNKNOWN)
