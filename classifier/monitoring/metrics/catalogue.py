"""Every metric and label that is exported. The collectors and docs/metrics.md are both built from this."""

from importlib.resources import files
from typing import Literal

import msgspec

MAX_RUN_AGE = 6 * 3600
MAX_SCOPES = 50

RUN_LABELS = ("environment", "service_name", "agent", "cohort")
RELEASE_LABELS = ("model", "version")


class Metric(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    help: str
    kind: Literal["counter", "gauge", "histogram"] = "counter"
    labels: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    """The kind of a tally's key that it exports, and the label that each of the key's values is."""
    weighted: bool = False
    only: dict[str, list[str]] = {}
    """Keys with other values for these labels are left out."""


_listed = msgspec.yaml.decode((files(__package__) / "catalogue.yaml").read_bytes())
AGENT_METRICS = msgspec.convert(_listed["agent"], list[Metric])
"""These carry the run's labels ahead of their own."""
WORKER_METRICS = msgspec.convert(_listed["worker"], list[Metric])
FIGURES: dict[str, str] = _listed["figures"]
