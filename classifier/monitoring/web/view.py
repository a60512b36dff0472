"""What the page is narrowed to. All of it is in the address, so that any view can be linked to."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from classifier.model.time_range import parse_duration
from classifier.tally.timeline import Origin

WHOLE = "all"
WINDOWS = ("1m", "5m", "15m", "1h", "6h", "1d", "7d", WHOLE)
LABEL_TITLES = {
    "agent": "Agent",
    "service_name": "Service",
    "environment": "Environment",
    "version": "Version",
    "cohort": "Cohort",
    "model": "Model",
}
RELEASE_LABELS = ("version", "cohort", "model")
NOT_SET = "(not set)"
"""Stands for an empty label, since an empty parameter means all values."""
_PARAMETERS = (*LABEL_TITLES, "bucket", "window", "evaluator", "page")


@dataclass(frozen=True, slots=True)
class View:
    parameters: dict[str, str]
    bad_window: str | None = None
    """What was given for `window`, if that is no duration."""

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> "View":
        view = cls({name: query[name] for name in _PARAMETERS if query.get(name)})
        return cls(view.changed(window=None).parameters, view.window) if view.window and not view.seconds else view

    @property
    def bucket(self) -> str | None:
        return self.parameters.get("bucket")

    @property
    def window(self) -> str | None:
        return self.parameters.get("window")

    @property
    def seconds(self) -> float | None:
        return math.inf if self.window == WHOLE else parse_duration(self.window or "")

    @property
    def evaluator(self) -> str | None:
        """Whose unexplained failures are listed: "" for the judge in a run's own record, and None for anyone's."""
        return "" if (name := self.parameters.get("evaluator")) == NOT_SET else name

    @property
    def page(self) -> int:
        return int(text) if re.fullmatch("[1-9][0-9]{0,8}", text := self.parameters.get("page", "")) else 1

    @property
    def labels(self) -> dict[str, str]:
        return {name: "" if v == NOT_SET else v for name, v in self.parameters.items() if name in LABEL_TITLES}

    @property
    def release(self) -> str:
        """The version, cohort and model that are chosen, in words."""
        return ", ".join(f"{name} {self.parameters[name]}" for name in RELEASE_LABELS if name in self.parameters)

    def includes(self, origin: Origin) -> bool:
        return all(getattr(origin, name) == value for name, value in self.labels.items())

    def changed(self, **changes: str | None) -> "View":
        """None takes a parameter away, and "" asks for runs that lack the label. A list starts at its first page."""
        merged = {**self.parameters, "page": None, **changes}
        return View({name: value or NOT_SET for name, value in merged.items() if value is not None})

    def link(self, **changes: str | None) -> str:
        return "?" + urlencode(self.changed(**changes).parameters, errors="replace")

    def flags(self, since: str | None) -> list[str]:
        """What selects the view's runs on a command line."""
        where = [word for name, value in self.labels.items() for word in ("--where", f"{name}={value}")]
        return [*where, "--since", since] if since else where
