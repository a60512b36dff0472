"""`trace-classifier dead-letters`: what the worker could not read, and sending it through again."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2b
from heapq import nlargest
from operator import attrgetter
from typing import Annotated, Literal

import typer
from msgspec import Struct
from msgspec.structs import asdict

from classifier.analysis.render.document import Report, Row, Table, section
from classifier.cli.options import Shared, option, shared_options
from classifier.cli.reporting import show
from classifier.kafka import dead_letters
from classifier.kafka.publisher import open_publisher
from classifier.kafka.scan import Scan, TopicMessage, open_scan
from classifier.model.prose import plural
from classifier.model.time_range import TimeRange, format_time
from classifier.pipeline import Pipeline
from classifier.pipeline.stream import Stream

_AGE = attrgetter("time", "offset")
app = typer.Typer(no_args_is_help=True, help="List the messages that the worker could not read, or send them again.")

ReasonOption = Annotated[list[str] | None, option("CODE", "Only dead letters with this reason. Repeatable.")]


class Letter(Struct):
    """A dead letter without its content. Part of the JSON of `dead-letters list`, so fields are only ever added."""

    time: str
    partition: int
    offset: int
    reason: str
    detail: str
    payload: str
    size: int | None
    origin_topic: str | None
    origin_partition: int | None
    origin_offset: int | None


class ReasonCount(Struct):
    reason: str
    letters: int
    first: str
    last: str


class Listing(Struct):
    topic: str
    total: int
    reasons: list[ReasonCount]
    letters: list[Letter]
    """The newest, newest first."""


@app.command("list")
@shared_options("time", "kafka")
def list_(
    shared: Shared,
    reason: ReasonOption = None,
    limit: Annotated[int, option("N", "How many of the newest to show.", min=0)] = 20,
    style: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """Count the dead letters by reason and show the newest, without their content."""
    kafka = shared.start().kafka
    with open_scan(kafka, kafka.dead_letter_topic, shared.window()) as scan:
        listing = _list_letters(scan.topic, (letter for letter, _ in _read_letters(scan, reason or ())), limit)
    show(style, "dead-letters", asdict(listing), lambda: _document(listing))


@app.command()
@shared_options("time", "kafka")
def resend(
    shared: Shared,
    reason: ReasonOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also send what this command still cannot read.")] = False,
) -> None:
    """Put dead letters back on the input topic, with their keys. Exits with 1 if any was held back."""
    settings = shared.start()
    kafka, stream = settings.kafka, None if force else Stream(Pipeline(settings))
    sent, repeats, held, seen = 0, 0, Counter[str](), set[bytes]()
    with (
        open_scan(kafka, kafka.dead_letter_topic, shared.window()) as scan,
        open_scan(kafka, kafka.input_topic, TimeRange()) as origin,
        open_publisher(kafka, sys.maxsize) as publisher,
    ):
        for letter, message in _read_letters(scan, reason or ()):
            original = message if letter.payload == "kept" else _original(letter, origin)
            if letter.reason == "record_too_large":
                held["a record that the output topic refused; use replay for its trace"] += 1
            elif letter.origin_topic not in (None, kafka.input_topic, kafka.repartition_topic):
                held["from another input topic; set kafka.input_topic to it"] += 1
            elif original is None:
                held["the payload is in neither the dead letter nor the input topic"] += 1
            elif (digest := _digest(original)) in seen:
                repeats += 1  # A message that was resent and rejected again has two dead letters.
            else:
                seen.add(digest)
                if stream and stream.decode(original.value or b"")[1]:
                    held["still unreadable with this version and these settings; --force sends them"] += 1
                else:
                    publisher.send(original.value or b"", original.key)
                    sent += 1
    left_out = f"; {plural(repeats, 'repeat')} left out" if repeats else ""
    print(f"resent {plural(sent, 'dead letter')} to {kafka.input_topic}{left_out}", file=sys.stderr)
    for why, number in held.items():
        print(f"held back {number:,}: {why}", file=sys.stderr)
    raise typer.Exit(1 if held else 0)


def _read_letters(scan: Scan, reasons: Collection[str]) -> Iterator[tuple[Letter, TopicMessage]]:
    """The dead letters that have one of these reasons, or all of them if none is given."""
    for message in scan:
        headers = {name: (value or b"").decode(errors="replace") for name, value in message.headers}
        letter = Letter(
            time=format_time(message.timestamp),
            partition=message.partition,
            offset=message.offset,
            reason=headers.get(dead_letters.REASON) or "unknown",
            detail=headers.get(dead_letters.DETAIL, ""),
            payload=headers.get(dead_letters.PAYLOAD, "kept"),
            size=_number(headers.get(dead_letters.SIZE)),
            origin_topic=headers.get(dead_letters.TOPIC),
            origin_partition=_number(headers.get(dead_letters.PARTITION)),
            origin_offset=_number(headers.get(dead_letters.OFFSET)),
        )
        if not reasons or letter.reason in reasons:
            yield letter, message


def _list_letters(topic: str, letters: Iterable[Letter], limit: int) -> Listing:
    reasons: dict[str, ReasonCount] = {}
    newest: list[Letter] = []
    for letter in letters:
        reason = reasons.setdefault(letter.reason, ReasonCount(letter.reason, 0, letter.time, letter.time))
        reason.letters += 1
        reason.first, reason.last = min(reason.first, letter.time), max(reason.last, letter.time)
        newest.append(letter)
        if len(newest) > 2 * limit + 1000:
            newest = nlargest(limit, newest, key=_AGE)
    ranked = sorted(reasons.values(), key=lambda reason: (-reason.letters, reason.reason))
    return Listing(topic, sum(reason.letters for reason in ranked), ranked, nlargest(limit, newest, key=_AGE))


def _original(letter: Letter, origin: Scan) -> TopicMessage | None:
    """Fetches the message from the input topic, for a dead letter that lacks its payload."""
    if letter.origin_topic != origin.topic or letter.origin_partition is None or letter.origin_offset is None:
        return None
    found = origin.fetch(letter.origin_partition, letter.origin_offset)
    # Another size means another message: the topic was made anew.
    return found if found and len(found.value or b"") == letter.size else None


def _digest(message: TopicMessage) -> bytes:
    return blake2b(repr(message.key).encode() + (message.value or b""), digest_size=16).digest()


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 20 else None


def _document(listing: Listing) -> Report:
    rows = [Row([each.reason, f"{each.letters:,}", each.first, each.last]) for each in listing.reasons]
    reasons = Table(["reason", "count", "first", "last"], "lrll", rows)
    newest = Table(["time", "reason", "origin", "bytes", "payload", "detail"], "lllrlw", [*map(_row, listing.letters)])
    sections = [section("By reason", [reasons]), section(f"The newest {len(listing.letters):,}", [newest])]
    return Report(f"{plural(listing.total, 'dead letter')} in {listing.topic}", [], sections)


def _row(letter: Letter) -> Row:
    origin = f"{letter.origin_topic}[{letter.origin_partition}]:{letter.origin_offset}" if letter.origin_topic else "-"
    size = "-" if letter.size is None else f"{letter.size:,}"
    return Row([letter.time, letter.reason, origin, size, letter.payload, letter.detail])
