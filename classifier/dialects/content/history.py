"""What a conversation's history shows of its earlier turns: whether it is whole, and whether a call worked."""

import re
from collections.abc import Sequence
from typing import Final

from classifier.dialects.content.said import Said

MESSAGES_READ: Final = 4
"""A summary takes the place of the oldest messages, so it is among the first."""
SHORT_TEXT: Final = 300

_EARLIER: Final = r"(?:earlier|previous|prior|older|past|preceding)"
_TALK: Final = r"(?:conversation|chat|messages|turns|history|dialog(?:ue)?|context)"
_SHORTENED: Final = re.compile(
    rf"^\W{{0,4}}(?:here is |here's |this is )?(?:an? |the )?summary of (?:the |our )?(?:{_EARLIER} )?{_TALK}"
    r"(?: history| so far| to date| earlier)?\W{0,3}(?:[:\n]|$)"
    rf"|^\W{{0,4}}(?:{_EARLIER} )?{_TALK}[ _-](?:history[ _-])?summary\W{{0,3}}(?:[:>\]\n]|$)"
    rf"|^\W{{0,4}}(?:\d+ )?(?:{_EARLIER} ){{0,1}}{_TALK}(?: history)? (?:were |was |ha(?:ve|s) been )?"
    r"(?:trimmed|truncated|omitted|removed|compacted|summari[sz]ed)\b"
    r"|^this (?:session|conversation) is (?:being )?continued from",
    re.IGNORECASE | re.MULTILINE,
)
_GREETING: Final = re.compile(
    r"\W*(?:hi|hello|hey|welcome|good (?:morning|afternoon|evening|day)"
    r"|thank(?:s| you) for (?:call|contact|reach)ing)\b"
    r".*\b(?:how (?:can|may) (?:i|we)|what can (?:i|we)|what brings you|ask me)\b",
    re.IGNORECASE | re.DOTALL,
)
_WORKED: Final = re.compile(
    r"\bsuccess(?:ful(?:ly)?)?\b|^\W*(?:ok|okay|done|true|yes|none|null)\W*$"
    r"|^(?:\S+ ){0,6}(?:verified|authenticated|confirmed|completed?|created|updated|changed|saved|sent|issued|refunded"
    r"|booked|cancell?ed|deleted|added|scheduled|processed|submitted|transferred)\b",
    re.IGNORECASE,
)
_DOUBT: Final = re.compile(
    r"\b(?:not?|never|nothing|none of|cannot|already|only|must|be|being|needs?|if|unless|until|before|but|without"
    r"|partial\w*|0|zero|expired?|locked)\b|n['\u2019]t\b"
    r"|\b(?:request|operation|transaction|payment|call|task|job) (?:was |has been )?cancel",
    re.IGNORECASE,
)
_IDENTIFIER: Final = re.compile(r"(?![45]\d\d$)[#$]?[\w.:/@-]*\d[\w.:/@-]*", re.ASCII)


def is_summarised(messages: Sequence[Said]) -> bool:
    """A summary, a compaction or a note of their removal stands in for earlier messages."""
    opening = messages[:MESSAGES_READ]
    if any(said.compacted for said in opening):
        return True
    # A system prompt often has the summary after its own text.
    texts = (said.text if said.role == "system" else said.text[:100] for said in opening if isinstance(said.text, str))
    return any(_has_a_cue(text.lower()) and _SHORTENED.search(text) for text in texts)


def _has_a_cue(text: str) -> bool:
    """Spares a long system prompt the pattern."""
    return any(cue in text for cue in ("summar", "trimmed", "truncated", "omitted", "removed", "compact", "continued"))


def is_trimmed(messages: Sequence[Said]) -> bool:
    """It opens in mid-conversation, or holds the result of a call that it does not show."""
    spoken = [said for said in messages if said.role != "system"]
    if not spoken:
        return not messages
    if not (spoken[0].is_user_speaking or _is_greeting(spoken[0])):
        return True
    asked = {request.id for said in messages for request in (*said.requests, *said.hosted)}
    return any(response.id and response.id not in asked for said in messages for response in said.responses)


def _is_greeting(said: Said) -> bool:
    text = said.text
    return not said.requests and isinstance(text, str) and len(text) < SHORT_TEXT and bool(_GREETING.match(text))


def may_be_an_error(result: object) -> bool:
    """Whether a result with no mark could be an exception's message: any text but an id or a plain word of success."""
    if type(result) is not str or not (text := result.strip()) or _IDENTIFIER.fullmatch(text):
        return False
    return len(text) > SHORT_TEXT or not _WORKED.search(text) or bool(_DOUBT.search(text))
