"""Whether a text ends by asking for input that its writer needs, and not with a courtesy or an offer of more."""

from collections.abc import Iterator, Sequence
from typing import Final

from classifier.rubric.wording.matcher import ByteRange, Matcher, sentence_start

CLOSING_BYTES: Final = 700
"""How much of a text's end can hold the request that it ends on: enough for a list of options after it."""
SHORT_ANSWER_BYTES: Final = 300
"""An offer this soon after the text's start, or after an admitted failure, is its point and no afterthought."""


def asks_by_phrase(matcher: Matcher, text: bytes) -> bool:
    closing = max(0, len(text) - CLOSING_BYTES)
    for begin, end in matcher.find("asks_for_input", text, closing):
        # Work reported after a request went on without the answer.
        if not matcher.is_courtesy(sentence_at(text, begin, end)) and not matcher.first("claims_success", text, end):
            return True
    for begin, end in matcher.find("offers", text, closing):
        if not matcher.is_courtesy(sentence_at(text, begin, end)):
            if matcher.first("claims_success", text):
                return False
            setback = matcher.first("admits_failure", text, max(0, begin - SHORT_ANSWER_BYTES))
            return begin < SHORT_ANSWER_BYTES or setback is not None
    return False


def ends_on_question(matchers: Sequence[Matcher], text: bytes) -> bool:
    """The last sentence, courtesies apart, is a question that no phrase explains."""
    if text.rfind(b"?\n", max(0, len(text) - CLOSING_BYTES)) < 0:
        return False
    for begin, end in closing_sentences(text):
        sentence = text[begin : end + 1]
        if any(matcher.is_courtesy(sentence) for matcher in matchers):
            continue
        return sentence.endswith(b"?\n ") and not any(matcher.first("offers", sentence) for matcher in matchers)
    return False


def closing_sentences(text: bytes) -> Iterator[ByteRange]:
    """The closing sentences that hold a word, last first."""
    end = len(text) - 1
    while end > max(0, len(text) - CLOSING_BYTES):
        begin = sentence_start(text, end - 1)
        if text[begin:end].strip(b" .?,:\n"):
            yield begin, end
        end = begin


def sentence_at(text: bytes, begin: int, end: int) -> bytes:
    stops = [stop for mark in (b".\n", b"?\n") if (stop := text.find(mark, end - 2)) >= 0]
    return text[sentence_start(text, begin) : min(stops, default=len(text)) + 3]
