"""What a user asks for, and whether two requests are the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from classifier.rubric.wording.matcher import Matcher
from classifier.rubric.wording.phrases import PhraseKind
from classifier.rubric.wording.terms import Terms

EDGE_CHARS: Final = 700
"""A long message is mostly pasted text. The user's own words are at its start or its end."""
MAX_SENTENCES: Final = 24
REPEATED_SHARE: Final = 0.45
SHARE_OF_SHORTER: Final = 0.7
SHARE_OF_LONGER: Final = 0.35

_SENTENCE: Final = re.compile(rb"(?:[^\n]*[,:]\n)*[^\n]*\n")


@dataclass
class Sentence:
    """One of a user's message. Whether it asks for anything is read only once its terms match an earlier one's."""

    matcher: Matcher
    message: bytes
    text: bytes
    terms: frozenset[str]
    share: float
    """How much of its message it is, by terms."""

    def says(self, kind: PhraseKind) -> bool:
        return self.matcher.first(kind, b" .\n%b " % self.text) is not None

    @cached_property
    def is_request(self) -> bool:
        """A question or an order, unless it asks for more of the same, or restates what a yes has agreed to."""
        asks = self.text.endswith(b"?\n") or self.says("requests")
        return asks and not self.says("moves_on") and not self.matcher.first("confirms", self.message)


def edges(text: str) -> str:
    return text if len(text) <= 2 * EDGE_CHARS else f"{text[:EDGE_CHARS]}\n{text[-EDGE_CHARS:]}"


def sentences_of(message: bytes, matchers: Sequence[Matcher], terms: Terms) -> list[Sentence]:
    """Each sentence that has telling words, as each of the languages reads it."""
    found = [(text, own) for text in _SENTENCE.findall(message) if (own := terms.of(text.decode()))]
    whole = len(frozenset().union(*(own for _, own in found)))
    return [
        Sentence(one, message, text, own, len(own) / whole) for one in matchers for text, own in found[:MAX_SENTENCES]
    ]


def mostly_repeats(new: Sequence[Sentence], old: Sequence[Sentence], loosely: bool) -> bool:
    """Requests that were made before are much of the new message, and not a remark beside a new request."""
    alike = [
        (one, others)
        for one in new
        if (
            others := [
                other for other in old if not one.terms.isdisjoint(other.terms) and _is_same(one, other, loosely)
            ]
        )
    ]
    if sum(one.share for one, _ in alike) < REPEATED_SHARE:
        return False
    repeated = (one for one, others in alike if one.is_request and any(other.is_request for other in others))
    return sum(one.share for one in repeated) >= REPEATED_SHARE


def _is_same(new: Sentence, old: Sentence, loosely: bool) -> bool:
    """Strictly, the new one adds no term and keeps half of the old. Loosely, they share most of the shorter one."""
    shared = len(new.terms & old.terms)
    if new.terms <= old.terms and 2 * shared >= len(old.terms) and (shared > 1 or new.terms == old.terms):
        return True
    if len(new.terms) == 1 and new.says("refers_back") and old.says("requests"):  # "cancel it"
        return True
    shorter, longer = sorted((len(new.terms), len(old.terms)))
    if not loosely or shared < max(2, SHARE_OF_SHORTER * shorter, SHARE_OF_LONGER * longer):
        return False
    has_other_ids = not all(map(str.isalpha, new.terms - old.terms)) and not all(
        map(str.isalpha, old.terms - new.terms)
    )
    # With one term put in another's place, "a table on Friday" has become "a table on Saturday".
    return not has_other_ids and not shorter == longer == shared + 1
