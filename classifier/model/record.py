"""The classification record: its fields and its bytes. The schema only grows."""

from typing import Any, Literal, NotRequired

import msgspec
from typing_extensions import TypedDict

SCHEMA_VERSION = 1
OTHER_TOOL = "(other)"
"""In `tools` and `agents`, stands for names that are hidden, may be content, or are past the limit of names."""

Status = Literal["observed", "unavailable", "not_applicable"]
Severity = Literal["critical", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = ("critical", "major", "minor")
"""Highest first."""


class Labels(TypedDict):
    """Null where the trace does not say."""

    environment: str | None
    service_name: str | None
    agent: str | None
    cohort: str | None
    model: str | None
    version: str | None


class RubricStamp(TypedDict):
    name: str
    version: str


class Usage(TypedDict):
    """Null where the trace does not show the figure."""

    model_calls: int | None
    tool_calls: int | None
    input_tokens: int | None
    output_tokens: int | None


class ToolUse(TypedDict):
    """One tool's calls that the trace shows. `unknown` counts those whose outcome it does not show."""

    calls: int
    failures: int
    unknown: int
    error_types: dict[str, int]
    unconfirmed: NotRequired[bool]
    """Only the model's word shows that the tool exists, so its name is no metric label."""


class AgentUse(TypedDict):
    """One agent's share of a run. `calls` leave out those that only pass control. Tokens are null where not shown."""

    turns: int
    failed_turns: int
    calls: int
    failures: int
    input_tokens: int | None
    output_tokens: int | None


class Judge(TypedDict):
    """With no verdict, `reason` is `no_judge_expected` or `judge_not_reached` (both not_applicable), or says
    what broke the measurement (unavailable)."""

    name: str | None
    success: bool | None
    pass_percentage: float | None
    measurement_status: Status
    reason: str | None


class Evidence(TypedDict):
    span_id: str | None
    tool: str | None
    error_type: str | None
    detail: str
    agent: NotRequired[str | None]
    step: NotRequired[int]
    excerpt: NotRequired[str]


class Measurement(TypedDict):
    """`value` is null exactly when the status is not `observed`, and then `reason` says why."""

    value: bool | None
    measurement_status: Status
    reason: str | None
    severity: NotRequired[Severity]
    evidence: NotRequired[list[Evidence]]
    shadow: NotRequired[bool]
    on_pass: NotRequired["Measurement"]
    on_fail: NotRequired["Measurement"]
    """What it would be once a late verdict has come. Both are there, or neither."""


class Record(TypedDict):
    """One run, measured against one rubric. Records that an earlier release stored lack the optional fields."""

    schema_version: int
    id: str
    trace_id: str
    span_id: str
    conversation_id: str | None
    task_id: str | None
    started_at: str | None
    ended_at: str | None
    labels: Labels
    attributes: dict[str, Any]
    rubric: RubricStamp
    complete: bool
    incomplete_reason: str | None
    ending: str
    usage: Usage
    judge: Judge
    outcome: Literal["flagged", "clean", "inconclusive"]
    fired: list[str]
    primary_bucket: str | None
    severity: Severity | None
    buckets: dict[str, Measurement]
    tools: NotRequired[dict[str, ToolUse]]
    duration_seconds: NotRequired[float | None]
    sampling_weight: NotRequired[float]
    refused: NotRequired[bool | None]
    agents: NotRequired[dict[str, AgentUse]]
    response_id: NotRequired[str]
    stack: NotRequired[str]


_encoder = msgspec.json.Encoder()


def encode_record(record: Record) -> bytes:
    """Strict JSON on one line, with no newline at the end."""
    return _encoder.encode(record)
