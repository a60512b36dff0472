"""What later model calls were shown: the results of earlier calls, the user's words, and turns whose spans are lost.

Each model call repeats the history, so only a few histories are parsed. The last one is matched against the turns,
backwards. Where it stops matching, because it was trimmed or compacted, the history of the earliest turn that it
did reach takes over. In a regular run, the last history holds nothing new, and is not parsed at all.
"""

from collections.abc import Container, Iterator
from itertools import zip_longest

from msgspec import Struct

from classifier.dialects import conventions
from classifier.dialects.content.messages import as_reply
from classifier.dialects.content.said import Request, Said
from classifier.dialects.spans.agents import AgentSpans, Step
from classifier.dialects.spans.matching import CANDIDATES_COMPARED, SHORTEST_UNIQUE_ID, pair_up
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import Maybe, Missing
from classifier.model.run import ModelCall


class _Shown(Struct):
    """A reply in a history, and the messages between it and the next reply."""

    reply: Said
    start: int
    after: list[Said]


def is_regular(turns: list[Turn]) -> bool:
    """Whether every call has its span, and the last history only adds those calls and their results to the first."""
    for turn in turns:
        if turn.error or isinstance(turn.reply, Missing) or turn.reply.hosted:
            return False
        if turn is not turns[-1] and not 0 < len(turn.executions) == len(turn.reply.requests):
            return False
    if len(turns) < 2 or isinstance(first := turns[0].history(), Missing) or _count_results(first[-2:]):
        return False
    added = iter(conventions.outline_history(turns[-1].step.spans[0])[len(first) :])
    return all(_comes_next(turn.requests, added) for turn in turns[:-1]) and next(added, None) is None


def _comes_next(requests: list[Request], messages: Iterator[str]) -> bool:
    """Whether the next message makes these calls, and those after it hold their results."""
    waiting = [one.id for one in requests[:CANDIDATES_COMPARED] if one.id and len(one.id) >= SHORTEST_UNIQUE_ID]
    if len(waiting) < len(requests) or waiting[0] not in next(messages, ""):
        return False
    for message in messages:
        left = [call_id for call_id in waiting if call_id not in message]
        if message.count('"type"') > len(waiting) - len(left):
            return False  # it may have a part for another result
        if not 0 < len(left) < len(waiting):
            return not left
        waiting = left
    return False


def match_histories(turns: list[Turn], traced_ids: Container[str | None] | None) -> dict[int, list[Turn]]:
    """Set each turn's `after`. Gives the turns that only a history shows, by the index of the turn that they follow.

    `traced_ids` are the call ids that the run's replies ask for. None means that no turn is to be restored.
    """
    lost: dict[int, list[Turn]] = {}
    witness = len(turns) - 1
    while witness > 0 and not isinstance(history := turns[witness].history(), Missing):
        shown, index = _replies(history), witness - 1
        while index >= 0 and shown:
            turn = turns[index]
            if turn.call.failed:
                turn.after, index = [], index - 1
            elif _is_same_reply(turn, shown[-1].reply):
                _complete(turn, shown.pop(), traced_ids)
                index -= 1
            elif traced_ids is not None and _is_untraced(shown[-1].reply, traced_ids) and _has_ids(turn):
                lost.setdefault(index, []).insert(0, _restored(turns[witness], shown.pop(), history))
            else:
                break
        if index == witness - 1:
            lost.pop(index, None)  # nothing matched, so this history may be of another conversation
            if shown:
                break
        witness = min(index + 1, witness - 1)
    return lost


def lost_at_the_start(
    agent: AgentSpans, first: Turn, early: list[Step], traced_ids: Container[str | None]
) -> list[Turn]:
    """Calls since the user last spoke, in the first history. They are this run's, unless it resumes another."""
    history = first.history()
    spoke = _task_index(agent, history, early)
    if spoke is None or isinstance(history, Missing):
        return []
    since = [shown for shown in _replies(history) if shown.start > spoke]
    asked = [shown.reply.requests for shown in since]
    whole = all(asked) and not any(one.id and one.id in traced_ids for requests in asked for one in requests)
    return [_restored(first, shown, history) for shown in since] if whole else []


def _task_index(agent: AgentSpans, history: Maybe[list[Said]], early: list[Step]) -> int | None:
    """Where this run's task is in a first history that has results after it; -1 if it begins with those results."""
    if isinstance(history, Missing) or not _count_results(history[-2:]):
        return None
    spoken = [index for index, said in enumerate(history) if said.is_user_speaking]
    given = conventions.read_agent_input(agent.spans)
    if isinstance(given, Missing):
        return None if early else max(spoken, default=-1)
    if not given or not given[-1].is_user_speaking or not isinstance(task := given[-1].text, str):
        return None  # it resumes another run
    asking = (index for index in reversed(spoken) if isinstance(text := history[index].text, str) and task in text)
    return next(asking, None) if spoken else -1


def count_shown_results(agent: AgentSpans, turns: list[Turn], early: list[Step]) -> int:
    """How many results of this run's own calls the histories show, at the least."""
    first, last = turns[0].history(), turns[-1].history()
    if isinstance(first, Missing):
        return 0
    spoke = _task_index(agent, first, early)
    before = 0 if spoke is None else _count_results(first[spoke + 1 :])
    return before + max(0 if isinstance(last, Missing) else _count_results(last) - _count_results(first), 0)


def _count_results(messages: list[Said]) -> int:
    return len([response for said in messages for response in said.responses])


def give_executions(before: Turn | None, restored: list[Turn], steps: list[Step], start_ns: int) -> list[Step]:
    """Move tool spans to the restored turns that asked for them, and time those turns. Gives the spans left over."""
    own = before.requests if before else []
    askers = [None] * len(own) + [turn for turn in restored for _ in turn.requests]
    pairs = pair_up([*own, *(request for turn in restored for request in turn.requests)], steps)
    left: list[Step] = []
    for (_, step), asker in zip_longest(pairs, askers):
        if step:
            (asker.executions if asker else left).append(step)
    start_ns = max([start_ns, *(step.spans[0].start_ns for step in left)])
    for turn in restored:
        turn.start_ns = start_ns
        start_ns = max([start_ns, *(step.spans[0].start_ns for step in turn.executions)])
    return left


def _replies(history: list[Said]) -> list[_Shown]:
    found: list[_Shown] = []
    for index, said in enumerate(history):
        if said.role != "assistant":
            if found:
                found[-1].after.append(said)
        elif found and not found[-1].after and said.requests:
            # Some record a reply's words and each of its calls as messages of their own.
            joined = as_reply([found[-1].reply, said])
            found[-1].reply = said if isinstance(joined, Missing) else joined
        else:
            found.append(_Shown(said, index, []))
    return found


def _is_same_reply(turn: Turn, shown: Said) -> bool:
    ids = {request.id for request in shown.requests}
    if isinstance(turn.reply, Missing):
        return any(step.call_id and step.call_id in ids for step in turn.executions)
    own = turn.reply.requests
    if not own:
        return not shown.requests and (turn.reply.text == shown.text or not turn.executions)
    if own[0].id and None not in ids:
        return own[0].id in ids
    return {request.name for request in own} <= {request.name for request in shown.requests}


def _complete(turn: Turn, shown: _Shown, traced_ids: Container[str | None] | None) -> None:
    """The history may have calls, or their ids, that the reply's own span left out."""
    turn.after = shown.after
    own, listed = turn.requests, shown.reply.requests
    is_short = bool(own) and len(listed) > len(own)
    if is_short and own[0].id:  # the others may be those of another span of the same reply
        is_short = traced_ids is not None and sum(request.id in traced_ids for request in listed) == len(own)
    if isinstance(turn.reply, Missing) or is_short:
        turn.reply, turn.call.requested_tools = shown.reply, True


def _has_ids(turn: Turn) -> bool:
    return not isinstance(turn.reply, Missing) and all(request.id for request in turn.reply.requests)


def _is_untraced(reply: Said, traced_ids: Container[str | None]) -> bool:
    return bool(reply.requests) and all(request.id and request.id not in traced_ids for request in reply.requests)


def _restored(witness: Turn, shown: _Shown, history: list[Said]) -> Turn:
    text = shown.reply.text
    call = ModelCall(
        failed=False,
        finish_reason="tool_calls",
        text=text,
        has_text=text if isinstance(text, Missing) else bool(text.strip()),
        requested_tools=True,
        model=witness.call.model,
        agent=witness.call.agent,
        span_id=witness.call.span_id,
    )
    return Turn(witness.step, call, shown.reply, None, 0, after=shown.after, known_history=history[: shown.start])
