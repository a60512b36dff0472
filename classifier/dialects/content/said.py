"""A parsed message, its own words without inline reasoning, and whether a list of messages is a whole history."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Final

from msgspec import Struct, field

from classifier.dialects.content.values import as_text, is_marker
from classifier.dialects.content.words import english, says
from classifier.model.missing import CONTENT_REDACTED, Maybe, Missing
from classifier.model.run import NO_ATTRIBUTES, Role

APPROVAL_REQUIRED: Final = "approval_required"
"""The finish reason of a reply that asks the user to allow a call."""
MESSAGES_READ: Final = 4
"""A summary takes the place of the oldest messages, so it is among the first."""
SHORT_TEXT: Final = 300

_SUMMARY_CUES: Final = ("summar", "trimmed", "truncated", "omitted", "removed", "compact", "continued")
_LONGEST_REMEMBERED: Final = 100_000
_TAGS: Final = "think|thinking|thought|reasoning|scratchpad|seed:think"
_OPENS: Final = re.compile(
    rf"^[ \t]*(?:<(?P<tag>{_TAGS})>|(?P<bracket>\[THINK\])|(?P<mark>◁think▷)|<\|begin_of_thought\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis)",
    re.IGNORECASE | re.MULTILINE,
)
_CLOSES: Final = re.compile(
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|<\|end\|>(?:(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)?",
    re.IGNORECASE,
)
_TRAILING: Final = re.compile(rf"<({_TAGS})>", re.IGNORECASE)


class Request(Struct):
    """A tool call, as the model wrote it."""

    id: str | None
    name: Maybe[str]
    arguments: Any
    """As recorded, or Missing."""
    intact: bool = True
    """It came inside a document that parsed, so no length limit cut it."""
    built_in: bool = False
    """The provider defines the tool, so no list of definitions has to name it."""


class Response(Struct):
    """A tool's result, as the model was shown it."""

    id: str | None
    value: Any
    """As recorded, or Missing."""
    flagged: bool | None = None
    """Whether its wrapper calls it an error; None when the wrapper does not say."""
    name: str | None = None
    id_is_certain: bool = True
    """False for a bare `id`, which may be the message's own and not the call's."""
    for_user: bool = False
    """It answers a call that a simulated user made."""
    written: Any = None
    """What an unwrapped value was recorded as."""


class Said(Struct):
    role: Role
    text: Maybe[str] = ""
    requests: list[Request] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    finish: Any = None
    hosted: list[Request] = field(default_factory=list)
    """Calls that the provider ran in mid-reply. Their results are in `responses`."""
    unreadable: bool = False
    """It has a part of an unknown kind, which may be a tool call or a result."""
    loaded_tools: Sequence[Any] = ()
    """Definitions of tools that a search or a server added to those on offer."""
    refused: bool = False
    """It is the provider's refusal to answer."""
    compacted: bool = False
    """It has a part that stands for earlier messages."""
    source: Mapping[str, Any] = NO_ATTRIBUTES
    is_item: bool = False
    """It is one piece of a message, listed by itself."""

    def add_text(self, text: Any, separator: str = "") -> None:
        if type(text) is str and is_marker(text):
            self.text = CONTENT_REDACTED
        elif isinstance(text, Missing):
            self.text = text
        elif text is not None and isinstance(self.text, str):
            text = as_text(text)
            self.text = f"{self.text}{separator}{text}" if self.text and text else self.text or text

    def absorb(self, later: "Said") -> None:
        """Take in a later piece of the same reply."""
        self.add_text(later.text, "\n")
        self.requests += later.requests
        self.responses += later.responses
        self.hosted += later.hosted
        self.unreadable |= later.unreadable
        self.refused |= later.refused
        self.compacted |= later.compacted
        self.loaded_tools = (*self.loaded_tools, *later.loaded_tools)
        self.finish = later.finish or self.finish
        self.source = {**later.source, **self.source}
        self.is_item = later.is_item

    @property
    def asks_for_approval(self) -> bool:
        return bool(self.finish == APPROVAL_REQUIRED)

    @property
    def is_user_speaking(self) -> bool:
        return self.role == "user" and not self.responses


def is_summarised(messages: Sequence[Said]) -> bool:
    """Whether a summary, a compaction or a note of their removal stands in for earlier messages."""
    opening = messages[:MESSAGES_READ]
    if any(said.compacted for said in opening):
        return True
    # A system prompt often has the summary after its own text.
    texts = (said.text if said.role == "system" else said.text[:100] for said in opening if isinstance(said.text, str))
    return any((_remembered if len(text) < _LONGEST_REMEMBERED else _is_a_summary)(text) for text in texts)


def _is_a_summary(text: str) -> bool:
    lowered = text.lower()
    return any(cue in lowered for cue in _SUMMARY_CUES) and says("shortened", text)


_remembered = lru_cache(maxsize=64)(_is_a_summary)
"""An agent's runs nearly all have the same system prompt."""


def is_trimmed(messages: Sequence[Said]) -> bool:
    """Whether it opens in mid-conversation, or holds the result of a call that it does not show."""
    spoken = [said for said in messages if said.role != "system"]
    if not spoken:
        return not messages
    if not (spoken[0].is_user_speaking or _is_greeting(spoken[0])):
        return True
    asked = {request.id for said in messages for request in (*said.requests, *said.hosted)}
    return any(response.id and response.id not in asked for said in messages for response in said.responses)


def _is_greeting(said: Said) -> bool:
    is_short = isinstance(said.text, str) and len(said.text) < SHORT_TEXT
    return is_short and not said.requests and bool(english("greeting").match(str(said.text).lower()))


def without_reasoning(text: str) -> str:
    """The reply's own words. A block counts where it starts a line or ends the reply, and not inside a code fence."""
    if "<" not in text and "THINK]" not in text and "◁" not in text:
        return text
    spoken: list[str] = []
    done = fences = 0
    opening, closing = _OPENS.search(text), _CLOSES.search(text)
    if closing and closing[0] == "</think>" and not re.search("<think>|`", text[: closing.start()]):
        done = closing.end()  # some chat templates write the opening tag themselves
        opening = _OPENS.search(text, done)
    while opening:
        before = text[done : opening.start()]
        fences += before.count("```")
        closing = _CLOSES.search(text, opening.end())
        if fences % 2 or (closing is None and (spoken or before.strip())):
            break
        spoken.append(before)
        done = closing.end() if closing else len(text)
        opening = _OPENS.search(text, done)
    rest = text[done:]
    if (last := _TRAILING.search(rest)) and rest.rstrip().endswith(f"</{last[1]}>") and "`" not in rest:
        return "".join([*spoken, rest[: last.start()]]).strip()
    return "".join([*spoken, rest]).strip() if done else text
