"""What `explain` says. These classes are its JSON, so fields are only ever added."""

from typing import Any, Literal

from msgspec import Struct, field

from classifier.model.record import Evidence, Record, RubricStamp

StepKind = Literal["message", "model_call", "tool_call", "retrieval", "sub_agent", "evaluation"]


class Step(Struct, kw_only=True):
    position: int
    """Its number, from 1, as in a record's evidence and on the page. Earlier turns have negative ones."""
    kind: StepKind
    name: str | None = None
    """The role, model, tool, sub-agent or evaluator."""
    outcome: str | None = None
    error_type: str | None = None
    agent: str | None = None
    """The agent that held control."""
    depth: int = 0
    """How many sub-agents deep it is."""
    span_id: str | None = None
    content: dict[str, Any] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    """What the trace does not show of it, each with the reason."""
    evidence_of: list[str] = field(default_factory=list)
    """The buckets that fired on it."""


class Parameter(Struct):
    name: str
    value: str
    file: str
    line: int | None


class Clause(Struct):
    text: str
    file: str
    line: int | None
    holds: bool | None
    """Null when it cannot be told, and then `reason` says why."""
    reason: str | None
    found: str
    """What the run shows, in words; empty where `holds` says it all."""
    steps: list[int]
    meaning: str
    parameters: list[Parameter]


class BucketVerdict(Struct, kw_only=True):
    title: str
    verdict: str
    """`fires`, `quiet`, `unavailable` or `not_applicable`, as in a rubric's cases."""
    value: bool | None
    measurement_status: str
    reason: str | None
    meaning: str | None
    cure: str | None
    severity: str
    shadow: bool
    description: str
    fix: str
    evidence: list[Evidence]
    decided_by: str
    """The key of the rubric that decided, which is at `file` and `line`."""
    file: str
    line: int | None
    clauses: list[Clause]
    detector: str | None
    error: str | None


class ScopeVerdict(Struct):
    file: str
    line: int | None
    holds: bool | None
    clauses: list[Clause]
    parameters: dict[str, str]
    waive: list[str]
    skip: list[str]


class ExplainedRun(Struct, kw_only=True):
    id: str
    steps: list[Step]
    ending: str | None
    answer: str | None
    missing: dict[str, str]
    """What the trace does not show of the run as a whole, each with the reason."""
    scopes: list[ScopeVerdict]
    buckets: dict[str, BucketVerdict]
    record: Record


class Explanation(Struct, kw_only=True):
    trace_id: str
    source: str
    link: str | None
    stack: str | None
    """The framework, if it is one that we know."""
    rubric: RubricStamp
    notes: list[str]
    runs: list[ExplainedRun]
