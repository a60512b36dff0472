"""Caches for what is read on every run, where those of `functools` cost too much or would hold a large text."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
LONGEST_NAME = 200


class _Results(dict[Any, T]):
    def __init__(self, function: Callable[[Any], T], size: int, too_long: int) -> None:
        self._function, self._size, self._too_long = function, size, too_long

    def __missing__(self, name: Any) -> T:
        result = self._function(name)
        if type(name) in (str, bytes) and len(name) < self._too_long:
            if len(self) >= self._size:
                self.clear()
            self[name] = result
        return result


def by_name(function: Callable[[Any], T], size: int = 2048, too_long: int = LONGEST_NAME) -> Callable[[Any], T]:
    """The function, with its results kept for names and words. Any other hashable value is passed to it each time."""
    return _Results(function, size, too_long).__getitem__


class lazy(Generic[T]):
    """`cached_property` without the lock that it takes in Python 3.11."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, owner: Any, _: type | None = None) -> T:
        value = self._compute(owner)
        setattr(owner, self._compute.__name__, value)
        return value
