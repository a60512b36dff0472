"""What a user asks for, and whether two requests are the same."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final, NamedTuple

from classifier.rubric.wording.matcher import Matcher
from classifier.rubric.wording.terms import Terms

EDGE_CHARS: Final = 700
"""A long message is mostly pasted text. The user's own words are at its start or its end."""
MAX_SENTENCES: Final = 24
REPEATED_SHARE: Final = 0.45
SHARE_OF_SHORTER: Final = 0.7
SHARE_OF_LONGER: Final = 0.35


class Request(NamedTuple):
    terms: frozenset[str]
    ids: frozenset[str]
    share: float
    """How much of its message it is, by terms."""
    orders: bool
    """It asks for something to be done, where a bare question asks to be told."""
    refers_back: bool
    """It names only an action, as "cancel it" does."""


def edges(text: str) -> str:
    return text if len(text) <= 2 * EDGE_CHARS else f"{text[:EDGE_CHARS]}\n{text[-EDGE_CHARS:]}"


def find_requests(matcher: Matcher, terms: Terms, text: bytes) -> Iterator[Request]:
    """Each question and each sentence that asks for something, unless it asks for more of the same."""
    if matcher.first("confirms", text):
        return  # what follows a yes restates what was agreed
    whole = len(terms.of(text.decode()))
    for sentence in islice(_sentences(text), MAX_SENTENCES):
        marked = b" .\n" + sentence
        orders = matcher.first("requests", marked) is not None
        asks = orders or sentence.endswith(b"?\n ")
        if asks and not matcher.first("moves_on", marked) and (found := terms.of(sentence.decode())):
            ids = frozenset(term for term in found if not term.isalpha())
            refers_back = len(found) == 1 and matcher.first("refers_back", marked) is not None
            yield Request(found, ids, len(found) / whole, orders, refers_back)


def _sentences(text: bytes) -> Iterator[bytes]:
    sentence = b""
    for clause in text.split(b"\n"):
        sentence += clause + b"\n"
        if clause.endswith((b".", b"?")):
            if len(sentence) > 3:
                yield sentence + b" "
            sentence = b""


def mostly_repeats(new: Sequence[Request], old: Sequence[Request], loosely: bool) -> bool:
    """Requests that were made before are much of the new message, and not a remark beside a new request."""
    repeated = (one for one in new if any(_is_same(one, other, loosely) for other in old))
    return sum(one.share for one in repeated) >= REPEATED_SHARE


def _is_same(new: Request, old: Request, loosely: bool) -> bool:
    """Strictly, the new one adds no term and keeps half of the old. Loosely, they share most of the shorter one."""
    shared = len(new.terms & old.terms)
    if new.terms <= old.terms and 2 * shared >= len(old.terms) and (shared > 1 or new.terms == old.terms):
        return True
    if shared and new.refers_back and old.orders:
        return True
    if not loosely or (new.ids - old.ids and old.ids - new.ids):
        return False
    # With one term put in another's place, "a table on Friday" has become "a table on Saturday".
    if len(new.terms) == len(old.terms) == shared + 1:
        return False
    shorter, longer = sorted((len(new.terms), len(old.terms)))
    return shared >= max(2, SHARE_OF_SHORTER * shorter, SHARE_OF_LONGER * longer)
