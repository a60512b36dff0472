"""Numbers a run's steps. Positions are even, which leaves room for what the user says between them."""

from collections import defaultdict
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from classifier.model.run import Evaluation, ModelCall, Retrieval, SubAgent, ToolCall

Numbered = ModelCall | ToolCall | Retrieval | SubAgent | Evaluation
T = TypeVar("T", ModelCall, ToolCall, Retrieval, SubAgent, Evaluation)


class _Entry(NamedTuple):
    time_ns: int
    item: Numbered
    asker: ModelCall | None = None
    starts_turn: bool = False
    is_end: bool = False


class Timeline:
    """Steps of the same time keep the order in which they were added."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._numbered: defaultdict[type[Numbered], list[Any]] = defaultdict(list)

    def add(self, time_ns: int, item: ModelCall | Retrieval | SubAgent | Evaluation) -> None:
        self._entries.append(_Entry(time_ns, item))

    def add_call(self, time_ns: int, call: ToolCall, asker: ModelCall | None, is_retry: bool) -> None:
        """A call shares its asker's turn, or the turn before it when nobody asked. A retry takes a new one."""
        self._entries.append(_Entry(time_ns, call, asker, starts_turn=is_retry))

    def add_end(self, time_ns: int, sub_agent: SubAgent) -> None:
        self._entries.append(_Entry(time_ns, sub_agent, is_end=True))

    def number(self) -> None:
        self._entries.sort(key=itemgetter(0))
        position = turn = 0
        for _, item, asker, starts_turn, is_end in self._entries:
            if not is_end:
                item.position = position = position + 2
                self._numbered[type(item)].append(item)
            if type(item) is ModelCall:
                item.turn = turn = turn + 1
            elif type(item) is ToolCall:
                turn += starts_turn
                item.turn = asker.turn if asker and not starts_turn else turn
            elif type(item) is SubAgent:
                item.end_position = position

    def of(self, kind: type[T]) -> list[T]:
        return self._numbered[kind]
