"""Where spans keep their content. YAML conventions give the locations, and each reader here knows one layout.

A reader gives None when a span has nothing in its layout, and Missing when it has something that cannot be seen.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from classifier.dialects.content.said import Said
from classifier.dialects.content.tools import Tools, read_repeated_tools
from classifier.dialects.conventions import events, flat, listed, payloads
from classifier.dialects.conventions.lookup import read
from classifier.model.missing import ATTRIBUTES_DROPPED, CONTENT_NOT_CAPTURED, Maybe, Missing
from classifier.model.spans import Span

T = TypeVar("T")

_REPLY = (listed.reply, listed.split_reply, flat.reply, events.reply, payloads.reply, payloads.exchange_reply)
_HISTORY = (listed.history, flat.history, events.history, payloads.history, payloads.exchange_history)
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


def read_reply(spans: Sequence[Span], asks_for_tools: bool = False) -> Maybe[Said]:
    """The fullest record of a reply. Some layouts leave out its calls or their ids, and another may have them."""
    best = _first_visible(_REPLY, spans)
    if isinstance(best, Missing):
        return best
    is_whole = _completeness(best)[1:] == (True, True) if best.requests else best.text != "" and not asks_for_tools
    if is_whole:
        return best
    others = (found for span in spans for reader in _REPLY if isinstance(found := reader(span), Said))
    return max(others, key=_completeness)


def _completeness(reply: Said) -> tuple[int, bool, bool]:
    """How many calls it has, whether they have ids, and whether all have arguments. Empty ones may get no attribute."""
    has_ids, has_arguments = False, True
    for request in reply.requests:
        has_ids |= bool(request.id)
        has_arguments &= request.arguments is not CONTENT_NOT_CAPTURED
    return len(reply.requests), has_ids, has_arguments


def read_history(spans: Sequence[Span]) -> Maybe[list[Said]]:
    return _first_visible(_HISTORY, spans)


def outline_history(span: Span) -> list[str]:
    """A text for each message of the history, which holds the ids of its calls or results. Empty where it has none."""
    return listed.outline(span) if "messages" in span.locations else flat.outline(span) or events.outline(span)


def read_histories(spans: Sequence[Span]) -> Iterator[list[Said]]:
    """The history in each layout that the spans have it in, starting with that of `read_history`."""
    return (found for span in spans for reader in _HISTORY if isinstance(found := reader(span), list))


def read_agent_output(spans: Sequence[Span]) -> Maybe[list[Said]]:
    return _first_visible(_AGENT_OUTPUT, spans)


def read_agent_steps(spans: Sequence[Span]) -> Maybe[list[Said]]:
    """The messages that an agent span lists as its output, which may be all of its turns."""
    return _first_visible((flat.output, *_AGENT_OUTPUT), spans)


def read_agent_input(spans: Sequence[Span]) -> Maybe[list[Said]]:
    return _first_visible(_AGENT_INPUT, spans)


class ToolLists:
    """Reads each model call's tool definitions, which nearly always repeat those of the call before."""

    def __init__(self) -> None:
        self._source: object = None
        self._tools: Maybe[Tools] = CONTENT_NOT_CAPTURED

    def read(self, spans: Sequence[Span], in_request: bool = True) -> Maybe[Tools] | None:
        """`in_request` allows parsing the whole request for them, which in a long run costs too much to repeat."""
        found = None
        for source in _tool_lists(spans, in_request):
            if source is not None:
                if source != self._source:
                    self._source, self._tools = source, read_repeated_tools(source)
                found = self._tools
                if not isinstance(found, Missing):
                    break
        return found


def _tool_lists(spans: Sequence[Span], in_request: bool) -> Iterator[object]:
    for span in spans:
        yield read(span, "tools")
        yield flat.tools(span)
    if in_request:
        yield from map(payloads.tools, spans)
