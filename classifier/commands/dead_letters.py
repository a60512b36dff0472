"""Reading dead letters, and sending them through again."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2b
from heapq import nlargest
from operator import attrgetter

from msgspec import Struct

from classifier.kafka import dead_letters
from classifier.kafka.publisher import Publisher
from classifier.kafka.scan import Scan, TopicMessage
from classifier.model.time_range import format_time
from classifier.pipeline.stream import Stream

_HOLDS_A_RECORD = "record_too_large"
_AGE = attrgetter("time", "offset")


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


def read_letters(scan: Scan, reasons: Collection[str]) -> Iterator[tuple[Letter, TopicMessage]]:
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


def list_letters(topic: str, letters: Iterable[Letter], limit: int) -> Listing:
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


class Resender:
    """Puts dead letters back on the input topic. With a `stream`, it holds back those that still cannot be read."""

    def __init__(self, publisher: Publisher, origin: Scan, stream: Stream | None, repartition_topic: str) -> None:
        self.sent = self.repeats = 0
        self.held: Counter[str] = Counter()
        self._publisher, self._origin, self._stream = publisher, origin, stream
        self._our_topics = (None, origin.topic, repartition_topic)
        self._seen: set[bytes] = set()

    def resend(self, letter: Letter, message: TopicMessage) -> None:
        original = message if letter.payload == "kept" else self._original(letter)
        if letter.reason == _HOLDS_A_RECORD:
            self.held["not_a_trace"] += 1
        elif letter.origin_topic not in self._our_topics:
            self.held["other_input_topic"] += 1
        elif original is None:
            self.held["payload_gone"] += 1
        elif self._is_repeat(original):
            self.repeats += 1
        elif self._stream and self._stream.decode(original.value or b"")[1]:
            self.held["still_unreadable"] += 1
        else:
            self._publisher.send(original.value or b"", original.key)
            self.sent += 1

    def _original(self, letter: Letter) -> TopicMessage | None:
        """Fetches the message from the input topic, for a dead letter that lacks its payload."""
        if letter.origin_topic != self._origin.topic or letter.origin_partition is None or letter.origin_offset is None:
            return None
        found = self._origin.fetch(letter.origin_partition, letter.origin_offset)
        # Another size means another message: the topic was made anew.
        return found if found and len(found.value or b"") == letter.size else None

    def _is_repeat(self, message: TopicMessage) -> bool:
        """Whether this message was already seen. One that was resent and rejected again has two dead letters."""
        digest = blake2b(repr(message.key).encode() + (message.value or b""), digest_size=16).digest()
        repeat = digest in self._seen
        self._seen.add(digest)
        return repeat


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 20 else None
