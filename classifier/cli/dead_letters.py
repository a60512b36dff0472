"""`trace-classifier dead-letters`: what the worker could not read, and sending it through again."""

import sys
from typing import Annotated, Literal

import typer
from msgspec.structs import asdict

from classifier.analysis.render.document import Report, Row, Section, Table
from classifier.cli.options import Shared, shared_options
from classifier.cli.reporting import write_document, write_json
from classifier.commands.dead_letters import Letter, Listing, Resender, list_letters, read_letters
from classifier.kafka.publisher import open_publisher
from classifier.kafka.scan import open_scan
from classifier.model.prose import plural
from classifier.model.time_range import TimeRange
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream

app = typer.Typer(no_args_is_help=True, help="List the messages that the worker could not read, or send them again.")

ReasonOption = Annotated[
    list[str] | None, typer.Option("--reason", metavar="CODE", help="Only dead letters with this reason. Repeatable.")
]
_WHY_HELD = {
    "still_unreadable": "still unreadable with this version and these settings; --force sends them",
    "payload_gone": "the payload is in neither the dead letter nor the input topic",
    "not_a_trace": "a record that the output topic refused; use replay for its trace",
    "other_input_topic": "from another input topic; set kafka.input_topic to it",
}
Format = Literal["text", "json"]


@app.command("list")
@shared_options("time", "kafka")
def list_(
    shared: Shared,
    reason: ReasonOption = None,
    limit: Annotated[int, typer.Option("--limit", min=0, metavar="N", help="How many of the newest to show.")] = 20,
    style: Annotated[Format, typer.Option("--format")] = "text",
) -> None:
    """Count the dead letters by reason and show the newest, without their content."""
    kafka = shared.start().kafka
    with open_scan(kafka, kafka.dead_letter_topic, shared.window()) as scan:
        listing = list_letters(scan.topic, (letter for letter, _ in read_letters(scan, reason or ())), limit)
    if style == "json":
        write_json("dead-letters", asdict(listing))
    else:
        write_document(_document(listing), style)


@app.command()
@shared_options("time", "kafka")
def resend(
    shared: Shared,
    reason: ReasonOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also send what this command still cannot read.")] = False,
) -> None:
    """Put dead letters back on the input topic, with their keys. Exits with 1 if any was held back."""
    settings = shared.start()
    kafka = settings.kafka
    with (
        open_scan(kafka, kafka.dead_letter_topic, shared.window()) as scan,
        open_scan(kafka, kafka.input_topic, TimeRange()) as origin,
        open_publisher(kafka, sys.maxsize) as publisher,
    ):
        resender = Resender(
            publisher, origin, None if force else Stream(Pipeline(settings)), settings.kafka.repartition_topic
        )
        for letter, message in read_letters(scan, reason or ()):
            resender.resend(letter, message)
    repeats = f"; {plural(resender.repeats, 'repeat')} left out" if resender.repeats else ""
    print(f"resent {plural(resender.sent, 'dead letter')} to {kafka.input_topic}{repeats}", file=sys.stderr)
    for why, number in resender.held.items():
        print(f"held back {number:,}: {_WHY_HELD[why]}", file=sys.stderr)
    raise typer.Exit(1 if resender.held else 0)


def _document(listing: Listing) -> Report:
    document = Report(f"{plural(listing.total, 'dead letter')} in {listing.topic}", [])
    if listing.reasons:
        rows = [Row([each.reason, f"{each.letters:,}", each.first, each.last]) for each in listing.reasons]
        document.sections.append(Section("By reason", table=Table(["reason", "count", "first", "last"], "lrll", rows)))
    if listing.letters:
        table = Table(
            ["time", "reason", "origin", "bytes", "payload", "detail"], "lllrlw", [*map(_row, listing.letters)]
        )
        document.sections.append(Section(f"The newest {len(listing.letters):,}", table=table))
    return document


def _row(letter: Letter) -> Row:
    origin = f"{letter.origin_topic}[{letter.origin_partition}]:{letter.origin_offset}" if letter.origin_topic else "-"
    size = "-" if letter.size is None else f"{letter.size:,}"
    return Row([letter.time, letter.reason, origin, size, letter.payload, letter.detail])
