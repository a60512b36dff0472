"""Which model call each tool span follows, which request it executed, and which recorded result answers that."""

import re
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from classifier.dialects.content.said import Request, Response, Said
from classifier.dialects.content.stops import is_handoff_tool
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions import executions
from classifier.dialects.spans.agents import Step
from classifier.dialects.spans.nodes import failed
from classifier.dialects.spans.outcomes import executed_arguments
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import CONTENT_REDACTED, Maybe, Missing

CANDIDATES_COMPARED = 64
SHORTEST_UNIQUE_ID = 8
_CLEARED = re.compile(
    r"[\[(<][^\n]{0,80}\b(?:cleared|omitted|removed|elided|compacted|tool-result)\b[^\n]{0,80}[\])>]", re.I
)


def assign_tools(tools: list[Step], turns: list[Turn]) -> list[Step]:
    """Fill in each turn's executions, by call id, else by time. Gives the spans that came before the first turn."""
    for each in turns:
        each.executions = []
    early: list[Step] = []
    starts = [turn.start_ns for turn in turns]
    askers = _askers(turns) if tools else {}
    for tool in tools:
        start = tool.spans[0].start_ns
        index = bisect_left(starts, start)
        turn = askers.get(tool.call_id)
        if turn is None and index + 1 < len(turns) and starts[index + 1] == start:
            turn = _evident_asker(tool, turns[index : index + CANDIDATES_COMPARED])
        if turn is None and index < len(turns) and starts[index] == start and _could_ask(turns, index):
            while index + 1 < len(turns) and starts[index + 1] == start and _is_served(turns[index]):
                index += 1
            turn = turns[index]
        if turn is None and index:
            turn = turns[index - 2 if index > 1 and _came_between(tool, *turns[index - 2 : index]) else index - 1]
        (early if turn is None else turn.executions).append(tool)
    return early


def _askers(turns: list[Turn]) -> dict[str | None, Turn | None]:
    """The turn that asked for each call id; None for an id that was used twice."""
    askers: dict[str | None, Turn | None] = {None: None}
    for turn in turns:
        for request in turn.requests:
            askers[request.id] = None if request.id in askers else turn
    return askers


def _evident_asker(tool: Step, turns: list[Turn]) -> Turn | None:
    """Where the clock cannot tell: the one turn in the same step, or the one that wrote these arguments."""
    found = [turn for turn in turns if turn.step.node.parent is tool.node.parent]
    if len(found) != 1:
        found = [turn for turn in turns if _wrote_the_arguments(turn, tool)]
    return found[0] if len(found) == 1 else None


def _came_between(tool: Step, asker: Turn, later: Turn) -> bool:
    """Whether the later call did not ask for this tool, and ran while the other's request still waited for it."""
    if _is_served(asker) or asker.call.failed or tool.node.parent is later.step.node:
        return False
    if later.call.requested_tools is True:
        return _wrote_the_arguments(asker, tool) and not _wrote_the_arguments(later, tool)
    if asker.call.requested_tools is not True:
        return later.call.failed or later.step.node.parent is not tool.node.parent is asker.step.node.parent
    if not isinstance(asker.reply, Missing):
        return executions.name(tool.spans[0]) in (request.name for request in asker.reply.requests)
    return later.call.requested_tools is False or later.call.finish_reason == "stop"


def _wrote_the_arguments(turn: Turn, tool: Step) -> bool:
    name, executed = executions.name(tool.spans[0]), executed_arguments(tool)
    requests = () if executed is None else turn.requests
    return any(request.name == name and _is_written_as(read_value(executed), request) for request in requests)


def _could_ask(turns: list[Turn], index: int) -> bool:
    """Whether this turn may have asked for a tool that starts with it, as a coarse clock can have it."""
    return index == 0 or (_is_served(turns[index - 1]) and turns[index].call.requested_tools is not False)


def _is_served(turn: Turn) -> bool:
    return len(turn.executions) >= (1 if isinstance(turn.reply, Missing) else len(turn.reply.requests))


def fold_repeats(turns: list[Turn]) -> None:
    """One call is one step, however many spans replays and a runtime's retries leave. The last attempt counts."""
    seen: dict[str, Step] = {}
    for turn in turns:
        if len(turn.executions) < 2 and not (turn.executions and turn.call.finish_reason == "stop"):
            for step in turn.executions:
                seen[step.call_id or ""] = step
            continue
        requests = turn.requests
        asked = Counter(request.id for request in requests)
        own: dict[str, Step] = {}
        kept = []
        for step in turn.executions:
            key = step.call_id or ""
            is_replay = len(key) >= SHORTEST_UNIQUE_ID and not asked[key] and key in seen
            first = own.get(key) or (seen[key] if is_replay else None)
            if first and asked[key] < 2 and executions.name(first.spans[0]) == executions.name(step.spans[0]):
                _repeat(first, step)
            else:
                kept.append(step)
                own.update({key: step} if key else {})
        seen.update(own)
        turn.executions = _without_unasked_repeats(requests, kept) if 0 < len(requests) < len(kept) else kept


def _without_unasked_repeats(requests: list[Request], steps: list[Step]) -> list[Step]:
    """Without ids, a repeat is a span beyond the requests, with the name and arguments of one that was asked for."""
    pairs = pair_up(requests, steps)
    asked = {_identity(step): step for request, step in pairs if request and step}
    repeats = [step for request, step in pairs if step and not (request or step.call_id) and _identity(step) in asked]
    for step in repeats:
        _repeat(asked[_identity(step)], step)
    return [step for step in steps if step not in set(repeats)] if repeats else steps


def _identity(step: Step) -> tuple[object, str]:
    return executions.name(step.spans[0]), str(executed_arguments(step))


def _repeat(first: Step, again: Step) -> None:
    """A replay may carry less than the span that it repeats, and then the first one stands."""
    span = again.spans[0]
    if failed(span) or failed(first.spans[0]) or executions.result(span) is not None:
        first.spans = [structs.replace(span, start_ns=first.spans[0].start_ns), *again.spans[1:]]


def pair_up(requests: Sequence[Request], steps: Sequence[Step]) -> list[tuple[Request | None, Step | None]]:
    """By call id, else by name and arguments, else by name and order. Spans that nobody asked for come last."""
    if not requests:
        return [(None, step) for step in steps]
    if not steps:
        return [(request, None) for request in requests]
    if len(requests) == len(steps) == 1:  # as in most turns
        only, step = requests[0], steps[0]
        if (only.id and only.id == step.call_id) or only.name == executions.name(step.spans[0]):
            return [(only, step)]
    paired: list[Step | None] = [None] * len(requests)
    by_id: dict[str | None, deque[int]] = {}
    for index, request in enumerate(requests):
        by_id.setdefault(request.id, deque()).append(index)
    unpaired = []
    for step in steps:
        call_id = step.call_id
        if call_id and by_id.get(call_id):
            paired[by_id[call_id].popleft()] = step
        else:
            unpaired.append((step, call_id))
    extra = []
    if unpaired:
        by_name: dict[Maybe[str], list[int]] = {}
        for index, request in enumerate(requests):
            if paired[index] is None:
                by_name.setdefault(request.name, []).append(index)
        for step, call_id in unpaired:
            waiting = [] if call_id and call_id in by_id else _waiting(by_name, step)
            if waiting:
                paired[waiting.pop(_best(waiting, requests, step))] = step
            else:
                extra.append(step)
    return [*zip(requests, paired, strict=True), *((None, step) for step in extra)]


def _waiting(by_name: dict[Maybe[str], list[int]], step: Step) -> list[int]:
    name = executions.name(step.spans[0])
    if by_name.get(name):
        return by_name[name]
    for asked, waiting in by_name.items():
        if waiting and (not isinstance(asked, str) or not isinstance(name, str) or _is_named_as(asked, name)):
            return waiting
    return []


def _is_named_as(asked: str, executed: str) -> bool:
    """Whether the span names that tool: perhaps with spaces and capitals, without its server, or as a hand-off."""
    if is_handoff_tool(executed):
        executed = executed.partition(" to ")[2] or executed
    return asked.lower().endswith(executed.lower().replace(" ", "_"))


def _best(waiting: list[int], requests: Sequence[Request], step: Step) -> int:
    if len(waiting) > 1:
        executed: Any = read_value(executed_arguments(step))
        for place, index in enumerate(waiting[:CANDIDATES_COMPARED]):
            if _is_written_as(executed, requests[index]):
                return place
    return 0


def _is_written_as(executed: Any, request: Request) -> bool:
    """Whether the span's arguments are the request's. It may give a lone one without its name, or all under one."""
    written = read_value(request.arguments)
    if written == executed or (type(written) is dict and list(written.values()) == [executed]):
        return True
    return type(executed) is dict and list(executed.values()) == [written]


def shown_result(turn: Turn, next_turn: Turn, call_id: str | None, place: int, of: int) -> Response | None:
    """The result that the model was shown for the request at `place` among the `of` requests of a turn."""
    found = _answering(turn.followed_by(next_turn), call_id, place, of)
    if found is not None and _was_cleared(found) and next_turn.known_history is None:
        turn.after = None  # the very next call was still shown it
        found = _answering(turn.followed_by(next_turn), call_id, place, of)
    return Response(call_id, CONTENT_REDACTED) if found is not None and _was_cleared(found) else found


def _answering(messages: Maybe[list[Said]], call_id: str | None, place: int, of: int) -> Response | None:
    responses = [] if isinstance(messages, Missing) else [response for said in messages for response in said.responses]
    if len(responses) == of and (call_id is None or responses[place].id in (None, call_id)):
        return responses[place]
    with_id = [response for response in responses[: 16 * CANDIDATES_COMPARED] if call_id and response.id == call_id]
    return with_id[0] if len(with_id) == 1 else None


def _was_cleared(response: Response) -> bool:
    """Whether it is a note that a framework put in place of an old result, to save context."""
    return type(response.value) is str and len(response.value) < 200 and bool(_CLEARED.fullmatch(response.value))
