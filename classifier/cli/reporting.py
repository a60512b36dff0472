"""What the commands that read records share: their input, and writing JSON or a document."""

import gc
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import typer

from classifier.analysis.render.document import Report
from classifier.analysis.render.text import as_markdown, print_text
from classifier.analysis.sources.reader import TOPIC_PREFIX, ArmReader
from classifier.analysis.sources.store import RunStore
from classifier.cli.options import SOURCE_KINDS, Shared, argument, option
from classifier.cli.reading import Reading
from classifier.files.output import write
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.prose import plural
from classifier.pipeline import Pipeline
from classifier.tally.arm import Per
from classifier.tally.selection import Selection

JSON_VERSION = 1
_UNSAFE_IN_TERMINAL = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Controls that JSON allows as they are, though they can start an escape sequence or turn text round."""
SOURCE_HELP = f"Records or traces: {SOURCE_KINDS} for the output topic."

SourcesArgument = Annotated[list[str], argument("SOURCE", SOURCE_HELP)]
PerOption = Annotated[Per, typer.Option("--per", help="Count runs, or conversations: one fails if any turn does.")]
FeedbackOption = Annotated[list[str] | None, option("SOURCE", "Feedback records to read beside every arm. Repeatable.")]


class Input:
    """The sources of one command, and the rubric in force."""

    def __init__(self, shared: Shared, per: Per = "run", feedback: Sequence[str] | None = None) -> None:
        settings = shared.start()
        if "-" in (feedback or ()):
            raise UsageError("--feedback is read once for each arm, so it cannot be standard input. Give a file.")
        self._shared, reject = shared, Reading([], settings.limits).reject
        self.reader = ArmReader(Pipeline(settings), shared.window(), reject, per, feedback or ())
        self.rubric, self.where = self.reader.rubric, shared.where or []
        gc.freeze()  # The rubric and the modules stay for good, so no collection need walk them.

    @property
    def notes(self) -> list[str]:
        rejected = self.reader.rejected
        return self.reader.notes + [f"{plural(rejected, 'piece')} of input could not be read."] * bool(rejected)

    def describe(self, sources: Sequence[str]) -> str:
        return self.reader.describe(sources) + (f" where {', '.join(self.where)}" if self.where else "")

    def explain_command(self, ids: Sequence[str | None], sources: Sequence[str], bucket: str | None) -> str | None:
        """The `explain` command for the first of these trace ids. A file of records gets a placeholder for traces."""
        trace_id = next(filter(None, ids), None)
        files = [name for name in sources if not name.startswith(TOPIC_PREFIX)]
        traces = [name for name in files if name != "-" and self.reader.read_traces]
        traces += [TOPIC_PREFIX] * (len(files) < len(sources))
        traces = traces or ["TRACE_FILES"]
        return trace_id and self._shared.command_line(["explain", trace_id, *traces], {"--bucket": bucket})

    @contextmanager
    def runs(self, sources: Sequence[str], bucket: str | None) -> Iterator[RunStore]:
        """The selected runs. The bucket may be in the records without being in the rubric in force."""
        with self.reader.runs(sources, Selection(where=self.where, bucket=bucket)) as store:
            if bucket is not None and bucket not in self.rubric and bucket not in (known := store.buckets()):
                hint = did_you_mean(bucket, {*self.rubric, *known})
                if hint or store.groups:
                    raise UsageError(f"--bucket {bucket!r}: no record or rubric has that bucket{hint}.")
            yield store

    def show(self, style: str, name: str, body: dict[str, Any], document: Callable[[], Report]) -> None:
        """As `show`, with what is known of the input at the head of the JSON."""
        about = {"notes": self.notes, "rejected": self.reader.rejected, "skipped": self.reader.skipped}
        show(style, name, about | body, document)

    def finish(self) -> None:
        if self.reader.rejected:
            raise typer.Exit(1)


def show(style: str, name: str, body: dict[str, Any], document: Callable[[], Report]) -> None:
    """Write a command's result: `body` as the JSON format of this name, or the document for people."""
    if style == "json":
        versioned = {"format": f"trace-classifier/{name}", "schema_version": JSON_VERSION, **body}
        text = msgspec.json.format(msgspec.json.encode(versioned)).decode()
        write(_UNSAFE_IN_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")
    elif style == "html":
        from classifier.analysis.render.html import as_html  # start-up time that other formats have no use for

        write(as_html(document()))
    elif style == "markdown":
        write(as_markdown(document()))
    else:
        print_text(document())
