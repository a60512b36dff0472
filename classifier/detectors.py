"""For writing a bucket's rule in Python. docs/rubrics.md has an example, and detectors.pyi every field's type.

A detector takes a `Run` and gives True or False, or the steps that are at fault. Reading a value that the trace
does not show raises `MissingEvidence`; let it pass, and the bucket is unavailable for that run.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from classifier.model.missing import MissingEvidence
from classifier.rubric.language.fields import FIELDS
from classifier.rubric.language.python_rules import View

__all__ = ["MissingEvidence", "Run", "matching"]

Run: TypeAlias = View
# `Call` and the other kinds of item, for annotations.
globals().update({subject.title().replace("_", ""): View for subject in FIELDS})
_Item = TypeVar("_Item")


def matching(items: Iterable[_Item], test: Callable[[_Item], object]) -> Iterator[_Item]:
    """The items that pass the test. One with missing evidence does not hide a later witness: it raises at the end."""
    doubt = None
    for item in items:
        try:
            if test(item):
                yield item
        except MissingEvidence as error:
            doubt = doubt or error
    if doubt:
        raise doubt
