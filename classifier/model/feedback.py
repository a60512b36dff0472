"""The feedback record: one evaluator's verdict on one run. It holds no comment text. The schema only grows."""

from hashlib import sha256
from typing import Literal, NotRequired

import msgspec
from typing_extensions import TypedDict

from classifier.model.record import Labels, Record

FEEDBACK_SCHEMA_VERSION = 1
MAX_NAME_LENGTH = 128
VERDICT_PENDING = "verdict_pending"
"""Why a record's judge is unavailable when the verdict is to come later, as feedback."""

EVALUATOR_FAILED = "evaluator_failed"

EVALUATION_EVENT = "gen_ai.evaluation.result"
EVALUATION_NAME = "gen_ai.evaluation.name"
EVALUATION_LABEL = "gen_ai.evaluation.score.label"
EVALUATION_SCORE = "gen_ai.evaluation.score.value"
EVALUATION_COMMENT = "gen_ai.evaluation.explanation"
RESPONSE_ID = "gen_ai.response.id"
FEEDBACK_ID = "agent.feedback.id"
"""The attribute by which a sender names an evaluation, so that sending it again at a later time counts once."""

RESPONSE_TRACE_PREFIX = b"resp".hex()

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
    fired: list[str] | None
    """The buckets that fired on the judged run. Null when it was not matched."""
    vote: NotRequired[bool]
    """It is a user's vote, which is the judge only if `judge_name` names it."""


def response_trace_id(response_id: str) -> str:
    """The stand-in trace id of an evaluation that names only a model's response, until its run is found."""
    return RESPONSE_TRACE_PREFIX + sha256(response_id.encode(errors="replace")).hexdigest()[:24]


def matched(feedback: FeedbackRecord, record: Record) -> FeedbackRecord:
    """The same feedback, with what it takes from the record of the run that it judges."""
    labels, outcome, fired = record["labels"], record["outcome"], record["fired"]
    return {**feedback, "run_id": record["id"], "labels": labels, "outcome": outcome, "fired": fired}


def encode_feedback(feedback: FeedbackRecord) -> bytes:
    """Strict JSON on one line, with no newline at the end."""
    return msgspec.json.encode(feedback)
