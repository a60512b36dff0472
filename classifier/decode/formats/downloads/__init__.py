"""What tracing tools let people download, back into OTLP.

Every such file is rows: one JSON object for each span, log record or score, often inside a wrapper.
1. `rows_in` takes the rows out of a page, a trace or a tree.
2. A `Layout`, one for each kind of row, is a table of where that row keeps a span's fields.
3. `Exports` turns what was found into OTLP, under the attribute names that the tool's own OTLP spans use.
So a download is read by the same conventions as live traffic. To add a tool, add its layout to `LAYOUTS`.
"""

from collections.abc import Iterator
from typing import Any

from classifier.decode.fields import Row, as_text, has, object_at, parsed, pick, rows_at, within
from classifier.decode.formats.downloads import flat, langfuse, langsmith, mlflow, phoenix
from classifier.decode.formats.downloads.layout import Exports, Layout
from classifier.decode.formats.refusals import refuse_by_name
from classifier.decode.otlp.wire import Export
from classifier.decode.rejections import MAX_JSON_DEPTH, json_too_deep
from classifier.model.errors import Rejected

LAYOUTS = (
    langsmith.RUN,
    phoenix.SPAN,
    flat.SPAN,
    langfuse.OBSERVATION,
    flat.LOG,
    langfuse.SCORE,
    langsmith.FEEDBACK,
    mlflow.ASSESSMENT,
)
"""The first that fits a row is its layout."""

_WRAPPING_KEYS = "trace traces data spans runs items observations events results @message message attributes"
_CHILDREN = "child_runs children"
_FOREIGN_CONTENT = ("input", "inputs", "output", "outputs", "span_data", "meta", "tags")


def read_download(document: Row) -> list[Export | Rejected]:
    """What is wrong with any row, and the document's spans and events. Nothing at all if it is no download."""
    exports, problems, unknown = Exports(), [], 0
    for row in rows_in(document):
        layout = layout_of(row)
        if refusal := refuse_by_name(row, is_readable=layout is not None):
            problems.append(refusal)
        elif layout is None:
            unknown += 1
        else:
            try:
                exports.add(layout.read(row))
            except Rejected as error:
                problems.append(within(layout.name, error))
    if (filled := exports.filled()) and unknown:
        problems.append(Rejected("unknown_format", f"{unknown:,} of its rows are in no format of docs/inputs.md"))
    return [*problems, *filled]


def layout_of(row: Row) -> Layout | None:
    layout = next((layout for layout in LAYOUTS if layout.fits(row)), None)
    if layout is langfuse.OBSERVATION and not as_text(row["type"]).isupper():
        return None  # other tools' spans have the same keys, but spell their types otherwise
    if layout is not flat.SPAN:
        return layout
    if mlflow.is_span(row):
        return mlflow.SPAN
    # Some other tool's span has the same ids, but its content elsewhere. Reading it would lose that without a word.
    is_foreign = pick(row, layout.own_attributes) is None and any(map(row.get, _FOREIGN_CONTENT))
    return None if is_foreign else layout


def rows_in(holder: Row, depth: int = 0) -> Iterator[Row]:
    """An object that wraps nothing is given as a row itself, whether or not it is one."""
    if depth > MAX_JSON_DEPTH:  # JSON text inside JSON can nest further than the document itself
        raise json_too_deep()
    trace = object_at(holder, "trace") or holder
    if layout_of(holder):
        yield holder
        for child in rows_at(holder, _CHILDREN):
            yield from rows_in(child, depth + 1)
    elif (observations := rows_at(holder, "observations")) and has(trace, "id"):
        yield from langfuse.trace_rows(trace, observations)
    elif rows_at(holder, "data.spans") or (has(holder, "trace_info") and rows_at(holder, "spans")):
        yield from mlflow.trace_rows(holder)
    elif posts := rows_at(holder, "post"):
        patches = {as_text(patch.get("id")): patch for patch in rows_at(holder, "patch")}
        yield from (langsmith.patched(post, patches.pop(as_text(post.get("id")), {})) for post in posts)
        yield from patches.values()
    elif inner := _wrapped(holder):
        for item in inner:
            yield from rows_in(item, depth + 1)
    else:
        yield holder


def _wrapped(holder: Row) -> list[Row]:
    for key in _WRAPPING_KEYS.split():
        value = parsed(holder.get(key))
        items = [_as_object(item) for item in (value if type(value) is list else [value])]
        if objects := [item for item in items if type(item) is dict and item]:
            return objects
    return []


def _as_object(item: Any) -> Any:
    """CloudWatch Logs Insights gives a row as a list of fields and values."""
    if type(item) is list:
        return {as_text(cell.get("field")): cell.get("value") for cell in item if type(cell) is dict}
    return item
