# Generated from the rule language's fields by `python -m tests.docs.generated`.
# ruff: noqa: E501
# fmt: off
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from classifier.model.missing import MissingEvidence as MissingEvidence

_Item = TypeVar("_Item")

def matching(items: Iterable[_Item], test: Callable[[_Item], object]) -> Iterator[_Item]: ...

class Attributes:
    def __contains__(self, name: str) -> bool: ...
    def __getitem__(self, name: str) -> Any: ...

class Run:
    parameters: dict[str, Any]
    service_name: str
    agent: str
    environment: str
    model: str
    version: str
    cohort: str
    attributes: Attributes
    ending: Literal["answered", "budget", "provider_error", "tool_error", "paused", "handoff", "cancelled", "other_error"]
    stop_cause: Literal["context_overflow", "content_blocked"] | None
    handed_off: bool
    answer: str | None
    last_words: str
    closing_words: str
    plain_answer: bool
    replied_by_tool: bool
    format_declared: bool
    answer_breaks_format: bool
    input_tokens: float
    output_tokens: float
    duration_seconds: float
    unattended: bool
    citations_required: bool
    required_checks_passed: bool
    judge: _Judge
    evaluations: Sequence[Evaluation]
    reference: _Reference
    checkpoint: _Checkpoint
    calls: Sequence[Call]
    model_calls: Sequence[ModelCall]
    last_model_call: Sequence[ModelCall] | None
    messages: Sequence[Message]
    turns: Sequence[Turn]
    has_earlier_turn: bool
    sub_agents: Sequence[SubAgent]
    handoffs: Sequence[Handoff]
    retrievals: Sequence[Retrieval]
    documents: Sequence[Document]
    citations: Sequence[Citation]
    expected_chunks: Sequence[Chunk]
    expected_chunks_adjacent: bool

class _Judge:
    required: bool
    has_verdict: bool
    success: bool | None
    pending: bool
    confirmed: bool
    pass_percentage: float
    lists_failed_checks: bool
    failed_checks: Sequence[Check]

class _Reference:
    has_actions: bool
    actions: Sequence[Action]
    answer: Any
    answer_findable: bool
    answer_retrieved: bool
    answer_given: bool

class _Checkpoint:
    index: float

class Call:
    name: str
    tool: str
    kind: Literal["read", "write", "neither"]
    outcome: Literal["ok", "failed", "paused", "handoff", "cancelled", "not_run"]
    error_type: str | None
    error_message: str
    arguments: Any
    argument_values: Sequence[Argument]
    result: Any
    offered: bool
    malformed: bool
    breaks_schema: bool
    outside_allowed_values: bool
    refusal: Literal["no_such_tool", "invalid_arguments"] | None
    rejected_method: str
    recovered: bool
    corrected: bool
    writes: bool
    repeats_write: bool
    addressed: bool
    failed_before: bool
    in_loop: bool
    came_back_empty: bool
    ends_fruitless_search: bool
    extra: bool
    wrong_argument: str | None
    attributes: Attributes
    by_sub_agent: bool
    agent: str | None
    earlier_calls: Sequence[Call]
    later_calls: Sequence[Call]
    earlier_messages: Sequence[Message]
    later_messages: Sequence[Message]
    previous_user_message: str

class Argument:
    key: str
    value: Any
    is_source_code: bool
    seen_earlier: bool
    ungrounded: bool

class ModelCall:
    model: str
    failed: bool
    error_type: str | None
    finish_reason: Literal["stop", "length", "tool_calls", "content_filter", "error", "other"]
    text: str
    has_text: bool
    written_call: str | None
    requested_tools: bool
    input_tokens: float
    output_tokens: float
    attributes: Attributes
    by_sub_agent: bool
    agent: str | None
    earlier_calls: Sequence[Call]
    later_calls: Sequence[Call]
    earlier_messages: Sequence[Message]
    later_messages: Sequence[Message]
    previous_user_message: str

class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    agent: str | None
    earlier_calls: Sequence[Call]
    later_calls: Sequence[Call]
    earlier_messages: Sequence[Message]
    later_messages: Sequence[Message]
    previous_user_message: str

class Turn:
    request: str | None
    closing_words: str | None
    answered: bool
    plain_answer: bool
    handed_off: bool
    repeats_request: bool
    claims_without_call: bool
    claimed_calls: Sequence[Call]
    claimed_sub_agents: Sequence[SubAgent]

class Handoff:
    from_agent: str
    to_agent: str
    via: Literal["call", "handoff", "edge", "return"]
    in_loop: bool

class SubAgent:
    name: str
    role: str
    outcome: Literal["ok", "failed", "paused", "handoff", "cancelled", "not_run"]
    error_type: str | None
    error_message: str
    task: str
    answer: str
    failure: Literal["crashed", "cut_off", "work_failed", "returned_nothing", "gave_up", "false_report", "worker_failed"] | None
    reports_success: bool
    task_done: bool
    inspections: float
    repeats_finished_task: bool
    attributes: Attributes
    by_sub_agent: bool
    agent: str | None
    earlier_calls: Sequence[Call]
    later_calls: Sequence[Call]
    earlier_messages: Sequence[Message]
    later_messages: Sequence[Message]
    previous_user_message: str

class Retrieval:
    failed: bool
    attributes: Attributes
    by_sub_agent: bool
    agent: str | None
    earlier_calls: Sequence[Call]
    later_calls: Sequence[Call]
    earlier_messages: Sequence[Message]
    later_messages: Sequence[Message]
    previous_user_message: str

class Document:
    id: str
    score: float
    text: str
    metadata: Any

class Citation:
    source: str
    retrieved: bool
    in_corpus: bool | None

class Chunk:
    id: str
    retrieved: bool

class Action:
    name: str
    arguments: Any
    missing: bool

class Evaluation:
    name: str
    verdict: Literal["pass", "fail"]
    label: str | None
    score: float | None

class Check:
    group: str
    name: str
