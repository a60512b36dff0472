"""What `explain` says. These classes are its JSON, so fields are only ever added."""

import json
from typing import Any, Literal

from msgspec import Struct, field

from classifier.model.missing import Missing
from classifier.model.record import Evidence, Record, RubricStamp

StepKind = Literal["message", "model_call", "tool_call", "retrieval", "sub_agent", "evaluation"]


class Step(Struct, kw_only=True):
    position: int
    """Its number, from 1, as in a record's evidence and on the page. Earlier turns have negative ones."""
    kind: StepKind
    name: str | None = None
    """The role, model, tool, sub-agent or evaluator."""
    outcome: str | None = None
    decided_by: str | None = None
    """The rule that gave a call's outcome."""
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


class Feedback(Struct):
    evaluator: str
    verdict: str
    evaluated_at: str | None
    comment: str | None
    """Null also where only a feedback record was read, since it holds none."""


class ExplainedRun(Struct, kw_only=True):
    id: str
    steps: list[Step]
    ending: str | None
    ending_decided_by: str | None = None
    """The rule that gave it."""
    answer: str | None
    missing: dict[str, str]
    """What the trace does not show of the run as a whole, each with the reason."""
    scopes: list[ScopeVerdict]
    buckets: dict[str, BucketVerdict]
    record: Record
    feedback: list[Feedback] = field(default_factory=list)
    """Its evaluations, in time or late, oldest first."""


class Explanation(Struct, kw_only=True):
    trace_id: str
    source: str
    link: str | None
    stack: str | None
    """The framework, if it is one that we know."""
    rubric: RubricStamp
    notes: list[str]
    runs: list[ExplainedRun]


def shortened(value: Any, length: int | None, quoted: bool = False) -> str:
    """Valid Unicode, whose middle is left out past `length`: a traceback and a reply both end with their point."""
    text = value if isinstance(value, str) and not quoted else json.dumps(value, ensure_ascii=False, default=_stand_in)
    if length is not None and len(text) > length + 30:
        head, tail = length * 2 // 3, length // 3
        text = f"{text[:head]} [... {len(text) - head - tail:,} characters ...] {text[-tail:]}"
    return text.encode("utf-8", "replace").decode()


def _stand_in(value: Any) -> str:
    return (
        f"[{value.reason}]" if isinstance(value, Missing) else value.hex() if isinstance(value, bytes) else str(value)
    )
