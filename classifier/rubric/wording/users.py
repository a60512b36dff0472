"""What a user asks for, and whether two requests are the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from operator import itemgetter
from typing import Final

from classifier.model.caching import lazy
from classifier.rubric.wording.matcher import Matcher
from classifier.rubric.wording.phrases import PhraseKind
from classifier.rubric.wording.terms import Terms

MAX_SENTENCES: Final = 24
REPEATED_SHARE: Final = 0.45
SHARE_OF_SHORTER: Final = 0.7
SHARE_OF_LONGER: Final = 0.35


@dataclass(eq=False)
class Sentence:
    """One of a user's message. Whether it asks for anything is read only once its terms match an earlier one's."""

    matcher: Matcher
    message: bytes
    text: str
    terms: frozenset[str]
    share: float
    """How much of its message it is, by terms."""

    def says(self, kind: PhraseKind) -> bool:
        return self.matcher.first(kind, b" .\n%b " % self.text.encode()) is not None

    @lazy
    def is_request(self) -> bool:
        """A question or an order, unless it asks for more of the same, or restates what a yes has agreed to."""
        asks = self.text.endswith("?\n") or self.says("requests")
        return asks and not self.says("moves_on") and not self.matcher.first("confirms", self.message)


def sentences_of(message: bytes, matchers: Sequence[Matcher], terms: Terms) -> list[Sentence]:
    """Each sentence that has telling words, as each of the languages reads it."""
    texts = message[:-1].decode().replace(".\n", ".\n\0").replace("?\n", "?\n\0").rstrip("\0").split("\0")
    found = [(text, own) for text in texts if (own := terms.of(text))]
    whole = len(frozenset().union(*map(itemgetter(1), found)))
    return [
        Sentence(one, message, text, own, len(own) / whole) for one in matchers for text, own in found[:MAX_SENTENCES]
    ]


def mostly_repeats(new: Sequence[Sentence], old: Sequence[Sentence], loosely: bool) -> bool:
    """Requests that were made before are much of the new message, and not a remark beside a new request."""
    alike: dict[Sentence, list[Sentence]] = {}
    for one, other in product(new, old):
        if not one.terms.isdisjoint(other.terms) and _is_same(one, other, loosely):
            alike.setdefault(one, []).append(other)
    if not alike or sum(one.share for one in alike) < REPEATED_SHARE:
        return False
    repeated = (one for one in alike if one.is_request and any(other.is_request for other in alike[one]))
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
    has_other_ids = not any(all(map(str.isalpha, own)) for own in (new.terms - old.terms, old.terms - new.terms))
    # With one term put in another's place, "a table on Friday" has become "a table on Saturday".
    return not has_other_ids and not shorter == longer == shared + 1
