"""Resolving a name in a rule, such as `arguments.order_id` or `run.judge.success`, to a field."""

from dataclasses import replace
from typing import Any

from classifier.model.errors import did_you_mean
from classifier.model.missing import missing
from classifier.rubric.facts.context import Facts
from classifier.rubric.language.condition import Field, Getter, Subject
from classifier.rubric.language.step_fields import FIELDS
from classifier.rubric.values import dig

ATTRIBUTE_MISSING = missing("attribute_missing")


def resolve(path: str, subjects: tuple[Subject, ...], absent_attribute: Any, keywords: tuple[str, ...] = ()) -> Field:
    """Finds the field that a path names. `subjects` are the enclosing items, outermost first. Raises ValueError."""
    head, _, rest = path.partition(".")
    if head == "run" and rest:
        return resolve(rest, ("run",), absent_attribute)
    if head == "outer" and rest:
        if len(subjects) < 2:
            raise ValueError("there is no outer item here: `outer.` is for a list inside another")
        field = resolve(rest, subjects[-2:-1], absent_attribute)
        if field.kind == "items":
            raise ValueError("`outer.` reads values, not lists")
        return replace(field, get=_of_outer(field.get), shown=field.shown and _of_outer(field.shown))

    fields = FIELDS[subjects[-1]]
    if path in fields:
        if fields[path].kind == "attributes":
            raise ValueError("name the attribute, as in `attributes.tenant.id`")
        return fields[path]
    if head in fields and fields[head].kind == "attributes":
        return _attribute(fields[head], rest, absent_attribute)
    if head in fields and fields[head].kind == "json":
        whole, steps = fields[head], tuple(rest.split("."))
        return replace(whole, get=lambda item, facts: dig(whole.get(item, facts), steps))

    hint = f" (did you mean 'run.{path}'?)" if path in FIELDS["run"] else did_you_mean(path, [*fields, *keywords])
    raise ValueError(f"a {subjects[-1].replace('_', ' ')} has no field {path!r}{hint}")


def _of_outer(get: Getter) -> Getter:
    return lambda _, facts: get(facts.outer, facts)


def _attribute(field: Field, name: str, absent: Any) -> Field:
    def get(item: Any, facts: Facts) -> Any:
        value = field.get(item, facts)(name)
        return absent if value is None else value

    return replace(field, kind="json", get=get, needs=("attributes",))
