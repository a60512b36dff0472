"""A record as the reports read it. Later versions add fields and people leave them out, so nearly all are optional."""

from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import UNSET, Struct, UnsetType

from classifier.model.errors import Rejected
from classifier.model.record import Status

JudgeOutcome = Literal["passed", "failed", "not_reached", "unavailable", "not_expected"]
UNSTATED = "reason_not_given"


class MeasurementResult(NamedTuple):
    status: Status
    fired: bool
    reason: str


class StoredMeasurement(Struct, frozen=True, gc=False):
    value: bool | None = None
    measurement_status: str | None = None
    reason: str | None = None
    severity: str | None = None
    shadow: bool | None = None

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


_decoder = msgspec.json.Decoder(StoredRecord)


def decode_entry(text: bytes) -> StoredRecord:
    try:
        return _decoder.decode(text)
    except msgspec.ValidationError as error:
        raise Rejected("not_a_record", str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Rejected("invalid_json", str(error)) from None
