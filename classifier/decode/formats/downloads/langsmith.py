"""LangSmith's runs and feedback. A run is what OpenTelemetry calls a span."""

from collections.abc import Iterable, Iterator
from typing import Any

from classifier.decode.fields import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Row,
    WrongShape,
    as_id,
    as_text,
    has,
    object_at,
    parsed,
    pick,
)
from classifier.decode.formats.downloads.layout import Found, Layout, add_metadata, as_attribute
from classifier.model.errors import Rejected

_METADATA = "extra.metadata metadata custom_metadata"
_OF_KIND = {
    "llm": {
        "gen_ai.request.model": "extra.metadata.ls_model_name extra.invocation_params.model "
        "extra.invocation_params.model_name inputs.model metadata.ls_model_name custom_metadata.ls_model_name",
        "gen_ai.tool.definitions": "extra.invocation_params.tools inputs.tools",
        "gen_ai.usage.input_tokens": "outputs.usage_metadata.input_tokens outputs.llm_output.token_usage.prompt_tokens "
        "outputs.usage.prompt_tokens prompt_tokens token_usage.prompt_tokens",
        "gen_ai.usage.output_tokens": "outputs.usage_metadata.output_tokens "
        "outputs.llm_output.token_usage.completion_tokens outputs.usage.completion_tokens completion_tokens "
        "token_usage.completion_tokens",
    },
    "tool": {
        "gen_ai.tool.name": "name",
        "gen_ai.tool.call.id": "extra.tool_call_id extra.metadata.tool_call_id metadata.tool_call_id "
        "outputs.output.tool_call_id",
    },
}


def _adjust_run(row: Row, found: Found) -> None:
    for name, paths in _OF_KIND.get(as_text(pick(row, "run_type")).lower(), {}).items():
        if value := pick(row, paths):  # the server writes 0 for tokens that it was never told
            found.attributes[name] = as_attribute(value)
    add_metadata(found, object_at(row, _METADATA), "langsmith.metadata.")
    span, ancestors = found.span, _ancestors(row)
    if ancestors and pick(row, "is_root") is not True:
        span.parent_span_id = span.parent_span_id or as_id(ancestors[-1], SPAN_ID_BYTES)
    if pick(row, "is_root") is False and not span.parent_span_id:
        raise WrongShape("`parent_run_ids` is missing. Add PARENT_RUN_IDS to the query's `selects`.")
    root = ancestors[0] if ancestors else None if span.parent_span_id else pick(row, RUN.span_id)
    span.trace_id = span.trace_id or as_id(root, TRACE_ID_BYTES)
    if span.status.message:
        span.status.code = span.status.STATUS_CODE_ERROR
    has_ended = span.status.code or as_text(pick(row, "status")).lower() == "success"
    found.end(is_unfinished=not has_ended and pick(row, "outputs") is None)
    for name, stats in object_at(row, "feedback_stats").items():
        labels = list(object_at(stats, "values"))
        if labels or pick(stats, "avg") is not None:
            found.add_evaluation(name, pick(stats, "avg"), *labels[: len(labels) == 1])


def _ancestors(row: Row) -> list[Any]:
    """From the root down to the parent. `dotted_order` lists them and then the run, each as a time, Z and an id."""
    ordered = [part.partition("Z")[2] for part in as_text(pick(row, "dotted_order")).split(".")[:-1]]
    listed = parsed(pick(row, "parent_run_ids"))
    return list(filter(None, ordered)) or (listed if type(listed) is list else [])


def _add_feedback(row: Row, found: Found) -> None:
    result = pick(row, "score"), pick(row, "value")
    found.add_evaluation(found.span.name, *result, identity=pick(row, "id"), comment=pick(row, "comment"))


RUN = Layout(
    name="LangSmith run",
    marks=("run_type id", "run_type run_id"),
    span_id="id run_id",
    parent_id="parent_run_id",
    start="start_time",
    end="end_time",
    status="status",
    status_message="error error_preview",
    attributes={
        "langsmith.span.kind": "run_type",
        "langsmith.span.status": "status",
        "langsmith.trace.name": "name",
        "langsmith.trace.session_name": "session_name",
        "gen_ai.prompt": "inputs",
        "gen_ai.completion": "outputs",
        "gen_ai.conversation.id": "thread_id extra.metadata.thread_id extra.metadata.session_id "
        "extra.metadata.conversation_id metadata.thread_id metadata.session_id metadata.conversation_id",
    },
    resource_attributes={"service.name": "session_name extra.metadata.LANGSMITH_PROJECT metadata.LANGSMITH_PROJECT"},
    adjust=(_adjust_run,),
)

FEEDBACK = Layout(
    name="LangSmith feedback",
    marks=("key run_id score", "key run_id feedback_source"),
    is_span=False,
    trace_id="trace_id run_id",
    span_id="run_id",
    span_name="key",
    start="created_at",
    adjust=(_add_feedback,),
)


def with_patches(documents: Iterable[tuple[int, Row | Rejected]]) -> Iterator[tuple[int, Row | Rejected]]:
    """Joins a run that was logged in two halves: a `post` when it began and a `patch` when it ended.

    Takes and gives documents with their line numbers. Only halves that still wait for the other are held.
    """
    waiting: dict[str, tuple[int, Row]] = {}
    for line, row in documents:
        if isinstance(row, Rejected) or row.get("operation") not in ("post", "patch") or not has(row, "id trace_id"):
            yield line, row
            continue
        first_line, other = waiting.pop(as_text(row["id"]), (line, {}))
        if other and other["operation"] != row["operation"]:
            yield first_line, patched(*((other, row) if row["operation"] == "patch" else (row, other)))
        else:
            waiting[as_text(row["id"])] = first_line, row
    yield from waiting.values()


def patched(post: Row, patch: Row) -> Row:
    return post | {key: value for key, value in patch.items() if value is not None}
