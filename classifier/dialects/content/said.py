"""What the parser makes of a message, whatever its shape was."""

from collections.abc import Mapping, Sequence
from typing import Any, Final

from msgspec import Struct, field

from classifier.dialects.content.values import as_text, is_marker
from classifier.model.missing import CONTENT_REDACTED, Maybe, Missing
from classifier.model.run import NO_ATTRIBUTES, Role

APPROVAL_REQUIRED: Final = "approval_required"
"""The finish reason of a reply that asks the user to allow a call."""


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
            text = CONTENT_REDACTED
        if isinstance(text, Missing):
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
