"""What the commands that read records share: their input, and writing JSON or a document."""

import gc
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import msgspec
import typer

from classifier.analysis.render.document import Report
from classifier.analysis.render.text import as_markdown, print_text
from classifier.analysis.sources.reader import TOPIC_PREFIX, ArmReader
from classifier.analysis.sources.store import RunStore
from classifier.cli.options import Shared, argument, option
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
SOURCE_HELP = (
    "Records or traces: files, folders, quoted patterns, - for standard input, or kafka: for the output topic."
)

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
        self.rubric = self.reader.rubric
        gc.freeze()  # The rubric and the modules stay for good, so no collection need walk them.

    @property
    def notes(self) -> list[str]:
        rejected = self.reader.rejected
        return self.reader.notes + [f"{plural(rejected, 'piece')} of input could not be read."] * bool(rejected)

    def describe(self, sources: Sequence[str]) -> str:
        where = self._shared.where
        return self.reader.describe(sources) + (f" where {', '.join(where)}" if where else "")

    def explain_command(self, trace_id: str, sources: Sequence[str], bucket: str | None) -> str:
        """The `explain` command for a run. A file of records does not name its traces, so it gets a placeholder."""
        files = [name for name in sources if not name.startswith(TOPIC_PREFIX)]
        traces = [name for name in files if name != "-" and self.reader.read_traces]
        traces += [TOPIC_PREFIX] * (len(files) < len(sources))
        return self._shared.command_line(["explain", trace_id, *(traces or ["TRACE_FILES"])], {"--bucket": bucket})

    @contextmanager
    def runs(self, sources: Sequence[str], bucket: str | None) -> Iterator[RunStore]:
        """The selected runs. The bucket may be in the records without being in the rubric in force."""
        with self.reader.runs(sources, Selection(where=self._shared.where or (), bucket=bucket)) as store:
            if bucket is not None and bucket not in self.rubric and bucket not in (known := store.buckets()):
                hint = did_you_mean(bucket, {*self.rubric, *known})
                if hint or store.groups:
                    raise UsageError(f"--bucket {bucket!r}: no record or rubric has that bucket{hint}.")
            yield store

    def write_json(self, name: str, body: dict[str, Any]) -> None:
        write_json(
            name, {"notes": self.notes, "rejected": self.reader.rejected, "skipped": self.reader.skipped, **body}
        )

    def finish(self) -> None:
        if self.reader.rejected:
            raise typer.Exit(1)


def write_json(name: str, body: dict[str, Any]) -> None:
    versioned = {"format": f"trace-classifier/{name}", "schema_version": JSON_VERSION, **body}
    text = msgspec.json.format(msgspec.json.encode(versioned)).decode()
    write(_UNSAFE_IN_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")


def write_document(document: Report, style: str) -> None:
    if style == "html":
        # Imported here because it costs start-up time that the other formats have no use for.
        from classifier.analysis.render.html import as_html

        write(as_html(document))
    elif style == "markdown":
        write(as_markdown(document))
    else:
        print_text(document)
