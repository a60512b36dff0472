"""Which span executed which request, and which recorded result answers it."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from classifier.dialects.content.results import unwrap_result
from classifier.dialects.content.said import Request, Response, Said
from classifier.dialects.content.values import read_value
from classifier.dialects.conventions import executions
from classifier.dialects.spans.agents import Step
from classifier.dialects.spans.outcomes import executed_arguments
from classifier.dialects.spans.turns import Turn
from classifier.model.missing import CONTENT_REDACTED, Maybe, Missing

CANDIDATES_COMPARED = 64
_CLEARED = re.compile(r"[\[(<][^\n]{0,80}\b(?:cleared|omitted|removed|elided|compacted)\b[^\n]{0,80}[\])>]", re.I)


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
            written = read_value(requests[index].arguments)
            if written == executed or (type(written) is dict and list(written.values()) == [executed]):
                return place
    return 0


class Results:
    """The results that the model was shown. The last call's history has them all, unless it was trimmed."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns
        self._latest: dict[str | None, Response | None] | None = None
        self._after: tuple[int, list[Response], dict[str | None, list[Response]]] = (-1, [], {})

    def find(self, index: int, call_id: str | None, place: int, of: int) -> Response | None:
        """The result, unwrapped, of the request at `place` among the `of` requests of a turn."""
        if index + 1 >= len(self._turns):
            return None
        found = self._in_last_history(call_id)
        if found is None or _was_cleared(found):
            found = self._in_next_history(index, call_id, place, of)
        if found is None:
            return None
        value, flagged = unwrap_result(CONTENT_REDACTED if _was_cleared(found) else found.value)
        return Response(call_id, value, flagged or found.flagged)

    def _in_last_history(self, call_id: str | None) -> Response | None:
        if self._latest is None:
            self._latest = {None: None}
            for response in _responses(self._turns[-1].history()):
                self._latest[response.id] = None if response.id in self._latest else response
            asked = set()
            for turn in self._turns:
                for request in () if isinstance(turn.reply, Missing) else turn.reply.requests:
                    if request.id in asked:
                        self._latest[request.id] = None
                    asked.add(request.id)
        return self._latest.get(call_id)

    def _in_next_history(self, index: int, call_id: str | None, place: int, of: int) -> Response | None:
        if self._after[0] != index:
            history = self._turns[index + 1].history()
            if not isinstance(history, Missing):
                history = history[max((i for i, said in enumerate(history) if said.role == "assistant"), default=0) :]
            by_id: dict[str | None, list[Response]] = {}
            for response in (responses := _responses(history)):
                by_id.setdefault(response.id, []).append(response)
            self._after = index, responses, by_id
        _, responses, by_id = self._after
        if call_id and len(by_id.get(call_id, ())) == 1:
            return by_id[call_id][0]
        if len(responses) == of and (call_id is None or responses[place].id in (None, call_id)):
            return responses[place]
        return None


def _responses(history: Maybe[list[Said]]) -> list[Response]:
    return [] if isinstance(history, Missing) else [response for said in history for response in said.responses]


def _was_cleared(response: Response) -> bool:
    """Frameworks save context by replacing old results with a note."""
    return type(response.value) is str and len(response.value) < 200 and bool(_CLEARED.fullmatch(response.value))
