"""Python detectors, found by entry point and made to look like any other condition."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from importlib.metadata import entry_points
from typing import Any

from classifier.model.errors import did_you_mean
from classifier.model.missing import MissingEvidence, missing
from classifier.rubric.facts.context import Facts, RuleTimeout
from classifier.rubric.host import Deadline
from classifier.rubric.language.condition import Condition, Finding
from classifier.rubric.logic import Truth
from classifier.rubric.plugins.views import View, step_behind

GROUP = "trace_classifier.detectors"
TIMEOUTS_BEFORE_SKIPPING = 5
RUNS_SKIPPED = 200


class Detector:
    """A Python rule as a Condition. One that keeps timing out is skipped for a while, to spare each run the wait."""

    def __init__(self, name: str, deadline: Deadline) -> None:
        """Loads the entry point. Raises ValueError."""
        installed = entry_points(group=GROUP)
        if name not in installed.names:
            hint = did_you_mean(name, installed.names)
            raise ValueError(f"no installed package has the entry point {name!r} in {GROUP}{hint}")
        try:
            self._function: Callable[[View], Any] = installed[name].load()
        except Exception as error:
            raise ValueError(f"the detector {name!r} cannot be imported: {type(error).__name__}: {error}") from None
        self._deadline = deadline
        self._timeouts = 0
        self._runs_to_skip = 0
        self.condition = Condition(self._test, self._explain)

    def fingerprint(self) -> str:
        """A hash of its module's source, so that editing the detector changes the rubric's version."""
        try:
            source = inspect.getsource(inspect.getmodule(self._function) or self._function)
        except (OSError, TypeError):
            source = getattr(self._function, "__qualname__", "")
        return hashlib.sha256(source.encode()).hexdigest()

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
