"""Python detectors, found in a file or by entry point, and made to look like any other condition."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from classifier.config.textfile import read_text
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.missing import MissingEvidence, missing
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.host import Deadline
from classifier.rubric.language.condition import Condition, Finding
from classifier.rubric.logic import Truth
from classifier.rubric.plugins.views import View, step_behind

GROUP = "trace_classifier.detectors"
TIMEOUTS_BEFORE_SKIPPING = 5
RUNS_SKIPPED = 200
Function = Callable[[View], Any]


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
        self.condition = Condition(self._test, self._explain)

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
        facts.memo[self] = found
        return bool(found)

    def _witnesses(self, facts: Facts) -> list[Finding]:
        result = self._function(View("run", None, facts))
        if result is None or isinstance(result, bool):
            return [Finding()] if result else []
        found = []
        try:
            for view in [result] if isinstance(result, View) else result:
                if not isinstance(view, View):
                    raise TypeError("a detector returns True, False, or the steps that are at fault")
                found.append(Finding(step_behind(view)))
        except MissingEvidence:
            if not found:
                raise
        return found

    def _explain(self, _: Any, facts: Facts) -> Iterator[Finding]:
        yield from facts.memo[self]
