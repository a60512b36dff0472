"""Numbers a run's steps. Positions are even, which leaves room for what the user says between them."""

from collections import defaultdict
from operator import itemgetter
from typing import Any, TypeVar

from classifier.model.run import Evaluation, ModelCall, Retrieval, SubAgent, ToolCall

Item = ModelCall | ToolCall | Retrieval | SubAgent | Evaluation
T = TypeVar("T", ModelCall, ToolCall, Retrieval, SubAgent, Evaluation)


class Timeline:
    """Items of the same time keep the order in which they were added."""

    def __init__(self) -> None:
        self._entries: list[tuple[int, Item, ModelCall | bool]] = []
        self._numbered: defaultdict[type[Item], list[Any]] = defaultdict(list)

    def add(self, time_ns: int, item: ModelCall | Retrieval | SubAgent | Evaluation) -> None:
        self._entries.append((time_ns, item, False))

    def add_call(self, time_ns: int, call: ToolCall, asker: ModelCall | None, is_retry: bool) -> None:
        """A call shares its asker's turn, or the turn before it when nobody asked. A retry takes a new one."""
        self._entries.append((time_ns, call, is_retry or asker or False))

    def add_end(self, time_ns: int, sub_agent: SubAgent) -> None:
        self._entries.append((time_ns, sub_agent, True))

    def number(self) -> None:
        self._entries.sort(key=itemgetter(0))
        position = turn = 0
        for _, item, mark in self._entries:
            if type(item) is SubAgent and mark:
                item.end_position = position
                continue
            item.position = position = position + 2
            if type(item) is ModelCall:
                item.turn = turn = turn + 1
            elif type(item) is ToolCall:
                turn += mark is True
                item.turn = mark.turn if type(mark) is ModelCall else turn
            elif type(item) is SubAgent:
                item.end_position = position
            self._numbered[type(item)].append(item)

    def of(self, kind: type[T]) -> list[T]:
        return self._numbered[kind]
