"""`--by` and `--where`: finding a label in a record."""

import re
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import msgspec

from classifier.model.errors import UsageError, did_you_mean
from classifier.model.record import Labels
from classifier.tally.codes import summarise
from classifier.tally.entries import StoredRecord

LabelValues = tuple[str | None, ...]
"""A record's value for each label of `--by`."""

TOOL, ERROR_TYPE, PRIMARY_BUCKET = "tool", "error_type", "primary_bucket"
_FIELDS: dict[str, Callable[[StoredRecord], Any]] = {
    "task_id": lambda entry: entry.task_id,
    "conversation_id": lambda entry: entry.conversation_id,
    "ending": lambda entry: entry.ending,
    "outcome": lambda entry: entry.outcome,
    "rubric": lambda entry: entry.rubric and entry.rubric.name,
    "rubric_version": lambda entry: entry.rubric and entry.rubric.version,
}
_RESULTS = frozenset({TOOL, ERROR_TYPE, PRIMARY_BUCKET})
_CUT_BY_METRICS = re.compile(r".{20,}~[0-9a-f]{8}", re.DOTALL)
_METRICS_OVERFLOW = "__overflow__"


class Selection:
    """Which records count, and in which groups. Values of one label are alternatives; labels must all hold.

    A run has every tool that it called and every error type that it met, so `--by tool` puts it in several groups.
    Where `bucket` fired and its evidence names a tool or an error type, only those count.
    """

    def __init__(self, by: Sequence[str] = (), where: Sequence[str] = (), bucket: str | None = None) -> None:
        self.by = tuple(dict.fromkeys(name.strip() for names in by for name in names.split(",")))
        self.notes: list[str] = []
        self._bucket = bucket
        self._wanted: dict[str, set[str]] = {}
        self._unwanted: dict[str, set[str]] = {}
        self._shorten: Callable[[str], str] | None = None
        for condition in where:
            self._add_condition(condition)
        names = {*self.by, *self._wanted, *self._unwanted}
        self._known = {*_FIELDS, *_RESULTS, *Labels.__annotations__}
        self._unseen = names - self._known
        self.goes_by_results = bool(names & _RESULTS) and not names & {"rubric", "rubric_version"}
        """Whether a replayed record, whose results may differ, must replace one in another group."""
        self.filters = bool(where)
        self.left_out = 0

    def _add_condition(self, condition: str) -> None:
        name, equals, value = condition.partition("=")
        label, wanted = name.strip("! "), not name.endswith("!")
        if not equals or not label:
            raise UsageError(f"--where {condition!r}: write LABEL=VALUE or LABEL!=VALUE.")
        if wanted and value == _METRICS_OVERFLOW:
            self.notes.append(f"{value} is how metrics count runs past their limit of labels, so any {label} is read.")
            return
        if _CUT_BY_METRICS.fullmatch(value):
            # Imported here because the metrics cost start-up time that other values have no use for.
            from classifier.monitoring.metrics.keys import label_value

            self._shorten = label_value
        (self._wanted if wanted else self._unwanted).setdefault(label, set()).update((value, value.strip()))

    def groups(self, entry: StoredRecord) -> list[LabelValues]:
        """The record's groups; none if `--where` leaves it out."""
        if self._unseen:
            self._known.update(entry.labels or (), entry.attributes or ())
            self._unseen -= self._known
        if self.filters and not self._wants(entry):
            self.left_out += 1
            return []
        return list(product(*[self._values(entry, name) for name in self.by]))

    def _wants(self, entry: StoredRecord) -> bool:
        return all(self._has(entry, *wanted) for wanted in self._wanted.items()) and not any(
            self._has(entry, *unwanted) for unwanted in self._unwanted.items()
        )

    def _has(self, entry: StoredRecord, name: str, choices: set[str]) -> bool:
        values = [value or "" for value in self._values(entry, name)]
        if self._shorten:
            values += [self._shorten(value) for value in values]
        return not choices.isdisjoint(values)

    def _values(self, entry: StoredRecord, name: str) -> Sequence[str | None]:
        if entry.labels and name in entry.labels:
            return [as_text(entry.labels[name])]
        if name in _FIELDS:
            return [as_text(_FIELDS[name](entry))]
        attributes = entry.attributes or {}
        if name in attributes or name not in _RESULTS:  # a user's own attribute called `tool` keeps its meaning
            return [as_text(attributes.get(name))]
        if name == PRIMARY_BUCKET:
            return [summarise(entry).primary or None]
        return sorted(self._named(entry, name)) or [None]

    def _named(self, entry: StoredRecord, field: str) -> set[str]:
        def in_evidence(bucket: str) -> set[str]:
            return {value for each in entry.buckets[bucket].evidence or () if (value := getattr(each, field))}

        if self._bucket in entry.buckets and (named := in_evidence(self._bucket)):
            return named
        tools = entry.tools or {}
        used = set(tools) if field == TOOL else {kind for use in tools.values() for kind in use.error_types or ()}
        return used.union(*(in_evidence(name) for name, measured in entry.buckets.items() if measured.evidence))

    def check_labels_exist(self) -> None:
        """Raises UsageError for a label that no record has. Call it after reading the records."""
        if self._unseen:
            name, known = min(self._unseen), sorted(self._known)
            raise UsageError(
                f"no record has the label {name!r}{did_you_mean(name, known)}. Choose from: {', '.join(known[:30])}."
            )


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
