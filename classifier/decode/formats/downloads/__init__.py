"""What tracing tools let people download, back into OTLP.

Every such file is rows: one JSON object for each span, log record or score, often inside a wrapper.
1. `wrappers` takes the rows out of a page, a trace or a tree.
2. A `Layout`, one for each kind of row, is a table of where that row keeps a span's fields. `layout` applies it.
3. `writing` turns what was found into OTLP, under the attribute names that the tool's own OTLP spans use.
So a download is read by the same conventions as live traffic. To add a tool, add its layout to `wrappers.LAYOUTS`.
"""

from collections.abc import Iterator

from classifier.decode.fields import WrongShape
from classifier.decode.formats.downloads.rows import Row
from classifier.decode.formats.downloads.wrappers import layout_of, rows_in
from classifier.decode.formats.downloads.writing import Exports
from classifier.decode.formats.refusals import refuse_by_name
from classifier.decode.jsontext import check_depth
from classifier.decode.otlp.protobuf import Export
from classifier.model.errors import Rejected


def read_download(document: Row) -> Iterator[Export | Rejected]:
    """The document's spans and events, and what is wrong with any row. Nothing at all if it is no download."""
    check_depth(document)
    exports = Exports()
    unknown = 0
    for row in rows_in(document):
        layout = layout_of(row)
        if refusal := refuse_by_name(row, is_readable=layout is not None):
            yield refusal
        elif layout is None:
            unknown += 1
        else:
            try:
                exports.add(layout.read(row))
            except WrongShape as error:
                yield Rejected("wrong_shape", f"{layout.name}: {error}")
            except Rejected as error:
                yield error
    filled = exports.filled()
    if unknown and filled:
        yield Rejected("unknown_format", f"{unknown:,} of its rows are in no format of docs/inputs.md")
    yield from filled
