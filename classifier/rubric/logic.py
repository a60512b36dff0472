"""Three-valued (Kleene) logic. Of several unknowns, the first gives the reason."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from classifier.model.missing import Missing

Truth: TypeAlias = bool | Missing


def negate(truth: Truth) -> Truth:
    return truth if isinstance(truth, Missing) else not truth


def some(truths: Iterable[Truth], gap: Missing | None = None) -> Truth:
    """Three-valued "or". A `gap` says that there may be more values than these, so the result cannot be False."""
    unknown = None
    for truth in truths:
        if truth is True:
            return True
        if truth is not False and unknown is None:
            unknown = truth
    if unknown is not None:
        return unknown
    return False if gap is None else gap


def every(*truths: Truth) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is False:
            return False
        if result is True:
            result = truth
    return result


def equal(left: Any, right: Any) -> Truth:
    """Equality of JSON values, either of which may be missing in whole or in part."""
    if type(left) is str and type(right) is str:
        return left == right
    if isinstance(left, Missing):
        return left
    if isinstance(right, Missing):
        return right
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and every(*(equal(left[key], right[key]) for key in left))
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and every(*map(equal, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def first_gap(*gaps: Missing | None) -> Missing | None:
    for gap in gaps:
        if gap is not None:
            return gap
    return None
