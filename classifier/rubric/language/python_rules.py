"""Python detectors, found in a file or by entry point, and made to look like any other condition.

A detector is given a View: the rule language's fields as attributes, with missing values raising.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from classifier.config.textfile import read_text
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.missing import Missing, MissingEvidence, missing
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.language.condition import Condition, Subject
from classifier.rubric.language.fields import ATTRIBUTE_MISSING, FIELDS
from classifier.rubric.language.quantifiers import items_of
from classifier.rubric.logic import Truth
from classifier.rubric.values import hidden_part

GROUP = "trace_classifier.detectors"
TIMEOUTS_BEFORE_SKIPPING = 5
RUNS_SKIPPED = 200
Function = Callable[["View"], Any]
Deadline = Callable[[Callable[[], Any], float], Any]
"""Calls a function, and raises RuleTimeout if it takes longer than so many seconds."""


def _known(value: Any) -> Any:
    hidden = hidden_part(value)
    if hidden is not None:
        raise MissingEvidence(hidden.reason)
    # A copy, so that one detector cannot change what the next bucket reads.
    return deepcopy(value) if isinstance(value, dict | list) else value


class View:
    """A run or one of its items. Its attributes are the fields that docs/rule-language.md lists."""

    __slots__ = ("_facts", "_item", "_prefix", "_subject")

    def __init__(self, subject: Subject, item: Any, facts: Facts, prefix: str = "") -> None:
        self._subject = subject
        self._item = item
        self._facts = facts
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        fields, path = FIELDS[self._subject], self._prefix + name
        field = fields.get(path)
        if field is None or field.second_pass:
            if path == "parameters" and self._subject == "run":
                return deepcopy(self._facts.parameters.for_own_rules())
            if any(other.startswith(f"{path}.") for other in fields):
                return View(self._subject, self._item, self._facts, f"{path}.")
            raise AttributeError(f"a {self._subject} has no field {path!r}{did_you_mean(path, fields)}")
        if field.of is not None:
            items, gap = items_of(field)(self._item, self._facts)
            return ItemsView([View(field.of, item, self._facts) for item in items], gap)
        value = field.get(self._item, self._facts)
        return AttributesView(value) if field.kind == "attributes" else _known(value)


class ItemsView:
    """A list that may be incomplete. Whatever depends on having seen all of it raises."""

    def __init__(self, visible: Sequence[View], gap: Missing | None) -> None:
        self._visible = visible
        self._gap = gap

    def __iter__(self) -> Iterator[View]:
        yield from self._visible
        _known(self._gap)

    def __len__(self) -> int:
        _known(self._gap)
        return len(self._visible)

    def __bool__(self) -> bool:
        return bool(self._visible) or len(self) > 0

    def __getitem__(self, index: Any) -> Any:
        _known(self._gap)
        return self._visible[index]


class AttributesView:
    """`name in attributes` asks whether one is set; reading one that is not set is missing evidence."""

    def __init__(self, get: Any) -> None:
        self._get = get

    def __contains__(self, name: str) -> bool:
        return _known(self._get(name)) is not None

    def __getitem__(self, name: str) -> Any:
        value = self._get(name)
        return _known(ATTRIBUTE_MISSING if value is None else value)


def _from_file(path: Path, name: str) -> tuple[Function, str]:
    """The function and its source. The file is run afresh at each load, so a worker reloads it with the rubric."""
    try:
        source = read_text(path)
    except UsageError as error:
        raise ValueError(str(error)) from None
    module = ModuleType(f"detectors_in_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module  # dataclasses look their module up
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"{path} cannot be imported: {type(error).__name__}: {error}") from None
    if not callable(function := vars(module).get(name)):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise ValueError(f"{path} has no function {name!r}{did_you_mean(name, own)}. Write {path.name}:FUNCTION")
    return function, f"{name} {source}"


def _installed(name: str) -> tuple[Function, str]:
    installed = entry_points(group=GROUP)
    if name not in installed.names:
        hint = did_you_mean(name, installed.names) or ". For a file beside the rubric, write FILE.py:FUNCTION"
        raise ValueError(f"no installed package has the entry point {name!r} in {GROUP}{hint}")
    try:
        function = installed[name].load()
    except Exception as error:
        raise ValueError(f"the detector {name!r} cannot be imported: {type(error).__name__}: {error}") from None
    try:
        return function, inspect.getsource(inspect.getmodule(function) or function)
    except (OSError, TypeError):
        return function, getattr(function, "__qualname__", "")


class Detector:
    """A Python rule as a Condition. One that keeps timing out is skipped for a while, to spare each run the wait."""

    def __init__(self, name: str, folder: Path, deadline: Deadline) -> None:
        """`name` is `FILE.py:FUNCTION`, relative to the folder, or an entry point. Raises ValueError."""
        file, _, function = name.rpartition(":") if ":" in name else (name, "", "")
        self._function, source = _from_file(folder / file, function) if file.endswith(".py") else _installed(name)
        self.fingerprint = hashlib.sha256(source.encode()).hexdigest()
        """So that editing the detector changes the rubric's version."""
        self._deadline = deadline
        self._timeouts = 0
        self._runs_to_skip = 0
        self.condition = Condition(self._test, "detector")

    def _test(self, _: Any, facts: Facts) -> Truth:
        if self._runs_to_skip:
            self._runs_to_skip -= 1
            raise RuleTimeout
        timeouts, self._timeouts = self._timeouts, 0
        try:
            found = self._deadline(lambda: self._witnesses(facts), facts.parameters.detector_seconds)
        except MissingEvidence as error:
            return missing(error.reason)
        except RuleTimeout:
            self._timeouts = timeouts + 1
            self._runs_to_skip = RUNS_SKIPPED if self._timeouts >= TIMEOUTS_BEFORE_SKIPPING else 0
            raise
        except SystemExit as error:
            raise RuntimeError("the detector called exit") from error
        facts.memo[self.condition] = found
        return bool(found)

    def _witnesses(self, facts: Facts) -> list[Any]:
        """The steps that are at fault. None stands for the run as a whole."""
        result = self._function(View("run", None, facts))
        if result is None or isinstance(result, bool):
            return [None] if result else []
        found = []
        try:
            for view in [result] if isinstance(result, View) else result:
                if not isinstance(view, View):
                    raise TypeError("a detector returns True, False, or the steps that are at fault")
                item = view._item
                found.append(item if hasattr(item, "position") else getattr(item, "call", None))
        except MissingEvidence:
            if not found:
                raise
        return found
