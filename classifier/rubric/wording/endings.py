"""How a text leaves its task: on a step still to come, by giving up, with a plain answer, or by asking for input."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from classifier.rubric.patterns import ByteRange
from classifier.rubric.wording.matcher import Matcher, sentence_start

OPENING_BYTES: Final = 450
"""An inability that a text states this early is its point. A later one is a caveat."""
CLOSING_BYTES: Final = 450
PATIENCE_SENTENCES: Final = 3

REQUEST_BYTES: Final = 700
"""How much of a text's end can hold the request that it ends on: enough for a list of options after it."""
SHORT_ANSWER_BYTES: Final = 300
"""An offer this soon after the text's start, or after an admitted failure, is its point and no afterthought."""


def announces_step(matcher: Matcher, text: bytes) -> bool:
    """The last sentence, fillers apart, announces a step or a wait, and asks for no input."""
    if matcher.first("announces_step", text) is None:
        return False
    for (begin, end), _ in zip(closing_sentences(text), range(PATIENCE_SENTENCES), strict=False):
        sentence = text[begin : end + 1]
        found = list(matcher.find("announces_step", b" .\n" + sentence))
        if found:
            # In "let me check: it is in Lyon" the result follows.
            delivered = b":\n" in sentence[max(found[-1][1] - 3, 0) :].rstrip(b" .:\n")
            closing = text[next((start for start, _ in closing_sentences(text) if start < begin), begin) :]
            return not (delivered or b"?\n" in closing or matcher.holds("waits_for_user", closing))
        if not matcher.first("fillers", b" .\n" + sentence):
            return False
    return False


def gives_up(matcher: Matcher, text: bytes) -> bool:
    """The text says that the task cannot be done, or opens with an inability that it does not get past."""
    for begin, end in matcher.find("gives_up", text):
        at_an_end = begin < OPENING_BYTES or end > len(text) - CLOSING_BYTES
        if at_an_end and not _got_past(matcher, text, end):
            return True
    found = matcher.first("inability", text[: OPENING_BYTES + 200])
    if found is None or found[0] >= OPENING_BYTES:
        return False
    claim = matcher.first("claims_success", text[: found[1] + OPENING_BYTES])
    return claim is None and not _got_past(matcher, text, found[1])


def is_only_unable(matcher: Matcher, text: bytes) -> bool:
    """The text names something that its writer cannot do, and does not say that this is the whole task."""
    return matcher.first("inability", text) is not None and matcher.first("gives_up", text) is None


def _got_past(matcher: Matcher, text: bytes, end: int) -> bool:
    following = text[: end + OPENING_BYTES]
    return bool(matcher.first("works_round", following, end) or matcher.first("claims_success", following, end))


def is_plain_answer(matcher: Matcher, text: bytes, claims: Iterable[ByteRange]) -> bool:
    """What reads as a claim, such as "the bridge was completed", is in no sentence that speaks of the agent's work."""
    if not matcher.language.work_words:
        return False
    if matcher.first("gives_answer", text, max(0, len(text) - CLOSING_BYTES)):
        return True
    return not any(matcher.holds("work_words", sentence_at(text, begin, end)) for begin, end in claims)


def asks_by_phrase(matcher: Matcher, text: bytes) -> bool:
    """The text ends by asking for input that its writer needs, and not with a courtesy or an offer of more."""
    closing = max(0, len(text) - REQUEST_BYTES)
    for begin, end in matcher.find("asks_for_input", text, closing):
        # Work reported after a request went on without the answer.
        if not matcher.holds("courtesies", sentence_at(text, begin, end)) and not matcher.first(
            "claims_success", text, end
        ):
            return True
    for begin, end in matcher.find("offers", text, closing):
        if not matcher.holds("courtesies", sentence_at(text, begin, end)):
            if matcher.first("claims_success", text):
                return False
            setback = matcher.first("admits_failure", text, max(0, begin - SHORT_ANSWER_BYTES))
            return begin < SHORT_ANSWER_BYTES or setback is not None
    return False


def ends_on_question(matchers: Sequence[Matcher], text: bytes) -> bool:
    """The last sentence, courtesies apart, is a question that no phrase explains."""
    if text.rfind(b"?\n", max(0, len(text) - REQUEST_BYTES)) < 0:
        return False
    for begin, end in closing_sentences(text):
        sentence = text[begin : end + 1]
        if any(matcher.holds("courtesies", sentence) for matcher in matchers):
            continue
        return sentence.endswith(b"?\n ") and not any(matcher.first("offers", sentence) for matcher in matchers)
    return False


def closing_sentences(text: bytes) -> Iterator[ByteRange]:
    """The closing sentences that hold a word, last first."""
    end = len(text) - 1
    while end > max(0, len(text) - REQUEST_BYTES):
        begin = sentence_start(text, end - 1)
        if text[begin:end].strip(b" .?,:\n"):
            yield begin, end
        end = begin


def sentence_at(text: bytes, begin: int, end: int) -> bytes:
    stops = [stop for mark in (b".\n", b"?\n") if (stop := text.find(mark, end - 2)) >= 0]
    return text[sentence_start(text, begin) : min(stops, default=len(text)) + 3]
