"""Records and feedback as they are read back. Versions add fields and people drop them, so nearly all are optional."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType

from classifier.model.feedback import FeedbackVerdict
from classifier.model.record import Status

JudgeOutcome = Literal["passed", "failed", "not_reached", "unavailable", "not_expected"]
UNSTATED = "reason_not_given"
_OBSERVED = (None, "observed")
"""A value counts as observed only if its stored status agrees or is absent."""
Amount = Annotated[float, Meta(ge=0, le=1e18)]


class MeasurementResult(NamedTuple):
    status: Status
    fired: bool
    reason: str


class StoredEvidence(Struct, frozen=True, gc=False, omit_defaults=True):
    span_id: str | None = None
    tool: str | None = None
    error_type: str | None = None
    detail: str | None = None
    step: int | None = None
    excerpt: str | None = None
    agent: str | None = None


class StoredMeasurement(Struct, frozen=True, gc=False):
    value: bool | None = None
    measurement_status: str | None = None
    reason: str | None = None
    severity: str | None = None
    shadow: bool | None = None
    evidence: tuple[StoredEvidence, ...] | None = None
    on_pass: "StoredMeasurement | None" = None
    on_fail: "StoredMeasurement | None" = None

    def result(self) -> MeasurementResult:
        if self.measurement_status == "not_applicable":
            return MeasurementResult("not_applicable", False, self.reason or UNSTATED)
        if self.value is not None and self.measurement_status in _OBSERVED:
            return MeasurementResult("observed", self.value, "")
        return MeasurementResult("unavailable", False, self.reason or UNSTATED)


class StoredJudge(Struct, frozen=True, gc=False):
    success: bool | None = None
    pass_percentage: float | None = None
    measurement_status: str | None = None
    reason: str | None = None

    def verdict(self) -> JudgeOutcome:
        if self.success is not None and self.measurement_status in _OBSERVED:
            return "passed" if self.success else "failed"
        if self.reason == "judge_not_reached":
            return "not_reached"
        if self.measurement_status is None and self.reason in (None, "no_judge_expected"):
            return "not_expected"
        return "not_expected" if self.measurement_status == "not_applicable" else "unavailable"


class StoredRubric(Struct, frozen=True, gc=False):
    name: str | None = None
    version: str | int | None = None

    def __str__(self) -> str:
        return " ".join(str(part) for part in (self.name, self.version) if part is not None)


class StoredUsage(Struct, frozen=True, gc=False):
    tool_calls: Amount | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None


class StoredToolUse(Struct, gc=False, omit_defaults=True):
    calls: Amount | None = None
    failures: Amount | None = None
    unknown: Amount | None = None
    error_types: dict[str, Any] | None = None
    unconfirmed: bool | None = None


class StoredAgentUse(Struct, gc=False):
    turns: Amount | None = None
    failed_turns: Amount | None = None


class StoredRecord(Struct, kw_only=True, gc=False):
    """Its fields are in the order in which they are written, which decodes quickest."""

    id: str | int | None = None
    trace_id: str | None = None
    span_id: str | None = None
    conversation_id: str | int | None = None
    task_id: str | int | None = None
    started_at: Any = None
    ended_at: Any = None
    labels: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None
    rubric: StoredRubric | None = None
    complete: bool | None = None
    ending: str | None = None
    usage: StoredUsage | None = None
    judge: StoredJudge | None = None
    outcome: str | None = None
    primary_bucket: str | UnsetType | None = UNSET
    buckets: dict[str, StoredMeasurement]
    tools: dict[str, StoredToolUse] | None = None
    duration_seconds: Amount | None = None
    sampling_weight: Annotated[float, Meta(ge=1e-9, le=1e18)] | None = None
    refused: bool | None = None
    agents: dict[str, StoredAgentUse] | None = None
    response_id: str | None = None
    stack: str | None = None


class StoredFeedback(Struct, gc=False):
    kind: Literal["feedback"]
    verdict: FeedbackVerdict
    evaluator: str
    id: str | int | None = None
    trace_id: str | None = None
    span_id: str | None = None
    run_id: str | None = None
    reason: str | None = None
    evaluated_at: Any = None
    vote: bool | None = None
    labels: dict[str, Any] | None = None
    outcome: str | None = None
    fired: list[str] | None = None
    """The judged run's, as are the two above. They are read only where its record is not at hand."""


def seconds_of(stamp: object) -> float | None:
    """An ISO time, in UTC unless it says otherwise, as seconds since the epoch. None for anything else."""
    if not isinstance(stamp, str):
        return None
    try:
        time = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
