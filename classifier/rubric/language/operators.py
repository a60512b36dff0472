"""Tests of one value. Each builder takes the operand and gives a function of a value that is not Missing."""

import operator
import re
from collections.abc import Callable
from typing import Any

from classifier.model.errors import did_you_mean
from classifier.model.missing import Missing
from classifier.rubric.facts.context import Facts
from classifier.rubric.logic import Truth, equal, negate, some
from classifier.rubric.patterns import name_matcher, searcher
from classifier.rubric.values import as_number, as_text, leaves, numbers, words
from classifier.rubric.wording.phrases import PhraseKind

ValueTest = Callable[[Any, Facts], Truth]
TextTest = Callable[[str], Truth]
MakeTest = Callable[[Any], ValueTest]
"""Raises ValueError for an operand that it cannot use."""

SAYINGS: dict[str, PhraseKind] = {
    "success": "claims_success",
    "failure": "admits_failure",
    "approval": "approves",
    "question": "asks_for_input",
    "refusal": "declines",
    "confirmation": "confirms",
    "next_step": "announces_step",
    "waiting_for_work": "waits_for_work",
    "giving_up": "gives_up",
    "person_wanted": "asks_for_person",
    "asked_before": "insists",
}


def _one_of(choices: Any) -> ValueTest:
    if not isinstance(choices, list | tuple):
        raise ValueError("needs a list")
    texts = frozenset(choice for choice in choices if isinstance(choice, str))
    return lambda value, _: value in texts if type(value) is str else some(equal(value, one) for one in choices)


def _equals(expected: Any) -> ValueTest:
    return lambda value, _: equal(value, expected)


def _negated(build: MakeTest) -> MakeTest:
    def build_negated(operand: Any) -> ValueTest:
        test = build(operand)
        return lambda value, facts: negate(test(value, facts))

    return build_negated


def _ordering(holds: Callable[[float, float], bool]) -> MakeTest:
    def build(operand: Any) -> ValueTest:
        bound = as_number(operand)
        if bound is None and operand is not None:
            raise ValueError(f"needs a number, not {operand!r}")
        return lambda value, _: bound is not None and (n := as_number(value)) is not None and holds(n, bound)

    return build


def _texts(operand: Any) -> tuple[str, ...]:
    texts = operand if isinstance(operand, list | tuple) else [operand]
    if not all(isinstance(text, str | int) for text in texts):
        raise ValueError("needs text, or a list of texts")
    return tuple(map(str, texts))


def _in_any_leaf(found: TextTest) -> ValueTest:
    def test(value: Any, _: Facts) -> Truth:
        if type(value) is str:
            return found(value)
        if type(value) is int:
            return found(str(value))
        return some(
            leaf if isinstance(leaf, Missing) else leaf is not None and found(as_text(leaf))
            for _, leaf in leaves(value)
        )

    return test


def _contains(operand: Any) -> TextTest:
    parts = [text.casefold() for text in _texts(operand)]
    return lambda text: any(map(text.casefold().__contains__, parts))


def _mentions(operand: Any) -> TextTest:
    phrases = [f" {' '.join(words(text))} " for text in _texts(operand)]
    if "  " in phrases:
        raise ValueError("needs a word. `contains` can look for punctuation")
    return lambda text: any(map(f" {' '.join(words(text))} ".__contains__, phrases))


def _holding(of_text: Callable[[str], TextTest]) -> MakeTest:
    """Tests for another field's value. A number is found however it is written, so 12.5 is in `$12.50`."""

    def build(other: Any) -> ValueTest:
        def holds(part: Any, value: Any, facts: Facts) -> Truth:
            if isinstance(part, Missing):
                return part
            text = as_text(part)
            if (number := as_number(part)) is not None and not re.match(r"0\d", text):
                return _in_any_leaf(lambda text: abs(round(number, 9)) in numbers(text))(value, facts)
            return bool(words(text)) and _in_any_leaf(of_text(text))(value, facts)

        return lambda value, facts: some(holds(part, value, facts) for _, part in leaves(other))

    return build


def _flag(holds: Callable[[Any], bool]) -> MakeTest:
    def build(expected: Any) -> ValueTest:
        if not isinstance(expected, bool):
            raise ValueError(f"needs true or false, not {expected!r}")
        return lambda value, _: holds(value) is expected

    return build


def _is_empty(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in ({}, [], ())


def _says(saying: Any) -> ValueTest:
    if not isinstance(saying, str) or saying not in SAYINGS:
        raise ValueError(f"{saying!r} is not one of {', '.join(SAYINGS)}{did_you_mean(saying, SAYINGS)}")
    kind = SAYINGS[saying]
    return lambda value, facts: facts.says(kind, value if type(value) is str else as_text(value))


COMPARISONS: dict[str, MakeTest] = {
    "equals": _equals,
    "not_equals": _negated(_equals),
    "above": _ordering(operator.gt),
    "at_least": _ordering(operator.ge),
    "below": _ordering(operator.lt),
    "at_most": _ordering(operator.le),
}

WITH_A_FIELD: dict[str, MakeTest] = {
    **{
        name: build if "equals" in name else lambda other, build=build: build(as_number(other))
        for name, build in COMPARISONS.items()
    },
    "contains": _holding(_contains),
    "mentions": _holding(_mentions),
}
"""The tests that can take another field's value as their operand."""

TEXT_TESTS: dict[str, Callable[[Any], TextTest]] = {
    "like": lambda operand: name_matcher(_texts(operand)),
    "matches": lambda operand: searcher(_texts(operand)),
    "contains": _contains,
    "mentions": _mentions,
}
"""The tests that hold if they do for any text or number inside a value."""

OPERATORS: dict[str, MakeTest] = {
    **COMPARISONS,
    "in": _one_of,
    "not_in": _negated(_one_of),
    **{name: lambda operand, build=build: _in_any_leaf(build(operand)) for name, build in TEXT_TESTS.items()},
    "exists": _flag(lambda value: value is not None),
    "empty": _flag(_is_empty),
    "says": _says,
}
