"""The feedback record: one evaluator's verdict on one run. It holds no comment text. The schema only grows."""

from typing import Literal

from typing_extensions import TypedDict

from classifier.model.record import Labels

FEEDBACK_SCHEMA_VERSION = 1
VERDICT_PENDING = "verdict_pending"
"""Why a record's judge is unavailable when the verdict is to come later, as feedback."""

FeedbackVerdict = Literal["pass", "fail", "unavailable"]


class FeedbackRecord(TypedDict):
    """One evaluation of a run, in time or late. The run's own record is never rewritten."""

    schema_version: int
    kind: Literal["feedback"]
    id: str
    """Stable, so that a resent evaluation counts once."""
    trace_id: str
    span_id: str | None
    """The span that was judged."""
    run_id: str | None
    """The judged record's `id`. Null when the worker did not match it; readers then match by span or trace id."""
    evaluator: str
    verdict: FeedbackVerdict
    reason: str | None
    """Null unless the verdict is `unavailable`."""
    score: float | None
    evaluated_at: str | None
    labels: Labels | None
    """The judged run's labels and outcome. Null when it was not matched."""
    outcome: Literal["flagged", "clean", "inconclusive"] | None
