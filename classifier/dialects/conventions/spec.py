"""The format of a convention: a YAML file that says where a family of spans keeps each thing."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from classifier.config.validation import explain
from classifier.config.yamlfile import read_yaml
from classifier.model.errors import UsageError

SpanKind = Literal[
    "agent", "workflow", "chain", "model", "tool", "retrieval", "evaluator", "guardrail", "create", "other"
]
"""A workflow runs agents or steps and may be a run's top. A chain is a framework's step, or a top when outermost."""


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _words(value: Any) -> Any:
    return [str(word).lower() if isinstance(word, int) else word for word in _listed(value)]


Words = Annotated[tuple[str, ...], BeforeValidator(_words)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Location(_Strict):
    """Where a value is. An attribute's name alone is short for `{attribute: NAME}`."""

    attribute: str | None = None
    """An attribute's name. It may hold a `*` in a convention that says which spans it is for."""
    event: str | None = None
    """Read the attribute from the span's event of this name, or from any event for `*`."""
    span: Literal["name"] | None = None
    """Read the span's name in place of an attribute."""
    path: str | None = None
    """Keys and indexes, joined by dots, that lead into the value's JSON."""
    like: str | None = None
    """A pattern with one `*`. The value counts only if it fits, and is then the part that `*` stands for."""
    starts_with: str = ""
    """The value counts only if it is text that starts so."""
    equals: Words = ()
    """The value counts only if it is one of these. Case does not matter."""
    gives: str | None = None
    """What to take as the value, whenever there is one."""
    hidden: Words = ()
    """What the instrumentation writes in place of content that it withholds."""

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


Locations = Annotated[tuple[Location, ...], BeforeValidator(_listed)]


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
    kinds: Annotated[tuple[Kinds, ...], BeforeValidator(_listed)] = ()
    """`from` is a location, and `values` gives each kind the values that mean it. Case does not matter, and `*` stands
    for any text. It may be a list of such pairs."""
    fields: Fields = Fields()
    """Where each value is."""

    @property
    def is_general(self) -> bool:
        """It applies to every span."""
        return not (self.when or self.scopes or self.span_names)

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        """Such locations would be tried on every span of every service."""
        located = [kinds.source for kinds in self.kinds] + [getattr(self.fields, name) for name in Fields.model_fields]
        open_ended = any(one.span or "*" in (one.attribute or "") for locations in located for one in locations)
        if open_ended and self.is_general:
            raise ValueError("to read `span: name` or an attribute with `*`, give `when`, `scopes` or `span_names`")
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
