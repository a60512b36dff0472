"""What the rest of the product needs to know about a bucket."""

from dataclasses import dataclass
from typing import Literal

from classifier.model.record import Severity

Route = Literal["page", "ticket", "none"]


@dataclass(frozen=True, slots=True)
class Bucket:
    id: str
    pack: str | None
    description: str
    severity: Severity
    fix: str
    shadow: bool
    route: Route
    ceiling: float | None
    """The rate, from 0 to 1, above which the bucket alerts and fails the gate."""
    team: str | None
    needs: tuple[str, ...]
    """The kinds of evidence that its rule reads, such as `content` or `finish_reasons`."""
    title: str = ""
    """A few plain words to show beside the id."""


JUDGE_SYMPTOMS = frozenset({"true_tgc_fail", "hallucinated_done", "recurrence"})
"""Buckets that fire because the judge said no, and so cannot explain why it did."""
