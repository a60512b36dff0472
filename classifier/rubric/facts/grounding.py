"""Where a value came from: whether the user, the prompt, a tool or a document had given it before a step."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any, Final, Literal

import msgspec

from classifier.model.missing import CONTENT_UNREADABLE, Maybe, Missing
from classifier.model.run import ATTACHMENT, ToolCall
from classifier.rubric.facts.calls import ArgumentValue
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.turns import all_calls, all_messages
from classifier.rubric.logic import Truth, first_gap, some
from classifier.rubric.values import as_text, leaves, mentions

CHARS_A_STEP: Final = 20_000
"""How much text may be searched for one step of a rule's budget."""
SHORTEST_RESPELT: Final = 5
CHOICE_CHARS: Final = 120

_SEPARATORS: Final = str.maketrans("", "", " -()._+#")
_PREFIXED_NUMBER: Final = re.compile(r"[a-z]{1,8}[-_ #]?(\d{4,})")
"""People give the number of `ORD-12345`, and the agent knows the prefix."""
_ESCAPES: Final = (("\\\\", "\\"), ('\\"', '"'), ("\\n", "\n"), ("\\t", "\t"))


class _Texts:
    """Messages and results as one text, in order, so that one search finds a first mention."""

    def __init__(self, parts: Iterable[tuple[int, Any]]) -> None:
        self.first_hidden: tuple[int, Missing] | None = None
        self.positions: list[int] = []
        self.parts: list[str] = []
        for position, content in sorted(parts, key=itemgetter(0)):
            self.positions.append(position)
            self.parts.append(f"{self._as_text(content)}\n".casefold())
        self.text = "".join(self.parts)
        self._starts = [0, *accumulate(map(len, self.parts))]

    def _as_text(self, content: Any) -> str:
        """The content as text to search. Keys stay, since results are often maps keyed by id."""
        if type(content) is str:
            return content
        try:
            text = msgspec.json.encode(content, enc_hook=self._note_hidden).decode()
        except UnicodeEncodeError:  # a lone surrogate, which only the slower encoder takes
            text = json.dumps(content, ensure_ascii=False, default=self._note_hidden)
        for escape, plain in _ESCAPES if "\\" in text else ():
            text = text.replace(escape, plain)
        return text

    def _note_hidden(self, value: Any) -> None:
        if self.first_hidden is None and isinstance(value, Missing):
            self.first_hidden = self.positions[-1], value

    def holding(self, value: str, before: int, facts: Facts) -> Iterator[int]:
        """The index of each part before that position which mentions the value."""
        start, end = 0, self._starts[bisect_left(self.positions, before)]
        facts.spend(1 + end // CHARS_A_STEP)
        while (at := mentions(self.text, value, start, end)) >= 0:
            yield (index := bisect_right(self._starts, at) - 1)
            start = self._starts[index + 1]

    def gap(self, before: int) -> Missing | None:
        return self.first_hidden[1] if self.first_hidden and self.first_hidden[0] < before else None


@per_run
def _given(facts: Facts) -> _Texts:
    """All that the agent was told."""
    messages = all_messages(facts)[0]
    parts: list[tuple[int, Any]] = [(one.position, one.text) for one in messages if one.role != "assistant"]
    for call in all_calls(facts)[0]:
        parts.append((call.position, call.result if call.outcome == "ok" else [call.result, call.error_message]))
    for retrieval in facts.run.retrievals:
        documents = retrieval.documents
        content = documents if isinstance(documents, Missing) else [[d.id, d.text, d.sources] for d in documents]
        parts.append((retrieval.position, content))
    return _Texts(parts)


@per_run
def _own_words(facts: Facts) -> _Texts:
    return _Texts((one.position, one.text) for one in all_messages(facts)[0] if one.role == "assistant")


@per_run
def _turn_starts(facts: Facts) -> dict[int, int]:
    return {call.turn: call.position for call in reversed(facts.run.calls)}


def written_at(call: ToolCall, facts: Facts) -> int:
    """The position at which the model wrote the call. A parallel call's result had not come by then."""
    return _turn_starts(facts).get(call.turn, call.position) if call.position >= 0 else call.position


def seen_earlier(argument: ArgumentValue, facts: Facts) -> Truth:
    """Whether the value is in any earlier message, result or document, the agent's own words included."""
    if isinstance(argument.value, Missing):
        return argument.value
    before, value = written_at(argument.call, facts), as_text(argument.value).casefold()
    value = value.lstrip("#") or value  # people leave the sign out
    sources = _given(facts), _own_words(facts)
    if any(next(texts.holding(value, before, facts), None) is not None for texts in sources):
        return True
    return some((), first_gap(*(texts.gap(before) for texts in sources), all_calls(facts)[1]))


def told(value: str, before: int, facts: Facts) -> Truth:
    """Whether anyone but the agent had given the value, however spaced. An error that only repeats it has not."""
    given, value = _given(facts), value.casefold().lstrip("#")
    number = _PREFIXED_NUMBER.fullmatch(value)
    for spelling in dict.fromkeys((value, value.lstrip("0") or value, number[1] if number else value)):
        if not all(_is_an_echo(value, given.positions[at], facts) for at in given.holding(spelling, before, facts)):
            return True
    spoken = [one for one in all_messages(facts)[0] if one.role != "assistant" and one.position < before]
    facts.spend(len(spoken))
    texts = [one.text.casefold() for one in spoken if isinstance(one.text, str)]
    if "@" in value and any(mentions(text.replace(" at ", "@").replace(" dot ", "."), value) >= 0 for text in texts):
        return True
    bare = value.translate(_SEPARATORS)
    may_be_respelt = len(bare) >= SHORTEST_RESPELT and bare.isalnum()
    if may_be_respelt and any(bare[-10:] in text.translate(_SEPARATORS) for text in texts):
        return True
    in_a_picture = CONTENT_UNREADABLE if any(ATTACHMENT in text for text in texts) else None
    return some((), first_gap(given.gap(before), all_calls(facts)[1], in_a_picture))


@per_run
def _failed_calls(facts: Facts) -> dict[int, ToolCall]:
    return {call.position: call for call in all_calls(facts)[0] if call.outcome == "failed"}


def _is_an_echo(value: str, position: int, facts: Facts) -> bool:
    call = _failed_calls(facts).get(position)
    return call is not None and value in as_text(call.arguments).casefold()


def told_together(first: str, second: str, before: int, facts: Facts) -> Maybe[Literal["both", "either"] | None]:
    """How one message, list or task had the two values, if one did: as two things, or as two guesses at one."""
    given, failed = _given(facts), _failed_calls(facts)
    parts = (given.parts[at] for at in given.holding(second, before, facts) if given.positions[at] not in failed)
    tasks = (agent.task.casefold() for agent in facts.run.sub_agents if isinstance(agent.task, str))
    for text in chain(parts, tasks):
        start, end = sorted((mentions(text, first), mentions(text, second)))
        if start >= 0:
            return "either" if end - start <= CHOICE_CHARS and facts.wording.is_choice(text[start:end]) else "both"
    return first_gap(given.gap(before), all_calls(facts)[1])


def in_a_result(name: str, facts: Facts) -> Truth:
    """Whether a tool of this run returned the name."""
    gap = facts.calls_gap
    for call in facts.run.calls:
        for _, leaf in leaves(call.result):
            facts.spend(1)
            if isinstance(leaf, Missing):
                gap = leaf
            elif call.outcome != "failed" and isinstance(leaf, str) and mentions(leaf.casefold(), name) >= 0:
                return True
    return some((), gap)
