"""Data flow: what the agent had been told before a step."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Any, NamedTuple

from classifier.model.missing import Maybe, Missing
from classifier.model.run import Conversation, Message, ToolCall
from classifier.rubric.facts.calls import ArgumentValue
from classifier.rubric.facts.context import Facts, Items, per_run
from classifier.rubric.logic import Truth, first_gap, some
from classifier.rubric.values import as_text, keys, leaves, mentions


class _AgentInput(NamedTuple):
    text: str
    starts: list[int]
    positions: list[int]
    first_hidden: tuple[int, Missing] | None


@per_run
def conversation(facts: Facts) -> Conversation:
    return facts.run.conversation


@per_run
def all_messages(facts: Facts) -> Items:
    return conversation(facts).messages, first_gap(conversation(facts).gap, facts.lost)


def own_messages(facts: Facts) -> Items:
    messages, gap = all_messages(facts)
    return [message for message in messages if message.position >= 0], gap


@per_run
def all_calls(facts: Facts) -> Items:
    """The run's calls after those of earlier conversation turns."""
    earlier = conversation(facts)
    return [*earlier.earlier_calls, *facts.run.calls], first_gap(facts.calls_gap, earlier.gap)


@per_run
def _user_messages(facts: Facts) -> list[Message]:
    return [message for message in conversation(facts).messages if message.role == "user"]


def previous_user_message(step: Any, facts: Facts) -> Maybe[str | None]:
    if facts.lost is not None:
        return facts.lost
    messages = _user_messages(facts)
    before = bisect_left(messages, step.position, key=lambda message: message.position)
    return messages[before - 1].text if before else conversation(facts).gap


@per_run
def _agent_input(facts: Facts) -> _AgentInput:
    """Every message, result and document as one text, in order, so that one search finds a first mention."""
    parts: list[tuple[int, Any]] = [(message.position, message.text) for message in conversation(facts).messages]
    parts += [(call.position, [call.result, call.error_message]) for call in all_calls(facts)[0]]
    for retrieval in facts.run.retrievals:
        documents = retrieval.documents
        content = documents if isinstance(documents, Missing) else [[d.id, d.text, d.sources] for d in documents]
        parts.append((retrieval.position, content))
    parts.sort(key=lambda part: part[0])
    texts, first_hidden = [], None
    for position, content in parts:
        found = leaves(content)
        if first_hidden is None:
            first_hidden = next(((position, leaf) for _, leaf in found if isinstance(leaf, Missing)), None)
        # Keys too, since results are often maps keyed by id.
        texts.append("\n".join([*map(as_text, (leaf for _, leaf in found)), *keys(content), ""]).casefold())
    starts = [0, *accumulate(map(len, texts))]
    return _AgentInput("".join(texts), starts, [position for position, _ in parts], first_hidden)


@per_run
def _turn_starts(facts: Facts) -> dict[int, int]:
    return {call.turn: call.position for call in reversed(facts.run.calls)}


def seen_earlier(argument: ArgumentValue, facts: Facts) -> Truth:
    if isinstance(argument.value, Missing):
        return argument.value
    call: ToolCall = argument.call
    # A parallel call's result had not come when this one was written.
    limit = _turn_starts(facts).get(call.turn, call.position) if call.position >= 0 else call.position
    given = _agent_input(facts)
    facts.spend(len(given.text) // 2000)
    value = as_text(argument.value).casefold()
    at = mentions(given.text, value.lstrip("#") or value)  # people leave the sign out
    if at >= 0 and given.positions and given.positions[bisect_right(given.starts, at) - 1] < limit:
        return True
    hidden = given.first_hidden[1] if given.first_hidden and given.first_hidden[0] < limit else None
    return some((), first_gap(hidden, all_calls(facts)[1]))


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
