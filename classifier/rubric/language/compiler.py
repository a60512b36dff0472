"""Compiles a condition's YAML into a Condition, whose `test` is a closure.

The compiler walks the YAML once. A key is a keyword, or a field of the current subject: the run at first, and a list's
item inside `any`, `all`, `none` or `count`. A field and its operator become one test, and a mapping's tests are joined
with "and". A test gives True, False or Missing, so absent evidence reaches the verdict with no help from the author.
A faulty part is noted in `problems` and replaced by a stand-in, so that the author sees every problem at once.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from string import Formatter
from typing import Any

from classifier.config.yamlfile import Location
from classifier.model.caching import by_name
from classifier.model.errors import did_you_mean
from classifier.model.missing import Missing
from classifier.rubric.facts.context import Facts
from classifier.rubric.language import quantifiers
from classifier.rubric.language.candidates import narrowed
from classifier.rubric.language.condition import ALWAYS, Condition, Field, Subject, Test, all_of, any_of, opposite
from classifier.rubric.language.fields import ATTRIBUTE_MISSING, resolve
from classifier.rubric.language.operators import COMPARISONS, OPERATORS, TEXT_TESTS, WITH_A_FIELD, ValueTest
from classifier.rubric.logic import Truth
from classifier.rubric.values import as_text

KEYWORDS = ("all_of", "any_of", "not", "because")
QUANTIFIERS = ("any", "all", "none", "count", "empty")
Subjects = tuple[Subject, ...]


class Compiler:
    """Compiles conditions under one set of parameters."""

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters
        self.problems: list[tuple[Location, str]] = []
        self._absent_attribute: Missing | None = None

    def rule(self, node: Any, at: Location) -> Condition:
        """Compiles a rule. In it, an attribute that is not set is missing evidence."""
        self._absent_attribute = ATTRIBUTE_MISSING
        return self._condition(node, at, ("run",))

    def precondition(self, node: Any, at: Location) -> Condition:
        """Compiles a condition that selects runs. In it, an attribute that is not set is null."""
        self._absent_attribute = None
        return self._condition(node, at, ("run",))

    def _guarded(self, at: Location, build: Callable[[], Condition]) -> Condition:
        try:
            return build()
        except ValueError as error:
            self.problems.append((at, str(error)))
            return ALWAYS

    def _each(self, node: Mapping[str, Any], at: Location, build: Callable[..., Condition]) -> Condition:
        parts = [self._guarded((*at, key), lambda k=key: build(k, node[k], (*at, k))) for key in node]  # type: ignore[misc]
        return all_of(parts)

    def _condition(self, node: Any, at: Location, subjects: Subjects) -> Condition:
        if not isinstance(node, dict) or not node.keys() - {"because"}:
            self.problems.append((at, "a condition is a mapping of fields to tests, such as `ending: budget`"))
            return ALWAYS
        tests = {key: value for key, value in node.items() if key != "because"}
        condition = self._each(tests, at, lambda key, value, where: self._entry(key, value, where, subjects))
        if "because" not in node:
            return condition
        return self._guarded((*at, "because"), lambda: self._explained(condition, node["because"], subjects))

    def _entry(self, key: str, value: Any, at: Location, subjects: Subjects) -> Condition:
        if key == "not":
            return opposite(self._condition(value, at, subjects))
        if key in ("all_of", "any_of"):
            if not isinstance(value, list) or not value:
                raise ValueError(f"`{key}` takes a list of conditions")
            parts = [self._condition(part, (*at, n), subjects) for n, part in enumerate(value)]
            return all_of(parts) if key == "all_of" else any_of(parts)
        field = self._field(key, subjects, self._absent_attribute)
        if field.kind == "items":
            if not isinstance(value, dict) or not value:
                raise ValueError(f"`{key}` is a list: test it with one of {', '.join(QUANTIFIERS)}")
            return self._each(value, at, lambda name, inner, where: self._over(key, name, inner, where, subjects))
        if not isinstance(value, dict):
            value = {"in" if isinstance(self._operand(value), list | tuple) else "equals": value}
        if not value:
            raise ValueError(f"`{key}` has no test")
        return self._each(value, at, lambda name, operand, where: self._test(key, name, operand, where, subjects))

    def _field(self, path: str, subjects: Subjects, absent_attribute: Missing | None) -> Field:
        if path.startswith("$"):
            value = self._operand(path)
            return Field(lambda item, facts: value, "json", path)
        return resolve(path, subjects, absent_attribute, KEYWORDS)

    def _operand(self, operand: Any) -> Any:
        if not isinstance(operand, str) or not operand.startswith("$"):
            return operand
        name = operand[1:]
        if not name.isidentifier():
            return name if name.startswith("$") else operand
        if name not in self.parameters:
            raise ValueError(f"there is no parameter {name!r}{did_you_mean(name, self.parameters)}")
        return self.parameters[name]

    def _test(self, path: str, name: str, operand: Any, at: Location, subjects: Subjects) -> Condition:
        if name not in OPERATORS:
            raise ValueError(f"there is no test {name!r}{did_you_mean(name, OPERATORS)}")
        field = self._field(path, subjects, None if name == "exists" else self._absent_attribute)
        written, other = {name: operand}, None
        if isinstance(operand, dict) and operand.keys() == {"field"}:
            other = self._field(str(operand["field"]), subjects, self._absent_attribute)
            holds = self._against_field(field, name, other)
        else:
            operand = self._operand(operand)
            _check_operand(path, field, name, operand)
            try:
                holds = _against_constant(field, name, operand)
            except ValueError as error:
                raise ValueError(f"`{name}`: {error}") from None
        return Condition(holds, "test", (), at, path, field, written, other)

    def _against_field(self, field: Field, name: str, other: Field) -> ValueTest:
        if name not in WITH_A_FIELD or other.kind == "items":
            raise ValueError(f"two fields can be compared only as values, with {', '.join(WITH_A_FIELD)}")

        def test(item: Any, facts: Facts) -> Truth:
            left, right = field.get(item, facts), other.get(item, facts)
            if isinstance(left, Missing) or isinstance(right, Missing):
                return left if isinstance(left, Missing) else right
            return WITH_A_FIELD[name](right)(left, facts)

        return test

    def _over(self, path: str, name: str, node: Any, at: Location, subjects: Subjects) -> Condition:
        field = self._field(path, subjects, self._absent_attribute)
        assert field.of is not None
        inside = (*subjects, field.of)
        if name not in QUANTIFIERS:
            raise ValueError(f"test a list with one of {', '.join(QUANTIFIERS)}{did_you_mean(name, QUANTIFIERS)}")
        if name == "empty" and not isinstance(node, bool):
            raise ValueError("`empty` needs true or false")
        if name == "count":
            test, inner = self._count(field, node, at, inside)
            return Condition(test, name, [inner], at, path, field, {name: node})
        field = narrowed(field, node) if name in ("any", "none") else field
        inner = ALWAYS if name == "empty" else self._condition(node, at, inside)
        sought = opposite(inner) if name == "all" else inner
        reads_outer = any(leaf.field.of_outer or (leaf.other and leaf.other.of_outer) for leaf in inner.leaves())
        found = Condition(quantifiers.exists(field, sought.test, reads_outer))
        whole = found if name == "any" or (name == "empty" and not node) else opposite(found)
        return Condition(whole.test, name, [inner], at, path, field, {name: node})

    def _count(self, field: Field, node: Any, at: Location, inside: Subjects) -> tuple[Test, Condition]:
        node = node if isinstance(node, dict) else {"equals": node}
        inner = self._condition(node["where"], (*at, "where"), inside) if "where" in node else ALWAYS
        bounds = {name: self._operand(bound) for name, bound in node.items() if name != "where"}
        for name, bound in bounds.items():
            if name not in COMPARISONS:
                raise ValueError(f"`count` has no key {name!r}{did_you_mean(name, [*COMPARISONS, 'where'])}")
            if type(bound) is not int:
                raise ValueError(f"`{name}` needs a whole number, not {bound!r}")
        if not bounds:
            raise ValueError("`count` needs a bound, such as `at_least: 3`")
        return quantifiers.count(field, inner.test, bounds), inner

    def _explained(self, condition: Condition, template: Any, subjects: Subjects) -> Condition:
        if not isinstance(template, str):
            raise ValueError("`because` is a short text")
        parts = []
        for literal, path, _, _ in Formatter().parse(template):
            field = resolve(path, subjects, None) if path is not None else None
            if field and field.kind not in ("name", "number", "flag"):
                raise ValueError(f"{{{path}}} is trace content, which records do not hold")
            parts.append((literal, field and (field.shown or field.get)))

        def because(item: Any, facts: Facts) -> str:
            detail = ""
            for literal, get in parts:
                detail += literal + _shown(get(item, facts)) if get else literal
            return detail

        return condition if condition.because or not template else replace(condition, because=because)


def _shown(value: Any) -> str:
    return "?" if isinstance(value, Missing) or value in (None, "") else as_text(value)[:100]


def _against_constant(field: Field, name: str, operand: Any) -> ValueTest:
    """Tests a field against a constant. Flags and texts, the commonest, get ways that save the operator's call."""
    get, held = field.get, field.held
    holds: Callable[..., Truth] = OPERATORS[name](operand)
    holds_for_text = TEXT_TESTS[name](operand) if name in TEXT_TESTS else None
    if field.kind == "name" and name != "says":
        holds_for_text = by_name(lambda value: holds(value, None))  # the same few names come on every run

    def is_flag(item: Any, facts: Facts) -> Truth:
        value = getattr(item, held) if held else get(item, facts)
        return value is operand or (type(value) is Missing and value)

    def passes(item: Any, facts: Facts) -> Truth:
        value = getattr(item, held) if held else get(item, facts)
        if holds_for_text and type(value) is str:
            return holds_for_text(value)
        return value if type(value) is Missing else holds(value, facts)

    return is_flag if name == "equals" and isinstance(operand, bool) else passes


def _check_operand(path: str, field: Field, name: str, operand: Any) -> None:
    """Raises ValueError for a test that can never hold, since its bucket would be quiet for ever."""
    if name not in ("equals", "not_equals", "in", "not_in"):
        if name != "exists" and field.kind == "flag":
            raise ValueError(f"`{path}` is true or false, so `{name}` cannot test it")
        return
    for value in operand if isinstance(operand, list | tuple) and name.endswith("in") else [operand]:
        if value is None:
            continue
        if field.choices and value not in field.choices:
            choices = ", ".join(field.choices)
            raise ValueError(f"`{path}` is one of {choices}, never {value!r}{did_you_mean(value, field.choices)}")
        expected = {"flag": (bool,), "number": (int, float), "text": (str,)}.get(field.kind)
        if expected and type(value) not in expected:
            wanted = {"flag": "true or false", "number": "a number", "text": "text"}[field.kind]
            raise ValueError(f"`{path}` is {wanted}, never {value!r}")
