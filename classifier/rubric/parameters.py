"""The parameters that the shipped facts and packs read. Their defaults are in configs/rubric/default.yaml."""

from functools import cached_property, partial
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from classifier.model.caching import by_name
from classifier.model.evaluation_labels import spelling
from classifier.model.missing import Maybe
from classifier.model.tools import NAME_CHARS, ToolKind, read_tool_name
from classifier.rubric.facts.json_schemas import check_schema
from classifier.rubric.patterns import name_matcher, searcher
from classifier.rubric.values import source_spellings

OWN = "own."
"""Before the name of a rubric's own parameter, where a shipped one has that name too."""


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _valid_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    searcher(patterns)
    return patterns


def _valid_allowed_values(allowed: dict[str, list[Any]]) -> dict[str, list[Any]]:
    for key in allowed:
        if "." not in key:
            raise ValueError(f"write {key!r} as tool.parameter")
    return allowed


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Patterns = Annotated[Names, AfterValidator(_valid_patterns)]


def _label_list(value: Any) -> Any:
    labels = value if isinstance(value, list | tuple) else [value]
    return [str(label).lower() if isinstance(label, bool) else label for label in labels]


Labels = Annotated[tuple[str, ...], BeforeValidator(_label_list)]


class FileModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Evaluator(FileModel):
    """How to read one evaluator's results."""

    passes: Labels = Field((), alias="pass")
    """Labels that are a pass."""
    fails: Labels = Field((), alias="fail")
    """Labels that are a fail."""
    at_least: float | None = None
    """The least score that is a pass."""
    at_most: float | None = None
    """The greatest score that is a pass."""

    @model_validator(mode="after")
    def _decides(self) -> Self:
        if not self.has_labels and self.at_least is None and self.at_most is None:
            raise ValueError("give `pass` or `fail` labels, or the scores that pass with `at_least` or `at_most`")
        if both := [label for label in self.passes if spelling(label) in map(spelling, self.fails)]:
            raise ValueError(f"{both[0]!r} is both a `pass` and a `fail`")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("no score can pass, since `at_least` is above `at_most`")
        return self

    @property
    def has_labels(self) -> bool:
        return bool(self.passes or self.fails)

    @cached_property
    def labels(self) -> dict[str | None, bool]:
        """True for a pass, by each label's `spelling`."""
        return {word: label in self.passes for label in (*self.passes, *self.fails) if (word := spelling(label))}


class Parameters(FileModel):
    """A rubric may add parameters of its own, which its rules read as `$name`."""

    model_config = ConfigDict(extra="allow")

    judge_required: bool
    """Every run must end with a judge's verdict, as `agent.judge.required` says of one."""
    judge_later: bool
    """Every run is judged, but the verdict comes after its record, as feedback."""
    unattended: bool
    """Nobody is there to answer a question, as `agent.unattended` says of one run."""
    citations_required: bool
    """Every answer must cite its sources, as `agent.citations.required` says of one."""
    judge_name: str | None
    """The evaluator or tool that is the judge. Unset, every evaluator is, and any fail is a fail."""
    judge_tools: Names
    """Tools whose result is a verdict."""
    judge_threshold: float | None
    """The least score that is a pass, for a judge that gives only a score."""
    evaluators: dict[str, Evaluator]
    """By evaluator's name, its `pass` and `fail` labels, or the scores that pass: `at_least`, `at_most`."""
    required_checks: Names
    """Tools that must have succeeded before the agent claims success."""
    terminal_tools: Names
    """Tools on which a run may properly end."""
    handoff_tools: Names
    """Tools that pass the conversation on."""
    escalation_tools: Names
    """Tools that bring in a person, besides `handoff_tools`."""
    clarify_tools: Names
    """Tools that ask a person for input."""
    message_tools: Names
    """Tools that send the agent's reply to the user."""
    polling_tools: Names
    """Tools that may rightly get the same result again and again. Their calls are never a loop."""
    repeatable_tools: Names
    """Tools whose same call is meant to be made again, as a click is. Shells need no listing."""
    wrapper_tools: Names
    """Tools that run another tool, which an argument such as `tool_name` names."""
    write_tools: Names
    """All the tools that change something. When it is empty, annotations and names decide."""
    read_tools: Names
    """Tools that only read, whatever their annotations and names suggest."""
    spawn_tools: Names
    """Tools that start a sub-agent."""
    verifier_agents: Names
    """Sub-agents that are verifiers, besides those with `agent.role: verifier`."""
    retrieval_tools: Names
    """Tools that return a list of documents. Their calls are the retrievals of a run with no retrieval span."""
    allowed_values: Annotated[dict[str, list[Any]], AfterValidator(_valid_allowed_values)]
    """The values that an argument may have: `{tool.parameter: [values]}`."""
    answer_schema: Annotated[dict[str, Any], AfterValidator(check_schema)] | None
    """A JSON Schema that every answer must satisfy."""
    loop_repeats: int = Field(ge=2)
    """How often the same call must get the same result to be a loop."""
    loop_cycle_length: int = Field(ge=1, le=32)
    """The most calls that a repeating cycle may have."""
    empty_searches: int = Field(ge=2)
    """How many different look-ups must come back empty for a search to be fruitless."""
    communication_checks: Names
    """The judge's groups of checks that something was told to the user."""
    regression_checks: Names
    """The judge's groups of checks that passed before the run."""
    min_retrieval_score: float | None
    """The score that the best retrieved document must reach."""
    corpus_index: tuple[str, ...] | None
    """The ids of all sources that exist, or the path of a file with one a line."""
    recurrence_label: Literal["rule", "declared"]
    """A checkpoint's label: its primary bucket (`rule`) or `agent.failure.label` (`declared`)."""
    placeholder_patterns: Patterns
    """What a redaction placeholder looks like."""
    unknown_method_patterns: Patterns
    """How a back end says that it has no such API or method. A group, if one matches, is the name."""
    unregistered_tools_patterns: Patterns
    """How a spawn fails when the tools named for the sub-agent do not exist."""
    empty_result_patterns: Patterns
    """How a look-up says that it found nothing."""
    detector_seconds: float = Field(gt=0, le=60)
    """How long a Python detector may take on one run."""

    @cached_property
    def tools(self) -> "Tools":
        return Tools(self)

    def evaluator(self, name: str | None) -> Evaluator | None:
        """The entry with this very name, or else the first whose pattern it matches."""
        matching = (own for pattern, own in self.evaluators.items() if name_matcher((pattern,))(name or ""))
        return self.evaluators.get(name or "") or next(matching, None)

    def for_own_rules(self) -> dict[str, Any]:
        """The values as a rubric's own rules read them: its own parameter hides a shipped one of the same name."""
        values = {name: getattr(self, name) for name in Parameters.model_fields} | (self.model_extra or {})
        own = {name.removeprefix(OWN): value for name, value in values.items() if name.startswith(OWN)}
        return {name: value for name, value in values.items() if not name.startswith(OWN)} | own

    @cached_property
    def corpus_spellings(self) -> frozenset[str]:
        return frozenset(spelling for name in self.corpus_index or () for spelling in source_spellings(name))


class Tools:
    """Tests of a tool's name against the parameters' lists. Each is Missing for a hidden name that may be listed."""

    def __init__(self, given: Parameters) -> None:
        controls = (*given.terminal_tools, *given.handoff_tools, *given.clarify_tools, *given.judge_tools)
        self.is_terminal = name_matcher(given.terminal_tools)
        self.is_handoff = name_matcher(given.handoff_tools)
        self.is_clarify = name_matcher(given.clarify_tools)
        self.is_message = name_matcher(given.message_tools)
        self.is_polling = name_matcher(given.polling_tools)
        self.is_repeatable = name_matcher(given.repeatable_tools)
        self.is_wrapper = name_matcher(given.wrapper_tools)
        self.is_spawn = name_matcher(given.spawn_tools)
        self.is_retrieval = name_matcher(given.retrieval_tools)
        self.reaches_a_person = name_matcher((*given.handoff_tools, *given.escalation_tools))
        self.may_reach_the_user = name_matcher((*given.message_tools, *controls))
        judges = (given.judge_name,) if given.judge_name else given.judge_tools
        self.is_judge = name_matcher(judges)
        self.is_rare = name_matcher((*judges, *given.spawn_tools, *given.retrieval_tools, *given.required_checks))
        """A call of it makes a run irregular. See engine/plans.py."""
        self.find_placeholder = searcher(given.placeholder_patterns)
        self.has_placeholder = by_name(lambda name: type(name) is not str or self.find_placeholder(name))
        self._writes, self._reads, self._controls = given.write_tools, given.read_tools, controls
        self.stated_kind = {hint: by_name(partial(self._kind, hint)) for hint in (None, True, False)}
        """By a tool's `read_only` annotation, what its name then says that it does; None where nothing says."""
        self.may_write = {hint: by_name(partial(self._may_write, hint)) for hint in (None, True, False)}
        """Likewise, False where the name is enough to show that its calls change nothing."""

    def _may_write(self, read_only: bool | None, name: Maybe[str]) -> bool:
        is_plain = isinstance(name, str) and not self.is_wrapper(name)
        return not is_plain or self._kind(read_only, str(name)) in ("write", None)

    def _kind(self, read_only: bool | None, name: str) -> ToolKind | None:
        """The rubric decides first, then the tool's annotation, then its name."""
        name, guess = name[:NAME_CHARS], read_tool_name(name).kind
        if name_matcher(self._writes)(name):
            return "write"
        if name_matcher(self._reads)(name):
            return "read"
        if name_matcher(self._controls)(name) or (guess != "write" and self.is_message(name)):
            return "neither"
        if read_only or self._writes:
            return "neither" if guess == "neither" else "read"
        return "write" if read_only is False else guess
