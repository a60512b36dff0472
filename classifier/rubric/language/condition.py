"""A compiled condition, the fields that it reads, and the ways of joining conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from classifier.config.yamlfile import Location
from classifier.rubric.facts.context import Facts, Items
from classifier.rubric.logic import Truth, negate

Getter = Callable[[Any, Facts], Any]
FieldType = Literal["flag", "number", "name", "text", "json", "attributes", "items"]
"""`name` is text that is safe to put in a record; `text` and `json` are trace content."""

Subject = Literal[
    "run", "call", "argument", "model_call", "message", "sub_agent", "retrieval", "document", "citation", "chunk",
    "action", "check", "turn", "evaluation", "handoff",
]  # fmt: skip

Test = Callable[[Any, Facts], Truth]
JOINS = ("all_of", "any_of", "not")


@dataclass(frozen=True, slots=True)
class Field:
    get: Getter
    """For `items`, gives the items in sight and why there may be more."""
    kind: FieldType = "items"
    meaning: str = ""
    needs: Sequence[str] = ()
    choices: tuple[str, ...] = ()
    of: Subject | None = None
    """What the items are."""
    side: Literal["earlier", "later"] | None = None
    """The items are those of `get` that come before or after the step in hand."""
    step: Callable[[Facts], Any] = lambda _: None
    """The step that evidence points at when this field of the run decides."""
    of_reply: bool = False
    """For a turn's field: evidence points at the agent's reply, and not at the user's message."""
    second_pass: bool = False
    of_outer: bool = False
    shown: Getter | None = None
    """What evidence may say in place of `get`, for a name that can hold content."""
    outline: Callable[[Facts], Any] | None = None
    """`get` again, for a field of the run that is quick to read and has few values. See engine/plans.py."""
    held: str = ""
    """The item's attribute, where `get` only reads that. Tests read it themselves, which saves a call."""
    candidates: Callable[[Facts], Items] | None = None
    """`get` without the items that cannot meet the condition in hand. `outline` is then of those too."""


@dataclass(slots=True, eq=False)
class Condition:
    """A test, with how it was written, so that its evidence and the part of it that decided can be found."""

    test: Test
    kind: str = ""
    """`all_of`, `any_of`, `not`, a quantifier, `test` for a test of one value, or `detector`."""
    parts: Sequence["Condition"] = ()
    at: Location = ()
    path: str = ""
    field: Field = Field(lambda item, facts: None)
    written: Any = None
    """What the field is tested for, with parameters still by name."""
    other: Field | None = None
    """The field that it is compared with."""
    because: Callable[[Any, Facts], str] | None = None
    """Words its evidence."""

    def leaves(self) -> list["Condition"]:
        """The tests of its own item's fields, without the joins round them."""
        return [leaf for part in self.parts for leaf in part.leaves()] if self.kind in JOINS else [self]

    def fields(self) -> list[Field]:
        """Every field that it reads, inside its lists too."""
        return [self.field, self.other or self.field, *(field for part in self.parts for field in part.fields())]


ALWAYS, NEVER = Condition(lambda item, facts: True), Condition(lambda item, facts: False)


def all_of(conditions: Sequence[Condition]) -> Condition:
    if len(conditions) == 1:
        return conditions[0]
    first, *rest = (condition.test for condition in conditions)

    def test(item: Any, facts: Facts) -> Truth:
        result = first(item, facts)
        if result is False:  # as it is on nearly every step
            return False
        for part in rest:
            truth = part(item, facts)
            if truth is False:
                return False
            if result is True:
                result = truth
        return result

    return Condition(test, "all_of", conditions)


def any_of(conditions: Sequence[Condition]) -> Condition:
    if len(conditions) == 1:
        return conditions[0]
    tests = [condition.test for condition in conditions]

    def test(item: Any, facts: Facts) -> Truth:
        result: Truth = False
        for part in tests:
            truth = part(item, facts)
            if truth is not False:
                if truth is True:
                    return True
                if result is False:
                    result = truth
        return result

    return Condition(test, "any_of", conditions)


def opposite(condition: Condition) -> Condition:
    inner = condition.test
    return Condition(lambda item, facts: negate(inner(item, facts)), "not", [condition])
