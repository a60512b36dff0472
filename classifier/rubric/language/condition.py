"""A compiled condition, the fields that it reads, and the ways of joining conditions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from classifier.config.yamlfile import Location
from classifier.rubric.facts.context import Facts
from classifier.rubric.logic import Truth

Getter = Callable[[Any, Facts], Any]
FieldType = Literal["flag", "number", "name", "text", "json", "attributes", "items"]
"""`name` is text that is safe to put in a record; `text` and `json` are trace content."""

Subject = Literal[
    "run", "call", "argument", "model_call", "message", "sub_agent", "retrieval", "document", "citation", "chunk",
    "action", "check", "turn", "evaluation", "handoff",
]  # fmt: skip

Test = Callable[[Any, Facts], Truth]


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
    step: Callable[[Facts], Any] | None = None
    """The step that evidence points at when this field of the run decides."""
    of_reply: bool = False
    """For a turn's field: evidence points at the agent's reply, and not at the user's message."""
    second_pass: bool = False
    shown: Getter | None = None
    """What evidence may say in place of `get`, for a name that can hold content."""
    outline: Callable[[Facts], Any] | None = None
    """`get` again, for a field of the run that is quick to read and has few values. See engine/plans.py."""


def constant(_: Facts) -> None:
    """The `outline` of a parameter, which is the same on every run."""


class Finding(Struct):
    """One reason why a condition holds. The parts that are None are filled in by the conditions round it."""

    step: Any = None
    detail: str | None = None
    content: Any = None
    of_reply: bool = False


Explain = Callable[[Any, Facts], Iterable[Finding]]


def nothing_to_show(item: Any, facts: Facts) -> Iterable[Finding]:
    return ()


class Clause(NamedTuple):
    """How a condition was written, so that `explain` can say which part of it decided."""

    kind: str
    """`all_of`, `any_of`, `not`, a quantifier, or `test` for a test of one value."""
    parts: Sequence["Condition"] = ()
    at: Location = ()
    path: str = ""
    field: Field | None = None
    written: Any = None
    """What the field is tested for, with parameters still by name."""
    other: Field | None = None
    """The field that it is compared with."""
    outline: Callable[[Facts], Any] | None = None
    """The part of the run's outline that it tests."""


@dataclass(slots=True, eq=False)
class Condition:
    test: Test
    explain: Explain = nothing_to_show
    """Called only where `test` is true, so that the usual, healthy run does not pay for evidence."""
    clause: Clause | None = None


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

    def explain(item: Any, facts: Facts) -> Iterator[Finding]:
        for condition in conditions:
            yield from condition.explain(item, facts)

    return Condition(test, explain, Clause("all_of", conditions))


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

    def explain(item: Any, facts: Facts) -> Iterable[Finding]:
        for condition in conditions[:-1]:
            if condition.test(item, facts) is True:
                return condition.explain(item, facts)
        return conditions[-1].explain(item, facts)

    return Condition(test, explain, Clause("any_of", conditions))


def opposite(condition: Condition) -> Condition:
    inner = condition.test

    def test(item: Any, facts: Facts) -> Truth:
        truth = inner(item, facts)
        return True if truth is False else False if truth is True else truth

    return Condition(test, clause=Clause("not", [condition]))


def completed(findings: Iterable[Finding], step: Any = None, detail: str | None = None) -> Iterator[Finding]:
    """The findings with a step and a detail where they lack one; one finding if there were none."""
    found = False
    for finding in findings:
        found = True
        yield Finding(finding.step or step, finding.detail or detail, finding.content, finding.of_reply)
    if not found:
        yield Finding(step, detail)
