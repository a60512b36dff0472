"""Spans as a tree, each with its part in a run, and the traits by which one stack differs from the conventions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple

from msgspec import Struct, field

from classifier.dialects.content.messages import label
from classifier.dialects.content.stops import Interruption
from classifier.model.missing import Maybe
from classifier.model.run import Ending
from classifier.model.spans import Span

SpanKind = Literal[
    "agent", "workflow", "chain", "model", "tool", "retrieval", "evaluator", "guardrail", "create", "other"
]
"""A workflow runs agents or steps and may be a run's top. A chain is a framework's step, or a top when outermost."""

OPERATIONS: Final[dict[str, SpanKind]] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "responses"), "model"),
    **dict.fromkeys(("retrieval", "retrieve", "vector_db_retrieve"), "retrieval"),
    **dict.fromkeys(("agent_step", "execute_task", "execute_event_loop_cycle"), "chain"),
    **dict.fromkeys(("invoke_workflow", "invoke_graph", "invoke_swarm"), "workflow"),
    "invoke_agent": "agent",
    "execute_tool": "tool",
    "create_agent": "create",
    "embeddings": "other",
}
_NAMED_KINDS: Final[dict[str, SpanKind]] = {
    "agent": "agent",
    "workflow": "workflow",
    "chain": "chain",
    "task": "chain",
    "llm": "model",
    "tool": "tool",
    "retriever": "retrieval",
    "evaluator": "evaluator",
    "guardrail": "guardrail",
}
_MODEL_KEYS: Final = ("gen_ai.response.finish_reasons", "gen_ai.prompt.0.role", "gen_ai.completion.0.role")


@dataclass(frozen=True, slots=True, kw_only=True)
class Stack:
    name: str
    content_switch: str
    """How its user turns content capture on."""
    scopes: tuple[str, ...] = ()
    """Its instrumentation scopes."""
    recognises: Callable[[Span], bool] | None = None
    """For spans that came without their scope."""
    kind: Callable[["Node"], SpanKind] | None = None
    """Corrects what the conventions make of a span."""
    finish_reason: Callable[[Span], Any] | None = None
    """Finds a finish reason that no convention's attribute holds."""
    interruption: Callable[[Span, Any], Interruption | None] | None = None
    """Sees a pause or a handoff in a tool span and its result."""
    ending: Callable[["Node", "Node"], Maybe[Ending] | None] | None = None
    """Reads the ending from the top span and the last model span, where the general rules would misread it."""
    tool_names: str | None = None
    """The agent span's attribute that lists its tools."""
    unlisted_tools: Callable[[Span], list[str]] | None = None
    """From the agent span, the tools that are offered though no list of tools has them."""
    announces_budget: bool = False
    """It always says when a limit stopped the run, so stopping on a tool call does not show one."""
    traces_every_request: bool = False
    """Every tool request leaves a span or an error, so a hidden reply with neither asked for nothing."""
    stops_on_tool_turns: bool = False
    """Its finish reason is `stop` for a reply that asks for tools, too."""


class Error(NamedTuple):
    type: str | None
    message: str


class Node(Struct, eq=False):
    span: Span
    kind: SpanKind
    stack: Stack
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def is_orphan(self) -> bool:
        return self.parent is None and self.span.parent_id is not None


def kind_of(span: Span) -> SpanKind:
    attributes = span.attributes
    operation = attributes.get("gen_ai.operation.name")
    if type(operation) is str and operation in OPERATIONS:
        return OPERATIONS[operation]
    named = attributes.get("openinference.span.kind") or attributes.get("traceloop.span.kind")
    named = named or attributes.get("langsmith.span.kind")
    if type(named) is str and (kind := _NAMED_KINDS.get(named.lower())):
        return kind
    if type(operation_id := attributes.get("ai.operationId")) is str:
        return _vercel_kind(operation_id)
    # The convention's span names begin with the operation, which survives dropped attributes.
    verb = span.name.partition(" ")[0]
    if verb in OPERATIONS and ("_" in verb or span.dropped_attributes or "gen_ai.request.model" in attributes):
        return OPERATIONS[verb]
    if "gen_ai.tool.name" in attributes:
        return "tool"
    if named is not None or "embed" in span.name or attributes.get("llm.request.type") in ("embedding", "rerank"):
        return "other"
    if "gen_ai.request.model" in attributes or "llm.model_name" in attributes:
        about_a_reply = any(
            key in attributes for key in (*_MODEL_KEYS, "gen_ai.usage.output_tokens", "llm.request.type")
        )
        if about_a_reply or (operation is None and "gen_ai.system" in attributes):
            return "model"
    return "other"


def _vercel_kind(operation_id: str) -> SpanKind:
    if operation_id == "ai.toolCall":
        return "tool"
    if operation_id.endswith((".doGenerate", ".doStream")):
        return "model"
    return "agent" if operation_id.startswith(("ai.generate", "ai.stream")) else "other"


def failed(span: Span) -> bool:
    return span.status == "error" or (span.status == "unset" and bool(span.attributes.get("error.type")))


def raised(span: Span) -> Error | None:
    """The span's error, or an exception that it recorded without failing."""
    exception = None
    for event in span.events:
        if event.name == "exception":
            exception = event.attributes
    if exception is None and not failed(span):
        return None
    exception = exception or {}
    kind = label(span.attributes.get("error.type")) or label(exception.get("exception.type"))
    if kind in ("Exception", "_OTHER", "TOOL_ERROR") or (kind and kind.isdigit()):
        kind = label(exception.get("exception.type")) or kind
    status = span.status_message.partition("Traceback (most recent call last)")[0] or span.status_message
    message = label(exception.get("exception.message")) or label(span.attributes.get("error.message")) or ""
    # No length limit applies to a status, so it is the fuller text unless it is a mere label.
    if not message or message in status:
        message = "" if status == kind else status
    return Error(kind.rpartition(".")[2] if kind else None, message)
