"""How feedback falls on an arm's runs. These classes are part of `report`'s JSON, so fields are only ever added."""

from msgspec import Struct

from classifier.analysis.arm import Arm
from classifier.analysis.details import BlindSpot, Details


class BucketFeedback(Struct):
    bucket: str
    runs: int
    """Those where it fired."""
    failing: int
    rate: float
    """The share of them that got failing feedback."""
    quiet_rate: float | None
    """The same share, of the runs where it was observed and did not fire."""
    ratio: float | None
    """Null when no quiet run got failing feedback."""


class FeedbackSummary(Struct):
    """Counts runs. One is `failing` if the latest verdict of any evaluator is a fail."""

    runs: int
    failing: int
    passing: int
    unavailable: int
    clean: BlindSpot
    buckets: list[BucketFeedback]


def summarise_feedback(arm: Arm) -> FeedbackSummary | None:
    """None when no run has feedback."""
    details = arm.details
    if not (details and details.feedback):
        return None
    failing, passing, unavailable = (details.feedback.get(name, 0) for name in ("fail", "pass", "unavailable"))
    rows = [_bucket(arm, details, name) for name, counts in arm.buckets.items() if counts.failures]
    rows.sort(key=lambda row: (-row.rate, row.bucket))
    settled = rows if failing or passing else []
    return FeedbackSummary(failing + passing + unavailable, failing, passing, unavailable, details.blind_spot, settled)


def _bucket(arm: Arm, details: Details, name: str) -> BucketFeedback:
    counts, observed = arm.buckets[name], details.observed_weights[name]
    failing, if_fired, if_quiet = details.failing_feedback.get(name, (0, 0.0, 0.0))
    fired = observed * (counts.rate or 0)
    rate = min(1.0, if_fired / fired)
    quiet_rate = min(1.0, if_quiet / (observed - fired)) if counts.failures < counts.observed else None
    return BucketFeedback(name, counts.failures, failing, rate, quiet_rate, rate / quiet_rate if quiet_rate else None)
