"""Model calls that are not the agent's turns: titles, memory writes, compaction, guardrails and the loser of a race.

They count in usage, and never give the answer, the ending or a user's turn. A call that asks for a tool is always a
turn. Another is a side call if it is marked as one, or if it is outside the conversation that the turns share.
"""

from itertools import pairwise
from typing import Final

from classifier.dialects import conventions
from classifier.dialects.content.errors import read_interruption
from classifier.dialects.content.said import Said
from classifier.dialects.content.values import Truncation, as_text
from classifier.dialects.content.words import says
from classifier.dialects.conventions import executions
from classifier.dialects.conventions.lookup import read_first, read_name_at
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.nodes import Node
from classifier.dialects.spans.turns import Turn, read_model_calls
from classifier.model.attributes import ROLE
from classifier.model.missing import Maybe, Missing

MAX_ANCESTORS: Final = 6
MAX_JUDGED: Final = 200
"""Judging a call parses its history, so in a very long conversation only the latest are judged."""


def has_only_side_calls(agent: AgentSpans, truncation: Truncation) -> bool:
    """Whether other agents do its work, and each of its own calls is marked, or is hidden and to another model."""
    workers = [child for child in agent.children if child.tops and child.via is None and child.attribute(ROLE) is None]
    if not workers or len(agent.models) > MAX_JUDGED:
        return False
    for worker in workers:
        workers += worker.children
    firsts = [worker.models[0] for worker in workers if worker.models]

    def is_aside(call: Turn) -> bool:
        is_hidden = isinstance(call.history(), Missing) and call.call.finish_reason in ("stop", "error")
        is_other_model = bool(firsts) and all(_is_another_model(call, step) for step in firsts)
        return call.call.requested_tools is not True and (_is_marked(call, agent) or (is_hidden and is_other_model))

    return all(map(is_aside, read_model_calls(agent.models, agent.number, truncation)))


def find_side_calls(agent: AgentSpans, calls: list[Turn]) -> tuple[set[Turn], bool]:
    """The side calls, and whether the last call is in doubt: it may be one, or may have written the answer."""
    if len(calls) < 2:
        return set(), False
    side = _race_losers(calls)
    racing = [call for call in calls if call not in side]
    unsure = [call for call in racing if call.call.requested_tools is not True and not call.executions]
    marked = {call for call in unsure[-MAX_JUDGED:] if _is_marked(call, agent)}
    anchor = next((call for call in racing if call.call.requested_tools is True or call.executions), None)
    anchor = anchor or _starts_the_task(agent, [call for call in racing if call not in marked])
    if anchor is None:
        side |= marked if len(marked) < len(racing) else set()
        return side, _any_may_have_answered([call for call in calls if call not in side])
    doubtful = False
    before = {later: earlier for earlier, later in pairwise(racing)}
    for call in unsure[-MAX_JUDGED:]:
        if call is anchor or not (call in marked or _is_outside(call, anchor, before.get(call))):
            continue
        previous = before.get(call)
        if call is racing[-1] and previous:
            if _gave_the_answer(call, agent):
                continue
            # A fresh prompt after the last tool call may be how this agent writes its answer.
            if call not in marked and previous.call.requested_tools is not False and not previous.call.failed:
                if _quotes_a_result(call, previous):
                    continue
                doubtful = True
        side.add(call)
    return side, doubtful


def _any_may_have_answered(turns: list[Turn]) -> bool:
    """Where no call is surely a turn: whether they are hidden calls to several models, and no fallbacks."""
    is_a_fallback = all(call.call.failed for call in turns[:-1]) and len({c.step.spans[0].scope for c in turns}) == 1
    is_mixed = len({call.call.model for call in turns}) > 1 and isinstance(turns[-1].history(), Missing)
    return is_mixed and not is_a_fallback


def _race_losers(calls: list[Turn]) -> set[Turn]:
    """Of two calls that overlap and were sent the same, the one that was cancelled, or that nothing came of."""
    losers: set[Turn] = set()
    for first, second in pairwise(calls):
        ours, theirs = first.step.spans[0], second.step.spans[0]
        if not ours.start_ns <= theirs.start_ns < ours.end_ns or theirs.end_ns <= theirs.start_ns or first in losers:
            continue
        if first.executions and first.executions[0].spans[0].start_ns <= theirs.start_ns:
            continue  # the second follows on from the first, whose span was only ended late
        stopped = [call for call in (first, second) if call.error and read_interruption(*call.error)]
        history = first.history()
        if len(stopped) == 1:
            losers.add(stopped[0])
        elif not isinstance(history, Missing) and _texts(history) == _texts(second.history()):
            loser = max(first, second, key=lambda c: (bool(c.error), not c.executions, c.step.spans[0].end_ns))
            losers.update([] if loser.executions else [loser])
    return losers


def is_named_a_side_call(call: Turn, agent: AgentSpans) -> bool:
    """Whether its span, a span round it or its model's name says so."""
    node: Node | None = call.step.node
    names = [str(read_first(call.step.spans, "purpose") or "")]
    while node is not None and node not in agent.tops and node.parent is not None and len(names) <= MAX_ANCESTORS:
        names.append(node.span.name.replace(call.call.model or "\0", ""))
        node = node.parent
    return says("side_call_name", "\n".join(names)) or says("side_call_model", call.call.model or "")


def _is_marked(call: Turn, agent: AgentSpans) -> bool:
    """Whether a name or its prompt says what it is for."""
    if is_named_a_side_call(call, agent):
        return True
    history = call.history()
    if isinstance(history, Missing) or not history or history[-1].responses:
        return False
    prompts = [said.text for said in (history[0], history[-1]) if isinstance(said.text, str)]
    offered = conventions.ToolLists().read(call.step.spans)
    shares_the_thread = any(said.role == "assistant" for said in history)
    if shares_the_thread and (offered is not None and not isinstance(offered, Missing) and offered):
        return False  # a user may well ask the agent for a summary
    return any(says("side_call_prompt", f"{text[:400]}\n{text[-400:]}") for text in prompts)


def _starts_the_task(agent: AgentSpans, calls: list[Turn]) -> Turn | None:
    """Where no call asks for a tool: the first that was offered any, or that was sent the agent's own input."""
    offered = (call for call in calls if conventions.ToolLists().read(call.step.spans) is not None)
    if found := next(offered, None):
        return found
    task = _last_words(conventions.read_agent_input(agent.spans))
    given = (call for call in calls if task and task == _last_words(call.history()))
    return next(given, None) or (calls[0] if len(calls) == 1 else None)


def _is_outside(call: Turn, anchor: Turn, previous: Turn | None) -> bool:
    """Whether it shares nothing with the turns' conversation or, with content hidden, it goes to another model."""
    history = call.history()
    if not isinstance(history, Missing):
        if any(said.role == "assistant" or said.responses for said in history):
            # Another model that is shown the finished reply, with nothing after it, is judging that reply.
            is_finished = previous is not None and previous.call.finish_reason == "stop"
            return is_finished and history[-1].role == "assistant" and _is_another_model(call, anchor.step)
        if not isinstance(shared := anchor.history(), Missing) and (words := _last_words(history)):
            return words not in _texts(shared) and not (previous and _is_told_of(history, previous))
    return _is_another_model(call, anchor.step) and not (previous and _may_be_its_fallback(call, previous))


def _is_another_model(call: Turn, other: Step) -> bool:
    """Whether the two name different models. A missing name counts only across two instrumentations."""
    ours, theirs = call.call.model, read_name_at(other.spans, "model")
    return ours != theirs and (None not in (ours, theirs) or call.step.spans[0].scope != other.spans[0].scope)


def _may_be_its_fallback(call: Turn, previous: Turn) -> bool:
    """Whether it is hidden, and follows a failure under the same parent."""
    is_sibling = call.step.node.parent is previous.step.node.parent
    return previous.call.failed and is_sibling and isinstance(call.history(), Missing)


def _is_told_of(history: list[Said], previous: Turn) -> bool:
    """Whether its prompt goes on from the one before. Some agents keep their whole history in one growing prompt."""
    before = _last_words(previous.history())
    words = _last_words(history)
    return bool(before and words and len(before) > 80 and words.startswith(before[: len(before) // 2]))


def _gave_the_answer(call: Turn, agent: AgentSpans) -> bool:
    output, text = conventions.read_agent_output(agent.spans), call.call.text
    if isinstance(output, Missing) or not isinstance(text, str) or not isinstance(answer := output[-1].text, str):
        return False
    return bool(answer.strip()) and answer.strip() in text


def _quotes_a_result(call: Turn, previous: Turn) -> bool:
    words = "\n".join(_texts(call.history()))
    results = (executions.result(step.spans[0]) for step in previous.executions)
    return any(result is not None and as_text(result)[:60] in words for result in results)


def _texts(messages: Maybe[list[Said]]) -> list[str]:
    return [] if isinstance(messages, Missing) else [said.text for said in messages if isinstance(said.text, str)]


def _last_words(messages: Maybe[list[Said]]) -> str | None:
    """What the user said last."""
    spoken = [] if isinstance(messages, Missing) else [said.text for said in messages if said.is_user_speaking]
    return spoken[-1] if spoken and isinstance(spoken[-1], str) else None
