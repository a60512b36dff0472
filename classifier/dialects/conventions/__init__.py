"""Where spans keep their content. YAML conventions give the locations, and each reader here knows one layout."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from classifier.dialects.content.said import Said
from classifier.dialects.content.tools import Tools, read_tools
from classifier.dialects.conventions import events, flat, listed, payloads
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import ATTRIBUTES_DROPPED, CONTENT_NOT_CAPTURED, Maybe, Missing
from classifier.model.spans import Span

T = TypeVar("T")

_REPLY = (listed.reply, listed.split_reply, flat.reply, events.reply, payloads.reply)
_HISTORY = (listed.history, flat.history, events.history, payloads.history)
_AGENT_OUTPUT = (listed.output, listed.split_output, events.output, payloads.output)
_AGENT_INPUT = (listed.history, events.history, payloads.agent_input)


def _first_visible(readers: Sequence[Callable[[Span], Maybe[T] | None]], spans: Sequence[Span]) -> Maybe[T]:
    hidden = None
    for span in spans:
        for reader in readers:
            value = reader(span)
            if value is not None:
                if not isinstance(value, Missing):
                    return value
                hidden = value if hidden is None else hidden
    return absent(spans) if hidden is None else hidden


def absent(spans: Sequence[Span]) -> Missing:
    """Why a value is not on these spans."""
    return ATTRIBUTES_DROPPED if any(span.dropped_attributes for span in spans) else CONTENT_NOT_CAPTURED


def read_reply(spans: Sequence[Span]) -> Maybe[Said]:
    return _first_visible(_REPLY, spans)


def read_history(spans: Sequence[Span]) -> Maybe[list[Said]]:
    return _first_visible(_HISTORY, spans)


def read_agent_output(spans: Sequence[Span]) -> Maybe[list[Said]]:
    return _first_visible(_AGENT_OUTPUT, spans)


def read_agent_input(spans: Sequence[Span]) -> Maybe[list[Said]]:
    return _first_visible(_AGENT_INPUT, spans)


class ToolLists:
    """Reads each model call's tool definitions, which nearly always repeat those of the call before."""

    def __init__(self) -> None:
        self._source: object = None
        self._tools: Maybe[Tools] = CONTENT_NOT_CAPTURED

    def read(self, spans: Sequence[Span]) -> Maybe[Tools] | None:
        found = None
        for span in spans:
            for reader in (partial(read, field="tools"), flat.tools):
                source = reader(span)
                if source is None:
                    continue
                if source != self._source:
                    self._source, self._tools = source, read_tools(source)
                found = self._tools
                if not isinstance(found, Missing):
                    return found
        return found
