"""What a Python detector is given: the rule language's fields as attributes, with missing values raising."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from classifier.model.errors import did_you_mean
from classifier.model.missing import Missing, MissingEvidence
from classifier.rubric.facts.context import Facts
from classifier.rubric.language.fields import Subject
from classifier.rubric.language.paths import ATTRIBUTE_MISSING
from classifier.rubric.language.quantifiers import items_of
from classifier.rubric.language.step_fields import FIELDS
from classifier.rubric.values import hidden_part


def _known(value: Any) -> Any:
    hidden = hidden_part(value)
    if hidden is not None:
        raise MissingEvidence(hidden.reason)
    # A copy, so that one detector cannot change what the next bucket reads.
    return deepcopy(value) if isinstance(value, dict | list) else value


class View:
    """A run or one of its items. Its attributes are the fields that docs/rule-language.md lists."""

    __slots__ = ("_facts", "_item", "_prefix", "_subject")

    def __init__(self, subject: Subject, item: Any, facts: Facts, prefix: str = "") -> None:
        self._subject = subject
        self._item = item
        self._facts = facts
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        fields, path = FIELDS[self._subject], self._prefix + name
        field = fields.get(path)
        if field is None or field.second_pass:
            if path == "parameters" and self._subject == "run":
                return deepcopy(self._facts.parameters.for_own_rules())
            if any(other.startswith(f"{path}.") for other in fields):
                return View(self._subject, self._item, self._facts, f"{path}.")
            raise AttributeError(f"a {self._subject} has no field {path!r}{did_you_mean(path, fields)}")
        if field.of is not None:
            items, gap = items_of(field)(self._item, self._facts)
            return ItemsView([View(field.of, item, self._facts) for item in items], gap)
        value = field.get(self._item, self._facts)
        return AttributesView(value) if field.kind == "attributes" else _known(value)


class ItemsView:
    """A list that may be incomplete. Whatever depends on having seen all of it raises."""

    def __init__(self, visible: Sequence[View], gap: Missing | None) -> None:
        self._visible = visible
        self._gap = gap

    def __iter__(self) -> Iterator[View]:
        yield from self._visible
        _known(self._gap)

    def __len__(self) -> int:
        _known(self._gap)
        return len(self._visible)

    def __bool__(self) -> bool:
        return bool(self._visible) or len(self) > 0

    def __getitem__(self, index: Any) -> Any:
        _known(self._gap)
        return self._visible[index]


class AttributesView:
    """`name in attributes` asks whether one is set; reading one that is not set is missing evidence."""

    def __init__(self, get: Any) -> None:
        self._get = get

    def __contains__(self, name: str) -> bool:
        return _known(self._get(name)) is not None

    def __getitem__(self, name: str) -> Any:
        value = self._get(name)
        return _known(ATTRIBUTE_MISSING if value is None else value)


def step_behind(view: View) -> Any:
    item = view._item
    return item if hasattr(item, "position") else getattr(item, "call", None)
