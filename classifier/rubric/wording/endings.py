"""How a text leaves its task: on a step that is still to come, by giving up, or with a plain answer."""

from typing import Final

from classifier.rubric.wording.matcher import Matcher
from classifier.rubric.wording.requests import closing_sentences, sentence_at

OPENING_BYTES: Final = 450
"""An inability that a text states this early is its point. A later one is a caveat."""
CLOSING_BYTES: Final = 450
PATIENCE_SENTENCES: Final = 3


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
            return not delivered and not matcher.waits_for_user(text[_previous_start(text, begin) :])
        if not matcher.first("fillers", b" .\n" + sentence):
            return False
    return False


def _previous_start(text: bytes, begin: int) -> int:
    """Where the sentence before the one at `begin` starts."""
    return next((start for start, _ in closing_sentences(text) if start < begin), begin)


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


def _got_past(matcher: Matcher, text: bytes, end: int) -> bool:
    following = text[: end + OPENING_BYTES]
    return bool(matcher.first("works_round", following, end) or matcher.first("claims_success", following, end))


def is_plain_answer(matcher: Matcher, text: bytes) -> bool:
    """What reads as a claim, such as "the bridge was completed", is in no sentence that speaks of the agent's work."""
    if not matcher.language.work_words:
        return False
    if matcher.first("gives_answer", text, max(0, len(text) - CLOSING_BYTES)):
        return True
    claims = matcher.find("claims_success", text)
    return not any(matcher.mentions_work(sentence_at(text, begin, end)) for begin, end in claims)
