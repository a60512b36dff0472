"""Records and feedback as reports read them. Versions add fields and people drop them, so nearly all are optional."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from classifier.model.errors import Rejected
from classifier.model.feedback import FeedbackVerdict
from classifier.model.record import Status

JudgeOutcome = Literal["passed", "failed", "not_reached", "unavailable", "not_expected"]
UNSTATED = "reason_not_given"
Amount = Annotated[float, Meta(ge=0, le=1e18)]


class MeasurementResult(NamedTuple):
    status: Status
    fired: bool
    reason: str


class StoredEvidence(Struct, frozen=True, gc=False):
    span_id: str | None = None
    tool: str | None = None
    error_type: str | None = None
    detail: str | None = None
    step: int | None = None
    excerpt: str | None = None


class StoredMeasurement(Struct, frozen=True, gc=False):
    value: bool | None = None
    measurement_status: str | None = None
    reason: str | None = None
    severity: str | None = None
    shadow: bool | None = None
    evidence: tuple[StoredEvidence, ...] | None = None

    def result(self) -> MeasurementResult:
        """The status, value and reason. A value counts as observed only if the stored status agrees or is absent."""
        if self.measurement_status == "not_applicable":
            return MeasurementResult("not_applicable", False, self.reason or UNSTATED)
        if self.value is not None and self.measurement_status in (None, "observed"):
            return MeasurementResult("observed", self.value, "")
        return MeasurementResult("unavailable", False, self.reason or UNSTATED)


class StoredJudge(Struct, frozen=True, gc=False):
    success: bool | None = None
    pass_percentage: float | None = None
    measurement_status: str | None = None
    reason: str | None = None

    def verdict(self) -> JudgeOutcome:
        if self.success is not None and self.measurement_status in (None, "observed"):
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


class StoredToolUse(Struct, gc=False):
    calls: Amount | None = None
    error_types: dict[str, Any] | None = None


class StoredRecord(Struct, gc=False):
    buckets: dict[str, StoredMeasurement]
    id: str | int | None = None
    trace_id: str | None = None
    conversation_id: str | int | None = None
    task_id: str | int | None = None
    labels: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None
    rubric: StoredRubric | None = None
    complete: bool | None = None
    ending: str | None = None
    judge: StoredJudge | None = None
    outcome: str | None = None
    primary_bucket: str | UnsetType | None = UNSET
    span_id: str | None = None
    started_at: Any = None
    ended_at: Any = None
    usage: StoredUsage | None = None
    tools: dict[str, StoredToolUse] | None = None
    duration_seconds: Amount | None = None
    sampling_weight: Annotated[float, Meta(ge=1e-9, le=1e18)] | None = None
    refused: bool | None = None
    source: Any = None
    """The file that the run came from. The reader sets it; no record holds it."""
    clean_but_for_verdict: Any = None
    """True when only a late verdict flagged the run. Settling sets it."""

    @property
    def time(self) -> float | None:
        """When the run started or, failing that, ended."""
        return seconds_of(self.started_at or self.ended_at)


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


class _Kind(Struct):
    kind: Any = None


Entry = StoredRecord | StoredFeedback
_records = msgspec.json.Decoder(StoredRecord)


def decode_entry(text: bytes) -> Entry:
    try:
        try:
            return _records.decode(text)
        except msgspec.ValidationError:
            if msgspec.json.decode(text, type=_Kind).kind != "feedback":
                raise
            return msgspec.json.decode(text, type=StoredFeedback)
    except msgspec.ValidationError as error:
        raise Rejected("not_a_record", str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Rejected("invalid_json", str(error)) from None


def seconds_of(stamp: object) -> float | None:
    """An ISO time, in UTC unless it says otherwise, as seconds since the epoch. None for anything else."""
    try:
        time = datetime.fromisoformat(stamp) if isinstance(stamp, str) else None
    except ValueError:
        return None
    return None if time is None else (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
