"""What the page is narrowed to. All of it is in the address, so that any view can be linked to."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from classifier.tally.timeline import Origin

WINDOWS = {"1m": 60, "5m": 300, "15m": 900, "1h": 3600, "6h": 21600, "1d": 86400, "7d": 604800}
LABEL_TITLES = {
    "agent": "Agent",
    "service_name": "Service",
    "environment": "Environment",
    "version": "Version",
    "cohort": "Cohort",
    "model": "Model",
}
NOT_SET = "(not set)"
"""Stands for an empty label, since an empty parameter means all values."""


class BadAddress(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class View:
    parameters: dict[str, str]

    @classmethod
    def parse(cls, query: Mapping[str, str]) -> "View":
        view = cls({name: query[name] for name in (*LABEL_TITLES, "bucket", "window") if query.get(name)})
        if view.window and view.window not in WINDOWS:
            raise BadAddress(f"window must be one of {', '.join(WINDOWS)}")
        return view

    @property
    def bucket(self) -> str | None:
        return self.parameters.get("bucket")

    @property
    def window(self) -> str | None:
        return self.parameters.get("window")

    @property
    def labels(self) -> dict[str, str]:
        return {name: "" if v == NOT_SET else v for name, v in self.parameters.items() if name in LABEL_TITLES}

    def includes(self, origin: Origin) -> bool:
        return all(getattr(origin, name) == value for name, value in self.labels.items())

    def changed(self, **changes: str | None) -> "View":
        """None takes a parameter away, and "" asks for runs that lack the label."""
        merged = {**self.parameters, **changes}
        return View({name: value or NOT_SET for name, value in merged.items() if value is not None})

    def link(self, **changes: str | None) -> str:
        return "?" + urlencode(self.changed(**changes).parameters, errors="replace")

    def breakdown_command(self, records: str) -> str:
        """It looks back further than the view, since `breakdown` finds the start from the time before it."""
        where = [word for name, value in self.labels.items() for word in ("--where", f"{name}={value}")]
        since = {"6h": "1d", "1d": "7d", "7d": "14d"}.get(self.window or "", "6h")
        return shlex.join(
            ["trace-classifier", "breakdown", records, "--bucket", self.bucket or "", *where, "--since", since]
        )
