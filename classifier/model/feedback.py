"""The feedback record: one evaluator's verdict on one run. It holds no comment text. The schema only grows."""

from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Literal, NotRequired, Protocol, TypeVar

import msgspec
from typing_extensions import TypedDict

from classifier.model.record import Labels, Record

FEEDBACK_SCHEMA_VERSION = 1
MAX_NAME_LENGTH = 128
MAX_INNER_SPANS = 200
"""The most spans that are remembered of a run, to tell it from the others of its trace."""
VERDICT_PENDING = "verdict_pending"
"""Why a record's judge is unavailable when the verdict is to come later, as feedback."""

EVALUATOR_FAILED = "evaluator_failed"

EVALUATION_EVENT = "gen_ai.evaluation.result"
EVALUATION_NAME = "gen_ai.evaluation.name"
EVALUATION_LABEL = "gen_ai.evaluation.score.label"
EVALUATION_SCORE = "gen_ai.evaluation.score.value"
EVALUATION_COMMENT = "gen_ai.evaluation.explanation"
SPAN_EVALUATIONS = ("evaluations.{}.evaluation.", "annotations.{}.annotation.")
TRACE_EVALUATIONS = tuple(f"trace.{prefix}" for prefix in SPAN_EVALUATIONS)
"""The prefixes of OpenInference's flattened lists of evaluations, in which `{}` stands for the index."""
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
    series: NotRequired[str]
    """The same for the evaluations that share an `agent.feedback.id`, of which the latest stands."""


class KnownRun(Protocol):
    """What matching needs to know of a run."""

    @property
    def span_id(self) -> str | None: ...
    @property
    def time(self) -> float | None:
        """When it began."""


_Key = TypeVar("_Key")


def judged_run(
    span_id: str | None,
    time: float | None,
    runs: Mapping[_Key, KnownRun],
    inner: Mapping[_Key, Collection[str]] | None = None,
) -> _Key | None:
    """Which of a trace's runs an evaluation is for. The worker, the page and the reports all go by this.

    It is the run that holds the span, or the only one that could. An evaluation of the whole trace, or of a span
    outside all runs, is for the last run that had begun by its `time`. `inner` has the spans under the runs' tops,
    where they are known.
    """
    if span_id:
        spans = {key: inner.get(key, ()) if inner else () for key in runs}
        if holders := [key for key, run in runs.items() if span_id == run.span_id or span_id in spans[key]]:
            return holders[-1]
        if possible := [key for key in runs if not 0 < len(spans[key]) < MAX_INNER_SPANS]:
            return possible[0] if len(possible) == 1 else None
    ordered = sorted(runs, key=lambda key: runs[key].time or 0)
    begun = [key for key in ordered if not time or (runs[key].time or 0) <= time]
    return begun[-1] if begun else next(iter(ordered), None)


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
