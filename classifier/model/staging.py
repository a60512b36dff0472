"""Taking several traces through the code together, one stage at a time.

The code for one trace is larger than the processor's cache, and that of one stage is not. So a function marks the end
of each stage with a bare `yield`, where the other traces catch up.
"""

from collections.abc import Generator, Iterable
from contextvars import copy_context
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Staged: TypeAlias = Generator[None, None, T]


def together(tasks: Iterable[Staged[T]]) -> list[T | Exception]:
    """What each task returns or raises. Each has its own context variables."""
    going = [(place, copy_context().run, task) for place, task in enumerate(tasks)]
    results: list[Any] = [None] * len(going)
    while going:
        going, stage = [], going
        for entry in stage:
            place, run, task = entry
            try:
                run(next, task)
                going.append(entry)
            except StopIteration as end:
                results[place] = end.value
            except Exception as error:
                results[place] = error
    return results


def alone(task: Staged[T]) -> T:
    [result] = together([task])
    if isinstance(result, Exception):
        raise result
    return result
