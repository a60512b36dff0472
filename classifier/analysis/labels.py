"""`--by` and `--where`: finding a label in a record."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from classifier.analysis.entries import StoredRecord
from classifier.model.errors import UsageError, did_you_mean
from classifier.model.record import Labels

LabelValues = tuple[str | None, ...]
"""A record's value for each label of `--by`."""

_FIELDS: dict[str, Callable[[StoredRecord], Any]] = {
    "task_id": lambda entry: entry.task_id,
    "conversation_id": lambda entry: entry.conversation_id,
    "ending": lambda entry: entry.ending,
    "outcome": lambda entry: entry.outcome,
    "rubric": lambda entry: entry.rubric and entry.rubric.name,
    "rubric_version": lambda entry: entry.rubric and entry.rubric.version,
}


class Selection:
    """Which records count, and in which group. Values of one label are alternatives; labels must all hold."""

    def __init__(self, by: Sequence[str] = (), where: Sequence[str] = ()) -> None:
        self.by = tuple(dict.fromkeys(name.strip() for names in by for name in names.split(",")))
        self._wanted: dict[str, set[str]] = {}
        self._unwanted: dict[str, set[str]] = {}
        for condition in where:
            name, equals, value = condition.partition("=")
            if not equals or not name.strip("! "):
                raise UsageError(f"--where {condition!r}: write LABEL=VALUE or LABEL!=VALUE.")
            values = self._unwanted if name.endswith("!") else self._wanted
            values.setdefault(name.strip("! "), set()).add(value.strip())
        self._known = {*_FIELDS, *Labels.__annotations__}
        self._unseen = {*self.by, *self._wanted, *self._unwanted} - self._known
        self.filters = bool(where)
        self.left_out = 0

    def group(self, entry: StoredRecord) -> LabelValues | None:
        """The record's group; None if `--where` leaves it out."""
        if self._unseen:
            self._known.update(entry.labels or (), entry.attributes or ())
            self._unseen -= self._known
        if self.filters and not self._wants(entry):
            self.left_out += 1
            return None
        return tuple([_value(entry, name) for name in self.by])

    def _wants(self, entry: StoredRecord) -> bool:
        return all((_value(entry, name) or "") in values for name, values in self._wanted.items()) and not any(
            (_value(entry, name) or "") in values for name, values in self._unwanted.items()
        )

    def check_labels_exist(self) -> None:
        """Raises UsageError for a label that no record has. Call it after reading the records."""
        if self._unseen:
            name, known = min(self._unseen), sorted(self._known)
            raise UsageError(
                f"no record has the label {name!r}{did_you_mean(name, known)}. Choose from: {', '.join(known[:30])}."
            )


def _value(entry: StoredRecord, name: str) -> str | None:
    if entry.labels and name in entry.labels:
        value = entry.labels[name]
    elif name in _FIELDS:
        value = _FIELDS[name](entry)
    else:
        value = entry.attributes.get(name) if entry.attributes else None
    return value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
