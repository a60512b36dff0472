"""The format of a convention: a YAML file that says where a family of spans keeps each thing."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from classifier.config.validation import explain
from classifier.config.yamlfile import read_yaml
from classifier.model.errors import UsageError
from classifier.model.run import Ending, FinishReason, Refusal, Role, StopCause

SpanKind = Literal[
    "agent", "workflow", "chain", "model", "tool", "retrieval", "evaluator", "guardrail", "create", "other"
]
"""A workflow runs agents or steps and may be a run's top. A chain is a framework's step, or a top when outermost."""


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _words(value: Any) -> Any:
    return [str(word).lower() if isinstance(word, int) else word for word in _listed(value)]


T = TypeVar("T")
Listed = Annotated[tuple[T, ...], BeforeValidator(_listed)]
"""One alone is short for a list of one."""
Words = Annotated[tuple[str, ...], BeforeValidator(_words)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Filter(_Strict):
    """Which part of a value counts, and when."""

    path: str | None = None
    """Keys and indexes, joined by dots, that lead into the value's JSON."""
    like: str | None = None
    """A pattern with one `*`. The value counts only if it fits, and is then the part that `*` stands for."""
    starts_with: str = ""
    """The value counts only if it is text that starts so."""
    contains: str = ""
    """The value counts only if it has this text in it."""
    equals: Words = ()
    """The value counts only if it is one of these. Case does not matter."""
    gives: str | None = None
    """What to take as the value, whenever there is one."""
    hidden: Words = ()
    """What the instrumentation writes in place of content that it withholds."""


class Location(Filter):
    """Where a value is. An attribute's name alone is short for `{attribute: NAME}`."""

    attribute: str | None = None
    """An attribute's name. It may hold a `*` in a convention that says which spans it is for."""
    event: str | None = None
    """Read the attribute from the span's event of this name, or from any event for `*`."""
    span: Literal["name"] | None = None
    """Read the span's name in place of an attribute."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"attribute": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.attribute is None) == (self.span is None):
            raise ValueError("give either `attribute` or `span: name`")
        if self.like is not None and self.like.count("*") != 1:
            raise ValueError("`like` must hold one `*`")
        return self


Locations = Listed[Location]


class Kinds(_Strict):
    """Which values make a span of which kind. Case does not matter, and `*` stands for any text."""

    source: Locations = Field(alias="from")
    values: dict[SpanKind, Words]


class Fields(_Strict):
    """Each is one location, or a list in which the first that a span has counts."""

    input: Locations = ()
    """A model call's whole request, a tool's arguments, or an agent's task"""
    output: Locations = ()
    """A model call's whole response, a tool's result, a retrieval's documents, or an agent's answer"""
    messages: Locations = ()
    """The messages that a model or an agent was sent"""
    instructions: Locations = ()
    """The system prompt, where it is apart from the messages"""
    tools: Locations = ()
    """The definitions, or the names, of the tools that a model or an agent was offered"""
    reply: Locations = ()
    """The messages that a model or an agent gave back"""
    exchange: Locations = ()
    """The messages that a model was sent, and then its reply, in one list"""
    reply_text: Locations = ()
    """A reply's words, where they are apart from its calls"""
    reply_calls: Locations = ()
    """A reply's tool calls, where they are apart from its words"""
    answer: Locations = ()
    """An agent's answer, to be taken as it is"""
    documents: Locations = ()
    """A retrieval's documents, where they are not its `output`"""
    finish_reason: Locations = ()
    """Why a model stopped writing"""
    stop_reason: Locations = ()
    """Why an agent stopped, in the words that a transcript's `stop_reason` takes"""
    error: Locations = ()
    """Something that only a failed span has. A span's error status needs no location."""
    error_type: Locations = ()
    """The error's class or code"""
    error_message: Locations = ()
    """What the error said"""
    scrubbed: Locations = ()
    """Something that only a span has in which a scrubber replaced values"""
    purpose: Locations = ()
    """What a model call is for, such as `title` or `compaction`, which marks a side call"""
    tool_name: Locations = ()
    """The tool's name; the span's name by default"""
    call_id: Locations = ()
    """The id that joins a tool span to the model's request"""
    arguments: Locations = ()
    """A tool's arguments, where they are not its `input`"""
    result: Locations = ()
    """A tool's result, where it is not its `output`"""
    tool_schema: Locations = ()
    """The JSON Schema of a tool's arguments"""
    agent_name: Locations = ()
    """The agent's name; the span's name by default"""
    worker_name: Locations = ()
    """On a tool's span, the name of the agent that it runs, where that agent has no span"""
    node_name: Locations = ()
    """The name of the graph's node that an agent or a model call runs in"""
    team_id: Locations = ()
    """On an agent's span or its parent, the id of a team that has no span round its agents"""
    model: Locations = ()
    """The model's name"""
    input_tokens: Locations = ()
    """Tokens read"""
    output_tokens: Locations = ()
    """Tokens written"""
    conversation_id: Locations = ()
    """The id that the turns of one conversation share"""
    parameters: Locations = ()
    """A model call's other parameters, as a JSON object"""
    output_type: Locations = ()
    """`json` when the answer must be JSON"""
    output_schema: Locations = ()
    """The JSON Schema that the answer must fit"""


class Match(_Strict):
    """Conditions on a span, which must all hold. `{}` fits any span."""

    kind: Listed[SpanKind] = ()
    """Its kind so far is one of these"""
    named: Words = ()
    """Its name is one of these, where `*` stands for any text"""
    scope: Words = ()
    """Its instrumentation scope is one of these"""
    status: Listed[Literal["unset", "ok", "error"]] = ()
    """Its status is one of these"""
    has: Locations = ()
    """Each of these locations has a value"""
    failed: bool | None = None
    """Whether it failed"""
    dropped_attributes: bool | None = None
    """Whether the SDK dropped some of its attributes"""
    error_type: Words = ()
    """It raised an error of one of these classes"""
    parent: "Match | None" = None
    """Its parent fits this"""
    child: "Match | None" = None
    """One of its children fits this"""
    unless: Listed["Match"] = ()
    """It fits none of these"""


class KindRule(Match):
    then: SpanKind
    keeps_only: Listed[Literal[tuple(Fields.model_fields)]] = ()  # type: ignore[valid-type]
    """The only fields that are read from the span"""


class CallRule(Match):
    result: Literal["none"] | Filter | None = None
    """The call has no result, or one that passes this filter"""
    then: Literal["paused", "handoff", "cancelled"]


class EndingRule(Match):
    last_model: Match = Match()
    """The span of the agent's last model call fits this, or its own if it made none"""
    unexecuted: bool = False
    """That call asked for tools, and none ran"""
    model_calls_over: Location | None = None
    """The agent made more model calls than the number at this location"""
    model_calls_reach: Location | None = None
    """It made at least that many"""
    then: Ending | Literal["unknown"]


class Traits(_Strict):
    """How a framework's spans differ from what the conventions lead one to expect. The first rule that fits decides."""

    recognised_by: Listed[Match] = ()
    """Matches for its spans when they come under another scope. All spans of that scope then have its traits."""
    kinds: Listed[KindRule] = ()
    """Matches, each with the kind that such a span has in `then`, and optionally the fields that it `keeps_only`"""
    calls: Listed[CallRule] = ()
    """Matches for a tool span of the last turn, with `then` as `paused`, `handoff` or `cancelled`. `result` may be
    `none`, or a location's filters."""
    endings: Listed[EndingRule] = ()
    """Matches for the agent's span, with `then` as an ending or `unknown`. They may add a match for `last_model`,
    `unexecuted: true`, and the location of a step limit in `model_calls_over` or `model_calls_reach`."""
    unlisted_tools: str | None = None
    """The attributes of the agent's span, with a `*`, that name tools which no list of tools has"""
    default_names: Words = ()
    """Names of agents' spans that are not the agent's own, where `*` stands for any text. In a team, the agent goes by
    its tool's name or its `node_name`."""
    relays: Words = ()
    """How the messages begin in which it tells an agent, in the user's name, what another did"""
    closing_key: str | None = None
    """The key of a manager's JSON answer. If it is null, the last speaker answered."""
    unexported_worker: re.Pattern[str] | None = None
    """A regular expression that captures a spanless worker's name in its caller's error"""
    workers_run_beside: bool = False
    """An agent that a tool runs is traced beside the tool's agent, and not under the tool"""
    announces_budget: bool = False
    """It always says when a limit stopped the run, so stopping on a tool call does not show one"""
    traces_every_request: bool = False
    """Every tool request leaves a span or an error, so a hidden reply with neither asked for nothing"""
    stops_on_tool_turns: bool = False
    """Its finish reason is `stop` for a reply that asks for tools, too"""
    replies_omit_calls: bool = False
    """A reply's calls show only in the messages of the next model call"""
    results_are_json: bool = False
    """It writes every real result as JSON, so prose is an error's message"""


_Signal = Literal["paused", "handoff", "cancelled"]
_Part = Literal["text", "call", "result", "attachment", "unspoken", "summary", "retry", "tool_list"]
_ProviderPart = Literal["provider_call", "built_in_call", "approval_request", "approval"]


class WordTables(_Strict):
    """Each table gives a meaning the words that have it, in which `*` stands for any text."""

    errors: dict[Literal[_Signal, "budget", "cut_reply", "generic"], Words] = {}
    """Exception classes that mean `paused`, `handoff`, `cancelled`, `budget` or a `cut_reply`, or are `generic`"""
    messages: dict[Literal[_Signal, StopCause, Refusal, "withheld", "uninformative"], Words] = {}
    """Error messages that mean `paused`, `handoff`, `cancelled`, `context_overflow`, `content_blocked`, `no_such_tool`
    or `invalid_arguments`, or are `withheld` or `uninformative`"""
    results: dict[Literal["ok", "failed", "budget"], Words] = {}
    """Texts that tools return, as `ok` or `failed`, and the notices of a spent `budget` that stand in for an answer"""
    tools: dict[Literal["output", "ending", "handoff"], Words] = {}
    """Tools that only take the `output`, are a call `ending` the run, or make a `handoff`"""
    operations: dict[SpanKind, Words] = {}
    """The first words of spans' names, by the kind that they give a span whose attributes name none"""
    models: dict[Literal["stops_on_tool_turns"], Words] = {}
    """Models that have the trait `stops_on_tool_turns` under any framework"""
    stop_reasons: dict[Ending, Words] = {}
    """A run's stop reasons, by its `ending`"""
    finish_reasons: dict[FinishReason, Words] = {}
    """A reply's finish reasons, by its `finish_reason`"""
    roles: dict[Role, Words] = {}
    """Names for `system`, `user`, `assistant` and `tool`"""
    parts: dict[Literal[_Part, _ProviderPart], Words] = {}
    """The types of a message's parts, as `text`, `call`, `result`, `attachment` or `unspoken`"""


class Convention(_Strict):
    format: Literal[1] = 1
    """The version of this file format."""
    name: str
    """What `doctor` calls it."""
    content_switch: str | None = None
    """How to turn content capture on, for `doctor` to pass on."""
    scopes: Words = ()
    """It applies only to spans of these instrumentation scopes."""
    when: Words = ()
    """It applies only to spans that have one of these attributes."""
    span_names: Words = ()
    """It applies only to spans with exactly one of these names. Of these three conditions, any one is enough."""
    kinds: Listed[Kinds] = ()
    """`from` is a location, and `values` gives each kind the values that mean it. Case does not matter, and `*` stands
    for any text. It may be a list of such pairs."""
    fields: Fields = Fields()
    """Where each value is."""
    traits: Traits | None = None
    """How the framework behaves, where the general rules would misread it."""
    words: WordTables = WordTables()
    """What it calls things. These hold for every trace and transcript, whichever spans the convention is for."""

    @property
    def is_general(self) -> bool:
        """Whether it applies to every span."""
        return not (self.when or self.scopes or self.span_names)

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        """Such locations would be tried on every span of every service."""
        located = [kinds.source for kinds in self.kinds] + [getattr(self.fields, name) for name in Fields.model_fields]
        open_ended = any(one.span or "*" in (one.attribute or "") for locations in located for one in locations)
        if open_ended and self.is_general:
            raise ValueError("to read `span: name` or an attribute with `*`, give `when`, `scopes` or `span_names`")
        if self.traits and self.is_general and not (self.traits.recognised_by or self.kinds):
            raise ValueError("to say whose `traits` they are, give `scopes`, `when` or `traits.recognised_by`")
        return self


def load_conventions(path: Path) -> list[Convention]:
    """A file holds one convention or a list of them. Raises UsageError, with the file and line of each problem."""
    document = read_yaml(path)
    listed = isinstance(document.data, list)
    conventions, problems = [], []
    for number, entry in enumerate(document.data if listed else [document.data]):
        try:
            conventions.append(Convention.model_validate(entry))
        except ValidationError as error:
            within = (number,) if listed else ()
            problems += [f"{document.where((*within, *at))}: {problem}" for at, problem in explain(error, Convention)]
    if problems:
        raise UsageError("\n  ".join(problems))
    return conventions
