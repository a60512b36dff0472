"""One run under one set of parameters, with what has been worked out about it so far."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeAlias, TypeVar

from classifier.model.attributes import as_flag, read_attribute
from classifier.model.missing import SPANS_MISSING, Maybe, Missing
from classifier.model.run import Run
from classifier.rubric.logic import Truth
from classifier.rubric.parameters import Parameters
from classifier.rubric.wording.phrases import PhraseKind
from classifier.rubric.wording.reader import ENDING_CHARS, Text, Wording, part_to_read
from classifier.rubric.wording.terms import Claim

T = TypeVar("T")
Item = TypeVar("Item")
Items: TypeAlias = tuple[Sequence[Any], Missing | None]
"""The visible items, and why there may be more."""

HIDDEN_ATTRIBUTES: Mapping[str, Any] = {}
"""Stands for a step's attributes once a case has hidden them."""

STEP_BUDGET = 2_000_000
"""Items that one rule may visit on one run. A count, not a time, so that every machine gives the same verdict."""


class RuleTimeout(BaseException):
    """A rule ran past its limit. Not an Exception, so that a detector's own `except Exception` does not swallow it."""


class Facts:
    def __init__(
        self,
        run: Run,
        parameters: Parameters,
        wording: Wording,
        aliases: Mapping[str, str],
        late_verdict: bool | None = None,
    ) -> None:
        self.run = run
        self.parameters = parameters
        self.tools = parameters.tools
        self.wording = wording
        self.aliases = aliases
        self.lost = SPANS_MISSING if run.incomplete_reason else None
        self.calls_gap = run.hidden_calls if self.lost is None else self.lost
        self.memo: dict[object, Any] = {}
        self.errors: dict[str, Exception] = {}
        self.outer: Any = None
        self.budget = STEP_BUDGET
        self.is_regular = False
        """Set once the run is known to have no judge, team, retrieval, checkpoint or gap. See engine/plans.py."""
        self.recurs: Truth = False
        self.late_verdict = late_verdict
        """Whether a judge that is still to come is supposed to pass the run. None supposes nothing."""

    def spend(self, steps: int) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise RuleTimeout

    def attribute(self, name: str) -> Maybe[Any]:
        """A run attribute, by our name or its alias; None when it is known not to be set."""
        attributes = self.run.attributes
        value = read_attribute(attributes, name, self.aliases) if self.aliases else attributes.get(name)
        return self.run.hidden_attributes if value is None else value

    def flag(self, name: str) -> Truth:
        value = self.attribute(name)
        return value is not None and (value if isinstance(value, Missing) else as_flag(value))

    def text(self, source: str) -> Text:
        """A text of the run, which is read once however many rules ask about it."""
        text: Text | None = self.memo.get(source)
        if text is None:
            text = self.memo[source] = Text(source, self.wording)
        return text

    def says(self, kind: PhraseKind, words: Maybe[str | None]) -> Truth:
        if type(words) is not str or not words:
            return words if isinstance(words, Missing) else False
        words = words if len(words) <= ENDING_CHARS else part_to_read(kind, words)
        text: Text = self.memo.get(words) or self.text(words)
        return text.says(kind)

    def claims(self, words: Maybe[str | None]) -> Maybe[list[Claim]]:
        return words if isinstance(words, Missing) else self.text(words).claims if words else []


def per_run(derive: Callable[[Facts], T]) -> Callable[[Facts], T]:
    """Work a fact out once a run, when it is first read."""

    @wraps(derive)
    def remembered(facts: Facts) -> T:
        memo: dict[object, T] = facts.memo
        if derive in memo:
            return memo[derive]
        memo[derive] = value = derive(facts)
        return value

    return remembered


def per_item(derive: Callable[[Item, Facts], T]) -> Callable[[Item, Facts], T]:
    """Work a fact out once for each call, turn or other part of the run, when it is first read."""

    @wraps(derive)
    def remembered(item: Item, facts: Facts) -> T:
        memo: dict[object, T] = facts.memo
        if (key := (derive, id(item))) not in memo:
            memo[key] = derive(item, facts)
        return memo[key]

    return remembered
