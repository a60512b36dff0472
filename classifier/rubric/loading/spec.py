"""The rubric file's format. Conditions are left as plain data here; the language's compiler checks them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from classifier.model.bucket import Route
from classifier.model.record import Severity
from classifier.model.run import Ending, FinishReason, Outcome, Refusal, StopCause
from classifier.rubric.hiding import EvidenceKind
from classifier.rubric.parameters import FileModel
from classifier.rubric.wording import Language

IDENTIFIER = r"^[a-z][a-z0-9_]{0,62}$"

REQUIRED_CASES = {
    "fires": "one that fires",
    "quiet": "a near miss that stays quiet",
    "unavailable": "one with its evidence removed, which is unavailable",
}

Expectation = Literal["fires", "quiet", "unavailable", "not_applicable"]
ConditionData = dict[str, Any]
_one_or_many = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class CaseDocument(FileModel):
    id: str
    score: float | None = None
    text: str = ""
    metadata: dict[str, Any] = Field(default_factory=dict)


class CaseStep(FileModel):
    """One step. Give exactly one of `user`, `system`, `say`, `call`, `sub_agent` and `retrieve`."""

    user: str | None = None
    """A user's message."""
    system: str | None = None
    """A system message."""
    say: str | None = None
    """The model's reply. The last one is the answer, if no call follows it."""
    call: str | None = None
    """The name of a tool that the model calls."""
    sub_agent: str | None = None
    """The name of a sub-agent that is started."""
    retrieve: list[CaseDocument] | None = None
    """The documents that a retrieval returns, each with `id`, `score`, `text` and `metadata`."""
    agent: str | None = None
    """The agent that takes this step and those after it. A change of agent is a hand-off."""
    arguments: Any = None
    """A call's arguments. Plain text stands for malformed JSON."""
    text: str = ""
    """What the model wrote beside a call."""
    written_call: str | None = None
    """A tool whose call the reply writes out as text."""
    result: Any = "ok"
    """A call's result, or a sub-agent's answer."""
    error: str | None = None
    """Makes the call, reply or sub-agent fail with this message."""
    error_type: str | None = None
    """The class or code of a call's error."""
    outcome: Outcome | None = None
    """A call's outcome, where it is neither ok nor failed."""
    refusal: Refusal | None = None
    """Why the framework turned the call down, where `error` does not say."""
    read_only: bool | None = None
    """What the tool's annotations say of it."""
    parallel: bool = False
    """The call was asked for in the same reply as the one before it."""
    finish_reason: FinishReason = "stop"
    """A reply's finish reason."""
    task: str = "Do the task."
    """What the sub-agent was given."""
    role: str | None = None
    """The sub-agent's role."""
    inspections: int = 0
    """The sub-agent's tool calls and retrievals."""
    attributes: dict[str, Any] = Field(default_factory=dict)
    """The span's attributes."""

    @model_validator(mode="after")
    def _one_kind(self) -> "CaseStep":
        kinds = ("user", "system", "say", "call", "sub_agent", "retrieve")
        if sum(getattr(self, kind) is not None for kind in kinds) != 1:
            raise ValueError(f"a step has exactly one of {', '.join(kinds)}")
        return self


class CaseRun(FileModel):
    """A run, written short."""

    steps: list[CaseStep] = Field(default_factory=list)
    """What happened, in order."""
    earlier: list[CaseStep] = Field(default_factory=list)
    """The steps of the conversation's earlier turns, which this run has as its history."""
    ending: Ending | None = None
    """Unset, it follows from the last step."""
    stop_cause: StopCause | None = None
    """Set when the context's size or a filter stopped the model."""
    tools: dict[str, dict[str, Any] | None] | None = None
    """The offered tools, each with its schema. Unset, every tool that is called was offered."""
    judge: Any = None
    """The judge's result."""
    evaluations: dict[str, Any] = Field(default_factory=dict)
    """Other evaluators' results, by name: a label, a score, or `{label, score}`."""
    attributes: dict[str, Any] = Field(default_factory=dict)
    """The top span's attributes. `service.name` and `gen_ai.agent.name` give the labels."""
    output_type: Literal["json"] | None = None
    """The declared output type."""


class Case(FileModel):
    """With neither `run` nor `file`, a case reuses the bucket's first case that fires."""

    name: str
    expect: Expectation
    run: CaseRun | None = None
    file: str | None = None
    """A file that `classify` can read and that holds one run, relative to this file."""
    span_id: str | None = None
    """Which run of the file is meant, when it holds several: the `span_id` of its record."""
    hide: Annotated[list[EvidenceKind], _one_or_many] = Field(default_factory=list)
    """Kinds of evidence to take out of the run."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Parameters for this case alone."""

    @property
    def has_run(self) -> bool:
        return bool(self.run or self.file)


class Alert(FileModel):
    route: Route = "ticket"
    """Whether a rise pages someone, opens a ticket or does neither."""
    ceiling: float | None = Field(None, ge=0, le=1)
    """The highest rate that is allowed, whatever the baseline. With 0, one run alerts and fails the gate."""
    team: str | None = None
    """Who owns the bucket."""


class BucketSpec(FileModel):
    """A new bucket, or, with the id of one that is already there, the keys of it to change."""

    id: str = Field(pattern=IDENTIFIER)
    """Its name in records and metrics: lower case, digits and underscores."""
    title: str | None = Field(None, max_length=80)
    """A few plain words that reports show beside the id."""
    description: str | None = None
    """When it fires, in a sentence."""
    severity: Severity | None = None
    """`critical`, `major` or `minor`."""
    fix: str | None = None
    """The one thing to do about it."""
    scope: ConditionData | None = None
    """The runs that it is measured on. Its cases ignore this."""
    applies_when: Annotated[list[ConditionData], _one_or_many] = Field(default_factory=list)
    """Its preconditions. Each may have `otherwise`, the reason that is recorded when it is false."""
    rule: ConditionData | None = None
    """When it fires."""
    detector: str | None = None
    """In place of `rule`: a Python function, as `FILE.py:NAME` or an entry point in `trace_classifier.detectors`."""
    uses: list[str] = Field(default_factory=list)
    """The rubric's own parameters that the detector reads."""
    shadow: bool = False
    """Measure and count it, but never let it set the outcome or alert."""
    before: str | None = None
    """Put it ahead of this bucket in the order that picks the primary one. A new bucket otherwise goes last."""
    alert: Alert = Field(default_factory=Alert)
    """`route` (`page`, `ticket` or `none`), a `ceiling` on its rate from 0 to 1, and the owning `team`."""
    cases: list[Case] = Field(default_factory=list)
    """At least one each that fires, is quiet and is unavailable. They add to the cases that the bucket inherits."""

    def is_whole(self) -> bool:
        """It has all that a new bucket needs, and so does not depend on one that it changes."""
        defined = all((self.description, self.severity, self.fix, self.rule or self.detector))
        return defined and {case.expect for case in self.cases} >= REQUIRED_CASES.keys()

    def definition(self) -> dict[str, Any]:
        """The keys that say when it fires."""
        return self.model_dump(include={"scope", "applies_when", "rule", "detector"}, exclude_defaults=True)


class Scope(FileModel):
    """What is different for some runs. Where several match, the later one's parameters win."""

    when: ConditionData
    parameters: dict[str, Any] = Field(default_factory=dict)
    waive: list[str] = Field(default_factory=list)
    """Buckets or packs that these runs' stack can never show."""
    skip: list[str] = Field(default_factory=list)
    """Buckets or packs that do not concern these runs."""


class PackFile(FileModel):
    """Buckets that belong together. The pack's name is its file's."""

    format: Literal[1] = 1
    """The version of this file format."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Values for the shipped parameters, and for any of its own."""
    phrases: dict[str, Language] = Field(default_factory=dict)
    """Phrases for the text rules, by language."""
    buckets: list[BucketSpec] = Field(default_factory=list)
    """New buckets, and changes to inherited ones."""


class RubricFile(PackFile):
    """A rubric: the buckets in force, their order and their parameters."""

    name: str | None = Field(None, min_length=1, max_length=100)
    """Its name in records; the file's when unset."""
    extends: str | None = "default"
    """`default`, the path of another rubric, or null to start with no buckets."""
    packs: list[str] | None = None
    """The packs to have, in place of the inherited ones: shipped names, or paths of pack files."""
    drop: list[str] = Field(default_factory=list)
    """Buckets or packs to leave out."""
    order: list[str] = Field(default_factory=list)
    """Buckets to put first, in this order."""
    scopes: list[Scope] = Field(default_factory=list)
    """What is different for some runs."""
