"""What tracing tools let people download, back into OTLP.

Every such file is rows: one JSON object for each span, log record or score, often inside a wrapper.
1. `rows_in` takes the rows out of a page, a trace or a tree.
2. `layouts.yaml` says where each kind of row keeps a span's fields, and the tool's module adds what a table cannot.
3. `Exports` turns what was found into OTLP, under the attribute names that the tool's own OTLP spans use.
So a download is read by the same conventions as live traffic. To add a tool, add its layout.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from classifier.config.yamlfile import read_yaml
from classifier.decode.fields import Row, as_text, has, object_at, parsed, pick, rows_at, within
from classifier.decode.formats.downloads import flat, langfuse, langsmith
from classifier.decode.formats.downloads.layout import Exports, Layout
from classifier.decode.formats.refusals import refuse_by_name
from classifier.decode.otlp.wire import Export
from classifier.decode.rejections import MAX_JSON_DEPTH, json_too_deep
from classifier.model.errors import Rejected

_ADJUSTMENTS = {
    "LangSmith run": langsmith.adjust_run,
    "LangSmith feedback": langsmith.add_feedback,
    "Langfuse observation": langfuse.adjust_observation,
    "Langfuse score": langfuse.add_score,
    "Phoenix span": flat.add_phoenix_details,
    "span": flat.add_details,
    "log record": flat.add_log,
    "MLflow assessment": flat.add_assessment,
}
_WRAPPING_KEYS = "trace traces data spans runs items observations events results @message message attributes"
_CHILDREN = "child_runs children"
_FOREIGN_CONTENT = ("input", "inputs", "output", "outputs", "span_data", "meta", "tags")


def read_download(document: Row) -> list[Export | Rejected]:
    """What is wrong with any row, and the document's spans and events. Nothing at all if it is no download."""
    exports, problems, unknown = Exports(), [], 0
    for row in rows_in(document):
        name = _layout_name(row)
        if refusal := refuse_by_name(row, is_readable=name is not None):
            problems.append(refusal)
        elif name is None:
            unknown += 1
        else:
            try:
                found = _layouts()[name].read(row)
                _ADJUSTMENTS[name](row, found)
                exports.add(found)
            except Rejected as error:
                problems.append(within(name, error))
    if (filled := exports.filled()) and unknown:
        problems.append(Rejected("unknown_format", f"{unknown:,} of its rows are in no format of docs/inputs.md"))
    return [*problems, *filled]


@cache
def _layouts() -> dict[str, Layout]:
    return msgspec.convert(read_yaml(Path(__file__).with_name("layouts.yaml")).data, dict[str, Layout])


def _layout_name(row: Row) -> str | None:
    """Other tools' spans have the same keys, but their content elsewhere. Reading them would lose it without a word."""
    name = next((name for name, layout in _layouts().items() if layout.fits(row)), None)
    if name == "span" and pick(row, _layouts()[name].own_attributes) is None and any(map(row.get, _FOREIGN_CONTENT)):
        return None
    return None if name == "Langfuse observation" and not as_text(row["type"]).isupper() else name


def rows_in(holder: Row, depth: int = 0) -> Iterator[Row]:
    """An object that wraps nothing is given as a row itself, whether or not it is one."""
    if depth > MAX_JSON_DEPTH:  # JSON text inside JSON can nest further than the document itself
        raise json_too_deep()
    trace = object_at(holder, "trace") or holder
    if _layout_name(holder):
        yield holder
        for child in rows_at(holder, _CHILDREN):
            yield from rows_in(child, depth + 1)
    elif (observations := rows_at(holder, "observations")) and has(trace, "id"):
        yield from langfuse.trace_rows(trace, observations)
    elif rows_at(holder, "data.spans") or (has(holder, "trace_info") and rows_at(holder, "spans")):
        yield from flat.mlflow_rows(holder)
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
