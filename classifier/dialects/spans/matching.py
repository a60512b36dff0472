"""Which span executed which request, and which recorded result answers it."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from classifier.dialects.content.said import Request, Response, Said
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions import executions
from classifier.dialects.spans.agents import Step
from classifier.dialects.spans.outcomes import executed_arguments
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import CONTENT_REDACTED, Maybe, Missing

CANDIDATES_COMPARED = 64
_CLEARED = re.compile(
    r"[\[(<][^\n]{0,80}\b(?:cleared|omitted|removed|elided|compacted|tool-result)\b[^\n]{0,80}[\])>]", re.I
)


def pair_up(requests: Sequence[Request], steps: Sequence[Step]) -> list[tuple[Request | None, Step | None]]:
    """By call id, else by name and arguments, else by name and order. Spans that nobody asked for come last."""
    if len(requests) == len(steps) == 1 and requests[0].id and requests[0].id == steps[0].call_id:
        return [(requests[0], steps[0])]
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
        if not waiting:
            continue
        if (
            not isinstance(asked, str)
            or not isinstance(name, str)
            or asked.endswith(name.replace("handoff ", "").replace(" ", "_"))
        ):
            return waiting
    return []


def _best(waiting: list[int], requests: Sequence[Request], step: Step) -> int:
    if len(waiting) > 1:
        executed: Any = read_value(executed_arguments(step))
        for place, index in enumerate(waiting[:CANDIDATES_COMPARED]):
            if is_written_as(executed, requests[index]):
                return place
    return 0


def is_written_as(executed: Any, request: Request) -> bool:
    """A span may give a lone argument without its name, or all of them under one name."""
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
    """Frameworks save context by replacing old results with a note."""
    return type(response.value) is str and len(response.value) < 200 and bool(_CLEARED.fullmatch(response.value))
