"""LangSmith's runs and feedback. A run is what OpenTelemetry calls a span."""

from collections.abc import Iterable, Iterator
from typing import Any

from classifier.decode.fields import Row, WrongShape, as_span_id, as_text, as_trace_id, has, object_at, parsed, pick
from classifier.decode.formats.downloads.layout import Found, add_metadata
from classifier.model.errors import Rejected


def adjust_run(row: Row, found: Found) -> None:
    add_metadata(found, object_at(row, "extra.metadata metadata custom_metadata"), "langsmith.metadata.")
    span, ancestors = found.span, _ancestors(row)
    if ancestors and pick(row, "is_root") is not True:
        span.parent_span_id = span.parent_span_id or as_span_id(ancestors[-1])
    if pick(row, "is_root") is False and not span.parent_span_id:
        raise WrongShape("`parent_run_ids` is missing. Add PARENT_RUN_IDS to the query's `selects`.")
    root = ancestors[0] if ancestors else None if span.parent_span_id else pick(row, "id run_id")
    span.trace_id = span.trace_id or as_trace_id(root)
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


def add_feedback(row: Row, found: Found) -> None:
    result = pick(row, "score"), pick(row, "value")
    found.add_evaluation(found.span.name, *result, identity=pick(row, "id"), comment=pick(row, "comment"))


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
