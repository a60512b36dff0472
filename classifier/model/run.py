"""The run: one top-level agent execution, in a form that no framework shows through.

A run is a sequence of agents' turns, and each step is in one. These numbers place a step:
- `position` is the step's number, from 1 and without gaps, as evidence, `explain` and the page give it. Steps of
  earlier conversation turns count up to -1.
- `turn` counts model calls across the run. Tool calls asked for by one reply share it, so they are parallel.
- `agent` is 0 for an agent that speaks with the user, and a sub-agent's `number` for one that reports to another.
  It is NO_AGENT for a side call, for what a tool does by itself, and for a harness's tool call.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal

from msgspec import Struct, field

from classifier.model.missing import RETRIEVAL_DETAILS_MISSING, TOOL_DEFINITIONS_MISSING, Maybe, Missing

Ending = Literal["answered", "budget", "provider_error", "tool_error", "paused", "handoff", "cancelled", "other_error"]
Outcome = Literal["ok", "failed", "paused", "handoff", "cancelled", "not_run"]
FinishReason = Literal["stop", "length", "tool_calls", "content_filter", "error", "other"]
Refusal = Literal["no_such_tool", "invalid_arguments"]
StopCause = Literal["context_overflow", "content_blocked"]
Role = Literal["system", "user", "assistant", "tool"]
Passing = Literal["start", "call", "handoff", "edge", "return"]
"""How an agent got control: with the run, in another's call, by a hand-off, by a graph's edge, or back from a call."""

NO_AGENT = -1

NO_ATTRIBUTES: Mapping[str, Any] = MappingProxyType({})


def _no_tools() -> Missing:
    return TOOL_DEFINITIONS_MISSING


def _no_documents(_: Any) -> Missing:
    return RETRIEVAL_DETAILS_MISSING


ATTACHMENT = "(attachment"
"""Opens the text that stands for a user's image or file: `(attachment 1f0c77a2)`. A hidden one has no digest."""


class Step(Struct, kw_only=True):
    position: int = 0
    span_id: str | None = None
    agent_name: str | None = None
    """The agent that held control. None for an agent with no name, and for the user, a harness or an evaluator."""
    agent_turn: int | None = None
    """Its place in the run's `agent_turns`."""


class RunStep(Step, kw_only=True):
    agent: int = 0
    """The agent that took the step or, for a sub-agent, that started it."""
    attributes: Mapping[str, Any] = NO_ATTRIBUTES


class ToolCall(RunStep, kw_only=True):
    """A call that the model asked for, whether or not anything executed it."""

    turn: int = 0
    name: Maybe[str]
    arguments: Maybe[Any]
    """Parsed JSON, out of any wrapper; the raw text when malformed. A scrubbed value inside it is Missing."""
    malformed: Maybe[bool]
    """The model wrote arguments that are not JSON. A value cut by telemetry is Missing instead."""
    outcome: Maybe[Outcome]
    """Only `ok` did the work. `paused` waits for approval, input or sign-in; `cancelled` was declined or cut off;
    `not_run` is for a run that is known to have stopped before executing it."""
    decided_by: str | None = None
    """The name of the rule that gave `outcome`, for a call that ran."""
    result: Maybe[Any]
    """Text or parsed JSON, out of any wrapper and free of per-call ids; None when there was none."""
    offered: Maybe[bool]
    """Its name is among the tools that the asking model call was given."""
    schema: Maybe[Mapping[str, Any] | None]
    """The JSON Schema of its arguments; None when the tool declares none or was not offered."""
    error_type: str | None = None
    error_message: Maybe[str] = ""
    """What a failed call said, from the span or the result. "" for a call that did not fail."""
    refusal: Maybe[Refusal | None] = None
    """Why the framework or a validator turned the call down. Missing when a failure's cause is hidden."""
    partly_hidden: Missing | None = None
    """Set when telemetry scrubbed or cut a part of the arguments or result, so equal values prove nothing."""
    read_documents: Callable[[Any], "Maybe[Sequence[Document]]"] = _no_documents
    """Reads `result` as a search's hits. A function, since only the rubric knows which tools are searches."""
    read_only: bool | None = None
    """What the tool's definition says of it, as MCP's `readOnlyHint` does; None when it does not say."""
    passes_control: bool = False
    """It ran a sub-agent, or handed over to another agent of the run. The work is that agent's, and not the call's."""
    failed_in: str | None = None
    """The name of the sub-agent that it ran, where the call came to nothing because that agent did."""
    user_turn: int = 0
    """How many times the user had spoken or acted in this run before the call."""


class ModelCall(RunStep, kw_only=True):
    turn: int = 0
    failed: bool
    finish_reason: Maybe[FinishReason]
    text: Maybe[str]
    has_text: Maybe[bool]
    """The reply holds more than white space. A skeleton message can show this while `text` is hidden."""
    requested_tools: Maybe[bool]
    written_calls: Maybe[Sequence[str]] = ()
    """The offered tools whose calls the reply writes out as text, and that nothing executed."""
    model: str | None = None
    error_type: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Document(Struct, kw_only=True):
    id: Maybe[str]
    score: Maybe[float]
    sources: tuple[str, ...] = ()
    """Other names that an answer may cite it by: a URL, a file name, a title."""
    text: Maybe[str] = ""
    metadata: Maybe[dict[str, Any]] = {}


class Retrieval(RunStep, kw_only=True):
    documents: Maybe[Sequence[Document]]
    """In the order returned."""
    failed: bool = False


class SubAgent(RunStep, kw_only=True):
    """A worker that was called, handed the run or reached by an edge; or an attempt to create one."""

    end_position: int = 0
    """The position of its last step, or its own when it has none."""
    number: int
    name: Maybe[str]
    task: Maybe[str]
    """The task and context that it was started with, without its own system prompt."""
    brief: str = ""
    """What the agent before it wrote in the call or hand-off. It is a part of `task`, and hidden with it."""
    via: Passing = "call"
    answer: Maybe[str | None]
    """Its report. After a hand-off, the words that it left with."""
    outcome: Maybe[Outcome]
    """How its turn ended. Whether it did its task is for the rubric to say."""
    is_cut_off: bool = False
    """A limit on its steps or tokens stopped it."""
    offered_tools: Callable[[], Maybe[Collection[str]]] = _no_tools
    inspections: Maybe[int] = 0
    """Tool calls and retrievals by it and by the agents under it."""
    role: Maybe[str | None] = None
    """Missing when its span dropped attributes, since the role may have been among them."""
    error_type: str | None = None
    error_message: Maybe[str] = ""


class Evaluation(Step, kw_only=True):
    """What an evaluator reported, unread: the rubric decides who is the judge and what it meant."""

    name: str | None
    result: Maybe[Any]
    """Parsed JSON or text. An evaluation event gives `{"label": ..., "score": ...}`, with the keys that it has."""
    failed: bool = False
    key: str = ""
    """A digest of the evaluation as it was sent: the same for a resent one, and different for another user's."""
    comment: str | None = None
    """What the evaluator wrote. It is content, so only `explain` shows it."""
    response_id: str | None = None
    """The model's response that it says that it is about."""
    named_by_span: bool = False
    """Its name is only that of its span, which may be content."""


class Message(Step, kw_only=True):
    role: Role
    text: Maybe[str]


class AgentTurn(RunStep, kw_only=True):
    """One stretch in which an agent held control. It stands at its first step, and is no step of its own."""

    via: Passing
    giver: str | None = None
    """The agent that it got control from."""
    worker: int = 0
    """The `number` of the sub-agent that has its task, report and outcome; 0 for the lead."""


class Conversation(Struct, kw_only=True):
    """What was said, in earlier turns (negative positions) and in this run."""

    messages: Sequence[Message] = ()
    """System, user and assistant text. Role `tool` is only for results that belong to no call of the agent."""
    earlier_calls: Sequence[ToolCall] = ()
    gap: Missing | None = None
    """Set when some of it is out of sight: hidden, trimmed or kept on the provider's side."""


class Run(Struct, kw_only=True):
    trace_id: str
    span_id: str
    """The top span; for a run whose top span never came, the id that its orphans name as their parent."""
    ending: Maybe[Ending]
    answer: Maybe[str | None]
    """The final answer; "" when it was empty, None when the run ended without one. Structured output is JSON."""
    ending_decided_by: str | None = None
    """The name of the rule that gave `ending`."""
    calls: Sequence[ToolCall] = ()
    model_calls: Sequence[ModelCall] = ()
    retrievals: Sequence[Retrieval] = ()
    sub_agents: Sequence[SubAgent] = ()
    evaluations: Sequence[Evaluation] = ()
    agent_turns: Sequence[AgentTurn] = ()
    conversation: Conversation = field(default_factory=Conversation)
    offered_tools: Callable[[], Maybe[Collection[str]]] = _no_tools
    """The names of the tools that the top agent was given. A function, since few runs need it."""
    stopped_on_tool: bool = False
    """`ending` is budget only because the run stops at a tool request or result. The rubric may know better."""
    stop_cause: Maybe[StopCause | None] = None
    """Set when the context's size, or a filter, guardrail or provider's refusal, is what ended the run."""
    error_type: str | None = None
    """Of the error that ended the run."""
    output_type: Literal["json"] | None = None
    output_schema: Mapping[str, Any] | None = None
    incomplete_reason: str | None = None
    """Set when spans are known to be lost, so any list of steps may be short."""
    hidden_calls: Missing | None = None
    """Set when the trace is whole but may hold tool calls that it does not show."""
    hidden_evaluations: Missing | None = None
    """Set when events were dropped that may have held a verdict."""
    hidden_attributes: Missing | None = None
    """Set when the top span is lost or dropped attributes, so an attribute that is not there may have been."""
    attributes: Mapping[str, Any] = NO_ATTRIBUTES
    """The top span's attributes over the resource's."""
    stack: str = ""
    """The framework or instrumentation that traced it. No rule reads it."""
    environment: str | None = None
    service_name: str | None = None
    agent_name: str | None = None
    model: str | None = None
    version: str | None = None
    conversation_id: str | None = None
    start_ns: int | None = None
    end_ns: int | None = None
    sampling_weight: float = 1.0
    """How many runs this one stands for, under the sampler that kept it."""
    input_tokens: int | None = None
    output_tokens: int | None = None

    def steps(self) -> list[Step]:
        """Every step in order, after those of earlier turns. A reply's words are its model call's, and no step."""
        said = self.conversation
        kinds = (said.messages, said.earlier_calls, self.model_calls, self.calls, self.retrievals, self.sub_agents)
        numbered = {step.position: step for steps in (*kinds, self.evaluations) for step in steps}
        return [numbered[position] for position in sorted(numbered)]


def total_tokens(replies: Sequence[ModelCall]) -> tuple[int | None, int | None]:
    """Input and output tokens. A sum that leaves out a reply would understate, but a failed call may have none."""
    inputs = [reply.input_tokens for reply in replies if not (reply.input_tokens is None and reply.failed)]
    outputs = [reply.output_tokens for reply in replies if not (reply.output_tokens is None and reply.failed)]
    return _total(inputs), _total(outputs)


def _total(counts: list[int | None]) -> int | None:
    return sum(filter(None, counts)) if counts and None not in counts else None
