"""Which model call each tool span follows: by its call id, else by time, else by its place and arguments."""

from bisect import bisect_left
from collections import Counter
from typing import Final

from msgspec import structs

from classifier.dialects.content.said import Request
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions import executions
from classifier.dialects.spans.agents import Step
from classifier.dialects.spans.matching import is_written_as, pair_up
from classifier.dialects.spans.nodes import failed
from classifier.dialects.spans.outcomes import executed_arguments
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import Missing

TIED_TURNS_COMPARED: Final = 64
SHORTEST_UNIQUE_ID: Final = 8


def assign_tools(tools: list[Step], turns: list[Turn]) -> list[Step]:
    """Fill in each turn's executions. Gives the tool spans that came before the first turn."""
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
            turn = _evident_asker(tool, turns[index : index + TIED_TURNS_COMPARED])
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
        for request in () if isinstance(turn.reply, Missing) else turn.reply.requests:
            askers[request.id] = None if request.id in askers else turn
    return askers


def _evident_asker(tool: Step, turns: list[Turn]) -> Turn | None:
    """Where the clock cannot tell: the one turn in the same step, or the one that wrote these arguments."""
    found = [turn for turn in turns if turn.step.node.parent is tool.node.parent]
    if len(found) != 1:
        found = [turn for turn in turns if _wrote_the_arguments(turn, tool)]
    return found[0] if len(found) == 1 else None


def _came_between(tool: Step, asker: Turn, later: Turn) -> bool:
    """The later call did not ask for this tool, and ran while the other's request was still waiting for it."""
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
    requests = () if isinstance(turn.reply, Missing) or executed is None else turn.reply.requests
    return any(request.name == name and is_written_as(read_value(executed), request) for request in requests)


def _could_ask(turns: list[Turn], index: int) -> bool:
    """A coarse clock starts a tool with the model call after it as often as with the one that asked."""
    return index == 0 or (_is_served(turns[index - 1]) and turns[index].call.requested_tools is not False)


def _is_served(turn: Turn) -> bool:
    return len(turn.executions) >= (1 if isinstance(turn.reply, Missing) else len(turn.reply.requests))


def fold_repeats(turns: list[Turn]) -> None:
    """One call is one step, however many spans replays and a runtime's retries leave. The last attempt counts."""
    seen: dict[str, Step] = {}
    for turn in turns:
        if len(turn.executions) < 2 and not (turn.executions and turn.call.finish_reason == "stop"):
            seen.update((step.call_id, step) for step in turn.executions if step.call_id)
            continue
        requests = [] if isinstance(turn.reply, Missing) else turn.reply.requests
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
