"""A span in its tree, with its part in a run and its error."""

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Final

from msgspec import Struct, field

from classifier.dialects.content.errors import Error, as_code, read_interruption
from classifier.dialects.content.values import as_text, label
from classifier.dialects.content.words import meaning
from classifier.dialects.conventions.lookup import read
from classifier.dialects.conventions.spec import SpanKind
from classifier.model.spans import Span

if TYPE_CHECKING:
    from classifier.dialects.stacks import Stack

GENERIC_TYPES: Final = frozenset({None, "Error", "Exception", "RuntimeError", "ValueError", "_OTHER"})
_OPERATION_FAILED: Final = "gen_ai.client.operation.exception"
_REPLY_KEYS: Final = (
    *("gen_ai.response.finish_reasons", "gen_ai.prompt.0.role", "gen_ai.completion.0.role"),
    *("gen_ai.usage.output_tokens", "llm.request.type"),
)
_NAME: Final = attrgetter("name")


class Node(Struct, eq=False):
    span: Span
    kind: SpanKind
    stack: "Stack"
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    @property
    def is_orphan(self) -> bool:
        return self.parent is None and self.span.parent_id is not None


def kind_of(span: Span) -> SpanKind:
    """As a convention names it or, failing that, as the span's name and attributes suggest."""
    if span.stated_kind:
        return span.stated_kind  # type: ignore[no-any-return]
    attributes = span.attributes
    # The convention's span names begin with the operation, which survives dropped attributes.
    verb = span.name.partition(" ")[0]
    is_telling = "_" in verb or span.dropped_attributes or "gen_ai.request.model" in attributes
    if is_telling and (named := meaning("operations", verb)):
        return named  # type: ignore[no-any-return]
    if "gen_ai.tool.name" in attributes:
        return "tool"
    if "embed" in span.name:
        return "other"
    if "gen_ai.request.model" in attributes or "llm.model_name" in attributes:
        about_a_reply = not attributes.keys().isdisjoint(_REPLY_KEYS)
        if about_a_reply or ("gen_ai.operation.name" not in attributes and "gen_ai.system" in attributes):
            return "model"
    return "other"


def failed(span: Span) -> bool:
    if span.status != "unset":
        return span.status == "error"
    return bool(span.attributes.get("error.type")) or _OPERATION_FAILED in map(_NAME, span.events)


def raised(span: Span) -> Error | None:
    """The span's error, or an exception that it recorded without failing. Its type is a code, and never prose."""
    exception = None
    for event in span.events:
        if event.name in ("exception", _OPERATION_FAILED):
            exception = event.attributes
    if exception is None and not failed(span):
        return None
    exception = exception or {}
    kind = label(read(span, "error_type")) or label(exception.get("exception.type"))
    if kind and (kind.isdigit() or meaning("errors", kind) == "generic"):
        kind = label(exception.get("exception.type")) or kind
    status = span.status_message.partition("Traceback (most recent call last)")[0] or span.status_message
    stated = as_text(read(span, "error_message") or "")
    message = label(exception.get("exception.message")) or stated
    # No length limit applies to a status, so it is the fuller text unless it is a mere label.
    if not message or message in status:
        message = "" if status == kind else status
    if stated not in message and exception.get("exception.type", "Exception") == "Exception":
        message = f"{message}: {stated}" if message else stated
    code = as_code(kind)
    return Error(code.rpartition(".")[2] if code else None, message or ("" if code else kind or ""))


def top_error(tops: Sequence[Node]) -> Error | None:
    """The most telling error of an agent's spans. One error marks several nested spans, and not all of them name it."""
    errors = [error for top in tops if (error := raised(top.span)) and (failed(top.span) or read_interruption(*error))]
    return max(errors, key=lambda error: (error.type not in GENERIC_TYPES, bool(error.message))) if errors else None
