"""`breakdown`: where a bucket's failures concentrate, and when they began.

A worked example. One tenant's tool sticks at 14:00, while version 1.8 is rolling out. Over the whole day 1.8 fails
more than 1.7, only because more of its runs came after 14:00. So the runs are put in order of time and cut into short
periods, and each value is compared with the other values within each period (`observations.py`). There the two versions
fail alike, and the tenant and the tool stand out. The periods' differences are added up into one test for each value
(`stats/changes.py`), which is corrected for the number of values. A value that only goes along with a stronger one,
such as that tenant's model, is then tested again with the stronger one held fixed (`search.py`).

The classes here are its JSON, so fields are only ever added.
"""

from typing import Literal

from msgspec import Struct

from classifier.analysis.report.distribution import Rate
from classifier.tally.counted_run import Example
from classifier.tally.details import EvidenceSummary


class RateChange(Struct):
    time: str
    rate_before: float
    rate_after: float
    p_corrected: float


class Concentration(Struct):
    dimension: str
    """A label, an attribute, `tool`, `error_type` or `sub_agent`."""
    value: str | None
    """Null for the runs where the label is not set."""
    in_evidence: bool
    failures: int
    share_of_failures: float
    runs: int | None = None
    """Those with the value, or that called the tool. Null, like the rates, for an error type."""
    rate: float | None = None
    others_rate: float | None = None
    """Over the whole range, as is `rate`."""
    same_hours_rate: float | None = None
    others_same_hours_rate: float | None = None
    """Over the periods that hold both kinds of run, weighted as the value's runs are. Null if there are none."""
    p_corrected: float = 1.0
    began: RateChange | None = None
    same_runs_as: str | None = None
    """A stronger finding, as `dimension=value`, that the data cannot tell this one from."""
    examples: list[Example] = []


class SetAside(Concentration, kw_only=True):
    """A value that fails more over the whole range, but that the data do not show to be a cause."""

    reason: Literal["same_hours", "no_shared_hours", "explained"]
    explained_by: str | None = None


class Breakdown(Struct):
    bucket: str
    title: str | None
    severity: str | None
    fix: str | None
    runs: int
    rate: Rate
    first_run: str | None = None
    last_run: str | None = None
    began: RateChange | None = None
    ended: RateChange | None = None
    findings: list[Concentration] = []
    """Strongest first. Empty when nothing stands out."""
    set_aside: list[SetAside] = []
    dimensions: list[str] = []
    """Those that had values to compare."""
    tests: int = 0
    evidence: EvidenceSummary | None = None
    examples: list[Example] = []
