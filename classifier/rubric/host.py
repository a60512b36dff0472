"""What a rubric needs from the program that loads it, so that it has no reader, clock or signal of its own."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from classifier.model.run import Run
from classifier.rubric.loading.spec import CaseRun

Deadline = Callable[[Callable[[], Any], float], Any]
"""Calls a function, and raises RuleTimeout if it takes longer than so many seconds."""


class Host(NamedTuple):
    build_case: Callable[[CaseRun], Run]
    """The run that a case writes out in shorthand."""
    read_file: Callable[[Path], Sequence[Run]]
    """The runs in a case's trace file. Raises UsageError or Rejected."""
    deadline: Deadline
    conventions: Sequence[Any] = ()
    """The user's own conventions, as data. They can change a verdict, so they are part of the rubric's version."""
