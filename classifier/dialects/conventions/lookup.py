"""Finding a field's value on a span, under all the conventions in force.

Spans of one instrumentation repeat the same few sets of attribute names. So the locations worth trying are worked
out once for each set, and kept on the span as its `locations`; reading a field then costs one dictionary look-up.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from classifier.dialects.content.values import label, read_value
from classifier.dialects.content.words import Vocabulary, glob
from classifier.dialects.conventions.spec import Convention, Fields, Filter, Kinds, Location, SpanKind, load_conventions
from classifier.model.caching import by_name
from classifier.model.feedback import EVALUATION_NAME, SPAN_EVALUATIONS, TRACE_EVALUATIONS
from classifier.model.spans import Span

Getter = str | Callable[[Span], Any]
"""An attribute's name, or a function for a location that takes more than that."""

LONGEST_KIND = 200
_EVALUATION_KEYS = frozenset(
    {EVALUATION_NAME, *(f"{prefix.format(0)}name" for prefix in (*SPAN_EVALUATIONS, *TRACE_EVALUATIONS))}
)


class Conventions:
    def __init__(self, own: Sequence[Convention] = ()) -> None:
        """The user's conventions and the shipped ones. Earlier ones win."""
        self.own, self.shipped = own, shipped_conventions()
        conventions = [*own, *self.shipped]
        self.vocabulary = Vocabulary(*([vars(one.words) for one in layer] for layer in (own, self.shipped)))
        self._entries = [(one, entries) for one in conventions if (entries := list(_getters(one)))]
        located = [(one, field, location) for one, entries in self._entries for field, location, _ in entries]
        conditions = [key for one in conventions for key in one.when]
        self._known = _EVALUATION_KEYS.union(conditions, (at.attribute for _, _, at in located if at.attribute))
        self._locations = lru_cache(maxsize=4096)(self._work_out)
        self.scopes = frozenset(scope for one in conventions if one.kinds for scope in one.scopes)
        """The instrumentation scopes whose spans may have a kind without any of the `kind_keys`."""
        self.span_names = frozenset(name for one in conventions for name in one.span_names)
        self.kind_keys = frozenset(conditions).union(
            at.attribute
            for one, field, at in located
            if field == "kind" and at.attribute and (at.event or one.is_general)
        )
        """A span with none of these is recognised only by `spans.unrecognised.AGENT_WORDS`."""
        self.conversation_keys = self._attribute_names("conversation_id")
        self.model_keys = self._attribute_names("model")

    def locate(self, spans: Iterable[Span]) -> None:
        """Prepares spans for `read`, and reads what all later passes ask for: kind, error status and evaluations."""
        for span in spans:
            present = self._known.intersection(span.attributes)
            name = span.name if span.name in self.span_names else ""
            span.holds_evaluations = not _EVALUATION_KEYS.isdisjoint(present)
            in_events = self._known.intersection(_scan_events(span)) if span.events else ()
            span.locations = locations = self._locations(span.scope, name, present, in_events)
            span.stated_kind = read(span, "kind") if "kind" in locations else None
            if "error" in locations and read(span, "error"):
                span.status = "error"

    def _work_out(
        self, scope: str, span_name: str, present: frozenset[str], in_events: Container[str]
    ) -> Mapping[str, Sequence[Getter]]:
        found: dict[str, list[Getter]] = {}
        for one, entries in self._entries:
            is_chosen = scope in one.scopes or span_name in one.span_names or not present.isdisjoint(one.when)
            for field, location, getter in entries if is_chosen or one.is_general else ():
                name = location.attribute
                if name is None or name in (in_events if location.event else present) or "*" in name:
                    found.setdefault(field, []).append(getter)
        return found

    def _attribute_names(self, wanted: str) -> tuple[str, ...]:
        general = (entry for one, entries in self._entries if one.is_general for entry in entries)
        return tuple(getter for field, _, getter in general if field == wanted and isinstance(getter, str))


def read(span: Span, field: str) -> Any:
    """The field's value as it was recorded, or None."""
    for getter in span.locations.get(field, ()):
        value = span.attributes[getter] if type(getter) is str else getter(span)
        if value is not None:
            return value
    return None


def read_name_at(spans: Iterable[Span], field: str) -> str | None:
    """A field that is a name. Some conventions write every value as JSON, names too."""
    value = read_first(spans, field)
    return label(read_value(value) if type(value) is str and value.startswith('"') else value)


def read_first(spans: Iterable[Span], field: str) -> Any:
    """From the first of the spans that has it."""
    for span in spans:
        for getter in span.locations.get(field, ()):
            if (value := span.attributes[getter] if type(getter) is str else getter(span)) is not None:
                return value
    return None


def _getters(convention: Convention) -> Iterable[tuple[str, Location, Getter]]:
    for kinds in convention.kinds:
        named = by_name(partial(_kind_named, kinds))
        for location in kinds.source:
            yield "kind", location, partial(_kind_at, _getter(location), named)
    for field in Fields.model_fields:
        for location in getattr(convention.fields, field):
            yield field, location, _getter(location)


def _getter(location: Location) -> Getter:
    name = location.attribute
    is_plain = location.model_fields_set == {"attribute"}
    return name if name and is_plain and "*" not in name else partial(value_at, location)


def value_at(location: Location, span: Span) -> Any:
    if location.attribute is None:
        value: Any = span.name
    elif "*" in location.attribute:
        value = next(values_like(location.attribute, span), None)
    elif location.event is None:
        value = span.attributes.get(location.attribute)
    else:
        value = _in_events(span, location.event, location.attribute)
    return None if value is None else filtered(location, value)


def values_like(pattern: str, span: Span) -> Iterator[Any]:
    """The values of the attributes whose names fit, where `*` stands for one part between dots."""
    start, _, end = pattern.partition("*")
    keys = (key for key in span.attributes if key.endswith(end) and key.startswith(start))
    return (span.attributes[key] for key in keys if "." not in key[len(start) : len(key) - len(end)])


def filtered(by: Filter, value: Any) -> Any:
    """The part of the value that counts, or None."""
    if by.hidden and (value.decode(errors="replace") if type(value) is bytes else value) in by.hidden:
        return None
    if by.path:
        value = _follow(value, by.path)
    if value is None or (by.equals and str(value).lower() not in map(str.lower, by.equals)):
        return None
    if by.starts_with and not (type(value) is str and value.startswith(by.starts_with)):
        return None
    if by.contains and by.contains not in str(value):
        return None
    if by.like:
        start, _, end = by.like.partition("*")
        fits = type(value) is str and value.startswith(start) and value.endswith(end)
        value = value[len(start) : len(value) - len(end)] if fits else None
    return value if value is None else by.gives or value


def _follow(value: Any, path: str) -> Any:
    steps = path.split(".")
    if type(value) is str and not steps[0].isdecimal() and steps[0] not in value:
        return None  # which spares parsing it
    for step in steps:
        value = read_value(value)
        if type(value) is list and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        elif type(value) is dict:
            value = value.get(step)
        else:
            return None
    return value


def _in_events(span: Span, name: str, key: str) -> Any:
    """A log event has its fields in its body."""
    for event in span.events:
        if name in ("*", event.name):
            value = event.attributes.get(key)
            if value is None and type(event.body) is dict:
                value = event.body.get(key)
            if value is not None:
                return value
    return None


def _scan_events(span: Span) -> list[str]:
    """The keys of its events. Marks the span if one of them is an evaluation."""
    keys: list[str] = []
    for event in span.events:
        span.holds_evaluations |= event.is_evaluation
        keys += (*event.attributes, *event.body) if type(event.body) is dict else event.attributes
    return keys


def _kind_at(getter: Getter, named: Callable[[str], SpanKind | None], span: Span) -> SpanKind | None:
    value = span.attributes[getter] if type(getter) is str else getter(span)  # type: ignore[operator]
    return named(value) if type(value) is str else None


def _kind_named(kinds: Kinds, value: str) -> SpanKind | None:
    value = value[:LONGEST_KIND].strip('"').lower()
    return next((kind for kind, words in kinds.values.items() if glob(tuple(map(str.lower, words)))(value)), None)


@cache
def only_shipped() -> Conventions:
    return Conventions()


@cache
def shipped_conventions() -> tuple[Convention, ...]:
    """Those that say which spans they are for come first, then the general ones, then the other stacks'."""
    dialects = Path(__file__).parents[1]
    paths = [*sorted(dialects.glob("conventions/*.yaml")), *sorted(dialects.glob("stacks/*.yaml"))]
    found = [one for path in paths for one in load_conventions(path)]
    return tuple(sorted(found, key=lambda one: one.is_general))
